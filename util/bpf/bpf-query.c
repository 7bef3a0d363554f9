// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/bpf-query.h"

#include <sys/syscall.h>
#include <unistd.h>

#define WANTED_ARRAYS \
	(BIT(NR_BPF_ARRAYS) - 1 - BIT(BPF_ARRAY_XLATED_INSNS) - BIT(BPF_ARRAY_MAP_IDS))

/* Each of these commands starts with an id, and one answers with another. */
static int call_with_id(enum bpf_cmd command, u32 id, u32 *next)
{
	union bpf_attr attr;
	long ret;

	memset(&attr, 0, sizeof(attr));
	attr.start_id = id;
	ret = syscall(SYS_bpf, command, &attr, sizeof(attr));
	if (ret >= 0 && next)
		*next = attr.next_id;
	return ret < 0 ? error__errno() : (int)ret;
}

static bool get_info(int fd, void *info, u32 size)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = size;
	attr.info.info = (uintptr_t)info;
	return !syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof(attr));
}

int bpf__next_program(u32 *id)
{
	return call_with_id(BPF_PROG_GET_NEXT_ID, *id, id);
}

static void bpf_store__capture_btf(struct bpf_store *store, u32 id)
{
	int fd = call_with_id(BPF_BTF_GET_FD_BY_ID, id, NULL);
	struct bpf_btf_info info = { 0 };
	struct bpf_btf_blob *btf;

	if (fd < 0)
		return;
	if (get_info(fd, &info, sizeof(info))) {
		btf = xcalloc(1, sizeof(*btf) + info.btf_size);
		*btf = (struct bpf_btf_blob){ id, info.btf_size };
		info = (struct bpf_btf_info){ .btf = (uintptr_t)btf->data, .btf_size = btf->size };
		if (get_info(fd, &info, sizeof(info)))
			bpf_store__insert_btf(store, btf);
		else
			free(btf);
	}
	close(fd);
}

/* The first call tells the sizes of the arrays, and the second fills them. */
static struct bpf_program_info *read_program(int fd)
{
	struct bpf_prog_info counts = { 0 };
	struct bpf_program_info *program;

	if (!get_info(fd, &counts, sizeof(counts)))
		return NULL;
	program = bpf_program_info__new(&counts, WANTED_ARRAYS);
	bpf_program_info__rebase(program, (uintptr_t)program->data);
	/* The kernel clears the pointers to what kptr_restrict hides. */
	if (!get_info(fd, &program->info, sizeof(counts)) || !program->info.jited_ksyms) {
		free(program);
		return NULL;
	}
	bpf_program_info__rebase(program, -(u64)(uintptr_t)program->data);
	return program;
}

const struct bpf_program_info *bpf_store__capture(struct bpf_store *store, u32 id)
{
	int fd = bpf_store__program(store, id) ? -1 : call_with_id(BPF_PROG_GET_FD_BY_ID, id, NULL);
	struct bpf_program_info *program = fd < 0 ? NULL : read_program(fd);

	if (program && program->info.btf_id && !bpf_store__btf(store, program->info.btf_id))
		bpf_store__capture_btf(store, program->info.btf_id);
	if (program)
		bpf_store__insert_program(store, program);
	if (fd >= 0)
		close(fd);
	return bpf_store__program(store, id);
}
