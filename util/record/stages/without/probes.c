// SPDX-License-Identifier: GPL-2.0-only
#include "record/stages/table.h"

#define REASON \
	"this liveperf was built without libbpf 1.1 or later; install libbpf-dev and build again"

static int probes_stage__init(struct stage *stage, struct evlist *events __maybe_unused,
			      struct error *err)
{
	return error__set(err, -ENOTSUP, "%s: " REASON, stage->ctx->options->probes.items[0]);
}

static bool probes_stage__is_wanted(const struct record_options *options)
{
	return options->probes.nr;
}

const struct stage_ops probes_stage = {
	.name = "probes",
	.is_wanted = probes_stage__is_wanted,
	.init = probes_stage__init,
};

static int off_cpu_stage__add_events(struct stage *stage __maybe_unused,
				     struct evlist *events __maybe_unused, struct error *err)
{
	return error__set(err, -ENOTSUP, "--off-cpu: " REASON);
}

static bool off_cpu_stage__is_wanted(const struct record_options *options)
{
	return options->off_cpu;
}

const struct stage_ops off_cpu_stage = {
	.name = "off-cpu",
	.is_wanted = off_cpu_stage__is_wanted,
	.add_events = off_cpu_stage__add_events,
};
