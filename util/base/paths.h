/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the program's own files are, in a checkout or installed. Results are to be freed. */
#ifndef LIVEPERF_BASE_PATHS_H
#define LIVEPERF_BASE_PATHS_H

#include "base/types.h"

/* Returns the path of the running executable. */
char *paths__self(void);

/*
 * A file or directory that ships with the program, by its name in the checkout ("tests/shell")
 * or in the build directory. Installed, the same names are under <prefix>/lib/liveperf. NULL if
 * it is absent.
 */
char *paths__resource(const char *name);

/*
 * $XDG_CACHE_HOME/liveperf/@name, created if need be. NULL unless it belongs to the user and
 * nobody else can write it.
 */
char *paths__cache_dir(const char *name);

#endif
