// SPDX-License-Identifier: GPL-2.0-only
#include "host/remote.h"

#include <sys/uio.h>

#include "base/error.h"

/* It divides the size of a page, so a block can be read whole or not at all. */
#define BLOCK_SIZE    256
#define MIN_PAGE_SIZE 4096
#define PAGE_BLOCKS   (MIN_PAGE_SIZE / BLOCK_SIZE)
#define MAX_BLOCKS    2048
#define NR_SLOTS      (2 * MAX_BLOCKS)
/* A read of more than this goes straight to its buffer. */
#define MAX_CACHED_READ (4 * (size_t)BLOCK_SIZE)

/* Fetching a block for nothing costs about this many times less than a system call for it does. */
#define MAX_IDLE_LOOKS 6

struct slot {
	u64 block; /* its address */
	u32 look;  /* the slot is empty unless this is the current one */
	u32 index;
};

struct remote {
	pid_t pid;
	u64 made_up_address;
	struct span made_up; /* stands for the process if it has data */
	int error;

	u32 look, nr_blocks;
	struct slot slots[NR_SLOTS];
	u64 addresses[MAX_BLOCKS];
	u8 idle[MAX_BLOCKS]; /* for how many looks each has been fetched and not used */
	u8 blocks[MAX_BLOCKS][BLOCK_SIZE];
};

struct remote *remote__new(void)
{
	struct remote *remote = xcalloc(1, sizeof(*remote));

	remote->look = 1;
	return remote;
}

void remote__delete(struct remote *remote)
{
	free(remote);
}

void remote__look_again(struct remote *remote)
{
	remote->nr_blocks = 0;
	remote->error = 0;
	if (++remote->look)
		return;
	memset(remote->slots, 0, sizeof(remote->slots));
	remote->look = 1;
}

void remote__look_at(struct remote *remote, pid_t pid)
{
	remote->pid = pid;
	remote->made_up = (struct span){ 0 };
	remote__look_again(remote);
}

void remote__look_at_bytes(struct remote *remote, u64 address, struct span bytes)
{
	remote__look_at(remote, 0);
	remote->made_up_address = address;
	remote->made_up = bytes;
}

int remote__error(const struct remote *remote)
{
	return remote->error;
}

static ssize_t remote__fetch_made_up(const struct remote *remote, const struct iovec *parts,
				     size_t nr, u8 *to)
{
	size_t done = 0;

	for (size_t i = 0; i < nr; done += parts[i++].iov_len) {
		u64 offset = (uintptr_t)parts[i].iov_base - remote->made_up_address;

		if (offset > remote->made_up.size ||
		    parts[i].iov_len > remote->made_up.size - offset)
			break;
		memcpy(to + done, remote->made_up.data + offset, parts[i].iov_len);
	}
	errno = EFAULT;
	return done ? (ssize_t)done : -1;
}

/* Reads @parts, which are @size bytes in all, one after the other. Returns how far it got. */
static size_t remote__fetch(struct remote *remote, const struct iovec *parts, size_t nr, void *to,
			    size_t size)
{
	ssize_t got =
		remote->made_up.data ?
			remote__fetch_made_up(remote, parts, nr, to) :
			process_vm_readv(remote->pid, &(struct iovec){ to, size }, 1, parts, nr, 0);

	if (got != (ssize_t)size)
		remote->error = got < 0 ? error__errno() : -EFAULT;
	return max(got, 0);
}

static struct iovec remote_part(u64 address, size_t size)
{
	return (struct iovec){ (void *)(uintptr_t)address, size };
}

static struct slot *remote__slot(struct remote *remote, u64 block)
{
	size_t i = hash_u64(block) % NR_SLOTS;

	while (remote->slots[i].look == remote->look && remote->slots[i].block != block)
		i = (i + 1) % NR_SLOTS;
	return &remote->slots[i];
}

/* The next free place has been filled with @block. */
static void remote__keep(struct remote *remote, u64 block, u8 idle)
{
	u32 index = remote->nr_blocks++;

	remote->addresses[index] = block;
	remote->idle[index] = idle;
	*remote__slot(remote, block) = (struct slot){ block, remote->look, index };
}

static const u8 *remote__block(struct remote *remote, u64 block)
{
	const struct slot *slot = remote__slot(remote, block);
	struct iovec part = remote_part(block, BLOCK_SIZE);

	if (slot->look != remote->look) {
		if (remote__fetch(remote, &part, 1, remote->blocks[remote->nr_blocks],
				  BLOCK_SIZE) != BLOCK_SIZE)
			return NULL;
		remote__keep(remote, block, 0);
	}
	remote->idle[slot->index] = 0;
	return remote->blocks[slot->index];
}

static bool remote__read_blocks(struct remote *remote, u64 address, u8 *to, size_t size)
{
	while (size) {
		size_t offset = address % BLOCK_SIZE, length = min(size, BLOCK_SIZE - offset);
		const u8 *block = remote__block(remote, address - offset);

		if (!block)
			return false;
		memcpy(to, block + offset, length);
		to += length;
		address += length;
		size -= length;
	}
	return true;
}

size_t remote__read_some(struct remote *remote, u64 address, void *to, size_t size)
{
	struct iovec part = remote_part(address, size);

	return remote__fetch(remote, &part, 1, to, size);
}

bool remote__read_now(struct remote *remote, u64 address, void *to, size_t size)
{
	return remote__read_some(remote, address, to, size) == size;
}

bool remote__read(struct remote *remote, u64 address, void *to, size_t size)
{
	bool has_room = remote->nr_blocks + MAX_CACHED_READ / BLOCK_SIZE < MAX_BLOCKS;
	bool is_read;

	/* No process has memory next to a null pointer, so that needs no system call. */
	if (address < MIN_PAGE_SIZE || address + size < address)
		is_read = false;
	else if (size <= MAX_CACHED_READ && has_room)
		is_read = remote__read_blocks(remote, address, to, size);
	else
		is_read = remote__read_now(remote, address, to, size);
	if (!is_read)
		memset(to, 0, size);
	return is_read;
}

u64 remote__u64(struct remote *remote, u64 address)
{
	u64 value;

	remote__read(remote, address, &value, sizeof(value));
	return value;
}

u32 remote__u32(struct remote *remote, u64 address)
{
	u32 value;

	remote__read(remote, address, &value, sizeof(value));
	return value;
}

char *remote__copy(struct remote *remote, u64 address, size_t size, struct arena *arena)
{
	char *copy = arena__alloc(arena, size + 1);

	return !size || remote__read(remote, address, copy, size) ? copy : NULL;
}

static int compare_hints(const void *left, const void *right)
{
	return compare(*(const u64 *)left, *(const u64 *)right);
}

/* A hint is a block's address, plus the number of looks for which it has been idle. */
void remote__take_hints(const struct remote *remote, struct remote_hints *hints)
{
	bool is_sorted = true;

	hints->nr = 0;
	for (u32 i = 0; i < remote->nr_blocks && hints->nr < REMOTE_MAX_HINTS; i++) {
		u64 hint = remote->addresses[i] + remote->idle[i];

		if (remote->idle[i] >= MAX_IDLE_LOOKS)
			continue;
		is_sorted &= !hints->nr || hints->blocks[hints->nr - 1] < hint;
		hints->blocks[hints->nr++] = hint;
	}
	if (!is_sorted)
		qsort(hints->blocks, hints->nr, sizeof(*hints->blocks), compare_hints);
}

void remote__prefetch(struct remote *remote, const struct remote_hints *hints)
{
	struct iovec parts[REMOTE_MAX_HINTS];
	size_t nr_parts = 0, nr = 0;
	u64 next = 0;

	if (!hints->nr || remote->nr_blocks)
		return;
	for (u32 i = 0; i < hints->nr && nr + PAGE_BLOCKS < MAX_BLOCKS / 2; i++) {
		u64 block = hints->blocks[i] / BLOCK_SIZE * BLOCK_SIZE;

		/* Finding a page costs the kernel more than copying all of it does. */
		if (!i || (block != next && block / MIN_PAGE_SIZE != (next - 1) / MIN_PAGE_SIZE)) {
			parts[nr_parts++] = remote_part(block, 0);
			next = block;
		}
		for (; next <= block; next += BLOCK_SIZE, nr++) {
			parts[nr_parts - 1].iov_len += BLOCK_SIZE;
			remote->addresses[nr] = next;
			remote->idle[nr] =
				next == block ? hints->blocks[i] - block + 1 : MAX_IDLE_LOOKS;
		}
	}
	nr = remote__fetch(remote, parts, nr_parts, remote->blocks, nr * BLOCK_SIZE) / BLOCK_SIZE;
	remote->error = 0;
	for (size_t i = 0; i < nr; i++)
		remote__keep(remote, remote->addresses[i], remote->idle[i]);
}
