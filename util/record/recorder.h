/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The recorder: opens events on a target, drains their rings, and writes a perf.data.
 *
 *	recorder__init(), set ->options, evlist__parse() into ->events, recorder__add_hook(),
 *	recorder__start(), recorder__poll() until ->done, recorder__finish(), recorder__exit().
 *
 * All that is not the plain copying of records is a hook. Everything here, hooks included, runs
 * on the thread that called recorder__start(); other threads must block signals, as tasks do.
 */
#ifndef LIVEPERF_RECORD_RECORDER_H
#define LIVEPERF_RECORD_RECORDER_H

#include "event/control.h"
#include "event/workload.h"
#include "format/writer.h"
#include "record/record-file.h"
#include "record/record-options.h"
#include "record/ring.h"

struct recorder;

/*
 * Embed one in a structure of your own. Any member may be NULL. Hooks run in the order they were
 * added, and one that returns an error ends the recording. A slice is one output file: there are
 * several with --switch-output, and each has to stand on its own.
 */
struct record_hook {
	/* Nothing is open yet: change attrs, call recorder__add_events(), add to ->environment. */
	int (*prepare)(struct record_hook *hook, struct recorder *rec, struct error *err);
	/* The events are open and still off, and the command is forked and held. */
	int (*start)(struct record_hook *hook, struct recorder *rec, struct error *err);
	/* A slice's header is written: recorder__emit() what describes the state so far. */
	int (*begin)(struct record_hook *hook, struct recorder *rec, struct error *err);
	/*
	 * A run of whole records, from one ring or synthesized, valid during the call. Setting
	 * *@records replaces it for later hooks and the output; keep those bytes until the next
	 * call.
	 */
	void (*records)(struct record_hook *hook, struct recorder *rec, struct span *records);
	/* Every ring has been drained, as happens at least once in ->tick_ms. It may emit. */
	int (*round)(struct record_hook *hook, struct recorder *rec, struct error *err);
	/* A slice ends (the last, if ->done): emit, and add features to ->writer if ->writing. */
	int (*finish)(struct record_hook *hook, struct recorder *rec, struct error *err);
	/* Frees it. The output is complete by now, and the other members may never have run. */
	void (*destroy)(struct record_hook *hook);
};

struct record_totals {
	u64 samples, bytes;
	u64 first_time, last_time; /* of samples */
};

struct recorder {
	struct record_options options;
	struct host *host;
	struct diag *diag;
	struct evlist events;
	str_vec environment; /* "NAME=value" for the command; borrowed */
	int tick_ms;
	u64 hurry_until; /* till then, rounds come every few milliseconds */
	/* Called when a slice has its final name. */
	void (*slice_done)(struct recorder *rec, const char *path);

	/* The rest is for reading. */
	struct target target;
	struct workload workload;
	struct record_file file;
	struct writer writer;
	bool writing; /* ->file and ->writer are in use */
	int poll_fd;  /* readable when recorder__poll() has work */
	bool done;
	int stop_signal; /* that ended the recording, or 0 */
	struct record_totals slice;
	u64 wakeups, samples, lost, throttles, file_size, raw_size, packed_size;

	VEC(struct record_hook *) hooks;
	struct signal_watch signals;
	struct control control;
	struct rings rings;
	struct u64map event_by_id;
	struct u64map forked; /* processes that the target has started, kept for later slices */
	VEC(char *) slices;
	size_t live_counters;
	str_vec triggers; /* events, as for -e, whose samples end a slice; set before it starts */
	size_t kept_size; /* of the samples that --overwrite keeps */
	u64 enable_at, switch_at, bytes_at_round;
	bool round_owed;
	bool overflowed; /* a ring was full; a kernel or a PMU may also drop samples when none is */
	bool switch_wanted;
};

void recorder__init(struct recorder *rec, struct host *host, struct diag *diag);
void recorder__exit(struct recorder *rec);
void recorder__add_hook(struct recorder *rec, struct record_hook *hook);
/* For a hook's prepare: appends events, configured as the others are. */
int recorder__add_events(struct recorder *rec, const char *text, struct error *err);

/* Without events it samples cycles. After it succeeds, recorder__finish() is due. */
int recorder__start(struct recorder *rec, struct error *err);
/* Waits for at most @timeout_ms (negative: a tick), then does a round. */
int recorder__poll(struct recorder *rec, int timeout_ms, struct error *err);
/* Asks the command to end if it still runs, and completes the output. */
int recorder__finish(struct recorder *rec, struct error *err);

/* Passes records through every hook to the output. Not from a hook's records member. */
void recorder__emit(struct recorder *rec, struct span records);
/* Passes them only through the hooks after @hook, for one that held records back. */
void recorder__emit_after(struct recorder *rec, const struct record_hook *hook,
			  struct span records);

/* The fields that the recorder itself has a use for. */
struct sample_view {
	const struct event *event;
	u64 ip, time;
	const u8 *chain; /* of u64 */
	u64 chain_length;
	const u8 *regs; /* of u64: the user registers beside a chain, such as the link register */
	u64 nr_regs;
};

/* False if the PERF_RECORD_SAMPLE @record is not one of ours. */
bool recorder__view_sample(const struct recorder *rec, struct span record,
			   struct sample_view *view);
/* By the recording's clock; 0 if it is unknown. */
u64 recorder__time_of(const struct recorder *rec, struct span record);
/* When a record about a task or a mapping was made, in nanoseconds since 1970; 0 if unknown. */
u64 recorder__wall_time(const struct recorder *rec, struct span record);

/* Takes the first record off @records; false at their end. */
static inline bool records__next(struct span *records, struct perf_event_header *header,
				 struct span *record)
{
	if (records->size < sizeof(*header))
		return false;
	memcpy(header, records->data, sizeof(*header));
	if (header->size < sizeof(*header) || header->size > records->size)
		return false;
	*record = (struct span){ records->data, header->size };
	records->data += header->size;
	records->size -= header->size;
	return true;
}

/* Whether any event samples kernel addresses. */
bool recorder__sees_kernel(const struct recorder *rec);

#endif
