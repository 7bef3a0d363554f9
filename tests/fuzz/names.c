// SPDX-License-Identifier: GPL-2.0-only
#include "base/alloc.h"
#include "object/demangle.h"
#include "tests/fuzz/targets.h"

bool fuzz_demangle(struct span input)
{
	__autofree char *name = xstrndup(input.size ? (const char *)input.data : "", input.size);
	struct arena arena = { 0 };
	bool understood = demangle(name, false, &arena) != name;

	understood |= demangle(name, true, &arena) != name;
	understood |= demangle_java(name, &arena) != name;
	understood |= demangle_ada(name, &arena) != name;
	arena__exit(&arena);
	return understood;
}
