// SPDX-License-Identifier: GPL-2.0-only
#include "format/writer.h"

#include <signal.h>
#include <sys/resource.h>

#include "base/cursor.h"
#include "base/file.h"
#include "tests/tests.h"

#define RECORD_SIZE 40

/* Writes @nr records and a feature in two pieces, and checks what the header then says. */
static u64 write_and_check(bool swap, size_t nr, int expected)
{
	u8 attr[PERF_ATTR_SIZE_VER0] = { 0 }, record[RECORD_SIZE] = { 0 };
	int fd = file__open_scratch();
	u64 id = 77, start, size;
	struct file_map file;
	struct writer writer;

	record[6 + (swap != HOST_BIG_ENDIAN)] = RECORD_SIZE;
	writer__init(&writer, fd, (struct writer_options){ .swap = swap });
	CHECK_EQ(writer__begin(&writer), 0);
	writer__add_event(&writer, &(struct writer_event){ { attr, sizeof(attr) }, &id, 1, NULL });
	while (nr--)
		writer__write(&writer, record, sizeof(record));
	writer__add_feature(&writer, FEATURE_BITS - 1, (struct span){ (const u8 *)"ab", 2 });
	writer__borrow_feature(&writer, FEATURE_BITS - 1, (struct span){ (const u8 *)"c", 2 });
	CHECK_EQ(writer__finish(&writer), expected);
	writer__exit(&writer);

	CHECK_EQ(file_map__from_fd(&file, fd), 0);
	CHECK_EQ(load_u64(file.data, swap), PERF_MAGIC);
	start = load_u64(file.data + 24, swap) + sizeof(attr);
	CHECK_EQ(load_u64(file.data + load_u64(file.data + start, swap), swap), id);
	start = load_u64(file.data + 40, swap);
	size = load_u64(file.data + 48, swap);
	CHECK_EQ(load_u64(file.data + 96, swap), BIT((FEATURE_BITS - 1) % 64));
	CHECK_STR((const char *)file.data + load_u64(file.data + start + size, swap), "abc");
	file_map__close(&file);
	return size;
}

static void test_byte_orders(void)
{
	CHECK_EQ(write_and_check(false, 10000, 0), 10000 * RECORD_SIZE);
	CHECK_EQ(write_and_check(true, 3, 0), 3 * RECORD_SIZE);
}

static void test_full_disk(void)
{
	static const u64 limits[] = { 3 * FILE_PAGE_SIZE + 100001, 3 * FILE_PAGE_SIZE + 7,
				      3 * (u64)FILE_PAGE_SIZE, FILE_PAGE_SIZE - 1, 100001 };

	signal(SIGXFSZ, SIG_IGN);
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		u64 size;

		CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limits[i], limits[i] }));
		size = write_and_check(false, 4 * FILE_PAGE_SIZE / RECORD_SIZE, -EFBIG);
		CHECK(size > limits[i] - 20000 && size % RECORD_SIZE == 0);
	}
}

DEFINE_SUITE("perf.data writer", { "both byte orders", test_byte_orders },
	     { "full disk", test_full_disk });
