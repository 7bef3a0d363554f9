// SPDX-License-Identifier: GPL-2.0-only
#include "record/intake.h"

#include <unistd.h>

/*
 * RING_SIZE is what anybody may lock. Root takes more, to ride out a disk that stalls for a second,
 * and stack dumps need more; each within a total for all CPUs.
 */
#define RING_SIZE	  (512 << 10)
#define ROOT_RING_SIZE	  (2 << 20)
#define ROOT_RINGS_TOTAL  (64 << 20)
#define STACK_RING_SIZE	  (16 << 20)
#define SAMPLE_OVERHEAD	  256
#define SLOW_FREQUENCY	  1000
#define LARGE_DUMP	  (16 << 10)
#define STACK_RINGS_TOTAL (256 << 20)

static size_t default_ring_size(const struct stage_context *ctx)
{
	size_t size = geteuid() ? RING_SIZE : ROOT_RING_SIZE;
	size_t least = RING_SIZE, total = ROOT_RINGS_TOTAL;
	bool is_slow = ctx->options->frequency && ctx->options->frequency <= SLOW_FREQUENCY;

	if (evlist__samples(ctx->events, PERF_SAMPLE_STACK_USER)) {
		/* A sample takes room for the whole dump, however little of it is used. */
		size = (size_t)STACK_RING_SIZE *
		       (ctx->options->callchain.stack_size > LARGE_DUMP && !is_slow ? 4 : 1);
		least = ROOT_RING_SIZE;
		total = STACK_RINGS_TOTAL;
	}
	while (size > least && size * ctx->target->cpus.nr > total)
		size /= 2;
	return size;
}

static int check_room_for_dumps(const struct evlist *events, size_t ring_size, struct error *err)
{
	evlist__for_each(event, events) {
		if (evsel__has(&event->evsel, PERF_SAMPLE_STACK_USER) &&
		    event->evsel.attr.sample_stack_user + SAMPLE_OVERHEAD > ring_size)
			return error__set(
				err, -EINVAL,
				"a buffer of %zu KiB cannot hold one stack dump; raise -m or ulimit -l, or give a smaller --call-graph dwarf,SIZE",
				ring_size >> 10);
	}
	return 0;
}

int intake__init(struct intake *intake, struct pipeline *pipeline, struct error *err)
{
	const struct stage_context *ctx = &pipeline->ctx;
	const struct record_options *options = ctx->options;
	size_t page = getpagesize(), usual = max(default_ring_size(ctx) / page, 1), ring_size;
	/* With --overwrite, -m says how much is kept, and the rings only have to keep up. */
	size_t chosen = options->overwrite ? 0 : options->ring_pages;
	size_t pages = chosen ?: usual;
	int ret;

	*intake = (struct intake){ .pipeline = pipeline };
	ret = rings__map(&intake->rings, ctx->events, pages, err);
	if (ret)
		return ret;
	ring_size = intake->rings.pages * page;
	intake->kept_size =
		max((options->ring_pages ?: usual) * page * intake->rings.all.nr, RECORD_MAX_SIZE);
	ret = check_room_for_dumps(ctx->events, ring_size, err);
	if (ret)
		return ret;
	if (intake->rings.pages < pages && (chosen || ring_size < RING_SIZE))
		diag__note(
			ctx->diag,
			"buffers shrunk to %zu KiB to fit in locked memory; raise ulimit -l or kernel.perf_event_mlock_kb",
			ring_size >> 10);
	ret = drainer__start(&intake->drainer, &intake->rings, ctx->events, options->priority);
	if (ret)
		return error__set(err, ret, "cannot wait for events: %s; raise ulimit -%c",
				  strerror(-ret), ret == -EAGAIN ? 'u' : 'n');
	return 0;
}

void intake__start(struct intake *intake)
{
	const struct recording *layout = pipeline__input_layout(intake->pipeline);

	intake->lends = recording__any_event_has(layout, PERF_SAMPLE_STACK_USER) &&
			!recording__any_event_has(pipeline__output_layout(intake->pipeline),
						  PERF_SAMPLE_STACK_USER);
	if (intake->lends)
		drainer__spare_dumps(&intake->drainer, layout,
				     pipeline__needs_dumps(intake->pipeline) ? DUMPS_TRIMMED :
									       DUMPS_LEFT);
}

void intake__exit(struct intake *intake)
{
	drainer__stop(&intake->drainer);
	rounds__exit(&intake->rounds);
	rings__exit(&intake->rings);
}

static bool pipeline__is_trigger(const struct pipeline *pipeline, const struct record *sample)
{
	const struct evsel *evsel = recording__evsel(pipeline__input_layout(pipeline), sample);

	return evsel && pipeline->ctx.events->events.items[evsel->index]->switches_output;
}

static void intake__count(struct intake *intake, const struct record *record)
{
	struct cursor body = record__body(record);

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		intake->samples++;
		if (intake->pipeline->ctx.options->switch_output.triggers.nr)
			intake->triggered |= pipeline__is_trigger(intake->pipeline, record);
		break;
	case PERF_RECORD_LOST:
		intake->overflowed = true;
		intake->pipeline->ctx.losses++;
		cursor__u64(&body); /* the id */
		intake->lost += cursor__u64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		intake->lost += cursor__u64(&body);
		break;
	case PERF_RECORD_THROTTLE:
		intake->throttles++;
		break;
	default:
		break;
	}
}

static void intake__take(void *ctx, struct span records)
{
	struct intake *intake = ctx;
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);)
		intake__count(intake, &record);
	pipeline__feed(intake->pipeline, records);
}

static void intake__take_haul(struct intake *intake, const struct haul *haul)
{
	const struct recording *layout = pipeline__input_layout(intake->pipeline);
	struct stage_context *ctx = &intake->pipeline->ctx;
	u64 start = 0;

	ctx->now = max(ctx->now, max(intake->rounds.latest, haul->time));
	for (size_t i = 0; i < haul->ends.nr; start = haul->ends.items[i++]) {
		rounds__add(&intake->rounds, layout,
			    (struct span){ (const u8 *)haul->records.data + start,
					   haul->ends.items[i] - start });
		if (i < haul->nr_first)
			ctx->now = max(ctx->now, intake->rounds.latest);
	}
	intake->overflowed |= haul->overflowing;
	ctx->overflows += haul->overflowing;
	if (intake->lends)
		ctx->lent = buf__span(&haul->records);
	rounds__release(&intake->rounds, layout, ctx->now, intake__take, intake);
	ctx->lent = (struct span){ 0 };
}

void intake__drain(struct intake *intake, bool last)
{
	for (struct haul *haul = drainer__take(&intake->drainer); haul;) {
		intake__take_haul(intake, haul);
		haul = drainer__lend_haul(&intake->drainer, haul);
		if (!intake->lends)
			drainer__reclaim(&intake->drainer);
	}
	if (last)
		rounds__release(&intake->rounds, pipeline__input_layout(intake->pipeline),
				UINT64_MAX, intake__take, intake);
}

void intake__end_round(struct intake *intake)
{
	drainer__reclaim(&intake->drainer);
}

/* With PERF_FORMAT_LOST, the last value that a counter reads is its loss. */
static u64 counter__read_loss(const struct counter *counter)
{
	u64 values[5];
	ssize_t got = counter->fd < 0 ? 0 : read(counter->fd, values, sizeof(values));

	return got >= (ssize_t)sizeof(u64) ? values[got / sizeof(u64) - 1] : 0;
}

void intake__account_losses(struct intake *intake)
{
	const struct stage_context *ctx = &intake->pipeline->ctx;
	struct buf out = { 0 };
	u64 total = 0;

	evlist__for_each(event, ctx->events) {
		u64 format = event->evsel.attr.read_format;

		if (!(format & PERF_FORMAT_LOST) || format & PERF_FORMAT_GROUP)
			continue;
		vec__for_each(counter, &event->counters) {
			u64 lost = counter__read_loss(counter);
			size_t start;

			if (!lost)
				continue;
			total += lost;
			start = record__begin(&out, PERF_RECORD_LOST_SAMPLES, 0);
			buf__u64(&out, lost);
			record__end(&out, start, &event->evsel,
				    &(struct sample){ .id = counter->id });
		}
	}
	/* The ring tells of a loss only once it has room again, which it may never have had. */
	intake->lost = max(intake->lost, total);
	/* These are totals of the whole run, of which a last slice or a flight recording is the
	 * end. */
	if (!ctx->options->overwrite && !switch_options__any(&ctx->options->switch_output))
		pipeline__feed(intake->pipeline, buf__span(&out));
	buf__exit(&out);
}
