// SPDX-License-Identifier: GPL-2.0-only
/* The walk over a jitdump's records. */
#include "format/jitdump.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/str.h"
#include "format/jit-marker.h"

#define LOAD_FIXED_SIZE 40
#define V8_PAD		0xdeadbeef
#define RELEASE_STEP	(8 << 20)
#define PREFETCH_BYTES	4096
#define MAX_NAME_SIZE	(1 << 20)
#define MAX_RECORD_TYPE 0xffff

/* A line table whose function has not come after this many others never will. */
#define MAX_PENDING_IN_WINDOWS (1 << 18)

static void jitdump__forget_pending(struct jitdump *dump)
{
	vec__exit(&dump->pending_debug);
	u64map__exit(&dump->pending_by_addr);
}

void jitdump__forget_records(struct jitdump *dump)
{
	jitdump__forget_pending(dump);
	vec__exit(&dump->loads);
	u64map__exit(&dump->load_by_index);
	dump->nr_indexed = dump->pending_unwind = dump->shared_unwind = 0;
}

void jitdump__exit(struct jitdump *dump)
{
	jitdump__forget_records(dump);
}

bool jitdump__is_marker(const char *path)
{
	return jitdump_path__pid(path, str__undeleted_length(path)) >= 0;
}

bool jitdump__is_32bit(const struct jitdump *dump)
{
	return dump->machine == EM_386 || dump->machine == EM_ARM || dump->machine == EM_PPC;
}

struct cursor jitdump__record(const struct jitdump *dump, u64 offset)
{
	struct cursor file = cursor__make(dump->bytes.data, dump->bytes.size, dump->swap);
	u32 size;

	cursor__take(&file, offset - dump->base);
	cursor__u32(&file);
	size = cursor__u32(&file);
	cursor__u64(&file);
	return cursor__sub(&file, (u64)size - JITDUMP_PREFIX_SIZE);
}

u32 jitdump__record_size(const struct jitdump *dump, struct span prefix, u32 type)
{
	struct cursor cur = cursor__make(prefix.data, prefix.size, dump->swap);
	u32 found = cursor__u32(&cur), size = cursor__u32(&cur);

	return size >= JITDUMP_PREFIX_SIZE && (found == type || type == (u32)ANY_JIT_RECORD) ?
		       size :
		       0;
}

static int jitdump__parse_header(struct jitdump *dump, struct error *err)
{
	struct cursor cur = cursor__make(dump->bytes.data, dump->bytes.size, false);
	u32 magic = cursor__u32(&cur), size;

	if (!dump->bytes.size)
		return error__set(err, -ENODATA, "it is empty");
	if (dump->bytes.size < JITDUMP_HEADER_SIZE)
		return error__set(err, -ENODATA, "it ends inside its header, after %zu bytes",
				  dump->bytes.size);
	if (magic != JITDUMP_MAGIC && magic != __builtin_bswap32(JITDUMP_MAGIC))
		return error__set(err, -EINVAL, "its magic is %#x, which is no jitdump's", magic);
	cur.swap = dump->swap = magic != JITDUMP_MAGIC;
	dump->version = cursor__u32(&cur);
	size = cursor__u32(&cur);
	dump->machine = cursor__u32(&cur);
	dump->is_v8 = cursor__u32(&cur) == V8_PAD;
	dump->pid = cursor__u32(&cur);
	cursor__u64(&cur);
	dump->flags = cursor__u64(&cur);
	if (size < JITDUMP_HEADER_SIZE || size > dump->bytes.size)
		return error__set(err, -EINVAL, "its header's total_size is %u", size);
	dump->parsed = dump->header_size = size;
	return 0;
}

/* The size of the record at @offset, or 0 if no whole and sensible one is there. */
static u32 jitdump__check_record(const struct jitdump *dump, u64 offset, bool strict)
{
	struct cursor cur =
		cursor__make(dump->bytes.data + offset, dump->bytes.size - offset, dump->swap);
	u32 type = cursor__u32(&cur), size = cursor__u32(&cur);
	u64 code_size, name_size;

	if (size < JITDUMP_PREFIX_SIZE || size > dump->bytes.size - offset)
		return 0;
	cursor__u64(&cur);
	cur = cursor__sub(&cur, size - JITDUMP_PREFIX_SIZE);
	switch (type) {
	case JIT_CODE_LOAD:
		cursor__take(&cur, 24);
		code_size = cursor__u64(&cur);
		cursor__u64(&cur);
		if (cur.overrun || code_size > UINT32_MAX)
			return 0;
		name_size = strnlen((const char *)cur.pos,
				    min(cursor__left(&cur), strict ? 4096 : MAX_NAME_SIZE)) +
			    1;
		if (strict)
			return name_size > 1 && cursor__left(&cur) - name_size - code_size < 8 ?
				       size :
				       0;
		return name_size <= min(cursor__left(&cur), MAX_NAME_SIZE) ? size : 0;
	case JIT_CODE_MOVE:
		return cursor__left(&cur) >= 48 && !strict ? size : 0;
	case JIT_CODE_DEBUG_INFO:
		cursor__u64(&cur);
		code_size = cursor__u64(&cur);
		return !cur.overrun && code_size <= cursor__left(&cur) / 17 &&
				       (!strict || code_size) ?
			       size :
			       0;
	case JIT_CODE_UNWINDING_INFO:
		code_size = cursor__u64(&cur);
		cursor__take(&cur, 16);
		return !cur.overrun && code_size <= cursor__left(&cur) &&
				       (!strict ||
					(code_size && cursor__left(&cur) - code_size < 16)) ?
			       size :
			       0;
	default:
		return type <= MAX_RECORD_TYPE && !strict ? size : 0;
	}
}

/*
 * A forked child can flush its parent's buffer again, which repeats some bytes from the middle of
 * a record. Finds the next place after @offset where a load starts, or what comes before one.
 */
static u64 jitdump__find_record(const struct jitdump *dump, u64 offset)
{
	while (++offset + JITDUMP_PREFIX_SIZE <= dump->bytes.size) {
		u64 next = offset;

		for (int i = 0; i < 3; i++) {
			u32 size = jitdump__check_record(dump, next, true);

			if (!size)
				break;
			if (load_u32(dump->bytes.data + next, dump->swap) == JIT_CODE_LOAD)
				return offset;
			next += size;
		}
	}
	return 0;
}

/* A batch sends all its line tables before its loads, so they pair by address. */
static u64 jitdump__claim_debug(struct jitdump *dump, u64 addr)
{
	typeof(dump->pending_debug) *pending = &dump->pending_debug;
	u32 index = u64map__get(&dump->pending_by_addr, addr);
	u64 offset;

	if (pending->nr && vec__last(pending)->key == addr && vec__last(pending)->value &&
	    index != pending->nr - 1)
		return pending->items[--pending->nr].value;
	if (index == NO_ID)
		return 0;
	offset = pending->items[index].value;
	pending->items[index].value = 0;
	u64map__remove(&dump->pending_by_addr, addr);
	while (pending->nr && !vec__last(pending)->value)
		pending->nr--;
	return offset;
}

static void jitdump__add_debug(struct jitdump *dump, u64 offset, struct cursor *body)
{
	u64 addr = cursor__u64(body), nr = cursor__u64(body), first = cursor__u64(body);
	typeof(dump->pending_debug) *pending = &dump->pending_debug;

	if (!nr)
		return;
	if (first >= addr + (jitdump__is_32bit(dump) ? 0x34 : 0x40))
		dump->lines_late = true;
	else
		dump->lines_on_time = true;
	/* Nearly always its load comes next, so only one that is passed over gets indexed. */
	if (pending->nr)
		*u64map__slot(&dump->pending_by_addr, vec__last(pending)->key) = pending->nr - 1;
	vec__push(pending, (struct keyed){ addr, offset });
}

static void jitdump__add_load(struct jitdump *dump, u64 offset, u64 time, struct cursor *body)
{
	struct jit_load load = { .time = time, .record = offset };

	load.pid = cursor__u32(body);
	cursor__take(body, 12);
	load.addr = cursor__u64(body);
	load.size = cursor__u64(body);
	load.debug = jitdump__claim_debug(dump, load.addr);
	load.unwind = dump->pending_unwind ?: dump->shared_unwind;
	dump->pending_unwind = 0;
	if (load.size && load.addr + load.size > load.addr) {
		dump->zero_times |= !time;
		dump->owner = dump->has_owner ? dump->owner : load.pid;
		dump->has_owner = true;
		vec__push(&dump->loads, load);
	}
}

static void jitdump__add_move(struct jitdump *dump, u64 time, struct cursor *body)
{
	struct jit_load load;
	u64 addr, size;
	u32 index;

	cursor__take(body, 24);
	addr = cursor__u64(body);
	size = cursor__u64(body);
	if (dump->is_window) {
		vec__push(&dump->loads, (struct jit_load){ .addr = addr,
							   .time = time,
							   .record = JIT_UNRESOLVED_MOVE,
							   .debug = cursor__u64(body),
							   .size = min(size, UINT32_MAX) });
		return;
	}
	/* Few dumps move code, so loads are indexed only when one does. */
	for (; dump->nr_indexed < dump->loads.nr; dump->nr_indexed++)
		*u64map__slot(&dump->load_by_index,
			      jitdump__function(dump, &dump->loads.items[dump->nr_indexed]).index) =
			dump->nr_indexed;
	index = u64map__get(&dump->load_by_index, cursor__u64(body));
	if (index == NO_ID)
		return;
	load = dump->loads.items[index];
	load.addr = addr;
	load.time = time;
	load.size = size ? min(size, load.size) : load.size;
	if (load.addr + load.size > load.addr)
		vec__push(&dump->loads, load);
}

static void jitdump__add_unwind(struct jitdump *dump, u64 offset)
{
	const struct jit_load probe = { .unwind = offset };
	struct jit_unwind unwind;

	/* A table at an address of its own serves the whole batch that follows. */
	dump->pending_unwind = offset;
	dump->shared_unwind = !dump->is_v8 && jitdump__unwind(dump, &probe, &unwind) &&
					      unwind.eh_frame.size && unwind.eh_frame_addr ?
				      offset :
				      0;
}

static void jitdump__add_status(struct jitdump *dump, u64 time, struct cursor *body)
{
	u64 size = cursor__u64(body);
	u32 owner = cursor__u32(body), flags = cursor__u32(body);

	if (body->overrun || dump->is_window)
		return;
	dump->status = (struct jitdump_status){ time, size, flags & STATUS_LAGS };
	dump->owner = owner;
	dump->has_owner = true;
	dump->lines_on_time |= !!(flags & STATUS_LINES_ON_TIME);
	dump->lines_late |= !!(flags & STATUS_LINES_LATE);
}

/* The record is at @place in ->bytes. */
static void jitdump__add_record(struct jitdump *dump, u64 place)
{
	u64 offset = dump->base + place, time = load_u64(dump->bytes.data + place + 8, dump->swap);
	struct cursor body = jitdump__record(dump, offset);

	switch (load_u32(dump->bytes.data + place, dump->swap)) {
	case JIT_EXCERPT_STATUS:
		jitdump__add_status(dump, time, &body);
		break;
	case JIT_CODE_LOAD:
		jitdump__add_load(dump, offset, time, &body);
		break;
	case JIT_CODE_MOVE:
		jitdump__add_move(dump, time, &body);
		break;
	case JIT_CODE_DEBUG_INFO:
		jitdump__add_debug(dump, offset, &body);
		break;
	case JIT_CODE_UNWINDING_INFO:
		jitdump__add_unwind(dump, offset);
		break;
	default: /* CLOSE ends nothing, since forked workers each write one */
		break;
	}
}

/* Junk that follows a record may have begun inside it; then its name cannot be trusted. */
static bool jitdump__skip_junk(struct jitdump *dump, u64 last)
{
	u64 next = jitdump__find_record(dump, last ?: dump->parsed);

	while (next && next == dump->parsed)
		next = jitdump__find_record(dump, next);
	if (!next)
		return false;
	if (next < dump->parsed && dump->loads.nr &&
	    vec__last(&dump->loads)->record == dump->base + last &&
	    dump->nr_indexed < dump->loads.nr)
		dump->loads.nr--;
	if (!dump->skipped)
		dump->first_skipped = min(next, dump->parsed);
	dump->skipped += next > dump->parsed ? next - dump->parsed : next - last;
	dump->parsed = next;
	dump->pending_unwind = 0;
	return true;
}

/* Returns the size of what is to be skipped at ->parsed, if that goes on past the window. */
static u32 jitdump__skip_past_window(const struct jitdump *dump)
{
	struct span rest = { dump->bytes.data + dump->parsed, dump->bytes.size - dump->parsed };

	return dump->is_window ? jitdump__record_size(dump, rest, JIT_SKIPPED) : 0;
}

static void jitdump__walk(struct jitdump *dump, bool mapped)
{
	u64 released = dump->parsed, fetched = 0, last = 0;
	struct span bytes = dump->bytes;

	while (dump->parsed < bytes.size) {
		u32 size = jitdump__check_record(dump, dump->parsed, false);

		if (size) {
			/* Where the next few records start is not known, and waiting for each costs
			 * more. */
			for (fetched = max(fetched, dump->parsed + size);
			     fetched < dump->parsed + size + PREFETCH_BYTES; fetched += 64)
				prefetch(bytes.data + fetched);
			last = dump->parsed;
			jitdump__add_record(dump, last);
			dump->parsed += size;
		} else if (jitdump__skip_past_window(dump)) {
			dump->parsed += jitdump__skip_past_window(dump);
		} else if (jitdump__skip_junk(dump, last)) {
			last = 0;
		} else {
			break;
		}
		if (mapped && dump->parsed > released + RELEASE_STEP) {
			file_map__release_passed(bytes, released, dump->parsed);
			released = dump->parsed;
		}
	}
	if (mapped)
		file_map__release_passed(bytes, released, dump->parsed);
}

int jitdump__parse(struct jitdump *dump, struct span bytes, bool mapped, struct error *err)
{
	int ret;

	if (bytes.size < dump->parsed)
		return error__set(err, -EINVAL, "it has shrunk");
	dump->bytes = bytes;
	ret = dump->parsed ? 0 : jitdump__parse_header(dump, err);
	if (!ret)
		jitdump__walk(dump, mapped);
	return ret;
}

int jitdump__parse_window(struct jitdump *dump, struct span bytes, u64 offset)
{
	dump->is_window = true;
	dump->bytes = bytes;
	dump->base = offset;
	dump->parsed = 0;
	if (dump->pending_debug.nr > MAX_PENDING_IN_WINDOWS)
		jitdump__forget_pending(dump);
	/* A dump that was emptied goes on without a header, if its writer appends. */
	if (!offset && (!dump->header_size || !jitdump__check_record(dump, 0, false))) {
		int ret = jitdump__parse_header(dump, NULL);

		if (ret)
			return ret;
	}
	jitdump__walk(dump, false);
	return 0;
}

struct jit_function jitdump__function(const struct jitdump *dump, const struct jit_load *load)
{
	struct cursor cur = jitdump__record(dump, load->record);
	struct jit_function function = { 0 };
	u64 size;

	if (!cur.overrun)
		function.time = load_u64(cur.pos - sizeof(u64), dump->swap);
	cursor__u32(&cur);
	function.tid = cursor__u32(&cur);
	cursor__u64(&cur);
	function.addr = cursor__u64(&cur);
	size = cursor__u64(&cur);
	function.index = cursor__u64(&cur);
	function.name = cursor__str(&cur);
	if (size <= cursor__left(&cur))
		function.code = (struct span){ cur.end - size, min(size, load->size) };
	return function;
}
