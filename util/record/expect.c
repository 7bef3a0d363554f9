// SPDX-License-Identifier: GPL-2.0-only
#include "record/expect.h"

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

bool target_options__have_vm(const struct target_options *options, bool has_command,
			     struct host *host, struct vm_search *search, struct diag *diag)
{
	u32_vec pids = { 0 };
	int ret = -ENOENT;

	target_options__list_processes(options, has_command, host, &pids);
	for (size_t i = 0; i < pids.nr && ret; i++) {
		enum runtime runtime;
		struct error err;

		ret = vm_search__try(search, (pid_t)pids.items[i], &runtime, &err);
		if (ret && ret != -ENOENT)
			vm_search__tell(search, (pid_t)pids.items[i], runtime, err.text, diag);
	}
	vec__exit(&pids);
	return !ret;
}
