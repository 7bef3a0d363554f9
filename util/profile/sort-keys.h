/* SPDX-License-Identifier: GPL-2.0-only */
/* What a report can be sorted by. Adding a key is adding a row to the table in sort-keys.c. */
#ifndef LIVEPERF_PROFILE_SORT_KEYS_H
#define LIVEPERF_PROFILE_SORT_KEYS_H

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
};

struct sort_key {
	const char *name, *header;
	enum sort_scope scope;
	unsigned int needs;
	void (*print)(const struct sort_input *input, struct buf *out);
	/* What tells values apart, where their text would not or is costly. May be NULL. */
	u64 (*identify)(const struct sort_input *input);
};

/* A key by its name or the start of it; NULL if there is none. */
const struct sort_key *sort_key__find(const char *name);
/* The key for a tracepoint's field, as "FIELD" or "EVENT.FIELD". It borrows @name. */
struct sort_key sort_key__of_field(const char *name);
bool sort_key__fits_event(const struct sort_key *key, const struct evsel *evsel,
			  struct tracing_data *tracing);
void sort_keys__list(struct buf *out);

/* "file.c:12", or failing that the symbol and the offset in it. */
void spot__add_srcline(struct spot spot, const struct profile *profile, struct buf *out);

#endif
