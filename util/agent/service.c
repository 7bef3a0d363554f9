// SPDX-License-Identifier: GPL-2.0-only
#include "agent/service.h"

#include <limits.h>
#include <unistd.h>

#include "base/str.h"
#include "host/process.h"

#define SHORT_ID_LENGTH 12 /* as docker ps shows it */
#define LONG_ID_LENGTH	64

static const char *environment__get(struct buf *text, const char *prefix)
{
	const char *start = buf__str(text);

	for (const char *at = start; at < start + text->len; at += strlen(at) + 1) {
		if (str__starts(at, prefix))
			return at + strlen(prefix);
	}
	return "";
}

static bool service__read_own_name(struct service *service, pid_t pid)
{
	label_vec attributes = { 0 };
	struct arena arena = { 0 };
	struct buf text = { 0 };
	const char *name;

	process__read(pid, "environ", &text);
	name = environment__get(&text, "OTEL_SERVICE_NAME=");
	if (!*name && !labels__parse(&attributes,
				     environment__get(&text, "OTEL_RESOURCE_ATTRIBUTES="), &arena))
		name = labels__get(&attributes, LABEL_SERVICE) ?: "";
	label__clean(name, service->name);
	vec__exit(&attributes);
	arena__exit(&arena);
	buf__exit(&text);
	return *service->name;
}

static void service__name_container(struct service *service, pid_t pid)
{
	struct buf mounts = { 0 };

	if (*service->pod)
		process__read(pid, "mountinfo", &mounts);
	if (!mounts__find_container_name(buf__str(&mounts), service->pod, service->name)) {
		label__clean(service->container, service->name);
		if (strlen(service->name) == LONG_ID_LENGTH)
			service->name[SHORT_ID_LENGTH] = '\0';
	}
	buf__exit(&mounts);
}

/*
 * The kernel's name for a process is cut short, and many programs change it. So it only chooses
 * between the program and its script. Only a title's first word counts, as in "nginx: worker".
 */
static void service__name_command(struct service *service, pid_t pid, const char *comm,
				  bool is_as_executed)
{
	__autofree char *link = xasprintf("/proc/%d/exe", pid), *word = NULL;
	char program[PATH_MAX] = "";
	const char *name = NULL;
	struct buf text = { 0 };
	str_vec args = { 0 };

	process__arguments(pid, &text, &args);
	for (size_t i = 0; !name && i < 3 && args.items[i]; i++) {
		if (*comm && str__starts(str__basename(args.items[i]), comm))
			name = str__basename(args.items[i]);
	}
	if (!name && !is_as_executed && readlink(link, program, sizeof(program) - 1) > 0) {
		program[str__undeleted_length(program)] = '\0';
		name = str__basename(program);
	}
	name = name ?: comm;
	word = xstrndup(name, strcspn(name, ":") ?: strlen(name));
	label__clean(word, service->name);
	vec__exit(&args);
	buf__exit(&text);
}

bool service__read(struct service *service, pid_t pid, const char *comm)
{
	struct process_account account;
	struct cgroup_names names;
	struct buf text = { 0 };

	*service = (struct service){ .origin = SERVICE_OF_GROUP, .name = "kernel" };
	if (!pid)
		return true;
	if (!process__account(pid, &account) || account.is_ending)
		return false;
	if (account.is_of_kernel)
		return true;
	process__read(pid, "cgroup", &text);
	cgroup_names__parse(&names, buf__str(&text));
	buf__exit(&text);
	memcpy(service->container, names.container, sizeof(service->container));
	memcpy(service->pod, names.pod, sizeof(service->pod));
	if (service__read_own_name(service, pid)) {
		service->origin = SERVICE_OF_ITS_OWN;
		return true;
	}
	if (*names.unit) {
		memcpy(service->name, names.unit, sizeof(service->name));
	} else if (*names.container) {
		service__name_container(service, pid);
	} else {
		service->origin = SERVICE_OF_COMMAND;
		service__name_command(service, pid, *comm ? comm : account.comm, *comm);
	}
	/* One that has ended meanwhile has no environment. */
	return process__account(pid, &account) && !account.is_ending;
}
