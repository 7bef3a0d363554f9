/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of a blob of BTF, which is untrusted. All results point into the blob. */
#ifndef LIVEPERF_FORMAT_BTF_H
#define LIVEPERF_FORMAT_BTF_H

#include "base/cursor.h"

struct btf_sections {
	struct cursor types; /* those that btf_sections__next_type() has yet to give */
	struct span strings;
};

/* Both are empty if @blob is not BTF. */
struct btf_sections btf_sections__find(struct span blob);
/* A struct btf_type and the words that follow it, in the order of their ids, from 1. */
bool btf_sections__next_type(struct btf_sections *sections, struct span *type);
/* "" if there is none. */
const char *btf_sections__string(const struct btf_sections *sections, u32 offset);

#endif
