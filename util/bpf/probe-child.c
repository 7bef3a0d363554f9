// SPDX-License-Identifier: GPL-2.0-only
/* The process that runs a probe's hooks, and the map functions that they call. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/strpool.h"
#include "bpf/clang/module.h"
#include "bpf/probe.h"

struct shared_map {
	int fd;
	u32 key_size, value_size;
	u32 stride, nr_copies; /* one for each CPU, or just one */
};

/* A value that a hook has a pointer to. What it changes there is written back. */
struct loan {
	const struct shared_map *map;
	const void *key;
	u8 *value, *original, *current;
};

/* As struct liveperf_host. */
struct hook_services {
	void *(*lookup)(const void *map, const void *key, u32 cpu);
	long (*update)(const void *map, const void *key, const void *value, u64 flags);
	long (*remove)(const void *map, const void *key);
	long (*next_key)(const void *map, const void *key, void *next);
	u32 nr_cpus;
};

/* Hooks call with no context, so this is the one state of a process that does nothing else. */
static struct {
	const struct probe *probe;
	uintptr_t map_base;
	struct u64map map_by_offset;
	VEC(struct shared_map) maps;
	void (*hooks[NR_HOOK_KINDS])(void *ctx);
	struct strpool loan_keys;
	VEC(struct loan) loans;
	struct buf scratch;
} child;

static const struct shared_map *find_map(const void *address)
{
	u32 index = u64map__get(&child.map_by_offset, (uintptr_t)address - child.map_base);

	if (index != NO_ID)
		return &child.maps.items[index];
	diag__warn(child.probe->diag,
		   "%s: %s() gave a map function a pointer that is none of its maps",
		   child.probe->path, child.probe->hooks[child.probe->status->kind]);
	errno = EBADF;
	return NULL;
}

static size_t shared_map__size(const struct shared_map *map)
{
	return (size_t)map->stride * map->nr_copies;
}

/* Writes back the bytes that the hook changed, and reads the rest anew. False if it is gone. */
static bool loan__settle(struct loan *loan)
{
	size_t size = shared_map__size(loan->map);
	bool changed = memcmp(loan->value, loan->original, size);
	bool exists = !bpf_map_lookup_elem(loan->map->fd, loan->key, loan->current);

	for (size_t i = 0; changed && i < size; i++) {
		if (loan->value[i] != loan->original[i])
			loan->current[i] = loan->value[i];
	}
	if (changed && exists)
		bpf_map_update_elem(loan->map->fd, loan->key, loan->current, BPF_EXIST);
	memcpy(loan->value, loan->current, size);
	memcpy(loan->original, loan->current, size);
	return exists;
}

/* NULL if @address is no map. Valid until the next call. */
static struct loan *find_loan(const void *address, const void *key)
{
	const struct shared_map *map = find_map(address);
	size_t size;
	u8 *room;
	u32 id;

	if (!map)
		return NULL;
	child.scratch.len = 0;
	buf__add(&child.scratch, key, map->key_size);
	buf__u32(&child.scratch, map->fd);
	id = strpool__intern(&child.loan_keys, child.scratch.data, child.scratch.len);
	if (id == child.loans.nr) {
		size = shared_map__size(map);
		room = arena__alloc(&child.loan_keys.arena, 3 * size);
		vec__push(&child.loans, (struct loan){ map, strpool__str(&child.loan_keys, id),
						       room, room + size, room + 2 * size });
	}
	return &child.loans.items[id];
}

static void *hook_lookup(const void *address, const void *key, u32 cpu)
{
	struct loan *loan = find_loan(address, key);

	return loan && cpu < loan->map->nr_copies && loan__settle(loan) ?
		       loan->value + cpu * loan->map->stride :
		       NULL;
}

static long hook_update(const void *address, const void *key, const void *value, u64 flags)
{
	struct loan *loan = find_loan(address, key);
	__autofree void *copy = loan ? xmemdup(value, loan->map->value_size) : NULL;
	long ret;

	if (!loan)
		return -EBADF;
	if (!loan__settle(loan))
		memset(loan->current, 0, shared_map__size(loan->map));
	for (size_t cpu = 0; cpu < loan->map->nr_copies; cpu++)
		memcpy(loan->current + cpu * loan->map->stride, copy, loan->map->value_size);
	ret = bpf_map_update_elem(loan->map->fd, loan->key, loan->current, flags);
	loan__settle(loan);
	return ret;
}

static long hook_remove(const void *address, const void *key)
{
	const struct shared_map *map = find_map(address);

	return map ? bpf_map_delete_elem(map->fd, key) : -EBADF;
}

static long hook_next_key(const void *address, const void *key, void *next)
{
	const struct shared_map *map = find_map(address);

	return map ? bpf_map_get_next_key(map->fd, key, next) : -EBADF;
}

static void settle_loans(void)
{
	vec__for_each(loan, &child.loans) {
		if (memcmp(loan->value, loan->original, shared_map__size(loan->map)))
			loan__settle(loan);
	}
	child.loans.nr = 0;
	strpool__exit(&child.loan_keys);
	child.loan_keys = (struct strpool){ 0 };
}

static const char *map_variables(const struct probe *probe)
{
	const struct btf *btf = bpf_object__btf(probe->object);
	u64 address;

	for (u32 id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *section = btf__type_by_id(btf, id);

		if (probe__shared_section(btf, id, &address) &&
		    mmap((void *)address, section->size, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED_NOREPLACE,
			 probe__map_fd(probe, btf__name_by_offset(btf, section->name_off)),
			 0) != (void *)address)
			return "its global variables cannot be mapped";
	}
	return NULL;
}

static const char *link_image(const struct probe_image *image, const str_vec *names,
			      void **addresses)
{
	const struct buf *object = &image->parts[PART_HOST_OBJECT],
			 *library = &image->parts[PART_HOST_LIBRARY];
	typeof(liveperf_jit_link) *jit_link;
	char path[32];
	void *handle;
	int fd;

	dlopen("libm.so.6", RTLD_LAZY | RTLD_GLOBAL);
	if (object->len)
		return clang_module__find("liveperf_jit_link", (void **)&jit_link) ?
			       "the compiler module has gone" :
			       jit_link(object->data, object->len, names->items, addresses,
					names->nr);
	fd = memfd_create("hooks", MFD_CLOEXEC);
	if (fd < 0 || file__write_all(fd, library->data, library->len))
		return strerror(errno);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	handle = dlopen(path, RTLD_NOW);
	for (size_t i = 0; i < names->nr; i++) {
		if (!handle || !(addresses[i] = dlsym(handle, names->items[i])))
			return dlerror();
	}
	return NULL;
}

/* Returns NULL, or the problem. */
static const char *set_up(const struct probe *probe)
{
	u32 nr_cpus = libbpf_num_possible_cpus();
	__autofree void **addresses = NULL;
	str_vec names = { 0 };
	const char *problem;
	size_t next;

	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(probe->object, map));) {
		enum bpf_map_type type = bpf_map__type(map);
		bool per_cpu = type == BPF_MAP_TYPE_PERCPU_HASH ||
			       type == BPF_MAP_TYPE_PERCPU_ARRAY ||
			       type == BPF_MAP_TYPE_LRU_PERCPU_HASH;
		u32 size = bpf_map__value_size(map);

		if (bpf_map__is_internal(map))
			continue;
		vec__push(&names, bpf_map__name(map));
		vec__push(&child.maps,
			  (struct shared_map){ bpf_map__fd(map), bpf_map__key_size(map), size,
					       round_up(size, 8), per_cpu ? nr_cpus : 1 });
	}
	next = names.nr;
	for (int kind = 0; kind < NR_HOOK_KINDS; kind++) {
		if (probe->hooks[kind])
			vec__push(&names, probe->hooks[kind]);
	}
	vec__push(&names, "liveperf_host");
	addresses = xcalloc(names.nr, sizeof(*addresses));
	problem = map_variables(probe) ?: link_image(&probe->image, &names, addresses);
	vec__exit(&names);
	if (problem)
		return problem;

	child.map_base = UINTPTR_MAX;
	for (size_t i = 0; i < child.maps.nr; i++)
		child.map_base = min(child.map_base, (uintptr_t)addresses[i]);
	for (size_t i = 0; i < child.maps.nr; i++)
		*u64map__slot(&child.map_by_offset, (uintptr_t)addresses[i] - child.map_base) = i;
	for (int kind = 0; kind < NR_HOOK_KINDS; kind++)
		child.hooks[kind] = probe->hooks[kind] ? addresses[next++] : NULL;
	memcpy(addresses[next],
	       &(struct hook_services){ hook_lookup, hook_update, hook_remove, hook_next_key,
					nr_cpus },
	       sizeof(struct hook_services));
	return NULL;
}

/* Events, links and the command's pipe must end when the recorder closes them. */
static void close_others(const struct probe *probe, int socket)
{
	struct u64map kept = { 0 };
	int last = socket;

	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(probe->object, map));) {
		*u64map__slot(&kept, bpf_map__fd(map)) = 0;
		last = max(last, bpf_map__fd(map));
	}
	for (int fd = STDERR_FILENO + 1; fd < last; fd++) {
		if (fd != socket && u64map__get(&kept, fd) == NO_ID)
			close(fd);
	}
	closefrom(last + 1);
	u64map__exit(&kept);
}

static void run_batch(const u8 *next, const u8 *end)
{
	struct hook_status *status = child.probe->status;

	while (next < end) {
		struct hook_record record;
		u64 kind;

		memcpy(&kind, next, sizeof(kind));
		memcpy(&record, next + sizeof(kind), sizeof(record));
		record.data = next + sizeof(kind) + sizeof(record);
		next = (const u8 *)record.data + round_up(record.size, 8);
		if (!child.hooks[kind])
			continue;
		status->kind = kind;
		status->since = clock__now_ns();
		child.hooks[kind](kind == HOOK_OUTPUT ? &record : NULL);
		settle_loans();
		status->since = 0;
	}
	fflush(NULL);
}

void probe__serve(const struct probe *probe, int socket)
{
	struct error reply = { "" };
	struct buf batch = { 0 };
	u64 size;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGINT, SIG_IGN);
	signal(SIGSEGV, SIG_DFL);
	close_others(probe, socket);
	if (probe->stdout_taken)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	setvbuf(stdout, NULL, _IOLBF, 0);
	child.probe = probe;
	error__format(&reply, "%s", set_up(probe) ?: "");
	if (file__write_all(socket, &reply, sizeof(reply)) || *reply.text)
		_exit(1);
	while (recv(socket, &size, sizeof(size), MSG_WAITALL) == sizeof(size) &&
	       recv(socket, buf__reserve(&batch, size), size, MSG_WAITALL) == (ssize_t)size) {
		run_batch((u8 *)batch.data, (u8 *)batch.data + size);
		file__write_all(socket, "", 1);
	}
	_exit(0);
}
