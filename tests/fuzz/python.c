// SPDX-License-Identifier: GPL-2.0-only
/* Reads made-up memory as that of a CPython process, of each version in turn. */
#include "runtime/python/interpreter.h"
#include "tests/fuzz/memory.h"
#include "tests/fuzz/targets.h"

/* The memory starts with _PyRuntime, and has the type of code objects further on. */
#define CODE_TYPE_AT 0x400
/* A ring of frames has the same few functions again and again. */
#define MAX_DESCRIBED 16

static bool has_name_and_line(const struct lang_function *function, u32 offset)
{
	return function->symbol && lang_function__line(function, offset);
}

static bool read_as_each_version(struct walk *walk)
{
	const struct inner_thread thread = { MEMORY_TID, MEMORY_TID };
	struct interpreter interpreter = { .ops = &python_interpreter, .bias = MEMORY_BASE };
	struct python_facts *facts = (struct python_facts *)interpreter.facts;
	bool named = false;

	for (u32 minor = 9; python__is_known(minor); minor++) {
		*facts = (struct python_facts){ .code_type = CODE_TYPE_AT,
						.version = 0x030000f0 | minor << 16 };
		if (python_interpreter.verify(&interpreter, walk->remote, NULL) ||
		    !python_interpreter.find_thread(&interpreter, walk->remote, thread,
						    &walk->thread))
			continue;
		named |= walk__names_any(walk, &interpreter, MAX_DESCRIBED, has_name_and_line);
	}
	return named;
}

bool fuzz_python_memory(struct span input)
{
	return memory__read(input, read_as_each_version);
}
