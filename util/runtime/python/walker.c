// SPDX-License-Identifier: GPL-2.0-only
/* CPython's walker. A walk_thread's state is a PyThreadState. */
#include "runtime/python/layout.h"

/* From 3.14 on, the low bits of a reference are flags. */
#define REFERENCE_FLAGS 3
#define TAIL_WORDS	8

enum {
	CURSOR_FRAME,
	CURSOR_CFRAME
};

static inline const struct python_layout *python_layout_of(const struct walk *walk)
{
	return (const struct python_layout *)walk->layout;
}

int python__walk_begin(struct walk *walk)
{
	const struct python_layout *layout = python_layout_of(walk);
	__u64 state = walk->thread.state, frame;

	if (walk__u64(walk, state + python_layout__token(layout)) != walk->thread.token)
		return WALK_STALE;
	frame = walk__u64(walk, state + layout->thread_frame);
	if (layout->cframe_previous) {
		walk->cursor[CURSOR_CFRAME] = frame;
		frame = walk__u64(walk, frame + layout->cframe_frame);
	}
	walk->cursor[CURSOR_FRAME] = frame;
	return WALK_GOES_ON;
}

/* Returns the anchor of a frame of 3.11, where each call of the loop has a cframe as a local. */
static inline __u64 python_walk__leave_cframe(struct walk *walk)
{
	__u64 cframe = walk->cursor[CURSOR_CFRAME];

	walk->cursor[CURSOR_CFRAME] =
		walk__u64(walk, cframe + python_layout_of(walk)->cframe_previous);
	return cframe;
}

int python__walk_step(struct walk *walk)
{
	const struct python_layout *layout = python_layout_of(walk);
	__u64 at = walk->cursor[CURSOR_FRAME], previous;
	struct walk_frame frame = { 0 };
	__u8 owner = 0;

	if (!at)
		return WALK_COMPLETE;
	if (!walk__read(walk, at + layout->frame_previous, &previous, sizeof(previous)))
		return WALK_BROKEN;
	walk->cursor[CURSOR_FRAME] = previous;
	if (layout->frame_owner)
		walk__read(walk, at + layout->frame_owner, &owner, sizeof(owner));
	if (layout->entry_owner && owner >= layout->entry_owner) {
		walk__end_run(walk, at);
		return WALK_GOES_ON;
	}

	frame.code = walk__u64(walk, at + layout->frame_code) & ~(__u64)REFERENCE_FLAGS;
	if (!layout->code_instructions) {
		frame.position = walk__u32(walk, at + layout->frame_position);
		frame.anchor = ANCHOR_UNKNOWN;
		return walk__add(walk, &frame);
	}
	frame.position = walk__u64(walk, at + layout->frame_position);
	if (layout->frame_copy_index)
		frame.detail = walk__u32(walk, at + layout->frame_copy_index);
	if (!layout->entry_owner && owner)
		frame.anchor = python_walk__leave_cframe(walk);
	return walk__add(walk, &frame);
}

/* Adds @size and the last bytes of @text to @hash, since an object's address may be reused too. */
static inline __u64 python_walk__mix_text(struct walk *walk, __u64 hash, __u64 text, __u64 size)
{
	__u64 tail[TAIL_WORDS];

	walk__read(walk, text + size - sizeof(tail), tail, sizeof(tail));
	hash = walk__mix(hash, size);
	for (__u64 i = 0; i < TAIL_WORDS; i++) {
		__u64 word = tail[TAIL_WORDS - 1 - i], left = size - i * sizeof(word);

		/* What lies before the text changes, as it has the count of references. */
		if (left < sizeof(word))
			return walk__mix(hash, word >> 8 >> (56 - 8 * left));
		hash = walk__mix(hash, word);
	}
	return hash;
}

static inline __u64 python_walk__mix_string(struct walk *walk, __u64 hash, __u64 string)
{
	const struct python_layout *layout = python_layout_of(walk);
	__u32 state = walk__u32(walk, string + layout->string_state) >> layout->string_kind_shift;
	__u64 size = walk__u64(walk, string + layout->string_length) * (state & STRING_KIND);
	__u32 data = state & STRING_ASCII ? layout->string_data : layout->wide_string_data;

	return python_walk__mix_text(walk, hash, string + data, size);
}

static inline __u32 python_walk__identify(struct walk *walk, __u64 code)
{
	const struct python_layout *layout = python_layout_of(walk);
	__u64 name = walk__u64(walk, code + layout->code_qualified_name);
	__u64 file = walk__u64(walk, code + layout->code_file);
	__u64 lines = walk__u64(walk, code + layout->code_lines);
	__u32 version = layout->code_version ? walk__u32(walk, code + layout->code_version) : 0;
	__u64 hash = walk__mix(walk__mix(walk__mix(version, name), file), lines);

	hash = walk__mix(hash, walk__u32(walk, code + layout->code_first_line));
	if (version)
		return walk__seal(hash);
	hash = python_walk__mix_string(walk, python_walk__mix_string(walk, hash, name), file);
	/* Generated code shares a file such as "<string>", so there the lines may be all that
	 * differs. */
	if ((__u8)walk__u32(walk, file + layout->string_data) == '<')
		hash = python_walk__mix_text(walk, hash, lines + layout->bytes_data,
					     walk__u64(walk, lines + layout->object_size));
	return walk__seal(hash);
}

/* Returns the address of the instructions that @frame runs. */
static inline __u64 python_walk__instructions(struct walk *walk, const struct walk_frame *frame)
{
	const struct python_layout *layout = python_layout_of(walk);

	if (!frame->detail)
		return frame->code + layout->code_instructions;
	/* The array of copies starts with its length. */
	return walk__u64(walk, walk__u64(walk, frame->code + layout->code_copies) +
				       (1 + frame->detail) * sizeof(__u64));
}

void python__walk_check(struct walk *walk, struct walk_frame *frame)
{
	const struct python_layout *layout = python_layout_of(walk);
	__u64 type = walk__u64(walk, frame->code + layout->object_type);
	__s64 offset = (__s64)(__s32)frame->position * (layout->minor == 9 ? 1 : CODE_UNIT);

	frame->check = 0;
	if (walk__u64(walk, type + layout->type_name) != layout->code_type_name)
		return;
	if (layout->code_instructions) {
		offset = (__s64)(frame->position - python_walk__instructions(walk, frame));
		if (offset >
		    (__s64)(walk__u32(walk, frame->code + layout->object_size) * (__u64)CODE_UNIT))
			return;
	}
	/* A frame that has not started is just before its first instruction. */
	if (offset < -CODE_UNIT)
		return;
	frame->offset = offset < 0 ? 0 : (__u32)offset;
	frame->check = python_walk__identify(walk, frame->code);
}
