// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/launch.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
#include "host/process.h"
#include "runtime/command.h"
#include "runtime/conditions.h"
#include "runtime/walk/search.h"

#define TRIAL_SECONDS 5

bool launch__command_has(const struct launch *launch, const char *text)
{
	return str_list__contains_any(launch->command.items, STR_LIST(text));
}

bool launch__variable_has(const char *name, const char *text)
{
	return strstr(getenv(name) ?: "", text);
}

void launch__set(struct launch *launch, const char *name, const char *value)
{
	const char *setting = arena__printf(&launch->arena, "%s=%s", name, value);

	vec__push(&launch->environment, setting);
	diag__debug(launch->diag, "--jit: for %s, %s",
		    launch->current == NO_RUNTIME ? "the guard" :
						    runtime__ops(launch->current)->name,
		    setting);
}

void launch__keep_files(struct launch *launch)
{
	launch->users_own |= runtime_set__of(launch->current);
}

void launch__set_default(struct launch *launch, const char *name, const char *value)
{
	if (getenv(name))
		launch__keep_files(launch);
	else
		launch__set(launch, name, value);
}

void launch__prepend(struct launch *launch, const char *name, const char *options, char separator)
{
	const char *old = getenv(name);

	if (old && *old)
		options = arena__printf(&launch->arena, "%s%c%s", options, separator, old);
	launch__set(launch, name, options);
}

/* Adds to the end of a list with colons. */
static void launch__append(struct launch *launch, const char *name, const char *item)
{
	const char *old = getenv(name);

	launch__set(launch, name,
		    old && *old ? arena__printf(&launch->arena, "%s:%s", old, item) : item);
}

static void launch__say_left_out(const struct launch *launch, enum runtime runtime, const char *why)
{
	diag__say(launch->diag, launch->named == runtime ? DIAG_NOTE : DIAG_DEBUG,
		  "--jit: for %s, %s", runtime__ops(runtime)->name, why);
}

void launch__leave_out(const struct launch *launch, const char *why)
{
	launch__say_left_out(launch, launch->current, why);
}

void launch__leave_out_as(const struct launch *launch, unsigned int note)
{
	launch__leave_out(launch, runtime__ops(launch->current)->guard_notes[note].text);
}

void launch__want_stack_dumps(struct launch *launch)
{
	if (launch->stacks == STACKS_UNDECIDED && launch__is_named(launch))
		launch->stacks = STACKS_DUMPED;
}

/*
 * Returns whether @program fails, hangs or is absent. It gets no input, and its output is dropped.
 */
static bool switch_trial__fails(const struct switch_trial *trial, const char *program,
				const char *switches)
{
	pid_t pid = fork();
	int status = 0;

	if (!pid) {
		int null = open("/dev/null", O_RDWR);

		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(null, fd);
		setenv(trial->variable, switches, 1);
		alarm(TRIAL_SECONDS);
		execlp(program, program, trial->version_flag, NULL);
		_exit(127);
	}
	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status;
}

bool launch__is_refused(const struct launch *launch, const struct switch_trial *trial)
{
	const char *program = trial->program;

	if (launch->guarded)
		return false;
	if (launch__is_named(launch) && str__starts(str__basename(launch->program), program))
		program = launch->program;
	return switch_trial__fails(trial, program, trial->switches) &&
	       !switch_trial__fails(trial, program, "");
}

static void launch__preload_guard(struct launch *launch)
{
	__autofree char *guard = paths__resource(JIT_GUARD);

	if (!guard || strpbrk(guard, ": ")) {
		diag__note(launch->diag,
			   "--jit: the switches are not checked in each process: " JIT_GUARD " %s",
			   guard ? "cannot be preloaded from a path with a space or a colon" :
				   "is missing from this installation");
		return;
	}
	launch->guarded = true;
	if (!launch__variable_has("LD_PRELOAD", JIT_GUARD))
		launch__append(launch, "LD_PRELOAD", guard);
	launch__append(launch, "ASAN_OPTIONS", ASAN_ALLOW_PRELOAD);
}

static void launch__check_tmp(struct launch *launch)
{
	launch->loses_dumps = !launch->guarded && is_noexec("/tmp");
	if (launch->loses_dumps &&
	    (launch->named == NO_RUNTIME || !runtime__ops(launch->named)->handles_noexec))
		diag__note(
			launch->diag,
			"--jit: /tmp is mounted noexec, so without the guard no jitdump there is read; names come from perf maps, without lines");
}

void launch__prepare(struct launch *launch, const char *const *command, struct diag *diag)
{
	launch->diag = diag;
	launch->named = launch->current = NO_RUNTIME;
	if (!command)
		return;
	for (const char *const *word = command; *word; word++)
		vec__push(&launch->command, *word);
	vec__push(&launch->command, NULL);
	launch->named = command__find_runtime(command, &launch->arena, &launch->program);
	launch->starts_interpreter = launch->named == NO_RUNTIME ?
					     program__may_start_interpreter(command__find_program(
						     command[0], &launch->arena)) :
					     !!runtime__ops(launch->named)->interpreter;
	if (!launch->unguarded)
		launch__preload_guard(launch);
	launch__check_tmp(launch);
	/* Only the guard can tell which versions need their switches all the same. */
	launch->reads_vms =
		launch->reads_vms && launch->guarded && process__may_read_children() &&
		(launch->stacks == STACKS_DUMPED || command__may_start_vm(command, &launch->arena));
	if (launch->reads_vms)
		launch__set(launch, READS_VMS, "1");
	for_each_runtime(runtime) {
		const struct runtime_ops *ops = runtime__ops(runtime);

		launch->current = runtime;
		if (ops->switch_on)
			ops->switch_on(launch);
		else if (launch__is_named(launch))
			launch__leave_out(launch, ops->advice);
	}
	launch->current = NO_RUNTIME;
}

void launch__exit(struct launch *launch)
{
	vec__exit(&launch->command);
	vec__exit(&launch->environment);
	arena__exit(&launch->arena);
}

void launch__hear(struct launch *launch, pid_t pid, struct guard_report report)
{
	const struct runtime_ops *ops;
	const struct guard_note *note;

	if (report.runtime == NO_RUNTIME) {
		diag__note(
			launch->diag,
			"--jit: in process %d, a jitdump is left out: it is on a noexec mount, under a path of over 200 bytes; have it written to a shorter one",
			pid);
		return;
	}
	if (report.note == GUARD_USERS_OWN) {
		launch->users_own |= runtime_set__of(report.runtime);
		return;
	}
	/* Any process can make up a report. */
	ops = runtime__ops(report.runtime);
	if (report.note >= ops->nr_guard_notes)
		return;
	note = &ops->guard_notes[report.note];
	if (note->is_precaution)
		launch__say_left_out(launch, report.runtime, note->text);
	else
		diag__note(launch->diag, "--jit: for %s in process %d, %s", ops->name, pid,
			   note->text);
}
