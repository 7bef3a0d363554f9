/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One look at the virtual machine of a Ruby process, and the readers of its plain objects. What
 * they return is untrusted. Strings are in the look's arena. One thread at a time may use a look.
 */
#ifndef LIVEPERF_RUNTIME_RUBY_VM_H
#define LIVEPERF_RUNTIME_RUBY_VM_H

#include "runtime/ruby/layout.h"
#include "runtime/walk/interpreter.h"

/* Ruby exports few of its variables, and where a structure holds a mutex, its offsets vary. */
struct __attribute__((may_alias)) ruby_facts {
	/* Where to look for ruby_current_vm_ptr and ruby_global_symbols, by the linker's addresses.
	 */
	struct range vm_pointer_within, symbols_within;

	/* These are found in the process. */
	u64 vm;
	u64 names;  /* the variable that has the array of all symbols' names */
	u64 shapes; /* in 3.2 */
	u64 ractor_node,
		ractor_threads; /* offsets of a ractor's link, and of its list of threads */
};

_Static_assert(sizeof(struct ruby_facts) <= INTERPRETER_FACTS_WORDS * sizeof(u64), "too large");

struct ruby_vm {
	const struct interpreter *interpreter;
	const struct ruby_layout *layout;
	const struct ruby_facts *facts;
	struct remote *remote;
	struct arena *arena; /* may be NULL if no string is read */
};

static inline struct ruby_vm ruby_vm__make(const struct interpreter *interpreter,
					   struct remote *remote, struct arena *arena)
{
	return (struct ruby_vm){ .interpreter = interpreter,
				 .layout = (const struct ruby_layout *)interpreter->layout,
				 .facts = (const struct ruby_facts *)interpreter->facts,
				 .remote = remote,
				 .arena = arena };
}

static inline u64 ruby_vm__word(const struct ruby_vm *vm, u64 address)
{
	return remote__u64(vm->remote, address);
}

/* Returns an element of an array, or 0. */
u64 ruby_vm__element(const struct ruby_vm *vm, u64 array, u64 index);
/* Returns the text of a string, or NULL. */
const char *ruby_vm__string(const struct ruby_vm *vm, u64 string);
/* Returns the string object that is the name of an ID, or 0. */
u64 ruby_vm__id_name(const struct ruby_vm *vm, u64 id);

#endif
