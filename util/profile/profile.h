/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one model that every view reads: a session's samples as distinct stacks of distinct frames,
 * each named once.
 *
 * Ids are indexes in the tables here. They depend on how the work fell to threads, so no order
 * that a user sees may follow them. Names are printable and live as long as the profile, which
 * its session must outlive. Once built, it is read-only and safe across threads.
 */
#ifndef LIVEPERF_PROFILE_PROFILE_H
#define LIVEPERF_PROFILE_PROFILE_H

#include "base/parallel.h"
#include "format/tracing-data.h"
#include "format/wall.h"
#include "profile/access.h"
#include "profile/file-names.h"
#include "profile/slices.h"
#include "profile/view-events.h"

#define HIDDEN_NAME "[hidden]"

struct event_switch;

/* One row of a report by symbol. An address that nothing bounds is a function by itself. */
struct function {
	const char *name; /* NULL if it has none */
	u64 start, end;	  /* offsets in the dso; for JIT code, of its first compilation */
	u32 dso;
	u8 lang;
	u8 runtime; /* enum runtime; only for a function ->of_language */
	bool inlined;
	bool is_made_up;     /* its name, from its file and its address */
	bool is_hidden;	     /* it is all the code of a kernel that hides its addresses; no name */
	bool of_language;    /* the user wrote it, in a language that a runtime runs */
	bool is_interpreted; /* it has lines of source, and never any machine code */
};

/* Where a frame is in one of its functions. */
struct site {
	u32 function;
	u32 line;
	const char *file;     /* NULL if it is unknown or was not asked for */
	const char *symbol;   /* as perf would show it, with the marks of its tier; or NULL */
	const char *tier;     /* of JIT code; or NULL */
	u64 start, end;	      /* of the symbol that the frame is in */
	bool has_only_source; /* that has lines, and no machine code */
};

struct stack {
	u32 caller; /* always a lower id; NO_ID at the outermost frame */
	u32 frame;
};

/* Whose a sample is. */
struct context {
	s32 pid, tid;
	s32 cpu;  /* -1 unless it is known and was asked for */
	u32 comm; /* NO_ID for a thread that was never named */
	u32 evsel;
	u32 branch : 27;     /* BRANCH_* flags above a count of cycles */
	u32 cut : 4;	     /* as walker__cut() gives it; 0 unless it was asked for */
	u32 left_kernel : 1; /* it was taken there, and is charged to a frame that is not */
	/* Each of these is 0 unless it is known and was asked for. */
	u32 parent;	 /* a function plus one */
	u32 payload;	 /* an id in the profile's payloads, plus one */
	u32 access;	 /* an id in its accesses, plus one */
	bool in_callee;	 /* it is charged to a caller of the frame that it was taken in */
	u8 state;	 /* enum thread_state; 0 unless the sample stands for a stretch of time */
	u16 parallelism; /* how many threads were on a CPU */
	u64 time;	 /* the start of its quantum, or the birth of its program's space */
	u64 cgroup;
};

#define BRANCH_MISPREDICTED (1u << 16)
#define BRANCH_PREDICTED    (1u << 17)

/* All the samples that are alike. */
struct row {
	u32 context;
	u32 frame;  /* where the sample was taken, or where a branch left */
	u32 stack;  /* its innermost frame; NO_ID if it has no call chain */
	u32 target; /* where a branch went; otherwise NO_ID */
	u64 period, count;
};

#define ROW_KEY_SIZE offsetof(struct row, period)

struct profile_sample {
	u64 time, position;
	u64 ip, period;
	u32 context, frame, stack;
	u8 end; /* enum unwind_end, or UNWIND_NOT_TRIED */
};

/* The stacks that ended early for one reason, at one frame of one process. */
struct cut {
	u32 frame; /* the outermost; NO_ID if there is none */
	u32 space;
	u32 end;     /* enum unwind_end */
	u32 is_deep; /* they have more frames than the kernel's chain does by default */
	u64 count;
};

#define CUT_KEY_SIZE offsetof(struct cut, count)

struct time_range {
	u64 first, last;
};

/* Whether @time is in one of the @nr @ranges, or there are none. */
static inline bool time_ranges__allow(const struct time_range *ranges, size_t nr, u64 time)
{
	for (size_t i = 0; i < nr; i++) {
		if (time >= ranges[i].first && time <= ranges[i].last)
			return true;
	}
	return !nr;
}

/* Returns how much of the time from @start to @end they allow. */
static inline u64 time_ranges__overlap(const struct time_range *ranges, size_t nr, u64 start,
				       u64 end)
{
	u64 inside = 0;

	for (size_t i = 0; i < nr; i++) {
		u64 from = max(start, ranges[i].first), to = min(end, ranges[i].last);

		inside += to - min(from, to);
	}
	return nr ? min(end - start, inside) : end - start;
}

struct profile_options {
	bool stacks;	  /* walk call chains */
	bool samples;	  /* keep each sample, and no rows */
	bool frames_only; /* keep frames and contexts, but no stacks, rows or samples */
	/*
	 * The view reads a sample_iter. That sets one of the two options above, and goes with none
	 * that tells samples apart but ->cpus, nor with ->named_only.
	 */
	bool iterated;
	bool cpus;	   /* tell samples on different CPUs apart */
	bool cgroups;	   /* or in different cgroups */
	bool parallelism;  /* or with different numbers of threads on a CPU */
	bool by_program;   /* or of a pid's different programs, in place of ->time_quantum */
	bool by_cut;	   /* or with stacks that were cut for different reasons */
	bool branches;	   /* a row for each branch record, in place of its sample */
	bool more_frames;  /* frames for branch and data addresses too */
	bool names_follow; /* profile__build() sets it: every frame is going to be named */
	bool lines, inlines;
	bool inline_self;    /* a sample is that of its innermost inlined function */
	bool distinct_files; /* fill ->file_names */
	bool mangled;
	bool raw_names;	    /* JIT code by its symbol, each compilation apart */
	bool lasting_names; /* or by names that match those of another version of the program */
	bool lang_only;	    /* hide a runtime's own frames under those of its language */
	bool named_only;    /* drop samples and frames that have no name */
	bool payloads;	    /* tell tracepoints' samples apart by their fields */
	bool split_pmus;    /* an event for each kind of core of a hybrid CPU */
	bool weighted;	    /* a sample's weight is its period; it needs ->access_fields */
	bool demangle_kernel, full_paths, nanoseconds;
	u64 access_fields; /* tell samples apart by these PERF_SAMPLE_* fields of their access */
	u64 time_quantum;  /* tell samples apart by their time, in steps of this */
	u16 nr_slices; /* log when each row's samples were taken, and sum them in this many slices
			*/
	/* Extended regular expressions for functions, or NULL. */
	const char *ignore_callees; /* charge the outermost that matches with all below it */
	const char *parent;	    /* tell samples apart by the innermost that matches */
	int max_stack;		    /* 0 for no limit */
	enum unwind_method unwinder;
	/* Only samples on these CPUs and in these times count, if any are given. Not copied. */
	const u32_vec *only_cpus;
	const struct time_range *times;
	size_t nr_times;
	u32 states;	/* the same for these, a bit for each enum thread_state */
	bool hide_idle; /* drop the samples of threads that hardly ever run */
	const struct event_switch *event_switch; /* settled; or NULL */
};

struct profile {
	const struct session *session;
	struct profile_options options;

	struct view_events events; /* profile__build() fills it */
	struct frame_table table;
	INTERN(struct stack) stacks;
	INTERN(struct context) contexts;
	INTERN(struct row) rows;
	VEC(struct keyed) rows_by_event; /* their ids, if there are several events */
	VEC(struct slice_log) slice_logs;
	VEC(struct profile_sample) samples; /* in the order of the file */
	u64 *first_keys; /* by chunk: the least order key of the samples that count, or NO_ORDER_KEY
			  */
	VEC(struct function) functions;
	VEC(struct site) sites;
	struct file_names file_names;
	INTERN(struct access) accesses;
	struct strpool payloads;
	struct tracing_data *tracing; /* for those; may be NULL, and is for one thread at a time */

	u64 nr_samples, nr_malformed;
	u64 unwind_ends[UNWIND_NOT_TRIED + 1];
	u64 unwind_weights[UNWIND_NOT_TRIED + 1]; /* of those stacks, by evsel__weigh() */
	INTERN(struct cut) cuts;
	struct arena arena;
};

/* Whether a sample's frames may be others than its call chain has. */
static inline bool profile_options__change_stacks(const struct profile_options *options)
{
	return options->lang_only || options->ignore_callees || options->named_only;
}

static inline size_t profile_options__depth(const struct profile_options *options)
{
	return options->max_stack > 0 ? options->max_stack : MAX_STACK_DEPTH;
}

void profile__init(struct profile *profile, const struct session *session,
		   const struct profile_options *options);
void profile__exit(struct profile *profile);
/* Frees ->slice_logs early, once a view has read them. */
void profile__drop_slices(struct profile *profile);

/* Adds the samples that the session has now. */
void profile__collect(struct profile *profile);
/* Gives every frame its sites. After more samples are collected, it starts afresh. */
void profile__symbolize(struct profile *profile);
/* Changes rows and samples as the options say that go by the names on a stack. */
void profile__reshape(struct profile *profile);
/* By frame: whether one of its functions matches the regular expression. To be freed. */
bool *profile__match_frames(const struct profile *profile, const char *pattern);

/* All of the steps above that the options ask for. */
void profile__build(struct profile *profile, const struct session *session,
		    const struct profile_options *options);

/* Whether any of its functions is one of a language that a runtime runs. */
bool profile__has_language(const struct profile *profile);

/* Whether chains that reach the kernel's limit were cut there, and did not just end. */
bool profile__has_kernel_chains(const struct profile *profile);
/* A few words for why the stacks of @context are cut, or NULL if they are not. */
const char *context__cut_name(const struct context *context, bool has_kernel_chains);

/* The samples' indexes by time, as values; to be freed. */
struct keyed *profile__order_samples(const struct profile *profile);

static inline const struct frame *profile__frame(const struct profile *profile, u32 id)
{
	return &profile->table.frames.items[id];
}

/* The site of the function that a frame physically is in. */
static inline const struct site *profile__outer_site(const struct profile *profile,
						     const struct frame *frame)
{
	return &profile->sites.items[frame->first_site + frame->nr_sites - 1];
}

/* The site that a sample in a frame is charged to. */
static inline const struct site *profile__self_site(const struct profile *profile,
						    const struct frame *frame)
{
	return profile->options.inline_self ? &profile->sites.items[frame->first_site] :
					      profile__outer_site(profile, frame);
}

static inline const struct function *profile__function(const struct profile *profile,
						       const struct site *site)
{
	return &profile->functions.items[site->function];
}

/* A site's symbol, or else the name that was made up for its function; or NULL. */
static inline const char *profile__site_name(const struct profile *profile, const struct site *site)
{
	return site->symbol ?: profile__function(profile, site)->name;
}

static inline const struct function *profile__outer_function(const struct profile *profile,
							     u32 frame)
{
	return profile__function(profile,
				 profile__outer_site(profile, profile__frame(profile, frame)));
}

/* For a function with JIT code, of a series. */
u64 profile__identify_in_series(const struct profile *profile, const struct site *site);

/* What makes functions one in a report. Each process of a runtime has its own copy of JIT code. */
static inline u64 profile__function_identity(const struct profile *profile, const struct site *site)
{
	const struct function *function = profile__function(profile, site);

	if (function->lang != LANG_JIT)
		return site->function;
	if (!function->name || profile->options.raw_names)
		return profile->session->recording.slices.nr ?
			       profile__identify_in_series(profile, site) :
			       site->function;
	return (hash_bytes(function->name, strlen(function->name)) + function->inlined) | BIT(63);
}

static inline const struct view_event *profile__event(const struct profile *profile,
						      const struct context *context)
{
	return view_events__of(&profile->events, context->evsel);
}

/* NULL for NO_ID. */
static inline struct dso *profile__dso(const struct profile *profile, u32 id)
{
	return id == NO_ID ? NULL : profile->session->machine.dsos.items[id];
}

/* Adds a thread's name, or ":TID" as perf does for one that has none. */
void profile__add_comm(const struct profile *profile, u32 comm, s32 tid, int width,
		       struct buf *out);
/* Adds a function's name, or else its address or HIDDEN_NAME. */
void function__add_name(const struct function *function, struct buf *out);
const char *lang__name(enum lang lang);

#endif
