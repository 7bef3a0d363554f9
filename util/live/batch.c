// SPDX-License-Identifier: GPL-2.0-only
#include "live/batch.h"

#include "format/recording-scan.h"

void batch__exit(struct batch *batch)
{
	vec__exit(&batch->parts);
	buf__exit(&batch->copies);
}

void batch__clear(struct batch *batch)
{
	batch->parts.nr = batch->copies.len = 0;
}

void batch__copy(struct batch *batch, struct span records)
{
	if (!batch->parts.nr || vec__last(&batch->parts)->data)
		vec__push(&batch->parts, (struct span){ 0 });
	vec__last(&batch->parts)->size += records.size;
	buf__add(&batch->copies, records.data, records.size);
}

void batch__borrow(struct batch *batch, struct span records)
{
	vec__push(&batch->parts, records);
}

int batch__show(const struct batch *batch, struct recording *recording, struct error *err)
{
	size_t copied = 0;

	recording->segments.nr = recording->chunks.nr = recording->sideband.nr = 0;
	vec__for_each(part, &batch->parts) {
		struct span bytes = *part;

		if (!bytes.data) {
			bytes.data = (const u8 *)batch->copies.data + copied;
			copied += bytes.size;
		}
		vec__push(&recording->segments, (struct segment){ .bytes = bytes });
	}
	return recording__scan(recording, err);
}
