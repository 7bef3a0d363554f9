// SPDX-License-Identifier: GPL-2.0-only
#include "record/stages/unwind.h"

#include "rewrite/convert-chain.h"

struct unwind_hook {
	struct record_hook hook;
	struct chain_converter *converter;
	struct buf out;
	bool holding;
};

static struct unwind_hook *to_unwind_hook(struct record_hook *hook)
{
	return container_of(hook, struct unwind_hook, hook);
}

/* The kernel's frame-pointer chain goes on where a stack outruns its dump. */
static int unwind_hook__prepare(struct record_hook *hook __maybe_unused, struct recorder *rec,
				struct error *err)
{
	bool any = false;

	evlist__for_each(event, &rec->events) {
		if (!(event->attr.sample_type & PERF_SAMPLE_STACK_USER))
			continue;
		event->attr.exclude_callchain_user = 0;
		any = true;
	}
	return any ? 0 :
		     error__set(err, -EINVAL,
				"--unwind-now needs stack dumps; add --call-graph dwarf");
}

/* The events are open, so from here on their attributes only describe what is written. */
static int unwind_hook__start(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	struct unwind_hook *unwind = to_unwind_hook(hook);
	u64_vec ids = { 0 };
	int ret = 0;

	unwind->converter = chain_converter__new_live(rec->diag);
	evlist__for_each(event, &rec->events) {
		event__list_ids(event, &ids);
		ret = ret   ?:
			      chain_converter__add_event(unwind->converter, &event->attr, ids.items,
							 ids.nr, err);
		if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
			attr__drop_user_stack(&event->attr);
	}
	vec__exit(&ids);
	unwind->holding = true;
	return ret;
}

static int unwind_hook__begin(struct record_hook *hook, struct recorder *rec __maybe_unused,
			      struct error *err __maybe_unused)
{
	to_unwind_hook(hook)->holding = true;
	return 0;
}

static void unwind_hook__records(struct record_hook *hook, struct recorder *rec __maybe_unused,
				 struct span *records)
{
	struct unwind_hook *unwind = to_unwind_hook(hook);

	if (!unwind->holding)
		return;
	chain_converter__hold(unwind->converter, *records);
	records->size = 0;
}

static int unwind_hook__release(struct unwind_hook *unwind, struct recorder *rec, bool all,
				struct error *err)
{
	int ret;

	unwind->out.len = 0;
	ret = chain_converter__release(unwind->converter, all, &unwind->out, err);
	if (unwind->out.len)
		recorder__emit_after(rec, &unwind->hook, buf__span(&unwind->out));
	return ret;
}

static int unwind_hook__round(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	return unwind_hook__release(to_unwind_hook(hook), rec, false, err);
}

static int unwind_hook__finish(struct record_hook *hook, struct recorder *rec, struct error *err)
{
	struct unwind_hook *unwind = to_unwind_hook(hook);
	int ret = unwind_hook__release(unwind, rec, true, err);
	u64 unwound, cut;

	unwind->holding = false; /* later hooks may still have something to add */
	chain_converter__totals(unwind->converter, &unwound, &cut);
	if (rec->done && cut * 100 > unwound)
		diag__note(rec->diag, "%.2f%% of stacks ended early; report says why",
			   100.0 * (double)cut / (double)unwound);
	return ret;
}

static void unwind_hook__destroy(struct record_hook *hook)
{
	struct unwind_hook *unwind = to_unwind_hook(hook);

	chain_converter__delete(unwind->converter);
	buf__exit(&unwind->out);
	free(unwind);
}

struct record_hook *unwind_hook__new(void)
{
	struct unwind_hook *unwind = xcalloc(1, sizeof(*unwind));

	unwind->hook = (struct record_hook){
		.prepare = unwind_hook__prepare,
		.start = unwind_hook__start,
		.begin = unwind_hook__begin,
		.records = unwind_hook__records,
		.round = unwind_hook__round,
		.finish = unwind_hook__finish,
		.destroy = unwind_hook__destroy,
	};
	return &unwind->hook;
}
