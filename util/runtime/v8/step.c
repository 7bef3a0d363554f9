// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a frame of V8 on x86-64 to its caller's. Every frame has a frame pointer. But code that is
 * interrupted may not have built its frame yet, or may have none, as most builtins do. The frame
 * pointer is then its caller's, and following it would drop that caller.
 */
#include "runtime/v8/isolates.h"
#include "runtime/v8/v8.h"
#include "unwind/no-cfi.h"

/* How far up the stack the return address of a builtin without a frame is sought. */
#define MAX_PUSHED_WORDS 8
/* An epilogue goes on for no more than this after it has popped the frame pointer. */
#define MAX_EPILOGUE 40

#define FOREIGN_AREA_SIZE (256 << 10)

enum builtin_site {
	SITE_OTHER,
	SITE_INTERPRETER
};

static u64 frame__slot(const struct unwind_state *frame, s64 slot)
{
	return unwind_state__word(frame, unwind_state__fp(frame), slot);
}

static bool frame__is_of_function(const struct unwind_state *frame)
{
	return value__is_object(frame__slot(frame, SLOT_CONTEXT)) &&
	       value__is_object(frame__slot(frame, SLOT_FUNCTION));
}

static bool frame__looks_interpreted(const struct unwind_state *frame)
{
	return frame__is_of_function(frame) &&
	       value__is_object(frame__slot(frame, SLOT_BYTECODE)) &&
	       frame__slot(frame, SLOT_OFFSET) &&
	       value__is_integer(frame__slot(frame, SLOT_OFFSET));
}

/* Goes to a caller that has the frame pointer as it is, and whose address is at @slot. */
static enum step frame__pop(struct unwind_state *frame, u64 slot)
{
	u64 pc;

	if (!unwind_state__load(frame, slot, &pc))
		return STEP_PAST_DUMP;
	unwind_state__return(frame, pc, slot + sizeof(u64), unwind_state__fp(frame));
	return STEP_DONE;
}

/* A builtin's frame can have what an interpreted one left, so only a closure can prove this. */
static bool v8__is_in_interpreter(struct v8_isolates *v8, const struct unwind_state *frame, u64 pc)
{
	u32 site = u64map__get(&v8->builtin_sites, pc);

	if (!frame__looks_interpreted(frame) || site == SITE_OTHER)
		return false;
	if (site == SITE_INTERPRETER)
		return true;
	if (!v8__proven_bytecode(v8, frame))
		return false;
	*u64map__slot(&v8->builtin_sites, pc) = SITE_INTERPRETER;
	return true;
}

/* @live has the registers of a handler that was interrupted while it ran the frame; or is NULL. */
static enum step v8__step_interpreted(struct v8_isolates *v8, struct guided_step *step,
				      const struct unwind_state *live)
{
	struct v8_bytecode *bytecode = v8__bytecode_of_frame(v8, step->frame);
	u64 first = v8->heap.layout.bytecode.data - HEAP_TAG;
	u64 offset = value__integer(frame__slot(step->frame, SLOT_OFFSET)) - first;

	/* The frame has the place of its last call, and the register the one that it is at. */
	if (bytecode && live && unwind_state__reg(live, REG_BYTECODE) == bytecode->array &&
	    unwind_state__reg(live, REG_OFFSET) - first < bytecode->size)
		offset = unwind_state__reg(live, REG_OFFSET) - first;
	vm__show(&v8->vm, step,
		 bytecode ? v8_bytecode__interpreted(bytecode, &v8->vm,
						     offset < bytecode->size ? offset : 0) :
			    0);
	return no_cfi__step_frame_pointer(step->frame);
}

/* A builtin that the interpreter has called is the handler of a bytecode, and so is part of it. */
static enum step v8__leave_builtin(struct v8_isolates *v8, struct guided_step *step,
				   const struct unwind_state *caller)
{
	const struct unwind_state callee = *step->frame;

	*step->frame = *caller;
	if (vm__has_generated(&v8->vm, caller->pc) || !frame__looks_interpreted(caller) ||
	    !v8__is_in_interpreter(v8, caller, caller->pc))
		return STEP_DONE;
	return v8__step_interpreted(v8, step, &callee);
}

static enum step v8__leave_builtin_frame(struct v8_isolates *v8, struct guided_step *step)
{
	struct unwind_state caller = *step->frame;
	enum step result = no_cfi__step_frame_pointer(&caller);

	return result == STEP_DONE ? v8__leave_builtin(v8, step, &caller) : result;
}

static bool v8_code__has_call_site(const struct v8_code *code, u64 pc)
{
	return code->is_erased ||
	       code__has_call_before(buf__span(&code->bytes),
				     v8_deopts__real_return(&code->deopts, pc - code->known.start));
}

/* Returns whether a call that returns to @pc can have been made from the function's @frame. */
static bool v8__is_call_of_frame(struct v8_isolates *v8, const struct guided_step *step, u64 pc,
				 u64 shared)
{
	const struct unwind_state *frame = step->frame;
	struct v8_code *code;

	if (!vm__has_generated(&v8->vm, pc))
		return u64map__get(&v8->builtin_sites, pc) == SITE_INTERPRETER &&
		       frame__looks_interpreted(frame);
	code = v8__code(v8, pc - 1);
	if (!code || !v8_code__has_call_site(code, pc))
		return false;
	/* Its frame is not built, so only the registers of this one lead to its function. */
	if (code->kind == CODE_BASELINE && pc - code->known.start == code->prologue) {
		v8_code__find_name(code, v8, frame);
		return true;
	}
	if (code->kind == CODE_BASELINE)
		return code->bytecode == frame__slot(frame, SLOT_BYTECODE);
	return code->kind == CODE_OPTIMIZED ? !shared || shared == code->shared :
					      frame__looks_interpreted(frame);
}

static bool v8__find_call_of_frame(struct v8_isolates *v8, const struct guided_step *step,
				   u64 shared, struct unwind_state *caller)
{
	const struct unwind_state *frame = step->frame;
	u64 sp = unwind_state__sp(frame), fp = unwind_state__fp(frame);

	*caller = *frame;
	for (u64 slot = sp; slot < min(fp, sp + MAX_PUSHED_WORDS * sizeof(u64));
	     slot += sizeof(u64)) {
		if (v8__is_call_of_frame(v8, step, unwind_state__word(frame, slot, 0), shared))
			return frame__pop(caller, slot) == STEP_DONE;
	}
	/* It is in a register while arguments are pushed or dropped. */
	for (unsigned int reg = 0; reg < frame->arch->nr_regs; reg++) {
		if (v8__is_call_of_frame(v8, step, unwind_state__reg(frame, reg), shared)) {
			unwind_state__return(caller, unwind_state__reg(frame, reg), sp, fp);
			return true;
		}
	}
	return false;
}

/*
 * Returns the function of a frame that is being built or taken down, or NULL. By now another
 * closure may be in the place of its own, so that counts only with bytecode that the sample points
 * to, or if no time has passed.
 */
static const struct v8_function *v8__function_of_frame(struct v8_isolates *v8,
						       const struct unwind_state *frame, u64 shared)
{
	const struct v8_bytecode *bytecode = v8__bytecode_of_frame(v8, frame);

	bytecode = bytecode ?: v8__bytecode_near(v8, unwind_state__reg(frame, REG_BYTECODE), frame);
	if (bytecode && (!shared || bytecode->shared == shared))
		return bytecode->function;
	return vm__is_prompt(&v8->vm) ? v8_functions__get(&v8->functions, &v8->heap, shared) : NULL;
}

/* Shows a @function, which may be NULL, without a place in its code. */
static void v8__show_function(struct v8_isolates *v8, struct guided_step *step,
			      const struct v8_function *function)
{
	struct v8_description description;

	if (!function) {
		vm__show(&v8->vm, step, 0);
		return;
	}
	v8_description__init(&description, function, '\0');
	v8_description__add(&description, JIT_PLACE_SIZE, &(struct v8_site){ function, -1 }, 1);
	vm__show(&v8->vm, step,
		 jit_place__address(
			 v8->vm.name(v8->vm.namer_ctx, v8_description__finish(&description)), 0));
	v8_description__exit(&description);
}

/* A builtin has no script, and has a number in the place of its bytecode. */
static bool v8__is_builtin_function(struct v8_isolates *v8, u64 shared)
{
	return shared &&
	       !v8_heap__as(&v8->heap,
			    v8_heap__field(&v8->heap, shared, v8->heap.layout.shared.script),
			    v8->heap.layout.type.script);
}

static enum step v8__step_interrupted_builtin(struct v8_isolates *v8, struct guided_step *step)
{
	struct unwind_state *frame = step->frame, caller;
	const struct unwind_state live = *frame;
	u64 shared;

	if (!frame__is_of_function(frame))
		return v8__leave_builtin_frame(v8, step);
	shared = v8__shared_of_frame(v8, frame);
	if (v8__is_builtin_function(v8, shared))
		return v8__leave_builtin_frame(v8, step);
	if (v8__find_call_of_frame(v8, step, vm__is_prompt(&v8->vm) ? shared : 0, &caller))
		return v8__leave_builtin(v8, step, &caller);
	/* It is building the frame of a function or taking it down, or it has been jumped to. */
	if (frame__looks_interpreted(frame) && v8__bytecode_of_frame(v8, frame))
		return v8__step_interpreted(v8, step, &live);
	guided_step__show(step, frame->pc);
	v8__show_function(v8, step, v8__function_of_frame(v8, frame, shared));
	return no_cfi__step_frame_pointer(frame);
}

static enum step v8__step_builtin(struct v8_isolates *v8, struct guided_step *step)
{
	if (!step->is_return)
		return v8__step_interrupted_builtin(v8, step);
	if (v8__is_in_interpreter(v8, step->frame, step->frame->pc))
		return v8__step_interpreted(v8, step, NULL);
	return v8__leave_builtin_frame(v8, step);
}

static bool opcode__is_return(u8 opcode)
{
	return opcode == 0xc2 || opcode == 0xc3;
}

/* mov rsp, rbp; pop rbp; and then a ret, or one of two that drop different numbers of arguments. */
static bool v8_code__is_in_epilogue(const struct v8_code *code, size_t offset)
{
	const u8 *bytes = (const u8 *)code->bytes.data, *at = bytes + offset,
		 *end = bytes + code->bytes.len;

	for (const u8 *after = at; after >= bytes + 4 && at - after <= MAX_EPILOGUE; after--) {
		const u8 *last;

		if (memcmp(after - 4, "\x48\x8b\xe5\x5d", 4))
			continue;
		last = memmem(after, min(end - after, MAX_EPILOGUE), "\x41\x52\xc3",
			      3); /* push r10; ret */
		return at == after || (last && at < last + 3 && !opcode__is_return(*after));
	}
	return false;
}

static bool v8__is_return_address(struct v8_isolates *v8, const struct guided_step *step, u64 pc)
{
	return (vm__has_generated(&v8->vm, pc) || guided_step__is_in_file(step, pc)) &&
	       (vm__follows_call(&v8->vm, pc) || vm__is_gone(&v8->vm));
}

/* Returns STEP_NOT_GUIDED if @code has its frame. */
static enum step v8__step_frameless(struct v8_isolates *v8, struct guided_step *step,
				    const struct v8_code *code)
{
	struct unwind_state *frame = step->frame;
	size_t offset = frame->pc - code->known.start;
	u64 sp = unwind_state__sp(frame), top = unwind_state__word(frame, sp, 0);
	bool is_baseline = code->kind == CODE_BASELINE;

	if (step->is_return) {
		/* The builtin that it called has only begun to build its frame. */
		return is_baseline && offset == code->prologue &&
				       v8__is_return_address(v8, step, top) ?
			       frame__pop(frame, sp) :
			       STEP_NOT_GUIDED;
	}
	if (code->is_erased)
		return v8__shared_of_frame(v8, frame) == code->shared ? STEP_NOT_GUIDED :
									STEP_FAILED;
	if (offset + is_baseline <= code->prologue)
		return frame__pop(frame, sp);
	if (offset + 3 <= code->bytes.len &&
	    !memcmp(code->bytes.data + offset - 1, "\x55\x48\x89\xe5", 4))
		return frame__pop(frame, sp + sizeof(u64));
	if (!opcode__is_return(code->bytes.data[offset]) && !v8_code__is_in_epilogue(code, offset))
		return STEP_NOT_GUIDED;
	if (v8__is_return_address(v8, step, top))
		return frame__pop(frame, sp);
	unwind_state__return(frame, unwind_state__reg(frame, REG_SCRATCH), sp,
			     unwind_state__fp(frame));
	return v8__is_return_address(v8, step, frame->pc) ? STEP_DONE : STEP_FAILED;
}

/* Code may have moved or died since the sample, and other code may be in its place. */
static bool v8_code__fits_frame(const struct v8_code *code, const struct guided_step *step)
{
	if (step->is_return && !v8_code__has_call_site(code, step->frame->pc))
		return false;
	return code->kind != CODE_BASELINE ||
	       code->bytecode == frame__slot(step->frame, SLOT_BYTECODE);
}

static enum step v8__step_code(struct v8_isolates *v8, struct guided_step *step,
			       struct v8_code *code)
{
	const struct unwind_state frame = *step->frame;
	u64 pc = frame.pc;
	enum step result = v8__step_frameless(v8, step, code);
	bool fits = result != STEP_NOT_GUIDED || v8_code__fits_frame(code, step);

	if (fits)
		v8_code__find_name(code, v8, &frame);
	if (step->is_return)
		pc = code->known.start +
		     v8_deopts__real_return(&code->deopts, pc - code->known.start);
	if (code->kind == CODE_REGEXP && v8->vm.names_itself)
		guided_step__show(step, pc);
	else
		vm__show(&v8->vm, step, fits ? known_code__address(&code->known, pc) : 0);
	return result == STEP_NOT_GUIDED ? no_cfi__step_frame_pointer(step->frame) : result;
}

/* The code of WebAssembly is not in the heap, and seeking it there takes long. */
static struct v8_code *v8__code_of_frame(struct v8_isolates *v8, const struct guided_step *step)
{
	u64 address = step->frame->pc - step->is_return, area = address / FOREIGN_AREA_SIZE;
	bool may_be_foreign =
		!frame__is_of_function(step->frame) && !known_codes__find(&v8->codes, address);
	struct v8_code *code;

	if (!vm__has_generated(&v8->vm, address) ||
	    (may_be_foreign && u64map__get(&v8->foreign_areas, area) != NO_ID))
		return NULL;
	code = v8__code(v8, address);
	if (!code && may_be_foreign)
		u64map__add(&v8->foreign_areas, area);
	return code;
}

enum step v8__step(struct v8_isolates *v8, struct guided_step *step)
{
	struct v8_code *code;

	if (!step->is_generated)
		return v8__step_builtin(v8, step);
	code = v8__code_of_frame(v8, step);
	if (code)
		return code->kind == CODE_BUILTIN ? v8__step_builtin(v8, step) :
						    v8__step_code(v8, step, code);
	if (!frame__is_of_function(step->frame) || v8->vm.names_itself)
		return STEP_NOT_GUIDED;
	vm__show(&v8->vm, step, 0);
	return no_cfi__step_frame_pointer(step->frame);
}
