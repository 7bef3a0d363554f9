// SPDX-License-Identifier: GPL-2.0-only
/* PHP's walker. A walk_thread's state is the address of the pointer to the running frame. */
#include "runtime/php/layout.h"

#define MAX_DELEGATIONS 8
#define TAIL_WORDS	8

enum {
	CURSOR_CALL,
	CURSOR_CALLEE,	/* what the last frame expects of its caller: a result's address, or: */
	CURSOR_RESUMED, /* the generator that was resumed, while passing those it yields from */
};

enum {
	CALLEE_DROPS_RESULT,
	CALLEE_IS_INTERNAL,
	CALLEE_CALLED_FROM_C,
	CALLEE_NONE
};

static inline const struct php_layout *php_layout_of(const struct walk *walk)
{
	return (const struct php_layout *)walk->layout;
}

int php__walk_begin(struct walk *walk)
{
	__u64 call;

	if (!walk__read(walk, walk->thread.state, &call, sizeof(call)))
		return WALK_BROKEN;
	walk->cursor[CURSOR_CALL] = call;
	walk->cursor[CURSOR_CALLEE] = CALLEE_NONE;
	walk->cursor[CURSOR_RESUMED] = 0;
	return WALK_GOES_ON;
}

static inline bool php_walk__has_instruction(struct walk *walk, __u64 function, __u64 instruction)
{
	const struct php_layout *layout = php_layout_of(walk);
	__u64 offset = instruction - walk__u64(walk, function + layout->function_instructions);

	return !(offset % sizeof(struct php_instruction)) &&
	       offset / sizeof(struct php_instruction) <
		       walk__u32(walk, function + layout->function_nr_instructions);
}

static inline __u64 php_walk__register(const struct walk *walk, __u64 number)
{
	return number < WALK_NR_REGISTERS ? walk->registers[number] : 0;
}

/*
 * Returns the instruction of the running frame, or 0. The frame has only the last one that was
 * saved, and until then whatever an earlier frame left there.
 */
static inline __u64 php_walk__running(struct walk *walk, __u64 at, const struct php_call *call)
{
	const struct php_layout *layout = php_layout_of(walk);
	__u64 live = php_walk__register(walk, layout->instruction_register);

	if (php_walk__register(walk, layout->call_register) == at &&
	    php_walk__has_instruction(walk, call->function, live))
		return live;
	return php_walk__has_instruction(walk, call->function, call->instruction) ?
		       call->instruction :
		       0;
}

/* A frame that has returned stays in memory. It gives itself away once its caller has moved on. */
static inline bool php_instruction__made_call(const struct php_instruction *instruction, __u64 at,
					      __u64 callee)
{
	if (callee == CALLEE_NONE || callee == CALLEE_CALLED_FROM_C)
		return true;
	if (callee == CALLEE_IS_INTERNAL)
		return instruction->opcode == PHP_DO_FCALL || instruction->opcode == PHP_DO_ICALL ||
		       instruction->opcode == PHP_DO_FCALL_BY_NAME;
	return callee ==
	       (instruction->result_type ? at + instruction->result : CALLEE_DROPS_RESULT);
}

/* Returns the generator that yields from @generator on behalf of @resumed, or 0. */
static inline __u64 php_walk__delegator(struct walk *walk, __u64 generator, __u64 resumed)
{
	struct php_generator_node node;

	walk__read(walk, generator + PHP_GENERATOR_NODE, &node, sizeof(node));
	if (node.nr_children == 1)
		return node.only_child;
	for (int i = 0; i < MAX_DELEGATIONS; i++) {
		__u64 parent = walk__u64(walk, resumed + PHP_GENERATOR_NODE);

		if (parent == generator)
			return resumed;
		resumed = parent;
	}
	return 0;
}

/*
 * PHP runs the innermost generator of a chain of "yield from" directly, and has a placeholder as
 * its caller. This leads the cursor through the chain instead, and returns whether it is on it.
 */
static inline bool php_walk__follow_delegation(struct walk *walk, const struct php_call *call)
{
	__u64 resumed = walk->cursor[CURSOR_RESUMED];

	if (!resumed) {
		struct php_call caller;

		walk__read(walk, call->caller, &caller, sizeof(caller));
		if (caller.function || caller.object + PHP_GENERATOR_PLACEHOLDER != call->caller)
			return false;
		resumed = caller.object;
	}
	if (call->result == resumed) {
		walk->cursor[CURSOR_CALL] = resumed + PHP_GENERATOR_PLACEHOLDER;
		walk->cursor[CURSOR_RESUMED] = 0;
		return false;
	}
	walk->cursor[CURSOR_CALL] = walk__u64(
		walk, php_walk__delegator(walk, call->result, resumed) + PHP_GENERATOR_CALL);
	walk->cursor[CURSOR_RESUMED] = resumed;
	return true;
}

static inline int php_walk__add_user_frame(struct walk *walk, __u64 at, const struct php_call *call,
					   __u64 callee)
{
	struct walk_frame frame = { .code = call->function, .position = call->instruction };
	struct php_instruction instruction = { 0 };

	if (callee == CALLEE_NONE)
		frame.position = php_walk__running(walk, at, call);
	if (frame.position)
		walk__read(walk, frame.position, &instruction, sizeof(instruction));
	if (!php_instruction__made_call(&instruction, at, callee))
		return WALK_BROKEN;
	frame.offset = instruction.line;

	if (!(call->flags & PHP_CALL_TOP))
		walk->cursor[CURSOR_CALLEE] = call->result;
	else if (!(call->flags & PHP_CALL_GENERATOR) || !php_walk__follow_delegation(walk, call))
		frame.anchor = ANCHOR_UNKNOWN;
	if (!frame.anchor && !walk->cursor[CURSOR_CALL])
		return WALK_BROKEN;
	return walk__add(walk, &frame);
}

int php__walk_step(struct walk *walk)
{
	__u64 at = walk->cursor[CURSOR_CALL], callee = walk->cursor[CURSOR_CALLEE];
	struct php_function function;
	struct php_call call;

	if (!at)
		return WALK_COMPLETE;
	if (!walk__read(walk, at, &call, sizeof(call)))
		return WALK_BROKEN;
	walk->cursor[CURSOR_CALL] = call.caller;
	walk->cursor[CURSOR_CALLEE] = CALLEE_CALLED_FROM_C;
	if (!call.function)
		return WALK_GOES_ON;
	if (!walk__read(walk, call.function, &function, sizeof(function)))
		return WALK_BROKEN;
	if (function.flags & PHP_FUNCTION_TRAMPOLINE)
		return WALK_GOES_ON;
	if (function.type == PHP_USER_FUNCTION || function.type == PHP_EVAL_CODE)
		return php_walk__add_user_frame(walk, at, &call, callee);
	if (function.type != PHP_INTERNAL_FUNCTION)
		return WALK_BROKEN;

	/* The bottom of a fiber has no name, nor has what stands in for a missing constructor. */
	if (!function.name)
		return WALK_GOES_ON;
	/* No loop runs an internal function, so it joins the run of its caller. */
	if (!(call.flags & PHP_CALL_TOP)) {
		if (!call.caller)
			return WALK_BROKEN;
		walk->cursor[CURSOR_CALLEE] = CALLEE_IS_INTERNAL;
	}
	return walk__add(walk, &(struct walk_frame){ .code = call.function });
}

/* Adds a string's contents to @hash: by PHP's hash of it, or else by its last bytes. */
static inline __u64 php_walk__mix_string(struct walk *walk, __u64 hash, __u64 address)
{
	__u64 tail[TAIL_WORDS] = { 0 }, size;
	struct php_string string;

	walk__read(walk, address, &string, sizeof(string));
	hash = walk__mix(walk__mix(hash, string.length), string.hash);
	if (string.hash)
		return hash;
	size = string.length < sizeof(tail) ? string.length : sizeof(tail);
	walk__read(walk, address + sizeof(string) + string.length - size, tail, size);
	for (int i = 0; i < TAIL_WORDS; i++)
		hash = walk__mix(hash, tail[i]);
	return hash;
}

/* Addresses are no part of it: without opcache, each request compiles anew into the same memory. */
static inline __u32 php_walk__identify(struct walk *walk, const struct walk_frame *frame)
{
	struct php_function function;
	struct php_source source;
	__u64 hash;

	if (frame->detail)
		return walk__seal(php_walk__mix_string(walk, frame->detail, frame->code));
	if (!walk__read(walk, frame->code, &function, sizeof(function)))
		return 0;
	hash = php_walk__mix_string(walk, function.type, function.name);
	if (function.class)
		hash = php_walk__mix_string(walk, hash,
					    walk__u64(walk, function.class + PHP_CLASS_NAME));
	if (function.type == PHP_INTERNAL_FUNCTION)
		return walk__seal(hash);
	walk__read(walk, frame->code + php_layout_of(walk)->function_source, &source,
		   sizeof(source));
	hash = walk__mix(walk__mix(hash, source.first_line), source.last_line);
	return walk__seal(php_walk__mix_string(walk, hash, source.file));
}

/* Returns false if the function is not the one that @frame was running. */
static inline bool php_walk__settle(struct walk *walk, struct walk_frame *frame)
{
	const struct php_layout *layout = php_layout_of(walk);
	struct php_function function;
	struct php_source source;

	walk__read(walk, frame->code, &function, sizeof(function));
	if (function.type == PHP_INTERNAL_FUNCTION)
		return !frame->position;
	/* A frame with an exception under way runs instructions that are in the globals. */
	if (frame->position && frame->position - layout->globals >= PHP_GLOBALS_SIZE &&
	    !php_walk__has_instruction(walk, frame->code, frame->position))
		return false;
	if (function.name && (function.flags & (PHP_FUNCTION_CLOSURE |
						PHP_FUNCTION_FAKE_CLOSURE)) != PHP_FUNCTION_CLOSURE)
		return true;

	walk__read(walk, frame->code + layout->function_source, &source, sizeof(source));
	if (!source.file)
		return false;
	frame->code = source.file;
	frame->detail = (function.name ? PHP_DETAIL_CLOSURE : PHP_DETAIL_FILE) |
			(__u64)(source.last_line & PHP_DETAIL_LINE_MASK) << PHP_DETAIL_LINE_BITS |
			(source.first_line & PHP_DETAIL_LINE_MASK);
	return true;
}

void php__walk_check(struct walk *walk, struct walk_frame *frame)
{
	bool is_sound = frame->detail || php_walk__settle(walk, frame);

	frame->check = is_sound ? php_walk__identify(walk, frame) : 0;
}
