// SPDX-License-Identifier: GPL-2.0-only
/*
 * Looks for text in a runtime's files. That is how the guard learns which switches a runtime takes.
 * Its version does not say, since switches are backported and built out.
 */
#include <link.h>

#include "runtime/guard/guard.h"

#define MAX_OPTION_FILE (1 << 20)

struct search {
	uintptr_t inside; /* an address in the file to search */
	const char *bytes;
	size_t size;
	bool found;
};

static bool is_read_only(const ElfW(Phdr) * segment)
{
	return segment->p_type == PT_LOAD && segment->p_flags == PF_R;
}

/* Constants are in a read-only segment, or where the file has none, in that of its code. */
static int search_segments(struct dl_phdr_info *file, size_t size __attribute__((unused)),
			   void *ctx)
{
	const ElfW(Phdr) *first = file->dlpi_phdr, *end = first + file->dlpi_phnum, *segment;
	struct search *search = ctx;
	unsigned int flags = PF_R | PF_X;
	bool is_the_one = false;

	for (segment = first; segment < end; segment++) {
		is_the_one |=
			segment->p_type == PT_LOAD &&
			search->inside - file->dlpi_addr - segment->p_vaddr < segment->p_memsz;
		if (is_read_only(segment))
			flags = PF_R;
	}
	for (segment = first; is_the_one && !search->found && segment < end; segment++)
		search->found = segment->p_type == PT_LOAD && segment->p_flags == flags &&
				memmem((const void *)(file->dlpi_addr + segment->p_vaddr),
				       segment->p_filesz, search->bytes, search->size);
	return is_the_one;
}

bool loaded_file__has(const void *inside, const char *bytes, size_t size)
{
	struct search search = { .inside = (uintptr_t)inside, .bytes = bytes, .size = size };

	dl_iterate_phdr(search_segments, &search);
	return search.found;
}

bool option_file__may_have(const char *path, const char *const *parts)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool found = false;
	char *text;

	if (fd < 0)
		return false;
	text = calloc(1, MAX_OPTION_FILE + 1);
	if (text && pread(fd, text, MAX_OPTION_FILE, 0) >= 0)
		found = str__contains_any(text, parts);
	else if (text)
		found = errno == ESPIPE; /* to read a pipe would take its text from the runtime */
	free(text);
	close(fd);
	return found;
}
