// SPDX-License-Identifier: GPL-2.0-only
/* The notes on an interpreter of which a recording lacks the language's frames, or the C frames. */
#include "output/advice/advisor.h"
#include "output/percent.h"
#include "runtime/jit-name.h"

/* Returns the runtime of each dso that is an interpreter which --jit reads, or NO_RUNTIME. */
static u8 *machine__find_interpreters(const struct machine *machine)
{
	u8 *runtimes = xcalloc(machine->dsos.nr, sizeof(*runtimes));

	for (size_t i = 0; i < machine->dsos.nr; i++) {
		const struct dso *dso = machine->dsos.items[i];
		enum runtime runtime = dso && dso__traits(dso)->mapped_from_file ?
					       runtime__of_file(dso->id.path) :
					       NO_RUNTIME;

		runtimes[i] = runtime != NO_RUNTIME && runtime__ops(runtime)->interpreter ?
				      runtime :
				      NO_RUNTIME;
	}
	return runtimes;
}

void advisor__note_unread(struct advisor *advisor)
{
	const struct profile *profile = advisor->profile;
	__autofree u8 *runtimes = NULL;
	u64 weights[NR_RUNTIMES + 1] = { 0 }, whole = 0;

	if (advisor->recipe.jit || profile__has_language(profile))
		return;
	runtimes = machine__find_interpreters(advisor->machine);
	vec__for_each(row, &profile->rows) {
		u32 dso = profile__frame(profile, row->frame)->dso;
		u64 weight = profile__weigh_row(profile, row);

		weights[dso == NO_ID ? NO_RUNTIME : runtimes[dso]] += weight;
		whole += weight;
	}
	for_each_runtime(runtime) {
		struct note note = { .cause = "interpreter-unread",
				     .share = percent__of(weights[runtime], whole),
				     .remedy = "record with --jit -g" };

		if (!weights[runtime])
			continue;
		note.extent = advisor__describe_share(advisor, note.share);
		note.problem = advisor__printf(
			advisor, "in %s itself, whose %s functions were not read",
			runtime__ops(runtime)->name, runtime__ops(runtime)->language);
		vec__push(&advisor->notes->list, note);
	}
}

static bool function__is_gap(const struct function *function)
{
	return function->lang == LANG_JIT && function->name && !strcmp(function->name, GAP_NAME);
}

static bool profile__has_gap(const struct profile *profile)
{
	vec__for_each(function, &profile->functions) {
		if (function__is_gap(function))
			return true;
	}
	return false;
}

/* Returns whether each stack has a gap. To be freed. */
static bool *profile__find_gaps(const struct profile *profile)
{
	bool *has_gap = xcalloc(profile->stacks.nr, sizeof(*has_gap));

	for (size_t i = 0; i < profile->stacks.nr; i++) {
		const struct stack *stack = &profile->stacks.items[i];

		has_gap[i] = (stack->caller != NO_ID && has_gap[stack->caller]) ||
			     function__is_gap(profile__outer_function(profile, stack->frame));
	}
	return has_gap;
}

static const char *remedy_gap(const struct recipe *recipe)
{
	if (!recipe->dump_size)
		return "record with --call-graph dwarf";
	if (recipe->dump_size < MAX_STACK_DUMP)
		return "the language's frames are right, and if the stacks are deep, " LARGEST_DUMP
		       " has more of the others";
	return NO_MORE;
}

void advisor__note_gaps(struct advisor *advisor)
{
	const struct profile *profile = advisor->profile;
	__autofree bool *has_gap = NULL;
	struct note note = { .cause = "gap",
			     .problem = "with C frames missing at a " GAP_NAME,
			     .remedy = remedy_gap(&advisor->recipe) };
	u64 part = 0, whole = 0;

	if (!profile__has_gap(profile))
		return;
	has_gap = profile__find_gaps(profile);
	vec__for_each(row, &profile->rows) {
		u64 weight = profile__weigh_row(profile, row);

		part += row->stack != NO_ID && has_gap[row->stack] ? weight : 0;
		whole += weight;
	}
	if (!part)
		return;
	note.share = percent__of(part, whole);
	note.extent = advisor__describe_share(advisor, note.share);
	vec__push(&advisor->notes->list, note);
}
