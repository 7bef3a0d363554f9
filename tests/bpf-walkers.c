// SPDX-License-Identifier: GPL-2.0-only
/* The programs are tried on made-up frames of PHP in the test's own memory. None is attached. */
#include "bpf/walkers.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/php/interpreter.h"
#include "runtime/php/layout.h"
#include "tests/tests.h"

#define NR_FUNCTIONS 7
#define NR_CALLS     (WALK_MAX_DEPTH + 10)

struct made_up_function {
	struct php_function header;
	u64 instructions, nr_instructions;
	struct php_source source;
	struct php_instruction instruction;
	struct php_string name;
	char text[8];
};

struct trial {
	struct bpf_walkers *walkers;
	u32 nr_reports;
	struct walk_report report; /* the last */

	struct interpreter interpreter;
	u64 current;
	struct made_up_function functions[NR_FUNCTIONS];
	struct php_call calls[NR_CALLS];
};

static void trial__take(void *ctx, const struct walk_report *report)
{
	struct trial *trial = ctx;

	trial->nr_reports++;
	memcpy(&trial->report, report,
	       WALK_REPORT_HEAD + report->walk.nr * sizeof(struct walk_frame));
}

static void trial__make_up_frames(struct trial *trial)
{
	*(struct php_layout *)trial->interpreter.layout = (struct php_layout){
		.function_instructions = offsetof(struct made_up_function, instructions),
		.function_nr_instructions = offsetof(struct made_up_function, nr_instructions),
		.function_source = offsetof(struct made_up_function, source),
	};
	trial->interpreter.ops = &php_interpreter;
	for (u32 i = 0; i < NR_FUNCTIONS; i++) {
		struct made_up_function *function = &trial->functions[i];

		*function = (struct made_up_function){
			.header = { .type = PHP_USER_FUNCTION,
				    .flags = i % 3 ? 0 : PHP_FUNCTION_CLOSURE,
				    .name = (uintptr_t)&function->name },
			.instructions = (uintptr_t)&function->instruction,
			.nr_instructions = 1,
			.source = { (uintptr_t)&function->name, i, i + 1 },
			.instruction.line = 100 + i,
			.name = { .hash = i % 2, .length = 1 },
			.text = { (char)('a' + i) },
		};
	}
	for (u32 i = 0; i < NR_CALLS; i++) {
		const struct made_up_function *function = &trial->functions[i % NR_FUNCTIONS];

		trial->calls[i] = (struct php_call){
			.instruction = function->instructions,
			.function = (uintptr_t)function,
			.flags = i % 5 ? 0 : PHP_CALL_TOP,
			.caller = i ? (uintptr_t)&trial->calls[i - 1] : 0,
		};
	}
}

static struct trial *trial__new(void)
{
	struct trial *trial = xcalloc(1, sizeof(*trial));
	struct bpf_walkers_options options = {
		.take = trial__take, .ctx = trial, .is_trial = true, .is_verbose = true
	};
	struct error err;
	int ret = bpf_walkers__new(&options, &trial->walkers, &err);

	if (ret == -EPERM || ret == -ENOTSUP)
		test__skip("BPF programs cannot be loaded");
	if (ret || bpf_walkers__load(trial->walkers, RUNTIME_PHP, &err))
		test__fail(__FILE__, __LINE__, "%s", err.text);
	trial__make_up_frames(trial);
	return trial;
}

static void trial__delete(struct trial *trial)
{
	bpf_walkers__delete(trial->walkers);
	free(trial);
}

/* Returns the status of the report, or -1 if there is none. */
static int trial__sample(struct trial *trial)
{
	trial->nr_reports = 0;
	CHECK_EQ(bpf_walkers__try(trial->walkers), 0);
	bpf_walkers__drain(trial->walkers);
	return trial->nr_reports ? (int)trial->report.status : -1;
}

static void trial__introduce(struct trial *trial)
{
	struct walk_thread thread = { .state = (uintptr_t)&trial->current };
	struct walk_process_entry process = { .runtime = RUNTIME_PHP };

	memcpy(process.layout, trial->interpreter.layout, sizeof(process.layout));
	CHECK_EQ(trial__sample(trial), WALK_UNKNOWN_PROCESS);
	CHECK_EQ(trial->report.pid, getpid());
	CHECK_EQ(trial->report.tid, gettid());
	bpf_walkers__set_process(trial->walkers, trial->report.key, &process);
	CHECK_EQ(trial__sample(trial), WALK_UNKNOWN_THREAD);
	bpf_walkers__set_thread(trial->walkers, trial->report.key, &thread);
}

static void test_same_frames(void)
{
	static const u32 depths[] = { 0, 1, 2, 40, WALK_MAX_DEPTH, WALK_MAX_DEPTH + 1 };
	__autofree struct walk *walk = xcalloc(1, sizeof(*walk));
	struct trial *trial = trial__new();

	trial__introduce(trial);
	walk->remote = remote__new();
	walk->thread.state = (uintptr_t)&trial->current;
	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		int status = depths[i] > WALK_MAX_DEPTH ? WALK_TOO_DEEP : WALK_COMPLETE;

		trial->current = depths[i] ? (uintptr_t)&trial->calls[depths[i] - 1] : 0;
		remote__look_at(walk->remote, getpid());
		CHECK_EQ(interpreter__walk(&trial->interpreter, walk), status);
		interpreter__check(&trial->interpreter, walk);
		CHECK_EQ(walk->nr, min(depths[i], WALK_MAX_DEPTH));
		CHECK(!walk->nr || walk->frames[walk->nr - 1].check);

		CHECK_EQ(trial__sample(trial), status);
		CHECK_EQ(trial->report.walk.nr, walk->nr);
		CHECK(!memcmp(trial->report.walk.frames, walk->frames,
			      walk->nr * sizeof(*walk->frames)));
		CHECK(!trial->report.steps_missed && !trial->report.checks_missed);
	}
	remote__delete(walk->remote);
	trial__delete(trial);
}

static void test_absent_page(void)
{
	void *absent = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct trial *trial = trial__new();

	trial__introduce(trial);
	trial->current = (uintptr_t)&trial->calls[1];
	trial->functions[1].header.name = (uintptr_t)absent;
	CHECK_EQ(trial__sample(trial), WALK_COMPLETE);
	CHECK(!trial->report.steps_missed && trial->report.checks_missed);
	trial->calls[1].caller = (uintptr_t)absent;
	CHECK_EQ(trial__sample(trial), WALK_BROKEN);
	CHECK(trial->report.steps_missed);
	trial__delete(trial);
}

static void test_pause(void)
{
	struct trial *trial = trial__new();
	struct walk_process_entry process = { .paused_until = UINT64_MAX };

	CHECK_EQ(trial__sample(trial), WALK_UNKNOWN_PROCESS);
	process.code_pages = trial->report.code_pages;
	bpf_walkers__set_process(trial->walkers, trial->report.key, &process);
	CHECK_EQ(trial__sample(trial), -1);
	CHECK(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	      MAP_FAILED);
	CHECK_EQ(trial__sample(trial), WALK_UNKNOWN_PROCESS);

	process.paused_until = clock__now_ns();
	process.code_pages = trial->report.code_pages;
	bpf_walkers__set_process(trial->walkers, trial->report.key, &process);
	CHECK_EQ(trial__sample(trial), WALK_UNKNOWN_PROCESS);
	trial__delete(trial);
}

static void test_losses(void)
{
	struct trial *trial = trial__new();
	const u32 nr = 1000;

	trial__introduce(trial);
	trial->current = (uintptr_t)&trial->calls[WALK_MAX_DEPTH - 1];
	trial->nr_reports = 0;
	for (u32 i = 0; i < nr; i++)
		CHECK_EQ(bpf_walkers__try(trial->walkers), 0);
	bpf_walkers__drain(trial->walkers);
	CHECK(trial->nr_reports < nr);
	CHECK_EQ(trial->nr_reports + bpf_walkers__losses(trial->walkers), nr);
	trial__delete(trial);
}

/* The child is process 1 to itself, and has to be reported by the number that we know. */
static void test_pid_namespace(void)
{
	struct trial *trial = trial__new();
	pid_t child;
	int status;

	trial__introduce(trial);
	if (unshare(CLONE_NEWPID))
		test__skip("cannot make namespaces");
	child = fork();
	if (!child)
		_exit(getpid() != 1 || bpf_walkers__try(trial->walkers));
	CHECK(waitpid(child, &status, 0) == child && !status);
	bpf_walkers__drain(trial->walkers);
	CHECK_EQ(trial->report.status, WALK_UNKNOWN_PROCESS);
	CHECK_EQ(trial->report.pid, child);
	/* A sanitizer's last check needs a new task, which that namespace no longer takes. */
	_exit(0);
}

DEFINE_SUITE("Walkers in BPF", { "the frames of the host's walk", test_same_frames },
	     { "an absent page", test_absent_page }, { "pauses", test_pause },
	     { "losses", test_losses }, { "a pid namespace", test_pid_namespace });
