/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's constants that are newer than the oldest headers that we build with, those of Linux
 * 5.15. Include this, or perf-data.h, in place of the kernel's headers.
 *
 * The kernel declares most of them in enums, which the preprocessor cannot ask about, and vendors
 * add them to old versions. So each is a macro that comes after the kernel's name and hides it.
 */
#ifndef LIVEPERF_FORMAT_KERNEL_ABI_H
#define LIVEPERF_FORMAT_KERNEL_ABI_H

#include <linux/btf.h>
#include <linux/perf_event.h>

#define PERF_FORMAT_LOST (1U << 4) /* 6.0 */

#define BTF_KIND_DECL_TAG 17 /* 5.16 */
#define BTF_KIND_TYPE_TAG 18 /* 5.17 */
#define BTF_KIND_ENUM64	  19 /* 6.0 */

#endif
