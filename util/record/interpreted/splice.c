// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/splice.h"

#ifdef __aarch64__
#define HAS_LINK_REGISTER true
#else
#define HAS_LINK_REGISTER false
#endif

struct splicer {
	const struct native_stack *native;
	const struct reading *reading;
	const struct frame_marks *marks;
	size_t next_native;
	u32 next_frame;
	u64_vec *out;
};

u64 reading__innermost(const struct reading *reading)
{
	u32 i = 0;

	while (!reading->frames[i].address)
		i++;
	return reading->frames[i].address;
}

static void splicer__add_gap(struct splicer *splicer)
{
	if (!splicer->out->nr || *vec__last(splicer->out) != splicer->marks->gap)
		vec__push(splicer->out, splicer->marks->gap);
}

/* Adds the native frames before the one at @end. */
static void splicer__add_native(struct splicer *splicer, size_t end)
{
	for (; splicer->next_native < end; splicer->next_native++)
		vec__push(splicer->out, splicer->native->frames[splicer->next_native].address);
}

/*
 * The same for frames that the next run has called. If that run ends in one builtin function
 * calling another, nothing tells which of the two a native frame is beneath, unless it is the
 * innermost.
 */
static void splicer__add_callees(struct splicer *splicer, size_t end)
{
	const struct lang_frame *next = &splicer->reading->frames[splicer->next_frame];

	if (splicer->next_frame + 1 >= splicer->reading->nr || !next[0].is_builtin ||
	    !next[1].is_builtin) {
		splicer__add_native(splicer, end);
		return;
	}
	if (!splicer->next_native)
		splicer__add_native(splicer, min(end, 1));
	if (splicer->next_native < end)
		splicer__add_gap(splicer);
	splicer->next_native = end;
}

/* Adds the language's frames before the one at @end. */
static void splicer__add_frames(struct splicer *splicer, u32 end)
{
	for (; splicer->next_frame < end; splicer->next_frame++) {
		u64 address = splicer->reading->frames[splicer->next_frame].address;

		if (address)
			vec__push(splicer->out, address);
	}
}

/* Returns where the run that starts at @start ends. */
static u32 reading__run_end(const struct reading *reading, u32 start)
{
	while (start < reading->nr && !reading->frames[start++].anchor)
		continue;
	return start;
}

/*
 * Returns where the call of the loop at @index ends. Generated code next to it, such as a JIT's or
 * a trampoline, belongs to the same call.
 */
static size_t native_stack__call_end(const struct native_stack *native, size_t index)
{
	bool has_loop_itself = !native->frames[index].is_generated;

	for (index++; index < native->nr; index++) {
		const struct native_frame *frame = &native->frames[index];

		if (!frame->is_generated && (!frame->is_loop || has_loop_itself))
			break;
		has_loop_itself |= !frame->is_generated;
	}
	return index;
}

/* Returns the first frame of the loop from @index on, or the number of frames. */
static size_t native_stack__find_loop(const struct native_stack *native, size_t index)
{
	while (index < native->nr && !native->frames[index].is_loop)
		index++;
	return index;
}

/* Returns the frame that holds @anchor, or else the outermost one that is below it. */
static size_t native_stack__find_anchor(const struct native_stack *native, size_t index, u64 anchor)
{
	while (index + 1 < native->nr && native->frames[index + 1].stack_pointer <= anchor)
		index++;
	return index;
}

/* Puts the next run in the place of the call of the loop at @index. */
static void splicer__replace_call(struct splicer *splicer, size_t index)
{
	splicer__add_callees(splicer, index);
	splicer__add_frames(splicer, reading__run_end(splicer->reading, splicer->next_frame));
	splicer->next_native = native_stack__call_end(splicer->native, index);
}

/* The functions from here on complete the stack, and return what a splice_result has in ->is_cut.
 */

/* Adds the rest of the language's frames, where the native ones between and above them are lost. */
static bool splicer__add_rest(struct splicer *splicer)
{
	splicer__add_frames(splicer, splicer->reading->nr);
	if (splicer->reading->is_whole)
		splicer__add_gap(splicer);
	else
		vec__push(splicer->out, splicer->marks->unread);
	return false;
}

/* Every run has been placed. */
static bool splicer__finish(struct splicer *splicer)
{
	if (!splicer->reading->is_whole)
		return splicer__add_rest(splicer);
	splicer__add_native(splicer, splicer->native->nr);
	return splicer->native->is_cut;
}

static bool splicer__join_by_anchors(struct splicer *splicer)
{
	const struct native_stack *native = splicer->native;
	const struct reading *reading = splicer->reading;

	while (splicer->next_frame < reading->nr) {
		u32 end = reading__run_end(reading, splicer->next_frame);
		u64 anchor = reading->frames[end - 1].anchor;
		size_t owner = splicer->next_native;

		if (anchor <= ANCHOR_UNKNOWN) {
			owner = native_stack__find_loop(native, owner);
		} else if (owner < native->nr && native->frames[owner].stack_pointer <= anchor) {
			owner = native_stack__find_anchor(native, owner, anchor);
			if (!native->frames[owner].is_loop)
				splicer__add_native(splicer, owner + 1);
		} else {
			owner = native->nr;
		}
		if (owner < native->nr && native->frames[owner].is_loop) {
			splicer__replace_call(splicer, owner);
			continue;
		}
		splicer__add_gap(splicer);
		if (splicer->next_native == native->nr)
			return splicer__add_rest(splicer);
		splicer__add_frames(splicer, end);
	}
	return splicer__finish(splicer);
}

static size_t native_stack__count_calls(const struct native_stack *native)
{
	size_t nr = 0;

	for (size_t i = native_stack__find_loop(native, 0); i < native->nr; nr++)
		i = native_stack__find_loop(native, native_stack__call_end(native, i));
	return nr;
}

static size_t reading__count_runs(const struct reading *reading)
{
	size_t nr = 0;

	for (u32 i = 0; i < reading->nr; nr++)
		i = reading__run_end(reading, i);
	return nr;
}

/* Returns whether the innermost run is not yet, or no longer, that of a call of the loop. */
static bool splicer__has_idle_run(const struct splicer *splicer, size_t nr_calls, size_t nr_runs)
{
	const struct native_stack *native = splicer->native;
	size_t first = native_stack__find_loop(native, 0);

	if (!native->is_unwound || !first || !nr_calls || nr_runs < 2)
		return false;
	if (splicer->reading->is_whole && !native->is_cut)
		return nr_runs == nr_calls + 1;
	return splicer->reading->has_new_run && !native->frames[first].is_generated;
}

/* Without anchors, the calls of the loop take the runs in turn, provided that they are as many. */
static bool splicer__join_in_order(struct splicer *splicer)
{
	const struct native_stack *native = splicer->native;
	size_t nr_calls = native_stack__count_calls(native);
	size_t nr_runs = reading__count_runs(splicer->reading);
	size_t first = native_stack__find_loop(native, 0);

	if (splicer__has_idle_run(splicer, nr_calls, nr_runs)) {
		splicer->next_frame = reading__run_end(splicer->reading, 0);
		nr_runs--;
	}
	/* The sample is in a call that has no frame yet, or none any more. */
	if (splicer->reading->is_whole && !splicer->reading->shares_c_stack && !first &&
	    nr_calls == nr_runs + 1) {
		splicer__add_native(splicer, native_stack__call_end(native, 0));
		nr_calls--;
	}
	if (splicer->reading->is_whole && nr_calls == nr_runs) {
		while (nr_runs--)
			splicer__replace_call(
				splicer, native_stack__find_loop(native, splicer->next_native));
		return splicer__finish(splicer);
	}
	/* A chain of frame pointers may have skipped the innermost call, and gone on above it. */
	splicer__add_callees(splicer, native->is_unwound ? first : min(first, 1));
	if (splicer->next_native != first || first == native->nr)
		splicer__add_gap(splicer);
	return splicer__add_rest(splicer);
}

/* Returns whether the native frames outside the one at @index were still there at the reading. */
static bool reading__matches_outside(const struct reading *reading,
				     const struct native_stack *native, size_t index)
{
	if (reading->match == MATCH_NONE || reading->match == MATCH_ALL)
		return reading->match == MATCH_ALL;
	if (reading->match == MATCH_ABOVE_LOOP && index < native_stack__find_loop(native, 0))
		return false;
	/* Where calls use a link register, a function's return address can be anywhere in its
	 * frame. */
	if (HAS_LINK_REGISTER && index < native_stack__find_loop(native, 0))
		return reading->unchanged_from <= native->frames[index].stack_pointer;
	/* The return address is the last word of the frame, and the first that must not differ. */
	return index + 1 < native->nr && native->frames[index + 1].stack_pointer &&
	       reading->unchanged_from <= native->frames[index + 1].stack_pointer - sizeof(u64);
}

static bool splicer__join(struct splicer *splicer)
{
	const struct reading *reading = splicer->reading;

	if (splicer->native->is_unwound &&
	    reading->frames[reading__run_end(reading, 0) - 1].anchor > ANCHOR_UNKNOWN)
		return splicer__join_by_anchors(splicer);
	return splicer__join_in_order(splicer);
}

struct splice_result native_stack__splice(const struct native_stack *native,
					  const struct reading *reading,
					  const struct frame_marks *marks, u64_vec *out)
{
	struct splicer splicer = {
		.native = native, .reading = reading, .marks = marks, .out = out
	};
	size_t loop = native_stack__find_loop(native, 0);
	struct native_stack outer = *native;

	if (reading__matches_outside(reading, native, 0))
		return (struct splice_result){ .is_matched = true,
					       .is_cut = splicer__join(&splicer) };
	/* The loop has called something else by now, but may itself be in the same call. */
	if (loop || !native->nr)
		vec__push(out, marks->unmatched);
	if (!reading__matches_outside(reading, native, loop))
		return (struct splice_result){ .is_cut = splicer__add_rest(&splicer) };
	outer.frames += loop;
	outer.nr -= loop;
	splicer.native = &outer;
	return (struct splice_result){ .is_cut = splicer__join(&splicer) };
}
