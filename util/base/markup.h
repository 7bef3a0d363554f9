/* SPDX-License-Identifier: GPL-2.0-only */
/* Untrusted text inside other languages, where it must stay text. */
#ifndef LIVEPERF_BASE_MARKUP_H
#define LIVEPERF_BASE_MARKUP_H

#include "base/buf.h"

/* Appends @text as a quoted JSON string, which is also safe inside an HTML script element. */
void buf__add_json(struct buf *out, const char *text);
/* Appends @text, escaped for an XML element's content or an attribute's value. */
void buf__add_xml(struct buf *out, const char *text, size_t len);
void buf__add_base64(struct buf *out, struct span data);

/* Writes @out to @fd once it is large, and keeps the first failure in *@ret. */
static inline void buf__spill(struct buf *out, int fd, int *ret)
{
	if (out->len >= 1 << 18) {
		int failed = buf__flush(out, fd);

		if (!*ret)
			*ret = failed;
	}
}

#endif
