// SPDX-License-Identifier: GPL-2.0-only
/* The targets whose input is a jitdump or a perf map that is followed while it grows. */
#include <sys/mman.h>
#include <unistd.h>

#include "live/jit/excerpts.h"
#include "live/jit/trim.h"
#include "tests/fuzz/targets.h"

#define PID	    4200042 /* above any real one */
#define NR_STEPS    6
#define MAX_SAMPLES 32

struct follower {
	struct diag diag;
	struct recording layout;
	struct processes table;
	struct jit_excerpts excerpts;
	struct jit_source *source;
	int fd;
	struct buf excerpt;
};

static void follower__take_piece(void *ctx, const struct jit_piece *piece)
{
	struct follower *follower = ctx;

	if (!piece->is_head || !follower->excerpt.len)
		buf__add(&follower->excerpt, piece->bytes.data, piece->bytes.size);
}

/* Makes up a process that writes one file, which is empty so far. */
static void follower__add_process(struct follower *follower, bool is_dump)
{
	struct jit_processes *processes = &follower->excerpts.processes;
	struct jit_process *process;
	struct followed_file file;
	struct buf exec = { 0 };
	struct record record;
	struct stat st;

	comm_record__encode(&(struct comm_record){ PID, PID, "runtime", true },
			    follower->layout.evsels.items, &(struct sample){ .time = 1 }, &exec);
	record = record__at((const u8 *)exec.data, false);
	jit_processes__note(processes, &record);
	buf__exit(&exec);
	process = jit_processes__find(processes, PID, UINT64_MAX);
	process->is_watched = true;
	process->inner_pid = PID;
	processes->nr_watched++;
	range_set__add(&process->executable, (struct range){ 0, UINT64_MAX });

	follower->fd = memfd_create("input", MFD_CLOEXEC);
	if (fstat(follower->fd, &st))
		abort();
	followed_file__init(&file, follower->fd, &st, NULL, EMPTY_ROOT "/jit-1.dump");
	follower->source = jit_source__new(++processes->nr_sources, is_dump, &file);
	if (is_dump)
		vec__push(&process->dumps, follower->source);
	else
		process->map = follower->source;
}

static void follower__init(struct follower *follower, bool is_dump)
{
	static const struct jit_excerpts_ops ops = { .take_piece = follower__take_piece };
	const struct evsel evsel = {
		.attr = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
			  .sample_id_all = 1,
			  .use_clockid = 1,
			  .clockid = CLOCK_MONOTONIC },
	};

	*follower = (struct follower){ .diag.verbose = -1 };
	recording__init(&follower->layout, "input",
			&(struct recording_options){ .diag = &follower->diag });
	recording__add_evsel(&follower->layout, &evsel, NULL);
	jit_excerpts__init(&follower->excerpts, &follower->table, &follower->layout,
			   &follower->diag, &ops, follower);
	follower__add_process(follower, is_dump);
}

static void follower__exit(struct follower *follower)
{
	jit_excerpts__exit(&follower->excerpts);
	processes__exit(&follower->table);
	recording__close(&follower->layout);
	diag__exit(&follower->diag);
	buf__exit(&follower->excerpt);
}

static void follower__sample(struct follower *follower, const code_vec *codes)
{
	for (size_t i = codes->nr - min(codes->nr, MAX_SAMPLES); i < codes->nr; i++) {
		struct buf sample = { 0 };
		size_t start = record__begin(&sample, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
		struct record record;

		buf__u64(&sample, codes->items[i].start + codes->items[i].length / 2);
		buf__u64(&sample, id_pair(PID, PID));
		buf__u64(&sample, codes->items[i].time + 1);
		record__end(&sample, start, NULL, NULL);
		record = record__at((const u8 *)sample.data, false);
		jit_processes__note_needs(&follower->excerpts.processes, &follower->layout,
					  &record);
		buf__exit(&sample);
	}
}

/* The input comes in steps. Its size decides whether the file is emptied in one of them. */
static bool follow(struct span input, bool is_dump)
{
	struct follower follower;
	size_t dropped = 0;
	bool understood;

	follower__init(&follower, is_dump);
	for (size_t step = 1, start = 0, end; step <= NR_STEPS + 1; step++, start = end) {
		end = min(input.size * step / NR_STEPS, input.size);
		if (step == 3 && input.size % 4 == 3) {
			/* A writer that appends goes on at the start, and any other where it was.
			 */
			dropped = input.size % 8 == 3 ? start : 0;
			if (ftruncate(follower.fd, 0))
				abort();
		}
		if (end > start && pwrite(follower.fd, input.data + start, end - start,
					  (off_t)(start - dropped)) < 0)
			abort();
		follower__sample(&follower, &follower.source->index.settled);
		follower__sample(&follower, &follower.source->index.recent);
		follower.excerpts.next_upkeep = 0;
		jit_excerpts__do_round(&follower.excerpts,
				       step > NR_STEPS ? JIT_ROUND_LAST : JIT_ROUND_USUAL,
				       step << 60, (step - 1) << 60);
		jit_source__trim(follower.source);
	}
	understood = (is_dump ? fuzz_jitdump : fuzz_perf_map)(buf__span(&follower.excerpt));
	follower__exit(&follower);
	return understood;
}

bool fuzz_followed_dump(struct span input)
{
	return follow(input, true);
}

bool fuzz_followed_map(struct span input)
{
	return follow(input, false);
}
