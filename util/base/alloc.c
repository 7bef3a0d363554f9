// SPDX-License-Identifier: GPL-2.0-only
#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)
#define HUGE_HEAP_SIZE (48 << 20)
/* A larger block gets a mapping of its own, which can grow without a copy and be given back. */
#define MAX_HEAP_BLOCK	  (4 << 20)
#define USUAL_TOP_PAD	  (128 << 10)
#define THREADS_PER_ARENA 4

void out_of_memory(void)
{
	fprintf(stderr, "%s: out of memory; raise the limit or use a smaller recording\n",
		program_invocation_short_name);
	_exit(1);
}

void out_of_address_space(const char *what)
{
	struct rlimit limit;
	char shown[256];
	size_t len = 0;

	if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return;
	for (; what[len] && len < sizeof(shown) - 1; len++)
		shown[len] = (char)(what[len] >= ' ' && what[len] <= '~' ? what[len] : '?');
	shown[len] = '\0';
	fprintf(stderr, "%s: %s: out of address space; raise 'ulimit -v' from %llu\n",
		program_invocation_short_name, shown, (unsigned long long)limit.rlim_cur >> 10);
	_exit(1);
}

static void *checked(void *ptr)
{
	if (!ptr)
		out_of_memory();
	return ptr;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ?: 1));
}

void *xcalloc(size_t nr, size_t size)
{
	return checked(calloc(nr ?: 1, size ?: 1));
}

void *xreallocarray(void *ptr, size_t nr, size_t size)
{
	return checked(reallocarray(ptr, nr ?: 1, size ?: 1));
}

void *xrealloc(void *ptr, size_t size)
{
	return xreallocarray(ptr, 1, size);
}

void *xmalloc_large(size_t nr, size_t size)
{
	size_t total;
	void *ptr;

	if (__builtin_mul_overflow(nr, size, &total) || total < 2 * HUGE_PAGE_SIZE ||
	    posix_memalign(&ptr, HUGE_PAGE_SIZE, total))
		return xreallocarray(NULL, nr, size);
	madvise(ptr, total, MADV_HUGEPAGE);
	return ptr;
}

void *xcalloc_large(size_t nr, size_t size)
{
	void *ptr = xmalloc_large(nr, size);

	return memset(ptr, 0, nr * size);
}

void heap__expect_growth(unsigned int nr_threads)
{
	size_t page = getpagesize();
	char *start = sbrk(0), *end;
	void *volatile block;
	struct rlimit limit;

	/* What is only reserved counts against this too. */
	if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur != RLIM_INFINITY)
		return;
	/* A thread's own arena would be on small pages. */
	mallopt(M_ARENA_MAX, (int)max(nr_threads / THREADS_PER_ARENA, 1));
	mallopt(M_MMAP_THRESHOLD, MAX_HEAP_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP_SIZE);
	mallopt(M_TOP_PAD, HUGE_HEAP_SIZE);
	block = malloc(HUGE_PAGE_SIZE);
	mallopt(M_TOP_PAD, USUAL_TOP_PAD);
	end = sbrk(0);
	start -= (uintptr_t)start % page;
	if (end - start > HUGE_HEAP_SIZE)
		madvise(start, end - start, MADV_HUGEPAGE);
	free(block);
}

void heap__trim(void)
{
	malloc_trim(0);
}

void *xmemdup(const void *data, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *str)
{
	return checked(strdup(str));
}

char *xstrndup(const char *str, size_t len)
{
	return checked(strndup(str, len));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *str;
	int len;

	va_start(args, format);
	len = vasprintf(&str, format, args);
	va_end(args);
	return checked(len < 0 ? NULL : str);
}
