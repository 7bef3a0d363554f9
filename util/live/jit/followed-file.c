// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/followed-file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/rooted.h"
#include "base/str.h"

static int reopen(int fd, int flags)
{
	__autofree char *path = xasprintf("/proc/self/fd/%d", fd);
	int again = open(path, flags | O_CLOEXEC | O_NONBLOCK);

	return again < 0 ? error__errno() : again;
}

int followed_file__find(const struct held_root *root, const char *path, struct stat *st)
{
	/* Whoever owns the root directory may have made /tmp a link. */
	const char *below_tmp = str__starts(path, "/tmp/") ? path + strlen("/tmp") : NULL;
	__autofree char *names = xstrdup(below_tmp ?: path);
	int ret, fd = rooted__open_dir(held_root__path(root), below_tmp ? "/tmp" : "/");

	for (char *rest = names, *name; fd >= 0 && (name = strsep(&rest, "/"));) {
		int dir = fd;

		if (!*name)
			continue;
		fd = strcmp(name, "..") ? openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
		fd = fd < 0 ? error__errno() : fd;
		close(dir);
	}
	if (fd < 0)
		return fd;
	ret = fstat(fd, st) || !S_ISREG(st->st_mode) ? -ENODEV : reopen(fd, O_RDONLY);
	close(fd);
	return ret;
}

void followed_file__init_pathless(struct followed_file *file, int fd, const struct stat *st,
				  const char *name)
{
	*file = (struct followed_file){ .path = xstrdup(name), .fd = fd, .st = *st };
	file->st.st_size = 0;
}

void followed_file__init(struct followed_file *file, int fd, const struct stat *st,
			 struct held_root *root, const char *path)
{
	followed_file__init_pathless(file, fd, st, path);
	file->root = held_root__pin(root);
	/* Descriptors are given out from the lowest up. */
	file->is_parked = (size_t)fd > file__max_descriptors() / 4 * 3;
	followed_file__rest(file);
}

void followed_file__exit(struct followed_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	held_root__unpin(file->root);
	free(file->path);
}

void followed_file__rest(struct followed_file *file)
{
	if (!file->is_parked || file->fd < 0)
		return;
	close(file->fd);
	file->fd = -1;
}

static int followed_file__fd(struct followed_file *file)
{
	struct stat st;

	if (file->fd >= 0)
		return file->fd;
	file->fd = followed_file__find(file->root, file->path, &st);
	if (file->fd >= 0 && (!stat__same_file(&st, &file->st) || st.st_uid != file->st.st_uid))
		followed_file__rest(file);
	return file->fd;
}

static struct file_end file_end__read(int fd, off_t end)
{
	struct file_end part = { 0 };
	ssize_t size = min(end, FOLLOWED_END_SIZE);

	size = pread(fd, part.bytes, size, end - size);
	part.size = max(size, 0);
	return part;
}

static bool file_end__starts_with(const struct file_end *part, const struct file_end *start)
{
	return part->size >= start->size && !memcmp(part->bytes, start->bytes, start->size);
}

enum file_change followed_file__look(struct followed_file *file, struct stat *now)
{
	static const struct file_end zeros = { .size = FOLLOWED_END_SIZE };
	int fd = followed_file__fd(file);
	struct file_end head, tail;

	if (fd < 0 || fstat(fd, now))
		return FILE_GONE;
	if (now->st_size == file->st.st_size &&
	    timespec__ns(&now->st_mtim) == timespec__ns(&file->st.st_mtim))
		return FILE_CONTINUED;
	head = file_end__read(fd, min(now->st_size, FOLLOWED_END_SIZE));
	if (file->head.size && file_end__starts_with(&zeros, &head)) {
		if (now->st_size < file->st.st_size)
			return FILE_GONE;
		file->st = *now;
		return FILE_HOLLOWED;
	}
	tail = file_end__read(fd, file->st.st_size);
	if (!file_end__starts_with(&head, &file->head) ||
	    !file_end__starts_with(&tail, &file->tail))
		return FILE_REWRITTEN;
	file->st = *now;
	file->head = head;
	file->tail = file_end__read(fd, now->st_size);
	return FILE_CONTINUED;
}

void followed_file__accept_rewrite(struct followed_file *file)
{
	file->st.st_size = 0;
	file->head.size = file->tail.size = 0;
}

size_t followed_file__read(struct followed_file *file, u64 offset, size_t size, struct buf *out)
{
	ssize_t got = pread(followed_file__fd(file), buf__reserve(out, size), size, (off_t)offset);

	out->len += max(got, 0);
	return max(got, 0);
}

u64 followed_file__find_hole(struct followed_file *file, u64 offset)
{
	off_t hole = lseek(followed_file__fd(file), (off_t)offset, SEEK_HOLE);

	return hole < 0 ? file->st.st_size : min(hole, file->st.st_size);
}

u64 followed_file__skip_hole(struct followed_file *file, u64 offset)
{
	off_t data = lseek(followed_file__fd(file), (off_t)offset, SEEK_DATA);

	if (data < 0)
		return errno == ENXIO ? max((u64)file->st.st_size, offset) : offset;
	return data;
}

int followed_file__open_to_write(struct followed_file *file)
{
	return reopen(followed_file__fd(file), O_WRONLY);
}
