/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The URLs by which scripts and source maps name files. Only text is looked at, never the file
 * system. Safe across threads.
 */
#ifndef LIVEPERF_RUNTIME_V8_URL_H
#define LIVEPERF_RUNTIME_V8_URL_H

#include "base/buf.h"

bool url__has_scheme(const char *url);
/*
 * Returns the absolute path, without "." or "..", that @url names from the absolute @directory, to
 * be freed. Returns NULL if it names no local file, or is relative while @directory is NULL.
 */
char *url__to_path(const char *url, const char *directory);

#endif
