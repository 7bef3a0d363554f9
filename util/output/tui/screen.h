/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The terminal, for the browser: a title, a scrolling list and a line of status. There is one at
 * a time, and it belongs to one thread.
 */
#ifndef LIVEPERF_OUTPUT_TUI_SCREEN_H
#define LIVEPERF_OUTPUT_TUI_SCREEN_H

#include "base/buf.h"
#include "base/error.h"

/* Keys that are no characters. */
enum {
	SCREEN_ESCAPE = 27,
	SCREEN_UP = 0x10000,
	SCREEN_DOWN,
	SCREEN_LEFT,
	SCREEN_RIGHT,
	SCREEN_PAGE_UP,
	SCREEN_PAGE_DOWN,
	SCREEN_HOME,
	SCREEN_END,
	SCREEN_BACK_TAB,
	SCREEN_REDRAW,
	SCREEN_NEW_DATA,
	SCREEN_QUIT, /* it keeps coming, so that every view in turn gets it */
};

enum style {
	STYLE_PLAIN,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_HEADER,
	STYLE_BAR,
};

struct screen {
	struct terminal *terminal;
	/* Called while no key comes; returns 0, SCREEN_NEW_DATA or SCREEN_QUIT. May be NULL. */
	int (*idle)(void *ctx);
	void *ctx;
	bool colour, quitting;
};

struct scroll_list {
	const char *title, *header, *status; /* the header may be NULL */
	size_t nr, cursor, top;
	int shift; /* columns scrolled off to the left */
	enum style (*describe)(void *ctx, size_t index, struct buf *out);
	void (*resized)(void *ctx); /* may be NULL */
	void *ctx;
};

/* Returns whether both input and output are a terminal that the browser can use. */
bool screen__is_available(void);
int screen__open(struct screen *screen, struct error *err);
void screen__close(struct screen *screen);
int screen__width(const struct screen *screen);

/* Draws @list and scrolls it. Returns the first key that is not one for scrolling. */
int screen__run(struct screen *screen, struct scroll_list *list);
/* Reads a line into @text. Returns false if the user cancels. */
bool screen__ask(struct screen *screen, const char *prompt, struct buf *text);
/* Shows lines until a key is pressed. */
void screen__show(struct screen *screen, const char *title, const char *const *lines, size_t nr);

static inline enum style style__of_share(double percent)
{
	return percent >= 5 ? STYLE_HOT : percent > 0.5 ? STYLE_WARM : STYLE_PLAIN;
}

#endif
