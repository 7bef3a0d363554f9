/* SPDX-License-Identifier: GPL-2.0-only */
/* Where one build of CPython keeps what we read. A member OBJECT_FIELD is that field's offset. */
#ifndef LIVEPERF_RUNTIME_PYTHON_LAYOUT_H
#define LIVEPERF_RUNTIME_PYTHON_LAYOUT_H

#include "runtime/walk/walk.h"

/* The size of an instruction. */
#define CODE_UNIT 2

/* The bits of a string's state, from its kind on. The kind is the size of a character. */
#define STRING_KIND    7
#define STRING_COMPACT 8
#define STRING_ASCII   16

struct python_layout {
	__u64 runtime;	      /* the address of _PyRuntime */
	__u64 code_type_name; /* and that of the text "code", which only that type points to */
	__u32 minor;

	__u32 runtime_interpreters, interpreter_next, interpreter_threads;
	/* Before 3.11 there is no tid. In 3.11 and 3.12, the frame is reached through a cframe. */
	__u32 thread_next, thread_interpreter, thread_pthread, thread_tid, thread_frame;
	__u32 cframe_frame, cframe_previous;

	__u32 frame_previous, frame_code, frame_position;
	/*
	 * In 3.11, the flag of the outermost frame of a run. From 3.12 on, a run ends in an entry
	 * frame on the C stack, which has no function, and whose owner is ->entry_owner or more.
	 */
	__u32 frame_owner, entry_owner;
	/* Without the GIL, each thread runs its own copy of the instructions. Otherwise 0. */
	__u32 frame_copy_index, code_copies;

	__u32 code_name, code_qualified_name, code_file, code_first_line, code_lines;
	__u32 code_instructions; /* from 3.11 on; before that a position is no address */
	__u32 code_version;	 /* from 3.12 on: a serial number */

	__u32 object_type, object_size, type_name, bytes_data;
	__u32 string_length, string_state;
	__u32 string_data, wide_string_data; /* for ASCII, and for all other text */
	__u32 string_kind_shift;	     /* in its state */
} __attribute__((may_alias));

_Static_assert(sizeof(struct python_layout) <= WALK_LAYOUT_WORDS * sizeof(__u64), "it has to fit");

WALKER_DECLARATION(python);

/* Returns the offset of the word that a walk_thread's token has to equal. */
static inline __u32 python_layout__token(const struct python_layout *layout)
{
	return layout->thread_tid ? layout->thread_tid : layout->thread_pthread;
}

#endif
