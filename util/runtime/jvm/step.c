// SPDX-License-Identifier: GPL-2.0-only
/*
 * From a frame of a JVM to its caller's. A compiled method has a frame of a known size, and the
 * interpreter has a frame pointer. A stub says little about itself, so there the caller is guessed.
 * A guess counts only if it follows a call, and the frames beyond it do too.
 */
#include "runtime/jit-name.h"
#include "runtime/jvm/jvm.h"
#include "runtime/jvm/machine.h"
#include "unwind/no-cfi.h"

/* How many frames past a guess have to make sense. */
#define PROOF_DEPTH 3
/* How far up the stack a stub's return address is sought, and how far its frame pointer may be. */
#define MAX_PUSHED_WORDS 12
#define MAX_STUB_FRAME	 8192
/* The stub through which C calls Java has its only call within this many bytes of either end. */
#define CALL_STUB_REACH	 512
#define MAX_ROUTINE_SIZE 1024

static bool dump__has(const struct unwind_state *frame, u64 end)
{
	return end - frame->stack_start <= frame->stack.size;
}

static struct unwind_state frame__of_caller(const struct unwind_state *frame,
					    struct jvm_caller caller)
{
	struct unwind_state next = *frame;

	unwind_state__return(&next, caller.pc, caller.sp, caller.fp);
	return next;
}

static struct jvm_caller frame__linked_caller(const struct unwind_state *frame, unsigned int extra)
{
	u64 fp = unwind_state__fp(frame);

	return (struct jvm_caller){ .pc = unwind_state__word(frame, fp, SLOT_RETURN + (s64)extra),
				    .sp = fp + (2 + extra) * sizeof(u64),
				    .fp = unwind_state__word(frame, fp, SLOT_LINK) };
}

static struct jvm_caller frame__interpreted_caller(const struct unwind_state *frame)
{
	struct jvm_caller caller = frame__linked_caller(frame, 0);

	caller.sp = unwind_state__word(frame, unwind_state__fp(frame), SLOT_SENDER_SP);
	return caller;
}

static bool frame__has_frame_pointer(const struct unwind_state *frame, u64 reach)
{
	u64 fp = unwind_state__fp(frame);

	return fp % sizeof(u64) == 0 && fp - unwind_state__sp(frame) <= reach;
}

static struct jvm_caller jvm_blob__caller(const struct jvm_blob *blob,
					  const struct unwind_state *frame)
{
	const struct partial_frame *partial = jvm_blob__partial_frame(blob, frame->pc);

	return partial ? jvm_machine__caller(frame, partial->size, partial->has_link) :
			 jvm_machine__caller(frame, blob->frame_size, true);
}

static bool jvm_blob__is_compiled(const struct jvm_blob *blob)
{
	return (blob->kind == BLOB_METHOD || blob->kind == BLOB_WRAPPER) && blob->frame_size;
}

/* A virtual thread's oldest frame on the stack returns to a stub, which thaws the next one. */
static bool jvm_blob__is_return_barrier(const struct jvm_blob *blob, struct jvm *jvm, u64 pc)
{
	return blob->kind == BLOB_CONTINUATION_STUBS && !vm__follows_call(&jvm->vm, pc);
}

static bool jvm__is_return_address(struct jvm *jvm, u64 pc)
{
	const struct jvm_blob *blob;

	if (pc == jvm->call_stub_return || jvm_interpreter__has(&jvm->interpreter, pc))
		return true;
	blob = jvm__is_in_code_cache(jvm, pc) ? jvm__blob(jvm, pc) : NULL;
	return blob &&
	       (blob->kind == BLOB_CONTINUATION_STUBS || jvm_blob__has_call_site(blob, jvm, pc));
}

/* Returns NULL unless the frame pointer leads to a method, and a place in it. */
static struct jvm_method *jvm__method_of_frame(struct jvm *jvm, const struct unwind_state *frame,
					       u64 *index)
{
	u64 fp = unwind_state__fp(frame);
	struct jvm_method *method = jvm__method(jvm, unwind_state__word(frame, fp, SLOT_METHOD));

	if (!method || !method->nr_bytecodes) {
		*index = 0;
		return method;
	}
	*index = unwind_state__word(frame, fp, SLOT_BYTECODE) - method->bytecodes;
	return *index < method->nr_bytecodes ? method : NULL;
}

/* Such an address may well be a caller's, and to seek another would drop that one. */
static bool jvm__is_lost_code(struct jvm *jvm, u64 pc)
{
	return jvm__is_in_code_cache(jvm, pc) && !jvm_interpreter__has(&jvm->interpreter, pc) &&
	       !jvm__blob(jvm, pc);
}

static bool jvm__is_caller(struct jvm *jvm, const struct unwind_state *callee,
			   struct jvm_caller caller)
{
	struct unwind_state frame = *callee;

	for (int depth = 0; depth < PROOF_DEPTH; depth++) {
		const struct jvm_blob *blob;
		u64 index;

		if (caller.sp - unwind_state__sp(&frame) > MAX_STACK_SIZE ||
		    caller.sp % sizeof(u64))
			return false;
		if (!dump__has(&frame, caller.sp))
			return depth;
		if (!jvm__is_return_address(jvm, caller.pc))
			return depth && jvm__is_lost_code(jvm, caller.pc);
		frame = frame__of_caller(&frame, caller);
		if (jvm_interpreter__has(&jvm->interpreter, frame.pc))
			return frame__has_frame_pointer(&frame, MAX_STACK_SIZE) &&
			       (!dump__has(&frame, caller.fp) ||
				jvm__method_of_frame(jvm, &frame, &index));
		blob = jvm__blob(jvm, frame.pc);
		if (!blob || !jvm_blob__is_compiled(blob))
			return true;
		caller = jvm_blob__caller(blob, &frame);
	}
	return true;
}

static enum step frame__go_to(struct unwind_state *frame, struct jvm_caller caller)
{
	unwind_state__return(frame, caller.pc, caller.sp, caller.fp);
	return STEP_DONE;
}

static bool jvm__take_guess(struct jvm *jvm, struct unwind_state *frame, struct jvm_caller caller)
{
	return jvm__is_caller(jvm, frame, caller) && frame__go_to(frame, caller) == STEP_DONE;
}

static enum step jvm__take_best_guess(struct jvm *jvm, struct unwind_state *frame,
				      const struct jvm_guesses *guesses)
{
	for (size_t i = 0; i < guesses->nr; i++) {
		if (jvm__take_guess(jvm, frame, guesses->items[i]))
			return STEP_DONE;
	}
	return STEP_FAILED;
}

/* Seeks the return address past what has been pushed on top of a frame of @size bytes. */
static bool jvm__take_pushed(struct jvm *jvm, struct unwind_state *frame, u32 size)
{
	u64 fp = unwind_state__fp(frame);

	for (u32 words = !size; words <= MAX_PUSHED_WORDS; words++) {
		u32 depth = size + words * sizeof(u64);
		bool has_link = size || fp == unwind_state__sp(frame) + depth - 2 * sizeof(u64);
		struct jvm_caller caller = jvm_machine__caller(frame, depth, has_link);

		if (jvm__take_guess(jvm, frame, caller))
			return true;
		if (jvm__is_lost_code(jvm, caller.pc))
			break;
	}
	return false;
}

/* For a caller that is known, and not guessed. */
static enum step jvm__return_to(struct jvm *jvm, struct unwind_state *frame,
				struct jvm_caller caller)
{
	if (caller.sp - unwind_state__sp(frame) > MAX_STACK_SIZE)
		return STEP_FAILED;
	if (!dump__has(frame, caller.sp))
		return STEP_PAST_DUMP;
	return jvm__is_in_code_cache(jvm, caller.pc) ? frame__go_to(frame, caller) : STEP_FAILED;
}

static void jvm__show_interpreter(struct jvm *jvm, struct guided_step *step)
{
	if (!jvm->interpreter.mark)
		jvm->interpreter.mark = vm__name_mark(&jvm->vm, "Interpreter");
	guided_step__show(step, jvm->interpreter.mark ?: jvm->vm.unread);
}

static void jvm__show_entered(struct jvm *jvm, struct guided_step *step, u64 address)
{
	struct jvm_method *method = jvm__method(jvm, address);

	if (method)
		vm__show(&jvm->vm, step, jvm_method__interpreted(method, jvm, 0));
	else
		jvm__show_interpreter(jvm, step);
}

/* The frame pointer is set, and the slots below it are being filled. */
static enum step jvm__step_half_entered(struct jvm *jvm, struct guided_step *step)
{
	struct unwind_state *frame = step->frame;
	struct jvm_caller caller = frame__linked_caller(frame, 0);
	u64 method = unwind_state__word(frame, unwind_state__fp(frame), SLOT_METHOD);
	struct jvm_guesses guesses = { 0 };

	jvm__show_entered(jvm, step,
			  method && !frame->arch->has_lr ? method :
							   unwind_state__reg(frame, REG_METHOD));
	jvm_guesses__add(&guesses, caller.pc,
			 unwind_state__reg(frame, jvm_machine__sender_sp_register(jvm->major)),
			 caller.fp);
	jvm_guesses__add(&guesses, caller.pc, frame__interpreted_caller(frame).sp, caller.fp);
	return jvm__take_best_guess(jvm, frame, &guesses);
}

/* Returns STEP_NOT_GUIDED if the interpreter was interrupted with a whole frame. */
static enum step jvm__step_between_methods(struct jvm *jvm, struct guided_step *step)
{
	const struct jvm_interpreter *interpreter = &jvm->interpreter;
	struct unwind_state *frame = step->frame;
	struct jvm_guesses guesses = { 0 };

	if (range_set__has(&interpreter->entering, frame->pc)) {
		jvm__show_entered(jvm, step, unwind_state__reg(frame, REG_METHOD));
		jvm_machine__guess_on_entry(frame, jvm->major, &guesses);
	} else if (jvm_machine__guess_on_exit(frame, buf__span(&interpreter->code),
					      frame->pc - interpreter->start, &guesses)) {
		jvm__show_interpreter(jvm, step);
	} else if (frame__has_frame_pointer(frame, (-SLOT_BYTECODE - 1) * sizeof(u64))) {
		return jvm__step_half_entered(jvm, step);
	} else {
		return STEP_NOT_GUIDED;
	}
	return jvm__take_best_guess(jvm, frame, &guesses);
}

static enum step jvm__step_interpreted(struct jvm *jvm, struct guided_step *step)
{
	struct unwind_state *frame = step->frame;
	enum step result = step->is_return ? STEP_NOT_GUIDED : jvm__step_between_methods(jvm, step);
	struct jvm_method *method;
	struct jvm_caller caller;
	u64 index;

	if (result != STEP_NOT_GUIDED)
		return result;
	if (!frame__has_frame_pointer(frame, MAX_STACK_SIZE)) {
		jvm__show_interpreter(jvm, step);
		return STEP_FAILED;
	}
	if (!dump__has(frame, unwind_state__fp(frame) + 2 * sizeof(u64))) {
		jvm__show_interpreter(jvm, step);
		return STEP_PAST_DUMP;
	}
	method = jvm__method_of_frame(jvm, frame, &index);
	/* The frame has the place of its last call, and the register the one that it is at. */
	if (method &&
	    unwind_state__reg(frame, REG_BYTECODE) - method->bytecodes < method->nr_bytecodes)
		index = unwind_state__reg(frame, REG_BYTECODE) - method->bytecodes;
	/* It moves on to the next bytecode before it waits for a monitor. */
	if (method && index && step->is_return && frame->pc > jvm->interpreter.locking.start &&
	    frame->pc < jvm->interpreter.locking.end)
		index--;
	vm__show(&jvm->vm, step, method ? jvm_method__interpreted(method, jvm, index) : 0);
	caller = frame__interpreted_caller(frame);
	/* On some processors that slot is filled last. */
	if (!step->is_return && frame->arch->has_lr && !jvm__is_caller(jvm, frame, caller))
		caller.sp = unwind_state__reg(frame, jvm_machine__sender_sp_register(jvm->major));
	return jvm__return_to(jvm, frame, caller);
}

/* A frame that is to be deoptimized returns to a handler, and keeps the real address. */
static u64 jvm_blob__real_pc(const struct jvm_blob *blob, const struct unwind_state *frame)
{
	u64 saved;

	if (frame->pc != blob->deopt_handlers[0] && frame->pc != blob->deopt_handlers[1])
		return frame->pc;
	saved = unwind_state__word(frame, unwind_state__sp(frame) + blob->saved_pc, 0);
	return saved > blob->known.start && saved <= blob->known.end ? saved : frame->pc;
}

static enum step jvm__step_compiled(struct jvm *jvm, struct guided_step *step,
				    const struct jvm_blob *blob)
{
	struct unwind_state *frame = step->frame;
	struct jvm_caller caller = jvm_blob__caller(blob, frame);
	bool is_interrupted = !step->is_return || jvm_blob__partial_frame(blob, frame->pc);

	/* Other code may have been there when the sample was taken. */
	if (!is_interrupted && !jvm_blob__has_call_site(blob, jvm, frame->pc) &&
	    !vm__is_gone(&jvm->vm)) {
		vm__show(&jvm->vm, step, 0);
		return STEP_FAILED;
	}
	vm__show(&jvm->vm, step, known_code__address(&blob->known, jvm_blob__real_pc(blob, frame)));
	if (!dump__has(frame, caller.sp))
		return STEP_PAST_DUMP;
	if (is_interrupted ? jvm__is_caller(jvm, frame, caller) :
			     jvm__is_in_code_cache(jvm, caller.pc))
		return frame__go_to(frame, caller);
	/* The next step says that the caller's code is gone. */
	if (jvm__is_lost_code(jvm, caller.pc))
		return frame__go_to(frame, caller);
	if (jvm__take_pushed(jvm, frame, blob->frame_size))
		return STEP_DONE;
	/* An exception's handler, or the slow path of a return, may have taken the frame down. */
	return is_interrupted && jvm__take_pushed(jvm, frame, 0) ? STEP_DONE : STEP_FAILED;
}

/* These stubs keep a frame pointer, and are called from C. */
static enum step jvm__step_to_native(struct guided_step *step)
{
	struct unwind_state *frame = step->frame;
	struct jvm_caller caller = frame__linked_caller(frame, 0);

	if (!frame__has_frame_pointer(frame, MAX_STUB_FRAME))
		return STEP_FAILED;
	if (!dump__has(frame, caller.sp))
		return STEP_PAST_DUMP;
	return guided_step__is_in_file(step, caller.pc) ? frame__go_to(frame, caller) : STEP_FAILED;
}

static bool jvm__take_linked(struct jvm *jvm, struct unwind_state *frame)
{
	/* The stub that checks a method's entry has a word between the two. */
	return frame__has_frame_pointer(frame, MAX_STUB_FRAME) &&
	       (jvm__take_guess(jvm, frame, frame__linked_caller(frame, 0)) ||
		jvm__take_guess(jvm, frame, frame__linked_caller(frame, 1)));
}

/* Returns the caller of an interrupted frame that has not touched the stack. */
static struct jvm_caller frame__direct_caller(const struct unwind_state *frame)
{
	return jvm_machine__caller(frame, frame->arch->has_lr ? 0 : sizeof(u64), false);
}

static bool jvm__is_near_call_stub(const struct jvm *jvm, u64 pc)
{
	return pc + CALL_STUB_REACH >= jvm->call_stub_return &&
	       pc <= jvm->call_stub_return + CALL_STUB_REACH;
}

static enum step jvm__leave_interrupted_stub(struct jvm *jvm, struct guided_step *step)
{
	struct unwind_state *frame = step->frame;
	struct jvm_caller direct = frame__direct_caller(frame);
	struct jvm_guesses guesses = { 0 };

	jvm_machine__guess_on_entry(frame, jvm->major, &guesses);
	if (jvm__take_guess(jvm, frame, direct) || jvm__take_pushed(jvm, frame, 0) ||
	    jvm__take_best_guess(jvm, frame, &guesses) == STEP_DONE)
		return STEP_DONE;
	/* The JVM calls some stubs itself. */
	if (guided_step__is_in_file(step, direct.pc) && vm__follows_call(&jvm->vm, direct.pc))
		return frame__go_to(frame, direct);
	if (!jvm__is_near_call_stub(jvm, frame->pc) && jvm__take_linked(jvm, frame))
		return STEP_DONE;
	return jvm__step_to_native(step);
}

static enum step jvm__step_stub(struct jvm *jvm, struct guided_step *step,
				const struct jvm_blob *blob)
{
	struct unwind_state *frame = step->frame;
	bool has_frame = blob->frame_size &&
			 (step->is_return || frame->pc - blob->known.start >= blob->frame_complete);

	guided_step__show(step, known_code__address(&blob->known, frame->pc) ?: jvm->vm.unread);
	if (frame->pc == jvm->call_stub_return || blob->kind == BLOB_UPCALL)
		return jvm__step_to_native(step);
	if (has_frame && jvm__take_guess(jvm, frame, jvm_blob__caller(blob, frame)))
		return STEP_DONE;
	if (!step->is_return)
		return jvm__leave_interrupted_stub(jvm, step);
	return jvm__take_linked(jvm, frame) || jvm__take_pushed(jvm, frame, 0) ? STEP_DONE :
										 STEP_FAILED;
}

/* The frame pointer is that of the method which entered the continuation. */
static enum step jvm__step_over_frozen(struct jvm *jvm, struct guided_step *step)
{
	if (!jvm->frozen_mark)
		jvm->frozen_mark = vm__name_mark(&jvm->vm, FROZEN_NAME);
	guided_step__show(step, jvm->frozen_mark ?: jvm->vm.unread);
	return jvm__take_linked(jvm, step->frame) ? STEP_DONE : STEP_FAILED;
}

/* The JVM's routines for copying are written in assembly, and have neither CFI nor a frame. */
static enum step jvm__step_routine(struct jvm *jvm, struct guided_step *step)
{
	struct unwind_state *frame = step->frame;
	struct jvm_caller caller = jvm_machine__caller(frame, sizeof(u64), false);
	u8 call[5];

	if (step->is_return || frame->arch->has_lr ||
	    !(jvm__is_in_code_cache(jvm, caller.pc) || guided_step__is_in_file(step, caller.pc)) ||
	    !remote__read(jvm->vm.remote, caller.pc - sizeof(call), call, sizeof(call)) ||
	    call[0] != 0xe8 ||
	    frame->pc - (caller.pc + (s32)load_u32(call + 1, false)) > MAX_ROUTINE_SIZE)
		return STEP_NOT_GUIDED;
	return frame__go_to(frame, caller);
}

enum step jvm__step(struct jvm *jvm, struct guided_step *step)
{
	u64 pc = step->frame->pc;
	const struct jvm_blob *blob;

	if (jvm_interpreter__has(&jvm->interpreter, pc))
		return jvm__step_interpreted(jvm, step);
	if (!jvm__is_in_code_cache(jvm, pc))
		return jvm__step_routine(jvm, step);
	blob = jvm__blob(jvm, pc);
	if (!blob) {
		vm__show(&jvm->vm, step, 0);
		return STEP_FAILED;
	}
	if (jvm_blob__is_compiled(blob))
		return jvm__step_compiled(jvm, step, blob);
	if (step->is_return && jvm_blob__is_return_barrier(blob, jvm, pc))
		return jvm__step_over_frozen(jvm, step);
	return jvm__step_stub(jvm, step, blob);
}
