// SPDX-License-Identifier: GPL-2.0-only
#include "profile/collect/known.h"

#define MIN_BITS 6
/* Where code comes and goes, nearly every stack has terms of its own. */
#define MAX_TERMS	 4096
#define MAX_BITS	 15
#define SAMPLES_PER_PAIR 16

void known__init(struct known *known, const struct recording *recording)
{
	u64 nr_samples = 0;
	int bits = MIN_BITS;
	char *memory;

	vec__for_each(chunk, &recording->chunks)
		nr_samples += chunk->nr_samples;
	while (bits < MAX_BITS && BIT(bits) * SAMPLES_PER_PAIR < nr_samples)
		bits++;
	memory = xcalloc(BIT(bits) + 1, sizeof(*known->pairs));
	*known = (struct known){
		.callers = xcalloc(BIT(bits - KNOWN_CALLERS_SHIFT), sizeof(*known->callers)),
		.pairs = (void *)(memory + -(uintptr_t)memory % sizeof(*known->pairs)),
		.memory = memory,
		.shift = 64 - bits,
	};
}

void known__exit(struct known *known)
{
	free(known->callers);
	free(known->memory);
	intern__exit(&known->terms);
}

struct known_sample known__add(struct known *known, struct print print,
			       const struct known_terms *terms, u32 row)
{
	struct known_pair *pair = known__pair(known, print);
	struct known_sample *place = known_pair__find(pair, print), old;
	u32 id = known->terms.nr < MAX_TERMS ? intern__id(&known->terms, terms, sizeof(*terms)) :
					       intern__find(&known->terms, terms, sizeof(*terms));

	if (id == NO_ID)
		return (struct known_sample){ 0 };
	if (!place)
		place = &pair->places[pair->places[0].terms &&
				      pair->places[1].count <= pair->places[0].count];
	old = *place;
	*place = (struct known_sample){
		.hash = print.hash[0], .more_hash = print.hash[1] >> 32, .terms = id + 1, .row = row
	};
	return old;
}
