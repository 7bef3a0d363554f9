// SPDX-License-Identifier: GPL-2.0-only
#include "agent/coverage.h"

#include <unistd.h>

#include "host/process.h"

/* A process that has run for less than this has missed about a sample, and can wait. */
#define BUSY_NS (100 * NSEC_PER_MSEC)

static char *target__find_new_cpu(const struct target *old, const struct target *now)
{
	vec__for_each(cpu, &now->online) {
		if (!cpus__has(&old->online, *cpu))
			return xasprintf("CPU %u has come online", *cpu);
	}
	return NULL;
}

static char *recorder__find_newcomer(const struct recorder *rec, const struct target *now)
{
	struct u64map seen = { 0 };
	char *gap = NULL;

	vec__for_each(thread, &rec->target.threads)
		u64map__add(&seen, (u32)thread->pid);
	vec__for_each(thread, &now->threads) {
		struct process_account account;

		if (!gap && u64map__add(&seen, (u32)thread->pid) &&
		    processes__has_ended(&rec->processes, thread->pid) &&
		    process__account(thread->pid, &account) && !account.is_ending &&
		    account.parent != getpid() && account.cpu_ns >= BUSY_NS)
			gap = xasprintf("process %d has started", thread->pid);
	}
	u64map__exit(&seen);
	return gap;
}

char *recorder__find_gap(const struct recorder *rec)
{
	const struct target_options of_user = { .user = rec->options.target.user };
	struct target now;
	struct host host;
	char *gap = NULL;

	if (recorder__frame_dumps(rec).is_filling)
		return xstrdup("a process has nearly more functions than a recording keeps");
	/* A host keeps all that it has read, so this needs one that does not last. */
	host__init(&host);
	if (!target__init(&now, &host, &of_user, false, NULL))
		gap = target__find_new_cpu(&rec->target, &now) ?:
								 recorder__find_newcomer(rec, &now);
	target__exit(&now);
	host__exit(&host);
	return gap;
}

void recorder__list_survivors(const struct recorder *rec, struct buf *pids)
{
	vec__for_each(process, &rec->processes.all) {
		if (process->threads.nr)
			buf__printf(pids, "%s%d", pids->len ? "," : "", process->pid);
	}
}
