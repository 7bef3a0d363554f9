/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * record --wall: what the two stages in stages/wall.c share. The first takes in switches and looks
 * at blocked threads. Their stacks go through the stages that unwind and name them, and the second
 * then charges each thread's time to those and to the samples of the clock.
 *
 * It belongs to the recorder's thread, and must not move.
 */
#ifndef LIVEPERF_RECORD_WALL_WALL_H
#define LIVEPERF_RECORD_WALL_WALL_H

#include "record/stage.h"

struct wall;

struct wall *wall__new(const struct stage_context *ctx);
/* Takes NULL too. */
void wall__delete(struct wall *wall);

/* For the first stage. @switches samples context switches, and may be NULL. */
void wall__start(struct wall *wall, const struct stage *source, struct event *clock,
		 struct event *switches);
/* Returns whether @record goes on to the next stage. */
bool wall__note(struct wall *wall, const struct record *record);
void wall__follow_threads(struct wall *wall);
/* Returns how many milliseconds may pass until the next round. */
int wall__patience(const struct wall *wall);

/* For the second. @evsel is the clock's, as the output has it. */
void wall__start_charging(struct wall *wall, const struct evsel *evsel);
void wall__add_stack(struct wall *wall, const struct sample *sample, u16 misc, bool is_running);
/* These return records, which are valid until the next call. */
struct span wall__describe(struct wall *wall);
struct span wall__end_round(struct wall *wall);
struct span wall__end_slice(struct wall *wall);
/* Says how the time was found, and what could not be seen. */
void wall__report(const struct wall *wall);

/* Returns whether no sample from before this round is still held back. */
bool wall__is_settled(const struct wall *wall);
/* For a snapshot: returns whether each thread has its sample. */
bool wall__has_shown_all(const struct wall *wall);

#endif
