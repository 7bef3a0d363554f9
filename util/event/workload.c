// SPDX-License-Identifier: GPL-2.0-only
#include "event/workload.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

int signal_watch__init(struct signal_watch *watch, struct error *err)
{
	static const int watched[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR2, SIGPIPE, SIGXFSZ };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		sigaddset(&set, watched[i]);
	/* A blocked signal arrives even if it is ignored, which would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	watch->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch->fd < 0)
		return error__set(err, error__errno(), "cannot watch for signals: %m");
	pthread_sigmask(SIG_BLOCK, &set, &watch->before);
	watch->active = true;
	return 0;
}

int signal_watch__next(struct signal_watch *watch)
{
	struct signalfd_siginfo info;

	while (read(watch->fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGPIPE && info.ssi_signo != SIGXFSZ)
			return info.ssi_signo;
	}
	return 0;
}

void signal_watch__exit(struct signal_watch *watch)
{
	if (!watch->active)
		return;
	while (signal_watch__next(watch))
		;
	close(watch->fd);
	pthread_sigmask(SIG_SETMASK, &watch->before, NULL);
	watch->active = false;
}

/* Catches a misspelt command before it has cost the previous recording its name. */
static bool command_exists(const char *name)
{
	struct arena arena = { 0 };
	const char *path = getenv("PATH");
	str_vec dirs = { 0 };
	bool found;

	if (strchr(name, '/'))
		return !access(name, F_OK) || errno != ENOENT;
	found = !path || !access(name, X_OK);
	str__split(path ?: "", ":", &arena, &dirs);
	vec__for_each(dir, &dirs)
		found = found || !access(arena__printf(&arena, "%s/%s", *dir, name), F_OK);
	vec__exit(&dirs);
	arena__exit(&arena);
	return found;
}

static _Noreturn void run_child(const struct workload_options *options, const sigset_t *mask,
				int socket)
{
	char go;
	int code;

	prctl(PR_SET_NAME, "perf-exec");
	if (options->stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (options->environment) {
		vec__for_each(setting, options->environment)
			putenv((char *)*setting);
	}
	if (read(socket, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(options->argv[0], (char *const *)options->argv);
		code = errno;
		send(socket, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(127);
}

int workload__prepare(struct workload *workload, const struct workload_options *options,
		      const struct signal_watch *signals, struct error *err)
{
	const char *name = options->argv[0];
	int ret, sockets[2];
	pid_t pid;

	*workload = (struct workload){ .name = name };
	if (!command_exists(name))
		return error__set(err, -ENOENT, "cannot run %s: %s", name, strerror(ENOENT));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return error__set(err, error__errno(), "cannot run %s: %m", name);
	pid = fork();
	if (!pid) {
		close(sockets[0]);
		run_child(options, &signals->before, sockets[1]);
	}
	ret = pid < 0 ? error__set(err, error__errno(), "cannot run %s: %m", name) : 0;
	close(sockets[1]);
	if (ret) {
		close(sockets[0]);
		return ret;
	}
	workload->pid = pid;
	workload->socket = sockets[0];
	workload->held = true;
	return 0;
}

int workload__start(struct workload *workload, struct error *err)
{
	int code = 0;

	if (!workload->held)
		return 0;
	/* A successful exec closes the other end without a word. */
	if (send(workload->socket, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(read(workload->socket, &code, sizeof(code))) < 0)
		code = errno;
	close(workload->socket);
	workload->held = false;
	if (!code)
		return 0;
	workload__wait(workload, -1);
	return error__set(err, -code, "cannot run %s: %s", workload->name, strerror(code));
}

bool workload__wait(struct workload *workload, int timeout_ms)
{
	u64 deadline = clock__now_ns() + max(timeout_ms, 0) * NSEC_PER_MSEC;

	while (workload->pid && !workload->ended) {
		pid_t pid = wait4(workload->pid, &workload->status, timeout_ms < 0 ? 0 : WNOHANG,
				  &workload->usage);

		if (pid > 0 || (pid < 0 && errno != EINTR))
			workload->ended = true;
		else if (timeout_ms >= 0 && clock__now_ns() >= deadline)
			break;
		else
			usleep(1000);
	}
	return workload->ended;
}

void workload__stop(struct workload *workload)
{
	if (workload->held) {
		close(workload->socket);
		workload->held = false;
		kill(workload->pid, SIGCONT);
		workload__wait(workload, -1);
	} else if (workload->pid && !workload__wait(workload, 0)) {
		kill(workload->pid, SIGTERM);
		kill(workload->pid, SIGCONT); /* a stopped process acts on no signal */
		workload->asked_to_end = true;
	}
}

void workload__wait_or_leave(struct workload *workload, int timeout_ms, struct diag *diag)
{
	if (workload->pid && !workload__wait(workload, timeout_ms))
		diag__note(
			diag,
			"%s has not ended on SIGTERM, and is left running; to end it, use 'kill -KILL %d'",
			workload->name, workload->pid);
}
