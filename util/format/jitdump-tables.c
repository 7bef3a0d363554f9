// SPDX-License-Identifier: GPL-2.0-only
/* A jitdump function's line table and unwinding data, with the habits of their writers undone. */
#include "base/cursor.h"
#include "base/sort.h"
#include "base/str.h"
#include "format/jitdump-inlines.h"
#include "format/jitdump.h"

#define ENTRY_FIXED_SIZE 16
#define JUNK_SIZE	 32
#define DW_EH_PE_udata8	 0x04
#define DW_EH_PE_sdata8	 0x0c

/* V8 and LLVM still make up for an offset that perf stopped needing in 2020. */
u32 jitdump__line_bias(const struct jitdump *dump, const char *path)
{
	if (!dump->lines_late || dump->lines_on_time ||
	    !(dump->is_v8 || strstr(path, "/llvm-IR-jit-")))
		return 0;
	return dump->is_v8 && jitdump__is_32bit(dump) ? 0x34 : 0x40;
}

/* The script in a name such as "JS:*hot /app/a.js:13:15", if it is @len bytes long. */
static const char *script_in_name(const char *name, size_t len)
{
	const char *end = name + strlen(name);

	for (int i = 0; i < 2; i++) {
		const char *colon = memrchr(name, ':', end - name);

		if (!colon || colon + 1 == end || colon + 1 + strspn(colon + 1, DIGITS) != end)
			break;
		end = colon;
	}
	return (size_t)(end - name) > len && end[-(ssize_t)len - 1] == ' ' ? end - len : NULL;
}

/*
 * Node.js 18 and 20 write junk, NULs included, over the start of a script's name, but keep its
 * length. Returns the script in the function's own @name, if the rest of @written agrees with it.
 */
static const char *script_under_junk(const char *name, struct span written)
{
	const char *script = script_in_name(name, written.size);

	if (script && written.size > JUNK_SIZE &&
	    memcmp(written.data + JUNK_SIZE, script + JUNK_SIZE, written.size - JUNK_SIZE))
		return NULL;
	return script;
}

/* That script, if every entry has its name in full. */
static const char *uniform_script(const char *name, struct cursor entries, u64 nr, size_t *len)
{
	size_t size = cursor__left(&entries);

	for (size_t padding = 0; padding < 8 && padding < size; padding++) {
		size_t stride = (size - padding) / nr;
		const char *script = NULL;
		u64 i = 0;

		if (stride * nr + padding != size || stride <= ENTRY_FIXED_SIZE + 1)
			continue;
		*len = stride - ENTRY_FIXED_SIZE - 1;
		for (; i < nr && !entries.pos[(i + 1) * stride - 1]; i++) {
			script = script_under_junk(
				name,
				(struct span){ entries.pos + i * stride + ENTRY_FIXED_SIZE, *len });
			if (!script)
				break;
		}
		if (i == nr)
			return script;
	}
	return NULL;
}

static bool is_file_name(const char *name)
{
	for (; *name; name++) {
		if ((u8)*name < ' ')
			return false;
	}
	return true;
}

/* Whether an entry for code in [first, last] could start at @cur. */
static bool is_entry(struct cursor cur, u64 first, u64 last)
{
	u64 addr = cursor__u64(&cur);

	return addr >= first && addr <= last && cursor__u32(&cur) < BIT(24);
}

/* The file name of an entry of V8's @function; empty if it is lost. Steps to the next entry. */
static const char *take_v8_file(struct cursor *cur, const char *function, bool is_last, u64 first,
				u64 last, struct arena *arena)
{
	struct span written = { cur->pos, 0 };
	const char *file = cursor__str(cur), *script;
	bool junk = !is_file_name(file) || (is_last && cursor__left(cur) >= 8);

	while (!is_last && cursor__left(cur) && !is_entry(*cur, first, last)) {
		cursor__str(cur);
		junk = true;
	}
	if (!junk || cur->overrun)
		return junk ? "" : file;
	written.size = cur->pos - written.data - 1;
	script = script_under_junk(function, written);
	return script ? arena__strndup(arena, script, written.size) : "";
}

static void sort_lines(jit_line_vec *lines)
{
	struct keyed *order = xcalloc(lines->nr, sizeof(*order));
	struct jit_line *old = xmemdup(lines->items, lines->nr * sizeof(*old));

	for (size_t i = 0; i < lines->nr; i++)
		order[i] = (struct keyed){ old[i].offset, i };
	keyed__sort(order, lines->nr);
	for (size_t i = 0; i < lines->nr; i++)
		lines->items[i] = old[order[i].value];
	free(order);
	free(old);
}

void jitdump__lines(const struct jitdump *dump, const struct jit_load *load, u32 bias,
		    struct arena *arena, jit_line_vec *lines)
{
	const char *file = "", *script = NULL, *function;
	bool sorted = true;
	struct cursor cur;
	size_t script_len = 0;
	u64 base, nr;

	lines->nr = 0;
	if (!load->debug)
		return;
	cur = jitdump__record(dump, load->debug);
	base = cursor__u64(&cur) + bias;
	nr = cursor__u64(&cur);
	function = jitdump__function(dump, load).name;
	if (dump->is_v8 && nr)
		script = uniform_script(function, cur, nr, &script_len);
	if (script)
		file = arena__strndup(arena, script, script_len);

	for (; nr && !cur.overrun; nr--) {
		u64 addr = cursor__u64(&cur);
		struct jit_line line = { .offset = addr > base ? min(addr - base, UINT32_MAX) : 0 };
		const char *name = NULL;

		line.line = cursor__u32(&cur);
		line.discriminator = cursor__u32(&cur);
		if (script)
			cursor__take(&cur, script_len + 1);
		else if (dump->is_v8)
			name = take_v8_file(&cur, function, nr == 1, base - bias, base + load->size,
					    arena);
		else
			name = cursor__str(&cur);
		if (name && strcmp(name, JITDUMP_SAME_FILE) && strcmp(name, file))
			file = arena__strdup(arena, name);
		line.file = file;
		if (cur.overrun || line.offset >= load->size)
			continue;
		sorted &= !lines->nr || vec__last(lines)->offset <= line.offset;
		vec__push(lines, line);
	}
	if (!sorted)
		sort_lines(lines);
}

/* Takes a table of jitdump-inlines.h off the end of @record. It is empty if there is none. */
static struct cursor take_table(struct cursor *record, u64 magic)
{
	const size_t footer = sizeof(u32) + sizeof(u64), left = cursor__left(record);
	u32 size;

	if (left < footer || load_u64(record->end - sizeof(u64), record->swap) != magic)
		return cursor__make(NULL, 0, false);
	size = load_u32(record->end - footer, record->swap);
	if (size > left - footer)
		return cursor__make(NULL, 0, false);
	record->end -= footer + size;
	return cursor__make(record->end, size, record->swap);
}

static struct cursor jitdump__table(const struct jitdump *dump, const struct jit_load *load,
				    bool generated)
{
	struct cursor record, table;

	if (!load->debug)
		return cursor__make(NULL, 0, false);
	record = jitdump__record(dump, load->debug);
	table = take_table(&record, JITDUMP_INLINES_MAGIC);
	return generated ? take_table(&record, JITDUMP_GENERATED_MAGIC) : table;
}

static size_t find_frames(struct cursor cur, u32 offset, struct jit_frame *frames, size_t max)
{
	VEC(struct jit_frame) functions = { 0 };
	size_t depth = 0;

	for (u32 nr = cursor__u32(&cur); nr && !cur.overrun; nr--) {
		const char *name = cursor__str(&cur);

		vec__push(&functions,
			  (struct jit_frame){ .function = name, .file = cursor__str(&cur) });
	}
	while (cursor__left(&cur) && cursor__u32(&cur) <= offset)
		cursor__take_array(&cur, cursor__u32(&cur), 2 * sizeof(u32));
	for (u32 nr = cursor__u32(&cur); nr && max; nr--) {
		u32 function = cursor__u32(&cur), line = cursor__u32(&cur);

		if (cur.overrun || function >= functions.nr) {
			depth = 0;
			break;
		}
		/* With too many, the last is still the function itself. */
		depth = min(depth + 1, max);
		frames[depth - 1] = functions.items[function];
		frames[depth - 1].line = line;
	}
	vec__exit(&functions);
	return depth;
}

size_t jitdump__inlines(const struct jitdump *dump, const struct jit_load *load, u32 offset,
			struct jit_frame *frames, size_t max)
{
	return find_frames(jitdump__table(dump, load, false), offset, frames, max);
}

size_t jitdump__generated_inlines(const struct jitdump *dump, const struct jit_load *load,
				  u32 offset, struct jit_frame *frames, size_t max)
{
	return find_frames(jitdump__table(dump, load, true), offset, frames, max);
}

const char *jitdump__generated_name(const struct jitdump *dump, const struct jit_load *load)
{
	struct cursor table = jitdump__table(dump, load, true);
	const char *name = cursor__u32(&table) ? cursor__str(&table) : NULL;

	return table.overrun ? NULL : name;
}

bool jitdump__unwind(const struct jitdump *dump, const struct jit_load *load,
		     struct jit_unwind *unwind)
{
	u64 size, header_size;
	struct cursor cur;
	const u8 *data;

	if (!load->unwind)
		return false;
	cur = jitdump__record(dump, load->unwind);
	size = cursor__u64(&cur);
	header_size = cursor__u64(&cur);
	*unwind = (struct jit_unwind){ .mapped_size = cursor__u64(&cur) };
	data = cursor__take(&cur, size);
	if (!data || header_size > size)
		return false;

	/* A header starts with its version, 1; .eh_frame starts with a length that is not. */
	if (header_size >= 4 && header_size < size && data[0] == 1) {
		unwind->eh_frame_hdr = (struct span){ data, header_size };
		unwind->eh_frame = (struct span){ data + header_size, size - header_size };
		if (header_size >= 12 &&
		    (data[1] == DW_EH_PE_udata8 || data[1] == DW_EH_PE_sdata8 || !data[1])) {
			unwind->eh_frame_addr = load_u64(data + 4, dump->swap);
			unwind->eh_frame_hdr.size = 0;
			return true;
		}
	} else {
		unwind->eh_frame = (struct span){ data, size - header_size };
		unwind->eh_frame_hdr = (struct span){ data + size - header_size, header_size };
	}
	unwind->eh_frame_addr = load->addr + round_up((u64)load->size, 8);
	unwind->eh_frame_hdr_addr = unwind->eh_frame_addr + unwind->eh_frame.size;
	return true;
}
