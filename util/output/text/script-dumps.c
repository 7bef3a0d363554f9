// SPDX-License-Identifier: GPL-2.0-only
/* script --per-event-dump: each event's samples in a file of their own. */
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/str.h"
#include "output/text/script.h"

/* What a file's name needs beside the recording's and the event's, as a temporary file too. */
#define NAME_RESERVE 48
/* A recording with more events than this takes several passes. */
#define MAX_OPEN_DUMPS 512

struct event_dump {
	char *path;
	struct out_file out;
	size_t nr_samples;
};

/* The files of the events from ->first on, which one pass over the samples writes. */
struct dump_group {
	struct script *script;
	u32 first;
	VEC(struct event_dump) dumps;
	VEC(struct keyed) chosen; /* an index in the window, by one in ->dumps */
	struct error *err;
};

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

static int dump_group__write_window(struct dump_group *group, const struct script_pass *pass)
{
	const struct context *contexts = group->script->profile->contexts.items;

	group->chosen.nr = 0;
	for (size_t i = 0; i < pass->iter.window.nr; i++) {
		u32 dump =
			contexts[pass->iter.window.items[i].sample->context].evsel - group->first;

		if (dump < group->dumps.nr)
			vec__push(&group->chosen, (struct keyed){ dump, i });
	}
	keyed__sort(group->chosen.items, group->chosen.nr);
	for (size_t first = 0, end; first < group->chosen.nr; first = end) {
		const struct keyed *chosen = &group->chosen.items[first];
		struct event_dump *dump = &group->dumps.items[chosen->key];
		int ret;

		end = vec__count_at_most(&group->chosen, key, chosen->key);
		dump->nr_samples += end - first;
		ret = script_pass__print_chosen(pass, chosen, end - first, dump->out.fd);
		if (ret)
			return error__set(group->err, ret, "%s: cannot write: %s; make room for it",
					  dump->path, strerror(-ret));
	}
	return 0;
}

static int dump_group__write(struct dump_group *group)
{
	struct script *script = group->script;
	struct event_switch *event_switch = script->options.event_switch;
	bool was_on = event_switch && event_switch->on;
	struct script_pass pass;
	int ret = 0;

	/* Time starts again with each pass. */
	script__forget_source_lines(script);
	if (script->pokes) {
		text_pokes__exit(script->pokes);
		text_pokes__init(script->pokes, &script->session->machine,
				 script->session->first_moment);
	}
	script_pass__init(&pass, script);
	while (!ret && script_pass__next(&pass))
		ret = dump_group__write_window(group, &pass);
	script_pass__exit(&pass);
	if (event_switch)
		event_switch->on = was_on;
	return ret;
}

static int dump_group__commit(struct dump_group *group, struct buf *summary)
{
	vec__for_each(dump, &group->dumps) {
		off_t size = lseek(dump->out.fd, 0, SEEK_CUR);
		int ret = out_file__commit(&dump->out, group->err);

		if (ret)
			return ret;
		buf__printf(summary, "[ perf script: Wrote %.3f MB %s (%zu samples) ]\n",
			    (double)size / (1 << 20), dump->path, dump->nr_samples);
	}
	return 0;
}

static int dump_group__open(struct dump_group *group, size_t nr, const char *prefix,
			    struct strpool *taken)
{
	const struct evsel *evsels = group->script->session->recording.evsels.items;

	for (u32 evsel = group->first; evsel < group->first + nr; evsel++) {
		struct event_dump dump = { .path = dump_path(prefix, evsels[evsel].name, taken,
							     evsel) };
		int ret = out_file__open_entry(&dump.out, dump.path, 0600, group->err);

		if (ret) {
			free(dump.path);
			return ret;
		}
		vec__push(&group->dumps, dump);
	}
	return 0;
}

static void dump_group__exit(struct dump_group *group)
{
	vec__for_each(dump, &group->dumps) {
		out_file__abort(&dump->out);
		free(dump->path);
	}
	vec__exit(&group->dumps);
	vec__exit(&group->chosen);
}

static size_t script__group_size(const struct script *script)
{
	struct rlimit files;

	/* Source lines and patched code depend on the samples before, so each event goes alone. */
	if (script->source || (script->pokes && script->pokes->all.nr) ||
	    getrlimit(RLIMIT_NOFILE, &files))
		return 1;
	return min(files.rlim_cur / 4 + 1, MAX_OPEN_DUMPS);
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
	__autofree char *prefix = dump_prefix(recording->path);
	size_t size = script__group_size(script);
	struct strpool taken = { 0 };
	int ret = 0;

	for (size_t first = 0; !ret && first < recording->evsels.nr; first += size) {
		struct dump_group group = { .script = script, .first = first, .err = err };

		ret = dump_group__open(&group, min(size, recording->evsels.nr - first), prefix,
				       &taken);
		if (!ret)
			ret = dump_group__write(&group);
		if (!ret)
			ret = dump_group__commit(&group, summary);
		dump_group__exit(&group);
	}
	strpool__exit(&taken);
	return ret;
}
