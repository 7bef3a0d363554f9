/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the kernel knew of BPF programs, and their BTF, by id; and FEATURE_BPF_PROG_INFO and
 * FEATURE_BPF_BTF, which hold them as perf does.
 *
 * The store owns all that is inserted, which then never moves or changes. Any number of threads
 * may insert and look up at once.
 */
#ifndef LIVEPERF_FORMAT_BPF_BPF_INFO_H
#define LIVEPERF_FORMAT_BPF_BPF_INFO_H

#include <linux/bpf.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

/* In the order of perf's bits. */
enum bpf_array {
	BPF_ARRAY_JITED_INSNS,
	BPF_ARRAY_XLATED_INSNS,
	BPF_ARRAY_MAP_IDS,
	BPF_ARRAY_JITED_KSYMS,	   /* u64: the address of each sub-program */
	BPF_ARRAY_JITED_FUNC_LENS, /* u32: its size; they follow each other in the instructions */
	BPF_ARRAY_FUNC_INFO,
	BPF_ARRAY_LINE_INFO,
	BPF_ARRAY_JITED_LINE_INFO, /* u64: the address of each line */
	BPF_ARRAY_PROG_TAGS,
	NR_BPF_ARRAYS,
};

/* One allocation. The pointers in ->info are offsets into ->data. */
struct bpf_program_info {
	struct bpf_prog_info info;
	u64 arrays; /* a bit for each that is present */
	u32 size;
	u8 data[];
};

struct bpf_btf_blob {
	u32 id, size;
	u8 data[];
};

struct bpf_index {
	struct u64map by_id;
	VEC(void *) items;
};

struct bpf_store {
	pthread_mutex_t lock;
	struct bpf_index programs, btfs;
};

void bpf_store__init(struct bpf_store *store);
void bpf_store__exit(struct bpf_store *store);

/*
 * These take over what they are given. If its id is there already, they free it and return false.
 */
bool bpf_store__insert_program(struct bpf_store *store, struct bpf_program_info *program);
bool bpf_store__insert_btf(struct bpf_store *store, struct bpf_btf_blob *btf);
/* These return the item with this @id, or NULL if there is none. */
const struct bpf_program_info *bpf_store__program(struct bpf_store *store, u32 id);
const struct bpf_btf_blob *bpf_store__btf(struct bpf_store *store, u32 id);
/* These return the items in the order of insertion, and NULL past the last. */
const struct bpf_program_info *bpf_store__program_at(struct bpf_store *store, size_t index);
const struct bpf_btf_blob *bpf_store__btf_at(struct bpf_store *store, size_t index);

/*
 * These insert what a feature holds, up to any damage. They return -EOPNOTSUPP if it is in the
 * other byte order.
 */
int bpf_store__decode_programs(struct bpf_store *store, struct span feature, bool swap);
int bpf_store__decode_btfs(struct bpf_store *store, struct span feature, bool swap);
/* These append one entry of a feature. A feature is a u32 count and that many entries. */
void bpf_program_info__encode(const struct bpf_program_info *program, struct buf *out);
void bpf_btf__encode(u32 id, struct span btf, struct buf *out);

/*
 * Allocates a program with room for the chosen @arrays, at the sizes in @counts. Its ->info is
 * blank but for the fields that ask the kernel for those arrays.
 */
struct bpf_program_info *bpf_program_info__new(const struct bpf_prog_info *counts, u64 arrays);
/* Adds @delta to the pointer of each array that is present. */
void bpf_program_info__rebase(struct bpf_program_info *program, u64 delta);
/*
 * Returns one array, which may be unaligned. It is empty if it is absent or lies outside the data.
 */
struct span bpf_program_info__array(const struct bpf_program_info *program, enum bpf_array array);
/* One function of a program, as the kernel compiled it. */
struct bpf_function {
	const struct bpf_program_info *program;
	const struct bpf_btf_blob *btf; /* may be NULL */
	u32 index, size;
	u64 addr, tag;
	struct span code; /* empty if it was not kept */
};

struct bpf_line {
	const char *file, *text;
	u32 number;
};

/* Finds the function of @program at @index. Returns false past the last. */
bool bpf_store__function(struct bpf_store *store, const struct bpf_program_info *program, u32 index,
			 struct bpf_function *function);
/* Adds "bpf_prog_<tag>_<name>". */
void bpf_function__add_name(const struct bpf_function *function, struct buf *out);
bool bpf_function__line(const struct bpf_function *function, u64 offset, struct bpf_line *line);

/* Gives a writer that has begun both features. */
struct writer;
void bpf_store__write(struct bpf_store *store, struct writer *writer);

/* Returns the name of the type @type_id, such as a function, or NULL. @btf may be NULL. */
const char *bpf_btf_blob__type_name(const struct bpf_btf_blob *btf, u32 type_id);

#endif
