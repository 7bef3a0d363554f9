// SPDX-License-Identifier: GPL-2.0-only
#include "event/control.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"

#define MAX_COMMAND 1024

static int open_end(const char *name, bool fifo, struct error *err)
{
	struct stat st;
	u64 number;
	int fd;

	if (!fifo) {
		if (str__to_u64(name, &number) || number > INT_MAX || fcntl(number, F_GETFD) < 0)
			return error__set(err, -EBADF, "--control: '%s' is no open descriptor",
					  name);
		return number;
	}
	if (stat(name, &st) || !S_ISFIFO(st.st_mode))
		return error__set(err, -ENOENT, "--control: %s is no FIFO; make one with mkfifo",
				  name);
	/* For writing too, so that it stays open between one writer and the next. */
	fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? error__set(err, error__errno(), "--control: %s: %m", name) : fd;
}

int control__open(struct control *control, const char *spec, struct error *err)
{
	bool fifo = str__starts(spec, "fifo:");
	__autofree char *names = NULL;
	char *ack;

	if (!fifo && !str__starts(spec, "fd:"))
		return error__set(err, -EINVAL,
				  "--control takes fifo:control[,ack] or fd:control[,ack]");
	names = xstrdup(strchr(spec, ':') + 1);
	ack = strchr(names, ',');
	if (ack)
		*ack++ = '\0';
	*control =
		(struct control){ .owned = fifo, .fd = open_end(names, fifo, err), .ack_fd = -1 };
	if (control->fd < 0)
		return control->fd;
	control->open = true;
	if (ack)
		control->ack_fd = open_end(ack, fifo, err);
	return ack && control->ack_fd < 0 ? control->ack_fd : 0;
}

void control__close(struct control *control)
{
	if (control->open && control->owned) {
		close(control->fd);
		if (control->ack_fd >= 0)
			close(control->ack_fd);
	}
	buf__exit(&control->input);
	*control = (struct control){ 0 };
}

static void switch_events(const struct evlist *list, const char *name, bool on, struct diag *diag)
{
	bool found = !name;

	if (!name)
		evlist__enable(list, on);
	evlist__for_each(event, list) {
		if (name && !strcmp(event->evsel.name, name)) {
			event__enable(event, on);
			found = true;
		}
	}
	if (found)
		diag__note(diag, "%s %s", name ?: "events", on ? "enabled" : "disabled");
	else
		diag__warn(diag, "--control: there is no event '%s'", name);
}

static unsigned int run_command(char *line, const struct evlist *list, struct diag *diag)
{
	char *argument = strchr(line, ' ');

	if (argument)
		*argument++ = '\0';
	if (!strcmp(line, "stop"))
		return CONTROL_STOP;
	if (!strcmp(line, "enable") || !strcmp(line, "disable")) {
		switch_events(list, argument, line[0] == 'e', diag);
	} else if (!strcmp(line, "evlist")) {
		evlist__for_each(event, list)
			diag__note(diag, "%s", event->evsel.name);
	} else if (strcmp(line, "ping")) {
		diag__warn(
			diag,
			"--control: unknown command '%s'; use enable, disable, stop, evlist or ping",
			line);
	}
	return 0;
}

unsigned int control__serve(struct control *control, const struct evlist *list, struct diag *diag)
{
	struct buf *input = &control->input;
	unsigned int flags = 0;
	char bytes[256];
	ssize_t got;

	if (!control->open ||
	    poll(&(struct pollfd){ .fd = control->fd, .events = POLLIN }, 1, 0) <= 0)
		return 0;
	got = read(control->fd, bytes, sizeof(bytes));
	if (got <= 0)
		return got && (errno == EAGAIN || errno == EINTR) ? 0 : CONTROL_HANGUP;
	for (ssize_t i = 0; i <= got; i++) {
		/* Some clients end a command with neither a newline nor a NUL. */
		bool ends = i == got ? got < (ssize_t)sizeof(bytes) : !bytes[i] || bytes[i] == '\n';

		if (!ends && i < got && input->len < MAX_COMMAND)
			buf__putc(input, bytes[i]);
		if (!ends || !input->len)
			continue;
		flags |= run_command(buf__str(input), list, diag);
		input->len = 0;
		/* With its NUL, as perf sends it. */
		if (control->ack_fd >= 0 && write(control->ack_fd, "ack\n", 5) < 0)
			diag__warn(diag, "--control: cannot acknowledge: %m");
	}
	return flags;
}
