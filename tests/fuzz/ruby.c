// SPDX-License-Identifier: GPL-2.0-only
/* Reads made-up memory as that of a Ruby process. */
#include "runtime/ruby/interpreter.h"
#include "runtime/ruby/vm.h"
#include "tests/fuzz/memory.h"
#include "tests/fuzz/targets.h"

/* The memory starts with the variables of Ruby's library, and its loop is there too. */
#define LIBRARY_SIZE 64

static const char *const versions[] = { "3.1.0", "3.2.0", "3.3.0", "3.4.0", "4.0.0" };

static bool has_class_and_line(const struct lang_function *function, u32 offset)
{
	return strchr(function->symbol, '#') && lang_function__line(function, offset);
}

static bool read_as(const char *version, struct walk *walk)
{
	const struct inner_thread thread = { MEMORY_TID, MEMORY_TID };
	const struct range library = { 0, LIBRARY_SIZE };
	struct interpreter interpreter = { .ops = &ruby_interpreter, .bias = MEMORY_BASE };
	struct ruby_facts *facts = (struct ruby_facts *)interpreter.facts;
	bool named = false;

	ruby__choose_layout(&interpreter, version);
	facts->vm_pointer_within = facts->symbols_within = library;
	range_set__add(&interpreter.loop, library);
	if (!ruby__verify(&interpreter, walk->remote, NULL) &&
	    ruby__find_thread(&interpreter, walk->remote, thread, &walk->thread))
		named = walk__names_any(walk, &interpreter, UINT32_MAX, has_class_and_line);
	interpreter__exit(&interpreter);
	return named;
}

static bool read_as_each_version(struct walk *walk)
{
	bool named = false;

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++)
		named |= read_as(versions[i], walk);
	return named;
}

bool fuzz_ruby_memory(struct span input)
{
	return memory__read(input, read_as_each_version);
}
