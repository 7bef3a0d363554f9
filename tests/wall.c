// SPDX-License-Identifier: GPL-2.0-only
/* The arithmetic of --wall, on made-up threads whose truth is known. */
#include <math.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "host/look.h"
#include "record/open-waits.h"
#include "record/wall/ledger.h"
#include "tests/tests.h"
#include "unwind/frame-size.h"

#define US	  NSEC_PER_USEC
#define PERIOD	  (5000 * US)
#define NR_PLACES 5
#define NOWHERE	  NR_PLACES

/* A thread that the recorder watches. It runs at place 0, and waits at the others. */
struct simulation {
	u64 seed, now, next_look, last_look, next_settlement, until_sample;
	struct ledger ledger;
	struct settlement settlement;
	u64 truth[NR_PLACES], charged[NR_PLACES + 1], by_activity[ACTIVITY_BLOCKED + 1];
	u64 nr_charges;
};

static void simulation__charge(void *ctx, const struct glimpse *glimpse, enum activity activity,
			       u64 time, u64 length)
{
	struct simulation *sim = ctx;

	CHECK(length && time <= sim->now);
	sim->charged[glimpse ? glimpse->ip : NOWHERE] += length;
	sim->by_activity[activity] += length;
	sim->nr_charges++;
}

static void simulation__init(struct simulation *sim, u64 seed)
{
	*sim = (struct simulation){ .seed = seed << 32,
				    .now = NSEC_PER_SEC,
				    .until_sample = PERIOD };
	sim->next_look = sim->last_look = sim->now;
	sim->settlement = (struct settlement){ .period = PERIOD,
					       .sees_kernel = true,
					       .patience = 10 * PERIOD,
					       .longest_piece = 5 * NSEC_PER_SEC,
					       .charge = simulation__charge,
					       .ctx = sim };
	ledger__init(&sim->ledger, sim->now, true);
	ledger__switch_in(&sim->ledger, sim->now, 0);
}

static void simulation__settle(struct simulation *sim, bool is_final)
{
	sim->settlement.time = sim->now;
	sim->settlement.is_final = is_final;
	ledger__settle(&sim->ledger, &sim->settlement);
	sim->next_settlement = sim->now + 20 * PERIOD;
}

static void glimpse__place(struct glimpse *glimpse, u64 place)
{
	glimpse->ip = place;
	glimpse->has_stack = true;
}

/* Lets time pass, in which the recorder does its rounds. NOWHERE is a place that it cannot see. */
static void simulation__pass(struct simulation *sim, u64 place, u64 length)
{
	u64 end = sim->now + length;

	while (sim->next_look < end) {
		sim->now = sim->next_look;
		if (place != NOWHERE && ledger__wants_look(&sim->ledger))
			glimpse__place(
				ledger__add_look(&sim->ledger, sim->now, sim->now - sim->last_look),
				place);
		if (sim->now >= sim->next_settlement)
			simulation__settle(sim, false);
		sim->last_look = sim->now;
		sim->next_look += PERIOD / 2 + test__random(&sim->seed, PERIOD);
	}
	sim->now = end;
}

static void simulation__run(struct simulation *sim, u64 length)
{
	sim->truth[0] += length;
	for (; length >= sim->until_sample; sim->until_sample = PERIOD) {
		length -= sim->until_sample;
		simulation__pass(sim, 0, sim->until_sample);
		glimpse__place(ledger__add_sample(&sim->ledger, sim->now), 0);
	}
	sim->until_sample -= length;
	simulation__pass(sim, 0, length);
}

static void simulation__wait(struct simulation *sim, u64 place, u64 length, u64 delay)
{
	sim->truth[place] += length + delay;
	ledger__switch_out(&sim->ledger, sim->now, false);
	simulation__pass(sim, place, length);
	simulation__pass(sim, NOWHERE, delay);
	ledger__switch_in(&sim->ledger, sim->now, 0);
	ledger__note_delay(&sim->ledger, sim->ledger.delay + delay);
}

static u64 sum(const u64 *values, size_t nr)
{
	u64 total = 0;

	while (nr--)
		total += values[nr];
	return total;
}

static void test_waits_of_every_length_get_their_share(void)
{
	static const u64 lengths[NR_PLACES] = { 0, 20 * US, 300 * US, 4000 * US, 60000 * US };

	for (u64 seed = 1; seed <= 10; seed++) {
		struct simulation sim;
		double all;

		simulation__init(&sim, seed);
		while (sim.now < 11 * NSEC_PER_SEC) {
			u64 place = 1 + test__random(&sim.seed, NR_PLACES - 1);

			for (u64 i = 0; i < 30000 * US / lengths[place] + 1; i++) {
				simulation__run(&sim,
						1 + test__random(&sim.seed, lengths[place] / 2));
				simulation__wait(&sim, place,
						 lengths[place] / 2 +
							 test__random(&sim.seed, lengths[place]),
						 0);
			}
		}
		simulation__settle(&sim, true);
		all = (double)sum(sim.truth, NR_PLACES);
		CHECK_EQ(sum(sim.charged, NR_PLACES + 1), all);
		CHECK_EQ(sim.by_activity[ACTIVITY_RUNNING], sim.truth[0]);
		for (size_t place = 0; place < NR_PLACES; place++)
			CHECK(fabs((double)sim.charged[place] - (double)sim.truth[place]) <
			      all / 100);
		CHECK(sim.nr_charges < 10 * NSEC_PER_SEC / PERIOD * 2);
		ledger__exit(&sim.ledger);
	}
}

/* Records are lost, looks come at any time, and the kernel's count says anything. */
static void test_every_nanosecond_is_charged_once(void)
{
	for (u64 seed = 1; seed <= 300; seed++) {
		struct simulation sim;
		u64 *dice = &sim.seed;

		simulation__init(&sim, seed);
		sim.settlement.sees_kernel = seed % 2;
		for (int i = 0; i < 300; i++) {
			u64 step = test__random(dice, 8);

			sim.now += test__random(dice, BIT(test__random(dice, 31)));
			if (step < 2)
				ledger__switch_out(&sim.ledger, sim.now, step);
			else if (step == 2)
				ledger__switch_in(&sim.ledger, sim.now, test__random(dice, 100));
			else if (step == 3)
				ledger__add_sample(&sim.ledger, sim.now);
			else if (step == 4)
				ledger__add_look(&sim.ledger, sim.now,
						 test__random(dice, 2 * PERIOD));
			else if (step == 5)
				ledger__note_delay(&sim.ledger, test__random(dice, sim.now));
			else if (step == 6)
				ledger__end_doubt(&sim.ledger, sim.now, test__random(dice, 2));
			else
				simulation__settle(&sim, !test__random(dice, 5));
		}
		simulation__settle(&sim, true);
		CHECK_EQ(sum(sim.charged, NR_PLACES + 1), sim.now - NSEC_PER_SEC);
		ledger__exit(&sim.ledger);
	}
}

static void test_time_after_a_waking_is_runnable(void)
{
	struct simulation sim;

	simulation__init(&sim, 1);
	for (int i = 0; i < 1000; i++) {
		simulation__run(&sim, 100 * US);
		simulation__wait(&sim, 1, 2000 * US, 1000 * US);
	}
	simulation__settle(&sim, true);
	CHECK(llabs((s64)(sim.by_activity[ACTIVITY_RUNNABLE] - NSEC_PER_SEC)) <
	      5 * (s64)NSEC_PER_MSEC);
	CHECK(sim.charged[1] > sim.truth[1] / 100 * 99);
	ledger__exit(&sim.ledger);
}

static void test_an_hour_of_sleep_takes_few_samples(void)
{
	struct simulation sim;

	simulation__init(&sim, 1);
	simulation__wait(&sim, 1, 3600 * NSEC_PER_SEC, 0);
	simulation__settle(&sim, true);
	CHECK_EQ(sim.charged[1], 3600 * NSEC_PER_SEC);
	CHECK(sim.nr_charges > 690 && sim.nr_charges < 740);
	ledger__exit(&sim.ledger);
}

static void test_what_proc_says(void)
{
	struct span
		text = { (const u8
				  *)"[<0>] a+0x1/0x2 [nfs]\n[<0>] 0xff\n[<0>] b.isra.0+0x3/0x4\n[<0>] cut+",
			 0 },
		name;
	struct look look = { 0 };

	CHECK_EQ(
		look__parse_syscall(&look, "202 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffc00001000 0x401000\n"),
		LOOK_BLOCKED);
	CHECK(look.syscall == 202 && look.sp == 0x7ffc00001000 && look.pc == 0x401000 &&
	      !look.is_32bit);
	CHECK_EQ(look__parse_syscall(&look, "-1 0xffa01000 0x8048000\n"), LOOK_BLOCKED);
	CHECK(look.syscall == NO_SYSCALL && look.pc == 0x8048000 && look.is_32bit);
	CHECK_EQ(look__parse_syscall(&look, "running\n"), LOOK_RUNS);
	CHECK_EQ(look__parse_syscall(&look, ""), LOOK_FORBIDDEN);
	CHECK_EQ(look__parse_syscall(&look, "202 0x1 0x2\n"), LOOK_FORBIDDEN);

	text.size = strlen((const char *)text.data);
	CHECK(kernel_stack__next(&text, &name) && name.size == 1 && *name.data == 'a');
	CHECK(kernel_stack__next(&text, &name) && name.size == strlen("b.isra.0"));
	CHECK(!kernel_stack__next(&text, &name));
}

static void test_short_wait_takes_its_state_from_another(void)
{
	const struct clues here = { .place = 3 }, sampled_here = { .cause = 5, .place = 3 };
	struct look look = { .syscall = SYS_fdatasync, .pc = 1, .is_32bit = sizeof(long) == 4 };
	struct reasons reasons = { 0 };
	u64_vec chain = { 0 };

	CHECK_EQ(reasons__find(&reasons, sampled_here), NO_ID);
	CHECK_EQ(reasons__add(&reasons, &look, here), NO_ID);
	look.state = 'D';
	reasons__add(&reasons, &look, here);
	look.state = 0;
	CHECK_EQ(reasons__add(&reasons, &look, here), NO_ID);
	CHECK_EQ(reasons__unfold(&reasons, reasons__find(&reasons, sampled_here), &chain),
		 STATE_IO);
	CHECK(chain.nr == 1 && *chain.items == reasons__mark(&reasons, "[io: fdatasync]"));
	reasons__exit(&reasons);
	vec__exit(&chain);
}

#define PROLOGUE   "\xf3\x0f\x1e\xfa\x55\x48\x89\xe5"
#define CALL	   "\xe8\x01\x01\x01\x01"
#define PROBE_LOOP "\x48\x81\xec\x00\x10\x00\x00\x48\x83\x0c\x24\x00\x4c\x39\xdc\x75\xef"
/* At the last byte of @before, which @after follows. */
#define DISTANCE(before, after)                                                      \
	x86_function__frame_distance(                                                \
		(struct span){ (const u8 *)before after, sizeof(before after) - 1 }, \
		sizeof(before) - 2)

static void test_frame_sizes(void)
{
	CHECK_EQ(DISTANCE(PROLOGUE CALL, "\x5d\xc3"), 0);
	/* push %r15; push %rbx; sub $0x1010,%rsp; and an epilogue by lea */
	CHECK_EQ(DISTANCE(PROLOGUE "\x41\x57\x53\x48\x81\xec\x10\x10\x00\x00" CALL,
			  "\x48\x8d\x65\xf0\x5b\xc3"),
		 0x1020);
	/* add $-128,%rsp; a branch; an early way out; and then two arguments */
	CHECK_EQ(DISTANCE(PROLOGUE
			  "\x48\x83\xc4\x80\x74\x06\x48\x83\xec\x80\x5d\xc3\x6a\x01\x50" CALL,
			  "\xc9\xc3"),
		 128 + 16);
	/* sub %rax,%rsp further on, and and $-32,%rsp */
	CHECK_EQ(DISTANCE(PROLOGUE "\x53" CALL, "\x48\x29\xc4\xeb\xf6"), UNKNOWN_DISTANCE);
	CHECK_EQ(DISTANCE(PROLOGUE "\x48\x83\xe4\xe0" CALL, "\xc9\xc3"), UNKNOWN_DISTANCE);
	/* the loops by which gcc and clang touch each page of 64 KiB, and then sub $16,%rsp */
	CHECK_EQ(DISTANCE(PROLOGUE "\x4c\x8d\x9c\x24\x00\x00\xff\xff" PROBE_LOOP
				   "\x48\x83\xec\x10" CALL,
			  "\xc9\xc3"),
		 0x10010);
	CHECK_EQ(DISTANCE(PROLOGUE "\x49\x89\xe3\x49\x81\xeb\x00\x00\x01\x00" PROBE_LOOP CALL,
			  "\xc9\xc3"),
		 0x10000);
	CHECK_EQ(DISTANCE(PROLOGUE PROBE_LOOP CALL, "\xc9\xc3"), UNKNOWN_DISTANCE);
	/* a jump over two arguments and a call that never returns */
	CHECK_EQ(DISTANCE(PROLOGUE "\x74\x07\x50\x50" CALL CALL, "\x5d\xc3"), 0);
	/* the cold part of a function */
	CHECK_EQ(DISTANCE(CALL, "\x0f\x0b"), UNKNOWN_DISTANCE);
}

static void add_length(void *ctx, struct span sample __maybe_unused,
		       const struct off_cpu_wait *wait)
{
	vec__push((u64_vec *)ctx, wait->end - wait->start);
}

static bool always(void *ctx __maybe_unused, const struct off_cpu_wait *wait __maybe_unused)
{
	return true;
}

static void test_off_cpu_wait_is_split_between_slices(void)
{
	u64_vec lengths = { 0 };
	struct open_waits waits = { .complete = add_length, .goes_on = always, .ctx = &lengths };

	open_waits__add_sample(&waits, &(struct off_cpu_wait){ 7, 100, 0 },
			       (struct span){ (const u8 *)"x", 1 });
	open_waits__split(&waits, 150);
	open_waits__split(&waits, 170);
	open_waits__add_end(&waits, &(struct off_cpu_wait){ 7, 100, 200 });
	CHECK(lengths.nr == 3 && lengths.items[0] == 50 && lengths.items[1] == 20 &&
	      lengths.items[2] == 30);
	open_waits__exit(&waits);
	vec__exit(&lengths);
}

DEFINE_SUITE("The account of a thread's time",
	     { "waits of every length get their share",
	       test_waits_of_every_length_get_their_share },
	     { "every nanosecond is charged once", test_every_nanosecond_is_charged_once },
	     { "the time after a waking is runnable", test_time_after_a_waking_is_runnable },
	     { "an hour of sleep takes few samples", test_an_hour_of_sleep_takes_few_samples },
	     { "what /proc says of a thread", test_what_proc_says },
	     { "a short wait takes its state from another",
	       test_short_wait_takes_its_state_from_another },
	     { "the sizes of frames", test_frame_sizes },
	     { "a wait of --off-cpu is split between slices",
	       test_off_cpu_wait_is_split_between_slices });
