// SPDX-License-Identifier: GPL-2.0-only
/* perf record: options, and the lines that sum a recording up. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "builtin/analysis.h"
#include "builtin/builtin.h"
#include "event/event-terms.h"
#include "output/advice/no-samples.h"
#include "output/percent.h"
#include "record/record-events.h"
#include "record/recorder.h"
#include "runtime/launch.h"

#define MEGABYTE       (1024.0 * 1024.0)
#define MAX_ZSTD_LEVEL 22
/* How long a command that was asked to end may still take once the file is complete. */
#define LAST_WAIT_MS 3000

struct record_command {
	struct host host;
	struct diag diag;
	struct recorder rec;
	struct launch launch;
	bool jit, native_only, quiet, dry_run, latency;
	bool mode_given, dump_size_given; /* by --call-graph */
};

static int parse_event(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	struct record_command *command = value;

	return evlist__parse_with_probes(&command->rec.events, arg, &command->rec.options.probes,
					 err);
}

static int parse_switch_event(void *value, const char *arg, bool negated __maybe_unused,
			      struct error *err __maybe_unused)
{
	struct recorder *rec = value;

	vec__push(&rec->options.switch_output.triggers, arg);
	rec->options.switch_output.on_signal = true;
	return 0;
}

static int parse_clang_opt(void *value, const char *arg, bool negated __maybe_unused,
			   struct error *err __maybe_unused)
{
	vec__push((str_vec *)value, arg);
	return 0;
}

static int parse_filter(void *value, const char *arg, bool negated __maybe_unused,
			struct error *err)
{
	return evlist__add_filter(value, arg, err);
}

static int parse_exclude_perf(void *value, const char *arg __maybe_unused, bool negated,
			      struct error *err)
{
	__autofree char *filter = xasprintf("common_pid != %d", getpid());

	return negated ? 0 : evlist__add_filter(value, filter, err);
}

static int parse_cgroups(void *value, const char *arg, bool negated __maybe_unused,
			 struct error *err)
{
	return evlist__set_cgroups(value, arg, err);
}

static int parse_frequency(void *value, const char *arg, bool negated __maybe_unused,
			   struct error *err)
{
	u64 *frequency = value;

	if (!strcmp(arg, "max"))
		*frequency = FREQUENCY_MAX;
	else if (str__to_u64(arg, frequency) || !*frequency)
		return error__set(err, -EINVAL, "-F takes samples a second or 'max', not '%s'",
				  arg);
	return 0;
}

static int parse_period(void *value, const char *arg, bool negated __maybe_unused,
			struct error *err)
{
	if (str__to_u64(arg, value) || !*(u64 *)value)
		return error__set(err, -EINVAL, "-c takes a number of events from 1, not '%s'",
				  arg);
	return 0;
}

static int parse_call_graph(void *value, const char *arg, bool negated __maybe_unused,
			    struct error *err)
{
	struct record_command *command = value;

	command->mode_given = true;
	command->dump_size_given = strchr(arg, ',');
	return callchain_options__parse(&command->rec.options.callchain, arg, err);
}

static int parse_g(void *value, const char *arg __maybe_unused, bool negated __maybe_unused,
		   struct error *err)
{
	struct record_command *command = value;
	struct callchain_options *callchain = &command->rec.options.callchain;
	const char *configured = builtin__default_call_graph();
	struct error problem;

	if (callchain->mode)
		return 0;
	callchain->mode = CALLCHAIN_FP;
	if (configured && parse_call_graph(command, configured, false, &problem))
		return error__set(err, -EINVAL, "-g, as .perfconfig has it: %.600s", problem.text);
	/* Frame pointers are the default anyway, so --jit may still choose better. */
	command->mode_given = callchain->mode != CALLCHAIN_FP;
	return 0;
}

static int parse_branches(void *value, const char *arg, bool negated, struct error *err)
{
	*(u64 *)value = 0;
	return negated ? 0 : branch_filter__parse(arg ?: "any", value, err);
}

static int parse_registers(void *value, const char *arg, bool negated, struct error *err)
{
	return registers__parse(negated ? "" : arg, value, err);
}

static int parse_clock(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	struct record_options *options = value;

	options->clockid_given = true;
	return clockid__parse(arg, &options->clockid, err);
}

static int parse_level(void *value, const char *arg, bool negated, struct error *err)
{
	u64 level = !negated;

	if (arg && (str__to_u64(arg, &level) || level > MAX_ZSTD_LEVEL))
		return error__set(err, -EINVAL, "-z takes a level from 1 to %d, not '%s'",
				  MAX_ZSTD_LEVEL, arg);
	*(int *)value = level;
	return 0;
}

static int parse_switch(void *value, const char *arg, bool negated, struct error *err)
{
	return negated ? 0 : switch_options__parse(value, arg ?: "signal", err);
}

static int parse_synthesis(void *value, const char *arg, bool negated __maybe_unused,
			   struct error *err)
{
	return synthesis__parse(arg, value, err);
}

static int parse_no_inherit(void *value, const char *arg __maybe_unused, bool negated,
			    struct error *err __maybe_unused)
{
	*(int *)value = negated;
	return 0;
}

/* For options that only tune how perf itself goes about writing the same file. */
static int parse_harmless(void *value __maybe_unused, const char *arg __maybe_unused,
			  bool negated __maybe_unused, struct error *err __maybe_unused)
{
	return 0;
}

static int record_command__parse(struct record_command *command, int argc, const char **argv)
{
	struct record_options *o = &command->rec.options;
	struct evlist *events = &command->rec.events;
	/* clang-format off */
	const struct option options[] = {
		OPT_BOOL('a', "all-cpus", &o->target.all_cpus, "record every task on every CPU"),
		OPT_STRING('C', "cpu", &o->target.cpus, "list", "record on these CPUs"),
		OPT_STRING('p', "pid", &o->target.pids, "list", "record these processes"),
		OPT_BOOL(0, "children", &o->target.children, "with -p, also record the children that they have already"),
		OPT_STRING('t', "tid", &o->target.tids, "list", "record these threads"),
		OPT_STRING('u', "uid", &o->target.user, "user", "record this user's processes"),
		OPT_CALLBACK('G', "cgroup", events, ARG_REQUIRED, "names", "limit the events so far to these cgroups", parse_cgroups),
		OPT_CALLBACK('i', "no-inherit", &o->inherit, ARG_NONE, NULL, "leave out new threads and children", parse_no_inherit),
		OPT_BOOL(0, "per-thread", &o->target.per_thread, "use a buffer for each thread, not each CPU"),

		OPT_CALLBACK('e', "event", command, ARG_REQUIRED, "events", "what to sample; see the list command", parse_event),
		OPT_CALLBACK(0, "pfm-events", command, ARG_REQUIRED, "events", "the same as -e", parse_event),
		OPT_BOOL(0, "group", &o->one_group, "put all the events in one group"),
		OPT_CALLBACK(0, "filter", events, ARG_REQUIRED, "expression", "filter the last -e's tracepoints", parse_filter),
		OPT_CALLBACK(0, "exclude-perf", events, ARG_NONE, NULL, "leave the recorder out of the last -e's tracepoints", parse_exclude_perf),
		OPT_CALLBACK('F', "freq", &o->frequency, ARG_REQUIRED, "hz", "samples a second, or 'max'", parse_frequency),
		OPT_BOOL(0, "strict-freq", &o->strict_frequency, "fail if the kernel's limit is lower"),
		OPT_CALLBACK('c', "count", &o->period, ARG_REQUIRED, "n", "sample every n-th event", parse_period),
		OPT_BOOL(0, "all-user", &o->all_user, "sample user space only"),
		OPT_BOOL(0, "all-kernel", &o->all_kernel, "sample the kernel only"),
		OPT_CALLBACK('k', "clockid", o, ARG_REQUIRED, "clock", "mono (the default), raw, real, boot, tai or perf", parse_clock),
		OPT_INT('D', "delay", &o->delay_ms, "ms", "start sampling later; -1 waits for --control"),
		OPT_STRING(0, "control", &o->control, "channel", "take commands on fifo:ctl[,ack] or fd:ctl[,ack]"),

		OPT_CALLBACK('g', NULL, command, ARG_NONE, NULL, "record call graphs", parse_g),
		OPT_CALLBACK(0, "call-graph", command, ARG_REQUIRED, "mode", "fp[,depth][,defer], dwarf[,size] or lbr", parse_call_graph),
		OPT_BOOL(0, "jit", &command->jit, "have language runtimes name the code that they make"),
		OPT_BOOL(0, "native-only", &command->native_only, "with --jit or --wall, read no runtime's frames from outside"),
		OPT_BOOL(0, "no-source-maps", &o->no_source_maps, "with --jit, read no source maps of scripts"),
		OPT_BOOL(0, "no-jit-guard", &command->launch.unguarded, "preload nothing to check the switches of --jit in each process"),
		OPT_BOOL(0, "keep-jit-files", &o->keep_jit_files, "leave the files that --jit makes runtimes write"),
		OPT_BOOL(0, "unwind-now", &o->unwind_now, "record call graphs from stack dumps, and keep no dumps"),
		OPT_BOOL(0, "kernel-callchains", &o->kernel_callchains, "keep only the kernel part of call graphs"),
		OPT_BOOL(0, "user-callchains", &o->user_callchains, "keep only the user part of call graphs"),
		OPT_CALLBACK('b', "branch-any", &o->branch_filter, ARG_NONE, NULL, "record the last taken branches", parse_branches),
		OPT_CALLBACK('j', "branch-filter", &o->branch_filter, ARG_REQUIRED, "kinds", "record only these kinds of branch", parse_branches),
		OPT_BOOL('d', "data", &o->sample_address, "record data addresses"),
		OPT_BOOL(0, "phys-data", &o->sample_phys_address, "record physical addresses"),
		OPT_BOOL(0, "data-page-size", &o->data_page_size, "record the data's page size"),
		OPT_BOOL(0, "code-page-size", &o->code_page_size, "record the code's page size"),
		OPT_TRISTATE('T', "timestamp", &o->sample_time, "record times (the default)"),
		OPT_TRISTATE('P', "period", &o->sample_period, "record periods"),
		OPT_BOOL('R', "raw-samples", &o->sample_raw, "record raw data"),
		OPT_BOOL('W', "weight", &o->sample_weight, "record weights"),
		OPT_BOOL(0, "transaction", &o->sample_transaction, "record transaction flags"),
		OPT_BOOL(0, "sample-cpu", &o->sample_cpu, "record the CPU"),
		OPT_BOOL(0, "sample-identifier", &o->sample_identifier, "record the event's id"),
		OPT_CALLBACK(0, "user-regs", &o->user_regs, ARG_ATTACHED, "names", "record user registers", parse_registers),
		OPT_CALLBACK('I', "intr-regs", &o->intr_regs, ARG_ATTACHED, "names", "record registers at the interrupt", parse_registers),
		OPT_BOOL('s', "stat", &o->thread_counts, "record each thread's counts"),
		OPT_BOOL(0, "running-time", &o->running_time, "record times with the counts of :S"),
		OPT_BOOL('n', "no-samples", &o->no_samples, "take no samples"),
		OPT_BOOL(0, "switch-events", &o->switch_events, "record context switches"),
		OPT_BOOL(0, "latency", &command->latency, "record what report --latency needs"),
		OPT_BOOL(0, "namespaces", &o->namespaces, "record new tasks' namespaces"),
		OPT_BOOL(0, "all-cgroups", &o->all_cgroups, "record each sample's cgroup"),
		OPT_BOOL(0, "no-bpf-event", &o->no_bpf_event, "do not record BPF programs"),
		OPT_BOOL(0, "wall", &o->wall, "record all of each thread's time, running or not"),
		OPT_BOOL(0, "off-cpu", &o->off_cpu, "record blocked time by stack"),
		OPT_STRING(0, "clang-path", &o->probe_options.compile.clang_path, "program", "compile probes with this clang"),
		OPT_CALLBACK(0, "clang-opt", &o->probe_options.compile.flags, ARG_REQUIRED, "options", "pass these options to the probes' compiler", parse_clang_opt),
		OPT_INT(0, "hook-interval", &o->probe_options.interval_ms, "ms", "the period of probes' interval hooks"),
		OPT_INT(0, "hook-timeout", &o->probe_options.timeout_ms, "ms", "disable a hook that takes longer"),
		OPT_BOOL(0, "text-poke", &o->text_poke, "record changes to the kernel's text; implies --kcore"),

		OPT_STRING('o', "output", &o->output, "file", "where to write; - for a pipe"),
		OPT_CALLBACK('z', "compression-level", &o->zstd_level, ARG_ATTACHED, "n", "compress with zstd", parse_level),
		OPT_BOOL(0, "kcore", &o->kcore, "write a directory, with the kernel's text and symbols"),
		OPT_CALLBACK(0, "max-size", &o->max_size, ARG_REQUIRED, "size", "stop when the file is this large", builtin__parse_size),
		OPT_CALLBACK(0, "switch-output", &o->switch_output, ARG_ATTACHED, "when", "start a new file on SIGUSR2, or by size or time", parse_switch),
		OPT_CALLBACK(0, "switch-output-event", &command->rec, ARG_REQUIRED, "events", "start a new file when one of these occurs", parse_switch_event),
		OPT_INT(0, "switch-max-files", &o->switch_output.max_files, "n", "keep only the newest n files of --switch-output"),
		OPT_BOOL(0, "overwrite", &o->overwrite, "keep only the newest samples, as many as -m holds"),
		OPT_BOOL(0, "timestamp-filename", &o->timestamp_filename, "append the time to the file's name"),
		OPT_BOOL('B', "no-buildid", &o->no_buildid, "record no build-ids"),
		OPT_BOOL('N', "no-buildid-cache", &o->no_buildid_cache, "do not add to the build-id cache"),
		OPT_BOOL(0, "buildid-all", &o->buildid_all, "record the build-ids of files without samples too"),
		OPT_BOOL(0, "buildid-mmap", &o->buildid_mmap, "have the kernel put build-ids in the mappings"),
		OPT_CALLBACK(0, "debuginfod", &o->debuginfod, ARG_ATTACHED, "urls", "download missing debug files into the build-id cache", analysis__parse_debuginfod),
		OPT_CALLBACK(0, "synth", &o->synthesis, ARG_REQUIRED, "parts", "what to note of running tasks: no, all, task, mmap or cgroup", parse_synthesis),
		OPT_CALLBACK('m', "mmap-pages", &o->ring_pages, ARG_REQUIRED, "pages", "the size of each buffer", builtin__parse_pages),
		OPT_INT('r', "realtime", &o->priority, "priority", "drain the buffers under SCHED_FIFO"),
		OPT_BOOL(0, "no-buffering", &o->no_buffering, "write each sample at once"),
		OPT_CALLBACK(0, "aio", NULL, ARG_ATTACHED, "n", "has no effect", parse_harmless),
		OPT_CALLBACK(0, "proc-map-timeout", NULL, ARG_REQUIRED, "ms", "has no effect: all mappings are read", parse_harmless),
		OPT_CALLBACK(0, "num-thread-synthesize", NULL, ARG_REQUIRED, "n", "has no effect", parse_harmless),
		OPT_CALLBACK(0, "tail-synthesize", NULL, ARG_NONE, NULL, "has no effect: --overwrite keeps every mapping", parse_harmless),
		OPT_CALLBACK(0, "timestamp-boundary", NULL, ARG_NONE, NULL, "has no effect: it is always recorded", parse_harmless),
		OPT_BOOL(0, "dry-run", &command->dry_run, "check the options and exit"),
		OPT_BOOL('q', "quiet", &command->quiet, "print nothing but errors"),
		OPT_COUNT('v', "verbose", &command->diag.verbose, "show how the events were opened"),
		OPT_END(),
	};
	/* clang-format on */

	o->output = "perf.data";
	return builtin__parse_options(options, "record [<options>] [--] [<command>...]",
				      OPTIONS_STOP_AT_WORD, argc, argv);
}

static void print_slice(struct diag *diag, const char *path)
{
	if (diag->verbose >= 0)
		fprintf(stderr, "[ perf record: Dump %s ]\n", path);
}

static void warn_of_no_samples(const struct recorder *rec, struct diag *diag)
{
	const struct recipe recipe = record_options__recipe(&rec->options, &rec->target);
	__autofree char *why = NULL;

	/* A probe's hooks may be all that was wanted. */
	if (rec->intake.samples || rec->slice.totals.samples || rec->options.probes.nr ||
	    !recording__asks_for_samples(rec->slice.layout))
		return;
	why = no_samples__why_none_taken(rec->slice.layout, &recipe);
	diag__warn(diag, "there are no samples%s", why);
}

static void print_summary(const struct recorder *rec, struct diag *diag)
{
	const struct slice_totals *totals = &rec->slice.totals;
	const struct intake *intake = &rec->intake;
	const struct record_options *options = &rec->options;
	double percent_lost = percent__of(intake->lost, intake->lost + intake->samples);

	if (intake->lost && intake->overflowed)
		diag__warn(diag,
			   "lost %" PRIu64
			   " samples (%.2f%%) to full buffers; record with a larger -m or %s",
			   intake->lost, percent_lost,
			   recording__how_to_sample_less(rec->slice.layout));
	else if (intake->lost)
		diag__note(diag,
			   "lost %" PRIu64
			   " samples (%.2f%%) in the kernel, though no buffer was full",
			   intake->lost, percent_lost);
	warn_of_no_samples(rec, diag);
	if (intake->throttles)
		diag__debug(diag, "the kernel throttled sampling %" PRIu64 " times",
			    intake->throttles);
	fprintf(stderr, "[ perf record: Woken up %" PRIu64 " times to write data ]\n",
		rec->wakeups);
	fprintf(stderr, "[ perf record: Captured and wrote %.3f MB %s%s",
		totals->file_size / MEGABYTE, options->output,
		options->timestamp_filename ? ".<timestamp>" : "");
	if (totals->samples)
		fprintf(stderr, " (%" PRIu64 " samples)", totals->samples);
	if (totals->packed_size)
		fprintf(stderr, ", compressed (original %.3f MB, ratio is %.3f)",
			totals->raw_size / MEGABYTE,
			(double)totals->raw_size / totals->packed_size);
	fputs(" ]\n", stderr);
}

/* Records until the command, a signal or a failure ends it. */
static int record(struct recorder *rec, struct error *err)
{
	int ret = recorder__start(rec, err);

	if (ret)
		return ret;
	do
		ret = recorder__poll(rec, -1, err);
	while (!rec->done);
	if (ret) {
		recorder__finish(rec, NULL);
		return ret;
	}
	return recorder__finish(rec, err);
}

/* Returns whether some samples come from the kernel's tracing, which waits for no reader. */
static bool recorder__traces(const struct recorder *rec)
{
	evlist__for_each(event, &rec->events) {
		if (event->tracepoint)
			return true;
	}
	return rec->options.off_cpu || rec->options.probes.nr;
}

static void record_command__prepare_runtimes(struct record_command *command)
{
	struct record_options *options = &command->rec.options;
	bool may_dump_stacks = options->callchain.mode && !command->mode_given && !options->wall;
	bool traces = recorder__traces(&command->rec);
	/* Upstream's inject needs the runtimes' own files, and the addresses that are in them. */
	bool reads_vms =
		!command->native_only && !traces && !options->keep_jit_files &&
		record_options__can_read_vms(options, &command->rec.events, may_dump_stacks);

	command->launch.reads_frames = !command->native_only && !traces;
	command->launch.reads_vms = reads_vms && !record_options__write_to_stdout(options) &&
				    !options->target.pids && !options->target.tids &&
				    !options->target.user;
	if (command->jit)
		record_options__launch(options, &command->launch, may_dump_stacks, &command->diag);
	if (!command->native_only)
		record_options__read_interpreters(options, &command->host, may_dump_stacks,
						  &command->diag);
	if (reads_vms)
		record_options__expect_vms(options, &command->host, may_dump_stacks,
					   &command->diag);
}

static int record_options__imply_latency(struct record_options *options)
{
	const struct target_options *target = &options->target;
	bool is_running = target->pids || target->tids || target->user;

	if (options->wall)
		return builtin__fail("--latency and --wall do not go together; leave one out");
	if (!is_running && (target->all_cpus || target->cpus || !options->command))
		return builtin__fail(
			"--latency counts one program's threads, not whole CPUs; give a command or -p, without -a and -C");
	options->switch_events = true;
	return 0;
}

/* For --unwind-now. A --call-graph that names another mode stays, and is refused later. */
static void record_command__imply_dumps(struct record_command *command)
{
	struct callchain_options *callchain = &command->rec.options.callchain;

	if (!command->mode_given)
		*callchain = (struct callchain_options){ .mode = CALLCHAIN_DWARF };
	command->mode_given = true;
	if (!command->dump_size_given)
		callchain->stack_size = MAX_STACK_DUMP;
}

static int record_command__run(struct record_command *command)
{
	struct recorder *rec = &command->rec;
	struct record_options *options = &rec->options;
	struct error err;

	if (command->latency && record_options__imply_latency(options))
		return 1;
	if (options->unwind_now)
		record_command__imply_dumps(command);
	if (options->wall)
		record_options__imply_wall(options, command->dump_size_given, &command->diag);
	if (command->jit || options->wall)
		record_command__prepare_runtimes(command);
	if (options->probe_options.interval_ms <= 0 || options->probe_options.timeout_ms <= 0)
		return builtin__fail(
			"--hook-interval and --hook-timeout take milliseconds, from 1");
	rec->slice_done = print_slice;
	if (recorder__prepare(rec, &err))
		return builtin__fail("%s", err.text);
	if (command->dry_run)
		return 0;
	if (record(rec, &err))
		return builtin__fail("%s", err.text);
	if (!command->quiet)
		print_summary(rec, &command->diag);
	return 0;
}

/* As the command ended, or by the signal that stopped the recording, as perf does. */
static int pass_on_status(struct workload *workload, int stop_signal)
{
	if (WIFSIGNALED(workload->status) && !stop_signal) {
		stop_signal = WTERMSIG(workload->status);
		builtin__fail("%s: %s", workload->name, strsignal(stop_signal));
	}
	if (!stop_signal)
		return WEXITSTATUS(workload->status);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }); /* the crash was not ours */
	signal(stop_signal, SIG_DFL);
	raise(stop_signal);
	return 128 + stop_signal;
}

int cmd_record(int argc, const char **argv)
{
	__autofree const char **cmdline = xmemdup(argv, (argc + 1) * sizeof(*argv));
	struct record_command command = { 0 };
	struct recorder *rec = &command.rec;
	struct workload workload;
	int status, stop_signal;

	host__init(&command.host);
	builtin__diag_init(&command.diag);
	recorder__init(rec, &command.host, &command.diag);
	rec->options.command = record_command__parse(&command, argc, argv) ? argv : NULL;
	rec->options.cmdline = cmdline;
	if (command.quiet)
		command.diag.verbose = -1;

	status = record_command__run(&command);
	workload = rec->workload;
	stop_signal = rec->stop_signal;
	recorder__exit(rec);
	if (!status)
		workload__wait_or_leave(&workload, LAST_WAIT_MS, &command.diag);
	/* Our own request to end is no failure of the command's. */
	if (workload.asked_to_end && WIFSIGNALED(workload.status) &&
	    WTERMSIG(workload.status) == SIGTERM)
		workload.status = 0;
	launch__exit(&command.launch);
	diag__exit(&command.diag);
	host__exit(&command.host);
	return status ?: pass_on_status(&workload, stop_signal);
}
