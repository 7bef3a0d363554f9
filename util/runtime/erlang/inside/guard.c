// SPDX-License-Identifier: GPL-2.0-only
/* Takes Erlang's switch away from an emulator that would not start with it. */
#include "runtime/guard/guard.h"

#include "runtime/erlang/switches.h"

/* Returns whether the emulator beside the program @erlexec has the JIT, and so names a perf map. */
static bool erlang__has_jit(const char *erlexec)
{
	char emulator[PATH_MAX];

	snprintf(emulator, sizeof(emulator), "%.*s/beam.smp",
		 (int)(strrchr(erlexec, '/') - erlexec), erlexec);
	return program_file__has(emulator, "/perf-%i.map");
}

static void erlang__start(const char *const *args)
{
	if (!*args || !strstr(*args, "/erlexec") ||
	    !env__has("ERL_AFLAGS", STR_LIST(ERLANG_SWITCHES)))
		return;
	if (str_list__contains_any(args, STR_LIST("-emu_flavor")) ||
	    env__has("ERL_FLAGS", STR_LIST("-emu_flavor")) || !erlang__has_jit(*args))
		guard__report(RUNTIME_ERLANG, ERLANG_NO_JIT);
	else if (!can_make_code(ERLANG_CODE_PROT))
		guard__report(RUNTIME_ERLANG, ERLANG_NO_CODE);
	else
		return;
	env__remove(environ, "ERL_AFLAGS", ERLANG_SWITCHES);
}

const struct guard_ops erlang_guard = {
	.start = erlang__start,
};
