/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns a sample's user registers and stack dump into return addresses.
 *
 * An unwinder belongs to one thread and keeps that thread's caches. It learns what is mapped at
 * an address from its caller, and so knows nothing of recordings. The dsos that it is told of
 * must outlive it.
 */
#ifndef LIVEPERF_UNWIND_UNWIND_H
#define LIVEPERF_UNWIND_UNWIND_H

#include "object/dso/dso.h"

enum unwind_method {
	UNWIND_ROWS, /* compact cached rows, and a library for what they cannot express */
	UNWIND_LIBUNWIND,
	UNWIND_LIBDW,
};

/* How a stack ended. Recordings hold these numbers. */
enum unwind_end {
	UNWIND_COMPLETE, /* at the thread's entry */
	UNWIND_DUMP_TOO_SMALL,
	UNWIND_NO_CFI,
	UNWIND_FILE_MISSING,
	UNWIND_TOO_DEEP,
	/* A blocked thread woke too soon, or did not show the register that it takes. */
	UNWIND_NOT_READ,
	UNWIND_UNTOUCHED_PAGE, /* the kernel's copy stopped there */
	UNWIND_OTHER_STACK,    /* the callers are on one that was not copied */
	NR_UNWIND_ENDS,
};

/* Returns a few words for why a stack is cut, or NULL if it is not, or only as was asked for. */
static inline const char *unwind_end__name(unsigned int end)
{
	static const char *const names[NR_UNWIND_ENDS] = {
		[UNWIND_DUMP_TOO_SMALL] = "dump too small", [UNWIND_NO_CFI] = "no CFI",
		[UNWIND_FILE_MISSING] = "file missing",	    [UNWIND_NOT_READ] = "not read",
		[UNWIND_UNTOUCHED_PAGE] = "untouched page", [UNWIND_OTHER_STACK] = "other stack",
	};

	return end < NR_UNWIND_ENDS ? names[end] : NULL;
}

/* What is at an address. */
struct unwind_place {
	struct dso *dso; /* NULL if nothing is mapped there */
	u64 offset;
	/* Small and dense; equal ids mean an equal dso and offset, so rules are cached by it. */
	u32 id;
};

/* Returns whether the code at @distance from a place that has a dso is the @size, up to 16, @bytes.
 */
static inline bool unwind_place__has_code(const struct unwind_place *place, s64 distance,
					  const char *bytes, size_t size)
{
	u8 code[16];

	return dso__read(place->dso, place->offset + distance, code, size) == (ssize_t)size &&
	       !memcmp(code, bytes, size);
}

/* What the recorder puts into a register that it could not read. No file has it. */
#define UNKNOWN_REGISTER UINT64_C(0xbad0bad0bad0bad0)

struct unwind_guide;

struct unwind_input {
	u16 machine; /* EM_X86_64, EM_AARCH64 */
	bool swap, is_32bit;
	u64 regs_mask;	   /* the event's sample_regs_user */
	const u8 *regs;	   /* an unaligned u64 for each bit of the mask */
	struct span stack; /* the valid bytes, from the stack pointer up */
	u32 stack_wanted;  /* how many the kernel was asked for; 0 if it did not make the dump */
	/* The kernel's frame-pointer chain of user addresses, to go on with past the dump. */
	const u8 *fp_chain; /* unaligned u64s; may be NULL */
	size_t fp_chain_nr;
	/* Quick. For a return address the place is that of the byte before @addr. */
	void (*resolve)(void *ctx, u64 addr, bool is_return, struct unwind_place *place);
	void *ctx;
	const struct unwind_guide *guide; /* may be NULL */
};

struct unwind_frame {
	u64 addr;
	u64 sp;		/* its stack pointer; 0 for a frame that is past the dump */
	u32 id;		/* what resolve() said for (addr, is_return), before a guide changed that */
	bool is_return; /* false for the first frame, and for one that a signal interrupted */
};

struct unwinder;

struct unwinder *unwinder__new(enum unwind_method method);
void unwinder__delete(struct unwinder *unwinder);

/* Fills @frames innermost first and returns how many. */
size_t unwinder__unwind(struct unwinder *unwinder, const struct unwind_input *input,
			struct unwind_frame *frames, size_t max, enum unwind_end *end);

/*
 * For a chain of frame pointers that starts at @leaf: the return address in the link register, if
 * that function has no frame record to put it in the chain. @input needs no stack.
 */
bool unwinder__find_leaf_caller(struct unwinder *unwinder, const struct unwind_input *input,
				u64 leaf, u64 *caller);

/* Returns how many samples went to a library, for a frame that rows could not express. */
u64 unwinder__nr_redone(const struct unwinder *unwinder);

#endif
