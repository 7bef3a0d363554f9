/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where Ruby keeps things, on 64-bit machines. What differs between releases is in struct
 * ruby_layout, and scripts/layouts/ruby checks that the other offsets do not. None of them lies
 * behind a type of pthreads, so they are the same for every processor and C library.
 */
#ifndef LIVEPERF_RUNTIME_RUBY_LAYOUT_H
#define LIVEPERF_RUNTIME_RUBY_LAYOUT_H

#include "runtime/walk/walk.h"

#define RUBY_3_1 301
#define RUBY_3_2 302

/* rb_vm_t and rb_thread_t */
#define RUBY_VM_RACTORS	    8
#define RUBY_VM_MAIN_RACTOR 32
#define RUBY_VM_MAIN_THREAD 40
#define RUBY_THREAD_NODE    0
#define RUBY_THREAD_RACTOR  24
#define RUBY_THREAD_VM	    32

/* rb_execution_context_t, of which each fiber has one. Frames grow down from its stack's end. */
#define RUBY_CONTEXT_STACK	 0
#define RUBY_CONTEXT_STACK_WORDS 8
#define RUBY_CONTEXT_FRAME	 16
#define RUBY_CONTEXT_THREAD	 48

/* rb_control_frame_t */
#define RUBY_FRAME_PC	0
#define RUBY_FRAME_ISEQ 16
#define RUBY_FRAME_ENV	32

/* The last three words of a frame's environment. The frame points to the last. */
struct ruby_env {
	__u64 method; /* a method entry, special variables that lead to one, or something else */
	__u64 outer;  /* the enclosing environment with a tag, unless this one is local */
	__u64 flags;
};

#define RUBY_ENV_LOCAL	   0x2
#define RUBY_ENV_FINISH	   0x20 /* the loop returns when this frame does */
#define RUBY_KIND_MASK	   0x7fff0001
#define RUBY_KIND_METHOD   0x11110001
#define RUBY_KIND_BLOCK	   0x22220001
#define RUBY_KIND_CLASS	   0x33330001
#define RUBY_KIND_TOP	   0x44440001
#define RUBY_KIND_C_METHOD 0x55550001
#define RUBY_KIND_C_BLOCK  0x66660001
#define RUBY_KIND_EVAL	   0x77770001
#define RUBY_KIND_RESCUE   0x78880001
#define RUBY_KIND_DUMMY	   0x79990001

/* An object starts with its flags and its class. */
#define RUBY_OBJECT_CLASS 8
#define RUBY_TYPE_MASK	  0x1f
#define RUBY_TYPE_CLASS	  0x02
#define RUBY_TYPE_MODULE  0x03
#define RUBY_TYPE_STRING  0x05
#define RUBY_TYPE_ARRAY	  0x07
#define RUBY_TYPE_IMEMO	  0x1a

/* The kinds of internal object */
#define RUBY_IMEMO_SVAR	  2
#define RUBY_IMEMO_METHOD 6
#define RUBY_IMEMO_ISEQ	  7

#define RUBY_SVAR_METHOD       8
#define RUBY_METHOD_DEFINITION 16
#define RUBY_METHOD_OWNER      32
#define RUBY_DEFINITION_ISEQ   8
#define RUBY_DEFINITION_ID     32
#define RUBY_DEFINITION_SERIAL 40

/* An iseq is the bytecode of a method, a block, a class body or a file. */
#define RUBY_ISEQ_BODY	     16
#define RUBY_BODY_SIZE	     4
#define RUBY_BODY_CODE	     8
#define RUBY_BODY_PATH	     64
#define RUBY_BODY_LABEL	     80
#define RUBY_BODY_FIRST_LINE 88
#define RUBY_LINE_ENTRY_SIZE 12

/* st_table */
#define RUBY_TABLE_START   32
#define RUBY_TABLE_END	   40
#define RUBY_TABLE_ENTRIES 48

/* rb_shape_t, in 3.2 */
#define RUBY_SHAPE_SIZE	      32
#define RUBY_SHAPE_ID	      8
#define RUBY_SHAPE_NEXT_INDEX 16
#define RUBY_SHAPE_PARENT     28

/* Offsets, but for the first two and the last. Those that a release lacks are 0. */
struct __attribute__((may_alias)) ruby_layout {
	__u32 version, patch; /* 304 and 1 for 3.4.1 */
	__u32 thread_context, thread_native;
	__u32 pthread; /* in the native thread, or else in the thread itself */
	__u32 frame_size;
	__u32 body_last_line, body_lines, body_nr_lines, body_line_index, body_local_iseq;
	__u32 string_embedded;
	__u32 class_path, class_attached;
	__u32 singleton_flag;
};

_Static_assert(sizeof(struct ruby_layout) <= WALK_LAYOUT_WORDS * sizeof(__u64), "too large");

/* For a copy of a structure's first words: how many reach as far as @offset, and the one there. */
#define RUBY_WORDS_TO(offset)	 ((offset) / 8 + 1)
#define RUBY_WORD(words, offset) ((words)[(offset) / 8])

static inline bool ruby__is_imemo(__u64 flags, __u64 kind)
{
	return (flags & RUBY_TYPE_MASK) == RUBY_TYPE_IMEMO && (flags >> 12 & 0xf) == kind;
}

/* The start of a string or an array. A short one has its contents in the place of the rest. */
struct ruby_sequence {
	__u64 flags, class, length;
	__u64 string_contents, array_contents;
};

/* Both take the object at @address. They amend its ->length, and return its contents, or 0. */
static inline __u64 ruby_string__contents(struct ruby_sequence *string, __u64 address,
					  const struct ruby_layout *layout)
{
	const __u64 is_separate = 1 << 13;

	if ((string->flags & RUBY_TYPE_MASK) != RUBY_TYPE_STRING)
		return 0;
	if (string->flags & is_separate)
		return string->string_contents;
	if (layout->version == RUBY_3_1)
		string->length = string->flags >> 14 & 0x1f;
	return address + layout->string_embedded;
}

static inline __u64 ruby_array__contents(struct ruby_sequence *array, __u64 address,
					 const struct ruby_layout *layout)
{
	const __u64 is_embedded = 1 << 13;

	if ((array->flags & RUBY_TYPE_MASK) != RUBY_TYPE_ARRAY)
		return 0;
	if (!(array->flags & is_embedded))
		return array->array_contents;
	array->length = array->flags >> 15 & (layout->version == RUBY_3_1 ? 0x3 : 0x7f);
	return address + __builtin_offsetof(struct ruby_sequence, length);
}

WALKER_DECLARATION(ruby);

#endif
