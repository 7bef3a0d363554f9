// SPDX-License-Identifier: GPL-2.0-only
/* The note on an interpreter that was recorded as any C program, without its language's frames. */
#include "output/advice/advisor.h"
#include "output/percent.h"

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
		note.extent = advisor__printf(advisor, "%.2f%% of %s", note.share,
					      advisor->by_time ? "the time" : "samples");
		note.problem = advisor__printf(
			advisor, "in %s itself, whose %s functions were not read",
			runtime__ops(runtime)->name, runtime__ops(runtime)->language);
		vec__push(&advisor->notes->list, note);
	}
}
