// SPDX-License-Identifier: GPL-2.0-only
#include "profile/resolver.h"

#define CACHE_SIZE (sizeof(struct resolved) << RESOLVER_ADDRESS_BITS)
/* A tag has the epoch above its mode, and below its space. */
#define EPOCH_STEP 256

void frame_table__exit(struct frame_table *table)
{
	intern__exit(&table->frames);
}

void resolver__init(struct resolver *resolver, const struct machine *machine,
		    struct frame_table *table)
{
	*resolver = (struct resolver){ .machine = machine,
				       .table = table,
				       .addresses = xcalloc(1, CACHE_SIZE) };
}

void resolver__exit(struct resolver *resolver)
{
	free(resolver->addresses);
}

void resolver__forget(struct resolver *resolver)
{
	resolver->epoch += EPOCH_STEP;
	if (!resolver->epoch)
		memset(resolver->addresses, 0, CACHE_SIZE);
	memset(resolver->tasks, 0, sizeof(resolver->tasks));
}

void resolver__fill_task(struct resolver *resolver, s32 pid, s32 tid, u32 moment,
			 struct task_state *task)
{
	*task = (struct task_state){
		.key = id_pair(pid, tid), .valid = ALWAYS, .context = NO_ID, .used = true
	};
	task->space = machine__find_space(resolver->machine, pid, moment, &task->valid);
	task->comm = machine__find_comm(resolver->machine, tid, moment, &task->valid);
}

void resolver__fill(struct resolver *resolver, u64 tag, u64 addr, struct when when,
		    struct resolved *entry)
{
	struct frame_table *table = resolver->table;
	struct frame frame = { .cpumode = tag >> 2 & PERF_RECORD_MISC_CPUMODE_MASK,
			       .is_return = (tag >> 1 & 1) && addr };
	u32 space = tag >> 32;
	struct place place;

	/* A call can be the last instruction of its function, or of its mapping. */
	machine__locate(resolver->machine, space, addr - frame.is_return, when, &place);
	frame.dso = place.dso;
	frame.offset = place.offset + frame.is_return;
	*entry = (struct resolved){ .addr = addr,
				    .tag = tag,
				    .valid = place.valid,
				    .offset = frame.offset,
				    .dso = frame.dso,
				    .file = place.overlays_file ? place.mapping : NULL };

	if (table->sealed) {
		u32 id = intern__find(&table->frames, &frame, FRAME_KEY_SIZE);

		/* A frame is missing only if the file was changed between two passes. */
		entry->frame = id == NO_ID ? 0 : id;
		return;
	}
	entry->frame = intern__id(&table->frames, &frame, FRAME_KEY_SIZE);
	if (table->observe)
		table->observe(table->ctx, space, entry->frame, &place);
}
