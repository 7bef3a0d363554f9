// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/bpf-reader.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "bpf/policy.h"
#include "bpf/walkers.h"
#include "record/interpreted/stack-reader.h"
#include "record/interpreted/watchers.h"
#include "runtime/launch.h"

/* A kernel takes a sample's time just before its walk or just after, but a hypervisor can part
 * them. */
#define SLACK_NS (10 * NSEC_PER_MSEC)
/* A process without an interpreter is passed over for this long, unless it maps more code. */
#define PAUSE_NS		   NSEC_PER_SEC
#define CATCH_UP_NS		   (500 * NSEC_PER_MSEC)
#define STOP_NS			   NSEC_PER_SEC
#define TRACER_CHECK_MS		   50
#define BACKGROUND_TRACER_CHECK_MS 1000

struct bpf_reader {
	struct interpreted_table *table;
	struct readings *readings;
	struct drainer *drainer;
	struct bpf_walkers *walkers;
	struct stack_reader *stacks;

	struct task task;
	int bell; /* an eventfd */
	atomic_bool is_stopping;
	_Atomic u64 nr_asked, nr_answered; /* requests to catch up */

	bool minds_tracers; /* later ones too, which takes events that no task inherits */
	u32 newest_program;
	int tracer_check_ms;
	u64 next_tracer_check;

	atomic_bool has_failed;
	struct error failure;
};

static void bpf_reader__give_up(struct bpf_reader *reader)
{
	bpf_walkers__detach(reader->walkers);
	reader->has_failed = true;
	drainer__wake(reader->drainer);
}

/* The program learns of an exec or a new library well before the recorder's thread does. */
static struct interpreted_process *bpf_reader__process(struct bpf_reader *reader,
						       const struct walk_report *report)
{
	u64 identity = hash_pair(report->key.start_time, report->key.exec_id) | 1;
	struct interpreted_process *process =
		interpreted_table__get(reader->table, (pid_t)report->pid, report->time);
	bool has_none = process->state == INTERPRETED_NEVER && process->found.runtime == NO_RUNTIME;

	if (process->identity && (process->identity != identity ||
				  (has_none && report->code_pages > process->code_pages)))
		process = interpreted_table__renew(reader->table, process, report->time);
	process->identity = identity;
	process->code_pages = max(process->code_pages, report->code_pages);
	return process;
}

static void bpf_reader__pass_over(struct bpf_reader *reader, const struct walk_report *report)
{
	const struct walk_process_entry entry = { .paused_until = report->time + PAUSE_NS,
						  .code_pages = report->code_pages };

	bpf_walkers__set_process(reader->walkers, report->key, &entry);
}

static void bpf_reader__tell_process(struct bpf_reader *reader, const struct walk_report *report,
				     const struct found_interpreter *found)
{
	struct walk_process_entry entry = { .runtime = found->runtime };

	if (bpf_walkers__load(reader->walkers, found->runtime, &reader->failure)) {
		bpf_reader__give_up(reader);
		return;
	}
	memcpy(entry.layout, found->interpreter.layout, sizeof(entry.layout));
	bpf_walkers__set_process(reader->walkers, report->key, &entry);
}

/* Returns whether the thread's frames are in a place where the program has not looked. */
static bool bpf_reader__tell_thread(struct bpf_reader *reader, const struct walk_report *report,
				    struct interpreted_process *process)
{
	bool was_known = report->status < WALK_UNKNOWN_PROCESS;
	struct walk_thread found;

	if (!interpreted_process__find_thread(process, stack_reader__walk(reader->stacks)->remote,
					      (pid_t)report->tid, was_known && !report->walk.nr,
					      &found) ||
	    (was_known && !memcmp(&found, &report->walk.thread, sizeof(found))))
		return false;
	bpf_walkers__set_thread(reader->walkers, report->key, &found);
	return true;
}

static bool walk_report__is_recent(const struct walk_report *report)
{
	return clock__now_ns() < report->time + READING_TOO_LATE_NS;
}

/* That also brings in the pages that the program missed. */
static struct reading *bpf_reader__read_late(struct bpf_reader *reader,
					     const struct walk_report *report,
					     struct interpreted_process *process)
{
	const struct stack_request request = { .tid = (pid_t)report->tid };

	return walk_report__is_recent(report) ?
		       stack_reader__read(reader->stacks, process, &request) :
		       NULL;
}

static struct reading *bpf_reader__name(struct bpf_reader *reader, const struct walk_report *report,
					struct interpreted_process *process)
{
	const struct interpreter *interpreter = &process->found.interpreter;
	struct walk *walk = stack_reader__walk(reader->stacks);
	struct reading *reading;

	memcpy(walk->layout, interpreter->layout, sizeof(walk->layout));
	walk->nr = report->walk.nr;
	memcpy(walk->frames, report->walk.frames, walk->nr * sizeof(*walk->frames));
	if (report->checks_missed && walk_report__is_recent(report))
		interpreter__check(interpreter, walk);
	reading = reading__new(process, walk, (int)report->status);
	if (reading)
		reading->match = MATCH_ALL;
	return reading;
}

static struct reading *bpf_reader__read(struct bpf_reader *reader, const struct walk_report *report,
					struct interpreted_process *process)
{
	struct remote *remote = stack_reader__walk(reader->stacks)->remote;
	bool is_elsewhere;

	if (!interpreted_process__prepare(process, remote)) {
		if (process->state == INTERPRETED_NEVER)
			bpf_reader__pass_over(reader, report);
		return NULL;
	}
	remote__look_at(remote, process->pid);
	if (report->status == WALK_OVER_BUDGET) {
		diag__note(
			process->common->diag,
			"stacks are too deep to walk at this rate, so some are read late or not at all; sample less often, with -F or -c");
		return bpf_reader__read_late(reader, report, process);
	}
	if (report->status == WALK_UNKNOWN_PROCESS)
		bpf_reader__tell_process(reader, report, &process->found);
	is_elsewhere = bpf_reader__tell_thread(reader, report, process) && !report->walk.nr;
	if (is_elsewhere || report->steps_missed)
		return bpf_reader__read_late(reader, report, process);
	return bpf_reader__name(reader, report, process);
}

static void bpf_reader__take(void *ctx, const struct walk_report *report)
{
	struct bpf_reader *reader = ctx;
	struct interpreted_process *process;
	struct reading *reading;

	if (reader->is_stopping || reader->has_failed)
		return;
	process = bpf_reader__process(reader, report);
	reading = bpf_reader__read(reader, report, process);
	if (reading) {
		reading->tid = (pid_t)report->tid;
		reading->ip = report->ip;
		reading->time = report->time;
		reading->slack = report->duration + SLACK_NS;
		readings__add(reader->readings, reading);
	}
	interpreted_process__put(process);
}

/*
 * While a kprobe or tracepoint program runs on a CPU, the kernel drops the samples of an event that
 * has a program too. That time would be missing from the profile without a trace.
 */
static int bpf_reader__check_tracers(struct bpf_reader *reader, struct error *err)
{
	if (!bpf__find_tracer(&reader->newest_program))
		return 0;
	return error__set(
		err, -EBUSY,
		"it would hide a loaded kprobe or tracepoint program from the samples; unload that, or sample only user space");
}

static void bpf_reader__watch_for_tracers(struct bpf_reader *reader)
{
	u64 now = clock__now_ns();

	if (now < reader->next_tracer_check || reader->has_failed)
		return;
	reader->next_tracer_check = now + reader->tracer_check_ms * NSEC_PER_MSEC;
	if (bpf_reader__check_tracers(reader, &reader->failure))
		bpf_reader__give_up(reader);
}

static void bpf_reader__run(void *ctx)
{
	struct bpf_reader *reader = ctx;
	struct pollfd fds[] = { { .fd = reader->bell, .events = POLLIN },
				{ .fd = bpf_walkers__fd(reader->walkers), .events = POLLIN } };

	while (!reader->is_stopping && !reader->has_failed) {
		u64 nr_asked;

		poll(fds, ARRAY_SIZE(fds), reader->minds_tracers ? reader->tracer_check_ms : -1);
		if (fds[0].revents)
			eventfd_read(reader->bell, &(eventfd_t){ 0 });
		nr_asked = reader->nr_asked;
		bpf_walkers__drain(reader->walkers);
		reader->nr_answered = nr_asked;
		if (reader->minds_tracers)
			bpf_reader__watch_for_tracers(reader);
	}
}

static bool evsel__has_monotonic_time(const struct evsel *evsel)
{
	return evsel__has(evsel, PERF_SAMPLE_TIME) && evsel->attr.use_clockid &&
	       evsel->attr.clockid == CLOCK_MONOTONIC;
}

static int stage_context__allows_bpf(const struct stage_context *ctx, struct error *err)
{
	bool has_event = false;

	if (bpf__check_attaching(err))
		return -EPERM;
	if (ctx->options->probes.nr)
		return error__set(err, -EBUSY,
				  "it would be in the way of a probe; record without that");
	evlist__for_each(event, ctx->events) {
		if (!event__takes_lang_frames(event))
			continue;
		if (!evsel__has_monotonic_time(&event->evsel))
			return error__set(
				err, -ENOTSUP,
				"it needs samples with the monotonic clock's time; leave out -k and --no-timestamp");
		has_event = true;
	}
	return has_event ? 0 :
			   error__set(err, -ENOTSUP,
				      "none of the events takes a program; add -e cpu-clock");
}

static bool evlist__samples_kernel(const struct evlist *events)
{
	evlist__for_each(event, events) {
		if (event__takes_lang_frames(event) && !event->evsel.attr.exclude_kernel)
			return true;
	}
	return false;
}

/* Any other walker is loaded at its first sample, and the samples meanwhile are read late. */
static int bpf_reader__load_expected(struct bpf_reader *reader,
				     const struct record_options *options, struct error *err)
{
	runtime_set expected = interpreter_search__runtimes(options->interpreters);
	int ret = 0;

	if (options->jit && options->jit->starts_interpreter)
		expected |= runtime_set__of(options->jit->named);
	for_each_runtime(runtime) {
		if (!ret && expected & runtime_set__of(runtime) &&
		    runtime__ops(runtime)->interpreter)
			ret = bpf_walkers__load(reader->walkers, runtime, err);
	}
	return ret;
}

static int bpf_reader__attach(struct bpf_reader *reader, const struct evlist *events,
			      struct error *err)
{
	evlist__for_each(event, events) {
		vec__for_each(counter, &event->counters) {
			int ret = counter->fd < 0 || !event__takes_lang_frames(event) ?
					  0 :
					  bpf_walkers__attach(reader->walkers, counter->fd,
							      reader->minds_tracers, err);

			if (ret)
				return ret;
		}
	}
	return 0;
}

static int bpf_reader__init(struct bpf_reader *reader, const struct stage_context *ctx,
			    struct error *err)
{
	const struct bpf_walkers_options options = { .take = bpf_reader__take,
						     .ctx = reader,
						     .is_verbose = ctx->diag->verbose > 0 };
	int ret = evlist__samples_kernel(ctx->events) ? bpf_reader__check_tracers(reader, err) : 0;

	if (!ret)
		ret = bpf_walkers__new(&options, &reader->walkers, err);
	if (!ret)
		ret = bpf_reader__load_expected(reader, ctx->options, err);
	if (!ret)
		ret = bpf_reader__attach(reader, ctx->events, err);
	if (ret)
		return ret;
	reader->stacks = stack_reader__new();
	reader->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	ret = reader->bell < 0 ? error__errno() :
				 task__start_thread(&reader->task, bpf_reader__run, reader);
	if (ret)
		error__format(err, "its thread cannot start: %s; raise ulimit -n and -u",
			      strerror(-ret));
	return ret;
}

int bpf_reader__start(const struct stage_context *ctx, struct interpreted_table *table,
		      struct readings *readings, struct bpf_reader **result, struct error *err)
{
	int ret = stage_context__allows_bpf(ctx, err);
	struct bpf_reader *reader;

	if (ret)
		return ret;
	reader = xmalloc(sizeof(*reader));
	*reader = (struct bpf_reader){
		.table = table,
		.readings = readings,
		.drainer = ctx->drainer,
		.bell = -1,
		.minds_tracers = ctx->target->system_wide && evlist__samples_kernel(ctx->events),
		.tracer_check_ms =
			ctx->options->is_background ? BACKGROUND_TRACER_CHECK_MS : TRACER_CHECK_MS,
	};
	ret = bpf_reader__init(reader, ctx, err);
	if (ret)
		bpf_reader__stop(reader);
	else
		*result = reader;
	return ret;
}

bool bpf_reader__stop(struct bpf_reader *reader)
{
	if (!reader)
		return true;
	reader->is_stopping = true;
	if (reader->task.running)
		eventfd_write(reader->bell, 1);
	if (!task__wait_at_most(&reader->task, STOP_NS))
		return false;
	bpf_walkers__delete(reader->walkers);
	if (reader->stacks)
		stack_reader__delete(reader->stacks);
	if (reader->bell >= 0)
		close(reader->bell);
	free(reader);
	return true;
}

/* A report is sent before its sample is written, so it is enough to empty the ring once. */
void bpf_reader__catch_up(struct bpf_reader *reader)
{
	u64 deadline = clock__now_ns() + CATCH_UP_NS;

	/* One that is held up in a read is not waited for again. */
	if (reader->nr_answered != reader->nr_asked)
		return;
	reader->nr_asked++;
	eventfd_write(reader->bell, 1);
	while (reader->nr_answered != reader->nr_asked && !reader->has_failed &&
	       clock__now_ns() < deadline)
		usleep(50);
}

const char *bpf_reader__failure(const struct bpf_reader *reader)
{
	return reader->has_failed ? reader->failure.text : NULL;
}

u64 bpf_reader__losses(const struct bpf_reader *reader)
{
	return reader->has_failed ? 0 : bpf_walkers__losses(reader->walkers);
}
