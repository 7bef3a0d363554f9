// SPDX-License-Identifier: GPL-2.0-only
#include "format/kallsyms.h"

#include "base/cursor.h"
#include "base/str.h"

#define KERNEL_PAGE_SIZE 4096

/* Parses eight digits at once, because a large kernel has 300,000 addresses. */
static inline bool parse_hex8(u64 word, u32 *value)
{
	const u64 ones = UINT64_C(0x0101010101010101);
	u64 letters = word >> 6 & ones;

	if ((word & ones * 0x80) || ((word >> 4 & ones) | letters) != ones)
		return false;
	word = (word & ones * 15) + letters * 9;
	word = (word | word >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = word | word >> 16;
	return true;
}

/* The first eight digits of the last address, which nearly every line repeats, and their value. */
struct upper_half {
	u64 digits;
	u32 value;
};

static inline bool parse_hex16(const u8 *text, struct upper_half *upper, u64 *addr)
{
	u64 digits = load_u64(text, !HOST_BIG_ENDIAN);
	u32 lower;

	if (unlikely(digits != upper->digits) && !parse_hex8(digits, &upper->value))
		return false;
	upper->digits = digits;
	if (!parse_hex8(load_u64(text + 8, !HOST_BIG_ENDIAN), &lower))
		return false;
	*addr = (u64)upper->value << 32 | lower;
	return true;
}

void kallsyms__parse(struct kallsyms *kallsyms, struct span text)
{
	struct upper_half upper = { .digits = load_u64("00000000", false) };
	const u8 *pos = text.data, *end;

	kallsyms->text = text;
	if (!text.size)
		return;
	vec__reserve(&kallsyms->symbols, text.size / 32);
	for (end = pos + text.size; pos < end;) {
		u64 addr = 0;

		if (end - pos > 16 && pos[16] == ' ' && parse_hex16(pos, &upper, &addr)) {
			pos += 16;
		} else {
			for (addr = 0; pos < end && hex_digit(*pos) >= 0; pos++)
				addr = addr << 4 | hex_digit(*pos);
		}
		if (addr && end - pos > 3 && pos[0] == ' ' && pos[2] == ' ' && pos[3] != '$') {
			u8 type = pos[1] | 0x20;

			if (type == 't' || type == 'w' || type == 'd' || type == 'b')
				vec__push(&kallsyms->symbols,
					  (struct keyed){ addr, pos + 1 - text.data });
		}
		pos = memchr(pos, '\n', end - pos);
		pos = pos ? pos + 1 : end;
	}
	keyed__sort(kallsyms->symbols.items, kallsyms->symbols.nr);
}

void kallsyms__exit(struct kallsyms *kallsyms)
{
	vec__exit(&kallsyms->symbols);
}

static struct kallsyms_symbol kallsyms__symbol(const struct kallsyms *kallsyms, size_t index)
{
	const char *line = (const char *)kallsyms->text.data + kallsyms->symbols.items[index].value;
	const char *end = (const char *)kallsyms->text.data + kallsyms->text.size, *pos = line + 2;
	struct kallsyms_symbol symbol = { .start = kallsyms->symbols.items[index].key,
					  .type = *line,
					  .name = pos };

	while (pos < end && (u8)*pos > ' ')
		pos++;
	symbol.name_len = pos - symbol.name;
	while (pos < end && (*pos == ' ' || *pos == '\t'))
		pos++;
	if (pos < end && *pos == '[') {
		for (symbol.module = ++pos; pos < end && *pos != ']' && *pos != '\n';)
			pos++;
		symbol.module_len = pos - symbol.module;
	}
	return symbol;
}

bool kallsyms__find(const struct kallsyms *kallsyms, u64 addr, struct kallsyms_symbol *symbol)
{
	size_t next = vec__count_at_most(&kallsyms->symbols, key, addr);

	if (!next)
		return false;
	/* Of several at one address, perf shows the last that the kernel lists. */
	*symbol = kallsyms__symbol(kallsyms, next - 1);
	symbol->end = round_up(symbol->start, KERNEL_PAGE_SIZE) + KERNEL_PAGE_SIZE;
	if (next < kallsyms->symbols.nr) {
		struct kallsyms_symbol after = kallsyms__symbol(kallsyms, next);

		if (symbol->module || !after.module || after.start < symbol->end)
			symbol->end = after.start;
	}
	return addr < symbol->end;
}

u64 kallsyms__address(const struct kallsyms *kallsyms, const char *name)
{
	size_t len = strlen(name);

	for (size_t i = 0; i < kallsyms->symbols.nr; i++) {
		struct kallsyms_symbol symbol = kallsyms__symbol(kallsyms, i);

		if (!symbol.module && symbol.name_len == len && !memcmp(symbol.name, name, len))
			return symbol.start;
	}
	return 0;
}
