/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of a blob of BTF, which is untrusted. All results point into the blob. */
#ifndef LIVEPERF_FORMAT_BPF_BTF_H
#define LIVEPERF_FORMAT_BPF_BTF_H

#include "base/cursor.h"

struct btf_sections {
	struct cursor types; /* those that btf_sections__next_type() has yet to give */
	struct span strings;
};

/* Finds the types and the strings in @blob. Both are empty if it is not BTF. */
struct btf_sections btf_sections__find(struct span blob);
/* Takes the next struct btf_type and the words that follow it. Their ids count from 1. */
bool btf_sections__next_type(struct btf_sections *sections, struct span *type);
/* Returns the string at @offset, or "" if there is none. */
const char *btf_sections__string(const struct btf_sections *sections, u32 offset);

#endif
