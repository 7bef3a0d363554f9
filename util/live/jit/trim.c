// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/trim.h"

#include <fcntl.h>
#include <unistd.h>

#define MIN_GROWTH  (256 << 10)
#define MIN_STRETCH (8 << 10)
#define MAX_STRETCH (1 << 30)
/* Another recorder may be following the file too, and be this far behind. */
#define SPARED_TAIL (1 << 20)

/* Where something that has to stay starts, with its length, or 0 if its own prefix says that. */
typedef VEC(struct keyed) keepers;

static void keepers__add_record(keepers *list, u64 offset)
{
	if (offset)
		vec__push(list, (struct keyed){ offset, 0 });
}

static void keepers__add_code(keepers *list, const struct jit_source *source, const code_vec *codes)
{
	vec__for_each(code, codes) {
		vec__push(list, (struct keyed){ code->record, source->is_dump ? 0 : code->check });
		keepers__add_record(list, code->debug);
		keepers__add_record(list, code->unwind);
	}
}

/* Followers know the file by its first bytes, so the record or the line that has them stays. */
static void keepers__add_head(keepers *list, struct jit_source *source)
{
	struct buf text = { 0 };
	const char *newline;

	if (source->is_dump) {
		keepers__add_record(list, source->header.len);
		return;
	}
	followed_file__read(&source->file, FOLLOWED_END_SIZE, MIN_STRETCH, &text);
	newline = memchr(text.data, '\n', text.len);
	if (newline)
		vec__push(list, (struct keyed){ FOLLOWED_END_SIZE + (newline - text.data) - 1, 1 });
	buf__exit(&text);
}

static void keepers__list(keepers *list, struct jit_source *source)
{
	keepers__add_head(list, source);
	keepers__add_code(list, source, &source->index.settled);
	keepers__add_code(list, source, &source->index.recent);
	vec__for_each(pending, &source->dump.pending_debug)
		keepers__add_record(list, pending->value);
	keepers__add_record(list, source->dump.pending_unwind);
	keepers__add_record(list, source->dump.shared_unwind);
	keyed__sort(list->items, list->nr);
}

/* Empties the file from @start to @end, and then writes @cover at the start. */
static int hollow_out(int fd, u64 start, u64 end, struct span cover)
{
	if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)(start + cover.size),
		      (off_t)(end - start - cover.size)) ||
	    pwrite(fd, cover.data, cover.size, (off_t)start) < 0)
		return error__errno();
	return 0;
}

static int jit_source__skip_stretch(const struct jit_source *source, int fd, u64 start, u64 end)
{
	struct buf cover = { 0 };
	int ret = 0;

	/* The stretch begins at the newline of the line that stays, and ends with another. */
	if (!source->is_dump)
		return hollow_out(fd, start, end - 1, (struct span){ (const u8 *)"\n#", 2 });
	for (u64 size; !ret && start < end; start += size) {
		size = end - start > MAX_STRETCH + MIN_STRETCH ? MAX_STRETCH : end - start;
		cover.len = 0;
		jitdump__encode_skip(&source->dump, size, &cover);
		ret = hollow_out(fd, start, start + size, buf__span(&cover));
	}
	buf__exit(&cover);
	return ret;
}

static int jit_source__skip_stretches(struct jit_source *source, int fd, const keepers *list)
{
	for (size_t i = 1; i < list->nr && list->items[i].key + SPARED_TAIL < source->indexed;
	     i++) {
		const struct keyed *before = &list->items[i - 1];
		u64 end = list->items[i].key, size;
		int ret;

		if (end - before->key < MIN_STRETCH)
			continue;
		size = before->value ?:
				       jit_source__record_size(source, before->key, ANY_JIT_RECORD);
		if (!size || before->key + size < FOLLOWED_END_SIZE ||
		    before->key + size + MIN_STRETCH > end)
			continue;
		source->is_intact = false;
		ret = jit_source__skip_stretch(source, fd, before->key + size, end);
		if (ret)
			return ret;
	}
	return 0;
}

int jit_source__trim(struct jit_source *source)
{
	u64 used = (u64)source->file.st.st_blocks * S_BLKSIZE;
	keepers list = { 0 };
	int fd, ret;

	if (source->indexed < source->trimmed + max(used / 32, MIN_GROWTH) ||
	    source->index.keeps_all || source->is_lost || source->rewritten_round)
		return 0;
	source->trimmed = source->indexed;
	ret = fd = followed_file__open_to_write(&source->file);
	if (fd >= 0) {
		keepers__list(&list, source);
		ret = jit_source__skip_stretches(source, fd, &list);
		close(fd);
	}
	followed_file__rest(&source->file);
	vec__exit(&list);
	return ret;
}
