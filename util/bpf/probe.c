// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/probe.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/str.h"
#include "bpf/policy.h"

#define LOG_SIZE  (16 << 20)
#define LOG_LINES 8

#define probe__for_each_program(program, probe)  \
	for (struct bpf_program *program = NULL; \
	     (program = bpf_object__next_program((probe)->object, program));)

static bool probe__is_tracker(const struct bpf_program *program)
{
	return str__starts(bpf_program__name(program), "liveperf_");
}

static __printf(2, 0) int print_libbpf(enum libbpf_print_level level, const char *format,
				       va_list args)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, args);
}

void libbpf__be_verbose(bool is_verbose)
{
	libbpf_set_print(is_verbose ? print_libbpf : NULL);
}

static int probe__read_image(struct probe *probe, struct error *err)
{
	int ret;

	if (!str__ends(probe->path, ".c")) {
		ret = file__read(probe->path, MAX_PROBE_SIZE, &probe->image.parts[PART_BPF]);
		if (ret)
			error__format(err, "%s: %s; name a BPF object", probe->path,
				      strerror(-ret));
		return ret;
	}
	ret = probe_image__compile(&probe->image, probe->path, &probe->options->compile,
				   probe->diag, err);
	if (ret)
		return ret;
	return probe__find_hooks(probe, err);
}

int probe__open(struct probe *probe, const char *path, const struct probe_options *options,
		struct diag *diag, struct error *err)
{
	struct buf *bytes = &probe->image.parts[PART_BPF];
	const struct btf *btf;
	int ret;

	*probe = (struct probe){ .path = path,
				 .options = options,
				 .diag = diag,
				 .messages = &probe->image.parts[PART_MESSAGES] };
	libbpf__be_verbose(diag->verbose > 0);
	ret = probe__read_image(probe, err);
	if (ret)
		return ret;
	probe->object = bpf_object__open_mem(bytes->data, bytes->len, NULL);
	if (!probe->object)
		return error__set(err, -ENOEXEC,
				  "%s: libbpf does not take it as a BPF object; -v says why", path);
	probe__for_each_program(program, probe) {
		enum bpf_prog_type type = bpf_program__type(program);

		if (type == BPF_PROG_TYPE_UNSPEC)
			return error__set(
				err, -EINVAL,
				"%s: unknown section '%s'; use uprobe, uretprobe, usdt, tracepoint, raw_tp, tp_btf, kprobe, kretprobe, fentry, fexit, perf_event or perfhook",
				path, bpf_program__section_name(program));
		if (type == BPF_PROG_TYPE_PERF_EVENT && probe->filter)
			return error__set(err, -EINVAL,
					  "%s: an event takes one perf_event program; join them",
					  path);
		if (type == BPF_PROG_TYPE_PERF_EVENT)
			probe->filter = program;
		else
			probe->has_programs |= !probe__is_tracker(program);
	}
	btf = bpf_object__btf(probe->object);
	probe->has_output =
		btf && bpf_object__find_map_by_name(probe->object, str__ends(path, ".c") ?
									   ".data.liveperf" :
									   "liveperf_events");
	return 0;
}

void probe__detach(struct probe *probe)
{
	vec__for_each(link, &probe->links)
		bpf_link__destroy(*link);
	vec__exit(&probe->links);
}

void probe__exit(struct probe *probe)
{
	probe__stop_hooks(probe);
	probe__detach(probe);
	if (probe->object)
		bpf_object__close(probe->object);
	probe_image__exit(&probe->image);
}

int probe__map_fd(const struct probe *probe, const char *name)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(probe->object, name);

	return map ? bpf_map__fd(map) : -ENOENT;
}

struct bpf_map *probe__next_map(const struct probe *probe, struct bpf_map *map,
				enum bpf_map_type type)
{
	do
		map = bpf_object__next_map(probe->object, map);
	while (map && bpf_map__type(map) != type);
	return map;
}

/* Older kernels quote a line without its number, which is given if only one line matches. */
static void probe__add_source_line(struct probe *probe, const char *quoted)
{
	struct buf text = { 0 };
	const char *place = strrchr(quoted, '@');
	u32 number = 0, matches = 0, found = 0;

	if (place && place[1] == ' ' && strchr(place, ':')) {
		buf__printf(probe->messages, "%s: %.*s\n", place + 2, (int)(place - quoted),
			    quoted);
		return;
	}
	if (str__ends(probe->path, ".c"))
		file__read(probe->path, 1 << 24, &text);
	for (char *rest = buf__str(&text), *line; (line = strsep(&rest, "\n"));) {
		number++;
		if (!strcmp(line + strspn(line, " \t"), quoted) && !matches++)
			found = number;
	}
	if (matches == 1)
		buf__printf(probe->messages, "%s:%u: %s\n", probe->path, found, quoted);
	else
		buf__printf(probe->messages, "%s: %s\n", probe->path, quoted);
	buf__exit(&text);
}

static int probe__explain_refusal(struct probe *probe, int code, const char *log, struct error *err)
{
	struct arena arena = { 0 };
	const char *source = NULL;
	str_vec lines = { 0 };

	if (!*log)
		return error__set(err, code, "%s: cannot load it: %s; %s", probe->path,
				  strerror(-code),
				  code == -EPERM ? "BPF programs take root" :
						   "check the names in its sections, or add -v");
	str__split(log, "\n", &arena, &lines);
	vec__for_each(line, &lines)
		source = str__starts(*line, "; ") ? *line + 2 : source;
	if (source)
		probe__add_source_line(probe, source);
	for (size_t i = lines.nr - min(lines.nr, LOG_LINES); i < lines.nr; i++)
		buf__printf(probe->messages, "  %s\n", lines.items[i]);
	vec__exit(&lines);
	arena__exit(&arena);
	return error__set(err, code, "%s: the kernel's verifier rejects it, for the reason above",
			  probe->path);
}

bool probes__share_our_pids(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) || st.st_ino == FIRST_PID_NS_INODE;
}

static int probe__enter_tasks(struct probe *probe, const struct target *target, struct error *err)
{
	int fd = probe__map_fd(probe, "liveperf_tasks");
	u32 running = target->attached;

	if (fd < 0)
		return 0;
	if (!probes__share_our_pids())
		return error__set(
			err, -ENOTSUP,
			"%s: programs cannot tell tasks apart from inside a pid namespace; record from outside, or add -a",
			probe->path);
	vec__for_each(thread, &target->threads) {
		if (bpf_map_update_elem(fd, &thread->tid, &running, BPF_ANY))
			return error__set(err, -E2BIG, "%s: too many threads to follow; add -a",
					  probe->path);
	}
	return 0;
}

int probe__load(struct probe *probe, const struct target *target, bool inherit, struct error *err)
{
	struct bpf_map *map = bpf_object__find_map_by_name(probe->object, ".rodata.liveperf");
	__autofree char *log = xcalloc(1, LOG_SIZE);
	u32 every_task = !target;
	int ret;

	if (map)
		bpf_map__set_initial_value(map, &every_task, sizeof(every_task));
	for (map = NULL; (map = bpf_object__next_map(probe->object, map));) {
		bpf_map__set_pin_path(map, NULL);
		if (bpf_map__is_internal(map))
			bpf_map__set_map_flags(map, bpf_map__map_flags(map) | BPF_F_MMAPABLE);
	}
	probe__for_each_program(program, probe) {
		bpf_program__set_log_buf(program, log, LOG_SIZE);
		if (probe__is_tracker(program))
			bpf_program__set_autoload(
				program, target && probe->has_programs &&
						 (inherit || strcmp(bpf_program__name(program),
								    "liveperf_fork")));
	}
	ret = bpf_object__load(probe->object);
	if (ret)
		return probe__explain_refusal(probe, ret, log, err);
	return target && probe->has_programs ? probe__enter_tasks(probe, target, err) : 0;
}

int probe__connect_output(struct probe *probe, const struct event *event, struct error *err)
{
	int outputs = probe__map_fd(probe, "liveperf_events");

	vec__for_each(counter, &event->counters) {
		if (bpf_map_update_elem(outputs, &counter->cpu, &counter->fd, BPF_ANY))
			return error__set(err, error__errno(),
					  "%s: cannot give it its output on CPU %d: %m",
					  probe->path, counter->cpu);
	}
	return 0;
}

bool probe__watches_scheduler(const struct probe *probe)
{
	probe__for_each_program(program, probe) {
		const char *section = bpf_program__section_name(program);

		if (strstr(section, "sched_wak") || strstr(section, "sched_switch"))
			return true;
	}
	return false;
}

int probe__check_attaching(const struct probe *probe, struct error *err)
{
	if (!bpf__check_attaching(NULL))
		return 0;
	return error__set(
		err, -EPERM,
		"%s: LIVEPERF_NO_BPF forbids attaching its programs; unset it to allow that",
		probe->path);
}

int probe__attach(struct probe *probe, struct error *err)
{
	probe__for_each_program(program, probe) {
		struct bpf_link *link;

		if (program == probe->filter || bpf_program__fd(program) < 0)
			continue;
		if (probe__check_attaching(probe, err))
			return -EPERM;
		link = bpf_program__attach(program);
		/* One whose section names no place is the target of a tail call. */
		if (!link && errno == EOPNOTSUPP &&
		    probe__next_map(probe, NULL, BPF_MAP_TYPE_PROG_ARRAY))
			continue;
		if (!link)
			return error__set(
				err, error__errno(),
				"%s: cannot attach %s to %s: %m; check that name, or add -v",
				probe->path, bpf_program__name(program),
				bpf_program__section_name(program));
		vec__push(&probe->links, link);
	}
	return 0;
}
