// SPDX-License-Identifier: GPL-2.0-only
#include "base/vec.h"

void *vec__grow(void *items, size_t *cap, size_t wanted, size_t item_size)
{
	*cap = max(wanted, *cap * 2 + 4);
	return xreallocarray(items, *cap, item_size);
}
