// SPDX-License-Identifier: GPL-2.0-only
#include "base/file-copy.h"

#include <sys/mman.h>
#include <unistd.h>

#define BLOCK	   ((size_t)4096)
#define PIECE_SIZE ((size_t)128 << 10)

/* The bits follow the bytes in one mapping, so that a huge sparse file costs nothing either. */
static size_t mapping_size(size_t file_size)
{
	return file_size + file_size / BLOCK / 8 + 1;
}

int file_copy__new(int fd, size_t limit, struct file_copy **copy)
{
	struct stat st;
	u8 *data;

	*copy = NULL;
	if (fstat(fd, &st))
		return error__errno();
	if ((u64)st.st_size > SIZE_MAX / 2)
		return -EFBIG;
	fd = file__hold(fd);
	if (fd < 0)
		return fd;
	data = mmap(NULL, mapping_size(st.st_size), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (data == MAP_FAILED) {
		close(fd);
		return -ENOMEM;
	}
	madvise(data, mapping_size(st.st_size), MADV_NOHUGEPAGE);
	*copy = xmalloc(sizeof(**copy));
	**copy = (struct file_copy){ .bytes = { data, st.st_size },
				     .fd = fd,
				     .stamp = file_stamp__of(&st),
				     .limit = limit,
				     .present = data + st.st_size };
	return 0;
}

void file_copy__delete(struct file_copy *copy)
{
	if (!copy)
		return;
	munmap((void *)copy->bytes.data, mapping_size(copy->bytes.size));
	close(copy->fd);
	free(copy);
}

/* Returns -ESTALE if the file ends too soon. */
static int read_exactly(int fd, u8 *data, size_t size, u64 offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(fd, data + done, size - done, offset + done);

		if (!got)
			return -ESTALE;
		if (got < 0 && errno != EINTR)
			return error__errno();
		done += max(got, 0);
	}
	return 0;
}

static bool file_copy__has(const struct file_copy *copy, size_t block)
{
	return copy->present[block / 8] & BIT(block % 8);
}

/* The size of the blocks from @first up to @end, of which the file's last may be short. */
static size_t file_copy__extent(const struct file_copy *copy, size_t first, size_t end)
{
	return min(end * BLOCK, copy->bytes.size) - first * BLOCK;
}

static bool file_copy__agrees_with_file(const struct file_copy *copy)
{
	u8 data[BLOCK];

	for (size_t block = 0, left = copy->fetched; left; block++) {
		size_t size = file_copy__extent(copy, block, block + 1);

		if (!file_copy__has(copy, block))
			continue;
		if (read_exactly(copy->fd, data, size, block * BLOCK) ||
		    memcmp(data, copy->bytes.data + block * BLOCK, size))
			return false;
		left -= size;
	}
	return true;
}

/* A file with a new time counts as merely touched if all that we have of it is as before. */
static bool file_copy__is_current(struct file_copy *copy)
{
	struct stat st;

	if (fstat(copy->fd, &st) || (u64)st.st_size != copy->stamp.size)
		return false;
	if (file_stamp__matches(&copy->stamp, &st))
		return true;
	copy->stamp = file_stamp__of(&st);
	copy->outdated = !file_copy__agrees_with_file(copy);
	return !copy->outdated;
}

static bool file_copy__read(struct file_copy *copy, size_t first, size_t end)
{
	size_t size = file_copy__extent(copy, first, end);

	if (copy->outdated || size > copy->limit - copy->fetched ||
	    read_exactly(copy->fd, (u8 *)copy->bytes.data + first * BLOCK, size, first * BLOCK) ||
	    !file_copy__is_current(copy))
		return false;
	for (size_t block = first; block < end; block++)
		copy->present[block / 8] |= BIT(block % 8);
	copy->fetched += size;
	return true;
}

struct span file_copy__fetch(struct file_copy *copy, struct span part)
{
	size_t offset, end;

	if (!copy || !part.size)
		return part;
	if (part.size > copy->limit)
		return (struct span){ 0 };
	offset = part.data - copy->bytes.data;
	end = (offset + part.size - 1) / BLOCK + 1;
	for (size_t block = offset / BLOCK; block < end; block++) {
		size_t first = block;

		while (block < end && !file_copy__has(copy, block))
			block++;
		if (block > first && !file_copy__read(copy, first, block))
			return (struct span){ 0 };
	}
	return part;
}

bool file_copy__has_bytes(const struct file_copy *copy, struct span part, struct span bytes)
{
	__autofree u8 *piece = xmalloc(PIECE_SIZE + bytes.size);

	/* The pieces overlap, so that no match is cut in two. */
	for (size_t at = 0; at < part.size; at += PIECE_SIZE) {
		size_t size = min(part.size - at, PIECE_SIZE + bytes.size);

		if (read_exactly(copy->fd, piece, size, part.data + at - copy->bytes.data))
			return false;
		if (memmem(piece, size, bytes.data, bytes.size))
			return true;
	}
	return false;
}

void file_copy__release(struct file_copy *copy, struct span part)
{
	size_t page = getpagesize(), offset, start, end;

	if (!copy || !part.size)
		return;
	offset = part.data - copy->bytes.data;
	start = round_up(offset, page);
	end = (offset + part.size) / page * page;
	if (start >= end)
		return;
	madvise((u8 *)copy->bytes.data + start, end - start, MADV_DONTNEED);
	for (size_t block = start / BLOCK; block < end / BLOCK; block++) {
		copy->fetched -= file_copy__has(copy, block) ? BLOCK : 0;
		copy->present[block / 8] &= ~BIT(block % 8);
	}
}

int file__stream(int fd, const struct file_stamp *stamp, int (*take)(void *ctx, struct span piece),
		 void *ctx)
{
	__autofree u8 *data = xmalloc(PIECE_SIZE);
	struct stat st;

	for (u64 offset = 0; offset < stamp->size; offset += PIECE_SIZE) {
		size_t size = min(stamp->size - offset, PIECE_SIZE);
		int ret = read_exactly(fd, data, size, offset);

		if (!ret)
			ret = take(ctx, (struct span){ data, size });
		if (ret)
			return ret;
	}
	return !fstat(fd, &st) && file_stamp__matches(stamp, &st) ? 0 : -ESTALE;
}

static int write_piece(void *out, struct span piece)
{
	return file__write_all(*(int *)out, piece.data, piece.size);
}

int file__copy(int fd, const struct file_stamp *stamp, int out)
{
	return file__stream(fd, stamp, write_piece, &out);
}

int file__snapshot(int fd, const struct file_stamp *stamp, struct file_map *map)
{
	int ret, scratch = file__open_scratch();

	*map = (struct file_map){ 0 };
	if (scratch < 0)
		return scratch;
	ret = file__copy(fd, stamp, scratch);
	if (!ret)
		ret = file_map__from_fd(map, scratch);
	close(scratch);
	return ret;
}
