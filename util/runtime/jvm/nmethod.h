/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a compiled method: its code, and the scopes that say which methods that code is of. */
#ifndef LIVEPERF_RUNTIME_JVM_NMETHOD_H
#define LIVEPERF_RUNTIME_JVM_NMETHOD_H

#include "runtime/jvm/blob.h"

/* Fills in the rest of @blob, which has its extent, and names it. @header is a copy of its start.
 */
bool jvm_blob__read_method(struct jvm_blob *blob, struct jvm *jvm, struct span header);

#endif
