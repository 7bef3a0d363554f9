/* SPDX-License-Identifier: GPL-2.0-only */
/* Heap allocation that cannot fail: running out of memory is fatal, here and only here. */
#ifndef LIVEPERF_BASE_ALLOC_H
#define LIVEPERF_BASE_ALLOC_H

#include "base/types.h"

#define __allocator __attribute__((returns_nonnull, warn_unused_result))

_Noreturn void out_of_memory(void);
/*
 * For when @what could not be mapped. Under a limit on address space that is fatal too, since to go
 * on without it would blame the file. With no limit, the fault is the file's and this returns.
 */
void out_of_address_space(const char *what);
__allocator void *xmalloc(size_t size);
__allocator void *xcalloc(size_t nr, size_t size);
__allocator void *xreallocarray(void *ptr, size_t nr, size_t size);
/* libiberty calls this, and would otherwise bring its own along with a second xmalloc(). */
__allocator void *xrealloc(void *ptr, size_t size);
/* Allocates megabytes that will all be written, on huge pages if the kernel offers them. */
__allocator void *xmalloc_large(size_t nr, size_t size);
/* The same, zeroed. */
__allocator void *xcalloc_large(size_t nr, size_t size);
__allocator void *xmemdup(const void *data, size_t size);
__allocator char *xstrdup(const char *str);
__allocator char *xstrndup(const char *str, size_t len);
__allocator __printf(1, 2) char *xasprintf(const char *format, ...);

/*
 * For a process that is about to build megabytes of tables with @nr_threads, none of them started
 * yet: puts the next part of its heap on huge pages, since faults on small ones take a fifth of a
 * short report.
 */
void heap__expect_growth(unsigned int nr_threads);
/* Gives the holes in the heap back to the kernel. Large blocks are mapped, and never fill them. */
void heap__trim(void);

static inline void free_indirect(void *ptr)
{
	free(*(void **)ptr);
}

/* Marks a local pointer that is freed when it goes out of scope. */
#define __autofree __attribute__((cleanup(free_indirect)))

#endif
