/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorded machine at every moment: its threads' names, its address spaces, its kernel and
 * the code that runtimes made.
 *
 * Side-band records are applied in order, and then the machine is frozen. Lookups change nothing,
 * so any number of threads may make them until the next record is applied. The machine owns its
 * dsos, which are known by their index.
 */
#ifndef LIVEPERF_MODEL_MACHINE_H
#define LIVEPERF_MODEL_MACHINE_H

#include "base/strpool.h"
#include "format/recording.h"
#include "model/jit.h"
#include "model/lineage.h"
#include "model/space.h"
#include "object/dso/dso-pool.h"
#include "object/locator.h"

/* How the recorded machine relates to the one that reads the recording. */
struct origin {
	bool same_boot;	 /* it is this machine, and has not been restarted since */
	s64 epoch;	 /* the wall-clock second of the recording's time 0; 0 if it is unknown */
	u64 exact_epoch; /* the same in nanoseconds, where the recording says */
};

/*
 * The model knows only what the recording says, so all that concerns the machine that it runs on
 * comes through here. Strings must outlive the machine.
 */
struct machine_options {
	const char *kallsyms, *vmlinux;
	bool ignore_vmlinux;
	const char *guest_kallsyms, *guest_modules, *guest_vmlinux;
	bool live; /* the processes are running now, and JIT code comes in pieces, batch by batch */
	/* Where dsos are taken from and given back to; may be NULL. Its sessions' options agree. */
	struct dso_pool *pool;
	struct origin origin;
	/* Returns a path in @arena to the root of a process that is live here, or NULL for ours. */
	const char *(*find_root)(s32 pid, struct arena *arena);
	/* Returns the wall-clock second at which the perf map of @pid was last written, or 0. */
	s64 (*date_perf_map)(s32 pid);
	/* May be NULL. Notes in @id a descriptor of ours that has the file of @mmap open. */
	void (*find_held)(void *ctx, const struct mmap_record *mmap, struct dso_id *id);
	void *ctx;
};

/* A value by the first moment that sees it, ascending. */
typedef VEC(struct keyed) history;

/* What is known under one id, which names a thread and may name a process. */
struct thread {
	s32 pid;
	history comms, spaces;
};

/* The host's kernel, or a guest's. */
struct kernel {
	s32 pid; /* of the guest; HOST_PID or DEFAULT_GUEST_PID */
	u32 space;
	u32 dso;   /* NO_ID until something is mapped */
	u64 start; /* of its text */
};

#define HOST_PID	  (-1)
#define DEFAULT_GUEST_PID 0

struct machine {
	const struct recording *recording;
	/* Whose records are being applied: the recording itself, or one of its slices. */
	const struct recording *slice;
	struct locator *locator;	/* for that one's bundle */
	const struct u64map *busy_pids; /* the mappings of others are skipped; NULL to skip none */
	struct machine_options options;

	struct when now; /* of the last record applied */
	VEC(struct dso *) dsos;
	VEC(struct space) spaces;
	struct lineage lineage;
	VEC(struct thread) threads;
	VEC(struct kernel) kernels; /* the host's is first */
	VEC(struct jit) jits;
	u64 jit_news;	      /* how many of those and of pieces there were at their last update */
	struct strpool comms; /* printable */

	struct u64map thread_by_tid, kernel_by_pid, build_id_by_path, ksymbol_by_address;
	struct u64map listed_dso_by_path; /* the last that got its build-id from the header */
	struct u64map pids_with_jitdumps; /* in the bundle, as keys */
	VEC(struct file_version) versions;
	struct u64map version_by_file;
	/* For a series: the dsos that this slice has taken over, as keys; and jits by their file.
	 */
	struct u64map shared_files, jit_by_file;
	struct strpool dso_keys;
	u32_vec dso_by_key, changed_spaces;
	struct arena arena;
};

/* The recording has its header read, and both it and the locator outlive the machine. */
void machine__init(struct machine *machine, const struct recording *recording,
		   struct locator *locator, const struct machine_options *options);
void machine__exit(struct machine *machine);

/* Moves on by one moment, whatever the record is. -EINVAL if it is malformed. */
int machine__apply(struct machine *machine, const struct record *record, u64 time, u64 position);
/*
 * Follows a RECORD_SLICE_START. No thread is known from this moment on, so that the slice's samples
 * get the names that they have when it is read alone. Both arguments outlive the machine.
 */
void machine__begin_slice(struct machine *machine, const struct recording_slice *slice,
			  struct locator *locator);
void machine__freeze(struct machine *machine);

/*
 * These narrow @valid, and return NO_ID for a thread or process that is not known. At the moment
 * UINT32_MAX, a thread has its last name in any slice.
 */
u32 machine__find_comm(const struct machine *machine, s32 tid, u32 moment, struct validity *valid);
u32 machine__find_space(const struct machine *machine, s32 pid, u32 moment, struct validity *valid);
u32 machine__guest_space(const struct machine *machine, s32 pid);

#define HOST_KERNEL_SPACE 0

/* What was at an address. */
struct place {
	u32 dso;		       /* NO_ID if nothing */
	u64 offset;		       /* the address itself if nothing */
	const struct mapping *mapping; /* may be NULL, even under JIT code */
	const struct jit *jit;	       /* or NULL */
	bool overlays_file; /* only its name is from a perf map, and ->mapping has the code */
	u32 birth;	    /* an index in its ->births */
	struct validity valid;
};

/* @space may be NO_ID. */
void machine__locate(const struct machine *machine, u32 space, u64 addr, struct when when,
		     struct place *place);

/* Returns whether the recorder has put the frames of an interpreter into some samples. */
bool machine__has_frame_dumps(const struct machine *machine);

#endif
