// SPDX-License-Identifier: GPL-2.0-only
#include "agent/agent.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/coverage.h"
#include "agent/kept-slices.h"
#include "agent/outlets.h"
#include "base/file.h"

/* A ring holds the stack dumps of about half a second. */
#define MIN_RING_SIZE (1 << 20)
#define MAX_RING_SIZE (16 << 20)

struct agent {
	const struct agent_options *options;
	struct diag *diag;
	struct outlets outlets;
	int state_fd, dir_fd; /* which hold locks; or -1 */
	struct kept_slices slices;
	struct buf survivors; /* with -p, the processes that the last recording left running */
	bool has_recorded, is_done;
};

static void agent__take(void *ctx, const struct period *period)
{
	struct agent *agent = ctx;

	kept_slices__expire(&agent->slices);
	outlets__take(&agent->outlets, period);
}

static u64 agent_options__ring_pages(const struct agent_options *options)
{
	u64 wanted = options->frequency * MAX_STACK_DUMP / 2, size = MIN_RING_SIZE;

	while (size < wanted && size < MAX_RING_SIZE)
		size *= 2;
	/* With --wall, a ring takes every context switch too. */
	return size * (options->wall ? 4 : 1) / getpagesize();
}

static void agent__set_options(struct agent *agent, struct record_options *record,
			       struct host *host)
{
	const struct agent_options *options = agent->options;

	record->target = options->target;
	record->target.children = options->target.pids;
	if (agent->survivors.len) {
		record->target.pids = buf__str(&agent->survivors);
		record->target.may_have_ended = true;
	}
	record->cmdline = options->cmdline;
	record->frequency = options->frequency;
	record->ring_pages = agent_options__ring_pages(options);
	record->callchain =
		(struct callchain_options){ .mode = CALLCHAIN_DWARF, .stack_size = MAX_STACK_DUMP };
	record->unwind_now = record->is_background = true;
	record->wall = options->wall;
	record->no_source_maps = options->no_source_maps;
	record->switch_output.ns = options->period;
	record->switch_output.on_signal = true;
	record->output = agent->slices.output;
	record->own_cache = agent->slices.cache;
	if (options->native_only)
		return;
	record_options__read_interpreters(record, host, false, agent->diag);
	/* The recorder would learn of a new one too late for its first samples. */
	record->expects_interpreter = true;
	record_options__expect_vms(record, host, false, agent->diag);
}

static int agent__start_recording(struct agent *agent, struct recorder *rec, struct error *err)
{
	const struct agent_options *options = agent->options;
	const struct periods_options periods = {
		.session = { .recording.diag = agent->diag,
			     .no_source_maps = options->no_source_maps },
		.profile = { .stacks = true, .lines = true, .inlines = true, .by_program = true },
		.take = agent__take,
		.ctx = agent,
	};
	int ret = evlist__parse(&rec->events, "cpu-clock", err);

	if (!ret && options->cgroup)
		ret = evlist__set_cgroups(&rec->events, options->cgroup, err);
	if (ret)
		return ret;
	rec->events.events.items[0]->evsel.attr.exclude_idle = 1;
	agent__set_options(agent, &rec->options, rec->events.host);
	ret = recorder__prepare(rec, err);
	if (ret)
		return ret;
	recorder__add_periods(rec, &periods);
	return recorder__start(rec, err);
}

/* Returns when the recording is over, or has to be started anew. */
static int agent__follow(struct agent *agent, struct recorder *rec, struct error *err)
{
	u64 checked = rec->switch_at;

	while (!rec->done) {
		int ret = recorder__poll(rec, -1, err);
		__autofree char *gap = NULL;

		if (ret)
			return ret;
		if (rec->switch_at == checked)
			continue;
		checked = rec->switch_at;
		gap = recorder__find_gap(rec);
		if (gap) {
			diag__debug(agent->diag, "%s, so the events are opened anew", gap);
			return 0;
		}
	}
	agent->is_done = rec->stop_signal || agent->options->target.pids;
	return 0;
}

static void agent__greet(const struct agent *agent)
{
	const struct agent_options *options = agent->options;
	const struct http *http = agent->outlets.sender.http;

	diag__note(agent->diag, "sampling at %" PRIu64 " Hz, for %s%s%s every %g s",
		   options->frequency, http ? http__address(http) : "",
		   http && options->dir ? " and " : "", options->dir ?: "",
		   (double)options->period / NSEC_PER_SEC);
	if (agent->slices.dir)
		diag__note(agent->diag, "the last %g s are kept; open them with: report -i %s",
			   (double)options->keep / NSEC_PER_SEC, agent->slices.dir);
}

static int agent__record(struct agent *agent, struct error *err)
{
	struct recorder rec;
	struct host host;
	int ret;

	host__init(&host);
	recorder__init(&rec, &host, agent->diag);
	ret = agent__start_recording(agent, &rec, err);
	if (!ret) {
		agent->outlets.health.restarts += agent->has_recorded;
		agent__greet(agent);
		agent->has_recorded = true;
		ret = agent__follow(agent, &rec, err);
		if (ret)
			recorder__finish(&rec, NULL);
		else
			ret = recorder__finish(&rec, err);
		agent->is_done |= recorder__was_told_to_stop(&rec);
		if (!ret && !agent->is_done && agent->options->target.pids) {
			agent->survivors.len = 0;
			recorder__list_survivors(&rec, &agent->survivors);
			ret = agent->survivors.len ? 0 : -ESRCH;
		}
	}
	recorder__exit(&rec);
	host__exit(&host);
	return ret;
}

static sigset_t stop_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal arrives even if it is ignored, which would undo nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

/* A recording watches for signals itself. Before and after it, none may end the agent at once. */
static void hold_signals(void)
{
	sigset_t signals = stop_signals();

	sigaddset(&signals, SIGUSR2);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void agent__idle(struct agent *agent)
{
	u64 period = agent->options->period;
	const struct timespec time = { (time_t)(period / NSEC_PER_SEC),
				       (long)(period % NSEC_PER_SEC) };
	const sigset_t signals = stop_signals();

	agent->is_done = sigtimedwait(&signals, NULL, &time) > 0;
	kept_slices__expire(&agent->slices);
	outlets__idle(&agent->outlets);
}

static int agent__loop(struct agent *agent, struct error *err)
{
	const struct target_options *target = &agent->options->target;

	while (!agent->is_done) {
		int ret = agent__record(agent, err);

		if (ret == -ESRCH && target->user) {
			diag__note(agent->diag, "user %s runs no process; waiting for one",
				   target->user);
			agent__idle(agent);
		} else if (ret == -ESRCH && target->pids && agent->has_recorded) {
			diag__note(
				agent->diag,
				"the processes of -p %s have ended; any child that is left needs a -p of its own",
				target->pids);
			agent->is_done = true;
		} else if (ret) {
			return ret;
		}
	}
	return 0;
}

/* Two agents would send each other's periods, and remove each other's files. */
static int claim_folder(const char *dir, const char *option, int *fd, struct error *err)
{
	int ret = file__make_dirs(dir, 0700);

	if (!ret)
		*fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (!ret && (*fd < 0 || eaccess(dir, W_OK) || flock(*fd, LOCK_EX | LOCK_NB)))
		ret = error__errno();
	if (!ret)
		return 0;
	return error__set(err, ret, "%s: %s; choose another folder with %s", dir,
			  ret == -EWOULDBLOCK ? "another agent is using it" : strerror(-ret),
			  option);
}

static bool paths__are_one_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && stat__same_file(&first, &second);
}

static int agent__claim_folders(struct agent *agent, struct error *err)
{
	const struct agent_options *options = agent->options;
	int ret = options->dir ? claim_folder(options->dir, "--dir", &agent->dir_fd, err) : 0;

	if (!ret && !(options->dir && paths__are_one_file(options->dir, options->state_dir)))
		ret = claim_folder(options->state_dir, "--state-dir", &agent->state_fd, err);
	if (!ret && options->keep)
		kept_slices__init(&agent->slices, options->state_dir, options->keep);
	return ret;
}

int agent__run(const struct agent_options *options, struct diag *diag, struct error *err)
{
	struct agent agent = { .options = options, .diag = diag, .state_fd = -1, .dir_fd = -1 };
	int ret;

	hold_signals();
	ret = outlets__init(&agent.outlets, options, diag, err) ?:
		      agent__claim_folders(&agent, err)		?:
								  outlets__open(&agent.outlets, err);
	if (!ret)
		ret = agent__loop(&agent, err);
	if (!ret || agent.has_recorded)
		outlets__close(&agent.outlets);
	outlets__exit(&agent.outlets);
	if (agent.state_fd >= 0)
		close(agent.state_fd);
	if (agent.dir_fd >= 0)
		close(agent.dir_fd);
	kept_slices__exit(&agent.slices);
	buf__exit(&agent.survivors);
	return ret;
}
