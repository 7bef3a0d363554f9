/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last few seconds of a recording, kept in memory with all that is needed to name them. Its
 * size is bounded however long the recording runs.
 */
#ifndef LIVEPERF_RECORD_STAGES_WINDOW_H
#define LIVEPERF_RECORD_STAGES_WINDOW_H

#include "profile/session.h"
#include "record/recorder.h"

/* It has to be the last hook. */
struct record_hook *window_hook__new(u64 length_ns);

/*
 * Opens @session on what the window holds now. It is to be closed before the next call, and
 * before the recorder's exit.
 */
int window_hook__open_session(struct record_hook *hook, struct recorder *rec,
			      const struct session_options *options, struct session *session,
			      struct error *err);

#endif
