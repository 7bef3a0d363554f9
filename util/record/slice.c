// SPDX-License-Identifier: GPL-2.0-only
#include "record/slice.h"

#include <sys/stat.h>

#include "format/bundle.h"
#include "format/pieces.h"
#include "record/features.h"
#include "record/synthesize.h"

#define PIPE_STEP (1 << 20)

static void slice__declare_events(struct slice *slice, const struct recording *layout)
{
	vec__for_each(evsel, &layout->evsels) {
		const struct writer_event event = {
			.attr = { (const u8 *)&evsel->attr, evsel->attr.size },
			.ids = evsel->ids.items,
			.nr_ids = evsel->ids.nr,
			.name = evsel->name,
		};

		writer__add_event(&slice->writer, &event);
	}
}

int slice__open(struct slice *slice, const struct stage_context *ctx,
		const struct recording *layout, const struct rings *rings, struct error *err)
{
	const struct record_options *options = ctx->options;
	struct buf records = { 0 };
	int ret;

	*slice = (struct slice){ .layout = layout };
	ret = record_file__open(&slice->file, options->output, options->kcore, err);
	if (ret)
		return ret;
	writer__init(&slice->writer, slice->file.fd,
		     (struct writer_options){ .pipe = slice->file.pipe,
					      .zstd_level = options->zstd_level });
	slice->is_open = true;
	slice__declare_events(slice, layout);
	features__add(&slice->writer, ctx->events, ctx->target, options->cmdline);
	writer__begin(&slice->writer);

	synthesize__id_index(&records, ctx->events, rings);
	if (rings->all.nr)
		synthesize__time_conv(&records, rings->all.items[0].page,
				      &evlist__first_evsel(ctx->events)->attr);
	writer__write_plain(&slice->writer, records.data, records.len);
	buf__exit(&records);
	return slice__check(slice, err);
}

int slice__finish(struct slice *slice, struct error *err)
{
	struct slice_totals *totals = &slice->totals;
	const u64 times[] = { totals->first_time, totals->last_time };
	struct stat st;

	if (!slice->file.pipe)
		writer__add_feature(&slice->writer, FEATURE_SAMPLE_TIME,
				    (struct span){ (const u8 *)times, sizeof(times) });
	writer__finish(&slice->writer);
	if (!slice->file.pipe && !fstat(slice->file.fd, &st))
		totals->file_size = st.st_size;
	else
		totals->file_size = slice->writer.data_size;
	totals->raw_size = slice->writer.raw_size;
	totals->packed_size = slice->writer.packed_size;
	return slice__check(slice, err);
}

void slice__close(struct slice *slice)
{
	if (slice->is_open)
		writer__exit(&slice->writer);
	record_file__close(&slice->file);
	slice->is_open = false;
}

void slice__end_description(struct slice *slice)
{
	static const struct perf_event_header finished = { .type = RECORD_FINISHED_INIT,
							   .size = sizeof(finished) };

	writer__write_plain(&slice->writer, &finished, sizeof(finished));
	writer__flush(&slice->writer);
}

int slice__check(const struct slice *slice, struct error *err)
{
	int code = slice->writer.error;

	if (!code)
		return 0;
	if (code == -EPIPE)
		return error__set(err, code, "the reader of the pipe has gone");
	return error__set(err, code, "%s: cannot write: %s; it keeps the samples up to there",
			  slice->file.path, strerror(-code));
}

void slice__borrow_member_parts(struct slice *slice, const char *name, const struct span *parts,
				size_t nr)
{
	static const u8 padding[8];
	struct writer *writer = &slice->writer;
	struct buf head = { 0 };
	u64 size = 0;

	if (slice->file.pipe)
		return;
	for (size_t i = 0; i < nr; i++)
		size += parts[i].size;
	if (!writer->features[FEATURE_BUNDLE].present)
		bundle__encode_header(&head);
	bundle__encode_member_header(&head, name, size);
	writer__add_feature(writer, FEATURE_BUNDLE, buf__span(&head));
	for (size_t i = 0; i < nr; i++)
		writer__borrow_feature(writer, FEATURE_BUNDLE, parts[i]);
	writer__borrow_feature(writer, FEATURE_BUNDLE, (struct span){ padding, -size % 8 });
	buf__exit(&head);
}

void slice__borrow_member(struct slice *slice, const char *name, struct span data)
{
	slice__borrow_member_parts(slice, name, &data, 1);
}

void slice__add_member(struct slice *slice, const char *name, struct span data)
{
	if (data.size)
		data.data = arena__memdup(&slice->writer.arena, data.data, data.size);
	slice__borrow_member(slice, name, data);
}

void slice__lend_file(struct slice *slice, const char *name, struct span data)
{
	struct buf records = { 0 };

	slice__borrow_member(slice, name, data);
	for (size_t done = 0; slice->file.pipe && done < data.size; done += PIPE_STEP) {
		const struct span part = { data.data + done, min(data.size - done, PIPE_STEP) };

		records.len = 0;
		piece__encode(&(struct piece){ PIECE_MORE, name, part },
			      slice->layout->evsels.items, &records);
		writer__write(&slice->writer, records.data, records.len);
	}
	buf__exit(&records);
}
