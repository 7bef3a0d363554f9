// SPDX-License-Identifier: GPL-2.0-only
#include "record/synthesize.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "base/file.h"
#include "format/sideband.h"
#include "host/mapped-file.h"
#include "host/moved-text.h"

#define IDS_PER_RECORD 2000

static void add_string(struct buf *out, const char *str)
{
	buf__add(out, str, strnlen(str, PATH_MAX - 1));
	buf__putc(out, '\0');
}

void synthesize__mmap(struct buf *out, const struct evlist *list, const struct synthetic_mmap *map)
{
	bool second = map->id.size || map->cpumode == PERF_RECORD_MISC_USER;
	u16 misc = map->cpumode | (map->id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
		   (map->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	size_t start = record__begin(out, second ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, misc);

	buf__u32(out, map->pid);
	buf__u32(out, max(map->pid, 0));
	buf__u64(out, map->start);
	buf__u64(out, map->size);
	buf__u64(out, map->pgoff);
	if (map->id.size) {
		buf__putc(out, map->id.size);
		buf__fill(out, 0, 3);
		buf__add(out, map->id.data, BUILD_ID_MAX);
	} else if (second) {
		buf__u32(out, map->major);
		buf__u32(out, map->minor);
		buf__u64(out, map->inode);
		buf__u64(out, 0);
	}
	if (second) {
		buf__u32(out, map->prot);
		buf__u32(out, map->flags);
	}
	add_string(out, map->path);
	record__end(out, start, evlist__first_evsel(list), &(struct sample){ .time = map->time });
}

void synthesize__comm(struct buf *out, const struct evlist *list, pid_t pid, pid_t tid,
		      const char *name)
{
	comm_record__encode(&(struct comm_record){ .pid = pid, .tid = tid, .comm = name },
			    evlist__first_evsel(list), &(struct sample){ 0 }, out);
}

void synthesize__exit(struct buf *out, const struct evlist *list, pid_t pid, pid_t tid, u64 time)
{
	task_record__encode(PERF_RECORD_EXIT, 0,
			    &(struct task_record){ .pid = pid, .tid = tid, .time = time },
			    evlist__first_evsel(list),
			    &(struct sample){ .pid = pid, .tid = tid, .time = time }, out);
}

/* A FORK and a COMM, from the thread's stat file: "tid (name) state ppid ...". */
static bool synthesize_thread(struct buf *out, const struct evlist *list, pid_t pid, pid_t tid)
{
	__autofree char *path = xasprintf("%s/%d/task/%d/stat", list->host->procfs, pid, tid);
	struct buf text = { 0 };
	char *name = file__read(path, 1 << 16, &text) ? NULL : strchr(buf__str(&text), '(');
	char *end = name ? strrchr(name, ')') : NULL;
	bool found = end && strlen(end) > 4;

	if (found) {
		pid_t parent = pid == tid ? (pid_t)strtol(end + 4, NULL, 10) : pid;

		/* The flag tells readers not to copy the parent's mappings. */
		task_record__encode(PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC,
				    &(struct task_record){ pid, parent, tid, parent, 0 },
				    evlist__first_evsel(list), &(struct sample){ 0 }, out);
		*end = '\0';
		synthesize__comm(out, list, pid, tid, name + 1);
	}
	buf__exit(&text);
	return found;
}

static int synthesize_maps(struct buf *out, const struct evlist *list, pid_t pid, pid_t tid)
{
	__autofree char *path = xasprintf("%s/%d/task/%d/maps", list->host->procfs, pid, tid);
	bool data_maps = false, build_ids = false;
	struct buf text = { 0 };
	int ret = file__read(path, MAX_MAPS_SIZE, &text);
	mmap_records mappings = { 0 };
	struct arena arena = { 0 };

	evlist__for_each(event, list) {
		data_maps |= event->evsel.attr.mmap_data;
		build_ids |= event->evsel.attr.build_id;
	}
	maps_text__parse(buf__str(&text), pid, &mappings);
	moved_text__restore(&mappings, &arena);
	vec__for_each(seen, &mappings) {
		struct mapped_file file = mapped_file__of(seen);
		struct synthetic_mmap map = { .cpumode = PERF_RECORD_MISC_USER,
					      .pid = pid,
					      .start = seen->start,
					      .size = seen->size,
					      .pgoff = seen->pgoff,
					      .major = seen->major,
					      .minor = seen->minor,
					      .prot = seen->prot,
					      .flags = seen->flags,
					      .inode = seen->inode,
					      .path = seen->path };

		if (build_ids && map.prot & PROT_EXEC)
			mapped_file__build_id(&file, &map.id);
		if (map.prot & (PROT_EXEC | (data_maps ? PROT_READ : 0)))
			synthesize__mmap(out, list, &map);
	}
	vec__exit(&mappings);
	arena__exit(&arena);
	if (!ret && !text.len)
		ret = -ENODATA;
	buf__exit(&text);
	return ret;
}

bool synthesize__process(struct buf *out, const struct evlist *list, pid_t pid, bool mappings,
			 struct diag *diag)
{
	u32_vec tids = { 0 };
	char dir[32];
	int maps;

	if (!synthesize_thread(out, list, pid, pid))
		return false;
	maps = mappings ? synthesize_maps(out, list, pid, pid) : 0;
	snprintf(dir, sizeof(dir), "%d/task", pid);
	procfs__list_ids(list->host, dir, &tids);
	vec__for_each(tid, &tids) {
		/* A main thread that has ended has no mappings, though the others still do. */
		if ((pid_t)*tid != pid && synthesize_thread(out, list, pid, *tid) &&
		    maps == -ENODATA)
			maps = synthesize_maps(out, list, pid, *tid);
	}
	if (maps == -EACCES)
		diag__warn(diag, "no permission to read the mappings of other users' processes, so "
				 "their code stays unnamed; run as root");
	vec__exit(&tids);
	return true;
}

void synthesize__id_index(struct buf *out, const struct evlist *list, const struct rings *rings)
{
	const size_t entry_size = 4 * sizeof(u64);
	struct buf entries = { 0 };

	evlist__for_each(event, list) {
		vec__for_each(counter, &event->counters) {
			if (counter->fd < 0)
				continue;
			buf__u64(&entries, counter->id);
			buf__u64(&entries, rings__index(rings, counter));
			buf__u64(&entries, (s64)counter->cpu);
			buf__u64(&entries, (s64)counter->tid);
		}
	}
	for (size_t done = 0, size; done < entries.len; done += size) {
		size_t start = record__begin(out, RECORD_ID_INDEX, 0);

		size = min(entries.len - done, IDS_PER_RECORD * entry_size);
		buf__u64(out, size / entry_size);
		buf__add(out, entries.data + done, size);
		record__end(out, start, NULL, NULL);
	}
	buf__exit(&entries);
}

/* The kernel gives the counter's origin only for its own clock; for another, we measure it. */
static bool measure_time_zero(const struct perf_event_mmap_page *page __maybe_unused,
			      clockid_t clock __maybe_unused, u64 *zero __maybe_unused)
{
#ifdef __x86_64__
	u64 narrowest = UINT64_MAX;

	for (int attempt = 0; page->cap_user_time && attempt < 5; attempt++) {
		u64 before = __builtin_ia32_rdtsc(), width;
		struct timespec now;

		clock_gettime(clock, &now);
		width = __builtin_ia32_rdtsc() - before;
		if (width < narrowest) {
			unsigned __int128 scaled =
				(unsigned __int128)(before + width / 2) * page->time_mult;

			narrowest = width;
			*zero = now.tv_sec * NSEC_PER_SEC + now.tv_nsec -
				(u64)(scaled >> page->time_shift);
		}
	}
	return narrowest != UINT64_MAX;
#else
	return false;
#endif
}

void synthesize__time_conv(struct buf *out, const struct perf_event_mmap_page *page,
			   const struct perf_event_attr *attr)
{
	u64 zero = page->time_zero;
	size_t start;

	if (attr->use_clockid ? !measure_time_zero(page, attr->clockid, &zero) :
				!page->cap_user_time_zero)
		return;
	start = record__begin(out, RECORD_TIME_CONV, 0);
	buf__u64(out, page->time_shift);
	buf__u64(out, page->time_mult);
	buf__u64(out, zero);
	buf__u64(out, page->time_cycles);
	buf__u64(out, page->time_mask);
	buf__putc(out, 1);
	buf__putc(out, page->cap_user_time_short);
	record__end(out, start, NULL, NULL);
}
