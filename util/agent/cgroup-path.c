// SPDX-License-Identifier: GPL-2.0-only
#include "agent/cgroup-path.h"

#include "base/str.h"

#define HEX_DIGITS	    DIGITS "abcdef"
#define CONTAINER_ID_LENGTH 64
#define UUID_LENGTH	    36
#define HASH_LENGTH	    32 /* which a static pod has in place of a UUID */

static bool cut_suffix(char *name, const char *suffix)
{
	if (!str__ends(name, suffix))
		return false;
	name[strlen(name) - strlen(suffix)] = '\0';
	return true;
}

/* systemd writes a "-" within a name as "\x2d". */
static void copy_unit_name(char *name, char clean[MAX_LABEL_SIZE + 1])
{
	char *to = name;

	for (const char *from = name; *from; to++) {
		bool is_dash = str__starts(from, "\\x2d");

		*to = (char)(is_dash ? '-' : *from);
		from += is_dash ? strlen("\\x2d") : 1;
	}
	*to = '\0';
	label__clean(name, clean);
}

/* "ID", "docker-ID" or "x.slice:cri-containerd:ID", but not the monitor "libpod-conmon-ID". */
static const char *container_id(const char *name)
{
	size_t len = strlen(name);
	const char *id = name + len - min(len, CONTAINER_ID_LENGTH);

	if (strspn(id, HEX_DIGITS) != CONTAINER_ID_LENGTH || strstr(name, "conmon"))
		return NULL;
	return id == name || id[-1] == '-' || id[-1] == ':' ? id : NULL;
}

/* "podUUID", or "kubepods-burstable-podUUID.slice" with underscores in the UUID. */
static void find_pod(const char *name, char pod[MAX_LABEL_SIZE + 1])
{
	const char *id = str__starts(name, "pod") ? name : strstr(name, "-pod");
	size_t len;

	if (!id)
		return;
	id = str__after(id, "pod", "-pod");
	len = strspn(id, HEX_DIGITS "-_");
	if (len != UUID_LENGTH && len != HASH_LENGTH)
		return;
	for (size_t i = 0; i < len; i++)
		pod[i] = (char)(id[i] == '_' ? '-' : id[i]);
	pod[len] = '\0';
}

/* Each step of a path overrides what those before it have said. */
static void cgroup_names__step(struct cgroup_names *names, char *name)
{
	bool is_scope = cut_suffix(name, ".scope");
	const char *container = container_id(name);

	find_pod(name, names->pod);
	if (!container)
		container =
			is_scope ? str__after(name, "machine-") : str__after(name, "lxc.payload.");
	if (container)
		copy_unit_name(name + (container - name), names->container);
	/* A scope holds what somebody else has started, such as the commands of a login. */
	if (container || is_scope)
		*names->unit = '\0';
	else if (cut_suffix(name, ".service"))
		copy_unit_name(name, names->unit);
}

void cgroup_names__parse(struct cgroup_names *names, const char *text)
{
	__autofree char *copy = xstrdup(text);
	char *rest = copy, *line;

	*names = (struct cgroup_names){ 0 };
	/* With version 1, there is a line for each hierarchy, and some say more than others. */
	while ((line = strsep(&rest, "\n"))) {
		struct cgroup_names found = { 0 };
		bool is_systemds = str__starts(line, "0::") || strstr(line, ":name=systemd:");
		char *path = strchr(line, '/'), *name;

		while ((name = strsep(&path, "/")))
			cgroup_names__step(&found, name);
		if (*found.container || (is_systemds && *found.unit && !*names->container))
			*names = found;
	}
}

bool mounts__find_container_name(const char *text, const char *pod, char name[MAX_LABEL_SIZE + 1])
{
	/* The kubelet mounts the termination log from there. */
	__autofree char *directory = xasprintf("/pods/%s/containers/", pod);
	const char *found = strstr(text, directory);
	size_t len;

	if (!found)
		return false;
	found += strlen(directory);
	len = min(strspn(found, LETTERS DIGITS "-"), MAX_LABEL_SIZE);
	memcpy(name, found, len);
	name[len] = '\0';
	return len;
}
