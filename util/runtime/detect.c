// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/detect.h"

#include "format/jitdump.h"
#include "host/process.h"

runtime_set runtimes__of_process(pid_t pid, bool *has_dump)
{
	runtime_set runtimes = 0;
	struct buf maps = { 0 };
	char *rest, *line;

	*has_dump = false;
	process__read(pid, "maps", &maps);
	for (rest = (char *)buf__str(&maps); (line = strsep(&rest, "\n"));) {
		const char *path = strchr(line, '/');

		if (!path)
			continue;
		runtimes |= runtime_set__of(runtime__of_file(path));
		*has_dump |= jitdump__is_marker(path);
	}
	buf__exit(&maps);
	return runtimes;
}

static runtime_set runtimes__of_dso(const struct dso *dso)
{
	/* An injected recording can have a great many files of generated code. */
	if (!dso__is_native_file(dso))
		return 0;
	return runtime_set__of(runtime__of_file(dso->id.path));
}

runtime_set *runtimes__by_space(const struct machine *machine)
{
	__autofree runtime_set *of_dso = xcalloc(machine->dsos.nr, sizeof(*of_dso));
	runtime_set *by_space = xcalloc(machine->spaces.nr, sizeof(*by_space));

	for (size_t i = 0; i < machine->dsos.nr; i++)
		of_dso[i] = runtimes__of_dso(machine->dsos.items[i]);
	for (size_t i = 0; i < machine->spaces.nr; i++) {
		const struct space *space = &machine->spaces.items[i];

		/* A space comes after the one that it was forked from. */
		if (space->parent != NO_ID)
			by_space[i] = by_space[space->parent];
		vec__for_each(mapping, &space->mappings) {
			if (mapping->dso != NO_ID)
				by_space[i] |= of_dso[mapping->dso];
		}
	}
	return by_space;
}

runtime_set *runtimes__by_dso(const struct machine *machine)
{
	__autofree runtime_set *by_space = runtimes__by_space(machine);
	runtime_set *by_dso = xcalloc(machine->dsos.nr, sizeof(*by_dso));

	for (size_t i = 0; i < machine->spaces.nr; i++) {
		const struct space *space = &machine->spaces.items[i];

		if (!by_space[i])
			continue;
		if (space->perf_map != NO_ID)
			by_dso[space->perf_map] |= by_space[i];
		vec__for_each(jit, &space->jits)
			by_dso[machine->jits.items[*jit].dso_id] |= by_space[i];
		vec__for_each(mapping, &space->mappings) {
			if (mapping->dso != NO_ID)
				by_dso[mapping->dso] |= by_space[i];
		}
	}
	return by_dso;
}

enum runtime runtime__of_symbols(const char *const *symbols, size_t nr)
{
	enum runtime best = NO_RUNTIME;
	struct arena arena = { 0 };
	size_t most = 0;

	for_each_runtime(runtime) {
		struct jit_name name;
		size_t known = 0;

		for (size_t i = 0; i < nr; i++)
			known += jit_name__parse(symbols[i], runtime_set__of(runtime), &arena,
						 &name);
		if (known > most) {
			most = known;
			best = runtime;
		}
	}
	arena__exit(&arena);
	return best;
}
