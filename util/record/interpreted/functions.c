// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/functions.h"

#include "runtime/jit-name.h"

/* Past any of these, all functions are forgotten, and read again as they come up. */
#define MAX_FUNCTIONS (1 << 15)
#define MAX_ROWS      (1 << 21)
#define MAX_TEXT_SIZE (16 << 20)

struct known_function {
	u64 code, detail;
	u32 check;
	struct lang_function function;
	struct line_window window;
};

static u64 lang_functions__add_mark(struct lang_functions *functions, const char *name)
{
	return frame_dump__address(&functions->dump, &(struct lang_function){ .symbol = name }, 0,
				   &(struct line_window){ 0 });
}

int lang_functions__init(struct lang_functions *functions, struct frame_space *space, pid_t pid)
{
	int ret = frame_dump__init(&functions->dump, space, pid);

	if (ret)
		return ret;
	functions->marks.gap = lang_functions__add_mark(functions, GAP_NAME);
	functions->marks.unmatched = lang_functions__add_mark(functions, UNMATCHED_NAME);
	functions->marks.unread = lang_functions__add_mark(functions, UNREAD_NAME);
	return functions->marks.unread ? 0 : -ENOSPC;
}

static void lang_functions__forget(struct lang_functions *functions)
{
	vec__for_each(known, &functions->known)
		vec__exit(&known->function.lines);
	vec__exit(&functions->known);
	u64map__exit(&functions->by_frame);
	arena__exit(&functions->texts);
	functions->nr_rows = 0;
}

void lang_functions__exit(struct lang_functions *functions)
{
	lang_functions__forget(functions);
	frame_dump__exit(&functions->dump);
}

/* The function may be freed at any time, so what was read counts only if it is still there after.
 */
static bool interpreter__describe_checked(const struct interpreter *interpreter, struct walk *walk,
					  const struct walk_frame *frame, struct arena *arena,
					  struct lang_function *function)
{
	struct walk_frame again = *frame;

	if (!interpreter->ops->describe(interpreter, walk->remote, frame, arena, function))
		return false;
	remote__look_again(walk->remote);
	memcpy(walk->layout, interpreter->layout, sizeof(walk->layout));
	interpreter->ops->check(walk, &again);
	return again.check == frame->check;
}

static struct known_function *lang_functions__learn(struct lang_functions *functions,
						    const struct interpreter *interpreter,
						    struct walk *walk,
						    const struct walk_frame *frame, u64 key)
{
	struct lang_function function = { 0 };
	struct known_function *known = NULL;
	struct arena scratch = { 0 };

	if (functions->known.nr >= MAX_FUNCTIONS || functions->nr_rows >= MAX_ROWS ||
	    functions->texts.size >= MAX_TEXT_SIZE)
		lang_functions__forget(functions);
	if (interpreter__describe_checked(interpreter, walk, frame, &scratch, &function)) {
		if (function.symbol)
			function.symbol = arena__strdup(&functions->texts, function.symbol);
		if (function.file)
			function.file = arena__strdup(&functions->texts, function.file);
		functions->nr_rows += function.lines.nr;
		*u64map__slot(&functions->by_frame, key) = functions->known.nr;
		known = vec__add(&functions->known);
		*known = (struct known_function){ .code = frame->code,
						  .detail = frame->detail,
						  .check = frame->check,
						  .function = function };
	} else {
		vec__exit(&function.lines);
	}
	arena__exit(&scratch);
	return known;
}

struct lang_frame lang_functions__name(struct lang_functions *functions,
				       const struct interpreter *interpreter, struct walk *walk,
				       const struct walk_frame *frame)
{
	u64 key = hash_pair(hash_pair(frame->code, frame->detail), frame->check);
	u32 index = u64map__get(&functions->by_frame, key);
	struct known_function *known = index == NO_ID ? NULL : &functions->known.items[index];
	struct lang_frame named = { .address = functions->marks.unread, .anchor = frame->anchor };
	const struct lang_function *function;

	if (!frame->check)
		return named;
	if (!known || known->code != frame->code || known->detail != frame->detail ||
	    known->check != frame->check)
		known = lang_functions__learn(functions, interpreter, walk, frame, key);
	if (!known)
		return named;
	function = &known->function;
	if (!function->symbol)
		return (struct lang_frame){ .anchor = frame->anchor };
	named.address =
		frame_dump__address(&functions->dump, function, lang_function__line(function, frame->offset), &known->window) ?:
			named.address;
	named.is_builtin = !function->file;
	return named;
}
