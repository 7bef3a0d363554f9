// SPDX-License-Identifier: GPL-2.0-only
#include "builtin/inputs.h"

#include <dirent.h>
#include <glob.h>
#include <unistd.h>

/* A finished slice's name ends with a dot and the time, down to hundredths of a second. */
#define STAMP_DIGITS 16

/* Returns the length of what comes before the stamp, or 0 if @name has none. */
static size_t slice_name__stem(const char *name)
{
	const char *dot = strrchr(name, '.');

	if (!dot || strlen(dot + 1) != STAMP_DIGITS ||
	    strspn(dot + 1, "0123456789") != STAMP_DIGITS)
		return 0;
	return dot - name;
}

/* A directory that has "data" is one recording. */
static bool is_folder_of_slices(const char *path)
{
	__autofree char *header = xasprintf("%s/data", path);
	struct stat st;

	return strcmp(path, "-") && !stat(path, &st) && S_ISDIR(st.st_mode) &&
	       (stat(header, &st) ? errno == ENOENT : S_ISDIR(st.st_mode));
}

bool input__names_a_recording(const char *word)
{
	int fd = file__open_regular(word, NULL);
	u64 magic = 0;
	bool found = fd >= 0 && read(fd, &magic, sizeof(magic)) > 0 &&
		     (magic == PERF_MAGIC || magic == __builtin_bswap64(PERF_MAGIC));

	if (fd >= 0)
		close(fd);
	/* Without a slash, a folder may merely have the name of a command or a symbol. */
	return found || str__starts(str__basename(word), "perf.data") ||
	       slice_name__stem(str__basename(word)) ||
	       (strchr(word, '/') && is_folder_of_slices(word));
}

static int is_slice(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && slice_name__stem(entry->d_name);
}

static int series__add_folder(struct series *series, const char *folder, struct arena *arena,
			      struct error *err)
{
	const char *slash = str__ends(folder, "/") ? "" : "/";
	struct dirent **entries;
	int ret = 0, nr = scandir(folder, &entries, is_slice, alphasort);

	if (nr < 0)
		return error__set(err, error__errno(), "%s: %m; read it as its owner", folder);
	if (!nr)
		ret = error__set(
			err, -ENOENT,
			"%s: it is no recording, and holds no finished slice of --switch-output; name a recording",
			folder);
	for (int i = 0; i < nr && !ret; i++) {
		const char *name = entries[i]->d_name, *first = entries[0]->d_name;
		int stem = (int)slice_name__stem(first);

		if (strlen(name) != strlen(first) || strncmp(name, first, stem))
			ret = error__set(
				err, -EINVAL,
				"%s: it holds the slices of several recordings; name those of one, as in '%s%s%.*s.2*'",
				folder, folder, slash, stem, first);
		vec__push(&series->paths, arena__printf(arena, "%s%s%s", folder, slash, name));
	}
	for (int i = 0; i < nr; i++)
		free(entries[i]);
	free(entries);
	series->may_shrink = true;
	return ret;
}

/* Returns false if @word is to be taken as it is. */
static bool series__add_matches(struct series *series, const char *word, struct arena *arena)
{
	glob_t matches;
	bool found;

	if (!strpbrk(word, "*?[") || !access(word, F_OK))
		return false;
	found = !glob(word, 0, NULL, &matches);
	for (size_t i = 0; found && i < matches.gl_pathc; i++)
		vec__push(&series->paths, arena__strdup(arena, matches.gl_pathv[i]));
	globfree(&matches);
	return found;
}

/* It does not depend on the order of the words. */
static const char *series__make_name(const struct series *series, struct arena *arena)
{
	const char *first = series->paths.items[0];

	vec__for_each(path, &series->paths)
		first = strcmp(*path, first) < 0 ? *path : first;
	return arena__printf(arena, "%s and %zu more", first, series->paths.nr - 1);
}

int inputs__expand(const str_vec *words, struct arena *arena, struct series *series,
		   struct error *err)
{
	vec__for_each(word, words) {
		int ret = 0;

		if (words->nr > 1 && !strcmp(*word, "-"))
			return error__set(
				err, -EINVAL,
				"standard input cannot be read together with other recordings; save it to a file first");
		if (is_folder_of_slices(*word))
			ret = series__add_folder(series, *word, arena, err);
		else if (!series__add_matches(series, *word, arena))
			vec__push(&series->paths, *word);
		if (ret)
			return ret;
	}
	if (series->paths.nr == 1)
		series->name = series->paths.items[0];
	else
		series->name = words->nr == 1 ? words->items[0] : series__make_name(series, arena);
	return 0;
}
