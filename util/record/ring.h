/* SPDX-License-Identifier: GPL-2.0-only */
/* The buffers that the kernel writes records to. Each is drained by one thread at a time. */
#ifndef LIVEPERF_RECORD_RING_H
#define LIVEPERF_RECORD_RING_H

#include "base/buf.h"
#include "event/evlist.h"
#include "format/rounds.h"
#include "format/sample.h"

struct ring {
	struct perf_event_mmap_page *page;
	const u8 *data;
	size_t size;	  /* a power of two */
	_Atomic u64 read; /* the first position that has not been read */
};

int ring__map(struct ring *ring, int fd, size_t pages);
void ring__unmap(struct ring *ring);

/* Positions count the bytes that have ever been written. The tail is the first that is not free. */
static inline u64 ring__head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static inline u64 ring__tail(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_tail, __ATOMIC_ACQUIRE);
}

static inline u64 ring__used(const struct ring *ring)
{
	u64 tail = ring__tail(ring);

	return ring__head(ring) - tail;
}

/*
 * For any thread: finds the record at @position, which is before the head, drained or not. One that
 * wraps around is put together in @joined. Returns false if the kernel may be writing over it.
 */
bool ring__peek(const struct ring *ring, u64 position, struct buf *joined, struct record *record);

/* Gives @reader what has arrived, as runs of whole records, in place unless one wraps around. */
void ring__read(struct ring *ring, records_reader *reader, void *ctx);

/* Lets the kernel write over what has been read. */
static inline void ring__free_room(struct ring *ring)
{
	__atomic_store_n(&ring->page->data_tail, ring->read, __ATOMIC_RELEASE);
}

static inline void ring__drain(struct ring *ring, records_reader *reader, void *ctx)
{
	ring__read(ring, reader, ctx);
	ring__free_room(ring);
}

/* One ring for each CPU, or for each thread where counters follow threads. Zeroed, it is empty. */
struct rings {
	VEC(struct ring) all;
	struct u64map by_place;
	size_t pages;
};

/* Sends every counter of @list to its ring, of @pages or as many as may be locked in memory. */
int rings__map(struct rings *rings, const struct evlist *list, size_t pages, struct error *err);
void rings__exit(struct rings *rings);
/* The index of the ring that @counter writes to. */
u32 rings__index(const struct rings *rings, const struct counter *counter);

#endif
