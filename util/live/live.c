// SPDX-License-Identifier: GPL-2.0-only
#include "live/live.h"

#include "base/clock.h"
#include "format/jit-marker.h"

#define POOL_SIZE (256 << 20)
/* A machine is replaced when it has taken in as many records again as it began with, and these. */
#define MOMENTS_SLACK 20000
/* And at this age, since it holds the dsos of processes that have ended. */
#define MAX_AGE_NS	   (30 * NSEC_PER_SEC)
#define MAX_SPARING_AGE_NS (120 * NSEC_PER_SEC)
/* A sample may come this long after the EXIT of its thread, or after newer records. */
#define STRAGGLER_GRACE_NS NSEC_PER_SEC
/* The samples that came before a mark in a pipe have all been shown this many batches later. */
#define BATCHES_PER_MARK  2
#define MAX_PIPE_DELAY_NS (5 * NSEC_PER_SEC)

/* The pieces between two marks, which the samples up to the time ->end need. */
struct old_pieces {
	struct buf records;
	u64 end;
};

static struct recording *live__recording(const struct live *live)
{
	return &live->session->recording;
}

static void live__take_piece(void *ctx, const struct jit_piece *piece)
{
	struct live *live = ctx;

	jit_piece__encode(piece, live__recording(live), &live->pieces);
}

static void live__find_held(void *ctx, const struct mmap_record *mmap, struct dso_id *id)
{
	struct live *live = ctx;
	struct held_root *root;

	held_files__find(&live->held, mmap, id);
	/* The process that maps a file first may be long gone when that is first needed. */
	root = live->is_sparing ? processes__pin_root(&live->processes, mmap->pid) : NULL;
	if (root) {
		vec__push(&live->roots, root);
		id->root = held_root__path(root);
	}
}

static void live__unpin_roots(struct live *live)
{
	vec__for_each(root, &live->roots)
		held_root__unpin(*root);
	vec__exit(&live->roots);
}

/* A pipe that does not carry the names of JIT code may be of processes that run here and now. */
static bool session__can_read_files(const struct session *session)
{
	const struct recording *recording = &session->recording;

	if (!recording->stream.following)
		return true;
	return !recording->stream.has_pieces && !session->locator.symfs && !recording->swap &&
	       session->machine.options.origin.same_boot &&
	       recording->last_time + MAX_PIPE_DELAY_NS > clock__now_ns();
}

void live__init(struct live *live, struct session *session)
{
	static const struct jit_excerpts_ops ops = { .take_piece = live__take_piece };
	struct machine_options options = session->machine.options;

	*live = (struct live){ .session = session,
			       .reads_files = session__can_read_files(session),
			       .renewed_at = clock__now_ns() };
	dso_pool__init(&live->pool, POOL_SIZE);
	jit_excerpts__init(&live->excerpts, &live->processes, &session->recording,
			   session->recording.options.diag, &ops, live);
	live->excerpts.processes.knows_runtimes = session->recording.stream.following;
	options.pool = &live->pool;
	options.find_held = live__find_held;
	options.ctx = live;
	options.live = live->reads_files || session->recording.stream.has_pieces;
	session__renew_machine(session, &options);
}

void live__spare_effort(struct live *live)
{
	live->is_sparing = live->excerpts.processes.is_sparing = true;
	/* Its machines last for minutes, and a dso keeps a deleted file on the disk. */
	live->pool.max_idle = 1;
}

void live__exit(struct live *live)
{
	live__unpin_roots(live);
	jit_excerpts__exit(&live->excerpts);
	processes__exit(&live->processes);
	census__exit(&live->census);
	dso_pool__exit(&live->pool);
	held_files__exit(&live->held);
	buf__exit(&live->pieces);
	vec__for_each(old, &live->old_pieces)
		buf__exit(&old->records);
	vec__exit(&live->old_pieces);
}

static bool record__marks_frame_dump(const struct record *record)
{
	struct mmap_record mmap;

	return record->type == PERF_RECORD_MMAP2 && !mmap_record__decode(record, &mmap) &&
	       jitdump_path__is_frame_dump(mmap.path);
}

static void live__note_record(struct live *live, const struct record *record, u64 time)
{
	const struct machine_options *options = &live->session->machine.options;

	live->now = max(live->now, time);
	if (options->live && options->origin.same_boot && !live->session->locator.symfs)
		held_files__note(&live->held, record);
	if (!live->reads_files)
		return;
	processes__note(&live->processes, record, time);
	if (!live->skips_frame_dumps || !record__marks_frame_dump(record))
		jit_processes__note(&live->excerpts.processes, record);
}

static void live__note_needs(struct live *live)
{
	const struct recording *recording = live__recording(live);
	struct record record;

	vec__for_each(chunk, &recording->chunks) {
		for (u64 position = chunk->start; position < chunk->end;
		     position += record__extent(&record)) {
			record = recording__record(recording, position);
			if (!live->needs_no_names || !live->needs_no_names(live->ctx, &record))
				jit_processes__note_needs(&live->excerpts.processes, recording,
							  &record);
		}
	}
}

static void live__hand_over(struct live *live, const struct buf *pieces)
{
	struct recording *recording = live__recording(live);
	struct record record;
	struct piece piece;

	for (struct span rest = buf__span(pieces); records__next(&rest, &record);) {
		if (piece__decode(&record, &piece))
			pieces__add(&recording->pieces, &piece, &recording->bundle);
	}
}

static u64 horizon_before(u64 time)
{
	return time - min(time, STRAGGLER_GRACE_NS);
}

/* Gives the session the excerpts that the records which it has now need. */
static void live__name_jit_code(struct live *live, enum jit_round kind)
{
	if (!live->reads_files)
		return;
	live__note_needs(live);
	if (live->is_sparing) {
		jit_excerpts__serve_sampled(&live->excerpts, live->now);
	} else {
		jit_excerpts__do_round(&live->excerpts, kind, live->now, live->horizon);
		jit_excerpts__mark_when_due(&live->excerpts, &live->pieces);
	}
	live__hand_over(live, &live->pieces);
	buf__exit(&live->pieces);
}

static void live__forget(struct live *live, u64 oldest)
{
	live->horizon = horizon_before(live->now);
	census__forget(&live->census, horizon_before(oldest));
	processes__forget(&live->processes, live->horizon);
	processes__release_roots(&live->processes);
}

/* Replaces the machine with one that knows just what the census does. */
static int live__renew(struct live *live, struct error *err)
{
	struct buf description = { 0 };
	int ret;

	held_files__sweep(&live->held);
	census__describe(&live->census, live__recording(live), &description);
	session__renew_machine(live->session, &live->session->machine.options);
	live__unpin_roots(live);
	if (live->is_sparing) {
		recording__drop_pieces(live__recording(live));
		jit_excerpts__start_over(&live->excerpts);
	}
	ret = recording__set_batch(live__recording(live), buf__span(&description), err);
	if (!ret)
		session__apply_batch(live->session);
	recording__set_batch(live__recording(live), (struct span){ 0 }, NULL);
	buf__exit(&description);
	heap__trim();
	live->fresh_moment = live->session->machine.now.moment;
	live->renewed_at = clock__now_ns();
	live->nr_machines++;
	return ret;
}

/* Returns whether it has dropped the excerpts from before the last mark. */
static bool live__drop_old_pieces(struct live *live)
{
	struct recording *recording = live__recording(live);

	if (live->nr_marks != recording->pieces.nr_marks)
		live->batches_since_mark = 0;
	live->nr_marks = recording->pieces.nr_marks;
	if (++live->batches_since_mark != BATCHES_PER_MARK || live->nr_marks < 2)
		return false;
	pieces__drop_old(&recording->pieces, &recording->bundle);
	return true;
}

static bool live__is_outgrown(const struct live *live)
{
	return live->session->machine.now.moment > 2 * live->fresh_moment + MOMENTS_SLACK ||
	       clock__now_ns() >
		       live->renewed_at + (live->is_sparing ? MAX_SPARING_AGE_NS : MAX_AGE_NS);
}

static int live__renew_when_due(struct live *live, struct error *err)
{
	return live__drop_old_pieces(live) || live__is_outgrown(live) ? live__renew(live, err) : 0;
}

static int live__set_batch(struct live *live, struct span records, struct error *err)
{
	return live__renew_when_due(live, err) ?:
		       recording__set_batch(live__recording(live), records, err);
}

/* Gives the recording all that names the JIT code in its new batch. */
static void live__note_batch(struct live *live)
{
	struct recording *recording = live__recording(live);

	live__forget(live, live->now);
	vec__for_each(item, &recording->sideband) {
		struct record record = recording__record(recording, item->value);

		live__note_record(live, &record, item->key);
	}
	live->now = max(live->now, recording->last_time);
	live__name_jit_code(live, recording->stream.ended ? JIT_ROUND_LAST : JIT_ROUND_USUAL);
	if (live->is_sparing)
		jit_excerpts__keep_up(&live->excerpts, live->now, live->horizon);
}

static void live__apply_batch(struct live *live)
{
	const struct recording *recording = live__recording(live);

	vec__for_each(item, &recording->sideband) {
		struct record record = recording__record(recording, item->value);

		census__note(&live->census, recording, &record);
	}
	session__apply_batch(live->session);
}

static void live__take_batch(struct live *live)
{
	live__note_batch(live);
	live__apply_batch(live);
}

int live__feed(struct live *live, struct span records, struct error *err)
{
	int ret = live__set_batch(live, records, err);

	if (!ret)
		live__take_batch(live);
	return ret;
}

int live__feed_batch(struct live *live, const struct batch *batch, struct error *err)
{
	int ret = live__renew_when_due(live, err) ?: batch__show(batch, live__recording(live), err);

	if (!ret)
		live__take_batch(live);
	return ret;
}

void live__note_ahead(struct live *live, const struct record *record)
{
	struct sample sample;

	if (record->type != PERF_RECORD_SAMPLE) {
		live__note_record(live, record, recording__key_of(live__recording(live), record));
	} else if (recording__decode(live__recording(live), record, &sample)) {
		struct jit_processes *processes = &live->excerpts.processes;
		struct jit_process *process =
			jit_processes__find(processes, sample.pid, sample.time);

		live->now = max(live->now, sample.time);
		/* It may remove its map when it ends. */
		if (process && !process->map)
			jit_processes__look_when_due(processes, process, live->now);
	}
}

void live__keep_up(struct live *live, u64 oldest)
{
	live->horizon = horizon_before(oldest);
	jit_excerpts__keep_up(&live->excerpts, live->now, live->horizon);
}

int live__feed_noted(struct live *live, struct span records, struct error *err)
{
	int ret = live__set_batch(live, records, err);

	if (ret)
		return ret;
	live__name_jit_code(live, JIT_ROUND_THOROUGH);
	live__apply_batch(live);
	live__forget(live, live->now);
	return 0;
}

/* The rest of the pipe is read when it has ended, and the files as they are then. */
static int live__leave_names_to_the_end(struct live *live, struct error *err)
{
	stream__hold_for_names(&live__recording(live)->stream);
	recording__drop_pieces(live__recording(live));
	live->reads_files = live->session->machine.options.live = false;
	return live__renew(live, err);
}

int live__follow_pipe(struct live *live, bool wants_names, struct error *err)
{
	struct recording *recording = live__recording(live);
	struct stream *stream = &recording->stream;
	struct span batch;
	int ret;

	if (stream->held_by_jit)
		diag__note(
			recording->options.diag,
			"%s: JIT code gets its names late, so the rest is printed when the recording ends; record with liveperf's --jit to see it at once",
			recording->path);
	/* A deferred call chain can come any time after its sample. */
	vec__for_each(evsel, &recording->evsels)
		stream->held |= wants_names && evsel__defers_callchains(evsel);
	if (wants_names)
		stream->patience = live->session->machine.options.live ? WAIT_FOR_LATE_NAMES :
									 WAIT_FOR_ALL_NAMES;
	ret = stream__next(stream, recording, &batch);
	if (ret)
		return error__set(err, ret, "%s: cannot read it: %s; a pipe needs room in $TMPDIR",
				  recording->path, strerror(-ret));
	ret = live__set_batch(live, batch, err);
	if (ret)
		return ret;
	live__note_batch(live);
	if (wants_names && live->reads_files && live->excerpts.names_are_late && !stream->ended)
		return live__leave_names_to_the_end(live, err);
	live__apply_batch(live);
	return 0;
}

void live__note(struct live *live, struct span records)
{
	const struct recording *recording = live__recording(live);
	struct record record;

	while (records__next(&records, &record)) {
		live__note_record(live, &record, recording__key_of(recording, &record));
		jit_processes__note_needs(&live->excerpts.processes, recording, &record);
	}
}

void live__retire(struct live *live, struct span records)
{
	struct record record;

	while (records__next(&records, &record))
		census__note(&live->census, live__recording(live), &record);
}

/* Functions are read as soon as they are sampled, since their file may not have them for long. */
void live__tend(struct live *live, u64 oldest)
{
	struct old_pieces *old;
	size_t size;

	live__forget(live, oldest);
	jit_excerpts__do_round(&live->excerpts, JIT_ROUND_USUAL, live->now, live->horizon);
	size = live->pieces.len;
	jit_excerpts__mark_when_due(&live->excerpts, &live->pieces);
	if (live->pieces.len > size) {
		vec__push(&live->old_pieces, (struct old_pieces){ live->pieces, live->now });
		live->pieces = (struct buf){ 0 };
	}
	old = live->old_pieces.items;
	if (live->old_pieces.nr && old->end <= oldest) {
		buf__exit(&old->records);
		memmove(old, old + 1, --live->old_pieces.nr * sizeof(*old));
	}
}

int live__look_back(struct live *live, struct span records, struct error *err)
{
	struct recording *recording = live__recording(live);
	int ret;

	recording__drop_pieces(recording);
	session__reset_totals(live->session);
	ret = live__renew(live, err);
	if (!ret)
		ret = recording__set_batch(recording, records, err);
	if (ret)
		return ret;
	jit_excerpts__do_round(&live->excerpts, JIT_ROUND_THOROUGH, live->now, live->horizon);
	vec__for_each(old, &live->old_pieces)
		live__hand_over(live, &old->records);
	live__hand_over(live, &live->pieces);
	session__apply_batch(live->session);
	return 0;
}
