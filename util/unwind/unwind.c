// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/unwind.h"

#include <elf.h>

#include "unwind/frame-size.h"
#include "unwind/guide.h"
#include "unwind/kernel-chain.h"
#include "unwind/link-register.h"
#include "unwind/return-address.h"
#include "unwind/sigreturn.h"
#include "unwind/step-go.h"
#include "unwind/step-guessed.h"
#include "unwind/step-libdw.h"
#include "unwind/step-libunwind.h"

#define MAX_FUNCTION_SIZE (1 << 20)
/* A signal's frame is smaller, even with the largest vector registers. */
#define MAX_SIGNAL_FRAME_SIZE (32 << 10)
#define MIN_PAGE_SIZE	      4096
/* The kernel shortens a dump that would make its record too long, but not to less than this. */
#define SURE_DUMP_SIZE (60 << 10)

struct unwinder *unwinder__new(enum unwind_method method)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->method = method;
	return unwinder;
}

void unwinder__delete(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	libunwind_stepper__delete(unwinder->libunwind);
	libdw_stepper__delete(unwinder->libdw);
	fde_finder__exit(&unwinder->finder);
	vec__exit(&unwinder->rows);
	u64map__exit(&unwinder->lr_has_caller);
	u64map__exit(&unwinder->ends_call);
	u64map__exit(&unwinder->may_be_entry);
	u64map__exit(&unwinder->frame_distances);
	free(unwinder);
}

u64 unwinder__nr_redone(const struct unwinder *unwinder)
{
	return unwinder->nr_redone;
}

/* libunwind where it can and is wanted; libdw for the rest. */
static enum step step_by_library(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;
	struct dso_cfi cfi;
	struct fde fde;

	if (!walk__find_fde(walk, &cfi, &fde))
		return STEP_FAILED;
	if (walk->method == UNWIND_LIBUNWIND && libunwind_stepper__suits(&walk->frame) &&
	    !cfi.swap) {
		enum step step = STEP_FAILED;

		if (!unwinder->libunwind_tried)
			unwinder->libunwind = libunwind_stepper__new();
		unwinder->libunwind_tried = true;
		if (unwinder->libunwind)
			step = libunwind_stepper__step(unwinder->libunwind, &fde, cfi.pc,
						       &walk->frame);
		/* Before version 1.7 it knows nothing of signed return addresses. */
		if (step != STEP_FAILED || (unwinder->libunwind && !walk->frame.arch->has_lr))
			return step;
	}
	if (!unwinder->libdw)
		unwinder->libdw = libdw_stepper__new();
	return libdw_stepper__step(unwinder->libdw, &cfi, &fde, &walk->frame);
}

/*
 * An AArch64 frame record can be anywhere in its frame, so following one loses the stack pointer.
 * The caller's own record brings it back: the row says where in the frame that lies.
 */
static void recover_stack_pointer(struct unwind_state *frame, const struct cfi_row *row)
{
	const struct unwind_arch *arch = frame->arch;
	u64 sp = frame->regs[arch->fp] - row->fp.offset - row->cfa.offset;

	if (row->cfa.base == arch->sp && row->fp.kind == RULE_MEMORY && row->fp.base == BASE_CFA &&
	    sp - frame->regs[arch->sp] <= MAX_STACK_SIZE)
		frame->regs[arch->sp] = sp;
}

/* For a function that keeps a frame pointer, which none of its callees has saved. */
static __attribute__((noinline)) void recover_frame_pointer(struct walk *walk)
{
	struct unwind_state *frame = &walk->frame;
	struct dso_cfi cfi;
	struct fde fde;
	u64 at, record, address;
	u32 *distance;

	if (walk->frame.arch->machine != EM_X86_64 || !walk__find_fde(walk, &cfi, &fde) ||
	    fde.size > MAX_FUNCTION_SIZE)
		return;
	at = cfi.pc - fde.start;
	distance = u64map__slot(&walk->unwinder->frame_distances, walk->place.id);
	if (*distance == NO_ID) {
		__autofree u8 *code = xmalloc(fde.size);
		ssize_t got = dso__read(walk->place.dso, walk->place.offset - at, code, fde.size);

		*distance = x86_function__frame_distance((struct span){ code, max(got, 0) }, at);
	}
	record = frame->regs[frame->arch->sp] + *distance;
	/* If the dump ends before it, the step will say that. */
	if (*distance != UNKNOWN_DISTANCE &&
	    (!unwind_state__load(frame, record + sizeof(u64), &address) ||
	     walk__is_return_address(walk, address)))
		unwind_state__set(frame, frame->arch->fp, record);
}

static enum step step_by_guide(struct walk *walk, const struct cfi_row *row)
{
	const struct unwind_guide *guide = walk->input->guide;
	const struct dso *dso = walk->place.dso;
	struct unwind_frame frame = walk->frames[walk->nr - 1];
	struct guided_step guided = { .input = walk->input,
				      .frame = &walk->frame,
				      .is_return = walk->is_return,
				      .is_generated = !dso || !dso__traits(dso)->mapped_from_file };
	enum step step;

	if (row->kind != ROW_NO_CFI && (!dso || dso__lang(dso) != LANG_JIT))
		return STEP_NOT_GUIDED;
	step = guide->step(guide->ctx, &guided);
	walk->is_guided |= step != STEP_NOT_GUIDED;
	walk->nr -= !!guided.nr_shown;
	for (size_t i = 0; i < guided.nr_shown && walk->nr < walk->max; i++) {
		frame.addr = guided.shown[i];
		walk->frames[walk->nr++] = frame;
	}
	return step;
}

static inline enum step take_step(struct walk *walk, const struct cfi_row *row)
{
	bool chained = walk->by_frame_pointer;

	walk->by_frame_pointer = false;
	if (unlikely(walk->input->guide)) {
		enum step step = step_by_guide(walk, row);

		if (step != STEP_NOT_GUIDED)
			return step;
	}
	switch (row->kind) {
	case ROW_RULES:
		if (unlikely(chained) && walk->frame.arch->has_lr)
			recover_stack_pointer(&walk->frame, row);
		if (unlikely(walk->lacks_registers) && row->cfa.base == walk->frame.arch->fp &&
		    row->cfa.kind == RULE_VALUE &&
		    !unwind_state__knows(&walk->frame, walk->frame.arch->fp)) {
			recover_frame_pointer(walk);
			row = walk__row(walk);
		}
		return likely(walk->method == UNWIND_ROWS) ? cfi_row__step(row, &walk->frame) :
							     step_by_library(walk);
	case ROW_TOO_HARD:
		return walk->method == UNWIND_ROWS ? STEP_NEEDS_LIBRARY : step_by_library(walk);
	case ROW_NO_CFI:
		return walk__step_without_cfi(walk, *row, chained);
	case ROW_GO:
		return walk__step_in_go(walk, *row, chained);
	case ROW_SIGRETURN:
		return sigreturn__step(row, &walk->frame);
	case ROW_ENTRY:
		return STEP_OUTERMOST;
	default:
		return STEP_FAILED;
	}
}

static bool walk__begin(struct walk *walk, enum unwind_method method)
{
	const struct unwind_input *input = walk->input;
	struct unwind_state *frame = &walk->frame;
	const struct unwind_arch *arch = frame->arch;
	/* Rows seldom use the other registers, and can leave those samples to a library. */
	u64 wanted = method == UNWIND_ROWS && !arch->has_lr && !input->guide ?
			     BIT(arch->sp) | BIT(arch->fp) :
			     BIT(arch->nr_regs) - 1;
	u64 value;

	walk->method = method;
	walk->is_return = walk->by_frame_pointer = walk->is_guided = false;
	walk->nr = 0;
	frame->known = 0;
	walk__take_registers(walk, wanted);
	if (!unwind_state__knows(frame, arch->sp) ||
	    !unwind_input__register(input, arch->perf_ip, &value))
		return false;
	frame->stack_start = frame->regs[arch->sp];
	walk->lacks_registers = !unwind_state__knows(frame, arch->fp) &&
				input->regs_mask & BIT(arch->perf_regs[arch->fp]);
	walk__locate_exactly(walk, value);
	walk__emit(walk);
	return true;
}

/* A handler returns to the first instruction of a trampoline, which follows no call. */
static void name_trampoline(struct walk *walk)
{
	struct unwind_frame *frame = &walk->frames[walk->nr - 1];
	struct unwind_place place;

	walk->input->resolve(walk->input->ctx, frame->addr, false, &place);
	*frame = (struct unwind_frame){ .addr = frame->addr, .sp = frame->sp, .id = place.id };
}

/* A call through a null pointer has left nothing but its return address. */
static bool return_from_null(struct unwind_state *frame, bool is_32bit)
{
	const struct unwind_arch *arch = frame->arch;
	u64 sp = frame->regs[arch->sp];

	if (arch->has_lr) {
		frame->pc = frame->regs[arch->ra];
		return unwind_state__knows(frame, arch->ra);
	}
	unwind_state__set(frame, arch->sp, sp + (is_32bit ? 4 : 8));
	return unwind_state__load(frame, sp, &frame->pc);
}

/* Looks at a frame whose place has just been reached. Returns STEP_DONE to go on from it. */
static __attribute__((noinline)) enum step inspect_odd_place(struct walk *walk,
							     const struct cfi_row **row)
{
	/* Execution itself is just before a trampoline only at the return of another function. */
	static const struct cfi_row at_return = { .kind = ROW_NO_CFI, .frameless = true };

	if ((*row)->kind == ROW_SIGRETURN && (*row)->frameless && !walk->is_return)
		*row = &at_return;
	else if ((*row)->is_signal && walk->is_return && (*row)->kind != ROW_GO)
		name_trampoline(walk);
	else if ((*row)->may_be_planted && walk->is_return && !walk->is_guided &&
		 !walk__follows_call(walk))
		return STEP_OUTERMOST;
	return STEP_DONE;
}

/* For a caller that is at no code. */
static enum step judge_dead_end(struct walk *walk, const struct unwind_place *callee, u64 word)
{
	walk->place = *callee;
	if (walk->by_frame_pointer)
		return word || walk->frame.regs[walk->frame.arch->fp] ? STEP_FAILED :
									STEP_OUTERMOST;
	return !word || word__is_filler(word) || walk__may_be_entry(walk) ? STEP_OUTERMOST :
									    STEP_FAILED;
}

/* For the frame that a signal has interrupted, whose handler's stack pointer was @handler_sp. */
static bool is_on_other_stack(const struct unwind_state *frame, u64 handler_sp)
{
	u64 sp = frame->regs[frame->arch->sp];

	return sp - handler_sp > MAX_SIGNAL_FRAME_SIZE &&
	       sp - frame->stack_start >= frame->stack.size;
}

/* Returns what stopped it; STEP_DONE when there was no more room. */
static enum step walk__run(struct walk *walk)
{
	struct unwind_state *frame = &walk->frame;
	const struct unwind_arch *arch = frame->arch;

	for (;;) {
		const struct cfi_row *row = walk__row(walk);
		const struct unwind_place callee = walk->place;
		u64 sp = frame->regs[arch->sp], pc;
		bool is_signal, was_return = walk->is_return;
		enum step step;

		if (unlikely(row->is_signal || row->may_be_planted) &&
		    inspect_odd_place(walk, &row) == STEP_OUTERMOST) {
			walk->nr--;
			return STEP_OUTERMOST;
		}
		is_signal = row->is_signal;
		trail__advance(&walk->unwinder->trail, sp);
		step = take_step(walk, row);
		if (step != STEP_DONE)
			return step;
		if (!unwind_state__knows(frame, arch->sp))
			return frame->pc ? STEP_FAILED : STEP_OUTERMOST;
		walk->is_return = !is_signal || !frame->pc;
		if (unlikely(is_signal && !frame->pc) &&
		    (!return_from_null(frame, walk->input->is_32bit) || !frame->pc))
			return STEP_FAILED;
		pc = frame->pc;
		if (unlikely(!pc || !walk__locate(walk, pc))) {
			walk->is_return = was_return;
			return judge_dead_end(walk, &callee, pc);
		}
		if (!is_signal) {
			/* A function that made a call has taken some stack. */
			if (frame->regs[arch->sp] < sp + was_return)
				return STEP_FAILED;
			frame->known &= ~BIT(arch->ra);
		}
		if (walk->nr == walk->max)
			return STEP_DONE;
		walk__emit(walk);
		if (unlikely(is_signal) && is_on_other_stack(frame, sp))
			return STEP_OTHER_STACK;
	}
}

/* The kernel stops copying at a page that is not in memory. */
static bool walk__met_untouched_page(const struct walk *walk)
{
	const struct unwind_input *input = walk->input;

	return walk->place.dso && input->stack.size < min(input->stack_wanted, SURE_DUMP_SIZE) &&
	       (!input->stack.size ||
		(walk->frame.stack_start + input->stack.size) % MIN_PAGE_SIZE == 0);
}

static enum unwind_end walk__finish(struct walk *walk, enum step step)
{
	if (step == STEP_PAST_DUMP || step == STEP_OTHER_STACK)
		step = walk__follow_chain(walk, step);
	switch (step) {
	case STEP_DONE:
		return UNWIND_TOO_DEEP;
	case STEP_OUTERMOST:
		return UNWIND_COMPLETE;
	case STEP_PAST_DUMP:
		return walk__met_untouched_page(walk) ? UNWIND_UNTOUCHED_PAGE :
							UNWIND_DUMP_TOO_SMALL;
	case STEP_OTHER_STACK:
		return UNWIND_OTHER_STACK;
	default:
		if (walk__row(walk)->kind == ROW_NO_FILE)
			return UNWIND_FILE_MISSING;
		return walk->lacks_registers &&
				       !unwind_state__knows(&walk->frame, walk->frame.arch->fp) ?
			       UNWIND_NOT_READ :
			       UNWIND_NO_CFI;
	}
}

size_t unwinder__unwind(struct unwinder *unwinder, const struct unwind_input *input,
			struct unwind_frame *frames, size_t max, enum unwind_end *end)
{
	struct walk walk = {
		.unwinder = unwinder,
		.input = input,
		.frame = { .arch = unwind_arch__find(input->machine, input->is_32bit),
			   .stack = input->stack,
			   .swap = input->swap },
		.frames = frames,
		.max = max,
	};
	enum step step;

	*end = max ? UNWIND_NO_CFI : UNWIND_TOO_DEEP;
	if (!max || !walk.frame.arch || !input->regs || !walk__begin(&walk, unwinder->method))
		return 0;
	trail__begin(&unwinder->trail, input->stack, walk.frame.stack_start);
	step = walk__run(&walk);
	if (step == STEP_NEEDS_LIBRARY) {
		unwinder->nr_redone++;
		walk__begin(&walk, UNWIND_LIBUNWIND);
		step = walk__run(&walk);
	}
	trail__end(&unwinder->trail, frames, walk.nr);
	*end = walk__finish(&walk, step);
	return walk.nr;
}

bool unwinder__find_leaf_caller(struct unwinder *unwinder, const struct unwind_input *input,
				u64 leaf, u64 *caller)
{
	const struct unwind_arch *arch = unwind_arch__find(input->machine, input->is_32bit);
	struct walk walk = { .unwinder = unwinder, .input = input, .frame.arch = arch };
	u32 *has_caller;
	u64 link;

	if (!arch || !arch->has_lr ||
	    !unwind_input__register(input, arch->perf_regs[arch->ra], &link) ||
	    !walk__locate_exactly(&walk, leaf))
		return false;
	has_caller = u64map__slot(&unwinder->lr_has_caller, walk.place.id);
	if (*has_caller == NO_ID)
		*has_caller = link_register__has_caller(walk__row(&walk), &walk.place);
	walk.is_return = true;
	if (!*has_caller || !walk__locate_signed(&walk, link))
		return false;
	*caller = walk.frame.pc;
	return true;
}
