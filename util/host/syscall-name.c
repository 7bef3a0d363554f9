// SPDX-License-Identifier: GPL-2.0-only
#include "host/syscall-name.h"

#include <sys/syscall.h>

#include "base/types.h"

static const struct {
	long number;
	const char *name;
} syscalls[] = {
#include "syscalls.inc"
};

const char *syscall__name(long number)
{
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++) {
		if (syscalls[i].number == number)
			return syscalls[i].name;
	}
	return NULL;
}
