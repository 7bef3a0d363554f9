/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decoding of the records that describe the machine: mappings, names, forks and kernel code.
 * Each function returns 0 or -EINVAL, and its strings point into the record.
 */
#ifndef LIVEPERF_FORMAT_SIDEBAND_H
#define LIVEPERF_FORMAT_SIDEBAND_H

#include "format/build-id.h"
#include "format/sample.h"

/* MMAP, MMAP2, and MMAP2 with a build-id, all in one form. */
struct mmap_record {
	s32 pid, tid;
	u64 start, size, pgoff;
	u32 major, minor;
	u64 inode, generation;
	struct build_id build_id;
	u32 prot, flags;
	u8 cpumode;
	const char *path;
};

typedef VEC(struct mmap_record) mmap_records;

struct comm_record {
	s32 pid, tid;
	const char *comm;
	bool exec;
};

/* FORK and EXIT. */
struct task_record {
	s32 pid, ppid, tid, ptid;
	u64 time;
};

struct ksymbol_record {
	u64 addr;
	u32 size;
	u16 type, flags;
	const char *name;
};

struct bpf_record {
	u16 type, flags;
	u32 id;
};

struct text_poke_record {
	u64 addr;
	struct span old_bytes, new_bytes;
};

/* How to turn a time stamp counter into perf's own clock. */
struct time_conv {
	u64 shift, mult, zero, cycles, mask;
	bool usable, is_short;
};

int mmap_record__decode(const struct record *record, struct mmap_record *mmap);
int comm_record__decode(const struct record *record, struct comm_record *comm);
int task_record__decode(const struct record *record, struct task_record *task);
int ksymbol_record__decode(const struct record *record, struct ksymbol_record *ksymbol);
int bpf_record__decode(const struct record *record, struct bpf_record *bpf);
int text_poke_record__decode(const struct record *record, struct text_poke_record *poke);
/* Returns the call chain of a RECORD_CALLCHAIN_DEFERRED, which is empty if that is malformed. */
struct words deferred_record__chain(const struct record *record);
int time_conv__decode(const struct record *record, struct time_conv *conv);
u64 time_conv__apply(const struct time_conv *conv, u64 cycles);

/*
 * These return whether it is memory with no file, and whether it is such memory that perf names
 * after the process's perf map.
 */
bool mmap_record__is_anonymous(const struct mmap_record *mmap);
bool mmap_record__is_nameless(const struct mmap_record *mmap);
/* Returns whether it is executable anonymous memory, or a jitdump's marker. */
bool mmap_record__may_hold_jit_code(const struct mmap_record *mmap);
/*
 * Returns whether it is executable and does not look like a library that the loader mapped. So it
 * may be generated code, a cache of such code in a file, or a copy of some text. A program passes
 * too.
 */
bool mmap_record__may_hold_foreign_code(const struct mmap_record *mmap);
/* Goes by their paths, and by their inodes if both have one. The file may have been removed. */
bool mmap_record__has_same_file(const struct mmap_record *a, const struct mmap_record *b);

/* Adds a whole MMAP2 with the sample_id of @id, in the byte order of @id. */
void mmap_record__encode(const struct mmap_record *mmap, const struct evsel *evsel,
			 const struct sample *id, struct buf *out);

/* The same for a COMM, and for a FORK or EXIT, as @type says. */
void comm_record__encode(const struct comm_record *comm, const struct evsel *evsel,
			 const struct sample *id, struct buf *out);
void task_record__encode(u32 type, u16 misc, const struct task_record *task,
			 const struct evsel *evsel, const struct sample *id, struct buf *out);

/* The same for a KSYMBOL that holds from the start, in our byte order. */
void ksymbol_record__encode(const struct ksymbol_record *ksymbol, const struct evsel *evsel,
			    struct buf *out);

static inline bool record_type__is_switch(u32 type)
{
	return type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* Returns whether such a record is a sample or tells of some, and so changes nothing. */
static inline bool record_type__tells_of_samples(u32 type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_LOST_SAMPLES || type == PERF_RECORD_THROTTLE ||
	       type == PERF_RECORD_UNTHROTTLE || record_type__is_switch(type) ||
	       type == RECORD_CALLCHAIN_DEFERRED;
}

/* Returns whether @record tells of a thread, or of a mapping in user space. */
static inline bool record__tells_of_task(const struct record *record)
{
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		return record__cpumode(record) != PERF_RECORD_MISC_KERNEL &&
		       record__cpumode(record) != PERF_RECORD_MISC_GUEST_KERNEL;
	return record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
	       record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_NAMESPACES;
}

/* Returns whether a FORK describes a thread that was there already, which inherits nothing. */
static inline bool fork_record__is_description(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_FORK_EXEC;
}

/* Returns a name such as "MMAP", or NULL for a type that we do not know. */
const char *record_type__name(u32 type);

#endif
