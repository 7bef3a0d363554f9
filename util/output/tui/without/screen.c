// SPDX-License-Identifier: GPL-2.0-only
#include "output/tui/screen.h"

bool screen__is_available(void)
{
	return false;
}

int screen__open(struct screen *screen __maybe_unused, struct error *err)
{
	return error__set(
		err, -ENOTSUP,
		"this liveperf was built without ncurses; use --stdio, or install libncurses-dev and build again");
}

void screen__close(struct screen *screen __maybe_unused)
{
}

int screen__width(const struct screen *screen __maybe_unused)
{
	return 0;
}

int screen__run(struct screen *screen __maybe_unused, struct scroll_list *list __maybe_unused)
{
	return SCREEN_QUIT;
}

bool screen__ask(struct screen *screen __maybe_unused, const char *prompt __maybe_unused,
		 struct buf *text __maybe_unused)
{
	return false;
}

void screen__show(struct screen *screen __maybe_unused, const char *title __maybe_unused,
		  const char *const *lines __maybe_unused, size_t nr __maybe_unused)
{
}
