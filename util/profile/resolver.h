/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns addresses into frames, and remembers the answers for as long as they hold.
 *
 * A frame is a place in a dso, whatever process and address it was seen at. A resolver and its
 * table of frames belong to one thread.
 */
#ifndef LIVEPERF_PROFILE_RESOLVER_H
#define LIVEPERF_PROFILE_RESOLVER_H

#include "base/intern.h"
#include "profile/session.h"

struct frame {
	u64 offset; /* an address, if there is no dso */
	u32 dso;
	u16 cpumode;
	u16 is_return; /* the call is just before it */

	/* Once it has names: innermost first, and the last is the function that is no inline. */
	u32 first_site, nr_sites;
	u64 address; /* what to show for it */
};

#define FRAME_KEY_SIZE offsetof(struct frame, first_site)

struct frame_table {
	INTERN(struct frame) frames;
	/* It has every frame already and is only read, so the resolvers of several threads may
	 * share it. */
	bool sealed;

	/* Called whenever a lookup is not cached, and so for every distinct answer.
	 */
	void (*observe)(void *ctx, u32 space, u32 frame, const struct place *place);
	void *ctx;
};

/* A zeroed one is empty. */
void frame_table__exit(struct frame_table *table);

/* How an address was come by. */
enum address_kind {
	ADDRESS_EXACT,
	ADDRESS_RETURN,
};

struct resolved {
	u64 addr;
	u64 tag; /* the space, epoch, mode and kind; never 0 */
	struct validity valid;
	u64 offset;
	u32 dso, frame;
	const struct mapping *file; /* that has the code, if ->dso only names it; else NULL */
};

struct task_state {
	u64 key; /* pid and tid */
	struct validity valid;
	u32 space, comm;
	u32 context, context_key; /* for the resolver's user; NO_ID at first */
	bool used;
};

#define RESOLVER_ADDRESS_BITS 13
#define RESOLVER_TASKS	      256

struct resolver {
	const struct machine *machine;
	struct frame_table *table;
	struct resolved *addresses;
	u32 epoch; /* an entry of another one is forgotten */
	struct task_state tasks[RESOLVER_TASKS];
};

void resolver__init(struct resolver *resolver, const struct machine *machine,
		    struct frame_table *table);
void resolver__exit(struct resolver *resolver);
/* Needed whenever the machine has moved on. */
void resolver__forget(struct resolver *resolver);

void resolver__fill_task(struct resolver *resolver, s32 pid, s32 tid, u32 moment,
			 struct task_state *task);
void resolver__fill(struct resolver *resolver, u64 tag, u64 addr, struct when when,
		    struct resolved *entry);

/* Valid until the next call. */
static inline struct task_state *resolver__task(struct resolver *resolver, s32 pid, s32 tid,
						struct when when)
{
	struct task_state *task = &resolver->tasks[(u32)tid % RESOLVER_TASKS];

	if (unlikely(!task->used || task->key != id_pair(pid, tid) ||
		     !validity__holds(&task->valid, when)))
		resolver__fill_task(resolver, pid, tid, when.moment, task);
	return task;
}

/* The space that addresses of @cpumode are in. */
static inline u32 resolver__space(const struct resolver *resolver, const struct task_state *task,
				  u8 cpumode)
{
	if (cpumode == PERF_RECORD_MISC_USER)
		return task->space;
	if (cpumode == PERF_RECORD_MISC_KERNEL)
		return HOST_KERNEL_SPACE;
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL ?
		       machine__guest_space(resolver->machine, (s32)(task->key >> 32)) :
		       NO_ID;
}

/* Valid until the next call. */
static inline const struct resolved *resolver__address(struct resolver *resolver, u32 space,
						       u8 cpumode, enum address_kind kind, u64 addr,
						       struct when when)
{
	u64 tag = (u64)space << 32 | cpumode << 2 | kind << 1 | 1;
	struct resolved *entry =
		&resolver->addresses[(addr + tag * 0x9e37) * UINT64_C(0x9e3779b97f4a7c15) >>
				     (64 - RESOLVER_ADDRESS_BITS)];

	tag |= resolver->epoch;
	if (unlikely(entry->addr != addr || entry->tag != tag ||
		     !validity__holds(&entry->valid, when)))
		resolver__fill(resolver, tag, addr, when, entry);
	return entry;
}

#endif
