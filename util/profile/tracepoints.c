// SPDX-License-Identifier: GPL-2.0-only
#include "profile/tracepoints.h"

static const char *name_kernel_function(void *ctx, u64 *addr)
{
	const struct machine *machine = ctx;
	struct symbol symbol;
	struct place place;

	if (!machine)
		return NULL;
	machine__locate(machine, HOST_KERNEL_SPACE, *addr, machine->now, &place);
	if (place.dso == NO_ID ||
	    !dso__find_symbol(machine->dsos.items[place.dso], place.offset, &symbol))
		return NULL;
	*addr -= place.offset - symbol.start;
	return symbol.name;
}

struct tracing_data *tracepoints__open(const struct recording *recording,
				       const struct machine *machine)
{
	struct u64map wanted = { 0 };
	struct tracing_data *tracing;

	vec__for_each(evsel, &recording->evsels) {
		if (evsel->attr.type == PERF_TYPE_TRACEPOINT)
			*u64map__slot(&wanted, evsel->attr.config) = 1;
	}
	tracing = tracing_data__new(recording->env.features[FEATURE_TRACING_DATA], &wanted,
				    name_kernel_function, (void *)machine);
	u64map__exit(&wanted);
	return tracing;
}
