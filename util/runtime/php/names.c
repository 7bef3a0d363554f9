// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/php/names.h"

#include "runtime/php/interpreter.h"
#include "runtime/php/layout.h"

/* Bernstein's hash, with the top bit set. As in PHP, the machine decides if a char has a sign. */
static u64 php_hash(const char *text, size_t length)
{
	u64 hash = 5381;

	for (size_t i = 0; i < length; i++)
		hash = hash * 33 + text[i];
	return hash | 1ULL << 63;
}

/* Returns NULL also for a string that has been freed and partly overwritten. */
static const char *php__string(struct remote *remote, u64 address, struct arena *arena)
{
	struct php_string string;
	const char *text;

	remote__read(remote, address, &string, sizeof(string));
	if (!string.length || string.length > MAX_NAME_SIZE)
		return NULL;
	text = remote__copy(remote, address + sizeof(string), string.length + 1, arena);
	if (!text || !*text || text[string.length])
		return NULL;
	return !string.hash || string.hash == php_hash(text, string.length) ? text : NULL;
}

/* That of an anonymous class ends at a NUL, after which PHP has put its file. */
const char *php__class_name(struct remote *remote, u64 class, struct arena *arena)
{
	return php__string(remote, remote__u64(remote, class + PHP_CLASS_NAME), arena);
}

static bool php__describe_nameless(struct remote *remote, const struct walk_frame *frame,
				   struct arena *arena, struct lang_function *function)
{
	function->file = php__string(remote, frame->code, arena);
	function->first_line = frame->detail & PHP_DETAIL_LINE_MASK;
	function->last_line = frame->detail >> PHP_DETAIL_LINE_BITS & PHP_DETAIL_LINE_MASK;
	if (!function->file)
		return false;
	if (frame->detail & PHP_DETAIL_CLOSURE)
		function->symbol = arena__printf(arena, PHP_SYMBOL_PREFIX "{closure}:%s:%u",
						 function->file, function->first_line);
	else
		function->symbol =
			arena__printf(arena, PHP_SYMBOL_PREFIX "{main}:%s", function->file);
	return true;
}

static bool php__describe_named(const struct php_layout *layout, struct remote *remote, u64 address,
				struct arena *arena, struct lang_function *function)
{
	const char *name, *class = "";
	struct php_function header;
	struct php_source source;

	remote__read(remote, address, &header, sizeof(header));
	name = php__string(remote, header.name, arena);
	if (header.class)
		class = php__class_name(remote, header.class, arena);
	if (!name || !class)
		return false;
	function->symbol =
		arena__printf(arena, PHP_SYMBOL_PREFIX "%s%s%s", class, *class ? "::" : "", name);
	if (header.type == PHP_INTERNAL_FUNCTION)
		return true;

	remote__read(remote, address + layout->function_source, &source, sizeof(source));
	function->file = php__string(remote, source.file, arena);
	if (!function->file)
		return false;
	function->symbol = arena__printf(arena, "%s:%s", function->symbol, function->file);
	function->first_line = source.first_line;
	function->last_line = source.last_line;
	return true;
}

/* It reads the blocks that the names came from, so they are of the function that was sampled. */
static bool php__is_unchanged(const struct interpreter *interpreter, struct remote *remote,
			      const struct walk_frame *frame)
{
	__autofree struct walk *walk = xmalloc(sizeof(*walk));
	struct walk_frame now = { .code = frame->code, .detail = frame->detail };

	memcpy(walk->layout, interpreter->layout, sizeof(walk->layout));
	walk->remote = remote;
	php__walk_check(walk, &now);
	return now.check == frame->check;
}

bool php__describe(const struct interpreter *interpreter, struct remote *remote,
		   const struct walk_frame *frame, struct arena *arena,
		   struct lang_function *function)
{
	const struct php_layout *layout = (const struct php_layout *)interpreter->layout;
	bool is_read = frame->detail ?
			       php__describe_nameless(remote, frame, arena, function) :
			       php__describe_named(layout, remote, frame->code, arena, function);

	return is_read && php__is_unchanged(interpreter, remote, frame);
}
