// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/jvm/attach.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/rooted.h"
#include "base/str.h"
#include "host/process.h"
#include "runtime/jvm/switches.h"

#define WAIT_STEP_US  10000
#define WAIT_STEPS    500
#define REPLY_SECONDS 30
#define NOBODY	      65534

struct jvm {
	pid_t pid;
	struct process_status status;
	gid_t group;
	int tmp; /* its /tmp */
};

static bool was_started_with(pid_t pid, const char *option)
{
	struct buf text = { 0 };
	bool found;

	process__read(pid, "cmdline", &text);
	process__read(pid, "environ", &text);
	found = text.len && memmem(text.data, text.len, option, strlen(option));
	buf__exit(&text);
	return found;
}

/* Returns the last number in the line of its groups, by which its access to files is judged. */
static gid_t file_group_of(pid_t pid)
{
	struct buf text = { 0 };
	unsigned int group = NOBODY;
	char *line;

	process__read(pid, "status", &text);
	line = strstr(text.data, "\nGid:");
	for (int i = 0; line && i < 4; i++)
		group = strtoul(i ? line : line + strlen("\nGid:"), &line, 10);
	buf__exit(&text);
	return group;
}

/*
 * A process chooses what its /tmp is, by a link or a mount. So root creates and removes files there
 * with the JVM's own rights. This concerns the calling thread alone.
 */
static void jvm__take_its_rights(const struct jvm *jvm)
{
	if (geteuid())
		return;
	setfsgid(jvm->group);
	setfsuid(jvm->status.uid);
}

static void take_own_rights(void)
{
	setfsuid(geteuid());
	setfsgid(getegid());
}

static void jvm__remove(const struct jvm *jvm, int dir, const char *name)
{
	jvm__take_its_rights(jvm);
	unlinkat(dir, name, 0);
	take_own_rights();
}

static int jvm__create(const struct jvm *jvm, int dir, const char *name, struct span data)
{
	int ret, fd;

	jvm__take_its_rights(jvm);
	fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ret = fd < 0 ? error__errno() : 0;
	take_own_rights();
	if (ret)
		return ret;
	ret = file__write_all(fd, data.data, data.size);
	if (!ret && fchmod(fd, 0500))
		ret = error__errno();
	close(fd);
	if (ret)
		jvm__remove(jvm, dir, name);
	return ret;
}

/* Returns an O_PATH descriptor, so that no link can take the socket's place; or -1. */
static int jvm__find_socket(const struct jvm *jvm, const char *name)
{
	int fd = openat(jvm->tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat st;

	if (fd < 0 || (!fstat(fd, &st) && S_ISSOCK(st.st_mode) && st.st_uid == jvm->status.uid))
		return fd;
	close(fd);
	return -1;
}

static int jvm__connect(const struct jvm *jvm, int fd, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int ret, found = jvm__find_socket(jvm, name);

	if (found < 0)
		return -ENOENT;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", found);
	ret = connect(fd, (struct sockaddr *)&address, sizeof(address)) ? error__errno() : 0;
	close(found);
	return ret;
}

static bool jvm__listens(const struct jvm *jvm, const char *name)
{
	int fd = jvm__find_socket(jvm, name);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int jvm__wake(const struct jvm *jvm, const char *socket_name, struct error *err)
{
	__autofree char *trigger = xasprintf(".attach_pid%d", jvm->status.inner_pid);
	int ret;

	if (jvm__listens(jvm, socket_name))
		return 0;
	/* The signal would end the first kind, and have the second print its threads. */
	if (!(jvm->status.caught_signals & BIT(SIGQUIT - 1)) ||
	    was_started_with(jvm->pid, "+DisableAttachMechanism"))
		return error__set(err, -ENOTSUP, "it does not take agents while it runs");
	ret = jvm__create(jvm, jvm->tmp, trigger, (struct span){ 0 });
	if (ret)
		return error__set(err, ret, "cannot create /tmp/%s: %s", trigger, strerror(-ret));
	kill(jvm->pid, SIGQUIT);
	for (int i = 0; i < WAIT_STEPS && !jvm__listens(jvm, socket_name); i++)
		usleep(WAIT_STEP_US);
	jvm__remove(jvm, jvm->tmp, trigger);
	return jvm__listens(jvm, socket_name) ? 0 :
						error__set(err, -ETIMEDOUT, "it does not answer");
}

static int jvm__request_load(const struct jvm *jvm, const char *socket_name, const char *agent,
			     struct error *err)
{
	const struct timeval patience = { REPLY_SECONDS, 0 };
	int ret, fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct buf text = { 0 };
	struct ucred peer;

	if (fd < 0)
		return error__set(err, error__errno(), "%m");
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	/* The protocol's version, the command and three arguments, each ended by a NUL. */
	buf__printf(&text, "1%cload%c%s%ctrue%c%c", 0, 0, agent, 0, 0, 0);
	ret = jvm__connect(jvm, fd, socket_name);
	if (ret)
		error__format(err, "/tmp/%s: %s", socket_name, strerror(-ret));
	else if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		ret = error__set(err, error__errno(), "/tmp/%s: %m", socket_name);
	else if (peer.pid != jvm->pid)
		ret = error__set(err, -EPERM, "/tmp/%s belongs to another process", socket_name);
	else if (send(fd, text.data, text.len, MSG_NOSIGNAL) < 0)
		ret = error__set(err, error__errno(), "/tmp/%s: %m", socket_name);
	text.len = 0;
	if (!ret && (file__read_fd(fd, 4096, &text) ||
		     (strcmp(buf__str(&text), "0\n0\n") && !strstr(text.data, "return code: 0"))))
		ret = error__set(err, -EIO, "it answered '%s'", buf__str(&text));
	buf__exit(&text);
	close(fd);
	return ret;
}

/* Opens the directory that the JVM knows as @path. Returns a descriptor or a negative errno. */
static int jvm__open_dir(const struct jvm *jvm, const char *path)
{
	__autofree char *root = process__root_path(jvm->pid);

	return rooted__open_dir(root, path);
}

/* Returns -ENOEXEC, and leaves @err alone, if the directory @path cannot hold a library. */
static int jvm__load_copy(const struct jvm *jvm, const char *socket_name, const char *path,
			  struct span image, struct error *err)
{
	__autofree char *copy = xasprintf("%s/liveperf-jvmti-%d.so", path, getpid());
	int ret = -ENOEXEC, dir = jvm__open_dir(jvm, path);
	struct statvfs mount;

	if (dir < 0)
		return ret;
	if (!fstatvfs(dir, &mount) && !(mount.f_flag & ST_NOEXEC) &&
	    !jvm__create(jvm, dir, str__basename(copy), image)) {
		ret = jvm__request_load(jvm, socket_name, copy, err);
		jvm__remove(jvm, dir, str__basename(copy));
	}
	close(dir);
	return ret;
}

static bool jvm__sees(const struct jvm *jvm, const char *path, const struct stat *ours)
{
	__autofree char *root = process__root_path(jvm->pid);
	__autofree char *inside = xasprintf("%s%s", root, path);
	struct stat st;

	return !stat(inside, &st) && st.st_dev == ours->st_dev && st.st_ino == ours->st_ino;
}

/*
 * It is given a copy of the agent, since it may be in a container or another user's. Where every
 * place for one is mounted noexec, it may still be able to read the original.
 */
static int jvm__load_agent(const struct jvm *jvm, const char *socket_name, const char *agent,
			   struct error *err)
{
	static const char *const places[] = { "/tmp", "/var/tmp", "/dev/shm" };
	struct file_map image;
	struct stat st;
	int ret = file_map__open(&image, agent, &st);

	if (ret)
		return error__set(err, ret, "%s: %s", agent, strerror(-ret));
	ret = -ENOEXEC;
	for (size_t i = 0; ret == -ENOEXEC && i < ARRAY_SIZE(places); i++)
		ret = jvm__load_copy(jvm, socket_name, places[i],
				     (struct span){ image.data, image.size }, err);
	file_map__close(&image);
	if (ret != -ENOEXEC)
		return ret;
	if (jvm__sees(jvm, agent, &st) && !jvm__request_load(jvm, socket_name, agent, err))
		return 0;
	return error__set(
		err, ret,
		"its /tmp, /var/tmp and /dev/shm are noexec or not writable, and it cannot load %s",
		agent);
}

static int jvm__give_agent(struct jvm *jvm, struct error *err)
{
	__autofree char *socket_name = xasprintf(".java_pid%d", jvm->status.inner_pid);
	__autofree char *agent = paths__resource(JVM_AGENT);
	int ret;

	if (!agent)
		return error__set(err, -ENOENT, "this liveperf was built without a JDK");
	jvm->tmp = jvm__open_dir(jvm, "/tmp");
	if (jvm->tmp < 0)
		return error__set(err, jvm->tmp, "cannot open its /tmp: %s", strerror(-jvm->tmp));
	ret = jvm__wake(jvm, socket_name, err);
	if (!ret)
		ret = jvm__load_agent(jvm, socket_name, agent, err);
	close(jvm->tmp);
	return ret;
}

void jvm__attach(pid_t pid, struct diag *diag)
{
	struct jvm jvm = { .pid = pid, .group = file_group_of(pid) };
	struct error err;

	if (!process__status(pid, &jvm.status))
		return;
	if (jvm__give_agent(&jvm, &err))
		diag__warn(
			diag,
			"cannot load the agent into the JVM %d: %s; restart it under 'perf record --jit -g -- COMMAND'",
			pid, err.text);
	else if (!was_started_with(pid, "+PreserveFramePointer"))
		diag__note(
			diag,
			"the JVM %d has the agent now; for callers it has to be started with -XX:+PreserveFramePointer",
			pid);
}
