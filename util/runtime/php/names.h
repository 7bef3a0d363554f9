/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the names of PHP's classes and functions from a process. */
#ifndef LIVEPERF_RUNTIME_PHP_NAMES_H
#define LIVEPERF_RUNTIME_PHP_NAMES_H

#include "runtime/walk/interpreter.h"

/* Returns the name of the zend_class_entry at @class, or NULL. */
const char *php__class_name(struct remote *remote, u64 class, struct arena *arena);

/* The describe operation. */
bool php__describe(const struct interpreter *interpreter, struct remote *remote,
		   const struct walk_frame *frame, struct arena *arena,
		   struct lang_function *function);

#endif
