// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "base/alloc.h"
#include "host/loaded-image.h"
#include "host/remote.h"
#include "object/demangle.h"
#include "output/shorten.h"
#include "profile/file-names.h"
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

bool fuzz_long_name(struct span input)
{
	struct buf name = { 0 }, text = { 0 };
	struct file_names files = { 0 };
	bool is_shortened = false;

	buf__add_printable(&name, (const char *)input.data, input.size);
	for (int columns = 1; columns < 100; columns += 7) {
		text.len = 0;
		buf__puts(&text, buf__str(&name));
		if (buf__shorten(&text, 0, columns) > columns ||
		    !text_is_printable(text.data, text.len))
			abort();
		is_shortened |= text.len < name.len;
	}
	file_names__add(&files, buf__str(&name));
	file_names__add(&files, buf__str(&text));
	file_names__finish(&files);
	file_names__exit(&files);
	buf__exit(&name);
	buf__exit(&text);
	return is_shortened;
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
