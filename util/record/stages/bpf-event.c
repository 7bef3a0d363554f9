// SPDX-License-Identifier: GPL-2.0-only
/*
 * BPF programs: synthesizes those that are loaded, and captures those that come later.
 *
 * A program may be gone in milliseconds, and may be loaded by any process. So a thread waits on
 * dummy events of its own on every CPU, asks the kernel about each new program at once, and queues
 * the records for the recorder, whose own events then leave them out.
 */
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "bpf/bpf-query.h"
#include "host/kernel-layout.h"
#include "record/hooks.h"
#include "record/synthesize.h"

#define SIDE_RING_PAGES 16
/* What follows each of the side events' records: the thread and the time. */
#define SIDE_TRAILER (2 * sizeof(u64))

struct bpf_hook {
	struct record_hook hook;
	bool active;
	struct bpf_store store;
	struct evlist side;
	struct rings rings;
	struct task capturer;
	pthread_t owner;
	int stop_fd;
	pthread_mutex_t lock; /* over draining ->rings into ->queue */
	struct buf queue, out;
};

static void bpf_hook__capture(struct bpf_hook *self, struct span records)
{
	struct perf_event_header header;
	struct span record;

	while (records__next(&records, &header, &record)) {
		if (header.type == PERF_RECORD_BPF_EVENT && record.size >= 16 &&
		    load_u16(record.data + 8, false) == PERF_BPF_EVENT_PROG_LOAD)
			bpf_store__capture(&self->store, load_u32(record.data + 12, false));
	}
}

static void take_side_records(void *ctx, struct span records)
{
	struct bpf_hook *self = ctx;

	bpf_hook__capture(self, records);
	buf__add(&self->queue, records.data, records.size);
}

/* Hands the queue over to @taken, unless that is NULL. */
static void bpf_hook__drain(struct bpf_hook *self, struct buf *taken)
{
	pthread_mutex_lock(&self->lock);
	vec__for_each(ring, &self->rings.all)
		ring__drain(ring, take_side_records, self);
	if (taken) {
		*taken = self->queue;
		self->queue = (struct buf){ 0 };
	}
	pthread_mutex_unlock(&self->lock);
}

static void capture_until_stopped(void *ctx)
{
	struct bpf_hook *self = ctx;
	VEC(struct pollfd) fds = { 0 };

	/* A task that gets no thread runs in its caller. Then the rounds have to do. */
	if (pthread_equal(self->owner, pthread_self()))
		return;
	vec__push(&fds, (struct pollfd){ .fd = self->stop_fd, .events = POLLIN });
	vec__for_each(counter, &self->side.events.items[0]->counters)
		vec__push(&fds, (struct pollfd){ .fd = counter->fd, .events = POLLIN });
	while (poll(fds.items, fds.nr, -1) >= 0 && !fds.items[0].revents)
		bpf_hook__drain(self, NULL);
	vec__exit(&fds);
}

static int bpf_hook__prepare(struct record_hook *hook, struct recorder *rec,
			     struct error *err __maybe_unused)
{
	struct bpf_hook *self = container_of(hook, struct bpf_hook, hook);
	struct event *side;
	u32 id = 0;
	int ret = bpf__next_program(&id);

	self->active = recorder__sees_kernel(rec) && (!ret || ret == -ENOENT);
	if (!self->active)
		return 0;
	evlist__init(&self->side, rec->host);
	side = evlist__add(&self->side, "dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	side->system_wide = true;
	side->attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	side->attr.sample_id_all = side->attr.ksymbol = side->attr.bpf_event = 1;
	side->attr.watermark = side->attr.wakeup_watermark = 1;
	side->attr.use_clockid = rec->options.clockid >= 0;
	side->attr.clockid = max(rec->options.clockid, 0);
	if (evlist__open(&self->side, &rec->target, 0, NULL, NULL) ||
	    rings__map(&self->rings, &self->side, SIDE_RING_PAGES, NULL))
		return 0;
	evlist__for_each(event, &rec->events)
		event->attr.ksymbol = event->attr.bpf_event = 0;
	return 0;
}

static int bpf_hook__start(struct record_hook *hook, struct recorder *rec,
			   struct error *err __maybe_unused)
{
	struct bpf_hook *self = container_of(hook, struct bpf_hook, hook);

	/* Where the kernel is not sampled, no program could have shown up anyway. */
	if (!self->active)
		diag__say(
			rec->diag, recorder__sees_kernel(rec) ? DIAG_NOTE : DIAG_DEBUG,
			"the code of BPF programs is not recorded: that takes root, and kernel samples");
	if (!self->rings.all.nr)
		return 0;
	self->owner = pthread_self();
	self->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (self->stop_fd >= 0)
		task__start(&self->capturer, capture_until_stopped, self);
	return 0;
}

static size_t open_ksymbol(struct buf *out, u64 address, u32 size, u16 type)
{
	size_t start = synthesize__open(out, PERF_RECORD_KSYMBOL, 0);

	buf__u64(out, address);
	buf__u32(out, size);
	buf__u16(out, type);
	buf__u16(out, 0);
	return start;
}

static void bpf_hook__synthesize(struct bpf_hook *self, const struct evlist *list,
				 const struct bpf_program_info *program)
{
	const struct bpf_prog_info *info = &program->info;
	struct buf *out = &self->out;
	struct bpf_function function;
	size_t start;

	for (u32 i = 0; bpf_store__function(&self->store, program, i, &function); i++) {
		start = open_ksymbol(out, function.addr, function.size,
				     PERF_RECORD_KSYMBOL_TYPE_BPF);
		bpf_function__add_name(&function, out);
		buf__putc(out, '\0');
		synthesize__close_at(out, start, list, 0);
	}
	start = synthesize__open(out, PERF_RECORD_BPF_EVENT, 0);
	buf__u16(out, PERF_BPF_EVENT_PROG_LOAD);
	buf__u16(out, 0);
	buf__u32(out, info->id);
	buf__add(out, info->tag, BPF_TAG_SIZE);
	synthesize__close_at(out, start, list, 0);
}

/* Trampolines, dispatchers, and ftrace's and kprobes' pages are known only to kallsyms. */
static void bpf_hook__synthesize_images(struct bpf_hook *self, const struct recorder *rec)
{
	__autofree char *path = xasprintf("%s/kallsyms", rec->host->procfs);
	__autofree char *line = NULL;
	FILE *stream = fopen(path, "re");
	struct kernel_symbol symbol;
	size_t size = 0, start;

	if (!stream)
		return;
	while (getline(&line, &size, stream) > 0) {
		bool image;

		if (!strchr(line, '[') || !kernel_symbol__parse(line, &symbol) || !symbol.owner ||
		    !symbol.address)
			continue;
		image = !strcmp(symbol.owner, "[bpf]") && !str__starts(symbol.name, "bpf_prog_");
		if (!image &&
		    !(rec->options.text_poke && str__starts(symbol.owner, "[__builtin__")))
			continue;
		start = open_ksymbol(
			&self->out, symbol.address, getpagesize() - symbol.address % getpagesize(),
			image ? PERF_RECORD_KSYMBOL_TYPE_BPF : PERF_RECORD_KSYMBOL_TYPE_OOL);
		buf__add(&self->out, symbol.name, strlen(symbol.name) + 1);
		synthesize__close_at(&self->out, start, &rec->events, 0);
	}
	fclose(stream); /* NOLINT(clang-analyzer-unix.Malloc): __autofree */
}

static bool may_have_image(u32 type)
{
	return type == BPF_PROG_TYPE_TRACING || type == BPF_PROG_TYPE_LSM ||
	       type == BPF_PROG_TYPE_EXT || type == BPF_PROG_TYPE_STRUCT_OPS ||
	       type == BPF_PROG_TYPE_XDP;
}

static int bpf_hook__begin(struct record_hook *hook, struct recorder *rec,
			   struct error *err __maybe_unused)
{
	struct bpf_hook *self = container_of(hook, struct bpf_hook, hook);
	bool images = rec->options.text_poke;

	self->out.len = 0;
	for (u32 id = 0; self->active && !bpf__next_program(&id);) {
		const struct bpf_program_info *program = bpf_store__capture(&self->store, id);

		if (program) {
			bpf_hook__synthesize(self, &rec->events, program);
			images |= may_have_image(program->info.type);
		}
	}
	if (images)
		bpf_hook__synthesize_images(self, rec);
	recorder__emit(rec, buf__span(&self->out));
	return 0;
}

static void bpf_hook__records(struct record_hook *hook, struct recorder *rec __maybe_unused,
			      struct span *records)
{
	struct bpf_hook *self = container_of(hook, struct bpf_hook, hook);

	if (self->active && !self->rings.all.nr)
		bpf_hook__capture(self, *records);
}

static int bpf_hook__round(struct record_hook *hook, struct recorder *rec,
			   struct error *err __maybe_unused)
{
	struct bpf_hook *self = container_of(hook, struct bpf_hook, hook);
	struct perf_event_header header;
	struct span record;
	struct buf taken;

	bpf_hook__drain(self, &taken);
	self->out.len = 0;
	for (struct span rest = buf__span(&taken); records__next(&rest, &header, &record);) {
		struct sample_id id = { 0 };
		const u8 *trailer;
		size_t start;

		if (header.type != PERF_RECORD_KSYMBOL && header.type != PERF_RECORD_BPF_EVENT)
			continue;
		trailer = record.data + record.size - SIDE_TRAILER;
		id.pid = load_u32(trailer, false);
		id.tid = load_u32(trailer + 4, false);
		id.time = load_u64(trailer + 8, false);
		start = synthesize__open(&self->out, header.type, header.misc);
		buf__add(&self->out, record.data + sizeof(header),
			 record.size - sizeof(header) - SIDE_TRAILER);
		synthesize__close(&self->out, start, rec->events.events.items[0], &id);
	}
	buf__exit(&taken);
	recorder__emit(rec, buf__span(&self->out));
	return 0;
}

static int bpf_hook__finish(struct record_hook *hook, struct recorder *rec,
			    struct error *err __maybe_unused)
{
	struct bpf_hook *self = container_of(hook, struct bpf_hook, hook);

	/* The next slice starts from what is loaded then. */
	pthread_mutex_lock(&self->lock);
	if (rec->writing)
		bpf_store__write(&self->store, &rec->writer);
	if (!self->queue.len) {
		bpf_store__exit(&self->store);
		bpf_store__init(&self->store);
	}
	pthread_mutex_unlock(&self->lock);
	return 0;
}

static void bpf_hook__destroy(struct record_hook *hook)
{
	struct bpf_hook *self = container_of(hook, struct bpf_hook, hook);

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
	free(self);
}

struct record_hook *bpf_event_hook__new(void)
{
	struct bpf_hook *self = xcalloc(1, sizeof(*self));

	self->hook = (struct record_hook){ bpf_hook__prepare, bpf_hook__start, bpf_hook__begin,
					   bpf_hook__records, bpf_hook__round, bpf_hook__finish,
					   bpf_hook__destroy };
	self->stop_fd = -1;
	pthread_mutex_init(&self->lock, NULL);
	bpf_store__init(&self->store);
	return &self->hook;
}

struct bpf_store *bpf_event_hook__store(struct record_hook *hook)
{
	return &container_of(hook, struct bpf_hook, hook)->store;
}
