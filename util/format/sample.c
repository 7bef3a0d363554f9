// SPDX-License-Identifier: GPL-2.0-only
#include "format/sample.h"

#define BRANCH_COUNTERS BIT(19)
#define FORMAT_LOST	BIT(4)
#define REGS_ABI_SIMD	4

#define SAMPLE_ID_FIELDS                                                               \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define COMMON_FIELDS                                                                \
	(SAMPLE_ID_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN)

static size_t read_times_size(u64 format)
{
	return sizeof(u64) * __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
							    PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t read_value_size(u64 format)
{
	return sizeof(u64) * (1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

static struct span take_read(struct cursor *cur, u64 format)
{
	const u8 *start = cur->pos;
	u64 nr = format & PERF_FORMAT_GROUP ? cursor__u64(cur) : 1;

	cursor__take(cur, read_times_size(format));
	cursor__take_array(cur, nr, read_value_size(format));
	return (struct span){ start, cur->pos - start };
}

bool sample__read_value(const struct evsel *evsel, const struct sample *sample, size_t index,
			struct read_value *value)
{
	struct cursor cur = cursor__make(sample->read.data, sample->read.size, sample->swap);
	u64 format = evsel->attr.read_format;
	bool group = format & PERF_FORMAT_GROUP;

	if (index >= (group ? cursor__u64(&cur) : 1))
		return false;
	cursor__take(&cur, group ? read_times_size(format) + index * read_value_size(format) : 0);
	value->bytes = cur.pos;
	value->value = cursor__u64(&cur);
	cursor__take(&cur, group ? 0 : read_times_size(format));
	value->id = format & PERF_FORMAT_ID ? cursor__u64(&cur) : sample->id;
	return !cur.overrun;
}

u64 *read_totals__find(struct read_totals *totals, const struct read_value *value,
		       const struct evsel *evsel, const struct sample *sample)
{
	/* An inherited counter counts for each thread apart. */
	u32 *index = u64map__slot(&totals->by_counter,
				  hash_pair(value->id, evsel->attr.inherit ? (u32)sample->tid : 0));

	if (*index == NO_ID) {
		*index = totals->totals.nr;
		vec__push(&totals->totals, 0);
	}
	return &totals->totals.items[*index];
}

u64 read_totals__advance(struct read_totals *totals, const struct read_value *value,
			 const struct evsel *evsel, const struct sample *sample)
{
	u64 *total = read_totals__find(totals, value, evsel, sample);
	u64 growth = value->value - min(value->value, *total);

	*total = value->value;
	return growth;
}

void read_totals__exit(struct read_totals *totals)
{
	u64map__exit(&totals->by_counter);
	vec__exit(&totals->totals);
}

static struct sample_regs take_regs(struct cursor *cur, u64 mask)
{
	struct sample_regs regs = { .abi = cursor__u64(cur) };

	if (regs.abi)
		regs.values = cursor__take_array(cur, __builtin_popcountll(mask), sizeof(u64));
	/* Vector registers, then predicate registers. */
	if (regs.abi & REGS_ABI_SIMD) {
		u64 nr_vectors = cursor__u64(cur), vector_words = cursor__u64(cur);
		u64 nr_predicates = cursor__u64(cur), predicate_words = cursor__u64(cur);

		cursor__take_array(cur, nr_vectors,
				   min(vector_words, RECORD_MAX_SIZE) * sizeof(u64));
		cursor__take_array(cur, nr_predicates,
				   min(predicate_words, RECORD_MAX_SIZE) * sizeof(u64));
		regs.abi &= ~(u64)REGS_ABI_SIMD;
	}
	return regs;
}

static void take_branches(struct cursor *cur, const struct perf_event_attr *attr,
			  struct sample *sample)
{
	u64 nr = cursor__u64(cur);

	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor__u64(cur);
	sample->branches = (struct words){ cursor__take_array(cur, nr, BRANCH_SIZE), nr };
	if (attr->branch_sample_type & BRANCH_COUNTERS)
		cursor__take_array(cur, nr, sizeof(u64));
}

static void take_rare_fields(struct cursor *cur, const struct perf_event_attr *attr,
			     struct sample *sample)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_RAW) {
		sample->raw.size = cursor__u32(cur);
		sample->raw.data = cursor__take(cur, sample->raw.size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(cur, attr, sample);
	sample->user_dump = cur->pos;
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_regs = take_regs(cur, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER) {
		u64 size = cursor__u64(cur);
		const u8 *data = cursor__take(cur, size);
		u64 used = size ? cursor__u64(cur) : 0;

		sample->stack = (struct span){ data, min(used, size) };
	}
	sample->user_dump_end = cur->pos;
	if (type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT))
		sample->weight = cursor__u64(cur);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->ins_lat = sample->weight >> 32;
		sample->p_stage_cyc = sample->weight >> 48;
		sample->weight = (u32)sample->weight;
	}
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_src = cursor__u64(cur);
	if (type & PERF_SAMPLE_TRANSACTION)
		sample->transaction = cursor__u64(cur);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->intr_regs = take_regs(cur, attr->sample_regs_intr);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		sample->phys_addr = cursor__u64(cur);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = cursor__u64(cur);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = cursor__u64(cur);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = cursor__u64(cur);
	if (type & PERF_SAMPLE_AUX)
		cursor__take(cur, cursor__u64(cur));
}

/* The fields that samples and sample_id share, which come in this order in both. */
static inline __attribute__((always_inline)) void take_identity(struct cursor *cur, u64 type,
								struct sample *sample)
{
	if (type & PERF_SAMPLE_TID) {
		sample->pid = cursor__u32(cur);
		sample->tid = cursor__u32(cur);
	}
	if (type & PERF_SAMPLE_TIME)
		sample->time = cursor__u64(cur);
	if (type & PERF_SAMPLE_ADDR)
		sample->addr = cursor__u64(cur);
	if (type & PERF_SAMPLE_ID)
		sample->id = cursor__u64(cur);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor__u64(cur);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor__u32(cur);
		cursor__u32(cur);
	}
}

/* Copying this is several times quicker than the string instruction that zeroing compiles to. */
static const struct sample blank_sample = { .pid = -1, .tid = -1, .cpu = -1 };

static inline void sample__clear(struct sample *sample, bool swap)
{
	const struct sample *blank = &blank_sample;

	__asm__("" : "+r"(blank));
	*sample = *blank;
	sample->swap = swap;
}

int sample__decode(const struct evsel *evsel, const struct record *record, struct sample *sample)
{
	struct cursor cur = record__body(record), rest;
	u64 type = evsel->attr.sample_type;

	sample__clear(sample, record->swap);
	if (type & PERF_SAMPLE_IDENTIFIER)
		sample->id = cursor__u64(&cur);
	if (type & PERF_SAMPLE_IP)
		sample->ip = cursor__u64(&cur);
	take_identity(&cur, type, sample);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor__u64(&cur) : evsel->attr.sample_period;
	if (unlikely(type & PERF_SAMPLE_READ)) {
		rest = cur;
		sample->read = take_read(&rest, evsel->attr.read_format);
		cur = rest;
	}
	sample->callchain_field = cur.pos;
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain.nr = cursor__u64(&cur);
		sample->callchain.data =
			cursor__take_array(&cur, sample->callchain.nr, sizeof(u64));
	}
	if (type & ~(u64)COMMON_FIELDS) {
		rest = cur; /* so that @cur can stay in registers */
		take_rare_fields(&rest, &evsel->attr, sample);
		cur = rest;
	}
	return cur.overrun ? -EINVAL : 0;
}

/* Returns where @field is, if @type has it, and counts its size. */
static u8 sample_offsets__place(struct sample_offsets *offsets, u64 type, u64 field)
{
	if (!(type & field))
		return 0;
	offsets->size += sizeof(u64);
	return offsets->size - sizeof(u64);
}

struct sample_offsets evsel__sample_offsets(const struct evsel *evsel)
{
	struct sample_offsets offsets = { .size = RECORD_HEADER_SIZE };
	u64 type = evsel->attr.sample_type;

	if (type & ~(u64)COMMON_FIELDS || type & PERF_SAMPLE_READ)
		return (struct sample_offsets){ 0 };
	sample_offsets__place(&offsets, type, PERF_SAMPLE_IDENTIFIER);
	offsets.ip = sample_offsets__place(&offsets, type, PERF_SAMPLE_IP);
	offsets.tid = sample_offsets__place(&offsets, type, PERF_SAMPLE_TID);
	offsets.time = sample_offsets__place(&offsets, type, PERF_SAMPLE_TIME);
	sample_offsets__place(&offsets, type, PERF_SAMPLE_ADDR);
	sample_offsets__place(&offsets, type, PERF_SAMPLE_ID);
	sample_offsets__place(&offsets, type, PERF_SAMPLE_STREAM_ID);
	offsets.cpu = sample_offsets__place(&offsets, type, PERF_SAMPLE_CPU);
	offsets.period = sample_offsets__place(&offsets, type, PERF_SAMPLE_PERIOD);
	offsets.callchain = sample_offsets__place(&offsets, type, PERF_SAMPLE_CALLCHAIN);
	return offsets;
}

int read_record__decode(const struct evsel *evsel, const struct record *record,
			struct sample *sample)
{
	struct cursor cur = record__body(record);

	sample__clear(sample, record->swap);
	take_identity(&cur, PERF_SAMPLE_TID, sample);
	sample->read = take_read(&cur, evsel->attr.read_format);
	return cur.overrun ? -EINVAL : 0;
}

size_t sample_id__size(const struct evsel *evsel)
{
	if (!evsel->attr.sample_id_all)
		return 0;
	return sizeof(u64) * __builtin_popcountll(evsel->attr.sample_type & SAMPLE_ID_FIELDS);
}

int sample_id__decode(const struct evsel *evsel, const struct record *record, struct sample *sample)
{
	struct cursor cur = record__body(record);
	size_t size = sample_id__size(evsel);

	sample__clear(sample, record->swap);
	if (!size)
		return 0;
	if (size > cursor__left(&cur))
		return -EINVAL;
	cursor__take(&cur, cursor__left(&cur) - size);
	take_identity(&cur, evsel->attr.sample_type & SAMPLE_ID_FIELDS, sample);
	if (evsel__has(evsel, PERF_SAMPLE_IDENTIFIER))
		sample->id = cursor__u64(&cur);
	return 0;
}

void sample_id__encode(const struct evsel *evsel, const struct sample *sample, struct buf *out)
{
	u64 type = evsel->attr.sample_id_all ? evsel->attr.sample_type : 0;
	u64 id = load_u64(&sample->id, sample->swap);

	if (type & PERF_SAMPLE_TID) {
		buf__u32(out, load_u32(&sample->pid, sample->swap));
		buf__u32(out, load_u32(&sample->tid, sample->swap));
	}
	if (type & PERF_SAMPLE_TIME)
		buf__u64(out, load_u64(&sample->time, sample->swap));
	if (type & PERF_SAMPLE_ID)
		buf__u64(out, id);
	if (type & PERF_SAMPLE_STREAM_ID)
		buf__u64(out, id);
	if (type & PERF_SAMPLE_CPU) {
		buf__u32(out, load_u32(&sample->cpu, sample->swap));
		buf__u32(out, 0);
	}
	if (type & PERF_SAMPLE_IDENTIFIER)
		buf__u64(out, id);
}

size_t record__begin(struct buf *out, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	buf__add(out, &header, sizeof(header));
	return out->len - sizeof(header);
}

void record__end(struct buf *out, size_t start, const struct evsel *evsel, const struct sample *id)
{
	static const struct sample zero;
	u16 size;

	buf__fill(out, 0, -(out->len - start) % 8);
	if (evsel)
		sample_id__encode(evsel, id ?: &zero, out);
	size = out->len - start;
	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

struct branch sample__branch(const struct sample *sample, size_t index)
{
	u64 flags = words__get(sample->branches, 3 * index + 2, sample->swap);
	bool big_endian = sample->swap != HOST_BIG_ENDIAN;

/* A big-endian compiler lays bit fields out from the high end of the word. */
#define FLAG(shift, bits) \
	(flags >> (big_endian ? 64 - (shift) - (bits) : (shift)) & (BIT(bits) - 1))
	return (struct branch){
		.from = words__get(sample->branches, 3 * index, sample->swap),
		.to = words__get(sample->branches, 3 * index + 1, sample->swap),
		.mispredicted = FLAG(0, 1),
		.predicted = FLAG(1, 1),
		.in_tx = FLAG(2, 1),
		.abort = FLAG(3, 1),
		.cycles = FLAG(4, 16),
		.type = FLAG(20, 4),
	};
#undef FLAG
}
