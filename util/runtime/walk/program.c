// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/walk/program.h"

#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "host/process.h"

#define MAX_SCRIPT_SIZE 16384

int mapped_file__open_in_root(const struct mapped_file *file, u64 *key)
{
	__autofree char *root = process__root_path(file->pid);
	struct mapped_file rooted = *file;
	struct stat st;
	int fd;

	rooted.root = process__is_contained(file->pid) ? root : NULL;
	if (mapped_file__open(&rooted, &fd) == MAPPED_NOWHERE)
		return -EACCES;
	if (fstat(fd, &st)) {
		close(fd);
		return -EACCES;
	}
	*key = hash_pair(hash_pair(st.st_dev, st.st_ino), timespec__ns(&st.st_ctim));
	return fd;
}

int maps_line__open(const struct maps_line *map, pid_t pid, u64 *key)
{
	__autofree char *path = xstrndup(map->path, str__undeleted_length(map->path));
	const struct mapped_file file = { .pid = pid,
					  .start = map->start,
					  .size = map->size,
					  .device = makedev(map->major, map->minor),
					  .inode = map->inode,
					  .path = path };

	return mapped_file__open_in_root(&file, key);
}

/* It changes @text. */
static bool text__has_word(char *text, size_t size, bool (*names)(const char *word))
{
	for (size_t at = 0, length; at < size; at += length + 1) {
		length = strcspn(text + at, " \t\n;&|()'\"=`");
		text[at + length] = '\0';
		if (length && names(text + at))
			return true;
	}
	return false;
}

/* Appends the names of a program's libraries among other words, or else the start of a script. */
static void file__read_words(int fd, struct image *image, struct buf *words)
{
	struct span names = image->copy ? image__section(image, ".dynstr") : (struct span){ 0 };
	ssize_t got;

	buf__add(words, names.data, names.size);
	if (image->copy)
		return;
	got = pread(fd, buf__reserve(words, MAX_SCRIPT_SIZE), MAX_SCRIPT_SIZE, 0);
	if (got > 2 && !memcmp(words->data, "#!", 2))
		words->len = got;
}

bool program__may_start(const char *path, bool (*holds)(const struct image *image),
			bool (*names)(const char *word))
{
	struct buf words = { 0 };
	struct image image;
	struct stat st;
	int fd = file__open_regular(path, &st);
	bool may;

	if (fd < 0)
		return false;
	may = !image__open(&image, fd, path) && holds(&image);
	if (!may) {
		file__read_words(fd, &image, &words);
		may = text__has_word(buf__str(&words), words.len, names);
	}
	buf__exit(&words);
	image__close(&image);
	close(fd);
	return may;
}
