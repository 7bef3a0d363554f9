// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/intern.h"
#include "base/options.h"
#include "base/paged-file.h"
#include "base/parallel-sort.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/str.h"
#include "base/strpool.h"
#include "tests/tests.h"

static void test_sort(void)
{
	u64 seed = 1;

	for (int round = 0; round < 200; round++) {
		size_t nr = test__random(&seed, 3000), run = 1 + test__random(&seed, 400);
		u64 range = BIT(test__random(&seed, 63)), sum = 0;
		struct keyed *items = xcalloc(nr, sizeof(*items));

		for (size_t i = 0; i < nr; i++) {
			u64 key = round % 2 && i % run ? items[i - 1].key + test__random(&seed, 3) :
							 test__random(&seed, range);

			items[i] = (struct keyed){ key, i };
			sum += hash_pair(key, i);
		}
		keyed__sort(items, nr);
		for (size_t i = 0; i < nr; i++) {
			sum -= hash_pair(items[i].key, items[i].value);
			CHECK(!i || items[i - 1].key < items[i].key ||
			      (items[i - 1].key == items[i].key &&
			       items[i - 1].value < items[i].value));
			if (i + 1 == nr || items[i].key != items[i + 1].key)
				CHECK_EQ(count_at_most(&items->key, nr, sizeof(*items),
						       items[i].key),
					 i + 1);
		}
		CHECK_EQ(sum, 0);
		free(items);
	}
}

static void test_cursor(void)
{
	struct cursor cur = cursor__make("\1\2\3\4ab", 6, !HOST_BIG_ENDIAN);
	struct buf buf = { 0 };
	u64 seed = 2;

	CHECK_EQ(cursor__u32(&cur), 0x01020304);
	CHECK_STR(cursor__str(&cur), "");
	CHECK(cur.overrun && !cursor__u8(&cur) && !cursor__take_array(&cur, BIT(61), 8));
	for (int i = 0; i < 1000; i++) {
		s64 value = (s64)hash_u64(i) >> test__random(&seed, 64);

		buf.len = 0;
		buf__sleb(&buf, value);
		buf__uleb(&buf, value);
		cur = cursor__make(buf.data, buf.len, false);
		CHECK_EQ(cursor__sleb(&cur), value);
		CHECK_EQ(cursor__uleb(&cur), value);
		CHECK(!cur.overrun && !cursor__left(&cur));
	}
	buf__exit(&buf);
}

static void test_text(void)
{
	const char *name = "a\nb\033[0m \xc3\xa9 \xc2\x9b \xff";
	struct buf ours = { 0 }, libc = { 0 };
	u64 seed = 3;

	buf__add_printable(&ours, name, strlen(name));
	CHECK_STR(buf__str(&ours), "a\\nb\\x1b[0m \xc3\xa9 \\xc2\\x9b \\xff");
	ours.len = 0;
	for (int i = 0; i < 1000; i++) {
		s64 value = (s64)hash_u64(i) >> test__random(&seed, 64);
		int width = (int)test__random(&seed, 50) - 25;

		buf__dec(&ours, value, width);
		buf__hex(&ours, value, width);
		buf__printf(&libc, "%*" PRId64 "%*" PRIx64, width, value, width, value);
	}
	CHECK_STR(buf__str(&ours), buf__str(&libc));
	buf__exit(&ours);
	buf__exit(&libc);
}

static void test_strpool(void)
{
	struct strpool pool = { 0 };

	for (u32 i = 0; i < 20000; i++) {
		u32 value = i % 5000;

		CHECK_EQ(strpool__intern(&pool, &value, sizeof(value)), value);
	}
	CHECK_EQ(strpool__find(&pool, "absent", 6), NO_ID);
	strpool__exit(&pool);
}

static void test_options(void)
{
	const char *good[] = { "x", "-vvn7", "--no-child", "--out=f", "word", "--", "-v", NULL };
	const char *bad[] = { "x", "--number", "7x", NULL }, *output = NULL;
	int verbose = 0, number = 0;
	bool children = true;
	const struct option options[] = {
		OPT_COUNT('v', "verbose", &verbose, ""),
		OPT_INT('n', "number", &number, "n", ""),
		OPT_BOOL(0, "children", &children, ""),
		OPT_STRING('o', "output", &output, "file", ""),
		OPT_END(),
	};
	struct error err;

	CHECK_EQ(options__parse(options, 0, 7, good, &err), 2);
	CHECK(verbose == 2 && number == 7 && !children);
	CHECK_STR(output, "f");
	CHECK_STR(good[1], "-v");
	CHECK_EQ(options__parse(options, 0, 3, bad, &err), -EINVAL);
	CHECK_STR(err.text, "option --number needs a number, not '7x'");
}

static void print_item(void *ctx __maybe_unused, unsigned int worker __maybe_unused, size_t item,
		       struct buf *out)
{
	buf__u32(out, item);
}

static void test_files(void)
{
	struct out_file out;
	struct buf buf = { 0 };

	CHECK(!mkfifo("fifo", 0600));
	CHECK_EQ(file__open_regular("fifo", NULL), -ENODEV);
	CHECK(!out_file__open(&out, "kept", 0600, NULL));
	CHECK(!parallel__write(4, 500, print_item, NULL, out.fd));
	CHECK(access("kept", F_OK));
	CHECK(!out_file__commit(&out, NULL));
	CHECK(!out_file__open(&out, "kept", 0600, NULL));
	out_file__abort(&out);
	CHECK(!file__read("kept", 2000, &buf));
	CHECK_EQ(buf.len, 2000);
	for (u32 i = 0; i < 500; i++)
		CHECK_EQ(load_u32(buf.data + 4 * i, false), i);
	buf__exit(&buf);
}

static int compare_keys(const void *left, const void *right, void *ctx __maybe_unused)
{
	return compare((*(struct keyed *const *)left)->key, (*(struct keyed *const *)right)->key);
}

static void test_parallel_sort(void)
{
	static const char *const threads[] = { "1", "2", "3", "7", "16" };
	u64 seed = 2;

	for (size_t round = 0; round < 20; round++) {
		size_t nr = round ? test__random(&seed, 20000) : 0;
		__autofree struct keyed *items = xcalloc(nr, sizeof(*items));
		__autofree struct keyed **sorted = xcalloc(nr, sizeof(void *));
		__autofree struct keyed *expected = NULL;

		for (size_t i = 0; i < nr; i++) {
			items[i] = (struct keyed){ test__random(&seed, UINT32_MAX) << 16 | i, i };
			sorted[i] = &items[i];
		}
		expected = xmemdup(items, nr * sizeof(*items));
		keyed__sort(expected, nr);
		setenv("LIVEPERF_THREADS", threads[round % ARRAY_SIZE(threads)], 1);
		parallel__sort((void **)sorted, nr, compare_keys, NULL);
		for (size_t i = 0; i < nr; i++)
			CHECK_EQ(sorted[i]->value, expected[i].value);
	}
}

static void test_intern(void)
{
	INTERN(u64) table = { 0 };
	u64 seed = 3, absent = 1;

	for (u64 i = 0; i < 100000; i++) {
		u64 key = 2 * i, old = 2 * test__random(&seed, i + 1);

		if (i / 5000 % 2)
			vec__push(&table, key);
		else
			CHECK_EQ(intern__id(&table, &key, sizeof(key)), i);
		if (!test__random(&seed, 3000))
			CHECK_EQ(intern__id(&table, &old, sizeof(old)), old / 2);
	}
	intern__catch_up(&table, sizeof(u64));
	for (u64 key = 0; key < 200000; key += 2)
		CHECK_EQ(intern__find(&table, &key, sizeof(key)), key / 2);
	CHECK_EQ(intern__find(&table, &absent, sizeof(absent)), NO_ID);
	intern__exit(&table);
}

static void test_each_unprintable_byte(void)
{
	for (int byte = 0; byte < 256; byte++) {
		for (size_t at = 0; at < 17; at++) {
			char text[] = "~ abcdefghijklm ~";

			text[at] = (char)byte;
			CHECK_EQ(text_is_printable(text, 17), byte >= ' ' && byte <= '~');
		}
	}
}

static void test_paged_file(void)
{
	size_t total = 6 * (size_t)FILE_PAGE_SIZE + 1234, done = 100;
	__autofree u8 *bytes = xmalloc(total);
	int fd = file__open_scratch();
	struct paged_file file;
	struct file_map map;
	u64 seed = 4;

	for (size_t i = 0; i < total; i++)
		bytes[i] = i % 251;
	CHECK(!file__write_all(fd, bytes, done));
	paged_file__init(&file, fd, done);
	for (size_t size; done < total; done += size) {
		size = done == 100 ? 2 * FILE_PAGE_SIZE + 5 : test__random(&seed, 300000);
		size = min(size, total - done);
		CHECK(!paged_file__append(&file, (struct span){ bytes + done, size }, 1));
		CHECK_EQ(lseek(fd, 0, SEEK_CUR), (done + size) / FILE_PAGE_SIZE * FILE_PAGE_SIZE);
	}
	CHECK(!paged_file__flush(&file));
	CHECK(!file_map__from_fd(&map, fd));
	CHECK(map.size == total && !memcmp(map.data, bytes, total));
	file_map__close(&map);
	paged_file__exit(&file);
}

static void test_only_a_fast_file_waits(void)
{
	__autofree u8 *zeros = xcalloc(1, FILE_PAGE_SIZE);
	const struct span page = { zeros, FILE_PAGE_SIZE };
	const u64 tenth = MAX_PAGE_WAIT_NS / 10;
	struct paged_file file;

	paged_file__init(&file, file__open_scratch(), 0);
	CHECK(!paged_file__fills_soon(&file, tenth));
	CHECK(!paged_file__append(&file, page, 20 * tenth));
	CHECK(!paged_file__append(&file, page, 40 * tenth));
	CHECK(!paged_file__fills_soon(&file, 41 * tenth));
	CHECK(!paged_file__append(&file, page, 45 * tenth));
	CHECK(paged_file__fills_soon(&file, 54 * tenth));
	CHECK(!paged_file__fills_soon(&file, 55 * tenth));
	paged_file__exit(&file);
}

/* Memory that is no file's shows where it was released, by reading as zeros. */
static void test_passed_pages(void)
{
	size_t page = getpagesize(), size = 4 * (size_t)FILE_PAGE_SIZE;
	u8 *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 seed = 4;

	for (int round = 0; round < 20; round++) {
		size_t start = page * test__random(&seed, size / page);
		struct span file = { memory + start,
				     test__random(&seed, size - start) / page * page };
		u64 from = test__random(&seed, size), to = test__random(&seed, size);

		for (size_t at = 0; at < size; at += page)
			memory[at] = 1;
		file_map__release_passed(file, from, to);
		for (size_t at = 0; at < size; at += page) {
			uintptr_t huge = (uintptr_t)&memory[at] / FILE_PAGE_SIZE;
			bool is_passed = huge >= ((uintptr_t)file.data + from) / FILE_PAGE_SIZE &&
					 huge < ((uintptr_t)file.data + to) / FILE_PAGE_SIZE;

			CHECK_EQ(!memory[at], is_passed && at - start < file.size);
		}
	}
	munmap(memory, size);
}

DEFINE_SUITE("Base library", { "sorting is stable", test_sort },
	     { "cursor stays in bounds", test_cursor }, { "numbers and untrusted text", test_text },
	     { "string pool", test_strpool }, { "options", test_options },
	     { "files appear whole and in order", test_files },
	     { "sorting on several cores", test_parallel_sort },
	     { "interning, with items pushed between", test_intern },
	     { "each unprintable byte is found", test_each_unprintable_byte },
	     { "only the pages that a reader has passed are released", test_passed_pages },
	     { "a file grows by whole pages", test_paged_file },
	     { "only a fast file waits for its page", test_only_a_fast_file_waits });
