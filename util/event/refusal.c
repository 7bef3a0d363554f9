// SPDX-License-Identifier: GPL-2.0-only
#include "event/refusal.h"

#include <linux/capability.h>
#include <sys/resource.h>

#include "event/clockid.h"

/* The kernels of Debian and Ubuntu have levels above this, which only CAP_SYS_ADMIN gets past. */
#define HIGHEST_UPSTREAM_LEVEL 2

static bool is_privileged(struct host *host, long level)
{
	u64 enough = BIT(CAP_SYS_ADMIN) | (level > HIGHEST_UPSTREAM_LEVEL ? 0 : BIT(CAP_PERFMON));
	u64 caps = strtoull(host__proc_field(host, "self/status", "CapEff") ?: "0", NULL, 16);
	const char *map = host__line(host, "%s/self/uid_map", host->procfs);

	/* Capabilities count only in the first user namespace, which maps every id. */
	return caps & enough && (!map || strstr(map, " 4294967295"));
}

static bool is_filtered(struct host *host)
{
	return !strcmp(host__proc_field(host, "self/status", "Seccomp") ?: "", "2");
}

/* The name of the capability that gets past @level, without its "CAP_". */
static const char *capability_for(long level)
{
	return level > HIGHEST_UPSTREAM_LEVEL ? "SYS_ADMIN" : "PERFMON";
}

static void explain_seccomp(struct host *host, struct error *why)
{
	long level = host__sysctl(host, "perf_event_paranoid", 2);

	error__format(
		why,
		"a seccomp filter blocks perf_event_open; start the container with --cap-add %s%s",
		capability_for(level),
		level > HIGHEST_UPSTREAM_LEVEL ? "" : " or --security-opt seccomp=unconfined");
}

static void explain_permission(const struct event *event, struct host *host,
			       const struct counter *counter, int code, struct error *why)
{
	long level = host__sysctl(host, "perf_event_paranoid", 2), needed = 2;
	const char *what = "any profiling";
	bool privileged = is_privileged(host, level);

	if (event->evsel.attr.type == PERF_TYPE_TRACEPOINT && code == -EPERM &&
	    event->evsel.attr.sample_type & PERF_SAMPLE_RAW)
		needed = -1, what = "reading tracepoints";
	else if (counter->tid < 0)
		needed = 0, what = "watching whole CPUs";
	else if (!event->evsel.attr.exclude_kernel && event->levels_given)
		needed = 1, what = "measuring the kernel";

	/* The kernel's own checks say EACCES, save for the one about tracepoints. */
	if (code == -EPERM && is_filtered(host) && (needed >= 0 || level < 0 || privileged))
		explain_seccomp(host, why);
	else if (!privileged && level > needed)
		error__format(why,
			      "kernel.perf_event_paranoid is %ld, which forbids %s without CAP_%s; "
			      "as root: sysctl kernel.perf_event_paranoid=%ld",
			      level, what, capability_for(level),
			      is_privileged(host, HIGHEST_UPSTREAM_LEVEL) ? HIGHEST_UPSTREAM_LEVEL :
									    needed);
	else if (!privileged && counter->tid > 0)
		error__format(
			why,
			"no permission to watch thread %d; run as its owner, or with CAP_PERFMON",
			counter->tid);
	else
		error__format(why,
			      "%s, though perf_event_paranoid allows it; look for a denial by "
			      "SELinux, AppArmor or lockdown in the kernel's log",
			      strerror(-code));
}

static void explain_unsupported(const struct event *event, struct host *host, int code,
				struct error *why)
{
	const struct perf_event_attr *attr = &event->evsel.attr;
	bool hardware = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
			attr->type == PERF_TYPE_RAW;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		error__format(why,
			      "it cannot sample branches on this machine; leave out -b and -j, "
			      "and use --call-graph fp or dwarf");
	else if (hardware && !host->nr_core_pmus)
		error__format(
			why,
			"this machine has no hardware counters, as is usual in a virtual one; use -e cpu-clock");
	else if (event->cgroup && *event->cgroup && !hardware && code == -ENOENT)
		error__format(
			why,
			"cgroup %s lacks the perf_event controller; enable any controller in the root's cgroup.subtree_control",
			event->cgroup);
	else if (attr->precise_ip && code != -ENOENT)
		error__format(why, "the PMU lacks this precision; use fewer p modifiers, or P");
	else if (attr->sample_type & PERF_SAMPLE_READ && attr->inherit)
		error__format(why,
			      "this kernel cannot read inherited counters in a sample; add -i");
	else if (attr->text_poke)
		error__format(why, "this kernel does not report text pokes; leave out --text-poke");
	else if (event->leader != event && code == -EINVAL)
		error__format(why,
			      "it does not fit in one group with %s; take it out of the braces",
			      event->leader->evsel.name);
	else if (attr->sample_period && event->pmu && !event->pmu->core)
		error__format(why,
			      "its PMU refuses to sample it (%s); the stat command may count it",
			      strerror(-code));
	else
		error__format(
			why,
			"this machine does not support it as asked (%s); the list command shows what there is",
			strerror(-code));
}

int event__explain_refusal(const struct event *event, struct host *host,
			   const struct refusal *refusal, struct error *err)
{
	struct rlimit limit = { 0 };
	int code = refusal->code;
	struct error why;

	switch (-code) {
	case EACCES:
	case EPERM:
		explain_permission(event, host, &refusal->counter, code, &why);
		break;
	case ENOSYS:
		/* A kernel that has perf events has their settings. */
		if (is_filtered(host) &&
		    host__line(host, "%s/sys/kernel/perf_event_paranoid", host->procfs))
			explain_seccomp(host, &why);
		else
			error__format(&why, NO_EVENTS_ADVICE);
		break;
	case EMFILE:
		getrlimit(RLIMIT_NOFILE, &limit);
		error__format(
			&why,
			"each event, CPU and thread takes a descriptor, and %llu are too few; raise ulimit -Hn",
			(unsigned long long)limit.rlim_cur);
		break;
	case ESRCH:
		error__format(&why, "the process has ended");
		break;
	case EBUSY:
		error__format(&why, "another program has the PMU to itself; stop that one first");
		break;
	case ENOSPC:
		error__format(&why, "the CPU has no register left for it; use fewer breakpoints");
		break;
	case EOVERFLOW:
		error__format(
			&why,
			"the stack depth is above kernel.perf_event_max_stack; raise that with sysctl");
		break;
	default:
		if (refusal->of_all_events)
			error__format(&why, NO_EVENTS_ADVICE);
		else if (refusal->of_clock)
			error__format(
				&why,
				"its PMU cannot read the %s clock in an interrupt; use -k mono or -k raw, or -e cpu-clock",
				clockid__name(event->evsel.attr.clockid));
		else
			explain_unsupported(event, host, code, &why);
	}
	return error__set(err, code, "cannot open event %s: %s", event->evsel.name, why.text);
}
