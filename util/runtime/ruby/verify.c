// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the facts of a Ruby process, each by a property that nothing else has, and tries the layout
 * on things whose names are known.
 */
#include "runtime/ruby/class.h"
#include "runtime/ruby/interpreter.h"
#include "runtime/ruby/threads.h"

#define MAX_SEARCHED	(16 << 20)
#define MAX_RACTOR_SIZE 4096
#define MAX_VM_SIZE	4096
/* An operator of one character is its own ID. */
#define KNOWN_ID '+'

static bool ruby_vm__is_at(const struct ruby_vm *vm, u64 address)
{
	u64 thread = ruby_vm__word(vm, address + RUBY_VM_MAIN_THREAD);

	return thread && ruby_vm__word(vm, thread + RUBY_THREAD_VM) == address &&
	       ruby_vm__word(vm, thread + RUBY_THREAD_RACTOR) ==
		       ruby_vm__word(vm, address + RUBY_VM_MAIN_RACTOR);
}

/* Takes the word at @address for a variable, notes it in @facts, and returns whether it is that. */
typedef bool (*candidate_fn)(const struct ruby_vm *vm, struct ruby_facts *facts, u64 address);

/* Tries the words from @start on that look like pointers. */
static bool ruby_vm__search(const struct ruby_vm *vm, struct ruby_facts *facts, u64 start, u64 size,
			    candidate_fn try)
{
	for (u64 offset = 0; offset < min(size, MAX_SEARCHED); offset += sizeof(u64)) {
		u64 word;

		if (!remote__read(vm->remote, start + offset, &word, sizeof(word)))
			break;
		if (word && !(word % sizeof(u64)) && try(vm, facts, start + offset))
			return true;
	}
	return false;
}

static bool ruby_vm__search_file(const struct ruby_vm *vm, struct ruby_facts *facts,
				 struct range within, candidate_fn try)
{
	return ruby_vm__search(vm, facts, vm->interpreter->bias + within.start,
			       within.end - within.start, try);
}

static bool ruby_vm__try_vm_pointer(const struct ruby_vm *vm, struct ruby_facts *facts, u64 address)
{
	facts->vm = ruby_vm__word(vm, address);
	return ruby_vm__is_at(vm, facts->vm);
}

static bool ruby_vm__try_names(const struct ruby_vm *vm, struct ruby_facts *facts, u64 address)
{
	const char *name;

	facts->names = address;
	name = ruby_vm__string(vm, ruby_vm__id_name(vm, KNOWN_ID));
	return name && name[0] == KNOWN_ID && !name[1];
}

static bool ruby_vm__names_classes(const struct ruby_vm *vm)
{
	u64 class = ruby_vm__word(vm, ruby_vm__id_name(vm, KNOWN_ID) + RUBY_OBJECT_CLASS);
	u64 singleton = ruby_vm__word(vm, class + RUBY_OBJECT_CLASS);

	return !strcmp(ruby_vm__method_prefix(vm, class) ?: "", "String#") &&
	       !strcmp(ruby_vm__method_prefix(vm, singleton) ?: "", "String.");
}

/* The VM points to all shapes, and in its next word to the root shape, which is the first. */
static bool ruby_vm__try_shapes(const struct ruby_vm *vm, struct ruby_facts *facts, u64 address)
{
	facts->shapes = ruby_vm__word(vm, address);
	return facts->shapes == ruby_vm__word(vm, address + sizeof(u64)) &&
	       ruby_vm__names_classes(vm);
}

/* The main ractor and the main thread are the first in their lists, whose links go both ways. */
static bool ruby_vm__find_lists(const struct ruby_vm *vm, struct ruby_facts *facts, u64 thread)
{
	u64 ractor = ruby_vm__word(vm, facts->vm + RUBY_VM_MAIN_RACTOR);

	facts->ractor_node = ruby_vm__word(vm, facts->vm + RUBY_VM_RACTORS) - ractor;
	facts->ractor_threads = ruby_vm__word(vm, thread + RUBY_THREAD_NODE + sizeof(u64)) - ractor;
	return facts->ractor_node < MAX_RACTOR_SIZE && facts->ractor_threads < MAX_RACTOR_SIZE;
}

/* Returns the outermost frame that has bytecode, which is the least likely to change; or NULL. */
static struct walk_frame *walk__outermost_iseq(struct walk *walk)
{
	for (u32 i = walk->nr; i--;) {
		if (walk->frames[i].code)
			return &walk->frames[i];
	}
	return NULL;
}

/* Bytecode holds the addresses of the loop's labels. */
static bool ruby_vm__reads_iseq(const struct ruby_vm *vm, struct walk *walk,
				struct walk_frame *frame)
{
	u64 body = ruby_vm__word(vm, frame->code + RUBY_ISEQ_BODY);
	u64 label = ruby_vm__word(vm, ruby_vm__word(vm, body + RUBY_BODY_CODE));
	struct lang_function function = { 0 };
	bool is_read;

	ruby__walk_check(walk, frame);
	is_read = frame->check &&
		  ruby__describe(vm->interpreter, vm->remote, frame, vm->arena, &function);
	vec__exit(&function.lines);
	return is_read && range_set__has(&vm->interpreter->loop, label - vm->interpreter->bias);
}

static int layout__refuse(struct error *err, const char *what)
{
	return error__set(err, -ENOTSUP, "its %s are not laid out as in that release", what);
}

static int ruby_vm__verify(const struct ruby_vm *vm, struct ruby_facts *facts, struct walk *walk,
			   struct error *err)
{
	struct walk_frame *frame;
	u64 thread;
	int status;

	if (!ruby_vm__is_at(vm, facts->vm) &&
	    !ruby_vm__search_file(vm, facts, facts->vm_pointer_within, ruby_vm__try_vm_pointer))
		return error__set(err, -EAGAIN, "it has no virtual machine");
	thread = ruby_vm__word(vm, facts->vm + RUBY_VM_MAIN_THREAD);
	walk->thread = ruby_vm__thread(vm, thread);
	status = interpreter__walk(vm->interpreter, walk);
	frame = walk__outermost_iseq(walk);
	if (status == WALK_BROKEN)
		return layout__refuse(err, "frames");
	/* Once any bytecode runs, all the rest has been set up. */
	if (!frame)
		return error__set(err, -EAGAIN, "its main thread runs no Ruby code");
	if (!ruby_vm__find_lists(vm, facts, thread) ||
	    interpreter__tid_of(vm->interpreter, vm->remote, walk->thread.token) <= 0)
		return layout__refuse(err, "threads");
	if (!ruby_vm__search_file(vm, facts, facts->symbols_within, ruby_vm__try_names))
		return layout__refuse(err, "symbols");
	if (vm->layout->version == RUBY_3_2 ?
		    !ruby_vm__search(vm, facts, facts->vm, MAX_VM_SIZE, ruby_vm__try_shapes) :
		    !ruby_vm__names_classes(vm))
		return layout__refuse(err, "classes");
	return ruby_vm__reads_iseq(vm, walk, frame) ? 0 : layout__refuse(err, "methods");
}

int ruby__verify(struct interpreter *interpreter, struct remote *remote, struct error *err)
{
	__autofree struct walk *walk = xcalloc(1, sizeof(*walk));
	struct arena arena = { 0 };
	const struct ruby_vm vm = ruby_vm__make(interpreter, remote, &arena);
	int ret;

	walk->remote = remote;
	ret = ruby_vm__verify(&vm, (struct ruby_facts *)interpreter->facts, walk, err);
	arena__exit(&arena);
	return ret;
}
