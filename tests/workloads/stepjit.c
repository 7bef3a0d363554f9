// SPDX-License-Identifier: GPL-2.0-only
/*
 * An x86-64 JIT of one spin loop, for long recordings. Its arguments are steps, done in order:
 *
 *	dump, map	list later functions in ./jit-PID.dump, or in /tmp/perf-PID.map
 *	load:NAME	compile a function		replace:NAME	compile it over the last one
 *	junk:N		N that never run		run:MS		run the last, for CPU time
 *	cycle:N		N that replace each other, each called f<number> and run for a millisecond;
 *			./ran gets a line for each, with its name and the times that it ran between
 *	touch:FILE	create it			until:FILE	run the last until it exists
 *	wait:FILE	sleep until it exists		serve:FILE	the same, but run now and
 *then data:N		list N things that are in no executable memory truncate	empty the dump
 *fork:N		go on in N children
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define AREA_SIZE   (UINT64_C(4) << 30)
#define CODE_SIZE   1024
#define CYCLE_SLOTS 16

/* dec %rdi; jnz back; ret */
static const unsigned char code[CODE_SIZE] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
static FILE *dump, *map;
static char *area, *unused, *last;
static uint64_t nr_loads;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static FILE *create(const char *format)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), format, getpid());
	file = fopen(path, "w+");
	if (!file)
		exit(1);
	return file;
}

static void open_dump(const char *value)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };

	(void)value;
	dump = create("jit-%d.dump");
	fwrite(header, sizeof(header), 1, dump);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
}

static void open_map(const char *value)
{
	(void)value;
	map = create("/tmp/perf-%d.map");
}

static void list(const char *name, const char *address)
{
	const struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, address, code_size, index;
	} head = { .size = sizeof(head) + strlen(name) + 1 + CODE_SIZE,
		   .time = now(CLOCK_MONOTONIC),
		   .pid = getpid(),
		   .tid = getpid(),
		   .vma = (uintptr_t)address,
		   .address = (uintptr_t)address,
		   .code_size = CODE_SIZE,
		   .index = ++nr_loads };

	if (map)
		fprintf(map, "%lx %x %s\n", (unsigned long)address, CODE_SIZE, name);
	if (!dump)
		return;
	fwrite(&head, sizeof(head), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, CODE_SIZE, 1, dump);
}

static void replace(const char *name)
{
	memcpy(last, code, CODE_SIZE);
	list(name, last);
	fflush(NULL);
}

static void load(const char *name)
{
	last = unused;
	unused += CODE_SIZE;
	replace(name);
}

static void junk(const char *count)
{
	for (long n = strtol(count, NULL, 10); n--; unused += CODE_SIZE)
		list("a_function_that_was_compiled_long_ago_and_never_runs", unused);
}

static void data(const char *count)
{
	char *things = calloc(strtoul(count, NULL, 10), CODE_SIZE);

	for (long n = strtol(count, NULL, 10); n--;)
		list("bytecode", things + n * CODE_SIZE);
	free(things);
}

static void run(const char *milliseconds)
{
	uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + strtoull(milliseconds, NULL, 10) * 1000000;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		((void (*)(long))last)(300000);
}

static void cycle(const char *count)
{
	FILE *ran = fopen("ran", "a");

	for (long n = strtol(count, NULL, 10); ran && n--;) {
		uint64_t start = now(CLOCK_MONOTONIC);
		char name[32];

		snprintf(name, sizeof(name), "f%llu", (unsigned long long)nr_loads);
		last = area + nr_loads % CYCLE_SLOTS * CODE_SIZE;
		/* As if it had been compiled a few times over. */
		for (int i = 0; i < 4; i++)
			replace(name);
		nr_loads++;
		run("1");
		fprintf(ran, "%s %.9f %.9f\n", name, (double)start / 1e9,
			(double)now(CLOCK_MONOTONIC) / 1e9);
	}
}

static void touch(const char *path)
{
	close(open(path, O_WRONLY | O_CREAT, 0666));
}

static void until(const char *path)
{
	while (access(path, F_OK))
		run("5");
}

static void wait_for(const char *path)
{
	while (access(path, F_OK))
		usleep(10000);
}

static void serve(const char *path)
{
	for (; access(path, F_OK); usleep(20000))
		run("1");
}

static void empty_dump(const char *value)
{
	(void)value;
	if (ftruncate(fileno(dump), 0))
		exit(1);
}

static void fork_children(const char *count)
{
	for (long n = strtol(count, NULL, 10); n--;) {
		if (!fork())
			return;
	}
	while (wait(NULL) > 0)
		;
	exit(0);
}

static const struct {
	const char *name;
	void (*take)(const char *value);
} steps[] = {
	{ "dump", open_dump },	   { "map", open_map }, { "load", load },
	{ "replace", replace },	   { "junk", junk },	{ "run", run },
	{ "cycle", cycle },	   { "touch", touch },	{ "until", until },
	{ "wait", wait_for },	   { "serve", serve },	{ "truncate", empty_dump },
	{ "fork", fork_children }, { "data", data },
};

int main(int argc, char **argv)
{
	area = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (area == MAP_FAILED)
		return 1;
	unused = area + (size_t)CYCLE_SLOTS * CODE_SIZE;
	for (int i = 1; i < argc; i++) {
		size_t length = strcspn(argv[i], ":");

		for (size_t step = 0; step < sizeof(steps) / sizeof(*steps); step++) {
			if (strlen(steps[step].name) == length &&
			    !strncmp(steps[step].name, argv[i], length))
				steps[step].take(argv[i] + length + !!argv[i][length]);
		}
		fflush(NULL);
	}
	return 0;
}
