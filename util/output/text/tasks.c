// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/tasks.h"

#include <sys/mman.h>

#include "format/sideband.h"

/* A deeper task is indented no further. */
#define MAX_INDENT 64

/* Indexes are NO_ID for none. An id that is used again is another task. */
struct task_node {
	s32 pid, tid, ptid;
	u32 parent, first_child, last_child, next_sibling;
	int depth;
	const char *comm; /* its last; NULL if it never had one */
	struct buf mappings;
};

/* The first node is the root, and stands for no task. */
struct task_tree {
	VEC(struct task_node) nodes;
	struct u64map by_tid;
	bool is_series;
};

static u32 task_tree__add(struct task_tree *tree, s32 pid, s32 tid, u32 parent)
{
	u32 id = *u64map__slot(&tree->by_tid, (u32)tid) = tree->nodes.nr;
	struct task_node *above = &tree->nodes.items[parent];
	struct task_node node = { .pid = pid,
				  .tid = tid,
				  .ptid = above->tid,
				  .parent = parent,
				  .first_child = NO_ID,
				  .next_sibling = NO_ID,
				  .depth = min(above->depth + 1, MAX_INDENT),
				  .comm = above->comm };

	if (above->first_child == NO_ID)
		above->first_child = id;
	else
		tree->nodes.items[above->last_child].next_sibling = id;
	above->last_child = id;
	vec__push(&tree->nodes, node);
	return id;
}

static u32 task_tree__find(struct task_tree *tree, s32 pid, s32 tid)
{
	u32 id = u64map__get(&tree->by_tid, (u32)tid);

	return id == NO_ID ? task_tree__add(tree, pid, tid, 0) : id;
}

static void task_node__add_mapping(struct task_node *node, const struct mmap_record *mmap)
{
	buf__printf(&node->mappings,
		    "%*s%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " %" PRIu64 " ",
		    32 + node->depth, "", mmap->start, mmap->start + mmap->size,
		    mmap->prot & PROT_READ ? 'r' : '-', mmap->prot & PROT_WRITE ? 'w' : '-',
		    mmap->prot & PROT_EXEC ? 'x' : '-', mmap->flags & MAP_SHARED ? 's' : 'p',
		    mmap->pgoff, mmap->inode);
	buf__add_printable(&node->mappings, mmap->path, strlen(mmap->path));
	buf__putc(&node->mappings, '\n');
}

static void task_tree__apply(struct task_tree *tree, const struct record *record, bool mappings)
{
	struct task_record task;
	struct comm_record comm;
	struct mmap_record mmap;
	u32 id;

	if (record->type == PERF_RECORD_FORK && !task_record__decode(record, &task)) {
		id = u64map__get(&tree->by_tid, (u32)task.tid);
		/* Each slice describes it again, with all that it has mapped by then. */
		if (tree->is_series && id != NO_ID && fork_record__is_description(record))
			tree->nodes.items[id].mappings.len = 0;
		else
			task_tree__add(tree, task.pid, task.tid,
				       task_tree__find(tree, task.ppid, task.ptid));
	} else if (record->type == PERF_RECORD_COMM && !comm_record__decode(record, &comm)) {
		id = task_tree__find(tree, comm.pid, comm.tid);
		tree->nodes.items[id].comm = comm.comm;
	} else if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
		   mappings && !mmap_record__decode(record, &mmap) &&
		   mmap.cpumode == PERF_RECORD_MISC_USER) {
		id = task_tree__find(tree, mmap.pid, mmap.pid);
		task_node__add_mapping(&tree->nodes.items[id], &mmap);
	}
}

static void task_node__print(const struct task_node *node, struct buf *out)
{
	buf__printf(out, "  %8d %8d %8d |%*s", node->pid, node->tid, node->ptid, node->depth, "");
	if (node->comm)
		buf__add_printable(out, node->comm, strlen(node->comm));
	else
		buf__printf(out, ":%d", node->tid);
	buf__putc(out, '\n');
	buf__add(out, node->mappings.data, node->mappings.len);
}

/* Depth first. */
static u32 task_tree__next(const struct task_tree *tree, u32 id)
{
	if (tree->nodes.items[id].first_child != NO_ID)
		return tree->nodes.items[id].first_child;
	while (id && tree->nodes.items[id].next_sibling == NO_ID)
		id = tree->nodes.items[id].parent;
	return id ? tree->nodes.items[id].next_sibling : NO_ID;
}

void tasks__print(const struct recording *recording, bool mappings, struct buf *out)
{
	struct task_tree tree = { .is_series = recording->slices.nr };

	vec__push(&tree.nodes, (struct task_node){ .tid = -1, .first_child = NO_ID, .depth = -1 });
	task_tree__add(&tree, 0, 0, 0);
	vec__last(&tree.nodes)->comm = "swapper";
	vec__for_each(entry, &recording->sideband) {
		struct record record = recording__record(recording, entry->value);

		task_tree__apply(&tree, &record, mappings);
	}
	buf__printf(out, "# %8s %8s %8s  %s\n", "pid", "tid", "ppid", "comm");
	for (u32 id = 0; (id = task_tree__next(&tree, id)) != NO_ID;)
		task_node__print(&tree.nodes.items[id], out);
	vec__for_each(node, &tree.nodes)
		buf__exit(&node->mappings);
	vec__exit(&tree.nodes);
	u64map__exit(&tree.by_tid);
}
