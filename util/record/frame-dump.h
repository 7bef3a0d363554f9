/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The jitdump that the recorder writes for a process that it reads from outside. Each function is
 * one load at a made-up address. That of an interpreted one has two bytes for each of its lines,
 * and no code. So a frame of the language is an address like any other, which never changes its
 * meaning. The dump is a memfd, which is followed as a runtime's dump is.
 *
 * One thread at a time may add to a dump. Any may make its marker.
 */
#ifndef LIVEPERF_RECORD_FRAME_DUMP_H
#define LIVEPERF_RECORD_FRAME_DUMP_H

#include <stdatomic.h>

#include "format/jit-code.h"
#include "format/sideband.h"
#include "runtime/walk/interpreter.h"

/* What the dumps of a recording share, so that no two give out the same address. */
struct frame_space {
	const char *dso; /* INTERPRETER_DSO or VM_DSO; the rest may be zero */
	_Atomic u64 used;
	_Atomic u32 nr_dumps;
	_Atomic u64 size;	/* of the dumps that are open, all of which is memory */
	atomic_bool is_filling; /* one of them has little room left for names */
};

/* Some lines of a function, which have addresses. A zeroed one has none. */
struct line_window {
	u64 start;
	u32 first, nr;
};

struct frame_dump {
	struct frame_space *space;
	struct mmap_record marker; /* its path is owned, and its offset is the descriptor */
	int fd;
	u64 size, code_size; /* of the functions without machine code, and with it */
	u64 written;
	struct u64map by_text; /* an index in ->starts */
	u64_vec starts;
};

int frame_dump__init(struct frame_dump *dump, struct frame_space *space, pid_t pid);
/* Takes a zeroed dump too. */
void frame_dump__exit(struct frame_dump *dump);

/*
 * Returns the address of a @line of @function, or 0 if the dump is full. @window remembers the
 * function from one call to the next.
 */
u64 frame_dump__address(struct frame_dump *dump, const struct lang_function *function, u32 line,
			struct line_window *window);
/* Returns the address of @code, or 0 if the dump is too full for it. Equal code is added once. */
u64 frame_dump__add_code(struct frame_dump *dump, const struct jit_code *code);

#endif
