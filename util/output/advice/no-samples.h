/* SPDX-License-Identifier: GPL-2.0-only */
/* Why there are no samples or too many, and what would change that. */
#ifndef LIVEPERF_OUTPUT_ADVICE_NO_SAMPLES_H
#define LIVEPERF_OUTPUT_ADVICE_NO_SAMPLES_H

#include "model/recipe.h"
#include "profile/profile.h"

/* Returns whether any event of @recording was meant to give samples. */
bool recording__asks_for_samples(const struct recording *recording);

/*
 * Both return what follows the words "no samples", to be freed. The first is for a recording that
 * has none at all, of which it needs only the events. The second is for any view that is empty.
 */
char *no_samples__why_none_taken(const struct recording *recording, const struct recipe *recipe);
char *no_samples__why(const struct profile *profile);

/* Returns the change to record that would take fewer: "a lower -F" or "a larger -c". */
const char *recording__how_to_sample_less(const struct recording *recording);

#endif
