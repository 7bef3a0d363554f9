// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/php/interpreter.h"

#include <stdio.h>

#include "base/str.h"
#include "runtime/php/layout.h"
#include "runtime/php/names.h"

#define VERSION_HEADER "X-Powered-By: PHP/"
/* The type of a HashTable, in the low bits of its second word. */
#define TYPE_ARRAY 7
#define TYPE_MASK  0xf

/* r14 and r15, and x27 and x28. In both, the instruction's register follows the frame's. */
#define X86_64_CALL_REGISTER 22
#define ARM64_CALL_REGISTER  27

static const struct php_layout versions[] = {
#include "runtime/php/versions.inc"
};

struct php_facts {
	u64 globals, generator_class; /* the linker's addresses */
} __attribute__((may_alias));

_Static_assert(sizeof(struct php_facts) <= INTERPRETER_FACTS_WORDS * sizeof(u64), "it has to fit");

/* Only the header that PHP sends has its version in every release. Leaves "" if there is none. */
static void image__php_version(const struct image *image, char *version, size_t size)
{
	struct span rest = image__section(image, ".rodata");
	const u8 *found;

	*version = '\0';
	while (rest.size &&
	       (found = memmem(rest.data, rest.size, VERSION_HEADER, strlen(VERSION_HEADER)))) {
		found += strlen(VERSION_HEADER);
		rest = (struct span){ found, rest.data + rest.size - found };
		snprintf(version, size, "%.*s", (int)min(rest.size, size), found);
		version[strspn(version, DIGITS ".")] = '\0';
		if (*version)
			return;
	}
}

static const struct php_layout *php_layout__find(const char *version)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		char start[16];

		snprintf(start, sizeof(start), "8.%u.", versions[i].minor);
		if (str__starts(version, start))
			return &versions[i];
	}
	return NULL;
}

static int php__inspect(struct interpreter *interpreter, const struct image *image,
			struct error *err)
{
	struct php_layout *layout = (struct php_layout *)interpreter->layout;
	struct php_facts *facts = (struct php_facts *)interpreter->facts;
	const struct php_layout *known;

	image__php_version(image, interpreter->version, sizeof(interpreter->version));
	known = php_layout__find(interpreter->version);
	if (!known)
		return error__set(err, -ENOTSUP, "only versions 8.%u to 8.%u are known",
				  versions[0].minor, versions[ARRAY_SIZE(versions) - 1].minor);
	if (image__exports(image, "executor_globals_id"))
		return error__set(err, -ENOTSUP,
				  "only builds without thread safety (NTS) are known");
	*facts = (struct php_facts){ .globals = image__symbol(image, "executor_globals"),
				     .generator_class = image__symbol(image, "zend_ce_generator") };
	if (!facts->globals || !facts->generator_class)
		return error__set(err, -ENOTSUP,
				  "this build hides executor_globals or zend_ce_generator");

	*layout = *known;
	layout->call_register =
		image->elf.machine == EM_X86_64 ? X86_64_CALL_REGISTER : ARM64_CALL_REGISTER;
	layout->instruction_register = layout->call_register + 1;
	image__add_function(image, image__symbol(image, "execute_ex"), &interpreter->loop);
	return 0;
}

static bool php__class_is_named(struct remote *remote, u64 class, const char *expected)
{
	struct arena arena = { 0 };
	bool is_named = !strcmp(php__class_name(remote, class, &arena) ?: "", expected);

	arena__exit(&arena);
	return is_named;
}

/* There is no stack before the first request, which the master of php-fpm never has. */
static bool php_executor__is_sound(const struct php_executor *executor, struct remote *remote)
{
	return (remote__u32(remote, executor->constants + sizeof(u32)) & TYPE_MASK) == TYPE_ARRAY &&
	       !(executor->stack_page_size & (executor->stack_page_size - 1));
}

static int php__verify(struct interpreter *interpreter, struct remote *remote, struct error *err)
{
	const struct php_facts *facts = (const struct php_facts *)interpreter->facts;
	struct php_layout *layout = (struct php_layout *)interpreter->layout;
	u64 class = remote__u64(remote, facts->generator_class + interpreter->bias);
	struct php_executor executor;

	if (!class)
		return error__set(err, -EAGAIN, "it has not started");
	layout->globals = facts->globals + interpreter->bias;
	remote__read(remote,
		     layout->globals + layout->globals_current_call -
			     offsetof(struct php_executor, current_call),
		     &executor, sizeof(executor));
	/* Its constants come just after its classes, so this too is worth another try. */
	if (!php__class_is_named(remote, class, "Generator") ||
	    !php_executor__is_sound(&executor, remote))
		return error__set(err, -EAGAIN, "its memory is not laid out as in that version");
	return 0;
}

/* Other threads are those of libraries. */
static bool php__find_thread(const struct interpreter *interpreter,
			     struct remote *remote __maybe_unused, struct inner_thread thread,
			     struct walk_thread *found)
{
	const struct php_layout *layout = (const struct php_layout *)interpreter->layout;

	*found = (struct walk_thread){ .state = layout->globals + layout->globals_current_call };
	return thread.tid == thread.pid;
}

const struct interpreter_ops php_interpreter = {
	.symbol = "zend_execute",
	.has_jit = true,
	.inspect = php__inspect,
	.verify = php__verify,
	.find_thread = php__find_thread,
	.begin = php__walk_begin,
	.step = php__walk_step,
	.check = php__walk_check,
	.describe = php__describe,
};
