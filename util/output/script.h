/* SPDX-License-Identifier: GPL-2.0-only */
/* Every sample as text, in the order of time and in perf's layout. */
#ifndef LIVEPERF_OUTPUT_SCRIPT_H
#define LIVEPERF_OUTPUT_SCRIPT_H

#include "format/btf-value.h"
#include "format/tracing-data.h"
#include "model/text-pokes.h"
#include "object/disasm.h"
#include "output/script-fields.h"
#include "profile/filter.h"

struct script_options {
	struct field_choice fields;
	bool hide_chains, nanoseconds, relative_time, delta_time, full_paths;
	u64 record_types; /* a bit for each type of side-band record to show */
	u64 origin; /* for --reltime and --deltatime in a later batch; script__print() gives it */
};

/* What a frame looks like with one choice of fields. */
struct frame_texts {
	u64 fields;
	bool in_chain;
	struct span *texts; /* by frame */
	struct arena arena;
};

struct event_format {
	u64 fields;
	struct btf_table types; /* of a probe's output */
	bool has_chain;
	bool needs_record; /* some field is not in the profile */
	size_t texts;	   /* an index in the script's */
	const char *name;  /* padded, with what follows it */
};

struct script {
	struct script_options options;
	const struct session *session;
	const struct profile *profile;
	const struct filter *filter;
	struct event_format *formats; /* by event */
	VEC(struct frame_texts) texts;
	struct span *prefixes; /* by context */
	struct tracing_data *tracing;
	struct disassembler *disassembler;
	struct text_pokes *pokes;
	u64 wall_offset;
	bool serial; /* some field must be printed by one thread, in order */
	struct arena arena;
};

/* Also says in @profile what the script needs of it. Whatever it returns, call script__exit(). */
int script__init(struct script *script, const struct script_options *options,
		 const struct session *session, const struct filter *filter,
		 struct profile_options *profile, struct error *err);
void script__exit(struct script *script);

/* Whether a recording can be printed a batch at a time: no field needs what comes at its end. */
bool script_options__suit_batches(const struct script_options *options);
bool script__shows_names(const struct script *script);

/* Returns 0, or the negative errno of a failed write. */
int script__print(struct script *script, const struct profile *profile, int fd);

/* The fields that are read from the record itself; in script-record.c. */
void script__open_tracing(struct script *script);
int script__open_code(struct script *script, struct error *err);
void script__add_misc(const struct record *record, struct buf *out);
void script__add_before_ip(const struct script *script, const struct profile_sample *item,
			   struct buf *out);
void script__add_after_ip(const struct script *script, const struct profile_sample *item,
			  struct buf *out);

#endif
