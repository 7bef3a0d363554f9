// SPDX-License-Identifier: GPL-2.0-only
/*
 * mover HOW MS [LIBRARY]: puts other memory in the place of the text of the program, or of a
 * library that is this file too, and then works there for MS milliseconds. It writes its pid to
 * "ready".
 *
 *   fixed, rwx, slow   anonymous memory, which is then protected, left writable, or filled late
 *   mremap             a copy that is moved there
 *   memfd, file        a copy in a memfd, or in a file that is removed, as on hugetlbfs
 *   whole              all of the program
 *   other              code that is not the file's
 *   unloaded           the library's own code, after the library has been unloaded
 *   cache, listed      nothing is moved; a perf map lists code in a file, or in the library
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())
#define RX   (PROT_READ | PROT_EXEC)
#define RWX  (RX | PROT_WRITE)
#define ANON (MAP_PRIVATE | MAP_ANONYMOUS)

/* These have pages of their own, of any size, so that the code which moves them stays. */
#define MOVED __attribute__((noinline, section("moved")))
__asm__(".pushsection moved, \"ax\"; .subsection 1; .balign 65536; .popsection");
extern char __start_moved[], __stop_moved[];

MOVED static void moved_leaf(long n)
{
	for (volatile long i = 0; i < n; i++)
		;
}

MOVED void moved_caller(long n)
{
	moved_leaf(n);
	__asm__ volatile("");
}

void find_text(char **start, char **end, void **leaf)
{
	*start = __start_moved;
	*end = __stop_moved;
	*leaf = moved_leaf;
}

#ifndef LIBRARY
static const char *how;

static int is(const char *name)
{
	return !strcmp(how, name);
}

static char *map(char *at, size_t size, int prot, int flags, int fd)
{
	char *got = mmap(at, size, prot, flags | (at ? MAP_FIXED : 0), fd, 0);

	if (got == MAP_FAILED)
		abort();
	return got;
}

static int file_with(const void *bytes, size_t size)
{
	int fd = is("memfd") ? memfd_create("text", 0) : open("copy", O_RDWR | O_CREAT, 0700);

	if (write(fd, bytes, size) != (ssize_t)size)
		abort();
	if (!is("cache"))
		unlink("copy");
	return fd;
}

static void list(void *code, const char *name)
{
	char path[40];
	FILE *file;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	file = fopen(path, "a");
	fprintf(file, "%lx 40 %s\n", (long)code, name);
	fclose(file);
}

static void move(char *text, size_t size, void *library)
{
	char *copy = map(NULL, size, PROT_READ | PROT_WRITE, ANON, -1);

	memcpy(copy, text, size);
	if (is("unloaded"))
		dlclose(library);
	if (is("other"))
		memset(copy + 256, 0x55, size - 256);
	if (is("mremap")) {
		mprotect(copy, size, RWX);
		mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text);
	} else if (is("memfd") || is("file")) {
		map(text, size, RX, MAP_SHARED, file_with(copy, size));
	} else {
		map(text, size, RWX, ANON, -1);
		usleep(is("slow") ? 150000 : 0);
		memcpy(text, copy, size);
	}
	__builtin___clear_cache(text, text + size);
	if (!is("rwx") && !is("slow"))
		mprotect(text, size, RX);
}

/* The program is the first object. Its data is moved too, but nothing writes it meanwhile. */
static int move_segments(struct dl_phdr_info *info, size_t size, void *unused)
{
	char *start = (char *)info->dlpi_addr, *end = start, *copy;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		if (info->dlpi_phdr[i].p_type == PT_LOAD)
			end = start + info->dlpi_phdr[i].p_vaddr + info->dlpi_phdr[i].p_memsz;
	}
	size = (end - start + PAGE - 1) / PAGE * PAGE;
	copy = map(NULL, size, RWX, ANON, -1);
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD)
			memcpy(copy + segment->p_vaddr, start + segment->p_vaddr, segment->p_memsz);
	}
	__builtin___clear_cache(copy, copy + size);
	mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
	return 1;
}

int main(int argc, char **argv)
{
	void *library = argc > 3 ? dlopen(argv[3], RTLD_NOW) : NULL, *leaf;
	typeof(find_text) *find = library ? dlsym(library, "find_text") : find_text;
	typeof(moved_caller) *work = library ? dlsym(library, "moved_caller") : moved_caller;
	char *start, *end;
	FILE *ready;

	how = argv[1];
	find(&start, &end, &leaf);
	if (is("cache"))
		work = leaf = map(NULL, PAGE, RX, MAP_PRIVATE, file_with(leaf, PAGE));
	else if (is("whole"))
		dl_iterate_phdr(move_segments, NULL);
	else if (!is("listed"))
		move(start, end - start, library);
	if (is("cache") || is("listed") || is("unloaded"))
		list(leaf, "listed_leaf");
	ready = fopen("ready", "w");
	fprintf(ready, "%d\n", getpid());
	fclose(ready);
	while (clock() < atol(argv[2]) * (CLOCKS_PER_SEC / 1000))
		work(1000000);
	return 0;
}
#endif
