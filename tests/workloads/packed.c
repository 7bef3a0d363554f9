// SPDX-License-Identifier: GPL-2.0-only
/*
 * With -DLIBRARY=NAME, a library that needs no relocation. Otherwise a program that maps such
 * libraries from inside an archive, as Android's loader does, and calls their entry points:
 *
 *	packed ARCHIVE ROUNDS
 */
#ifdef LIBRARY

static inline __attribute__((always_inline)) void spin(volatile long *sum)
{
	for (long i = 0; i < 1000000; i++)
		*sum += i;
}

static __attribute__((noinline)) void LIBRARY(volatile long *sum)
{
	spin(sum);
}

long enter(void)
{
	volatile long sum = 0;

	LIBRARY(&sum);
	return sum;
}

#else

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

typedef long (*entry_point)(void);

static entry_point load(int fd, off_t start, const Elf64_Ehdr *header)
{
	char *base = mmap(NULL, 1 << 24, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	Elf64_Phdr segment;

	for (int i = 0; i < header->e_phnum; i++) {
		if (pread(fd, &segment, sizeof(segment),
			  start + header->e_phoff + i * sizeof(segment)) != sizeof(segment))
			exit(1);
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    mmap(base + (segment.p_vaddr & -PAGE),
			 segment.p_vaddr % PAGE + segment.p_filesz, PROT_READ | PROT_EXEC,
			 MAP_PRIVATE | MAP_FIXED, fd,
			 start + (segment.p_offset & -PAGE)) == MAP_FAILED)
			exit(1);
	}
	return (entry_point)(base + header->e_entry);
}

int main(int argc, char **argv)
{
	int fd = argc == 3 ? open(argv[1], O_RDONLY) : -1, nr = 0;
	entry_point entries[8];
	Elf64_Ehdr header;

	for (off_t at = PAGE; nr < 8 && pread(fd, &header, sizeof(header), at) > 0; at += PAGE) {
		if (!memcmp(header.e_ident, ELFMAG, SELFMAG))
			entries[nr++] = load(fd, at, &header);
	}
	for (int round = nr ? atoi(argv[2]) * nr : 0; round--;)
		entries[round % nr]();
	return !nr;
}

#endif
