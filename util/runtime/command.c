// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/command.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"
#include "base/str.h"
#include "runtime/vm/search.h"

const char *command__find_program(const char *name, struct arena *arena)
{
	__autofree char *real = NULL;
	const char *path = name;
	str_vec dirs = { 0 };

	str__split(strchr(name, '/') ? "" : getenv("PATH") ?: "", ":", arena, &dirs);
	for (size_t i = 0; i < dirs.nr && (path == name || access(path, X_OK)); i++)
		path = arena__printf(arena, "%s/%s", dirs.items[i], name);
	vec__exit(&dirs);
	real = realpath(path, NULL);
	return real ? arena__strdup(arena, real) : name;
}

/* If @word is a program, appends it to @names, and with it the words of its "#!" line. */
static void add_program_names(const char *word, struct arena *arena, str_vec *names)
{
	const char *program = command__find_program(word, arena);
	char line[256] = "";
	struct stat st;
	int fd;

	if (access(program, X_OK))
		return;
	fd = file__open_regular(program, &st);
	if (fd < 0)
		return;
	vec__push(names, word);
	if (read(fd, line, sizeof(line) - 1) > 2 && str__starts(line, "#!")) {
		*strchrnul(line, '\n') = '\0';
		str__split(line + 2, " \t", arena, names);
	}
	close(fd);
}

static enum runtime runtime_of_word(const char *word, struct arena *arena, const char **program)
{
	enum runtime runtime = NO_RUNTIME;
	str_vec names = { 0 };

	add_program_names(word, arena, &names);
	for (size_t i = 0; i < names.nr && runtime == NO_RUNTIME; i++) {
		runtime = runtime__of_file(names.items[i]);
		if (runtime != NO_RUNTIME)
			*program = command__find_program(names.items[i], arena);
	}
	vec__exit(&names);
	return runtime;
}

/* Appends its arguments, and the words of those that are commands for a shell. */
static void command__list_words(const char *const *command, struct arena *arena, str_vec *words)
{
	for (const char *const *word = command; *word; word++) {
		vec__push(words, *word);
		if (word > command && !fnmatch("-*c", word[-1], 0))
			str__split(*word, " \t\n;&|()'\"", arena, words);
	}
}

enum runtime command__find_runtime(const char *const *command, struct arena *arena,
				   const char **program)
{
	enum runtime runtime = NO_RUNTIME;
	str_vec words = { 0 };

	command__list_words(command, arena, &words);
	*program = "";
	for (size_t i = 0; i < words.nr && runtime == NO_RUNTIME; i++)
		runtime = runtime_of_word(words.items[i], arena, program);
	vec__exit(&words);
	return runtime;
}

bool command__may_start_vm(const char *const *command, struct arena *arena)
{
	str_vec words = { 0 };
	bool may = false;

	command__list_words(command, arena, &words);
	for (size_t i = 0; i < words.nr && !may; i++) {
		const char *program = command__find_program(words.items[i], arena);

		may = !access(program, X_OK) && program__may_start_vm(program);
	}
	vec__exit(&words);
	return may;
}
