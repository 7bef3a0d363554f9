// SPDX-License-Identifier: GPL-2.0-only
#include "record/recorder.h"

#include <sched.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "event/event-groups.h"
#include "format/attr-defer.h"
#include "record/recorder-stream.h"

#define TICK_MS 100
/* Stack dumps fill a ring in a fraction of a second, so most of it is kept free for a stall. */
#define STACK_TICK_MS	20
#define HURRIED_TICK_MS 5
/* The time that a command gets to end, and to flush its jitdump, before the file is completed. */
#define STOP_GRACE_MS 2000

/*
 * RING_SIZE is what anybody may lock. Root takes more, to ride out a disk that stalls for a second,
 * and stack dumps need more; each within a total for all CPUs.
 */
#define RING_SIZE	  (512 << 10)
#define ROOT_RING_SIZE	  (2 << 20)
#define ROOT_RINGS_TOTAL  (64 << 20)
#define STACK_RING_SIZE	  (16 << 20)
#define SAMPLE_OVERHEAD	  256
#define LARGE_DUMP	  (16 << 10)
#define STACK_RINGS_TOTAL (256 << 20)

void recorder__init(struct recorder *rec, struct host *host, struct diag *diag)
{
	*rec = (struct recorder){ .host = host, .diag = diag, .tick_ms = TICK_MS, .poll_fd = -1 };
	record_options__init(&rec->options);
	evlist__init(&rec->events, host);
}

void recorder__exit(struct recorder *rec)
{
	if (rec->workload.held)
		workload__stop(&rec->workload);
	if (rec->writing)
		writer__exit(&rec->writer);
	record_file__close(&rec->file);
	vec__for_each(hook, &rec->hooks) {
		if ((*hook)->destroy)
			(*hook)->destroy(*hook);
	}
	vec__exit(&rec->hooks);
	vec__exit(&rec->triggers);
	if (rec->poll_fd >= 0)
		close(rec->poll_fd);
	rings__exit(&rec->rings);
	evlist__exit(&rec->events);
	target__exit(&rec->target);
	control__close(&rec->control);
	signal_watch__exit(&rec->signals);
	u64map__exit(&rec->event_by_id);
	u64map__exit(&rec->forked);
	vec__for_each(path, &rec->slices)
		free(*path);
	vec__exit(&rec->slices);
	vec__exit(&rec->environment);
}

void recorder__add_hook(struct recorder *rec, struct record_hook *hook)
{
	vec__push(&rec->hooks, hook);
}

bool recorder__sees_kernel(const struct recorder *rec)
{
	evlist__for_each(event, &rec->events) {
		if (!event->attr.exclude_kernel)
			return true;
	}
	return false;
}

static int recorder__configure_from(struct recorder *rec, size_t first, struct error *err)
{
	int ret = 0;

	for (size_t i = first; !ret && i < rec->events.events.nr; i++)
		ret = event__configure(rec->events.events.items[i], &rec->events, &rec->options,
				       &rec->target, err);
	return ret;
}

int recorder__add_events(struct recorder *rec, const char *text, struct error *err)
{
	return evlist__parse(&rec->events, text, err) ?:
		       recorder__configure_from(rec, rec->events.last_parsed, err);
}

static bool recorder__dumps_stacks(const struct recorder *rec)
{
	evlist__for_each(event, &rec->events) {
		if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	}
	return false;
}

/* Whether the PMU of any member ties the group of @leader to some of the CPUs. */
static bool recorder__group_is_tied(const struct recorder *rec, const struct event *leader)
{
	evlist__for_each(event, &rec->events) {
		const struct pmu *pmu = event->pmu;

		if (event->leader == leader && pmu &&
		    (pmu->uncore || (pmu->cpus && rec->host->nr_core_pmus != 1)))
			return true;
	}
	return false;
}

/* The first event reports tasks and mappings, if it has times and is on always and everywhere. */
static int recorder__choose_tracking(struct recorder *rec, struct error *err)
{
	const struct record_options *options = &rec->options;
	struct event *event = rec->events.events.items[0];

	if (options->delay_ms || options->control || options->target.cpus || event->cgroup ||
	    event->attr.inherit != options->inherit || event->no_time ||
	    recorder__group_is_tied(rec, event)) {
		int ret = recorder__add_events(rec, "dummy:u", err);

		if (ret)
			return ret;
		event = *vec__last(&rec->events.events);
		event->attr.exclude_kernel = 1;
		event->attr.exclude_user = 0;
		event->attr.enable_on_exec = target__is_command(&rec->target);
		event->system_wide = rec->target.system_wide;
	}
	event__make_tracking(event, options,
			     options->sample_address || recorder__dumps_stacks(rec));
	evlist__for_each(sampling, &rec->events) {
		if (sampling->callchain.defer)
			attr__set_defer(&event->attr, DEFER_OUTPUT, true);
	}
	return 0;
}

static int recorder__add_triggers(struct recorder *rec, const char *text, struct error *err)
{
	struct evlist *list = &rec->events;
	int ret = evlist__parse(list, text, err);

	for (size_t i = list->last_parsed; !ret && i < list->events.nr; i++)
		list->events.items[i]->switches_output = true;
	return ret;
}

/*
 * A precise event gives the address of an instruction that ran a little before the interrupt. The
 * stack is dumped as it is by then, and the two may not unwind together.
 */
static const char *recorder__default_event(const struct recorder *rec)
{
	return rec->options.callchain.mode == CALLCHAIN_DWARF ? "cycles" : "cycles:P";
}

static int recorder__prepare_events(struct recorder *rec, struct error *err)
{
	u64 read_format = 0;
	int ret = 0;

	if (!rec->events.events.nr)
		ret = evlist__parse(&rec->events, recorder__default_event(rec), err);
	if (rec->options.one_group)
		evlist__group_from(&rec->events, 0);
	evlist__lead_topdown(&rec->events);
	for (size_t i = 0; !ret && i < rec->triggers.nr; i++)
		ret = recorder__add_triggers(rec, rec->triggers.items[i], err);
	ret = ret					    ?:
		      recorder__configure_from(rec, 0, err) ?:
		      recorder__choose_tracking(rec, err)   ?:
							      recorder__run_hooks(rec, prepare, err);
	/* Readers need to tell the events apart, and want one read_format for all of them. */
	evlist__for_each(event, &rec->events) {
		read_format |= event->attr.read_format;
		if (rec->events.events.nr > 1)
			event->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	}
	evlist__for_each(event, &rec->events)
		event->attr.read_format = read_format;
	return ret;
}

static size_t recorder__default_ring_size(const struct recorder *rec)
{
	size_t size = geteuid() ? RING_SIZE : ROOT_RING_SIZE, least = RING_SIZE,
	       total = ROOT_RINGS_TOTAL;

	if (recorder__dumps_stacks(rec)) {
		/* A sample takes room for the whole dump, however little of it is used. */
		size = (size_t)STACK_RING_SIZE *
		       (rec->options.callchain.stack_size > LARGE_DUMP ? 4 : 1);
		least = ROOT_RING_SIZE;
		total = STACK_RINGS_TOTAL;
	}
	while (size > least && size * rec->target.cpus.nr > total)
		size /= 2;
	return size;
}

static int recorder__map_rings(struct recorder *rec, struct error *err)
{
	size_t page = getpagesize();
	size_t usual = max(recorder__default_ring_size(rec) / page, 1);
	/* With --overwrite, -m says how much is kept, and the rings only have to keep up. */
	size_t chosen = rec->options.overwrite ? 0 : rec->options.ring_pages,
	       pages = chosen ?: usual;
	int ret = rings__map(&rec->rings, &rec->events, pages, err);

	rec->kept_size =
		max((rec->options.ring_pages ?: usual) * page * rec->rings.all.nr, RECORD_MAX_SIZE);
	if (recorder__dumps_stacks(rec))
		rec->tick_ms = min(rec->tick_ms, STACK_TICK_MS);
	evlist__for_each(event, &rec->events) {
		if (!ret && event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
		    event->attr.sample_stack_user + SAMPLE_OVERHEAD > rec->rings.pages * page)
			return error__set(
				err, -EINVAL,
				"a buffer of %zu KiB cannot hold one stack dump; raise -m or ulimit -l, or give a smaller --call-graph dwarf,SIZE",
				rec->rings.pages * page >> 10);
	}
	if (!ret && rec->rings.pages < pages && (chosen || rec->rings.pages * page < RING_SIZE))
		diag__note(
			rec->diag,
			"buffers shrunk to %zu KiB to fit in locked memory; raise ulimit -l or kernel.perf_event_mlock_kb",
			rec->rings.pages * page >> 10);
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
	for (size_t i = 0; i < rec->events.events.nr; i++) {
		vec__for_each(counter, &rec->events.events.items[i]->counters) {
			if (ret || counter->fd < 0)
				continue;
			*u64map__slot(&rec->event_by_id, counter->id) = i;
			ret = recorder__watch(rec, counter->fd);
			rec->live_counters += counter->tid >= 0;
		}
	}
	return ret ? error__set(err, ret, "cannot wait for events: %s", strerror(-ret)) : 0;
}

static int recorder__prepare_workload(struct recorder *rec, struct error *err)
{
	const struct record_options *options = &rec->options;
	struct workload_options how = { options->command, &rec->environment,
					options->output && !strcmp(options->output, "-") };
	int ret;

	if (!options->command)
		return 0;
	ret = workload__prepare(&rec->workload, &how, &rec->signals, err);
	if (!ret && target__is_command(&rec->target))
		vec__push(&rec->target.threads,
			  (struct target_thread){ rec->workload.pid, rec->workload.pid });
	return ret;
}

/* The command is forked by now, and hooks that fork later fall back to the usual policy. */
static int recorder__raise_priority(const struct recorder *rec, struct error *err)
{
	struct sched_param param = { rec->options.priority };

	if (!param.sched_priority ||
	    !sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &param))
		return 0;
	return error__set(err, error__errno(), "-r %d: %m; %s", param.sched_priority,
			  errno == EINVAL ? "give a priority from 1 to 99" :
					    "raise ulimit -r, or run as root");
}

/* Turns on the events that neither exec nor the delay will: the tracking one, or the others. */
static void recorder__enable(struct recorder *rec, bool tracking)
{
	evlist__for_each(event, &rec->events) {
		if (event->leader == event && event->tracking == tracking &&
		    !event->attr.enable_on_exec && (tracking || !rec->options.delay_ms))
			event__enable(event, true);
	}
}

int recorder__start(struct recorder *rec, struct error *err)
{
	struct record_options *options = &rec->options;
	unsigned int flags = OPEN_CYCLES_FALLBACK | (options->clockid_given ? 0 : OPEN_ANY_CLOCK);
	int ret = record_options__settle(options, rec->host, rec->diag, err);

	ret = ret ?: target__init(&rec->target, rec->host, &options->target, options->command, err);
	if (!ret && options->control)
		ret = control__open(&rec->control, options->control, err);
	ret = ret ?: recorder__prepare_events(rec, err);
	ret = ret ?: signal_watch__init(&rec->signals, err);
	ret = ret ?: recorder__prepare_workload(rec, err);
	ret = ret ?: recorder__raise_priority(rec, err);
	ret = ret ?: evlist__open(&rec->events, &rec->target, flags, rec->diag, err);
	ret = ret ?: recorder__map_rings(rec, err);
	ret = ret ?: recorder__watch_all(rec, err);
	ret = ret ?: recorder__run_hooks(rec, start, err);
	ret = ret ?: recorder__open_slice(rec, err);
	if (ret)
		return ret;

	/* Tracking starts first, so that no mapping falls between it and the synthesis. */
	recorder__enable(rec, true);
	ret = recorder__synthesize(rec, err);
	recorder__enable(rec, false);
	ret = ret ?: workload__start(&rec->workload, err);
	if (ret) {
		recorder__finish(rec, NULL);
		return ret;
	}
	if (options->delay_ms > 0)
		rec->enable_at = clock__now_ns() + options->delay_ms * NSEC_PER_MSEC;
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

static void recorder__handle(struct recorder *rec, const struct epoll_event *event)
{
	int fd = event->data.fd;

	if (fd == rec->signals.fd) {
		recorder__take_signals(rec);
	} else if (rec->control.open && fd == rec->control.fd) {
		unsigned int flags = control__serve(&rec->control, &rec->events, rec->diag);

		rec->done |= flags & CONTROL_STOP;
		if (flags & CONTROL_HANGUP)
			epoll_ctl(rec->poll_fd, EPOLL_CTL_DEL, fd, NULL);
	} else if (event->events & (EPOLLHUP | EPOLLERR)) {
		/* Its thread has ended, and so have all that inherited from it. */
		epoll_ctl(rec->poll_fd, EPOLL_CTL_DEL, fd, NULL);
		rec->done |= rec->target.attached && !--rec->live_counters;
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

int recorder__poll(struct recorder *rec, int timeout_ms, struct error *err)
{
	const struct record_options *options = &rec->options;
	struct epoll_event events[256];
	int ready, ret;

	timeout_ms = timeout_ms < 0 ? rec->tick_ms : min(timeout_ms, rec->tick_ms);
	if (clock__now_ns() < rec->hurry_until)
		timeout_ms = min(timeout_ms, HURRIED_TICK_MS);
	ready = epoll_wait(rec->poll_fd, events, ARRAY_SIZE(events),
			   until(rec->enable_at, until(rec->switch_at, timeout_ms)));
	for (int i = 0; i < ready; i++)
		recorder__handle(rec, &events[i]);
	rec->wakeups += ready > 0 && !rec->done;
	if (is_due(rec->enable_at)) {
		evlist__enable(&rec->events, true);
		rec->enable_at = 0;
	}
	ret = recorder__round(rec, err);
	if (options->max_size && rec->writing && rec->writer.data_size >= options->max_size) {
		diag__note(rec->diag, "stopping at the size that --max-size sets");
		rec->done = true;
	}
	if (!ret && !rec->done && rec->writing &&
	    (rec->switch_wanted || is_due(rec->switch_at) ||
	     (options->switch_output.bytes && rec->slice.samples &&
	      rec->writer.data_size >= options->switch_output.bytes))) {
		rec->switch_wanted = false;
		ret = recorder__close_slice(rec, err)	     ?:
			      recorder__open_slice(rec, err) ?:
							       recorder__synthesize(rec, err);
	}
	rec->done |= ret;
	return ret;
}

int recorder__finish(struct recorder *rec, struct error *err)
{
	int ret, failed;

	rec->done = true;
	rec->wakeups++;
	evlist__for_each(event, &rec->events)
		event__enable(event, false);
	/* A terminal sends Ctrl-C to the command too, which may be ending by itself. */
	if (rec->stop_signal == SIGINT)
		workload__wait(&rec->workload, 20);
	workload__stop(&rec->workload);
	workload__wait(&rec->workload, STOP_GRACE_MS);
	ret = recorder__round(rec, err);
	recorder__account_losses(rec);
	failed = recorder__close_slice(rec, ret ? NULL : err);
	return ret ?: failed;
}
