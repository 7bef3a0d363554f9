// SPDX-License-Identifier: GPL-2.0-only
#include "record/record-bundle.h"

#include "format/bundle.h"

void recorder__borrow_member(struct recorder *rec, const char *name, struct span data)
{
	static const u8 padding[8];
	struct buf head = { 0 };

	if (!rec->writing || rec->file.pipe)
		return;
	if (!rec->writer.features[FEATURE_BUNDLE].present)
		bundle__encode_header(&head);
	bundle__encode_member_header(&head, name, data.size);
	writer__add_feature(&rec->writer, FEATURE_BUNDLE, buf__span(&head));
	writer__borrow_feature(&rec->writer, FEATURE_BUNDLE, data);
	writer__borrow_feature(&rec->writer, FEATURE_BUNDLE,
			       (struct span){ padding, -data.size % 8 });
	buf__exit(&head);
}

void recorder__add_member(struct recorder *rec, const char *name, struct span data)
{
	if (rec->writing && data.size)
		data.data = arena__memdup(&rec->writer.arena, data.data, data.size);
	recorder__borrow_member(rec, name, data);
}
