/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls of the architecture that liveperf was built for. The table is constant. */
#ifndef LIVEPERF_HOST_SYSCALL_NAME_H
#define LIVEPERF_HOST_SYSCALL_NAME_H

/* Returns NULL for one that is newer than the headers of the build. */
const char *syscall__name(long number);

#endif
