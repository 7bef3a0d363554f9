// SPDX-License-Identifier: GPL-2.0-only
#include "record/expect-interpreter.h"

static void target__list_processes(const struct target *target, const struct host *host,
				   u32_vec *pids)
{
	if (target->system_wide)
		procfs__list_ids(host, "", pids);
	vec__for_each(thread, &target->threads) {
		if (!pids->nr || *vec__last(pids) != (u32)thread->pid)
			vec__push(pids, thread->pid);
	}
}

bool target_options__have_interpreter(const struct target_options *options, bool has_command,
				      struct host *host, struct interpreter_search *search)
{
	struct target target = { 0 };
	u32_vec pids = { 0 };
	int ret = -ENOENT;

	/* The recorder says what is wrong with the target, when it looks for itself. */
	if (!target__init(&target, host, options, has_command, NULL))
		target__list_processes(&target, host, &pids);
	for (size_t i = 0; i < pids.nr && ret; i++) {
		struct found_interpreter found;

		ret = interpreter_search__in_process(search, (pid_t)pids.items[i], &found, NULL);
		interpreter__exit(&found.interpreter);
	}
	vec__exit(&pids);
	target__exit(&target);
	return !ret;
}
