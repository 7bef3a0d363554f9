// SPDX-License-Identifier: GPL-2.0-only
#include "record/open-waits.h"

#define MIN_TO_COMPACT 1024

struct open_wait {
	struct off_cpu_wait wait;
	u64 charged; /* its time up to this is in an earlier slice */
	u8 *sample;  /* NULL if the end came first */
	u32 size;
	u8 misses; /* the sweeps at which its other half was overdue */
	bool closed;
};

static u64 key_of(const struct off_cpu_wait *wait)
{
	return hash_pair(wait->start, wait->tid);
}

void open_waits__exit(struct open_waits *waits)
{
	vec__for_each(entry, &waits->entries)
		free(entry->sample);
	vec__exit(&waits->entries);
	u64map__exit(&waits->by_wait);
	waits->nr_open = 0;
}

static void open_waits__close(struct open_waits *waits, struct open_wait *entry)
{
	free(entry->sample);
	*entry = (struct open_wait){ .closed = true };
	waits->nr_open--;
}

/* It runs when most entries are closed, so each pays for one move at most. */
static void open_waits__compact(struct open_waits *waits)
{
	size_t nr = 0;

	u64map__exit(&waits->by_wait);
	vec__for_each(entry, &waits->entries) {
		if (entry->closed)
			continue;
		*u64map__slot(&waits->by_wait, key_of(&entry->wait)) = nr;
		waits->entries.items[nr++] = *entry;
	}
	waits->entries.nr = nr;
}

static struct open_wait *open_waits__find(const struct open_waits *waits,
					  const struct off_cpu_wait *wait)
{
	u32 index = u64map__get(&waits->by_wait, key_of(wait));

	return index == NO_ID || waits->entries.items[index].closed ? NULL :
								      &waits->entries.items[index];
}

static void open_waits__insert(struct open_waits *waits, struct open_wait entry)
{
	if (waits->entries.nr > 2 * waits->nr_open + MIN_TO_COMPACT)
		open_waits__compact(waits);
	*u64map__slot(&waits->by_wait, key_of(&entry.wait)) = waits->entries.nr;
	vec__push(&waits->entries, entry);
	waits->nr_open++;
}

void open_waits__add_sample(struct open_waits *waits, const struct off_cpu_wait *wait,
			    struct span sample)
{
	struct open_wait *end = open_waits__find(waits, wait);

	if (!end) {
		open_waits__insert(waits,
				   (struct open_wait){ .wait = *wait,
						       .sample = xmemdup(sample.data, sample.size),
						       .size = sample.size });
	} else if (!end->sample) {
		waits->complete(waits->ctx, sample, &end->wait);
		open_waits__close(waits, end);
	}
}

/* Completes what is left of the wait up to @end. */
static void open_waits__charge(struct open_waits *waits, struct open_wait *entry, u64 end)
{
	const struct off_cpu_wait rest = { entry->wait.tid, max(entry->wait.start, entry->charged),
					   end };

	if (end >= rest.start)
		waits->complete(waits->ctx, (struct span){ entry->sample, entry->size }, &rest);
	entry->charged = end;
}

void open_waits__add_end(struct open_waits *waits, const struct off_cpu_wait *wait)
{
	struct open_wait *start = open_waits__find(waits, wait);

	if (!start) {
		open_waits__insert(waits, (struct open_wait){ .wait = *wait });
	} else if (start->sample) {
		open_waits__charge(waits, start, wait->end);
		open_waits__close(waits, start);
	}
}

void open_waits__sweep(struct open_waits *waits)
{
	vec__for_each(entry, &waits->entries) {
		if (entry->closed)
			continue;
		if (entry->sample && waits->goes_on(waits->ctx, &entry->wait))
			entry->misses = 0;
		else if (++entry->misses > (entry->sample ? 1 : OPEN_WAITS_END_SWEEPS))
			open_waits__close(waits, entry);
	}
}

void open_waits__split(struct open_waits *waits, u64 time)
{
	vec__for_each(entry, &waits->entries) {
		if (entry->sample && waits->goes_on(waits->ctx, &entry->wait))
			open_waits__charge(waits, entry, time);
	}
}

void open_waits__cut(struct open_waits *waits, u64 time)
{
	open_waits__split(waits, time);
	vec__for_each(entry, &waits->entries) {
		if (!entry->closed && entry->charged == time)
			open_waits__close(waits, entry);
	}
}
