// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/ruby/class.h"

#define MAX_VARIABLES 1024

/* In 3.1 a class points to its extension, which has a hash table of its instance variables. */
#define CLASS_EXTENSION 24
#define EXTENSION_TABLE 8

struct table_entry {
	u64 hash, key, value;
};

/* In 3.2 it points to their values. The top half of its flags is the shape that names them. */
#define CLASS_VALUES 32

static bool ruby_vm__id_is(const struct ruby_vm *vm, u64 id, const char *name)
{
	return !strcmp(ruby_vm__string(vm, ruby_vm__id_name(vm, id)) ?: "", name);
}

static u64 ruby_vm__variable_by_table(const struct ruby_vm *vm, u64 class, const char *name)
{
	u64 table = ruby_vm__word(vm, ruby_vm__word(vm, class + CLASS_EXTENSION) + EXTENSION_TABLE);
	u64 entries = ruby_vm__word(vm, table + RUBY_TABLE_ENTRIES);
	u64 end = min(ruby_vm__word(vm, table + RUBY_TABLE_END), MAX_VARIABLES);

	for (u64 i = ruby_vm__word(vm, table + RUBY_TABLE_START); i < end; i++) {
		struct table_entry entry;

		if (!remote__read(vm->remote, entries + i * sizeof(entry), &entry, sizeof(entry)))
			break;
		/* A hash of all ones marks an entry that has been deleted. */
		if (entry.hash != UINT64_MAX && ruby_vm__id_is(vm, entry.key, name))
			return entry.value;
	}
	return 0;
}

static u64 ruby_vm__variable_by_shape(const struct ruby_vm *vm, u64 class, const char *name)
{
	u64 values = ruby_vm__word(vm, class + CLASS_VALUES);
	u32 shape_id = ruby_vm__word(vm, class) >> 32;

	for (int i = 0; i < MAX_VARIABLES; i++) {
		u64 shape = vm->facts->shapes + (u64)shape_id * RUBY_SHAPE_SIZE;
		u32 nr = remote__u32(vm->remote, shape + RUBY_SHAPE_NEXT_INDEX);

		if (!nr)
			break;
		if (ruby_vm__id_is(vm, ruby_vm__word(vm, shape + RUBY_SHAPE_ID), name))
			return ruby_vm__word(vm, values + (nr - 1) * sizeof(u64));
		shape_id = remote__u32(vm->remote, shape + RUBY_SHAPE_PARENT);
	}
	return 0;
}

/* What is a member at @offset from 3.3 on is the hidden instance variable @name until then. */
static u64 ruby_vm__class_member(const struct ruby_vm *vm, u64 class, u32 offset, const char *name)
{
	switch (vm->layout->version) {
	case RUBY_3_1:
		return ruby_vm__variable_by_table(vm, class, name);
	case RUBY_3_2:
		return ruby_vm__variable_by_shape(vm, class, name);
	default:
		return ruby_vm__word(vm, class + offset);
	}
}

static bool is_class_or_module(u64 flags)
{
	return (flags & RUBY_TYPE_MASK) == RUBY_TYPE_CLASS ||
	       (flags & RUBY_TYPE_MASK) == RUBY_TYPE_MODULE;
}

const char *ruby_vm__method_prefix(const struct ruby_vm *vm, u64 owner)
{
	const struct ruby_layout *layout = vm->layout;
	u64 flags = ruby_vm__word(vm, owner);
	bool is_singleton =
		(flags & RUBY_TYPE_MASK) == RUBY_TYPE_CLASS && flags & layout->singleton_flag;
	const char *path;

	if (!is_class_or_module(flags))
		return NULL;
	if (is_singleton) {
		owner = ruby_vm__class_member(vm, owner, layout->class_attached, "__attached__");
		if (!is_class_or_module(ruby_vm__word(vm, owner)))
			return "";
	}
	path = ruby_vm__string(
		vm, ruby_vm__class_member(vm, owner, layout->class_path, "__classpath__"));
	/* Inside an anonymous module it is "#<Module:0x...>::Foo", which differs with each run. */
	if (!path || *path == '#')
		return "";
	return arena__printf(vm->arena, "%s%c", path, is_singleton ? '.' : '#');
}
