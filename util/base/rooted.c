// SPDX-License-Identifier: GPL-2.0-only
#include "base/rooted.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define MAX_LINKS 40
#define DIR_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

struct walk {
	int root, dir;
	unsigned int depth, links;
	char *path; /* owns what ->rest points into */
	char *rest;
};

static int walk__move(struct walk *walk, int from, const char *name, unsigned int depth)
{
	int dir = openat(from, name, DIR_FLAGS | O_NOFOLLOW);

	if (dir < 0)
		return error__errno();
	if (walk->dir >= 0)
		close(walk->dir);
	walk->dir = dir;
	walk->depth = depth;
	return 0;
}

static int walk__follow(struct walk *walk, const char *name)
{
	char target[PATH_MAX], *path;
	ssize_t len = readlinkat(walk->dir, name, target, sizeof(target));

	if (len <= 0)
		return error__errno();
	if (++walk->links > MAX_LINKS)
		return -ELOOP;
	path = xasprintf("%.*s/%s", (int)len, target, walk->rest ?: "");
	free(walk->path);
	walk->path = walk->rest = path;
	return target[0] == '/' ? walk__move(walk, walk->root, ".", 0) : 0;
}

static int open_regular_at(int dir, const char *name, struct stat *st)
{
	int fd = openat(dir, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);

	if (fd < 0)
		return error__errno();
	if (!fstat(fd, st) && S_ISREG(st->st_mode))
		return fd;
	close(fd);
	return -ENODEV;
}

static int walk__run(struct walk *walk, struct stat *st)
{
	int ret = walk__move(walk, walk->root, ".", 0);

	for (const char *name; !ret && (name = strsep(&walk->rest, "/"));) {
		if (!*name || !strcmp(name, "."))
			continue;
		if (!strcmp(name, ".."))
			ret = walk->depth ? walk__move(walk, walk->dir, name, walk->depth - 1) : 0;
		else if (fstatat(walk->dir, name, st, AT_SYMLINK_NOFOLLOW))
			ret = error__errno();
		else if (S_ISLNK(st->st_mode))
			ret = walk__follow(walk, name);
		else if (S_ISDIR(st->st_mode))
			ret = walk__move(walk, walk->dir, name, walk->depth + 1);
		else if (walk->rest && walk->rest[strspn(walk->rest, "/")])
			ret = -ENOTDIR;
		else
			return S_ISREG(st->st_mode) ? open_regular_at(walk->dir, name, st) :
						      -ENODEV;
	}
	return ret ?: -EISDIR;
}

int rooted__open(const char *root, const char *path, struct stat *st)
{
	struct walk walk = { .dir = -1 };
	struct stat own;
	int ret;

	if (!root)
		return file__open_regular(path, st);
	walk.root = open(root, DIR_FLAGS);
	if (walk.root < 0)
		return error__errno();
	walk.path = walk.rest = xstrdup(path);
	ret = walk__run(&walk, st ?: &own);
	if (walk.dir >= 0)
		close(walk.dir);
	close(walk.root);
	free(walk.path);
	return ret;
}
