// SPDX-License-Identifier: GPL-2.0-only
#include "record/frame-dump.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "format/jit-marker.h"
#include "format/jitdump.h"

/* It is above every address of user space, even with five levels of page tables. */
#define FIRST_ADDRESS BIT(56)
/* A frame has the second byte, so that a reader that takes it for a return address is right too. */
#define LINE_SIZE  JIT_PLACE_SIZE
#define MAX_WINDOW 4096
/* The functions that have machine code get this much room, and the others the second. */
#define MAX_CODE_SIZE (128 << 20)
#define MAX_DUMP_SIZE (64 << 20)
/* An address never changes its meaning, so every function is there from the start of time. */
#define LOAD_TIME 1

#ifdef __aarch64__
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_X86_64
#endif

static u64 frame_space__take(struct frame_space *space, u64 size)
{
	return FIRST_ADDRESS + atomic_fetch_add(&space->used, round_up(size + 1, 16));
}

/* *@used is what such records have taken so far. Nothing may follow a part of a record. */
static int frame_dump__write_within(struct frame_dump *dump, struct buf *records, u64 *used,
				    u64 limit)
{
	size_t size = records->len;
	int ret = *used + size > limit ? -EFBIG : buf__flush(records, dump->fd);

	*used = ret ? limit : *used + size;
	dump->written += ret ? 0 : size;
	dump->space->size += ret ? 0 : size;
	if (ret && ret != -EFBIG) {
		dump->size = MAX_DUMP_SIZE;
		dump->code_size = MAX_CODE_SIZE;
	}
	if (dump->size > MAX_DUMP_SIZE / 4 * 3)
		dump->space->is_filling = true;
	buf__exit(records);
	return ret;
}

static int frame_dump__write(struct frame_dump *dump, struct buf *records)
{
	return frame_dump__write_within(dump, records, &dump->size, MAX_DUMP_SIZE);
}

int frame_dump__init(struct frame_dump *dump, struct frame_space *space, pid_t pid)
{
	int fd = memfd_create(FRAME_DUMP_NAME, MFD_CLOEXEC);
	struct buf header = { 0 };
	struct stat st;

	if (fd < 0 || fstat(fd, &st))
		return error__errno();
	*dump = (struct frame_dump){ .space = space, .fd = fd };
	dump->marker = (struct mmap_record){
		.pid = pid,
		.tid = pid,
		.start = frame_space__take(space, 1),
		.size = 1,
		.pgoff = fd,
		.major = major(st.st_dev),
		.minor = minor(st.st_dev),
		.inode = st.st_ino,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
		.cpumode = PERF_RECORD_MISC_USER,
		.path = xasprintf(FRAME_DUMP_FORMAT, space->dso, space->nr_dumps++, pid),
	};
	jitdump__encode_header(MACHINE, pid, LOAD_TIME, &header);
	return frame_dump__write(dump, &header);
}

void frame_dump__exit(struct frame_dump *dump)
{
	if (!dump->space)
		return;
	dump->space->size -= dump->written;
	close(dump->fd);
	free((char *)dump->marker.path);
	u64map__exit(&dump->by_text);
	vec__exit(&dump->starts);
}

/* Returns the start of the new load, or 0. */
static u64 frame_dump__add(struct frame_dump *dump, const struct lang_function *function,
			   const struct line_window *window)
{
	struct jit_load load = { .time = LOAD_TIME,
				 .size = window->nr * LINE_SIZE,
				 .pid = dump->marker.pid };
	jit_line_vec lines = { 0 };
	struct buf records = { 0 };

	if (dump->size >= MAX_DUMP_SIZE)
		return 0;
	load.addr = frame_space__take(dump->space, load.size);
	for (u32 i = 0; function->file && i < window->nr; i++)
		vec__push(&lines, (struct jit_line){ .offset = i * LINE_SIZE,
						     .line = window->first + i,
						     .file = function->file });
	jitdump__encode_lines(&load, &lines, (struct span){ 0 }, &records);
	jitdump__encode_load(&load, dump->starts.nr, function->symbol, (struct span){ 0 },
			     &records);
	vec__exit(&lines);
	return frame_dump__write(dump, &records) ? 0 : load.addr;
}

static u64 hash_text(const char *text)
{
	return text ? hash_bytes(text, strlen(text)) : 0;
}

/* A function that is compiled again and again has the same text each time, and so one load. */
static void frame_dump__find_window(struct frame_dump *dump, const struct lang_function *function,
				    u32 line, struct line_window *window)
{
	u32 low = min(function->first_line, line), high = max(function->last_line, line), index;
	u64 key;

	window->first = low + (line - low) / MAX_WINDOW * MAX_WINDOW;
	window->nr = min(high - window->first, MAX_WINDOW - 1) + 1;
	key = hash_pair(hash_pair(hash_text(function->symbol), hash_text(function->file)),
			id_pair(window->first, window->nr));
	index = u64map__get(&dump->by_text, key);
	if (index != NO_ID) {
		window->start = dump->starts.items[index];
		return;
	}
	window->start = frame_dump__add(dump, function, window);
	if (!window->start)
		return;
	*u64map__slot(&dump->by_text, key) = dump->starts.nr;
	vec__push(&dump->starts, window->start);
}

u64 frame_dump__address(struct frame_dump *dump, const struct lang_function *function, u32 line,
			struct line_window *window)
{
	if (!line || !function->file)
		line = function->first_line;
	if (line - window->first >= window->nr)
		frame_dump__find_window(dump, function, line, window);
	return window->start ? window->start + (u64)(line - window->first) * LINE_SIZE + 1 : 0;
}

u64 frame_dump__add_code(struct frame_dump *dump, const struct jit_code *code)
{
	struct jit_load load = { .time = LOAD_TIME, .size = code->size, .pid = dump->marker.pid };
	u64 *used = code->bytes.size ? &dump->code_size : &dump->size;
	u64 limit = code->bytes.size ? MAX_CODE_SIZE : MAX_DUMP_SIZE, key = jit_code__hash(code);
	u32 index = u64map__get(&dump->by_text, key);
	struct buf records = { 0 };

	if (index != NO_ID)
		return dump->starts.items[index];
	if (*used >= limit)
		return 0;
	load.addr = frame_space__take(dump->space, load.size);
	jit_code__encode(code, &load, dump->starts.nr, &records);
	if (frame_dump__write_within(dump, &records, used, limit))
		return 0;
	*u64map__slot(&dump->by_text, key) = dump->starts.nr;
	vec__push(&dump->starts, load.addr);
	return load.addr;
}
