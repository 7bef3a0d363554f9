// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-perf-map.h"

#include <stdio.h>
#include <unistd.h>

#include "base/timeline.h"
#include "format/perf-map.h"
#include "object/locator.h"

#define MAX_RIVALS 16

struct map_dso {
	struct perf_map_source source;
	struct located file;
	struct perf_map map;
	struct timeline timeline;
	const char **names; /* terminated copies, made when asked for */
	struct arena name_arena;
};

static enum dso_status map_dso__open(struct dso *dso, struct located *file)
{
	const struct map_dso *priv = dso->priv;
	const struct perf_map_source *source = &priv->source;
	struct diag *diag = dso->locator->diag;
	int ret;

	if (source->is_live)
		return locator__open_member(dso->locator, source->member, file) ? DSO_OK :
										  DSO_MISSING;
	ret = locator__open_plain(dso->locator, source->member, &dso->id, file);
	if (ret)
		return ret == -ENOENT ? DSO_MISSING : DSO_UNREADABLE;
	if (file->path && !source->any_owner && file->owner && file->owner != geteuid())
		diag__warn(
			diag,
			"%s: not owned by the current user or root, so ignored; -f uses it anyway",
			dso->id.path);
	else if (file->path && file->mtime && file->mtime < source->not_before)
		diag__warn(
			diag,
			"%s: older than process %d, so ignored; an earlier process with that pid left it",
			dso->id.path, source->pid);
	else
		return DSO_OK;
	located__close(file);
	return DSO_MISMATCH;
}

static void map_dso__warn_of_bad_lines(struct dso *dso)
{
	const struct map_dso *priv = dso->priv;
	const struct perf_map *map = &priv->map;

	if (priv->file.bytes.size && !map->entries.nr)
		diag__warn(
			dso->locator->diag,
			"%s: no line is 'START SIZE name' in hexadecimal, so it names nothing; a perf map must be ASCII or UTF-8 text",
			dso->id.path);
	else if (map->nr_bad_lines)
		diag__warn(
			dso->locator->diag,
			"%s: skipped %zu lines that are not 'START SIZE name' in hexadecimal, the first being line %zu",
			dso->id.path, map->nr_bad_lines, map->first_bad_line);
}

static void map_dso__load(struct dso *dso)
{
	struct map_dso *priv = dso->priv;
	struct located file;

	dso->status = map_dso__open(dso, &file);
	if (dso->status != DSO_OK)
		return;
	priv->file = file;
	perf_map__parse(&priv->map, file.bytes);
	vec__for_each(entry, &priv->map.entries)
		timeline__add(&priv->timeline, entry->start, entry->end);
	timeline__index(&priv->timeline);
	priv->names = xcalloc(priv->map.entries.nr, sizeof(*priv->names));
	map_dso__warn_of_bad_lines(dso);
}

static bool map_dso__find_symbol(struct dso *dso, u64 addr, struct symbol *symbol)
{
	struct map_dso *priv = dso->priv;
	u32 next, index = timeline__find(&priv->timeline, addr, NO_ID, &next);
	const struct perf_map_entry *entry;

	if (index == NO_ID)
		return false;
	entry = &priv->map.entries.items[index];
	if (!priv->names[index])
		priv->names[index] =
			arena__strndup(&priv->name_arena, entry->name, entry->name_len);
	*symbol = (struct symbol){ .start = entry->start,
				   .end = entry->end,
				   .name = priv->names[index] };
	return true;
}

/* A map has no times, so the latest of several lines that claim @addr may be the wrong one. */
static bool map_dso__is_doubtful(struct dso *dso, u64 addr)
{
	const struct map_dso *priv = dso->priv;
	const struct perf_map_entry *latest = NULL;
	u32 next, index = NO_ID;

	for (int i = 0; i < MAX_RIVALS &&
			(index = timeline__find(&priv->timeline, addr, index, &next)) != NO_ID;
	     i++) {
		const struct perf_map_entry *entry = &priv->map.entries.items[index];

		if (latest && (entry->name_len != latest->name_len ||
			       memcmp(entry->name, latest->name, entry->name_len)))
			return true;
		latest = entry;
	}
	return false;
}

static enum lang map_dso__lang(const struct dso *dso __maybe_unused)
{
	return LANG_JIT;
}

static const char *map_dso__explain_no_code(struct dso *dso, u64 offset __maybe_unused)
{
	return arena__printf(
		&dso->arena,
		"no code: %s is a perf map, which holds only names; have the runtime write a jitdump",
		dso->name);
}

static size_t map_dso__files(struct dso *dso, struct dso_file files[DSO_MAX_FILES])
{
	const struct map_dso *priv = dso->priv;

	files[0] = (struct dso_file){ .member = priv->source.member, .bytes = priv->file.bytes };
	return priv->file.bytes.size ? 1 : 0;
}

static void map_dso__unload(struct map_dso *priv)
{
	located__close(&priv->file);
	perf_map__exit(&priv->map);
	timeline__exit(&priv->timeline);
	free(priv->names);
	arena__exit(&priv->name_arena);
	*priv = (struct map_dso){ .source = priv->source };
}

static void map_dso__release(struct dso *dso)
{
	map_dso__unload(dso->priv);
	free(dso->priv);
}

void dso_perf_map__refresh(struct dso *dso)
{
	struct map_dso *priv = dso->priv;
	struct span bytes;

	if (!dso->loaded || !bundle__find(dso->locator->bundle, priv->source.member, &bytes) ||
	    (dso->status == DSO_OK && bytes.size == priv->file.bytes.size))
		return;
	map_dso__unload(priv);
	dso->loaded = false;
}

struct dso *dso_perf_map__new(const struct perf_map_source *source, struct locator *locator)
{
	static const struct dso_ops ops = {
		.traits = { .symbols_nest = true, .is_presumed = true },
		.lang = map_dso__lang,
		.load = map_dso__load,
		.find_symbol = map_dso__find_symbol,
		.is_doubtful = map_dso__is_doubtful,
		.explain_no_code = map_dso__explain_no_code,
		.files = map_dso__files,
		.release = map_dso__release,
	};
	struct map_dso *priv = xcalloc(1, sizeof(*priv));
	char path[40];
	struct dso *dso;

	snprintf(path, sizeof(path), PERF_MAP_PATH_FORMAT, source->pid);
	dso = dso__new(&(struct dso_id){ .path = path }, &ops, locator);
	dso->short_name = arena__printf(&dso->arena, "[JIT] tid %d", source->pid);
	dso->priv = priv;
	priv->source = *source;
	priv->source.member = source->member ? arena__strdup(&dso->arena, source->member) : NULL;
	return dso;
}
