// SPDX-License-Identifier: GPL-2.0-only
#include "format/pieces.h"

#define EVENT_UPDATE_PIECE UINT64_C(0x454345495050504c) /* "LPPPIECE" */
#define MAX_PIECE_BYTES	   (56 << 10)

struct pieced_member {
	struct buf bytes;
	size_t head_size;
	size_t nr_marks; /* that had come by its last piece */
	size_t old_size; /* its size at the last of those */
};

void piece__encode(const struct piece *piece, const struct evsel *evsel, struct buf *out)
{
	struct span rest = piece->bytes;

	do {
		size_t start = record__begin(out, RECORD_EVENT_UPDATE, 0);
		size_t size = min(rest.size, MAX_PIECE_BYTES);

		buf__u64(out, EVENT_UPDATE_PIECE);
		buf__u64(out, evsel->ids.nr ? evsel->ids.items[0] : 0);
		buf__u32(out, piece->kind);
		buf__u32(out, size);
		buf__puts(out, piece->member ?: "");
		buf__putc(out, '\0');
		buf__add(out, rest.data, size);
		record__end(out, start, NULL, NULL);
		rest = (struct span){ size ? rest.data + size : NULL, rest.size - size };
	} while (rest.size);
}

bool piece__decode(const struct record *record, struct piece *piece)
{
	struct cursor cur = record__body(record);
	u32 kind;

	if (record->type != RECORD_EVENT_UPDATE || cursor__u64(&cur) != EVENT_UPDATE_PIECE)
		return false;
	cursor__u64(&cur);
	kind = cursor__u32(&cur);
	piece->bytes.size = cursor__u32(&cur);
	piece->member = cursor__str(&cur);
	piece->bytes.data = cursor__take(&cur, piece->bytes.size);
	piece->kind = kind;
	return !cur.overrun && kind <= PIECE_LATE;
}

void pieces__exit(struct pieces *pieces)
{
	vec__for_each(member, &pieces->members)
		buf__exit(&member->bytes);
	vec__exit(&pieces->members);
	strpool__exit(&pieces->names);
	*pieces = (struct pieces){ 0 };
}

void pieces__add(struct pieces *pieces, const struct piece *piece, struct bundle *bundle)
{
	struct pieced_member *member;
	u32 id;

	pieces->nr_marks += piece->kind == PIECE_MARK;
	if (piece->kind == PIECE_MARK || piece->kind == PIECE_LATE)
		return;
	pieces->nr_added++;
	id = strpool__intern(&pieces->names, piece->member, strlen(piece->member));
	member = id < pieces->members.nr ? &pieces->members.items[id] : vec__add(&pieces->members);
	if (member->nr_marks != pieces->nr_marks)
		member->old_size = member->bytes.len;
	member->nr_marks = pieces->nr_marks;
	if (piece->kind == PIECE_HEAD && member->bytes.len)
		return;
	if (piece->kind == PIECE_HEAD)
		member->head_size = piece->bytes.size;
	buf__add(&member->bytes, piece->bytes.data, piece->bytes.size);
	bundle__set(bundle, piece->member, buf__span(&member->bytes));
	bundle->is_on_heap = true;
}

static struct span pieced_member__part(const struct pieced_member *member, size_t start, size_t end)
{
	if (start >= end)
		return (struct span){ 0 };
	return (struct span){ (const u8 *)member->bytes.data + start, end - start };
}

void pieces__drop_old(struct pieces *pieces, struct bundle *bundle)
{
	struct pieces old = *pieces;

	*pieces = (struct pieces){ .nr_marks = old.nr_marks };
	bundle__exit(bundle);
	*bundle = (struct bundle){ 0 };
	for (u32 id = 0; id < old.members.nr; id++) {
		const struct pieced_member *member = &old.members.items[id];
		const char *name = strpool__str(&old.names, id);
		size_t start = max(member->old_size, member->head_size);

		if (member->nr_marks != old.nr_marks)
			continue;
		pieces__add(pieces,
			    &(struct piece){ PIECE_HEAD, name,
					     pieced_member__part(member, 0, member->head_size) },
			    bundle);
		pieces__add(
			pieces,
			&(struct piece){ PIECE_MORE, name,
					 pieced_member__part(member, start, member->bytes.len) },
			bundle);
	}
	pieces__exit(&old);
}
