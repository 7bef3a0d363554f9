// SPDX-License-Identifier: GPL-2.0-only
/* bpf-load NAME MS [COUNT]: loads BPF programs, which are never attached, and holds them. */
#include <linux/bpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	static union bpf_attr attr;

	if (argc < 3)
		return 2;
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (unsigned long)code;
	attr.insn_cnt = 2;
	attr.license = (unsigned long)"GPL";
	strncpy(attr.prog_name, argv[1], sizeof(attr.prog_name) - 1);
	for (int count = argc > 3 ? atoi(argv[3]) : 1; count; count--) {
		if (syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)) < 0)
			return 1;
	}
	return usleep(1000 * atoi(argv[2]));
}
