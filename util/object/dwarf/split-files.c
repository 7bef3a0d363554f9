// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/split-files.h"

#include "base/str.h"
#include "object/elf/elf-contents.h"

/* How many of the directories above a program may be the one that it was built in. */
#define MAX_ANCESTORS 8

/* A look through several places for one unit. Once it is found, further tries do nothing. */
struct unit_search {
	struct split_files *files;
	const struct skeleton *skeleton;
	char *program; /* its path */
	const char *member;
	struct split_unit *unit;
	struct split_file *from;
};

static void split_file__delete(struct split_file *file)
{
	elf_file__exit(&file->elf);
	located__close(&file->file);
	free(file->member);
	free(file);
}

void split_files__exit(struct split_files *files)
{
	vec__for_each(file, &files->files)
		split_file__delete(*file);
	vec__exit(&files->files);
}

/* Takes over @path, and tries the recording's member if that is NULL. */
static void unit_search__try(struct unit_search *search, char *path)
{
	struct split_files *files = search->files;
	const struct dso_id id = { .root = files->program->root, .path = path };
	struct split_file *file = xcalloc(1, sizeof(*file));
	bool opened = !search->unit &&
		      (path ? !locator__open_plain(files->locator, NULL, &id, &file->file) :
			      locator__open_member(files->locator, search->member, &file->file));

	free(path);
	if (opened && !located__parse_elf(&file->file, &file->elf))
		search->unit = split_unit__new(search->skeleton, &file->elf);
	if (!opened || !search->unit) {
		split_file__delete(file);
		return;
	}
	file->member = xstrdup(search->member);
	vec__push(&files->files, file);
	search->from = file;
}

static void unit_search__try_packages(struct unit_search *search)
{
	const struct build_id *build_id = search->files->build_id;
	const char *program = search->program, *name = str__basename(program);
	char text[BUILD_ID_TEXT];
	__autofree char *member = build_id->size ?
					  xasprintf("dwp/%s", build_id__format(build_id, text)) :
					  xasprintf("dwp/%s", program);

	search->member = member;
	unit_search__try(search, NULL);
	unit_search__try(search, xasprintf("%s.dwp", program));
	unit_search__try(search, xasprintf("%s.debug.dwp", program));
	unit_search__try(search,
			 xasprintf("%.*s.debug/%s.dwp", (int)(name - program), program, name));
	unit_search__try(search, xasprintf(DEBUG_DIR "%s.dwp", program));
	if (build_id->size)
		unit_search__try(search,
				 xasprintf(DEBUG_DIR "/.build-id/%.2s/%s.dwp", text, text + 2));
	search->member = NULL;
}

/* Supposes that the build ran in the directory which is the first @len bytes of @top. */
static void unit_search__try_below(struct unit_search *search, const char *top, int len)
{
	const char *name = search->skeleton->name, *dir = search->skeleton->dir;

	if (name[0] == '/')
		return;
	if (dir && dir[0] != '/' && strcmp(dir, "."))
		unit_search__try(search, xasprintf("%.*s%s/%s", len, top, dir, name));
	unit_search__try(search, xasprintf("%.*s%s", len, top, name));
}

static void unit_search__try_objects(struct unit_search *search)
{
	const char *name = search->skeleton->name, *dir = search->skeleton->dir;
	const char *program = search->program;
	__autofree char *member = xasprintf("dwo/%016" PRIx64, search->skeleton->id);
	int dir_len = str__basename(program) - program, left = MAX_ANCESTORS;

	search->member = member;
	unit_search__try(search, NULL);
	if (name[0] == '/')
		unit_search__try(search, xstrdup(name));
	else if (dir && dir[0] == '/')
		unit_search__try(search, xasprintf("%s/%s", dir, name));
	for (int len = dir_len; len && left; len--) {
		if (program[len - 1] != '/')
			continue;
		unit_search__try_below(search, program, len);
		left--;
	}
	unit_search__try(search, xasprintf("%.*s%s", dir_len, program, str__basename(name)));
	unit_search__try_below(search, "", 0);
	search->member = NULL;
}

struct split_unit *split_files__open_unit(struct split_files *files,
					  const struct skeleton *skeleton,
					  const struct split_file **from)
{
	const char *path = files->program->path;
	struct unit_search search = { .files = files,
				      .skeleton = skeleton,
				      .program = xstrndup(path, str__undeleted_length(path)),
				      .from = files->package };

	if (files->package) {
		search.unit = split_unit__new(skeleton, &files->package->elf);
	} else {
		unit_search__try_packages(&search);
		files->package = search.from;
	}
	if (!search.unit)
		unit_search__try_objects(&search);
	if (!search.unit && !files->has_warned) {
		files->has_warned = true;
		diag__warn(
			files->locator->diag,
			"%s: some inlined functions are missing, because the split DWARF of this build was not found; put its .dwp or .dwo files beside it",
			search.program);
	}
	free(search.program);
	*from = search.unit ? search.from : NULL;
	return search.unit;
}

bool split_files__are_in_bundle(const struct split_files *files)
{
	vec__for_each(file, &files->files) {
		if (!(*file)->file.path)
			return true;
	}
	return false;
}

size_t split_files__weight(const struct split_files *files)
{
	size_t weight = 0;

	vec__for_each(file, &files->files)
		weight += located__weight(&(*file)->file) + elf_file__weight(&(*file)->elf);
	return weight;
}
