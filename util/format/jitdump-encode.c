// SPDX-License-Identifier: GPL-2.0-only
/* The few records that we write into a jitdump, or an excerpt of one, in that dump's byte order. */
#include "base/cursor.h"
#include "format/jitdump.h"

#define MOVE_SIZE   64
#define STATUS_SIZE 32

static void add_u32(const struct jitdump *dump, u32 value, struct buf *out)
{
	buf__u32(out, load_u32(&value, dump->swap));
}

static void add_u64(const struct jitdump *dump, u64 value, struct buf *out)
{
	buf__u64(out, load_u64(&value, dump->swap));
}

static void add_prefix(const struct jitdump *dump, u32 type, u32 size, u64 time, struct buf *out)
{
	add_u32(dump, type, out);
	add_u32(dump, size, out);
	add_u64(dump, time, out);
}

void jitdump__encode_move(const struct jitdump *dump, const struct jit_function *function,
			  const struct jit_load *to, struct buf *out)
{
	add_prefix(dump, JIT_CODE_MOVE, MOVE_SIZE, to->time, out);
	add_u32(dump, to->pid, out);
	add_u32(dump, function->tid, out);
	add_u64(dump, to->addr, out);
	add_u64(dump, function->addr, out);
	add_u64(dump, to->addr, out);
	add_u64(dump, to->size, out);
	add_u64(dump, function->index, out);
}

void jitdump__encode_status(const struct jitdump *dump, const struct jitdump_status *status,
			    struct buf *out)
{
	add_prefix(dump, JIT_EXCERPT_STATUS, STATUS_SIZE, status->time, out);
	add_u64(dump, status->size, out);
	add_u32(dump, dump->owner, out);
	add_u32(dump,
		(status->lags ? STATUS_LAGS : 0) |
			(dump->lines_on_time ? STATUS_LINES_ON_TIME : 0) |
			(dump->lines_late ? STATUS_LINES_LATE : 0),
		out);
}

void jitdump__encode_skip(const struct jitdump *dump, u32 size, struct buf *out)
{
	add_prefix(dump, JIT_SKIPPED, size, 0, out);
}

void jitdump__encode_header(u32 machine, u32 pid, u64 time, struct buf *out)
{
	buf__u32(out, JITDUMP_MAGIC);
	buf__u32(out, JITDUMP_VERSION);
	buf__u32(out, JITDUMP_HEADER_SIZE);
	buf__u32(out, machine);
	buf__u32(out, 0);
	buf__u32(out, pid);
	buf__u64(out, time);
	buf__u64(out, 0); /* the flags */
}

static size_t begin_record(u32 type, u64 time, struct buf *out)
{
	size_t start = out->len;

	add_prefix(&(struct jitdump){ 0 }, type, 0, time, out);
	return start;
}

static void end_record(size_t start, struct buf *out)
{
	memcpy(out->data + start + sizeof(u32), &(u32){ out->len - start }, sizeof(u32));
}

void jitdump__encode_lines(const struct jit_load *load, const jit_line_vec *lines,
			   struct span tables, struct buf *out)
{
	size_t start;

	if (!lines->nr)
		return;
	start = begin_record(JIT_CODE_DEBUG_INFO, load->time, out);
	buf__u64(out, load->addr);
	buf__u64(out, lines->nr);
	vec__for_each(line, lines) {
		bool is_same = line > lines->items && line->file == line[-1].file;
		const char *file = is_same ? JITDUMP_SAME_FILE : line->file;

		buf__u64(out, load->addr + line->offset);
		buf__u32(out, line->line);
		buf__u32(out, line->discriminator);
		buf__add(out, file, strlen(file) + 1);
	}
	buf__add(out, tables.data, tables.size);
	end_record(start, out);
}

void jitdump__encode_load(const struct jit_load *load, u64 index, const char *name,
			  struct span code, struct buf *out)
{
	size_t start = begin_record(JIT_CODE_LOAD, load->time, out);

	buf__u32(out, load->pid);
	buf__u32(out, load->pid); /* as the tid */
	buf__u64(out, load->addr);
	buf__u64(out, load->addr);
	buf__u64(out, load->size);
	buf__u64(out, index);
	buf__add(out, name, strlen(name) + 1);
	buf__add(out, code.data, code.size);
	end_record(start, out);
}
