// SPDX-License-Identifier: GPL-2.0-only
// Works in C that Go has called, in Go that C has called back, and in that on a thread of C's.
package main

/*
#include <pthread.h>
#include <time.h>

extern void goCallback(void);

static volatile long sink;

__attribute__((noinline)) static void c_leaf(void) { for (long i = 0; i < 100000; i++) sink += i; }
__attribute__((noinline)) static void c_work(void) { while (clock() < CLOCKS_PER_SEC / 8) c_leaf(); }
#ifdef FRAMELESS
__attribute__((optimize("omit-frame-pointer")))
#endif
__attribute__((noinline)) static void c_calls_back(long until) { while (clock() < until) goCallback(); }

static void *c_thread(void *unused) { c_calls_back(CLOCKS_PER_SEC * 3 / 8); sink++; return unused; }

static void c_starts_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, 0, c_thread, 0);
	pthread_join(thread, 0);
}
*/
import "C"

var sink uint64

//go:noinline
func goLeaf() {
	for i := uint64(0); i < 200000; i++ {
		sink += i ^ sink
	}
}

//export goCallback
func goCallback() {
	goLeaf()
	sink++
}

//go:noinline
func intoC() {
	C.c_work()
	sink++
}

//go:noinline
func throughC() {
	C.c_calls_back(C.CLOCKS_PER_SEC / 4)
	sink++
}

func main() {
	intoC()
	throughC()
	C.c_starts_thread()
}
