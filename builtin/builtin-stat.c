// SPDX-License-Identifier: GPL-2.0-only
/* perf stat: counts events while a command runs, or until it is interrupted. */
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "builtin/builtin.h"
#include "event/control.h"
#include "event/event-groups.h"
#include "event/workload.h"
#include "stat/counts-text.h"

#define END_WAIT_MS 2000
#define DEFAULT_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

#define TICK_MS	  100
#define HANDED_ON "runs the system's perf"
/* Of --table: a mark for each such share of the time by which a run is off the mean. */
#define TABLE_MARK	0.05
#define MAX_TABLE_MARKS 40

struct stat_command {
	struct host host;
	struct diag diag;
	struct evlist events;
	struct target_options where;
	struct target target;
	struct signal_watch signals;
	struct counts counts;
	struct counts_layout layout;
	struct control control;
	const char **argv, *output, *control_spec, *before, *after;
	int fd, repeat, detail, delay_ms, interval_ms, interval_count, timeout_ms, scale;
	bool by[AGGREGATE_NODE + 1];
	bool no_inherit, append, no_events, one_group, all_user, all_kernel;
	bool sync, table, summary, clear, quiet;
	VEC(double) seconds; /* of each run, for the table */
	int status, stop_signal;
	struct buf out;
};

static int parse_event(void *value, const char *arg, bool negated __maybe_unused, struct error *err)
{
	return evlist__parse(value, arg, err);
}

static int parse_filter(void *value, const char *arg, bool negated __maybe_unused,
			struct error *err)
{
	return evlist__add_filter(value, arg, err);
}

static int parse_cgroups(void *value, const char *arg, bool negated __maybe_unused,
			 struct error *err)
{
	return evlist__set_cgroups(value, arg, err);
}

/* Adds the default events if none was named, and those of -d. */
static int stat__add_standard_events(struct stat_command *stat, struct error *err)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		"L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	struct evlist *events = &stat->events;
	int ret;

	if (!events->events.nr && !stat->no_events) {
		ret = evlist__parse(events,
				    stat->target.system_wide ? "cpu-clock," DEFAULT_EVENTS :
							       "task-clock," DEFAULT_EVENTS,
				    err);
		if (ret)
			return ret;
	}
	for (int i = 0; i < min(stat->detail, (int)ARRAY_SIZE(details)); i++) {
		ret = evlist__parse(events, details[i], err);
		if (ret)
			return ret;
	}
	return 0;
}

static int stat__choose_events(struct stat_command *stat, struct error *err)
{
	struct evlist *events = &stat->events;
	int ret = stat__add_standard_events(stat, err);

	if (ret)
		return ret;
	if (stat->one_group)
		evlist__group_from(events, 0);
	evlist__lead_topdown(events);
	evlist__for_each(event, events) {
		event__configure_counting(event, !stat->no_inherit,
					  target__is_command(&stat->target) && !stat->delay_ms);
		event__limit_levels(event, stat->all_user, stat->all_kernel);
	}
	return 0;
}

static bool stat__target_has_ended(const struct stat_command *stat)
{
	vec__for_each(thread, &stat->target.threads) {
		__autofree char *path = xasprintf("/proc/%d/task/%d", thread->pid, thread->tid);

		if (!access(path, F_OK))
			return false;
	}
	return stat->target.attached;
}

static void stat__take_signals(struct stat_command *stat)
{
	for (int signal; (signal = signal_watch__next(&stat->signals));) {
		if (signal != SIGCHLD && signal != SIGUSR2)
			stat->stop_signal = signal;
	}
}

/* Waits until the monotonic time @deadline; true if the measurement ends first. */
static bool stat__wait(struct stat_command *stat, struct workload *workload, u64 deadline)
{
	for (u64 now; (now = clock__now_ns()) < deadline;) {
		struct timespec wait = { 0, min(deadline - now, TICK_MS * NSEC_PER_MSEC) };
		struct pollfd inputs[] = { { .fd = stat->signals.fd, .events = POLLIN },
					   { .fd = stat->control.open ? stat->control.fd : -1,
					     .events = POLLIN } };
		unsigned int asked = 0;

		ppoll(inputs, ARRAY_SIZE(inputs), &wait, NULL);
		stat__take_signals(stat);
		if (inputs[1].revents)
			asked = control__serve(&stat->control, &stat->events, &stat->diag);
		if (asked & CONTROL_HANGUP)
			control__close(&stat->control);
		if (workload__wait(workload, 0) || stat->stop_signal || asked & CONTROL_STOP ||
		    stat__target_has_ended(stat))
			return true;
	}
	return false;
}

/* Its user and system time are known only after this. */
static void end_command(struct stat_command *stat, struct workload *workload)
{
	if (workload->asked_to_end)
		return;
	workload__stop(workload);
	workload__wait_or_leave(workload, END_WAIT_MS, &stat->diag);
}

/* Runs the shell command of --pre or --post, if there is one. */
static int stat__run_aside(struct stat_command *stat, const char *option, const char *command,
			   struct error *err)
{
	const char *argv[] = { "/bin/sh", "-c", command, NULL };
	struct workload shell = { 0 };
	int ret;

	if (!command)
		return 0;
	ret = workload__prepare(&shell, &(struct workload_options){ .argv = argv }, &stat->signals,
				err);
	if (!ret)
		ret = workload__start(&shell, err);
	while (!ret && !stat->stop_signal && !workload__wait(&shell, TICK_MS))
		stat__take_signals(stat);
	stat__take_signals(stat);
	end_command(stat, &shell);
	if (!ret && shell.status && !stat->stop_signal)
		return error__set(err, -ECHILD,
				  "%s '%s': it failed; mend it, or end it with '|| true'", option,
				  command);
	return ret;
}

static u64 timeval_ns(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}

static void stat__read(struct stat_command *stat, const struct workload *workload, u64 elapsed)
{
	counts__read(&stat->counts, (u64[]){ elapsed, timeval_ns(workload->usage.ru_utime),
					     timeval_ns(workload->usage.ru_stime) });
}

/* Writes what has been formatted. */
static int stat__flush(struct stat_command *stat)
{
	if (stat->quiet)
		stat->out.len = 0;
	return buf__flush(&stat->out, stat->fd);
}

static int stat__print_interval(struct stat_command *stat, bool first, u64 time)
{
	if (stat->clear)
		buf__puts(&stat->out, "\033[H\033[2J");
	if ((first || stat->clear) && !stat->layout.json && !stat->layout.separator)
		counts__add_header(&stat->counts, &stat->out);
	stat->layout.time = (double)time / NSEC_PER_SEC;
	counts__format(&stat->counts, &stat->layout, &stat->out);
	counts__clear(&stat->counts);
	return stat__flush(stat);
}

static void stat__measure(struct stat_command *stat, struct workload *workload, u64 start)
{
	u64 end = stat->timeout_ms ? start + stat->timeout_ms * NSEC_PER_MSEC : UINT64_MAX,
	    last = start;
	bool over = false;

	for (int round = 1; !over; round++) {
		u64 now, next = stat->interval_ms ?
					start + NSEC_PER_MSEC * round * stat->interval_ms :
					end;

		over = stat__wait(stat, workload, min(next, end)) || next >= end ||
		       round == stat->interval_count;
		now = clock__now_ns();
		if (over)
			evlist__enable(&stat->events, false);
		if (over && !stat->interval_ms)
			end_command(stat, workload);
		stat__read(stat, workload, now - last);
		last = now;
		if (stat->interval_ms)
			over |= !!stat__print_interval(stat, round == 1, now - start);
	}
	if (stat->table)
		vec__push(&stat->seconds, (double)(last - start) / NSEC_PER_SEC);
	if (stat->interval_ms && stat->summary) {
		end_command(stat, workload);
		counts__rewind(&stat->counts);
		stat__read(stat, workload, last - start);
		stat->layout.time = 0;
		stat->layout.after_intervals = true;
	}
}

static int stat__run_once(struct stat_command *stat, struct error *err)
{
	struct workload workload = { 0 };
	int ret = 0;
	u64 start;

	if (stat->argv)
		ret = workload__prepare(&workload, &(struct workload_options){ .argv = stat->argv },
					&stat->signals, err);
	if (target__is_command(&stat->target)) {
		stat->target.threads.nr = 0;
		vec__push(&stat->target.threads,
			  (struct target_thread){ workload.pid, workload.pid });
	}
	if (!ret)
		ret = evlist__open(&stat->events, &stat->target, OPEN_SKIP_UNSUPPORTED, &stat->diag,
				   err);
	counts__attach(&stat->counts, &stat->events);
	vec__for_each(event, &stat->events.events) {
		if (!stat->delay_ms && (*event)->evsel.attr.disabled &&
		    !(*event)->evsel.attr.enable_on_exec)
			event__enable(*event, true);
	}
	start = clock__now_ns();
	if (!ret)
		ret = workload__start(&workload, err);
	if (!ret && stat->delay_ms > 0) {
		stat__wait(stat, &workload, start + stat->delay_ms * NSEC_PER_MSEC);
		evlist__enable(&stat->events, true);
		start = clock__now_ns();
	}
	if (!ret)
		stat__measure(stat, &workload, start);
	evlist__close(&stat->events);
	end_command(stat, &workload);
	if (WIFSIGNALED(workload.status) && !workload.asked_to_end)
		stat->status = 128 + WTERMSIG(workload.status);
	else
		stat->status = WEXITSTATUS(workload.status);
	return ret;
}

static void stat__add_table(struct stat_command *stat, double mean)
{
	buf__puts(&stat->out, "\n          # Table of individual measurements:\n");
	vec__for_each(seconds, &stat->seconds) {
		double marks = 1 + fabs(*seconds - mean) / *seconds / TABLE_MARK;

		buf__printf(&stat->out, "%18.6f (%+.6f) ", *seconds, *seconds - mean);
		buf__fill(&stat->out, '#',
			  marks < MAX_TABLE_MARKS ? (ssize_t)marks : MAX_TABLE_MARKS);
		buf__putc(&stat->out, '\n');
	}
	buf__puts(&stat->out, "\n          # Final result:");
}

static void stat__summarize(struct stat_command *stat)
{
	const struct target_options *where = &stat->where;
	const struct counts *counts = &stat->counts;
	double mean = counts->elapsed.mean / 1e9, error = tally__error(&counts->elapsed) / 1e9;
	struct buf *out = &stat->out;

	if (stat->layout.json || stat->layout.separator) {
		counts__format(counts, &stat->layout, out);
		return;
	}
	buf__puts(out, "\n Performance counter stats for ");
	if (stat->target.attached)
		buf__printf(out, "%s id '%s", where->pids ? "process" : "thread",
			    where->pids ?: where->tids);
	else if (stat->target.system_wide)
		buf__printf(out, "'%s%s", where->cpus ? "CPU(s) " : "system wide",
			    where->cpus ?: "");
	for (const char **word = stat->argv; target__is_command(&stat->target) && *word; word++)
		buf__printf(out, "%c%s", word == stat->argv ? '\'' : ' ', *word);
	if (counts->elapsed.runs > 1)
		buf__printf(out, "' (%.0f runs):\n\n", counts->elapsed.runs);
	else
		buf__puts(out, "':\n\n");
	counts__format(counts, &stat->layout, out);
	if (counts->elapsed.runs > 1) {
		if (stat->table)
			stat__add_table(stat, mean);
		buf__printf(out, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n", mean,
			    error, 100 * error / mean);
		return;
	}
	buf__printf(out, "\n%18.9f seconds time elapsed\n\n", mean);
	if (target__is_command(&stat->target))
		buf__printf(out, "%18.9f seconds user\n%18.9f seconds sys\n\n\n",
			    counts->user.mean / 1e9, counts->system.mean / 1e9);
}

static int stat__check_options(const struct stat_command *stat, struct error *err)
{
	if ((stat->repeat | stat->interval_ms | stat->timeout_ms) < 0 || stat->delay_ms < -1)
		return error__set(err, -EINVAL,
				  "-r, -I and --timeout take no negative numbers, and -D only -1");
	if (stat->delay_ms < 0 && !stat->control_spec)
		return error__set(err, -EINVAL, "-D -1 would never count; add --control");
	if (stat->repeat != 1 && (!stat->argv || stat->interval_ms))
		return error__set(err, -EINVAL, "-r needs a command, and does not go with -I");
	if (stat->interval_count && !stat->interval_ms)
		return error__set(err, -EINVAL, "--interval-count counts intervals; add -I");
	if (stat->table && stat->repeat == 1)
		return error__set(err, -EINVAL, "--table lists repeated runs; add -r");
	if (stat->all_user && stat->all_kernel)
		return error__set(err, -EINVAL,
				  "--all-user and --all-kernel leave nothing; give one");
	return 0;
}

static int stat__choose_aggregates(struct stat_command *stat, struct error *err)
{
	enum aggregation chosen = AGGREGATE_ALL;

	for (enum aggregation by = AGGREGATE_CPU; by <= AGGREGATE_NODE; by++) {
		if (stat->by[by] && chosen)
			return error__set(err, -EINVAL,
					  "give only one of -A and the --per options");
		chosen = stat->by[by] ? by : chosen;
	}
	if (chosen == AGGREGATE_THREAD && !stat->target.attached)
		return error__set(
			err, -EINVAL,
			"--per-thread is supported only for chosen threads; add -p or -t");
	if (chosen && chosen != AGGREGATE_THREAD && !stat->target.system_wide)
		return error__set(err, -EINVAL,
				  "-A, --per-core and the like work on whole CPUs; add -a or -C");
	aggregates__init(&stat->counts.aggregates, chosen, &stat->host, &stat->target);
	return 0;
}

static int stat__repeat(struct stat_command *stat, struct error *err)
{
	int ret = 0;

	for (int run = 0; !ret && !stat->stop_signal && (!stat->repeat || run < stat->repeat);
	     run++) {
		ret = stat__run_aside(stat, "--pre", stat->before, err);
		if (ret || stat->stop_signal)
			break;
		if (stat->sync)
			sync();
		ret = stat__run_once(stat, err);
		if (!ret && !stat->stop_signal)
			ret = stat__run_aside(stat, "--post", stat->after, err);
	}
	return ret;
}

static int stat__open_output(struct stat_command *stat, struct error *err)
{
	int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (stat->append ? O_APPEND : O_TRUNC);

	if (!str__starts(stat->output, "/dev/"))
		flags |= O_NOFOLLOW;
	stat->fd = open(stat->output, flags, 0666);
	if (stat->fd < 0)
		return error__set(err, error__errno(), "%s: cannot write: %m", stat->output);
	return 0;
}

static int stat__prepare(struct stat_command *stat, struct error *err)
{
	int ret = stat__check_options(stat, err);

	if (ret)
		return ret;
	ret = target__init(&stat->target, &stat->host, &stat->where, stat->argv, err);
	if (ret)
		return ret;
	/* Counts for a program to read go to the same stream. */
	if (!stat->layout.separator && !stat->layout.json)
		target__note_left_out(&stat->target, "--children", &stat->diag);
	ret = stat__choose_aggregates(stat, err);
	if (ret)
		return ret;
	if (stat->control_spec) {
		ret = control__open(&stat->control, stat->control_spec, err);
		if (ret)
			return ret;
	}
	ret = stat__choose_events(stat, err);
	if (ret)
		return ret;
	ret = signal_watch__init(&stat->signals, err);
	if (ret)
		return ret;
	return stat->output ? stat__open_output(stat, err) : 0;
}

static int stat__run(struct stat_command *stat, struct error *err)
{
	int ret = stat__prepare(stat, err);

	if (ret)
		return ret;
	ret = stat__repeat(stat, err);
	if (ret || !stat->counts.elapsed.runs)
		return ret;
	stat__summarize(stat);
	ret = stat__flush(stat);
	return ret ? error__set(err, ret, "cannot write the counts: %s", strerror(-ret)) : 0;
}

int cmd_stat(int argc, const char **argv)
{
	struct stat_command stat = { .fd = STDERR_FILENO,
				     .repeat = 1,
				     .scale = 1,
				     .where.per_thread = true,
				     .layout.big_numbers = true };
	/* clang-format off */
	const struct option options[] = {
		OPT_CALLBACK('e', "event", &stat.events, ARG_REQUIRED, "events", "what to count; see the list command", parse_event),
		OPT_CALLBACK(0, "pfm-events", &stat.events, ARG_REQUIRED, "events", "the same as -e", parse_event),
		OPT_BOOL('g', "group", &stat.one_group, "put all the events in one group"),
		OPT_CALLBACK(0, "filter", &stat.events, ARG_REQUIRED, "expression", "filter the last -e's tracepoints", parse_filter),
		OPT_CALLBACK('G', "cgroup", &stat.events, ARG_REQUIRED, "names", "limit the events so far to these cgroups", parse_cgroups),
		OPT_COUNT('d', "detailed", &stat.detail, "add cache events; up to three times"),
		OPT_BOOL('n', "null", &stat.no_events, "count nothing, only time the command"),
		OPT_BOOL('a', "all-cpus", &stat.where.all_cpus, "count every task on every CPU"),
		OPT_STRING('C', "cpu", &stat.where.cpus, "list", "count on these CPUs"),
		OPT_STRING('p', "pid", &stat.where.pids, "list", "count these processes"),
		OPT_BOOL(0, "children", &stat.where.children, "with -p, also count the children that they have already"),
		OPT_STRING('t', "tid", &stat.where.tids, "list", "count these threads"),
		OPT_BOOL('i', "no-inherit", &stat.no_inherit, "leave out new threads and children"),
		OPT_BOOL('A', "no-aggr", &stat.by[AGGREGATE_CPU], "show each CPU"),
		OPT_BOOL(0, "per-core", &stat.by[AGGREGATE_CORE], "show each core"),
		OPT_BOOL(0, "per-die", &stat.by[AGGREGATE_DIE], "show each die"),
		OPT_BOOL(0, "per-socket", &stat.by[AGGREGATE_SOCKET], "show each socket"),
		OPT_BOOL(0, "per-node", &stat.by[AGGREGATE_NODE], "show each NUMA node"),
		OPT_BOOL(0, "per-thread", &stat.by[AGGREGATE_THREAD], "show each thread of -p or -t"),
		OPT_BOOL(0, "no-merge", &stat.counts.split_uncore, "show each instance of an uncore PMU"),
		OPT_BOOL(0, "hybrid-merge", &stat.counts.merge_cores, "sum an event over the kinds of core"),
		OPT_BOOL(0, "all-user", &stat.all_user, "count in user space only"),
		OPT_BOOL(0, "all-kernel", &stat.all_kernel, "count in the kernel only"),
		OPT_INT('r', "repeat", &stat.repeat, "n", "run the command n times; 0 until interrupted"),
		OPT_BOOL(0, "table", &stat.table, "list the time of each run"),
		OPT_STRING(0, "pre", &stat.before, "command", "run this before each run"),
		OPT_STRING(0, "post", &stat.after, "command", "run this after each run"),
		OPT_BOOL('S', "sync", &stat.sync, "call sync() before each run"),
		OPT_INT('D', "delay", &stat.delay_ms, "ms", "start counting later; -1 for when --control says"),
		OPT_STRING(0, "control", &stat.control_spec, "fifo:ctl[,ack]", "take enable, disable and stop from there"),
		OPT_INT('I', "interval-print", &stat.interval_ms, "ms", "print at this interval"),
		OPT_INT(0, "interval-count", &stat.interval_count, "n", "stop after n intervals"),
		OPT_BOOL(0, "interval-clear", &stat.clear, "clear the screen before each interval"),
		OPT_BOOL(0, "summary", &stat.summary, "end the intervals with their total"),
		OPT_INT(0, "timeout", &stat.timeout_ms, "ms", "stop after this time"),
		OPT_TRISTATE(0, "scale", &stat.scale, "scale multiplexed counts (the default)"),
		OPT_BOOL('B', "big-num", &stat.layout.big_numbers, "group digits as the locale does (the default)"),
		OPT_STRING('x', "field-separator", &stat.layout.separator, "text", "print CSV"),
		OPT_BOOL('j', "json-output", &stat.layout.json, "print a JSON object for each count"),
		OPT_STRING('o', "output", &stat.output, "file", "write there, not to standard error"),
		OPT_BOOL(0, "append", &stat.append, "append to that file"),
		OPT_INT(0, "log-fd", &stat.fd, "fd", "write to this descriptor"),
		OPT_BOOL(0, "quiet", &stat.quiet, "print no counts"),
		OPT_COUNT('v', "verbose", &stat.diag.verbose, "show how the events were opened"),
		OPT_FOREIGN('M', "metrics", ARG_REQUIRED, "names", HANDED_ON),
		OPT_FOREIGN(0, "metric-only", ARG_NONE, NULL, HANDED_ON),
		OPT_FOREIGN(0, "td-level", ARG_REQUIRED, "n", HANDED_ON),
		OPT_FOREIGN(0, "cputype", ARG_REQUIRED, "kind", HANDED_ON),
		OPT_FOREIGN(0, "topdown", ARG_NONE, NULL, HANDED_ON),
		OPT_FOREIGN('T', "transaction", ARG_NONE, NULL, HANDED_ON),
		OPT_FOREIGN(0, "smi-cost", ARG_NONE, NULL, HANDED_ON),
		OPT_FOREIGN(0, "iostat", ARG_ATTACHED, "ports", HANDED_ON),
		OPT_END(),
	};
	/* clang-format on */
	const struct options_survey survey = options__survey(options, argc, argv);
	const char *word = survey.first_word ?: "";
	struct error err;

	if (survey.foreign) {
		__autofree char *option = xasprintf("--%s", survey.foreign->long_name);

		return builtin__hand_on(argv, option);
	}
	if (!strcmp(word, "record") || !strcmp(word, "report"))
		return builtin__hand_on(argv, word);
	host__init(&stat.host);
	builtin__diag_init(&stat.diag);
	evlist__init(&stat.events, &stat.host);
	argc = builtin__parse_options(options, "stat [<options>] [--] [<command>...]",
				      OPTIONS_STOP_AT_WORD, argc, argv);
	stat.argv = argc ? argv : NULL;
	stat.counts.no_scale = !stat.scale;
	if (stat.layout.separator && !strcmp(stat.layout.separator, "\\t"))
		stat.layout.separator = "\t";
	if (!stat.layout.separator && !stat.layout.json)
		setlocale(LC_NUMERIC, "");
	if (stat__run(&stat, &err))
		stat.status = builtin__fail("%s", err.text);
	signal_watch__exit(&stat.signals);
	control__close(&stat.control);
	counts__exit(&stat.counts);
	vec__exit(&stat.seconds);
	buf__exit(&stat.out);
	target__exit(&stat.target);
	evlist__exit(&stat.events);
	diag__exit(&stat.diag);
	host__exit(&stat.host);
	return stat.status;
}
