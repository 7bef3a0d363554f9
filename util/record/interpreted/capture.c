// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/capture.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "record/interpreted/bpf-reader.h"
#include "record/interpreted/stack-reader.h"
#include "record/interpreted/watchers.h"
#include "runtime/launch.h"

/* A sample that has not come this long after its reading was lost. */
#define READING_LIFE_NS (10 * NSEC_PER_SEC)

struct capture {
	const struct stage_context *ctx;
	const struct recording *layout;
	struct interpreted_table table;
	struct readings readings;
	struct generated_code generated;

	bool is_on;
	struct bpf_reader *bpf;
	struct error why_no_bpf; /* empty while it is in use, or has not been tried */
	struct watchers *watchers;
	struct stack_reader *reader; /* of blocked threads; made when it is first needed */
	struct u64map just_executed; /* the pids whose next mapping is their program, as keys */
	u64 next_sweep;
};

struct capture *capture__new(const struct stage_context *ctx)
{
	struct capture *capture = xcalloc(1, sizeof(*capture));

	capture->ctx = ctx;
	interpreted_table__init(&capture->table, ctx->options->interpreters, ctx->diag);
	return capture;
}

void capture__delete(struct capture *capture)
{
	if (!capture || !watchers__stop(capture->watchers) || !bpf_reader__stop(capture->bpf))
		return;
	if (capture->reader)
		stack_reader__delete(capture->reader);
	readings__exit(&capture->readings);
	interpreted_table__exit(&capture->table);
	generated_code__exit(&capture->generated);
	u64map__exit(&capture->just_executed);
	free(capture);
}

static void capture__start_watchers(struct capture *capture)
{
	const struct watchers_setup setup = { .events = capture->ctx->events,
					      .layout = capture->layout,
					      .drainer = capture->ctx->drainer,
					      .table = &capture->table,
					      .readings = &capture->readings };
	int ret;

	diag__debug(capture->ctx->diag, "the frames of interpreters are read without BPF: %s",
		    capture->why_no_bpf.text);
	ret = watchers__start(&setup, &capture->watchers);
	if (ret)
		diag__warn(
			capture->ctx->diag,
			"cannot start the threads that read interpreters' frames: %s; raise ulimit -u",
			strerror(-ret));
}

static void capture__try_bpf(struct capture *capture)
{
	if (capture->ctx->options->snapshot)
		error__format(&capture->why_no_bpf, "loading it takes longer than the stacks do");
	if (!capture->bpf && !*capture->why_no_bpf.text)
		bpf_reader__start(capture->ctx, &capture->table, &capture->readings, &capture->bpf,
				  &capture->why_no_bpf);
}

static void capture__turn_on(struct capture *capture)
{
	if (capture->is_on)
		return;
	capture->is_on = true;
	/* The events of a CPU can take a program at any time. */
	if (capture->ctx->target->system_wide)
		capture__try_bpf(capture);
	if (capture->bpf) {
		diag__debug(capture->ctx->diag, "the frames of interpreters are read with BPF");
		return;
	}
	if (!*capture->why_no_bpf.text)
		error__format(
			&capture->why_no_bpf,
			"no interpreter was expected when recording began; record it with -p");
	capture__start_watchers(capture);
}

/* A script or a tool may start an interpreter, which has to inherit the program from it. */
static bool stage_context__may_start_interpreter(const struct stage_context *ctx)
{
	const struct launch *launch = ctx->options->jit;

	return !ctx->target->system_wide && !ctx->target->attached &&
	       (!launch || launch->named == NO_RUNTIME);
}

void capture__start(struct capture *capture, const struct recording *layout)
{
	const struct stage_context *ctx = capture->ctx;

	capture->layout = layout;
	if (ctx->options->expects_interpreter || stage_context__may_start_interpreter(ctx))
		capture__try_bpf(capture);
	if (ctx->options->expects_interpreter)
		capture__turn_on(capture);
}

/* A program of any name can have an interpreter linked into it. */
static bool capture__is_interpreter(struct capture *capture, const struct mmap_record *mmap)
{
	const struct mapped_file file = mapped_file__of(mmap);

	if (path__names_interpreter(mmap->path))
		return true;
	if (u64map__get(&capture->just_executed, (u32)mmap->pid) == NO_ID)
		return false;
	u64map__remove(&capture->just_executed, (u32)mmap->pid);
	return interpreter_search__in_mapping(capture->table.common.search, &file);
}

static void capture__note_mmap(struct capture *capture, const struct mmap_record *mmap)
{
	generated_code__note_mmap(&capture->generated, mmap);
	if (!(mmap->prot & PROT_EXEC) || mmap_record__is_anonymous(mmap) ||
	    !capture__is_interpreter(capture, mmap))
		return;
	interpreted_table__note_interpreter(&capture->table, mmap->pid);
	capture__turn_on(capture);
}

static void capture__note_birth(struct capture *capture, const struct record *record, pid_t pid,
				pid_t parent)
{
	interpreted_table__note_birth(&capture->table, pid,
				      recording__key_of(capture->layout, record));
	generated_code__note_birth(&capture->generated, pid, parent);
	if (!parent && !capture->is_on)
		u64map__add(&capture->just_executed, (u32)pid);
}

void capture__note(struct capture *capture, const struct record *record)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;

	switch (record->type) {
	case PERF_RECORD_FORK:
		if (!task_record__decode(record, &task) && task.pid != task.ppid &&
		    !fork_record__is_description(record))
			capture__note_birth(capture, record, task.pid, task.ppid);
		break;
	case PERF_RECORD_COMM:
		if (!comm_record__decode(record, &comm) && comm.exec)
			capture__note_birth(capture, record, comm.pid, 0);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!mmap_record__decode(record, &mmap))
			capture__note_mmap(capture, &mmap);
		break;
	default:
		break;
	}
}

void capture__catch_up(struct capture *capture)
{
	if (capture->watchers)
		watchers__catch_up(capture->watchers);
	else if (capture->bpf && capture->is_on)
		bpf_reader__catch_up(capture->bpf);
}

static void capture__read_now(struct capture *capture, const struct evsel *evsel,
			      const struct sample *sample, bool is_prompt)
{
	if (!capture->is_on)
		return;
	capture->reader = capture->reader ?: stack_reader__new();
	stack_reader__read_sample(capture->reader, &capture->table, evsel, sample, is_prompt,
				  &capture->readings);
}

void capture__read_blocked(struct capture *capture, const struct evsel *evsel,
			   const struct sample *sample)
{
	capture__read_now(capture, evsel, sample, true);
}

struct reading *capture__read_missed(struct capture *capture, const struct evsel *evsel,
				     const struct sample *sample)
{
	/* A look at a blocked thread has no period, and has been read. */
	if (!sample->period || sample->pid <= 0)
		return NULL;
	capture__read_now(capture, evsel, sample, false);
	return readings__find(&capture->readings, sample);
}

static void capture__take_over_from_bpf(struct capture *capture)
{
	const char *failure = capture->bpf ? bpf_reader__failure(capture->bpf) : NULL;

	if (!failure || capture->watchers || !capture->is_on)
		return;
	error__format(&capture->why_no_bpf, "%s", failure);
	capture__start_watchers(capture);
}

void capture__end_round(struct capture *capture)
{
	u64 now = clock__now_ns();

	capture__take_over_from_bpf(capture);
	if (now < capture->next_sweep)
		return;
	capture->next_sweep = now + stage_context__sweep_period(capture->ctx);
	/* A report that could wait needs its process, which may have ended by now. */
	capture__catch_up(capture);
	readings__expire(&capture->readings, now - min(now, READING_LIFE_NS));
	generated_code__sweep(&capture->generated);
	interpreted_table__sweep(&capture->table);
}

bool capture__is_on(const struct capture *capture)
{
	return capture->is_on;
}

const char *capture__why_no_bpf(const struct capture *capture)
{
	return *capture->why_no_bpf.text ? capture->why_no_bpf.text : NULL;
}

u64 capture__losses(const struct capture *capture)
{
	return capture->bpf ? bpf_reader__losses(capture->bpf) : 0;
}

struct reading *stage__find_reading(const struct stage *stage, const struct record *record,
				    struct sample *sample, const struct evsel **evsel)
{
	struct capture *capture = stage->ctx->capture;

	if (record->type != PERF_RECORD_SAMPLE || !capture || !capture->is_on)
		return NULL;
	*evsel = recording__decode(stage->layout, record, sample);
	return *evsel ? readings__find(&capture->readings, sample) : NULL;
}

const struct frame_space *capture__frame_space(const struct capture *capture)
{
	return &capture->table.common.space;
}

struct readings *capture__readings(struct capture *capture)
{
	return &capture->readings;
}

struct generated_code *capture__generated_code(struct capture *capture)
{
	return &capture->generated;
}
