// SPDX-License-Identifier: GPL-2.0-only
/* The shortcuts through chains of forks, against the walk through every generation. */
#include <sys/stat.h>

#include "profile/session.h"
#include "tests/synth.h"

#define NR_PROCESSES 600
#define NR_SLOTS     150
#define SLOT_SIZE    0x1000
#define BASE	     0x100000

static u64 random_slot(u64 *seed)
{
	return BASE + test__random(seed, NR_SLOTS) * SLOT_SIZE;
}

static void add_jitdump(struct synth *synth, s32 pid, u64 time, u64 *seed)
{
	__autofree char *path = xasprintf("/jit-%d.dump", pid);
	struct synth dump;

	dump__init(&dump, (struct dump_header){ .pid = pid });
	for (int i = 0; i < 3; i++)
		dump__load(&dump, pid, time + test__random(seed, 100), random_slot(seed), 64, i,
			   "compiled");
	synth__save_raw(&dump, path + 1);
	synth__mmap(synth, pid, time,
		    (struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = path });
}

static void add_perf_map(s32 pid, u64 *seed)
{
	__autofree char *path = xasprintf("tmp/perf-%d.map", pid);
	struct synth map = { 0 };

	buf__printf(&map.data, "%" PRIx64 " 40 listed\n", random_slot(seed));
	synth__save_raw(&map, path);
}

/* Mostly the latest process forks. Any of the latest may map or compile, before or after it has. */
static void write_family(u64 seed)
{
	struct synth synth;
	u64 time = 100;

	synth__init(&synth, false);
	synth__comm(&synth, 1, time, "first", true);
	for (s32 pid = 2; pid <= NR_PROCESSES; pid++, time += 10) {
		s32 parent = pid - 1 - (test__random(&seed, 60) ? 0 : test__random(&seed, pid - 1));
		s32 actor = max(pid - (s32)test__random(&seed, 8), 1);
		u64 deed = test__random(&seed, 8);
		bool may_compile = pid > 80;

		synth__fork(&synth, pid, time + 1, parent);
		if (deed < 3)
			synth__mmap(&synth, actor, time + 2,
				    (struct synth_mapping){
					    .start = random_slot(&seed),
					    .size = (deed + 1) * SLOT_SIZE,
					    .path = deed || !may_compile ? "/file" : "//anon" });
		else if (deed < 5 && may_compile)
			add_jitdump(&synth, actor, time + 2, &seed);
		if (test__random(&seed, 2))
			add_perf_map(pid, &seed);
	}
	/* An ancestor that gets a map late is hidden behind those that never have one. */
	synth__mmap(&synth, 5, time,
		    (struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = "//anon" });
	add_perf_map(5, &seed);
	synth__sample(&synth, 1, time + 200, BASE);
	synth__save(&synth, "perf.data");
}

static void check_same_place(const struct machine *machine, const struct machine *plain, u32 space,
			     u64 addr, struct when when)
{
	struct place quick, slow;

	machine__locate(machine, space, addr, when, &quick);
	machine__locate(plain, space, addr, when, &slow);
	CHECK_EQ(quick.dso, slow.dso);
	CHECK_EQ(quick.offset, slow.offset);
	CHECK(quick.mapping == slow.mapping && quick.jit == slow.jit);
	CHECK(!memcmp(&quick.valid, &slow.valid, sizeof(quick.valid)));
}

static void test_random_families(void)
{
	struct diag diag = { .verbose = -1 };
	const struct session_options options = { .recording.diag = &diag, .symfs = "." };

	CHECK(!mkdir("tmp", 0700));
	for (u64 seed = 0; seed < 3; seed++) {
		struct session session;
		struct machine plain;
		struct error err;

		write_family(seed << 32);
		CHECK(!session__open(&session, "perf.data", &options, &err));
		CHECK(session.machine.lineage.chains.nr > 1 && session.machine.lineage.has_code);
		plain = session.machine;
		plain.lineage = (struct lineage){ 0 };
		for (u32 space = 1; space < plain.spaces.nr; space += 3) {
			const struct when born = plain.spaces.items[space].born;

			for (u64 slot = 0; slot < NR_SLOTS; slot++)
				check_same_place(
					&session.machine, &plain, space, BASE + slot * SLOT_SIZE,
					(struct when){ born.moment + slot % 9, born.time + slot });
		}
		session__close(&session);
	}
	diag__exit(&diag);
}

DEFINE_SUITE("Chains of forks", { "shortcuts find what the walk finds", test_random_families });
