/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last few seconds of a recording, kept in memory with all that is needed to name them. Its
 * size is bounded however long the recording runs. It is a sink of the recorder, which owns it, and
 * is used on the recorder's thread.
 */
#ifndef LIVEPERF_LIVE_WINDOW_H
#define LIVEPERF_LIVE_WINDOW_H

#include "profile/session.h"
#include "record/recorder.h"

struct window;

/* Adds a window to a recorder that is prepared and has not started. */
struct window *window__new(struct recorder *rec, u64 length_ns);

/*
 * Opens @session on what the window holds now. Whatever this returns, the session is to be closed
 * before the next call, and before the recorder's exit.
 */
int window__open_session(struct window *window, const struct session_options *options,
			 struct session *session, struct error *err);

#endif
