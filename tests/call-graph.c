// SPDX-License-Identifier: GPL-2.0-only
/* Totals and call graphs of random stacks, beside a model that lists every chain. */
#include <stdio.h>
#include <unistd.h>

#include "tests/synth.h"

#define FIRST_PID     4200050 /* above any real one, so that its perf map is nobody's */
#define DUMP	      "jit-4200050.dump"
#define NR_PIDS	      2
#define NR_FUNCTIONS  6
#define NR_SAMPLES    6000
#define MAX_DEPTH     9
#define CODE	      0x10000
#define FUNCTION_SIZE 256
/* Each function's address goes to the next name after so many samples. */
#define GENERATION 2500

/* A letter for each function, the outermost first. */
struct model_stack {
	int process;
	char calls[MAX_DEPTH + 1];
};

static char name_at(size_t place, size_t sample)
{
	return (char)('a' + (place + sample / GENERATION) % NR_FUNCTIONS);
}

static void write_dump(void)
{
	struct synth dump;
	u64 index = 0;

	dump__init(&dump, (struct dump_header){ 0 });
	for (size_t first = 0; first < NR_SAMPLES; first += GENERATION) {
		for (size_t place = 0; place < NR_FUNCTIONS; place++)
			dump__load(&dump, 1, 99 + 2 * first, CODE + place * FUNCTION_SIZE,
				   FUNCTION_SIZE, ++index, (char[]){ name_at(place, first), 0 });
	}
	synth__save_raw(&dump, DUMP);
}

static void add_process(struct synth *recording, int index, const char *dump)
{
	synth__comm(recording, FIRST_PID + index, 1, index ? "1" : "0", true);
	synth__mmap(recording, FIRST_PID + index, 2,
		    (struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = dump });
	synth__mmap(recording, FIRST_PID + index, 3,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });
}

/* The same few chains come again and again, while the code under them and a thread's name change.
 */
static void write_recording(u64 seed, struct model_stack *stacks)
{
	__autofree char *dir = get_current_dir_name();
	__autofree char *path = xasprintf("%s/" DUMP, dir);
	struct synth recording;

	write_dump();
	synth__init(&recording, false);
	recording.attr.sample_period = 1000;
	for (int i = 0; i < NR_PIDS; i++)
		add_process(&recording, i, path);
	synth__comm(&recording, FIRST_PID + 1, 99 + NR_SAMPLES, "2", false);
	for (size_t i = 0; i < NR_SAMPLES; i++) {
		u64 shape = test__random(&seed, 1 + test__random(&seed, 400)) << 32;
		u64 chain[1 + MAX_DEPTH] = { PERF_CONTEXT_USER };
		size_t depth = 1 + test__random(&shape, MAX_DEPTH);
		int pid = (int)test__random(&seed, NR_PIDS);

		stacks[i] = (struct model_stack){ .process = pid + (pid && i >= NR_SAMPLES / 2) };
		for (size_t n = 0; n < depth; n++) {
			size_t place = test__random(&shape, min(n + 2, NR_FUNCTIONS));

			stacks[i].calls[n] = name_at(place, i);
			chain[depth - n] =
				CODE + place * FUNCTION_SIZE + 8 + test__random(&shape, 2);
		}
		synth__chain(&recording, FIRST_PID + pid, 100 + 2 * i, PERF_RECORD_MISC_USER, chain,
			     1 + depth);
	}
	synth__save(&recording, "perf.data");
}

/* A line for each entry that the sample counts for, with the chain that it has there. */
static void print_chains(FILE *out, const struct model_stack *stack, bool children,
			 bool caller_first)
{
	const char *calls = stack->calls, *leaf = calls + strlen(calls) - 1;

	for (int name = 'a'; name < 'a' + NR_FUNCTIONS; name++) {
		const char *first = caller_first && *leaf != name ? strchr(calls, name) : calls;
		const char *last = caller_first ? leaf : strrchr(calls, name);

		if (!first || !last || (!children && *leaf != name))
			continue;
		fprintf(out, "%d %c total\n%d %c ", stack->process, name, stack->process, name);
		for (ptrdiff_t i = 0; i <= last - first; i++)
			fprintf(out, "%s%c", i ? ";" : "", caller_first ? first[i] : last[-i]);
		fputc('\n', out);
	}
}

static void check_report(const struct model_stack *stacks, bool children, bool caller_first,
			 int threads)
{
	FILE *out = fopen("model", "we");

	CHECK(out);
	for (size_t i = 0; i < NR_SAMPLES; i++)
		print_chains(out, &stacks[i], children, caller_first);
	CHECK(!fclose(out));
	test__run("sort model | uniq -c | awk '{ print $2, $3, $4, $1 }' >expected");
	test__run(
		"LIVEPERF_THREADS=%d \"$PERF\" report --stdio -q -s comm,sym --%schildren -g folded,0,%s,count | "
		"awk '/%%/ { entry = $(NF - 2) \" \" $NF; printf \"%%s total %%.0f\\n\", entry, $1 * %d / 100; next } "
		"NF { print entry, $2, $1 }' | sort >found",
		threads, children ? "" : "no-", caller_first ? "caller" : "callee", NR_SAMPLES);
	test__run("sort expected | diff - found");
}

static void test_against_model(void)
{
	__autofree struct model_stack *stacks = xcalloc(NR_SAMPLES, sizeof(*stacks));

	for (int round = 0; round < 3; round++) {
		write_recording((u64)round << 20, stacks);
		for (int kind = 0; kind < 4; kind++)
			check_report(stacks, kind & 1, kind & 2, 1 + 2 * round);
	}
}

/* An address is on one line as the place of a sample, and on the one before as that of a return. */
static void test_one_address_on_two_lines(void)
{
	__autofree char *dir = get_current_dir_name();
	__autofree char *path = xasprintf("%s/" DUMP, dir);
	const u64 chain[] = { PERF_CONTEXT_USER, CODE + 16, CODE + 16 };
	struct synth dump, recording;

	dump__init(&dump, (struct dump_header){ 0 });
	dump__lines(&dump, CODE, CODE, 2, "f.js", strlen("f.js"));
	dump__load(&dump, 1, 5, CODE, FUNCTION_SIZE, 1, "f");
	synth__save_raw(&dump, DUMP);
	synth__init(&recording, false);
	recording.attr.sample_period = 1000;
	add_process(&recording, 0, path);
	synth__chain(&recording, FIRST_PID, 100, PERF_RECORD_MISC_USER, chain, ARRAY_SIZE(chain));
	synth__save(&recording, "perf.data");
	CHECK_PERF("report --stdio -q -s sym --no-children -g folded,0,caller,address,count",
		   "100.00% [.] f 1 f f.js:10;f f.js:20");
}

static void test_one_address_in_two_modes(void)
{
	struct synth recording;

	synth__init(&recording, false);
	recording.attr.sample_period = 1000;
	synth__sample(&recording, FIRST_PID, 1, CODE);
	synth__chain(&recording, FIRST_PID, 2, PERF_RECORD_MISC_HYPERVISOR,
		     (u64[]){ PERF_CONTEXT_HV, CODE }, 2);
	synth__save(&recording, "perf.data");
	CHECK_PERF("report --stdio -q -s sym --no-children -g none",
		   "50.00% [.] 0x0000000000010000 50.00% [H] 0x0000000000010000");
}

DEFINE_SUITE("Call graphs", { "agree with a list of every chain", test_against_model },
	     { "one address on two lines", test_one_address_on_two_lines },
	     { "one address in two modes", test_one_address_in_two_modes });
