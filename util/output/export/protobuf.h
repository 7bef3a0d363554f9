/* SPDX-License-Identifier: GPL-2.0-only */
/* Writing the fields of protocol buffers, for pprof and OTLP. */
#ifndef LIVEPERF_OUTPUT_EXPORT_PROTOBUF_H
#define LIVEPERF_OUTPUT_EXPORT_PROTOBUF_H

#include <endian.h>

#include "base/buf.h"
#include "base/strpool.h"

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

static inline void protobuf__key(struct buf *out, int field, enum wire_type type)
{
	buf__uleb(out, field << 3 | type);
}

/* Zero is what a missing field stands for, and so is left out. */
static inline void protobuf__number(struct buf *out, int field, u64 value)
{
	if (!value)
		return;
	protobuf__key(out, field, WIRE_NUMBER);
	buf__uleb(out, value);
}

static inline void protobuf__fixed64(struct buf *out, int field, u64 value)
{
	protobuf__key(out, field, WIRE_FIXED64);
	buf__u64(out, htole64(value));
}

static inline void protobuf__bytes(struct buf *out, int field, struct span bytes)
{
	protobuf__key(out, field, WIRE_BYTES);
	buf__uleb(out, bytes.size);
	buf__add(out, bytes.data, bytes.size);
}

/* Moves @message into @out. */
static inline void protobuf__message(struct buf *out, int field, struct buf *message)
{
	protobuf__bytes(out, field, buf__span(message));
	message->len = 0;
}

/* One string that is not valid UTF-8 makes a server refuse the whole profile. */
static inline void protobuf__text(struct buf *out, int field, struct span text)
{
	struct buf printable = { 0 };

	if (text_is_printable((const char *)text.data, text.size)) {
		protobuf__bytes(out, field, text);
		return;
	}
	buf__add_printable(&printable, (const char *)text.data, text.size);
	protobuf__message(out, field, &printable);
	buf__exit(&printable);
}

/* Writes the index of @text in a table that starts with "". NULL stands for that too. */
static inline void protobuf__index(struct buf *out, int field, struct strpool *strings,
				   const char *text)
{
	protobuf__number(out, field, text ? strpool__intern(strings, text, strlen(text)) : 0);
}

#endif
