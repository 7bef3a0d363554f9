// SPDX-License-Identifier: GPL-2.0-only
#include "tests/fake-machine.h"

#include <fcntl.h>

#include "base/file.h"

void fake__put(const char *path, const char *text)
{
	__autofree char *dir = xstrndup(path, strrchr(path, '/') - path);

	CHECK_EQ(file__make_dirs(dir, 0700), 0);
	CHECK_EQ(file__replace(path, 0600, (struct span){ (const u8 *)text, strlen(text) }, NULL),
		 0);
}

static int fake_open(struct host *host, const struct perf_event_attr *attr,
		     pid_t pid __maybe_unused, int cpu __maybe_unused, int group_fd __maybe_unused,
		     unsigned long flags __maybe_unused)
{
	int ret = container_of(host, struct fake_machine, host)->refusal(attr) ?:
			  open("/dev/null", O_RDONLY);

	return ret == -1 && errno == EMFILE ? -EMFILE : ret;
}

void fake_machine__init(struct fake_machine *m)
{
	fake__put("proc/sys/kernel/perf_event_paranoid", "2\n");
	fake__put("proc/sys/kernel/perf_event_max_sample_rate", "1000\n");
	*m = (struct fake_machine){
		.host = { .sysfs = "sys", .procfs = "proc", .open_event = fake_open },
		.flags = OPEN_CYCLES_FALLBACK | OPEN_ANY_CLOCK,
	};
	evlist__init(&m->list, &m->host);
	record_options__init(&m->options);
	CHECK_EQ(target__init(&m->target, &m->host, &m->options.target, true, NULL), 0);
	vec__push(&m->target.threads, (struct target_thread){ 1, 1 });
}

void fake_machine__exit(struct fake_machine *m)
{
	evlist__exit(&m->list);
	target__exit(&m->target);
	host__exit(&m->host);
}

void fake_machine__parse(struct fake_machine *m, const char *events)
{
	evlist__exit(&m->list);
	evlist__init(&m->list, &m->host);
	CHECK_EQ(evlist__parse(&m->list, events, NULL), 0);
}

int fake_machine__open(struct fake_machine *m, const char *events,
		       int (*refusal)(const struct perf_event_attr *attr))
{
	fake_machine__parse(m, events);
	m->refusal = refusal;
	errno = 0;
	CHECK_EQ(record_options__settle(&m->options, &m->host, NULL, NULL), 0);
	vec__for_each(event, &m->list.events)
		CHECK_EQ(event__configure(*event, &m->list, &m->options, &m->target, NULL), 0);
	return evlist__open(&m->list, &m->target, m->flags, NULL, &m->err);
}
