// SPDX-License-Identifier: GPL-2.0-only
/* The parts of the live pipeline, each given random input and compared with a naive model. */
#include "live/live.h"
#include "base/timeline.h"
#include "tests/synth.h"

#define NR_SEEDS 50

static void test_map_removal(void)
{
	for (u64 seed = 0, nr_keys = 1; nr_keys < 300; nr_keys += nr_keys / 2 + 1) {
		__autofree u32 *model = xcalloc(nr_keys, sizeof(*model));
		struct u64map map = { 0 };

		for (u32 step = 1; step < 2000; step++) {
			u64 key = test__random(&seed, nr_keys);
			size_t nr = 0;

			model[key] = test__random(&seed, 3) ? step : 0;
			if (model[key])
				*u64map__slot(&map, key) = step;
			else
				u64map__remove(&map, key);
			for (key = 0; key < nr_keys; nr += !!model[key++])
				CHECK_EQ(u64map__get(&map, key), model[key] ?: NO_ID);
			CHECK_EQ(map.nr, nr);
		}
		u64map__exit(&map);
	}
}

static void test_uncovered_ranges(void)
{
	for (u64 seed = 0, nr = 0; nr < 200; nr++) {
		struct timeline timeline = { 0 };
		__autofree bool *shows = NULL;
		bool covered[300] = { 0 };

		for (size_t i = 0; i < nr; i++) {
			u64 start = test__random(&seed, 200);

			timeline__add(&timeline, start,
				      start + test__random(&seed, i % 9 ? 9 : 99));
		}
		shows = timeline__find_uncovered(&timeline);
		for (size_t i = nr; i--;) {
			const struct range *range = &timeline.ranges.items[i];
			size_t size = range->end - range->start;

			CHECK_EQ(shows[i], !!memchr(covered + range->start, false, size));
			memset(covered + range->start, true, size);
		}
		timeline__exit(&timeline);
	}
}

static void layout__init(struct recording *layout, const struct synth *synth, struct diag *diag)
{
	recording__init(layout, "the test", &(struct recording_options){ .diag = diag });
	CHECK(!recording__add_evsel(layout, &(struct evsel){ .attr = synth->attr }, NULL));
}

#define NR_RINGS 4

/* Each record has its number, in the order of arrival, for its pid. */
struct arrival {
	u64 time;
	bool is_sideband, was_released;
};

struct sorter {
	struct recording layout;
	VEC(struct arrival) arrivals;
	u64 limit;
	struct keyed latest, latest_sideband; /* of those released: a number by its time */
};

static bool keyed__is_after(struct keyed a, struct keyed b)
{
	return a.key > b.key || (a.key == b.key && a.value >= b.value);
}

static void sorter__check(void *ctx, struct span records)
{
	struct sorter *sorter = ctx;
	struct record record;
	struct sample sample;

	while (records__next(&records, &record)) {
		struct arrival *arrival;
		struct keyed place;

		CHECK(recording__decode(&sorter->layout, &record, &sample));
		arrival = &sorter->arrivals.items[sample.pid];
		place = (struct keyed){ arrival->time, sample.pid };
		CHECK(!arrival->was_released && arrival->time <= sorter->limit);
		arrival->was_released = true;
		CHECK(keyed__is_after(place, arrival->is_sideband ? sorter->latest :
								    sorter->latest_sideband));
		if (arrival->is_sideband)
			sorter->latest_sideband = place;
		if (keyed__is_after(place, sorter->latest))
			sorter->latest = place;
	}
}

/* A ring's records are nearly in order, often have equal times, and are all after the limit. */
static void sorter__fill_ring(struct sorter *sorter, struct synth *ring, u64 *seed)
{
	u64 time = sorter->limit + 1;

	synth__init(ring, false);
	for (u64 nr = test__random(seed, 30); nr; nr--) {
		struct arrival arrival = { .is_sideband = !test__random(seed, 5) };

		time += test__random(seed, 3);
		arrival.time = time + (test__random(seed, 10) ? 0 : 5);
		if (arrival.is_sideband)
			synth__comm(ring, sorter->arrivals.nr, arrival.time, "name", false);
		else
			synth__sample(ring, sorter->arrivals.nr, arrival.time, 1);
		vec__push(&sorter->arrivals, arrival);
	}
}

static void sort_rounds(u64 *seed)
{
	struct synth rings[NR_RINGS];
	struct sorter sorter = { 0 };
	struct rounds rounds = { 0 };

	synth__init(rings, false);
	layout__init(&sorter.layout, rings, NULL);
	for (int left = 20; left--;) {
		for (int i = 0; i < NR_RINGS; i++) {
			sorter__fill_ring(&sorter, &rings[i], seed);
			rounds__add(&rounds, &sorter.layout, buf__span(&rings[i].data));
		}
		sorter.limit = left ? sorter.limit + test__random(seed, 30) : UINT64_MAX;
		rounds__release(&rounds, &sorter.layout, sorter.limit, sorter__check, &sorter);
		for (int i = 0; i < NR_RINGS; i++)
			synth__exit(&rings[i]);
		vec__for_each(arrival, &sorter.arrivals)
			CHECK_EQ(arrival->was_released, arrival->time <= sorter.limit);
	}
	rounds__exit(&rounds);
	recording__close(&sorter.layout);
	vec__exit(&sorter.arrivals);
}

static void test_rounds(void)
{
	u64 seed = 0;

	for (int i = 0; i < NR_SEEDS; i++)
		sort_rounds(&seed);
}

#define FIRST_PID 4200000 /* above any real one */
#define NR_PIDS	  8
#define PAGE	  0x1000
#define NR_PAGES  48

static void add_exit(struct synth *records, s32 pid, u64 time)
{
	synth__begin(records, PERF_RECORD_EXIT, 0);
	for (int i = 0; i < 4; i++)
		synth__u32(records, pid);
	synth__u64(records, time);
	synth__end(records, pid, time);
}

/* Adds one thing that a process does. The first process never ends, and is everyone's ancestor. */
static void add_deed(struct synth *records, bool runs[NR_PIDS], u64 time, u64 *seed)
{
	__autofree char *name = xasprintf("/nowhere/%" PRIu64, time);
	u64 who = test__random(seed, NR_PIDS), parent = test__random(seed, NR_PIDS);
	u64 deed = test__random(seed, 200), start = PAGE * (1 + test__random(seed, NR_PAGES));
	s32 pid = FIRST_PID + who;

	if (!runs[who]) {
		synth__fork(records, pid, time, FIRST_PID + (runs[parent] ? parent : 0));
		runs[who] = true;
	} else if (deed < 3 && who) {
		add_exit(records, pid, time);
		runs[who] = false;
	} else if (deed < 10) {
		synth__comm(records, pid, time, name, deed == 9);
	} else {
		synth__mmap(records, pid, time,
			    (struct synth_mapping){ .start = start,
						    .size = PAGE * (1 + deed % 7),
						    .pgoff = PAGE * deed,
						    .path = name });
	}
}

/* Returns all that a machine which has seen @records says of the processes that run, to be freed.
 */
static char *ask_machine(const struct recording *layout, struct span records,
			 const bool runs[NR_PIDS])
{
	struct when now = { UINT32_MAX, UINT64_MAX };
	struct validity valid = ALWAYS;
	struct buf text = { 0 };
	struct session session;
	const struct machine *machine = &session.machine;

	CHECK(!session__open_live(&session, layout,
				  &(struct session_options){ .recording = layout->options }, NULL));
	CHECK(!recording__set_batch(&session.recording, records, NULL));
	session__apply_batch(&session);
	for (s32 pid = FIRST_PID; pid < FIRST_PID + NR_PIDS; pid++) {
		u32 space = machine__find_space(machine, pid, now.moment, &valid);
		u32 comm = machine__find_comm(machine, pid, now.moment, &valid);
		struct place place;

		if (!runs[pid - FIRST_PID])
			continue;
		buf__printf(&text, "%d %s born %" PRIu64 "\n", pid,
			    strpool__str(&machine->comms, comm),
			    machine->spaces.items[space].born.time);
		for (u64 address = 0; address < 2 * NR_PAGES * PAGE; address += PAGE) {
			machine__locate(machine, space, address, now, &place);
			if (place.dso != NO_ID)
				buf__printf(&text, "%" PRIx64 " %s+%" PRIx64 "\n", address,
					    machine->dsos.items[place.dso]->id.path, place.offset);
		}
	}
	session__close(&session);
	return buf__str(&text);
}

static void check_description(struct census *census, const struct recording *layout,
			      struct span past, const bool runs[NR_PIDS])
{
	__autofree char *expected = ask_machine(layout, past, runs);
	__autofree char *actual = NULL;
	struct buf description = { 0 };
	size_t nr_running = 0;

	census__describe(census, layout, &description);
	actual = ask_machine(layout, buf__span(&description), runs);
	CHECK_STR(actual, expected);
	for (int i = 0; i < NR_PIDS; i++)
		nr_running += runs[i];
	CHECK_EQ(census->processes.nr, nr_running);
	buf__exit(&description);
}

static void test_census(void)
{
	struct diag diag = { .verbose = -1 };
	bool runs[NR_PIDS] = { true };
	struct census census = { 0 };
	struct recording layout;
	struct synth past;
	size_t noted = 0;

	synth__init(&past, false);
	layout__init(&layout, &past, &diag);
	synth__comm(&past, FIRST_PID, 1, "first", true);
	for (u64 seed = 0, time = 2; time < 5000; time++) {
		struct record record;

		add_deed(&past, runs, time, &seed);
		for (; noted < past.data.len; noted += record.size) {
			record = record__at((const u8 *)past.data.data + noted, false);
			census__note(&census, &layout, &record);
		}
		/* Now and then, a pid is used again before its last process is forgotten. */
		census__forget(&census, time - min(time, 9));
		if (test__random(&seed, 200))
			continue;
		census__forget(&census, time);
		check_description(&census, &layout, buf__span(&past.data), runs);
	}
	census__exit(&census);
	recording__close(&layout);
	synth__exit(&past);
	diag__exit(&diag);
}

#define NR_MEMBERS 3

/* The pieces are encoded and decoded on their way. */
static void send_piece(struct pieces *pieces, struct bundle *bundle, struct piece piece)
{
	struct buf records = { 0 };
	struct record record;

	piece__encode(&piece, &(struct evsel){ 0 }, &records);
	for (struct span rest = buf__span(&records); records__next(&rest, &record);) {
		CHECK(piece__decode(&record, &piece));
		pieces__add(pieces, &piece, bundle);
	}
	buf__exit(&records);
}

struct member_model {
	char name[2];
	struct buf bytes; /* the first is its head */
	size_t old_size;  /* at the last mark */
	bool is_recent;	  /* it has had a piece since then */
};

/* As a recorder does, it sends the head again after each mark. */
static void member_model__grow(struct member_model *model, struct pieces *pieces,
			       struct bundle *bundle, u64 *seed)
{
	size_t start, size = test__random(seed, test__random(seed, 20) ? 20 : 150000);

	if (!model->bytes.len)
		buf__puts(&model->bytes, model->name);
	if (!model->is_recent)
		send_piece(pieces, bundle,
			   (struct piece){ PIECE_HEAD, model->name, { (u8 *)model->name, 1 } });
	model->is_recent = true;
	for (start = model->bytes.len; model->bytes.len < start + size;)
		buf__putc(&model->bytes, (char)test__random(seed, 256));
	send_piece(pieces, bundle,
		   (struct piece){
			   PIECE_MORE, model->name, { (u8 *)model->bytes.data + start, size } });
}

static void member_model__drop_old(struct member_model *model)
{
	size_t old = model->is_recent ? max(model->old_size, 1) : 0;

	if (old)
		memmove(model->bytes.data + 1, model->bytes.data + old, model->bytes.len - old);
	model->bytes.len = old ? model->bytes.len - old + 1 : 0;
	model->old_size = 0;
}

static void test_pieces(void)
{
	struct member_model models[NR_MEMBERS] = { { .name = "a" },
						   { .name = "b" },
						   { .name = "c" } };
	struct pieces pieces = { 0 };
	struct bundle bundle = { 0 };

	for (u64 seed = 0, step = 0; step < 2000; step++) {
		u64 deed = test__random(&seed, 2 * NR_MEMBERS + 2);

		if (deed == 0)
			send_piece(&pieces, &bundle, (struct piece){ .kind = PIECE_MARK });
		else if (deed == 1)
			pieces__drop_old(&pieces, &bundle);
		else
			member_model__grow(&models[deed % NR_MEMBERS], &pieces, &bundle, &seed);
		for (struct member_model *model = models; model < models + NR_MEMBERS; model++) {
			struct span bytes = { 0 };

			if (deed == 0) {
				model->old_size = model->bytes.len;
				model->is_recent = false;
			} else if (deed == 1) {
				member_model__drop_old(model);
			}
			bundle__find(&bundle, model->name, &bytes);
			CHECK_EQ(bytes.size, model->bytes.len);
			CHECK(!bytes.size || !memcmp(bytes.data, model->bytes.data, bytes.size));
		}
	}
	for (int i = 0; i < NR_MEMBERS; i++)
		buf__exit(&models[i].bytes);
	pieces__exit(&pieces);
	bundle__exit(&bundle);
}

DEFINE_SUITE("Parts of the live pipeline", { "keys are removed from a map", test_map_removal },
	     { "uncovered ranges", test_uncovered_ranges },
	     { "rounds lose nothing, and order what matters", test_rounds },
	     { "a census says all that the records did", test_census },
	     { "pieces and marks", test_pieces });
