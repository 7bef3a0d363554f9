/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Loads a library when it is first needed. That is for the few libraries which most commands never
 * call and which measurably slow the start of every one; benchmarks.txt has the figures. A library
 * is never unloaded. Safe across threads.
 *
 * List the functions in a macro, FUNCTIONS(X) X(one) X(other), declare a table with
 * struct { FUNCTIONS(DYNLIB_POINTER) }, and fill it with dynlib__load().
 */
#ifndef LIVEPERF_OBJECT_DYNLIB_H
#define LIVEPERF_OBJECT_DYNLIB_H

#include "base/types.h"

#define DYNLIB_POINTER(function) typeof(function) *function;
#define DYNLIB_QUOTE(function)	 #function
#define DYNLIB_NAME(function)	 DYNLIB_QUOTE(function),

/* Whether the library and every one of its functions were found. */
#define dynlib__load(soname, FUNCTIONS, table) \
	dynlib__resolve(soname, (const char *const[]){ FUNCTIONS(DYNLIB_NAME) NULL }, table)

bool dynlib__resolve(const char *soname, const char *const *names, void *table);

#endif
