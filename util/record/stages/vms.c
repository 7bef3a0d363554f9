// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shows the table of virtual machines each process, and announces its frame dump. Their frames are
 * named as stacks are unwound, in stages/unwind.c.
 */
#include "record/stages/table.h"
#include "record/vms/table.h"

struct vms_stage {
	struct stage stage;
	struct buf marker;
};

/* Leaves in ->marker what has to come before @record, if anything. */
static void vms_stage__note(struct vms_stage *self, const struct record *record)
{
	struct vm_table *table = self->stage.ctx->vms;
	const struct mmap_record *marker;
	const struct evsel *evsel;
	struct sample sample;

	self->marker.len = 0;
	if (record__tells_of_task(record))
		vm_table__note_task(table, record);
	evsel = record->type == PERF_RECORD_SAMPLE ?
			recording__decode(self->stage.layout, record, &sample) :
			NULL;
	marker = evsel && sample.stack.size ?
			 vm_table__note_sample(table, sample.pid, sample.time) :
			 NULL;
	if (marker)
		mmap_record__encode(marker, evsel, &sample, &self->marker);
}

static struct span vms_stage__process(struct stage *stage, struct span records)
{
	struct vms_stage *self = container_of(stage, struct vms_stage, stage);
	struct record record;

	for (struct span rest = records; records__next(&rest, &record);) {
		vms_stage__note(self, &record);
		if (self->marker.len)
			records = stage__insert(stage, records, &record, buf__span(&self->marker));
	}
	return records;
}

static int vms_stage__end_round(struct stage *stage, struct error *err __maybe_unused)
{
	vm_table__end_round(stage->ctx->vms);
	return 0;
}

static int vms_stage__patience(struct stage *stage)
{
	return vm_table__patience(stage->ctx->vms);
}

static void vms_stage__complete(struct stage *stage)
{
	vm_table__report(stage->ctx->vms);
}

static void vms_stage__exit(struct stage *stage)
{
	buf__exit(&container_of(stage, struct vms_stage, stage)->marker);
}

const struct stage_ops vms_stage = {
	.name = "vms",
	.size = sizeof(struct vms_stage),
	.is_wanted = record_options__read_vms,
	.process = vms_stage__process,
	.end_round = vms_stage__end_round,
	.patience = vms_stage__patience,
	.complete = vms_stage__complete,
	.exit = vms_stage__exit,
};
