// SPDX-License-Identifier: GPL-2.0-only
/* .NET writes a jitdump and a perf map when its environment says so. */
#include "runtime/launch.h"

static void dotnet__switch_on(struct launch *launch)
{
	if (getenv("COMPlus_PerfMapEnabled"))
		launch__keep_files(launch);
	else
		launch__set_default(launch, "DOTNET_PerfMapEnabled", "1");
	/* With the default, a record for a whole block of stubs breaks the dump. */
	launch__set_default(launch, "DOTNET_PerfMapStubGranularity", "2");
}

/* "instance int64 [hot] App.Hot::Inner(int32)[OptimizedTier1]" */
static bool dotnet__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *colons = strstr(symbol, "::"), *type = NULL, *end = symbol + strlen(symbol);
	const char *tier = strrchr(symbol, '['), *method;

	if (str__after(symbol, "stub ", "stub<", "GenerateResolveStub", "GenerateDispatchStub",
		       "GenerateLookupStub"))
		return jit_name__mark_stub(name);
	/* The last assembly before the method is its own: a return type may name another. */
	for (const char *at = symbol; colons && (at = strstr(at, "] ")) && at < colons; at++)
		type = at + 2;
	if (!type || !strchr(colons, '('))
		return false;
	if (tier > colons && tier[-1] == ')' && end[-1] == ']') {
		name->tier = arena__strndup(arena, tier + 1, end - tier - 2);
		end = tier;
	}
	method = colons + 2;
	name->name = arena__printf(arena, "%.*s.%.*s", (int)(colons - type), type,
				   (int)(end - method), method);
	name->of_language = !str__starts(method, "IL_STUB_");
	return true;
}

const struct runtime_ops dotnet_runtime = {
	.name = ".NET",
	.language = ".NET",
	.frame_type = "dotnet",
	.programs = STR_LIST("dotnet", "libcoreclr.so", "memfd:doublemapper*"),
	ADVISE_SWITCHES("DOTNET_PerfMapEnabled=1 DOTNET_PerfMapStubGranularity=2"),
	.switch_on = dotnet__switch_on,
	.parse_name = dotnet__parse_name,
	.files = { .side_file = "perfinfo-%d.map" },
};
