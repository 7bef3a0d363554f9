// SPDX-License-Identifier: GPL-2.0-only
/* perf buildid-cache: add files to the build-id cache, list them and remove them. */
#include <stdio.h>
#include <unistd.h>

#include "base/str.h"
#include "builtin/builtin.h"
#include "object/buildid-cache.h"
#include "object/elf/elf-file.h"
#include "object/locator.h"

struct command {
	struct buildid_cache cache;
	struct diag diag;
	struct arena arena;
};

static int read_id(const char *path, struct build_id *id)
{
	int ret = build_id__read(NULL, path, id);

	if (ret == -ENOEXEC)
		return builtin__fail("%s: not an ELF file", path);
	if (ret == -ENODATA)
		return builtin__fail("%s: has no build-id; link it with --build-id", path);
	return ret ? builtin__fail("%s: %s", path,
				   ret == -ENODEV ? "not a regular file" : strerror(-ret)) :
		     0;
}

static void say(struct command *command, const char *verb, const struct build_id *id,
		const char *path)
{
	char text[BUILD_ID_TEXT];

	diag__debug(&command->diag, "%s %s %s: Ok", verb, build_id__format(id, text), path);
}

static int add_debug_file(struct command *command, const char *path, struct error *err)
{
	struct dso_id id = { .path = path };
	struct located binary, debug = { 0 };
	struct elf_file elf = { 0 };
	struct locator locator;
	int ret = 0;

	locator__init(&locator, &command->diag);
	if (locator__open_elf(&locator, &id, &binary) == DSO_OK &&
	    !elf_file__init(&elf, binary.bytes) && locator__open_debug(&locator, &id, &elf, &debug))
		ret = buildid_cache__add_debug(&command->cache, path, &elf.build_id, debug.bytes,
					       err);
	elf_file__exit(&elf);
	located__close(&debug);
	located__close(&binary);
	locator__exit(&locator);
	return ret;
}

static int add(struct command *command, const char *path)
{
	struct build_id id;
	struct error err;

	if (read_id(path, &id))
		return 1;
	if (buildid_cache__add(&command->cache, NULL, path, &id, &err) ||
	    add_debug_file(command, path, &err))
		return builtin__fail("%s", err.text);
	say(command, "Adding", &id, path);
	return 0;
}

static int remove_id(struct command *command, const struct build_id *id, const char *path)
{
	int ret = buildid_cache__remove(&command->cache, id);

	if (ret == -ENOENT)
		return builtin__fail("%s: not in the build-id cache; -l lists what is", path);
	if (ret)
		return builtin__fail("%s: cannot remove it from %s: %s", path, command->cache.dir,
				     strerror(-ret));
	say(command, "Removing", id, path);
	return 0;
}

static int remove_file(struct command *command, const char *path)
{
	struct build_id id;
	int ret = read_id(path, &id);

	if (ret)
		return ret;
	return remove_id(command, &id, path);
}

static int update(struct command *command, const char *path)
{
	struct build_id id;

	if (read_id(path, &id))
		return 1;
	buildid_cache__remove(&command->cache, &id);
	return add(command, path);
}

/* Every build of @path, or everything if it is NULL. */
static int purge(struct command *command, const char *path)
{
	buildid_cache_entries entries = { 0 };
	int status = 0;

	buildid_cache__list(&command->cache, &command->arena, &entries);
	vec__for_each(entry, &entries) {
		if (!path || !strcmp(entry->path, path))
			status |= remove_id(command, &entry->id, entry->path);
	}
	vec__exit(&entries);
	return status;
}

static int list(struct command *command)
{
	buildid_cache_entries entries = { 0 };
	char text[BUILD_ID_TEXT];
	struct buf out = { 0 };
	int ret;

	buildid_cache__list(&command->cache, &command->arena, &entries);
	vec__for_each(entry, &entries) {
		buf__printf(&out, "%s ", build_id__format(&entry->id, text));
		buf__add_printable(&out, entry->path, strlen(entry->path));
		buf__putc(&out, '\n');
	}
	ret = buf__flush(&out, STDOUT_FILENO);
	buf__exit(&out);
	vec__exit(&entries);
	return ret ? builtin__fail("cannot write the list: %s", strerror(-ret)) : 0;
}

/* The cache knows a file by its real path, also after it has been deleted. */
static char *absolute_path(const char *name)
{
	char *real = realpath(name, NULL);
	__autofree char *dir_name = NULL, *dir = NULL;

	if (real || name[0] == '[')
		return real ?: xstrdup(name);
	dir_name = xasprintf("%.*s.", (int)(str__basename(name) - name), name);
	dir = realpath(dir_name, NULL);
	return dir ? xasprintf("%s/%s", dir[1] ? dir : "", str__basename(name)) : xstrdup(name);
}

static int for_each_file(struct command *command, const char *names,
			 int (*act)(struct command *, const char *))
{
	str_vec files = { 0 };
	int status = 0;

	str__split(names ?: "", ",", &command->arena, &files);
	vec__for_each(name, &files) {
		__autofree char *path = absolute_path(*name);

		status |= act(command, path);
	}
	vec__exit(&files);
	return status;
}

int cmd_buildid_cache(int argc, const char **argv)
{
	const char *to_add = NULL, *to_remove = NULL, *to_update = NULL, *to_purge = NULL;
	bool purge_all = false, show = false;
	struct command command = { 0 };
	int verbose = 0, status = 0;
	const struct option options[] = {
		OPT_STRING('a', "add", &to_add, "file list", "add the files"),
		OPT_STRING('r', "remove", &to_remove, "file list",
			   "remove the present builds of the files"),
		OPT_STRING('u', "update", &to_update, "file list",
			   "replace the cached copies of the files"),
		OPT_STRING('p', "purge", &to_purge, "file list", "remove every build of the files"),
		OPT_BOOL('P', "purge-all", &purge_all, "remove everything"),
		OPT_BOOL('l', "list", &show, "list what is cached"),
		OPT_COUNT('v', "verbose", &verbose, "say what is done"),
		OPT_END(),
	};

	if (builtin__parse_options(options, "buildid-cache [<options>]", 0, argc, argv) ||
	    !(to_add || to_remove || to_update || to_purge || purge_all || show)) {
		builtin__fail(
			"say what to do with -a, -r, -u, -p, -P or -l; separate files with commas");
		return EXIT_USAGE;
	}
	builtin__diag_init(&command.diag);
	command.diag.verbose = verbose;
	buildid_cache__init(&command.cache, NULL);
	/* The limit is for what is added unasked. */
	command.cache.budget = UINT64_MAX;

	status |= for_each_file(&command, to_add, add);
	status |= for_each_file(&command, to_remove, remove_file);
	status |= for_each_file(&command, to_purge, purge);
	if (purge_all)
		status |= purge(&command, NULL);
	status |= for_each_file(&command, to_update, update);
	if (show)
		status |= list(&command);

	buildid_cache__exit(&command.cache);
	arena__exit(&command.arena);
	diag__exit(&command.diag);
	return status;
}
