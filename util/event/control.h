/* SPDX-License-Identifier: GPL-2.0-only */
/* The channel of --control, on which another program turns the events on and off. */
#ifndef LIVEPERF_EVENT_CONTROL_H
#define LIVEPERF_EVENT_CONTROL_H

#include "event/evlist.h"

/* A zeroed one is closed. */
struct control {
	bool open, owned;
	int fd, ack_fd; /* the second may be -1 */
	struct buf input;
};

/* What the caller has to do about the commands. */
enum {
	CONTROL_STOP = 1,
	CONTROL_HANGUP = 2, /* stop watching the descriptor */
};

/* "fifo:control[,ack]" or "fd:control[,ack]". */
int control__open(struct control *control, const char *spec, struct error *err);
void control__close(struct control *control);
/* Carries out and acknowledges the commands that have arrived; returns CONTROL_ flags. */
unsigned int control__serve(struct control *control, const struct evlist *list, struct diag *diag);

#endif
