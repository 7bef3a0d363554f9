// SPDX-License-Identifier: GPL-2.0-only
#include "base/rooted.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/programs.h"

/* Makes openat2() fail with @error in this test's process, as a container's filter would. */
static void refuse_openat2(int error)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat2, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { .len = ARRAY_SIZE(filter), .filter = filter };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		test__skip("the kernel has no seccomp filters");
	CHECK_EQ(syscall(SYS_openat2, AT_FDCWD, ".", NULL, 0), -1);
	CHECK_EQ(errno, error);
}

/* Returns the first byte of the file, or a negative errno. */
static int first_byte(const char *root, const char *path)
{
	int fd = rooted__open(root, path, NULL);
	char byte;

	if (fd < 0)
		return fd;
	CHECK_EQ(read(fd, &byte, 1), 1);
	close(fd);
	return byte;
}

static void check_dir(const char *root, const char *path, const char *expected)
{
	int fd = rooted__open_dir(root, path);
	struct stat ours, theirs;

	CHECK(fd >= 0);
	CHECK(fcntl(fd, F_GETFL) & O_PATH);
	CHECK_EQ(fstat(fd, &ours), 0);
	CHECK_EQ(stat(expected, &theirs), 0);
	CHECK_EQ(ours.st_ino, theirs.st_ino);
	close(fd);
}

static void test_paths(void)
{
	static const struct {
		const char *path;
		int result;
	} cases[] = {
		{ .path = "/file", .result = 'i' },
		{ .path = "file", .result = 'i' },
		{ .path = "/../../file", .result = 'i' },
		{ .path = "//a/./b/../../../file", .result = 'i' },
		{ .path = "/a/absolute", .result = 'i' },
		{ .path = "/a/up/file", .result = 'i' },
		{ .path = "/to-b/../../file", .result = 'i' },
		{ .path = "/to-b/../file", .result = -ENOENT },
		{ .path = "/outside", .result = -ENOENT },
		{ .path = "/loop", .result = -ELOOP },
		{ .path = "/file/", .result = -ENOTDIR },
		{ .path = "/file/../file", .result = -ENOTDIR },
		{ .path = "/a", .result = -EISDIR },
		{ .path = "/", .result = -EISDIR },
		{ .path = "/fifo", .result = -ENODEV },
		{ .path = "", .result = -ENOENT },
	};
	int first_free = dup(0);

	close(first_free);
	test__run(
		"mkdir -p root/a/b && echo in >root/file && echo out >file && mkfifo root/fifo && "
		"ln -s /file root/a/absolute && ln -s ../../.. root/a/up && ln -s a/b root/to-b && "
		"ln -s \"$PWD/file\" root/outside && ln -s loop root/loop");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		printf("%s\n", cases[i].path);
		CHECK_EQ(first_byte("root", cases[i].path), cases[i].result);
	}
	CHECK_EQ(first_byte(NULL, "root/../file"), 'o');
	CHECK_EQ(first_byte("no-root", "/file"), -ENOENT);

	/* A magic link would lead to this test's directory, which is outside /proc. */
	CHECK(first_byte("/proc", "/self/status") > 0);
	CHECK(first_byte("/proc", "/self/cwd/file") < 0);
	CHECK(rooted__open_dir("/proc", "/self/cwd") < 0);

	check_dir("root", "/to-b", "root/a/b");
	check_dir("root", "/a/up/", "root");
	check_dir(NULL, "root/a", "root/a");
	CHECK_EQ(rooted__open_dir("root", "/file"), -ENOTDIR);
	CHECK_EQ(dup(0), first_free);
}

static void test_paths_on_old_kernel(void)
{
	refuse_openat2(ENOSYS);
	test_paths();
}

static void test_paths_behind_filter(void)
{
	refuse_openat2(EPERM);
	test_paths();
}

static void *move_in_and_out(void *stop)
{
	while (!atomic_load((atomic_bool *)stop)) {
		CHECK_EQ(rename("root/a/b", "b"), 0);
		CHECK_EQ(rename("b", "root/a/b"), 0);
	}
	return NULL;
}

/* While b is outside the root, the file beside it is the wrong one. */
static void test_rename(void)
{
	struct buf path = { 0 };
	atomic_bool stop = false;
	size_t found = 0, missed = 0;
	pthread_t mover;

	test__run("mkdir -p root/a/b/c && echo in >root/a/file && echo out >file");
	buf__puts(&path, "/a/b");
	for (int i = 0; i < 20; i++)
		buf__puts(&path, "/c/..");
	buf__puts(&path, "/../file");
	CHECK_EQ(pthread_create(&mover, NULL, move_in_and_out, &stop), 0);
	while (found < 500 || missed < 500) {
		int result = first_byte("root", buf__str(&path));

		CHECK(result == 'i' || result == -ENOENT || result == -EXDEV);
		found += result == 'i';
		missed += result != 'i';
	}
	atomic_store(&stop, true);
	pthread_join(mover, NULL);
	buf__exit(&path);
}

static void test_rename_on_old_kernel(void)
{
	refuse_openat2(ENOSYS);
	test_rename();
}

DEFINE_SUITE("Files inside another root", { "links and parents", test_paths },
	     { "the same without openat2", test_paths_on_old_kernel },
	     { "the same where a filter forbids it", test_paths_behind_filter },
	     { "a directory that is moved out meanwhile", test_rename },
	     { "that too without openat2", test_rename_on_old_kernel });
