// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/listing-text.h"

#include "base/str.h"

void listing_line__add_text(const struct listing_line *line, struct buf *out)
{
	if (line->kind == LINE_SOURCE) {
		buf__printf(out, "%s:%u  %s", line->file ? str__basename(line->file) : "",
			    line->line, line->text + strspn(line->text, " "));
	} else if (line->kind == LINE_STATEMENT) {
		buf__printf(out, "%5u  %s", line->line, line->text);
	} else if (line->kind == LINE_PATCH) {
		buf__printf(out, "    patched: %s", line->text);
	} else {
		buf__printf(out, "  %c %" PRIx64 "  %s", line->is_jump_target ? '>' : ' ',
			    line->address, line->text);
		if (line->target_name)
			buf__printf(out, " <%s>", line->target_name);
	}
}
