/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a recording's header says about the machine that it was made on. Every feature is kept
 * as stored, so that a rewrite loses none; the few that analysis needs are also decoded. It
 * points into the recording, and is read-only once that is open.
 */
#ifndef LIVEPERF_FORMAT_ENV_H
#define LIVEPERF_FORMAT_ENV_H

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vec.h"
#include "format/bpf/bpf-info.h"
#include "format/build-id.h"
#include "format/perf-data.h"

struct env {
	struct span features[FEATURE_MAX]; /* ->data is NULL for an absent one */
	bool swap;
	const char *hostname, *os_release, *arch, *boot_id; /* "" when unknown */
	u16 machine;					    /* EM_*; the host's when unknown */
	bool is_32bit;
	VEC(struct build_id_entry) build_ids;
	struct bpf_store *bpf; /* from every piece of the two BPF features */
	struct arena arena;
};

void env__init(struct env *env, bool swap);
void env__exit(struct env *env);
void env__set_feature(struct env *env, u64 bit, struct span data);
/* Takes one RECORD_HEADER_BUILD_ID. */
void env__add_build_id(struct env *env, struct span record);

static inline bool env__has(const struct env *env, enum feature bit)
{
	return env->features[bit].data;
}

static inline struct cursor env__feature(const struct env *env, enum feature bit)
{
	return cursor__make(env->features[bit].data, env->features[bit].size, env->swap);
}

/*
 * Finds what to add to a record's time to get the time of day. If the recording does not say, it
 * returns false and leaves *@offset alone.
 */
bool env__clock_offset(const struct env *env, u64 *offset);

/* Reads a string as features store it: a length, then padded text. */
const char *cursor__header_str(struct cursor *cur);

#endif
