// SPDX-License-Identifier: GPL-2.0-only
#include "record/debug-downloads.h"

#include "object/buildid-cache.h"
#include "object/elf/elf-file.h"
#include "object/locator.h"

static void debug_downloads__list(struct debug_downloads *downloads, struct span key,
				  const struct build_id *id)
{
	if (strpool__intern(&downloads->paths, key.data, key.size) == downloads->ids.nr)
		vec__push(&downloads->ids, *id);
}

/* A file that is still in use is listed again by the next slice. */
static void debug_downloads__forget_older_half(struct debug_downloads *downloads)
{
	struct debug_downloads all = *downloads;

	*downloads = (struct debug_downloads){ .urls = all.urls, .diag = all.diag };
	for (size_t i = all.ids.nr / 2; i < all.ids.nr; i++)
		debug_downloads__list(downloads, all.paths.strings.items[i], &all.ids.items[i]);
	strpool__exit(&all.paths);
	vec__exit(&all.ids);
	diag__note(
		downloads->diag,
		"--debuginfod: more than %d builds were sampled, so only the latest get their debug files; give report --debuginfod for the others",
		MAX_DEBUG_DOWNLOADS);
}

void debug_downloads__add(struct debug_downloads *downloads, const char *urls, struct diag *diag,
			  const char *path, const struct build_id *id)
{
	struct buf key = { 0 };

	downloads->urls = urls;
	downloads->diag = diag;
	buf__add(&key, path, strlen(path) + 1);
	buf__add(&key, id->data, id->size);
	if (id->size)
		debug_downloads__list(downloads, buf__span(&key), id);
	if (downloads->ids.nr > MAX_DEBUG_DOWNLOADS)
		debug_downloads__forget_older_half(downloads);
	buf__exit(&key);
}

/* Looks on this machine first, and only then at the servers. */
static bool debug_downloads__find(const struct debug_downloads *downloads, struct locator *locator,
				  const struct dso_id *id, const struct elf_file *elf,
				  struct located *debug)
{
	if (elf_file__section(elf, ".debug_info") || locator__open_debug(locator, id, elf, debug))
		return false;
	locator->debuginfod = downloads->urls;
	if (locator__open_debug(locator, id, elf, debug))
		return true;
	if (id->path[0] == '/')
		diag__note(downloads->diag, "%s: no server gave a debug file for it", id->path);
	return false;
}

static void debug_downloads__fetch(const struct debug_downloads *downloads, struct locator *locator,
				   struct buildid_cache *cache, const struct dso_id *id)
{
	struct located program = { 0 }, debug = { 0 };
	struct elf_file elf = { 0 };
	struct error err;

	locator->debuginfod = NULL;
	if (locator__open_elf(locator, id, &program) == DSO_OK &&
	    !located__parse_elf(&program, &elf) &&
	    debug_downloads__find(downloads, locator, id, &elf, &debug) &&
	    file_copy__fetch(debug.copy, debug.bytes).size &&
	    buildid_cache__add_debug(cache, id->path, &id->build_id, debug.bytes, &err))
		diag__warn(downloads->diag, "%s", err.text);
	elf_file__exit(&elf);
	located__close(&debug);
	located__close(&program);
}

void debug_downloads__finish(struct debug_downloads *downloads)
{
	struct buildid_cache cache;
	struct locator locator;

	buildid_cache__init(&cache, NULL);
	locator__init(&locator, downloads->diag);
	locator.buildid_dir = cache.dir;
	locator.live = true;
	for (u32 i = 0; cache.dir && i < downloads->ids.nr; i++)
		debug_downloads__fetch(downloads, &locator, &cache,
				       &(struct dso_id){ .path = strpool__str(&downloads->paths, i),
							 .build_id = downloads->ids.items[i] });
	locator__exit(&locator);
	buildid_cache__exit(&cache);
	strpool__exit(&downloads->paths);
	vec__exit(&downloads->ids);
}
