// SPDX-License-Identifier: GPL-2.0-only
#include "event/clockid.h"

#include <strings.h>
#include <time.h>

#include "base/str.h"

static const struct {
	const char *name, *alias;
	int id;
} clocks[] = {
	{ "monotonic", "mono", CLOCK_MONOTONIC },
	{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
	{ "realtime", "real", CLOCK_REALTIME },
	{ "boottime", "boot", CLOCK_BOOTTIME },
	{ "tai", "tai", CLOCK_TAI },
	{ "perf", "perf", -1 },
};

const char *clockid__name(int clockid)
{
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (clocks[i].id == clockid)
			return clocks[i].name;
	}
	return "chosen";
}

int clockid__parse(const char *name, int *clockid, struct error *err)
{
	const char *bare = strncasecmp(name, "CLOCK_", 6) ? name : name + 6;
	u64 number = UINT64_MAX;

	str__to_u64(name, &number);
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (!strcasecmp(bare, clocks[i].name) || !strcasecmp(bare, clocks[i].alias) ||
		    (clocks[i].id >= 0 && number == (u64)clocks[i].id)) {
			*clockid = clocks[i].id;
			return 0;
		}
	}
	return error__set(err, -EINVAL,
			  "unknown clock '%s'; use mono, raw, real, boot, tai or perf", name);
}
