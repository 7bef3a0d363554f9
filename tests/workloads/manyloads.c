// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a jitdump of many functions of a kilobyte, each with a line, and runs some of them.
 *
 * manyloads <functions>
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define CODE_SIZE 1024
#define RUN_EVERY 50

extern char __start_spin[], __stop_spin[];

__attribute__((section("spin"), used)) static void count(void)
{
	for (volatile int i = 0; i < 50000; i++)
		;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void write_function(FILE *dump, const char *code, const char *bytes, uint64_t index)
{
	struct {
		uint32_t type, size;
		uint64_t time, code, nr, addr;
		uint32_t line, column;
		char file[8];
	} lines = { 2, sizeof(lines), now(), (uintptr_t)code, 1, (uintptr_t)code, index + 1,
		    0, "many.js" };
	struct {
		uint32_t type, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t vma, code, code_size, index;
		char name[16];
	} load = { 0,
		   sizeof(load) + CODE_SIZE,
		   lines.time,
		   getpid(),
		   getpid(),
		   (uintptr_t)code,
		   (uintptr_t)code,
		   CODE_SIZE,
		   index,
		   "" };

	snprintf(load.name, sizeof(load.name), "function%07u", (unsigned int)(index % 10000000));
	fwrite(&lines, sizeof(lines), 1, dump);
	fwrite(&load, sizeof(load), 1, dump);
	fwrite(bytes, CODE_SIZE, 1, dump);
}

int main(int argc, char **argv)
{
	const int prot = PROT_READ | PROT_WRITE | PROT_EXEC;
	size_t nr = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
	char *area = mmap(NULL, nr * CODE_SIZE, prot, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
			  -1, 0);
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 62, 0, getpid() };
	char path[32], bytes[CODE_SIZE] = "";
	FILE *dump;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (area == MAP_FAILED || !dump ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	fwrite(header, sizeof(header), 1, dump);
	memcpy(bytes, __start_spin, __stop_spin - __start_spin);
	for (size_t i = 0; i < nr; i++) {
		char *code = area + i * CODE_SIZE;

		write_function(dump, code, bytes, i);
		if (i % RUN_EVERY)
			continue;
		memcpy(code, bytes, CODE_SIZE);
		__builtin___clear_cache(code, code + CODE_SIZE);
		((void (*)(void))code)();
	}
	return fclose(dump) != 0;
}
