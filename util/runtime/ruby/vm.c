// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/ruby/vm.h"

/* The ID of an operator is its serial number. Any other has its scope in the low bits. */
#define MAX_OPERATOR_ID 0xff
#define ID_SCOPE_BITS	4
/* The names are in arrays for this many IDs each, in which a symbol follows each name. */
#define IDS_PER_ARRAY 512

u64 ruby_vm__element(const struct ruby_vm *vm, u64 array, u64 index)
{
	struct ruby_sequence object;
	u64 contents;

	remote__read(vm->remote, array, &object, sizeof(object));
	contents = ruby_array__contents(&object, array, vm->layout);
	if (!contents || index >= object.length)
		return 0;
	return ruby_vm__word(vm, contents + index * sizeof(u64));
}

const char *ruby_vm__string(const struct ruby_vm *vm, u64 string)
{
	struct ruby_sequence object;
	u64 contents;

	remote__read(vm->remote, string, &object, sizeof(object));
	contents = ruby_string__contents(&object, string, vm->layout);
	if (!contents || object.length > MAX_NAME_SIZE)
		return NULL;
	return remote__copy(vm->remote, contents, object.length, vm->arena);
}

u64 ruby_vm__id_name(const struct ruby_vm *vm, u64 id)
{
	u64 serial = id > MAX_OPERATOR_ID ? id >> ID_SCOPE_BITS : id;
	u64 names = ruby_vm__word(vm, vm->facts->names);

	return ruby_vm__element(vm, ruby_vm__element(vm, names, serial / IDS_PER_ARRAY),
				2 * (serial % IDS_PER_ARRAY));
}
