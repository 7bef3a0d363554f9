/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Replaces the registers and stack dump in samples with the call chain that they unwind to, for
 * a recording on disk or one that is being made; and puts deferred call chains into their samples.
 * A converter belongs to one thread.
 */
#ifndef LIVEPERF_REWRITE_CONVERT_CHAIN_H
#define LIVEPERF_REWRITE_CONVERT_CHAIN_H

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"
#include "format/perf-data.h"

struct chain_converter;
struct evsel;
struct record;
struct session;
struct unwind_guide;

bool evsel__has_chain_to_convert(const struct evsel *evsel);
/* Changes the attributes of an event to those of its converted samples. */
void attr__drop_user_stack(struct perf_event_attr *attr);

/* @unwinder is an enum unwind_method. */
struct chain_converter *chain_converter__new(const struct session *session, int unwinder);
void chain_converter__delete(struct chain_converter *converter);

/* Adds the new sample to @out; false if the old one needs no change. Fits a rewriter. */
bool chain_converter__convert(void *converter, const struct record *record, u64 position,
			      struct buf *out);

/* From now on a new sample keeps the layout of the old, with no registers and an empty dump. */
void chain_converter__keep_layout(struct chain_converter *converter);
/* From now on a new sample has no call chain either. Only a guide can change what is left. */
void chain_converter__keep_only_leaf(struct chain_converter *converter);
/* For the next samples. One in user mode gets the address that the guide gives its first frame. */
void chain_converter__set_guide(struct chain_converter *converter,
				const struct unwind_guide *guide);
/* Appends the stack pointer of each frame that the last sample's dump was unwound to. */
void chain_converter__stack_pointers(const struct chain_converter *converter, u64_vec *pointers);

struct untouched_page {
	pid_t pid;
	u64 address; /* 0 if there is none */
};

/* Returns the page at which the copy of the last sample's stack stopped too soon. */
struct untouched_page chain_converter__untouched_page(const struct chain_converter *converter);

/* For a live session: its machine has moved on, or with @is_new has been replaced. */
void chain_converter__catch_up(struct chain_converter *converter, bool is_new);
/* How many stacks were unwound, and how many of them ended early. */
void chain_converter__totals(const struct chain_converter *converter, u64 *unwound, u64 *cut);

#endif
