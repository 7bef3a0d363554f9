// SPDX-License-Identifier: GPL-2.0-only
/* Reads made-up memory as that of a Ruby process. */
#include "runtime/ruby/interpreter.h"
#include "runtime/ruby/vm.h"
#include "tests/fuzz/targets.h"

#define BASE 0x10000
/* The memory starts with the variables of Ruby's library, and its loop is there too. */
#define LIBRARY_SIZE 64
#define TID	     7

static const char *const versions[] = { "3.1.0", "3.2.0", "3.3.0", "3.4.0", "4.0.0" };

/* Returns whether any frame has a class in its name, and a line. */
static bool describe_frames(const struct interpreter *interpreter, const struct walk *walk)
{
	bool named = false;

	for (u32 i = 0; i < walk->nr; i++) {
		const struct walk_frame *frame = &walk->frames[i];
		struct lang_function function = { 0 };
		struct arena arena = { 0 };

		if (frame->check &&
		    ruby__describe(interpreter, walk->remote, frame, &arena, &function))
			named |= strchr(function.symbol, '#') &&
				 lang_function__line(&function, frame->offset);
		vec__exit(&function.lines);
		arena__exit(&arena);
	}
	return named;
}

static bool read_as(const char *version, struct walk *walk)
{
	const struct range library = { 0, LIBRARY_SIZE };
	struct interpreter interpreter = { .ops = &ruby_interpreter, .bias = BASE };
	struct ruby_facts *facts = (struct ruby_facts *)interpreter.facts;
	bool named = false;

	ruby__choose_layout(&interpreter, version);
	facts->vm_pointer_within = facts->symbols_within = library;
	range_set__add(&interpreter.loop, library);
	if (!ruby__verify(&interpreter, walk->remote, NULL) &&
	    ruby__find_thread(&interpreter, walk->remote, (struct inner_thread){ TID, TID },
			      &walk->thread)) {
		interpreter__walk(&interpreter, walk);
		interpreter__check(&interpreter, walk);
		named = describe_frames(&interpreter, walk);
	}
	interpreter__exit(&interpreter);
	return named;
}

bool fuzz_ruby_memory(struct span input)
{
	__autofree struct walk *walk = xcalloc(1, sizeof(*walk));
	bool named = false;

	if (!input.size)
		return false;
	walk->remote = remote__new();
	remote__look_at_bytes(walk->remote, BASE, input);
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		named |= read_as(versions[i], walk);
	remote__delete(walk->remote);
	return named;
}
