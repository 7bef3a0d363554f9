// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/probe-job.h"

#include <fcntl.h>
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

void job__start(struct job *job, typeof(liveperf_clang_main) *module, str_vec *args,
		struct span input)
{
	for (int i = 0; i < 3; i++)
		job->fds[i] = memory_file__create(i == STDIN_FILENO ? input : (struct span){ 0 });
	vec__push(args, NULL);
	job->pid = fork();
	if (!job->pid) {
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
