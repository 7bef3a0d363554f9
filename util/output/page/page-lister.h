/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of page-listings.c share. listings.js has the types of the JSON that they write.
 */
#ifndef LIVEPERF_OUTPUT_PAGE_PAGE_LISTER_H
#define LIVEPERF_OUTPUT_PAGE_PAGE_LISTER_H

#include "output/page/page-sources.h"
#include "view/annotation.h"
#include "view/line-shares.h"

struct page_lister {
	const struct profile *profile;
	struct annotator annotator; /* it reads the source files too */
	struct error no_code;	    /* why it cannot disassemble, if so */
	struct page_sources sources;
	struct strpool notes; /* many functions have the same */
	bool *has_lines; /* by dso: whether any of its frames has one; NULL until it is needed */
	size_t nr_instructions; /* of the event in hand */
	struct arena arena;
};

/* Returns the number by which a listing refers to @note. */
static inline u32 page_lister__note(struct page_lister *lister, const char *note)
{
	return strpool__intern(&lister->notes, note, strlen(note));
}

/*
 * Appends the first members of a function's listing, from its @nr @lines and the @total that they
 * are shares of. It is in page-lines.c.
 */
void page_lister__add_lines(struct page_lister *lister, const struct line_shares *shares,
			    const struct line_share *lines, size_t nr, u64 total, struct buf *out);
/*
 * Appends the others, for a @function of the profile whose instructions have @share percent of
 * @event. It is in page-code.c.
 */
void page_lister__add_code(struct page_lister *lister, u32 function, u32 event, double share,
			   struct buf *out);

#endif
