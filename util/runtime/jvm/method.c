// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/jvm.h"

#include "base/sort.h"
#include "object/demangle.h"
#include "runtime/jit-name.h"

/* Past this many bytes, all methods are forgotten, and read again as they come up. */
#define MAX_ARENA_SIZE	(16 << 20)
#define MAX_HEADER_SIZE 128
#define MAX_METHOD_SIZE (1 << 20)
#define HAS_LINE_TABLE	1
#define LONG_LINE_ENTRY 0xff

/* The parts that a method's names are in. */
struct method_parts {
	u8 header[MAX_HEADER_SIZE]; /* of its ConstMethod */
	u64 constant, pool, holder;
	u64 class_name, name, signature; /* symbols */
};

void jvm_methods__exit(struct jvm_methods *methods)
{
	u64map__exit(&methods->by_address);
	vec__exit(&methods->all);
	arena__exit(&methods->arena);
}

void jvm_methods__sweep(struct jvm_methods *methods)
{
	if (methods->arena.size > MAX_ARENA_SIZE)
		jvm_methods__exit(methods);
}

static struct span method_parts__header(const struct method_parts *parts)
{
	return (struct span){ parts->header, sizeof(parts->header) };
}

static u64 jvm__pool_symbol(struct jvm *jvm, u64 pool, u16 index)
{
	struct remote *remote = jvm->vm.remote;

	if (!index || index >= remote__u32(remote, pool + jvm->layout.pool.length))
		return 0;
	return remote__u64(remote, pool + jvm->layout.pool.size + index * sizeof(u64));
}

/* A symbol starts with its length and a random hash, so these bytes all but identify it. */
static u64 jvm__symbol_identity(struct jvm *jvm, u64 symbol)
{
	u8 start[8];

	remote__read(jvm->vm.remote, symbol, start, sizeof(start));
	/* Two of them count its users. */
	start[jvm->layout.symbol.length ? 0 : 2] = start[jvm->layout.symbol.length ? 1 : 3] = 0;
	return hash_pair(symbol, load_u64(start, false));
}

/* Returns the method's identity, or 0 if it is none. */
static u64 method_parts__read(struct method_parts *parts, struct jvm *jvm, u64 address)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct span header = method_parts__header(parts);
	struct remote *remote = jvm->vm.remote;

	*parts = (struct method_parts){ .constant = remote__u64(
						remote, address + layout->method.constant) };
	if (address % sizeof(u64) || parts->constant % sizeof(u64) ||
	    !remote__read(remote, parts->constant, parts->header,
			  min(layout->method.size, header.size)))
		return 0;
	parts->pool = field__u64(header, layout->method.pool);
	parts->name = jvm__pool_symbol(jvm, parts->pool, field__u16(header, layout->method.name));
	parts->holder = remote__u64(remote, parts->pool + layout->pool.holder);
	parts->class_name = remote__u64(remote, parts->holder + layout->klass.name);
	if (!parts->name || !parts->class_name)
		return 0;
	return hash_pair(hash_pair(parts->constant,
				   id_pair(field__u16(header, layout->method.signature),
					   field__u32(header, layout->method.words))),
			 hash_pair(jvm__symbol_identity(jvm, parts->name),
				   jvm__symbol_identity(jvm, parts->class_name))) |
	       1;
}

/* Returns NULL unless it is text. One that is too long is cut. */
static char *jvm__symbol_text(struct jvm *jvm, u64 symbol, struct arena *arena)
{
	u16 length;
	char *text;

	if (!symbol || !remote__read(jvm->vm.remote, symbol + jvm->layout.symbol.length, &length,
				     sizeof(length)))
		return NULL;
	length = min(length, MAX_VM_NAME_SIZE);
	text = remote__copy(jvm->vm.remote, symbol + jvm->layout.symbol.body, length, arena);
	return text && length && strlen(text) == length ? text : NULL;
}

/* The name of a lambda's class ends with an address, which differs from run to run. */
static void class_name__drop_address(char *name)
{
	char *suffix = strstr(name, "+0x") ?: strstr(name, "/0x");

	if (suffix && !suffix[3 + strspn(suffix + 3, "0123456789abcdef")])
		*suffix = '\0';
}

static const char *method_parts__file(const struct method_parts *parts, struct jvm *jvm,
				      const char *class_name, struct arena *scratch)
{
	const struct jvm_layout *layout = &jvm->layout;
	const char *slash = strrchr(class_name, '/'), *file;
	u16 index = 0;

	if (layout->pool.source_file != NO_FIELD)
		remote__read(jvm->vm.remote, parts->pool + layout->pool.source_file, &index,
			     sizeof(index));
	else if (layout->klass.source_file != NO_FIELD)
		remote__read(jvm->vm.remote, parts->holder + layout->klass.source_file, &index,
			     sizeof(index));
	file = jvm__symbol_text(jvm, jvm__pool_symbol(jvm, parts->pool, index), scratch);
	return file ? arena__printf(&jvm->methods.arena, "%.*s%s",
				    slash ? (int)(slash + 1 - class_name) : 0, class_name, file) :
		      NULL;
}

static bool jvm_method__read_names(struct jvm_method *method, struct jvm *jvm,
				   const struct method_parts *parts, struct arena *scratch)
{
	u16 index = field__u16(method_parts__header(parts), jvm->layout.method.signature);
	const char *signature =
		jvm__symbol_text(jvm, jvm__pool_symbol(jvm, parts->pool, index), scratch);
	const char *name = jvm__symbol_text(jvm, parts->name, scratch);
	char *class_name = jvm__symbol_text(jvm, parts->class_name, scratch);

	if (!class_name || !name || !signature || *signature != '(')
		return false;
	class_name__drop_address(class_name);
	name = arena__printf(scratch, "L%s;%s%s", class_name, name, signature);
	method->name = arena__strdup(&jvm->methods.arena, demangle_java(name, scratch));
	method->file = method_parts__file(parts, jvm, class_name, scratch);
	return true;
}

static u32 unzigzag(u32 number)
{
	return (number >> 1) ^ -(number & 1);
}

/* An entry is a step in the bytecodes and one in the lines: in one byte, or as two numbers. */
static void jvm_method__decode_lines(struct jvm_method *method, struct jvm *jvm,
				     struct cursor table)
{
	VEC(struct keyed) rows = { 0 };
	u32 index = 0, line = 0;

	for (u8 entry; (entry = cursor__u8(&table)) && rows.nr <= UINT16_MAX;) {
		index += entry == LONG_LINE_ENTRY ? unzigzag(jvm__take_number(jvm, &table)) :
						    entry >> 3U;
		line += entry == LONG_LINE_ENTRY ? unzigzag(jvm__take_number(jvm, &table)) :
						   entry & 7U;
		vec__push(&rows, (struct keyed){ index, line });
	}
	if (!rows.nr)
		vec__push(&rows, (struct keyed){ 0 });
	keyed__sort(rows.items, rows.nr);
	method->nr_lines = rows.nr;
	method->lines = arena__alloc(&jvm->methods.arena, rows.nr * sizeof(*method->lines));
	for (size_t i = 0; i < rows.nr; i++)
		method->lines[i] = (struct jvm_line){ rows.items[i].key, rows.items[i].value };
	vec__exit(&rows);
}

/* The bytecodes follow the ConstMethod, and the table of lines follows them. */
static void jvm_method__read_lines(struct jvm_method *method, struct jvm *jvm,
				   const struct method_parts *parts, struct arena *scratch)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct span header = method_parts__header(parts);
	u64 end = parts->constant + field__u32(header, layout->method.words) * sizeof(u64), size;
	const char *table = NULL;

	method->bytecodes = parts->constant + layout->method.size;
	method->nr_bytecodes = field__u16(header, layout->method.code_size);
	size = end - method->bytecodes - method->nr_bytecodes;
	if (field__u16(header, layout->method.flags) & HAS_LINE_TABLE && size < MAX_METHOD_SIZE)
		table = remote__copy(jvm->vm.remote, end - size, size, scratch);
	jvm_method__decode_lines(method, jvm, cursor__make(table, table ? size : 0, false));
}

static struct jvm_method *jvm__read_method(struct jvm *jvm, const struct method_parts *parts)
{
	struct jvm_method method = { 0 };
	struct arena scratch = { 0 };
	bool is_read = jvm_method__read_names(&method, jvm, parts, &scratch);

	if (is_read)
		jvm_method__read_lines(&method, jvm, parts, &scratch);
	arena__exit(&scratch);
	return is_read ? arena__memdup(&jvm->methods.arena, &method, sizeof(method)) : NULL;
}

static struct jvm_method *jvm_methods__find(const struct jvm_methods *methods, u64 address)
{
	u32 index = u64map__get(&methods->by_address, address);

	return index == NO_ID ? NULL : methods->all.items[index];
}

/* Returns the method that is at @address now, which may be the @known one; or NULL. */
static struct jvm_method *jvm__look_for_method(struct jvm *jvm, u64 address,
					       struct jvm_method *known)
{
	struct jvm_methods *methods = &jvm->methods;
	struct jvm_method *method = known;
	struct method_parts parts;
	u64 identity = method_parts__read(&parts, jvm, address);

	if (!identity)
		return NULL;
	if (!known || known->identity != identity) {
		method = jvm__read_method(jvm, &parts);
		if (!method)
			return NULL;
		if (known)
			sighting__note_replaced(&known->seen, &jvm->vm.times);
		method->identity = identity;
		*u64map__slot(&methods->by_address, address) = methods->all.nr;
		vec__push(&methods->all, method);
	}
	method->ran = jvm->vm.times.sample;
	return method;
}

struct jvm_method *jvm__live_method(struct jvm *jvm, u64 address)
{
	struct jvm_method *method = jvm_methods__find(&jvm->methods, address);

	/* A class that was running can be unloaded only by a collection that starts after that. */
	if (!method ||
	    (method->seen.last != jvm->vm.times.look && method->ran <= jvm->vm.times.collected))
		method = jvm__look_for_method(jvm, address, method);
	if (method)
		vm__see(&jvm->vm, &method->seen);
	return method;
}

struct jvm_method *jvm__method(struct jvm *jvm, u64 address)
{
	struct jvm_method *method =
		jvm__live_method(jvm, address) ?: jvm_methods__find(&jvm->methods, address);

	return method && vm__had(&jvm->vm, &method->seen) ? method : NULL;
}

static size_t jvm_method__row(const struct jvm_method *method, u32 index)
{
	size_t nr = count_at_most(&method->lines->index, method->nr_lines, sizeof(*method->lines),
				  index);

	return nr ? nr - 1 : 0;
}

u32 jvm_method__line(const struct jvm_method *method, s32 index)
{
	return method->lines[jvm_method__row(method, max(index, 0))].line;
}

static u64 jvm_method__name_interpreted(const struct jvm_method *method, struct vm *vm)
{
	__autofree char *name = xasprintf("%s [" INTERPRETED_TIER "]", method->name);
	struct jit_code code = { .name = name, .size = method->nr_lines * JIT_PLACE_SIZE };
	u64 address;

	for (u32 i = 0; method->file && i < method->nr_lines; i++)
		jit_table__add_range(
			&code.table, (i + 1) * JIT_PLACE_SIZE,
			&(struct jit_frame){ method->name, method->file, method->lines[i].line },
			1);
	address = vm->name(vm->namer_ctx, &code);
	jit_code__exit(&code);
	return address;
}

u64 jvm_method__interpreted(struct jvm_method *method, struct jvm *jvm, u32 index)
{
	if (!method->interpreted)
		method->interpreted = jvm_method__name_interpreted(method, &jvm->vm);
	return jit_place__address(method->interpreted, jvm_method__row(method, index));
}
