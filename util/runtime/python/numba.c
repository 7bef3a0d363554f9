// SPDX-License-Identifier: GPL-2.0-only
#include "runtime/python/numba.h"

#include "base/buf.h"
#include "base/paths.h"

#define COLLECTOR "libliveperf-numba.so"

void numba__switch_on(struct launch *launch)
{
	__autofree char *collector = paths__resource(COLLECTOR);

	if (!collector || getenv("INTEL_JIT_PROFILER64")) {
		diag__debug(launch->diag, "--jit: for numba, nothing is switched on: %s",
			    collector ? "INTEL_JIT_PROFILER64 is set" : COLLECTOR " is missing");
		return;
	}
	launch__set(launch, "INTEL_JIT_PROFILER64", collector);
	/* Otherwise LLVM describes whole object files, through another interface. */
	launch__set(launch, "INTEL_JIT_BACKWARD_COMPATIBILITY", "1");
	if (getenv("NUMBA_ENABLE_PROFILING"))
		return;
	launch__set(launch, "NUMBA_ENABLE_PROFILING", "1");
	/* It would follow the switch, and bring bounds checks that slow a program or make it fail.
	 */
	if (!getenv("NUMBA_DEBUGINFO"))
		launch__set(launch, "NUMBA_DEBUGINFO", "0");
}

/* Adds one part of a qualified name. numba writes "<locals>" as "_3clocals_3e". */
static void add_scope(struct buf *out, const char *scope)
{
	if (out->len)
		buf__puts(out, ".");
	if (str__starts(scope, "_3c") && str__ends(scope + strlen("_3c"), "_3e"))
		buf__printf(out, "<%.*s>", (int)(strlen(scope) - strlen("_3c_3e")),
			    scope + strlen("_3c"));
	else
		buf__puts(out, scope);
}

/* "__main__::Class::inner[abi:v1][abi:c8tJTIeF...]", once it is demangled as C++. */
bool numba__parse_name(const char *symbol, struct arena *arena, struct jit_name *name)
{
	const char *tags = strstr(symbol, "[abi:v");
	struct buf dotted = { 0 };
	str_vec scopes = { 0 };

	/* The first converts a function's arguments, and the others manage memory. */
	if (str__after(symbol, "cfunc._ZN", "NRT_", "nrt_atomic_"))
		return jit_name__mark_stub(name);
	if (!tags)
		return false;
	str__split(arena__strndup(arena, symbol, tags - symbol), ":", arena, &scopes);
	vec__for_each(scope, &scopes)
		add_scope(&dotted, *scope);
	name->name = arena__strdup(arena, buf__str(&dotted));
	name->tier = "numba";
	vec__exit(&scopes);
	buf__exit(&dotted);
	/* This is the wrapper through which the interpreter calls it. */
	return str__starts(symbol, "cpython::") ? jit_name__mark_stub(name) : true;
}
