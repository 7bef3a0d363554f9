/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The functions of JavaScript that have been read, by the address of their SharedFunctionInfo. What
 * a zeroed table gives out lives as long as the table.
 */
#ifndef LIVEPERF_RUNTIME_V8_FUNCTION_H
#define LIVEPERF_RUNTIME_V8_FUNCTION_H

#include "runtime/v8/script.h"

/* A function is shown as a source map has it, and also as it ran. */
enum v8_view {
	VIEW_ORIGINAL,
	VIEW_GENERATED,
	NR_VIEWS
};

struct v8_function {
	/* As V8 would write them, but for the mark of a tier: "JS:inner /app/hot.js:5:15". */
	const char *symbols[NR_VIEWS];
	const struct v8_script *script;
	u32 start; /* in the script */
	u64 identity;
};

struct v8_functions {
	struct v8_scripts scripts;
	struct u64map by_address;
	VEC(struct v8_function *) all;
	struct arena arena;
};

void v8_functions__exit(struct v8_functions *functions);
/* Returns NULL unless @shared is the SharedFunctionInfo of a function in a script. */
const struct v8_function *v8_functions__get(struct v8_functions *functions, struct v8_heap *heap,
					    u64 shared);

/* Returns the bytecode in what a SharedFunctionInfo or baseline code holds, or 0. */
u64 v8_heap__bytecode_in(struct v8_heap *heap, u64 data);

/* A place in the code of a function. */
struct v8_site {
	const struct v8_function *function; /* NULL if that could not be read */
	s32 offset;			    /* in its script; negative if it is not known */
};

/* Some code of one function, on its way to the dump. It must not move. */
struct v8_description {
	struct jit_code code;
	bool is_mapped;
	struct arena arena;
};

/* @mark is that of a tier (runtime/v8/v8.h), or NUL. */
void v8_description__init(struct v8_description *self, const struct v8_function *function,
			  char mark);
void v8_description__exit(struct v8_description *self);
/* The code from the last range up to @end is of these @sites, innermost first. */
void v8_description__add(struct v8_description *self, u32 end, const struct v8_site *sites,
			 size_t depth);
/* Returns what goes into the dump. */
const struct jit_code *v8_description__finish(struct v8_description *self);

#endif
