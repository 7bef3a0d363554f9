// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPython's frames are read from outside. Where that is not enough, it can call each function
 * through a trampoline that it names, from 3.12 on. That makes calls twice as slow.
 */
#include "runtime/launch.h"
#include "runtime/python/interpreter.h"
#include "runtime/python/numba.h"
#include "runtime/python/switches.h"

static const struct guard_note guard_notes[] = {
	[PYTHON_JIT] = { .text = "nothing is switched on: that would turn off the JIT that PYTHON_JIT=1 asks for" },
	[PYTHON_ISOLATED] = { .text = "nothing is switched on: with -I or -E it ignores the environment; add -X perf" },
	[PYTHON_NO_CODE] = { .text = "nothing is switched on: it would fail to start, since names need memory to be made executable, which is forbidden to it" },
};

/* Returns the 13 of "python3.13", or 0 if the name does not say. */
static long python_minor(const char *program)
{
	const char *name = str__basename(program);

	return str__starts(name, "python3.") ? strtol(name + strlen("python3."), NULL, 10) : 0;
}

static bool is_on(const char *variable)
{
	return strtol(getenv(variable) ?: "", NULL, 10);
}

static void python__switch_on_trampolines(struct launch *launch)
{
	long minor = python_minor(launch->program);

	if (minor && minor < FIRST_WITH_TRAMPOLINES) {
		launch__leave_out(launch, "functions have names only from 3.12 on");
		return;
	}
	if (launch__variable_has("PYTHON_JIT", "1")) {
		launch__leave_out_as(launch, PYTHON_JIT);
		return;
	}
	if (!can_make_code(PYTHON_CODE_PROT)) {
		launch__leave_out_as(launch, PYTHON_NO_CODE);
		return;
	}
	/* 3.15 is built with frame pointers, and 3.12 has no unwinding data for its trampolines. */
	if (minor != 12 && minor < 15)
		launch__want_stack_dumps(launch);
	if (getenv("PYTHONPERFSUPPORT") || getenv("PYTHON_PERF_JIT_SUPPORT")) {
		if (is_on("PYTHONPERFSUPPORT") || is_on("PYTHON_PERF_JIT_SUPPORT"))
			launch__keep_files(launch);
		return;
	}
	/* It writes one file or the other. Only the dump has unwinding data; only the map survives
	 * a kill. */
	launch__set(launch, "PYTHONPERFSUPPORT", "1");
	if (launch->guarded)
		launch__set(launch, PYTHON_SWITCHES_ARE_OURS, "1");
	if (launch->stacks == STACKS_DUMPED && !launch->loses_dumps)
		launch__set(launch, "PYTHON_PERF_JIT_SUPPORT", "1");
}

static void python__switch_on(struct launch *launch)
{
	long minor = python_minor(launch->program);
	bool is_unknown = launch__is_named(launch) && minor && !python__is_known(minor);

	/* uWSGI may have it in a plugin, which only its options tell of. */
	if (str__starts(str__basename(launch->command.items[0]), "uwsgi"))
		launch->starts_interpreter = true;
	if (is_unknown)
		launch->starts_interpreter = false;
	if ((is_unknown && minor >= FIRST_WITH_TRAMPOLINES) || !launch->reads_frames)
		python__switch_on_trampolines(launch);
	else if (is_on("PYTHONPERFSUPPORT") || is_on("PYTHON_PERF_JIT_SUPPORT"))
		launch__keep_files(launch);
	numba__switch_on(launch);
}

/* "py::Class.inner:/app/hot.py" */
static bool python__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = str__after(symbol, "py::");

	if (!rest)
		return numba__parse_name(symbol, arena, name);
	name->name = jit_name__with_file(rest, strchr(rest, ':'), arena);
	name->tier = INTERPRETED_TIER;
	return true;
}

static bool python__asks_for_files(const char *const *args)
{
	for (const char *const *arg = args; arg[0] && arg[1]; arg++) {
		if (!strcmp(arg[0], "-X") && !strcmp(arg[1], "perf"))
			return true;
	}
	return str_list__contains_any(args, STR_LIST("perf_jit", "-Xperf"));
}

const struct runtime_ops python_runtime = {
	.name = "CPython",
	.language = "Python",
	.frame_type = "cpython",
	.programs = STR_LIST("python*([0-9.])?([dt])", "libpython3*"),
	.advice =
		"record it with 'perf record --jit -g', which reads its frames; numba's functions have names only if --jit starts the program",
	.blind_spot =
		"numba's functions have names only if the recorder starts the program, and CPython's own JIT gives none",
	.switch_on = python__switch_on,
	.guard_notes = guard_notes,
	.nr_guard_notes = ARRAY_SIZE(guard_notes),
	.parse_name = python__parse_name,
	.interpreter = &python_interpreter,
	.files = { .are_asked_for = python__asks_for_files },
};
