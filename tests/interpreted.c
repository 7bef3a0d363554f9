// SPDX-License-Identifier: GPL-2.0-only
/* The parts that put an interpreter's frames into samples, on made-up stacks and memory. */
#include <unistd.h>

#include "base/file.h"
#include "format/jitdump.h"
#include "record/interpreted/splice.h"
#include "runtime/python/code.h"
#include "tests/tests.h"

#define MAX_DEPTH  24
#define STACK_BASE 0x7000
#define FRAME_SIZE 0x100
/* A frame's address is its depth in the true stack, plus one of these. */
#define NATIVE	 0x1000
#define LANGUAGE 0x2000
#define LOOP	 0x3000

static const struct frame_marks marks = { .gap = 1, .unmatched = 2, .unread = 3 };

/* A stack as it was, innermost first, and the two halves that are seen of it. */
struct scene {
	u64_vec truth;
	struct native_frame frames[MAX_DEPTH];
	struct native_stack native;
	struct reading *reading;
};

static void scene__add_native(struct scene *scene, bool is_loop)
{
	size_t nr = scene->native.nr++;

	scene->frames[nr] = (struct native_frame){
		.address = (is_loop ? LOOP : NATIVE) + scene->truth.nr,
		.stack_pointer = STACK_BASE + nr * FRAME_SIZE,
		.is_loop = is_loop,
	};
	if (!is_loop)
		vec__push(&scene->truth, scene->frames[nr].address);
}

static void scene__add_run(struct scene *scene, u64 length, bool has_anchor)
{
	struct reading *reading = scene->reading;

	while (length--) {
		reading->frames[reading->nr++].address = LANGUAGE + scene->truth.nr;
		vec__push(&scene->truth, LANGUAGE + scene->truth.nr);
	}
	reading->frames[reading->nr - 1].anchor =
		has_anchor ? STACK_BASE + scene->native.nr * FRAME_SIZE + 64 : ANCHOR_UNKNOWN;
	scene__add_native(scene, true);
}

static void scene__init(struct scene *scene, u64 *seed)
{
	bool has_anchors = test__random(seed, 2);

	*scene = (struct scene){ .native = { .frames = scene->frames, .is_unwound = true } };
	scene->reading =
		xcalloc(1, sizeof(*scene->reading) + sizeof(struct lang_frame) * 3 * MAX_DEPTH);
	scene->reading->is_whole = true;
	scene->reading->match = MATCH_ALL;
	for (u64 runs = 1 + test__random(seed, 5); runs; runs--) {
		for (u64 nr = test__random(seed, 3); nr; nr--)
			scene__add_native(scene, false);
		scene__add_run(scene, 1 + test__random(seed, 3), has_anchors);
	}
	scene__add_native(scene, false);
}

static void scene__exit(struct scene *scene)
{
	vec__exit(&scene->truth);
	free(scene->reading);
}

static void whole_stacks_are_joined_exactly(void)
{
	for (u64 seed = 0; seed < 20000;) {
		struct scene scene;
		u64_vec out = { 0 };

		scene__init(&scene, &seed);
		CHECK(native_stack__splice(&scene.native, scene.reading, &marks, &out).is_matched);
		CHECK_EQ(out.nr, scene.truth.nr);
		CHECK(!memcmp(out.items, scene.truth.items, out.nr * sizeof(u64)));
		vec__exit(&out);
		scene__exit(&scene);
	}
}

/*
 * Every frame of the language is there, and all frames are in their true order. Without a mark, a
 * native frame is next only to what it was next to.
 */
static void scene__check_no_false_call(const struct scene *scene, const u64_vec *out)
{
	u32 nr_language = 0;
	u64 last = 0;

	for (size_t i = 0; i < out->nr; i++) {
		u64 address = out->items[i], before = i ? out->items[i - 1] : 0;

		if (address < NATIVE)
			continue;
		CHECK(address < LOOP);
		CHECK(!last || address % NATIVE > last % NATIVE);
		if (before >= NATIVE && (before < LANGUAGE || address < LANGUAGE))
			CHECK_EQ(address % NATIVE, before % NATIVE + 1);
		nr_language += address >= LANGUAGE;
		last = address;
	}
	CHECK_EQ(nr_language, scene->reading->nr);
}

static void cut_stacks_make_up_no_call(void)
{
	for (u64 seed = 0; seed < 40000;) {
		struct scene scene;
		u64_vec out = { 0 };

		scene__init(&scene, &seed);
		scene.native.nr = test__random(&seed, scene.native.nr);
		scene.native.is_cut = true;
		native_stack__splice(&scene.native, scene.reading, &marks, &out);
		scene__check_no_false_call(&scene, &out);
		vec__exit(&out);
		scene__exit(&scene);
	}
}

static void a_run_that_the_loop_has_not_entered_is_left_out(void)
{
	for (u64 seed = 0; seed < 20000;) {
		struct scene scene;
		struct reading *reading;
		u64_vec out = { 0 };

		scene__init(&scene, &seed);
		reading = scene.reading;
		if (!scene.frames[0].is_loop &&
		    reading->frames[reading->nr - 1].anchor == ANCHOR_UNKNOWN) {
			memmove(reading->frames + 1, reading->frames,
				reading->nr++ * sizeof(*reading->frames));
			reading->frames[0] =
				(struct lang_frame){ .address = LOOP, .anchor = ANCHOR_UNKNOWN };
			reading->has_new_run = scene.native.is_cut = test__random(&seed, 2);
			native_stack__splice(&scene.native, reading, &marks, &out);
			CHECK_EQ(out.nr, scene.truth.nr);
			CHECK(!memcmp(out.items, scene.truth.items, out.nr * sizeof(u64)));
		}
		vec__exit(&out);
		scene__exit(&scene);
	}
}

static void late_readings_keep_no_frame_that_has_changed(void)
{
	for (u64 seed = 0; seed < 40000;) {
		struct scene scene;
		u64_vec out = { 0 };
		size_t changed;

		scene__init(&scene, &seed);
		changed = 1 + test__random(&seed, scene.native.nr - 1);
		scene.reading->match = MATCH_ABOVE;
		scene.reading->unchanged_from = scene.frames[changed].stack_pointer + 8;
		CHECK(!native_stack__splice(&scene.native, scene.reading, &marks, &out).is_matched);
		scene__check_no_false_call(&scene, &out);
		for (size_t i = 0; i <= changed; i++) {
			vec__for_each(address, &out)
				CHECK(*address != scene.frames[i].address);
		}
		vec__exit(&out);
		scene__exit(&scene);
	}
}

static void frame_dump_names_every_address(void)
{
	struct lang_function function = {
		.symbol = "py::f:/a.py", .file = "/a.py", .first_line = 5, .last_line = 9000
	};
	static const u32 lines[] = { 5, 0, 4100, 4101, 9000, 2, 12000, 6 };
	u64 addresses[ARRAY_SIZE(lines)];
	struct line_window window = { 0 };
	struct frame_space space = { .dso = "[interpreted]" };
	struct jitdump parsed = { 0 };
	struct arena arena = { 0 };
	jit_line_vec rows = { 0 };
	struct frame_dump dump;
	struct file_map map;

	CHECK_EQ(frame_dump__init(&dump, &space, 7), 0);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		addresses[i] = frame_dump__address(&dump, &function, lines[i], &window);
	CHECK_EQ(frame_dump__address(&dump, &function, 5, &(struct line_window){ 0 }),
		 addresses[0]);
	CHECK_EQ(file_map__from_fd(&map, dump.fd), 0);
	CHECK_EQ(jitdump__parse(&parsed, (struct span){ map.data, map.size }, false, NULL), 0);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		const struct jit_load *load = parsed.loads.items;

		while (addresses[i] - load->addr >= load->size)
			CHECK(++load <= vec__last(&parsed.loads));
		CHECK_STR(jitdump__function(&parsed, load).name, function.symbol);
		jitdump__lines(&parsed, load, 0, &arena, &rows);
		CHECK_EQ(rows.items[(addresses[i] - 1 - load->addr) / 2].line, lines[i] ?: 5);
		CHECK_STR(vec__last(&rows)->file, "/a.py");
	}
	vec__exit(&rows);
	arena__exit(&arena);
	jitdump__exit(&parsed);
	file_map__close(&map);
	frame_dump__exit(&dump);
}

static void remote_reads_what_is_there(void)
{
	const size_t size = 1 << 20;
	__autofree u8 *memory = xmalloc(size);
	struct remote *remote = remote__new();
	struct remote_hints hints = { 0 };
	u64 seed = 0;
	u8 got[2000];

	for (int look = 0; look < 50; look++) {
		for (size_t i = 0; i < size; i += sizeof(u64))
			memcpy(memory + i, &(u64){ hash_pair(i, look) }, sizeof(u64));
		remote__look_at(remote, getpid());
		remote__prefetch(remote, &hints);
		for (u64 nr = test__random(&seed, 1500); nr; nr--) {
			size_t length = test__random(&seed, sizeof(got));
			const u8 *at = memory + test__random(&seed, size - length);

			CHECK(remote__read(remote, (uintptr_t)at, got, length));
			CHECK(!memcmp(got, at, length));
		}
		remote__take_hints(remote, &hints);
	}
	CHECK(!remote__read(remote, UINT64_MAX - 3, got, 8));
	CHECK_EQ(remote__u64(remote, 0), 0);
	remote__delete(remote);
}

/* The tables are those of "def f(a):\n  b = a\n\n  return (b,\n    a)", with the def on line 1. */
static void pythons_tables_of_lines(void)
{
	static const struct {
		u32 minor;
		const char *table;
		size_t size;
		u32 offsets[4], lines[4];
	} cases[] = {
		{ 9, "\x00\x01\x04\x02\x02\x01\x02\xff", 8, { 0, 4, 6, 8 }, { 2, 4, 5, 4 } },
		{ 10, "\x04\x01\x02\x02\x02\x01\x04\xff", 8, { 0, 4, 6, 8 }, { 2, 4, 5, 4 } },
		{ 12,
		  "\x80\x00\xd8\x06\x07\x80\x21\xe0\x0a\x0b\xd8\x04\x05\xf0\x03\x01\x0a\x07\xf0\x00\x01\x03\x07",
		  23,
		  { 2, 6, 8, 10 },
		  { 2, 4, 5, 4 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct lang_function function = { .first_line = 1 };

		python__decode_lines(cases[i].minor,
				     (struct span){ (const u8 *)cases[i].table, cases[i].size },
				     &function);
		for (size_t n = 0; n < ARRAY_SIZE(cases[i].offsets); n++)
			CHECK_EQ(lang_function__line(&function, cases[i].offsets[n]),
				 cases[i].lines[n]);
		CHECK_EQ(function.last_line, 5);
		vec__exit(&function.lines);
	}
}

DEFINE_SUITE("Interpreters' frames in made-up stacks",
	     { "whole stacks are joined exactly", whole_stacks_are_joined_exactly },
	     { "cut stacks make up no call", cut_stacks_make_up_no_call },
	     { "a run that the loop has not entered is left out",
	       a_run_that_the_loop_has_not_entered_is_left_out },
	     { "late readings keep no frame that has changed",
	       late_readings_keep_no_frame_that_has_changed },
	     { "a frame dump names every address", frame_dump_names_every_address },
	     { "a remote reads what is there", remote_reads_what_is_there },
	     { "Python's tables of lines", pythons_tables_of_lines });
