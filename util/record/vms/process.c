// SPDX-License-Identifier: GPL-2.0-only
#include "record/vms/process.h"

#include "base/clock.h"
#include "format/jit-marker.h"
#include "host/process.h"

/* A process can have an interpreter too, whose made-up addresses all come before this many. */
#define FIRST_USED BIT(48)
#define RETRY_NS   (2 * NSEC_PER_MSEC)

void vm_common__init(struct vm_common *common, const struct record_options *options,
		     struct diag *diag)
{
	*common = (struct vm_common){ .options = options,
				      .diag = diag,
				      .remote = remote__new(),
				      .space = { .dso = VM_DSO, .used = FIRST_USED },
				      .round = 1 };
}

void vm_common__exit(struct vm_common *common)
{
	remote__delete(common->remote);
}

static void vm_process__refuse(struct vm_process *process, const char *why)
{
	struct vm_common *common = process->common;

	process->state = VM_REFUSED;
	vm_search__tell(common->options->vms, process->pid, process->runtime, why, common->diag);
}

static u64 vm_process__name(void *ctx, const struct jit_code *code)
{
	struct vm_process *process = ctx;
	const struct record_options *options = process->common->options;
	struct jit_code kept = *code;
	u64 address;

	/* Nobody will annotate it, and it is most of a dump. */
	if (options->is_background && !options->output)
		kept.bytes = (struct span){ 0 };
	address = frame_dump__add_code(&process->dump, &kept);
	if (!address)
		diag__warn(
			process->common->diag, "process %d has %s; record again for the rest",
			process->pid,
			kept.bytes.size ?
				"compiled more code than a recording keeps, so new code has only its name" :
				"more functions than a recording keeps, so new ones show as " UNREAD_NAME);
	return address;
}

struct vm_process *vm_process__new(struct vm_common *common, pid_t pid, u64 since)
{
	struct vm_process *process = xmalloc(sizeof(*process));
	struct error err;
	struct vm *vm;
	int ret;

	*process = (struct vm_process){ .common = common, .pid = pid, .since = since };
	ret = vm_search__in_process(common->options->vms, pid, &process->runtime, &vm, &err);
	if (!ret && frame_dump__init(&process->dump, &common->space, pid))
		ret = error__set(&err, -EMFILE, "there is no room for its names; raise ulimit -n");
	if (ret) {
		vm__delete(vm);
		if (ret != -ENOENT)
			vm_process__refuse(process, err.text);
		return process;
	}
	vm->remote = common->remote;
	vm->diag = common->diag;
	vm->maps_sources = !common->options->no_source_maps;
	vm->name = vm_process__name;
	vm->namer_ctx = process;
	vm->unread = vm__name_mark(vm, UNREAD_NAME);
	process->vm = vm;
	process->state = VM_STARTING;
	pace__hurry(&common->pace, clock__now_ns());
	return process;
}

void vm_process__delete(struct vm_process *process)
{
	if (process->vm) {
		process->common->nr_frames += process->vm->nr_frames;
		process->common->nr_unread += process->vm->nr_unread;
	}
	vm__delete(process->vm);
	frame_dump__exit(&process->dump);
	free(process);
}

void vm_process__look(struct vm_process *process)
{
	struct vm *vm = process->vm;

	remote__look_at(vm->remote, process->pid);
	if (process->round == process->common->round)
		return;
	process->round = process->common->round;
	vm->times.look = clock__now_ns();
	if (process->state != VM_READY)
		return;
	/* One that has just started may not have opened its map yet. */
	if (!vm->names_itself && vm->times.look < process->started + NSEC_PER_SEC)
		vm->names_itself = process__has_perf_map(process->pid);
	vm->ops->begin_look(vm);
}

static void vm_process__start(struct vm_process *process)
{
	struct vm *vm = process->vm;
	struct error err;
	int ret = vm__start(vm, &err);

	process->next_try = vm->times.look + RETRY_NS;
	if (ret == -EAGAIN || ret == -ESRCH)
		return;
	if (ret) {
		vm_process__refuse(process, err.text);
		return;
	}
	diag__debug(vm->diag, "process %d is %s %s, and its frames are read", process->pid,
		    runtime__ops(process->runtime)->name, vm->image.version);
	process->started = vm->times.look;
	vm->names_itself = process__has_perf_map(process->pid);
	process->state = VM_READY;
	vm->ops->begin_look(vm);
}

enum step vm_process__step(void *ctx, struct guided_step *step)
{
	struct vm_process *process = ctx;
	struct vm *vm = process->vm;
	u64 nr_unread = vm->nr_unread;
	enum step result;

	if (process->state == VM_STARTING && vm->times.look >= process->next_try &&
	    (step->is_generated || vm->ops->has_builtins))
		vm_process__start(process);
	if (process->state != VM_READY)
		return STEP_NOT_GUIDED;
	result = vm->ops->step(vm, step);
	if (vm_times__is_unsettled(&vm->times))
		pace__hurry(&process->common->pace, vm->times.look);
	else if (vm->nr_unread != nr_unread && process->common->pace.since < vm->times.look)
		pace__quicken(&process->common->pace, vm->times.look);
	return result;
}
