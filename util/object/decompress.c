// SPDX-License-Identifier: GPL-2.0-only
#include "object/decompress.h"

#include <libdeflate.h>

#include <zstd.h>
#include <zstd_errors.h>

#define MAX_OUTPUT ((size_t)1 << 30)

enum compression compression__detect(struct span data)
{
	if (data.size < COMPRESSION_MAGIC_SIZE)
		return COMPRESSION_NONE;
	if (!memcmp(data.data, "\x1f\x8b", 2))
		return COMPRESSION_GZIP;
	if (!memcmp(data.data, "\x28\xb5\x2f\xfd", 4))
		return COMPRESSION_ZSTD;
	return memcmp(data.data, "\3757zXZ", 6) ? COMPRESSION_NONE : COMPRESSION_XZ;
}

/* These return the size of the output, -ENOSPC if it needs more than @room, or -EINVAL. */
static ssize_t decode_deflate(bool gzip, struct span data, void *out, size_t room)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	enum libdeflate_result result;
	size_t size = 0;

	if (!state)
		out_of_memory();
	if (gzip)
		result = libdeflate_gzip_decompress(state, data.data, data.size, out, room, &size);
	else
		result = libdeflate_zlib_decompress(state, data.data, data.size, out, room, &size);
	libdeflate_free_decompressor(state);
	if (result == LIBDEFLATE_SUCCESS)
		return size;
	return result == LIBDEFLATE_INSUFFICIENT_SPACE ? -ENOSPC : -EINVAL;
}

static ssize_t decode_zstd(struct span data, void *out, size_t room)
{
	size_t size = ZSTD_decompress(out, room, data.data, data.size);

	if (!ZSTD_isError(size))
		return size;
	if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
		out_of_memory();
	return ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall ? -ENOSPC : -EINVAL;
}

#ifdef NO_LIBLZMA
static ssize_t decode_xz(struct span data __maybe_unused, void *out __maybe_unused,
			 size_t room __maybe_unused)
{
	return -EINVAL;
}
#else
#include <lzma.h>

static ssize_t decode_xz(struct span data, void *out, size_t room)
{
	uint64_t memory_limit = MAX_OUTPUT;
	size_t used = 0, size = 0;
	lzma_ret result;

	result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, data.data, &used, data.size, out,
					   &size, room);
	if (result == LZMA_OK)
		return size;
	if (result == LZMA_MEM_ERROR)
		out_of_memory();
	return result == LZMA_BUF_ERROR ? -ENOSPC : -EINVAL;
}
#endif

static ssize_t decode(enum compression kind, struct span data, void *out, size_t room)
{
	switch (kind) {
	case COMPRESSION_ZLIB:
	case COMPRESSION_GZIP:
		return decode_deflate(kind == COMPRESSION_GZIP, data, out, room);
	case COMPRESSION_ZSTD:
		return decode_zstd(data, out, room);
	case COMPRESSION_XZ:
		return decode_xz(data, out, room);
	default:
		return -EINVAL;
	}
}

bool decompress__exact(enum compression kind, struct span data, void *out, size_t size)
{
	return decode(kind, data, out, size) == (ssize_t)size;
}

bool decompress__all(struct span data, struct buf *out)
{
	enum compression kind = compression__detect(data);
	size_t room = 0;
	ssize_t size = -ENOSPC;

	while (size == -ENOSPC && room < MAX_OUTPUT) {
		room = min(room ? room * 4 : data.size * 12 + 4096, MAX_OUTPUT);
		buf__exit(out);
		size = decode(kind, data, buf__reserve(out, room), room);
	}
	if (size < 0) {
		buf__exit(out);
		return false;
	}
	out->len = size;
	return true;
}
