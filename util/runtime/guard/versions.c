// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which switches a runtime takes. Its version does not say, since switches are backported and
 * built out, so this looks for their text in its program.
 */
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>

#include "guard.h"

/* Every Node.js with this V8 or a later one takes all our switches, and is spared the search. */
#define V8_OF_NODE_14 8

const char *v8_version(void) __asm__("_ZN2v82V810GetVersionEv") __weak;

struct search {
	uintptr_t inside; /* an address in the file to search */
	const char *text;
	bool found;
};

static int search_segments(struct dl_phdr_info *file, size_t size __attribute__((unused)),
			   void *ctx)
{
	const ElfW(Phdr) *first = file->dlpi_phdr, *end = first + file->dlpi_phnum, *segment;
	struct search *search = ctx;
	bool is_the_one = false;

	for (segment = first; segment < end; segment++)
		is_the_one |=
			segment->p_type == PT_LOAD &&
			search->inside - file->dlpi_addr - segment->p_vaddr < segment->p_memsz;
	for (segment = first; is_the_one && !search->found && segment < end; segment++)
		search->found = segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
				memmem((const void *)(file->dlpi_addr + segment->p_vaddr),
				       segment->p_filesz, search->text, strlen(search->text) + 1);
	return is_the_one;
}

bool node__takes(const char *option)
{
	struct search search = { .inside = (uintptr_t)node_module_register, .text = option };

	if (!v8_version || leading_number(v8_version()) >= V8_OF_NODE_14)
		return true;
	dl_iterate_phdr(search_segments, &search);
	return search.found;
}

bool erlang__has_jit(const char *erlexec)
{
	/* Only one that can write a perf map has its name. */
	static const char map_name[] = "/perf-%i.map";
	char emulator[PATH_MAX];
	bool found;
	off_t size;
	void *text;
	int fd;

	snprintf(emulator, sizeof(emulator), "%.*s/beam.smp",
		 (int)(strrchr(erlexec, '/') - erlexec), erlexec);
	fd = open(emulator, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size = lseek(fd, 0, SEEK_END);
	text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (text == MAP_FAILED)
		return false;
	found = memmem(text, size, map_name, strlen(map_name));
	munmap(text, size);
	return found;
}
