// SPDX-License-Identifier: GPL-2.0-only
#include "format/tracing-data.h"

struct tracing_data *tracing_data__new(struct span data __maybe_unused,
				       const struct u64map *wanted __maybe_unused,
				       kernel_namer namer __maybe_unused, void *ctx __maybe_unused)
{
	return NULL;
}

void tracing_data__delete(struct tracing_data *tracing __maybe_unused)
{
}

bool tracing_data__print(struct tracing_data *tracing __maybe_unused, u64 id __maybe_unused,
			 struct span raw __maybe_unused, struct buf *out __maybe_unused)
{
	return false;
}

bool tracing_data__has_field(struct tracing_data *tracing __maybe_unused, u64 id __maybe_unused,
			     const char *field __maybe_unused)
{
	return false;
}

bool tracing_data__print_field(struct tracing_data *tracing __maybe_unused, u64 id __maybe_unused,
			       const char *field __maybe_unused, struct span raw __maybe_unused,
			       struct buf *out __maybe_unused)
{
	return false;
}
