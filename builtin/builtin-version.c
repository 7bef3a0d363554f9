// SPDX-License-Identifier: GPL-2.0-only
/* perf version. */
#include <stdio.h>

#include "builtin/builtin.h"

int cmd_version(int argc, const char **argv)
{
	const struct option options[] = { OPT_END() };

	builtin__parse_options(options, "version [<options>]", 0, argc, argv);
	/* Tools that drive perf read the number after "perf version" to learn what it can do. */
	printf("perf version %s (liveperf %s)\n", PERF_COMPATIBLE_VERSION, PERF_VERSION);
	return 0;
}
