// SPDX-License-Identifier: GPL-2.0-only
#include "tests/fuzz/memory.h"

bool memory__read(struct span input, bool (*read)(struct walk *walk))
{
	__autofree struct walk *walk = xcalloc(1, sizeof(*walk));
	bool named;

	if (!input.size)
		return false;
	walk->remote = remote__new();
	remote__look_at_bytes(walk->remote, MEMORY_BASE, input);
	named = read(walk);
	remote__delete(walk->remote);
	return named;
}

bool walk__names_any(struct walk *walk, const struct interpreter *interpreter, u32 max_frames,
		     bool (*is_named)(const struct lang_function *function, u32 offset))
{
	bool named = false;

	interpreter__walk(interpreter, walk);
	interpreter__check(interpreter, walk);
	for (u32 i = 0; i < min(walk->nr, max_frames); i++) {
		const struct walk_frame *frame = &walk->frames[i];
		struct lang_function function = { 0 };
		struct arena arena = { 0 };

		if (frame->check &&
		    interpreter->ops->describe(interpreter, walk->remote, frame, &arena, &function))
			named |= is_named(&function, frame->offset);
		vec__exit(&function.lines);
		arena__exit(&arena);
	}
	return named;
}
