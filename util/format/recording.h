/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An open perf.data: a file, a pipe or a directory, compressed or not, in either byte order.
 *
 * Its records lie in mapped segments, and a position names one for good. Opening walks the record
 * headers once, to list the side-band records and cut the rest into chunks that can be decoded
 * independently. After that it is read-only and safe across threads.
 */
#ifndef LIVEPERF_FORMAT_RECORDING_H
#define LIVEPERF_FORMAT_RECORDING_H

#include <time.h>

#include "base/file.h"
#include "base/progress.h"
#include "base/sort.h"
#include "format/bundle.h"
#include "format/env.h"
#include "format/pieces.h"
#include "format/sideband.h"
#include "format/stream.h"

#define MAX_EVENTS    65535
#define MAX_EVENT_IDS (1 << 24)

/* A position is a segment's index above an offset, so positions ascend in reading order. */
#define POSITION_BITS		  46
#define POSITION(segment, offset) ((u64)(segment) << POSITION_BITS | (offset))

struct segment {
	struct span bytes;
	u64 file_offset;
	bool mapped; /* from a file, so that its pages can be released */
	bool maybe_cut;
	u32 slice; /* an index in the recording's slices, if it has any */
};

/* Whole records, about a megabyte of them. */
struct chunk {
	u64 start, end; /* positions */
	u32 nr_samples;
};

/* One file of a series, and where the series lists its records. See model/series.h. */
struct recording_slice {
	struct recording *own; /* for its header and its bundle */
	size_t first_sideband, end_sideband;
	size_t first_chunk, end_chunk;
	/* As keys, the only processes whose mappings a sample can need; if it is empty, all. */
	struct u64map busy_pids;
};

/* The type of the side-band record that a series puts before each slice. No file has one. */
#define RECORD_SLICE_START 0

struct recording_options {
	bool force;	  /* read a file that belongs to someone else */
	bool header_only; /* skip the records where the header does not depend on them */
	/* A pipe that is still open after this long is followed, as ->stream then says; 0 for
	 * never. */
	int follow_after_ms;
	struct diag *diag;
	struct progress *progress;
};

struct recording {
	const char *path;
	struct recording_options options;
	bool swap, is_pipe, is_directory;
	time_t mtime;
	u64 data_offset, data_size;
	struct env env;
	struct bundle bundle;
	struct pieces pieces; /* those of its members that came among the records */
	struct time_conv time_conv;

	VEC(struct evsel) evsels;
	struct u64map evsel_by_id;
	bool timed; /* records go by their time, though an event may have none; otherwise positions
		       are */

	VEC(struct segment) segments;
	VEC(struct chunk) chunks;
	/* The kernel's records other than samples: a position by its order key, ascending. */
	VEC(struct keyed) sideband;
	u64 counts[RECORD_TYPE_MAX], nr_unknown;
	u8 sampled_modes;	   /* a bit for each cpumode */
	u64 first_time, last_time; /* of the samples */

	VEC(struct recording_slice) slices; /* none, unless it is a series */
	struct stream stream;
	VEC(struct file_map) maps;
	struct arena arena;
};

/* @path may be "-". Whatever it returns, the recording is to be closed. */
int recording__open(struct recording *recording, const char *path,
		    const struct recording_options *options, struct error *err);
/* A recording with no file, to be given events and then batches of records. */
void recording__init(struct recording *recording, const char *name,
		     const struct recording_options *options);
void recording__close(struct recording *recording);

/* Copies the attributes; @ids are in the recording's byte order. */
int recording__add_event(struct recording *recording, struct span attr, struct span ids,
			 struct error *err);
/* Adds a copy of an event that is being recorded, and borrows the names in it. */
int recording__add_evsel(struct recording *recording, const struct evsel *evsel, struct error *err);
/* Replaces all records with @records, which the caller keeps until the next call. */
int recording__set_batch(struct recording *recording, struct span records, struct error *err);
/* Empties the bundle of a recording that has no file. */
void recording__drop_pieces(struct recording *recording);

/* Returns whether its records have the times that jitdumps have. */
static inline bool recording__is_monotonic(const struct recording *recording)
{
	const struct perf_event_attr *attr =
		recording->timed ? &recording->evsels.items->attr : NULL;

	return attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
}

/* Whether the samples of any event have all of these PERF_SAMPLE_* fields. */
static inline bool recording__any_event_has(const struct recording *recording, u64 sample_bits)
{
	vec__for_each(evsel, &recording->evsels) {
		if (evsel__has(evsel, sample_bits))
			return true;
	}
	return false;
}

/* The event that @record belongs to; NULL if its id is unknown or there is no event. */
const struct evsel *recording__find_evsel(const struct recording *recording,
					  const struct record *record);

static inline const struct evsel *recording__evsel(const struct recording *recording,
						   const struct record *record)
{
	return likely(recording->evsels.nr == 1) ? recording->evsels.items :
						   recording__find_evsel(recording, record);
}

/* Decodes a sample, or the sample_id of any other record. Returns its event, or NULL. */
const struct evsel *recording__decode(const struct recording *recording,
				      const struct record *record, struct sample *sample);

/* What orders a record with this time; ties go by position. Synthesized records come first. */
static inline u64 recording__order_key(const struct recording *recording, u64 time)
{
	return recording->timed && time != UINT64_MAX ? time : 0;
}

/* The same for a record that is not decoded yet; 0 if it is not the kernel's, or is damaged. */
static inline u64 recording__key_of(const struct recording *recording, const struct record *record)
{
	struct sample sample;

	if (record->type >= RECORD_USER_TYPE_START ||
	    !recording__decode(recording, record, &sample))
		return 0;
	return recording__order_key(recording, sample.time);
}

static inline const u8 *recording__bytes(const struct recording *recording, u64 position)
{
	return recording->segments.items[position >> POSITION_BITS].bytes.data +
	       position % BIT(POSITION_BITS);
}

/* For a series. */
static inline const struct recording_slice *recording__slice_at(const struct recording *recording,
								u64 position)
{
	return &recording->slices.items[recording->segments.items[position >> POSITION_BITS].slice];
}

static inline struct record recording__record(const struct recording *recording, u64 position)
{
	return record__at(recording__bytes(recording, position), recording->swap);
}

/* The size of the data that follows a record of a few types without being counted in it. */
u64 record__payload_size(const struct record *record);

/* The distance to the next record. */
static inline u64 record__extent(const struct record *record)
{
	return record->size + (unlikely(record->type >= RECORD_USER_TYPE_START) ?
				       record__payload_size(record) :
				       0);
}

/* Takes a chunk's pages out of the resident set, once it has been read. */
void recording__release(const struct recording *recording, const struct chunk *chunk);
/*
 * The same for threads that go through all the chunks in order. A release interrupts every other
 * thread, so most calls leave their pages to a later one.
 */
void recording__release_in_turn(const struct recording *recording, const struct chunk *chunk);

#endif
