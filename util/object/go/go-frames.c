// SPDX-License-Identifier: GPL-2.0-only
#include "object/go/go-frames.h"

#include "base/str.h"

/* Go 1.16 has no flags to tell most of these by, and no version has any for the rest. */
static const struct {
	const char *name;
	enum go_role role;
} assembly_roles[] = {
	{ "runtime.goexit", GO_ROLE_ENTRY },
	{ "runtime.mstart", GO_ROLE_ENTRY },
	{ "runtime.rt0_go", GO_ROLE_ENTRY },
	/* These leave a goroutine for good, and start the scheduler's stack afresh. */
	{ "runtime.mcall", GO_ROLE_ENTRY },
	{ "runtime.morestack", GO_ROLE_ENTRY },
	{ "runtime.asmcgocall", GO_ROLE_SWITCH },
	{ "runtime.systemstack", GO_ROLE_SWITCH },
	{ "runtime.nanotime1", GO_ROLE_SWITCH },
	{ "runtime.walltime1", GO_ROLE_SWITCH },
	{ "runtime.cgocallback", GO_ROLE_CALLBACK },
	{ "runtime.asyncPreempt", GO_ROLE_INJECTED },
	/* Go's own tracebacks stop at a signal handler, where we can go on. */
	{ "runtime.sigtramp", GO_ROLE_PLAIN },
};

static enum go_role go_table__role(const struct go_table *table, const struct go_function *function)
{
	const char *file;

	if (!strcmp(function->name, "runtime.sigpanic"))
		return GO_ROLE_INJECTED;
	for (size_t i = 0; i < ARRAY_SIZE(assembly_roles); i++) {
		if (strcmp(function->name, assembly_roles[i].name))
			continue;
		/* The wrapper that passes its arguments on the stack has the same name. */
		file = go_table__file(table, function, function->start);
		if (file && (str__ends(file, ".s") || str__ends(file, "/proc.go")))
			return assembly_roles[i].role;
	}
	if (function->flags & GO_TOP_FRAME)
		return GO_ROLE_ENTRY;
	return function->flags & GO_WRITES_SP ? GO_ROLE_SWITCH : GO_ROLE_PLAIN;
}

bool go_table__find_frame(const struct go_table *table, u64 addr, struct go_frame *frame)
{
	struct go_function function;
	s32 size;

	if (!go_table__find(table, addr, &function))
		return false;
	/* C code that Go's linker has placed is in the table too, but without sizes. */
	size = go_table__value(table, &function, function.frame_sizes, addr);
	if (size < 0)
		return false;
	*frame = (struct go_frame){ .size = size, .role = go_table__role(table, &function) };
	return true;
}
