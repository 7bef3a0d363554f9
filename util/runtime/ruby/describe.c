// SPDX-License-Identifier: GPL-2.0-only
/* Reads the name, the file and the lines of a frame's function. Names are as Ruby 3.4 gives them.
 */
#include "base/str.h"
#include "runtime/ruby/class.h"
#include "runtime/ruby/interpreter.h"

/*
 * An iseq has an entry for each stretch of code on one line, and an index of where they start. For
 * the first positions, the index has the number of entries so far, nine to a word. For the rest it
 * has blocks with a bit for each position.
 */
#define COUNTED_POSITIONS 54
#define COUNTS_PER_WORD	  9
#define COUNT_BITS	  7
#define BLOCK_POSITIONS	  512
#define BLOCK_HEADER_SIZE 16
#define BLOCK_SIZE	  (BLOCK_HEADER_SIZE + BLOCK_POSITIONS / 8)
#define COUNTS_SIZE	  (COUNTED_POSITIONS / COUNTS_PER_WORD * sizeof(u64))

static size_t line_index__size(u32 nr_positions)
{
	if (nr_positions < COUNTED_POSITIONS)
		return (nr_positions + COUNTS_PER_WORD - 1) / COUNTS_PER_WORD * sizeof(u64);
	return COUNTS_SIZE + ((size_t)nr_positions - COUNTED_POSITIONS + BLOCK_POSITIONS - 1) /
				     BLOCK_POSITIONS * BLOCK_SIZE;
}

/* Returns whether an entry starts at @position, given that @nr_before have started before it. */
static bool line_index__has(const u8 *index, u32 position, u32 nr_before)
{
	const u8 *bits;

	if (position < COUNTED_POSITIONS) {
		u64 counts = load_u64(index + position / COUNTS_PER_WORD * sizeof(u64), false);

		return (counts >> position % COUNTS_PER_WORD * COUNT_BITS & 0x7f) > nr_before;
	}
	position -= COUNTED_POSITIONS;
	bits = index + COUNTS_SIZE + (size_t)(position / BLOCK_POSITIONS) * BLOCK_SIZE +
	       BLOCK_HEADER_SIZE;
	return bits[position % BLOCK_POSITIONS / 8] >> position % 8 & 1;
}

/* eval takes any number as its first line. */
static u32 line_or_none(s32 line)
{
	return max(line, 0);
}

/*
 * A frame's offset is that of the end of its instruction, so each row starts one word late. That
 * leaves offset 0, of a frame that has not got anywhere yet, to the function's first line.
 */
static bool ruby_vm__read_lines(const struct ruby_vm *vm, u64 body, struct lang_function *function)
{
	const struct ruby_layout *layout = vm->layout;
	u32 nr_positions = remote__u32(vm->remote, body + RUBY_BODY_SIZE), nr_read = 0;
	size_t nr = remote__u32(vm->remote, body + layout->body_nr_lines);
	size_t index_size = line_index__size(nr_positions);
	const u8 *entries, *index;

	if (nr * RUBY_LINE_ENTRY_SIZE > MAX_LINE_TABLE_SIZE || index_size > MAX_LINE_TABLE_SIZE)
		return false;
	entries = (u8 *)remote__copy(vm->remote, ruby_vm__word(vm, body + layout->body_lines),
				     nr * RUBY_LINE_ENTRY_SIZE, vm->arena);
	index = (u8 *)remote__copy(vm->remote, ruby_vm__word(vm, body + layout->body_line_index),
				   nr > 1 ? index_size : 0, vm->arena);
	if (!entries || !index)
		return false;
	vec__push(&function->lines, ((struct lang_line){ 0, function->first_line }));
	for (u32 position = 0; position < nr_positions && nr_read < nr; position++) {
		u32 line;

		/* A single entry needs no index. */
		if (nr > 1 && !line_index__has(index, position, nr_read))
			continue;
		line = line_or_none(
			load_u32(entries + (size_t)nr_read++ * RUBY_LINE_ENTRY_SIZE, false));
		if (line && line != vec__last(&function->lines)->line)
			vec__push(&function->lines, ((struct lang_line){ position + 1, line }));
	}
	return nr_read == nr;
}

static const char *ruby_vm__label(const struct ruby_vm *vm, u64 body)
{
	return ruby_vm__string(vm, ruby_vm__word(vm, body + RUBY_BODY_LABEL));
}

/* Puts the class of @method into a label such as "block in each", if the code is in that method. */
static const char *ruby_vm__qualified_label(const struct ruby_vm *vm, u64 body, u64 method)
{
	u64 definition = ruby_vm__word(vm, method + RUBY_METHOD_DEFINITION);
	u64 iseq = ruby_vm__word(vm, body + vm->layout->body_local_iseq);
	const char *label = ruby_vm__label(vm, body), *name, *prefix;

	if (!label || !method || ruby_vm__word(vm, definition + RUBY_DEFINITION_ISEQ) != iseq)
		return label;
	name = ruby_vm__label(vm, ruby_vm__word(vm, iseq + RUBY_ISEQ_BODY));
	prefix = ruby_vm__method_prefix(vm, ruby_vm__word(vm, method + RUBY_METHOD_OWNER));
	if (!name || !prefix)
		return NULL;
	if (!str__ends(label, name))
		return label;
	return arena__printf(vm->arena, "%.*s%s%s", (int)(strlen(label) - strlen(name)), label,
			     prefix, name);
}

/* It is a string, or else an array of the path as it was given and the real one, which may be nil.
 */
static const char *ruby_vm__path(const struct ruby_vm *vm, u64 body)
{
	u64 path = ruby_vm__word(vm, body + RUBY_BODY_PATH);

	return ruby_vm__string(vm, path)				  ?:
		       ruby_vm__string(vm, ruby_vm__element(vm, path, 1)) ?:
		       ruby_vm__string(vm, ruby_vm__element(vm, path, 0));
}

static bool ruby_vm__describe_iseq(const struct ruby_vm *vm, const struct walk_frame *frame,
				   struct lang_function *function)
{
	u64 body = ruby_vm__word(vm, frame->code + RUBY_ISEQ_BODY);
	const char *label = ruby_vm__qualified_label(vm, body, frame->detail);
	s32 first_line = remote__u32(vm->remote, body + RUBY_BODY_FIRST_LINE);

	function->file = ruby_vm__path(vm, body);
	if (!label || !function->file)
		return false;
	/* In 3.1 it is a tagged integer. A whole file starts at 0 or 1, depending on the release.
	 */
	function->first_line =
		max(vm->layout->version == RUBY_3_1 ? first_line >> 1 : first_line, 1);
	function->last_line =
		max(line_or_none(remote__u32(vm->remote, body + vm->layout->body_last_line)),
		    function->first_line);
	function->symbol = arena__printf(vm->arena, RUBY_SYMBOL_PREFIX "%s@%s:%u", label,
					 function->file, function->first_line);
	return ruby_vm__read_lines(vm, body, function);
}

static bool ruby_vm__describe_c_method(const struct ruby_vm *vm, u64 method,
				       struct lang_function *function)
{
	u64 definition = ruby_vm__word(vm, method + RUBY_METHOD_DEFINITION);
	u64 id = ruby_vm__word(vm, definition + RUBY_DEFINITION_ID);
	const char *name = ruby_vm__string(vm, ruby_vm__id_name(vm, id));
	const char *prefix =
		ruby_vm__method_prefix(vm, ruby_vm__word(vm, method + RUBY_METHOD_OWNER));

	if (!name || !prefix)
		return false;
	function->symbol = arena__printf(vm->arena, RUBY_SYMBOL_PREFIX "%s%s", prefix, name);
	return true;
}

bool ruby__describe(const struct interpreter *interpreter, struct remote *remote,
		    const struct walk_frame *frame, struct arena *arena,
		    struct lang_function *function)
{
	const struct ruby_vm vm = ruby_vm__make(interpreter, remote, arena);

	return frame->code ? ruby_vm__describe_iseq(&vm, frame, function) :
			     ruby_vm__describe_c_method(&vm, frame->detail, function);
}
