// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/runtime.h"

#include <fnmatch.h>

#include "base/str.h"

#define WITH_JIT "run 'perf record --jit -g -- COMMAND', or start it with "

static const struct {
	const char *name, *files, *remedy;
} runtimes[NR_RUNTIMES] = {
	[RUNTIME_NODE] = { "Node.js", "@(node|nodejs|libnode.so*)",
			   WITH_JIT
			   "NODE_OPTIONS='--perf-prof --perf-basic-prof --interpreted-frames-native-stack'" },
	[RUNTIME_JVM] = { "the JVM", "@(java|libjvm.so)",
			  "run 'perf record --jit -g -- COMMAND', or 'perf record --jit -g -p PID' on one that is running" },
	[RUNTIME_DOTNET] = { ".NET", "@(dotnet|libcoreclr.so|memfd:doublemapper*)",
			     WITH_JIT "DOTNET_PerfMapEnabled=1 DOTNET_PerfMapStubGranularity=2" },
	[RUNTIME_ERLANG] = { "Erlang", "@(erl|escript|elixir|beam.smp|beam.*.smp)",
			     WITH_JIT "ERL_FLAGS='+JPperf true'" },
	[RUNTIME_JULIA] = { "Julia", "@(julia|libjulia*.so*)", WITH_JIT "ENABLE_JITPROFILING=1" },
	[RUNTIME_PHP] = { "PHP", "@(php?(-fpm|-cgi)*([0-9.])|libphp*.so|opcache.so)",
			  WITH_JIT "php -d opcache.jit_debug=48" },
	[RUNTIME_RUBY] = { "Ruby", "@(ruby*([0-9.])|libruby*.so*)",
			   "start it with 'ruby --yjit-perf', which prints a line on standard output, or 'ruby --zjit --zjit-perf'" },
	[RUNTIME_LUAJIT] = { "LuaJIT", "@(luajit*|libluajit*)",
			     "no switch exists; only a LuaJIT built with -DLUAJIT_USE_PERFTOOLS writes a perf map" },
	[RUNTIME_PYPY] = { "PyPy", "@(pypy*([0-9.])|libpypy*)",
			   "no switch exists that makes it write a jitdump or perf map" },
	[RUNTIME_PYTHON] = { "CPython", "@(python*([0-9.])?([dt])|libpython3*)",
			     WITH_JIT
			     "PYTHONPERFSUPPORT=1 (3.12 or later, and without PYTHON_JIT=1)" },
};

enum runtime runtime__of_file(const char *path)
{
	const char *name = str__basename(path);
	enum runtime runtime = 0;

	/* No name of theirs is long, and matching a long one can be slow. */
	if (strlen(name) > 40)
		return NR_RUNTIMES;
	while (runtime < NR_RUNTIMES && fnmatch(runtimes[runtime].files, name, FNM_EXTMATCH))
		runtime++;
	return runtime;
}

const char *runtime__name(enum runtime runtime)
{
	return runtimes[runtime].name;
}

const char *runtime__remedy(enum runtime runtime)
{
	return runtimes[runtime].remedy;
}
