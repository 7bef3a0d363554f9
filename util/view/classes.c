// SPDX-License-Identifier: GPL-2.0-only
#include "view/classes.h"

void classes__init(struct classes *classes, struct hists *hists)
{
	const struct hists_options *options = &hists->options;
	const struct profile *profile = hists->profile;

	*classes =
		(struct classes){ .hists = hists,
				  .profile = profile,
				  .by_function = true,
				  .filtered = filter__hides_any(options->filter),
				  .site_kinds = xcalloc(profile->sites.nr, sizeof(u32)),
				  .function_kinds = xcalloc(profile->functions.nr, sizeof(u32)),
				  .context_classes = xcalloc(profile->contexts.nr, sizeof(u32)) };
	for (size_t i = 0; i < options->nr_keys; i++)
		classes->by_function &= !(options->keys[i]->needs & (NEEDS_LINES | NEEDS_TIERS));
	if (options->children || options->chains)
		classes->stack_paths = xcalloc(profile->stacks.nr, sizeof(u32));
}

void classes__exit(struct classes *classes)
{
	intern__exit(&classes->kinds);
	intern__exit(&classes->paths);
	strpool__exit(&classes->values);
	strpool__exit(&classes->texts);
	u64map__exit(&classes->label_ids);
	buf__exit(&classes->scratch);
	free(classes->site_kinds);
	free(classes->function_kinds);
	free(classes->context_classes);
	free(classes->stack_paths);
	vec__exit(&classes->pending);
}

u32 classes__of(struct classes *classes, enum sort_scope scope, const struct sort_input *example)
{
	const struct hists_options *options = &classes->hists->options;
	struct sort_input input = *example;
	u64 values[MAX_SORT_KEYS];
	size_t nr = 0;

	for (size_t i = 0; i < options->nr_keys; i++) {
		const struct sort_key *key = input.key = options->keys[i];

		if (key->scope != scope)
			continue;
		if (key->identify && !options->by_text) {
			values[nr++] = key->identify(&input);
			continue;
		}
		classes->scratch.len = 0;
		key->print(&input, &classes->scratch);
		values[nr++] = strpool__intern(&classes->texts, classes->scratch.data,
					       classes->scratch.len);
	}
	return strpool__intern(&classes->values, values, nr * sizeof(*values));
}

static u32 classes__label(struct classes *classes, struct spot spot)
{
	struct hists *hists = classes->hists;
	u64 detail = 0;
	u32 *id;

	if (hists->options.chain_key == CHAIN_BY_ADDRESS ||
	    (hists->options.chain_key == CHAIN_BY_SRCLINE && !spot.site->file))
		detail = hash_pair(spot.frame->offset, spot.site->line);
	else if (hists->options.chain_key == CHAIN_BY_SRCLINE)
		detail = hash_bytes(spot.site->file, strlen(spot.site->file)) + spot.site->line;
	id = u64map__slot(
		&classes->label_ids,
		hash_pair(detail, profile__function_identity(classes->profile, spot.site)));
	if (*id == NO_ID) {
		*id = hists->labels.nr;
		vec__push(&hists->labels, spot);
	}
	return *id;
}

u32 classes__find_kind(struct classes *classes, struct spot spot)
{
	const struct hists_options *options = &classes->hists->options;
	const struct profile *profile = classes->profile;
	u32 *of_function = &classes->function_kinds[spot.site->function];
	bool has_class = classes->by_function && *of_function;
	struct site_kind kind = { .spot = spot };

	if (has_class && !classes->filtered && options->chain_key == CHAIN_BY_FUNCTION)
		return *of_function - 2;
	kind.site_class =
		has_class ? classes->kinds.items[*of_function - 2].site_class :
			    classes__of(classes, SCOPE_SITE,
					&(struct sort_input){ .profile = profile, .spot = spot });
	kind.shown = !classes->filtered || filter__passes_site(options->filter, profile, spot.site);
	kind.label = options->chains ? classes__label(classes, spot) : 0;
	/* Only paths care whether two kinds are the same. */
	if (classes->stack_paths) {
		*of_function =
			intern__id(&classes->kinds, &kind, offsetof(struct site_kind, spot)) + 2;
	} else {
		*of_function = classes->kinds.nr + 2;
		vec__push(&classes->kinds, kind);
	}
	return *of_function - 2;
}

/* The path that leads on from @id through the functions of a frame. */
static u32 classes__descend(struct classes *classes, u32 id, const struct frame *frame)
{
	for (u32 n = frame->nr_sites; n--;) {
		const struct spot spot = {
			.frame = frame,
			.site = &classes->profile->sites.items[frame->first_site + n]
		};
		const struct path path = { id, classes__kind(classes, spot) };

		id = intern__child(&classes->paths, id, &path, sizeof(path));
	}
	return id;
}

u32 classes__path(struct classes *classes, u32 stack)
{
	const struct stack *stacks = classes->profile->stacks.items;
	u32 id;

	for (; stack != NO_ID && !classes->stack_paths[stack]; stack = stacks[stack].caller)
		vec__push(&classes->pending, stack);
	id = stack == NO_ID ? NO_ID : classes->stack_paths[stack] - 2;
	while (classes->pending.nr) {
		stack = classes->pending.items[--classes->pending.nr];
		id = classes__descend(classes, id,
				      profile__frame(classes->profile, stacks[stack].frame));
		classes->stack_paths[stack] = id + 2;
	}
	return id;
}

void classes__prefetch(const struct classes *classes, u32 frame_soon, u32 frame_later)
{
	const struct profile *profile = classes->profile;
	const struct frame *frame = profile__frame(profile, frame_soon);
	u32 site = frame->first_site + frame->nr_sites - 1;

	prefetch(profile__frame(profile, frame_later));
	prefetch(&profile->sites.items[site]);
	prefetch(&classes->site_kinds[site]);
}

void classes__find_paths(struct classes *classes)
{
	const struct stack *stacks = classes->profile->stacks.items;
	size_t nr = classes->profile->stacks.nr;

	for (size_t i = 0; i < nr; i++) {
		if (i + 2 * SITES_AHEAD < nr)
			classes__prefetch(classes, stacks[i + SITES_AHEAD].frame,
					  stacks[i + 2 * SITES_AHEAD].frame);
		classes__path(classes, i);
	}
}

u32 classes__of_context(struct classes *classes, u32 id)
{
	const struct profile *profile = classes->profile;

	if (unlikely(!classes->context_classes[id])) {
		const struct sort_input input = { .profile = profile,
						  .context = &profile->contexts.items[id] };
		bool passes = filter__passes_context(classes->hists->options.filter, profile,
						     input.context);

		classes->context_classes[id] =
			2 + (passes ? classes__of(classes, SCOPE_CONTEXT, &input) : NO_ID);
	}
	return classes->context_classes[id] - 2;
}
