// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/walk-trial.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "bpf/walkers.h"
#include "runtime/walk/search.h"

#define NR_RUNS 2001

struct walk_trial {
	struct found_interpreter found;
	struct walk walk; /* the host's */
	struct bpf_walkers *walkers;
	struct walk_report report; /* the last */
};

static int walk_trial__walk(struct walk_trial *trial, pid_t pid, struct error *err)
{
	struct interpreter_search *search = interpreter_search__new();
	struct interpreter *interpreter = &trial->found.interpreter;
	int ret = interpreter_search__in_process(search, pid, &trial->found, err);
	struct walk *walk = &trial->walk;

	interpreter_search__delete(search);
	if (ret == -ENOENT)
		return error__set(err, ret, "it has no interpreter");
	remote__look_at(walk->remote, pid);
	if (!ret)
		ret = interpreter->ops->verify(interpreter, walk->remote, err);
	if (ret)
		return ret;
	if (!interpreter->ops->find_thread(interpreter, walk->remote,
					   (struct inner_thread){ pid, pid }, &walk->thread))
		return error__set(err, -ENOENT, "its first thread has no frames");
	remote__look_again(walk->remote);
	interpreter__walk(interpreter, walk);
	interpreter__check(interpreter, walk);
	return 0;
}

static int walk_trial__copy_pages(struct walk_trial *trial, struct error *err)
{
	u64 size = getpagesize(), last = 0;
	struct remote_hints used;

	remote__take_hints(trial->walk.remote, &used);
	if (used.nr == REMOTE_MAX_HINTS)
		return error__set(err, -E2BIG, "its stack is too deep to copy");
	for (u32 i = 0; i < used.nr; i++) {
		u64 page = used.blocks[i] & -size;
		void *ours = (void *)(uintptr_t)page;

		if (page == last)
			continue;
		last = page;
		if (mmap(ours, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != ours)
			return error__set(err, -EEXIST, "its addresses are in use here; try again");
		remote__read(trial->walk.remote, page, ours, size);
	}
	return 0;
}

static void walk_trial__take(void *ctx, const struct walk_report *report)
{
	struct walk_trial *trial = ctx;

	memcpy(&trial->report, report,
	       WALK_REPORT_HEAD + report->walk.nr * sizeof(struct walk_frame));
}

static int compare_times(const void *left, const void *right)
{
	return compare(*(const u64 *)left, *(const u64 *)right);
}

static u64 walk_trial__time(struct walk_trial *trial)
{
	u64 times[NR_RUNS];

	for (size_t i = 0; i < NR_RUNS; i++) {
		u64 start = clock__now_ns();

		bpf_walkers__try(trial->walkers);
		times[i] = clock__now_ns() - start;
		bpf_walkers__drain(trial->walkers);
	}
	qsort(times, NR_RUNS, sizeof(*times), compare_times);
	return times[NR_RUNS / 2];
}

static int walk_trial__measure(struct walk_trial *trial, struct walk_timing *timing,
			       struct error *err)
{
	const struct bpf_walkers_options options = { .take = walk_trial__take,
						     .ctx = trial,
						     .is_trial = true };
	struct walk_process_entry entry = { .runtime = trial->found.runtime };
	const struct walk *walk = &trial->walk;
	u64 start = clock__now_ns();
	int ret = bpf_walkers__new(&options, &trial->walkers, err);

	if (!ret)
		ret = bpf_walkers__load(trial->walkers, trial->found.runtime, err);
	if (ret)
		return ret;
	*timing = (struct walk_timing){ .nr_frames = walk->nr, .load_ns = clock__now_ns() - start };

	/* The first report has our key. */
	bpf_walkers__try(trial->walkers);
	bpf_walkers__drain(trial->walkers);
	memcpy(entry.layout, walk->layout, sizeof(entry.layout));
	bpf_walkers__set_process(trial->walkers, trial->report.key, &entry);
	bpf_walkers__set_thread(trial->walkers, trial->report.key, &walk->thread);
	timing->sample_ns = walk_trial__time(trial);
	if (trial->report.walk.nr != walk->nr || trial->report.steps_missed ||
	    trial->report.checks_missed ||
	    memcmp(trial->report.walk.frames, walk->frames, walk->nr * sizeof(*walk->frames)) != 0)
		return error__set(err, -EPROTO, "BPF gives other frames than the host does");

	entry.paused_until = entry.code_pages = UINT64_MAX;
	bpf_walkers__set_process(trial->walkers, trial->report.key, &entry);
	timing->passed_over_ns = walk_trial__time(trial);
	return 0;
}

int walk_trial__run(pid_t pid, struct walk_timing *timing, struct error *err)
{
	__autofree struct walk_trial *trial = xcalloc(1, sizeof(*trial));
	int ret;

	trial->walk.remote = remote__new();
	ret = walk_trial__walk(trial, pid, err);
	if (!ret)
		ret = walk_trial__copy_pages(trial, err);
	if (!ret)
		ret = walk_trial__measure(trial, timing, err);
	bpf_walkers__delete(trial->walkers);
	remote__delete(trial->walk.remote);
	interpreter__exit(&trial->found.interpreter);
	return ret;
}
