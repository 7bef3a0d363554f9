/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Decoding of PERF_RECORD_SAMPLE, and of the sample_id at the end of other records. Arrays stay
 * in the record, unaligned and in its byte order.
 */
#ifndef LIVEPERF_FORMAT_SAMPLE_H
#define LIVEPERF_FORMAT_SAMPLE_H

#include "base/cursor.h"
#include "base/hash.h"
#include "base/vec.h"
#include "format/evsel.h"

/* A record whose size has been checked against its container. */
struct record {
	const u8 *data; /* from the header on */
	u32 type;
	u16 misc, size;
	bool swap;
};

static inline struct record record__at(const u8 *data, bool swap)
{
	return (struct record){ .data = data,
				.type = load_u32(data, swap),
				.misc = load_u16(data + 4, swap),
				.size = load_u16(data + 6, swap),
				.swap = swap };
}

/* Takes the first record off a run of them in our byte order. Returns false at its end. */
static inline bool records__next(struct span *records, struct record *record)
{
	if (records->size < RECORD_HEADER_SIZE)
		return false;
	*record = record__at(records->data, false);
	if (record->size < RECORD_HEADER_SIZE || record->size > records->size)
		return false;
	records->data += record->size;
	records->size -= record->size;
	return true;
}

static inline bool record__is_compressed(const struct record *record)
{
	return record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

static inline struct cursor record__body(const struct record *record)
{
	return cursor__make(record->data + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE,
			    record->swap);
}

/* For a walk from record to record: small ones are read whole, and large ones are mostly alike. */
static inline void record__prefetch_following(const struct record *record)
{
	size_t ahead = record->size < 1024 ? 2048 : 4 * (size_t)record->size;

	prefetch(record->data + ahead);
	prefetch(record->data + ahead + 64);
	for (size_t line = 128; line < min(record->size, 320); line += 64)
		prefetch(record->data + ahead + line);
}

static inline u8 record__cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

struct words {
	const u8 *data;
	size_t nr;
};

struct sample_regs {
	u64 abi; /* 0 when there are none */
	const u8 *values;
};

/* What the event did not ask for is zero, except that pid, tid and cpu are -1. */
struct sample {
	u64 ip, time, addr, id, period;
	s32 pid, tid, cpu;
	bool swap;
	struct words callchain;
	struct words branches; /* ->nr counts entries, each of BRANCH_SIZE bytes */
	struct span raw, stack;
	struct span read; /* the whole PERF_SAMPLE_READ field */
	struct sample_regs user_regs, intr_regs;
	const u8 *user_dump_end; /* where the user registers and stack end */
	const u8 *user_dump;
	const u8 *callchain_field; /* where its count is, or would be */
	u64 weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	u16 ins_lat, p_stage_cyc;
	u8 state; /* enum thread_state; it is for the reader to set */
};

int sample__decode(const struct evsel *evsel, const struct record *record, struct sample *sample);

/* A sample's time without decoding the rest; 0 if it has none. */
static inline u64 sample__peek_time(const struct evsel *evsel, const struct record *record)
{
	u64 type = evsel->attr.sample_type;
	size_t offset = RECORD_HEADER_SIZE +
			sizeof(u64) * (!!(type & PERF_SAMPLE_IDENTIFIER) +
				       !!(type & PERF_SAMPLE_IP) + !!(type & PERF_SAMPLE_TID));

	if (!(type & PERF_SAMPLE_TIME) || offset + sizeof(u64) > record->size)
		return 0;
	return load_u64(record->data + offset, record->swap);
}

/* Where an event's samples have their fields, if all but the chain are of one size; 0 for absent.
 */
struct sample_offsets {
	u8 ip, tid, time, cpu, period, callchain;
	u8 size; /* up to the chain's first word; 0 if they have other fields than these and ids */
};

struct sample_offsets evsel__sample_offsets(const struct evsel *evsel);

/* Gives a PERF_RECORD_READ's pid, tid and ->read, for sample__read_value(). */
int read_record__decode(const struct evsel *evsel, const struct record *record,
			struct sample *sample);

/* The size of the sample_id that ends every kernel record but a sample. */
size_t sample_id__size(const struct evsel *evsel);
int sample_id__decode(const struct evsel *evsel, const struct record *record,
		      struct sample *sample);
/* Adds the sample_id that says what @sample says, in its byte order. */
void sample_id__encode(const struct evsel *evsel, const struct sample *sample, struct buf *out);

/* Starts a record in our byte order at the end of @out. Returns where, for record__end(). */
size_t record__begin(struct buf *out, u32 type, u16 misc);
/*
 * Pads the record that began at @start, adds @id as @evsel lays it out, and sets the size. Without
 * @id all of that is zero, and without @evsel there is no sample_id, as in perf's own records.
 */
void record__end(struct buf *out, size_t start, const struct evsel *evsel, const struct sample *id);

static inline u64 words__get(struct words words, size_t index, bool swap)
{
	return load_u64(words.data + index * sizeof(u64), swap);
}

#define BRANCH_SIZE 24

struct branch {
	u64 from, to;
	bool mispredicted, predicted, in_tx, abort;
	u16 cycles;
	u8 type;
};

struct branch sample__branch(const struct sample *sample, size_t index);

struct read_value {
	u64 value, id;
	const u8 *bytes; /* of the value, in the record */
};

/* A running total for each counter. A zeroed one is empty. */
struct read_totals {
	struct u64map by_counter;
	u64_vec totals;
};

/* That of the counter which @value is from, 0 at first; valid until the next call. */
u64 *read_totals__find(struct read_totals *totals, const struct read_value *value,
		       const struct evsel *evsel, const struct sample *sample);
/* Takes @value as its counter's total, and returns the growth since the last. */
u64 read_totals__advance(struct read_totals *totals, const struct read_value *value,
			 const struct evsel *evsel, const struct sample *sample);
void read_totals__exit(struct read_totals *totals);

/* Whether PERF_SAMPLE_READ has a value at @index. */
bool sample__read_value(const struct evsel *evsel, const struct sample *sample, size_t index,
			struct read_value *value);

#endif
