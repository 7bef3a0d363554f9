// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/bpf-query.h"

int bpf__next_program(u32 *id __maybe_unused)
{
	return -ENOTSUP;
}

const struct bpf_program_info *bpf_store__capture(struct bpf_store *store __maybe_unused,
						  u32 id __maybe_unused)
{
	return NULL;
}
