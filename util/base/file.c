// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

#define SPARE_DESCRIPTORS 128

int file__open_regular(const char *path, struct stat *st)
{
	struct stat own;
	int fd;

	st = st ?: &own;
	/* Opening a device can have effects, so look first; look again in case it was swapped. */
	if (stat(path, st))
		return error__errno();
	if (!S_ISREG(st->st_mode))
		return S_ISDIR(st->st_mode) ? -EISDIR : -ENODEV;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return error__errno();
	if (fstat(fd, st) || !S_ISREG(st->st_mode)) {
		close(fd);
		return -ENODEV;
	}
	return fd;
}

int file__hold(int fd)
{
	int held = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	struct rlimit limit;
	rlim_t needed;

	if (held < 0)
		return error__errno();
	if (getrlimit(RLIMIT_NOFILE, &limit))
		return held;
	needed = held + min(limit.rlim_cur / 4, (rlim_t)SPARE_DESCRIPTORS);
	if (needed < limit.rlim_cur)
		return held;
	limit.rlim_cur = limit.rlim_max;
	if (needed < limit.rlim_cur && !setrlimit(RLIMIT_NOFILE, &limit))
		return held;
	close(held);
	return -EMFILE;
}

int file__write_all(int fd, const void *data, size_t size)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done >= 0) {
			data = (const char *)data + done;
			size -= done;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return error__errno();
		}
	}
	return 0;
}

int file__read_fd(int fd, size_t limit, struct buf *buf)
{
	for (size_t total = 0; total <= limit;) {
		size_t room = min(total + 4096, (size_t)1 << 20);
		ssize_t got = read(fd, buf__reserve(buf, room), room);

		if (!got)
			return 0;
		if (got < 0 && errno != EINTR)
			return error__errno();
		if (got > 0) {
			buf->len += got;
			total += got;
		}
	}
	return -EFBIG;
}

int file__read(const char *path, size_t limit, struct buf *buf)
{
	int ret, fd = file__open_regular(path, NULL);

	if (fd < 0)
		return fd;
	ret = file__read_fd(fd, limit, buf);
	close(fd);
	return ret;
}

char *file__read_line(const char *path)
{
	struct buf buf = { 0 };
	char *line;

	if (file__read(path, 1 << 20, &buf)) {
		buf__exit(&buf);
		return NULL;
	}
	line = buf__str(&buf);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

int file__read_long(const char *path, long *value)
{
	char *end, *line = file__read_line(path);
	long parsed;
	bool ok;

	if (!line)
		return -ENOENT;
	parsed = strtol(line, &end, 10);
	ok = end != line;
	free(line);
	if (ok)
		*value = parsed;
	return ok ? 0 : -EINVAL;
}

size_t file__max_descriptors(void)
{
	return (size_t)sysconf(_SC_OPEN_MAX);
}

void file__raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int file__make_dirs(const char *path, mode_t mode)
{
	char *copy;
	int ret = 0;

	if (!mkdir(path, mode) || errno == EEXIST)
		return 0;
	copy = xasprintf("%s/", path);
	for (char *slash = copy; !ret && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(copy, mode) && errno != EEXIST)
			ret = error__errno();
		*slash = '/';
	}
	free(copy);
	return ret;
}

const char *file__scratch_dir(void)
{
	const char *dir = getenv("TMPDIR");

	return dir && *dir ? dir : "/tmp";
}

int file__open_scratch(void)
{
	char *path = xasprintf("%s/liveperf-XXXXXX", file__scratch_dir());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fd = error__errno();
	else
		unlink(path);
	free(path);
	return fd;
}

struct file_stamp file_stamp__of(const struct stat *st)
{
	return (struct file_stamp){ .device = st->st_dev,
				    .inode = st->st_ino,
				    .size = st->st_size,
				    .written = timespec__ns(&st->st_mtim) };
}

bool file_stamp__matches(const struct file_stamp *stamp, const struct stat *st)
{
	struct file_stamp now = file_stamp__of(st);

	return !memcmp(stamp, &now, sizeof(now));
}

int file_map__from_fd(struct file_map *map, int fd)
{
	struct stat st;
	void *data;

	*map = (struct file_map){ 0 };
	if (fstat(fd, &st))
		return error__errno();
	if (!st.st_size)
		return 0;
	if ((u64)st.st_size > SIZE_MAX / 2)
		return -EFBIG;
	data = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return error__errno();
	*map = (struct file_map){ data, st.st_size };
	return 0;
}

int file_map__open(struct file_map *map, const char *path, struct stat *st)
{
	int ret, fd = file__open_regular(path, st);

	*map = (struct file_map){ 0 };
	if (fd < 0)
		return fd;
	ret = file_map__from_fd(map, fd);
	close(fd);
	return ret;
}

void file_map__close(struct file_map *map)
{
	if (map->size)
		munmap((void *)map->data, map->size);
	*map = (struct file_map){ 0 };
}

void file_map__expect_reading(const struct file_map *map)
{
	if (map->size)
		madvise((void *)map->data, map->size, MADV_HUGEPAGE);
}

void file_map__release(const u8 *data, size_t size)
{
	size_t page = getpagesize(), before = (uintptr_t)data % page;

	if (size + before >= page)
		madvise((void *)(data - before), (size + before) / page * page, MADV_DONTNEED);
}

void file_map__release_passed(struct span file, u64 from, u64 to)
{
	uintptr_t base = (uintptr_t)file.data, mask = FILE_PAGE_SIZE - 1;
	uintptr_t start = max((base + from) & ~mask, base);
	uintptr_t end = min((base + to) & ~mask, base + file.size);

	if (start < end)
		file_map__release(file.data + (start - base), end - start);
}

int out_file__fail(struct out_file *out, int code, struct error *err)
{
	error__format(err, "%s: cannot write: %s; choose another output or make room", out->path,
		      strerror(-code));
	out_file__abort(out);
	return code;
}

static int out_file__open_temp(struct out_file *out, mode_t mode, struct error *err)
{
	for (int attempt = 0; out->fd < 0 && attempt < 100; attempt++) {
		free(out->temp);
		out->temp = xasprintf("%s.tmp%d-%d", out->path, gettid(), attempt);
		out->fd = open(out->temp, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (out->fd < 0 && errno != EEXIST)
			break;
	}
	return out->fd < 0 ? out_file__fail(out, error__errno(), err) : 0;
}

/* A file with no name until it is whole leaves nothing behind if the program is killed. */
static bool out_file__open_nameless(struct out_file *out, mode_t mode)
{
	__autofree char *copy = xstrdup(out->path);

	if (!access("/proc/self/fd", X_OK))
		out->fd = open(dirname(copy), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	out->nameless = out->fd >= 0;
	if (out->nameless)
		out->temp = xasprintf("%s.tmp%d-%" PRIx64, out->path, gettid(), clock__now_ns());
	return out->nameless;
}

int out_file__open(struct out_file *out, const char *path, mode_t mode, struct error *err)
{
	struct stat st;

	*out = (struct out_file){ .fd = -1, .path = xstrdup(path) };
	/* /dev/stdout is a link that must not be replaced, whatever it leads to. */
	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		out->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
	else if (!stat(path, &st) && (!S_ISREG(st.st_mode) || str__starts(path, "/dev/std") ||
				      str__starts(path, "/dev/fd/")))
		out->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else if (!out_file__open_nameless(out, mode))
		return out_file__open_temp(out, mode, err);
	return out->fd < 0 ? out_file__fail(out, error__errno(), err) : 0;
}

int out_file__open_entry(struct out_file *out, const char *path, mode_t mode, struct error *err)
{
	*out = (struct out_file){ .fd = -1, .path = xstrdup(path) };
	return out_file__open_temp(out, mode, err);
}

int out_file__commit(struct out_file *out, struct error *err)
{
	char self[40];

	snprintf(self, sizeof(self), "/proc/self/fd/%d", out->fd);
	if (out->nameless && linkat(AT_FDCWD, self, AT_FDCWD, out->temp, AT_SYMLINK_FOLLOW))
		return out_file__fail(out, error__errno(), err);
	out->nameless = false;
	if (out->temp && rename(out->temp, out->path))
		return out_file__fail(out, error__errno(), err);
	free(out->temp);
	out->temp = NULL;
	out_file__abort(out);
	return 0;
}

void out_file__abort(struct out_file *out)
{
	if (out->path && out->fd >= 0) {
		close(out->fd);
		if (out->temp && !out->nameless)
			unlink(out->temp);
	}
	free(out->temp);
	free(out->path);
	*out = (struct out_file){ .fd = -1 };
}

static int out_file__fill(struct out_file *out, struct span data, struct error *err)
{
	int ret = file__write_all(out->fd, data.data, data.size);

	return ret ? out_file__fail(out, ret, err) : out_file__commit(out, err);
}

int file__replace(const char *path, mode_t mode, struct span data, struct error *err)
{
	struct out_file out;
	int ret = out_file__open(&out, path, mode, err);

	if (ret)
		return ret;
	return out_file__fill(&out, data, err);
}

int file__replace_entry(const char *path, mode_t mode, struct span data, struct error *err)
{
	struct out_file out;
	int ret = out_file__open_entry(&out, path, mode, err);

	if (ret)
		return ret;
	return out_file__fill(&out, data, err);
}
