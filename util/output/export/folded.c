// SPDX-License-Identifier: GPL-2.0-only
/* Folded stacks: "command;caller;callee count" on each line. */
#include "base/markup.h"
#include "output/flamegraph.h"

int flamegraph__write_folded(const struct flame *flame, const struct flamegraph_options *options,
			     int fd)
{
	__autofree u64 *weights = flame__weights(flame, options->event, false, options->periods);
	__autofree size_t *ends = xcalloc(flame->nodes.nr, sizeof(*ends));
	struct buf path = { 0 }, out = { 0 };
	int ret = 0;

	/* In preorder, a node's path is its parent's with one more name. */
	for (u32 node = 0; node < flame->nodes.nr && !ret; node++) {
		u32 parent = flame->nodes.items[node].parent;

		path.len = parent == NO_ID ? 0 : ends[parent];
		if (parent != NO_ID)
			buf__putc(&path, ';');
		for (const char *name = flame__name(flame, node); *name; name++)
			buf__putc(&path, *name == ';' ? ':' : *name);
		ends[node] = path.len;
		if (!weights[node])
			continue;
		buf__add(&out, path.data, path.len);
		buf__printf(&out, " %" PRIu64 "\n", weights[node]);
		buf__spill(&out, fd, &ret);
	}
	if (!ret)
		ret = buf__flush(&out, fd);
	buf__exit(&path);
	buf__exit(&out);
	return ret;
}
