/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A function's code as lines of source and instructions, each with its share of the samples. Any
 * view can show them: all text in them is printable.
 *
 * If the profile has stacks, a line of an interpreted function also gets the samples in the native
 * code that it called.
 *
 *	annotator__init() once for a profile, then annotator__annotate() and annotation__exit().
 *
 * An annotator borrows its profile, which must have rows, and belongs to one thread. An annotation
 * owns all that it points to, but for its dso and names, which are the profile's.
 */
#ifndef LIVEPERF_VIEW_ANNOTATION_H
#define LIVEPERF_VIEW_ANNOTATION_H

#include "model/text-pokes.h"
#include "object/disasm.h"
#include "profile/filter.h"
#include "view/code-origins.h"
#include "view/source-text.h"

struct weight {
	u64 period, count;
};

enum line_kind {
	LINE_SOURCE,	  /* ->text is that of ->file and ->line; "" if the file is missing */
	LINE_INSTRUCTION, /* as it was when the recording began */
	LINE_PATCH,	  /* the instruction before it was changed: "old form -> new form" */
	LINE_STATEMENT,	  /* a line of source in an interpreted function, which has no other kind */
};

struct listing_line {
	enum line_kind kind;
	const char *text; /* of an instruction: "mnemonic operands" */
	const char *file; /* NULL if it is unknown */
	u32 line;
	struct weight weight; /* of a source line: that of the instructions up to the next */

	/* The rest is for instructions. */
	u64 address;
	u32 offset; /* from the start of the listing */
	enum instruction_kind instruction;
	bool is_jump_target;
	bool follows_gap; /* the instructions before it are out of the options' ->reach */
	u32 target_line;  /* an index in the lines, for a jump within the listing; or NO_ID */
	const char *target_name; /* "name+0x10" for what it calls, jumps or refers to; or NULL */
};

/* Returns whether samples fall on the line itself. */
static inline bool listing_line__has_share(const struct listing_line *line)
{
	return line->kind == LINE_INSTRUCTION || line->kind == LINE_STATEMENT;
}

/* One compilation of a function, or an interpreted function in all processes. */
struct listing {
	const char *name; /* with the marks of its tier */
	struct dso *dso;  /* or NULL */
	u64 start, end;	  /* offsets in it */
	u64 address;
	bool has_only_source;
	struct weight weight;
	VEC(struct listing_line) lines; /* empty if there is no code */
	const char *note;		/* why there is no code, or no source; or NULL */
};

struct annotation {
	VEC(struct listing) listings; /* the heaviest first */
	struct arena arena;
};

struct annotation_options {
	bool intel_syntax, source, raw_bytes;
	/* Unless it is 0, listings have nothing but the code within this many bytes of a sample. */
	u32 reach;
	bool only_running; /* leave out the waits of --wall, in which no instruction runs */
	struct source_prefix prefix;
	const struct filter *filter; /* may be NULL */
};

/* The samples of one event at one frame, as one of the frame's functions sees them. */
struct annotation_hit {
	u32 function, event, frame;
	const struct site *site; /* the outermost */
	u64 body; /* the same for the hits of one listing: its start, or else its first line and
		     file */
	bool is_in_callee; /* these samples are hits of the native code that it called, too */
	bool is_at_call;   /* the frame is a caller's, so it need not be where an instruction starts
			    */
	struct weight weight;
};

struct annotator {
	const struct profile *profile;
	struct annotation_options options;
	struct disassembler *disassembler;
	VEC(struct annotation_hit) hits; /* by function, then by place */
	VEC(struct keyed)
	by_event;	 /* indexes in ->hits, by their event and function as an id_pair() */
	u32 *stands_for; /* by function: the one that has its hits */
	struct code_origins origins;
	struct text_pokes pokes;
	struct source_cache sources;
};

/*
 * Prepares to annotate, and fails if nothing can be disassembled. Call annotator__exit() even then.
 */
int annotator__init(struct annotator *annotator, const struct profile *profile,
		    const struct annotation_options *options, struct error *err);
void annotator__exit(struct annotator *annotator);

/* How many entries of ->by_event come before those of this @event and @function. */
static inline size_t annotator__count_before(const struct annotator *annotator, u32 event,
					     u32 function)
{
	u64 pair = id_pair(event, function);

	return pair ? vec__count_at_most(&annotator->by_event, key, pair - 1) : 0;
}

/*
 * A listing for each compilation of @function that has samples of @event, or of any event for
 * NO_ID. For an inlined function, they are of the functions that it is part of.
 */
void annotator__annotate(struct annotator *annotator, u32 function, u32 event,
			 struct annotation *annotation);
void annotation__exit(struct annotation *annotation);

/* Fills the lines of a listing whose address range is set. It is in listing.c. */
void listing__fill(struct listing *listing, struct annotator *annotator,
		   const struct annotation_hit *hits, size_t nr_hits, struct arena *arena);
/* These are for an interpreted function, and are in source-listing.c. */
void listing__fill_with_source(struct listing *listing, struct annotator *annotator,
			       const struct annotation_hit *hits, size_t nr_hits,
			       struct arena *arena);
u64 annotation_hit__source_body(const struct annotation_hit *hit, const struct profile *profile);

static inline void weight__add(struct weight *weight, struct weight more)
{
	weight->period += more.period;
	weight->count += more.count;
}

#endif
