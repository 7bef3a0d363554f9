// SPDX-License-Identifier: GPL-2.0-only
#include "record/interpreted/process.h"

#include "base/clock.h"
#include "host/process.h"
#include "runtime/runtime.h"

/* What has failed is tried again after the first of these, and then half as often each time. */
#define MIN_PATIENCE_NS NSEC_PER_MSEC
#define MAX_PATIENCE_NS (256 * NSEC_PER_MSEC)
/* A process that is starting has frames at any moment, so for a while it is asked often. */
#define EAGER_TRIES 256
/* A check can fail because the memory changed under it, but not this often. */
#define MAX_FAILURES 5
/* Between two searches for a thread, no more than this many times as long as one takes. */
#define PATIENCE_PER_COST 100
/* Threads are not seen to end. Past this many, all are forgotten. */
#define MAX_THREADS 16384

struct interpreted_thread {
	struct walk_thread found;
	bool is_found;
	u64 next_try, patience;
};

struct interpreted_process *interpreted_process__new(struct interpreted_common *common, pid_t pid,
						     u64 first_sample)
{
	struct interpreted_process *process = xmalloc(sizeof(*process));

	/* A reader that sleeps on the lock lets its thread run on, so it spins a little first. */
	*process = (struct interpreted_process){ .pid = pid,
						 .first_sample = first_sample,
						 .common = common,
						 .users = 1,
						 .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP };
	return process;
}

struct interpreted_process *interpreted_process__get(struct interpreted_process *process)
{
	process->users++;
	return process;
}

static void interpreted_process__forget_threads(struct interpreted_process *process)
{
	u64map__exit(&process->thread_by_tid);
	vec__exit(&process->threads);
}

void interpreted_process__put(struct interpreted_process *process)
{
	if (--process->users)
		return;
	interpreter__exit(&process->found.interpreter);
	lang_functions__exit(&process->functions);
	interpreted_process__forget_threads(process);
	free(process);
}

/* A server has many workers that are alike, so each reason is given for one of them. */
static void interpreted_process__refuse(struct interpreted_process *process, const char *why)
{
	struct interpreted_common *common = process->common;
	const char *version = process->found.interpreter.version;
	bool is_new;

	process->state = INTERPRETED_NEVER;
	pthread_mutex_lock(&common->lock);
	is_new = u64map__add(&common->refusals,
			     hash_pair(hash_bytes(why, strlen(why)), process->found.runtime));
	pthread_mutex_unlock(&common->lock);
	diag__say(common->diag, is_new ? DIAG_WARNING : DIAG_DEBUG,
		  "process %d is %s%s%s, whose frames are left out: %s", process->pid,
		  runtime__ops(process->found.runtime)->name, *version ? " " : "", version, why);
}

static void interpreted_process__search(struct interpreted_process *process)
{
	struct error err;
	int ret = interpreter_search__in_process(process->common->search, process->pid,
						 &process->found, &err);

	if (!ret)
		process->state = INTERPRETED_STARTING;
	else if (process->found.runtime == NO_RUNTIME)
		process->state = INTERPRETED_NEVER;
	else
		interpreted_process__refuse(process, err.text);
}

static void interpreted_process__get_ready(struct interpreted_process *process)
{
	struct process_status status = { .inner_pid = process->pid };

	process__status(process->pid, &status);
	process->inner_pid = status.inner_pid;
	if (lang_functions__init(&process->functions, &process->common->space, process->pid)) {
		interpreted_process__refuse(process,
					    "there is no room for their names; raise ulimit -n");
		return;
	}
	diag__debug(process->common->diag, "process %d is %s %s, and its frames are read",
		    process->pid, runtime__ops(process->found.runtime)->name,
		    process->found.interpreter.version);
	process->state = INTERPRETED_READY;
}

static u64 more_patience(u64 patience)
{
	return min(max(2 * patience, MIN_PATIENCE_NS), MAX_PATIENCE_NS);
}

static void interpreted_process__verify(struct interpreted_process *process, struct remote *remote)
{
	struct interpreter *interpreter = &process->found.interpreter;
	struct error err = { "" };
	int ret;

	remote__look_at(remote, process->pid);
	ret = interpreter->ops->verify(interpreter, remote, &err);
	if (!ret)
		interpreted_process__get_ready(process);
	else if (remote__error(remote) == -ESRCH)
		process->state = INTERPRETED_NEVER;
	else if (remote__error(remote) && remote__error(remote) != -EFAULT)
		interpreted_process__refuse(process, process__explain_unreadable(process->pid));
	else if (ret != -EAGAIN && ++process->nr_failures == MAX_FAILURES)
		interpreted_process__refuse(process, err.text);
	if (ret == -EAGAIN ? ++process->nr_tries < EAGER_TRIES : process->nr_failures == 1)
		process->patience = 0;
	process->patience = more_patience(process->patience);
	process->next_try = clock__now_ns() + process->patience;
}

bool interpreted_process__prepare(struct interpreted_process *process, struct remote *remote)
{
	enum interpreted_state state = process->state;

	if (state == INTERPRETED_READY || state == INTERPRETED_NEVER)
		return state == INTERPRETED_READY;
	pthread_mutex_lock(&process->lock);
	if (process->state == INTERPRETED_UNSEEN)
		interpreted_process__search(process);
	if (process->state == INTERPRETED_STARTING && clock__now_ns() >= process->next_try)
		interpreted_process__verify(process, remote);
	pthread_mutex_unlock(&process->lock);
	return process->state == INTERPRETED_READY;
}

static struct interpreted_thread *interpreted_process__thread(struct interpreted_process *process,
							      pid_t tid)
{
	u32 *index;

	if (process->threads.nr == MAX_THREADS)
		interpreted_process__forget_threads(process);
	index = u64map__slot(&process->thread_by_tid, (u32)tid);
	if (*index != NO_ID)
		return &process->threads.items[*index];
	*index = process->threads.nr;
	return vec__add(&process->threads);
}

static void interpreted_process__seek_thread(const struct interpreted_process *process,
					     struct remote *remote, pid_t tid,
					     struct interpreted_thread *thread)
{
	const struct interpreter *interpreter = &process->found.interpreter;
	struct process_status status = { .inner_pid = tid };
	struct walk_thread last = thread->found;
	u64 start = clock__now_ns(), end;

	if (process->inner_pid != process->pid)
		process__status(tid, &status);
	thread->is_found = interpreter->ops->find_thread(
		interpreter, remote, (struct inner_thread){ process->inner_pid, status.inner_pid },
		&thread->found);
	/* A thread that keeps getting new states, as one that calls back does, is worth following.
	 */
	if (thread->is_found && memcmp(&last, &thread->found, sizeof(last)))
		thread->patience = 0;
	else
		thread->patience = more_patience(thread->patience);
	end = clock__now_ns();
	thread->next_try = end + min(thread->patience, (end - start) * PATIENCE_PER_COST);
}

bool interpreted_process__find_thread(struct interpreted_process *process, struct remote *remote,
				      pid_t tid, bool is_in_doubt, struct walk_thread *found)
{
	const struct interpreter *interpreter = &process->found.interpreter;
	struct interpreted_thread *thread;
	bool is_found;

	pthread_mutex_lock(&process->lock);
	thread = interpreted_process__thread(process, tid);
	is_in_doubt = is_in_doubt || !thread->is_found ||
		      (interpreter->ops->may_have_moved &&
		       interpreter->ops->may_have_moved(interpreter, remote, &thread->found));
	if (is_in_doubt && clock__now_ns() >= thread->next_try)
		interpreted_process__seek_thread(process, remote, tid, thread);
	*found = thread->found;
	is_found = thread->is_found;
	pthread_mutex_unlock(&process->lock);
	return is_found;
}

void interpreted_process__name(struct interpreted_process *process, struct walk *walk,
			       struct lang_frame *frames)
{
	pthread_mutex_lock(&process->lock);
	for (u32 i = 0; i < walk->nr; i++)
		frames[i] = lang_functions__name(&process->functions, &process->found.interpreter,
						 walk, &walk->frames[i]);
	pthread_mutex_unlock(&process->lock);
}
