// SPDX-License-Identifier: GPL-2.0-only
/*
 * The parts are merged in pairs, and then the pairs. No two items of one part become the same, so
 * an item is sought only among those that were there before, and a new one needs no index yet.
 */
#include "profile/collect/merge.h"

#include "base/parallel.h"

void renumbering__exit(struct renumbering *renumbering)
{
	vec__exit(&renumbering->frames);
	vec__exit(&renumbering->contexts);
	vec__exit(&renumbering->stacks);
	vec__exit(&renumbering->rows);
}

static void merge_frames(struct profile *profile, const struct profile *part,
			 struct renumbering *ids)
{
	vec__reserve(&ids->frames, part->table.frames.nr);
	vec__for_each(frame, &part->table.frames)
		vec__push(&ids->frames, intern__id(&profile->table.frames, frame, FRAME_KEY_SIZE));
	vec__for_each(from, &part->cuts) {
		const struct cut key = { renumbered(&ids->frames, from->frame), from->space,
					 from->end, from->is_deep, 0 };

		intern__item(&profile->cuts, &key, CUT_KEY_SIZE)->count += from->count;
	}
}

static void merge_contexts(struct profile *profile, const struct profile *part,
			   struct renumbering *ids)
{
	vec__for_each(from, &part->contexts) {
		struct context context = *from;

		if (context.payload) {
			struct span raw = part->payloads.strings.items[context.payload - 1];

			context.payload =
				1 + strpool__intern(&profile->payloads, raw.data, raw.size);
		}
		if (context.access)
			context.access = 1 + intern__id(&profile->accesses,
							&part->accesses.items[context.access - 1],
							sizeof(struct access));
		vec__push(&ids->contexts,
			  intern__id(&profile->contexts, &context, sizeof(context)));
	}
}

static bool is_new(u32 id, size_t nr_before)
{
	return id != NO_ID && id >= nr_before;
}

static void merge_stacks(struct profile *profile, const struct profile *part,
			 struct renumbering *ids)
{
	size_t nr_before = profile->stacks.nr;

	intern__catch_up(&profile->stacks, sizeof(struct stack));
	vec__reserve(&ids->stacks, part->stacks.nr);
	vec__for_each(from, &part->stacks) {
		const struct stack stack = { renumbered(&ids->stacks, from->caller),
					     renumbered(&ids->frames, from->frame) };
		u32 id = is_new(stack.caller, nr_before) ?
				 NO_ID :
				 intern__find(&profile->stacks, &stack, sizeof(stack));

		vec__push(&ids->stacks, id == NO_ID ? profile->stacks.nr : id);
		if (id == NO_ID)
			vec__push(&profile->stacks, stack);
	}
}

static void merge_rows(struct profile *profile, const struct profile *part, size_t nr_old_stacks,
		       struct renumbering *ids)
{
	intern__catch_up(&profile->rows, ROW_KEY_SIZE);
	vec__reserve(&ids->rows, part->rows.nr);
	vec__for_each(from, &part->rows) {
		const struct row row = { renumbered(&ids->contexts, from->context),
					 renumbered(&ids->frames, from->frame),
					 renumbered(&ids->stacks, from->stack),
					 renumbered(&ids->frames, from->target),
					 from->period,
					 from->count };
		u32 id = is_new(row.stack, nr_old_stacks) ?
				 NO_ID :
				 intern__find(&profile->rows, &row, ROW_KEY_SIZE);

		vec__push(&ids->rows, id == NO_ID ? profile->rows.nr : id);
		if (id == NO_ID) {
			vec__push(&profile->rows, row);
		} else {
			profile->rows.items[id].period += row.period;
			profile->rows.items[id].count += row.count;
		}
	}
}

static void profile__take_in(struct profile *profile, struct profile *part, struct renumbering *ids)
{
	size_t nr_old_stacks = profile->stacks.nr;

	profile->nr_samples += part->nr_samples;
	profile->nr_malformed += part->nr_malformed;
	for (size_t i = 0; i < ARRAY_SIZE(part->unwind_ends); i++) {
		profile->unwind_ends[i] += part->unwind_ends[i];
		profile->unwind_weights[i] += part->unwind_weights[i];
	}
	if (!profile->contexts.nr && !profile->table.frames.nr) {
		SWAP(profile->table, part->table);
		SWAP(profile->contexts, part->contexts);
		SWAP(profile->stacks, part->stacks);
		SWAP(profile->rows, part->rows);
		SWAP(profile->cuts, part->cuts);
		SWAP(profile->accesses, part->accesses);
		SWAP(profile->payloads, part->payloads);
		return;
	}
	merge_frames(profile, part, ids);
	merge_contexts(profile, part, ids);
	merge_stacks(profile, part, ids);
	merge_rows(profile, part, nr_old_stacks, ids);
}

/* Each part at an even multiple of ->distance takes in the one that far after it. */
struct merge_round {
	struct profile **parts;
	struct renumbering *renumberings;
	size_t distance;
};

static void merge_round__run(void *ctx, unsigned int worker __maybe_unused, size_t pair)
{
	const struct merge_round *round = ctx;
	size_t into = pair * 2 * round->distance, from = into + round->distance;

	profile__take_in(round->parts[into], round->parts[from], &round->renumberings[from]);
}

/* Makes @ids lead on through @then. */
static void ids__follow(u32_vec *ids, const u32_vec *then, bool changes_none)
{
	vec__for_each(id, ids)
		*id = renumbered(then, *id);
	for (size_t i = 0; changes_none && i < then->nr; i++)
		vec__push(ids, then->items[i]);
}

static void renumbering__follow(struct renumbering *ids, const struct renumbering *then)
{
	bool changes_none = !ids->frames.nr;

	ids__follow(&ids->frames, &then->frames, changes_none);
	ids__follow(&ids->contexts, &then->contexts, changes_none);
	ids__follow(&ids->stacks, &then->stacks, changes_none);
	ids__follow(&ids->rows, &then->rows, changes_none);
}

void profile__merge(struct profile *profile, struct profile **parts, size_t nr,
		    struct renumbering *renumberings)
{
	struct merge_round round = { parts, renumberings, 1 };

	if (!nr)
		return;
	for (; round.distance < nr; round.distance *= 2)
		parallel__for(MAX_WORKERS, (nr + round.distance - 1) / (2 * round.distance),
			      merge_round__run, &round);
	profile__take_in(profile, parts[0], renumberings);
	/* A part went into the one whose index lacks its lowest bit. */
	for (size_t i = 1; i < nr; i++)
		renumbering__follow(&renumberings[i], &renumberings[i & (i - 1)]);
}
