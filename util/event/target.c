// SPDX-License-Identifier: GPL-2.0-only
#include "event/target.h"

#include <dirent.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sort.h"
#include "host/process.h"

void procfs__list_ids(const struct host *host, const char *dir, u32_vec *ids)
{
	__autofree char *path = xasprintf("%s/%s", host->procfs, dir);
	DIR *stream = opendir(path);
	const struct dirent *entry;
	u64 id;

	if (!stream)
		return;
	while ((entry = readdir(stream))) {
		if (!str__to_u64(entry->d_name, &id))
			vec__push(ids, id);
	}
	closedir(stream);
}

static void target__add_process(struct target *target, const struct host *host, pid_t pid)
{
	u32_vec tids = { 0 };
	char dir[32];

	snprintf(dir, sizeof(dir), "%d/task", pid);
	procfs__list_ids(host, dir, &tids);
	vec__for_each(tid, &tids)
		vec__push(&target->threads, (struct target_thread){ pid, *tid });
	vec__exit(&tids);
}

static int target__add_ids(struct target *target, struct host *host,
			   const struct target_options *options, bool processes, struct error *err)
{
	const char *list = processes ? options->pids : options->tids;
	const char *kind = processes ? "process" : "thread";
	str_vec words = { 0 };
	int ret = 0;

	str__split(list, ",", &host->arena, &words);
	if (!words.nr)
		ret = error__set(err, -EINVAL, "-%c needs a %s id", *kind, kind);
	for (size_t i = 0; !ret && i < words.nr; i++) {
		const char *tgid;
		char status[32];
		u64 id;

		if (str__to_u64(words.items[i], &id) || id > INT_MAX) {
			ret = error__set(err, -EINVAL, "'%s' is no %s id", words.items[i], kind);
			break;
		}
		snprintf(status, sizeof(status), "%d/status", (int)id);
		tgid = host__proc_field(host, status, "Tgid");
		if (!tgid && options->may_have_ended)
			continue;
		if (!tgid)
			ret = error__set(err, -ESRCH, "there is no %s %d", kind, (int)id);
		else if (processes)
			target__add_process(target, host, (pid_t)strtol(tgid, NULL, 10));
		else
			vec__push(&target->threads,
				  (struct target_thread){ strtol(tgid, NULL, 10), id });
	}
	if (!ret && options->may_have_ended && !target->threads.nr)
		ret = error__set(err, -ESRCH, "every %s has ended", kind);
	vec__exit(&words);
	return ret;
}

/* A process with a capability, as "systemd --user" has, cannot be watched by its own user. */
static bool is_beyond_its_owner(const char *process_dir, uid_t uid)
{
	__autofree char *link = xasprintf("%s/exe", process_dir);
	char byte;

	return uid && uid == geteuid() && readlink(link, &byte, 1) < 0 && errno == EACCES;
}

static int target__add_user(struct target *target, struct host *host, const char *user,
			    struct error *err)
{
	const struct passwd *entry = getpwnam(user);
	u64 uid = entry ? entry->pw_uid : 0;
	u32_vec pids = { 0 };

	if (!entry && str__to_u64(user, &uid))
		return error__set(err, -EINVAL, "there is no user '%s'", user);
	procfs__list_ids(host, "", &pids);
	vec__for_each(pid, &pids) {
		__autofree char *path = xasprintf("%s/%u", host->procfs, *pid);
		struct stat st;

		if (!stat(path, &st) && st.st_uid == uid && (pid_t)*pid != getpid() &&
		    !is_beyond_its_owner(path, uid))
			target__add_process(target, host, *pid);
	}
	vec__exit(&pids);
	return target->threads.nr ? 0 : error__set(err, -ESRCH, "user %s runs no process", user);
}

/* Returns 0 for a process that has ended. */
static u32 parent_of(const struct host *host, u32 pid)
{
	__autofree char *path = xasprintf("%s/%u/stat", host->procfs, pid);
	struct buf text = { 0 };
	struct process_account account;
	bool lives = !file__read(path, 1 << 16, &text) &&
		     process_account__parse(&account, buf__str(&text)) && account.state != 'Z';

	buf__exit(&text);
	return lives ? account.parent : 0;
}

/* Appends the descendants of the target's processes, but for those among them and for ourselves. */
static void target__find_descendants(const struct target *target, const struct host *host,
				     u32_vec *found)
{
	VEC(struct keyed) by_parent = { 0 };
	u32_vec pids = { 0 }, family = { 0 };
	struct u64map seen = { 0 };

	procfs__list_ids(host, "", &pids);
	vec__for_each(pid, &pids)
		vec__push(&by_parent, (struct keyed){ parent_of(host, *pid), *pid });
	keyed__sort(by_parent.items, by_parent.nr);
	*u64map__slot(&seen, getpid()) = 0;
	vec__for_each(thread, &target->threads) {
		if (u64map__get(&seen, thread->pid) == NO_ID)
			vec__push(&family, thread->pid);
		*u64map__slot(&seen, thread->pid) = 0;
	}
	for (size_t next = 0; next < family.nr; next++) {
		u32 parent = family.items[next];

		for (size_t i = vec__count_at_most(&by_parent, key, parent - 1);
		     i < by_parent.nr && by_parent.items[i].key == parent; i++) {
			u32 child = by_parent.items[i].value;

			if (u64map__get(&seen, child) != NO_ID)
				continue;
			*u64map__slot(&seen, child) = 0;
			vec__push(&family, child);
			vec__push(found, child);
		}
	}
	u64map__exit(&seen);
	vec__exit(&family);
	vec__exit(&pids);
	vec__exit(&by_parent);
}

static void target__add_descendants(struct target *target, const struct host *host, bool wanted)
{
	u32_vec pids = { 0 };

	target__find_descendants(target, host, &pids);
	if (!wanted) {
		target->left_out = pids;
		return;
	}
	vec__for_each(pid, &pids)
		target__add_process(target, host, (pid_t)*pid);
	vec__exit(&pids);
}

void target__find_newborn(const struct target *target, const struct host *host, u32_vec *pids)
{
	struct u64map left_out = { 0 };
	u32_vec all = { 0 };

	vec__for_each(pid, &target->left_out)
		u64map__add(&left_out, *pid);
	target__find_descendants(target, host, &all);
	vec__for_each(pid, &all) {
		if (u64map__get(&left_out, *pid) == NO_ID)
			vec__push(pids, *pid);
	}
	u64map__exit(&left_out);
	vec__exit(&all);
}

void target__note_left_out(const struct target *target, const char *option, struct diag *diag)
{
	if (target->left_out.nr)
		diag__note(diag, "-p leaves out %zu child process%s running already; add %s for %s",
			   target->left_out.nr,
			   target->left_out.nr > 1 ? "es that are" : " that is", option,
			   target->left_out.nr > 1 ? "them" : "it");
}

static int compare_threads(const void *left, const void *right)
{
	const struct target_thread *a = left, *b = right;

	return compare(a->pid, b->pid) ?: compare(a->tid, b->tid);
}

static int target__choose_cpus(struct target *target, const char *list, struct error *err)
{
	u32_vec wanted = { 0 };
	int ret = 0;

	if (list && (str__to_list(list, MAX_CPU_NUMBER, &wanted) || !wanted.nr))
		ret = error__set(err, -EINVAL, "'%s' is no list of CPUs, such as 0,2-3", list);
	vec__for_each(cpu, &wanted) {
		if (!ret && !cpus__has(&target->online, *cpu))
			ret = error__set(err, -EINVAL, "CPU %u is not online", *cpu);
	}
	vec__for_each(cpu, &target->online) {
		if (!list || cpus__has(&wanted, *cpu))
			vec__push(&target->cpus, *cpu);
	}
	vec__exit(&wanted);
	return ret;
}

int target__init(struct target *target, struct host *host, const struct target_options *options,
		 bool has_command, struct error *err)
{
	size_t kept = 0;
	int ret;

	*target = (struct target){ .attached = options->pids || options->tids || options->user };
	target->system_wide =
		!target->attached && (options->all_cpus || options->cpus || !has_command);
	target->any_cpu = options->per_thread && !target->system_wide && !options->cpus;
	if (options->children && !options->pids)
		return error__set(
			err, -EINVAL,
			"children are followed only from a running process; name one with -p");
	host__online_cpus(host, &target->online);
	ret = target__choose_cpus(target, options->cpus, err);
	if (!ret && options->pids)
		ret = target__add_ids(target, host, options, true, err);
	if (!ret && options->pids)
		target__add_descendants(target, host, options->children);
	if (!ret && options->tids)
		ret = target__add_ids(target, host, options, false, err);
	if (!ret && options->user && !options->pids && !options->tids)
		ret = target__add_user(target, host, options->user, err);
	vec__sort(&target->threads, compare_threads);
	vec__for_each(thread, &target->threads) {
		if (!kept || thread->tid != target->threads.items[kept - 1].tid)
			target->threads.items[kept++] = *thread;
	}
	target->threads.nr = kept;
	return ret;
}

void target__exit(struct target *target)
{
	vec__exit(&target->cpus);
	vec__exit(&target->online);
	vec__exit(&target->threads);
	vec__exit(&target->left_out);
}
