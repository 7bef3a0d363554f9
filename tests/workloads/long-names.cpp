// SPDX-License-Identifier: GPL-2.0-only
// Its time is in a function with a name of thousands of characters, and in one inlined into that.
#include <ctime>

template <int Depth> struct Nested {
	using Inner = typename Nested<Depth - 1>::Type;
	template <typename Left, typename Right> struct Pair {
	};
	using Type = Pair<Inner, Inner>;
};

template <> struct Nested<0> {
	using Type = int;
};

static volatile long sink;

static inline __attribute__((always_inline)) void count()
{
	for (long i = 0; i < 3000000; i++)
		sink = sink + i;
}

template <typename Tag> struct Worker {
	static __attribute__((noinline)) void run()
	{
		count();
		for (long i = 0; i < 1000000; i++)
			sink = sink - i;
	}
};

// With an argument it runs until it is killed.
int main(int argc, char **)
{
	while (argc > 1 || clock() < CLOCKS_PER_SEC / 5)
		Worker<Nested<7>::Type>::run();
	return 0;
}
