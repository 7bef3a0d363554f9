// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/probe-job.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#define CANNOT_RUN 127

int memory_file__create(struct span bytes)
{
	int fd = memfd_create("probe", 0);

	if (fd < 0 || file__write_all(fd, bytes.data, bytes.size) || lseek(fd, 0, SEEK_SET))
		out_of_memory();
	return fd;
}

void memory_file__take(int fd, struct buf *out)
{
	if (out && !lseek(fd, 0, SEEK_SET))
		file__read_fd(fd, MAX_PROBE_SIZE, out);
	close(fd);
}

static void use_as_standard_files(const int fds[3])
{
	for (int i = 0; i < 3; i++)
		dup2(fds[i], i);
}

static void make_standard_files(int fds[3], struct span input)
{
	for (int i = 0; i < 3; i++)
		fds[i] = memory_file__create(i == STDIN_FILENO ? input : (struct span){ 0 });
}

/* Returns true in the new process. */
static bool job__fork(struct job *job, str_vec *args, struct span input)
{
	make_standard_files(job->fds, input);
	vec__push(args, NULL);
	job->pid = fork();
	if (!job->pid)
		return true;
	for (int i = 0; i < 3; i++)
		fcntl(job->fds[i], F_SETFD, FD_CLOEXEC);
	vec__exit(args);
	return false;
}

void job__start(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		struct span input)
{
	if (!job__fork(job, args, input))
		return;
	use_as_standard_files(job->fds);
	if (module)
		_exit(module(args->nr - 1, args->items));
	execvp(args->items[0], (char **)args->items);
	_exit(CANNOT_RUN);
}

void job__start_ahead(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		      struct span rehearsal)
{
	int scratch[3];
	char cue;

	if (pipe2(job->cue, O_CLOEXEC)) {
		vec__exit(args);
		return;
	}
	if (!job__fork(job, args, (struct span){ 0 }))
		return;
	close(job->cue[1]);
	make_standard_files(scratch, rehearsal);
	use_as_standard_files(scratch);
	module(args->nr - 1, args->items);
	if (read(job->cue[0], &cue, 1) != 1)
		_exit(CANNOT_RUN);
	use_as_standard_files(job->fds);
	_exit(module(args->nr - 1, args->items));
}

static void job__close_cue(struct job *job)
{
	close(job->cue[0]);
	close(job->cue[1]);
}

/* Our own reading end is still open, so a job that has died raises no SIGPIPE. */
void job__give_input(struct job *job, struct span input)
{
	int fd = job->fds[STDIN_FILENO];

	if (file__write_all(fd, input.data, input.size) || lseek(fd, 0, SEEK_SET) ||
	    file__write_all(job->cue[1], "", 1))
		out_of_memory();
	job__close_cue(job);
}

void job__call_off(struct job *job)
{
	if (job->pid > 0)
		kill(job->pid, SIGKILL);
	job__close_cue(job);
	job__finish(job, NULL, NULL);
}

int job__finish(struct job *job, struct buf *output, struct buf *messages)
{
	int status = -1;

	while (job->pid > 0 && waitpid(job->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	job->pid = 0;
	memory_file__take(job->fds[STDIN_FILENO], NULL);
	memory_file__take(job->fds[STDOUT_FILENO], status ? NULL : output);
	memory_file__take(job->fds[STDERR_FILENO], messages);
	if (!status)
		return 0;
	return WIFEXITED(status) && WEXITSTATUS(status) != CANNOT_RUN ? -EINVAL : -ENOEXEC;
}
