// SPDX-License-Identifier: GPL-2.0-only
#include "format/tracing-data.h"

#include <traceevent/event-parse.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/str.h"

#define TRACING_MAGIC "\027\010\104tracing"
/*
 * The library reads fields at offsets of up to 16 bits plus a length, whatever the record's size.
 */
#define PADDED_SIZE (3 << 16)

struct tracing_data {
	struct tep_handle *tep;
	struct trace_seq text;
	kernel_namer namer;
	void *ctx;
	u8 *record;
	struct arena arena;
};

static char *resolve_function(void *ctx, unsigned long long *addr, char **module)
{
	struct tracing_data *tracing = ctx;
	u64 start = *addr;
	const char *name = tracing->namer(tracing->ctx, &start);

	*addr = start;
	*module = NULL;
	return (char *)name;
}

static char *take_text(struct tracing_data *tracing, struct cursor *cur, u64 size)
{
	const char *text = (const char *)cursor__take(cur, size);

	return arena__strndup(&tracing->arena, text, text ? size : 0);
}

/* Whether every field that a format declares lies within the padded record. */
static bool fields_fit(const struct tep_event *event)
{
	const struct tep_format_field *lists[] = { event->format.common_fields,
						   event->format.fields };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct tep_format_field *field = lists[i]; field; field = field->next) {
			if ((u32)field->offset > UINT16_MAX || (u32)field->size > UINT16_MAX)
				return false;
		}
	}
	return true;
}

static void take_formats(struct tracing_data *tracing, struct cursor *cur, const char *system,
			 const struct u64map *wanted)
{
	for (u32 nr = cursor__u32(cur); nr && !cur->overrun; nr--) {
		const char *text = take_text(tracing, cur, cursor__u64(cur)),
			   *id = strstr(text, "\nID: ");

		if (id && u64map__get(wanted, strtoull(id + strlen("\nID: "), NULL, 10)) != NO_ID)
			tep_parse_event(tracing->tep, text, strlen(text), system);
	}
}

static bool tracing_data__parse(struct tracing_data *tracing, struct span data,
				const struct u64map *wanted)
{
	struct cursor cur = cursor__make(data.data, data.size, false);
	const u8 *magic = cursor__take(&cur, strlen(TRACING_MAGIC));
	bool big_endian;

	cursor__str(&cur);
	big_endian = cursor__u8(&cur);
	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)))
		return false;
	cur.swap = big_endian != HOST_BIG_ENDIAN;
	tep_set_file_bigendian(tracing->tep, big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tracing->tep, HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tracing->tep, cursor__u8(&cur));
	tep_set_page_size(tracing->tep, cursor__u32(&cur));
	/* The layouts of a ring buffer's page and event, which perf's samples do not use. */
	for (int i = 0; i < 2; i++) {
		cursor__str(&cur);
		cursor__take(&cur, cursor__u64(&cur));
	}
	take_formats(tracing, &cur, "ftrace", wanted);
	for (u32 nr = cursor__u32(&cur); nr && !cur.overrun; nr--)
		take_formats(tracing, &cur, cursor__str(&cur), wanted);
	if (cur.overrun)
		return false;
	cursor__take(&cur, cursor__u32(&cur));
	tep_parse_printk_formats(tracing->tep, take_text(tracing, &cur, cursor__u32(&cur)));
	return true;
}

struct tracing_data *tracing_data__new(struct span data, const struct u64map *wanted,
				       kernel_namer namer, void *ctx)
{
	struct tracing_data *tracing = xmalloc(sizeof(*tracing));

	*tracing = (struct tracing_data){
		.tep = tep_alloc(), .namer = namer, .ctx = ctx, .record = xcalloc(1, PADDED_SIZE)
	};
	if (!tracing->tep)
		out_of_memory();
	tep_set_loglevel(TEP_LOG_NONE);
	trace_seq_init(&tracing->text);
	tep_set_function_resolver(tracing->tep, resolve_function, tracing);
	if (tracing_data__parse(tracing, data, wanted))
		return tracing;
	tracing_data__delete(tracing);
	return NULL;
}

void tracing_data__delete(struct tracing_data *tracing)
{
	if (!tracing)
		return;
	trace_seq_destroy(&tracing->text);
	tep_free(tracing->tep);
	arena__exit(&tracing->arena);
	free(tracing->record);
	free(tracing);
}

bool tracing_data__print(struct tracing_data *tracing, u64 id, struct span raw, struct buf *out)
{
	struct tep_event *event = tep_find_event(tracing->tep, (int)id);
	struct tep_record record = { .data = tracing->record, .size = raw.size };
	size_t len;

	if (!event || !fields_fit(event) || raw.size < sizeof(u64))
		return false;
	memcpy(tracing->record, raw.data, raw.size);
	trace_seq_reset(&tracing->text);
	if (tep_data_type(tracing->tep, &record) == event->id)
		tep_print_event(tracing->tep, &tracing->text, &record, "%s", TEP_PRINT_INFO);
	else
		tep_print_fields(&tracing->text, record.data, record.size, event);
	memset(tracing->record, 0, raw.size);
	for (len = tracing->text.len; len && tracing->text.buffer[len - 1] == '\n';)
		len--;
	buf__add_printable(out, tracing->text.buffer, len);
	return true;
}

static struct tep_format_field *tracing_data__field(struct tracing_data *tracing, u64 id,
						    const char *name)
{
	struct tep_event *event = tep_find_event(tracing->tep, (int)id);

	return event && fields_fit(event) ? tep_find_field(event, name) : NULL;
}

bool tracing_data__has_field(struct tracing_data *tracing, u64 id, const char *field)
{
	return tracing_data__field(tracing, id, field);
}

/* A number reads best as the kernel prints it, which may be as flags or a symbol. */
static bool add_printed_number(const char *text, const char *name, struct buf *out)
{
	size_t len = strlen(name);

	for (const char *at = text; (at = strstr(at, name)); at += len) {
		if ((at == text || at[-1] == ' ') && at[len] == '=') {
			buf__add(out, at + len + 1, strcspn(at + len + 1, " ,"));
			return true;
		}
	}
	return false;
}

bool tracing_data__print_field(struct tracing_data *tracing, u64 id, const char *name,
			       struct span raw, struct buf *out)
{
	struct tep_format_field *field = tracing_data__field(tracing, id, name);
	struct buf whole = { 0 };
	bool known = field && tracing_data__print(tracing, id, raw, &whole);

	if (known && (field->flags & TEP_FIELD_IS_ARRAY ||
		      !add_printed_number(buf__str(&whole), name, out))) {
		memcpy(tracing->record, raw.data, raw.size);
		trace_seq_reset(&tracing->text);
		tep_print_field_content(&tracing->text, tracing->record, (int)raw.size, field);
		memset(tracing->record, 0, raw.size);
		buf__add_printable(out, tracing->text.buffer, tracing->text.len);
	}
	buf__exit(&whole);
	return known;
}
