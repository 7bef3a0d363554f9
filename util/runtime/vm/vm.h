/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A virtual machine keeps the frames of its language on the native stack, and describes its own
 * structures. So a stack dump and some reads of its process, soon after the sample, give names to
 * all of them. Its folder has a struct vm_ops, which its runtime_ops points to.
 *
 * The process goes on meanwhile, and may free or move anything. What has been read is therefore
 * checked again for each sample; see sighting.h. One thread at a time may use a vm.
 */
#ifndef LIVEPERF_RUNTIME_VM_VM_H
#define LIVEPERF_RUNTIME_VM_VM_H

#include "format/jit-code.h"
#include "host/remote.h"
#include "runtime/vm/sighting.h"
#include "runtime/walk/image.h"
#include "unwind/guide.h"

#define VM_FACTS_WORDS 128

/* Limits on what is read from a process, in bytes. */
#define MAX_VM_NAME_SIZE  4096
#define MAX_VM_CODE_SIZE  (16 << 20)
#define MAX_VM_TABLE_SIZE (16 << 20)

struct vm;

/* What the file that holds a virtual machine says about it. */
struct vm_image {
	char version[32];	   /* may be empty until the vm has started */
	u64 facts[VM_FACTS_WORDS]; /* a structure of its own, without pointers into our memory */
};

struct vm_ops {
	/* The file that exports this holds it. */
	const char *symbol;
	/* Of its own structure, which starts with a struct vm and is zeroed. */
	size_t size;
	/* Some of its code is in its file. If not, it starts only once generated code has run. */
	bool has_builtins;

	/* An error of these two comes with a clause that says why it cannot be read. */
	int (*inspect)(struct vm_image *found, const struct image *image, struct error *err);
	/* Learns the rest from the process. It is tried again after -EAGAIN. */
	int (*start)(struct vm *vm, struct error *err);

	/* Runs before the first step of each look. Only this may forget what steps have read. */
	void (*begin_look)(struct vm *vm);
	enum step (*step)(struct vm *vm, struct guided_step *step);
	void (*exit)(struct vm *vm);
};

/* Gives @code made-up addresses. Returns the first, or 0 if there is no room. */
typedef u64 vm_namer(void *ctx, const struct jit_code *code);

struct vm {
	const struct vm_ops *ops;
	struct vm_image image;
	u64 bias; /* what the process adds to the linker's addresses */
	pid_t pid;
	struct remote *remote; /* borrowed, and looking at the process */
	const range_set
		*generated; /* borrowed; where it has code that is in no file. May be NULL. */
	struct diag *diag;
	bool maps_sources;
	bool names_itself; /* in a perf map, which may know more about code that is no function's */

	struct vm_times times; /* on the monotonic clock */
	vm_namer *name;
	void *namer_ctx;
	u64 unread;		  /* the address of the mark for a frame without a name */
	u64 nr_frames, nr_unread; /* of the language, so far */
};

/* Takes NULL too. */
void vm__delete(struct vm *vm);

/* Returns the address of a frame that has only a @name, or 0. */
u64 vm__name_mark(struct vm *vm, const char *name);
/* Shows a frame of the language at @address, or if that is 0 the mark for one without a name. */
void vm__show(struct vm *vm, struct guided_step *step, u64 address);

static inline bool vm__has_generated(const struct vm *vm, u64 address)
{
	return vm->generated && range_set__has(vm->generated, address);
}

/* Returns whether a read in this look has found that the process has ended. */
bool vm__is_gone(const struct vm *vm);
/* Returns whether even a young object is unlikely to have been replaced since the sample. */
bool vm__is_prompt(const struct vm *vm);
/* Notes that something has just been seen at its address. */
void vm__see(const struct vm *vm, struct sighting *seen);
/* Returns whether what was @seen is taken to have been there at the time of the sample. */
bool vm__had(const struct vm *vm, const struct sighting *seen);
/* Returns whether the instruction before @address is a call. */
bool vm__follows_call(struct vm *vm, u64 address);

/* Returns whether the bytes of @code before @offset look like a call, on this machine. */
bool code__has_call_before(struct span code, size_t offset);

/* Turns @frame into that of a caller. */
static inline void unwind_state__return(struct unwind_state *frame, u64 pc, u64 sp, u64 fp)
{
	frame->pc = pc;
	frame->known = 0;
	unwind_state__set(frame, frame->arch->sp, sp);
	unwind_state__set(frame, frame->arch->fp, fp);
}

/* These return 0 for what is not known, or not in the dump. */
static inline u64 unwind_state__reg(const struct unwind_state *frame, unsigned int reg)
{
	return unwind_state__knows(frame, reg) ? frame->regs[reg] : 0;
}

static inline u64 unwind_state__sp(const struct unwind_state *frame)
{
	return unwind_state__reg(frame, frame->arch->sp);
}

static inline u64 unwind_state__fp(const struct unwind_state *frame)
{
	return unwind_state__reg(frame, frame->arch->fp);
}

static inline u64 unwind_state__word(const struct unwind_state *frame, u64 base, s64 index)
{
	u64 value = 0;

	unwind_state__load(frame, base + index * sizeof(u64), &value);
	return value;
}

#endif
