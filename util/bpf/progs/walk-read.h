/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * walk__read() for BPF. A call of the kernel's helper costs more than the bytes do, so memory is
 * fetched in blocks, as on the host. The program cannot bring a page in, so it notes what it
 * misses.
 */
#ifndef LIVEPERF_BPF_PROGS_WALK_READ_H
#define LIVEPERF_BPF_PROGS_WALK_READ_H

#include "bpf/progs/walk-maps.h"

#define SPARE_BLOCK (WALK_NR_BLOCKS * WALK_BLOCK_SIZE)
#define ZERO_BLOCK  (SPARE_BLOCK + WALK_BLOCK_SIZE)
#define OFFSET_MASK (ZERO_BLOCK + WALK_BLOCK_SIZE - 1)
#define NULL_PAGE   4096

_Static_assert(!(OFFSET_MASK & (OFFSET_MASK + 1)), "the verifier needs a mask");

static __always_inline void walk_cache__clear(struct walk_cache *cache)
{
	cache->has_missed = 0;
#pragma unroll
	for (int i = 0; i < WALK_NR_BLOCKS; i++)
		((volatile __u64 *)cache->addresses)[i] = 0;
}

/*
 * Returns where in ->bytes those at @address are, or ZERO_BLOCK. It is global so that the verifier
 * goes through it once, and not at each call.
 */
__noinline int walk_cache__fetch(struct walk_cache *cache, __u64 address, __u64 size)
{
	__u64 offset = address % WALK_BLOCK_SIZE, block = address - offset;
	/* This scales a hash of 32 bits to the number of blocks. */
	__u64 index = (block * 0x9e3779b97f4a7c15ULL >> 32) * WALK_NR_BLOCKS >> 32;

	barrier_var(index);
	if (!cache || address < NULL_PAGE || size > WALK_BLOCK_SIZE || index >= WALK_NR_BLOCKS)
		return ZERO_BLOCK;
	if (offset + size > WALK_BLOCK_SIZE) {
		if (!bpf_probe_read_user(cache->bytes + SPARE_BLOCK, size, (const void *)address))
			return SPARE_BLOCK;
	} else if (cache->addresses[index] == block ||
		   !bpf_probe_read_user(cache->bytes + index * WALK_BLOCK_SIZE, WALK_BLOCK_SIZE,
					(const void *)block)) {
		cache->addresses[index] = block;
		return index * WALK_BLOCK_SIZE + offset;
	} else {
		cache->addresses[index] = 0;
	}
	cache->has_missed = true;
	return ZERO_BLOCK;
}

static __always_inline bool walk__read(struct walk *walk, __u64 address, void *to, __u32 size)
{
	struct walk_cache *cache = &container_of(walk, struct walk_scratch, report.walk)->cache;
	const void *from;
	__u64 offset;

	if (!__builtin_constant_p(size) || size > WALK_BLOCK_SIZE) {
		bool is_read = !bpf_probe_read_user(to, size, (const void *)address);

		cache->has_missed |= !is_read && address >= NULL_PAGE;
		return is_read;
	}
	offset = walk_cache__fetch(cache, address, size) & OFFSET_MASK;
	from = cache->bytes + offset;
	/* Both processors load words from any address, which the compiler would do byte by byte. */
	if (size % sizeof(__u64) == 0)
		__builtin_memcpy(to, (const __u64 *)from, size);
	else if (size % sizeof(__u32) == 0)
		__builtin_memcpy(to, (const __u32 *)from, size);
	else
		__builtin_memcpy(to, from, size);
	return offset != ZERO_BLOCK;
}

#endif
