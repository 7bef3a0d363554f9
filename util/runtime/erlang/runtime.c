// SPDX-License-Identifier: GPL-2.0-only
/* Erlang's JIT, which it has from version 24 on, writes a jitdump and a perf map. */
#include "runtime/erlang/switches.h"
#include "runtime/launch.h"

static const struct guard_note guard_notes[] = {
	[ERLANG_NO_JIT] = { .text = "nothing is switched on: an emulator without the JIT would refuse to start" },
	[ERLANG_NO_CODE] = { .text = "nothing is switched on: it would abort, since +JPperf needs memory that is both writable and executable, which is forbidden to it" },
};

static void erlang__switch_on(struct launch *launch)
{
#if defined(__x86_64__) || defined(__aarch64__)
	static const struct switch_trial trial = {
		.program = "erl",
		.version_flag = "+V",
		.variable = "ERL_AFLAGS",
		.switches = ERLANG_SWITCHES,
	};

	if (launch__variable_has("ERL_FLAGS", "+JPperf ") ||
	    launch__variable_has("ERL_AFLAGS", "+JPperf ") ||
	    launch__command_has(launch, "+JPperf"))
		launch__keep_files(launch);
	else if (launch__variable_has("ERL_FLAGS", "-emu_flavor") ||
		 launch__command_has(launch, "-emu_flavor") || launch__is_refused(launch, &trial))
		launch__leave_out_as(launch, ERLANG_NO_JIT);
	else if (!can_make_code(ERLANG_CODE_PROT))
		launch__leave_out_as(launch, ERLANG_NO_CODE);
	else
		launch__prepend(launch, "ERL_AFLAGS", ERLANG_SWITCHES, ' ');
#else
	launch__leave_out(launch, "nothing is switched on: it has no JIT for this architecture");
#endif
}

/* "hot:inner/2", with "$" in front in a map, and perhaps with "-CodeInfoPrologue" behind */
static bool erlang__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = symbol + (*symbol == '$'), *arity = strrchr(rest, '/');
	size_t digits = arity ? strspn(arity + 1, DIGITS) : 0;

	if (str__after(rest, "global::", "erts_beamasm:") || str__ends(rest, "::codeHeader") ||
	    str__ends(rest, "::codeFooter")) {
		name->name = rest;
		return jit_name__mark_stub(name);
	}
	if (!digits || !memchr(rest, ':', arity - rest) ||
	    (arity[1 + digits] && strcmp(arity + 1 + digits, "-CodeInfoPrologue")))
		return false;
	name->name = arena__strndup(arena, rest, arity + 1 + digits - rest);
	return true;
}

const struct runtime_ops erlang_runtime = {
	.name = "Erlang",
	.language = "Erlang",
	.frame_type = "beam",
	.programs = STR_LIST("erl", "escript", "elixir", "beam.smp", "beam.*.smp"),
	ADVISE_SWITCHES("ERL_FLAGS='+JPperf true'"),
	.switch_on = erlang__switch_on,
	.guard_notes = guard_notes,
	.nr_guard_notes = ARRAY_SIZE(guard_notes),
	.parse_name = erlang__parse_name,
};
