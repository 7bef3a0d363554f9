// SPDX-License-Identifier: GPL-2.0-only
#include "tests/synth.h"

#include <elf.h>
#include <sys/mman.h>
#include <time.h>

#include "base/cursor.h"
#include "base/file.h"

#define ATTR_SIZE 128

void synth__exit(struct synth *synth)
{
	buf__exit(&synth->data);
	buf__exit(&synth->feature_data);
	vec__exit(&synth->features);
	vec__exit(&synth->feature_ends);
}

void synth__u16(struct synth *synth, u16 value)
{
	buf__u16(&synth->data, load_u16(&value, synth->swap));
}

void synth__u32(struct synth *synth, u32 value)
{
	buf__u32(&synth->data, load_u32(&value, synth->swap));
}

void synth__u64(struct synth *synth, u64 value)
{
	buf__u64(&synth->data, load_u64(&value, synth->swap));
}

static void synth__padded(struct synth *synth, const char *text)
{
	buf__puts(&synth->data, text);
	buf__fill(&synth->data, 0, 8 - strlen(text) % 8);
}

void synth__save_raw(struct synth *synth, const char *path)
{
	CHECK(!file__replace(path, 0600, buf__span(&synth->data), NULL));
	synth__exit(synth);
}

void synth__init(struct synth *synth, bool swap)
{
	*synth = (struct synth){
		.swap = swap,
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .sample_period = 1,
			  .sample_type = SYNTH_SAMPLE_TYPE,
			  .sample_id_all = 1,
			  .use_clockid = 1,
			  .clockid = CLOCK_MONOTONIC },
	};
}

void synth__begin(struct synth *synth, u32 type, u16 misc)
{
	synth->open = synth->data.len;
	synth__u32(synth, type);
	synth__u16(synth, misc);
	synth__u16(synth, 0);
	if (type == PERF_RECORD_SAMPLE && synth->nr_events)
		synth__u64(synth, synth->event + 1);
}

void synth__end(struct synth *synth, s32 pid, u64 time)
{
	u32 type = load_u32(synth->data.data + synth->open, synth->swap);
	u16 size;

	if (type != PERF_RECORD_SAMPLE && type < RECORD_USER_TYPE_START &&
	    synth->attr.sample_id_all) {
		synth__u32(synth, pid);
		synth__u32(synth, pid);
		synth__u64(synth, time);
		if (synth->nr_events)
			synth__u64(synth, synth->event + 1);
	}
	size = synth->data.len - synth->open;
	size = load_u16(&size, synth->swap);
	memcpy(synth->data.data + synth->open + 6, &size, sizeof(size));
}

void synth__comm(struct synth *synth, s32 pid, u64 time, const char *comm, bool exec)
{
	synth__begin(synth, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	synth__u32(synth, pid);
	synth__u32(synth, pid);
	synth__padded(synth, comm);
	synth__end(synth, pid, time);
}

void synth__fork(struct synth *synth, s32 pid, u64 time, s32 parent)
{
	synth__begin(synth, PERF_RECORD_FORK, 0);
	for (int i = 0; i < 4; i++)
		synth__u32(synth, i % 2 ? parent : pid);
	synth__u64(synth, time);
	synth__end(synth, parent, time);
}

void synth__mmap(struct synth *synth, s32 pid, u64 time, struct synth_mapping mapping)
{
	synth__begin(synth, mapping.type ?: PERF_RECORD_MMAP2,
		     (mapping.cpumode ?: PERF_RECORD_MISC_USER) | (mapping.build_id ? 1 << 14 : 0));
	synth__u32(synth, pid);
	synth__u32(synth, pid);
	synth__u64(synth, mapping.start);
	synth__u64(synth, mapping.size);
	synth__u64(synth, mapping.pgoff);
	if (mapping.type != PERF_RECORD_MMAP) {
		buf__add(&synth->data, mapping.build_id ? "\24\0\0" : "\0\0\0", 4);
		buf__add(&synth->data, mapping.build_id ?: (char[20]){ 0 }, 20);
		synth__u32(synth, PROT_READ | PROT_EXEC);
		synth__u32(synth, mapping.shared ? MAP_SHARED : MAP_PRIVATE);
	}
	synth__padded(synth, mapping.path);
	synth__end(synth, pid, time);
}

void synth__chain(struct synth *synth, s32 pid, u64 time, u16 cpumode, const u64 *chain, size_t nr)
{
	synth__begin(synth, PERF_RECORD_SAMPLE, cpumode);
	synth__u64(synth, chain[1]);
	synth__u32(synth, pid);
	synth__u32(synth, pid);
	synth__u64(synth, time);
	synth__u64(synth, nr);
	for (size_t i = 0; i < nr; i++)
		synth__u64(synth, chain[i]);
	synth__end(synth, pid, time);
}

void synth__sample(struct synth *synth, s32 pid, u64 time, u64 ip)
{
	bool kernel = (s64)ip < 0;

	synth__chain(synth, pid, time, kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		     (u64[]){ kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER, ip }, 2);
}

void synth__feature(struct synth *synth, u32 bit, const void *data, size_t size)
{
	vec__push(&synth->features, bit);
	buf__add(&synth->feature_data, data, size);
	vec__push(&synth->feature_ends, synth->feature_data.len);
}

static void add_attr(struct synth *file, const struct perf_event_attr *attr)
{
	const unsigned int flags[] = { attr->inherit ? 1 : 0, attr->sample_id_all ? 18 : 0,
				       attr->use_clockid ? 25 : 0 };
	u8 bits[8] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		bits[flags[i] / 8] |=
			!!flags[i]
			<< (file->swap != HOST_BIG_ENDIAN ? 7 - flags[i] % 8 : flags[i] % 8);
	synth__u32(file, attr->type);
	synth__u32(file, ATTR_SIZE);
	synth__u64(file, attr->config);
	synth__u64(file, attr->sample_period);
	synth__u64(file, attr->sample_type);
	synth__u64(file, attr->read_format);
	buf__add(&file->data, bits, sizeof(bits));
	buf__fill(&file->data, 0, 24);
	synth__u64(file, attr->branch_sample_type);
	synth__u64(file, attr->sample_regs_user);
	synth__u32(file, attr->sample_stack_user);
	synth__u32(file, attr->clockid);
	synth__u64(file, attr->sample_regs_intr);
	buf__fill(&file->data, 0, 24);
}

static void synth__add_event_attr(const struct synth *synth, size_t index, struct synth *file)
{
	struct perf_event_attr attr = synth->attr;

	if (synth->nr_events) {
		attr.type = synth->events[index].type;
		attr.config = synth->events[index].config;
	}
	add_attr(file, &attr);
}

void synth__string(struct synth *synth, const char *text)
{
	synth__u32(synth, strlen(text) / 8 * 8 + 8);
	synth__padded(synth, text);
}

void synth__events(struct synth *synth, const struct synth_event *events, size_t nr)
{
	struct synth names = { .swap = synth->swap }, groups = { .swap = synth->swap };
	u32 nr_groups = 0;

	synth->events = events;
	synth->nr_events = nr;
	synth->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	synth__u32(&names, nr);
	synth__u32(&names, ATTR_SIZE);
	for (size_t i = 0; i < nr; i++) {
		synth__add_event_attr(synth, i, &names);
		synth__u32(&names, 1);
		synth__string(&names, events[i].name ?: "");
		synth__u64(&names, i + 1);
		nr_groups += events[i].nr_members > 0;
	}
	synth__u32(&groups, nr_groups);
	for (size_t i = 0; i < nr; i++) {
		if (!events[i].nr_members)
			continue;
		synth__string(&groups, "{anon_group}");
		synth__u32(&groups, i);
		synth__u32(&groups, events[i].nr_members);
	}
	if (events->name)
		synth__feature(synth, FEATURE_EVENT_DESC, names.data.data, names.data.len);
	if (nr_groups)
		synth__feature(synth, FEATURE_GROUP_DESC, groups.data.data, groups.data.len);
	synth__exit(&names);
	synth__exit(&groups);
}

void synth__save(struct synth *synth, const char *path)
{
	const u64 entry = ATTR_SIZE + 16, nr_attrs = max(synth->nr_events, 1);
	const u64 ids = PERF_FILE_HEADER_SIZE + entry * nr_attrs;
	const u64 start = ids + sizeof(u64) * synth->nr_events;
	const u64 header[] = { PERF_MAGIC,
			       PERF_FILE_HEADER_SIZE,
			       entry,
			       PERF_FILE_HEADER_SIZE,
			       entry * nr_attrs,
			       start,
			       synth->data.len,
			       0,
			       0 };
	u64 bits[4] = { 0 }, sections = start + synth->data.len + 16 * synth->features.nr;
	struct synth file = { .swap = synth->swap };

	vec__for_each(bit, &synth->features)
		bits[*bit / 64] |= BIT(*bit % 64);
	for (size_t i = 0; i < ARRAY_SIZE(header) + ARRAY_SIZE(bits); i++)
		synth__u64(&file,
			   i < ARRAY_SIZE(header) ? header[i] : bits[i - ARRAY_SIZE(header)]);
	for (size_t i = 0; i < nr_attrs; i++) {
		synth__add_event_attr(synth, i, &file);
		synth__u64(&file, synth->nr_events ? ids + sizeof(u64) * i : 0);
		synth__u64(&file, synth->nr_events ? sizeof(u64) : 0);
	}
	for (size_t i = 0; i < synth->nr_events; i++)
		synth__u64(&file, i + 1);
	buf__add(&file.data, synth->data.data, synth->data.len);
	for (size_t i = 0; i < synth->features.nr; i++) {
		u64 from = i ? synth->feature_ends.items[i - 1] : 0;

		synth__u64(&file, sections + from);
		synth__u64(&file, synth->feature_ends.items[i] - from);
	}
	buf__add(&file.data, synth->feature_data.data, synth->feature_data.len);
	synth__save_raw(&file, path);
	synth__exit(synth);
}

void dump__init(struct synth *dump, struct dump_header header)
{
	const u32 words[] = { 0x4a695444,
			      header.version ?: 1,
			      40,
			      header.machine ?: EM_X86_64,
			      header.v8 ? 0xdeadbeef : 0,
			      header.pid ?: 1 };

	*dump = (struct synth){ .swap = header.swap };
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		synth__u32(dump, words[i]);
	synth__u64(dump, 0);
	synth__u64(dump, header.flags);
}

void dump__begin(struct synth *dump, u32 type, u64 time)
{
	dump->open = dump->data.len;
	synth__u32(dump, type);
	synth__u32(dump, 0);
	synth__u64(dump, time);
}

void dump__end(struct synth *dump)
{
	u32 size = dump->data.len - dump->open;

	size = load_u32(&size, dump->swap);
	memcpy(dump->data.data + dump->open + 4, &size, sizeof(size));
}

void dump__load(struct synth *dump, u32 pid, u64 time, u64 addr, u32 size, u64 index,
		const char *name)
{
	dump__begin(dump, 0, time);
	synth__u32(dump, pid);
	synth__u32(dump, pid);
	synth__u64(dump, 0);
	synth__u64(dump, addr);
	synth__u64(dump, size);
	synth__u64(dump, index);
	buf__add(&dump->data, name, strlen(name) + 1);
	buf__fill(&dump->data, (char)0x90, size);
	dump__end(dump);
}

static void dump__any_lines(struct synth *dump, u64 addr, u64 first, u32 nr, struct span file,
			    struct span later_file)
{
	dump__begin(dump, 2, 1);
	synth__u64(dump, addr);
	synth__u64(dump, nr);
	for (u32 i = 0; i < nr; i++) {
		synth__u64(dump, first + 16 * i);
		synth__u32(dump, 10 * (i + 1));
		synth__u32(dump, 0);
		buf__add(&dump->data, file.data, file.size);
		buf__putc(&dump->data, 0);
		file = later_file;
	}
	buf__fill(&dump->data, 0, (dump->open - dump->data.len) % 8);
	dump__end(dump);
}

void dump__lines(struct synth *dump, u64 addr, u64 first, u32 nr, const char *file, size_t len)
{
	struct span name = { (const u8 *)file, len };

	dump__any_lines(dump, addr, first, nr, name, name);
}

void dump__short_lines(struct synth *dump, u64 addr, u64 first, u32 nr, const char *file,
		       size_t len)
{
	dump__any_lines(dump, addr, first, nr, (struct span){ (const u8 *)file, len },
			(struct span){ (const u8 *)"\xff", 1 });
}

void synth__check(const char *file, int line, const char *arguments, const char *expected)
{
	char *text = test__output("\"$PERF\" %s 2>said || { cat said >&2; exit 1; }", arguments),
	     *to = text;

	for (char *word = strtok(text, " \t\n"); word; word = strtok(NULL, " \t\n")) {
		size_t len = strlen(word);

		if (to > text)
			*to++ = ' ';
		memmove(to, word, len);
		to += len;
	}
	*to = '\0';
	if (strcmp(text, expected))
		test__fail(file, line, "%s gives '%s', not '%s'", arguments, text, expected);
	free(text);
}

void synth__check_said(const char *file, int line, int lines, const char *text)
{
	struct buf said = { 0 };

	CHECK(!file__read("said", 1 << 20, &said));
	for (size_t i = 0; i < said.len; i++)
		lines -= said.data[i] == '\n';
	if (lines || !strstr(buf__str(&said), text))
		test__fail(file, line, "expected '%s', but it said: %s", text, buf__str(&said));
	buf__exit(&said);
}
