// SPDX-License-Identifier: GPL-2.0-only
#include "record/jit-stand-ins.h"

#include "base/str.h"
#include "format/jit-marker.h"
#include "format/jitdump.h"
#include "format/sideband.h"
#include "record/recorder.h"

/* How a PERF_RECORD_MMAP2 starts, without a build-id. The path follows. */
struct mmap2_head {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, pgoff;
	u32 major, minor;
	u64 inode, generation;
	u32 prot, flags;
};

/* The record at @out keeps its size, since the new path is the shorter. */
static void write_marker(const char *stand_in, u8 *out)
{
	u8 *out_path = out + sizeof(struct mmap2_head);
	struct mmap2_head head;
	char *path;

	memcpy(&head, out, sizeof(head));
	head.header.misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
	head.major = head.minor = head.generation = 0;
	head.inode = strtoull(stand_in + strlen(STAND_IN_PATH), &path, 10);
	memcpy(out, &head, sizeof(head));
	memset(out_path, 0, strlen(stand_in));
	memcpy(out_path, path, str__undeleted_length(path));
}

struct span records__replace_stand_ins(struct span records, struct buf *room)
{
	struct perf_event_header header;
	struct span bytes;

	room->len = 0;
	for (struct span rest = records; records__next(&rest, &header, &bytes);) {
		struct record record = record__at(bytes.data, false);
		struct mmap_record mmap;

		if (header.type != PERF_RECORD_MMAP2 || mmap_record__decode(&record, &mmap) ||
		    !str__starts(mmap.path, STAND_IN_PATH) || !jitdump__is_marker(mmap.path))
			continue;
		if (!room->len)
			buf__add(room, records.data, records.size);
		write_marker(mmap.path, (u8 *)room->data + (bytes.data - records.data));
	}
	return room->len ? buf__span(room) : records;
}
