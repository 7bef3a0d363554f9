// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes up a recording that is large along one axis, and small along the others.
 *
 *	axes AXIS N    writes perf.data here, with the jitdumps and perf maps that it names
 *	axes           lists the axes, each with an N that takes a reader some tens of milliseconds
 *
 * Native frames lie in this program's own file. Perf maps go to ./tmp, so read with --symfs .
 */
#include <elf.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PID	   1000
#define TEXT	   0x10000000ull
#define TEXT_SIZE  0x10000ull
#define LIBRARIES  0x100000000ull
#define JIT	   0x7000000000ull
#define BPF	   0xffffffffc0000000ull
#define CODE_SIZE  32
#define MAX_DEPTH  8000
#define START_TIME 1000000000ull

#define LEAF(n)                                             \
	__attribute__((noinline)) static int leaf##n(int x) \
	{                                                   \
		return x * (n + 3) + n;                     \
	}
#define LEAVES(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7)
#define LISTED(n)    leaf##n,

LEAVES(LEAF)
static int (*const leaves[])(int) = { LEAVES(LISTED) };
extern const char __executable_start[];

static FILE *out;
static uint64_t now = START_TIME, event, nr_events = 1;
static struct {
	uint64_t words[8191];
	size_t nr;
} body;

static FILE *create(const char *format, long number)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), format, number);
	file = fopen(path, "w");
	if (!file) {
		perror(path);
		exit(1);
	}
	return file;
}

static uint64_t pair(uint32_t first, uint32_t second)
{
	const uint32_t halves[] = { first, second };
	uint64_t word;

	memcpy(&word, halves, sizeof(word));
	return word;
}

static void add(uint64_t word)
{
	body.words[body.nr++] = word;
}

static void add_text(const char *format, long number)
{
	char *text = memset(&body.words[body.nr], 0, 64);

	body.nr += snprintf(text, 64, format, number) / 8 + 1;
}

static void write_record(uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = { type, misc, 8 + 8 * body.nr };

	fwrite(&header, sizeof(header), 1, out);
	fwrite(body.words, 8, body.nr, out);
	body.nr = 0;
}

static void write_sideband(uint32_t type, uint16_t misc, long pid)
{
	add(pair(pid, pid));
	add(now += 1000);
	add(1);
	write_record(type, misc);
}

static void name(long pid, const char *format, long number, uint16_t misc)
{
	add(pair(pid, pid));
	add_text(format, number);
	write_sideband(PERF_RECORD_COMM, misc, pid);
}

static void map(long pid, uint64_t start, uint64_t size, const char *format, long number)
{
	const uint64_t words[] = {
		pair(pid, pid), start, size, 0, 0, 0, 0, pair(PROT_READ | PROT_EXEC, MAP_PRIVATE)
	};

	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		add(words[i]);
	add_text(format, number);
	write_sideband(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, pid);
}

static void start_program(long pid)
{
	name(pid, "axes", 0, PERF_RECORD_MISC_COMM_EXEC);
	map(pid, TEXT, TEXT_SIZE, "/lib%ld.so", 0);
}

static void start_task(long pid, long tid, long parent)
{
	add(pair(pid, parent));
	add(pair(tid, parent));
	add(now);
	write_sideband(PERF_RECORD_FORK, 0, parent);
}

/* The address of one of the leaves, where the file is mapped at @base. */
static uint64_t leaf(uint64_t base, uint64_t number)
{
	return base + ((uintptr_t)leaves[number % 8] - (uintptr_t)__executable_start);
}

/* The callers are the octal digits of @path, as leaves. */
static void deep_sample(long pid, long tid, uint64_t time, uint64_t ip, long depth, uint64_t path)
{
	int in_kernel = ip >= BPF;

	add(event + 1);
	add(ip);
	add(pair(pid, tid));
	add(time);
	add(depth + 1);
	add(in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
	add(ip);
	for (long i = 1; i < depth; i++)
		add(leaf(TEXT, path >> (i % 20 * 3)) + 1);
	write_record(PERF_RECORD_SAMPLE,
		     in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
}

static void sample(long pid, uint64_t ip)
{
	deep_sample(pid, pid, now += 1000, ip, ip >= BPF ? 1 : 3, 0);
}

static FILE *start_jitdump(long pid)
{
	const uint32_t header[10] = { 0x4a695444, 1, 40, EM_X86_64, 0, pid };
	FILE *dump = create("jit-%ld.dump", pid);

	fwrite(header, sizeof(header), 1, dump);
	map(pid, TEXT - 0x1000, 0x1000, "/jit-%ld.dump", pid);
	return dump;
}

static void compile(FILE *dump, long pid, uint64_t addr, long number)
{
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, addr, code_size, index;
		char name_and_code[16 + CODE_SIZE];
	} load = { 0, sizeof(load), now += 1000, pid, pid, addr, addr, CODE_SIZE, number, "" };

	memset(load.name_and_code, 0x90, sizeof(load.name_and_code));
	snprintf(load.name_and_code, 16, "jitted_%08u", (unsigned int)number % 100000000);
	fwrite(&load, sizeof(load), 1, dump);
}

static FILE *start_perf_map(long pid)
{
	mkdir("tmp", 0700);
	return create("tmp/perf-%ld.map", pid);
}

static void list(FILE *file, long number)
{
	fprintf(file, "%llx %x listed_%ld\n", JIT + number * CODE_SIZE, CODE_SIZE, number);
}

/* Two CPUs, whose buffers are written in turns. */
static void samples(long n)
{
	for (long i = 0; i < n; i++) {
		long cpu = i / 4096 % 2, tick = i / 8192 * 4096 + i % 4096;

		deep_sample(PID, PID + cpu, now + 1000 * (tick + 1) + cpu, leaf(TEXT, i), 5,
			    (i * 0x9e3779b1 >> 16) % 64 * 8);
	}
}

/* One sample in a thousand belongs anywhere in the past. */
static void late_samples(long n)
{
	for (long i = 0; i < n; i++) {
		long tick = i % 1000 == 999 ? i * 0x9e3779b1 / 7 % (i - 1) : i;

		deep_sample(PID, PID, now + 1000 * (tick + 1), leaf(TEXT, i), 3, i % 64);
	}
}

static void shuffled_samples(long n)
{
	for (long i = 0; i < n; i++)
		deep_sample(PID, PID, now + 1000 * (i * 0x9e3779b1 / 7 % n + 1), leaf(TEXT, i), 3,
			    i % 64);
}

static void stacks(long n)
{
	for (long i = 0; i < n; i++)
		deep_sample(PID, PID, now += 1000, leaf(TEXT, i), 8, i);
}

static void depth(long n)
{
	for (long i = 0; i < 512; i++)
		deep_sample(PID, PID, now += 1000, leaf(TEXT, i), n < MAX_DEPTH ? n : MAX_DEPTH,
			    i % 64 * 01010101010101010101ull);
}

static void threads(long n)
{
	for (long i = 1; i <= n; i++) {
		start_task(PID, PID + i, PID);
		deep_sample(PID, PID + i, now += 1000, leaf(TEXT, i), 3, 0);
	}
}

static void names(long n)
{
	for (long i = 0; i < n; i++) {
		name(PID, "name%ld", i, 0);
		sample(PID, leaf(TEXT, i));
	}
}

static void processes(long n)
{
	for (long i = 1; i <= n; i++) {
		start_task(PID + i, PID + i, PID);
		start_program(PID + i);
		sample(PID + i, leaf(TEXT, i));
	}
}

/* Each generation maps something, and runs what the first and the one halfway up have mapped. */
static void forks(long n)
{
	for (long i = 1; i <= n; i++) {
		start_task(PID + i, PID + i, PID + i - 1);
		map(PID + i, LIBRARIES + i * TEXT_SIZE, TEXT_SIZE, "/lib%ld.so", 0);
		sample(PID + i, leaf(LIBRARIES + (i + 1) / 2 * TEXT_SIZE, i));
	}
}

static void forks_with_jitdumps(long n)
{
	map(PID, JIT, n * CODE_SIZE, "//anon", 0);
	for (long i = 0; i < n; i++) {
		FILE *dump = start_jitdump(PID + i);

		compile(dump, PID + i, JIT + i * CODE_SIZE, i);
		fclose(dump);
		sample(PID + i, JIT + i / 2 * CODE_SIZE);
		start_task(PID + i + 1, PID + i + 1, PID + i);
	}
}

static void forks_with_maps(long n)
{
	map(PID, JIT, n * CODE_SIZE, "//anon", 0);
	for (long i = 0; i < n; i++) {
		FILE *file = start_perf_map(PID + i);

		list(file, i);
		fclose(file);
		sample(PID + i, JIT + i / 2 * CODE_SIZE);
		start_task(PID + i + 1, PID + i + 1, PID + i);
	}
}

static void mappings(long n)
{
	for (long i = 0; i < n; i++) {
		map(PID, LIBRARIES + i * TEXT_SIZE, TEXT_SIZE, "/lib%ld.so", 0);
		sample(PID, leaf(LIBRARIES + i / 2 * TEXT_SIZE, i));
	}
}

static void remappings(long n)
{
	for (long i = 0; i < n; i++) {
		map(PID, LIBRARIES, TEXT_SIZE, "/lib%ld.so", 0);
		sample(PID, leaf(LIBRARIES, i));
	}
}

static void dsos(long n)
{
	for (long i = 1; i <= n; i++) {
		char path[64];

		snprintf(path, sizeof(path), "lib%ld.so", i);
		if (link("lib0.so", path))
			perror(path);
		map(PID, LIBRARIES + i * TEXT_SIZE, TEXT_SIZE, "/lib%ld.so", i);
		sample(PID, leaf(LIBRARIES + i * TEXT_SIZE, i));
	}
}

static void jit_loads(long n, uint64_t step)
{
	FILE *dump = start_jitdump(PID);

	for (long i = 0; i < n; i++) {
		compile(dump, PID, JIT + i * step, i);
		sample(PID, JIT + i * step);
	}
	fclose(dump);
}

static void jit_functions(long n)
{
	jit_loads(n, CODE_SIZE);
}

static void jit_reuses(long n)
{
	jit_loads(n, 0);
}

static void jitdumps(long n)
{
	for (long i = 1; i <= n; i++) {
		FILE *dump;

		start_program(PID + i);
		dump = start_jitdump(PID + i);
		compile(dump, PID + i, JIT, i);
		fclose(dump);
		sample(PID + i, JIT);
	}
}

static void map_lines(long n)
{
	FILE *file = start_perf_map(PID);

	map(PID, JIT, n * CODE_SIZE, "//anon", 0);
	for (long i = 0; i < n; i++) {
		list(file, i);
		sample(PID, JIT + i * CODE_SIZE);
	}
	fclose(file);
}

static void bpf_programs(long n)
{
	for (long i = 0; i < n; i++) {
		const uint16_t kind[] = { PERF_RECORD_KSYMBOL_TYPE_BPF, 0 };
		uint32_t word;

		memcpy(&word, kind, sizeof(word));
		add(BPF + i * CODE_SIZE);
		add(pair(CODE_SIZE, word));
		add_text("bpf_prog_%016lx_f", i);
		write_sideband(PERF_RECORD_KSYMBOL, 0, PID);
		sample(PID, BPF + i * CODE_SIZE);
	}
}

static void events(long n)
{
	for (event = 0; event < (uint64_t)n; event++) {
		for (long i = 0; i < 8; i++)
			sample(PID, leaf(TEXT, i));
	}
}

static const struct axis {
	const char *name;
	void (*write)(long n);
	long usual;
} axes[] = {
	{ "samples", samples, 300000 },
	{ "late-samples", late_samples, 300000 },
	{ "shuffled-samples", shuffled_samples, 300000 },
	{ "stacks", stacks, 20000 },
	{ "depth", depth, 200 },
	{ "threads", threads, 10000 },
	{ "names", names, 10000 },
	{ "processes", processes, 10000 },
	{ "forks", forks, 10000 },
	{ "forks-with-jitdumps", forks_with_jitdumps, 1000 },
	{ "forks-with-maps", forks_with_maps, 1000 },
	{ "mappings", mappings, 20000 },
	{ "remappings", remappings, 20000 },
	{ "dsos", dsos, 500 },
	{ "jit-functions", jit_functions, 8000 },
	{ "jit-reuses", jit_reuses, 8000 },
	{ "jitdumps", jitdumps, 1000 },
	{ "map-lines", map_lines, 10000 },
	{ "bpf-programs", bpf_programs, 2000 },
	{ "events", events, 1000 },
};

static void write_events(uint64_t ids_offset)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	for (; attr.config < nr_events; attr.config++) {
		const uint64_t ids[] = { ids_offset + 8 * attr.config, 8 };

		fwrite(&attr, sizeof(attr), 1, out);
		fwrite(ids, sizeof(ids), 1, out);
	}
	for (uint64_t id = 1; id <= nr_events; id++)
		fwrite(&id, sizeof(id), 1, out);
}

static int write_recording(const struct axis *axis, long n)
{
	const uint64_t entry = sizeof(struct perf_event_attr) + 16;
	uint64_t header[13] = { 0x32454c4946524550, sizeof(header), entry, sizeof(header) };

	nr_events = axis->write == events ? n : 1;
	header[4] = entry * nr_events;
	out = create("perf.data", 0);
	fwrite(header, sizeof(header), 1, out);
	write_events(header[3] + header[4]);
	header[5] = ftell(out);
	start_program(PID);
	/* So that every recording has something to annotate. */
	sample(PID, leaf(TEXT, 0));
	axis->write(n);
	header[6] = ftell(out) - header[5];
	rewind(out);
	fwrite(header, sizeof(header), 1, out);
	return ferror(out) || fclose(out);
}

static void copy_self(void)
{
	FILE *self = fopen("/proc/self/exe", "r"), *copy = create("lib%ld.so", 0);

	for (int c; self && (c = getc(self)) != EOF;)
		putc(c, copy);
	fclose(copy);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < sizeof(axes) / sizeof(*axes); i++) {
		if (argc == 1)
			printf("%s %ld\n", axes[i].name, axes[i].usual);
		if (argc == 3 && !strcmp(argv[1], axes[i].name)) {
			copy_self();
			return write_recording(&axes[i], atol(argv[2]));
		}
	}
	return argc != 1;
}
