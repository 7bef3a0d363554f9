// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives a jitdump a stand-in where it cannot be mapped as code. Left to themselves, some runtimes
 * stop writing it then, and Node.js aborts.
 */
#undef _FILE_OFFSET_BITS /* which would make the pair below one function */
#include "runtime/guard/guard.h"

/* The system call is another one for 32-bit programs. */
#ifdef __LP64__
typedef void *(*mmap_fn)(void *, size_t, int, int, int, off_t);

static mmap_fn next_mmap;

void guard__prepare_marker(void)
{
	next_mmap = find_next(mmap);
}

/* An allocator may map memory before the guard has started, and dlsym() may allocate. */
static void *plain_mmap(void *address, size_t size, int prot, int flags, int fd, off_t offset)
{
	return next_mmap ? next_mmap(address, size, prot, flags, fd, offset) :
			   (void *)syscall(SYS_mmap, address, size, (long)prot, (long)flags,
					   (long)fd, offset);
}

/* Returns whether @fd is a jitdump. If so, it gets a stand-in, or the recorder hears why not. */
static __attribute__((noinline)) bool stand_in_for(int fd)
{
	char link[sizeof(OWN_DESCRIPTORS "/2147483647")], path[PATH_MAX];
	ssize_t len;

	snprintf(link, sizeof(link), OWN_DESCRIPTORS "/%d", fd);
	len = readlink(link, path, sizeof(path) - 1);
	if (len <= 0)
		return false;
	path[len] = '\0';
	if (jitdump_path__pid(path, len) < 0)
		return false;
	if (!map_stand_in(fd, path))
		guard__report(NO_RUNTIME, 0);
	return true;
}

__exported void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	void *mapped = plain_mmap(addr, len, prot, flags, fd, offset);
	int refusal;

	if (mapped != MAP_FAILED || !(prot & PROT_EXEC) || fd < 0)
		return mapped;
	/* The first is a mount's answer, and the second a security module's. */
	refusal = errno;
	if ((refusal != EPERM && refusal != EACCES) || !stand_in_for(fd)) {
		errno = refusal;
		return MAP_FAILED;
	}
	mapped = plain_mmap(addr, len, prot & ~PROT_EXEC, flags, fd, offset);
	if (mapped != MAP_FAILED)
		return mapped;
	/* A dump that is open only for writing cannot be mapped at all. Nothing reads a marker. */
	return plain_mmap(addr, len, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__exported typeof(mmap64) mmap64 __attribute__((alias("mmap")));
#else
void guard__prepare_marker(void)
{
}
#endif
