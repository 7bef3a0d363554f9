// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/script.h"

#include "base/str.h"
#include "runtime/v8/url.h"

#define MAX_SCRIPT_LENGTH (256 << 20)
#define MAX_LINES	  (8 << 20)
#define LINE_SEPARATOR	  0x2028
/* A comment that names it or its map is in one of this many last lines. */
#define LAST_LINES	 4
#define MAP_COMMENT	 "//# sourceMappingURL="
#define NAME_COMMENT	 "//# sourceURL="
#define MAX_COMMENT_SIZE (96 << 20)

struct line_counter {
	u32_vec *starts;
	u32 offset;
	u32 after_return; /* the offset that follows the last carriage return */
};

static void v8_script__delete(struct v8_script *script)
{
	free(script->name);
	free(script->path);
	vec__exit(&script->line_starts);
	source_map__delete(script->map);
	free(script);
}

void v8_scripts__exit(struct v8_scripts *scripts)
{
	vec__for_each(script, &scripts->all)
		v8_script__delete(*script);
	vec__exit(&scripts->all);
	u64map__exit(&scripts->by_identity);
	scripts->weight = 0;
}

static void line_counter__end_line(struct line_counter *self, u32 character, u32 offset)
{
	if (character == '\n' && offset && offset == self->after_return)
		self->starts->nr--;
	if (character == '\r')
		self->after_return = offset + 1;
	if (self->starts->nr < MAX_LINES)
		vec__push(self->starts, offset + 1);
}

static void line_counter__read(void *ctx, const u8 *text, size_t nr, size_t width)
{
	struct line_counter *self = ctx;

	if (width == 1 && !memchr(text, '\r', nr)) {
		for (const u8 *at = text; (at = memchr(at, '\n', text + nr - at)); at++)
			line_counter__end_line(self, '\n', self->offset + (at - text));
	} else {
		for (size_t i = 0; i < nr; i++) {
			u32 character = width == 1 ? text[i] : load_u16(text + 2 * i, false);

			if (character == '\n' || character == '\r' ||
			    (character & ~1U) == LINE_SEPARATOR)
				line_counter__end_line(self, character, self->offset + i);
		}
	}
	self->offset += nr;
}

/* The text of a script, in the heap. */
struct source {
	struct v8_heap *heap;
	u64 string;
	u32 length;
};

/* Appends the line that has this @start, if one of the last does. */
static void v8_script__read_comment(const struct v8_script *script, struct source source,
				    const char *start, struct buf *comment)
{
	const u32_vec *starts = &script->line_starts;

	for (size_t i = starts->nr; i-- && starts->nr - i <= LAST_LINES;) {
		u32 from = starts->items[i], rest = from + strlen(start);
		u32 end = i + 1 < starts->nr ? starts->items[i + 1] : source.length;

		v8_heap__read_string(source.heap, source.string, from, min(end, rest),
				     v8_text__append, comment);
		if (str__starts(buf__str(comment), start) && end - from <= MAX_COMMENT_SIZE) {
			v8_heap__read_string(source.heap, source.string, rest, end, v8_text__append,
					     comment);
			return;
		}
		comment->len = 0;
	}
}

/* Code from eval() can give itself a name. */
static void v8_script__find_name(struct v8_script *script, struct source source)
{
	struct buf comment = { 0 };
	const char *url;

	v8_script__read_comment(script, source, NAME_COMMENT, &comment);
	url = str__after(buf__str(&comment), NAME_COMMENT) ?: "";
	script->name = xstrndup(url, min(strcspn(url, " \t\r\n"), MAX_VM_NAME_SIZE));
	buf__exit(&comment);
}

static void script_sum__read(void *ctx, const u8 *text, size_t nr, size_t width)
{
	u64 *sum = ctx;

	for (size_t i = 0; i < nr; i++)
		*sum = script_sum__add(*sum, width == 1 ? text[i] : load_u16(text + 2 * i, false));
}

static bool v8_script__has_been_replaced(const struct v8_script *script, struct source source)
{
	u64 sum = 0;

	return v8_heap__read_string(source.heap, source.string, 0, source.length, script_sum__read,
				    &sum) &&
	       script_file__has_changed(source.heap->vm->pid, script->name, source.length, sum);
}

static void v8_script__find_map(struct v8_script *script, struct source source)
{
	struct vm *vm = source.heap->vm;
	struct buf comment = { 0 };
	struct error err;
	int ret;

	v8_script__read_comment(script, source, MAP_COMMENT, &comment);
	ret = source_map__find(vm->pid, script->name, buf__span(&comment), &script->map, &err);
	if (!ret && !str__starts(buf__str(&comment), MAP_COMMENT "data:") &&
	    v8_script__has_been_replaced(script, source)) {
		source_map__delete(script->map);
		script->map = NULL;
		ret = error__set(
			&err, -ESTALE,
			"%s is not what process %d runs, so its source map is not used until a restart",
			script->name, vm->pid);
	}
	if (ret && ret != -ENOENT && ret != -ESRCH)
		diag__warn(vm->diag, "%s; the names and lines of its script are those that ran",
			   err.text);
	buf__exit(&comment);
}

static struct v8_script *v8_script__read(struct v8_heap *heap, u64 value, const char *name)
{
	struct v8_script *script = xcalloc(1, sizeof(*script));
	struct line_counter counter = { .starts = &script->line_starts };
	struct source source = { heap, v8_heap__field(heap, value, SCRIPT_SOURCE), 0 };

	source.length = v8_heap__u32(heap, source.string, STRING_LENGTH);
	script->first_line = value__integer(v8_heap__field(heap, value, SCRIPT_LINE_OFFSET));
	script->first_column = value__integer(v8_heap__field(heap, value, SCRIPT_COLUMN_OFFSET));
	vec__push(&script->line_starts, 0);
	if (source.length > MAX_SCRIPT_LENGTH ||
	    !v8_heap__read_string(heap, source.string, 0, source.length, line_counter__read,
				  &counter)) {
		v8_script__delete(script);
		return NULL;
	}
	if (*name)
		script->name = xstrdup(name);
	else
		v8_script__find_name(script, source);
	if (str__starts(script->name, "file://"))
		script->path = url__to_path(script->name, NULL);
	if (heap->vm->maps_sources)
		v8_script__find_map(script, source);
	return script;
}

/* An object can move. Each worker numbers its scripts for itself, so that number is not enough. */
static u64 v8_script__identify(struct v8_heap *heap, u64 value, const char *name)
{
	u32 length = v8_heap__u32(heap, v8_heap__field(heap, value, SCRIPT_SOURCE), STRING_LENGTH);
	u32 id = value__integer(v8_heap__field(heap, value, SCRIPT_ID));

	return hash_pair(hash_bytes(name, strlen(name)), id_pair(id, length));
}

static const struct v8_script *
v8_scripts__get_named(struct v8_scripts *scripts, struct v8_heap *heap, u64 value, const char *name)
{
	u64 identity = v8_script__identify(heap, value, name);
	u32 index = u64map__get(&scripts->by_identity, identity);
	struct v8_script *script =
		index == NO_ID ? v8_script__read(heap, value, name) : scripts->all.items[index];

	if (!script || index != NO_ID)
		return script;
	*u64map__slot(&scripts->by_identity, identity) = scripts->all.nr;
	vec__push(&scripts->all, script);
	scripts->weight += sizeof(*script) + strlen(name) + vec__weight(&script->line_starts) +
			   (script->map ? source_map__weight(script->map) : 0);
	return script;
}

const struct v8_script *v8_scripts__get(struct v8_scripts *scripts, struct v8_heap *heap, u64 value)
{
	const struct v8_script *script = NULL;
	struct arena scratch = { 0 };
	u64 nr_torn = heap->nr_torn;
	const char *name;

	if (!v8_heap__as(heap, value, heap->layout.type.script))
		return NULL;
	name = v8_heap__name(heap, v8_heap__field(heap, value, SCRIPT_NAME), &scratch);
	if (heap->nr_torn == nr_torn)
		script = v8_scripts__get_named(scripts, heap, value, name ?: "");
	arena__exit(&scratch);
	return script;
}

/* Both count from the start of its text, as a source map does. */
static struct source_position v8_script__locate(const struct v8_script *script, u32 offset)
{
	const u32 *starts = script->line_starts.items;
	size_t low = 0, high = script->line_starts.nr;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		*(starts[middle] <= offset ? &low : &high) = middle;
	}
	return (struct source_position){ .file = script->name,
					 .line = low,
					 .column = offset - starts[low] };
}

struct source_position v8_script__generated(const struct v8_script *script, u32 offset)
{
	struct source_position position = v8_script__locate(script, offset);

	position.column += position.line ? 0 : script->first_column;
	position.line += script->first_line;
	return position;
}

struct source_position v8_script__original(const struct v8_script *script, u32 offset)
{
	struct source_position position = v8_script__locate(script, offset);

	if (script->map &&
	    source_map__lookup(script->map, position.line, position.column, &position))
		return position;
	return v8_script__generated(script, offset);
}
