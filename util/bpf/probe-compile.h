/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * From a probe's source to its BPF object and its native image: by the compiler module, by a clang
 * command, or from the cache. It forks, so call it before there are other threads.
 */
#ifndef LIVEPERF_BPF_PROBE_COMPILE_H
#define LIVEPERF_BPF_PROBE_COMPILE_H

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/error.h"
#include "bpf/probe-image.h"

int probe_image__compile(struct probe_image *image, const char *path,
			 const struct compile_options *options, struct diag *diag,
			 struct error *err);

/* A function of the compiler module; -ENOTSUP where that is absent. */
int clang_module__find(const char *name, void **function);

/* Whether the BTF type @id is a section of variables that hooks share, and where they map it. */
bool probe__shared_section(const struct btf *btf, u32 id, u64 *address);

#endif
