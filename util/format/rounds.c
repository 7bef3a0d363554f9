// SPDX-License-Identifier: GPL-2.0-only
#include "format/rounds.h"

#include "format/recording.h"

struct release {
	struct rounds *rounds;
	const struct recording *layout;
	records_reader *reader;
	void *ctx;
	u32_vec begun; /* the runs whose time has come and that have records left, ascending */
};

void records__append(void *buf, struct span records)
{
	buf__add(buf, records.data, records.size);
}

void rounds__exit(struct rounds *rounds)
{
	vec__exit(&rounds->runs);
	buf__exit(&rounds->held);
}

void rounds__add(struct rounds *rounds, const struct recording *layout, struct span records)
{
	struct run *run = NULL;
	u64 previous = 0;

	for (size_t at = 0, size; at < records.size; at += size) {
		struct record record = record__at(records.data + at, layout->swap);
		bool is_sideband = !record_type__tells_of_samples(record.type);
		u64 time = recording__key_of(layout, &record);

		/* A record of the kernel's that has no time stays behind the one before it. */
		if (record.type < RECORD_USER_TYPE_START)
			previous = time = time ?: previous;
		size = record__extent(&record);
		if (!run || is_sideband || run->is_sideband || time < run->last) {
			run = vec__add(&rounds->runs);
			*run = (struct run){ .records.data = record.data,
					     .first = time,
					     .is_sideband = is_sideband };
		}
		run->records.size += size;
		run->last = time;
		rounds->latest = max(rounds->latest, time);
	}
}

/* Passes on the records of @run up to the time @limit. */
static void release__take(struct release *release, struct run *run, u64 limit)
{
	size_t size = run->last <= limit ? run->records.size : 0;

	while (size < run->records.size) {
		struct record record = record__at(run->records.data + size, release->layout->swap);

		run->first = max(run->first, recording__key_of(release->layout, &record));
		if (run->first > limit)
			break;
		size += record.size;
	}
	if (!size)
		return;
	release->reader(release->ctx, (struct span){ run->records.data, size });
	run->records = (struct span){ run->records.data + size, run->records.size - size };
}

/* Passes on all that comes before the run at @index, whose time is @time. */
static void release__catch_up(struct release *release, u64 time, size_t index)
{
	size_t kept = 0;

	vec__for_each(begun, &release->begun) {
		struct run *run = &release->rounds->runs.items[*begun];

		if (*begun < index || run->first < time)
			release__take(release, run, *begun < index ? time : time - 1);
		if (run->records.size)
			release->begun.items[kept++] = *begun;
	}
	release->begun.nr = kept;
}

static void release__begin_run(struct release *release, u32 index)
{
	size_t at = release->begun.nr;

	vec__add(&release->begun);
	for (; at && release->begun.items[at - 1] > index; at--)
		release->begun.items[at] = release->begun.items[at - 1];
	release->begun.items[at] = index;
}

static void rounds__hold_rest(struct rounds *rounds)
{
	struct buf held = { 0 };
	size_t kept = 0, at = 0;

	vec__for_each(run, &rounds->runs) {
		buf__add(&held, run->records.data, run->records.size);
		if (run->records.size)
			rounds->runs.items[kept++] = *run;
	}
	rounds->runs.nr = kept;
	vec__for_each(run, &rounds->runs) {
		run->records.data = (const u8 *)held.data + at;
		at += run->records.size;
	}
	buf__exit(&rounds->held);
	rounds->held = held;
}

void rounds__release(struct rounds *rounds, const struct recording *layout, u64 limit,
		     records_reader *reader, void *ctx)
{
	struct release release = { rounds, layout, reader, ctx, { 0 } };
	VEC(struct keyed) order = { 0 };

	for (size_t i = 0; i < rounds->runs.nr; i++) {
		if (rounds->runs.items[i].first <= limit)
			vec__push(&order, (struct keyed){ rounds->runs.items[i].first, i });
	}
	keyed__sort(order.items, order.nr);
	vec__for_each(item, &order) {
		struct run *run = &rounds->runs.items[item->value];

		if (run->is_sideband) {
			release__catch_up(&release, item->key, item->value);
			release__take(&release, run, item->key);
		} else {
			release__begin_run(&release, item->value);
		}
	}
	release__catch_up(&release, limit, rounds->runs.nr);
	rounds__hold_rest(rounds);
	vec__exit(&release.begun);
	vec__exit(&order);
}
