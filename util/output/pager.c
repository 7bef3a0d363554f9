// SPDX-License-Identifier: GPL-2.0-only
#include "output/pager.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool terminal__has_colour(void)
{
	const char *term = getenv("TERM"), *unwanted = getenv("NO_COLOR");

	return isatty(STDOUT_FILENO) && term && strcmp(term, "dumb") && !(unwanted && *unwanted);
}

int terminal__columns(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return 0;
	setlocale(LC_CTYPE, "");
	return size.ws_col;
}

static const char *pager__command(void)
{
	const char *command = getenv("PERF_PAGER") ?: getenv("PAGER");

	if (command)
		return *command && strcmp(command, "cat") ? command : NULL;
	if (!access("/usr/bin/pager", X_OK))
		return "/usr/bin/pager";
	return access("/usr/bin/less", X_OK) ? NULL : "/usr/bin/less";
}

void pager__start(struct pager *pager)
{
	const char *command = pager__command();
	int ends[2];

	pager->pid = 0;
	if (!command || !isatty(STDOUT_FILENO) || pipe2(ends, O_CLOEXEC))
		return;
	fflush(NULL);
	pager->pid = fork();
	if (!pager->pid) {
		dup2(ends[0], STDIN_FILENO);
		setenv("LESS", "FRSX", 0);
		execl("/bin/sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	if (pager->pid > 0) {
		/* Leaving before the pager does would hand the shell a terminal that is in use. */
		signal(SIGPIPE, SIG_IGN);
		signal(SIGINT, SIG_IGN);
		dup2(ends[1], STDOUT_FILENO);
		if (isatty(STDERR_FILENO))
			dup2(ends[1], STDERR_FILENO);
	}
	close(ends[0]);
	close(ends[1]);
}

void pager__finish(struct pager *pager)
{
	if (pager->pid <= 0)
		return;
	fflush(NULL);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	while (waitpid(pager->pid, NULL, 0) < 0 && errno == EINTR)
		;
	pager->pid = 0;
}
