// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/ruby/threads.h"

#include "runtime/ruby/interpreter.h"

/* For all the lists together, which may be changing. */
#define MAX_NODES 32768

struct walk_thread ruby_vm__thread(const struct ruby_vm *vm, u64 address)
{
	const struct ruby_layout *layout = vm->layout;
	u64 native = layout->thread_native ? ruby_vm__word(vm, address + layout->thread_native) :
					     address;

	return (struct walk_thread){ address, ruby_vm__word(vm, native + layout->pthread) };
}

/* Ruby notes a tid too, but some releases leave the parent's there after a fork. */
static bool ruby_vm__find_in_ractor(const struct ruby_vm *vm, u64 ractor, pid_t tid, int *budget,
				    struct walk_thread *found)
{
	u64 head = ractor + vm->facts->ractor_threads;

	for (u64 node = ruby_vm__word(vm, head); node != head && (*budget)-- > 0;
	     node = ruby_vm__word(vm, node)) {
		u64 thread = node - RUBY_THREAD_NODE;

		if (ruby_vm__word(vm, thread + RUBY_THREAD_VM) != vm->facts->vm)
			break;
		*found = ruby_vm__thread(vm, thread);
		if (interpreter__tid_of(vm->interpreter, vm->remote, found->token) == tid)
			return true;
	}
	return false;
}

bool ruby__find_thread(const struct interpreter *interpreter, struct remote *remote,
		       struct inner_thread thread, struct walk_thread *found)
{
	const struct ruby_vm vm = ruby_vm__make(interpreter, remote, NULL);
	u64 head = vm.facts->vm + RUBY_VM_RACTORS;
	int budget = MAX_NODES;

	for (u64 node = ruby_vm__word(&vm, head); node && node != head && budget-- > 0;
	     node = ruby_vm__word(&vm, node)) {
		if (ruby_vm__find_in_ractor(&vm, node - vm.facts->ractor_node, thread.tid, &budget,
					    found))
			return true;
	}
	*found = (struct walk_thread){ 0 };
	return false;
}
