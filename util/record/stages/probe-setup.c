// SPDX-License-Identifier: GPL-2.0-only
#include "record/stages/probe-setup.h"

#include "record/record-events.h"

void probe__show_messages(struct probe *probe)
{
	/* Even a quiet recording says why it fails. */
	for (char *rest = buf__str(probe->messages), *line; (line = strsep(&rest, "\n"));) {
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		if (*line)
			probe->diag->print(probe->diag, DIAG_NOTE, line);
	}
	probe->messages->len = 0;
}

int stage__load_probe(const struct stage *stage, struct probe *probe, struct error *err)
{
	const struct target *target = stage->ctx->target;
	int ret = probe__load(probe, target->system_wide ? NULL : target,
			      stage->ctx->options->inherit, err);

	probe__show_messages(probe);
	return ret;
}

int stage__add_output_event(const struct stage *stage, struct evlist *events, const char *name,
			    struct event **event, struct error *err)
{
	int ret = evlist__add_recorded(events, "bpf-output", stage->ctx->options,
				       stage->ctx->target, err);
	struct event *output;

	if (ret)
		return ret;
	output = *vec__last(&events->events);
	output->evsel.name = arena__strdup(&events->arena, name);
	output->system_wide = true;
	output->evsel.attr.inherit = output->evsel.attr.enable_on_exec = 0;
	output->evsel.attr.sample_period = 1;
	*event = output;
	return 0;
}
