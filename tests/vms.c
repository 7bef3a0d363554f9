// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"
#include "record/vms/pace.h"
#include "runtime/jvm/jvm.h"
#include "runtime/v8/deopts.h"
#include "tests/tests.h"

#define MS    NSEC_PER_MSEC
#define START NSEC_PER_SEC

static bool covers(struct sighting seen, struct vm_times times, u64 sample, bool has_ended)
{
	times.sample = sample;
	return sighting__covers_sample(&seen, &times, has_ended);
}

static void test_sightings(void)
{
	const struct sighting seen = { START, START + 100 * MS };
	struct vm_times times = { .sample = seen.last + 10 * NSEC_PER_SEC };

	times.look = times.sample;
	sighting__note_replaced(&seen, &times);
	CHECK(!vm_times__is_unsettled(&times));
	CHECK(covers(seen, times, seen.first - 300 * MS, false));
	CHECK(!covers(seen, times, seen.first - 900 * MS, false));
	CHECK(covers(seen, (struct vm_times){ .collected = 1 }, seen.first - 900 * MS, false));
	CHECK(!covers(seen, (struct vm_times){ .collected = seen.first }, seen.first - 300 * MS,
		      false));
	CHECK(covers(seen, times, seen.last + 50 * MS, false));
	CHECK(!covers(seen, times, seen.last + 500 * MS, false));
	CHECK(covers(seen, times, seen.last + 500 * MS, true));

	times.look = times.sample = seen.last + 20 * MS;
	sighting__note_replaced(&seen, &times);
	CHECK(vm_times__is_unsettled(&times));
	CHECK(covers(seen, times, seen.first - MS, false));
	CHECK(covers(seen, times, seen.first + 50 * MS, false));
	CHECK(!covers(seen, times, seen.first - 10 * MS, false));
	CHECK(!covers(seen, times, seen.last + 10 * MS, true));
}

/*
 * One address holds a new function every 50 ms, with a collection of 4 ms in between. However late
 * a sample is read, it gets no false name once the first of those changes has been seen.
 */
static void test_late_readings(void)
{
	const u64 life = 50 * MS, pause = 4 * MS;
	struct vm_times times = { .look = START };
	u64 seed = 1, known = 0, nr_named = 0;
	struct sighting seen = { 0 };

	for (u64 time = START; time < START + 100 * NSEC_PER_SEC; time += MS) {
		bool was_unsettled;

		if (time % life >= life - pause)
			continue;
		times.sample = time;
		was_unsettled = vm_times__is_unsettled(&times);
		if (time > times.look)
			times.look = time + test__random(&seed, 80 * MS);
		if (!sighting__is_current(&seen, &times) && times.look / life != known) {
			if (known)
				sighting__note_replaced(&seen, &times);
			known = times.look / life;
			seen = (struct sighting){ 0 };
		}
		sighting__note(&seen, &times, times.look);
		if (was_unsettled && sighting__covers_sample(&seen, &times, false)) {
			CHECK_EQ(known, time / life);
			nr_named++;
		}
	}
	CHECK(nr_named > 1000);
}

static void test_pace(void)
{
	struct pace pace = { 0 };
	int calm = pace__wait_ms(&pace, START);

	pace__quicken(&pace, START);
	CHECK_EQ(pace__wait_ms(&pace, START), calm / 2 + 1);
	pace__hurry(&pace, START);
	CHECK_EQ(pace__wait_ms(&pace, START), 1);
	CHECK(pace__wait_ms(&pace, START + 100 * MS) < calm / 4);
	CHECK_EQ(pace__wait_ms(&pace, START + NSEC_PER_SEC), calm);
}

static void add_jvm_number(struct buf *out, u32 number, u32 excluded)
{
	const u32 last_bytes = 192 - excluded;

	for (int i = 0; i < 4 && number >= last_bytes; i++) {
		number -= last_bytes;
		buf__add(out, &(u8){ 192 + number % 64 }, 1);
		number /= 64;
	}
	buf__add(out, &(u8){ number + excluded }, 1);
}

static void test_jvm_numbers(void)
{
	u64 seed = 2;

	for (int i = 0; i < 2000; i++) {
		struct jvm jvm = { .major = i % 2 ? 21 : 17 };
		u32 number = test__random(&seed, BIT(i % 32) + 1);
		struct buf bytes = { 0 };
		struct cursor cur;

		add_jvm_number(&bytes, number, i % 2);
		cur = cursor__make(bytes.data, bytes.len, false);
		CHECK_EQ(jvm__take_number(&jvm, &cur), number);
		CHECK_EQ(cursor__left(&cur), 0);
		buf__exit(&bytes);
	}
}

static void add_varint(struct buf *out, u64 number)
{
	for (; number >= 128; number >>= 7)
		buf__add(out, &(u8){ number | 128 }, 1);
	buf__add(out, &(u8){ number }, 1);
}

static void test_v8_positions(void)
{
	u64 seed = 3;

	for (u32 major = 11; major <= 14; major++) {
		struct v8_row wanted[200];
		struct buf table = { 0 };
		v8_row_vec rows = { 0 };
		s64 start = -1, packed = 0;

		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
			u64 step = 2 + test__random(&seed, 300);
			struct v8_position at = { (s32)test__random(&seed, 1 << 24),
						  (s32)test__random(&seed, 9) - 1 };
			s64 next = (s64)(at.inlining + 1) << 31 | (s64)(at.offset + 1) << 1;

			add_varint(&table, step << (major == 14 ? 2 : 1) | i % 2);
			add_varint(&table,
				   next >= packed ? 2 * (next - packed) : 2 * (packed - next) - 1);
			start += (s64)step;
			packed = next;
			wanted[i] = (struct v8_row){ start, at };
		}
		v8_rows__decode(&rows, buf__span(&table), major);
		CHECK_EQ(rows.items[v8_rows__find(&rows, 0)].position.offset, -1);
		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
			const struct v8_row *row =
				&rows.items[v8_rows__find(&rows, wanted[i].start + 1)];

			CHECK_EQ(row->position.offset, wanted[i].position.offset);
			CHECK_EQ(row->position.inlining, wanted[i].position.inlining);
		}
		vec__exit(&rows);
		buf__exit(&table);
	}
}

static void test_loop_heads(void)
{
	u8 code[128] = { [30] = 0x66, [31] = 0x90 };
	v8_row_vec rows = { 0 };

	for (s32 i = 0; i < 3; i++)
		v8_rows__add(&rows, (u64)i * 36, (struct v8_position){ i, -1 });
	v8_rows__extend_to_loop_heads(&rows, (struct span){ code, sizeof(code) });
	CHECK_EQ(rows.items[1].start, 32);
	CHECK_EQ(rows.items[2].start, 72);
	vec__exit(&rows);
}

static void test_exits(void)
{
	/* Of exit 2, which is at 0x1234 in the script and in inlined call 5. */
	static const u8 relocations[] = { 0, 0, 0, 2,	 0, 0x53, 0x3c, 0,    0x4f, 0,	  0,
					  0, 5, 0, 0x4b, 0, 0,	  0x12, 0x34, 4,    0x47, 0x10 };
	struct v8_deopts deopts = { .first_exit = 100, .nr_checks = 1 };
	v8_row_vec rows = { 0 };

	vec__push(&deopts.calls, 20);
	vec__push(&deopts.calls, 40);
	CHECK_EQ(v8_deopts__real_return(&deopts, 20), 20);
	CHECK_EQ(v8_deopts__real_return(&deopts, 100), 100);
	CHECK_EQ(v8_deopts__real_return(&deopts, 108), 40);
	CHECK_EQ(v8_deopts__real_return(&deopts, 112), 112);
	v8_deopts__list_calls(&deopts, (struct span){ relocations, sizeof(relocations) }, &rows);
	CHECK_EQ(rows.nr, 3);
	CHECK_EQ(rows.items[1].start, 39);
	CHECK_EQ(rows.items[1].position.offset, 0x1234);
	CHECK_EQ(rows.items[1].position.inlining, 5);
	CHECK_EQ(rows.items[2].position.offset, -1);
	vec__exit(&rows);
	v8_deopts__exit(&deopts);
}

DEFINE_SUITE("Parts of the readers of virtual machines",
	     { "what a sighting covers", test_sightings }, { "late readings", test_late_readings },
	     { "the pace of rounds", test_pace }, { "a JVM's numbers", test_jvm_numbers },
	     { "V8's positions", test_v8_positions }, { "the heads of loops", test_loop_heads },
	     { "V8's exits", test_exits });
