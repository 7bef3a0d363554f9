// SPDX-License-Identifier: GPL-2.0-only
#include "agent/pack.h"

#include "agent/parcel.h"
#include "base/str.h"
#include "output/export/export.h"

/* Pyroscope's defaults. Of a deeper stack it would cut the innermost frames. */
#define MAX_SAMPLES 16000
#define MAX_DEPTH   1000

struct packer {
	const struct server *server;
	const struct sample_set *set;
	size_t max_size;
	struct buf *parcel;
	struct buf name, plain, packed;
};

void server__shape(const struct server *server, struct sample_set *set)
{
	bool is_pyroscope = server->protocol == PROTOCOL_PYROSCOPE;

	set->by_name = true;
	/* Pyroscope makes a series of each set of labels, and takes only some thousands. */
	set->detail = is_pyroscope ? DETAIL_NONE : DETAIL_THREAD_NAMES;
	set->max_depth = is_pyroscope ? MAX_DEPTH : 0;
}

/* Appends @text with "_" for each byte that is not among the @allowed. */
static void add_word(struct buf *out, const char *text, const char *allowed)
{
	for (; *text; text++)
		buf__putc(out, (char)(strchr(allowed, *text) ? *text : '_'));
}

/* "service{key=value,key=value}", which has no escapes. */
static void add_pyroscope_name(struct buf *out, const label_vec *labels)
{
	char separator = '{';

	add_word(out, labels__get(labels, LABEL_SERVICE), LETTERS DIGITS ".-");
	vec__for_each(label, labels) {
		if (!strcmp(label->key, LABEL_SERVICE))
			continue;
		buf__putc(out, separator);
		add_word(out, label->key, LETTERS DIGITS);
		buf__putc(out, '=');
		for (const char *at = label->value; *at; at++)
			buf__putc(out, (char)(strchr(",}", *at) ? '_' : *at));
		separator = ',';
	}
	buf__putc(out, '}');
}

static void packer__add_request(struct packer *packer, struct sample_range range)
{
	const struct sample_set *set = packer->set;
	struct request request = { .start = set->start,
				   .end = set->start + set->duration,
				   .plain_size = packer->plain.len,
				   .is_gzipped = packer->server->compresses,
				   .name = buf__str(&packer->name),
				   .body = buf__span(&packer->plain) };

	for (size_t i = range.first; i < range.first + range.nr; i++)
		request.nr_samples += set->samples.items[i].count;
	if (request.is_gzipped) {
		packer->packed.len = 0;
		export__gzip(request.body, &packer->packed);
		request.body = buf__span(&packer->packed);
	}
	parcel__add(packer->parcel, &request);
}

/* Adds as many of the first samples of @range as fit in one request, and returns how many. */
static size_t packer__take(struct packer *packer, struct sample_range range)
{
	for (;; range.nr /= 2) {
		packer->plain.len = 0;
		if (packer->server->protocol == PROTOCOL_OTLP)
			otlp__encode(packer->set, range, &packer->plain);
		else
			pprof__encode(packer->set, range, false, &packer->plain);
		if (range.nr == 1 || packer->plain.len <= packer->max_size)
			break;
	}
	packer__add_request(packer, range);
	return range.nr;
}

void server__pack(const struct server *server, const struct sample_set *set, size_t max_size,
		  struct buf *parcel)
{
	struct packer packer = {
		.server = server, .set = set, .max_size = max_size, .parcel = parcel
	};
	size_t most = MAX_SAMPLES;

	for (size_t done = 0, taken; done < set->samples.nr; done += taken) {
		struct sample_range range = { done, min(set->samples.nr - done, most) };

		if (server->protocol == PROTOCOL_PYROSCOPE) {
			range = sample_set__first_source(set, range);
			packer.name.len = 0;
			add_pyroscope_name(&packer.name,
					   &set->sources.items[set->samples.items[done].source]);
		}
		taken = packer__take(&packer, range);
		/* The next part is likely to be about as large, so do not start from the top. */
		most = min(taken < range.nr ? taken * 2 : most * 2, MAX_SAMPLES);
	}
	buf__exit(&packer.name);
	buf__exit(&packer.plain);
	buf__exit(&packer.packed);
}
