// SPDX-License-Identifier: GPL-2.0-only
/* Reads made-up memory as that of a PHP process. */
#include "runtime/php/interpreter.h"
#include "runtime/php/layout.h"
#include "tests/fuzz/memory.h"
#include "tests/fuzz/targets.h"

/* The memory starts with the running frame's address, and then the two registers. */
#define FIRST_REGISTER 8

static const struct php_layout versions[] = {
#include "runtime/php/versions.inc"
};

static bool has_name(const struct lang_function *function, u32 offset __maybe_unused)
{
	return strlen(function->symbol) > strlen(PHP_SYMBOL_PREFIX);
}

static bool read_as_each_version(struct walk *walk)
{
	struct interpreter interpreter = { .ops = &php_interpreter };
	struct php_layout *layout = (struct php_layout *)interpreter.layout;
	bool named = false;

	remote__read(walk->remote, MEMORY_BASE + FIRST_REGISTER, walk->registers, 2 * sizeof(u64));
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		*layout = versions[i];
		layout->instruction_register = 1;
		interpreter.bias = MEMORY_BASE;
		php_interpreter.verify(&interpreter, walk->remote, NULL);
		walk->thread.state = MEMORY_BASE;
		named |= walk__names_any(walk, &interpreter, UINT32_MAX, has_name);
	}
	return named;
}

bool fuzz_php_memory(struct span input)
{
	return memory__read(input, read_as_each_version);
}
