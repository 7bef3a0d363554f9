// SPDX-License-Identifier: GPL-2.0-only
#include <sys/resource.h>
#include <unistd.h>

#include "object/dso/dso-elf.h"
#include "object/locator.h"
#include "tests/programs.h"

/* More than the cache keeps, ending within a page, with a hole that starts and ends in one. */
#define DATA_SIZE  (2 * DSO_MAX_CLEAN_PAGES * DSO_PAGE_SIZE + 123)
#define HOLE_START 50000
#define HOLE_END   50700

static size_t available(u64 offset, size_t size)
{
	u64 end = offset < HOLE_END ? HOLE_START : DATA_SIZE;

	return offset < end ? min(size, end - offset) : 0;
}

static ssize_t read_original(struct dso *dso __maybe_unused, u64 offset, void *data, size_t size)
{
	size = available(offset, size);
	for (size_t i = 0; i < size; i++)
		((u8 *)data)[i] = hash_u64(offset + i);
	return size;
}

static const struct dso_ops ops = { .read = read_original };

static void test_against_array(void)
{
	struct dso *dso = dso__new(&(struct dso_id){ .path = "model" }, &ops, NULL);
	__autofree u8 *model = xmalloc(DATA_SIZE);
	u8 bytes[3 * DSO_PAGE_SIZE];
	u64 seed = 6;

	for (size_t i = 0; i < DATA_SIZE; i++)
		model[i] = hash_u64(i);
	for (int round = 0; round < 4000; round++) {
		u64 near[] = { test__random(&seed, DATA_SIZE), HOLE_START - 2000,
			       DATA_SIZE - 2000 };
		u64 offset = near[round % 7 < 3 ? round % 7 : 0] + test__random(&seed, 4000);
		size_t size = test__random(&seed, sizeof(bytes)),
		       expected = available(offset, size);

		if (test__random(&seed, 40)) {
			CHECK_EQ(dso__read(dso, offset, bytes, size), expected);
			CHECK(!expected || !memcmp(bytes, model + offset, expected));
		} else {
			memset(bytes, round, size);
			CHECK_EQ(dso__write(dso, offset, bytes, size), expected);
			if (expected)
				memset(model + offset, round, expected);
		}
		CHECK(dso->cache.nr_clean <= DSO_MAX_CLEAN_PAGES);
	}
	CHECK_EQ(dso__read(dso, UINT64_MAX - 1, bytes, 4), -EOVERFLOW);
	CHECK_EQ(dso__write(dso, 0, bytes, SIZE_MAX), -EOVERFLOW);
	dso__delete(dso);
}

static void test_many_files(void)
{
	static struct dso *dsos[5000];
	struct locator locator;
	char magic[5] = "";

	test__run("echo 'int f;' | gcc -shared -x c - -o library.so && cp library.so original");
	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }), 0);
	locator__init(&locator, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(dsos); i++) {
		dsos[i] = dso_elf__new(&(struct dso_id){ .path = "library.so" }, &locator);
		CHECK_EQ(dso__write(dsos[i], 0, i % 2 ? "1" : "0", 1), 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(dsos); i++) {
		CHECK_EQ(dso__read(dsos[i], 0, magic, 4), 4);
		CHECK_STR(magic, i % 2 ? "1ELF" : "0ELF");
		dso__delete(dsos[i]);
	}
	test__run("cmp library.so original");
	locator__exit(&locator);
}

DEFINE_SUITE("The dso data cache", { "reads and writes match a byte array", test_against_array },
	     { "5,000 files with 64 descriptors", test_many_files });
