/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * libiberty's demanglers, as they are: a hostile name can make them overflow their stack or a
 * buffer, or run for years. object/demangle.c decides which names are safe to give them here, and
 * which go by way of object/demangle-helper.h. Safe across threads.
 *
 * libiberty's header declares an xmemdup() of its own, so this module includes none of ours.
 */
#ifndef LIVEPERF_OBJECT_DEMANGLE_LIBRARY_H
#define LIVEPERF_OBJECT_DEMANGLE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

/* Up to this length, a C++ name needs little stack. */
#define MAX_SHORT_NAME 1024

enum mangling {
	MANGLING_ITANIUM, /* C++, and Rust's older names, which are valid C++ names too */
	MANGLING_RUST,
	MANGLING_D,
	MANGLING_ADA,
};

struct mangled {
	const char *name;
	enum mangling mangling;
	bool with_params;
};

/* Returns a string to be freed, or NULL if the name is not valid or stands for too long a one. */
char *mangled__expand(const struct mangled *mangled);

#endif
