// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/walkers.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "bpf/policy.h"
#include "bpf/probe.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"
/* The ring has room for some 150 reports of 30 frames for each CPU, within these limits. */
#define RING_PER_CPU  (256 << 10)
#define MIN_RING_SIZE (4 << 20)
#define MAX_RING_SIZE (32 << 20)

#define FOLDER_NAME(NAME, folder) #folder,

struct bpf_walkers {
	struct bpf_walkers_options options;
	struct bpf_object *object;
	int program;
	struct ring_buffer *ring;
	runtime_set loaded;
	VEC(int) links;
};

static int bpf_walkers__map(const struct bpf_walkers *walkers, const char *name)
{
	return bpf_object__find_map_fd_by_name(walkers->object, name);
}

/* Each of our objects has one program. */
static int bpf_walkers__open(const struct bpf_walkers *walkers, const char *name,
			     struct bpf_object **object, struct error *err)
{
	__autofree char *path = paths__resource(name);

	if (!path)
		return error__set(err, -ENOTSUP,
				  "%s was left out of this build; install clang and build again",
				  name);
	*object = bpf_object__open_file(path, NULL);
	if (!*object)
		return error__set(err, -ENOEXEC, "%s is damaged; build it again", path);
	/* The kernel cannot try out a program for sampling events. */
	if (walkers->options.is_trial)
		bpf_program__set_type(bpf_object__next_program(*object, NULL),
				      BPF_PROG_TYPE_RAW_TRACEPOINT);
	return 0;
}

static int explain_refusal(int code, struct error *err)
{
	if (code == -EPERM)
		return error__set(
			err, code,
			"this user may not load programs; record as root, or with CAP_BPF and CAP_PERFMON");
	if (access(KERNEL_TYPES, R_OK))
		return error__set(err, -ENOTSUP,
				  "the kernel has no BTF; use one with CONFIG_DEBUG_INFO_BTF");
	return error__set(err, code, "the kernel refuses the program: %s; -v says why",
			  strerror(-code));
}

/* Loading reads all the kernel's types first, which is too slow a way to learn that it will fail.
 */
static int check_kernel(struct error *err)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_LRU_HASH, NULL, sizeof(u32), sizeof(u32), 1, NULL);

	if (fd < 0 && errno == ENOSYS)
		return error__set(err, -ENOTSUP,
				  "the kernel has no BPF; use one with CONFIG_BPF_SYSCALL");
	if (fd < 0)
		return explain_refusal(error__errno(), err);
	close(fd);
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_PERF_EVENT, BPF_FUNC_loop, NULL) <= 0)
		return error__set(err, -ENOTSUP,
				  "the kernel has no bpf_loop(); use Linux 5.17 or later");
	return 0;
}

static void bpf_walkers__configure(struct bpf_walkers *walkers)
{
	struct walk_settings settings = { .is_trial = walkers->options.is_trial };
	u32 nr_cpus = max(libbpf_num_possible_cpus(), 1), ring_size = MIN_RING_SIZE;
	const struct bpf_object *object = walkers->object;
	struct stat st;

	settings.pid_namespace = stat("/proc/self/ns/pid", &st) ? FIRST_PID_NS_INODE : st.st_ino;
	while (ring_size < MAX_RING_SIZE && ring_size / RING_PER_CPU < nr_cpus)
		ring_size *= 2;
	bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.settings"),
				   &settings, sizeof(settings));
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "walk_scratch"), nr_cpus);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "walk_reports"), ring_size);
}

static int bpf_walkers__take(void *ctx, void *data, size_t size __maybe_unused)
{
	const struct bpf_walkers *walkers = ctx;

	walkers->options.take(walkers->options.ctx, data);
	return 0;
}

static int bpf_walkers__init(struct bpf_walkers *walkers, struct error *err)
{
	int ret;

	libbpf__be_verbose(walkers->options.is_verbose);
	ret = bpf_walkers__open(walkers, "walk.bpf.o", &walkers->object, err);
	if (!ret)
		ret = check_kernel(err);
	if (ret)
		return ret;
	bpf_walkers__configure(walkers);
	ret = bpf_object__load(walkers->object);
	if (ret)
		return explain_refusal(ret, err);
	walkers->program = bpf_program__fd(bpf_object__next_program(walkers->object, NULL));
	walkers->ring = ring_buffer__new(bpf_walkers__map(walkers, "walk_reports"),
					 bpf_walkers__take, walkers, NULL);
	if (!walkers->ring)
		return error__set(err, error__errno(), "its ring buffer cannot be mapped: %m");
	return 0;
}

int bpf_walkers__new(const struct bpf_walkers_options *options, struct bpf_walkers **walkers,
		     struct error *err)
{
	int ret;

	*walkers = xcalloc(1, sizeof(**walkers));
	(*walkers)->options = *options;
	ret = bpf_walkers__init(*walkers, err);
	if (ret) {
		bpf_walkers__delete(*walkers);
		*walkers = NULL;
	}
	return ret;
}

void bpf_walkers__delete(struct bpf_walkers *walkers)
{
	if (!walkers)
		return;
	bpf_walkers__detach(walkers);
	ring_buffer__free(walkers->ring);
	bpf_object__close(walkers->object);
	free(walkers);
}

/* The table of walkers keeps the program, so its object is not needed afterwards. */
static int bpf_walkers__install(struct bpf_walkers *walkers, struct bpf_object *object, u32 runtime)
{
	struct bpf_map *map;
	int ret = 0, program;

	bpf_object__for_each_map(map, object)
	{
		if (!ret && !bpf_map__is_internal(map))
			ret = bpf_map__reuse_fd(map, bpf_walkers__map(walkers, bpf_map__name(map)));
	}
	if (!ret)
		ret = bpf_object__load(object);
	if (ret)
		return ret;
	program = bpf_program__fd(bpf_object__next_program(object, NULL));
	return bpf_map_update_elem(bpf_walkers__map(walkers, "walk_walkers"), &runtime, &program,
				   BPF_ANY);
}

int bpf_walkers__load(struct bpf_walkers *walkers, enum runtime runtime, struct error *err)
{
	static const char *const folders[] = { RUNTIME_TABLE(FOLDER_NAME) "none" };
	__autofree char *name = NULL;
	struct bpf_object *object;
	int ret;

	if (walkers->loaded & runtime_set__of(runtime))
		return 0;
	name = xasprintf("walker-%s.bpf.o", folders[runtime]);
	ret = bpf_walkers__open(walkers, name, &object, err);
	if (ret)
		return ret;
	ret = bpf_walkers__install(walkers, object, runtime);
	bpf_object__close(object);
	if (ret)
		return explain_refusal(ret, err);
	walkers->loaded |= runtime_set__of(runtime);
	return 0;
}

int bpf_walkers__attach(struct bpf_walkers *walkers, int event_fd, bool can_detach,
			struct error *err)
{
	int ret = bpf__check_attaching(err);

	if (ret)
		return ret;
	ret = can_detach ? bpf_link_create(walkers->program, event_fd, BPF_PERF_EVENT, NULL) :
			   ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, walkers->program);
	if (ret < 0)
		return error__set(err, error__errno(),
				  "an event refuses the program: %m; try -e cpu-clock");
	if (can_detach)
		vec__push(&walkers->links, ret);
	return 0;
}

void bpf_walkers__detach(struct bpf_walkers *walkers)
{
	vec__for_each(link, &walkers->links)
		close(*link);
	vec__exit(&walkers->links);
}

int bpf_walkers__try(const struct bpf_walkers *walkers)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	int ret = bpf_prog_test_run_opts(walkers->program, &run);

	return ret ?: run.retval ? 0 : -EPROTO;
}

void bpf_walkers__set_process(struct bpf_walkers *walkers, struct walk_key key,
			      const struct walk_process_entry *entry)
{
	key.tid = 0;
	bpf_map_update_elem(bpf_walkers__map(walkers, "walk_processes"), &key, entry, BPF_ANY);
}

void bpf_walkers__set_thread(struct bpf_walkers *walkers, struct walk_key key,
			     const struct walk_thread *thread)
{
	bpf_map_update_elem(bpf_walkers__map(walkers, "walk_threads"), &key, thread, BPF_ANY);
}

int bpf_walkers__fd(const struct bpf_walkers *walkers)
{
	return ring_buffer__epoll_fd(walkers->ring);
}

void bpf_walkers__drain(struct bpf_walkers *walkers)
{
	ring_buffer__consume(walkers->ring);
}

u64 bpf_walkers__losses(const struct bpf_walkers *walkers)
{
	__autofree struct walk_scratch *scratch = xmalloc(sizeof(*scratch));
	int map = bpf_walkers__map(walkers, "walk_scratch");
	u64 losses = 0;

	for (u32 cpu = 0; !bpf_map_lookup_elem(map, &cpu, scratch); cpu++)
		losses += scratch->nr_lost;
	return losses;
}

bool bpf__find_tracer(u32 *newest)
{
	while (!bpf_prog_get_next_id(*newest, newest)) {
		struct bpf_prog_info info = { 0 };
		int fd = bpf_prog_get_fd_by_id(*newest);

		if (fd < 0)
			continue;
		bpf_obj_get_info_by_fd(fd, &info, &(u32){ sizeof(info) });
		close(fd);
		if (info.type == BPF_PROG_TYPE_KPROBE || info.type == BPF_PROG_TYPE_TRACEPOINT)
			return true;
	}
	return false;
}
