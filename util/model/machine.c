// SPDX-License-Identifier: GPL-2.0-only
/* Building the machine from side-band records: threads, processes and their mappings. */
#include "model/machine-internal.h"

#include <sys/mman.h>

#include "base/str.h"
#include "object/dso/dso-elf.h"

/* A program's segments are among so many first mappings after an exec. */
#define PROGRAM_MAPPINGS 16

static const char *printable(struct arena *arena, const char *text)
{
	struct buf escaped = { 0 };

	if (text_is_printable(text, strlen(text)))
		return text;
	buf__add_printable(&escaped, text, strlen(text));
	text = arena__strndup(arena, escaped.data, escaped.len);
	buf__exit(&escaped);
	return text;
}

u32 machine__add_dso(struct machine *machine, struct dso *dso)
{
	if (machine->options.pool)
		dso = dso_pool__take(machine->options.pool, dso);
	dso->name = printable(&dso->arena, dso->name);
	dso->short_name = printable(&dso->arena, dso->short_name);
	vec__push(&machine->dsos, dso);
	return machine->dsos.nr - 1;
}

u32 *machine__dso_slot(struct machine *machine, const struct dso_id *id, u64 detail)
{
	struct buf key = { 0 };
	u32 index;

	buf__u64(&key, detail);
	buf__add(&key, &id->build_id, sizeof(id->build_id));
	if (!id->build_id.size) {
		buf__u64(&key, id_pair(id->major, id->minor));
		buf__u64(&key, id->inode);
	}
	buf__puts(&key, id->path);
	index = strpool__intern(&machine->dso_keys, key.data, key.len);
	buf__exit(&key);
	if (index == machine->dso_by_key.nr)
		vec__push(&machine->dso_by_key, NO_ID);
	return &machine->dso_by_key.items[index];
}

static bool build_id_entry__is_guest(const struct build_id_entry *entry)
{
	return entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	       entry->cpumode == PERF_RECORD_MISC_GUEST_USER;
}

const struct build_id_entry *machine__find_build_id(const struct machine *machine, const char *path,
						    bool guest)
{
	u32 index = u64map__get(&machine->build_id_by_path, hash_bytes(path, strlen(path)) + guest);
	const struct build_id_entry *entry =
		index == NO_ID ? NULL : &machine->slice->env.build_ids.items[index];

	return entry && !strcmp(entry->path, path) ? entry : NULL;
}

u32 machine__add_space(struct machine *machine, s32 pid, u32 parent)
{
	vec__push(&machine->spaces, (struct space){ .pid = pid,
						    .parent = parent,
						    .born = machine->now,
						    .perf_map = NO_ID,
						    .program = NO_ID,
						    .exec = NO_ID });
	return machine->spaces.nr - 1;
}

void machine__add_mapping(struct machine *machine, u32 index, u64 start, u64 size,
			  struct mapping mapping)
{
	struct space *space = &machine->spaces.items[index];

	mapping.moment = machine->now.moment;
	mapping.time = machine->now.time;
	space__add(space, start, range__from(start, size).end, &mapping);
	if (!space->changed)
		vec__push(&machine->changed_spaces, index);
	space->changed = true;
}

/* Valid until the next call. */
static struct thread *machine__thread(struct machine *machine, s32 tid)
{
	u32 *index = u64map__slot(&machine->thread_by_tid, (u32)tid);

	if (*index == NO_ID) {
		*index = machine->threads.nr;
		vec__push(&machine->threads, (struct thread){ .pid = -1 });
	}
	return &machine->threads.items[*index];
}

static u32 history__latest(const history *values)
{
	return values->nr ? vec__last(values)->value : NO_ID;
}

static void machine__set_comm(struct machine *machine, s32 pid, s32 tid, u32 comm)
{
	struct thread *thread = machine__thread(machine, tid);

	thread->pid = pid;
	if (history__latest(&thread->comms) != comm)
		vec__push(&thread->comms, (struct keyed){ machine->now.moment, comm });
}

static u32 machine__start_process(struct machine *machine, s32 pid, u32 parent)
{
	u32 space = machine__add_space(machine, pid, parent);
	struct thread *leader = machine__thread(machine, pid);

	if (parent != NO_ID) {
		struct space *spaces = machine->spaces.items;

		spaces[space].exec = spaces[parent].exec;
		spaces[space].program = spaces[parent].program;
	}
	vec__push(&leader->spaces, (struct keyed){ machine->now.moment, space });
	return space;
}

/* Adds to @id the ways to its file that a process has while it is running here. */
static void machine__note_mapper(struct machine *machine, const struct mmap_record *mmap,
				 struct dso_id *id)
{
	if (!machine->options.live || !machine->options.origin.same_boot)
		return;
	id->root = machine->options.find_root(mmap->pid, &machine->arena);
	if (machine->options.find_held)
		machine->options.find_held(machine->options.ctx, mmap, id);
	id->mapper = mmap->pid;
	id->mapping_start = mmap->start;
	id->mapping_end = mmap->start + mmap->size;
}

static void machine__apply_comm(struct machine *machine, const struct comm_record *comm)
{
	const char *name = printable(&machine->arena, comm->comm);

	if (comm->exec) {
		u32 space = machine__start_process(machine, comm->pid, NO_ID);

		machine->spaces.items[space].exec = space;
	}
	machine__set_comm(machine, comm->pid, comm->tid,
			  strpool__intern(&machine->comms, name, strlen(name)));
}

/* @inherits is false for a synthesized record, which describes a process long past its exec. */
static void machine__apply_fork(struct machine *machine, const struct task_record *task,
				bool inherits)
{
	const struct thread *parent = machine__thread(machine, task->ptid);
	/* A parent under another pid is an earlier thread whose exit was lost. */
	u32 comm = parent->pid == task->ppid || parent->pid == -1 ?
			   history__latest(&parent->comms) :
			   NO_ID;
	u32 from = inherits ? history__latest(&machine__thread(machine, task->ppid)->spaces) :
			      NO_ID,
	    space;

	machine__set_comm(machine, task->pid, task->tid, comm);
	if (task->pid == task->ppid || task->pid != task->tid)
		return;
	space = machine__start_process(machine, task->pid, from);
	machine__inherit_jit(machine, space);
}

static bool dso_id__replaces(const struct dso_id *id, const struct dso_id *earlier)
{
	return id->major == earlier->major && id->minor == earlier->minor && id->inode &&
	       earlier->inode &&
	       (id->inode != earlier->inode || (id->generation > 1 && earlier->generation > 1 &&
						id->generation != earlier->generation));
}

/*
 * Upstream lists the build-id of what is at a path when the recording ends. So where one file takes
 * another's place, the earlier one's is not known.
 */
static void machine__disown_replaced(struct machine *machine, const struct dso_id *id)
{
	u32 *last =
		u64map__slot(&machine->listed_dso_by_path, hash_bytes(id->path, strlen(id->path)));
	u32 *slot = machine__dso_slot(machine, id, 0);
	struct dso *earlier = *last == NO_ID ? NULL : machine->dsos.items[*last];

	if (earlier && !earlier->loaded && dso_id__replaces(id, &earlier->id)) {
		earlier->id.build_id.size = 0;
		*slot = NO_ID;
	}
	if (*slot == NO_ID)
		*last = machine->dsos.nr;
}

static u32 machine__file_dso(struct machine *machine, const struct mmap_record *mmap, bool has_file)
{
	u64 time = machine->now.time ?: machine->slice->first_time;
	u64 epoch = machine->recording->timed ? machine->options.origin.exact_epoch : 0;
	struct dso_id id = { .path = mmap->path };
	const struct build_id_entry *entry;
	u32 *slot, version = NO_ID;

	if (has_file) {
		id = (struct dso_id){
			.path = mmap->path,
			.build_id = mmap->build_id,
			.major = mmap->major,
			.minor = mmap->minor,
			.inode = mmap->inode,
			.generation = mmap->generation,
			.mapped_at = epoch && time ? epoch + time : 0,
		};
		entry = machine__find_build_id(machine, id.path,
					       mmap->cpumode == PERF_RECORD_MISC_GUEST_USER);
		if (!id.build_id.size)
			version = machine__find_version(machine, mmap, &id.member);
		if (!id.build_id.size && entry && version == NO_ID) {
			id.build_id = entry->id;
			if (!env__has(&machine->slice->env, FEATURE_OWN_BOOT_ID))
				machine__disown_replaced(machine, &id);
		}
	}
	slot = machine__dso_slot(machine, &id, version == NO_ID ? 0 : id_pair(2, version));
	/* A file that is written over keeps its inode, and what is mapped now is the new one. */
	if (*slot != NO_ID && machine->locator->live && mmap->prot & PROT_EXEC &&
	    dso__is_outdated(machine->dsos.items[*slot]))
		*slot = NO_ID;
	if (*slot != NO_ID && has_file && machine__is_series(machine) &&
	    !machine__share_file(machine, *slot, &id))
		*slot = NO_ID;
	if (*slot == NO_ID && mmap_record__is_nameless(mmap) && !(mmap->prot & PROT_EXEC))
		*slot = machine__add_dso(machine, dso__new_data(&id, machine->locator));
	if (*slot == NO_ID && has_file)
		machine__note_mapper(machine, mmap, &id);
	if (*slot == NO_ID)
		*slot = machine__add_dso(machine,
					 has_file ? dso_elf__new(&id, machine->locator) :
						    dso__new_anonymous(&id, machine->locator));
	return *slot;
}

/* A library can be loaded from /dev/shm, or from a memfd, of which only a recorder knows more. */
static bool machine__may_be_library(const struct machine *machine, const struct mmap_record *mmap)
{
	__autofree char *member = NULL;
	const char *version;
	struct span unused;

	if (mmap->build_id.size || str__starts(mmap->path, "/dev/shm/"))
		return true;
	if (!str__starts(mmap->path, "/memfd:"))
		return false;
	member = locator__elf_member(&(struct dso_id){ .path = mmap->path });
	return bundle__find(&machine->slice->bundle, member, &unused) ||
	       machine__find_version(machine, mmap, &version) != NO_ID;
}

/* Our recorder looks at the process, and writes moved text as a mapping of its file. */
static bool machine__is_told_of_moved_text(const struct machine *machine)
{
	const struct recording *recording = machine->slice;

	if (recording->is_pipe)
		return recording->stream.has_pieces || recording->pieces.nr_marks;
	return machine->options.live || env__has(&recording->env, FEATURE_OWN_BOOT_ID);
}

/*
 * A program is never unloaded, so anonymous code in the place of its text is a copy of that. It
 * stays anonymous, so that a runtime has the last word. A library may have made way for anything.
 */
static void machine__infer_moved_text(struct machine *machine, u32 index,
				      const struct mmap_record *copy)
{
	u32 exec = machine->spaces.items[index].exec;
	const struct space *loaded;

	if (exec == NO_ID || machine__is_told_of_moved_text(machine))
		return;
	loaded = &machine->spaces.items[exec];
	for (size_t i = 0, nr = min(loaded->mappings.nr, PROGRAM_MAPPINGS); i < nr; i++) {
		struct mapping text = loaded->mappings.items[i];
		struct range moved = range__common(loaded->timeline.ranges.items[i],
						   range__from(copy->start, copy->size));

		if (!text.is_program_text || text.anonymous || moved.start >= moved.end)
			continue;
		text.anonymous = true;
		machine__add_mapping(machine, index, moved.start, moved.end - moved.start, text);
	}
}

/* The first file that a space maps as code is its program. */
static bool machine__is_program(struct machine *machine, u32 index, u32 dso)
{
	if (machine->spaces.items[index].program == NO_ID) {
		machine->spaces.items[index].program = dso;
		machine__look_for_perf_map(machine, index);
	}
	return machine->spaces.items[index].program == dso;
}

static void machine__map_user(struct machine *machine, const struct mmap_record *mmap, u64 position)
{
	bool is_nameless = mmap_record__is_nameless(mmap), executable = mmap->prot & PROT_EXEC;
	u32 space = history__latest(&machine__thread(machine, mmap->pid)->spaces);
	struct mapping mapping = {
		.anonymous = mmap_record__is_anonymous(mmap),
		.shared = mmap->flags & MAP_SHARED,
	};

	if (space == NO_ID)
		space = machine__start_process(machine, mmap->pid, NO_ID);
	if (jitdump__is_marker(mmap->path)) {
		machine__add_jit(machine, space, mmap, position);
		return;
	}
	if (mapping.anonymous && executable)
		machine__perf_map(machine, space);
	if (is_nameless && executable) {
		mapping.dso = machine->spaces.items[space].perf_map;
	} else {
		mapping.dso = machine__file_dso(machine, mmap,
						!mapping.anonymous ||
							machine__may_be_library(machine, mmap));
		mapping.bias = is_nameless ? 0 :
					     (strcmp(mmap->path, "[vdso]") ? mmap->pgoff : 0) -
						     mmap->start;
	}
	if (executable && !mapping.anonymous && mmap->path[0] == '/')
		mapping.is_program_text = machine__is_program(machine, space, mapping.dso);
	mapping.foreign = !mapping.is_program_text && mmap_record__may_hold_foreign_code(mmap);
	if (mapping.foreign)
		machine__perf_map(machine, space);
	machine__add_mapping(machine, space, mmap->start, mmap->size, mapping);
	if (mapping.anonymous && executable)
		machine__infer_moved_text(machine, space, mmap);
}

int machine__apply(struct machine *machine, const struct record *record, u64 time, u64 position)
{
	struct ksymbol_record ksymbol;
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;

	machine->now = (struct when){ machine->now.moment + 1, time };
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (mmap_record__decode(record, &mmap))
			return -EINVAL;
		if (mmap.cpumode == PERF_RECORD_MISC_KERNEL ||
		    mmap.cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
			machine__map_kernel(machine, &mmap);
		else if (!machine->busy_pids ||
			 u64map__get(machine->busy_pids, (u32)mmap.pid) != NO_ID)
			machine__map_user(machine, &mmap, position);
		return 0;
	case PERF_RECORD_COMM:
		if (comm_record__decode(record, &comm))
			return -EINVAL;
		machine__apply_comm(machine, &comm);
		return 0;
	case PERF_RECORD_FORK:
		if (task_record__decode(record, &task))
			return -EINVAL;
		machine__apply_fork(machine, &task, !fork_record__is_description(record));
		return 0;
	case PERF_RECORD_KSYMBOL:
		if (ksymbol_record__decode(record, &ksymbol))
			return -EINVAL;
		machine__apply_ksymbol(machine, &ksymbol);
		return 0;
	case PERF_RECORD_BPF_EVENT:
		machine__apply_bpf_event(machine, record);
		return 0;
	default: /* EXIT among them: samples that come after it keep the thread's name */
		return 0;
	}
}

void machine__freeze(struct machine *machine)
{
	vec__for_each(index, &machine->changed_spaces) {
		timeline__index(&machine->spaces.items[*index].timeline);
		machine->spaces.items[*index].changed = false;
	}
	machine->changed_spaces.nr = 0;
	machine__update_jits(machine);
	if (machine__is_series(machine))
		machine__find_originals(machine);
	lineage__update(&machine->lineage, machine);
}

/* Takes in what the slice's header and bundle say about files. */
static void machine__index_slice(struct machine *machine)
{
	const struct env *env = &machine->slice->env;

	for (size_t i = 0; i < env->build_ids.nr; i++) {
		const struct build_id_entry *entry = &env->build_ids.items[i];

		*u64map__slot(&machine->build_id_by_path,
			      hash_bytes(entry->path, strlen(entry->path)) +
				      build_id_entry__is_guest(entry)) = i;
	}
	machine__init_jits(machine);
	machine__init_versions(machine);
}

static void machine__forget_slice(struct machine *machine)
{
	u64map__exit(&machine->build_id_by_path);
	u64map__exit(&machine->listed_dso_by_path);
	u64map__exit(&machine->pids_with_jitdumps);
	u64map__exit(&machine->version_by_file);
	u64map__exit(&machine->shared_files);
}

static void history__end(history *values, u32 moment)
{
	if (history__latest(values) != NO_ID)
		vec__push(values, (struct keyed){ moment, NO_ID });
}

static void machine__name_idle_task(struct machine *machine)
{
	machine__set_comm(machine, 0, 0,
			  strpool__intern(&machine->comms, "swapper", strlen("swapper")));
}

void machine__begin_slice(struct machine *machine, const struct recording_slice *slice,
			  struct locator *locator)
{
	vec__for_each(thread, &machine->threads) {
		thread->pid = -1;
		history__end(&thread->comms, machine->now.moment);
		history__end(&thread->spaces, machine->now.moment);
	}
	machine__name_idle_task(machine);
	machine__forget_slice(machine);
	machine->slice = slice->own;
	machine->busy_pids = slice->busy_pids.nr ? &slice->busy_pids : NULL;
	machine->locator = locator;
	machine__index_slice(machine);
}

void machine__init(struct machine *machine, const struct recording *recording,
		   struct locator *locator, const struct machine_options *options)
{
	*machine = (struct machine){
		.recording = recording, .slice = recording, .locator = locator, .options = *options
	};
	locator->live |= options->live;
	machine__index_slice(machine);
	machine__init_kernels(machine);
	machine__name_idle_task(machine);
}

void machine__exit(struct machine *machine)
{
	if (machine->options.pool) {
		dso_pool__give(machine->options.pool, machine->dsos.items, machine->dsos.nr);
	} else {
		vec__for_each(dso, &machine->dsos)
			dso__delete(*dso);
	}
	vec__for_each(space, &machine->spaces)
		space__exit(space);
	vec__for_each(jit, &machine->jits)
		jit__exit(jit);
	vec__for_each(thread, &machine->threads) {
		vec__exit(&thread->comms);
		vec__exit(&thread->spaces);
	}
	vec__exit(&machine->dsos);
	vec__exit(&machine->spaces);
	lineage__exit(&machine->lineage);
	vec__exit(&machine->jits);
	vec__exit(&machine->threads);
	vec__exit(&machine->kernels);
	vec__exit(&machine->versions);
	vec__exit(&machine->dso_by_key);
	vec__exit(&machine->changed_spaces);
	u64map__exit(&machine->thread_by_tid);
	u64map__exit(&machine->kernel_by_pid);
	u64map__exit(&machine->ksymbol_by_address);
	u64map__exit(&machine->jit_by_file);
	machine__forget_slice(machine);
	strpool__exit(&machine->comms);
	strpool__exit(&machine->dso_keys);
	arena__exit(&machine->arena);
}
