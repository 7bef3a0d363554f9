// SPDX-License-Identifier: GPL-2.0-only
/* The recorder's side of a probe's hooks: it never waits on them while it records. */
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "bpf/probe.h"

#define MAX_QUEUE (64 << 20)

static const char *const hook_names[NR_HOOK_KINDS] = { "record_start", "record_end", "interval",
						       "output", "test" };

int probe__find_hooks(struct probe *probe, struct error *err)
{
	char *rest = buf__str(&probe->image.parts[PART_HOOKS]);

	for (char *function; (function = strsep(&rest, "\n")) && *function;) {
		const char *name = strsep(&function, " ");
		int kind = 0;

		while (kind < NR_HOOK_KINDS && strcmp(name, hook_names[kind]))
			kind++;
		if (kind == NR_HOOK_KINDS)
			return error__set(
				err, -EINVAL,
				"%s: unknown hook '%s'; there are record_start, record_end, interval, output and test",
				probe->path, name);
		if (probe->hooks[kind])
			diag__warn(probe->diag,
				   "%s: both %s and %s are for the hook %s; the first is used",
				   probe->path, probe->hooks[kind], function, name);
		else
			probe->hooks[kind] = function;
	}
	return 0;
}

/* Returns its status. */
static int probe__end_child(struct probe *probe)
{
	int status = 0;

	if (probe->child) {
		kill(probe->child, SIGKILL);
		waitpid(probe->child, &status, 0);
		close(probe->socket);
	}
	probe->child = 0;
	probe->busy = false;
	return status;
}

int probe__start_hooks(struct probe *probe, struct error *err)
{
	struct error reply = { "their process ended" };
	int ends[2];

	if (!probe->image.parts[PART_HOOKS].len)
		return 0;
	if (!probe->status)
		probe->status = mmap(NULL, sizeof(*probe->status), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (probe->status == MAP_FAILED)
		out_of_memory();
	probe->status->since = 0;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error__set(err, error__errno(), "%s: cannot start its hooks: %m",
				  probe->path);
	probe->child = fork();
	if (!probe->child)
		probe__serve(probe, ends[1]);
	close(ends[1]);
	probe->socket = ends[0];
	if (probe->child < 0) {
		probe->child = 0;
		close(ends[0]);
	} else if (recv(probe->socket, &reply, sizeof(reply), MSG_WAITALL) == sizeof(reply) &&
		   !*reply.text) {
		return 0;
	}
	probe__end_child(probe);
	*strchrnul(reply.text, '\n') = '\0';
	return error__set(err, -ENOEXEC, "%s: cannot start its hooks: %.500s%s", probe->path,
			  reply.text,
			  strstr(reply.text, "bpf_") ? "; only BPF programs can call helpers" : "");
}

void probe__stop_hooks(struct probe *probe)
{
	probe__end_child(probe);
	if (probe->status)
		munmap(probe->status, sizeof(*probe->status));
	buf__exit(&probe->queue);
}

void probe__post(struct probe *probe, enum hook_kind kind, const struct hook_record *record)
{
	const struct hook_record none = { 0 };

	if (!probe->hooks[kind] || !probe->child)
		return;
	if (record && probe->queue.len > MAX_QUEUE) {
		probe->dropped++;
		return;
	}
	record = record ?: &none;
	buf__u64(&probe->queue, kind);
	buf__add(&probe->queue, record, sizeof(*record));
	buf__add(&probe->queue, record->data, record->size);
	buf__align(&probe->queue, 8);
}

/* Maps and global variables live in the kernel, so a new child goes on where this one was. */
static void probe__disable_hook(struct probe *probe, bool hung)
{
	enum hook_kind kind = probe->status->kind % NR_HOOK_KINDS;
	int status = probe__end_child(probe);
	struct error err;

	diag__warn(probe->diag, "%s: the %s hook %s() is disabled: %s", probe->path,
		   hook_names[kind], probe->hooks[kind] ?: "",
		   hung		       ? "it did not return within --hook-timeout" :
		   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) :
					 "it called exit()");
	probe->hooks[kind] = NULL;
	if (probe__start_hooks(probe, &err))
		diag__warn(probe->diag, "%s", err.text);
}

static void probe__await(struct probe *probe, int timeout_ms)
{
	struct pollfd reply = { .fd = probe->socket, .events = POLLIN };
	u64 since;
	char done;

	if (poll(&reply, 1, timeout_ms) > 0) {
		probe->busy = false;
		if (read(probe->socket, &done, 1) != 1)
			probe__disable_hook(probe, false);
		return;
	}
	since = probe->status->since;
	if (since && clock__now_ns() - since > probe->options->timeout_ms * NSEC_PER_MSEC)
		probe__disable_hook(probe, true);
}

void probe__pump(struct probe *probe, bool wait)
{
	do {
		u64 size = probe->queue.len;

		if (probe->busy)
			probe__await(probe, wait ? 20 : 0);
		if (!probe->busy && size && probe->child) {
			/* An idle child takes it all at once. A failure shows as a missing reply.
			 */
			if (send(probe->socket, &size, sizeof(size), MSG_NOSIGNAL) > 0)
				send(probe->socket, probe->queue.data, size, MSG_NOSIGNAL);
			probe->queue.len = 0;
			probe->busy = true;
		}
	} while (wait && probe->busy);
}
