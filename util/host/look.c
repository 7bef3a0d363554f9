// SPDX-License-Identifier: GPL-2.0-only
#include "host/look.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"

#define NR_SYSCALL_ARGUMENTS 6
#define MAX_TRIES	     3
#define MAX_STATE_TRIES	     8
#define LINE_SIZE	     256
#define MAX_KERNEL_STACK     4096

/* The files that are read several times in one look, which has to be quick. */
struct thread_files {
	pid_t pid, tid;
	int syscall, counts, stat;
};

static int thread__open(pid_t pid, pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Leaves an empty @text if it fails. */
static bool read_text(int fd, char *text, size_t size)
{
	ssize_t got = fd < 0 ? -1 : pread(fd, text, size - 1, 0);

	text[max(got, 0)] = '\0';
	return got > 0;
}

static bool thread__read(pid_t pid, pid_t tid, const char *name, char *text, size_t size)
{
	int fd = thread__open(pid, tid, name);
	bool is_read = read_text(fd, text, size);
	int error = errno;

	if (fd >= 0)
		close(fd);
	errno = error;
	return is_read;
}

/* The name can hold anything, but only numbers follow the state. */
static char stat__state(const char *text)
{
	const char *end = strrchr(text, ')');

	if (!end || !end[1] || end[2] == 'Z' || end[2] == 'X')
		return 0;
	return end[2];
}

char thread__state(pid_t pid, pid_t tid)
{
	char text[LINE_SIZE];

	thread__read(pid, tid, "stat", text, sizeof(text));
	return stat__state(text);
}

static char thread_files__state(const struct thread_files *files)
{
	char text[LINE_SIZE];

	read_text(files->stat, text, sizeof(text));
	return stat__state(text);
}

/* The counts are the time on a CPU, the time waiting for one, and how often it got one. */
static bool counts__delay(const char *counts, u64 *delay)
{
	const char *space = strchr(counts, ' ');

	*delay = space ? strtoull(space, NULL, 10) : 0;
	return space && !str__starts(counts, "0 0 0");
}

bool thread__delay(pid_t pid, pid_t tid, u64 *delay)
{
	char counts[LINE_SIZE];

	return thread__read(pid, tid, "schedstat", counts, sizeof(counts)) &&
	       counts__delay(counts, delay);
}

enum look_result look__parse_syscall(struct look *look, const char *text)
{
	u64 words[NR_SYSCALL_ARGUMENTS + 2];
	size_t nr = 0;
	char *end;
	long number = strtol(text, &end, 10);

	if (str__starts(text, "running"))
		return LOOK_RUNS;
	for (; end != text && *end == ' ' && nr < ARRAY_SIZE(words); nr++)
		words[nr] = strtoull(text = end, &end, 16);
	if (end == text || nr != (number < 0 ? 2 : ARRAY_SIZE(words)))
		return LOOK_FORBIDDEN;
	look->syscall = max(number, NO_SYSCALL);

	look->sp = words[nr - 2];
	look->pc = words[nr - 1];
	look->is_32bit = (look->sp | look->pc) <= UINT32_MAX;
	if (!look->pc)
		look->syscall = NO_SYSCALL;
	return LOOK_BLOCKED;
}

/* Each line is "[<0>] name+0x10/0x20", perhaps with a module after it. */
bool kernel_stack__next(struct span *text, struct span *name)
{
	while (text->size) {
		const u8 *line = text->data, *end = memchr(line, '\n', text->size), *start, *plus;

		if (!end)
			break;
		*text = (struct span){ end + 1, text->size - (end + 1 - line) };
		start = memchr(line, ' ', end - line);
		plus = start ? memchr(start, '+', end - start) : NULL;
		if (plus && plus > start + 1) {
			*name = (struct span){ start + 1, plus - start - 1 };
			return true;
		}
	}
	return false;
}

static u64 look__now(const struct look *look)
{
	struct timespec now = { 0 };

	clock_gettime(look->clock, &now);
	return timespec__ns(&now);
}

/* Returns a text that changes when the thread runs. Without the counts, it has to run elsewhere. */
static void thread_files__fingerprint(const struct thread_files *files, const struct look *look,
				      char text[LINE_SIZE])
{
	read_text(look->has_delay ? files->counts : files->syscall, text, LINE_SIZE);
}

static bool thread_files__is_still(const struct thread_files *files, const struct look *look,
				   const char *before)
{
	char now[LINE_SIZE];

	thread_files__fingerprint(files, look, now);
	return !strcmp(before, now);
}

static enum look_result look__copy_stack(struct look *look, const struct thread_files *files,
					 size_t size, char before[LINE_SIZE])
{
	enum look_result result;
	char text[LINE_SIZE];
	void *room;
	u64 start, seen;

	look->stack.len = 0;
	room = buf__reserve(&look->stack, size);
	read_text(files->counts, before, LINE_SIZE);
	start = look__now(look);
	read_text(files->syscall, text, sizeof(text));
	seen = look__now(look);
	look->has_delay = counts__delay(before, &look->delay);
	result = look__parse_syscall(look, text);
	if (result != LOOK_BLOCKED)
		return result;
	look->time = start;
	if (!look->has_delay)
		memcpy(before, text, LINE_SIZE);
	if (look->pc)
		size = remote__read_some(look->remote, look->sp, room, size);
	if (!thread_files__is_still(files, look, before))
		return LOOK_FLEETING;
	look->stack.len = look->pc ? size : 0;
	look->time = seen;
	return LOOK_BLOCKED;
}

static void look__read_kernel_stack(struct look *look, const struct thread_files *files)
{
	char *text = buf__reserve(&look->kernel_stack, MAX_KERNEL_STACK);

	if (look->lacks_kernel_stacks)
		return;
	errno = 0;
	if (thread__read(files->pid, files->tid, "stack", text, MAX_KERNEL_STACK))
		look->kernel_stack.len = strlen(text);
	else
		look->lacks_kernel_stacks = errno == EACCES;
}

/* For a wait that is too short for all else: finds its state, if it comes to the same place again.
 */
static void look__catch_state(struct look *look, const struct thread_files *files)
{
	char before[LINE_SIZE], after[LINE_SIZE];
	struct look again = { 0 };

	for (int tries = 0; tries < MAX_STATE_TRIES && !look->state; tries++) {
		char state;

		read_text(files->syscall, before, sizeof(before));
		if (look__parse_syscall(&again, before) != LOOK_BLOCKED || again.sp != look->sp ||
		    again.pc != look->pc)
			continue;
		state = thread_files__state(files);
		read_text(files->syscall, after, sizeof(after));
		if (state != 'R' && !strcmp(before, after))
			look->state = state;
	}
}

static enum look_result look__through(struct look *look, const struct thread_files *files,
				      size_t size)
{
	enum look_result result = LOOK_FLEETING;
	bool was_blocked = false;
	char before[LINE_SIZE];

	for (int tries = 0; tries < MAX_TRIES && result == LOOK_FLEETING; tries++) {
		result = look__copy_stack(look, files, size, before);
		was_blocked |= result == LOOK_FLEETING;
	}
	if (result == LOOK_RUNS)
		return was_blocked ? LOOK_FLEETING : LOOK_RUNS;
	if (result == LOOK_FLEETING)
		return result;
	look->state = thread_files__state(files);
	if (!look->state)
		return LOOK_GONE;
	if (result == LOOK_FORBIDDEN)
		return look->state == 'R' ? LOOK_RUNS : result;
	/* The state may be that of the next wait. */
	if (look->state == 'R' || !thread_files__is_still(files, look, before)) {
		look->state = 0;
		return result;
	}
	look__read_kernel_stack(look, files);
	look->is_settled = thread_files__is_still(files, look, before);
	if (!look->is_settled)
		look->kernel_stack.len = 0;
	return result;
}

enum look_result look__take(struct look *look, pid_t pid, pid_t tid, size_t size)
{
	const struct thread_files files = { .pid = pid,
					    .tid = tid,
					    .syscall = thread__open(pid, tid, "syscall"),
					    .counts = thread__open(pid, tid, "schedstat"),
					    .stat = thread__open(pid, tid, "stat") };
	enum look_result result;

	look->remote = look->remote ?: remote__new();
	look->time = look__now(look);
	look->state = 0;
	look->syscall = NO_SYSCALL;
	look->sp = look->pc = look->kernel_stack.len = 0;
	look->is_settled = false;
	/* A process whose first thread has ended can be read only through another. */
	remote__look_at(look->remote, tid);
	result = look__through(look, &files, size);
	if (result == LOOK_BLOCKED || result == LOOK_FLEETING)
		look__catch_state(look, &files);
	if (files.syscall >= 0)
		close(files.syscall);
	if (files.counts >= 0)
		close(files.counts);
	if (files.stat >= 0)
		close(files.stat);
	return result;
}

void look__exit(struct look *look)
{
	if (look->remote)
		remote__delete(look->remote);
	buf__exit(&look->stack);
	buf__exit(&look->kernel_stack);
}
