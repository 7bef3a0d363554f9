/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Errors and warnings, as text for a command to print.
 *
 * A function that fails returns a negative errno and fills the caller's struct error with one
 * line: the file, the cause and the way out. What is worth saying but stops nothing goes to a
 * struct diag, which drops repeats and is safe across threads. It may forget a text once
 * DIAG_MEMORY others have come since.
 */
#ifndef LIVEPERF_BASE_ERROR_H
#define LIVEPERF_BASE_ERROR_H

#include <pthread.h>

#include "base/hash.h"

struct error {
	char text[768];
};

__printf(2, 3) void error__format(struct error *err, const char *format, ...);

/* Fills @err, which may be NULL, and yields @code. */
#define error__set(err, code, ...)               \
	({                                       \
		int code_ = (code);              \
		error__format(err, __VA_ARGS__); \
		code_;                           \
	})

/* Returns the negated errno of the call that just failed, which is never 0. */
static inline int error__errno(void)
{
	int code = -errno;

	return code < 0 ? code : -EIO;
}

#define DIAG_MEMORY 4096

enum diag_level {
	DIAG_WARNING, /* the result may be wrong or partial */
	DIAG_NOTE,    /* something was done for the user, or could be */
	DIAG_DEBUG,   /* shown with -v */
};

struct diag {
	void (*print)(struct diag *diag, enum diag_level level, const char *text);
	int verbose; /* below 0 shows nothing, above 0 adds DIAG_DEBUG */
	pthread_mutex_t lock;
	struct u64map seen,
		seen_before; /* hashes of texts; the first becomes the second when full */
};

void diag__init(struct diag *diag, void (*print)(struct diag *, enum diag_level, const char *));
void diag__exit(struct diag *diag);

/* Reports one line, given without its newline. @diag may be NULL. */
__printf(3, 4) void diag__say(struct diag *diag, enum diag_level level, const char *format, ...);

/* The same for a log, in which a line that comes again is news. */
__printf(3, 4) void diag__log(struct diag *diag, enum diag_level level, const char *format, ...);

#define diag__warn(diag, ...)  diag__say(diag, DIAG_WARNING, __VA_ARGS__)
#define diag__note(diag, ...)  diag__say(diag, DIAG_NOTE, __VA_ARGS__)
#define diag__debug(diag, ...) diag__say(diag, DIAG_DEBUG, __VA_ARGS__)

#endif
