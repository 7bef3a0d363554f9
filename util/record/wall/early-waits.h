/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The call chains of threads that were blocked before --off-cpu began, and so have no sample. They
 * are read from outside and unwound here, whatever kind of call graph the recording has. It belongs
 * to the recorder's thread.
 */
#ifndef LIVEPERF_RECORD_WALL_EARLY_WAITS_H
#define LIVEPERF_RECORD_WALL_EARLY_WAITS_H

#include "record/stage.h"

struct early_waits;

struct early_waits *early_waits__new(const struct stage *stage);
/* Takes NULL too. */
void early_waits__delete(struct early_waits *early);

/* Takes in a record that reached the stage, for what it says of mappings. */
void early_waits__note(struct early_waits *early, const struct record *record);
/*
 * Returns false unless the thread is blocked. Otherwise sets the address and the call chain of
 * @sample, which are valid until the next call.
 */
bool early_waits__read(struct early_waits *early, pid_t pid, pid_t tid, struct sample *sample);

#endif
