/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends standard output, and errors that share its terminal, through the user's pager. */
#ifndef LIVEPERF_OUTPUT_PAGER_H
#define LIVEPERF_OUTPUT_PAGER_H

#include "base/types.h"

struct pager {
	pid_t pid; /* 0 when there is none */
};

/* Starts the pager, if standard output is a terminal. */
void pager__start(struct pager *pager);
/* Waits until the user has left the pager. */
void pager__finish(struct pager *pager);

/* Returns whether output to the terminal, if it is one, should have colours. */
bool terminal__has_colour(void);
/*
 * Returns the terminal's width, or 0 if the output is none or does not tell. Ask before the pager
 * starts, and before any thread: it takes the user's locale, which knows the width of a character.
 */
int terminal__columns(void);

#endif
