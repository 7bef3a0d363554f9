// SPDX-License-Identifier: GPL-2.0-only
// Stacks of each shape that the flame graph's page has a tool for. Build it with -O0.
// shapes [extra milliseconds in grows()]
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile long sink;

static long used_ms()
{
	timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_MS(ms) for (long end = used_ms() + (ms); used_ms() < end;)

__attribute__((always_inline)) static inline void count()
{
	for (int i = 0; i < 50000; i++)
		sink = sink + i;
}

static void spin(long ms)
{
	FOR_MS(ms) count();
}

static void look_up()
{
	std::map<int, long> map;

	FOR_MS(60)
	for (int i = 0; i < 500; i++)
		map[i * 7919 % 1000]++;
}

template <int N> static void caller()
{
	spin(4 + N / 2);
	if constexpr (N > 0)
		caller<N - 1>();
}

static void pong(int depth);

static void ping(int depth)
{
	spin(10);
	if (depth)
		pong(depth);
}

static void pong(int depth)
{
	spin(10);
	ping(depth - 1);
}

static void deep(int depth)
{
	if (depth)
		deep(depth - 1);
	else
		spin(20);
}

static void burst()
{
	spin(30);
}

static void grows(long ms)
{
	spin(ms);
}

// Through a pointer, count() is not inlined.
static void indirect()
{
	void (*volatile call)() = count;

	FOR_MS(15) call();
}

static void touch()
{
	size_t size = 8 << 20;

	memset(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
	       size);
}

static void work(long extra)
{
	look_up();
	caller<9>();
	ping(3);
	grows(20 + extra);
	indirect();
	touch();
}

template <int N> static void trunk(long extra)
{
	if constexpr (N > 0)
		trunk<N - 1>(extra);
	else
		work(extra);
}

static void *helper(void *)
{
	pthread_setname_np(pthread_self(), "helper");
	burst();
	usleep(100000);
	burst();
	return nullptr;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_create(&thread, nullptr, helper, nullptr);
	pthread_join(thread, nullptr);
	trunk<40>(argc > 1 ? strtol(argv[1], nullptr, 10) : 0);
	deep(200);
	return 0;
}
