// SPDX-License-Identifier: GPL-2.0-only
/* Reads made-up memory as that of a CPython process, of each version in turn. */
#include "runtime/python/interpreter.h"
#include "tests/fuzz/targets.h"

/* The memory starts with _PyRuntime, and has the type of code objects further on. */
#define BASE	     0x10000
#define CODE_TYPE_AT 0x400
#define TID	     7

static bool describe_frames(const struct interpreter *interpreter, const struct walk *walk)
{
	struct arena arena = { 0 };
	bool named = false;

	/* A ring of frames has the same few functions again and again. */
	for (u32 i = 0; i < min(walk->nr, 16); i++) {
		struct lang_function function = { 0 };

		if (walk->frames[i].check &&
		    python_interpreter.describe(interpreter, walk->remote, &walk->frames[i], &arena,
						&function))
			named |= function.symbol &&
				 lang_function__line(&function, walk->frames[i].offset);
		vec__exit(&function.lines);
	}
	arena__exit(&arena);
	return named;
}

bool fuzz_python_memory(struct span input)
{
	struct interpreter interpreter = { .ops = &python_interpreter, .bias = BASE };
	struct python_facts *facts = (struct python_facts *)interpreter.facts;
	__autofree struct walk *walk = xcalloc(1, sizeof(*walk));
	bool named = false;

	if (!input.size)
		return false;
	walk->remote = remote__new();
	remote__look_at_bytes(walk->remote, BASE, input);
	for (u32 minor = 9; python__is_known(minor); minor++) {
		*facts = (struct python_facts){ .code_type = CODE_TYPE_AT,
						.version = 0x030000f0 | minor << 16 };
		if (python_interpreter.verify(&interpreter, walk->remote, NULL) ||
		    !python_interpreter.find_thread(&interpreter, walk->remote,
						    (struct inner_thread){ TID, TID },
						    &walk->thread))
			continue;
		interpreter__walk(&interpreter, walk);
		interpreter__check(&interpreter, walk);
		named |= describe_frames(&interpreter, walk);
	}
	remote__delete(walk->remote);
	return named;
}
