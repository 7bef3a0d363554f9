// SPDX-License-Identifier: GPL-2.0-only
/* record --jit on processes that are running: each is made to name its code, or advice is given. */
#include "record/stages/table.h"
#include "runtime/detect.h"
#include "runtime/vm/search.h"

static bool is_read_from_outside(pid_t pid, const struct stage_context *ctx)
{
	struct vm_search *search = ctx->options->vms;
	enum runtime runtime;
	struct error err;
	int ret = search ? vm_search__try(search, pid, &runtime, &err) : -ENOENT;

	if (ret && ret != -ENOENT)
		vm_search__tell(search, pid, runtime, err.text, ctx->diag);
	return !ret;
}

static bool could_be_read(pid_t pid)
{
	struct vm_search *search = vm_search__new();
	enum runtime runtime;
	struct error err;
	int ret = vm_search__try(search, pid, &runtime, &err);

	vm_search__delete(search);
	return !ret;
}

static void prepare_process(pid_t pid, const struct stage_context *ctx)
{
	struct diag *diag = ctx->diag;
	const struct runtime_ops *ops;
	bool has_dump;
	runtime_set runtimes = runtimes__of_process(pid, &has_dump);

	if (!runtimes || !process__exists(pid))
		return;
	ops = runtime__ops(runtime_set__first(runtimes));
	if (ops->interpreter && record_options__want_lang_frames(ctx->options))
		return;
	if (ops->vm && is_read_from_outside(pid, ctx))
		return;
	if (has_dump)
		diag__debug(diag, "--jit: process %d writes a jitdump already", pid);
	else if (ops->attach)
		ops->attach(pid, diag);
	else if (process__has_perf_map(pid))
		diag__debug(diag, "--jit: process %d writes a perf map already", pid);
	else if (ops->vm && could_be_read(pid))
		diag__warn(
			diag,
			"process %d is %s, and the options of this recording keep it from being read; for names, record it with only --jit -g",
			pid, ops->name);
	else
		diag__warn(
			diag,
			"process %d is %s, and writes no jitdump or perf map; for names it has to be restarted: %s%s",
			pid, ops->name, ops->switches ? ADVISE_JIT_OR : "",
			ops->switches ?: ops->advice);
}

static int jit_attach_stage__start(struct stage *stage, struct error *err __maybe_unused)
{
	struct u64map seen = { 0 };

	for (size_t i = 0; stage->ctx->target->attached && i < stage->ctx->target->threads.nr;
	     i++) {
		pid_t pid = stage->ctx->target->threads.items[i].pid;
		u32 *slot = u64map__slot(&seen, (u32)pid);

		if (*slot == NO_ID)
			prepare_process(pid, stage->ctx);
		*slot = 0;
	}
	u64map__exit(&seen);
	return 0;
}

static bool jit_attach_stage__is_wanted(const struct record_options *options)
{
	return options->jit;
}

const struct stage_ops jit_attach_stage = {
	.name = "jit-attach",
	.is_wanted = jit_attach_stage__is_wanted,
	.start = jit_attach_stage__start,
};
