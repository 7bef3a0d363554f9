/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where PHP keeps what we read. The structures and numbers here are the same in all the versions
 * that are known, which scripts/layouts/php asserts. What differs is in struct php_layout.
 */
#ifndef LIVEPERF_RUNTIME_PHP_LAYOUT_H
#define LIVEPERF_RUNTIME_PHP_LAYOUT_H

#include "runtime/walk/walk.h"

/* The start of a zend_execute_data. */
struct php_call {
	__u64 instruction, pending, result, function, object;
	__u32 flags, nr_arguments;
	__u64 caller;
};

#define PHP_CALL_TOP	   (1 << 17) /* C code made this call */
#define PHP_CALL_GENERATOR (1 << 24) /* ->result is then the generator */

/* A zend_op. */
struct php_instruction {
	__u64 handler;
	__u32 operands[2];
	__u32 result; /* an offset from its frame */
	__u32 extension, line;
	__u8 opcode, operand_types[2], result_type;
};

#define PHP_DO_FCALL	     60
#define PHP_DO_ICALL	     129
#define PHP_DO_FCALL_BY_NAME 131

/* The start of a zend_function. */
struct php_function {
	__u8 type, argument_flags[3];
	__u32 flags;
	__u64 name, class;
};

#define PHP_INTERNAL_FUNCTION 1
#define PHP_USER_FUNCTION     2
#define PHP_EVAL_CODE	      4

#define PHP_FUNCTION_TRAMPOLINE	  (1 << 18)
#define PHP_FUNCTION_CLOSURE	  (1 << 22)
#define PHP_FUNCTION_FAKE_CLOSURE (1 << 23) /* a named function, wrapped as in strlen(...) */

/* Part of a zend_op_array. */
struct php_source {
	__u64 file;
	__u32 first_line, last_line;
};

/* A zend_string, which its text follows. Its hash is 0 until something needs it. */
struct php_string {
	__u64 references, hash, length;
};

/* Part of a zend_generator. One that runs "yield from" is a child of what it yields from. */
struct php_generator_node {
	__u64 parent;
	__u32 nr_children;
	__u64 only_child;
};

#define PHP_CLASS_NAME		  8
#define PHP_GENERATOR_CALL	  56
#define PHP_GENERATOR_NODE	  152
#define PHP_GENERATOR_PLACEHOLDER 184

/* The end of the part of executor_globals that leads up to current_execute_data. */
struct php_executor {
	__u64 constants, stack_top, stack_end, stack, stack_page_size, current_call;
};

/* executor_globals is smaller than this. */
#define PHP_GLOBALS_SIZE 4096

struct php_layout {
	__u64 globals; /* the address of executor_globals */
	__u32 minor;
	__u32 globals_current_call;
	__u32 function_nr_instructions, function_instructions, function_source;
	/* Where a build by GCC keeps the running frame and instruction, by perf's numbers. */
	__u32 call_register, instruction_register;
} __attribute__((may_alias));

_Static_assert(sizeof(struct php_layout) <= WALK_LAYOUT_WORDS * sizeof(__u64), "it has to fit");

/*
 * The function of a closure or of a file's own code is a copy that may be freed at any moment. So
 * the check step makes such a frame's code its file's name, and puts the rest in its detail.
 */
#define PHP_DETAIL_CLOSURE   (1ULL << 62)
#define PHP_DETAIL_FILE	     (1ULL << 63)
#define PHP_DETAIL_LINE_BITS 31
#define PHP_DETAIL_LINE_MASK ((1U << PHP_DETAIL_LINE_BITS) - 1)

WALKER_DECLARATION(php);

#endif
