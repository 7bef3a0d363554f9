// SPDX-License-Identifier: GPL-2.0-only
/* Opening events, and settling for less where the kernel refuses. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "event/event-names.h"
#include "event/evlist.h"
#include "event/hybrid-fallbacks.h"
#include "event/refusal.h"
#include "format/attr-defer.h"

/* What we ask for without being told to, and an older kernel or a simple PMU may not know. */
enum extra {
	EXTRA_CLOCK,
	EXTRA_KSYMBOL,
	EXTRA_BUILD_ID,
	EXTRA_LOST_COUNT,
	EXTRA_EXCLUDE_GUEST,
	EXTRA_HW_INDEX,
	EXTRA_DEFER, /* which is asked for, but gives the same stacks */
	NR_EXTRAS,
};

/* Events that share a ring or a file must agree on these. */
#define SHARED_EXTRAS (BIT(EXTRA_CLOCK) | BIT(EXTRA_LOST_COUNT) | BIT(EXTRA_DEFER))

struct opener {
	struct evlist *list;
	const struct target *target;
	unsigned int flags;
	struct diag *diag;
	struct error *err;
	bool start_over;

	/* The attempt that failed last. */
	struct counter counter;
	int group_fd, cgroup_fd;
};

static void drop_extras(struct perf_event_attr *attr, unsigned int extras)
{
	if (extras & BIT(EXTRA_CLOCK))
		attr->use_clockid = attr->clockid = 0;
	if (extras & BIT(EXTRA_KSYMBOL))
		attr->ksymbol = attr->bpf_event = 0;
	if (extras & BIT(EXTRA_BUILD_ID))
		attr->build_id = 0;
	if (extras & BIT(EXTRA_LOST_COUNT))
		attr->read_format &= ~(u64)PERF_FORMAT_LOST;
	if (extras & BIT(EXTRA_EXCLUDE_GUEST))
		attr->exclude_guest = 0;
	if (extras & BIT(EXTRA_HW_INDEX))
		attr->branch_sample_type &= ~(u64)PERF_SAMPLE_BRANCH_HW_INDEX;
	if (extras & BIT(EXTRA_DEFER)) {
		attr__set_defer(attr, DEFER_CALLCHAIN, false);
		attr__set_defer(attr, DEFER_OUTPUT, false);
	}
}

static int opener__attempt(struct opener *opener, const struct perf_event_attr *attr)
{
	struct host *host = opener->list->host;
	bool cgroup = opener->cgroup_fd >= 0;

	return host->open_event(host, attr, cgroup ? opener->cgroup_fd : opener->counter.tid,
				opener->counter.cpu, opener->group_fd,
				cgroup ? PERF_FLAG_PID_CGROUP : 0);
}

/* Whether leaving out @extras gets past the kernel's check of the attr. */
static bool opener__is_valid_without(struct opener *opener, const struct event *event,
				     unsigned int extras)
{
	struct perf_event_attr attr = event->evsel.attr;
	int fd;

	drop_extras(&attr, extras);
	fd = opener__attempt(opener, &attr);
	if (fd >= 0)
		close(fd);
	return fd != -EINVAL && fd != -EOPNOTSUPP;
}

/* Gives up the fewest extras that make the attr valid; false if none do. */
static bool opener__drop_extras(struct opener *opener, struct event *event)
{
	struct perf_event_attr before = event->evsel.attr;
	unsigned int extras = BIT(NR_EXTRAS) - 1;

	if (!(opener->flags & OPEN_ANY_CLOCK))
		extras &= ~BIT(EXTRA_CLOCK);
	if (event->guest_given)
		extras &= ~BIT(EXTRA_EXCLUDE_GUEST);
	if (event->callchain.mode != CALLCHAIN_LBR)
		extras &= ~BIT(EXTRA_HW_INDEX);
	if (!opener__is_valid_without(opener, event, extras))
		return false;
	for (int extra = 0; extra < NR_EXTRAS; extra++) {
		if (extras & BIT(extra) &&
		    opener__is_valid_without(opener, event, extras & ~BIT(extra)))
			extras &= ~BIT(extra);
	}
	drop_extras(&event->evsel.attr, extras);
	if (!memcmp(&before, &event->evsel.attr, PERF_ATTR_SIZE_VER7))
		return false;
	if (extras & BIT(EXTRA_CLOCK))
		diag__warn(opener->diag,
			   "%s cannot use the monotonic clock, so JIT code may go unnamed",
			   event->evsel.name);
	if (extras & BIT(EXTRA_DEFER))
		diag__note(opener->diag, "only Linux 6.19 and later can defer call chains, so they "
					 "are taken with each sample");
	if (extras & SHARED_EXTRAS) {
		evlist__for_each(other, opener->list)
			drop_extras(&other->evsel.attr, extras & SHARED_EXTRAS);
		opener->start_over = true;
	}
	return true;
}

static bool raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return false;
	if (limit.rlim_cur == limit.rlim_max)
		limit.rlim_max *= 2; /* which only root may do */
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit);
}

static bool opener__exclude_kernel(struct opener *opener, struct event *event)
{
	long level = host__sysctl(opener->list->host, "perf_event_paranoid", 2);
	const char *name = event->evsel.name, *colon = strrchr(name, ':');
	bool has_modifiers =
		strchr(name, '/') || (colon && (!event->tracepoint || colon != strchr(name, ':')));

	if (event->evsel.attr.exclude_kernel || event->levels_given || level < 2)
		return false;
	event->evsel.attr.exclude_kernel = event->evsel.attr.exclude_hv = 1;
	event->evsel.name =
		arena__printf(&opener->list->arena, "%s%su", name, has_modifiers ? "" : ":");
	return true;
}

/* Newer kernels want privilege for these even where no sample can be taken in the kernel. */
static bool event__exclude_kernel_chains(struct event *event)
{
	struct perf_event_attr *attr = &event->evsel.attr;

	if (!attr->exclude_kernel || !(attr->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    attr->exclude_callchain_kernel)
		return false;
	attr->exclude_callchain_kernel = 1;
	return true;
}

static bool is_unsupported(int code)
{
	return code == -ENOENT || code == -ENXIO || code == -ENODEV || code == -EOPNOTSUPP;
}

static bool opener__use_cpu_clock(struct opener *opener, struct event *event)
{
	struct perf_event_attr *attr = &event->evsel.attr;

	if (!(opener->flags & OPEN_CYCLES_FALLBACK) ||
	    attr->sample_type & PERF_SAMPLE_BRANCH_STACK ||
	    !event__is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return false;
	if (event->pmu && opener->list->host->nr_core_pmus > 1) {
		evlist__unite_cycles(opener->list, event);
		opener->start_over = true;
	}
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	event->precise_max = false;
	event->evsel.name = attr->exclude_kernel ? "cpu-clock:u" :
			    attr->exclude_user	 ? "cpu-clock:k" :
						   "cpu-clock";
	return true;
}

static bool opener__break_group(struct opener *opener, struct event *event)
{
	struct event *leader = event->leader;

	if (leader == event || !event->weak_group || leader->counts_only)
		return false;
	leader->evsel.nr_members = 0;
	evlist__for_each(member, opener->list) {
		if (member->leader != leader)
			continue;
		member->leader = member;
		member->by_cpu = leader->by_cpu;
		member->evsel.attr.disabled = leader->evsel.attr.disabled;
		member->evsel.attr.enable_on_exec = leader->evsel.attr.enable_on_exec;
	}
	opener->start_over = true;
	return true;
}

/* Changes something that the refusal @code may be about; false when nothing is left to try. */
static bool opener__recover(struct opener *opener, struct event *event, int code)
{
	if (code == -EMFILE)
		return raise_descriptor_limit();
	if (code == -EACCES || code == -EPERM)
		return opener__exclude_kernel(opener, event) || event__exclude_kernel_chains(event);
	if (code != -EINVAL && !is_unsupported(code))
		return false;
	if (evlist__drop_extended_types(opener->list, event)) {
		opener->start_over = true;
		return true;
	}
	if (code == -EINVAL && opener__drop_extras(opener, event))
		return true;
	if (event->precise_max && event->evsel.attr.precise_ip) {
		event->evsel.attr.precise_ip--;
		return true;
	}
	if (code == -EOPNOTSUPP && opener__drop_extras(opener, event))
		return true;
	return is_unsupported(code) ? opener__use_cpu_clock(opener, event) :
				      opener__break_group(opener, event);
}

/* The PMU that decides where a group counts. */
static const struct pmu *opener__placing_pmu(const struct opener *opener, const struct event *event)
{
	if (event->leader->evsel.nr_members < 2)
		return event->pmu && event->pmu->cpus ? event->pmu : NULL;
	evlist__for_each(member, opener->list) {
		if (member->leader == event->leader && member->pmu && member->pmu->cpus)
			return member->pmu;
	}
	return NULL;
}

/* Lists the counters to open. The members of a group get the same ones, in the same order. */
static void opener__place(const struct opener *opener, struct event *event)
{
	const struct pmu *pmu = opener__placing_pmu(opener, event);
	const struct target *target = opener->target;
	bool uncore = pmu && pmu->uncore, everywhere = uncore || event->leader->system_wide;
	u32_vec allowed = { 0 };

	if (pmu)
		str__to_list(pmu->cpus, MAX_CPU_NUMBER, &allowed);
	if (uncore)
		event->evsel.attr.enable_on_exec = 0;
	vec__for_each(cpu, everywhere ? &target->online : &target->cpus) {
		bool any = target->any_cpu && !everywhere && !event->leader->by_cpu;

		if (pmu && !any && !cpus__has(&allowed, *cpu))
			continue;
		if (everywhere || target->system_wide) {
			vec__push(&event->counters, (struct counter){ -1, *cpu, -1, 0 });
			continue;
		}
		vec__for_each(thread, &target->threads)
			vec__push(&event->counters,
				  (struct counter){ -1, any ? -1 : (int)*cpu, thread->tid, 0 });
		if (any)
			break;
	}
	vec__exit(&allowed);
}

static int opener__open_counters(struct opener *opener, struct event *event)
{
	size_t opened = 0;

	event__close(event);
	opener__place(opener, event);
	for (size_t i = 0; i < event->counters.nr; i++) {
		struct counter *counter = &event->counters.items[i];
		bool member = event->leader != event;
		int fd;

		opener->counter = *counter;
		opener->group_fd = member ? event->leader->counters.items[i].fd : -1;
		if (member && opener->group_fd < 0)
			continue;
		fd = opener__attempt(opener, &event->evsel.attr);
		if (fd == -ESRCH)
			continue; /* one of several threads has ended */
		if (fd < 0)
			return fd;
		counter->fd = fd;
		ioctl(fd, PERF_EVENT_IOC_ID, &counter->id);
		vec__push(&event->evsel.ids, counter->id);
		opened++;
	}
	return opened || !event->counters.nr ? 0 : -ESRCH;
}

static int opener__open_cgroup(struct opener *opener, const char *name)
{
	if (!opener->target->system_wide)
		return error__set(opener->err, -EINVAL, "-G works on whole CPUs; add -a or -C");
	opener->cgroup_fd = host__open_cgroup(opener->list->host, name);
	if (opener->cgroup_fd >= 0)
		return 0;
	return error__set(opener->err, -ENOENT, "there is no cgroup '%s' under %s/fs/cgroup", name,
			  opener->list->host->sysfs);
}

static int opener__set_filter(struct opener *opener, const struct event *event)
{
	vec__for_each(counter, &event->counters) {
		if (counter->fd >= 0 &&
		    ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
			return error__set(
				opener->err, error__errno(),
				"the kernel refuses the filter '%s' on %s; its format file in tracefs lists the fields",
				event->filter, event->evsel.name);
	}
	return 0;
}

static void opener__tell_changes(struct opener *opener, const struct event *event,
				 const struct perf_event_attr *asked)
{
	if (asked->type != event->evsel.attr.type)
		diag__note(opener->diag, "this machine cannot sample cycles; using cpu-clock");
	if (asked->exclude_kernel != event->evsel.attr.exclude_kernel)
		diag__note(opener->diag, "measuring user space only; for the kernel too, as root: "
					 "sysctl kernel.perf_event_paranoid=1");
	diag__debug(opener->diag,
		    "%s: type %u, config %#llx, sample_type %#llx, precise_ip %d, %zu counters",
		    event->evsel.name, event->evsel.attr.type,
		    (unsigned long long)event->evsel.attr.config,
		    (unsigned long long)event->evsel.attr.sample_type,
		    (int)event->evsel.attr.precise_ip, event->counters.nr);
}

/* Asks the kernel what else it would take, to tell why it has refused @event with @code. */
static struct refusal opener__diagnose(struct opener *opener, const struct event *event, int code)
{
	return (struct refusal){
		.code = code,
		.counter = opener->counter,
		.of_clock = code == -EINVAL && event->evsel.attr.use_clockid &&
			    opener__is_valid_without(opener, event, BIT(NR_EXTRAS) - 1),
		.of_all_events = !host__has_events(opener->list->host),
	};
}

static int opener__open(struct opener *opener, struct event *event)
{
	struct perf_event_attr asked = event->evsel.attr;
	struct refusal refusal = { 0 };
	const char *name = event->evsel.name;
	int ret;

	event->unsupported = event->leader != event && event->leader->unsupported;
	if (event->unsupported)
		return 0;
	if (event->evsel.attr.type == EVENT_TYPE_TOOL) {
		if (opener->flags & OPEN_SKIP_UNSUPPORTED && !event->leader->evsel.nr_members)
			return 0;
		return error__set(opener->err, -EINVAL,
				  "%s is only for the stat command, outside any group", name);
	}
	opener->cgroup_fd = -1;
	if (event->cgroup && *event->cgroup) {
		ret = opener__open_cgroup(opener, event->cgroup);
		if (ret)
			return ret;
	}
	if (event->precise_max)
		event->evsel.attr.precise_ip = 3;
	do
		ret = opener__open_counters(opener, event);
	while (ret && opener__recover(opener, event, ret) && !opener->start_over);
	if (ret && !opener->start_over)
		refusal = opener__diagnose(opener, event, ret);
	if (opener->cgroup_fd >= 0)
		close(opener->cgroup_fd);

	if (!ret || opener->start_over) {
		opener__tell_changes(opener, event, &asked);
		return !ret && event->filter ? opener__set_filter(opener, event) : 0;
	}
	event__close(event);
	if (opener->flags & OPEN_SKIP_UNSUPPORTED && (is_unsupported(ret) || ret == -EINVAL)) {
		if (refusal.of_all_events)
			diag__warn(opener->diag, NO_EVENTS_ADVICE);
		event->unsupported = true;
		return 0;
	}
	event->evsel.name = name;
	return event__explain_refusal(event, opener->list->host, &refusal, opener->err);
}

/* A group's members follow their leader, so its index is known by then. */
static void evlist__number(struct evlist *list)
{
	u32 index = 0;

	evlist__for_each(event, list) {
		event->evsel.index = index++;
		event->evsel.leader = event->leader->evsel.index;
	}
}

int evlist__open(struct evlist *list, const struct target *target, unsigned int flags,
		 struct diag *diag, struct error *err)
{
	struct opener opener = {
		.list = list, .target = target, .flags = flags, .diag = diag, .err = err
	};
	size_t needed = list->events.nr * target->online.nr * max(target->threads.nr, 1);
	struct rlimit limit;
	int ret = 0;

	/* Counters that only just fit would leave no descriptor for the output. */
	if (!getrlimit(RLIMIT_NOFILE, &limit) && needed + 256 > limit.rlim_cur)
		raise_descriptor_limit();
	for (size_t i = 0; !ret && i < list->events.nr;) {
		ret = opener__open(&opener, list->events.items[i++]);
		if (opener.start_over) {
			opener.start_over = false;
			evlist__close(list);
			i = 0;
		}
	}
	if (ret)
		evlist__close(list);
	else
		evlist__number(list);
	return ret;
}
