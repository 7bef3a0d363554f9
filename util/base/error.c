// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error__format(struct error *err, const char *format, ...)
{
	struct error copy; /* an argument may be the earlier text */
	va_list args;

	if (!err)
		return;
	va_start(args, format);
	vsnprintf(copy.text, sizeof(copy.text), format, args);
	va_end(args);
	*err = copy;
}

void diag__init(struct diag *diag, void (*print)(struct diag *, enum diag_level, const char *))
{
	*diag = (struct diag){ .print = print };
	pthread_mutex_init(&diag->lock, NULL);
}

void diag__exit(struct diag *diag)
{
	pthread_mutex_destroy(&diag->lock);
	u64map__exit(&diag->seen);
	u64map__exit(&diag->seen_before);
}

/* Returns whether the text with this @hash was known already. */
static bool diag__remember(struct diag *diag, u64 hash)
{
	bool known = u64map__get(&diag->seen, hash) != NO_ID ||
		     u64map__get(&diag->seen_before, hash) != NO_ID;

	*u64map__slot(&diag->seen, hash) = 0;
	if (diag->seen.nr >= DIAG_MEMORY) {
		u64map__exit(&diag->seen_before);
		diag->seen_before = diag->seen;
		diag->seen = (struct u64map){ 0 };
	}
	return known;
}

static __printf(4, 0) void diag__print(struct diag *diag, enum diag_level level, bool repeats,
				       const char *format, va_list args)
{
	char text[2048];

	if (!diag || diag->verbose < (level == DIAG_DEBUG))
		return;
	vsnprintf(text, sizeof(text), format, args);
	pthread_mutex_lock(&diag->lock);
	if (repeats || !diag__remember(diag, hash_bytes(text, strlen(text))))
		diag->print(diag, level, text);
	pthread_mutex_unlock(&diag->lock);
}

void diag__say(struct diag *diag, enum diag_level level, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	diag__print(diag, level, false, format, args);
	va_end(args);
}

void diag__log(struct diag *diag, enum diag_level level, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	diag__print(diag, level, true, format, args);
	va_end(args);
}
