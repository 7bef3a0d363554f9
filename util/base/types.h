/* SPDX-License-Identifier: GPL-2.0-only */
/* Integer names and the few macros that every file uses. */
#ifndef LIVEPERF_BASE_TYPES_H
#define LIVEPERF_BASE_TYPES_H

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

/* "No such index", wherever objects refer to each other by a 32-bit id. */
#define NO_ID UINT32_MAX

#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC  UINT64_C(1000000000)

#define ARRAY_SIZE(array)		(sizeof(array) / sizeof((array)[0]))
#define BIT(n)				(UINT64_C(1) << (n))
#define likely(x)			__builtin_expect(!!(x), 1)
#define unlikely(x)			__builtin_expect(!!(x), 0)
#define __maybe_unused			__attribute__((unused))
#define __printf(format_arg, first_arg) __attribute__((format(printf, format_arg, first_arg)))

/* Versions of clang-format disagree on a minus after a parenthesis. */
/* clang-format off */
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))
/* clang-format on */

/* These evaluate their arguments twice. */
#define min(a, b)     ((a) < (b) ? (a) : (b))
#define max(a, b)     ((a) > (b) ? (a) : (b))
#define compare(a, b) (((a) > (b)) - ((a) < (b)))
/* clang-format off */
#define round_up(x, to) (((x) + (to) - 1) / (to) * (to))
/* clang-format on */

/* Bytes that somebody else owns. */
struct span {
	const u8 *data;
	size_t size;
};

/* The bytes from @start on, which are none if that is past the end. */
static inline struct span span__from(struct span bytes, u64 start)
{
	if (start >= bytes.size)
		return (struct span){ 0 };
	return (struct span){ bytes.data + start, bytes.size - start };
}

#define SWAP(a, b)                       \
	do {                             \
		typeof(a) swapped = (a); \
		(a) = (b);               \
		(b) = swapped;           \
	} while (0)

/* Without the statement, gcc takes a function that only prefetches to do nothing, and drops its
 * calls. */
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

#endif
