// SPDX-License-Identifier: GPL-2.0-only
#include "object/demangle-helper.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

/* libiberty takes about 80 bytes of stack for each byte of a name. */
#define STACK_SIZE    (256 << 20)
#define MAX_NAME_SIZE (1 << 20)
#define MAX_TEXT_SIZE (256 << 20)
#define NAME_CPU_US   200000
#define IDLE_SECONDS  5
#define WAIT_SECONDS  20
/* After so many names have killed it, there is no helper for a while. */
#define MAX_DEATHS 8
#define PAUSE_NS   (60 * NSEC_PER_SEC)

/* Both a question and its answer. The text follows, and an answer may have none. */
struct message {
	u32 size;
	u16 mangling, with_params;
};

/* A process has one, since demangling has no context that could own it. */
static struct helper {
	pthread_mutex_t lock;
	pid_t pid; /* 0 if there is none */
	int socket;
	unsigned int deaths;
	u64 last_death;
} the_helper = { .lock = PTHREAD_MUTEX_INITIALIZER };

static bool send_all(int socket, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t sent = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR)
			return false;
		done += max(sent, 0);
	}
	return true;
}

static bool receive_all(int socket, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = recv(socket, (char *)data + done, size - done, 0);

		if (!got || (got < 0 && errno != EINTR))
			return false;
		done += max(got, 0);
	}
	return true;
}

static bool send_message(int socket, struct message message, const char *text)
{
	message.size = strlen(text);
	return send_all(socket, &message, sizeof(message)) && send_all(socket, text, message.size);
}

/* Returns its text, to be freed, or NULL. */
static char *receive_message(int socket, struct message *message)
{
	char *text;

	if (!receive_all(socket, message, sizeof(*message)) || message->size > MAX_TEXT_SIZE)
		return NULL;
	text = xcalloc(1, message->size + 1);
	if (receive_all(socket, text, message->size))
		return text;
	free(text);
	return NULL;
}

static void limit_waits(int socket, int seconds)
{
	const struct timeval limit = { .tv_sec = seconds };

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

/* It keeps no descriptor but its socket, and dies quietly. */
static _Noreturn void serve(int socket)
{
	static const int fatal[] = { SIGSEGV, SIGBUS, SIGABRT, SIGPROF };
	const struct itimerval allowance = { .it_value.tv_usec = NAME_CPU_US };
	struct message message;
	sigset_t blocked;

	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	prctl(PR_SET_DUMPABLE, 0);
	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++) {
		signal(fatal[i], SIG_DFL);
		sigdelset(&blocked, fatal[i]);
	}
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	limit_waits(STDIN_FILENO, IDLE_SECONDS);
	for (char *name; (name = receive_message(STDIN_FILENO, &message)); free(name)) {
		__autofree char *text = NULL;

		setitimer(ITIMER_PROF, &allowance, NULL);
		text = mangled__expand(
			&(struct mangled){ name, message.mangling, message.with_params });
		send_message(STDIN_FILENO, message, text ?: "");
	}
	_exit(0);
}

/* A child goes on with the stack of the thread that forked it. */
static void *helper__fork(void *ctx)
{
	struct helper *helper = ctx;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return NULL;
	pid = fork();
	if (!pid)
		serve(ends[1]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return NULL;
	}
	helper->pid = pid;
	helper->socket = ends[0];
	limit_waits(helper->socket, WAIT_SECONDS);
	return NULL;
}

static void helper__start(struct helper *helper)
{
	pthread_attr_t attributes;
	sigset_t all, old;
	pthread_t thread;
	int ret;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	ret = pthread_create(&thread, &attributes, helper__fork, helper);
	pthread_attr_destroy(&attributes);
	/* Where address space is short, most names still fit on our own stack. */
	if (ret)
		helper__fork(helper);
	else
		pthread_join(thread, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

/* Returns whether it had ended by itself, for want of work. */
static bool helper__stop(struct helper *helper)
{
	int status = -1;

	close(helper->socket);
	if (!waitpid(helper->pid, &status, WNOHANG)) {
		kill(helper->pid, SIGKILL);
		waitpid(helper->pid, &status, 0);
	}
	helper->pid = 0;
	return !status;
}

/* Returns NULL if there is no answer, and then the helper has to be stopped. */
static char *helper__ask(struct helper *helper, const struct mangled *mangled)
{
	struct message message = { .mangling = mangled->mangling,
				   .with_params = mangled->with_params };

	if (!send_message(helper->socket, message, mangled->name))
		return NULL;
	return receive_message(helper->socket, &message);
}

static char *helper__expand(struct helper *helper, const struct mangled *mangled)
{
	char *text = NULL;

	if (clock__now_ns() > helper->last_death + PAUSE_NS)
		helper->deaths = 0;
	while (!text && helper->deaths < MAX_DEATHS) {
		bool is_new = !helper->pid;

		if (is_new)
			helper__start(helper);
		text = helper->pid ? helper__ask(helper, mangled) : NULL;
		if (text || (helper->pid && helper__stop(helper) && !is_new))
			continue;
		helper->deaths++;
		helper->last_death = clock__now_ns();
		break;
	}
	return text;
}

char *mangled__expand_apart(const struct mangled *mangled)
{
	char *text;

	if (strlen(mangled->name) > MAX_NAME_SIZE)
		return NULL;
	pthread_mutex_lock(&the_helper.lock);
	text = helper__expand(&the_helper, mangled);
	pthread_mutex_unlock(&the_helper.lock);
	if (text && *text)
		return text;
	free(text);
	return NULL;
}

void demangle_helper__start_early(void)
{
	pthread_mutex_lock(&the_helper.lock);
	if (!the_helper.pid)
		helper__start(&the_helper);
	pthread_mutex_unlock(&the_helper.lock);
}
