// SPDX-License-Identifier: GPL-2.0-only
#include "object/x86/x86-sweep.h"

#include "base/sort.h"
#include "object/x86/x86-effect.h"

/* A file with CFI has only scraps of code without, which are not worth much reading. */
#define CHUNK_SIZE_WITH_CFI    (1 << 14)
#define CHUNK_SIZE_WITHOUT_CFI (1 << 19)
/* Code that has CFI throughout is rarely twenty times as large as that. */
#define MAX_CODE_PER_CFI 50

struct reader {
	struct span code;
	u8 *is_called; /* for each byte */
	size_t next_called;
};

/* What is known of the function in hand. */
struct body {
	size_t start, end;
	size_t reach; /* of its jumps */
	bool has_switch, may_have_ended, ends_in_call;
};

void x86_sweep__exit(struct x86_sweep *sweep)
{
	vec__for_each(chunk, &sweep->chunks)
		vec__exit(&chunk->functions);
	vec__exit(&sweep->chunks);
}

size_t x86_sweep__weight(const struct x86_sweep *sweep)
{
	size_t weight = 0;

	vec__for_each(chunk, &sweep->chunks)
		weight += vec__weight(&chunk->functions);
	return weight;
}

/* A byte that starts no instruction is data, which execution does not get past. */
static struct x86_effect reader__effect(const struct reader *reader, size_t offset)
{
	struct span rest = { reader->code.data + offset, reader->code.size - offset };
	struct x86_effect effect;

	if (x86_effect__read(&effect, rest))
		return effect;
	return (struct x86_effect){ .action = X86_TRAP, .length = 1 };
}

/* Code whose address is taken counts as called. */
static void reader__find_calls(struct reader *reader)
{
	for (size_t offset = 0; offset < reader->code.size;) {
		struct x86_effect effect = reader__effect(reader, offset);

		offset += effect.length;
		if ((effect.action == X86_CALL || effect.action == X86_TAKE_ADDRESS) &&
		    effect.amount && offset + effect.amount < reader->code.size)
			reader->is_called[offset + effect.amount] = true;
	}
}

/* A jump past the start of another function is a call in place of a return. */
static bool reader__stays_in_function(struct reader *reader, size_t offset, size_t target)
{
	reader->next_called = max(reader->next_called, offset);
	while (reader->next_called < reader->code.size && !reader->is_called[reader->next_called])
		reader->next_called++;
	return target < reader->next_called;
}

/*
 * Most functions start by taking stack. That tells them from the cases of a switch, which are
 * reached through a table, and from a loop after a call, which is aligned as they are.
 */
static bool body__ends_before(const struct body *body, size_t offset,
			      const struct x86_effect *effect)
{
	if (offset <= body->reach)
		return false;
	if (body->may_have_ended && !body->has_switch)
		return true;
	return (body->may_have_ended || (body->ends_in_call && offset > body->end)) &&
	       x86_effect__takes_stack(effect);
}

static void body__take(struct body *body, struct reader *reader, size_t offset,
		       const struct x86_effect *effect)
{
	size_t target = offset + effect->length + effect->amount;

	body->end = offset + effect->length;
	body->may_have_ended = effect->action > X86_BRANCH;
	body->ends_in_call = effect->action == X86_CALL;
	body->has_switch |= effect->action == X86_COMPUTED_JUMP;
	if ((effect->action == X86_BRANCH || effect->action == X86_JUMP) &&
	    reader__stays_in_function(reader, body->end, target))
		body->reach = max(body->reach, target);
}

static void chunk__add(struct swept_chunk *chunk, u64 addr, const struct body *body)
{
	struct range function = { addr + body->start, addr + body->end };

	if (body->start < body->end && function.end > chunk->addr &&
	    function.start < chunk->addr + chunk->size)
		vec__push(&chunk->functions, function);
}

/* @code is at @addr. */
static void chunk__sweep(struct swept_chunk *chunk, u64 addr, struct span code)
{
	struct reader reader = { .code = code, .is_called = xcalloc(code.size + 1, 1) };
	struct body body = { .may_have_ended = true };
	struct x86_effect effect;

	reader__find_calls(&reader);
	for (size_t offset = 0; offset < code.size; offset += effect.length) {
		effect = reader__effect(&reader, offset);
		if (!reader.is_called[offset] && effect.is_padding &&
		    (body.may_have_ended || body.ends_in_call))
			continue;
		if (reader.is_called[offset] || body__ends_before(&body, offset, &effect)) {
			chunk__add(chunk, addr, &body);
			body = (struct body){ .start = offset };
		}
		body__take(&body, &reader, offset, &effect);
	}
	chunk__add(chunk, addr, &body);
	free(reader.is_called);
}

/* Finds the section of code that has @addr, or without sections the segment. */
static bool elf_file__find_code(const struct elf_file *elf, u64 addr, struct range *code)
{
	vec__for_each(section, &elf->sections) {
		if (section->flags & SHF_ALLOC && addr - section->addr < section->raw.size) {
			*code = range__from(section->addr, section->raw.size);
			return section->flags & SHF_EXECINSTR;
		}
	}
	vec__for_each(segment, &elf->segments) {
		if (segment->type == PT_LOAD && addr - segment->addr < segment->file_size) {
			*code = range__from(segment->addr, segment->file_size);
			return segment->flags & PF_X;
		}
	}
	return false;
}

static const struct swept_chunk *x86_sweep__chunk(struct x86_sweep *sweep,
						  const struct elf_file *elf, u64 addr)
{
	const struct elf_section *cfi = elf_file__section(elf, ".eh_frame");
	u64 size = CHUNK_SIZE_WITHOUT_CFI, start, first;
	struct swept_chunk *chunk;
	struct range code;

	if (elf->machine != EM_X86_64 || !elf_file__find_code(elf, addr, &code))
		return NULL;
	if (cfi && (code.end - code.start) / MAX_CODE_PER_CFI < cfi->size)
		size = CHUNK_SIZE_WITH_CFI;
	start = addr - (addr - code.start) % size;
	vec__for_each(known, &sweep->chunks) {
		if (known->addr == start)
			return known;
	}
	chunk = vec__add(&sweep->chunks);
	*chunk = (struct swept_chunk){ .addr = start, .size = size };
	/* With as much on either side, for the calls into it and the functions that reach out. */
	first = start - min(start - code.start, size);
	chunk__sweep(
		chunk, first,
		elf_file__bytes_at(elf, first, min(code.end - first, start - first + 2 * size)));
	return chunk;
}

bool x86_sweep__find(struct x86_sweep *sweep, const struct elf_file *elf, u64 addr,
		     struct range *function)
{
	const struct swept_chunk *chunk = x86_sweep__chunk(sweep, elf, addr);
	size_t nr = chunk ? vec__count_at_most(&chunk->functions, start, addr) : 0;

	if (nr)
		*function = chunk->functions.items[nr - 1];
	return nr && addr < function->end;
}
