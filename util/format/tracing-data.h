/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The layouts of tracepoints' fields, from FEATURE_TRACING_DATA, through libtraceevent. One
 * thread at a time may use it.
 */
#ifndef LIVEPERF_FORMAT_TRACING_DATA_H
#define LIVEPERF_FORMAT_TRACING_DATA_H

#include "base/buf.h"
#include "base/error.h"

struct tracing_data;

/* Returns the name of the kernel function at *@addr and moves that to its start; or NULL. */
typedef const char *(*kernel_namer)(void *ctx, u64 *addr);

/* Parses the tracepoints whose ids are in @wanted. Returns NULL if @data is damaged. */
struct tracing_data *tracing_data__new(struct span data, const struct u64map *wanted,
				       kernel_namer namer, void *ctx);
void tracing_data__delete(struct tracing_data *tracing);

/* Adds a sample's fields as the kernel would print them; false if the tracepoint is not known. */
bool tracing_data__print(struct tracing_data *tracing, u64 id, struct span raw, struct buf *out);
bool tracing_data__has_field(struct tracing_data *tracing, u64 id, const char *field);
/* Appends one field. Returns false if the tracepoint, or a field of that name, is not known. */
bool tracing_data__print_field(struct tracing_data *tracing, u64 id, const char *field,
			       struct span raw, struct buf *out);

#endif
