// SPDX-License-Identifier: GPL-2.0-only
#include "agent/roster.h"

#include <stdio.h>

#include "format/sideband.h"

/* A process can be moved to another cgroup. */
#define FRESH_NS      (120 * NSEC_PER_SEC)
#define MAX_ANCESTORS 16

struct roster_entry {
	pid_t pid, parent;	 /* the parent is 0 if it is not known */
	char comm[16];		 /* with which it was executed; empty if that was not seen */
	struct service *service; /* NULL until it is needed */
	u64 read_at;
	bool was_sampled, is_present, has_ended;
};

void roster__exit(struct roster *roster)
{
	vec__for_each(entry, &roster->entries)
		free(entry->service);
	vec__exit(&roster->entries);
	u64map__exit(&roster->by_pid);
	vec__exit(&roster->present);
}

/* Valid until the next call. */
static struct roster_entry *roster__entry(struct roster *roster, pid_t pid)
{
	u32 *index = u64map__slot(&roster->by_pid, (u32)pid);

	if (*index == NO_ID) {
		*index = roster->entries.nr;
		vec__add(&roster->entries)->pid = pid;
	}
	return &roster->entries.items[*index];
}

static void roster__renew(struct roster *roster, pid_t pid, pid_t parent, const char *comm)
{
	struct roster_entry *entry = roster__entry(roster, pid);

	free(entry->service);
	*entry = (struct roster_entry){ .pid = pid, .parent = parent };
	snprintf(entry->comm, sizeof(entry->comm), "%s", comm);
}

void roster__note_task(struct roster *roster, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;

	if (record->type == PERF_RECORD_FORK && !task_record__decode(record, &task) &&
	    task.pid != task.ppid && !fork_record__is_description(record)) {
		struct roster_entry parent = *roster__entry(roster, task.ppid);

		roster__renew(roster, task.pid, task.ppid, parent.comm);
	} else if (record->type == PERF_RECORD_COMM && !comm_record__decode(record, &comm) &&
		   comm.exec) {
		roster__renew(roster, comm.pid, roster__entry(roster, comm.pid)->parent, comm.comm);
	}
}

/* Returns NULL if it has ended, and had not been read before. */
static const struct service *roster_entry__read(struct roster_entry *entry, u64 time)
{
	struct service service;

	if (entry->service && time < entry->read_at + FRESH_NS)
		return entry->service;
	if (!service__read(&service, entry->pid, entry->comm))
		return entry->service;
	free(entry->service);
	entry->service = xmemdup(&service, sizeof(service));
	entry->read_at = time;
	return entry->service;
}

static void roster__find_service(struct roster *roster, pid_t pid, u64 time,
				 struct service *service)
{
	struct roster_entry *entry = roster__entry(roster, pid);
	const struct service *found = roster_entry__read(entry, time);
	const struct roster_entry own = *entry;

	for (int depth = 0; !found && entry->parent && depth < MAX_ANCESTORS; depth++) {
		entry = roster__entry(roster, entry->parent);
		found = roster_entry__read(entry, time);
	}
	*service = found ? *found : (struct service){ .origin = SERVICE_OF_COMMAND };
	if (!own.service && service->origin == SERVICE_OF_COMMAND && *own.comm)
		label__clean(own.comm, service->name);
}

bool roster__note_sample(struct roster *roster, pid_t pid, u64 time)
{
	struct roster_entry *entry = roster__entry(roster, pid);
	struct attendee attendee = { .pid = pid, .time = time };
	bool is_first = !entry->was_sampled;

	if (entry->is_present)
		return false;
	entry->is_present = entry->was_sampled = true;
	roster__find_service(roster, pid, time, &attendee.service);
	vec__push(&roster->present, attendee);
	return is_first;
}

attendee_vec roster__end_period(struct roster *roster, const struct processes *processes)
{
	attendee_vec present = roster->present;
	size_t kept = 0;

	roster->present = (attendee_vec){ 0 };
	u64map__exit(&roster->by_pid);
	/* A process stays for one more period, for its last samples and for its orphans. */
	vec__for_each(entry, &roster->entries) {
		if (entry->has_ended) {
			free(entry->service);
			continue;
		}
		entry->has_ended = processes__has_ended(processes, entry->pid);
		entry->is_present = false;
		*u64map__slot(&roster->by_pid, (u32)entry->pid) = kept;
		roster->entries.items[kept++] = *entry;
	}
	roster->entries.nr = kept;
	return present;
}
