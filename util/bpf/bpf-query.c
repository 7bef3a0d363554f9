// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/bpf-query.h"

#include <bpf/bpf.h>
#include <unistd.h>

#define WANTED_ARRAYS \
	(BIT(NR_BPF_ARRAYS) - 1 - BIT(BPF_ARRAY_XLATED_INSNS) - BIT(BPF_ARRAY_MAP_IDS))

static bool get_info(int fd, void *info, u32 size)
{
	return !bpf_obj_get_info_by_fd(fd, info, &size);
}

int bpf__next_program(u32 *id)
{
	return bpf_prog_get_next_id(*id, id) ? error__errno() : 0;
}

static void bpf_store__capture_btf(struct bpf_store *store, u32 id)
{
	int fd = bpf_btf_get_fd_by_id(id);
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
	int fd = bpf_store__program(store, id) ? -1 : bpf_prog_get_fd_by_id(id);
	struct bpf_program_info *program = fd < 0 ? NULL : read_program(fd);

	if (program && program->info.btf_id && !bpf_store__btf(store, program->info.btf_id))
		bpf_store__capture_btf(store, program->info.btf_id);
	if (program)
		bpf_store__insert_program(store, program);
	if (fd >= 0)
		close(fd);
	return bpf_store__program(store, id);
}
