/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The interpreters' walkers, in the kernel. One small program goes on the sampling events, and each
 * walker is loaded behind it when it is first needed. They send a report for each sample of a
 * process that has not been paused, and always let the kernel keep the sample.
 *
 * Counting losses is safe on any thread. The rest belongs to one thread at a time.
 * A failure comes with a clause that names the obstacle and the way past it.
 */
#ifndef LIVEPERF_BPF_WALKERS_H
#define LIVEPERF_BPF_WALKERS_H

#include "base/error.h"
#include "bpf/progs/walk-maps.h"

struct bpf_walkers;

struct bpf_walkers_options {
	/* @report is valid during the call, and has only ->walk.nr frames. */
	void (*take)(void *ctx, const struct walk_report *report);
	void *ctx;
	bool is_trial;	 /* for bpf_walkers__try(); such programs cannot be attached */
	bool is_verbose; /* libbpf may print */
};

int bpf_walkers__new(const struct bpf_walkers_options *options, struct bpf_walkers **walkers,
		     struct error *err);
/* Takes NULL too. */
void bpf_walkers__delete(struct bpf_walkers *walkers);

/* Loads the walker of @runtime, unless it is there. A process's entry needs that first. */
int bpf_walkers__load(struct bpf_walkers *walkers, enum runtime runtime, struct error *err);

/*
 * Puts the program on an event. Tasks that inherit the event from now on get it too, and keep it.
 * @can_detach takes a descriptor.
 */
int bpf_walkers__attach(struct bpf_walkers *walkers, int event_fd, bool can_detach,
			struct error *err);
void bpf_walkers__detach(struct bpf_walkers *walkers);
/* Runs it as if the calling thread had been sampled. */
int bpf_walkers__try(const struct bpf_walkers *walkers);

/* These answer a report, whose key they take. The kernel forgets the least used answers. */
void bpf_walkers__set_process(struct bpf_walkers *walkers, struct walk_key key,
			      const struct walk_process_entry *entry);
void bpf_walkers__set_thread(struct bpf_walkers *walkers, struct walk_key key,
			     const struct walk_thread *thread);

/* Returns a descriptor that wakes a poll when a report is urgent, or many are waiting. */
int bpf_walkers__fd(const struct bpf_walkers *walkers);
/* Passes on the reports that are there. */
void bpf_walkers__drain(struct bpf_walkers *walkers);
/* Returns how many reports found no room. */
u64 bpf_walkers__losses(const struct bpf_walkers *walkers);

/*
 * Returns whether a kprobe or tracepoint program is loaded whose id is above *@newest, and advances
 * that. Without CAP_SYS_ADMIN it finds none.
 */
bool bpf__find_tracer(u32 *newest);

#endif
