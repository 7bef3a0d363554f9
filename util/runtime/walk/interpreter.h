/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An interpreter whose frames can be read from outside its process. Its folder has a struct
 * interpreter_ops, which its runtime_ops points to.
 *
 * The file that holds it is inspected once. Each process that has the file gets a copy of the
 * result, which is verified against its memory before it is trusted. One thread at a time may use
 * an interpreter.
 */
#ifndef LIVEPERF_RUNTIME_WALK_INTERPRETER_H
#define LIVEPERF_RUNTIME_WALK_INTERPRETER_H

#include "base/error.h"
#include "runtime/walk/image.h"
#include "runtime/walk/walk.h"

#define INTERPRETER_FACTS_WORDS 128

/* Limits on what is read from a process, in bytes. */
#define MAX_NAME_SIZE	    4096
#define MAX_LINE_TABLE_SIZE (4 << 20)

struct interpreter {
	const struct interpreter_ops *ops;
	char version[32]; /* "3.12.1" */
	/*
	 * The code of its loop, at the linker's addresses: each native frame in there executes one
	 * run of frames (runtime/walk/walk.h), and gives way to them in a stack.
	 */
	range_set loop;
	/* These two hold structures of its own, without pointers into our memory. */
	__u64 layout[WALK_LAYOUT_WORDS];    /* what the walker needs */
	u64 facts[INTERPRETER_FACTS_WORDS]; /* and what the rest does */

	/* These are known from the verify operation on. */
	u64 bias; /* what the process adds to the linker's addresses */
	bool has_musl;
};

/* A thread of the process, by the ids that it knows. */
struct inner_thread {
	pid_t pid, tid;
};

/* The instructions from ->offset on, up to the next row, are of ->line. Line 0 stands for none. */
struct lang_line {
	u32 offset, line;
};

/* A function of the language. The strings are untrusted, and are in the caller's arena. */
struct lang_function {
	/* In the form that the runtime's parse_name() reads. NULL leaves its frames out. */
	const char *symbol;
	const char *file; /* NULL for a function without source */
	u32 first_line, last_line;
	/* Ascending. Without any rows, the offset in a frame is its line. */
	VEC(struct lang_line) lines;
};

struct interpreter_ops {
	/* A file holds this interpreter if it defines and exports this symbol. */
	const char *symbol;
	/* Its JIT runs frames in the loop's place, so code that is in no file counts as the loop.
	 */
	bool has_jit;
	/* It pushes a frame before it calls the loop, and only until then is the offset 0. */
	bool pushes_before_loop;
	/* Outer calls of the loop may be another stack's, as above a greenlet or a subinterpreter.
	 */
	bool shares_c_stack;

	/*
	 * Fills ->version, ->loop, and what the file says of ->layout and ->facts. For a version or
	 * a build that it does not know it fails, with a clause that says which are known.
	 */
	int (*inspect)(struct interpreter *interpreter, const struct image *image,
		       struct error *err);
	/*
	 * Completes ->layout and ->facts for one process, and checks them against its memory. It
	 * returns -EAGAIN while the interpreter is starting, and is then called again.
	 */
	int (*verify)(struct interpreter *interpreter, struct remote *remote, struct error *err);
	/* Returns false if the thread runs no code of the language now. */
	bool (*find_thread)(const struct interpreter *interpreter, struct remote *remote,
			    struct inner_thread thread, struct walk_thread *found);
	/* Optional: returns whether the thread may have gone on to frames that @found lacks. */
	bool (*may_have_moved)(const struct interpreter *interpreter, struct remote *remote,
			       const struct walk_thread *found);

	/* Its walker. */
	int (*begin)(struct walk *walk);
	int (*step)(struct walk *walk);
	void (*check)(struct walk *walk, struct walk_frame *frame);

	/*
	 * Reads the function of a checked frame into a zeroed @function, or returns false. The
	 * result is kept for every frame with the same code, detail and check.
	 */
	bool (*describe)(const struct interpreter *interpreter, struct remote *remote,
			 const struct walk_frame *frame, struct arena *arena,
			 struct lang_function *function);
};

/* Makes @copy a copy of @from, which has been inspected. */
void interpreter__copy(struct interpreter *copy, const struct interpreter *from);
void interpreter__exit(struct interpreter *interpreter);

/* Collects the frames of @walk->thread, unchecked. Returns an enum walk_status. */
int interpreter__walk(const struct interpreter *interpreter, struct walk *walk);
/* Runs the check step for each of them. */
void interpreter__check(const struct interpreter *interpreter, struct walk *walk);

/* Returns the tid, as the process knows it, of the thread whose pthread_t is @pthread; or 0. */
pid_t interpreter__tid_of(const struct interpreter *interpreter, struct remote *remote,
			  u64 pthread);

/* Returns the line of a frame's offset, or 0. */
u32 lang_function__line(const struct lang_function *function, u32 offset);

#endif
