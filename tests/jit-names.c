// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/detect.h"
#include "runtime/launch.h"
#include "tests/tests.h"

static void test_names(void)
{
	static const struct {
		enum runtime runtime;
		const char *symbol, *name, *tier;
		bool of_language;
	} cases[] = {
		{ RUNTIME_NODE, "JS:o*'inner /a.js:1:2", "inner /a.js:1:2", "turbofan", true },
		{ RUNTIME_NODE, "Builtin:ArrayMap", "Builtin:ArrayMap", "builtin", false },
		{ RUNTIME_PYTHON, "py::A.<lambda>:/a:b.py", "A.<lambda> /a:b.py", "interpreted",
		  true },
		{ RUNTIME_RUBY, "[JIT] inner@/a@2.rb:1", "inner /a@2.rb:1", "yjit", true },
		{ RUNTIME_RUBY, "rb::block in A::B#+@/a@2.rb:1", "block in A::B#+ /a@2.rb:1",
		  "interpreted", true },
		{ RUNTIME_RUBY, "rb::A#-@@/a.rb:3", "A#-@ /a.rb:3", "interpreted", true },
		{ RUNTIME_RUBY, "rb::String#-@", "String#-@", "interpreted", true },
		{ RUNTIME_RUBY, "zjit::-@@/a.rb:2", "-@ /a.rb:2", "zjit", true },
		{ RUNTIME_RUBY, "zjit::ZJIT entry trampoline", "zjit::ZJIT entry trampoline",
		  "builtin", false },
		{ RUNTIME_PHP, "TRACE-12-3-0$App\\Hot::inner$40", "App\\Hot::inner", "trace",
		  true },
		{ RUNTIME_PHP, "php::App\\Cart::total:phar:///a.phar/b.php", "App\\Cart::total",
		  "interpreted", true },
		{ RUNTIME_PHP, "php::{closure}:/a.php:12", "{closure} /a.php:12", "interpreted",
		  true },
		{ RUNTIME_PHP, "php::PDO::query", "PDO::query", "interpreted", true },
		{ RUNTIME_PHP, "JIT$inner", "inner", "function", true },
		{ RUNTIME_PHP, "jit$$trace_exit_0", "jit$$trace_exit_0", "builtin", false },
		{ RUNTIME_JULIA, "julia_sum_of_2_131", "sum_of_2", "", true },
		{ RUNTIME_JULIA, "jfptr_inner_14", "jfptr_inner_14", "builtin", false },
		{ RUNTIME_DOTNET,
		  "instance class [System.Runtime]System.String [hot] App.Hot::Inner(int32[])[OptimizedTier1]",
		  "App.Hot.Inner(int32[])", "OptimizedTier1", true },
		{ RUNTIME_DOTNET, "stub Allocate<FixupPrecode>", "stub Allocate<FixupPrecode>",
		  "builtin", false },
		{ RUNTIME_ERLANG, "$hot:inner/2-CodeInfoPrologue", "hot:inner/2", "", true },
		{ RUNTIME_ERLANG, "$global::call_light_bif_shared", "global::call_light_bif_shared",
		  "builtin", false },
		{ RUNTIME_JVM, "java.lang.String[] app.Hot.inner(int, long)",
		  "app.Hot.inner(int, long)", "", true },
		{ RUNTIME_JVM, "app.Hot.inner(int[]) [C2]", "app.Hot.inner(int[])", "C2", true },
		{ RUNTIME_JVM, "app.Hot.<clinit>() [interpreted]", "app.Hot.<clinit>()",
		  "interpreted", true },
		{ RUNTIME_JVM, "vtable chunks [stub]", "vtable chunks [stub]", "builtin", false },
		{ RUNTIME_JVM, "Interpreter", "Interpreter", "interpreted", true },
		{ RUNTIME_BUN, "JSC-FTL: inner#AAwqvU", "inner #AAwqvU", "ftl", true },
		{ RUNTIME_BUN, "JSC-DFG: #p#CELGAG", "#p #CELGAG", "dfg", true },
		{ RUNTIME_BUN, "JSC-Baseline: #EX3gkM", "(anonymous) #EX3gkM", "baseline", true },
		{ RUNTIME_BUN, "DFG: inner#<no-hash>", "inner", "dfg", true },
		{ RUNTIME_BUN, "JSC-YarrJIT: /a: #d/", "JSC-YarrJIT: /a: #d/", "", true },
		{ RUNTIME_BUN, "LLIntThunk: program", "LLIntThunk: program", "builtin", false },
		{ RUNTIME_PYTHON, "app::f::_3clocals_3e::g[abi:v9][abi:c8tJ]", "app.f.<locals>.g",
		  "numba", true },
		{ RUNTIME_PYTHON, "cpython::app::f[abi:v1][abi:c8tJ]", "cpython.app.f", "builtin",
		  false },
		{ RUNTIME_NODE, "RegExp:a:b/1", "RegExp:a:b/1", "", true },
		{ NO_RUNTIME, "Hot.inner(int, long)", "Hot.inner(int, long)", "", true },
		{ NO_RUNTIME, "a name of one's own", "a name of one's own", "", true },
		{ NO_RUNTIME, "", "", "", true },
	};
	struct arena arena = { 0 };
	struct jit_name name;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		runtime_set runtimes = runtime_set__of(cases[i].runtime);

		CHECK_EQ(runtime__of_symbols(&cases[i].symbol, 1), cases[i].runtime);
		CHECK_EQ(jit_name__parse(cases[i].symbol, runtimes, &arena, &name), !!runtimes);
		CHECK_STR(name.name, cases[i].name);
		CHECK_STR(name.tier ?: "", cases[i].tier);
		CHECK_EQ(name.of_language, cases[i].of_language);
	}
	arena__exit(&arena);
}

static void test_only_the_detected_parser_reads(void)
{
	const char *const symbols[] = { "hot:inner/2", "JS:*a /a.js:1:2", "Builtin:ArrayMap" };
	struct arena arena = { 0 };
	struct jit_name name;

	CHECK(!jit_name__parse("julia_set_2", runtime_set__of(RUNTIME_PYTHON), &arena, &name));
	CHECK_STR(name.name, "julia_set_2");
	CHECK_EQ(runtime__of_symbols(symbols, ARRAY_SIZE(symbols)), RUNTIME_NODE);
	arena__exit(&arena);
}

static void test_lasting_names(void)
{
	struct arena arena = { 0 };

	CHECK_STR(jit_name__lasting("inner /app/hot.js:5:15", &arena), "inner hot.js");
	CHECK_STR(jit_name__lasting("inner #AAwqvU", &arena), "inner");
	arena__exit(&arena);
}

static void test_rows_are_whole(void)
{
	for_each_runtime(runtime) {
		const struct runtime_ops *ops = runtime__ops(runtime);

		CHECK(ops->name && ops->programs && ops->advice);
		CHECK(ops->nr_guard_notes <= MAX_GUARD_NOTES);
		for (size_t note = FIRST_GUARD_NOTE; note < ops->nr_guard_notes; note++)
			CHECK(ops->guard_notes[note].text);
	}
}

static void test_guard_reports(void)
{
	struct guard_report report;

	for (unsigned int i = 0; i < (NO_RUNTIME + 1) * MAX_GUARD_NOTES; i++) {
		struct guard_report sent = { .runtime = i / MAX_GUARD_NOTES,
					     .note = i % MAX_GUARD_NOTES };
		char path[] = GUARD_REPORT_PATH "?? (deleted)";

		guard_report__encode(sent, path + strlen(GUARD_REPORT_PATH));
		CHECK(guard_report__decode(path, &report));
		CHECK_EQ(report.runtime, sent.runtime);
		CHECK_EQ(report.note, sent.note);
	}
	for (const char *const *path =
		     STR_LIST("", GUARD_REPORT_PATH, GUARD_REPORT_PATH "a",
			      GUARD_REPORT_PATH "a (deleted)", GUARD_REPORT_PATH "za");
	     *path; path++)
		CHECK(!guard_report__decode(*path, &report));
}

static void test_dump_names(void)
{
	static const struct {
		const char *path;
		int pid;
	} cases[] = {
		{ "/tmp/jit-12.dump", 12 },
		{ "jit-12.dump (deleted)", 12 },
		{ "/tmp/jit-13-12.dump", 12 },
		{ "/tmp/jit-13-12-4AvoLh.dump", 12 },
		{ "/tmp/jit-13-12-4AvoLh (deleted)", 12 },
		{ "/tmp/jit-13-12", -1 },
		{ "/tmp/jit-13--4AvoLh", -1 },
		{ "/tmp/jit-13-12-4AvoLh.so", -1 },
		{ "/tmp/jit-13-12-4Avo.dump", -1 },
		{ "/tmp/jit-.dump", -1 },
		{ "/tmp/jit-12.dump.old", -1 },
		{ "/jit-12.dump/lib.so", -1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_EQ(jitdump_path__pid(cases[i].path, str__undeleted_length(cases[i].path)),
			 cases[i].pid);
}

static void test_files(void)
{
	CHECK_EQ(runtime__of_file("/usr/lib/libnode.so.108"), RUNTIME_NODE);
	CHECK_EQ(runtime__of_file("/usr/sbin/php-fpm8.2"), RUNTIME_PHP);
	CHECK_EQ(runtime__of_file("python3.14t"), RUNTIME_PYTHON);
	CHECK_EQ(runtime__of_file("/opt/libpypy3.9-c.so"), RUNTIME_PYPY);
	CHECK_EQ(runtime__of_file("/node/bin/node_exporter"), NO_RUNTIME);
}

DEFINE_SUITE("Names that runtimes give", { "functions and tiers", test_names },
	     { "only the detected runtime reads a name", test_only_the_detected_parser_reads },
	     { "names that outlast an edit", test_lasting_names },
	     { "names of jitdumps", test_dump_names }, { "their own files", test_files },
	     { "every row of the table is whole", test_rows_are_whole },
	     { "reports of the guard", test_guard_reports });
