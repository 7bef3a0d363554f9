// SPDX-License-Identifier: GPL-2.0-only
#include "record/probe-job.h"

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

static void job__rehearse(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
			  struct span rehearsal)
{
	char go;

	close(job->gate[1]);
	dup2(memory_file__create(rehearsal), STDIN_FILENO);
	dup2(memory_file__create((struct span){ 0 }), STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	module(args->nr - 1, args->items);
	if (TEMP_FAILURE_RETRY(read(job->gate[0], &go, 1)) != 1)
		_exit(CANNOT_RUN);
}

static void job__fork(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		      struct span input, struct span rehearsal)
{
	for (int i = 0; i < 3; i++)
		job->fds[i] = memory_file__create(i == STDIN_FILENO ? input : (struct span){ 0 });
	vec__push(args, NULL);
	job->pid = fork();
	if (!job->pid) {
		if (rehearsal.size)
			job__rehearse(job, module, args, rehearsal);
		for (int i = 0; i < 3; i++)
			dup2(job->fds[i], i);
		if (module)
			_exit(module(args->nr - 1, args->items));
		execvp(args->items[0], (char **)args->items);
		_exit(CANNOT_RUN);
	}
	for (int i = 0; i < 3; i++)
		fcntl(job->fds[i], F_SETFD, FD_CLOEXEC);
	vec__exit(args);
}

void job__start(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		struct span input)
{
	job__fork(job, module, args, input, (struct span){ 0 });
}

void job__start_early(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		      struct span rehearsal)
{
	if (pipe2(job->gate, O_CLOEXEC))
		out_of_memory();
	job__fork(job, module, args, (struct span){ 0 }, rehearsal);
}

/* Its reading end is still open here, so a job that has crashed causes no SIGPIPE. */
void job__feed(struct job *job, struct span input)
{
	int fd = job->fds[STDIN_FILENO];

	if (file__write_all(fd, input.data, input.size) || lseek(fd, 0, SEEK_SET) ||
	    file__write_all(job->gate[1], "", 1))
		out_of_memory();
	close(job->gate[0]);
	close(job->gate[1]);
}

void job__cancel(struct job *job)
{
	if (job->pid > 0)
		kill(job->pid, SIGKILL);
	close(job->gate[0]);
	close(job->gate[1]);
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
