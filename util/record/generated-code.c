// SPDX-License-Identifier: GPL-2.0-only
#include "record/generated-code.h"

#include "format/jitdump.h"
#include "host/process.h"

struct generated_ranges {
	pid_t pid;
	range_set ranges;
	bool is_named;
	bool was_asked; /* for its perf map, since the last sweep */
	bool has_ended;
};

void generated_code__exit(struct generated_code *code)
{
	vec__for_each(process, &code->all)
		vec__exit(&process->ranges);
	vec__exit(&code->all);
	u64map__exit(&code->by_pid);
}

static struct generated_ranges *generated_code__find(const struct generated_code *code, pid_t pid)
{
	u32 index = u64map__get(&code->by_pid, (u32)pid);

	return index == NO_ID ? NULL : &code->all.items[index];
}

static struct generated_ranges *generated_code__get(struct generated_code *code, pid_t pid)
{
	if (!generated_code__find(code, pid)) {
		*u64map__slot(&code->by_pid, (u32)pid) = code->all.nr;
		vec__push(&code->all, (struct generated_ranges){ .pid = pid });
	}
	return generated_code__find(code, pid);
}

void generated_code__note_mmap(struct generated_code *code, const struct mmap_record *mmap)
{
	struct generated_ranges *process;

	if (!mmap_record__may_hold_jit_code(mmap))
		return;
	process = generated_code__get(code, mmap->pid);
	if (jitdump__is_marker(mmap->path))
		process->is_named = true;
	else
		range_set__add(&process->ranges,
			       (struct range){ mmap->start, mmap->start + mmap->size });
}

void generated_code__note_birth(struct generated_code *code, pid_t pid, pid_t parent)
{
	struct generated_ranges *child;
	const struct generated_ranges *from;

	if (!generated_code__find(code, pid) && !generated_code__find(code, parent))
		return;
	child = generated_code__get(code, pid);
	vec__exit(&child->ranges);
	*child = (struct generated_ranges){ .pid = pid };
	from = generated_code__find(code, parent);
	if (!from)
		return;
	range_set__copy(&child->ranges, &from->ranges);
	child->is_named = from->is_named;
}

void generated_code__sweep(struct generated_code *code)
{
	size_t kept = 0;

	u64map__exit(&code->by_pid);
	vec__for_each(process, &code->all) {
		if (process->has_ended) {
			vec__exit(&process->ranges);
			continue;
		}
		process->has_ended = !process__exists(process->pid);
		process->was_asked = false;
		*u64map__slot(&code->by_pid, (u32)process->pid) = kept;
		code->all.items[kept++] = *process;
	}
	code->all.nr = kept;
}

const range_set *generated_code__ranges(const struct generated_code *code, pid_t pid)
{
	const struct generated_ranges *process = generated_code__find(code, pid);

	return process ? &process->ranges : NULL;
}

bool generated_code__is_named(struct generated_code *code, pid_t pid)
{
	struct generated_ranges *process = generated_code__find(code, pid);

	if (!process->is_named && !process->was_asked)
		process->is_named = process__has_perf_map(pid);
	process->was_asked = true;
	return process->is_named;
}
