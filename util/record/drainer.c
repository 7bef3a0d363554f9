// SPDX-License-Identifier: GPL-2.0-only
#include "record/drainer.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* The queue holds this much, or as much as the rings if that is more. */
#define MIN_QUEUE_SIZE (64 << 20)
/* Memory that is used again takes no page faults. */
#define MAX_SPARES     2
#define MAX_SPARE_SIZE (16 << 20)

static void hauls__delete(struct haul *haul)
{
	for (struct haul *next; haul; haul = next) {
		next = haul->next;
		buf__exit(&haul->records);
		vec__exit(&haul->ends);
		free(haul);
	}
}

static size_t haul__size(const struct haul *haul)
{
	return sizeof(*haul) + haul->records.cap;
}

static void haul__add_pass(struct haul *haul, struct rings *rings)
{
	vec__for_each(ring, &rings->all) {
		u64 used = ring__used(ring);

		if (!used)
			continue;
		haul->overflowing |= used + RECORD_MAX_SIZE > ring->size;
		ring__drain(ring, records__append, &haul->records);
		vec__push(&haul->ends, haul->records.len);
	}
}

/* The caller holds the lock. */
static void drainer__drain(struct drainer *drainer)
{
	struct haul *haul = drainer->spare ?: xcalloc(1, sizeof(*haul));

	drainer->spare = haul->next;
	drainer->nr_spare -= !!drainer->nr_spare;
	haul->records.len = haul->ends.nr = 0;
	*haul = (struct haul){ .records = haul->records, .ends = haul->ends };
	haul->time = evsel__now(evlist__first_evsel(drainer->events));
	haul__add_pass(haul, drainer->rings);
	haul->nr_first = haul->ends.nr;
	haul__add_pass(haul, drainer->rings);

	*(drainer->first ? &drainer->last->next : &drainer->first) = haul;
	drainer->last = haul;
	drainer->queued += haul__size(haul);
}

/* Returns false once the drainer is stopping. */
static bool drainer__drain_when_there_is_room(struct drainer *drainer)
{
	bool goes_on;

	pthread_mutex_lock(&drainer->lock);
	while (drainer->queued >= drainer->limit && !drainer->stopping)
		pthread_cond_wait(&drainer->has_room, &drainer->lock);
	goes_on = !drainer->stopping;
	if (goes_on)
		drainer__drain(drainer);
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
	hauls__delete(drainer->spare);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i] >= 0)
			close(fds[i]);
	}
	drainer->rings = NULL;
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
	drainer__drain(drainer);
	hauls = drainer->first;
	drainer->first = NULL;
	pthread_mutex_unlock(&drainer->lock);
	return hauls;
}

struct haul *drainer__finish_haul(struct drainer *drainer, struct haul *haul)
{
	struct haul *next = haul->next;

	haul->next = NULL;
	pthread_mutex_lock(&drainer->lock);
	drainer->queued -= haul__size(haul);
	if (drainer->nr_spare < MAX_SPARES && haul__size(haul) <= MAX_SPARE_SIZE) {
		drainer->nr_spare++;
		haul->next = drainer->spare;
		drainer->spare = haul;
		haul = NULL;
	}
	pthread_cond_signal(&drainer->has_room);
	pthread_mutex_unlock(&drainer->lock);
	hauls__delete(haul);
	return next;
}
