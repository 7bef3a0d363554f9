// SPDX-License-Identifier: GPL-2.0-only
#include "rewrite/convert-chain.h"

#include "format/attr-defer.h"
#include "profile/walker.h"

/* Frames are only ids here, so their table is begun anew before it gets large. */
#define MAX_FRAMES (1 << 20)

struct chain_converter {
	u64 nr_pieces; /* that the session had been given, when it last caught up */
	const struct session *session;
	struct frame_table table;
	struct walker walker;
	u64 unwound, cut;
	struct untouched_page untouched; /* of the last sample */
	bool keeps_layout, keeps_only_leaf;
};

void attr__drop_user_stack(struct perf_event_attr *attr)
{
	attr->sample_type =
		(attr->sample_type & ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)) |
		PERF_SAMPLE_CALLCHAIN;
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
	attr->exclude_callchain_user = 0;
	attr__set_defer(attr, DEFER_CALLCHAIN, false);
}

bool evsel__has_chain_to_convert(const struct evsel *evsel)
{
	return evsel__has_user_stack(evsel) || evsel__defers_callchains(evsel);
}

static void chain_converter__begin(struct chain_converter *converter, int unwinder)
{
	walker__init(&converter->walker, converter->session, &converter->table, unwinder,
		     converter->keeps_only_leaf ? 1 : MAX_STACK_DEPTH);
}

static void chain_converter__end(struct chain_converter *converter)
{
	walker__exit(&converter->walker);
	frame_table__exit(&converter->table);
}

struct chain_converter *chain_converter__new(const struct session *session, int unwinder)
{
	struct chain_converter *converter = xcalloc(1, sizeof(*converter));

	converter->session = session;
	chain_converter__begin(converter, unwinder);
	return converter;
}

void chain_converter__delete(struct chain_converter *converter)
{
	if (!converter)
		return;
	chain_converter__end(converter);
	free(converter);
}

static void set_size(struct buf *out, size_t start)
{
	u16 size = out->len - start;

	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static u64 context_marker(u8 cpumode)
{
	static const u64 markers[8] = {
		[PERF_RECORD_MISC_KERNEL] = PERF_CONTEXT_KERNEL,
		[PERF_RECORD_MISC_USER] = PERF_CONTEXT_USER,
		[PERF_RECORD_MISC_HYPERVISOR] = PERF_CONTEXT_HV,
		[PERF_RECORD_MISC_GUEST_KERNEL] = PERF_CONTEXT_GUEST_KERNEL,
		[PERF_RECORD_MISC_GUEST_USER] = PERF_CONTEXT_GUEST_USER,
	};

	return markers[cpumode];
}

/* Adds the count and the addresses, in at most @room bytes. */
static void chain_converter__add_chain(struct chain_converter *converter, size_t room,
				       struct buf *out)
{
	const struct walker *walker = &converter->walker;
	enum unwind_end end = walker->end;
	size_t start = out->len;
	u64 nr;

	buf__u64(out, 0);
	for (size_t i = 0; i < walker->depth; i++) {
		if (out->len - start + 3 * sizeof(u64) > room) {
			end = UNWIND_TOO_DEEP;
			break;
		}
		if (!i || walker->steps[i].cpumode != walker->steps[i - 1].cpumode)
			buf__u64(out, context_marker(walker->steps[i].cpumode));
		if (walker->steps[i].addr < CUT_STACK_MARK)
			buf__u64(out, walker->steps[i].addr);
	}
	converter->unwound += end != UNWIND_NOT_TRIED;
	if (end != UNWIND_COMPLETE && end != UNWIND_NOT_TRIED &&
	    out->len - start + sizeof(u64) <= room) {
		buf__u64(out, CUT_STACK_MARK + end);
		converter->cut++;
	}
	nr = (out->len - start) / sizeof(u64) - 1;
	memcpy(out->data + start, &nr, sizeof(nr));
}

bool chain_converter__convert(void *ctx, const struct record *record, u64 position, struct buf *out)
{
	struct chain_converter *converter = ctx;
	const struct evsel *evsel = recording__evsel(&converter->session->recording, record);
	const u8 *after_chain, *end = record->data + record->size;
	size_t start = out->len, kept, empty_dump = converter->keeps_layout ? 2 * sizeof(u64) : 0;
	struct sample sample;

	if (!evsel || !evsel__has_chain_to_convert(evsel))
		return false;
	/* One that cannot be decoded would be misread under the new attributes, so it goes. */
	if (sample__decode(evsel, record, &sample))
		return true;
	if (converter->walker.guide || !converter->keeps_only_leaf) {
		walker__begin(&converter->walker, &sample, position);
		walker__walk(&converter->walker, evsel, &sample);
	}
	converter->untouched = (struct untouched_page){ .pid = sample.pid };
	if (converter->walker.end == UNWIND_UNTOUCHED_PAGE && converter->walker.nr_unwound)
		converter->untouched.address = converter->walker.unwound->sp + sample.stack.size;

	if (!sample.user_dump)
		sample.user_dump = sample.user_dump_end = end;
	after_chain = sample.callchain_field + (evsel__has(evsel, PERF_SAMPLE_CALLCHAIN) ?
							(1 + sample.callchain.nr) * sizeof(u64) :
							0);
	kept = record->size - (after_chain - sample.callchain_field) -
	       (sample.user_dump_end - sample.user_dump);
	buf__add(out, record->data, sample.callchain_field - record->data);
	if (converter->walker.guide && converter->walker.nr_unwound &&
	    record__cpumode(record) == PERF_RECORD_MISC_USER)
		memcpy(out->data + start + evsel__ip_offset(evsel),
		       &converter->walker.unwound->addr, sizeof(u64));
	if (!converter->keeps_only_leaf)
		chain_converter__add_chain(converter, RECORD_MAX_SIZE - kept - empty_dump, out);
	buf__add(out, after_chain, sample.user_dump - after_chain);
	buf__fill(out, 0, (ssize_t)empty_dump);
	buf__add(out, sample.user_dump_end, end - sample.user_dump_end);
	set_size(out, start);
	return true;
}

void chain_converter__keep_layout(struct chain_converter *converter)
{
	converter->keeps_layout = true;
}

void chain_converter__keep_only_leaf(struct chain_converter *converter)
{
	converter->keeps_only_leaf = true;
	converter->walker.max_depth = 1;
}

void chain_converter__set_guide(struct chain_converter *converter, const struct unwind_guide *guide)
{
	converter->walker.guide = guide;
}

void chain_converter__stack_pointers(const struct chain_converter *converter, u64_vec *pointers)
{
	for (size_t i = 0; i < converter->walker.nr_unwound; i++)
		vec__push(pointers, converter->walker.unwound[i].sp);
}

struct untouched_page chain_converter__untouched_page(const struct chain_converter *converter)
{
	return converter->untouched;
}

void chain_converter__catch_up(struct chain_converter *converter, bool is_new)
{
	const struct session *session = converter->session;
	enum unwind_method method = converter->walker.method;

	if (is_new || converter->table.frames.nr > MAX_FRAMES) {
		chain_converter__end(converter);
		chain_converter__begin(converter, method);
	} else if (session->recording.sideband.nr ||
		   session->recording.pieces.nr_added != converter->nr_pieces) {
		resolver__forget(&converter->walker.resolver);
	}
	converter->nr_pieces = session->recording.pieces.nr_added;
}

void chain_converter__totals(const struct chain_converter *converter, u64 *unwound, u64 *cut)
{
	*unwound = converter->unwound;
	*cut = converter->cut;
}
