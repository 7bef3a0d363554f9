/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One probe: its BPF object in the kernel, and its hooks in a child process that shares the maps.
 * Nothing is pinned, so all of it goes when the process does. It belongs to one thread.
 *
 * Open, load, attach, post and pump, exit.
 */
#ifndef LIVEPERF_BPF_PROBE_H
#define LIVEPERF_BPF_PROBE_H

#include <bpf/bpf.h>

#include "bpf/probe-compile.h"
#include "event/evlist.h"

#define FIRST_PID_NS_INODE 0xeffffffc

enum hook_kind {
	HOOK_RECORD_START,
	HOOK_RECORD_END,
	HOOK_INTERVAL,
	HOOK_OUTPUT,
	HOOK_TEST,
	NR_HOOK_KINDS,
};

/* What comes before the value that a program emits. */
#define OUTPUT_TAG_SIZE 8

/* As struct liveperf_record. */
struct hook_record {
	const void *data;
	u64 time;
	u32 size, pid, tid, cpu;
};

/* What the child is doing, in memory that both processes have. */
struct hook_status {
	_Atomic u64 since; /* 0 between calls */
	_Atomic u32 kind;
};

struct probe {
	const char *path;
	const struct probe_options *options;
	struct diag *diag;
	struct probe_image image;
	struct bpf_object *object;
	VEC(struct bpf_link *) links;
	struct bpf_program *filter; /* of samples; or NULL */
	bool has_programs;	    /* others, which are attached */
	bool has_output;
	/* What the compiler or the verifier said, in lines, for the caller to show. */
	struct buf *messages;

	const char
		*hooks[NR_HOOK_KINDS]; /* the function; NULL if there is none, or it is disabled */
	pid_t child;		       /* 0 if there is none */
	int socket;
	bool busy, stdout_taken;
	struct hook_status *status;
	struct buf queue;
	u64 dropped;
};

/* Says whether libbpf may print, in the whole process. */
void libbpf__be_verbose(bool is_verbose);

/* Compiles or reads it. Whatever it returns, call probe__exit(). The arguments are borrowed. */
int probe__open(struct probe *probe, const char *path, const struct probe_options *options,
		struct diag *diag, struct error *err);
void probe__exit(struct probe *probe);

/* With no @target, programs are to see every task. */
int probe__load(struct probe *probe, const struct target *target, bool inherit, struct error *err);
/* Makes @event, which is open on every CPU, the one that programs write to. */
int probe__connect_output(struct probe *probe, const struct event *event, struct error *err);
/* $LIVEPERF_NO_BPF forbids it. Whatever attaches a program asks this first. */
int probe__check_attaching(const struct probe *probe, struct error *err);
int probe__attach(struct probe *probe, struct error *err);
void probe__detach(struct probe *probe);
/* Whether a program is on an event that concerns one task and happens in another. */
bool probe__watches_scheduler(const struct probe *probe);
/* The first map of @type after @map, which may be NULL. */
struct bpf_map *probe__next_map(const struct probe *probe, struct bpf_map *map,
				enum bpf_map_type type);
/* Negative if there is no such map. */
int probe__map_fd(const struct probe *probe, const char *name);

/* The hooks' side; in probe-hooks.c. */
int probe__find_hooks(struct probe *probe, struct error *err);
int probe__start_hooks(struct probe *probe, struct error *err);
void probe__stop_hooks(struct probe *probe);
/* Queues a call; @record is for the output hook. */
void probe__post(struct probe *probe, enum hook_kind kind, const struct hook_record *record);
/* Passes the queue on, and disables a hook that crashed or hangs. With @wait, until all is done. */
void probe__pump(struct probe *probe, bool wait);

/*
 * The child: sends a struct error, empty if all is well, then serves the queue. In probe-child.c.
 */
_Noreturn void probe__serve(const struct probe *probe, int socket);

/* Returns whether programs know tasks by the ids that we do, unlike in a pid namespace. */
bool probes__share_our_pids(void);

#endif
