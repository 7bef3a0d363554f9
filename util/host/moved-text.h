/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recognises the text of an ELF file that a process has copied into other memory at the same
 * address, usually to have it on huge pages. The kernel shows only that other memory.
 *
 * Memory counts as such a copy if the file is still loaded around it, and it holds the file's bytes
 * or cannot be read. Safe across threads.
 */
#ifndef LIVEPERF_HOST_MOVED_TEXT_H
#define LIVEPERF_HOST_MOVED_TEXT_H

#include "base/arena.h"
#include "host/maps-line.h"

struct text_suspect {
	const struct mmap_record *copy;	    /* the executable memory in question */
	const struct mmap_record *original; /* any mapping that the file has, or had */
	const char *root;		    /* of the process; NULL if it is ours */
	bool is_program;		    /* so that it cannot have been unloaded */
	bool needs_proof;		    /* ->original is only a guess */
};

enum text_verdict {
	TEXT_MOVED,
	TEXT_BLANK,    /* nothing has been written there yet */
	TEXT_OTHER,    /* it is other code */
	TEXT_UNLOADED, /* the file is gone, so that none of its text can turn up again */
};

/*
 * For TEXT_MOVED it appends the parts of the copy to @parts, in the order of their addresses. Those
 * that are text have become mappings of the file. Their paths are borrowed from the suspect.
 */
enum text_verdict moved_text__judge(const struct text_suspect *suspect, mmap_records *parts);

/* Does that for all the @mappings of a running process, in place. New paths are in @arena. */
void moved_text__restore(mmap_records *mappings, struct arena *arena);

#endif
