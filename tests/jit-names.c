// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jit-name.h"
#include "runtime/runtime.h"
#include "tests/tests.h"

static void test_names(void)
{
	static const struct {
		const char *symbol, *name, *tier;
		bool of_language;
	} cases[] = {
		{ "JS:o*'inner /a.js:1:2", "inner /a.js:1:2", "turbofan", true },
		{ "Builtin:ArrayMap", "Builtin:ArrayMap", "builtin", false },
		{ "py::A.<lambda>:/a:b.py", "A.<lambda> /a:b.py", "interpreted", true },
		{ "[JIT] inner@/a@2.rb:1", "inner /a@2.rb:1", "yjit", true },
		{ "zjit::-@@/a.rb:2", "-@ /a.rb:2", "zjit", true },
		{ "zjit::ZJIT entry trampoline", "zjit::ZJIT entry trampoline", "builtin", false },
		{ "TRACE-12-3-0$App\\Hot::inner$40", "App\\Hot::inner", "trace", true },
		{ "JIT$inner", "inner", "function", true },
		{ "jit$$trace_exit_0", "jit$$trace_exit_0", "builtin", false },
		{ "julia_sum_of_2_131", "sum_of_2", "", true },
		{ "jfptr_inner_14", "jfptr_inner_14", "builtin", false },
		{ "instance class [System.Runtime]System.String [hot] App.Hot::Inner(int32[])[OptimizedTier1]",
		  "App.Hot.Inner(int32[])", "OptimizedTier1", true },
		{ "stub Allocate<FixupPrecode>", "stub Allocate<FixupPrecode>", "builtin", false },
		{ "$hot:inner/2-CodeInfoPrologue", "hot:inner/2", "", true },
		{ "$global::call_light_bif_shared", "global::call_light_bif_shared", "builtin",
		  false },
		{ "java.lang.String[] app.Hot.inner(int, long)", "app.Hot.inner(int, long)", "",
		  true },
		{ "Hot.inner(int, long)", "Hot.inner(int, long)", "", true },
		{ "Interpreter", "Interpreter", "interpreted", false },
		{ "a name of one's own", "a name of one's own", "", true },
		{ "", "", "", true },
	};
	struct arena arena = { 0 };
	struct jit_name name;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		jit_name__parse(cases[i].symbol, &arena, &name);
		CHECK_STR(name.name, cases[i].name);
		CHECK_STR(name.tier ?: "", cases[i].tier);
		CHECK_EQ(name.of_language, cases[i].of_language);
	}
	arena__exit(&arena);
}

static void test_files(void)
{
	CHECK_EQ(runtime__of_file("/usr/lib/libnode.so.108"), RUNTIME_NODE);
	CHECK_EQ(runtime__of_file("/usr/sbin/php-fpm8.2"), RUNTIME_PHP);
	CHECK_EQ(runtime__of_file("python3.14t"), RUNTIME_PYTHON);
	CHECK_EQ(runtime__of_file("/opt/libpypy3.9-c.so"), RUNTIME_PYPY);
	CHECK_EQ(runtime__of_file("/node/bin/node_exporter"), NR_RUNTIMES);
}

DEFINE_SUITE("Names that runtimes give", { "functions and tiers", test_names },
	     { "their own files", test_files });
