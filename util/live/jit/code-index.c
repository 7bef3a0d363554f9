// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/code-index.h"

#define FEW_FUNCTIONS 256
/*
 * What is left of a function between its successors is dead, and would pile up. But a large range
 * may be a region with smaller functions in it, or hold a stub that was replaced.
 */
#define MAX_SLIVER 1024

void code_index__exit(struct code_index *index)
{
	vec__exit(&index->settled);
	vec__exit(&index->recent);
}

void code_index__keep_all(struct code_index *index)
{
	index->keeps_all = true;
	if (!index->settled.nr)
		return;
	vec__for_each(code, &index->recent)
		vec__push(&index->settled, *code);
	vec__exit(&index->recent);
	index->recent = index->settled;
	index->settled = (code_vec){ 0 };
}

static u64 code__end(const struct code *code)
{
	return code->start + code->length;
}

static void add_part(code_vec *out, struct code code, u64 start, u64 end)
{
	if (start >= end || (end - start < MAX_SLIVER && end - start < code.size / 2))
		return;
	code.cut += start - code.start;
	code.start = start;
	code.length = end - start;
	vec__push(out, code);
}

/* Lays @newer over @older, and takes both over. Each is ascending and has no overlaps. */
static code_vec overlay(code_vec older, code_vec newer)
{
	code_vec out = { .cap = older.nr + newer.nr + 1 };
	u64 covered = 0;
	size_t next = 0;

	out.items = xreallocarray(NULL, out.cap, sizeof(*out.items));
	vec__for_each(old, &older) {
		for (; next < newer.nr && newer.items[next].start < code__end(old); next++) {
			add_part(&out, *old, max(old->start, covered), newer.items[next].start);
			vec__push(&out, newer.items[next]);
			covered = code__end(&newer.items[next]);
		}
		add_part(&out, *old, max(old->start, covered), code__end(old));
	}
	for (; next < newer.nr; next++)
		vec__push(&out, newer.items[next]);
	vec__exit(&older);
	vec__exit(&newer);
	return out;
}

/* Returns what shows of @nr functions, which is not 0, when each is laid over those before it. */
static code_vec flatten(const struct code *codes, size_t nr)
{
	size_t ascending = 1;

	while (ascending < nr && codes[ascending].start >= code__end(&codes[ascending - 1]))
		ascending++;
	if (ascending == nr)
		return (code_vec){ xmemdup(codes, nr * sizeof(*codes)), nr, nr };
	return overlay(flatten(codes, nr / 2), flatten(codes + nr / 2, nr - nr / 2));
}

bool code_index__settle(struct code_index *index, u64 horizon, size_t ratio)
{
	code_vec *recent = &index->recent, rest = { 0 };
	size_t least = max(index->settled.nr / ratio, FEW_FUNCTIONS), nr = 0;

	if (index->keeps_all || recent->nr < least || recent->items[least - 1].time > horizon)
		return false;
	while (nr < recent->nr && recent->items[nr].time <= horizon)
		nr++;
	if (!nr)
		return false;
	index->settled = overlay(index->settled, flatten(recent->items, nr));
	for (; nr < recent->nr; nr++)
		vec__push(&rest, recent->items[nr]);
	vec__exit(recent);
	*recent = rest;
	return true;
}

void code_index__find(const struct code_index *index, const struct keyed *addresses, size_t nr,
		      void (*found)(void *ctx, const struct code *code, u64 value), void *ctx)
{
	for (size_t i = 0; i < nr; i++) {
		size_t after = vec__count_at_most(&index->settled, start, addresses[i].key);

		if (after && addresses[i].key < code__end(&index->settled.items[after - 1]))
			found(ctx, &index->settled.items[after - 1], addresses[i].value);
	}
	for (size_t at = 0; nr && at < index->recent.nr; at++) {
		const struct code *code = &index->recent.items[at];
		size_t end =
			count_at_most(&addresses->key, nr, sizeof(*addresses), code__end(code) - 1);

		for (; end && addresses[end - 1].key >= code->start; end--)
			found(ctx, code, addresses[end - 1].value);
	}
}
