/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of Ruby's classes and modules. */
#ifndef LIVEPERF_RUNTIME_RUBY_CLASS_H
#define LIVEPERF_RUNTIME_RUBY_CLASS_H

#include "runtime/ruby/vm.h"

/*
 * Returns what goes before the name of a method of @owner: "Foo::Bar#", or "Foo." for a singleton
 * method, or "" if the owner has no name. Returns NULL if it is no class or module.
 */
const char *ruby_vm__method_prefix(const struct ruby_vm *vm, u64 owner);

#endif
