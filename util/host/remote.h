/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The memory of a running process, read without stopping it. That memory is untrusted, and every
 * read of it goes through here.
 *
 * A system call costs more than a few hundred bytes do. So memory is fetched in blocks, which are
 * kept until the next look begins. One thread at a time may use a remote.
 */
#ifndef LIVEPERF_HOST_REMOTE_H
#define LIVEPERF_HOST_REMOTE_H

#include "base/arena.h"
#include "base/types.h"

struct remote;

/* Returns a reader of no process. */
struct remote *remote__new(void);
void remote__delete(struct remote *remote);

/* Begins a new look at @pid: what was fetched so far is forgotten. */
void remote__look_at(struct remote *remote, pid_t pid);
/* For tests: begins a look at made-up memory, which is @bytes from @address on and nothing else. */
void remote__look_at_bytes(struct remote *remote, u64 address, struct span bytes);
/* Begins a new look at the same memory. */
void remote__look_again(struct remote *remote);
/* Returns the negative errno of the last failure in this look, or 0. */
int remote__error(const struct remote *remote);

/* Reads all @size bytes, or else fills @to with zeros and returns false. */
bool remote__read(struct remote *remote, u64 address, void *to, size_t size);
/* Reads what is there now, whatever this look has fetched. A failure leaves @to undefined. */
bool remote__read_now(struct remote *remote, u64 address, void *to, size_t size);
/* The same up to the first page that cannot be read. Returns how many bytes that is. */
size_t remote__read_some(struct remote *remote, u64 address, void *to, size_t size);
/* These return 0 for what cannot be read. */
u64 remote__u64(struct remote *remote, u64 address);
u32 remote__u32(struct remote *remote, u64 address);
/* Returns a copy of @size bytes with a NUL after them, or NULL. The caller limits @size. */
char *remote__copy(struct remote *remote, u64 address, size_t size, struct arena *arena);

#define REMOTE_MAX_HINTS 512

/* The blocks that the last few looks have used. The next look at the same stack will use most of
 * them again. */
struct remote_hints {
	u32 nr;
	u64 blocks[REMOTE_MAX_HINTS];
};

void remote__take_hints(const struct remote *remote, struct remote_hints *hints);
/* Fetches those blocks in one system call. It is for the start of a look. */
void remote__prefetch(struct remote *remote, const struct remote_hints *hints);

#endif
