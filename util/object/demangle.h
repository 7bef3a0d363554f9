/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns linkage names into what the programmer wrote. Each function returns @name itself when it
 * is not mangled, and otherwise a string in @arena. Safe across threads, each with its own arena.
 */
#ifndef LIVEPERF_OBJECT_DEMANGLE_H
#define LIVEPERF_OBJECT_DEMANGLE_H

#include "base/arena.h"

/* Demangles C++, both of Rust's manglings, D and OCaml. A final "@plt" is kept. */
const char *demangle(const char *name, bool with_params, struct arena *arena);

/* For a name that is known to be Ada's; see object/demangle-ada.h. */
const char *demangle_ada(const char *name, struct arena *arena);

/* Demangles a JVM method: "LHot;inner(I)J" gives "Hot.inner(int)". */
const char *demangle_java(const char *name, struct arena *arena);

#endif
