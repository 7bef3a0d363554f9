// SPDX-License-Identifier: GPL-2.0-only
#include "output/tui/screen.h"

/* Every call goes through a table of pointers, so none may be a macro. */
#define NCURSES_NOMACROS

#include <locale.h>
#include <ncurses.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <wchar.h>

#include "object/dynlib.h"
#include "output/pager.h"

#define TICK_MS	   50
#define SHIFT_STEP 8

#define SONAME(major) "libncursesw.so." DYNLIB_QUOTE(major)

/* clang-format off */
#define NCURSES_FUNCTIONS(X) \
	X(newterm) X(newwin) X(endwin) X(delscreen) X(cbreak) X(noecho) X(keypad) X(set_escdelay) \
	X(wtimeout) X(curs_set) X(has_colors) X(start_color) X(use_default_colors) X(init_pair) \
	X(COLOR_PAIR) X(getmaxx) X(getmaxy) X(wgetch) X(wattrset) X(mvwhline) X(mvwaddnstr) \
	X(werase) X(wrefresh)
/* clang-format on */

struct ncurses {
	NCURSES_FUNCTIONS(DYNLIB_POINTER)
};

struct terminal {
	struct ncurses lib;
	SCREEN *handle;
	WINDOW *window; /* fills the terminal, and ncurses resizes it with the terminal */
};

static volatile sig_atomic_t stop_signal;
static const int stop_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static void note_signal(int signo)
{
	stop_signal = signo;
}

static bool has_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && term && *term &&
	       strcmp(term, "dumb");
}

static bool ncurses__load(struct ncurses *lib)
{
	return dynlib__load(SONAME(NCURSES_VERSION_MAJOR), NCURSES_FUNCTIONS, lib);
}

bool screen__is_available(void)
{
	struct ncurses lib;

	return has_terminal() && ncurses__load(&lib);
}

/* Returns whether the terminal has colours. */
static bool set_up_colours(const struct ncurses *lib)
{
	if (!terminal__has_colour() || !lib->has_colors() || lib->start_color() != OK ||
	    lib->use_default_colors() != OK)
		return false;
	lib->init_pair(STYLE_HOT, COLOR_RED, -1);
	lib->init_pair(STYLE_WARM, COLOR_GREEN, -1);
	lib->init_pair(STYLE_SOURCE, COLOR_CYAN, -1);
	return true;
}

int screen__open(struct screen *screen, struct error *err)
{
	struct terminal terminal;
	const struct ncurses *lib = &terminal.lib;

	if (!has_terminal())
		return error__set(err, -ENOTTY, "the browser needs a terminal; use --stdio");
	if (!ncurses__load(&terminal.lib))
		return error__set(err, -ENOTSUP, "the browser needs %s; install it, or use --stdio",
				  SONAME(NCURSES_VERSION_MAJOR));
	setlocale(LC_CTYPE, "");
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaction(stop_signals[i], &(struct sigaction){ .sa_handler = note_signal }, NULL);
	terminal.handle = lib->newterm(NULL, stdout, stdin);
	if (!terminal.handle)
		return error__set(err, -ENOTTY,
				  "terminal type '%s' is not known; set TERM, or use --stdio",
				  getenv("TERM"));
	terminal.window = lib->newwin(0, 0, 0, 0);
	lib->cbreak();
	lib->noecho();
	lib->keypad(terminal.window, true);
	lib->set_escdelay(25);
	lib->wtimeout(terminal.window, TICK_MS);
	lib->curs_set(0);
	screen->colour = set_up_colours(lib);
	screen->terminal = xmalloc(sizeof(terminal));
	*screen->terminal = terminal;
	return 0;
}

void screen__close(struct screen *screen)
{
	struct terminal *terminal = screen->terminal;

	if (terminal) {
		terminal->lib.endwin();
		terminal->lib.delscreen(terminal->handle);
		free(terminal);
	}
	screen->terminal = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		signal(stop_signals[i], SIG_DFL);
	if (stop_signal)
		raise(stop_signal);
}

static int screen__key(struct screen *screen)
{
	static const int keys[][2] = {
		{ KEY_UP, SCREEN_UP },
		{ KEY_DOWN, SCREEN_DOWN },
		{ KEY_LEFT, SCREEN_LEFT },
		{ KEY_RIGHT, SCREEN_RIGHT },
		{ KEY_PPAGE, SCREEN_PAGE_UP },
		{ KEY_NPAGE, SCREEN_PAGE_DOWN },
		{ KEY_HOME, SCREEN_HOME },
		{ KEY_END, SCREEN_END },
		{ KEY_BTAB, SCREEN_BACK_TAB },
		{ KEY_RESIZE, SCREEN_REDRAW },
		{ KEY_ENTER, '\n' },
		{ '\r', '\n' },
		{ KEY_BACKSPACE, '\b' },
		{ 0x7f, '\b' },
		{ KEY_F(1), '?' },
	};
	const struct terminal *terminal = screen->terminal;

	while (!screen->quitting) {
		struct pollfd input = { .fd = STDIN_FILENO };
		int news = screen->idle ? screen->idle(screen->ctx) : 0;
		int key = news == SCREEN_QUIT ? ERR : terminal->lib.wgetch(terminal->window);

		screen->quitting = news == SCREEN_QUIT || stop_signal ||
				   (key == ERR && poll(&input, 1, 0) > 0);
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			key = key == keys[i][0] ? keys[i][1] : key;
		if (key != ERR || news)
			return key != ERR ? key : news;
	}
	return SCREEN_QUIT;
}

/* Fills a row with what fits of @text from column @shift on. */
static void screen__row(const struct screen *screen, int row, const char *text, int shift,
			enum style style, bool chosen)
{
	const struct ncurses *lib = &screen->terminal->lib;
	WINDOW *window = screen->terminal->window;
	int column = -shift, columns = lib->getmaxx(window), attributes = A_NORMAL;
	size_t left = strlen(text);
	mbstate_t state = { 0 };

	if (style == STYLE_HEADER)
		attributes = A_BOLD;
	else if (style == STYLE_BAR || chosen)
		attributes = A_REVERSE;
	if (screen->colour && style < STYLE_HEADER)
		attributes |= lib->COLOR_PAIR(style);
	lib->wattrset(window, attributes);
	lib->mvwhline(window, row, 0, ' ' | attributes, columns);
	while (left && column < columns) {
		wchar_t wide = L'?';
		size_t len = mbrtowc(&wide, text, left, &state);
		int width = len <= left ? wcwidth(wide) : -1;

		if (width < 0) {
			state = (mbstate_t){ 0 };
			len = len <= left ? len : 1;
		}
		if (column >= 0 && column + abs(width) <= columns)
			lib->mvwaddnstr(window, row, column, width < 0 ? "?" : text,
					width < 0 ? 1 : (int)len);
		column += abs(width);
		text += len;
		left -= len;
	}
}

int screen__width(const struct screen *screen)
{
	return screen->terminal->lib.getmaxx(screen->terminal->window);
}

static int screen__height(const struct screen *screen)
{
	return screen->terminal->lib.getmaxy(screen->terminal->window);
}

/* Draws the last row, and then shows all that was drawn. */
static void screen__show_status(const struct screen *screen, const char *text)
{
	screen__row(screen, screen__height(screen) - 1, text, 0, STYLE_BAR, false);
	screen->terminal->lib.wrefresh(screen->terminal->window);
}

static size_t screen__list_rows(const struct screen *screen, const struct scroll_list *list)
{
	int rows = screen__height(screen) - 2 - !!list->header;

	return max(rows, 1);
}

static void screen__draw(const struct screen *screen, struct scroll_list *list)
{
	size_t rows = screen__list_rows(screen, list);
	struct buf text = { 0 };

	list->cursor = min(list->cursor, list->nr ? list->nr - 1 : 0);
	list->top = min(max(list->top, list->cursor - min(list->cursor, rows - 1)), list->cursor);
	list->top = min(list->top, list->nr - min(list->nr, rows));
	screen->terminal->lib.werase(screen->terminal->window);
	screen__row(screen, 0, list->title, 0, STYLE_BAR, false);
	if (list->header)
		screen__row(screen, 1, list->header, list->shift, STYLE_HEADER, false);
	for (size_t i = list->top; i < min(list->nr, list->top + rows); i++) {
		enum style style;

		text.len = 0;
		style = list->describe(list->ctx, i, &text);
		screen__row(screen, 1 + !!list->header + (int)(i - list->top), buf__str(&text),
			    list->shift, style, i == list->cursor);
	}
	screen__show_status(screen, list->status);
	buf__exit(&text);
}

int screen__run(struct screen *screen, struct scroll_list *list)
{
	for (;;) {
		size_t page;
		int key;

		screen__draw(screen, list);
		key = screen__key(screen);
		page = screen__list_rows(screen, list);
		if (key == SCREEN_UP || key == SCREEN_PAGE_UP)
			list->cursor -= min(list->cursor, key == SCREEN_UP ? 1 : page);
		else if (key == SCREEN_DOWN || key == SCREEN_PAGE_DOWN || key == ' ')
			list->cursor += key == SCREEN_DOWN ? 1 : page;
		else if (key == SCREEN_HOME || key == SCREEN_END)
			list->cursor = key == SCREEN_HOME ? 0 : list->nr;
		else if (key == SCREEN_RIGHT)
			list->shift += SHIFT_STEP;
		else if (key == SCREEN_LEFT && list->shift)
			list->shift -= SHIFT_STEP;
		else if (key != SCREEN_REDRAW)
			return key;
		else if (list->resized)
			list->resized(list->ctx);
	}
}

bool screen__ask(struct screen *screen, const char *prompt, struct buf *text)
{
	for (text->len = 0;;) {
		char *line = xasprintf("%s%s_", prompt, buf__str(text));
		int key;

		screen__show_status(screen, line);
		free(line);
		key = screen__key(screen);
		if (key == '\n' || key == SCREEN_ESCAPE || key == SCREEN_QUIT)
			return key == '\n';
		if (key >= ' ' && key <= 0xff)
			buf__putc(text, (char)key);
		while (key == '\b' && text->len && (text->data[--text->len] & 0xc0) == 0x80)
			;
	}
}

static enum style describe_line(void *ctx, size_t index, struct buf *out)
{
	buf__puts(out, ((const char *const *)ctx)[index]);
	return STYLE_PLAIN;
}

void screen__show(struct screen *screen, const char *title, const char *const *lines, size_t nr)
{
	struct scroll_list list = { .title = title,
				    .status = "Press q to go back",
				    .nr = nr,
				    .describe = describe_line,
				    .ctx = (void *)lines };

	while (screen__run(screen, &list) == SCREEN_NEW_DATA)
		;
}
