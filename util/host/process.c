// SPDX-License-Identifier: GPL-2.0-only
#include "host/process.h"

#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

#define MAX_FILE_SIZE	   (256 << 20)
#define MAX_ARGUMENTS_SIZE (1 << 20)

static bool process__stat(pid_t pid, const char *name, struct stat *st)
{
	char path[80];

	if (pid)
		snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	else
		snprintf(path, sizeof(path), "/proc/self/%s", name);
	return !stat(path, st);
}

bool process__root_id(pid_t pid, struct root_id *id)
{
	struct stat mounts, root;

	if (!process__stat(pid, "ns/mnt", &mounts) || !process__stat(pid, "root", &root))
		return false;
	*id = (struct root_id){ mounts.st_ino, root.st_dev, root.st_ino };
	return true;
}

bool process__is_contained(pid_t pid)
{
	struct root_id ours, theirs;

	return process__root_id(pid, &theirs) && process__root_id(0, &ours) &&
	       memcmp(&ours, &theirs, sizeof(ours));
}

/* The last number in a line of /proc/PID/status. */
static u64 last_number(const char *text, const char *field, int base, u64 otherwise)
{
	const char *line = strstr(text, field);
	const char *tab = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;

	return tab ? strtoull(tab + 1, NULL, base) : otherwise;
}

bool process_account__parse(struct process_account *account, const char *text)
{
	/* The numbers that follow the state, and the kernel's flags. */
	enum {
		PARENT,
		FLAGS = 5,
		FIRST_TIME = 10,
		LAST_TIME = 13,
		THREADS = 16,
		NR_FIELDS
	};
	enum {
		EXITING = 0x4,
		KERNEL_THREAD = 0x200000
	};
	u64 fields[NR_FIELDS], ticks = 0;
	const char *start = strchr(text, '(');
	char *at = start ? strrchr(start, ')') : NULL;

	if (!at || strlen(at) < strlen(") S "))
		return false;
	snprintf(account->comm, sizeof(account->comm), "%.*s", (int)(at - start - 1), start + 1);
	account->state = at[strlen(") ")];
	at += strlen(") S");
	for (int i = 0; i < NR_FIELDS; i++)
		fields[i] = strtoull(at, &at, 10);
	for (int i = FIRST_TIME; i <= LAST_TIME; i++)
		ticks += fields[i];
	account->parent = (pid_t)fields[PARENT];
	account->is_of_kernel = fields[FLAGS] & KERNEL_THREAD;
	account->is_ending = fields[FLAGS] & EXITING && fields[THREADS] <= 1;
	account->cpu_ns = ticks * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
	return true;
}

bool process__account(pid_t pid, struct process_account *account)
{
	struct buf text = { 0 };
	bool is_there;

	process__read(pid, "stat", &text);
	is_there = process_account__parse(account, buf__str(&text));
	buf__exit(&text);
	return is_there;
}

bool process__exists(pid_t pid)
{
	return !kill(pid, 0) || errno != ESRCH;
}

bool process__status(pid_t pid, struct process_status *status)
{
	__autofree char *path = xasprintf("/proc/%d/status", pid);
	struct buf text = { 0 };
	bool running = !file__read(path, 1 << 20, &text) && !strstr(buf__str(&text), "\nState:\tZ");

	if (running)
		*status = (struct process_status){
			.inner_pid = (pid_t)last_number(text.data, "\nNSpid:", 10, pid),
			.uid = last_number(text.data, "\nUid:", 10, 0),
			.caught_signals = last_number(text.data, "\nSigCgt:", 16, 0),
		};
	buf__exit(&text);
	return running;
}

/* The fields of /proc/PID/stat, counted from 1. */
enum stat_field {
	STAT_PARENT = 4,
	STAT_START_TICKS = 22, /* from the boot */
	STAT_STACK_START = 28,
};

/* Returns 0 if it cannot be read. */
static u64 process__stat_field(pid_t pid, enum stat_field number)
{
	__autofree char *path = xasprintf("/proc/%d/stat", pid);
	__autofree char *line = file__read_line(path);
	const char *field = line ? strrchr(line, ')') : NULL;

	for (unsigned int i = 2; field && i < number; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

time_t process__start_time(pid_t pid, time_t otherwise)
{
	u64 ticks = process__stat_field(pid, STAT_START_TICKS);
	struct timespec uptime;

	if (!ticks || clock_gettime(CLOCK_BOOTTIME, &uptime))
		return otherwise;
	return time(NULL) - uptime.tv_sec + (time_t)(ticks / sysconf(_SC_CLK_TCK));
}

/* An exec puts the stack somewhere else, and an orphan's parent never had the same. */
pid_t process__forker(pid_t pid)
{
	pid_t parent = (pid_t)process__stat_field(pid, STAT_PARENT);
	u64 stack = process__stat_field(pid, STAT_STACK_START);

	return parent && stack && stack == process__stat_field(parent, STAT_STACK_START) ? parent :
											   0;
}

bool process__has_perf_map(pid_t pid)
{
	struct process_status status;
	char name[48];
	struct stat st;

	if (!process__status(pid, &status))
		return false;
	snprintf(name, sizeof(name), "root/tmp/perf-%d.map", status.inner_pid);
	return process__stat(pid, name, &st) && st.st_size;
}

/* A 32-bit process has narrower words, and then no wide one is a key as small as ours. */
u64 process__program_headers(pid_t pid)
{
	struct buf vector = { 0 };
	u64 address = 0;

	process__read(pid, "auxv", &vector);
	for (int is_wide = 1; is_wide >= 0 && !address; is_wide--) {
		struct cursor cur = cursor__make(vector.data, vector.len, false);

		while (cursor__left(&cur) && !cur.overrun && !address) {
			u64 key = is_wide ? cursor__u64(&cur) : cursor__u32(&cur);
			u64 value = is_wide ? cursor__u64(&cur) : cursor__u32(&cur);

			address = key == AT_PHDR ? value : 0;
		}
	}
	buf__exit(&vector);
	return address;
}

/* Yama's scope 2 wants a capability, and 3 allows nothing. A filter may forbid the call itself. */
bool process__may_read_children(void)
{
	__autofree char *yama = file__read_line("/proc/sys/kernel/yama/ptrace_scope");
	char byte = 0;
	const struct iovec part = { &byte, 1 };

	return (!yama || *yama < '2' || (*yama == '2' && !geteuid())) &&
	       process_vm_readv(getpid(), &part, 1, &part, 1, 0) == 1;
}

const char *process__explain_unreadable(pid_t pid)
{
	__autofree char *yama = file__read_line("/proc/sys/kernel/yama/ptrace_scope");
	struct process_status status = { .uid = geteuid() };
	struct stat st;

	process__status(pid, &status);
	if (yama && *yama == '3')
		return "kernel.yama.ptrace_scope is 3, which forbids reading any process until the next boot; boot with a lower value";
	if (!geteuid())
		return "reading its memory is forbidden here, as it is in a container without CAP_SYS_PTRACE; add that capability, or record from outside";
	if (status.uid != geteuid())
		return "it belongs to another user, so its memory may not be read; record as root";
	if (yama && *yama != '0' && process__stat(pid, "root", &st))
		return "Yama forbids reading its memory; record as root, or set kernel.yama.ptrace_scope to 0";
	return "it is not dumpable, or a security policy forbids reading its memory; record as root";
}

char *process__root_path(pid_t pid)
{
	return xasprintf("/proc/%d/root", pid);
}

char *process__mapping_path(pid_t pid, u64 start, u64 size)
{
	return xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, start + size);
}

static void process__read_at_most(pid_t pid, const char *name, size_t limit, struct buf *text)
{
	__autofree char *path = xasprintf("/proc/%d/%s", pid, name);

	file__read(path, limit, text);
	buf__str(text);
}

void process__read(pid_t pid, const char *name, struct buf *text)
{
	process__read_at_most(pid, name, MAX_FILE_SIZE, text);
}

void process__arguments(pid_t pid, struct buf *text, str_vec *args)
{
	process__read_at_most(pid, "cmdline", MAX_ARGUMENTS_SIZE, text);
	for (size_t at = 0; at < text->len; at += strlen(text->data + at) + 1)
		vec__push(args, text->data + at);
	vec__push(args, NULL);
}
