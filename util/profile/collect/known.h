/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a thread remembers of the samples that it has taken, so that one like them needs no lookups.
 * A sample is known by a print of 128 bits, and is forgotten when another needs its place.
 */
#ifndef LIVEPERF_PROFILE_COLLECT_KNOWN_H
#define LIVEPERF_PROFILE_COLLECT_KNOWN_H

#include "base/intern.h"
#include "format/recording.h"
#include "model/space.h"

struct print {
	u64 hash[2];
};

/* The callers in a chain. */
struct known_callers {
	struct print print;
	struct validity valid;
	u32 stack;
	u8 end;
	bool is_used;
};

/* When a known sample holds, and how its stack ended. Many samples have the same. */
struct known_terms {
	struct validity valid;
	u64 end;
};

/* A thread, an event, a place and a chain together, known by 96 bits of their print. */
struct known_sample {
	u64 hash;
	u32 more_hash;
	u32 terms; /* an id plus one; 0 if the place is free */
	u32 row;
	u32 count; /* of the samples that were like it, and their period */
	u64 period;
};

/* The two places where a sample can be, which fill one cache line. */
struct known_pair {
	_Alignas(64) struct known_sample places[2];
};

struct known {
	struct known_callers *callers;
	struct known_pair *pairs;
	INTERN(struct known_terms) terms;
	void *memory;
	u8 shift; /* from a hash to its pair */
};

/* There are this many bits fewer of callers than of pairs. */
#define KNOWN_CALLERS_SHIFT 2

void known__init(struct known *known, const struct recording *recording);
void known__exit(struct known *known);

#define PRINT_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* Any mixing of the bits would do. This one comes with the low half of the product. */
static inline u64 high_product(u64 value)
{
#ifdef __SIZEOF_INT128__
	return (unsigned __int128)value * PRINT_FACTOR >> 64;
#else
	return hash_u64(value);
#endif
}

/* No two prints become the same by one word, and no two words make the same of one print. */
static inline struct print print__add(struct print print, u64 word)
{
	u64 mixed = print.hash[1] ^ word;

	return (struct print){ { mixed * PRINT_FACTOR, high_product(mixed) ^ print.hash[0] } };
}

static inline bool print__equals(struct print a, struct print b)
{
	return !((a.hash[0] ^ b.hash[0]) | (a.hash[1] ^ b.hash[1]));
}

/* Whether @chain starts where its sample was taken. */
static inline bool chain__starts_at(struct words chain, bool swap, u8 cpumode, u64 ip)
{
	bool is_user = cpumode == PERF_RECORD_MISC_USER;

	return chain.nr >= 2 && (is_user || cpumode == PERF_RECORD_MISC_KERNEL) &&
	       words__get(chain, 1, swap) == ip &&
	       words__get(chain, 0, swap) == (is_user ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL);
}

/* For such a chain: all of it but the sample's own address. */
static inline struct print print__of_callers(struct words chain)
{
	struct print print =
		print__add((struct print){ { chain.nr, 0 } }, words__get(chain, 0, false));

	for (size_t i = 2; i < chain.nr; i++)
		print = print__add(print, words__get(chain, i, false));
	return print;
}

/* The one place where @print can be. It may hold another. */
static inline struct known_callers *known__callers(const struct known *known, struct print print)
{
	return &known->callers[print.hash[0] >> known->shift >> KNOWN_CALLERS_SHIFT];
}

static inline size_t known__nr_pairs(const struct known *known)
{
	return BIT(64 - known->shift);
}

static inline struct known_pair *known__pair(const struct known *known, struct print print)
{
	return &known->pairs[print.hash[0] >> known->shift];
}

/* The sample with @print, or NULL. */
static inline struct known_sample *known_pair__find(struct known_pair *pair, struct print print)
{
	struct known_sample *sample = &pair->places[pair->places[1].hash == print.hash[0]];

	return sample->hash == print.hash[0] && sample->more_hash == print.hash[1] >> 32 &&
			       sample->terms ?
		       sample :
		       NULL;
}

/* Remembers a sample, in place of one that has been met less often. Returns that, or a zeroed one.
 */
struct known_sample known__add(struct known *known, struct print print,
			       const struct known_terms *terms, u32 row);

#endif
