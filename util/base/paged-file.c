// SPDX-License-Identifier: GPL-2.0-only
#include "base/paged-file.h"

void paged_file__init(struct paged_file *file, int fd, u64 size)
{
	*file = (struct paged_file){ .fd = fd, .size = size };
}

void paged_file__exit(struct paged_file *file)
{
	buf__exit(&file->held);
}

int paged_file__flush(struct paged_file *file)
{
	return buf__flush(&file->held, file->fd);
}

/* Even whole pages are copied first: the kernel makes small pieces of a source that it has to fault
 * in. */
int paged_file__append(struct paged_file *file, struct span bytes, u64 now_ns)
{
	int ret = 0;

	for (size_t part; bytes.size && !ret; bytes = span__from(bytes, part)) {
		part = min(bytes.size, FILE_PAGE_SIZE - file->size % FILE_PAGE_SIZE);
		buf__add(&file->held, bytes.data, part);
		file->size += part;
		if (file->size % FILE_PAGE_SIZE)
			break;
		file->began_ns[0] = file->began_ns[1];
		file->began_ns[1] = now_ns;
		ret = paged_file__flush(file);
	}
	return ret;
}

bool paged_file__fills_soon(const struct paged_file *file, u64 now_ns)
{
	return file->began_ns[0] && file->began_ns[1] - file->began_ns[0] < MAX_PAGE_WAIT_NS &&
	       now_ns - file->began_ns[1] < MAX_PAGE_WAIT_NS;
}
