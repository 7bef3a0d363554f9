// SPDX-License-Identifier: GPL-2.0-only
#include "record/sampled-pages.h"

#define PAGE_BITS 12
#define MAX_PAGES (1 << 20)

/* A process is noted as a page that no address has. */
static u64 page_of_process(s32 pid)
{
	return BIT(64 - PAGE_BITS) + (u32)pid;
}

void sampled_pages__exit(struct sampled_pages *pages)
{
	u64map__exit(&pages->epoch_by_page);
	vec__exit(&pages->chosen);
	memset(pages, 0, sizeof(*pages));
}

static inline void sampled_pages__hit_page(struct sampled_pages *pages, u64 page)
{
	u64 *recent = &pages->recent[page % RECENT_PAGES];
	u32 *epoch;

	if (likely(*recent == page))
		return;
	*recent = page;
	epoch = u64map__slot(&pages->epoch_by_page, page);
	if (*epoch != pages->epoch)
		vec__push(&pages->chosen, (struct keyed){ page, 0 });
	*epoch = pages->epoch;
	pages->has_overflowed |= pages->epoch_by_page.nr > MAX_PAGES;
}

static inline void sampled_pages__hit(struct sampled_pages *pages, u64 address)
{
	sampled_pages__hit_page(pages, address >> PAGE_BITS);
}

static void sampled_pages__hit_words(struct sampled_pages *pages, struct words words)
{
	for (size_t i = 0; i < words.nr; i++) {
		u64 address = words__get(words, i, false);

		if (address == CONTEXT_USER_DEFERRED)
			break; /* what follows is a cookie */
		sampled_pages__hit(pages, address);
	}
}

static void sampled_pages__note_sample(struct sampled_pages *pages, const struct evsel *evsel,
				       const struct sample *sample)
{
	sampled_pages__hit(pages, sample->ip);
	sampled_pages__hit_words(pages, sample->callchain);
	if (evsel->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK)) {
		pages->is_partial = true;
		sampled_pages__hit_page(pages, page_of_process(sample->pid));
	} else if (evsel__has(evsel, PERF_SAMPLE_CALLCHAIN) && sample->user_regs.values) {
		/* A register beside a chain, such as the link register, may name one more caller.
		 */
		sampled_pages__hit_words(
			pages,
			(struct words){ sample->user_regs.values,
					__builtin_popcountll(evsel->attr.sample_regs_user) });
	}
}

void sampled_pages__note(struct sampled_pages *pages, const struct recording *layout,
			 const struct record *record)
{
	const struct evsel *evsel;
	struct sample sample;

	if (pages->has_overflowed)
		return;
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		sampled_pages__hit_words(pages, deferred_record__chain(record));
	if (record->type != PERF_RECORD_SAMPLE)
		return;
	evsel = recording__decode(layout, record, &sample);
	if (evsel)
		sampled_pages__note_sample(pages, evsel, &sample);
}

void sampled_pages__renew(struct sampled_pages *pages)
{
	pages->epoch++;
	memset(pages->recent, 0, sizeof(pages->recent));
}

bool sampled_pages__choose_fresh(struct sampled_pages *pages)
{
	keyed__sort(pages->chosen.items, pages->chosen.nr);
	return pages->chosen.nr || pages->has_overflowed;
}

void sampled_pages__choose_all(struct sampled_pages *pages)
{
	pages->chosen.nr = 0;
	u64map__for_each(slot, &pages->epoch_by_page)
		vec__push(&pages->chosen, (struct keyed){ slot->key, 0 });
	keyed__sort(pages->chosen.items, pages->chosen.nr);
}

void sampled_pages__drop_chosen(struct sampled_pages *pages)
{
	pages->chosen.nr = 0;
}

static bool sampled_pages__have(const struct sampled_pages *pages, u64 first, u64 last)
{
	size_t below = vec__count_at_most(&pages->chosen, key, last);

	return pages->has_overflowed || (below && pages->chosen.items[below - 1].key >= first);
}

bool sampled_pages__have_range(const struct sampled_pages *pages, struct range range)
{
	return sampled_pages__have(pages, range.start >> PAGE_BITS, (range.end - 1) >> PAGE_BITS);
}

bool sampled_pages__have_process(const struct sampled_pages *pages, s32 pid)
{
	return sampled_pages__have(pages, page_of_process(pid), page_of_process(pid));
}
