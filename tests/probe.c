// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/probe.h"

#include <unistd.h>

#include "base/paths.h"
#include "base/str.h"
#include "bpf/probe-rehearsal.h"
#include "tests/tests.h"

static void print_diag(struct diag *diag __maybe_unused, enum diag_level level __maybe_unused,
		       const char *text)
{
	test__fail(__FILE__, __LINE__, "%s", text);
}

/* Hooks and a program take turns at one map and two variables. */
static void share_with(const char *clang_path)
{
	__autofree char *path = paths__resource("tests/workloads/probe-maps.c");
	struct probe_options options = PROBE_DEFAULTS;
	LIBBPF_OPTS(bpf_test_run_opts, run);
	const struct bpf_program *program;
	struct probe probe;
	struct diag diag;
	struct error err;
	u64 result = 0;
	int ret;

	diag__init(&diag, print_diag);
	options.compile.clang_path = clang_path;
	vec__push(&options.compile.flags, "-DWITH_PROGRAM -DSEED=7");
	ret = probe__open(&probe, path, &options, &diag, &err);
	if (!ret)
		ret = probe__load(&probe, NULL, false, &err);
	if (!ret)
		ret = probe__start_hooks(&probe, &err);
	if (ret == -EPERM || ret == -ENOTSUP || ret == -ENOENT)
		test__skip("%s", err.text);
	if (ret)
		test__fail(__FILE__, __LINE__, "%s%s", buf__str(probe.messages), err.text);

	probe__post(&probe, HOOK_RECORD_START, NULL);
	probe__pump(&probe, true);
	program = bpf_object__find_program_by_name(probe.object, "program");
	CHECK(program && !bpf_prog_test_run_opts(bpf_program__fd(program), &run));
	probe__post(&probe, HOOK_TEST, NULL);
	probe__pump(&probe, true);
	CHECK(!bpf_map_lookup_elem(probe__map_fd(&probe, "zebra"), &(u32){ 0 }, &result));
	CHECK_EQ(result, (3 * 7 + 7 + 100) * 1000 + 77);

	probe__exit(&probe);
	vec__exit(&options.compile.flags);
	diag__exit(&diag);
}

static void test_module(void)
{
	__autofree char *module = paths__resource("liveperf-clang.so");

	if (!module)
		test__skip("the compiler module was not built");
	setenv("PATH", "/nowhere", 1);
	share_with(NULL);
}

static void test_command(void)
{
	share_with("clang");
}

/* Nothing else would show that some version of LLVM refuses it, except that probes start later. */
static void test_rehearsal(void)
{
	struct buf object = { 0 }, messages = { 0 };
	typeof(liveperf_clang_main) *module;
	struct arena arena = { 0 };
	str_vec args = { 0 };
	struct job job;

	if (clang_module__find("liveperf_clang_main", (void **)&module))
		test__skip("the compiler module was not built");
	str__split("clang -target bpf -O2 -c -o - -x ir -", " ", &arena, &args);
	job__start_ahead(&job, module, &args, (struct span){ (const u8 *)"no IR", 5 });
	job__give_input(&job, probe_rehearsal__assembly());
	if (job__finish(&job, &object, &messages))
		test__fail(__FILE__, __LINE__, "%s", buf__str(&messages));
	CHECK(!strstr(buf__str(&messages), "error"));
	CHECK(memmem(object.data, object.len, ".BTF", strlen(".BTF")));
	buf__exit(&object);
	buf__exit(&messages);
	arena__exit(&arena);
}

DEFINE_SUITE("Probes share maps with hooks", { "by the module", test_module },
	     { "by the clang command", test_command },
	     { "the code generator's rehearsal compiles", test_rehearsal });
