// SPDX-License-Identifier: GPL-2.0-only
#include "base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"

#define SPINS_BEFORE_SLEEP 200

unsigned int parallel__workers(void)
{
	const char *wanted = getenv("LIVEPERF_THREADS");
	long nr = wanted ? strtol(wanted, NULL, 10) : 0;
	cpu_set_t cpus;

	if (nr < 1)
		nr = sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_WORKERS : CPU_COUNT(&cpus);
	return min(nr, MAX_WORKERS);
}

static void *task__main(void *arg)
{
	struct task *task = arg;

	task->fn(task->ctx);
	return NULL;
}

int task__start_thread(struct task *task, void (*fn)(void *ctx), void *ctx)
{
	sigset_t blocked, old;
	int ret;

	*task = (struct task){ .fn = fn, .ctx = ctx };
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	sigdelset(&blocked, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	ret = pthread_create(&task->thread, NULL, task__main, task);
	task->running = !ret;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -ret;
}

void task__start(struct task *task, void (*fn)(void *ctx), void *ctx)
{
	if (task__start_thread(task, fn, ctx))
		fn(ctx);
}

void task__wait(struct task *task)
{
	if (task->running)
		pthread_join(task->thread, NULL);
	task->running = false;
}

struct loop {
	void (*fn)(void *ctx, unsigned int worker, size_t item);
	void *ctx;
	size_t nr;
	atomic_size_t next;
	atomic_uint next_worker;
};

static void loop__run(void *arg)
{
	struct loop *loop = arg;
	unsigned int worker = loop->next_worker++;

	for (size_t item; (item = loop->next++) < loop->nr;)
		loop->fn(loop->ctx, worker, item);
}

void parallel__for(unsigned int workers, size_t nr,
		   void (*fn)(void *ctx, unsigned int worker, size_t item), void *ctx)
{
	struct loop loop = { .fn = fn, .ctx = ctx, .nr = nr };
	struct task tasks[MAX_WORKERS];
	size_t nr_tasks = min(min(workers, MAX_WORKERS), nr);

	for (size_t i = 1; i < nr_tasks; i++)
		task__start(&tasks[i], loop__run, &loop);
	loop__run(&loop);
	for (size_t i = 1; i < nr_tasks; i++)
		task__wait(&tasks[i]);
}

struct ordered {
	void (*fn)(void *ctx, unsigned int worker, size_t item, struct buf *out);
	void *ctx;
	int fd;
	atomic_int ret;
	atomic_size_t turn;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	struct {
		_Alignas(64) struct buf out;
	} workers[MAX_WORKERS];
};

static void ordered__run(void *ctx, unsigned int worker, size_t item)
{
	struct ordered *ordered = ctx;
	struct buf *out = &ordered->workers[worker].out;

	if (!ordered->ret)
		ordered->fn(ordered->ctx, worker, item, out);

	/* The turn is usually moments away, and waking a sleeping core takes longer than that. */
	for (int i = 0; i < SPINS_BEFORE_SLEEP && ordered->turn != item; i++)
		sched_yield();
	pthread_mutex_lock(&ordered->lock);
	while (ordered->turn != item)
		pthread_cond_wait(&ordered->turn_changed, &ordered->lock);
	pthread_mutex_unlock(&ordered->lock);

	if (!ordered->ret)
		ordered->ret = buf__flush(out, ordered->fd);

	pthread_mutex_lock(&ordered->lock);
	ordered->turn++;
	pthread_cond_broadcast(&ordered->turn_changed);
	pthread_mutex_unlock(&ordered->lock);
}

int parallel__write(unsigned int workers, size_t nr,
		    void (*fn)(void *ctx, unsigned int worker, size_t item, struct buf *out),
		    void *ctx, int fd)
{
	struct ordered ordered = {
		.fn = fn,
		.ctx = ctx,
		.fd = fd,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_changed = PTHREAD_COND_INITIALIZER,
	};

	parallel__for(workers, nr, ordered__run, &ordered);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		buf__exit(&ordered.workers[i].out);
	return ordered.ret;
}

bool task__wait_at_most(struct task *task, u64 ns)
{
	u64 end = clock__wall_ns() + ns;
	const struct timespec deadline = { (time_t)(end / NSEC_PER_SEC),
					   (long)(end % NSEC_PER_SEC) };
	bool has_ended = !task->running || !pthread_timedjoin_np(task->thread, NULL, &deadline);

	if (!has_ended)
		pthread_detach(task->thread);
	task->running = false;
	return has_ended;
}
