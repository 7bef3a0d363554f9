// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/source.h"

#include "base/clock.h"
#include "format/perf-map.h"

/* A file is read through a window, which grows until a record or line fits. */
#define MIN_WINDOW (256 << 10)
#define MAX_WINDOW (64 << 20)
/* Loads that are this far ahead of the recording are on another clock. */
#define CLOCK_SLACK	  (3600 * NSEC_PER_SEC)
#define DAMAGED_HEAD_SIZE 4096

struct jit_source *jit_source__new(u64 id, bool is_dump, const struct followed_file *file)
{
	struct jit_source *source = xmalloc(sizeof(*source));

	*source = (struct jit_source){
		.id = id, .is_dump = is_dump, .file = *file, .is_intact = true
	};
	return source;
}

static void jit_source__drop_index(struct jit_source *source)
{
	code_index__exit(&source->index);
	jitdump__forget_records(&source->dump);
	u64map__exit(&source->recent_by_number);
	source->indexed = source->trimmed = source->nr_numbered = 0;
}

void jit_source__delete(struct jit_source *source)
{
	if (!source)
		return;
	jit_source__drop_index(source);
	followed_file__exit(&source->file);
	buf__exit(&source->header);
	free(source);
}

/* A map is written anew with all that it had. A dump that is has lost its past. */
static void jit_source__start_over(struct jit_source *source)
{
	jit_source__drop_index(source);
	if (source->is_damaged)
		source->header.len = 0;
	source->is_damaged = false;
	source->is_intact = !source->is_dump;
	source->rewritten_round = source->looked_round = 0;
	source->nr_rewrites++;
}

void jit_source__replace_file(struct jit_source *source, const struct followed_file *file)
{
	followed_file__exit(&source->file);
	source->file = *file;
	source->is_lost = false;
	jit_source__start_over(source);
}

/* Returns how many bytes of @window were whole lines. The last of a file need not be ended. */
static size_t jit_source__index_lines(struct jit_source *source, struct span window, bool is_last)
{
	const u8 *newline = memrchr(window.data, '\n', window.size);
	struct perf_map map = { 0 };

	if (!is_last)
		window.size = newline ? newline + 1 - window.data : 0;
	perf_map__parse(&map, window);
	vec__for_each(entry, &map.entries) {
		u32 size = min(entry->end - entry->start, UINT32_MAX);

		code_index__add(
			&source->index,
			&(struct code){ .start = entry->start,
					.time = source->looked_at,
					.record = source->indexed +
						  ((const u8 *)entry->line - window.data),
					.length = size,
					.size = size,
					.check = entry->name + entry->name_len - entry->line });
	}
	perf_map__exit(&map);
	return window.size;
}

/* Few dumps move code, so functions are looked up by their number only when one does. */
static void jit_source__index_move(struct jit_source *source, const struct jit_load *move)
{
	const code_vec *all = &source->index.recent;
	struct code code;
	u32 found;

	source->has_moves = true;
	code_index__keep_all(&source->index);
	for (; source->nr_numbered < all->nr; source->nr_numbered++)
		*u64map__slot(&source->recent_by_number, all->items[source->nr_numbered].check) =
			source->nr_numbered;
	found = u64map__get(&source->recent_by_number, move->debug);
	if (found == NO_ID)
		return;
	code = all->items[found];
	code.start = move->addr;
	code.time = move->time;
	code.length = code.size = move->size ? min(move->size, code.size) : code.size;
	code.cut = 0;
	if (code.start + code.size > code.start)
		code_index__add(&source->index, &code);
}

static void jit_source__index_load(struct jit_source *source, const struct jit_load *load,
				   const struct jit_clock_state *clock)
{
	const struct jitdump *dump = &source->dump;

	/*
	 * Later code is known to replace earlier code only if the dump has usable times, and both
	 * are of one process.
	 */
	if (!jit_source__is_dated(source, clock) || load->pid != dump->owner)
		code_index__keep_all(&source->index);
	code_index__add(&source->index,
			&(struct code){ .start = load->addr,
					.time = load->time,
					.record = load->record,
					.debug = load->debug,
					.unwind = load->unwind,
					.length = load->size,
					.size = load->size,
					.pid = load->pid,
					.check = jitdump__function(dump, load).index });
}

/* Returns how far from the start of @window the next record is. */
static u64 jit_source__index_records(struct jit_source *source, struct span window,
				     const struct jit_clock_state *clock)
{
	struct jitdump *dump = &source->dump;
	int ret = jitdump__parse_window(dump, window, source->indexed);

	source->is_damaged = ret == -EINVAL;
	if (ret != -ENODATA && !source->header.len)
		buf__add(&source->header, window.data,
			 ret ? min(window.size, DAMAGED_HEAD_SIZE) : dump->header_size);
	vec__for_each(load, &dump->loads) {
		source->progress = max(source->progress, load->time);
		source->is_ahead |= clock->now && load->time > clock->now + CLOCK_SLACK;
		if (load->record != JIT_UNRESOLVED_MOVE)
			jit_source__index_load(source, load, clock);
		else
			jit_source__index_move(source, load);
	}
	dump->loads.nr = 0;
	return ret ? 0 : dump->parsed;
}

/* Indexes the @size bytes at ->indexed, and returns how far from there the next window starts. */
static u64 jit_source__index_window(struct jit_source *source, size_t size, bool is_last,
				    const struct jit_clock_state *clock, struct buf *window)
{
	window->len = 0;
	if (!size || !followed_file__read(&source->file, source->indexed, size, window))
		return 0;
	return source->is_dump ? jit_source__index_records(source, buf__span(window), clock) :
				 jit_source__index_lines(source, buf__span(window), is_last);
}

/* No record or line has a hole in it. Holes are never read, since they cost their maker nothing. */
static void jit_source__index(struct jit_source *source, const struct jit_clock_state *clock,
			      bool is_finished)
{
	u64 size = source->file.st.st_size, hole = 0;
	size_t wanted = MIN_WINDOW;
	struct buf window = { 0 };

	while (source->indexed < size && !source->is_damaged) {
		u64 length, end, used;

		if (source->indexed >= hole)
			hole = followed_file__find_hole(&source->file, source->indexed);
		length = min(hole - source->indexed, wanted);
		end = source->indexed + length;
		used = jit_source__index_window(source, length, is_finished && end == size, clock,
						&window);
		if (!used && window.len < length)
			break;
		if (!used && end == hole) {
			u64 data = followed_file__skip_hole(&source->file, hole);

			if (data >= size || data == hole)
				break;
			used = data - source->indexed;
		} else if (!used && wanted == MAX_WINDOW) {
			/* What is no record even in the largest window is junk. */
			used = wanted / 2;
		}
		source->indexed += used;
		wanted = used ? MIN_WINDOW : wanted * 4;
		code_index__settle(&source->index, clock->began, 2);
	}
	vec__exit(&source->dump.loads);
	source->dump.bytes = (struct span){ 0 };
	buf__exit(&window);
}

/*
 * A file that is begun anew may be that of the next process with this pid. The records that would
 * say so are a round behind, so until then it is left alone.
 */
static bool jit_source__follow_rewrite(struct jit_source *source, const struct stat *st,
				       const struct jit_clock_state *clock, u64 owned_until)
{
	bool has_waited = source->rewritten_round && clock->round > source->rewritten_round + 1;

	source->rewritten_round = source->rewritten_round ?: clock->round;
	source->is_intact = false;
	source->is_lost = timespec__ns(&st->st_mtim) > owned_until;
	if (source->is_lost || !(has_waited || clock->is_last))
		return false;
	followed_file__accept_rewrite(&source->file);
	jit_source__start_over(source);
	return true;
}

void jit_source__update(struct jit_source *source, const struct jit_clock_state *clock,
			u64 owned_until, bool is_finished)
{
	u64 size = source->file.st.st_size, indexed = source->indexed;
	enum file_change change;
	struct stat st;

	if (source->looked_round == clock->round || source->is_lost)
		return;
	change = followed_file__look(&source->file, &st);
	if (source->rewritten_round && change != FILE_GONE)
		change = FILE_REWRITTEN;
	if (change == FILE_REWRITTEN &&
	    jit_source__follow_rewrite(source, &st, clock, owned_until)) {
		size = indexed = 0;
		change = followed_file__look(&source->file, &st);
	}
	source->is_intact &= change == FILE_CONTINUED;
	if (change == FILE_CONTINUED || change == FILE_HOLLOWED) {
		if ((u64)st.st_size != size || is_finished)
			jit_source__index(source, clock, is_finished);
		if ((u64)st.st_size != size || !source->grew_at)
			source->grew_at = clock->now;
		source->looked_at = clock->now;
	}
	if (source->indexed > indexed) {
		source->nr_updates++;
		if (!source->is_dump)
			source->progress = clock->now;
	}
	source->looked_round = clock->round;
	followed_file__rest(&source->file);
}

u64 jit_source__record_size(struct jit_source *source, u64 offset, u32 type)
{
	struct buf prefix = { 0 };
	u64 size;

	followed_file__read(&source->file, offset, JITDUMP_PREFIX_SIZE, &prefix);
	size = jitdump__record_size(&source->dump, buf__span(&prefix), type);
	buf__exit(&prefix);
	return size <= MAX_WINDOW ? size : 0;
}

static bool jit_source__copy_record(struct jit_source *source, u64 offset, u32 type,
				    struct buf *out)
{
	size_t size = jit_source__record_size(source, offset, type);

	return size && followed_file__read(&source->file, offset, size, out) == size;
}

static bool jit_source__copy_load(struct jit_source *source, const struct code *code,
				  struct buf *out)
{
	struct jitdump copy = { .swap = source->dump.swap };
	struct jit_load load = { .addr = code__function_start(code),
				 .time = code->time,
				 .size = code->size,
				 .pid = code->pid };
	struct jit_function function;

	if ((code->debug &&
	     !jit_source__copy_record(source, code->debug, JIT_CODE_DEBUG_INFO, out)) ||
	    (code->unwind &&
	     !jit_source__copy_record(source, code->unwind, JIT_CODE_UNWINDING_INFO, out)))
		return false;
	load.record = out->len;
	if (!jit_source__copy_record(source, code->record, JIT_CODE_LOAD, out))
		return false;
	copy.bytes = buf__span(out);
	function = jitdump__function(&copy, &load);
	if (function.index != code->check)
		return false;
	if (function.addr == load.addr && function.time == load.time)
		return true;
	if (source->has_moves)
		jitdump__encode_move(&source->dump, &function, &load, out);
	return source->has_moves;
}

static bool jit_source__copy_line(struct jit_source *source, const struct code *code,
				  struct buf *out)
{
	size_t start = out->len;
	struct perf_map map = { 0 };
	bool is_same;

	if (followed_file__read(&source->file, code->record, code->check, out) != code->check)
		return false;
	buf__putc(out, '\n');
	perf_map__parse(&map, (struct span){ (const u8 *)out->data + start, out->len - start });
	is_same = map.entries.nr == 1 && map.entries.items->start == code__function_start(code);
	perf_map__exit(&map);
	return is_same;
}

bool jit_source__copy(struct jit_source *source, const struct code *code, struct buf *out)
{
	size_t start = out->len;

	if (source->is_lost || source->rewritten_round)
		return false;
	if (source->is_dump ? jit_source__copy_load(source, code, out) :
			      jit_source__copy_line(source, code, out))
		return true;
	out->len = start;
	return false;
}

/* V8 holds megabytes back, and may have stopped at the end of a record. */
struct jitdump_status jit_source__status(const struct jit_source *source, bool is_running)
{
	u64 size = source->file.st.st_size;

	return (struct jitdump_status){
		.time = source->progress,
		.size = size,
		.lags = source->indexed < size || (is_running && source->dump.is_v8),
	};
}
