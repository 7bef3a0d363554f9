// SPDX-License-Identifier: GPL-2.0-only
/*
 * A small x86-64 JIT that writes a jitdump with lines and unwinding tables. Its functions keep no
 * frame pointer, and lie closer together than their tables are long, unless it is given "spaced".
 *
 * main() -> run_jit() -> jit_outer -> jit_middle -> jit_inner -> native_leaf()
 *
 * testjit [milliseconds] [spaced]
 */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_LOAD = 0,
	DEBUG_INFO = 2,
	UNWINDING_INFO = 4
};

struct bytes {
	uint8_t data[512];
	size_t size;
};

static FILE *dump;
static volatile long sink;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static void put(struct bytes *out, const void *data, size_t size)
{
	memcpy(out->data + out->size, data, size);
	out->size += size;
}

static void put_number(struct bytes *out, uint64_t value, size_t size)
{
	put(out, &value, size);
}

#define PUT(out, ...) put(out, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void write_record(uint32_t type, struct bytes *body)
{
	struct bytes header = { 0 };

	put_number(&header, type, 4);
	put_number(&header, 16 + body->size, 4);
	put_number(&header, now_ns(), 8);
	fwrite(header.data, 1, header.size, dump);
	fwrite(body->data, 1, body->size, dump);
	body->size = 0;
}

static void open_dump(void)
{
	struct bytes header = { 0 };
	uint32_t fields[] = { 0x4a695444, 1, 40, EM_X86_64, 0, getpid() };
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	/* The mapping tells the profiler where the dump is. */
	if (!dump ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		exit(1);
	put(&header, fields, sizeof(fields));
	put_number(&header, now_ns(), 8);
	put_number(&header, 0, 8);
	fwrite(header.data, 1, header.size, dump);
}

/* .eh_frame as if it followed the code, and then .eh_frame_hdr. */
static void write_unwinding(size_t code_size, uint8_t frame_size)
{
	const int64_t cie_size = 24, table_size = 52, distance = (code_size + 7) / 8 * 8;
	struct bytes body = { 0 };

	put_number(&body, table_size + 20, 8);
	put_number(&body, 20, 8);
	put_number(&body, table_size + 20, 8);

	/* The CFA is rsp + 8, and the return address is below it. */
	PUT(&body, cie_size - 4, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b);
	PUT(&body, 0x0c, 7, 8, 0x90, 1, 0, 0);

	put_number(&body, 20, 4);
	put_number(&body, cie_size + 4, 4);
	put_number(&body, -(distance + cie_size + 8), 4);
	put_number(&body, code_size, 4);
	/* The frame is there from the second instruction until the last. */
	PUT(&body, 0, 0x40 + 4, 0x0e, frame_size + 8, 0x40 + code_size - 5, 0x0e, 8, 0);
	put_number(&body, 0, 4);

	PUT(&body, 1, 0x1b, 0x03, 0x3b);
	put_number(&body, -(table_size + 4), 4);
	put_number(&body, 1, 4);
	put_number(&body, -(distance + table_size), 4);
	put_number(&body, cie_size - table_size, 4);
	write_record(UNWINDING_INFO, &body);
}

/* A function that spins at @line + 1, and calls @callee at @line + 2. */
static void compile(uint8_t *addr, const char *name, int line, uint8_t frame_size, void *callee)
{
	struct bytes code = { 0 }, body = { 0 };
	static uint64_t index;
	size_t starts[4] = { 0 };

	PUT(&code, 0x48, 0x83, 0xec, frame_size); /* sub $frame_size, %rsp */
	starts[1] = code.size;
	PUT(&code, 0xb9, 0, 0x40, 0, 0);    /* mov $0x4000, %ecx */
	PUT(&code, 0xff, 0xc9, 0x75, 0xfc); /* 1: dec %ecx; jnz 1b */
	starts[2] = code.size;
	PUT(&code, 0x48, 0xb8); /* mov $callee, %rax */
	put_number(&code, (uintptr_t)callee, 8);
	PUT(&code, 0xff, 0xd0); /* call *%rax */
	starts[3] = code.size;
	PUT(&code, 0x48, 0x83, 0xc4, frame_size, 0xc3); /* add $frame_size, %rsp; ret */
	memcpy(addr, code.data, code.size);

	put_number(&body, (uintptr_t)addr, 8);
	put_number(&body, 4, 8);
	for (int i = 0; i < 4; i++) {
		put_number(&body, (uintptr_t)addr + starts[i], 8);
		put_number(&body, line + i, 8);
		put(&body, "test.jit", sizeof("test.jit"));
	}
	write_record(DEBUG_INFO, &body);
	write_unwinding(code.size, frame_size);

	put_number(&body, getpid(), 4);
	put_number(&body, getpid(), 4);
	put_number(&body, (uintptr_t)addr, 8);
	put_number(&body, (uintptr_t)addr, 8);
	put_number(&body, code.size, 8);
	put_number(&body, index++, 8);
	put(&body, name, strlen(name) + 1);
	put(&body, code.data, code.size);
	write_record(CODE_LOAD, &body);
}

__attribute__((noinline)) static void native_leaf(void)
{
	for (int i = 0; i < 8000; i++)
		sink += i;
}

__attribute__((noinline)) void run_jit(void (*function)(void))
{
	for (int i = 0; i < 20; i++)
		function();
	sink++;
}

int main(int argc, char **argv)
{
	uint8_t *area = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	clock_t end = (argc > 1 ? atoi(argv[1]) : 300) * (CLOCKS_PER_SEC / 1000);
	size_t step = argc > 2 ? 256 : 32;

	if (area == MAP_FAILED)
		return 1;
	open_dump();
	compile(area, "jit_inner", 10, 24, native_leaf);
	compile(area + step, "jit_middle", 20, 56, area);
	compile(area + 2 * step, "jit_outer", 30, 104, area + step);
	fflush(dump);
	while (clock() < end)
		run_jit((void (*)(void))(area + 2 * step));
	return 0;
}
