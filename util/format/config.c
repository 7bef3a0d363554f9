// SPDX-License-Identifier: GPL-2.0-only
#include "format/config.h"

#include <ctype.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/str.h"

#define MAX_CONFIG_SIZE (1 << 20)
#define MAX_NAME	256
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct config_parser {
	struct cursor cur;
	u32 line;
	int c; /* the current character; the text ends with newlines for ever */
	struct buf name, value;
	size_t section_len;
};

static void config_parser__advance(struct config_parser *parser)
{
	parser->line += parser->c == '\n';
	parser->c = cursor__left(&parser->cur) ? cursor__u8(&parser->cur) : '\n';
	if (parser->c == '\r') {
		if (cursor__left(&parser->cur) && *parser->cur.pos == '\n')
			cursor__u8(&parser->cur);
		parser->c = '\n';
	}
}

static void config_parser__skip_blanks(struct config_parser *parser)
{
	while (parser->c == ' ' || parser->c == '\t')
		config_parser__advance(parser);
}

/* Steps over a comment, and says whether the line ends there. */
static bool config_parser__ends_line(struct config_parser *parser)
{
	if (parser->c == '#' || parser->c == ';') {
		while (parser->c != '\n')
			config_parser__advance(parser);
	}
	return parser->c == '\n';
}

static bool config_parser__word(struct config_parser *parser)
{
	size_t start = parser->name.len;

	config_parser__skip_blanks(parser);
	while (isalnum(parser->c) || parser->c == '-' || parser->c == '_' || parser->c == '.') {
		buf__putc(&parser->name, (char)tolower(parser->c));
		config_parser__advance(parser);
	}
	config_parser__skip_blanks(parser);
	return parser->name.len > start && parser->name.len < MAX_NAME;
}

/* [section] or [section "subsection"] */
static bool config_parser__section(struct config_parser *parser)
{
	parser->name.len = 0;
	config_parser__advance(parser);
	if (!config_parser__word(parser))
		return false;
	if (parser->c == '"') {
		buf__putc(&parser->name, '.');
		for (config_parser__advance(parser); parser->c != '"';
		     config_parser__advance(parser)) {
			if (parser->c == '\n')
				return false;
			buf__putc(&parser->name, (char)parser->c);
		}
		config_parser__advance(parser);
		config_parser__skip_blanks(parser);
	}
	if (parser->c != ']')
		return false;
	buf__putc(&parser->name, '.');
	parser->section_len = parser->name.len;
	config_parser__advance(parser);
	return true;
}

static bool config_parser__value(struct config_parser *parser)
{
	static const char escapes[] = "\\\"ntb", meanings[] = "\\\"\n\t\b";
	bool quoted = false;
	size_t kept = 0; /* what follows is blanks outside quotes */

	config_parser__advance(parser);
	config_parser__skip_blanks(parser);
	for (; quoted || !config_parser__ends_line(parser); config_parser__advance(parser)) {
		const char *escape;

		if (!parser->c || parser->c == '\n')
			return false;
		if (parser->c == '"') {
			quoted = !quoted;
		} else if (parser->c != '\\') {
			buf__putc(&parser->value, (char)parser->c);
			if (!quoted && isblank(parser->c))
				continue;
		} else {
			config_parser__advance(parser);
			if (parser->c == '\n')
				continue;
			escape = parser->c ? strchr(escapes, parser->c) : NULL;
			if (!escape)
				return false;
			buf__putc(&parser->value, meanings[escape - escapes]);
		}
		kept = parser->value.len;
	}
	parser->value.len = kept;
	return true;
}

static bool config_parser__setting(struct config_parser *parser)
{
	parser->name.len = parser->section_len;
	parser->value.len = 0;
	if (!config_parser__word(parser))
		return false;
	if (parser->c == '=')
		return config_parser__value(parser);
	buf__puts(&parser->value, "true");
	return config_parser__ends_line(parser);
}

int config__parse(struct config *config, const char *path, struct span text, struct error *err)
{
	struct config_parser parser = { .cur = cursor__make(text.data, text.size, false),
					.line = 1,
					.c = ' ' };
	bool good = true;

	path = arena__strdup(&config->arena, path);
	if (text.size >= 3 && !memcmp(text.data, BYTE_ORDER_MARK, 3))
		cursor__take(&parser.cur, 3);
	while (good && (cursor__left(&parser.cur) || parser.c != '\n')) {
		u32 line = parser.line;

		if (isblank(parser.c) || config_parser__ends_line(&parser))
			config_parser__advance(&parser);
		else if (parser.c == '[')
			good = config_parser__section(&parser);
		else if ((good = config_parser__setting(&parser)))
			vec__push(&config->settings,
				  (struct setting){ .name = arena__strdup(&config->arena,
									  buf__str(&parser.name)),
						    .value = arena__strdup(&config->arena,
									   buf__str(&parser.value)),
						    .path = path,
						    .line = line });
	}
	buf__exit(&parser.name);
	buf__exit(&parser.value);
	return good ? 0 :
		      error__set(
			      err, -EINVAL,
			      "%s:%u: not a [section] or a key = value in UTF-8; correct it, or set PERF_CONFIG=/dev/null",
			      path, parser.line);
}

static int config__read(struct config *config, const char *path, struct diag *diag,
			struct error *err)
{
	struct buf text = { 0 };
	struct stat st;
	int ret = 0, fd = file__open_regular(path, &st);

	if (fd < 0)
		return 0;
	/* Root under sudo may have a user's home, and a setting can name a program to run. */
	if (st.st_uid && st.st_uid != geteuid())
		diag__warn(diag, "%s: not owned by the current user or root, so it is ignored",
			   path);
	else if ((ret = file__read_fd(fd, MAX_CONFIG_SIZE, &text)))
		error__format(err, "%s: %s; correct it, or set PERF_CONFIG=/dev/null", path,
			      strerror(-ret));
	else
		ret = config__parse(config, path, buf__span(&text), err);
	close(fd);
	buf__exit(&text);
	return ret;
}

static bool is_switched_on(const char *variable)
{
	const char *value = getenv(variable);

	return value && setting__to_bool(&(struct setting){ .value = value });
}

int config__load(struct config *config, struct diag *diag, struct error *err)
{
	const char *only = getenv("PERF_CONFIG"), *home = getenv("HOME");
	int ret = 0;

	if (only)
		return config__read(config, only, diag, err);
	if (!is_switched_on("PERF_CONFIG_NOSYSTEM"))
		ret = config__read(config, "/etc/perfconfig", diag, err);
	if (!ret && home && *home && !is_switched_on("PERF_CONFIG_NOGLOBAL"))
		ret = config__read(config, arena__printf(&config->arena, "%s/.perfconfig", home),
				   diag, err);
	return ret;
}

void config__exit(struct config *config)
{
	vec__exit(&config->settings);
	arena__exit(&config->arena);
	*config = (struct config){ 0 };
}

const struct setting *config__find(const struct config *config, const char *name)
{
	for (size_t i = config->settings.nr; i--;) {
		if (!strcmp(config->settings.items[i].name, name))
			return &config->settings.items[i];
	}
	return NULL;
}

int setting__to_bool(const struct setting *setting)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "" };
	u64 number;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(setting->value, words[i]))
			return (int)i % 2;
	}
	return str__to_u64(setting->value, &number) ?: number != 0;
}
