// SPDX-License-Identifier: GPL-2.0-only
#include "base/rooted.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/str.h"

#define MAX_LINKS  40
#define MAX_DEPTH  256
#define DIR_FLAGS  (O_PATH | O_DIRECTORY | O_CLOEXEC)
#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

/*
 * A walk resolves a path one name at a time, for kernels without openat2() and to see who owns the
 * links on the way. It keeps every
 * directory on the way open, and ".." returns to the one before. It never asks the kernel for a
 * parent, because a directory that was moved out of the root has its parent outside.
 */
struct walk {
	int dirs[MAX_DEPTH]; /* the first is the root, which the caller owns */
	unsigned int depth, links;
	char *path; /* owns what ->rest points into */
	char *rest;
	bool guarded;
	uid_t stranger; /* who owns the links so far that are not root's or ours; 0 if none is */
};

static bool is_trusted(uid_t user)
{
	return !user || user == geteuid();
}

static int walk__dir(const struct walk *walk)
{
	return walk->dirs[walk->depth];
}

static int walk__enter(struct walk *walk, const char *name)
{
	int dir;

	if (walk->depth + 1 == MAX_DEPTH)
		return -ENAMETOOLONG;
	dir = openat(walk__dir(walk), name, DIR_FLAGS | O_NOFOLLOW);
	if (dir < 0)
		return error__errno();
	walk->dirs[++walk->depth] = dir;
	return 0;
}

static void walk__return_to(struct walk *walk, unsigned int depth)
{
	while (walk->depth > depth)
		close(walk->dirs[walk->depth--]);
}

/* The owner and the target are those of one link, even while it is being replaced. */
static ssize_t read_link(int dir, const char *name, char target[PATH_MAX], struct stat *st)
{
	int link = openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	ssize_t len;

	if (link < 0)
		return error__errno();
	len = fstat(link, st) ? -1 : readlinkat(link, "", target, PATH_MAX);
	if (len <= 0)
		len = error__errno();
	close(link);
	return len;
}

/* Puts the target of the link @name in front of what is left of the path. */
static int walk__follow(struct walk *walk, const char *name)
{
	char target[PATH_MAX], *path;
	struct stat st = { 0 };
	ssize_t len = read_link(walk__dir(walk), name, target, &st);

	if (len < 0)
		return len;
	if (walk->guarded && !is_trusted(st.st_uid)) {
		if (walk->stranger && walk->stranger != st.st_uid)
			return -EMLINK;
		walk->stranger = st.st_uid;
	}
	if (++walk->links > MAX_LINKS)
		return -ELOOP;
	path = xasprintf("%.*s%s%s", (int)len, target, walk->rest ? "/" : "", walk->rest ?: "");
	free(walk->path);
	walk->path = walk->rest = path;
	if (target[0] == '/')
		walk__return_to(walk, 0);
	return 0;
}

static int walk__open(const struct walk *walk, const char *name, int flags)
{
	int fd = openat(walk__dir(walk), name, flags | O_NOFOLLOW);
	struct stat st;

	if (fd < 0)
		return error__errno();
	if (!walk->stranger || (!fstat(fd, &st) && st.st_uid == walk->stranger))
		return fd;
	close(fd);
	return -EMLINK;
}

static int walk__run(struct walk *walk, int flags)
{
	for (const char *name; (name = strsep(&walk->rest, "/"));) {
		struct stat st;
		int ret;

		if (!*name || !strcmp(name, "."))
			continue;
		if (!strcmp(name, "..")) {
			walk__return_to(walk, walk->depth ? walk->depth - 1 : 0);
			continue;
		}
		if (fstatat(walk__dir(walk), name, &st, AT_SYMLINK_NOFOLLOW))
			return error__errno();
		if (S_ISLNK(st.st_mode))
			ret = walk__follow(walk, name);
		else if (walk->rest)
			ret = walk__enter(walk, name);
		else
			return walk__open(walk, name, flags);
		if (ret)
			return ret;
	}
	return walk__open(walk, ".", flags);
}

static int open_by_walk(int root, const char *path, int flags, bool guarded)
{
	struct walk walk = { .dirs = { root }, .guarded = guarded };
	int fd;

	if (!*path)
		return -ENOENT;
	walk.path = walk.rest = xstrdup(path);
	fd = walk__run(&walk, flags);
	walk__return_to(&walk, 0);
	free(walk.path);
	return fd;
}

static int open_in_root(int root, const char *path, int flags, bool guarded)
{
	struct open_how how = { .flags = flags,
				.resolve = RESOLVE_IN_ROOT | (guarded ? RESOLVE_NO_SYMLINKS :
									RESOLVE_NO_MAGICLINKS) };
	int fd = syscall(SYS_openat2, root, path, &how, sizeof(how));

	if (fd >= 0)
		return fd;
	/*
	 * Kernels before 5.6 say ENOSYS, and seccomp filters say that or EPERM. EAGAIN means that
	 * the path has a ".." and that something, anywhere on the machine, was being renamed.
	 */
	if (errno == ENOSYS || errno == EPERM || errno == EAGAIN || (errno == ELOOP && guarded))
		return open_by_walk(root, path, flags, guarded);
	return error__errno();
}

/* Returns @fd if it is that of a regular file. Otherwise closes it and returns a negative errno. */
static int keep_if_regular(int fd, struct stat *st)
{
	int ret;

	if (fd < 0)
		return fd;
	if (fstat(fd, st))
		ret = error__errno();
	else if (S_ISREG(st->st_mode))
		return fd;
	else
		ret = S_ISDIR(st->st_mode) ? -EISDIR : -ENODEV;
	close(fd);
	return ret;
}

/* Opening a device can have effects, so the file is looked at through O_PATH first. */
static int open_regular_in_root(int root, const char *path, bool guarded, struct stat *st)
{
	int fd = keep_if_regular(open_in_root(root, path, O_PATH | O_CLOEXEC, guarded), st);

	if (fd < 0)
		return fd;
	close(fd);
	return keep_if_regular(open_in_root(root, path, READ_FLAGS, guarded), st);
}

static int open_dir(const char *path)
{
	int fd = open(path, DIR_FLAGS);

	return fd < 0 ? error__errno() : fd;
}

static int open_regular(const char *root, const char *path, bool guarded, struct stat *st)
{
	int fd, dir = open_dir(root);
	struct stat own;

	if (dir < 0)
		return dir;
	fd = open_regular_in_root(dir, path, guarded, st ?: &own);
	close(dir);
	return fd;
}

int rooted__open(const char *root, const char *path, struct stat *st)
{
	return root ? open_regular(root, path, false, st) : file__open_regular(path, st);
}

int rooted__open_guarded(const char *root, const char *path, struct stat *st)
{
	__autofree char *cwd = NULL, *absolute = NULL;

	if (root || path[0] == '/')
		return open_regular(root ?: "/", path, true, st);
	cwd = getcwd(NULL, 0);
	if (!cwd)
		return error__errno();
	absolute = xasprintf("%s/%s", cwd, path);
	return open_regular("/", absolute, true, st);
}

/* The name is looked at again, since whoever made a hard link can also take it away. */
static bool is_rightful_name(int dir, const char *name, const struct stat *file)
{
	struct stat st;

	if (fstat(dir, &st))
		return false;
	if (is_trusted(st.st_uid) && !(st.st_mode & (S_IWGRP | S_IWOTH)))
		return true;
	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW))
		return false;
	if (S_ISLNK(st.st_mode))
		return is_trusted(st.st_uid) || st.st_uid == file->st_uid;
	return st.st_nlink == 1 && st.st_dev == file->st_dev && st.st_ino == file->st_ino;
}

int rooted__open_by_name(const char *root, const char *path, struct stat *st)
{
	const char *name = str__basename(path);
	__autofree char *parent = xasprintf("%.*s.", (int)(name - path), path);
	int dir, fd = rooted__open_guarded(root, path, st);
	bool rightful;

	if (fd < 0)
		return fd;
	dir = rooted__open_dir(root, parent);
	rightful = dir >= 0 && is_rightful_name(dir, name, st);
	if (dir >= 0)
		close(dir);
	if (rightful)
		return fd;
	close(fd);
	return -EMLINK;
}

int rooted__open_dir(const char *root, const char *path)
{
	int dir, fd;

	if (!root)
		return open_dir(path);
	dir = open_dir(root);
	if (dir < 0)
		return dir;
	fd = open_in_root(dir, path, DIR_FLAGS, false);
	close(dir);
	return fd;
}
