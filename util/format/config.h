/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's configuration files, which have git's syntax. A zeroed config is empty. */
#ifndef LIVEPERF_FORMAT_CONFIG_H
#define LIVEPERF_FORMAT_CONFIG_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct setting {
	const char *name;  /* "section.key", in lower case */
	const char *value; /* "true" for a key that stands alone */
	const char *path;
	u32 line;
};

struct config {
	VEC(struct setting) settings;
	struct arena arena;
};

/* Adds the settings in @text. */
int config__parse(struct config *config, const char *path, struct span text, struct error *err);
/* Adds the settings in $PERF_CONFIG, or else in /etc/perfconfig and ~/.perfconfig. */
int config__load(struct config *config, struct diag *diag, struct error *err);
void config__exit(struct config *config);

/* Returns the last setting of that name, or NULL. */
const struct setting *config__find(const struct config *config, const char *name);
/* Returns 1 for true, 0 for false, and -EINVAL for any other value. */
int setting__to_bool(const struct setting *setting);

#endif
