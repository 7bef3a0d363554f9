// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/alloc.h"
#include "host/loaded-image.h"
#include "host/remote.h"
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

bool fuzz_loaded_image(struct span input)
{
	const u64 address = UINT64_C(0x7f0000000000);
	struct remote *remote;
	int fd;

	if (!input.size)
		return false;
	remote = remote__new();
	remote__look_at_bytes(remote, address, input);
	fd = loaded_image__rebuild(remote, address, 1 << 20);
	remote__delete(remote);
	return fd >= 0 && !close(fd);
}
