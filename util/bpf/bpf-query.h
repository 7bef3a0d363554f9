/* SPDX-License-Identifier: GPL-2.0-only */
/* Asks the kernel about loaded BPF programs. Safe on any thread. */
#ifndef LIVEPERF_BPF_BPF_QUERY_H
#define LIVEPERF_BPF_BPF_QUERY_H

#include "format/bpf/bpf-info.h"

/*
 * Steps *@id to that of the next program. Returns -ENOENT after the last, -EPERM without the
 * privilege, and -ENOTSUP in a build without libbpf.
 */
int bpf__next_program(u32 *id);
/* Puts the program and its BTF in @store; NULL if it is gone or may not be seen. */
const struct bpf_program_info *bpf_store__capture(struct bpf_store *store, u32 id);

#endif
