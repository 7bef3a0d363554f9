/* SPDX-License-Identifier: GPL-2.0-only */
/* The compression formats that ELF files come in or contain. Safe across threads. */
#ifndef LIVEPERF_OBJECT_DECOMPRESS_H
#define LIVEPERF_OBJECT_DECOMPRESS_H

#include "base/buf.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_GZIP,
	COMPRESSION_ZSTD,
	COMPRESSION_XZ,
};

#define COMPRESSION_MAGIC_SIZE ((size_t)6)

/* Tells the format by its magic number. It never finds zlib, which has none. */
enum compression compression__detect(struct span data);

/* Decompresses @data into @out, and returns whether that gave exactly @size bytes. */
bool decompress__exact(enum compression kind, struct span data, void *out, size_t size);

/*
 * Decompresses data of unknown size, up to a gigabyte. @out starts empty, and is left so on
 * failure.
 */
bool decompress__all(struct span data, struct buf *out);

#endif
