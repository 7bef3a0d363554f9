// SPDX-License-Identifier: GPL-2.0-only
/* script --per-event-dump: each event's samples in a file of their own. */
#include <limits.h>
#include <unistd.h>

#include "base/str.h"
#include "output/text/script.h"

/* What a file's name needs beside the recording's and the event's, as a temporary file too. */
#define NAME_RESERVE 48

/*
 * "RECORDING.EVENT.dump", to be freed. The event's name comes from the recording, so it is kept
 * from leading to another directory, and from being too long. Names that end up equal get a number.
 */
static char *dump_path(const char *recording, const char *event, struct strpool *taken, u32 evsel)
{
	size_t used = strlen(str__basename(recording)) + NAME_RESERVE;
	__autofree char *name = xstrndup(event, NAME_MAX - min(used, NAME_MAX));
	struct buf path = { 0 };

	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '_';
	buf__printf(&path, "%s.%s", recording, name);
	while (strpool__find(taken, path.data, path.len) != NO_ID)
		buf__printf(&path, ".%u", evsel);
	strpool__intern(taken, path.data, path.len);
	buf__puts(&path, ".dump");
	return buf__str(&path);
}

static int script__write_dump(struct script *script, const char *path, const struct keyed *ranks,
			      size_t nr, struct buf *summary, struct error *err)
{
	struct out_file out;
	int ret = out_file__open_entry(&out, path, 0600, err);
	off_t size;

	if (ret)
		return ret;
	ret = script__print_ranks(script, ranks, nr, out.fd);
	if (ret) {
		out_file__abort(&out);
		return error__set(err, ret, "%s: cannot write: %s; make room for it", path,
				  strerror(-ret));
	}
	size = lseek(out.fd, 0, SEEK_CUR);
	ret = out_file__commit(&out, err);
	if (!ret)
		buf__printf(summary, "[ perf script: Wrote %.3f MB %s (%zu samples) ]\n",
			    (double)size / (1 << 20), path, nr);
	return ret;
}

/* The recording's path without the slashes that a directory's may end in, if it is on a disk. */
static char *dump_prefix(const char *path)
{
	size_t len = strlen(path);
	struct stat st;

	while (len > 1 && path[len - 1] == '/')
		len--;
	if (!strcmp(path, "-") || stat(path, &st) ||
	    !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)) || str__starts(path, "/dev/std") ||
	    str__starts(path, "/dev/fd/") || str__starts(path, "/proc/"))
		return xstrdup("perf.data");
	return xstrndup(path, len);
}

int script__write_dumps(struct script *script, struct buf *summary, struct error *err)
{
	const struct recording *recording = &script->session->recording;
	const struct profile *profile = script->profile;
	__autofree struct keyed *ranks = xcalloc(script->nr_chosen, sizeof(*ranks));
	__autofree char *prefix = dump_prefix(recording->path);
	struct strpool taken = { 0 };
	size_t end = 0;
	int ret = 0;

	for (size_t i = 0; i < script->nr_chosen; i++) {
		const struct profile_sample *sample =
			&profile->samples.items[script->order[i].value];

		ranks[i] = (struct keyed){ profile->contexts.items[sample->context].evsel, i };
	}
	keyed__sort(ranks, script->nr_chosen);
	for (u32 evsel = 0; !ret && evsel < recording->evsels.nr; evsel++) {
		__autofree char *path =
			dump_path(prefix, recording->evsels.items[evsel].name, &taken, evsel);
		size_t first = end;

		while (end < script->nr_chosen && ranks[end].key == evsel)
			end++;
		ret = script__write_dump(script, path, ranks + first, end - first, summary, err);
	}
	strpool__exit(&taken);
	return ret;
}
