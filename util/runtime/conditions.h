/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What decides whether a switch is safe: what a process may do here, and what its program takes.
 * Both the recorder and the guard ask, so this needs only the C library.
 */
#ifndef LIVEPERF_RUNTIME_CONDITIONS_H
#define LIVEPERF_RUNTIME_CONDITIONS_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/*
 * Returns whether a program that starts now could create files in @dir. It takes two checks, since
 * access() tells root that it can in /proc, and a trial counts capabilities that an exec would
 * drop.
 */
static inline bool can_create_files(const char *dir)
{
	char trial[PATH_MAX];
	int fd;

	if (access(dir, W_OK))
		return false;
	fd = open(dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
		snprintf(trial, sizeof(trial), "%s/.liveperf-guard-trial", dir);
		fd = open(trial, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
		/* Another process is making the same trial. */
		if (fd < 0 && errno == EEXIST)
			return true;
		if (fd >= 0)
			unlink(trial);
	}
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* Returns whether the file system of @dir has @size bytes free, or does not say. */
static inline bool has_room(const char *dir, unsigned long long size)
{
	struct statvfs mount;

	return statvfs(dir, &mount) || !mount.f_blocks ||
	       (unsigned long long)mount.f_bavail * mount.f_frsize >= size;
}

/* Returns whether 'ulimit -f' allows a file of @size bytes. */
static inline bool may_write_file_of(unsigned long long size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur >= size;
}

/* Returns whether the file at @path has @text, and false if it cannot be read. */
static inline bool program_file__has(const char *path, const char *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *contents;
	bool found;
	off_t size;

	if (fd < 0)
		return false;
	size = lseek(fd, 0, SEEK_END);
	contents = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (contents == MAP_FAILED)
		return false;
	found = memmem(contents, size, text, strlen(text));
	munmap(contents, size);
	return found;
}

/* Returns whether @path is on a mount where no file can be mapped as code. */
static inline bool is_noexec(const char *path)
{
	struct statvfs mount;

	return !statvfs(path, &mount) && mount.f_flag & ST_NOEXEC;
}

/*
 * Returns whether memory that was writable may get the protection @prot, with PROT_EXEC in it.
 * SELinux and systemd's MemoryDenyWriteExecute forbid that.
 */
static inline bool can_make_code(int prot)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool can = page != MAP_FAILED && !mprotect(page, 1, prot);

	if (page != MAP_FAILED)
		munmap(page, 1);
	return can;
}

#endif
