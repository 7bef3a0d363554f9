/* SPDX-License-Identifier: GPL-2.0-only */
/* The header features that describe the machine and the events, all known before recording. */
#ifndef LIVEPERF_RECORD_FEATURES_H
#define LIVEPERF_RECORD_FEATURES_H

#include "record/recorder.h"

void features__add(struct writer *writer, struct recorder *rec);

#endif
