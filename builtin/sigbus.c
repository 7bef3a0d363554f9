// SPDX-License-Identifier: GPL-2.0-only
/* Input is mapped, so a file that shrinks under us raises SIGBUS. This makes that an error. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/str.h"
#include "builtin/builtin.h"

/* Everything here is safe in a signal handler. */
static void say(const char *text, size_t len)
{
	if (write(STDERR_FILENO, text, len) < 0)
		_exit(1);
}

static uintptr_t take_hex(const char **text)
{
	uintptr_t value = 0;

	for (; hex_digit(**text) >= 0; ++*text)
		value = value << 4 | hex_digit(**text);
	return value;
}

/* Leaves in @line the line of /proc/self/maps that covers @addr. */
static bool find_mapping(uintptr_t addr, char *line, size_t size)
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	size_t len = 0;
	char c;

	while (fd >= 0 && read(fd, &c, 1) == 1) {
		const char *text = line;

		if (c != '\n') {
			line[len] = (u8)c < ' ' || (u8)c > '~' ? '?' : c;
			len += len + 1 < size;
			continue;
		}
		line[len] = '\0';
		len = 0;
		if (take_hex(&text) <= addr && *text++ == '-' && addr < take_hex(&text))
			return true;
	}
	return false;
}

static void on_sigbus(int signo, siginfo_t *info, void *context __maybe_unused)
{
	static const char reason[] =
		": it shrank or became unreadable while it was being read; try again when nothing is writing it\n";
	char line[1024];
	const char *path = info->si_code == BUS_ADRERR && find_mapping((uintptr_t)info->si_addr,
								       line, sizeof(line)) ?
				   strchr(line, '/') :
				   NULL;

	if (!path) {
		signal(signo, SIG_DFL);
		raise(signo);
		return;
	}
	say(builtin__name(), strlen(builtin__name()));
	say(": ", 2);
	say(path, strlen(path));
	say(reason, sizeof(reason) - 1);
	_exit(1);
}

void builtin__catch_shrinking_files(void)
{
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_sigbus, .sa_flags = SA_SIGINFO },
		  NULL);
}
