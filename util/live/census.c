// SPDX-License-Identifier: GPL-2.0-only
#include "live/census.h"

#include "format/jitdump.h"

#define COMM_SIZE   64
#define FEW_RECORDS 64
/* The kernel does not tell when a cgroup is removed, so the oldest make way. */
#define MAX_CGROUPS (1 << 16)

/* A forked child shares these with its parent. */
struct kept_record {
	size_t users;
	struct range covers; /* empty if it is about no addresses */
	u64 subject;	     /* if not 0, a later record on the same subject replaces it */
	u64 time;
	bool is_end; /* of its subject, so that it matters only as a replacement */
	u8 bytes[];
};

struct counted_thread {
	s32 tid;
	bool ended;
	u64 end;
	char comm[COMM_SIZE]; /* empty if it is not known */
};

struct counted_process {
	s32 pid, parent;
	bool has_space;
	bool awaits_program;
	u64 program; /* a hash of its path, or 0 */
	u64 born;    /* at its fork or last exec, or else its first mapping */
	VEC(struct counted_thread) threads;
	struct u64map thread_by_tid;
	struct kept_records mappings;
};

static struct record kept_record__get(const struct kept_record *kept, bool swap)
{
	return record__at(kept->bytes, swap);
}

static void kept_record__put(struct kept_record *kept)
{
	if (!--kept->users)
		free(kept);
}

static void kept_records__exit(struct kept_records *records)
{
	vec__for_each(kept, &records->all)
		kept_record__put(*kept);
	vec__exit(&records->all);
	records->nr_uncovered = 0;
}

static void kept_records__drop_covered(struct kept_records *records)
{
	size_t nr = records->all.nr, first = nr, nr_subjects = 0;
	struct kept_record **all = records->all.items;
	struct timeline timeline = { 0 };
	struct u64map subjects = { 0 };
	__autofree bool *shows = NULL;

	if (nr == records->nr_uncovered)
		return;
	for (size_t i = 0; i < nr; i++)
		timeline__add(&timeline, all[i]->covers.start, all[i]->covers.end);
	shows = timeline__find_uncovered(&timeline);
	for (size_t i = nr; i--;) {
		struct kept_record *kept = all[i];

		if (kept->subject ? u64map__add(&subjects, kept->subject) && !kept->is_end &&
					    nr_subjects++ < MAX_CGROUPS :
				    shows[i])
			all[--first] = kept;
		else
			kept_record__put(kept);
	}
	records->nr_uncovered = records->all.nr = nr - first;
	memmove(all, all + first, records->all.nr * sizeof(*all));
	timeline__exit(&timeline);
	u64map__exit(&subjects);
}

static void kept_records__add(struct kept_records *records, const struct record *record,
			      const struct kept_record *about)
{
	struct kept_record *kept = xmalloc(sizeof(*kept) + record->size);

	*kept = *about;
	kept->users = 1;
	memcpy(kept->bytes, record->data, record->size);
	vec__push(&records->all, kept);
	if (records->all.nr > 2 * records->nr_uncovered + FEW_RECORDS)
		kept_records__drop_covered(records);
}

static void counted_process__drop_threads(struct counted_process *process)
{
	vec__exit(&process->threads);
	u64map__exit(&process->thread_by_tid);
}

static void counted_process__exit(struct counted_process *process)
{
	counted_process__drop_threads(process);
	kept_records__exit(&process->mappings);
}

void census__exit(struct census *census)
{
	vec__for_each(process, &census->processes)
		counted_process__exit(process);
	vec__exit(&census->processes);
	u64map__exit(&census->by_pid);
	vec__exit(&census->exits);
	kept_records__exit(&census->kernel);
}

static struct counted_process *census__find(const struct census *census, s32 pid)
{
	u32 index = u64map__get(&census->by_pid, (u32)pid);

	return index == NO_ID ? NULL : &census->processes.items[index];
}

/* The result is valid until the next call. */
static struct counted_process *census__process(struct census *census, s32 pid)
{
	u32 *index = u64map__slot(&census->by_pid, (u32)pid);

	if (*index == NO_ID) {
		*index = census->processes.nr;
		vec__push(&census->processes, (struct counted_process){ .pid = pid });
	}
	return &census->processes.items[*index];
}

static struct counted_thread *counted_process__find(const struct counted_process *process, s32 tid)
{
	u32 index = process ? u64map__get(&process->thread_by_tid, (u32)tid) : NO_ID;

	return index == NO_ID ? NULL : &process->threads.items[index];
}

static struct counted_thread *counted_process__thread(struct counted_process *process, s32 tid)
{
	u32 *index = u64map__slot(&process->thread_by_tid, (u32)tid);

	if (*index == NO_ID) {
		*index = process->threads.nr;
		vec__push(&process->threads, (struct counted_thread){ .tid = tid });
	}
	return &process->threads.items[*index];
}

static void counted_process__begin_space(struct counted_process *process, u64 time)
{
	process->has_space = true;
	process->born = time;
}

static void census__note_fork(struct census *census, const struct task_record *task, u64 time,
			      bool is_description)
{
	struct counted_process *process = census__process(census, task->pid);
	struct counted_process *parent = census__find(census, task->ppid);
	const struct counted_thread *starter = counted_process__find(parent, task->ptid);
	struct counted_thread thread = starter ? *starter : (struct counted_thread){ 0 };

	thread.tid = task->tid;
	thread.ended = false;
	if (task->pid == task->tid && parent != process) {
		counted_process__exit(process);
		process->parent = task->ppid;
		process->program = parent && !is_description ? parent->program : 0;
		if (!is_description || !process->has_space)
			counted_process__begin_space(process, time);
		for (size_t i = 0; parent && !is_description && i < parent->mappings.all.nr; i++) {
			parent->mappings.all.items[i]->users++;
			vec__push(&process->mappings.all, parent->mappings.all.items[i]);
		}
	}
	*counted_process__thread(process, task->tid) = thread;
}

static void census__note_exit(struct census *census, const struct task_record *task, u64 time)
{
	struct counted_thread *thread =
		counted_process__find(census__find(census, task->pid), task->tid);

	if (!thread)
		return;
	thread->ended = true;
	thread->end = time;
	vec__push(&census->exits, (struct keyed){ time, id_pair(task->pid, task->tid) });
}

static void census__note_comm(struct census *census, const struct comm_record *comm, u64 time)
{
	struct counted_process *process = census__process(census, comm->pid);
	struct counted_thread *thread;

	if (comm->exec) {
		counted_process__exit(process);
		counted_process__begin_space(process, time);
		process->awaits_program = true;
	}
	thread = counted_process__thread(process, comm->tid);
	*thread = (struct counted_thread){ .tid = comm->tid };
	memcpy(thread->comm, comm->comm, strnlen(comm->comm, COMM_SIZE - 1));
}

static void census__note_mmap(struct census *census, const struct record *record,
			      const struct mmap_record *mmap, u64 time)
{
	struct kept_record about = { .covers = range__from(mmap->start, mmap->size), .time = time };
	struct counted_process *process;

	if (!record__tells_of_task(record)) {
		kept_records__add(&census->kernel, record, &about);
		return;
	}
	/* A jitdump stays announced, whatever is mapped over its marker. */
	if (jitdump__is_marker(mmap->path))
		about = (struct kept_record){
			.subject = hash_bytes(mmap->path, strlen(mmap->path)) | 1, .time = time
		};
	process = census__process(census, mmap->pid);
	if (!process->has_space)
		counted_process__begin_space(process, time);
	if (!process->threads.nr)
		counted_process__thread(process, mmap->tid);
	if (process->awaits_program)
		process->program = hash_bytes(mmap->path, strlen(mmap->path));
	process->awaits_program = false;
	kept_records__add(&process->mappings, record, &about);
}

static void census__note_kernel(struct census *census, const struct record *record)
{
	struct cursor body = record__body(record);
	struct kept_record about = { 0 };
	struct ksymbol_record ksymbol;
	struct bpf_record bpf;

	if (record->type == PERF_RECORD_KSYMBOL && !ksymbol_record__decode(record, &ksymbol)) {
		about.subject = hash_pair(record->type, ksymbol.addr);
		about.is_end = ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	} else if (record->type == PERF_RECORD_BPF_EVENT && !bpf_record__decode(record, &bpf)) {
		about.subject = hash_pair(record->type, bpf.id);
		about.is_end = bpf.type == PERF_BPF_EVENT_PROG_UNLOAD;
	} else if (record->type == PERF_RECORD_CGROUP) {
		about.subject = hash_pair(record->type, cursor__u64(&body));
	}
	if (about.subject)
		kept_records__add(&census->kernel, record, &about);
}

void census__note(struct census *census, const struct recording *layout,
		  const struct record *record)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;
	u64 time;

	if (record_type__tells_of_samples(record->type))
		return;
	time = recording__key_of(layout, record);
	switch (record->type) {
	case PERF_RECORD_FORK:
		if (!task_record__decode(record, &task))
			census__note_fork(census, &task, time, fork_record__is_description(record));
		break;
	case PERF_RECORD_EXIT:
		if (!task_record__decode(record, &task))
			census__note_exit(census, &task, time);
		break;
	case PERF_RECORD_COMM:
		if (!comm_record__decode(record, &comm))
			census__note_comm(census, &comm, time);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!mmap_record__decode(record, &mmap))
			census__note_mmap(census, record, &mmap, time);
		break;
	default:
		census__note_kernel(census, record);
		break;
	}
}

static void census__forget_thread(struct census *census, s32 pid, s32 tid, u64 horizon)
{
	struct counted_process *process = census__find(census, pid);
	struct counted_thread *thread = counted_process__find(process, tid);

	/* Its id may be another's by now. */
	if (!thread || !thread->ended || thread->end > horizon)
		return;
	*u64map__slot(&process->thread_by_tid, (u32)vec__last(&process->threads)->tid) =
		thread - process->threads.items;
	u64map__remove(&process->thread_by_tid, (u32)tid);
	*thread = process->threads.items[--process->threads.nr];
	if (process->threads.nr)
		return;
	counted_process__exit(process);
	*u64map__slot(&census->by_pid, (u32)vec__last(&census->processes)->pid) =
		process - census->processes.items;
	u64map__remove(&census->by_pid, (u32)pid);
	*process = census->processes.items[--census->processes.nr];
}

void census__forget(struct census *census, u64 horizon)
{
	size_t nr = 0;

	for (; nr < census->exits.nr && census->exits.items[nr].key <= horizon; nr++) {
		u64 ids = census->exits.items[nr].value;

		census__forget_thread(census, (s32)(ids >> 32), (s32)ids, horizon);
	}
	census->exits.nr -= nr;
	if (nr)
		memmove(census->exits.items, census->exits.items + nr,
			census->exits.nr * sizeof(*census->exits.items));
}

/* All that is said of a process dates from its birth or later, so readers find it born then. */
static void counted_process__describe_thread(const struct counted_process *process, s32 tid,
					     const struct recording *layout, struct buf *out)
{
	const struct counted_thread *thread = counted_process__find(process, tid);
	s32 parent = tid == process->pid ? process->parent : process->pid;
	const struct sample id = {
		.pid = process->pid, .tid = tid, .time = process->born, .swap = layout->swap
	};

	task_record__encode(PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC,
			    &(struct task_record){ process->pid, parent, tid, parent, id.time },
			    layout->evsels.items, &id, out);
	if (thread && *thread->comm)
		comm_record__encode(&(struct comm_record){ process->pid, tid, thread->comm, false },
				    layout->evsels.items, &id, out);
}

/* A mapping may have been inherited, and then its record has another's pid and an earlier time. */
static void counted_process__describe_mapping(const struct counted_process *process,
					      const struct kept_record *kept,
					      const struct recording *layout, struct buf *out)
{
	struct record record = kept_record__get(kept, layout->swap);
	const u32 pid = load_u32(&process->pid, layout->swap), owner[] = { pid, pid };
	size_t start = out->len;
	struct sample id;
	const struct evsel *evsel = recording__decode(layout, &record, &id);

	if (!evsel)
		return;
	id.pid = id.tid = process->pid;
	id.time = max(kept->time, process->born);
	buf__add(out, record.data, record.size - sample_id__size(evsel));
	sample_id__encode(evsel, &id, out);
	memcpy(out->data + start + RECORD_HEADER_SIZE, owner, sizeof(owner));
}

void census__describe(struct census *census, const struct recording *layout, struct buf *out)
{
	if (!layout->evsels.nr)
		return;
	kept_records__drop_covered(&census->kernel);
	vec__for_each(kept, &census->kernel.all)
		buf__add(out, (*kept)->bytes, kept_record__get(*kept, layout->swap).size);
	vec__for_each(process, &census->processes) {
		counted_process__describe_thread(process, process->pid, layout, out);
		vec__for_each(thread, &process->threads) {
			if (thread->tid != process->pid)
				counted_process__describe_thread(process, thread->tid, layout, out);
		}
		kept_records__drop_covered(&process->mappings);
		vec__for_each(kept, &process->mappings.all)
			counted_process__describe_mapping(process, *kept, layout, out);
	}
}

bool census__next_mapping(const struct census *census, s32 pid, struct range range, size_t *cursor,
			  struct mmap_record *mmap)
{
	const struct counted_process *process = census__find(census, pid);
	size_t nr = process ? process->mappings.all.nr : 0;

	while (*cursor < nr) {
		const struct kept_record *kept = process->mappings.all.items[nr - ++*cursor];
		struct record record = kept_record__get(kept, false);

		if (kept->covers.start >= range.end || kept->covers.end <= range.start)
			continue;
		if (kept->covers.start <= range.start && kept->covers.end >= range.end)
			*cursor = nr;
		return !mmap_record__decode(&record, mmap);
	}
	return false;
}

bool census__is_program(const struct census *census, s32 pid, const char *path)
{
	const struct counted_process *process = census__find(census, pid);

	return process && process->program == hash_bytes(path, strlen(path));
}
