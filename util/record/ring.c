// SPDX-License-Identifier: GPL-2.0-only
#include "record/ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"

int ring__map(struct ring *ring, int fd, size_t pages)
{
	size_t page = getpagesize();
	void *start = mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (start == MAP_FAILED)
		return error__errno();
	*ring = (struct ring){ start, (const u8 *)start + page, pages * page, 0 };
	return 0;
}

void ring__unmap(struct ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->size + getpagesize());
	ring->page = NULL;
}

void ring__read(struct ring *ring, records_reader *reader, void *ctx)
{
	u64 head = ring__head(ring), position = ring->read;

	while (position != head) {
		size_t offset = position & (ring->size - 1), to_end = ring->size - offset;
		size_t size = head - position, next = 0;
		const u8 *start = ring->data + offset;

		/* Records are multiples of 8 bytes, so a header never wraps, though a body may. */
		if (size > to_end) {
			for (size = 0; size < to_end; size += next) {
				next = load_u16(start + size + 6, false);
				next = max(next, RECORD_HEADER_SIZE);
				if (next > to_end - size)
					break;
			}
		}
		if (size) {
			reader(ctx, (struct span){ start, size });
		} else {
			u8 *joined = xmalloc(next);

			size = next;
			memcpy(joined, start, to_end);
			memcpy(joined + to_end, ring->data, size - to_end);
			reader(ctx, (struct span){ joined, size });
			free(joined);
		}
		position += size;
	}
	ring->read = position;
}

bool ring__peek(const struct ring *ring, u64 position, struct buf *joined, struct record *record)
{
	size_t offset = position & (ring->size - 1), to_end = ring->size - offset;
	u64 ahead = ring__head(ring) - position;

	*record = record__at(ring->data + offset, false);
	if ((position < ring__tail(ring) && ahead > ring->size / 2) ||
	    record->size < RECORD_HEADER_SIZE || record->size > ahead)
		return false;
	if (record->size > to_end) {
		joined->len = 0;
		buf__add(joined, record->data, to_end);
		buf__add(joined, ring->data, record->size - to_end);
		record->data = (const u8 *)joined->data;
	}
	return true;
}

static u64 place_of(const struct counter *counter)
{
	return id_pair(counter->cpu, counter->cpu < 0 ? counter->tid : 0);
}

u32 rings__index(const struct rings *rings, const struct counter *counter)
{
	return u64map__get(&rings->by_place, place_of(counter));
}

void rings__exit(struct rings *rings)
{
	vec__for_each(ring, &rings->all)
		ring__unmap(ring);
	vec__exit(&rings->all);
	u64map__exit(&rings->by_place);
	*rings = (struct rings){ 0 };
}

/* The first counter in each place owns the ring there. */
static int rings__map_owners(struct rings *rings, const struct evlist *list, size_t pages,
			     u32_vec *owners)
{
	rings__exit(rings);
	rings->pages = pages;
	owners->nr = 0;
	evlist__for_each(event, list) {
		vec__for_each(counter, &event->counters) {
			int ret;

			if (counter->fd < 0 || rings__index(rings, counter) != NO_ID)
				continue;
			*u64map__slot(&rings->by_place, place_of(counter)) = rings->all.nr;
			vec__push(owners, counter->fd);
			ret = ring__map(vec__add(&rings->all), counter->fd, pages);
			if (ret)
				return ret;
		}
	}
	return 0;
}

int rings__map(struct rings *rings, const struct evlist *list, size_t pages, struct error *err)
{
	u32_vec owners = { 0 };
	int ret;

	do
		ret = rings__map_owners(rings, list, pages, &owners);
	while ((ret == -EPERM || ret == -ENOMEM) && (pages /= 2));
	if (ret == -EPERM)
		error__format(err,
			      "no locked memory is left for the sample buffers; raise ulimit -l or "
			      "kernel.perf_event_mlock_kb, or stop this user's other recordings");
	else if (ret)
		error__format(err, "cannot map the sample buffers: %s", strerror(-ret));
	evlist__for_each(event, list) {
		vec__for_each(counter, &event->counters) {
			int owner;

			if (ret || counter->fd < 0 || !owners.nr)
				continue;
			owner = owners.items[rings__index(rings, counter)];
			if (owner != counter->fd &&
			    ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, owner))
				ret = error__set(
					err, error__errno(),
					"%s cannot share a buffer with the other events: %m; record it alone",
					event->evsel.name);
		}
	}
	vec__exit(&owners);
	if (ret)
		rings__exit(rings);
	return ret;
}
