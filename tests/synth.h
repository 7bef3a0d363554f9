/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recordings and jitdumps made by hand, in either byte order, and a way to see what the commands
 * make of them. It shares no encoder with the program, so that the two cannot err alike.
 */
#ifndef LIVEPERF_TESTS_SYNTH_H
#define LIVEPERF_TESTS_SYNTH_H

#include "base/buf.h"
#include "base/vec.h"
#include "format/perf-data.h"
#include "tests/programs.h"

struct synth_event {
	const char *name; /* NULL leaves all the events unnamed */
	u32 type;
	u64 config;
	u32 nr_members; /* of the group that it leads */
};

struct synth {
	struct buf data;
	bool swap;
	size_t open; /* where the record that is being written starts */

	/* For a recording. */
	struct perf_event_attr attr;
	const struct synth_event *events;
	size_t nr_events;
	u32 event; /* the index of the one that the next records are of */
	u32_vec features;
	struct buf feature_data;
	u64_vec feature_ends;
};

#define SYNTH_SAMPLE_TYPE \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN)

void synth__exit(struct synth *synth);
void synth__u16(struct synth *synth, u16 value);
void synth__u32(struct synth *synth, u32 value);
void synth__u64(struct synth *synth, u64 value);
/* Writes the data as it is, and frees it. */
void synth__save_raw(struct synth *synth, const char *path);

/* A recording of cpu-clock with SYNTH_SAMPLE_TYPE, on CLOCK_MONOTONIC. */
void synth__init(struct synth *synth, bool swap);
/*
 * Gives a new recording these events in place of cpu-clock, and the features that describe them.
 * They are borrowed. The id of each is its index plus one.
 */
void synth__events(struct synth *synth, const struct synth_event *events, size_t nr);
/* A string as features store it. */
void synth__string(struct synth *synth, const char *text);
void synth__begin(struct synth *synth, u32 type, u16 misc);
/* Adds the sample_id, unless it is a sample or of a user type. */
void synth__end(struct synth *synth, s32 pid, u64 time);
void synth__comm(struct synth *synth, s32 pid, u64 time, const char *comm, bool exec);
void synth__fork(struct synth *synth, s32 pid, u64 time, s32 parent);

struct synth_mapping {
	u32 type;    /* MMAP2 if 0 */
	u16 cpumode; /* user if 0 */
	u64 start, size, pgoff;
	bool shared;
	const char *build_id; /* 20 bytes, or NULL */
	const char *path;
};

void synth__mmap(struct synth *synth, s32 pid, u64 time, struct synth_mapping mapping);
/* The kernel's if the address is negative. */
void synth__sample(struct synth *synth, s32 pid, u64 time, u64 ip);
void synth__chain(struct synth *synth, s32 pid, u64 time, u16 cpumode, const u64 *chain, size_t nr);
/* Features go in ascending order. */
void synth__feature(struct synth *synth, u32 bit, const void *data, size_t size);
/* Writes the recording and frees it. */
void synth__save(struct synth *synth, const char *path);

struct dump_header {
	bool swap, v8;
	u32 version, machine, pid; /* 1, x86-64 and 1 if 0 */
	u64 flags;
};

void dump__init(struct synth *dump, struct dump_header header);
void dump__begin(struct synth *dump, u32 type, u64 time);
void dump__end(struct synth *dump);
void dump__load(struct synth *dump, u32 pid, u64 time, u64 addr, u32 size, u64 index,
		const char *name);
/* Lines 10, 20 and so on, one every 16 bytes from @first, all in the @len bytes of @file. */
void dump__lines(struct synth *dump, u64 addr, u64 first, u32 nr, const char *file, size_t len);
/* The same, but the entries after the first say "the same file". */
void dump__short_lines(struct synth *dump, u64 addr, u64 first, u32 nr, const char *file,
		       size_t len);

/* Runs our perf with @arguments. Its output, as words between single blanks, must be @expected. */
#define CHECK_PERF(arguments, expected) synth__check(__FILE__, __LINE__, arguments, expected)
void synth__check(const char *file, int line, const char *arguments, const char *expected);
/* What that run said on standard error has @lines lines, and @text in it. */
#define CHECK_SAID(lines, text) synth__check_said(__FILE__, __LINE__, lines, text)
void synth__check_said(const char *file, int line, int lines, const char *text);

#endif
