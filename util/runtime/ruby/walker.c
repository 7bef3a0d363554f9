// SPDX-License-Identifier: GPL-2.0-only
/*
 * Walks the frames of the fiber that a thread is running. The thread's state is its rb_thread_t,
 * and its token is its pthread_t. A frame's code is its iseq, or 0 for a method in C, and its
 * detail is the entry of the method that it is in, if any.
 */
#include "runtime/ruby/layout.h"

/* A block that is nested more deeply than this is named without its class. */
#define MAX_NESTING  12
#define HASHED_WORDS 8

enum {
	NEXT_FRAME,
	STACK_END
};

static inline const struct ruby_layout *walk__ruby(const struct walk *walk)
{
	return (const struct ruby_layout *)walk->layout;
}

int ruby__walk_begin(struct walk *walk)
{
	const struct ruby_layout *layout = walk__ruby(walk);
	__u64 thread = walk->thread.state, native = thread, stack, frame, end;
	__u64 context[RUBY_WORDS_TO(RUBY_CONTEXT_THREAD)];

	if (layout->thread_native)
		native = walk__u64(walk, thread + layout->thread_native);
	if (walk__u64(walk, native + layout->pthread) != walk->thread.token)
		return WALK_STALE;
	walk__read(walk, walk__u64(walk, thread + layout->thread_context), context,
		   sizeof(context));
	stack = RUBY_WORD(context, RUBY_CONTEXT_STACK);
	/* A thread that has ended has no stack, and its native thread may have gone to another. */
	if (RUBY_WORD(context, RUBY_CONTEXT_THREAD) != thread || !stack)
		return WALK_STALE;
	frame = RUBY_WORD(context, RUBY_CONTEXT_FRAME);
	end = stack + RUBY_WORD(context, RUBY_CONTEXT_STACK_WORDS) * sizeof(__u64);
	if (frame < stack || frame > end)
		return WALK_BROKEN;
	walk->cursor[NEXT_FRAME] = frame;
	walk->cursor[STACK_END] = end;
	return WALK_GOES_ON;
}

static inline bool walk__env(struct walk *walk, __u64 address, struct ruby_env *env)
{
	return walk__read(walk, address - __builtin_offsetof(struct ruby_env, flags), env,
			  sizeof(*env));
}

/* Returns the entry of the method in whose text the frame of @env is, or 0. It overwrites @env. */
static inline __u64 walk__enclosing_method(struct walk *walk, struct ruby_env *env)
{
	__u64 object[RUBY_WORDS_TO(RUBY_SVAR_METHOD)], method;

	for (int i = 0; !(env->flags & RUBY_ENV_LOCAL); i++) {
		if (i == MAX_NESTING || !walk__env(walk, env->outer & ~3ULL, env))
			return 0;
	}
	if ((env->flags & RUBY_KIND_MASK) != RUBY_KIND_METHOD)
		return 0;
	method = env->method;
	walk__read(walk, method, object, sizeof(object));
	return ruby__is_imemo(object[0], RUBY_IMEMO_SVAR) ? RUBY_WORD(object, RUBY_SVAR_METHOD) :
							    method;
}

int ruby__walk_step(struct walk *walk)
{
	__u64 address = walk->cursor[NEXT_FRAME], words[RUBY_WORDS_TO(RUBY_FRAME_ENV)];
	struct walk_frame frame = { 0 };
	struct ruby_env env;

	if (address >= walk->cursor[STACK_END])
		return address == walk->cursor[STACK_END] ? WALK_COMPLETE : WALK_BROKEN;
	walk->cursor[NEXT_FRAME] = address + walk__ruby(walk)->frame_size;
	if (!walk__read(walk, address, words, sizeof(words)) ||
	    !walk__env(walk, RUBY_WORD(words, RUBY_FRAME_ENV), &env))
		return WALK_BROKEN;

	switch (env.flags & RUBY_KIND_MASK) {
	case RUBY_KIND_DUMMY:
	case RUBY_KIND_C_BLOCK:
		return WALK_GOES_ON;
	case RUBY_KIND_C_METHOD:
		frame.detail = env.method;
		return walk__add(walk, &frame);
	case RUBY_KIND_TOP:
		/* One without code is pushed while an extension is initialized. */
		if (!RUBY_WORD(words, RUBY_FRAME_PC))
			return WALK_GOES_ON;
		break;
	case RUBY_KIND_METHOD:
	case RUBY_KIND_BLOCK:
	case RUBY_KIND_CLASS:
	case RUBY_KIND_EVAL:
	case RUBY_KIND_RESCUE:
		break;
	default:
		return WALK_BROKEN;
	}
	frame.code = RUBY_WORD(words, RUBY_FRAME_ISEQ);
	if (!frame.code)
		return WALK_BROKEN;
	frame.position = RUBY_WORD(words, RUBY_FRAME_PC);
	frame.anchor = env.flags & RUBY_ENV_FINISH ? ANCHOR_UNKNOWN : 0;
	frame.detail = walk__enclosing_method(walk, &env);
	return walk__add(walk, &frame);
}

/* Adds the end of a string to @hash. Of an array of strings, it takes the first. */
static inline __u64 walk__mix_text(struct walk *walk, __u64 hash, __u64 address)
{
	__u64 text[HASHED_WORDS] = { 0 }, contents, size;
	struct ruby_sequence object;

	walk__read(walk, address, &object, sizeof(object));
	contents = ruby_array__contents(&object, address, walk__ruby(walk));
	if (contents) {
		address = walk__u64(walk, contents);
		walk__read(walk, address, &object, sizeof(object));
	}
	contents = ruby_string__contents(&object, address, walk__ruby(walk));
	size = object.length < sizeof(text) ? object.length : sizeof(text);
	if (contents)
		walk__read(walk, contents + object.length - size, text, size);
	for (int i = 0; i < HASHED_WORDS; i++)
		hash = walk__mix(hash, text[i]);
	return walk__mix(hash, object.length);
}

/* Adds a method's identity to @hash, and gives its iseq. Returns false if @method is none. */
static inline bool walk__mix_method(struct walk *walk, __u64 method, __u64 *hash, __u64 *iseq)
{
	__u64 entry[RUBY_WORDS_TO(RUBY_METHOD_OWNER)];
	__u64 definition[RUBY_WORDS_TO(RUBY_DEFINITION_SERIAL)];

	walk__read(walk, method, entry, sizeof(entry));
	if (!ruby__is_imemo(entry[0], RUBY_IMEMO_METHOD) ||
	    !walk__read(walk, RUBY_WORD(entry, RUBY_METHOD_DEFINITION), definition,
			sizeof(definition)))
		return false;
	*hash = walk__mix(*hash, RUBY_WORD(entry, RUBY_METHOD_OWNER));
	*hash = walk__mix(*hash, RUBY_WORD(definition, RUBY_DEFINITION_SERIAL));
	*iseq = RUBY_WORD(definition, RUBY_DEFINITION_ISEQ);
	return true;
}

/*
 * Each definition of a method has a serial number of its own. Other code has none, and can be
 * replaced by code that has all the same addresses, so its name and its file count as well.
 */
void ruby__walk_check(struct walk *walk, struct walk_frame *frame)
{
	__u64 iseq[RUBY_WORDS_TO(RUBY_ISEQ_BODY)], body[RUBY_WORDS_TO(RUBY_BODY_FIRST_LINE)];
	__u64 hash = 0, method_iseq = 0, offset;
	__u32 size;

	frame->offset = frame->check = 0;
	if ((frame->detail || !frame->code) &&
	    !walk__mix_method(walk, frame->detail, &hash, &method_iseq))
		return;
	if (!frame->code) {
		frame->check = walk__seal(hash);
		return;
	}
	walk__read(walk, frame->code, iseq, sizeof(iseq));
	if (!ruby__is_imemo(iseq[0], RUBY_IMEMO_ISEQ) ||
	    !walk__read(walk, RUBY_WORD(iseq, RUBY_ISEQ_BODY), body, sizeof(body)))
		return;
	size = RUBY_WORD(body, RUBY_BODY_SIZE) >> 32;
	hash = walk__mix(hash, size);
	hash = walk__mix(hash, RUBY_WORD(body, RUBY_BODY_CODE));
	if (method_iseq != frame->code) {
		hash = walk__mix(hash, RUBY_WORD(body, RUBY_BODY_FIRST_LINE));
		hash = walk__mix_text(walk, hash, RUBY_WORD(body, RUBY_BODY_LABEL));
		hash = walk__mix_text(walk, hash, RUBY_WORD(body, RUBY_BODY_PATH));
	}
	/* Compiled code sets its position only before a call; until then, it is another frame's. */
	offset = (frame->position - RUBY_WORD(body, RUBY_BODY_CODE)) / sizeof(__u64);
	frame->offset = offset <= size ? offset : 0;
	frame->check = walk__seal(hash);
}
