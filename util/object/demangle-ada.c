// SPDX-License-Identifier: GPL-2.0-only
#include "object/demangle-ada.h"

#include "base/str.h"
#include "object/demangle.h"
#include "object/dso/dso-elf.h"

/* Of a subprogram that is a unit by itself, such as the main one. */
#define UNIT_PREFIX "_ada_"

#define LARGE_NAMES_SIZE (1 << 20)

void ada_survey__exit(struct ada_survey *survey)
{
	u64map__exit(&survey->units);
}

/* Returns the length of the outermost unit's name, or @len if there is no other. */
static size_t unit_length(const char *name, size_t len)
{
	const char *separator = memmem(name, len, "__", 2);

	return separator ? (size_t)(separator - name) : len;
}

/* The binder gives a program a checksum for each unit's specification and body: "shapesS". */
static void ada_survey__note(void *ctx, const char *name)
{
	const char *unit = str__after(name, UNIT_PREFIX);
	struct ada_survey *survey = ctx;
	size_t len = strlen(name);

	survey->is_gnat |= unit || str__starts(name, "__gnat_") || !strcmp(name, "adainit");
	survey->lists_units |= !strcmp(name, "systemS");
	if (unit)
		u64map__add(&survey->units, hash_bytes(unit, unit_length(unit, strlen(unit))));
	else if (len > 1 && (name[len - 1] == 'S' || name[len - 1] == 'B'))
		u64map__add(&survey->units, hash_bytes(name, unit_length(name, len - 1)));
}

/* A large file is spared the survey unless it raises an exception somewhere, as large Ada code
 * does. */
static bool is_worth_surveying(struct dso *dso)
{
	size_t names_size;

	return dso_elf__mentions(dso, "__gnat_raise_exception", &names_size) ||
	       names_size < LARGE_NAMES_SIZE;
}

/* Every program has the unit System. A library lists none, so its C is not told from its Ada. */
static bool ada_survey__knows(struct ada_survey *survey, struct dso *dso, const char *name)
{
	size_t len = unit_length(name, strlen(name));

	if (name[0] < 'a' || name[0] > 'z' || !name[len])
		return false;
	if (!survey->is_done && is_worth_surveying(dso))
		dso_elf__list_symbols(dso, ada_survey__note, survey);
	survey->is_done = true;
	return survey->is_gnat && (!survey->lists_units ||
				   u64map__get(&survey->units, hash_bytes(name, len)) != NO_ID);
}

const char *ada_survey__demangle(struct ada_survey *survey, struct dso *dso, const char *name,
				 struct arena *arena)
{
	if (!str__starts(name, UNIT_PREFIX) && !ada_survey__knows(survey, dso, name))
		return name;
	return demangle_ada(name, arena);
}
