// SPDX-License-Identifier: GPL-2.0-only
#include "host/loaded-image.h"

#include <unistd.h>

#include "host/maps-line.h"
#include "host/process.h"
#include "host/remote.h"
#include "object/elf/elf-file.h"

#define HEADERS_SIZE	 4096
#define MAX_DYNAMIC_SIZE 4096
#define STEP		 (128 << 10)

struct rebuild {
	struct remote *remote;
	u64 bias, max_size;
	u64 copied;
	int fd;
};

static bool rebuild__write(const struct rebuild *rebuild, u64 offset, const void *data, size_t size)
{
	return offset <= rebuild->max_size && size <= rebuild->max_size - offset &&
	       pwrite(rebuild->fd, data, size, offset) == (ssize_t)size;
}

static bool rebuild__copy(struct rebuild *rebuild, const struct elf_segment *segment)
{
	__autofree u8 *data = xmalloc(STEP);

	/* Data is left as a hole. */
	if (segment->flags & PF_W)
		return rebuild__write(rebuild, segment->offset + segment->file_size, "", 1);
	if (segment->file_size > rebuild->max_size - rebuild->copied)
		return false;
	rebuild->copied += segment->file_size;
	for (u64 done = 0; done < segment->file_size; done += STEP) {
		size_t size = min(segment->file_size - done, STEP);

		if (!remote__read_now(rebuild->remote, rebuild->bias + segment->addr + done, data,
				      size) ||
		    !rebuild__write(rebuild, segment->offset + done, data, size))
			return false;
	}
	return true;
}

/* glibc adds the bias to the addresses in it, and no other value is as large. */
static bool rebuild__copy_dynamic(struct rebuild *rebuild, const struct elf_segment *segment)
{
	u64 words[MAX_DYNAMIC_SIZE / sizeof(u64)];
	size_t size = min(segment->file_size, sizeof(words));

	if (!remote__read_now(rebuild->remote, rebuild->bias + segment->addr, words, size))
		return false;
	for (size_t value = 1; value < size / sizeof(u64); value += 2) {
		if (words[value] >= rebuild->bias)
			words[value] -= rebuild->bias;
	}
	return rebuild__write(rebuild, segment->offset, words, size);
}

static bool rebuild__copy_segments(struct rebuild *rebuild, const struct elf_file *elf, u64 address)
{
	bool has_bias = false;

	vec__for_each(segment, &elf->segments) {
		if (segment->type == PT_LOAD && !has_bias) {
			rebuild->bias = address - (segment->addr - segment->offset);
			has_bias = true;
		}
		if (segment->type == PT_LOAD && !rebuild__copy(rebuild, segment))
			return false;
		if (segment->type == PT_DYNAMIC && !rebuild__copy_dynamic(rebuild, segment))
			return false;
	}
	return has_bias;
}

static void drop_sections(u8 *header)
{
	memset(header + offsetof(Elf64_Ehdr, e_shoff), 0, sizeof(Elf64_Off));
	memset(header + offsetof(Elf64_Ehdr, e_shnum), 0, sizeof(Elf64_Half));
	memset(header + offsetof(Elf64_Ehdr, e_shstrndx), 0, sizeof(Elf64_Half));
}

int loaded_image__rebuild(struct remote *remote, u64 address, u64 max_size)
{
	struct rebuild rebuild = { .remote = remote, .max_size = max_size };
	__autofree u8 *headers = xmalloc(HEADERS_SIZE);
	struct elf_file elf;

	if (!remote__read_now(remote, address, headers, HEADERS_SIZE))
		return -EFAULT;
	drop_sections(headers);
	if (elf_file__init(&elf, (struct span){ headers, HEADERS_SIZE }))
		return -ENOEXEC;
	rebuild.fd = elf.is_64bit && !elf.swap ? file__open_scratch() : -ENOEXEC;
	if (rebuild.fd >= 0 && (!rebuild__copy_segments(&rebuild, &elf, address) ||
				!rebuild__write(&rebuild, 0, headers, sizeof(Elf64_Ehdr)))) {
		close(rebuild.fd);
		rebuild.fd = -ENODATA;
	}
	elf_file__exit(&elf);
	return rebuild.fd;
}

/* Returns where the header of the file is loaded now, or 0. */
static u64 mapped_file__find_header(const struct mapped_file *file)
{
	const struct mmap_record wanted = { .inode = file->inode, .path = file->path };
	mmap_records mappings = { 0 };
	struct buf text = { 0 };
	u64 first = 0, header = 0;

	process__read(file->pid, "maps", &text);
	maps_text__parse(buf__str(&text), file->pid, &mappings);
	vec__for_each(mapping, &mappings) {
		if (!mmap_record__has_same_file(mapping, &wanted)) {
			first = mapping->inode ? 0 : first;
			continue;
		}
		if (!first && !mapping->pgoff)
			first = mapping->start;
		if (file->start - mapping->start < mapping->size)
			header = first;
	}
	vec__exit(&mappings);
	buf__exit(&text);
	return header;
}

int mapped_file__rebuild(const struct mapped_file *file, u64 max_size)
{
	u64 header = file->path[0] == '/' ? mapped_file__find_header(file) : 0;
	struct remote *remote;
	int fd;

	if (!header)
		return -ENOENT;
	remote = remote__new();
	remote__look_at(remote, file->pid);
	fd = loaded_image__rebuild(remote, header, max_size);
	remote__delete(remote);
	/* Another library may have taken its place meanwhile. */
	if (fd < 0 || mapped_file__find_header(file) == header)
		return fd;
	close(fd);
	return -ESTALE;
}
