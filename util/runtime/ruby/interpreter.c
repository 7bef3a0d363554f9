// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/ruby/interpreter.h"

#include <stdio.h>

#include "runtime/ruby/vm.h"

static const struct ruby_layout layouts[] = {
#include "runtime/ruby/versions.inc"
};

bool ruby__choose_layout(struct interpreter *interpreter, const char *version)
{
	const struct ruby_layout *found = NULL;
	unsigned int major, minor, patch;

	if (sscanf(version, "%2u.%2u.%3u", &major, &minor, &patch) != 3)
		return false;
	snprintf(interpreter->version, sizeof(interpreter->version), "%u.%u.%u", major, minor,
		 patch);
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		if (layouts[i].version == major * 100 + minor && layouts[i].patch <= patch)
			found = &layouts[i];
	}
	if (found)
		memcpy(interpreter->layout, found, sizeof(*found));
	return found;
}

/* Returns where the first @size bytes of a variable are, or else all of the @section that has it.
 */
static struct range image__locate(const struct image *image, const char *variable, size_t size,
				  const char *section)
{
	u64 address = image__symbol(image, variable);

	if (address)
		return (struct range){ address, address + size };
	vec__for_each(each, &image->elf.sections) {
		if (each->name && !strcmp(each->name, section))
			return (struct range){ each->addr, each->addr + each->size };
	}
	return (struct range){ 0 };
}

static int ruby__inspect(struct interpreter *interpreter, const struct image *image,
			 struct error *err)
{
	struct ruby_facts *facts = (struct ruby_facts *)interpreter->facts;
	char version[16] = "";
	struct span text =
		image__bytes(image, image__symbol(image, "ruby_version"), sizeof(version) - 1);
	u32 oldest = layouts[0].version, newest = layouts[ARRAY_SIZE(layouts) - 1].version;

	if (text.size)
		memcpy(version, text.data, text.size);
	if (!ruby__choose_layout(interpreter, version))
		return error__set(err, -ENOTSUP, "only versions %u.%u to %u.%u are known",
				  oldest / 100, oldest % 100, newest / 100, newest % 100);
	ruby__find_loop(image, &interpreter->loop);
	if (!interpreter->loop.nr)
		return error__set(err, -ENOTSUP, "the interpreter's loop was not found in %s",
				  image->path);
	facts->vm_pointer_within = image__locate(image, "ruby_current_vm_ptr", sizeof(u64), ".bss");
	facts->symbols_within =
		image__locate(image, "ruby_global_symbols", 3 * sizeof(u64), ".data");
	if (!facts->vm_pointer_within.start || !facts->symbols_within.start)
		return error__set(err, -ENOTSUP, "%s has neither symbols nor sections",
				  image->path);
	return 0;
}

const struct interpreter_ops ruby_interpreter = {
	.symbol = "ruby_version",
	.has_jit = true,
	.pushes_before_loop = true,
	.inspect = ruby__inspect,
	.verify = ruby__verify,
	.find_thread = ruby__find_thread,
	.begin = ruby__walk_begin,
	.step = ruby__walk_step,
	.check = ruby__walk_check,
	.describe = ruby__describe,
};
