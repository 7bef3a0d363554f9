// SPDX-License-Identifier: GPL-2.0-only
/* The targets whose input is a whole recording. */
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/str.h"
#include "builtin/builtin.h"
#include "live/live.h"
#include "profile/profile.h"
#include "tests/fuzz/targets.h"

#define PIPE_SIZE (1 << 16)

static int run_command(int (*command)(int, const char **), const char *words, int input)
{
	struct arena arena = { 0 };
	str_vec argv = { 0 };
	int status;

	str__split(arena__printf(&arena,
				 "%s --symfs " EMPTY_ROOT
				 " --kallsyms /dev/null -i /proc/self/fd/%d",
				 words, input),
		   " ", &arena, &argv);
	vec__push(&argv, NULL);
	status = command((int)argv.nr - 1, argv.items);
	vec__exit(&argv);
	arena__exit(&arena);
	return status;
}

bool fuzz_perf_data(struct span input)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	bool understood =
		fd >= 0 && !file__write_all(fd, input.data, input.size) &&
		!run_command(cmd_report, "report --stdio --header -I -s comm,dso,sym,srcline,tier",
			     fd);

	run_command(
		cmd_script,
		"script --show-mmap-events --show-task-events --show-bpf-events --show-text-poke-events --show-namespace-events --show-switch-events",
		fd);
	run_command(cmd_report, "report --stdio --mem-mode -s +dcacheline,symbol_iaddr,weight,pmu",
		    fd);
	run_command(cmd_report,
		    "report -T -s weight,addr --switch-on cpu-clock --switch-off cpu-clock", fd);
	run_command(cmd_report, "report --summary", fd);
	run_command(cmd_report, "report --json", fd);
	run_command(cmd_report, "report -D", fd);
	close(fd);
	return understood;
}

static void *close_soon(void *fd)
{
	usleep(3000);
	close(*(int *)fd);
	return NULL;
}

static u64 count_samples(const struct session *session)
{
	struct profile profile;
	u64 nr;

	profile__build(&profile, session,
		       &(struct profile_options){ .stacks = true, .samples = true });
	nr = profile.nr_samples;
	profile__exit(&profile);
	return nr;
}

/* The pipe stays open for long enough to be taken for a recorder's, and so is read in batches. */
bool fuzz_live_pipe(struct span input)
{
	struct diag diag = { .verbose = -1 };
	const struct session_options options = { .recording = { .diag = &diag,
								.follow_after_ms = 1 },
						 .machine.kallsyms = "/dev/null",
						 .symfs = EMPTY_ROOT };
	struct session session;
	const struct stream *stream = &session.recording.stream;
	struct live live = { 0 };
	pthread_t closer;
	struct error err;
	int ends[2], ret;
	u64 nr = 0;

	if (pipe(ends) || file__write_all(ends[1], input.data, min(input.size, PIPE_SIZE)) ||
	    dup2(ends[0], STDIN_FILENO) < 0 || pthread_create(&closer, NULL, close_soon, &ends[1]))
		abort();
	ret = session__open(&session, "-", &options, &err);
	if (!ret && stream->following)
		live__init(&live, &session);
	for (; !ret; ret = live__follow_pipe(&live, input.size % 2, &err)) {
		nr += count_samples(&session);
		if (!stream->following || stream->ended)
			break;
	}
	session__close(&session);
	live__exit(&live);
	pthread_join(closer, NULL);
	close(ends[0]);
	diag__exit(&diag);
	return nr;
}
