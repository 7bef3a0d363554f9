/* SPDX-License-Identifier: GPL-2.0-only */
/* Gives each row of a period's profile the labels of its process. */
#ifndef LIVEPERF_AGENT_SOURCES_H
#define LIVEPERF_AGENT_SOURCES_H

#include "agent/roster.h"

/*
 * The profile has to be ->by_program.
 *
 * Adds all the rows to @set, which borrows from @attendees and @common. Those are the labels of the
 * whole host. A service among them is for the processes that do not name their own.
 */
void sample_set__add_attendees(struct sample_set *set, const attendee_vec *attendees,
			       const label_vec *common);

#endif
