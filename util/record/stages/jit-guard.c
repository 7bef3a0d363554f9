// SPDX-License-Identifier: GPL-2.0-only
/* Says, once for each kind, what the guard of record --jit left out inside the command. */
#include "base/str.h"
#include "format/sideband.h"
#include "record/jit-switches.h"
#include "record/stages/table.h"

static const struct {
	enum runtime runtime; /* NR_RUNTIMES if it may be any */
	bool is_certain;      /* it comes from that runtime, and not from whatever may start it */
	const char *text;
} reports[NR_GUARD_REPORTS] = {
	[GUARD_NODE_UNWRITABLE] = { RUNTIME_NODE, true,
				    "nothing is switched on: it would fail or log to standard output, since /tmp or its working directory is not writable" },
	[GUARD_NODE_REFUSES] = { RUNTIME_NODE, true,
				 "nothing is switched on: with --jitless or a snapshot it might refuse to start" },
	[GUARD_NODE_ENV_FILE] = { RUNTIME_NODE, true,
				  "nothing is switched on: that would override NODE_OPTIONS in its --env-file; set that variable outside the file" },
	[GUARD_NODE_OLD] = { RUNTIME_NODE, true,
			     "only compiled functions have names: this version refuses a switch in NODE_OPTIONS; run 'node --interpreted-frames-native-stack' for the rest" },
	[GUARD_NODE_TOO_OLD] = { RUNTIME_NODE, true,
				 "nothing is switched on: this version refuses the switches in NODE_OPTIONS; run 'node --perf-basic-prof' for names" },
	[GUARD_NODE_NOEXEC] = { RUNTIME_NODE, true,
				"nothing is switched on: it would abort, since its jitdump is on a noexec mount and /proc is missing; run 'node --perf-basic-prof' for names" },
	[GUARD_JVM_ARCHIVES] = { RUNTIME_JVM, true,
				 "names come from a perf map, without lines: it takes no agent while it archives classes" },
	[GUARD_JVM_USERS_OWN] = { RUNTIME_JVM, true, NULL },
	[GUARD_PYTHON_JIT] = { RUNTIME_PYTHON, true,
			       "nothing is switched on: that would turn off the JIT that PYTHON_JIT=1 asks for" },
	[GUARD_PYTHON_ISOLATED] = { RUNTIME_PYTHON, true,
				    "nothing is switched on: with -I or -E it ignores the environment; add -X perf" },
	[GUARD_NODE_USERS_OWN] = { RUNTIME_NODE, true, NULL },
	[GUARD_ERLANG_NO_JIT] = { RUNTIME_ERLANG, true,
				  "nothing is switched on: an emulator without the JIT would refuse to start" },
	[GUARD_ERLANG_NO_CODE] = { RUNTIME_ERLANG, true,
				   "nothing is switched on: it would abort, since +JPperf needs memory that is both writable and executable, which is forbidden to it" },
	[GUARD_PYTHON_NO_CODE] = { RUNTIME_PYTHON, true,
				   "nothing is switched on: it would fail to start, since names need memory to be made executable, which is forbidden to it" },
	[GUARD_DUMP_UNMARKED] = { NR_RUNTIMES, true,
				  "a jitdump is left out: it is on a noexec mount, under a path of over 200 bytes; have it written to a shorter one" },
	[GUARD_HIDDEN] = { RUNTIME_JVM, false,
			   "names come from a perf map, without lines: the agent is out of reach in another root directory or for another user" },
	[GUARD_HIDDEN_UNWRITABLE] = { RUNTIME_NODE, false,
				      "nothing is switched on in another root directory or for another user, where /tmp or the working directory is not writable, or the latter is mounted noexec" },
};

struct jit_guard_stage {
	struct stage stage;
	u32 seen; /* a bit for each report */
};

const char *guard_report__text(enum guard_report report)
{
	return reports[report].text;
}

static void jit_guard_stage__hear(struct jit_guard_stage *self, struct diag *diag, s32 pid,
				  u32 report)
{
	if (report >= NR_GUARD_REPORTS || self->seen & BIT(report))
		return;
	self->seen |= BIT(report);
	if (!reports[report].text)
		self->stage.ctx->options->jit->users_own |= BIT(reports[report].runtime);
	else if (reports[report].runtime == NR_RUNTIMES)
		diag__note(diag, "--jit: in process %d, %s", pid, reports[report].text);
	else if (reports[report].is_certain)
		diag__note(diag, "--jit: for %s in process %d, %s",
			   runtime__name(reports[report].runtime), pid, reports[report].text);
	else
		jit_switches__leave_out(self->stage.ctx->options->jit, diag,
					reports[report].runtime, reports[report].text);
}

static struct span jit_guard_stage__process(struct stage *stage, struct span records)
{
	struct jit_guard_stage *self = container_of(stage, struct jit_guard_stage, stage);
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		struct mmap_record mmap;

		if (record.type == PERF_RECORD_MMAP2 && !mmap_record__decode(&record, &mmap) &&
		    str__starts(mmap.path, GUARD_REPORT_PATH))
			jit_guard_stage__hear(self, stage->ctx->diag, mmap.pid,
					      mmap.path[strlen(GUARD_REPORT_PATH)] - 'a');
	}
	return records;
}

static bool jit_guard_stage__is_wanted(const struct record_options *options)
{
	return options->jit;
}

const struct stage_ops jit_guard_stage = {
	.name = "jit-guard",
	.size = sizeof(struct jit_guard_stage),
	.is_wanted = jit_guard_stage__is_wanted,
	.process = jit_guard_stage__process,
};
