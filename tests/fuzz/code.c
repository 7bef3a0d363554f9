// SPDX-License-Identifier: GPL-2.0-only
#include "object/go/go-frames.h"
#include "object/go/go-lines.h"
#include "tests/code-dso.h"
#include "tests/fuzz/targets.h"
#include "unwind/x86-infer.h"

#define MAX_FUNCTIONS 16

/* Flags and the offset of a place, and then code. */
bool fuzz_inferred_frames(struct span input)
{
	struct cursor cur = cursor__make(input.data, input.size, false);
	u8 flags = cursor__u8(&cur), offset = cursor__u8(&cur);
	struct span code = { cur.pos, cursor__left(&cur) };
	const struct x86_stop stop = { .dso = dso__new_code(&code),
				       .offset = offset,
				       .is_return = flags & 1,
				       .end = flags & 2 ? code.size : 0 };
	struct cfi_row row = { 0 };
	bool found = x86_stop__infer_row(&stop, &row);

	x86_stop__may_be_entry(&stop);
	dso__delete(stop.dso);
	return found;
}

/* The memory of a Go program, as one writable segment. Flags are in its last byte. */
bool fuzz_go_table(struct span input)
{
	struct elf_file elf = { .bytes = input,
				.is_64bit = input.size && !(input.data[input.size - 1] & 1) };
	struct source_line lines[4];
	struct go_function function;
	struct go_table table;
	struct go_frame frame;
	bool has_inlined = false;

	vec__push(&elf.segments, (struct elf_segment){ .type = PT_LOAD,
						       .flags = PF_W,
						       .addr = 0x1000,
						       .file_size = input.size });
	go_table__init(&table, &elf);
	for (u64 i = 0; i < MAX_FUNCTIONS && go_table__function_at(&table, i, &function); i++) {
		u64 middle = function.start + (function.end - function.start) / 2;

		has_inlined |= go_table__find_lines(&table, middle, lines, ARRAY_SIZE(lines)) > 1;
		go_table__find_frame(&table, middle, &frame);
	}
	go_table__exit(&table);
	elf_file__exit(&elf);
	return has_inlined;
}
