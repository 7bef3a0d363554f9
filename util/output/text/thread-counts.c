// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/thread-counts.h"

#include <stdio.h>

#include "base/intern.h"

struct counted_thread {
	s32 pid, tid;
};

struct counted_event {
	u32 event; /* its key */
	int width;
};

struct thread_count {
	u32 column;
	u64 value;
};

struct thread_counts {
	const struct view_events *events;
	INTERN(struct counted_thread) rows;
	INTERN(struct counted_event) columns;
	VEC(struct thread_count) cells;
	struct u64map cell_by_place;
};

static void thread_counts__add(struct thread_counts *counts, const struct sample *read, u32 evsel,
			       u64 value)
{
	const struct counted_thread thread = { read->pid, read->tid };
	const struct counted_event event = { .event = counts->events->parts[evsel].event };
	u32 row = intern__id(&counts->rows, &thread, sizeof(thread));
	u32 column = intern__id(&counts->columns, &event, sizeof(event.event));
	u32 *cell = u64map__slot(&counts->cell_by_place, id_pair(row, column));

	if (*cell == NO_ID) {
		*cell = counts->cells.nr;
		vec__push(&counts->cells, (struct thread_count){ column, 0 });
	}
	counts->cells.items[*cell].value += value;
}

/* A thread has a record for each counter on each CPU, or for each group. */
static void thread_counts__collect(struct thread_counts *counts)
{
	const struct recording *recording = counts->events->recording;

	vec__for_each(item, &recording->sideband) {
		struct record record = recording__record(recording, item->value);
		const struct evsel *evsel = record.type == PERF_RECORD_READ ?
						    recording__evsel(recording, &record) :
						    NULL;
		struct read_value value;
		struct sample read;

		if (!evsel || read_record__decode(evsel, &record, &read))
			continue;
		for (size_t i = 0; sample__read_value(evsel, &read, i, &value); i++) {
			u32 owner = u64map__get(&recording->evsel_by_id, value.id);

			if (owner != NO_ID || !i)
				thread_counts__add(counts, &read,
						   owner == NO_ID ? evsel->index : owner,
						   value.value);
		}
	}
}

static u64 thread_counts__value(const struct thread_counts *counts, u32 row, u32 column)
{
	u32 cell = u64map__get(&counts->cell_by_place, id_pair(row, column));

	return cell == NO_ID ? 0 : counts->cells.items[cell].value;
}

void thread_counts__print(const struct view_events *events, struct buf *out)
{
	struct thread_counts counts = { .events = events };
	int pid_width = strlen("PID"), tid_width = strlen("TID");

	thread_counts__collect(&counts);
	vec__for_each(thread, &counts.rows) {
		pid_width = max(pid_width, snprintf(NULL, 0, "%d", thread->pid));
		tid_width = max(tid_width, snprintf(NULL, 0, "%d", thread->tid));
	}
	vec__for_each(cell, &counts.cells) {
		int *width = &counts.columns.items[cell->column].width;

		*width = max(*width, snprintf(NULL, 0, "%" PRIu64, cell->value));
	}

	buf__printf(out, "# %*s  %*s", pid_width, "PID", tid_width, "TID");
	vec__for_each(column, &counts.columns) {
		const char *name = events->list.items[column->event].name;

		column->width = max(column->width, (int)strlen(name));
		buf__printf(out, "  %*s", column->width, name);
	}
	buf__putc(out, '\n');
	for (u32 row = 0; row < counts.rows.nr; row++) {
		buf__printf(out, "  %*d  %*d", pid_width, counts.rows.items[row].pid, tid_width,
			    counts.rows.items[row].tid);
		for (u32 column = 0; column < counts.columns.nr; column++)
			buf__printf(out, "  %*" PRIu64, counts.columns.items[column].width,
				    thread_counts__value(&counts, row, column));
		buf__putc(out, '\n');
	}

	intern__exit(&counts.rows);
	intern__exit(&counts.columns);
	vec__exit(&counts.cells);
	u64map__exit(&counts.cell_by_place);
}
