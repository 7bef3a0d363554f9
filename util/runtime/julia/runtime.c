// SPDX-License-Identifier: GPL-2.0-only
/* Julia writes a jitdump through LLVM, which makes a directory for it in the user's home. */
#include "runtime/launch.h"

static void julia__switch_on(struct launch *launch)
{
	launch__set_default(launch, "ENABLE_JITPROFILING", "1");
}

/* "julia_inner_13", and the wrappers around it */
static bool julia__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = str__after(symbol, "julia_", "japi1_", "japi3_"), *number;

	if (!rest)
		return str__after(symbol, "jfptr_", "jlcapi_", "tojlinvoke", "jlplt_") &&
		       jit_name__mark_stub(name);
	number = strrchr(rest, '_');
	if (!number || number == rest || !str__is_digits(number + 1))
		return false;
	name->name = arena__strndup(arena, rest, number - rest);
	return true;
}

const struct runtime_ops julia_runtime = {
	.name = "Julia",
	.language = "Julia",
	.frame_type = "julia",
	.programs = STR_LIST("julia", "libjulia*.so*"),
	ADVISE_SWITCHES("ENABLE_JITPROFILING=1"),
	.switch_on = julia__switch_on,
	.parse_name = julia__parse_name,
	.files = { .dump_dir = "*/llvm-IR-jit-*" },
};
