/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How a C suite is written for `perf test`.
 *
 * Each case runs in a process of its own, in an empty directory that is also its HOME, under a
 * time limit. It passes by returning; a failed check or test__skip() ends it at once.
 */
#ifndef LIVEPERF_TESTS_TESTS_H
#define LIVEPERF_TESTS_TESTS_H

#include "base/hash.h"

struct test_case {
	const char *name;
	void (*run)(void);
};

struct test_suite {
	const char *name;
	const struct test_case *cases;
	size_t nr_cases;
};

/* DEFINE_SUITE("name", { "case", function }, ...), once in a file. */
#define DEFINE_SUITE(suite_name, ...)                                       \
	static const struct test_case suite_cases[] = { __VA_ARGS__ };      \
	static const struct test_suite suite = { suite_name, suite_cases,   \
						 ARRAY_SIZE(suite_cases) }; \
	static const struct test_suite *const suite_entry                   \
		__attribute__((used, section("test_suites"))) = &suite

/* The exit status of a case or shell test that skips; its last line of output is the reason. */
#define TEST_SKIP_STATUS 2

__printf(3, 4) _Noreturn void test__fail(const char *file, int line, const char *format, ...);
__printf(1, 2) _Noreturn void test__skip(const char *format, ...);

#define CHECK(condition)                                                  \
	do {                                                              \
		if (!(condition))                                         \
			test__fail(__FILE__, __LINE__, "%s", #condition); \
	} while (0)

#define CHECK_EQ(actual, expected)                                                                 \
	do {                                                                                       \
		s64 actual_ = (s64)(actual), expected_ = (s64)(expected);                          \
		if (actual_ != expected_)                                                          \
			test__fail(__FILE__, __LINE__, "%s is %" PRId64 ", not %" PRId64, #actual, \
				   actual_, expected_);                                            \
	} while (0)

#define CHECK_STR(actual, expected)                                                     \
	do {                                                                            \
		const char *actual_ = (actual), *expected_ = (expected);                \
		if (!actual_ || strcmp(actual_, expected_))                             \
			test__fail(__FILE__, __LINE__, "%s is '%s', not '%s'", #actual, \
				   actual_ ?: "(null)", expected_);                     \
	} while (0)

/* The next number below @limit from the sequence that *@seed stands for. */
static inline u64 test__random(u64 *seed, u64 limit)
{
	return hash_u64(++*seed) % limit;
}

#endif
