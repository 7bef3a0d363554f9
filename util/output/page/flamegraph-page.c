// SPDX-License-Identifier: GPL-2.0-only
/* The page: the files in page/, with the flame as JSON between them. */
#include "base/markup.h"
#include "output/page/page-data.h"
#include "output/page/page-listings.h"

#define PART(path) ".incbin \"util/output/page/" path "\"\n"
#define EMBED(name, parts)                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection"); \
	extern const char name[]

EMBED(page_style, PART("style.css") PART("listings.css"));
EMBED(page_body, PART("body.html"));
/* clang-format off */
EMBED(page_script,
      PART("model/profile.js")
      PART("model/names.js")
      PART("model/marks.js")
      PART("model/rebuild.js")
      PART("model/shapes.js")
      PART("model/sums.js")
      PART("model/boxes.js")
      PART("model/calls.js")
      PART("model/search.js")
      PART("draw/colours.js")
      PART("draw/states.js")
      PART("draw/canvas.js")
      PART("draw/graph.js")
      PART("draw/chart.js")
      PART("draw/timeline.js")
      PART("draw/lanes.js")
      PART("ui/text.js")
      PART("ui/address.js")
      PART("ui/tooltip.js")
      PART("ui/view.js")
      PART("ui/graph-views.js")
      PART("ui/order-view.js")
      PART("ui/table-view.js")
      PART("ui/steps.js")
      PART("ui/panel.js")
      PART("ui/comparison.js")
      PART("ui/finder.js")
      PART("ui/overview.js")
      PART("ui/footer.js")
      PART("ui/keys.js")
      PART("listings.js")
      PART("main.js"));
/* clang-format on */

void flamegraph__add_page(const struct flame *flame, const struct profile *profile,
			  const struct flamegraph_options *options, struct buf *out)
{
	buf__puts(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>");
	buf__add_xml(out, options->title, strlen(options->title));
	buf__printf(
		out,
		"</title>\n<style>\n%s</style>\n%s<script id=\"data\" type=\"application/json\">{",
		page_style, page_body);
	page__add_data(flame, profile, options, out);
	page__add_listings(flame, profile, options, out);
	buf__printf(out, "}</script>\n<script>\n\"use strict\";\n%s</script>\n</html>\n",
		    page_script);
}
