// SPDX-License-Identifier: GPL-2.0-only
#include "record/stages/probe.h"

#include "base/str.h"

#define NO_LIBBPF_TEXT \
	"this liveperf was built without libbpf; install libbpf-dev 1.1 or later and build again"

int evlist__parse_with_probes(struct evlist *list, const char *text, str_vec *probes __maybe_unused,
			      struct error *err)
{
	for (char *rest = arena__strdup(&list->arena, text), *item; (item = strsep(&rest, ","));) {
		if (str__ends(item, ".c") || str__ends(item, ".o"))
			return error__set(err, -ENOTSUP, "%s: " NO_LIBBPF_TEXT, item);
	}
	return evlist__parse(list, text, err);
}

int recorder__add_probes(struct recorder *rec __maybe_unused, const str_vec *paths __maybe_unused,
			 const struct probe_options *options __maybe_unused,
			 struct error *err __maybe_unused)
{
	return 0;
}

static int off_cpu_hook__prepare(struct record_hook *hook __maybe_unused,
				 struct recorder *rec __maybe_unused, struct error *err)
{
	return error__set(err, -ENOTSUP, "--off-cpu: " NO_LIBBPF_TEXT);
}

static void off_cpu_hook__destroy(struct record_hook *hook)
{
	free(hook);
}

struct record_hook *off_cpu_hook__new(void)
{
	const struct record_hook hook = { .prepare = off_cpu_hook__prepare,
					  .destroy = off_cpu_hook__destroy };

	return xmemdup(&hook, sizeof(hook));
}
