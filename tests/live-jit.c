// SPDX-License-Identifier: GPL-2.0-only
/* Following jitdumps and perf maps as they grow. Each case plays the runtime itself. */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "live/jit/trim.h"
#include "live/live.h"
#include "record/jit-leftovers.h"
#include "tests/synth.h"

#define CODE	  0x100000
#define AREA_SIZE 0x40000

static bool code__holds(const struct code *code, u64 address)
{
	return address - code->start < code->length;
}

static void note_found(void *found, const struct code *code, u64 index)
{
	vec__push((u64_vec *)found + index, code->record);
}

/* Returns whether any function after the one at @index overlaps it. */
static bool is_replaced(const code_vec *all, size_t index)
{
	const struct code *code = &all->items[index];

	for (const struct code *later = code + 1; later < all->items + all->nr; later++) {
		if (code__holds(code, later->start) || code__holds(later, code->start))
			return true;
	}
	return false;
}

/*
 * The index may give functions that are long gone, and may drop what is left of a replaced one. It
 * has to give the one that was at @address at the time @horizon, and all that came after.
 */
static void check_found(const code_vec *all, u64 address, u64 horizon, const u64_vec *found)
{
	size_t nr = found->nr;

	for (size_t i = 0; i < nr; i++) {
		CHECK(code__holds(&all->items[found->items[i]], address));
		CHECK(!i || found->items[i - 1] < found->items[i]);
	}
	for (size_t i = all->nr; i--;) {
		const struct code *code = &all->items[i];

		if (!code__holds(code, address))
			continue;
		if (code->time > horizon || !is_replaced(all, i))
			CHECK(nr && found->items[--nr] == i);
		if (code->time <= horizon)
			break;
	}
}

static void test_code_index(void)
{
	struct code_index index = { 0 };
	code_vec all = { 0 };

	for (u64 seed = 0, time = 0; time < 6000; time++) {
		u32 size = 1 + test__random(&seed, time % 50 ? 200 : 5000);
		struct code code = { .start = test__random(&seed, AREA_SIZE / 4),
				     .time = time,
				     .record = time,
				     .length = size,
				     .size = size };
		struct keyed addresses[32];
		u64_vec found[ARRAY_SIZE(addresses)] = { 0 };
		u64 horizon = time - min(time, 100);

		vec__push(&all, code);
		code_index__add(&index, &code);
		if (test__random(&seed, 30))
			continue;
		code_index__settle(&index, horizon, 4);
		for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
			addresses[i] = (struct keyed){ test__random(&seed, AREA_SIZE / 4), i };
		keyed__sort(addresses, ARRAY_SIZE(addresses));
		code_index__find(&index, addresses, ARRAY_SIZE(addresses), note_found, found);
		for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
			check_found(&all, addresses[i].key, horizon, &found[addresses[i].value]);
			vec__exit(&found[addresses[i].value]);
		}
	}
	CHECK(index.settled.nr + index.recent.nr < all.nr / 4);
	code_index__exit(&index);
	vec__exit(&all);
}

/* The function with the number N is called "fN", and its source file is too. */
struct function {
	u64 start, size, number;
};

struct expectation {
	u64 time, address, number;
};

/* A runtime, which has this process's pid, and the live session that is shown its records. */
struct game {
	struct diag diag;
	struct session session;
	struct live live;
	struct synth records, file; /* what the session and the file have yet to get */
	bool is_dump;
	pid_t pid; /* that is sampled */
	int fd;
	u64 seed, time, nr_functions;
	VEC(struct function) alive;
	VEC(struct expectation) expected;
};

/* A map is looked for beside the dump too, so there is always a dump, if only an empty one. */
static void game__init(struct game *game, bool is_dump, bool swap)
{
	__autofree char *dir = get_current_dir_name();
	__autofree char *dump = xasprintf("%s/jit-%d.dump", dir, getpid());
	__autofree char *map = xasprintf("perf-%d.map", getpid());
	struct recording layout;

	*game = (struct game){
		.diag.verbose = -1, .is_dump = is_dump, .pid = getpid(), .time = NSEC_PER_SEC
	};
	close(creat(dump, 0600));
	game->fd = open(is_dump ? dump : map, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
	if (is_dump)
		dump__init(&game->file, (struct dump_header){ .swap = swap });
	synth__init(&game->records, false);
	synth__comm(&game->records, getpid(), 1, "runtime", true);
	synth__mmap(&game->records, getpid(), 2,
		    (struct synth_mapping){ .start = 0x1000, .size = 0x1000, .path = dump });
	synth__mmap(&game->records, getpid(), 3,
		    (struct synth_mapping){ .start = CODE, .size = CODE, .path = "//anon" });

	recording__init(&layout, "the test", &(struct recording_options){ .diag = &game->diag });
	CHECK(!recording__add_evsel(&layout, &(struct evsel){ .attr = game->records.attr }, NULL));
	CHECK(!session__open_live(&game->session, &layout,
				  &(struct session_options){ .recording = layout.options }, NULL));
	recording__close(&layout);
	live__init(&game->live, &game->session);
}

static void game__exit(struct game *game)
{
	session__close(&game->session);
	live__exit(&game->live);
	synth__exit(&game->records);
	synth__exit(&game->file);
	vec__exit(&game->alive);
	vec__exit(&game->expected);
	diag__exit(&game->diag);
	close(game->fd);
}

static struct jit_source *game__source(const struct game *game)
{
	const struct jit_process *process = game->live.excerpts.processes.all.items[0];

	return game->is_dump ? process->dumps.items[0] : process->map;
}

/* Writes all that is pending but its last @held bytes. */
static void game__flush(struct game *game, size_t held)
{
	struct buf *pending = &game->file.data;

	CHECK(!file__write_all(game->fd, pending->data, pending->len - held));
	if (held)
		memmove(pending->data, pending->data + pending->len - held, held);
	pending->len = held;
}

static void game__place(struct game *game, struct function function)
{
	size_t kept = 0;

	vec__for_each(old, &game->alive) {
		if (old->number != function.number &&
		    (old->start >= function.start + function.size ||
		     function.start >= old->start + old->size))
			game->alive.items[kept++] = *old;
	}
	game->alive.nr = kept;
	vec__push(&game->alive, function);
	game->time += NSEC_PER_MSEC;
}

static void game__add_lines(struct game *game, struct function function)
{
	__autofree char *name = xasprintf("f%" PRIu64, function.number);

	dump__lines(&game->file, function.start, function.start, 1, name, strlen(name));
}

static void game__load(struct game *game, struct function function)
{
	__autofree char *name = xasprintf("f%" PRIu64, function.number);

	game__place(game, function);
	if (game->is_dump)
		dump__load(&game->file, 1, game->time, function.start, function.size,
			   function.number, name);
	else
		buf__printf(&game->file.data, "%" PRIx64 " %" PRIx64 " %s\n", function.start,
			    function.size, name);
}

static void game__move(struct game *game, struct function function, u64 to)
{
	const u64 words[] = {
		id_pair(1, 1), to, function.start, to, function.size, function.number
	};

	function.start = to;
	game__place(game, function);
	dump__begin(&game->file, JIT_CODE_MOVE, game->time);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		synth__u64(&game->file, words[i]);
	dump__end(&game->file);
}

static void game__sample(struct game *game, u64 address, u64 number)
{
	synth__sample(&game->records, game->pid, ++game->time, address);
	vec__push(&game->expected, (struct expectation){ game->time, address, number });
}

static void game__check(const struct game *game, const struct expectation *expected, bool has_lines)
{
	__autofree char *name = xasprintf("f%" PRIu64, expected->number);
	const struct machine *machine = &game->session.machine;
	struct when when = { UINT32_MAX, expected->time };
	struct validity valid = ALWAYS;
	struct source_line line;
	struct symbol symbol;
	struct place place;
	struct dso *dso;

	machine__locate(machine, machine__find_space(machine, game->pid, when.moment, &valid),
			expected->address, when, &place);
	dso = machine->dsos.items[place.dso];
	CHECK_STR(dso__find_symbol(dso, place.offset, &symbol) ? symbol.name : NULL, name);
	if (has_lines)
		CHECK_STR(dso__find_lines(dso, place.offset, &line, 1) ? line.file : NULL, name);
}

/* Shows the session the samples so far, and checks their names. */
static void game__end_round(struct game *game, bool has_lines)
{
	CHECK(!live__feed(&game->live, buf__span(&game->records.data), NULL));
	vec__for_each(expected, &game->expected)
		game__check(game, expected, has_lines);
	game->records.data.len = game->expected.nr = 0;
}

static u64 game__random_address(struct game *game)
{
	return CODE + 16 * test__random(&game->seed, AREA_SIZE / 16);
}

static struct function game__random_function(struct game *game)
{
	return game->alive.items[test__random(&game->seed, game->alive.nr)];
}

/* Compiles a few functions together, so that all their line tables come first. */
static void game__compile_batch(struct game *game)
{
	struct function batch[4];
	size_t nr = 1 + test__random(&game->seed, ARRAY_SIZE(batch));

	for (size_t i = 0; i < nr; i++) {
		batch[i].start = game__random_address(game) + i;
		batch[i].size = 1 + test__random(&game->seed, 4000);
		batch[i].number = game->nr_functions++;
		if (game->is_dump)
			game__add_lines(game, batch[i]);
	}
	for (size_t i = 0; i < nr; i++) {
		game__load(game, batch[i]);
		/* So that a map grows large enough to be trimmed. */
		if (!game->is_dump) {
			buf__fill(&game->file.data, '#', 1000);
			buf__putc(&game->file.data, '\n');
		}
	}
}

static void game__run_some(struct game *game, int nr)
{
	while (nr--) {
		struct function function = game__random_function(game);

		game__sample(game, function.start + test__random(&game->seed, function.size),
			     function.number);
	}
}

/* A map has no times, so its names are right only for samples that come after all its lines. */
static void game__play_round(struct game *game, bool moves)
{
	size_t whole;

	for (u64 nr = test__random(&game->seed, 12); nr; nr--) {
		game__compile_batch(game);
		if (moves)
			game__move(game, game__random_function(game), game__random_address(game));
		game__run_some(game, game->is_dump);
	}
	game__run_some(game, game->alive.nr ? 20 : 0);
	/* A junk address in a call chain may lie in what is left of a dead function. */
	for (int i = 0; i < 5; i++)
		synth__sample(&game->records, getpid(), game->time, game__random_address(game));
	whole = game->file.data.len;
	game__compile_batch(game);
	game__flush(game, game->file.data.len - whole - test__random(&game->seed, 10));

	if (!test__random(&game->seed, 3))
		game->live.excerpts.next_upkeep = 0;
	if (!test__random(&game->seed, 30))
		game->live.excerpts.next_mark = 0;
	game__end_round(game, game->is_dump);
}

/* A follower that starts now has to find the same code. */
static void game__follow_anew(struct game *game)
{
	struct jit_source *source = game__source(game);

	followed_file__accept_rewrite(&source->file);
	jit_source__replace_file(source,
				 &(struct followed_file){ .fd = dup(source->file.fd),
							  .path = xstrdup(source->file.path),
							  .st = source->file.st });
}

static void play(bool is_dump, bool swap, bool moves)
{
	struct game game;
	struct stat st;

	game__init(&game, is_dump, swap);
	game.seed = swap << 20;
	for (int round = 1; round <= (moves ? 50 : 200); round++) {
		game__play_round(&game, moves);
		if (jit_source__trim(game__source(&game)) == -EOPNOTSUPP)
			test__skip("the file system cannot make holes");
		if (round == 180) {
			CHECK_EQ(game__source(&game)->nr_rewrites, 0);
			game__follow_anew(&game);
		}
	}
	CHECK(!fstat(game.fd, &st));
	CHECK(moves || st.st_blocks * S_BLKSIZE < st.st_size * 3 / 4);
	game__exit(&game);
}

static void test_growing_dump(void)
{
	for (int form = 0; form < 4; form++)
		play(true, form & 1, form & 2);
}

static void test_growing_map(void)
{
	play(false, false, false);
}

static void test_older_line_comes_later(void)
{
	struct game game;

	game__init(&game, false, false);
	game__end_round(&game, false); /* which ends with a mark */
	game__load(&game, (struct function){ CODE, 100, 1 });
	game__load(&game, (struct function){ CODE + 50, 100, 2 });
	game__load(&game, (struct function){ CODE + 140, 100, 3 });
	game__flush(&game, 0);
	game__sample(&game, CODE + 120, 2);
	game__sample(&game, CODE + 200, 3);
	game__end_round(&game, false);
	game__sample(&game, CODE + 60, 2);
	game__sample(&game, CODE + 145, 3);
	game__end_round(&game, false);
	game__exit(&game);
}

/* From now on a child is sampled, whose own map has @text. */
static void game__fork(struct game *game, const char *text)
{
	const pid_t child = getpid() + (1 << 22); /* above any real pid */
	__autofree char *map = xasprintf("/tmp/perf-%d.map", child);
	int fd = open(map, O_WRONLY | O_CREAT | O_EXCL, 0600);

	CHECK(!file__write_all(fd, text, strlen(text)));
	close(fd);
	synth__fork(&game->records, child, ++game->time, game->pid);
	game->pid = child;
	game__sample(game, CODE, 1);
	game__end_round(game, false);
	unlink(map);
}

static void test_lines_after_a_fork(void)
{
	struct game game;

	game__init(&game, false, false);
	game__load(&game, (struct function){ CODE, 0x100, 1 });
	game__flush(&game, 0);
	game__end_round(&game, false);
	game__fork(&game, "100100 80 f2\n");
	game__sample(&game, CODE + 0x100, 2);
	game__end_round(&game, false);

	game__load(&game, (struct function){ CODE + 0x100, 0x100, 3 });
	game__load(&game, (struct function){ CODE, 0x100, 4 });
	game__flush(&game, 0);
	/* A junk address, just past the child's function, is in the parent's. */
	synth__sample(&game.records, game.pid, game.time, CODE + 0x180);
	game__sample(&game, CODE + 0x100, 2);
	game__end_round(&game, false);
	game__sample(&game, CODE, 1);
	game__end_round(&game, false);
	game__exit(&game);
}

static void test_emptied_dump(void)
{
	struct game game;

	game__init(&game, true, false);
	game__load(&game, (struct function){ CODE, 100, 1 });
	game__flush(&game, 0);
	game__sample(&game, CODE, 1);
	game__end_round(&game, false);
	CHECK(!ftruncate(game.fd, 0));
	game__load(&game, (struct function){ CODE, 100, 2 });
	game__flush(&game, 0);
	/* A rewrite is accepted only after two rounds. */
	for (int i = 0; i < 2; i++) {
		game.live.excerpts.next_upkeep = 0;
		game__end_round(&game, false);
	}
	game__sample(&game, CODE, 2);
	game__end_round(&game, false);
	CHECK(!game__source(&game)->index.keeps_all);
	game__exit(&game);
}

static void test_trim_spares_the_head(void)
{
	struct game game;

	game__init(&game, false, false);
	game__load(&game, (struct function){ CODE, 100, 0 });
	for (u64 number = 1; number < 200000; number++) {
		game__load(&game, (struct function){ CODE + 100, 100, number });
		if (number == 1000)
			game__load(&game, (struct function){ CODE + 200, 100, 0 });
	}
	for (int round = 0; round < 4; round++) {
		game__load(&game, (struct function){ CODE + 300, 100, round });
		game__flush(&game, 0);
		game.time += NSEC_PER_SEC;
		game__sample(&game, CODE, 0);
		game.live.excerpts.next_upkeep = 0;
		game__end_round(&game, false);
		jit_source__trim(game__source(&game));
		CHECK(!game__source(&game)->rewritten_round);
	}
	game__exit(&game);
}

static u64 count_bytes_read(void)
{
	struct buf text = { 0 };
	u64 nr;

	if (file__read("/proc/self/io", 1 << 12, &text))
		test__skip("the kernel does not count what is read");
	nr = strtoull(buf__str(&text) + strlen("rchar:"), NULL, 10);
	buf__exit(&text);
	return nr;
}

static void test_holes(void)
{
	for (int is_dump = 0; is_dump < 2; is_dump++) {
		struct game game;
		u64 before;

		game__init(&game, is_dump, false);
		game__load(&game, (struct function){ CODE, 100, 1 });
		game__flush(&game, 0);
		for (off_t i = 1; i <= 200; i++) {
			if (ftruncate(game.fd, i * (48 << 20)))
				test__skip("the file system has no room for a sparse file");
			CHECK(!file__write_all(game.fd, "\n", 1));
		}
		game__load(&game, (struct function){ CODE + 100, 100, 2 });
		game__flush(&game, 0);
		game__sample(&game, CODE, 1);
		game__sample(&game, CODE + 100, 2);
		before = count_bytes_read();
		game__end_round(&game, false);
		CHECK(count_bytes_read() - before <
		      game__source(&game)->file.st.st_blocks * S_BLKSIZE * 3 + (UINT64_C(1) << 20));
		game__exit(&game);
	}
}

static void add_leftover(struct jit_leftovers *leftovers, pid_t pid)
{
	__autofree char *side_file = xasprintf("many/isolate-0x7f00-%d-v8.log", pid);
	__autofree char *path = xasprintf("many/jit-%d.dump", pid);
	struct jit_source dump = { .is_dump = true, .file.path = path }, *dumps = &dump;

	close(creat(side_file, 0600));
	close(creat(path, 0600));
	CHECK(!stat(path, &dump.file.st));
	jit_leftovers__add(
		leftovers,
		&(struct jit_process){ .pid = pid, .inner_pid = pid, .dumps = { &dumps, 1, 1 } });
}

/* The time that it takes to make the files is the yardstick. */
static void test_many_leftovers(void)
{
	struct jit_leftovers leftovers = { 0 };
	clock_t start = clock(), made;

	CHECK(!mkdir("many", 0700));
	for (pid_t pid = 1 << 22; pid < (1 << 22) + 4000; pid++)
		add_leftover(&leftovers, pid);
	made = clock();
	jit_leftovers__remove(&leftovers, NULL, 0);
	CHECK(clock() - made < 5 * (made - start) + CLOCKS_PER_SEC / 2);
	CHECK(!rmdir("many"));
	jit_leftovers__exit(&leftovers);
}

DEFINE_SUITE("Following JIT files", { "the code index finds what a search does", test_code_index },
	     { "a dump that grows at random", test_growing_dump },
	     { "a map that grows at random", test_growing_map },
	     { "an older line is needed after a newer one", test_older_line_comes_later },
	     { "what a parent lists after a fork", test_lines_after_a_fork },
	     { "a dump that is emptied and appended to", test_emptied_dump },
	     { "trimming spares the head of a map", test_trim_spares_the_head },
	     { "holes are not read", test_holes },
	     { "many leftovers go in linear time", test_many_leftovers });
