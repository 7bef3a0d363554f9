// SPDX-License-Identifier: GPL-2.0-only
/* The parts of the agent that need no recording. */
#include <unistd.h>

#include "agent/cgroup-path.h"
#include "agent/sender.h"
#include "base/str.h"
#include "host/process.h"
#include "tests/tests.h"

#define ID	  "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD	  "0a1b2c3d-0000-4000-8000-0123456789ab"
#define POD_SLICE "kubepods-burstable-pod0a1b2c3d_0000_4000_8000_0123456789ab.slice"
#define USER	  "0::/user.slice/user-1000.slice/"

static void test_cgroups(void)
{
	static const struct {
		const char *text, *unit, *container, *pod;
	} cases[] = {
		{ "0::/\n", "", "", "" },
		{ "0::/init.scope\n", "", "", "" },
		{ "0::/system.slice/nginx.service\n", "nginx", "", "" },
		{ "0::/system.slice/systemd-udevd.service/udev\n", "systemd-udevd", "", "" },
		{ "0::/system.slice/system-pg.slice/pg@15\\x2dmain.service\n", "pg@15-main", "",
		  "" },
		{ USER "session-3.scope\n", "", "", "" },
		{ USER "user@1000.service/app.slice/shop.service\n", "shop", "", "" },
		{ USER "user@1000.service/app.slice/vte-spawn-1.scope\n", "", "", "" },
		{ "0::/system.slice/docker-" ID ".scope\n", "", ID, "" },
		{ "0::/../docker-" ID ".scope\n", "", ID, "" },
		{ "0::/machine.slice/libpod-" ID ".scope/container\n", "", ID, "" },
		{ "0::/machine.slice/libpod-conmon-" ID ".scope\n", "", "", "" },
		{ "0::/kubepods.slice/" POD_SLICE "/cri-containerd-" ID ".scope\n", "", ID, POD },
		{ "0::/kubepods/besteffort/pod" POD "/" ID "\n", "", ID, POD },
		{ "0::/system.slice/containerd.service/" POD_SLICE ":cri-containerd:" ID "\n", "",
		  ID, POD },
		{ "0::/lxc.payload.web/system.slice/cron.service\n", "cron", "web", "" },
		{ "0::/machine.slice/machine-db\\x2d1.scope/payload\n", "", "db-1", "" },
		{ "3:cpu:/docker/" ID "\n2:pids:/\n0::/system.slice/containerd.service\n", "", ID,
		  "" },
		{ "3:cpu:/system.slice/b.service\n1:name=systemd:/system.slice/a.service\n0::/\n",
		  "a", "", "" },
		{ "0::/\xff\033.service\n", "\\xff\\x1b", "", "" },
	};
	char name[MAX_LABEL_SIZE + 1];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cgroup_names names;

		cgroup_names__parse(&names, cases[i].text);
		CHECK_STR(names.unit, cases[i].unit);
		CHECK_STR(names.container, cases[i].container);
		CHECK_STR(names.pod, cases[i].pod);
	}
	CHECK(mounts__find_container_name("9 8 8:1 /var/lib/kubelet/pods/" POD
					  "/containers/web-1/5f2e /dev/termination-log rw\n",
					  POD, name));
	CHECK_STR(name, "web-1");
}

static void test_a_process_cannot_fake_its_account(void)
{
	struct process_account account;

	CHECK(process_account__parse(
		&account, "7 (a) S 2 (b) S 5 7 7 0 -1 4194560 0 0 0 0 1 2 3 4 20 0 1 0 9\n"));
	CHECK_STR(account.comm, "a) S 2 (b");
	CHECK_EQ(account.parent, 5);
	CHECK_EQ(account.cpu_ns, 10 * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK)));
	CHECK(!account.is_of_kernel && !account.is_ending);
}

static void test_any_name_becomes_a_label(void)
{
	static const char *const pieces[] = { "a",    "\n",   "\xc3\xa9",     "\xf0\x9f\x94\xa5",
					      "\xc3", "\x80", "\xed\xa0\x80", "\xc0\xaf" };
	u64 seed = 1;

	for (int i = 0; i < 5000; i++) {
		char clean[MAX_LABEL_SIZE + 1];
		struct buf text = { 0 };
		u64 kinds = 1 + test__random(&seed, ARRAY_SIZE(pieces));

		for (u64 n = test__random(&seed, 300); n; n--)
			buf__puts(&text, pieces[test__random(&seed, kinds)]);
		label__clean(buf__str(&text), clean);
		CHECK(text_is_printable(clean, strlen(clean)));
		CHECK(strlen(clean) + 3 >= min(text.len, MAX_LABEL_SIZE));
		buf__exit(&text);
	}
}

static void test_labels_that_a_server_takes_for_one(void)
{
	static const struct label given[] = {
		{ "service", "a" }, { "service_name", "b" }, { "my.zone", "c" }, { "my-zone", "d" }
	};
	label_vec labels = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(given); i++)
		CHECK_EQ(labels__set_users(&labels, given[i], "", NULL), 0);
	CHECK_EQ(labels.nr, 2);
	CHECK_STR(labels__get(&labels, LABEL_SERVICE), "b");
	CHECK_STR(labels__get(&labels, "my.zone"), "d");
	vec__exit(&labels);
}

static void test_waits_double_and_differ(void)
{
	const u64 period = 10 * NSEC_PER_SEC;

	for (unsigned int failures = 1; failures < 100; failures++) {
		u64 usual = NSEC_PER_SEC << min(failures - 1, 6U);

		CHECK_EQ(backoff__wait(period, failures, 0), usual / 2);
		CHECK(backoff__wait(period, failures, UINT32_MAX) > usual * 149 / 100);
		CHECK(backoff__wait(period, failures, UINT32_MAX) < usual * 3 / 2);
	}
}

static void test_damage_to_a_parcel_is_seen(void)
{
	const struct request request = {
		.start = 1, .end = 2, .nr_samples = 3, .name = "a{b=c}", .body = str__span("body")
	};
	request_vec requests = { 0 };
	struct buf parcel = { 0 };
	size_t second;

	parcel__add(&parcel, &request);
	parcel__add(&parcel, &request);
	CHECK_EQ(parcel__decode(buf__span(&parcel), &requests), 0);
	CHECK_EQ(requests.nr, 2);
	CHECK_STR(requests.items[1].name, "a{b=c}");
	CHECK_EQ(requests.items[1].body.size, 4);
	second = requests.items[1].state_offset;
	for (size_t at = 0; at < parcel.len; at++) {
		CHECK(at == second ||
		      parcel__decode((struct span){ (u8 *)parcel.data, at }, &requests));
		parcel.data[at] ^= 0x10;
		CHECK(parcel__decode(buf__span(&parcel), &requests));
		parcel.data[at] ^= 0x10;
	}
	vec__exit(&requests);
	buf__exit(&parcel);
}

#define SPOOL_ROOM 5

/* Takes the oldest period, which has to be the one with the number @expected. */
static void check_next(struct spool *spool, u64 expected)
{
	struct buf data = { 0 };
	u64 id;

	CHECK(spool__next(spool, &id));
	CHECK_EQ(spool__read(spool, id, &data), 0);
	CHECK(data.len == sizeof(expected) && !memcmp(data.data, &expected, data.len));
	spool__remove(spool, id);
	buf__exit(&data);
}

static void test_a_spool_is_a_bounded_queue(void)
{
	u64 seed = 1, oldest = 0, next = 0, dropped = 0;
	struct spool spool;

	CHECK_EQ(spool__open(&spool, "spool", ".otlp", (u64)SPOOL_ROOM * 4096, NULL, NULL), 0);
	for (int step = 0; step < 150; step++) {
		u64 choice = test__random(&seed, 8);

		if (choice < 5) {
			/* The clock goes back and forth. */
			spool__add(&spool, test__random(&seed, 2000000000) * NSEC_PER_SEC,
				   (struct span){ (const u8 *)&next, sizeof(next) });
			dropped += ++next - oldest > SPOOL_ROOM;
			oldest += next - oldest > SPOOL_ROOM;
		} else if (choice < 7 && oldest < next) {
			check_next(&spool, oldest++);
		} else {
			spool__close(&spool);
			CHECK_EQ(spool__open(&spool, "spool", ".otlp", spool.limit, NULL, NULL), 0);
			dropped = 0;
		}
		CHECK_EQ(spool__totals(&spool).waiting, next - oldest);
		CHECK_EQ(spool__totals(&spool).dropped, dropped);
	}
	spool__close(&spool);
}

DEFINE_SUITE("The agent's parts", { "cgroups", test_cgroups },
	     { "a process cannot fake its account", test_a_process_cannot_fake_its_account },
	     { "any name becomes a label", test_any_name_becomes_a_label },
	     { "labels that a server takes for one", test_labels_that_a_server_takes_for_one },
	     { "waits double and differ", test_waits_double_and_differ },
	     { "damage to a parcel is seen", test_damage_to_a_parcel_is_seen },
	     { "a spool is a bounded queue", test_a_spool_is_a_bounded_queue });
