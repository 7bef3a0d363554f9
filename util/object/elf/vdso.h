/* SPDX-License-Identifier: GPL-2.0-only */
/* The vdso of the running kernel, for programs of our own word size. */
#ifndef LIVEPERF_OBJECT_ELF_VDSO_H
#define LIVEPERF_OBJECT_ELF_VDSO_H

#include "base/types.h"

#define VDSO_NAME "[vdso]"

/* Returns the vdso as a whole ELF file. It is empty if the kernel gave us none. */
struct span vdso__own_image(void);

#endif
