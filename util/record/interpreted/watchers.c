// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/watchers.h"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/interpreted/stack-reader.h"

/* A watcher that does not get its CPU at once gets it at a tick, which is mostly later than this.
 */
#define PROMPT_NS (300 * NSEC_PER_USEC)
/* A stack dump shows whether the thread has moved, so with one the time matters less. */
#define PROMPT_WITH_DUMP_NS NSEC_PER_MSEC
#define CATCH_UP_NS	    (50 * NSEC_PER_MSEC)
#define MAX_CPUS	    8192
#define REST_US		    500
#define STOP_NS		    NSEC_PER_SEC
/* The shortest slice of time that can be asked for. It lets a thread go first when it wakes. */
#define SLICE_NS (100 * NSEC_PER_USEC)

struct watcher {
	struct watchers *all;
	const struct ring *ring;
	int cpu; /* -1 if the ring follows a thread */
	bool is_tied;
	bool was_sampled; /* it has come across a sample of itself since it last slept */
	struct task task;
	pid_t tid;
	sem_t has_started;
	_Atomic u64 done;	     /* the position in the ring up to which all samples are read */
	u64 stuck_at;		     /* ->done when the recorder last gave up waiting, plus 1 */
	struct stack_reader *reader; /* made when it is first needed */
	struct buf joined;
};

struct watchers {
	struct watchers_setup setup;
	atomic_bool is_stopping;
	bool wakes_drainer; /* which no longer listens to the kernel itself */
	size_t nr;
	struct watcher each[];
};

/* The first version of the kernel's struct sched_attr, which older C libraries lack. */
struct schedule {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 priority;
	u64 runtime, deadline, period;
};

bool event__takes_lang_frames(const struct event *event)
{
	const struct perf_event_attr *attr = &event->evsel.attr;

	return attr->sample_period && attr->type != PERF_TYPE_TRACEPOINT &&
	       !evsel__is_dummy(&event->evsel) && !evsel__has_lbr_stack(&event->evsel) &&
	       !event__is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
}

/* A watcher's own waking would be most of the context switches of a whole CPU. */
static bool event__is_watched(const struct event *event)
{
	return event__takes_lang_frames(event) &&
	       !(event__is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
		 event->counters.nr && event->counters.items->tid < 0);
}

/* Returns 0 if the events' clock cannot be read. */
static u64 sample__age(const struct sample *sample, const struct evsel *evsel)
{
	u64 now = sample->time ? evsel__now(evsel) : 0;

	return now - min(now, sample->time);
}

/* Returns whether no record from @position on shows that a thread has run since the one before. */
static bool ring__is_quiet_from(const struct ring *ring, u64 position)
{
	for (u64 head = ring__head(ring); position < head;) {
		struct record next = record__at(ring->data + (position & (ring->size - 1)), false);

		if (next.size < RECORD_HEADER_SIZE || next.type == PERF_RECORD_SAMPLE ||
		    !record_type__tells_of_samples(next.type))
			return false;
		position += next.size;
	}
	return true;
}

static void watcher__read(struct watcher *watcher, const struct record *record, bool is_newest)
{
	const struct watchers_setup *setup = &watcher->all->setup;

	struct sample sample;
	const struct evsel *evsel = recording__decode(setup->layout, record, &sample);
	u64 age = evsel ? sample__age(&sample, evsel) : 0;

	watcher->was_sampled |= evsel && sample.tid == watcher->tid;
	if (!evsel || sample.pid <= 0 || age > READING_TOO_LATE_NS ||
	    !event__is_watched(setup->events->events.items[evsel->index]))
		return;
	watcher->reader = watcher->reader ?: stack_reader__new();
	stack_reader__read_sample(
		watcher->reader, setup->table, evsel, &sample,
		watcher->is_tied && is_newest &&
			age < (sample.stack.size ? PROMPT_WITH_DUMP_NS : PROMPT_NS),
		setup->readings);
}

static void watcher__go_through_ring(struct watcher *watcher)
{
	const struct ring *ring = watcher->ring;
	u64 position = watcher->done, head = ring__head(ring);
	struct record record;

	while (!watcher->all->is_stopping && position != head) {
		if (watcher->all->wakes_drainer && ring__used(ring) > ring->size / 4)
			drainer__wake(watcher->all->setup.drainer);
		if (!ring__peek(ring, position, &watcher->joined, &record)) {
			position = head;
		} else {
			position += record.size;
			if (record.type == PERF_RECORD_SAMPLE)
				watcher__read(watcher, &record,
					      ring__is_quiet_from(ring, position));
		}
		watcher->done = position;
	}
}

/* It stays off a CPU that the recorder was told to stay off. Its readings are then late. */
static void watcher__settle_on_cpu(struct watcher *watcher)
{
	struct schedule schedule = { .size = sizeof(schedule),
				     .nice = getpriority(PRIO_PROCESS, 0),
				     .runtime = SLICE_NS };
	size_t size = CPU_ALLOC_SIZE(MAX_CPUS);
	__autofree cpu_set_t *cpus = xcalloc(1, size);

	if (watcher->cpu >= 0 && !sched_getaffinity(0, size, cpus) &&
	    CPU_ISSET_S(watcher->cpu, size, cpus)) {
		CPU_ZERO_S(size, cpus);
		CPU_SET_S(watcher->cpu, size, cpus);
		watcher->is_tied = !sched_setaffinity(0, size, cpus);
	}
	syscall(SYS_sched_setattr, 0, &schedule, 0);
	/* With privilege, it also goes first on a CPU that others are waiting for. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

static void watcher__run(void *ctx)
{
	struct watcher *watcher = ctx;
	sigset_t signals;

	watcher->tid = gettid();
	sem_post(&watcher->has_started);
	watcher__settle_on_cpu(watcher);
	sigemptyset(&signals);
	sigaddset(&signals, SIGIO);
	while (!watcher->all->is_stopping) {
		watcher__go_through_ring(watcher);
		/* With a short enough period, its own samples would keep it awake. */
		if (watcher->was_sampled)
			usleep(REST_US);
		watcher->was_sampled = false;
		sigwaitinfo(&signals, NULL);
	}
}

static struct watcher *watchers__of(struct watchers *watchers, const struct counter *counter)
{
	return &watchers->each[rings__index(watchers->setup.drainer->rings, counter)];
}

static int watcher__listen(struct watcher *watcher, const struct counter *counter)
{
	if (!watcher->task.running) {
		int ret;

		watcher->cpu = counter->cpu;
		watcher->done = ring__tail(watcher->ring);
		sem_init(&watcher->has_started, 0, 0);
		ret = task__start_thread(&watcher->task, watcher__run, watcher);
		if (ret)
			return ret;
		while (sem_wait(&watcher->has_started))
			continue;
	}
	if (fcntl(counter->fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, watcher->tid }) ||
	    fcntl(counter->fd, F_SETFL, O_ASYNC))
		return error__errno();
	return 0;
}

/* Returns whether a watcher hears of each sample, and nothing else wants to. */
static bool evlist__is_all_watched(const struct evlist *events)
{
	evlist__for_each(event, events) {
		if (event->evsel.attr.wakeup_events ||
		    (event->evsel.attr.sample_period && !evsel__is_dummy(&event->evsel) &&
		     !event__is_watched(event)))
			return false;
	}
	return true;
}

int watchers__start(const struct watchers_setup *setup, struct watchers **result)
{
	const struct rings *rings = setup->drainer->rings;
	struct watchers *watchers =
		xcalloc(1, sizeof(*watchers) + rings->all.nr * sizeof(*watchers->each));

	*result = watchers;
	watchers->setup = *setup;
	watchers->nr = rings->all.nr;
	watchers->wakes_drainer = evlist__is_all_watched(setup->events);
	for (size_t i = 0; i < watchers->nr; i++) {
		watchers->each[i].all = watchers;
		watchers->each[i].ring = &rings->all.items[i];
	}
	evlist__for_each(event, setup->events) {
		vec__for_each(counter, &event->counters) {
			int ret = counter->fd < 0 || !event__is_watched(event) ?
					  0 :
					  watcher__listen(watchers__of(watchers, counter), counter);

			if (ret)
				return ret;
		}
	}
	/* The signal would wake the drainer as well, at each sample. */
	if (watchers->wakes_drainer)
		drainer__stop_listening(setup->drainer);
	return 0;
}

bool watchers__stop(struct watchers *watchers)
{
	bool have_ended = true;

	if (!watchers)
		return true;
	watchers->is_stopping = true;
	for (size_t i = 0; i < watchers->nr; i++) {
		if (watchers->each[i].task.running)
			pthread_kill(watchers->each[i].task.thread, SIGIO);
	}
	for (size_t i = 0; i < watchers->nr; i++) {
		struct watcher *watcher = &watchers->each[i];

		if (!task__wait_at_most(&watcher->task, STOP_NS)) {
			have_ended = false;
			continue;
		}
		if (watcher->reader)
			stack_reader__delete(watcher->reader);
		buf__exit(&watcher->joined);
	}
	if (have_ended)
		free(watchers);
	return have_ended;
}

/* Returns false too if that part is so long that a watcher had better get past it now. */
static bool ring__is_without_samples(const struct ring *ring, u64 position, u64 end)
{
	if (ring__head(ring) - position > ring->size / 8)
		return false;
	while (position < end) {
		struct record next = record__at(ring->data + (position & (ring->size - 1)), false);

		if (next.size < RECORD_HEADER_SIZE || next.type == PERF_RECORD_SAMPLE)
			return false;
		position += next.size;
	}
	return true;
}

void watchers__catch_up(struct watchers *watchers)
{
	u64 deadline = clock__now_ns() + CATCH_UP_NS;

	for (size_t i = 0; i < watchers->nr; i++) {
		struct watcher *watcher = &watchers->each[i];
		u64 drained = watcher->ring->read;

		if (!watcher->task.running || watcher->done >= drained ||
		    watcher->stuck_at == watcher->done + 1 ||
		    ring__is_without_samples(watcher->ring, watcher->done, drained))
			continue;
		/* It hears nothing of records that are no samples. */
		pthread_kill(watcher->task.thread, SIGIO);
		while (watcher->done < drained && clock__now_ns() < deadline)
			usleep(50);
		if (watcher->done < drained)
			watcher->stuck_at = watcher->done + 1;
	}
}
