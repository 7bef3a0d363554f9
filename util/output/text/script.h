/* SPDX-License-Identifier: GPL-2.0-only */
/* Every sample as text, in the order of time and in perf's layout. */
#ifndef LIVEPERF_OUTPUT_TEXT_SCRIPT_H
#define LIVEPERF_OUTPUT_TEXT_SCRIPT_H

#include "format/bpf/btf-value.h"
#include "format/tracing-data.h"
#include "model/text-pokes.h"
#include "object/disasm.h"
#include "output/text/script-fields.h"
#include "profile/sample-iter.h"

struct script_options {
	struct field_choice fields;
	bool hide_chains, nanoseconds, relative_time, delta_time, full_paths;
	bool kernel_paths; /* the files of the kernel and its modules, in place of their names */
	bool per_event; /* samples go to script__write_dumps(), and script__print() has the rest */
	struct event_switch *event_switch; /* it moves on as samples are chosen; may be NULL */
	u64 record_types;		   /* a bit for each type of side-band record to show */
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
	bool needs_record; /* some field is not in the profile, so it takes the slow way */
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
	struct script_source *source;
	struct tracing_data *tracing;
	struct disassembler *disassembler;
	struct text_pokes *pokes;
	u64 wall_offset;
	bool serial; /* some field must be printed by one thread, in order */
	struct arena arena;
};

/*
 * Prepares to print, and sets the options in @profile that the script needs. Call script__exit()
 * even if it fails.
 */
int script__init(struct script *script, const struct script_options *options,
		 const struct session *session, const struct filter *filter,
		 struct profile_options *profile, struct error *err);
void script__exit(struct script *script);

/*
 * Returns whether a recording can be printed a batch at a time: no field needs what comes at its
 * end.
 */
bool script_options__suit_batches(const struct script_options *options);
bool script__shows_names(const struct script *script);

/* Renders the frames of @profile, whose samples the functions below print. */
void script__begin(struct script *script, const struct profile *profile);
/* Returns 0, or the negative errno of a failed write. */
int script__print(struct script *script, int fd);

/* A pass over the samples to print. It must not be moved. */
struct script_pass {
	const struct script *script;
	struct sample_iter iter;
	u64 origin; /* what the first sample's time counts from */
};

void script_pass__init(struct script_pass *pass, const struct script *script);
void script_pass__exit(struct script_pass *pass);
/* Moves on to the next window of samples. Returns false after the last. */
bool script_pass__next(struct script_pass *pass);
/* Prints just the samples whose indexes in the window are the values of @chosen. */
int script_pass__print_chosen(const struct script_pass *pass, const struct keyed *chosen, size_t nr,
			      int fd);

/* Writes a file for each event, and adds a line about it to @summary; in script-dumps.c. */
int script__write_dumps(struct script *script, struct buf *summary, struct error *err);

/* These implement the srccode field, in script-source.c. */
void script__open_source(struct script *script);
void script__close_source(struct script *script);
void script__forget_source_lines(struct script *script);
void script__add_source_line(const struct script *script, const struct profile_sample *item,
			     struct buf *out);

/* Adds the path of the kernel's or a module's file, or the name of any other dso. */
void dso__add_kernel_path(struct dso *dso, struct buf *out);

/* Appends a dso's name in the form that the options ask for. */
static inline void script__add_dso(const struct script *script, struct dso *dso, struct buf *out)
{
	if (!dso)
		buf__puts(out, "[unknown]");
	else if (unlikely(script->options.kernel_paths))
		dso__add_kernel_path(dso, out);
	else
		buf__puts(out, dso->name);
}

/* These implement the fields that are read from the record itself, in script-record.c. */
void script__open_tracing(struct script *script);
int script__open_code(struct script *script, struct error *err);
void script__add_misc(const struct record *record, struct buf *out);
void script__add_before_ip(const struct script *script, const struct profile_sample *item,
			   struct buf *out);
void script__add_after_ip(const struct script *script, const struct profile_sample *item,
			  struct buf *out);

#endif
