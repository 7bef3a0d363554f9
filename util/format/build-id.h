/* SPDX-License-Identifier: GPL-2.0-only */
/* Build-ids, and the entries that carry them in perf.data. */
#ifndef LIVEPERF_FORMAT_BUILD_ID_H
#define LIVEPERF_FORMAT_BUILD_ID_H

#include "base/buf.h"

#define BUILD_ID_MAX  20
#define BUILD_ID_TEXT (2 * BUILD_ID_MAX + 1)

/* Unused bytes are zero; a size of 0 means that none is known. */
struct build_id {
	u8 data[BUILD_ID_MAX];
	u8 size;
};

/* Sets @id to @data, of which it keeps the first BUILD_ID_MAX bytes. */
void build_id__set(struct build_id *id, const void *data, size_t size);
/* Compares two build-ids. Their sizes may differ, as old recordings pad short ones with zeros. */
bool build_id__equal(const struct build_id *a, const struct build_id *b);
const char *build_id__format(const struct build_id *id, char text[BUILD_ID_TEXT]);
int build_id__parse(const char *text, struct build_id *id);
/* Finds NT_GNU_BUILD_ID among ELF notes. */
bool build_id__from_notes(struct span notes, bool swap, struct build_id *id);

/* One entry of FEATURE_BUILD_ID, which is also a whole RECORD_HEADER_BUILD_ID. */
struct build_id_entry {
	struct build_id id;
	u8 cpumode; /* PERF_RECORD_MISC_KERNEL, _USER, _GUEST_... */
	s32 pid;    /* the machine: -1 for the host */
	const char *path;
};

void build_id_entry__encode(const struct build_id_entry *entry, struct buf *out);
/* Decodes one entry. Its path points into @record. */
int build_id_entry__decode(struct span record, bool swap, struct build_id_entry *entry);

#endif
