// SPDX-License-Identifier: GPL-2.0-only
#include "object/dynlib.h"

#include <dlfcn.h>

#include "base/alloc.h"

bool dynlib__resolve(const char *soname, const char *const *names, void *table)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	if (!library) {
		if (!strstr(dlerror() ?: "", strerror(ENOENT)))
			out_of_address_space(soname);
		return false;
	}
	for (size_t i = 0; names[i]; i++) {
		void *function = dlsym(library, names[i]);

		if (!function)
			return false;
		memcpy((char *)table + i * sizeof(function), &function, sizeof(function));
	}
	return true;
}
