// SPDX-License-Identifier: GPL-2.0-only
#include "format/bpf/bpf-info.h"

#include "base/parallel.h"
#include "tests/tests.h"

static void insert_and_look(void *ctx, unsigned int worker __maybe_unused, size_t item)
{
	struct bpf_prog_info counts = { .jited_prog_len = 5, .nr_jited_ksyms = 1 };
	struct bpf_program_info *program = bpf_program_info__new(&counts, BIT(NR_BPF_ARRAYS) - 1);
	u32 id = 2 * (item / 4);
	const struct bpf_program_info *first = bpf_store__program(ctx, id);

	program->info.id = id;
	CHECK(!bpf_store__insert_program(ctx, program) || !first);
	CHECK(!first || first == bpf_store__program(ctx, id));
	CHECK(!bpf_store__program(ctx, id + 1));
}

static void test_store(void)
{
	struct bpf_store store, copy;
	struct buf feature = { 0 };

	bpf_store__init(&store);
	bpf_store__init(&copy);
	parallel__for(4, 2000, insert_and_look, &store);
	CHECK(bpf_store__program_at(&store, 499) && !bpf_store__program_at(&store, 500));

	buf__u32(&feature, 1);
	bpf_program_info__encode(bpf_store__program(&store, 8), &feature);
	for (size_t size = 0; size < feature.len; size++)
		CHECK_EQ(bpf_store__decode_programs(
				 &copy, (struct span){ (u8 *)feature.data, size }, false),
			 -EINVAL);
	CHECK_EQ(bpf_store__decode_programs(&copy, buf__span(&feature), false), 0);
	CHECK_EQ(bpf_program_info__array(bpf_store__program(&copy, 8), BPF_ARRAY_JITED_KSYMS).size,
		 8);
	buf__exit(&feature);
	bpf_store__exit(&copy);
	bpf_store__exit(&store);
}

DEFINE_SUITE("BPF program store across threads",
	     { "inserts, lookups and a round trip", test_store });
