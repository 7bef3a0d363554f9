// SPDX-License-Identifier: GPL-2.0-only
/* What would give names to generated code, by the runtime and by what it has written. */
#include "format/jit-marker.h"
#include "object/dso/dso-jitdump.h"
#include "output/advice/advisor.h"

/* What the processes with unnamed JIT code are. */
struct suspects {
	runtime_set silent; /* the runtimes of those that write no names */
	runtime_set read;   /* and of those that write none, but were read from outside */
	bool torn, switched_on;
};

static bool space__maps_any(const struct space *space, const struct u64map *dsos)
{
	vec__for_each(mapping, &space->mappings) {
		if (u64map__get(dsos, mapping->dso) != NO_ID)
			return true;
	}
	return false;
}

static void suspects__add(struct suspects *suspects, const struct machine *machine,
			  const struct space *space, enum runtime runtime)
{
	struct dso *perf_map = machine->dsos.items[space->perf_map];
	struct dso_file files[DSO_MAX_FILES];
	bool switched_on = dso__load(perf_map) == DSO_OK && dso__files(perf_map, files);
	bool was_read = false;

	vec__for_each(index, &space->jits) {
		struct dso *dso = machine->jits.items[*index].dso;
		const struct jitdump *dump = dso_jitdump__dump(dso);

		if (jitdump_path__is_frame_dump(dso->id.path)) {
			was_read = true;
			continue;
		}
		suspects->torn |= jitdump__is_torn(dump) || !dump->loads.nr;
		switched_on = true;
	}
	suspects->switched_on |= switched_on;
	if (!switched_on)
		*(was_read ? &suspects->read : &suspects->silent) |= runtime_set__of(runtime);
}

static void advise_on_silent_runtime(const struct runtime_ops *ops, bool had_jit, struct buf *out)
{
	buf__printf(out, "; the runtime is %s: ", ops->name);
	if (!had_jit || !ops->switch_on)
		buf__puts(out, ops->advice);
	else if (ops->switches)
		buf__printf(out, "the recorder could not switch its names on, so start it with %s",
			    ops->switches);
	else
		buf__puts(out, ops->blind_spot ?: "the recorder could not switch its names on");
}

/* Each clause begins with "; ". */
static void suspects__advise(const struct suspects *suspects, bool had_jit, struct buf *out)
{
	for_each_runtime(runtime) {
		const struct runtime_ops *ops = runtime__ops(runtime);

		if (suspects->silent & runtime_set__of(runtime))
			advise_on_silent_runtime(ops, had_jit, out);
		if (suspects->read & runtime_set__of(runtime))
			buf__printf(out, "; %s",
				    ops->blind_spot ?: "the runtime's stubs have no names to read");
	}
	if (suspects->torn)
		buf__puts(
			out,
			"; a jitdump is cut short or missing: let the runtime exit by itself, or have it write a perf map too");
	if (out->len)
		return;
	if (suspects->switched_on)
		buf__puts(
			out,
			"; the runtime writes one, and left this code out or has replaced the file since");
	else if (had_jit)
		buf__puts(out, "; the runtime is none that liveperf knows, so have it write one");
	else
		buf__puts(
			out,
			"; have the runtime write one; 'perf record --jit' does that for those it knows");
}

const char *advisor__jit_remedy(struct advisor *advisor, const struct u64map *dsos)
{
	const struct machine *machine = advisor->machine;
	struct suspects suspects = { 0 };
	struct buf clauses = { 0 };
	const char *remedy;

	vec__for_each(space, &machine->spaces) {
		if (space->perf_map != NO_ID && space__maps_any(space, dsos))
			suspects__add(&suspects, machine, space,
				      advisor__runtime(advisor, space - machine->spaces.items));
	}
	suspects__advise(&suspects, advisor->recipe.jit, &clauses);
	remedy = arena__strdup(&advisor->notes->arena, buf__str(&clauses) + strlen("; "));
	buf__exit(&clauses);
	return remedy;
}
