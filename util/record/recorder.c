// SPDX-License-Identifier: GPL-2.0-only
#include "record/recorder.h"

#include <sched.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/look.h"
#include "record/frame-dump.h"
#include "record/interpreted/capture.h"
#include "record/jit-keeper.h"
#include "record/record-events.h"
#include "record/vms/table.h"
#include "record/wall/wall.h"

#define MAX_CHEAP_COUNTERS 1024
#define TICK_MS		   100
/* Stack dumps fill a ring in a fraction of a second, so most of it is kept free for a stall. */
#define STACK_TICK_MS 20
/* At this frequency or less they do not. */
#define UNHURRIED_FREQUENCY 200
/* With few samples, waking up is most of the work. So in the background each wait is longer. */
#define BACKGROUND_TICK_MS 100
#define BACKGROUND_FACTOR  2
/* The time that a command gets to end, and to flush its jitdump, before the file is completed. */
#define STOP_GRACE_MS 2000

void recorder__init(struct recorder *rec, struct host *host, struct diag *diag)
{
	*rec = (struct recorder){ .poll_fd = -1 };
	record_options__init(&rec->options);
	evlist__init(&rec->events, host);
	rec->pipeline.ctx = (struct stage_context){
		.options = &rec->options,
		.target = &rec->target,
		.events = &rec->events,
		.host = host,
		.processes = &rec->processes,
		.diag = diag,
	};
}

void recorder__exit(struct recorder *rec)
{
	if (rec->workload.held)
		workload__stop(&rec->workload);
	slice__close(&rec->slice);
	capture__delete(rec->pipeline.ctx.capture);
	intake__exit(&rec->intake);
	pipeline__exit(&rec->pipeline);
	wall__delete(rec->pipeline.ctx.wall);
	vm_table__delete(rec->pipeline.ctx.vms);
	jit_keeper__delete(rec->pipeline.ctx.jit);
	if (rec->poll_fd >= 0)
		close(rec->poll_fd);
	evlist__exit(&rec->events);
	target__exit(&rec->target);
	processes__exit(&rec->processes);
	control__close(&rec->control);
	signal_watch__exit(&rec->signals);
	vec__for_each(path, &rec->kept_slices)
		free(*path);
	vec__exit(&rec->kept_slices);
	record_options__exit(&rec->options);
}

int recorder__prepare(struct recorder *rec, struct error *err)
{
	return pipeline__init(&rec->pipeline, &rec->events, err);
}

struct stage *recorder__add_sink(struct recorder *rec, const struct stage_ops *ops)
{
	return pipeline__append(&rec->pipeline, ops);
}

static struct diag *recorder__diag(const struct recorder *rec)
{
	return rec->pipeline.ctx.diag;
}

/* Returns @ret, the result of writing the slice, unless the recording can do without that. */
static int recorder__check_slice(struct recorder *rec, int ret)
{
	if (!ret || !rec->options.is_background)
		return ret;
	diag__warn(recorder__diag(rec),
		   "%s: cannot write: %s; slices are left out until that works",
		   rec->options.output, strerror(-ret));
	if (rec->slice.is_open)
		record_file__remove(rec->slice.file.path);
	slice__close(&rec->slice);
	return 0;
}

static int recorder__open_slice(struct recorder *rec, struct error *err)
{
	u64 period = rec->options.switch_output.ns;
	int ret;

	rec->samples_before_slice = rec->intake.samples;
	rec->switch_at = period ? clock__now_ns() + period : 0;
	if (!rec->options.output)
		return 0;
	ret = slice__open(&rec->slice, &rec->pipeline.ctx, pipeline__output_layout(&rec->pipeline),
			  &rec->intake.rings, err);
	return recorder__check_slice(rec, ret);
}

/* Puts into the slice, which has just been opened, all that it needs to be read by itself. */
static int recorder__begin_slice(struct recorder *rec, struct error *err)
{
	int ret;

	if (!rec->slice.is_open) {
		pipeline__describe(&rec->pipeline);
		return 0;
	}
	ret = pipeline__begin_slice(&rec->pipeline, &rec->slice, err);
	if (ret)
		return ret;
	pipeline__describe(&rec->pipeline);
	slice__end_description(&rec->slice);
	return rec->options.is_background ? 0 : slice__check(&rec->slice, err);
}

/* Gives a finished slice its final name, and removes the oldest if there are too many. */
static int recorder__keep_slice(struct recorder *rec, struct error *err)
{
	int limit = rec->options.switch_output.max_files;
	int ret = record_file__stamp(&rec->slice.file, err);

	if (ret)
		return ret;
	if (rec->slice_done)
		rec->slice_done(recorder__diag(rec), rec->slice.file.path);
	if (limit <= 0)
		return 0;
	vec__push(&rec->kept_slices, xstrdup(rec->slice.file.path));
	if (rec->kept_slices.nr > (size_t)limit) {
		char **paths = rec->kept_slices.items;

		record_file__remove(paths[0]);
		free(paths[0]);
		memmove(paths, paths + 1, --rec->kept_slices.nr * sizeof(*paths));
	}
	return 0;
}

static int recorder__end_slice(struct recorder *rec, struct error *err)
{
	struct slice *slice = rec->slice.is_open ? &rec->slice : NULL;
	int ret = pipeline__end_slice(&rec->pipeline, slice, err);

	processes__release_roots(&rec->processes);
	if (!slice)
		return ret;
	/* The failure of one stage is no reason to lose what the others have written. */
	if (ret) {
		slice__finish(slice, NULL);
	} else {
		ret = slice__finish(slice, err);
		if (!ret && rec->options.timestamp_filename)
			ret = recorder__keep_slice(rec, err);
		ret = recorder__check_slice(rec, ret);
	}
	slice__close(slice);
	return ret;
}

static int recorder__switch_slice(struct recorder *rec, struct error *err)
{
	int ret;

	rec->switch_wanted = rec->intake.triggered = false;
	ret = recorder__end_slice(rec, err);
	if (ret)
		return ret;
	ret = recorder__open_slice(rec, err);
	if (ret)
		return ret;
	ret = recorder__begin_slice(rec, err);
	heap__trim();
	return ret;
}

static int recorder__watch(struct recorder *rec, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	return epoll_ctl(rec->poll_fd, EPOLL_CTL_ADD, fd, &event) ? error__errno() : 0;
}

static int recorder__watch_all(struct recorder *rec, struct error *err)
{
	int ret;

	rec->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	ret = rec->poll_fd < 0 ? error__errno() : recorder__watch(rec, rec->signals.fd);
	if (!ret && rec->control.open)
		ret = recorder__watch(rec, rec->control.fd);
	if (!ret)
		ret = recorder__watch(rec, rec->intake.drainer.ready_fd);
	return ret ? error__set(err, ret, "cannot wait for events: %s", strerror(-ret)) : 0;
}

/* Settles what is recorded, and with which events. */
static int recorder__configure(struct recorder *rec, struct error *err)
{
	struct record_options *options = &rec->options;
	struct host *host = rec->events.host;
	int ret = record_options__settle(options, host, recorder__diag(rec), err);

	if (ret)
		return ret;
	ret = target__init(&rec->target, host, &options->target, options->command, err);
	if (ret)
		return ret;
	ret = options->control ? control__open(&rec->control, options->control, err) : 0;
	if (ret)
		return ret;
	ret = evlist__prepare_recording(&rec->events, options, &rec->target, err);
	if (ret)
		return ret;
	ret = pipeline__configure(&rec->pipeline, &rec->events, err);
	if (ret)
		return ret;
	evlist__unify_formats(&rec->events);
	return 0;
}

/* Takes over the signals, and forks the command if there is one. It is held until all is ready. */
static int recorder__prepare_workload(struct recorder *rec, struct error *err)
{
	const struct record_options *options = &rec->options;
	const struct workload_options how = {
		.argv = options->command,
		.environment = options->environment,
		.stdout_to_stderr = record_options__write_to_stdout(options),
	};
	int ret = signal_watch__init(&rec->signals, err);

	if (ret || !options->command)
		return ret;
	ret = workload__prepare(&rec->workload, &how, &rec->signals, err);
	if (ret)
		return ret;
	if (target__is_command(&rec->target))
		vec__push(&rec->target.threads,
			  (struct target_thread){ rec->workload.pid, rec->workload.pid });
	return 0;
}

/* The command is forked by now, and stages that fork later fall back to the usual policy. */
static int recorder__raise_priority(struct recorder *rec, struct error *err)
{
	struct sched_param param = { rec->options.priority };

	/* A virtual machine can have hundreds of busy threads, and does not wait to be read. Nor
	 * does a wait. */
	rec->goes_first = (record_options__read_vms(&rec->options) || rec->options.wall) &&
			  !getpriority(PRIO_PROCESS, 0) && !setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	if (!param.sched_priority ||
	    !sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &param))
		return 0;
	return error__set(err, error__errno(), "-r %d: %m; %s", param.sched_priority,
			  errno == EINVAL ? "give a priority from 1 to 99" :
					    "raise ulimit -r, or run as root");
}

/*
 * A snapshot needs events only for the threads that run, and can do without those too. Where it
 * costs little it takes them for all, since any may wake.
 */
static int recorder__open_for_snapshot(struct recorder *rec, unsigned int flags, struct error *err)
{
	struct target sampled = rec->target;
	struct diag quiet = { .verbose = -1 };
	typeof(sampled.threads) running = { 0 };
	struct error refusal;
	int ret;

	vec__for_each(thread, &rec->target.threads) {
		if (thread__state(thread->pid, thread->tid) == 'R')
			vec__push(&running, *thread);
	}
	if (!running.nr || sampled.threads.nr * sampled.cpus.nr > MAX_CHEAP_COUNTERS)
		sampled.threads = running;
	ret = evlist__open(&rec->events, &sampled, flags, &quiet, &refusal);
	if (ret) {
		diag__warn(recorder__diag(rec), "running threads have no stacks: %s", refusal.text);
		sampled.system_wide = false;
		sampled.threads.nr = 0;
		ret = evlist__open(&rec->events, &sampled, flags, &quiet, err);
	}
	/* So that nothing is read about a kernel in which no sample will be. */
	evlist__for_each(event, &rec->events)
		event->evsel.attr.exclude_kernel |= !event->counters.nr;
	vec__exit(&running);
	diag__exit(&quiet);
	return ret;
}

/* Opens the events, which stay off, and all that their records will go through. */
static int recorder__open(struct recorder *rec, struct error *err)
{
	unsigned int flags =
		OPEN_CYCLES_FALLBACK | (rec->options.clockid_given ? 0 : OPEN_ANY_CLOCK);
	int ret = recorder__raise_priority(rec, err);

	if (ret)
		return ret;
	/* The command is forked, and keeps its own limit. Each JIT process takes descriptors. */
	file__raise_descriptor_limit();
	if (rec->options.snapshot)
		ret = recorder__open_for_snapshot(rec, flags, err);
	else
		ret = evlist__open(&rec->events, &rec->target, flags, recorder__diag(rec), err);
	if (ret)
		return ret;
	ret = intake__init(&rec->intake, &rec->pipeline, err);
	if (ret)
		return ret;
	ret = recorder__watch_all(rec, err);
	if (ret)
		return ret;
	rec->pipeline.ctx.command_pid = rec->processes.command = rec->workload.pid;
	rec->pipeline.ctx.kept_size = rec->intake.kept_size;
	if (rec->options.output)
		rec->pipeline.ctx.jit = jit_keeper__new(&rec->pipeline.ctx);
	rec->pipeline.ctx.drainer = &rec->intake.drainer;
	if (record_options__want_lang_frames(&rec->options))
		rec->pipeline.ctx.capture = capture__new(&rec->pipeline.ctx);
	if (record_options__read_vms(&rec->options))
		rec->pipeline.ctx.vms = vm_table__new(&rec->pipeline.ctx);
	if (rec->options.wall)
		rec->pipeline.ctx.wall = wall__new(&rec->pipeline.ctx);
	ret = pipeline__start(&rec->pipeline, err);
	if (ret)
		return ret;
	intake__start(&rec->intake);
	return recorder__open_slice(rec, err);
}

/* Turns on the events that neither exec nor the delay will: the tracking one, or the others. */
static void recorder__enable(struct recorder *rec, bool tracking)
{
	evlist__for_each(event, &rec->events) {
		if (event->leader == event && event->tracking == tracking &&
		    !event->evsel.attr.enable_on_exec && (tracking || !rec->options.delay_ms))
			event__enable(event, true);
	}
}

int recorder__start(struct recorder *rec, struct error *err)
{
	int ret = recorder__configure(rec, err);

	if (ret)
		return ret;
	ret = recorder__prepare_workload(rec, err);
	if (ret)
		return ret;
	ret = recorder__open(rec, err);
	if (ret)
		return ret;

	/* Tracking starts first, so that no mapping falls between it and the description. */
	recorder__enable(rec, true);
	ret = recorder__begin_slice(rec, err);
	recorder__enable(rec, false);
	if (!ret)
		ret = workload__start(&rec->workload, err);
	if (ret) {
		rec->failed = true;
		recorder__finish(rec, NULL);
		return ret;
	}
	if (rec->options.delay_ms > 0)
		rec->enable_at = clock__now_ns() + rec->options.delay_ms * NSEC_PER_MSEC;
	return 0;
}

static void recorder__take_signals(struct recorder *rec)
{
	for (int signal; (signal = signal_watch__next(&rec->signals));) {
		if (signal == SIGCHLD) {
			rec->done |= workload__wait(&rec->workload, 0);
		} else if (signal == SIGUSR2) {
			rec->switch_wanted |= rec->options.switch_output.on_signal;
		} else {
			rec->stop_signal = signal;
			rec->done = true;
		}
	}
}

bool recorder__was_told_to_stop(struct recorder *rec)
{
	recorder__take_signals(rec);
	return rec->stop_signal;
}

static void recorder__handle(struct recorder *rec, const struct epoll_event *event)
{
	int fd = event->data.fd;

	if (fd == rec->signals.fd) {
		recorder__take_signals(rec);
	} else if (rec->control.open && fd == rec->control.fd) {
		unsigned int flags =
			control__serve(&rec->control, &rec->events, recorder__diag(rec));

		rec->done |= flags & CONTROL_STOP;
		if (flags & CONTROL_HANGUP)
			epoll_ctl(rec->poll_fd, EPOLL_CTL_DEL, fd, NULL);
	} else if (rec->target.attached && !rec->intake.drainer.live_counters) {
		rec->done = true;
	}
}

static int until(u64 deadline, int timeout_ms)
{
	u64 now = clock__now_ns();

	if (!deadline)
		return timeout_ms;
	return deadline <= now ? 0 :
				 (int)min((deadline - now) / NSEC_PER_MSEC + 1, (u64)timeout_ms);
}

static bool is_due(u64 deadline)
{
	return deadline && clock__now_ns() >= deadline;
}

/* Sleeps until a ring wants draining or a round is due, and handles signals and commands. */
static void recorder__wait(struct recorder *rec, int timeout_ms)
{
	bool is_slow = rec->options.frequency && rec->options.frequency <= UNHURRIED_FREQUENCY;
	int tick_ms = evlist__samples(&rec->events, PERF_SAMPLE_STACK_USER) && !is_slow ?
			      STACK_TICK_MS :
			      TICK_MS;
	struct epoll_event events[4];
	int ready;

	tick_ms = min(tick_ms, pipeline__patience(&rec->pipeline));
	if (rec->options.is_background && !rec->options.wall)
		tick_ms = BACKGROUND_TICK_MS + BACKGROUND_FACTOR * tick_ms;
	timeout_ms = timeout_ms < 0 ? tick_ms : min(timeout_ms, tick_ms);
	ready = epoll_wait(rec->poll_fd, events, ARRAY_SIZE(events),
			   until(rec->enable_at, until(rec->switch_at, timeout_ms)));
	for (int i = 0; i < ready; i++)
		recorder__handle(rec, &events[i]);
	rec->wakeups += ready > 0 && !rec->done;
}

static int recorder__do_round(struct recorder *rec, struct error *err)
{
	int ret;

	rec->pipeline.ctx.ending = rec->done;
	intake__drain(&rec->intake, rec->done);
	ret = pipeline__end_round(&rec->pipeline, err);
	if (!ret)
		intake__end_round(&rec->intake);
	return ret;
}

/* Returns whether the slice has reached @size, unless that is 0. */
static bool recorder__slice_has(const struct recorder *rec, u64 size)
{
	return size && rec->slice.is_open && rec->slice.writer.data_size >= size;
}

static bool recorder__is_switch_due(const struct recorder *rec)
{
	if (rec->switch_wanted || rec->intake.triggered || is_due(rec->switch_at))
		return true;
	/* A description that is over the size by itself must not make slice after empty slice. */
	return recorder__slice_has(rec, rec->options.switch_output.bytes) &&
	       rec->intake.samples != rec->samples_before_slice;
}

int recorder__poll(struct recorder *rec, int timeout_ms, struct error *err)
{
	int ret;

	recorder__wait(rec, timeout_ms);
	if (is_due(rec->enable_at)) {
		evlist__enable(&rec->events, true);
		rec->enable_at = 0;
	}
	ret = recorder__do_round(rec, err);
	if (recorder__slice_has(rec, rec->options.max_size)) {
		diag__note(recorder__diag(rec), "stopping at the size that --max-size sets");
		rec->done = true;
	}
	if (!ret && !rec->done && (rec->slice.is_open || rec->options.is_background) &&
	    recorder__is_switch_due(rec))
		ret = recorder__switch_slice(rec, err);
	if (ret)
		rec->done = rec->failed = true;
	return ret;
}

int recorder__finish(struct recorder *rec, struct error *err)
{
	int ret;

	rec->done = true;
	rec->wakeups++;
	evlist__for_each(event, &rec->events)
		event__enable(event, false);
	/* A terminal sends Ctrl-C to the command too, which may be ending by itself. */
	if (rec->stop_signal == SIGINT)
		workload__wait(&rec->workload, 20);
	workload__stop(&rec->workload);
	workload__wait(&rec->workload, STOP_GRACE_MS);
	ret = recorder__do_round(rec, err);
	intake__account_losses(&rec->intake);
	if (rec->goes_first)
		setpriority(PRIO_PROCESS, 0, 0);
	if (ret)
		recorder__end_slice(rec, NULL);
	else
		ret = recorder__end_slice(rec, err);
	if (!ret && !rec->failed)
		pipeline__complete(&rec->pipeline);
	return ret;
}

struct frame_dump_totals recorder__frame_dumps(const struct recorder *rec)
{
	const struct stage_context *ctx = &rec->pipeline.ctx;
	const struct frame_space *const spaces[] = {
		ctx->capture ? capture__frame_space(ctx->capture) : NULL,
		ctx->vms ? vm_table__frame_space(ctx->vms) : NULL,
	};
	struct frame_dump_totals totals = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		totals.size += spaces[i] ? spaces[i]->size : 0;
		totals.is_filling |= spaces[i] && spaces[i]->is_filling;
	}
	return totals;
}
