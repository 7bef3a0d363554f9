// SPDX-License-Identifier: GPL-2.0-only
#include "record/drainer.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The queue holds this much, or as much as the rings if that is more. */
#define MIN_QUEUE_SIZE (64 << 20)
/* Memory that is used again takes no page faults. A large spare stays only while it is needed. */
#define MAX_SPARES     2
#define MAX_IDLE_SPARE (16 << 20)

static size_t haul__size(const struct haul *haul)
{
	return sizeof(*haul) + haul->records.len;
}

static bool haul__is_worth_keeping(const struct haul *haul)
{
	return haul->records.cap <= max(4 * haul->records.len, MAX_IDLE_SPARE);
}

static bool ring__is_full(const struct ring *ring)
{
	u64 used = ring__used(ring);

	return used && used + RECORD_MAX_SIZE > ring->size;
}

/* The caller holds the lock, here and in the next three. */
static void drainer__free_rings(struct drainer *drainer)
{
	drainer->with_gaps = NULL;
	vec__for_each(ring, &drainer->rings->all) {
		drainer->found_full |= ring__is_full(ring);
		ring__free_room(ring);
	}
}

static void drainer__fill_gaps(struct drainer *drainer)
{
	if (!drainer->with_gaps)
		return;
	haul__fill_gaps(drainer->with_gaps);
	drainer__free_rings(drainer);
}

static void drainer__add_pass(struct drainer *drainer, struct haul *haul,
			      enum dump_handling handling)
{
	vec__for_each(ring, &drainer->rings->all) {
		if (!ring__used(ring))
			continue;
		drainer->found_full |= ring__is_full(ring);
		haul__add_ring(haul, ring, drainer->layout, handling);
		if (!haul->gaps.nr)
			ring__free_room(ring);
	}
}

/* What the second pass finds may have to wait for the next round, so its dumps are never left. */
static void drainer__drain(struct drainer *drainer, enum dump_handling at_most)
{
	struct haul *haul = drainer->spare ?: xcalloc(1, sizeof(*haul));

	drainer->spare = haul->next;
	drainer->nr_spare -= !!drainer->nr_spare;
	drainer__fill_gaps(drainer);
	haul__clear(haul);
	haul->time = evsel__now(evlist__first_evsel(drainer->events));
	drainer__add_pass(drainer, haul, min(drainer->handling, at_most));
	haul->nr_first = haul->ends.nr;
	drainer__add_pass(drainer, haul, min(drainer->handling, DUMPS_TRIMMED));
	haul->overflowing = drainer->found_full;
	drainer->found_full = false;
	if (haul->gaps.nr)
		drainer->with_gaps = haul;

	*(drainer->first ? &drainer->last->next : &drainer->first) = haul;
	drainer->last = haul;
	drainer->queued += haul__size(haul);
}

/* Returns false once the drainer is stopping. */
static bool drainer__drain_when_there_is_room(struct drainer *drainer)
{
	bool goes_on;

	pthread_mutex_lock(&drainer->lock);
	while (drainer->queued >= drainer->limit && !drainer->stopping) {
		drainer__fill_gaps(drainer);
		pthread_cond_wait(&drainer->has_room, &drainer->lock);
	}
	goes_on = !drainer->stopping;
	if (goes_on)
		drainer__drain(drainer, DUMPS_TRIMMED);
	pthread_mutex_unlock(&drainer->lock);
	return goes_on;
}

static void drainer__run(void *ctx)
{
	struct drainer *drainer = ctx;

	for (;;) {
		struct epoll_event events[256];
		int ready = epoll_wait(drainer->poll_fd, events, ARRAY_SIZE(events), -1);
		eventfd_t wakes;

		for (int i = 0; i < ready; i++) {
			if (events[i].data.fd == drainer->wake_fd)
				eventfd_read(drainer->wake_fd, &wakes);
			/* Its thread has ended, and so have all that inherited from it. */
			if (events[i].events & (EPOLLHUP | EPOLLERR) &&
			    !epoll_ctl(drainer->poll_fd, EPOLL_CTL_DEL, events[i].data.fd, NULL))
				drainer->live_counters--;
		}
		if (!drainer__drain_when_there_is_room(drainer))
			return;
		eventfd_write(drainer->ready_fd, 1);
	}
}

static int drainer__watch(struct drainer *drainer, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	return epoll_ctl(drainer->poll_fd, EPOLL_CTL_ADD, fd, &event) ? error__errno() : 0;
}

int drainer__start(struct drainer *drainer, struct rings *rings, const struct evlist *events,
		   int priority)
{
	int ret;

	*drainer = (struct drainer){
		.ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.rings = rings,
		.events = events,
		.poll_fd = epoll_create1(EPOLL_CLOEXEC),
		.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_room = PTHREAD_COND_INITIALIZER,
		.limit = max(rings->all.nr * rings->pages * getpagesize(), MIN_QUEUE_SIZE),
	};
	if (drainer->ready_fd < 0 || drainer->poll_fd < 0 || drainer->wake_fd < 0)
		return error__errno();
	ret = drainer__watch(drainer, drainer->wake_fd);
	evlist__for_each(event, events) {
		vec__for_each(counter, &event->counters) {
			if (ret || counter->fd < 0)
				continue;
			ret = drainer__watch(drainer, counter->fd);
			drainer->live_counters += counter->tid >= 0;
		}
	}
	if (!ret)
		ret = task__start_thread(&drainer->task, drainer__run, drainer);
	if (!ret && priority)
		ret = -pthread_setschedparam(drainer->task.thread, SCHED_FIFO,
					     &(struct sched_param){ priority });
	return ret;
}

void drainer__stop(struct drainer *drainer)
{
	const int fds[] = { drainer->ready_fd, drainer->poll_fd, drainer->wake_fd };

	if (!drainer->rings)
		return;
	pthread_mutex_lock(&drainer->lock);
	drainer->stopping = true;
	pthread_cond_signal(&drainer->has_room);
	pthread_mutex_unlock(&drainer->lock);
	drainer__wake(drainer);
	task__wait(&drainer->task);

	hauls__delete(drainer->first);
	hauls__delete(drainer->lent);
	hauls__delete(drainer->spare);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
	drainer->rings = NULL;
}

void drainer__spare_dumps(struct drainer *drainer, const struct recording *layout,
			  enum dump_handling handling)
{
	pthread_mutex_lock(&drainer->lock);
	drainer->layout = layout;
	drainer->handling = handling;
	pthread_mutex_unlock(&drainer->lock);
}

void drainer__stop_listening(struct drainer *drainer)
{
	drainer->is_deaf = true;
	evlist__for_each(event, drainer->events) {
		vec__for_each(counter, &event->counters)
			epoll_ctl(drainer->poll_fd, EPOLL_CTL_DEL, counter->fd, NULL);
	}
}

void drainer__wake(struct drainer *drainer)
{
	eventfd_write(drainer->wake_fd, 1);
}

/* Asks only the first counter that had not ended, since it matters only whether all have. */
static void drainer__look_for_ends(struct drainer *drainer)
{
	for (; drainer->next_event < drainer->events->events.nr; drainer->next_event++) {
		const struct event *event = drainer->events->events.items[drainer->next_event];

		for (; drainer->next_counter < event->counters.nr; drainer->next_counter++) {
			const struct counter *counter =
				&event->counters.items[drainer->next_counter];

			if (counter->fd >= 0 && counter->tid >= 0 &&
			    poll(&(struct pollfd){ .fd = counter->fd }, 1, 0) <= 0)
				return;
		}
		drainer->next_counter = 0;
	}
	if (atomic_exchange(&drainer->live_counters, 0))
		eventfd_write(drainer->ready_fd, 1);
}

struct haul *drainer__take(struct drainer *drainer)
{
	struct haul *hauls;
	eventfd_t news;

	eventfd_read(drainer->ready_fd, &news);
	if (drainer->is_deaf)
		drainer__look_for_ends(drainer);
	pthread_mutex_lock(&drainer->lock);
	/* The drainer's thread may be waiting for room, and could then not fill any gaps. */
	drainer__drain(drainer, drainer->queued < drainer->limit ? DUMPS_LEFT : DUMPS_TRIMMED);
	hauls = drainer->first;
	drainer->first = NULL;
	pthread_mutex_unlock(&drainer->lock);
	return hauls;
}

struct haul *drainer__lend_haul(struct drainer *drainer, struct haul *haul)
{
	struct haul *next = haul->next;

	haul->next = drainer->lent;
	drainer->lent = haul;
	pthread_mutex_lock(&drainer->lock);
	drainer->queued -= haul__size(haul);
	pthread_cond_signal(&drainer->has_room);
	pthread_mutex_unlock(&drainer->lock);
	return next;
}

void drainer__reclaim(struct drainer *drainer)
{
	struct haul *unwanted = NULL;

	pthread_mutex_lock(&drainer->lock);
	while (drainer->lent) {
		struct haul *haul = drainer->lent, **list = &unwanted;

		if (haul == drainer->with_gaps)
			drainer__free_rings(drainer);
		if (drainer->nr_spare < MAX_SPARES && haul__is_worth_keeping(haul)) {
			drainer->nr_spare++;
			list = &drainer->spare;
		}
		drainer->lent = haul->next;
		haul->next = *list;
		*list = haul;
	}
	pthread_mutex_unlock(&drainer->lock);
	hauls__delete(unwanted);
}

bool drainer__find_original(const struct drainer *drainer, const struct record *sample,
			    struct record *original)
{
	const struct haul *haul = drainer->with_gaps;
	const struct gap *gap = haul ? haul__find_gap(haul, sample) : NULL;

	if (gap)
		*original = gap->original;
	return gap;
}

bool drainer__has_kept_originals(struct drainer *drainer)
{
	bool has_kept;

	/* The lock puts the caller's reads of a ring before whatever frees their room. */
	pthread_mutex_lock(&drainer->lock);
	has_kept = drainer->with_gaps;
	pthread_mutex_unlock(&drainer->lock);
	return has_kept;
}

void drainer__fetch_dumps(struct drainer *drainer)
{
	if (!drainer->with_gaps)
		return;
	pthread_mutex_lock(&drainer->lock);
	drainer__fill_gaps(drainer);
	pthread_mutex_unlock(&drainer->lock);
}
