// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/dump.h"

#include "base/parallel.h"
#include "output/percent.h"

#define BYTES_PER_LINE 16

static void dump__bytes(const struct record *record, struct buf *out)
{
	buf__printf(out, ".\n. ... raw event: size %u bytes\n", record->size);
	for (size_t line = 0; line < record->size; line += BYTES_PER_LINE) {
		const u8 *bytes = record->data + line;
		size_t nr = min(record->size - line, BYTES_PER_LINE);

		buf__printf(out, ".  %04zx: ", line);
		for (size_t i = 0; i < nr; i++)
			buf__add(out,
				 (char[]){ ' ', "0123456789abcdef"[bytes[i] >> 4],
					   "0123456789abcdef"[bytes[i] & 15] },
				 3);
		buf__fill(out, ' ', (BYTES_PER_LINE - nr) * 3 + 2);
		for (size_t i = 0; i < nr; i++)
			buf__putc(out, bytes[i] >= ' ' && bytes[i] < 0x7f ? (char)bytes[i] : '.');
		buf__putc(out, '\n');
	}
	buf__putc(out, '\n');
}

static void dump__regs(const char *title, struct sample_regs regs, u64 mask, bool swap,
		       struct buf *out)
{
	if (!regs.values)
		return;
	buf__printf(out, "... %s regs: mask %#" PRIx64 " ABI %s\n", title, mask,
		    regs.abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit" : "64-bit");
	for (size_t i = 0; mask; i++, mask &= mask - 1)
		buf__printf(out, ".... r%-4d 0x%016" PRIx64 "\n", __builtin_ctzll(mask),
			    load_u64(regs.values + i * sizeof(u64), swap));
}

static void dump__sample_fields(const struct evsel *evsel, const struct sample *sample,
				struct buf *out)
{
	struct read_value read;

	if (evsel__has(evsel, PERF_SAMPLE_CALLCHAIN))
		buf__printf(out, "... FP chain: nr:%zu\n", sample->callchain.nr);
	for (size_t i = 0; i < sample->callchain.nr; i++)
		buf__printf(out, "..... %2zu: %016" PRIx64 "\n", i,
			    words__get(sample->callchain, i, sample->swap));
	if (evsel__has(evsel, PERF_SAMPLE_BRANCH_STACK))
		buf__printf(out, "... branch stack: nr:%zu\n", sample->branches.nr);
	for (size_t i = 0; i < sample->branches.nr; i++) {
		struct branch branch = sample__branch(sample, i);

		buf__printf(out, "..... %2zu: %016" PRIx64 " -> %016" PRIx64 " %u cycles %s\n", i,
			    branch.from, branch.to, branch.cycles,
			    branch.mispredicted ? "M" :
			    branch.predicted	? "P" :
						  " ");
	}
	dump__regs("user", sample->user_regs, evsel->attr.sample_regs_user, sample->swap, out);
	dump__regs("intr", sample->intr_regs, evsel->attr.sample_regs_intr, sample->swap, out);
	if (evsel__has(evsel, PERF_SAMPLE_STACK_USER))
		buf__printf(out, "... ustack: size %zu\n", sample->stack.size);
	if (evsel->attr.sample_type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		buf__printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (evsel__has(evsel, PERF_SAMPLE_DATA_SRC))
		buf__printf(out, " . data_src: %#" PRIx64 "\n", sample->data_src);
	if (evsel__has(evsel, PERF_SAMPLE_PHYS_ADDR))
		buf__printf(out, " .. phys_addr: %#" PRIx64 "\n", sample->phys_addr);
	if (evsel__has(evsel, PERF_SAMPLE_TRANSACTION))
		buf__printf(out, "... transaction: %" PRIx64 "\n", sample->transaction);
	for (size_t i = 0; sample->read.size && sample__read_value(evsel, sample, i, &read); i++)
		buf__printf(out, "%s..... id %016" PRIx64 ", value %016" PRIx64 "\n",
			    i ? "" : "... sample_read:\n", read.id, read.value);
}

static void dump__sample(const struct session *session, const struct record *record,
			 const struct evsel *evsel, const struct sample *sample, u64 position,
			 struct buf *out)
{
	const struct machine *machine = &session->machine;
	struct when when = session__when(session, sample->time, position, 0);
	struct validity valid = ALWAYS;
	u32 comm = machine__find_comm(machine, sample->tid, when.moment, &valid);
	u32 space = record__cpumode(record) == PERF_RECORD_MISC_KERNEL ?
			    HOST_KERNEL_SPACE :
			    machine__find_space(machine, sample->pid, when.moment, &valid);
	struct place place;

	buf__printf(out,
		    "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
		    " addr: %#" PRIx64 "\n",
		    record->misc, sample->pid, sample->tid, sample->ip, sample->period,
		    sample->addr);
	dump__sample_fields(evsel, sample, out);
	machine__locate(machine, space, sample->ip, when, &place);
	buf__printf(out, " ... thread: %s:%d\n ...... dso: %s\n",
		    comm == NO_ID ? "" : strpool__str(&machine->comms, comm), sample->tid,
		    place.dso == NO_ID ? "<not found>" : machine->dsos.items[place.dso]->name);
}

static void dump__chunk(void *ctx, unsigned int worker __maybe_unused, size_t index,
			struct buf *out)
{
	const struct session *session = ctx;
	const struct recording *recording = &session->recording;
	const struct chunk *chunk = &recording->chunks.items[index];
	const char *path = recording->slices.nr ?
				   recording__slice_at(recording, chunk->start)->own->path :
				   recording->path;
	struct record record;

	for (u64 position = chunk->start; position < chunk->end;
	     position += record__extent(&record)) {
		u64 offset = recording->segments.items[position >> POSITION_BITS].file_offset +
			     position % BIT(POSITION_BITS);
		const struct evsel *evsel = NULL;
		struct sample sample;

		record = recording__record(recording, position);
		if (record.type < RECORD_USER_TYPE_START)
			evsel = recording__decode(recording, &record, &sample);
		buf__printf(out, "\n%#" PRIx64 "@%s [%#x]: event: %u\n", offset, path, record.size,
			    record.type);
		dump__bytes(&record, out);
		if (evsel && evsel__has(evsel, PERF_SAMPLE_CPU))
			buf__printf(out, "%u ", sample.cpu);
		if (evsel && evsel__has(evsel, PERF_SAMPLE_TIME))
			buf__printf(out, "%" PRIu64 " ", sample.time);
		buf__printf(out, "%#" PRIx64 " [%#x]: ", offset, record.size);
		if (evsel && record.type == PERF_RECORD_SAMPLE)
			dump__sample(session, &record, evsel, &sample, position, out);
		else
			dump__describe(&record, out);
	}
	recording__release(recording, chunk);
}

int dump__records(const struct session *session, int fd)
{
	return parallel__write(parallel__workers(), session->recording.chunks.nr, dump__chunk,
			       (void *)session, fd);
}

static void add_count(const char *name, u64 count, u64 total, bool empty_too, struct buf *out)
{
	if (!count && !empty_too)
		return;
	buf__printf(out, "%16s events: %10" PRIu64, name, count);
	if (total)
		buf__printf(out, "  (%4.1f%%)", percent__of(count, total));
	buf__putc(out, '\n');
}

static void dump__event_stats(const struct recording *recording, bool empty_too, struct buf *out)
{
	struct {
		u64 samples, lost;
	} *counts = xcalloc(recording->evsels.nr, sizeof(*counts));

	vec__for_each(chunk, &recording->chunks) {
		struct record record;

		for (u64 position = chunk->start; position < chunk->end;
		     position += record__extent(&record)) {
			const struct evsel *evsel;
			struct cursor cur;

			record = recording__record(recording, position);
			cur = record__body(&record);
			evsel = recording__evsel(recording, &record);
			if (evsel && record.type == PERF_RECORD_SAMPLE)
				counts[evsel->index].samples++;
			else if (evsel && record.type == PERF_RECORD_LOST_SAMPLES)
				counts[evsel->index].lost += cursor__u64(&cur);
		}
		recording__release(recording, chunk);
	}
	vec__for_each(evsel, &recording->evsels) {
		if (empty_too || counts[evsel->index].samples || counts[evsel->index].lost)
			buf__printf(out, "%s stats:\n", evsel->name);
		add_count("SAMPLE", counts[evsel->index].samples, 0, empty_too, out);
		add_count("LOST_SAMPLES", counts[evsel->index].lost, 0, empty_too, out);
	}
	free(counts);
}

void dump__stats(const struct recording *recording, bool empty_too, struct buf *out)
{
	u64 total = recording->nr_unknown;

	for (u32 type = 0; type < RECORD_TYPE_MAX; type++)
		total += recording->counts[type];
	buf__puts(out, "\nAggregated stats:\n");
	add_count("TOTAL", total, 0, empty_too, out);
	for (u32 type = 0; type < RECORD_TYPE_MAX; type++)
		add_count(record_type__name(type), recording->counts[type], total,
			  empty_too && record_type__name(type), out);
	add_count("UNKNOWN", recording->nr_unknown, total, false, out);
	dump__event_stats(recording, empty_too, out);
}
