// SPDX-License-Identifier: GPL-2.0-only
#include "object/debuginfod.h"

void debuginfod__init(struct debuginfod *client __maybe_unused)
{
}

void debuginfod__exit(struct debuginfod *client __maybe_unused)
{
}

char *debuginfod__fetch(struct debuginfod *client __maybe_unused, const char *urls,
			enum debuginfod_item item __maybe_unused,
			const struct build_id *id __maybe_unused, struct diag *diag,
			struct progress *progress __maybe_unused)
{
	if (urls && *urls)
		diag__warn(diag,
			   "cannot use debuginfod: this liveperf was built without libdebuginfod");
	return NULL;
}
