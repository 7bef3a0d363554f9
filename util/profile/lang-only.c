// SPDX-License-Identifier: GPL-2.0-only
/* Hiding a runtime's own frames, so that their time goes to the function that it was running. */
#include "profile/profile.h"

static bool profile__is_of_language(const struct profile *profile, u32 frame)
{
	return profile__function(profile,
				 profile__outer_site(profile, profile__frame(profile, frame)))
		->of_language;
}

/* A sample with no frame of a language on its stack stays as it is. */
static void profile__lift(struct profile *profile, const u32 *kept, u32 *frame, u32 *stack)
{
	if (*stack == NO_ID || kept[*stack] == NO_ID)
		return;
	*stack = kept[*stack];
	*frame = profile->stacks.items[*stack].frame;
}

void profile__keep_language(struct profile *profile)
{
	size_t nr = profile->stacks.nr;
	u32 *kept = xcalloc(nr, sizeof(*kept));
	typeof(profile->rows) old = profile->rows;

	for (size_t i = 0; i < nr; i++) {
		struct stack stack = profile->stacks.items[i];

		kept[i] = stack.caller = stack.caller == NO_ID ? NO_ID : kept[stack.caller];
		if (profile__is_of_language(profile, stack.frame))
			kept[i] = intern__id(&profile->stacks, &stack, sizeof(stack));
	}
	vec__for_each(sample, &profile->samples)
		profile__lift(profile, kept, &sample->frame, &sample->stack);

	memset(&profile->rows, 0, sizeof(profile->rows));
	vec__for_each(from, &old) {
		struct row key = { from->context, from->frame, from->stack, from->target, 0, 0 },
			   *row;

		profile__lift(profile, kept, &key.frame, &key.stack);
		row = intern__item(&profile->rows, &key, offsetof(struct row, period));
		row->period += from->period;
		row->count += from->count;
	}
	intern__exit(&old);
	free(kept);
}
