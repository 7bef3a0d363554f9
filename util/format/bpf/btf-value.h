/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a probe emitted, as text, by the types in its BTF. Both are untrusted. A table points into
 * the BTF, and once it is made it is safe across threads.
 */
#ifndef LIVEPERF_FORMAT_BPF_BTF_VALUE_H
#define LIVEPERF_FORMAT_BPF_BTF_VALUE_H

#include "base/buf.h"
#include "base/hash.h"
#include "base/vec.h"
#include "format/bpf/btf.h"

/* In a recording's bundle, by the index of the event. */
#define BTF_MEMBER_FORMAT "btf/%zu"
/*
 * A pipe has no bundle, so there they are among the BPF_BTF blobs, with an id beyond the kernel's.
 */
#define BTF_ID_IN_PIPE(event) (UINT32_MAX - (u32)(event))

struct btf_table {
	VEC(struct span) types; /* by id, from 1 */
	struct btf_sections sections;
	struct u64map type_by_tag;
};

void btf_table__init(struct btf_table *table, struct span btf);
void btf_table__exit(struct btf_table *table);

/*
 * Appends the value in @raw, which holds a tag, a size and the value. If the tag is unknown, it
 * adds nothing and returns false.
 */
bool btf_table__print(const struct btf_table *table, struct span raw, struct buf *out);

#endif
