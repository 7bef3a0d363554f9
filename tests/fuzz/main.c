// SPDX-License-Identifier: GPL-2.0-only
/* What libFuzzer calls. $FUZZ_TARGET names the target; scripts/fuzz sets it. */
#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct fuzz_target *target = fuzz_target__find(getenv("FUZZ_TARGET") ?: "");

	if (!target)
		abort();
	target->run((struct span){ data, size });
	return 0;
}
