// SPDX-License-Identifier: GPL-2.0-only
/*
 * Replays the fuzzers' corpus. An input named seed-* has to be understood, and is also tried cut
 * short and with bytes changed. The others once found a fault, and only have to be survived.
 */
#include <glob.h>
#include <stdio.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/str.h"
#include "tests/fuzz/targets.h"
#include "tests/tests.h"

#define MUTATIONS 100

static bool run_on_copy(const struct fuzz_target *target, const struct buf *input, size_t size,
			u64 *seed)
{
	__autofree u8 *copy = xmemdup(input->data, size);

	for (int i = 0; seed && size && i < 3; i++)
		copy[test__random(seed, size)] =
			test__random(seed, 2) ? 0xff : test__random(seed, 256);
	return target->run((struct span){ copy, size });
}

static void replay(const char *name)
{
	__autofree char *dir = paths__resource("tests/fuzz/corpus");
	__autofree char *pattern = xasprintf("%s/%s/*", dir ?: "", name);
	const struct fuzz_target *target = fuzz_target__find(name);
	glob_t inputs;
	u64 seed = 1;

	if (!dir)
		test__skip("the corpus is not installed");
	CHECK(target && !glob(pattern, 0, NULL, &inputs) && freopen("/dev/null", "w", stdout));
	for (size_t i = 0; i < inputs.gl_pathc; i++) {
		bool is_seed = str__starts(str__basename(inputs.gl_pathv[i]), "seed-");
		struct buf input = { 0 };

		CHECK_EQ(file__read(inputs.gl_pathv[i], 1 << 20, &input), 0);
		if (!run_on_copy(target, &input, input.len, NULL) && is_seed)
			test__fail(__FILE__, __LINE__, "%s is not understood", inputs.gl_pathv[i]);
		for (int round = 0; is_seed && round < MUTATIONS; round++)
			run_on_copy(target, &input,
				    round % 4 ? input.len : test__random(&seed, input.len), &seed);
		buf__exit(&input);
	}
	globfree(&inputs);
}

#define DEFINE_REPLAY(function, name) \
	static void function(void)    \
	{                             \
		replay(name);         \
	}

DEFINE_REPLAY(test_archive, "archive")
DEFINE_REPLAY(test_bpf_info, "bpf-info")
DEFINE_REPLAY(test_btf, "btf")
DEFINE_REPLAY(test_cfi, "cfi")
DEFINE_REPLAY(test_config, "config")
DEFINE_REPLAY(test_elf, "elf")
DEFINE_REPLAY(test_event_name, "event-name")
DEFINE_REPLAY(test_events, "events")
DEFINE_REPLAY(test_jitdump, "jitdump")
DEFINE_REPLAY(test_live_pipe, "live-pipe")
DEFINE_REPLAY(test_maps_line, "maps-line")
DEFINE_REPLAY(test_perf_data, "perf-data")
DEFINE_REPLAY(test_perf_map, "perf-map")

DEFINE_SUITE("The fuzzers' corpus", { "archive", test_archive }, { "BPF info", test_bpf_info },
	     { "BTF", test_btf }, { "CFI", test_cfi }, { "configuration", test_config },
	     { "ELF", test_elf }, { "event names", test_event_name },
	     { "event syntax", test_events }, { "jitdump", test_jitdump },
	     { "live pipe", test_live_pipe }, { "maps line", test_maps_line },
	     { "perf.data", test_perf_data }, { "perf map", test_perf_map });
