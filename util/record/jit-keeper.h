/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts the names of JIT code into the output, and removes the files that --jit caused once it has.
 *
 * A slice or a pipe gets the excerpts that its samples need (live/jit/excerpts.h). A recording of
 * one file gets whole copies in their place, up to a total size. Two stages share the keeper:
 * jit-files shows it processes as soon as they are heard of, and jit-excerpts the samples that are
 * written.
 */
#ifndef LIVEPERF_RECORD_JIT_KEEPER_H
#define LIVEPERF_RECORD_JIT_KEEPER_H

#include "record/stage.h"

struct jit_keeper;

struct jit_keeper *jit_keeper__new(const struct stage_context *ctx);
void jit_keeper__delete(struct jit_keeper *keeper);

/* @layout decodes the records that go to jit_keeper__note_task(), and outlives the keeper. */
void jit_keeper__start(struct jit_keeper *keeper, const struct recording *layout);
void jit_keeper__note_task(struct jit_keeper *keeper, const struct record *record);
void jit_keeper__note_sample(struct jit_keeper *keeper, const struct recording *layout,
			     const struct record *record);

/* The slice before, if there was one, is complete. */
void jit_keeper__begin_slice(struct jit_keeper *keeper, struct slice *slice);
/* Both return records for a pipe, which are valid until the next call. */
struct span jit_keeper__end_round(struct jit_keeper *keeper);
struct span jit_keeper__end_slice(struct jit_keeper *keeper, struct slice *slice);
/* The last slice is complete. */
void jit_keeper__complete(struct jit_keeper *keeper);

#endif
