// SPDX-License-Identifier: GPL-2.0-only
#include "agent/reply.h"

#include "base/cursor.h"
#include "output/export/protobuf.h"

#define MAX_QUOTE 300

/* The value of a field: its number, or its bytes. */
struct field {
	u64 number;
	struct span bytes;
};

/* Returns a zeroed field if @message lacks it or is damaged. */
static struct field message__field(struct span message, u64 wanted)
{
	struct cursor cursor = cursor__make(message.data, message.size, false);

	while (cursor__left(&cursor)) {
		u64 key = cursor__uleb(&cursor), type = key & 7;
		struct field field = { 0 };

		if (type == WIRE_NUMBER || type == WIRE_BYTES)
			field.number = cursor__uleb(&cursor);
		else if (type == WIRE_FIXED64 || type == WIRE_FIXED32)
			cursor__take(&cursor, type == WIRE_FIXED64 ? sizeof(u64) : sizeof(u32));
		else
			break;
		if (type == WIRE_BYTES)
			field.bytes =
				(struct span){ cursor__take(&cursor, field.number), field.number };
		if (!cursor.overrun && key >> 3 == wanted)
			return field;
	}
	return (struct field){ 0 };
}

enum verdict reply__verdict(const struct reply *reply)
{
	switch (reply->status) {
	case 200 ... 299:
		return VERDICT_ACCEPTED;
	case 429:
		/* Pyroscope also says this of a profile that would make one series too many. */
		if (reply->protocol == PROTOCOL_PYROSCOPE && !reply->retry_after)
			return VERDICT_PASSED_OVER;
		return VERDICT_LATER;
	case 0:
	case 502 ... 504:
		return VERDICT_LATER;
	case 408:
	case 500:
		return VERDICT_PASSED_OVER;
	case 400:
	case STATUS_TOO_LARGE:
	case 422:
		return VERDICT_REFUSED;
	default:
		return VERDICT_HELD;
	}
}

/* The response's partial_success, or else its google.rpc.Status. Both have a message in field 2. */
static struct span reply__details(const struct reply *reply)
{
	struct span body = buf__span(&reply->body);

	return reply__verdict(reply) == VERDICT_ACCEPTED ? message__field(body, 1).bytes : body;
}

bool reply__is_partial(const struct reply *reply)
{
	return reply->is_protobuf && reply__verdict(reply) == VERDICT_ACCEPTED &&
	       message__field(reply__details(reply), 1).number;
}

/* The secret is a value's last word, as in "Bearer TOKEN". */
static bool text__quotes_any(struct span text, const label_vec *headers)
{
	vec__for_each(header, headers) {
		const char *blank = strrchr(header->value, ' ');
		const char *secret = blank ? blank + 1 : header->value;

		if (*secret && memmem(text.data, text.size, secret, strlen(secret)))
			return true;
	}
	return false;
}

void reply__describe(const struct reply *reply, const label_vec *headers, struct buf *out)
{
	struct span words = reply->is_protobuf ? message__field(reply__details(reply), 2).bytes :
						 buf__span(&reply->body);
	bool is_of_secret = reply->status == 401 || reply->status == 403 || reply->status == 407;

	if (!reply->status) {
		buf__puts(out, reply->reason.text);
		return;
	}
	buf__printf(out, "status %ld", reply->status);
	while (words.size && words.data[words.size - 1] <= ' ')
		words.size--;
	if (!words.size || is_of_secret || reply->may_quote_secret ||
	    text__quotes_any(words, headers))
		return;
	buf__puts(out, " (");
	buf__add_printable(out, (const char *)words.data, min(words.size, MAX_QUOTE));
	buf__putc(out, ')');
}
