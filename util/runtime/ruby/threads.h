/* SPDX-License-Identifier: GPL-2.0-only */
/* Ruby's threads. The VM has a list of ractors, and each of those has a list of threads. */
#ifndef LIVEPERF_RUNTIME_RUBY_THREADS_H
#define LIVEPERF_RUNTIME_RUBY_THREADS_H

#include "runtime/ruby/vm.h"

/* Returns the rb_thread_t at @address as the walker takes it. */
struct walk_thread ruby_vm__thread(const struct ruby_vm *vm, u64 address);

#endif
