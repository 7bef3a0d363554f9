/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The last resort for a library that has been removed, whose mapping only root may open: it is put
 * together again from the memory of its process. That gives its code, build-id, dynamic symbols and
 * unwinding tables. Its sections, which were never loaded, and its data are left out. Safe across
 * threads.
 */
#ifndef LIVEPERF_HOST_LOADED_IMAGE_H
#define LIVEPERF_HOST_LOADED_IMAGE_H

#include "host/mapped-file.h"

struct remote;

/* Returns a scratch file of at most @max_size bytes with that ELF file, or a negative errno. */
int mapped_file__rebuild(const struct mapped_file *file, u64 max_size);

/* The same for the 64-bit file whose header is at @address in the memory that @remote looks at. */
int loaded_image__rebuild(struct remote *remote, u64 address, u64 max_size);

#endif
