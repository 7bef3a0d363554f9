/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel that runs now says about itself, to tell its recordings from others. */
#ifndef LIVEPERF_OBJECT_RUNNING_KERNEL_H
#define LIVEPERF_OBJECT_RUNNING_KERNEL_H

#include "base/buf.h"
#include "format/build-id.h"

/* Reads the build-id of @module, or for NULL that of the kernel itself. */
bool running_kernel__build_id(const char *module, struct build_id *id);
/* Returns the id of this boot, for the caller to free, or NULL if it is unknown. */
char *running_kernel__boot_id(void);
/* Returns a number that changes when a module is loaded or unloaded. */
u64 running_kernel__hash_modules(void);

/*
 * The text of /proc/kallsyms. The kernel takes 50 ms to write it, so a copy is kept for each
 * boot; that copy is right for the kernel proper, but not for modules.
 */
struct file_map;
int running_kernel__kallsyms(struct buf *text);
int running_kernel__saved_kallsyms(struct file_map *map);
void running_kernel__save_kallsyms(struct span text);

#endif
