// SPDX-License-Identifier: GPL-2.0-only
#include "record/expect.h"

#include <limits.h>
#include <unistd.h>

#include "host/look.h"
#include "host/process.h"

#define MAX_TRIES     40
#define TRY_PERIOD_US 5000
#define YOUNG_SECONDS 3

/* The recorder says what is wrong with the target, when it looks for itself. */
static void target_options__list_processes(const struct target_options *options, bool has_command,
					   struct host *host, u32_vec *pids)
{
	struct target target = { 0 };

	if (!target__init(&target, host, options, has_command, NULL)) {
		if (target.system_wide)
			procfs__list_ids(host, "", pids);
		vec__for_each(thread, &target.threads) {
			if (!pids->nr || *vec__last(pids) != (u32)thread->pid)
				vec__push(pids, thread->pid);
		}
	}
	target__exit(&target);
}

bool target_options__have_interpreter(const struct target_options *options, bool has_command,
				      struct host *host, struct interpreter_search *search)
{
	u32_vec pids = { 0 };
	int ret = -ENOENT;

	target_options__list_processes(options, has_command, host, &pids);
	for (size_t i = 0; i < pids.nr && ret; i++) {
		struct found_interpreter found;

		ret = interpreter_search__in_process(search, (pid_t)pids.items[i], &found, NULL);
		interpreter__exit(&found.interpreter);
	}
	vec__exit(&pids);
	return !ret;
}

static bool process__may_be_loading_vm(pid_t pid)
{
	char program[PATH_MAX] = "";
	__autofree char *link = xasprintf("/proc/%d/exe", pid);

	return process__start_time(pid, 0) + YOUNG_SECONDS >= time(NULL) &&
	       readlink(link, program, sizeof(program) - 1) > 0 && program__may_start_vm(program);
}

/* Whether it is a runtime's own launcher, and is running or waiting for a CPU or a disk. */
static bool process__is_busy_launcher(pid_t pid)
{
	char program[PATH_MAX] = "", state = thread__state(pid, pid);
	__autofree char *link = xasprintf("/proc/%d/exe", pid);

	return (state == 'R' || state == 'D') && readlink(link, program, sizeof(program) - 1) > 0 &&
	       path__names_vm(program);
}

/* One that has been started just before us gets a moment to load it, or more on a busy machine. */
static int vm_search__await(struct vm_search *search, pid_t pid, enum runtime *runtime,
			    struct error *err)
{
	int ret = vm_search__try(search, pid, runtime, err);

	for (int tries = 0; ret == -ENOENT && tries < MAX_TRIES && process__may_be_loading_vm(pid);
	     tries += !process__is_busy_launcher(pid)) {
		usleep(TRY_PERIOD_US);
		ret = vm_search__try(search, pid, runtime, err);
	}
	return ret;
}

bool target_options__have_vm(const struct target_options *options, bool has_command,
			     struct host *host, struct vm_search *search, struct diag *diag)
{
	u32_vec pids = { 0 };
	int ret = -ENOENT;

	target_options__list_processes(options, has_command, host, &pids);
	for (size_t i = 0; i < pids.nr && ret; i++) {
		enum runtime runtime;
		struct error err;

		ret = options->pids ?
			      vm_search__await(search, (pid_t)pids.items[i], &runtime, &err) :
			      vm_search__try(search, (pid_t)pids.items[i], &runtime, &err);
		if (ret && ret != -ENOENT)
			vm_search__tell(search, (pid_t)pids.items[i], runtime, err.text, diag);
	}
	vec__exit(&pids);
	return !ret;
}
