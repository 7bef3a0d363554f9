/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where a recording goes: a file, a directory with the file "data" in it, a pipe or a device.
 * Unlike other outputs it is written in place, after its forerunner has been renamed to .old.
 */
#ifndef LIVEPERF_RECORD_RECORD_FILE_H
#define LIVEPERF_RECORD_RECORD_FILE_H

#include "base/error.h"

/* A zeroed one is closed. */
struct record_file {
	char *path;
	int fd, dir_fd; /* the second is -1 unless it is a directory */
	bool pipe;
};

int record_file__open(struct record_file *file, const char *path, bool directory,
		      struct error *err);
void record_file__close(struct record_file *file);
/* Appends the time to its name. */
int record_file__stamp(struct record_file *file, struct error *err);

/* Removes a recording of either form, and nothing else that its directory holds. */
void record_file__remove(const char *path);

#endif
