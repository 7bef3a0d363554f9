// SPDX-License-Identifier: GPL-2.0-only
/* perf version. */
#include <stdio.h>

#include "base/paths.h"
#include "bpf/clang/module.h"
#include "builtin/builtin.h"
#include "runtime/jvm/switches.h"

/* Whether the macro @name is 1, as the build makes NO_LIBXXX for what it leaves out. */
#define QUOTE(text)  #text
#define IS_SET(name) (QUOTE(name)[0] == '1')

static bool has_resource(const char *name)
{
	__autofree char *path = paths__resource(name);

	return path;
}

/* In perf's layout, in which other tools look for "zstd: [ on  ]" and the like. */
static void print_build_options(void)
{
	const struct {
		const char *name;
		bool on;
		const char *use;
	} parts[] = {
		{ "dwarf", true, "source lines and inlined functions" },
		{ "libdw-dwarf-unwind", true, "--unwinder libdw" },
		{ "libunwind", !IS_SET(NO_LIBUNWIND), "--unwinder libunwind" },
		{ "libcapstone", !IS_SET(NO_LIBCAPSTONE), "disassembly in annotate" },
		{ "libcurl", !IS_SET(NO_LIBCURL), "sending profiles from the agent" },
		{ "debuginfod", !IS_SET(NO_LIBDEBUGINFOD), "--debuginfod" },
		{ "libtraceevent", !IS_SET(NO_LIBTRACEEVENT),
		  "the fields of tracepoints in script" },
		{ "libpfm4", !IS_SET(NO_LIBPFM4), "the event names of CPU vendors" },
		{ "lzma", !IS_SET(NO_LIBLZMA), "MiniDebugInfo and modules in xz" },
		{ "zlib", true, "compressed debug sections" },
		{ "zstd", true, "record -z" },
		{ "jvmti", has_resource(JVM_AGENT), "the JVM agent of record --jit" },
		{ "ncurses", !IS_SET(NO_NCURSES), "the terminal browser" },
		{ "libbpf", !IS_SET(NO_PROBES), "probes" },
		{ "libclang", has_resource(CLANG_MODULE), "compiling probes within the process" },
		{ "bpf_skeletons", has_resource("off-cpu.bpf.o"), "record --off-cpu" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		printf("%22s: [ %s ]  # %s\n", parts[i].name, parts[i].on ? "on " : "OFF",
		       parts[i].use);
}

int cmd_version(int argc, const char **argv)
{
	bool build_options = false;
	const struct option options[] = {
		OPT_BOOL(0, "build-options", &build_options,
			 "list the optional parts, and which are in"),
		OPT_END(),
	};

	builtin__parse_options(options, "version [<options>]", 0, argc, argv);
	/* Tools that drive perf read the number after "perf version" to learn what it can do. */
	printf("perf version %s (liveperf %s)\n", PERF_COMPATIBLE_VERSION, PERF_VERSION);
	if (build_options)
		print_build_options();
	return 0;
}
