// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/jvm.h"

#include "base/str.h"
#include "runtime/jvm/machine.h"

#define MAX_INTERPRETER_SIZE (4 << 20)
#define MAX_DESCRIPTION	     48

void jvm_interpreter__exit(struct jvm_interpreter *interpreter)
{
	buf__exit(&interpreter->code);
	vec__exit(&interpreter->entering);
}

/* Returns whether it has come to the codelet that is generated last. */
static bool jvm_interpreter__find_entries(struct jvm_interpreter *interpreter, struct jvm *jvm)
{
	struct span all = buf__span(&interpreter->code);
	char description[MAX_DESCRIPTION];
	bool is_complete = false;

	for (size_t at = 0, size; at < all.size; at += size) {
		struct span rest = { all.data + at, all.size - at };

		size = field__u32(rest, jvm->layout.interpreter.codelet_size);
		if (size < sizeof(u64) || size > rest.size)
			break;
		jvm__read_text(jvm->vm.remote,
			       field__u64(rest, jvm->layout.interpreter.codelet_description),
			       description, sizeof(description));
		is_complete |= str__starts(description, "deoptimization entry points");
		if (!strcmp(description, "monitorenter"))
			interpreter->locking = (struct range){ interpreter->start + at,
							       interpreter->start + at + size };
		if (str__starts(description, "method entry point"))
			range_set__add(
				&interpreter->entering,
				(struct range){ interpreter->start + at,
						interpreter->start + at +
							jvm_machine__entry_size((struct span){
								rest.data, size }) });
	}
	return is_complete;
}

bool jvm_interpreter__read(struct jvm_interpreter *interpreter, struct jvm *jvm)
{
	struct remote *remote = jvm->vm.remote;
	u64 queue = remote__u64(remote, jvm->layout.statics.interpreter);
	size_t size = remote__u32(remote, queue + jvm->layout.interpreter.limit);

	jvm_interpreter__exit(interpreter);
	interpreter->start = remote__u64(remote, queue + jvm->layout.interpreter.buffer);
	if (!size || size > MAX_INTERPRETER_SIZE ||
	    !remote__read(remote, interpreter->start, buf__reserve(&interpreter->code, size), size))
		return false;
	interpreter->code.len = size;
	return jvm_interpreter__find_entries(interpreter, jvm);
}
