// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/unwind.h"

#include <elf.h>

#include "base/hash.h"
#include "unwind/frame-size.h"
#include "unwind/guide.h"
#include "unwind/link-register.h"
#include "unwind/no-cfi.h"
#include "unwind/step-libdw.h"
#include "unwind/step-libunwind.h"

#define MAX_FUNCTION_SIZE (1 << 20)

struct unwinder {
	enum unwind_method method;
	VEC(struct cfi_row) rows;      /* by place id */
	struct u64map lr_has_caller;   /* by place id: 0 or 1 */
	struct u64map frame_distances; /* by place id, as in unwind/frame-size.h */
	struct fde_finder finder;
	struct libunwind_stepper *libunwind;
	struct libdw_stepper *libdw;
	bool libunwind_tried;
	u64 nr_redone;
};

/* One pass over one sample. */
struct walk {
	struct unwinder *unwinder;
	const struct unwind_input *input;
	enum unwind_method method;
	struct unwind_state frame;
	struct unwind_place place;
	bool is_return;
	bool by_frame_pointer; /* how this frame was reached */
	bool lacks_registers;  /* the thread was read from outside */
	bool is_guided;	       /* some frame was a guide's */
	struct unwind_frame *frames;
	size_t nr, max;
};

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
	u64map__exit(&unwinder->frame_distances);
	free(unwinder);
}

u64 unwinder__nr_redone(const struct unwinder *unwinder)
{
	return unwinder->nr_redone;
}

static bool find_fde(struct walk *walk, struct dso_cfi *cfi, struct fde *fde)
{
	*cfi = (struct dso_cfi){ 0 };
	return dso__find_cfi(walk->place.dso, walk->place.offset, cfi) &&
	       fde_finder__find(&walk->unwinder->finder, cfi, fde);
}

static __attribute__((noinline)) const struct cfi_row *build_row(struct walk *walk)
{
	const struct unwind_arch *arch = walk->frame.arch;
	struct unwinder *unwinder = walk->unwinder;
	struct dso_cfi cfi;
	struct cfi_row *row;
	struct fde fde;

	while (unwinder->rows.nr <= walk->place.id)
		vec__push(&unwinder->rows, (struct cfi_row){ .kind = ROW_UNKNOWN });
	row = &unwinder->rows.items[walk->place.id];
	if (no_cfi__is_sigreturn(arch, &walk->place))
		*row = (struct cfi_row){ .kind = ROW_SIGRETURN, .is_signal = true };
	else if (find_fde(walk, &cfi, &fde))
		cfi_row__from_fde(row, arch, &cfi, &fde);
	else
		no_cfi__build_row(row, arch, &walk->place);
	return row;
}

static inline const struct cfi_row *current_row(struct walk *walk)
{
	static const struct cfi_row unmapped = { .kind = ROW_NO_CFI };
	const struct unwinder *unwinder = walk->unwinder;
	u32 id = walk->place.id;

	if (unlikely(!walk->place.dso))
		return &unmapped;
	if (likely(id < unwinder->rows.nr && unwinder->rows.items[id].kind != ROW_UNKNOWN))
		return &unwinder->rows.items[id];
	return build_row(walk);
}

/* libunwind where it can and is wanted; libdw for the rest. */
static enum step step_by_library(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;
	struct dso_cfi cfi;
	struct fde fde;

	if (!find_fde(walk, &cfi, &fde))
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
	struct dso_cfi cfi;
	struct fde fde;
	u32 *distance;
	u64 at;

	if (walk->frame.arch->machine != EM_X86_64 || !find_fde(walk, &cfi, &fde) ||
	    fde.size > MAX_FUNCTION_SIZE)
		return;
	at = cfi.pc - fde.start;
	distance = u64map__slot(&walk->unwinder->frame_distances, walk->place.id);
	if (*distance == NO_ID) {
		__autofree u8 *code = xmalloc(fde.size);
		ssize_t got = dso__read(walk->place.dso, walk->place.offset - at, code, fde.size);

		*distance = x86_function__frame_distance((struct span){ code, max(got, 0) }, at);
	}
	unwind_state__set_frame_pointer(&walk->frame, walk->input, *distance);
}

static enum step step_without_cfi(struct walk *walk, const struct cfi_row *row, bool chained)
{
	struct unwind_state *frame = &walk->frame;

	if (row->frameless && !walk->is_return)
		return no_cfi__step_frameless(row, frame);
	/* In other code a frame pointer of zero is just a number. */
	if (chained && !frame->regs[frame->arch->fp])
		return STEP_OUTERMOST;
	walk->by_frame_pointer = true;
	return no_cfi__step_frame_pointer(frame);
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
		    !unwind_state__knows(&walk->frame, walk->frame.arch->fp))
			recover_frame_pointer(walk);
		return likely(walk->method == UNWIND_ROWS) ? cfi_row__step(row, &walk->frame) :
							     step_by_library(walk);
	case ROW_TOO_HARD:
		return walk->method == UNWIND_ROWS ? STEP_NEEDS_LIBRARY : step_by_library(walk);
	case ROW_NO_CFI:
		return step_without_cfi(walk, row, chained);
	case ROW_SIGRETURN:
		return no_cfi__step_sigreturn(&walk->frame);
	case ROW_ENTRY:
		return STEP_OUTERMOST;
	default:
		return STEP_FAILED;
	}
}

static inline bool locate(struct walk *walk, u64 addr)
{
	walk->frame.pc = addr;
	walk->input->resolve(walk->input->ctx, addr, walk->is_return, &walk->place);
	return walk->place.dso;
}

/* A signature fills the bits above the address, and no recording says how many those are. */
static bool locate_signed(struct walk *walk, u64 addr)
{
	static const u8 address_bits[] = { 48, 47, 42, 39 };

	for (size_t i = 0; i < ARRAY_SIZE(address_bits); i++) {
		if ((!i || addr != walk->frame.pc) && locate(walk, addr % BIT(address_bits[i])))
			return true;
	}
	return false;
}

static inline void emit(struct walk *walk)
{
	walk->frames[walk->nr++] =
		(struct unwind_frame){ .addr = walk->frame.pc,
				       .sp = walk->frame.regs[walk->frame.arch->sp],
				       .id = walk->place.id,
				       .is_return = walk->is_return };
}

/* Adds the frame at @addr, unless nothing is mapped there. */
static inline bool arrive(struct walk *walk, u64 addr)
{
	if (!(walk->frame.arch->has_lr ? locate_signed(walk, addr) : locate(walk, addr)))
		return false;
	emit(walk);
	return true;
}

static bool sampled_register(const struct unwind_input *input, unsigned int number, u64 *value)
{
	if (!(input->regs_mask & BIT(number)))
		return false;
	*value = load_u64(input->regs +
				  8 * __builtin_popcountll(input->regs_mask & (BIT(number) - 1)),
			  input->swap);
	if (unlikely(*value == UNKNOWN_REGISTER))
		return false;
	if (input->is_32bit)
		*value = (u32)*value;
	return true;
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
	for (; wanted; wanted &= wanted - 1) {
		unsigned int reg = __builtin_ctzll(wanted);

		if (sampled_register(input, arch->perf_regs[reg], &value))
			unwind_state__set(frame, reg, value);
	}
	if (!unwind_state__knows(frame, arch->sp) ||
	    !sampled_register(input, arch->perf_ip, &value))
		return false;
	frame->stack_start = frame->regs[arch->sp];
	walk->lacks_registers = !unwind_state__knows(frame, arch->fp) &&
				input->regs_mask & BIT(arch->perf_regs[arch->fp]);
	locate(walk, value);
	emit(walk);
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

/* Returns what stopped it; STEP_DONE when there was no more room. */
static enum step walk__run(struct walk *walk)
{
	struct unwind_state *frame = &walk->frame;
	const struct unwind_arch *arch = frame->arch;

	for (;;) {
		const struct cfi_row *row = current_row(walk);
		u64 sp = frame->regs[arch->sp];
		enum step step = take_step(walk, row);
		bool is_return = !row->is_signal;

		if (unlikely(row->is_signal && walk->is_return))
			name_trampoline(walk);
		if (step != STEP_DONE)
			return step;
		if (unlikely(row->is_signal && !frame->pc)) {
			if (!unwind_state__knows(frame, arch->sp) ||
			    !return_from_null(frame, walk->input->is_32bit) || !frame->pc)
				return STEP_FAILED;
			is_return = true;
		}
		if (!frame->pc)
			return walk->by_frame_pointer && frame->regs[arch->fp] ? STEP_FAILED :
										 STEP_OUTERMOST;
		if (!unwind_state__knows(frame, arch->sp))
			return STEP_FAILED;
		if (!row->is_signal) {
			/* A function that made a call has taken some stack. */
			if (frame->regs[arch->sp] < sp + walk->is_return)
				return STEP_FAILED;
			frame->known &= ~BIT(arch->ra);
		}
		if (walk->nr == walk->max)
			return STEP_DONE;
		walk->is_return = is_return;
		if (!arrive(walk, frame->pc))
			return STEP_FAILED;
	}
}

static u64 chain_entry(const struct unwind_input *input, size_t index)
{
	return load_u64(input->fp_chain + 8 * index, input->swap);
}

/*
 * The kernel's chain comes from the frame records, and so do the same steps through the dump.
 * Returns the first entry whose record is in a frame that the walk has not left.
 */
static size_t find_chain_join(const struct walk *walk)
{
	const struct unwind_input *input = walk->input;
	const struct unwind_state *frame = &walk->frame;
	size_t index = chain_entry(input, 0) == walk->frames[0].addr;
	u64 record, next;

	if (!sampled_register(input, frame->arch->perf_regs[frame->arch->fp], &record))
		return input->fp_chain_nr;
	for (; record < frame->regs[frame->arch->sp]; record = next, index++) {
		if (!unwind_state__load(frame, record, &next) || next <= record)
			return input->fp_chain_nr;
	}
	return record - frame->stack_start <= MAX_STACK_SIZE ? index : input->fp_chain_nr;
}

static enum unwind_end follow_chain(struct walk *walk)
{
	const struct unwind_input *input = walk->input;
	struct unwind_place last = { 0 };
	const struct cfi_row *row;

	walk->is_return = true;
	for (size_t i = find_chain_join(walk); i < input->fp_chain_nr; i++) {
		if (walk->nr == walk->max)
			return UNWIND_TOO_DEEP;
		if (!arrive(walk, chain_entry(input, i)))
			break;
		walk->frames[walk->nr - 1].sp = 0;
		last = walk->place;
	}
	if (!last.dso)
		return UNWIND_DUMP_TOO_SMALL;
	walk->place = last;
	row = current_row(walk);
	if ((row->kind == ROW_RULES && row->ra.kind == RULE_UNDEFINED) ||
	    no_cfi__starts_thread(&last))
		return UNWIND_COMPLETE;
	return UNWIND_DUMP_TOO_SMALL;
}

static enum unwind_end walk__finish(struct walk *walk, enum step step)
{
	switch (step) {
	case STEP_DONE:
		return UNWIND_TOO_DEEP;
	case STEP_OUTERMOST:
		return UNWIND_COMPLETE;
	case STEP_PAST_DUMP:
		/* A virtual machine's frames cannot be told from their return addresses alone. */
		if (walk->is_guided || !walk->input->fp_chain || !walk->input->fp_chain_nr)
			return UNWIND_DUMP_TOO_SMALL;
		return follow_chain(walk);
	default:
		if (current_row(walk)->kind == ROW_NO_FILE)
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
	step = walk__run(&walk);
	if (step == STEP_NEEDS_LIBRARY) {
		unwinder->nr_redone++;
		walk__begin(&walk, UNWIND_LIBUNWIND);
		step = walk__run(&walk);
	}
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

	if (!arch || !arch->has_lr || !sampled_register(input, arch->perf_regs[arch->ra], &link) ||
	    !locate(&walk, leaf))
		return false;
	has_caller = u64map__slot(&unwinder->lr_has_caller, walk.place.id);
	if (*has_caller == NO_ID)
		*has_caller = link_register__has_caller(current_row(&walk), &walk.place);
	walk.is_return = true;
	if (!*has_caller || !locate_signed(&walk, link))
		return false;
	*caller = walk.frame.pc;
	return true;
}
