// SPDX-License-Identifier: GPL-2.0-only
/*
 * Describes the BPF programs that are loaded, and captures those that come later.
 *
 * A program may be gone in milliseconds, and may be loaded by any process. So a thread waits on
 * dummy events of its own on every CPU, asks the kernel about each new program at once, and queues
 * the records for the recorder, whose own events then leave them out.
 */
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/parallel.h"
#include "bpf/bpf-event.h"
#include "record/slice.h"
#include "record/stages/table.h"

#define SIDE_RING_PAGES 16
/* How many of the latest programs stay for certain, where unloaded ones are forgotten. */
#define RECENT_PROGRAMS 1024

struct bpf_stage {
	struct stage stage;
	bool initialized;
	bool active; /* the kernel is sampled, and lets us look at its programs */
	struct bpf_store store;
	size_t nr_kept; /* when unloaded programs were last forgotten */
	struct evlist side;
	struct rings rings;
	struct task capturer;
	pthread_t owner;
	int stop_fd;
	pthread_mutex_t lock; /* over draining ->rings into ->queue */
	struct buf queue, out;
};

static void take_side_records(void *ctx, struct span records)
{
	struct bpf_stage *self = ctx;

	bpf_event__capture_loads(&self->store, records);
	buf__add(&self->queue, records.data, records.size);
}

/* The caller holds the lock. */
static void bpf_stage__drain(struct bpf_stage *self)
{
	vec__for_each(ring, &self->rings.all)
		ring__drain(ring, take_side_records, self);
}

static void capture_until_stopped(void *ctx)
{
	struct bpf_stage *self = ctx;
	VEC(struct pollfd) fds = { 0 };

	/* A task that gets no thread runs in its caller. Then the rounds have to do. */
	if (pthread_equal(self->owner, pthread_self()))
		return;
	vec__push(&fds, (struct pollfd){ .fd = self->stop_fd, .events = POLLIN });
	vec__for_each(counter, &self->side.events.items[0]->counters)
		vec__push(&fds, (struct pollfd){ .fd = counter->fd, .events = POLLIN });
	while (poll(fds.items, fds.nr, -1) >= 0 && !fds.items[0].revents) {
		pthread_mutex_lock(&self->lock);
		bpf_stage__drain(self);
		pthread_mutex_unlock(&self->lock);
	}
	vec__exit(&fds);
}

static int bpf_stage__init(struct stage *stage, struct evlist *events __maybe_unused,
			   struct error *err __maybe_unused)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);

	self->stop_fd = -1;
	pthread_mutex_init(&self->lock, NULL);
	bpf_store__init(&self->store);
	self->initialized = true;
	return 0;
}

static int bpf_stage__configure(struct stage *stage, struct evlist *events,
				struct error *err __maybe_unused)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);
	struct event *side;

	self->active = evlist__sees_kernel(events) && !bpf_event__check_access();
	if (!self->active)
		return 0;
	evlist__init(&self->side, stage->ctx->host);
	side = evlist__add(&self->side, "dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	side->system_wide = true;
	side->evsel.attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	side->evsel.attr.sample_id_all = side->evsel.attr.ksymbol = side->evsel.attr.bpf_event = 1;
	side->evsel.attr.watermark = side->evsel.attr.wakeup_watermark = 1;
	side->evsel.attr.use_clockid = stage->ctx->options->clockid >= 0;
	side->evsel.attr.clockid = max(stage->ctx->options->clockid, 0);
	if (evlist__open(&self->side, stage->ctx->target, 0, NULL, NULL) ||
	    rings__map(&self->rings, &self->side, SIDE_RING_PAGES, NULL))
		return 0;
	evlist__for_each(event, events)
		event->evsel.attr.ksymbol = event->evsel.attr.bpf_event = 0;
	return 0;
}

static int bpf_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);

	/* Where the kernel is not sampled, no program could have shown up anyway. */
	if (!self->active)
		diag__say(stage->ctx->diag,
			  evlist__sees_kernel(stage->ctx->events) ? DIAG_NOTE : DIAG_DEBUG,
			  "the code of BPF programs is not recorded: that takes %s",
			  bpf_event__check_access() == -ENOTSUP ? "a liveperf built with libbpf" :
								  "root, and kernel samples");
	if (!self->rings.all.nr)
		return 0;
	self->owner = pthread_self();
	self->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (self->stop_fd >= 0)
		task__start(&self->capturer, capture_until_stopped, self);
	return 0;
}

static void bpf_stage__describe(struct stage *stage)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);
	const struct evsel *first = evlist__first_evsel(stage->ctx->events);
	bool text_poke = stage->ctx->options->text_poke;
	bool images;

	self->out.len = 0;
	images = self->active && bpf_event__synthesize_programs(&self->store, first, &self->out);
	if (images || text_poke)
		bpf_event__synthesize_images(stage->ctx->host, text_poke, first, &self->out);
	stage__emit(stage, buf__span(&self->out));
}

/* Where the side events could not be opened, the recorder's own events report the loads. */
static struct span bpf_stage__process(struct stage *stage, struct span records)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);

	if (self->active && !self->rings.all.nr)
		bpf_event__capture_loads(&self->store, records);
	return records;
}

/* Adds a side event's @record to ->out, with the sample_id of the recording's own events. */
static void bpf_stage__adopt(struct bpf_stage *self, const struct record *record)
{
	const struct evsel *side = evlist__first_evsel(&self->side);
	struct sample id;
	size_t start;

	if (sample_id__decode(side, record, &id))
		return;
	id.cpu = 0; /* in place of -1, which is no index */
	start = record__begin(&self->out, record->type, record->misc);
	buf__add(&self->out, record->data + RECORD_HEADER_SIZE,
		 record->size - RECORD_HEADER_SIZE - sample_id__size(side));
	record__end(&self->out, start, evlist__first_evsel(self->stage.ctx->events), &id);
}

/* Moves all the records that there are to ->out. The caller holds the lock. */
static void bpf_stage__take_queue(struct bpf_stage *self)
{
	struct record record;

	bpf_stage__drain(self);
	self->out.len = 0;
	for (struct span rest = buf__span(&self->queue); records__next(&rest, &record);) {
		if (record.type == PERF_RECORD_KSYMBOL || record.type == PERF_RECORD_BPF_EVENT)
			bpf_stage__adopt(self, &record);
	}
	self->queue.len = 0;
}

/* A file grows with its samples anyway, and needs every program that they may be in. */
static bool keeps_every_program(const struct record_options *options)
{
	return options->output && !options->overwrite && !record_options__write_to_stdout(options);
}

static int bpf_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);

	pthread_mutex_lock(&self->lock);
	bpf_stage__take_queue(self);
	if (self->store.programs.items.nr >= self->nr_kept + RECENT_PROGRAMS &&
	    !keeps_every_program(stage->ctx->options)) {
		bpf_event__forget_unloaded(&self->store, RECENT_PROGRAMS);
		self->nr_kept = self->store.programs.items.nr;
	}
	pthread_mutex_unlock(&self->lock);
	stage__emit(stage, buf__span(&self->out));
	return 0;
}

static int bpf_stage__end_slice(struct stage *stage, struct slice *slice,
				struct error *err __maybe_unused)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);

	/* No load stays queued without its program. The next slice starts from what is loaded. */
	pthread_mutex_lock(&self->lock);
	bpf_stage__take_queue(self);
	if (slice)
		bpf_store__write(&self->store, &slice->writer);
	bpf_store__exit(&self->store);
	bpf_store__init(&self->store);
	self->nr_kept = 0;
	pthread_mutex_unlock(&self->lock);
	stage__emit(stage, buf__span(&self->out));
	return 0;
}

static void bpf_stage__exit(struct stage *stage)
{
	struct bpf_stage *self = container_of(stage, struct bpf_stage, stage);

	if (!self->initialized)
		return;
	if (self->stop_fd >= 0) {
		eventfd_write(self->stop_fd, 1);
		task__wait(&self->capturer);
		close(self->stop_fd);
	}
	rings__exit(&self->rings);
	evlist__exit(&self->side);
	bpf_store__exit(&self->store);
	buf__exit(&self->queue);
	buf__exit(&self->out);
}

static bool bpf_stage__is_wanted(const struct record_options *options)
{
	return !options->no_bpf_event;
}

const struct stage_ops bpf_event_stage = {
	.name = "bpf-event",
	.size = sizeof(struct bpf_stage),
	.is_wanted = bpf_stage__is_wanted,
	.init = bpf_stage__init,
	.configure = bpf_stage__configure,
	.start = bpf_stage__start,
	.describe = bpf_stage__describe,
	.process = bpf_stage__process,
	.end_round = bpf_stage__end_round,
	.end_slice = bpf_stage__end_slice,
	.exit = bpf_stage__exit,
};
