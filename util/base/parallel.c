// SPDX-License-Identifier: GPL-2.0-only
#include "base/parallel.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/timing.h"

#define SPINS_BEFORE_SLEEP 200

unsigned int parallel__workers(void)
{
	const char *wanted = getenv("LIVEPERF_THREADS");
	long nr = wanted ? strtol(wanted, NULL, 10) : 0;
	cpu_set_t cpus;

	if (timing__is_on())
		return MAX_WORKERS;
	if (nr < 1)
		nr = sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_WORKERS : CPU_COUNT(&cpus);
	return min(nr, MAX_WORKERS);
}

static void *task__main(void *arg)
{
	struct task *task = arg;

	if (CPU_COUNT(&task->cpus))
		sched_setaffinity(0, sizeof(task->cpus), &task->cpus);
	task->fn(task->ctx);
	return NULL;
}

static int task__create(struct task *task, const pthread_attr_t *attr)
{
	sigset_t blocked, old;
	int ret;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	sigdelset(&blocked, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	ret = pthread_create(&task->thread, attr, task__main, task);
	task->running = !ret;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -ret;
}

int task__start_thread(struct task *task, void (*fn)(void *ctx), void *ctx)
{
	*task = (struct task){ .fn = fn, .ctx = ctx };
	return task__create(task, NULL);
}

/*
 * The kernel often leaves a new thread behind its maker for milliseconds, while another CPU is
 * idle. So it is born with the maker's CPU forbidden, and is then allowed that again: by itself
 * before it starts to work, and by its maker in case it is kept waiting where it is.
 */
static int task__start_elsewhere(struct task *task, void (*fn)(void *ctx), void *ctx)
{
	cpu_set_t allowed, others;
	int ret, cpu = sched_getcpu();
	pthread_attr_t attr;

	if (cpu < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < 2)
		return -EINVAL;
	others = allowed;
	CPU_CLR(cpu, &others);
	pthread_attr_init(&attr);
	pthread_attr_setaffinity_np(&attr, sizeof(others), &others);
	*task = (struct task){ .fn = fn, .ctx = ctx, .cpus = allowed };
	ret = task__create(task, &attr);
	pthread_attr_destroy(&attr);
	if (!ret)
		pthread_setaffinity_np(task->thread, sizeof(allowed), &allowed);
	return ret;
}

void task__start(struct task *task, void (*fn)(void *ctx), void *ctx)
{
	if (task__start_elsewhere(task, fn, ctx) && task__start_thread(task, fn, ctx))
		fn(ctx);
}

void task__start_beside(struct task *task, void (*fn)(void *ctx), void *ctx)
{
	*task = (struct task){ 0 };
	if (parallel__workers() > 1)
		task__start(task, fn, ctx);
	else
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

/* The workers take turns, so that what they leave to be merged is as it would be. */
static void loop__run_timed(const struct loop *loop, size_t nr_workers)
{
	struct loop_timing timing;

	loop_timing__begin(&timing);
	for (size_t item = 0; item < loop->nr; item++) {
		loop->fn(loop->ctx, item % nr_workers, item);
		loop_timing__end_item(&timing);
	}
	loop_timing__end(&timing);
}

void parallel__for(unsigned int workers, size_t nr,
		   void (*fn)(void *ctx, unsigned int worker, size_t item), void *ctx)
{
	struct loop loop = { .fn = fn, .ctx = ctx, .nr = nr };
	struct task tasks[MAX_WORKERS];
	size_t nr_tasks = min(min(workers, MAX_WORKERS), nr);

	if (unlikely(timing__is_on()) && nr_tasks > 1) {
		loop__run_timed(&loop, nr_tasks);
		return;
	}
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
	u64 start;

	if (!ordered->ret)
		ordered->fn(ordered->ctx, worker, item, out);

	/* The turn is usually moments away, and waking a sleeping core takes longer than that. */
	for (int i = 0; i < SPINS_BEFORE_SLEEP && ordered->turn != item; i++)
		sched_yield();
	pthread_mutex_lock(&ordered->lock);
	while (ordered->turn != item)
		pthread_cond_wait(&ordered->turn_changed, &ordered->lock);
	pthread_mutex_unlock(&ordered->lock);

	start = clock__now_ns();
	if (!ordered->ret)
		ordered->ret = buf__flush(out, ordered->fd);
	timing__add_in_turn(clock__now_ns() - start);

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
