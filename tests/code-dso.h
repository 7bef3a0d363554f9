/* SPDX-License-Identifier: GPL-2.0-only */
/* A dso that is nothing but some bytes, for the tests and fuzz targets of what reads code. */
#ifndef LIVEPERF_TESTS_CODE_DSO_H
#define LIVEPERF_TESTS_CODE_DSO_H

#include "object/dso/dso.h"

static inline ssize_t code__read(struct dso *dso, u64 offset, void *data, size_t size)
{
	const struct span *code = dso->priv;

	if (offset >= code->size)
		return 0;
	size = min(size, code->size - offset);
	memcpy(data, code->data + offset, size);
	return size;
}

/* @code must outlive it. */
static inline struct dso *dso__new_code(struct span *code)
{
	static const struct dso_ops ops = { .read = code__read };
	struct dso *dso = dso__new(&(struct dso_id){ .path = "code" }, &ops, NULL);

	dso->priv = code;
	return dso;
}

#endif
