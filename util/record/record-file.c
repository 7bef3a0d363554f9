// SPDX-License-Identifier: GPL-2.0-only
#include "record/record-file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/str.h"

#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

void record_file__remove(const char *path)
{
	static const char *const kernel_files[] = { "kcore", "kallsyms", "modules" };
	int kcore_dir, fd = open(path, OPEN_DIRECTORY);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!dir) {
		unlink(path);
		return;
	}
	kcore_dir = openat(fd, "kcore_dir", OPEN_DIRECTORY);
	if (kcore_dir >= 0) {
		for (size_t i = 0; i < ARRAY_SIZE(kernel_files); i++)
			unlinkat(kcore_dir, kernel_files[i], 0);
		close(kcore_dir);
		unlinkat(fd, "kcore_dir", AT_REMOVEDIR);
	}
	while ((entry = readdir(dir))) {
		const char *name = entry->d_name;
		u64 number;

		if (!strcmp(name, "data") ||
		    (str__starts(name, "data.") && !str__to_u64(name + 5, &number)))
			unlinkat(fd, name, 0);
	}
	closedir(dir);
	rmdir(path);
}

static bool is_recording_directory(const char *path)
{
	__autofree char *data = xasprintf("%s/data", path);
	struct stat st;

	return !lstat(data, &st) && S_ISREG(st.st_mode);
}

/* Frees the name @path, and loses nothing but the recording before the last. */
static int make_way(const char *path, const struct stat *st, struct error *err)
{
	__autofree char *old = xasprintf("%s.old", path);

	if (S_ISDIR(st->st_mode) && !is_recording_directory(path))
		return error__set(err, -EISDIR,
				  "%s: is a directory, and no recording; name a file with -o",
				  path);
	if (S_ISREG(st->st_mode) && !st->st_size && !unlink(path))
		return 0;
	if (!rename(path, old))
		return 0;
	if (errno == EISDIR || errno == ENOTDIR || errno == ENOTEMPTY || errno == EEXIST) {
		record_file__remove(old);
		if (!rename(path, old))
			return 0;
	}
	return error__set(err, error__errno(),
			  "%s: cannot keep it as %s: %m; choose another output with -o", path, old);
}

static bool is_trusted(const struct stat *st)
{
	return !st->st_uid || st->st_uid == geteuid();
}

static int record_file__create(struct record_file *file, bool directory)
{
	const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;

	if (!directory)
		return open(file->path, flags, 0600);
	if (mkdir(file->path, 0700))
		return -1;
	file->dir_fd = open(file->path, OPEN_DIRECTORY);
	return file->dir_fd < 0 ? -1 : openat(file->dir_fd, "data", flags, 0600);
}

static int record_file__open_path(struct record_file *file, bool directory, struct error *err)
{
	struct stat st;
	bool exists = !lstat(file->path, &st), link = exists && S_ISLNK(st.st_mode);
	char *resolved;
	int ret;

	if (link && (!is_trusted(&st) || stat(file->path, &st)))
		return error__set(
			err, -ELOOP,
			"%s: is a symbolic link that is broken or another user's; remove it",
			file->path);
	if (exists && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode)) {
		if (!is_trusted(&st) || directory || S_ISBLK(st.st_mode))
			return error__set(err, -ENODEV,
					  "%s: is no regular file; choose another output with -o",
					  file->path);
		file->pipe = S_ISFIFO(st.st_mode);
		file->fd = open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		/* A link is kept as .old like any file, but /dev/stdout and its kin must stay. */
		resolved = link && (str__starts(file->path, "/dev/std") ||
				    str__starts(file->path, "/dev/fd/")) ?
				   realpath(file->path, NULL) :
				   NULL;
		if (resolved) {
			free(file->path);
			file->path = resolved;
		}
		ret = exists ? make_way(file->path, &st, err) : 0;
		if (ret)
			return ret;
		file->fd = record_file__create(file, directory);
	}
	if (file->fd < 0)
		return error__set(err, error__errno(),
				  "%s: cannot write: %m; choose another output with -o",
				  file->path);
	return 0;
}

int record_file__open(struct record_file *file, const char *path, bool directory, struct error *err)
{
	int ret = 0;

	*file = (struct record_file){ .path = xstrdup(path), .fd = -1, .dir_fd = -1 };
	if (strcmp(path, "-")) {
		ret = record_file__open_path(file, directory, err);
	} else {
		file->pipe = true;
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
		if (file->fd < 0 || isatty(file->fd))
			ret = error__set(
				err, -EINVAL,
				"standard output is no file or pipe; redirect it, or name a file with -o");
	}
	if (ret)
		record_file__close(file);
	return ret;
}

void record_file__close(struct record_file *file)
{
	if (file->path && file->fd >= 0)
		close(file->fd);
	if (file->path && file->dir_fd >= 0)
		close(file->dir_fd);
	free(file->path);
	*file = (struct record_file){ 0 };
}

int record_file__stamp(struct record_file *file, struct error *err)
{
	struct stat st;
	char *stamped;

	if (lstat(file->path, &st) || (!S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode)))
		return 0;
	for (;; usleep(10000)) {
		struct timespec now;
		struct tm local;
		char date[32];

		clock_gettime(CLOCK_REALTIME, &now);
		strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));
		stamped = xasprintf("%s.%s%02ld", file->path, date, now.tv_nsec / 10000000);
		if (lstat(stamped, &st))
			break;
		free(stamped);
	}
	if (rename(file->path, stamped)) {
		int ret = error__set(err, error__errno(), "%s: cannot rename it to %s: %m",
				     file->path, stamped);

		free(stamped);
		return ret;
	}
	free(file->path);
	file->path = stamped;
	return 0;
}
