/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that read a recording share: their options, opening it, and ending well. */
#ifndef LIVEPERF_BUILTIN_ANALYSIS_H
#define LIVEPERF_BUILTIN_ANALYSIS_H

#include "builtin/builtin.h"
#include "builtin/inputs.h"
#include "output/pager.h"
#include "profile/event-switch.h"
#include "view/annotation.h"
#include "view/hists.h"

/* It must not be moved once it is initialized. */
struct analysis {
	/* The last recording that was named. Once it is open, what messages call all of them. */
	const char *input;
	str_vec earlier_inputs;
	const char *only_one; /* the way out, if the command cannot read several as one */
	struct session_options session_options;
	struct profile_options profile_options;
	struct filter_options filter_options;
	struct event_switch_options switch_options;
	struct annotation_options listing_options;
	bool demangle, quiet;
	bool wall;	 /* take samples of context switches for the waits that follow them */
	bool all_frames; /* the user has said --no-lang-only */
	bool outer_self; /* and --no-inline-self */
	bool header, full_header;

	struct diag diag;
	str_vec messages; /* what the diag said while they were held */
	struct progress progress;
	struct pager pager;
	struct arena arena;
	struct session session;
	struct filter filter;
	struct event_switch event_switch;
	struct profile profile;
	bool opened, built;
	struct error err;
};

int analysis__parse_debuginfod(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_input(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_lang_only(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_inline_self(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_merge(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_regex(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_states(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_style(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_colour(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_percentage(void *value, const char *arg, bool negated, struct error *err);
int analysis__parse_unwinder(void *value, const char *arg, bool negated, struct error *err);

/* clang-format off */
#define INPUT_OPTIONS(a)										\
	OPT_CALLBACK('i', "input", a, ARG_REQUIRED, "file",						\
		     "the recording, or its slices; - for standard input", analysis__parse_input),	\
	OPT_BOOL('f', "force", &(a)->session_options.recording.force, "read files that others own"),	\
	OPT_COUNT('v', "verbose", &(a)->diag.verbose, "say more")

#define HEADER_OPTIONS(a)										\
	OPT_BOOL(0, "header", &(a)->header, "show the recording's header first"),			\
	OPT_BOOL(0, "header-only", &(a)->session_options.recording.header_only,			\
		 "show the header alone"),								\
	OPT_BOOL('I', "show-info", &(a)->full_header, "include topology and caches in the header")

#define SYMBOL_OPTIONS(a)										\
	OPT_STRING(0, "symfs", &(a)->session_options.symfs, "dir", "look for files under this root"),	\
	OPT_STRING('k', "vmlinux", &(a)->session_options.machine.vmlinux, "file", "the kernel's image"),\
	OPT_BOOL(0, "ignore-vmlinux", &(a)->session_options.machine.ignore_vmlinux,			\
		 "look for no image of the kernel"),							\
	OPT_STRING(0, "kallsyms", &(a)->session_options.machine.kallsyms, "file",			\
		   "the kernel's symbols"),								\
	OPT_STRING(0, "guestvmlinux", &(a)->session_options.machine.guest_vmlinux, "file",		\
		   "a guest kernel's image"),								\
	OPT_STRING(0, "guestkallsyms", &(a)->session_options.machine.guest_kallsyms, "file",		\
		   "a guest kernel's symbols"),								\
	OPT_STRING(0, "guestmodules", &(a)->session_options.machine.guest_modules, "file",		\
		   "a guest's /proc/modules"),								\
	OPT_CALLBACK(0, "debuginfod", &(a)->session_options.debuginfod, ARG_ATTACHED, "urls",		\
		     "download missing files", analysis__parse_debuginfod),				\
	OPT_BOOL(0, "no-source-maps", &(a)->session_options.no_source_maps,				\
		 "show the names and lines of the scripts that ran"),					\
	OPT_BOOL(0, "demangle", &(a)->demangle, "demangle names (the default)"),			\
	OPT_BOOL(0, "demangle-kernel", &(a)->profile_options.demangle_kernel,				\
		 "demangle the kernel's names too")

#define HYBRID_OPTIONS(a)										\
	OPT_CALLBACK(0, "hybrid-merge", &(a)->profile_options.split_pmus, ARG_NONE, NULL,		\
		     "sum an event over all kinds of core (the default)", analysis__parse_merge)

#define SWITCH_OPTIONS(a)										\
	OPT_STRING(0, "switch-on", &(a)->switch_options.on, "event",					\
		   "only samples after one of this event"),						\
	OPT_STRING(0, "switch-off", &(a)->switch_options.off, "event",					\
		   "no samples after one of this event"),						\
	OPT_BOOL(0, "show-on-off-events", &(a)->switch_options.show,					\
		 "keep the samples that switch on and off")

#define STACK_OPTIONS(a)										\
	OPT_BOOL(0, "inline", &(a)->profile_options.inlines, "show inlined functions (the default)"),	\
	OPT_INT(0, "max-stack", &(a)->profile_options.max_stack, "n", "keep the innermost n frames"),	\
	OPT_CALLBACK(0, "unwinder", &(a)->profile_options.unwinder, ARG_REQUIRED, "name",		\
		     "rows (the default), libunwind or libdw", analysis__parse_unwinder),		\
	OPT_BOOL(0, "raw-names", &(a)->profile_options.raw_names,					\
		 "name JIT code as its runtime does, each compilation apart"),				\
	CHARGE_OPTIONS(a)

#define CHARGE_OPTIONS(a)										\
	OPT_CALLBACK(0, "ignore-callees", &(a)->profile_options.ignore_callees, ARG_REQUIRED, "regex",	\
		     "charge these functions with all that they call", analysis__parse_regex),		\
	OPT_CALLBACK(0, "lang-only", a, ARG_NONE, NULL,							\
		     "charge a runtime's frames to those of its language", analysis__parse_lang_only)

#define SELF_OPTIONS(a)											\
	OPT_CALLBACK(0, "inline-self", a, ARG_NONE, NULL,						\
		     "charge a sample to its innermost inlined function", analysis__parse_inline_self)

#define LISTING_OPTIONS(a)										\
	OPT_BOOL(0, "source", &(a)->listing_options.source,						\
		 "show source lines among instructions (the default)"),					\
	OPT_BOOL(0, "asm-raw", &(a)->listing_options.raw_bytes, "show each instruction's bytes"),	\
	OPT_CALLBACK('M', "disassembler-style", &(a)->listing_options.intel_syntax, ARG_REQUIRED,	\
		     "style", "att (the default) or intel", analysis__parse_style),			\
	OPT_STRING(0, "prefix", &(a)->listing_options.prefix.dir, "dir",				\
		   "look for source files under this directory"),					\
	OPT_INT(0, "prefix-strip", &(a)->listing_options.prefix.strip, "n",				\
		"without the first n directories of their paths")

#define STATE_OPTIONS(a)										\
	OPT_BOOL(0, "wall", &(a)->wall, "weigh context switches by the time that the thread waits"),	\
	OPT_CALLBACK(0, "state", &(a)->profile_options.states, ARG_REQUIRED, "list",			\
		     "only time that is running, runnable, sleeping or io", analysis__parse_states),	\
	OPT_BOOL(0, "hide-idle", &(a)->profile_options.hide_idle, "leave out threads that only sleep")

#define FILTER_OPTIONS(a, dsos_letter)									\
	OPT_STRING('c', "comms", &(a)->filter_options.comms, "list", "only these commands"),		\
	OPT_STRING(dsos_letter, "dsos", &(a)->filter_options.dsos, "list", "only these dsos"),		\
	OPT_STRING('S', "symbols", &(a)->filter_options.symbols, "list", "only these symbols"),		\
	OPT_STRING(0, "pid", &(a)->filter_options.pids, "list", "only these processes"),		\
	OPT_STRING(0, "tid", &(a)->filter_options.tids, "list", "only these threads"),			\
	OPT_STRING('C', "cpu", &(a)->filter_options.cpus, "list", "only these CPUs"),			\
	OPT_STRING(0, "time", &(a)->filter_options.times, "ranges", "only these times"),		\
	STATE_OPTIONS(a)
/* clang-format on */

void analysis__init(struct analysis *analysis);
/* For a second recording, read with the options of @model. */
void analysis__init_like(struct analysis *analysis, const struct analysis *model);
/* Parses the options of a command that takes no other words than recordings. */
void analysis__parse(struct analysis *analysis, const struct option *options, const char *usage,
		     int argc, const char **argv);
void analysis__add_input(struct analysis *analysis, const char *word);
/*
 * If -i was given, takes the words that name recordings out of @argv, since the shell has made them
 * of a pattern. Returns how many words are left.
 */
int analysis__take_inputs(struct analysis *analysis, int argc, const char **argv);

/* Keeps warnings in ->messages until the exit, for a command that takes the whole terminal. */
void analysis__hold_messages(struct analysis *analysis);

/* Refuses options that name files or directories that are not there. */
int analysis__check_paths(struct analysis *analysis);
/* Checks the options against the open session, and sets up the filter and the switch. */
int analysis__fit_options(struct analysis *analysis);
/*
 * Opens the session, and does both of the above. Returns 0, or a negative errno with ->err filled.
 */
int analysis__open(struct analysis *analysis);
/* Whether a view that opens on a language's frames should: not if the user asks about other code.
 */
bool analysis__wants_language(const struct analysis *analysis);
/* Sets --lang-only if so, for a browser whose entries are functions or lines. */
void analysis__prefer_language(struct analysis *analysis, const struct hists_options *hists);
/* Builds the profile as ->profile_options say, and warns of what was lost. */
void analysis__build(struct analysis *analysis);
/* Both say why a view of the built profile is empty: as an error, and as a warning. */
int analysis__refuse_no_samples(struct analysis *analysis);
void analysis__warn_of_no_samples(struct analysis *analysis);
/* Refuses an output that is the input. */
int analysis__check_output(struct analysis *analysis, const char *path);
/*
 * Before the profile is built, prepares for showing the event that the user calls @name, which may
 * be NULL. The name of one core PMU's part of an event splits the events by PMU. With @alone, the
 * filter hides all other events.
 */
void analysis__want_event(struct analysis *analysis, const char *name, bool alone);
/* Makes *@event one of @events: the first, unless it names another. */
int analysis__choose_event(struct analysis *analysis, const str_vec *events, const char **event);
/* For a view that has room for one of @events, when the user has named none. */
void analysis__note_other_events(struct analysis *analysis, const str_vec *events);
/* Turns the result of writing to standard output into one for analysis__exit(). */
int analysis__wrote(struct analysis *analysis, int ret);
/* Starts the pager, and prints the recording's header if that is wanted. */
int analysis__begin_text(struct analysis *analysis);
/* Writes and frees @out. */
int analysis__print(struct analysis *analysis, struct buf *out);

/* Frees all, prints ->err if @ret is not 0, and returns the exit status. */
int analysis__exit(struct analysis *analysis, int ret);

#endif
