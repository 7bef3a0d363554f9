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
}

void diag__say(struct diag *diag, enum diag_level level, const char *format, ...)
{
	char text[2048];
	va_list args;
	u32 *seen;

	if (!diag || diag->verbose < (level == DIAG_DEBUG))
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);

	pthread_mutex_lock(&diag->lock);
	seen = u64map__slot(&diag->seen, hash_bytes(text, strlen(text)));
	if (*seen == NO_ID) {
		*seen = 1;
		diag->print(diag, level, text);
	}
	pthread_mutex_unlock(&diag->lock);
}
