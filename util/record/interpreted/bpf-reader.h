/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Capture with BPF. A program on the events walks the frames at the very instant of each sample
 * (bpf/walkers.h). The reader is the one thread that names them, and that tells the program about
 * each process and thread. The first sample of each is therefore read late.
 *
 * The functions here are for the recorder's thread. A failure comes with a clause that names the
 * obstacle and the way past it.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_BPF_READER_H
#define LIVEPERF_RECORD_INTERPRETED_BPF_READER_H

#include "record/interpreted/readings.h"
#include "record/interpreted/table.h"
#include "record/stage.h"

struct bpf_reader;

/* The arguments are borrowed. Tasks that have inherited the events already are not covered. */
int bpf_reader__start(const struct stage_context *ctx, struct interpreted_table *table,
		      struct readings *readings, struct bpf_reader **reader, struct error *err);
/*
 * Ends and frees it; takes NULL too. Returns false if it is held up in a read. It then uses the
 * table and the readings if it ever goes on, so they must not be freed.
 */
bool bpf_reader__stop(struct bpf_reader *reader);

/* Waits a moment, if need be, for the readings of all samples that have been drained. */
void bpf_reader__catch_up(struct bpf_reader *reader);
/* Returns a clause once it has given up and makes no more readings, and NULL until then. */
const char *bpf_reader__failure(const struct bpf_reader *reader);
/* Returns how many samples have lost their frames to a full buffer. */
u64 bpf_reader__losses(const struct bpf_reader *reader);

#endif
