/* SPDX-License-Identifier: GPL-2.0-only */
/* What a report can be sorted by. Adding a key is adding a row to a table in sort-keys*.c. */
#ifndef LIVEPERF_VIEW_SORT_KEYS_H
#define LIVEPERF_VIEW_SORT_KEYS_H

#include "profile/profile.h"

/* A place in the code, and the frame that it is of. */
struct spot {
	const struct frame *frame;
	const struct site *site;
	bool innermost; /* the site is the outer one, but take the line from the innermost */
};

/* One example of the samples that a key has to describe. */
struct sort_input {
	const struct profile *profile;
	const struct context *context;
	struct spot spot, target;
	const struct sort_key *key; /* that is asking */
	u64 count;		    /* of the entry's samples, once it is being printed */
};

enum sort_scope {
	SCOPE_CONTEXT,
	SCOPE_SITE,
	SCOPE_TARGET, /* of a branch */
};

enum sort_needs {
	NEEDS_LINES = 1,
	NEEDS_CPUS = 2,
	NEEDS_BRANCHES = 4,
	NEEDS_TIERS = 8,
	NEEDS_PARENTS = 16,
	NEEDS_TIMES = 32,
	NEEDS_PAYLOADS = 64,
	NEEDS_CGROUPS = 128,
	NEEDS_DATA = 256, /* a recording of data addresses and sources */
	NEEDS_STATES = 512,
	NEEDS_PARALLELISM = 1024,
};

/* A column's claim to the width of a terminal that is too narrow, beside that of the others. */
enum sort_room {
	ROOM_FIXED, /* numbers and single words are never shortened */
	ROOM_SMALL = 1,
	ROOM_MEDIUM = 2,
	ROOM_LARGE = 4,
};

struct sort_key {
	const char *name, *header;
	enum sort_room room;
	enum sort_scope scope;
	unsigned int needs;
	void (*print)(const struct sort_input *input, struct buf *out);
	/* What tells values apart, where their text would not or is costly. May be NULL. */
	u64 (*identify)(const struct sort_input *input);
	u64 fields; /* the PERF_SAMPLE_* fields that it reads of the context's access */

	/* Where perf makes the column wider than its texts: at least, and for one text. */
	size_t min_width;
	size_t (*width)(const char *text);
	bool ragged; /* as the last column, it is not padded */
	bool right_aligned;
};

struct sort_table {
	const struct sort_key *keys;
	size_t nr;
};

/* The everyday keys, and those for memory accesses and latencies. */
extern const struct sort_table usual_sort_keys, access_sort_keys;

/* Returns the key whose name is or starts with @name, or NULL. */
const struct sort_key *sort_table__find(const struct sort_table *table, const char *name);
/* Returns the key for a tracepoint's field, given as "FIELD" or "EVENT.FIELD". It borrows @name. */
struct sort_key sort_key__of_field(const char *name);
bool sort_key__fits_event(const struct sort_key *key, const struct evsel *evsel,
			  struct tracing_data *tracing);
void sort_keys__list(struct buf *out);

/* Returns the letter in "[k] name". */
static inline char cpumode__mark(u8 cpumode)
{
	return "Hk.HguHH"[cpumode];
}

/* Appends "file.c:12", or without a line the symbol and the offset in it. */
void spot__add_srcline(struct spot spot, const struct profile *profile, struct buf *out);
/* Appends "function at file.c:12", or without a line the function's name. */
void spot__add_place(struct spot spot, const struct profile *profile, struct buf *out);

#endif
