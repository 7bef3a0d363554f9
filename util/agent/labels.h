/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of labels, and the "key=value,key=value" of OpenTelemetry's variables. */
#ifndef LIVEPERF_AGENT_LABELS_H
#define LIVEPERF_AGENT_LABELS_H

#include "output/export/sample-set.h"

/* With ours and its own, that is within the 30 that Pyroscope takes. */
#define MAX_USER_LABELS 16
#define MAX_LABEL_SIZE	255

/* It borrows the strings. A key that is there already gets the new value. */
void labels__set(label_vec *labels, const char *key, const char *value);
const char *labels__get(const label_vec *labels, const char *key);

/* Appends the pairs of @text, with the %XX in their values decoded. -EINVAL if one is no pair. */
int labels__parse(label_vec *labels, const char *text, struct arena *arena);
/* Sets a label that the user has given. @origin is the option or variable, for the error. */
int labels__set_users(label_vec *labels, struct label label, const char *origin, struct error *err);

/* Copies @text as printable UTF-8, cut at a whole character if it is too long. */
void label__clean(const char *text, char clean[MAX_LABEL_SIZE + 1]);

#endif
