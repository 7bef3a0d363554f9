/* SPDX-License-Identifier: GPL-2.0-only */
/* What the recorder's loop needs of the code that takes records from the rings to the output. */
#ifndef LIVEPERF_RECORD_RECORDER_STREAM_H
#define LIVEPERF_RECORD_RECORDER_STREAM_H

#include "record/recorder.h"

/* Runs @member of every hook until one fails. */
#define recorder__run_hooks(rec, member, err)                                      \
	({                                                                         \
		int ret_ = 0;                                                      \
		for (size_t i_ = 0; !ret_ && i_ < (rec)->hooks.nr; i_++) {         \
			struct record_hook *hook_ = (rec)->hooks.items[i_];        \
			ret_ = hook_->member ? hook_->member(hook_, rec, err) : 0; \
		}                                                                  \
		ret_;                                                              \
	})

/* Opens the output and writes its header. */
int recorder__open_slice(struct recorder *rec, struct error *err);
/* Writes what was there before the slice began. */
int recorder__synthesize(struct recorder *rec, struct error *err);
int recorder__round(struct recorder *rec, struct error *err);
int recorder__close_slice(struct recorder *rec, struct error *err);
/* Asks the kernel what each event has lost, and writes that down. */
void recorder__account_losses(struct recorder *rec);
/* Adds a PERF_RECORD_SAMPLE to ->slice. */
void recorder__count_in_slice(struct recorder *rec, struct span record);

#endif
