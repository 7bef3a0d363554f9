// SPDX-License-Identifier: GPL-2.0-only
/*
 * PHP's frames are read from outside. Its JIT also writes a jitdump and a perf map when it reads
 * the settings in ini/.
 */
#include "base/paths.h"
#include "runtime/launch.h"
#include "runtime/php/interpreter.h"

/* An empty element of the list stands for PHP's own directory, and an empty list for none. */
static void php__switch_on(struct launch *launch)
{
	__autofree char *dir = paths__resource("util/runtime/php/ini");
	const char *old = getenv("PHP_INI_SCAN_DIR");

	if (!dir)
		launch__leave_out(
			launch,
			"its JIT writes no names: util/runtime/php/ini is missing from this installation");
	else
		launch__set(launch, "PHP_INI_SCAN_DIR",
			    arena__printf(&launch->arena, "%s%s%s", old ?: "",
					  old && !*old ? "" : ":", dir));
}

/* Returns the colon before the file in "Cart::total:/cart.php", or NULL. */
static const char *php__file_separator(const char *text)
{
	const char *colon = strchr(text, ':');

	while (colon && colon[1] == ':')
		colon = strchr(colon + 2, ':');
	return colon;
}

/* A function has the name that its JIT gives it. Only {main} and {closure} need their file. */
static const char *php__name_of_frame(const char *text, struct arena *arena)
{
	const char *separator = php__file_separator(text);

	if (separator && !memchr(text, '{', separator - text))
		return arena__strndup(arena, text, separator - text);
	return jit_name__with_file(text, separator, arena);
}

/* The JIT's are "TRACE-1$inner$4" or "TRACE-2-1-0$inner$5", "JIT$inner" and "JIT$$stub". */
static bool php__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *rest = str__after(symbol, "TRACE-"), *line = strrchr(symbol, '$');
	const char *frame = str__after(symbol, PHP_SYMBOL_PREFIX);

	if (frame) {
		name->name = php__name_of_frame(frame, arena);
		name->tier = INTERPRETED_TIER;
		return true;
	}
	if (str__after(symbol, "JIT$$", "jit$$"))
		return jit_name__mark_stub(name);
	if (str__after(symbol, "JIT$")) {
		name->name = symbol + strlen("JIT$");
		name->tier = "function";
		return true;
	}
	rest = rest ? rest + strspn(rest, DIGITS "-") : "";
	if (*rest++ != '$' || line <= rest || !str__is_digits(line + 1))
		return false;
	name->name = arena__strndup(arena, rest, line - rest);
	name->tier = "trace";
	return true;
}

static bool php__asks_for_files(const char *const *args)
{
	return str_list__contains_any(args, STR_LIST("jit_debug"));
}

const struct runtime_ops php_runtime = {
	.name = "PHP",
	.language = "PHP",
	.frame_type = "php",
	.programs = STR_LIST("php?(-fpm|-cgi)*([0-9.])", "libphp*.so", "opcache.so"),
	.advice =
		"record it with 'perf record --jit -g', or start it with php -d opcache.jit_debug=48",
	.switches = "php -d opcache.jit_debug=48",
	.switch_on = php__switch_on,
	.parse_name = php__parse_name,
	.interpreter = &php_interpreter,
	.files = { .are_asked_for = php__asks_for_files },
};
