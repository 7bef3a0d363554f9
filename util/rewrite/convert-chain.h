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
#include "format/perf-data.h"

struct chain_converter;
struct evsel;
struct record;
struct session;

bool evsel__has_chain_to_convert(const struct evsel *evsel);
/* Changes the attributes of an event to those of its converted samples. */
void attr__drop_user_stack(struct perf_event_attr *attr);

/* @unwinder is an enum unwind_method. */
struct chain_converter *chain_converter__new(const struct session *session, int unwinder);
void chain_converter__delete(struct chain_converter *converter);

/* Adds the new sample to @out; false if the old one needs no change. Fits a rewriter. */
bool chain_converter__convert(void *converter, const struct record *record, u64 position,
			      struct buf *out);

/* For a recording that is being made, the converter has a session of its own. */
struct chain_converter *chain_converter__new_live(struct diag *diag);
int chain_converter__add_event(struct chain_converter *converter, const struct evsel *evsel,
			       struct error *err);
/* Keeps a copy of whole records, less the unused part of their dumps. */
void chain_converter__hold(struct chain_converter *converter, struct span records);
/*
 * To be called when every ring has been drained. Adds to @out the records that nothing still to
 * come can be older than, or with @all every one, converted.
 */
int chain_converter__release(struct chain_converter *converter, bool all, struct buf *out,
			     struct error *err);
/* How many stacks were unwound, and how many of them ended early. */
void chain_converter__totals(const struct chain_converter *converter, u64 *unwound, u64 *cut);

#endif
