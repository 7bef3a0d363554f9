// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/twins.h"

#include "base/str.h"
#include "object/demangle.h"
#include "object/elf/elf-contents.h"

/* Each is compared with every symbol. */
#define MAX_DESCRIBED 16

enum likeness {
	UNLIKE,
	SAME_LAST_PART, /* gcc gives no more than that for a static function of C++ */
	SAME_NAME,
	SAME_SYMBOL,
};

bool twins__linker_folds(const struct elf_file *elf)
{
	struct cursor comments = elf_file__cursor(elf, elf_file__named_data(elf, ".comment"));

	while (cursor__left(&comments)) {
		const char *comment = cursor__str(&comments);

		if (str__starts(comment, "Linker: ") || str__starts(comment, "mold "))
			return true;
	}
	return elf_file__section(elf, ".note.gnu.gold-version");
}

/* The name as it is shown, without what a compiler adds for a copy or a part, such as ".cold". */
static const char *plain_name(const char *symbol, struct arena *arena)
{
	size_t len = strcspn(symbol, ".@");

	/* Rust's older mangling has dots of its own. */
	if (str__starts(symbol, "_Z"))
		return demangle(symbol, false, arena);
	return demangle(arena__strndup(arena, symbol, len), false, arena);
}

bool twins__differ(const str_vec *symbols, const char *usual)
{
	struct arena arena = { 0 };
	bool differ = false;

	usual = plain_name(usual, &arena);
	vec__for_each(symbol, symbols)
		differ = differ || strcmp(plain_name(*symbol, &arena), usual);
	arena__exit(&arena);
	return differ;
}

int twins__likeness(const char *symbol, const char *described)
{
	struct arena arena = { 0 };
	enum likeness likeness = UNLIKE;
	const char *plain;

	if (!strcmp(symbol, described))
		return SAME_SYMBOL;
	plain = plain_name(symbol, &arena);
	if (!strcmp(plain, plain_name(described, &arena)))
		likeness = SAME_NAME;
	else if (str__ends(plain, arena__printf(&arena, "::%s", described)))
		likeness = SAME_LAST_PART;
	arena__exit(&arena);
	return likeness;
}

/* C libraries define __name or __libc_name, and give it the alias by which users know it. */
static bool is_private_name_of(const char *symbol, const char *usual)
{
	return symbol[0] == '_' && str__ends(symbol, usual) && strlen(symbol) > strlen(usual) &&
	       symbol[strlen(symbol) - strlen(usual) - 1] == '_';
}

/* Returns NULL if none of the @symbols is @described. */
static const char *find_symbol_of(const str_vec *symbols, const char *usual, const char *described)
{
	int best = twins__likeness(usual, described);
	const char *chosen = best ? usual : NULL;

	/* Several may end alike. The twin that a linker keeps is the first. */
	if (best == SAME_LAST_PART)
		best = UNLIKE;
	vec__for_each(symbol, symbols) {
		int likeness = best < SAME_SYMBOL ? twins__likeness(*symbol, described) : UNLIKE;

		if (likeness > best && !is_private_name_of(*symbol, usual)) {
			best = likeness;
			chosen = *symbol;
		}
	}
	return chosen;
}

const char *twins__choose(const str_vec *symbols, const char *usual, const str_vec *described)
{
	const char *chosen = NULL;

	for (size_t i = 0; !chosen && i < min(described->nr, MAX_DESCRIBED); i++)
		chosen = find_symbol_of(symbols, usual, described->items[i]);
	return chosen ?: usual;
}
