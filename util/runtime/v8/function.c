// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/v8/function.h"

#include "base/str.h"
#include "runtime/jit-name.h"

#define SYMBOL_PREFIX "JS:"
/* With this many variables, a ScopeInfo has a table in the place of their names. */
#define MANY_LOCALS 75
/* From V8 13 on, where a function starts and ends comes before its variables. */
#define OLD_FIRST_VARIABLE 3

void v8_functions__exit(struct v8_functions *functions)
{
	v8_scripts__exit(&functions->scripts);
	u64map__exit(&functions->by_address);
	vec__exit(&functions->all);
	arena__exit(&functions->arena);
}

u64 v8_heap__bytecode_in(struct v8_heap *heap, u64 data)
{
	const struct v8_layout *layout = &heap->layout;

	if (v8_heap__as(heap, data, layout->type.code))
		data = v8_heap__field(heap, data, layout->code.data);
	if (v8_heap__as(heap, data, layout->type.interpreter_data))
		data = v8_heap__field(heap, data, WRAPPED);
	return v8_heap__as(heap, data, layout->type.bytecode);
}

static u64 scope_info__slot(struct v8_heap *heap, u64 scope, u64 index)
{
	return v8_heap__field(heap, scope, (1 + index) * sizeof(u64));
}

/*
 * A compiled function has a ScopeInfo. After its variables come its name, the slot of that, and for
 * one without a name what it was assigned to. Returns the name, or NULL.
 */
static const char *scope_info__read(struct v8_heap *heap, u64 scope, u32 *start,
				    struct arena *arena)
{
	const struct v8_layout *layout = &heap->layout;
	u64 nr_locals =
		(u32)value__integer(scope_info__slot(heap, scope, layout->scope_info.nr_locals));
	u64 at = layout->scope_info.first_variable + nr_locals +
		 (nr_locals < MANY_LOCALS ? nr_locals : 1);
	const char *name = v8_heap__name(heap, scope_info__slot(heap, scope, at), arena);
	bool has_name = name || !scope_info__slot(heap, scope, at);
	u64 inferred = scope_info__slot(heap, scope, at + 2);

	/* The scope of a module has more fields. It starts where its script does. */
	if (!has_name || !value__is_integer(scope_info__slot(heap, scope, at + 1))) {
		*start = 0;
		return "";
	}
	if (layout->scope_info.first_variable == OLD_FIRST_VARIABLE)
		*start = value__integer(
			scope_info__slot(heap, scope, at + 2 + value__is_object(inferred)));
	else
		*start = value__integer(scope_info__slot(heap, scope, OLD_FIRST_VARIABLE));
	return name && *name ? name : v8_heap__name(heap, inferred, arena) ?: "";
}

/* A minifier's map has the real name at the short one, which ends at the parameters or just before.
 */
static const char *v8_function__original_name(const struct v8_function *function, const char *name)
{
	size_t length = strlen(name);

	for (size_t gap = 0; length && gap <= 1 && length + gap <= function->start; gap++) {
		const char *original =
			v8_script__original(function->script, function->start - length - gap).name;

		if (original)
			return original;
	}
	return name;
}

static const char *symbol__format(const char *name, struct source_position at, struct arena *arena)
{
	return arena__printf(arena, SYMBOL_PREFIX "%.*s %.*s:%u:%u", MAX_VM_NAME_SIZE, name,
			     MAX_VM_NAME_SIZE, at.file, at.line + 1, at.column + 1);
}

static void v8_function__name(struct v8_function *function, const char *name, struct arena *arena)
{
	const char **symbols = function->symbols;

	symbols[VIEW_GENERATED] = symbol__format(
		name, v8_script__generated(function->script, function->start), arena);
	symbols[VIEW_ORIGINAL] =
		!function->script->map ?
			symbols[VIEW_GENERATED] :
			symbol__format(v8_function__original_name(function, name),
				       v8_script__original(function->script, function->start),
				       arena);
}

static struct v8_function *v8_functions__read(struct v8_functions *functions, struct v8_heap *heap,
					      u64 scope, u64 script)
{
	struct v8_function function = { .script = v8_scripts__get(&functions->scripts, heap,
								  script) };
	struct arena scratch = { 0 };
	u64 nr_torn = heap->nr_torn;
	const char *name;

	if (!function.script || !v8_heap__as(heap, scope, heap->layout.type.scope_info))
		return NULL;
	name = scope_info__read(heap, scope, &function.start, &scratch);
	if (heap->nr_torn == nr_torn)
		v8_function__name(&function, name, &functions->arena);
	arena__exit(&scratch);
	return *function.symbols ? arena__memdup(&functions->arena, &function, sizeof(function)) :
				   NULL;
}

const struct v8_function *v8_functions__get(struct v8_functions *functions, struct v8_heap *heap,
					    u64 shared)
{
	const struct v8_layout *layout = &heap->layout;
	u64 scope = v8_heap__field(heap, shared, layout->shared.name);
	u64 script = v8_heap__field(heap, shared, layout->shared.script);
	/* Its place in its script, and in newer versions a number that is its own. */
	u64 numbers = hash_pair(
		v8_heap__field(heap, shared, layout->shared.script + 2 * sizeof(u64)) >> 32,
		v8_heap__u32(heap, shared, layout->shared.script + 3 * sizeof(u64)));
	/* A later script and all its parts can have the same addresses, but not the same id. */
	u64 identity = hash_pair(hash_pair(scope, script),
				 hash_pair(numbers, v8_heap__field(heap, script, SCRIPT_ID)));
	u32 index = u64map__get(&functions->by_address, shared);
	struct v8_function *function;

	if (!v8_heap__as(heap, shared, layout->type.shared))
		return NULL;
	if (index != NO_ID && functions->all.items[index]->identity == identity)
		return functions->all.items[index];
	function = v8_functions__read(functions, heap, scope, script);
	if (!function)
		return NULL;
	function->identity = identity;
	*u64map__slot(&functions->by_address, shared) = functions->all.nr;
	vec__push(&functions->all, function);
	return function;
}

static const char *v8_description__marked(struct v8_description *self, const char *symbol,
					  char mark)
{
	return arena__printf(&self->arena, SYMBOL_PREFIX "%.*s%s", !!mark, &mark,
			     symbol + strlen(SYMBOL_PREFIX));
}

void v8_description__init(struct v8_description *self, const struct v8_function *function,
			  char mark)
{
	*self = (struct v8_description){ 0 };
	self->code.name = v8_description__marked(self, function->symbols[VIEW_ORIGINAL], mark);
	jit_table__function(&self->code.generated,
			    v8_description__marked(self, function->symbols[VIEW_GENERATED], mark),
			    NULL);
}

void v8_description__exit(struct v8_description *self)
{
	jit_code__exit(&self->code);
	arena__exit(&self->arena);
}

static struct jit_frame v8_site__frame(const struct v8_site *site, enum v8_view view)
{
	const struct v8_function *function = site->function;
	struct source_position at;
	u32 offset;

	if (!function)
		return (struct jit_frame){ .function = UNREAD_NAME };
	offset = site->offset < 0 ? function->start : (u32)site->offset;
	at = view == VIEW_ORIGINAL ? v8_script__original(function->script, offset) :
				     v8_script__generated(function->script, offset);
	/* A module of ECMAScript is known by its URL, and its source is to be found by its path. */
	return (struct jit_frame){ function->symbols[view],
				   at.file == function->script->name ?
					   function->script->path ?: at.file :
					   at.file,
				   site->offset < 0 ? 0 : at.line + 1 };
}

void v8_description__add(struct v8_description *self, u32 end, const struct v8_site *sites,
			 size_t depth)
{
	struct jit_frame frames[NR_VIEWS][MAX_INLINE_DEPTH];

	depth = min(depth, MAX_INLINE_DEPTH);
	for (size_t i = 0; i < depth; i++) {
		bool is_mapped = sites[i].function && sites[i].function->script->map;

		frames[VIEW_GENERATED][i] = v8_site__frame(&sites[i], VIEW_GENERATED);
		frames[VIEW_ORIGINAL][i] = is_mapped ? v8_site__frame(&sites[i], VIEW_ORIGINAL) :
						       frames[VIEW_GENERATED][i];
		self->is_mapped |= is_mapped;
	}
	jit_table__add_range(&self->code.table, end, frames[VIEW_ORIGINAL], depth);
	jit_table__add_range(&self->code.generated, end, frames[VIEW_GENERATED], depth);
	self->code.size = max(self->code.size, end);
}

const struct jit_code *v8_description__finish(struct v8_description *self)
{
	if (!self->is_mapped)
		self->code.generated.functions.nr = self->code.generated.ranges.nr = 0;
	return &self->code;
}
