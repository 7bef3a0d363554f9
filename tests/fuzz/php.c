// SPDX-License-Identifier: GPL-2.0-only
/* Reads made-up memory as that of a PHP process. */
#include "runtime/php/interpreter.h"
#include "runtime/php/layout.h"
#include "tests/fuzz/targets.h"

#define BASE 0x10000
/* The memory starts with the running frame's address, and then the two registers. */
#define FIRST_REGISTER 8

static const struct php_layout versions[] = {
#include "runtime/php/versions.inc"
};

static bool describe_frames(const struct interpreter *interpreter, const struct walk *walk)
{
	struct arena arena = { 0 };
	bool named = false;

	for (u32 i = 0; i < walk->nr; i++) {
		struct lang_function function = { 0 };

		if (walk->frames[i].check &&
		    php_interpreter.describe(interpreter, walk->remote, &walk->frames[i], &arena,
					     &function))
			named |= strlen(function.symbol) > strlen(PHP_SYMBOL_PREFIX);
	}
	arena__exit(&arena);
	return named;
}

bool fuzz_php_memory(struct span input)
{
	struct interpreter interpreter = { .ops = &php_interpreter };
	struct php_layout *layout = (struct php_layout *)interpreter.layout;
	__autofree struct walk *walk = xcalloc(1, sizeof(*walk));
	bool named = false;

	if (!input.size)
		return false;
	walk->remote = remote__new();
	remote__look_at_bytes(walk->remote, BASE, input);
	remote__read(walk->remote, BASE + FIRST_REGISTER, walk->registers, 2 * sizeof(u64));
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		*layout = versions[i];
		layout->instruction_register = 1;
		interpreter.bias = BASE;
		php_interpreter.verify(&interpreter, walk->remote, NULL);
		walk->thread.state = BASE;
		interpreter__walk(&interpreter, walk);
		interpreter__check(&interpreter, walk);
		named |= describe_frames(&interpreter, walk);
	}
	remote__delete(walk->remote);
	return named;
}
