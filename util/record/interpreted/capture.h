/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Gets a reading for each sample of an interpreter, in whichever way this machine allows. It costs
 * nothing while no recorded process has an interpreter. The functions are for the recorder's
 * thread.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_CAPTURE_H
#define LIVEPERF_RECORD_INTERPRETED_CAPTURE_H

#include "record/generated-code.h"
#include "record/interpreted/readings.h"
#include "record/stage.h"

struct capture;

struct capture *capture__new(const struct stage_context *ctx);
/* Takes NULL too. The rings have to be there still. */
void capture__delete(struct capture *capture);

/* The events are open and still off. @layout decodes the kernel's records, and outlives it. */
void capture__start(struct capture *capture, const struct recording *layout);
/* Takes in a record that tells of a task. They have to come in order. */
void capture__note(struct capture *capture, const struct record *record);
/* Makes sure that the readings of all samples that have been drained are there. */
void capture__catch_up(struct capture *capture);
/* Makes the reading for a sample of a thread that is blocked now. */
void capture__read_blocked(struct capture *capture, const struct evsel *evsel,
			   const struct sample *sample);
/* Makes the reading for a sample that has none, from the stack as it is now. It may be NULL. */
struct reading *capture__read_missed(struct capture *capture, const struct evsel *evsel,
				     const struct sample *sample);
void capture__end_round(struct capture *capture);

/* Returns false if no sample can have a reading now. */
bool capture__is_on(const struct capture *capture);
/* Returns a clause that says why BPF is not in use, or NULL if it is. It needs a capture that is
 * on. */
const char *capture__why_no_bpf(const struct capture *capture);
/* Returns how many readings were lost to a full buffer. */
u64 capture__losses(const struct capture *capture);
const struct frame_space *capture__frame_space(const struct capture *capture);
struct readings *capture__readings(struct capture *capture);
struct generated_code *capture__generated_code(struct capture *capture);

/*
 * Returns the reading of a sample that reaches @stage, and then has decoded it into @sample and
 * @evsel. Returns NULL for any other record, and if the recording has no capture.
 */
struct reading *stage__find_reading(const struct stage *stage, const struct record *record,
				    struct sample *sample, const struct evsel **evsel);

#endif
