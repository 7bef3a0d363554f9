/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of a compiler or a linker, in a child process whose input and output are in memory. */
#ifndef LIVEPERF_BPF_PROBE_JOB_H
#define LIVEPERF_BPF_PROBE_JOB_H

#include <sys/types.h>

#include "base/buf.h"
#include "base/vec.h"
#include "bpf/clang/module.h"

#define MAX_PROBE_SIZE (256 << 20)

/* @pid is 0 when none is under way. */
struct job {
	pid_t pid;
	int cue[2]; /* a pipe, on which one that was started ahead waits for its input */
	int fds[3];
};

/* Runs @module, or if that is NULL the command. Frees @args. */
void job__start(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		struct span input);
/* -EINVAL if it said no, -ENOEXEC if it did not run or crashed. @messages may be NULL. */
int job__finish(struct job *job, struct buf *output, struct buf *messages);

/* A file in memory that jobs inherit. */
int memory_file__create(struct span bytes);
/* Adds its contents to @out, unless that is NULL, and closes it. */
void memory_file__take(int fd, struct buf *out);

/*
 * Starts a job of @module whose input is not known yet. It runs on @rehearsal meanwhile, for
 * nothing but to be quicker afterwards. Unless its pid stays 0, one of the next two is due.
 */
void job__start_ahead(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		      struct span rehearsal);
/* It is then like any other job. */
void job__give_input(struct job *job, struct span input);
void job__call_off(struct job *job);

#endif
