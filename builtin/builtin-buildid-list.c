// SPDX-License-Identifier: GPL-2.0-only
/* perf buildid-list: the build-ids in a recording, of an ELF file or of the running kernel. */
#include "builtin/analysis.h"
#include "object/buildid-cache.h"
#include "rewrite/keep.h"

static void add_line(struct strpool *printed, const struct build_id *id, const char *path,
		     struct buf *out)
{
	char text[BUILD_ID_TEXT];
	size_t start = out->len, known = printed->strings.nr;

	buf__printf(out, "%-40s ", build_id__format(id, text));
	buf__add_printable(out, path, strlen(path));
	buf__putc(out, '\n');
	if (strpool__intern(printed, out->data + start, out->len - start) < known)
		out->len = start;
}

static void list_recording(const struct session *session, bool with_hits, struct buf *out)
{
	__autofree bool *hits = with_hits ? session__find_hits(session) : NULL;
	struct strpool printed = { 0 };

	for (size_t i = 0; !with_hits && i < session->recording.env.build_ids.nr; i++)
		add_line(&printed, &session->recording.env.build_ids.items[i].id,
			 session->recording.env.build_ids.items[i].path, out);
	/* Mappings can carry ids that the header lacks. */
	for (size_t i = 0; i < session->machine.dsos.nr; i++) {
		const struct dso *dso = session->machine.dsos.items[i];

		if (hits ? hits[i] && dso__can_name(dso) : dso->id.build_id.size)
			add_line(&printed, &dso->id.build_id, dso->id.path, out);
	}
	strpool__exit(&printed);
}

int cmd_buildid_list(int argc, const char **argv)
{
	struct analysis analysis;
	bool with_hits = false, kernel = false;
	const struct option options[] = {
		INPUT_OPTIONS(&analysis),
		OPT_BOOL('H', "with-hits", &with_hits, "list only the files that samples are in"),
		OPT_BOOL('k', "kernel", &kernel, "show the running kernel's build-id"),
		OPT_END(),
	};
	char text[BUILD_ID_TEXT];
	struct buf out = { 0 };
	struct build_id id;
	int ret = 0;

	analysis__init(&analysis);
	analysis.only_one = "buildid-list takes one at a time";
	analysis__parse(&analysis, options, "buildid-list [<options>]", argc, argv);
	if ((kernel || analysis.input) &&
	    !build_id__read(NULL, kernel ? KALLSYMS_NAME : analysis.input, &id))
		buf__printf(&out, "%s\n", build_id__format(&id, text));
	else if (kernel)
		ret = error__set(&analysis.err, -ENODATA,
				 "/sys/kernel/notes: it has no build-id; is sysfs mounted?");
	else if (!(ret = analysis__open(&analysis)))
		list_recording(&analysis.session, with_hits, &out);
	return analysis__exit(&analysis, analysis__print(&analysis, &out) ?: ret);
}
