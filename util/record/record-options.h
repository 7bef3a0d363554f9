/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording is asked to be, and how that turns into the attrs of its events. */
#ifndef LIVEPERF_RECORD_RECORD_OPTIONS_H
#define LIVEPERF_RECORD_RECORD_OPTIONS_H

#include "bpf/probe-options.h"
#include "event/clockid.h"
#include "event/evlist.h"
#include "model/recipe.h"

#define FREQUENCY_MAX UINT64_MAX

struct interpreter_search;
struct launch;
struct vm_search;

struct switch_options {
	bool on_signal;
	u64 bytes, ns;
	int max_files;
	str_vec triggers; /* events, as for -e, whose samples end a slice */
};

static inline bool switch_options__any(const struct switch_options *slices)
{
	return slices->on_signal || slices->bytes || slices->ns;
}

/* What is told of the state that the recording finds. */
enum synthesis {
	SYNTHESIZE_TASKS = 1,
	SYNTHESIZE_MAPPINGS = 2,
	SYNTHESIZE_CGROUPS = 4,
	SYNTHESIZE_ALL = 7,
};

/* Start from record_options__init(). The strings are borrowed. */
struct record_options {
	struct target_options target;
	const char **command;	    /* NULL-terminated; NULL for none */
	const str_vec *environment; /* "NAME=value" to add for the command; or NULL */
	const char **cmdline;	    /* ours, for the header; NULL-terminated */

	const char *output; /* "-" for a pipe on standard output; NULL to write nothing */
	int zstd_level;
	bool kcore, timestamp_filename, overwrite;
	u64 max_size;
	struct switch_options switch_output;

	u64 frequency, period; /* 0 for the default */
	bool strict_frequency;
	struct callchain_options callchain;
	bool kernel_callchains, user_callchains;
	u64 branch_filter, user_regs, intr_regs;
	int clockid; /* -1 for the kernel's own perf clock */
	bool clockid_given;
	u64 ring_pages; /* 0 for the default */
	int delay_ms;	/* negative: until the control channel says so */
	int priority;	/* of the recorder, under SCHED_FIFO; or 0 */
	const char *control;
	const char
		*own_cache; /* a build-id cache whose entries expire, or NULL for the usual one */
	const char *debuginfod; /* the servers to get debug files from, for the build-id cache */
	unsigned int synthesis; /* enum synthesis */
	bool one_group;

	struct launch *jit; /* what --jit has switched on, or NULL without that option */
	bool keep_jit_files;
	/* Owned. NULL unless the frames of interpreters are wanted. */
	struct interpreter_search *interpreters;
	bool expects_interpreter; /* the command names one, or a recorded process has one */
	struct vm_search *vms;	  /* Owned. NULL unless virtual machines are read. */
	bool no_source_maps;
	str_vec probes; /* their paths */
	struct probe_options probe_options;
	bool off_cpu, unwind_now;
	/*
	 * It runs for weeks, for the sake of a sink. It may not wake often, its slices end even
	 * without an output, and one that cannot be written is just left out.
	 */
	bool is_background;
	bool wall;
	bool snapshot; /* with ->wall: one sample for each thread, and no account of time */

	int sample_time, sample_period, inherit; /* 0, 1, or -1 for the default */
	bool sample_address, sample_phys_address, sample_cpu, sample_identifier, sample_raw;
	bool sample_weight, sample_transaction, data_page_size, code_page_size;
	bool thread_counts, running_time, no_samples, no_buffering;
	bool all_user, all_kernel;
	bool switch_events, namespaces, all_cgroups, buildid_mmap, text_poke, no_bpf_event;
	bool no_buildid, no_buildid_cache, buildid_all;
};

void record_options__init(struct record_options *options);
void record_options__exit(struct record_options *options);
/* Checks what contradicts itself, and fits the frequency to the kernel's limit. */
int record_options__settle(struct record_options *options, const struct host *host,
			   struct diag *diag, struct error *err);
/*
 * For --jit: prepares @launch, and takes the command and its environment from that. With
 * @may_dump_stacks, call graphs come from stack dumps if the command's runtime needs that.
 */
void record_options__launch(struct record_options *options, struct launch *launch,
			    bool may_dump_stacks, struct diag *diag);
/* Asks for the frames of interpreters, and suits the options to one that is known to come. */
void record_options__read_interpreters(struct record_options *options, struct host *host,
				       bool may_dump_stacks, struct diag *diag);
/* Returns whether samples could get the dumps that reading a virtual machine takes. */
bool record_options__can_read_vms(const struct record_options *options, const struct evlist *events,
				  bool may_dump_stacks);
/* Asks for that, and suits the options to it, if one is known to come or there are dumps anyway. */
void record_options__expect_vms(struct record_options *options, struct host *host,
				bool may_dump_stacks, struct diag *diag);

/* For --wall: sets up the call graph that it needs. It comes before all of the above. */
void record_options__imply_wall(struct record_options *options, bool dump_size_given,
				struct diag *diag);

struct recipe record_options__recipe(const struct record_options *options,
				     const struct target *target);

bool record_options__want_wall(const struct record_options *options);
bool record_options__read_vms(const struct record_options *options);
bool record_options__want_lang_frames(const struct record_options *options);
bool record_options__have_output(const struct record_options *options);
bool record_options__write_to_stdout(const struct record_options *options);

int event__configure(struct event *event, const struct evlist *list,
		     const struct record_options *options, const struct target *target,
		     struct error *err);
/* Makes @event the one that reports mappings, names and tasks. */
void event__make_tracking(struct event *event, const struct record_options *options,
			  bool data_maps);

/* "ax,sp" as a mask of this architecture's registers; NULL for all of them. */
int registers__parse(const char *names, u64 *mask, struct error *err);
/* "no", "all", or a list of "task", "mmap" and "cgroup". */
int synthesis__parse(const char *text, unsigned int *synthesis, struct error *err);
/* A comma-separated mix of "signal", a size such as "10M" and a time such as "30s". */
int switch_options__parse(struct switch_options *options, const char *text, struct error *err);

#endif
