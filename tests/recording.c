// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "format/recording.h"
#include "tests/synth.h"

#define KERNEL UINT64_C(0xffffffff81000000)

/* Adds the fields of @type, each with a value that says which it is. */
static void add_every_field(struct synth *synth, bool simd)
{
	const struct perf_event_attr *attr = &synth->attr;
	static const u64 leading[] = {
		PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	  PERF_SAMPLE_TID,
		PERF_SAMPLE_TIME,	PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
		PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD
	};
	static const u64 trailing[] = { PERF_SAMPLE_WEIGHT,	    PERF_SAMPLE_DATA_SRC,
					PERF_SAMPLE_TRANSACTION,    PERF_SAMPLE_REGS_INTR,
					PERF_SAMPLE_PHYS_ADDR,	    PERF_SAMPLE_CGROUP,
					PERF_SAMPLE_DATA_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE };
	u64 type = attr->sample_type, format = attr->read_format;
	int nr_times = __builtin_popcountll(format & 3),
	    nr_values = format & PERF_FORMAT_GROUP ? 2 : 1;

	for (size_t i = 0; i < ARRAY_SIZE(leading); i++) {
		if (type & leading[i])
			synth__u64(synth, leading[i]);
	}
	for (int i = 0; type & PERF_SAMPLE_READ && i < nr_values; i++) {
		synth__u64(synth, format & PERF_FORMAT_GROUP && !i ? 2 : 70 + i);
		buf__fill(&synth->data, 1, i ? 0 : 8 * nr_times);
		if (format & PERF_FORMAT_GROUP && !i)
			synth__u64(synth, 70);
		if (format & PERF_FORMAT_ID)
			synth__u64(synth, 80 + i);
		buf__fill(&synth->data, 1, format & BIT(4) ? 8 : 0);
	}
	for (int i = 0; type & PERF_SAMPLE_CALLCHAIN && i < 3; i++)
		synth__u64(synth, 2);
	if (type & PERF_SAMPLE_RAW) {
		synth__u32(synth, 4);
		buf__puts(&synth->data, "raw!");
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		synth__u64(synth, 1);
		buf__fill(&synth->data, 1,
			  attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ? 8 : 0);
		synth__u64(synth, 5);
		synth__u64(synth, 6);
		/* Predicted, in 9 cycles. */
		synth__u64(synth, synth->swap != HOST_BIG_ENDIAN ? BIT(62) | UINT64_C(9) << 44 :
								   2 | 9 << 4);
		buf__fill(&synth->data, 1, attr->branch_sample_type & BIT(19) ? 8 : 0);
	}
	if (type & PERF_SAMPLE_REGS_USER) {
		synth__u64(synth, simd ? 6 : 2);
		buf__fill(&synth->data, 1, 16);
		for (int i = 0; simd && i < 4 + 2 * 2 + 2 * 2; i++)
			synth__u64(synth, 2);
	}
	if (type & PERF_SAMPLE_STACK_USER) {
		synth__u64(synth, 16);
		buf__puts(&synth->data, "stack contents..");
		synth__u64(synth, 8);
	}
	for (size_t i = 0; i < ARRAY_SIZE(trailing); i++) {
		if (type & trailing[i])
			synth__u64(synth, trailing[i] == PERF_SAMPLE_REGS_INTR ? 0 : trailing[i]);
	}
	if (type & PERF_SAMPLE_AUX)
		synth__u64(synth, 0);
}

static void check_every_field(const struct evsel *evsel, const struct sample *sample)
{
	u64 type = evsel->attr.sample_type, format = evsel->attr.read_format;
	size_t last = format & PERF_FORMAT_GROUP ? 1 : 0;
	struct read_value read;

	CHECK_EQ(
		sample->ip | sample->time | sample->addr | sample->period,
		type & (PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD));
	CHECK_EQ(sample->callchain.nr, type & PERF_SAMPLE_CALLCHAIN ? 2 : 0);
	CHECK_EQ(sample->weight, type & PERF_SAMPLE_WEIGHT);
	CHECK_EQ(sample->phys_addr, type & PERF_SAMPLE_PHYS_ADDR);
	CHECK_EQ(sample->code_page_size, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	CHECK(!(type & PERF_SAMPLE_RAW) || !memcmp(sample->raw.data, "raw!", 4));
	CHECK(!(type & PERF_SAMPLE_STACK_USER) ||
	      (sample->stack.size == 8 && *sample->stack.data == 's'));
	CHECK_EQ(sample->user_regs.abi, type & PERF_SAMPLE_REGS_USER ? 2 : 0);
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		struct branch branch = sample__branch(sample, 0);

		CHECK(branch.from == 5 && branch.to == 6 && branch.predicted &&
		      !branch.mispredicted && branch.cycles == 9);
	}
	if (type & PERF_SAMPLE_READ) {
		CHECK(sample__read_value(evsel, sample, last, &read) && read.value == 70 + last);
		CHECK(!(format & PERF_FORMAT_ID) || read.id == 80 + last);
		CHECK(!sample__read_value(evsel, sample, last + 1, &read));
	}
}

static void test_sample_fields(void)
{
	u64 seed = 5;

	for (int round = 0; round < 3000; round++) {
		struct synth synth = { .swap = round % 2 };
		struct evsel evsel = { 0 };
		struct record record;
		struct sample sample;

		synth.attr.sample_type = test__random(&seed, PERF_SAMPLE_WEIGHT_STRUCT);
		synth.attr.read_format = test__random(&seed, 32);
		synth.attr.branch_sample_type = test__random(&seed, BIT(20));
		synth.attr.sample_regs_user = 0x180;
		evsel.attr = synth.attr;
		synth__begin(&synth, PERF_RECORD_SAMPLE, 0);
		add_every_field(&synth, round % 3 == 0);
		synth__end(&synth, 0, 0);
		record = record__at((u8 *)synth.data.data, synth.swap);
		CHECK(!sample__decode(&evsel, &record, &sample));
		check_every_field(&evsel, &sample);
		record.size--;
		CHECK(record.size < RECORD_HEADER_SIZE || sample__decode(&evsel, &record, &sample));
		synth__exit(&synth);
	}
}

static void add_step(struct synth *synth, int step)
{
	u64 time = 10 + step;
	char name[16];

	snprintf(name, sizeof(name), "/lib%d", step);
	if (step % 5 == 0)
		synth__mmap(
			synth, 7, time,
			(struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = name });
	else if (step % 7 == 0)
		synth__comm(synth, 7, time, name + 1, false);
	else
		synth__sample(synth, 7, time, 0x1000 + step);
}

static void test_any_order(void)
{
	enum {
		STEPS = 200
	};
	__autofree char *tidy = NULL;
	int order[STEPS];
	u64 seed = 3;

	for (int i = 0; i < STEPS; i++)
		order[i] = i;
	for (int round = 0; round < 4; round++) {
		__autofree char *text = NULL;
		struct synth synth;

		synth__init(&synth, round % 2);
		for (int i = 0; i < STEPS; i++) {
			add_step(&synth, order[i]);
			if (round == 2) {
				synth__begin(&synth, RECORD_FINISHED_ROUND, 0);
				synth__end(&synth, 0, 0);
			}
		}
		synth__save(&synth, "perf.data");
		text = test__output(
			"\"$PERF\" inject -i perf.data | \"$PERF\" script --ns -i - && \"$PERF\" report -i perf.data");
		tidy = tidy ?: xstrdup(text);
		CHECK(strstr(text, "lib196") && strstr(text, "(/lib195)"));
		CHECK_STR(text, tidy);
		for (int i = STEPS - 1; i; i--) {
			int other = test__random(&seed, i + 1), kept = order[i];

			order[i] = order[other];
			order[other] = kept;
		}
	}
}

static void count_warning(struct diag *diag, enum diag_level level __maybe_unused,
			  const char *text __maybe_unused)
{
	diag->verbose++;
}

static void test_every_cut(void)
{
	const size_t start = 248, each = 56, nr = 6;
	struct buf whole = { 0 };
	struct synth synth;

	synth__init(&synth, false);
	for (size_t i = 0; i < nr; i++)
		synth__sample(&synth, 7, i + 1, 0x1000);
	synth__feature(&synth, FEATURE_HOSTNAME, "\4\0\0\0abc", 8);
	synth__save(&synth, "perf.data");
	CHECK(!file__read("perf.data", 1 << 20, &whole));
	for (size_t size = 0; size < 2 * whole.len; size++) {
		size_t kept = size % whole.len;
		struct recording recording;
		struct error err;
		struct diag diag;
		int ret;

		/* The second time round, as a writer that was killed leaves it. */
		if (size == whole.len)
			memset(whole.data + 48, 0, 8);
		diag__init(&diag, count_warning);
		CHECK(!file__replace("cut", 0600, (struct span){ (u8 *)whole.data, kept }, NULL));
		ret = recording__open(&recording, "cut",
				      &(struct recording_options){ .diag = &diag }, &err);
		CHECK(kept < start ? ret && !strncmp(err.text, "cut: ", 5) :
				     !ret && diag.verbose == 1);
		CHECK_EQ(recording.counts[PERF_RECORD_SAMPLE],
			 kept < start ? 0 : min((kept - start) / each, nr));
		recording__close(&recording);
		diag__exit(&diag);
	}
	buf__exit(&whole);
}

static void test_unknown_things(void)
{
	struct synth synth;

	synth__init(&synth, false);
	for (u32 type = 40; type <= 200; type += 160) {
		synth__begin(&synth, type, 0);
		buf__puts(&synth.data, "an odd record");
		synth__end(&synth, 7, 1);
		synth__sample(&synth, 7, type, 0x1000);
	}
	synth__feature(&synth, 250, "an odd feature", 14);
	synth__save(&synth, "perf.data");
	test__run("\"$PERF\" inject -i perf.data -o out.data 2>said");
	CHECK_SAID(1, "skipped 2 records");
	CHECK_PERF("script -G -F ip -i out.data", "1000 1000");
	CHECK_SAID(1, "skipped 2 records");
	CHECK_PERF("report --header-only -i out.data | grep unknown",
		   "# unknown feature 250 : 14 bytes");
	CHECK_PERF("report -q --stats -i out.data | grep UNKNOWN", "UNKNOWN events: 2 (50.0%)");
}

static void test_chains(void)
{
	struct synth synth;

	synth__init(&synth, false);
	for (u64 cookie = 5; cookie < 8; cookie++)
		synth__chain(
			&synth, 7, cookie, PERF_RECORD_MISC_KERNEL,
			(u64[]){ PERF_CONTEXT_KERNEL, KERNEL, CONTEXT_USER_DEFERRED, cookie / 2 },
			4);
	synth__begin(&synth, RECORD_CALLCHAIN_DEFERRED, 0);
	for (const u64 *word = (u64[]){ 3, 2, 0xa, 0xb, 0 }; *word; word++)
		synth__u64(&synth, *word);
	synth__end(&synth, 7, 20);
	/* A frame pointer that led into junk. */
	synth__chain(&synth, 7, 30, PERF_RECORD_MISC_USER,
		     (u64[]){ PERF_CONTEXT_USER, 0xc, 0xd, UINT64_MAX, 0xe }, 5);
	synth__save(&synth, "perf.data");
	CHECK_PERF("script -F ip",
		   "ffffffff81000000 ffffffff81000000 a b ffffffff81000000 a b c d");
	CHECK_PERF("script -F ip --max-stack 1 --time 0.000000007,", "ffffffff81000000 c");
}

static void test_counter_deltas(void)
{
	static const u64 times[] = { 3, 1, 2, 4 }, values[] = { 70, 10, 30, 70 };
	struct synth synth;

	synth__init(&synth, false);
	synth.attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_READ;
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		synth__begin(&synth, PERF_RECORD_SAMPLE, 0);
		synth__u64(&synth, 0);
		synth__u64(&synth, times[i]);
		synth__u64(&synth, values[i]);
		synth__end(&synth, 0, 0);
	}
	synth__save(&synth, "perf.data");
	CHECK_PERF("script -F period", "10 20 40");
}

/* Half way through the file is a large record whose contents look like many others. */
static void test_decoy_records(void)
{
	struct synth synth, decoys;

	synth__init(&synth, false);
	synth__init(&decoys, false);
	for (u64 time = 1; time <= 1000; time++)
		synth__sample(&decoys, 9, time, 0x2000);
	for (u64 time = 1; time <= 160000; time++) {
		synth__sample(&synth, 7, time, 0x1000);
		if (time != 80000)
			continue;
		synth__begin(&synth, RECORD_STAT, 0);
		buf__add(&synth.data, decoys.data.data, decoys.data.len);
		synth__end(&synth, 0, 0);
	}
	synth__save(&synth, "perf.data");
	synth__exit(&decoys);
	setenv("LIVEPERF_THREADS", "2", 1);
	CHECK_PERF("report -q --no-children -g none -F sample,pid", "160000 7::7");
}

static void test_many_threads(void)
{
	struct synth synth;
	u64 seed = 9;

	synth__init(&synth, false);
	for (u64 time = 1; time < 60000; time++) {
		u64 chain[6] = { PERF_CONTEXT_USER };
		s32 pid = 1 + test__random(&seed, 5);

		for (size_t i = 1; i < ARRAY_SIZE(chain); i++)
			chain[i] = 0x1000 * test__random(&seed, 5) + test__random(&seed, 3);
		if (time % 97 == 0)
			synth__mmap(&synth, pid, time,
				    (struct synth_mapping){ .start = chain[1],
							    .size = 0x1800,
							    .path = time % 2 ? "/a" : "/b" });
		synth__chain(&synth, pid, time + test__random(&seed, 50), PERF_RECORD_MISC_USER,
			     chain, 2 + test__random(&seed, 5));
	}
	synth__save(&synth, "perf.data");
	test__run(
		"for n in 1 5; do for command in script report 'report -g flat,0.1 -s pid,sym'; do LIVEPERF_THREADS=$n \"$PERF\" $command -i perf.data || exit; done >$n; done; test -s 1 && cmp 1 5");
}

/* How much of @bytes is in this process's resident set. */
static size_t resident_size(struct span bytes)
{
	size_t page = getpagesize(), size = 0;
	int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);

	for (size_t at = 0; at < bytes.size; at += page) {
		u64 entry = 0;

		CHECK_EQ(pread(fd, &entry, sizeof(entry),
			       (uintptr_t)(bytes.data + at) / page * sizeof(entry)),
			 sizeof(entry));
		size += entry >> 63 ? page : 0;
	}
	close(fd);
	return size;
}

static void test_little_stays_resident(void)
{
	const u64 chain[120] = { PERF_CONTEXT_USER };
	struct recording recording;
	struct synth synth;
	struct span bytes;

	synth__init(&synth, false);
	for (u64 time = 1; synth.data.len < 40 << 20; time++)
		synth__chain(&synth, 7, time, PERF_RECORD_MISC_USER, chain, ARRAY_SIZE(chain));
	synth__save(&synth, "perf.data");
	CHECK(!recording__open(&recording, "perf.data", &(struct recording_options){ 0 }, NULL));
	bytes = recording.segments.items->bytes;
	CHECK(resident_size(bytes) <= FILE_PAGE_SIZE);
	vec__for_each(chunk, &recording.chunks) {
		for (u64 position = chunk->start; position < chunk->end;) {
			struct record record = recording__record(&recording, position);

			position += record__extent(&record);
		}
		CHECK(resident_size(bytes) > 0);
		recording__release_in_turn(&recording, chunk);
		CHECK(resident_size(bytes) <= 12 << 20);
	}
	CHECK(resident_size(bytes) <= FILE_PAGE_SIZE);
	recording__close(&recording);
}

DEFINE_SUITE("Reading recordings", { "every sample field, in each byte order", test_sample_fields },
	     { "records in any order", test_any_order }, { "a cut at every byte", test_every_cut },
	     { "unknown records and features", test_unknown_things },
	     { "deferred and damaged call chains", test_chains },
	     { "samples that read counters", test_counter_deltas },
	     { "decoys where threads split the file", test_decoy_records },
	     { "little of a large file stays resident", test_little_stays_resident },
	     { "one thread or many threads", test_many_threads });
