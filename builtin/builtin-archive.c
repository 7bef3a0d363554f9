// SPDX-License-Identifier: GPL-2.0-only
/* perf archive: one file with a recording and all that names its samples. */
#include <signal.h>
#include <stdio.h>

#include "builtin/analysis.h"
#include "rewrite/keep.h"

static int write_archive(struct analysis *analysis, const char *output)
{
	struct archive_totals totals;
	struct rewriter rewriter;
	struct stat st;
	int ret;

	rewriter__init(&rewriter, &analysis->session);
	if (!output)
		output =
			arena__printf(&rewriter.arena, "%s.archive",
				      strcmp(analysis->input, "-") ? analysis->input : "perf.data");
	if (!strcmp(output, "-") || (!stat(output, &st) && !S_ISREG(st.st_mode))) {
		ret = error__set(&analysis->err, -EINVAL,
				 "%s: an archive has to be a regular file; name one with -o",
				 output);
	} else {
		rewriter__add_files(&rewriter, &totals);
		ret = rewriter__write(&rewriter, output, &analysis->err);
		if (!ret && !analysis->quiet)
			fprintf(stderr,
				"Wrote %s with %zu files; read it anywhere with: %s report -i %s\n",
				output, totals.files, builtin__name(), output);
	}
	rewriter__exit(&rewriter);
	return ret;
}

int cmd_archive(int argc, const char **argv)
{
	struct analysis analysis;
	const char *output = NULL;
	const struct option options[] = {
		INPUT_OPTIONS(&analysis),
		OPT_STRING('o', "output", &output, "file",
			   "where to write; <input>.archive by default"),
		OPT_BOOL('q', "quiet", &analysis.quiet, "print nothing but errors"),
		SYMBOL_OPTIONS(&analysis),
		OPT_END(),
	};
	int ret;

	analysis__init(&analysis);
	argc = builtin__parse_options(options, "archive [<options>] [<recording>]", 0, argc, argv);
	analysis.only_one =
		"archive takes one recording at a time, and archives can be read together";
	for (int i = 0; i < argc; i++)
		analysis__add_input(&analysis, argv[i]);
	signal(SIGXFSZ, SIG_IGN);
	ret = analysis__open(&analysis);
	if (!ret)
		ret = write_archive(&analysis, output);
	return analysis__exit(&analysis, ret);
}
