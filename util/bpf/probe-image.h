/* SPDX-License-Identifier: GPL-2.0-only */
/* What a probe's source compiles to, and the cache that keeps it from one run to the next. */
#ifndef LIVEPERF_BPF_PROBE_IMAGE_H
#define LIVEPERF_BPF_PROBE_IMAGE_H

#include "bpf/probe-job.h"
#include "bpf/probe-options.h"

enum probe_part {
	PART_BPF,
	PART_HOOKS,	   /* lines of "hook function" */
	PART_HOST_OBJECT,  /* for the module to link; or else */
	PART_HOST_LIBRARY, /* for the dynamic loader */
	PART_MESSAGES,	   /* the compiler's */
	PART_DEPENDENCIES, /* lines of "hash path" */
	PART_KEY,
	NR_PROBE_PARTS,
};

/* A zeroed one is empty. */
struct probe_image {
	struct buf parts[NR_PROBE_PARTS];
	/* Hooks are linked for the cache while the recording runs; @entry waits for the result. */
	struct job linker;
	struct buf entry;
};

/* Completes the cache's entry. */
void probe_image__exit(struct probe_image *image);

/*
 * All that affects the result but included files, ending with the source. Fails if that is
 * unreadable.
 */
int probe_key__make(struct buf *key, const char *path, const struct compile_options *options);
/* The included files, from a @rule for make. */
void probe_image__add_dependencies(struct probe_image *image, const char *rule);

bool probe_image__recall(struct probe_image *image, const struct buf *key);
void probe_image__remember(struct probe_image *image, const struct buf *key);

#endif
