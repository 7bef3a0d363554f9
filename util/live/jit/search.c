// SPDX-License-Identifier: GPL-2.0-only
#include "live/jit/search.h"

#define MAX_PIECE_SIZE (256 << 10)
/* An excerpt may have a function twice, so what it has need not be remembered for ever. */
#define MAX_REMEMBERED (1 << 16)

/* Pointers to code, by its place in the file. */
typedef VEC(struct keyed) chosen_codes;

/* What was chosen from a map, and has yet to be given out. */
struct map_choice {
	struct jit_source *source;
	bool is_inheritable;
	chosen_codes chosen;
};

/* One process's look for some of its needs in the sources that it can see. */
struct search {
	struct jit_excerpts *excerpts;
	struct jit_process *process;
	VEC(struct keyed) open;	  /* the indexes of needs, by their address */
	struct finding *findings; /* by those indexes */
	bool is_complete;	  /* after it, no need has missed anything that a source has */
	u64 dumps_progress;	  /* as far as readers know, every dump has got to this time */

	struct jit_source *source; /* the one in hand */
	u64 forked;		   /* when the process parted from its owner */
	bool is_inheritable;
	chosen_codes chosen;

	VEC(struct map_choice) maps; /* the process's own first, and then its ancestors' */
	range_set copied;	     /* what the lines that this search has given out cover */
};

/* What is known about a need. */
struct finding {
	bool is_found;	/* in the source in hand */
	bool is_named;	/* by any so far */
	bool is_final;	/* no other source needs to be asked */
	bool is_passed; /* what has named it has got past its last sample */
};

static struct excerpt *jit_needs__excerpt(struct jit_needs *needs, const struct jit_source *source)
{
	struct excerpt *found = NULL;

	vec__for_each(excerpt, &needs->excerpts) {
		if (excerpt->source == source->id)
			found = excerpt;
	}
	found = found ?: vec__add(&needs->excerpts);
	found->source = source->id;
	if (found->nr_rewrites != source->nr_rewrites || found->functions.nr > MAX_REMEMBERED)
		excerpt__forget_functions(found);
	found->nr_rewrites = source->nr_rewrites;
	return found;
}

/* A forked child has the code that was there at the fork, its own, and what is in shared memory. */
static bool search__can_see(const struct search *search, const struct code *code, bool is_dated)
{
	const struct jitdump *dump = &search->source->dump;
	bool is_owners = code->pid == dump->owner || code->pid == dump->pid;

	if (is_owners ? !is_dated || code->time <= search->forked :
			code->pid == (u32)search->process->pid ||
				code->pid == (u32)search->process->inner_pid)
		return true;
	return range_set__has(&search->process->shared, code->start);
}

static void search__found(void *ctx, const struct code *code, u64 index)
{
	struct search *search = ctx;
	const struct need *need = &search->process->needs->all.items[index];
	struct finding *finding = &search->findings[index];
	bool is_later = code->time > need->last;
	bool is_after_fork = code->time > search->forked &&
			     !range_set__has(&search->process->shared, code->start);

	if (search->source->is_dump) {
		bool is_dated =
			jit_source__is_dated(search->source, &search->excerpts->processes.clock);

		if ((is_dated && is_later) || !search__can_see(search, code, is_dated))
			return;
	} else if ((is_later || is_after_fork) && finding->is_found) {
		/* A map may be written late, so a later line counts where no earlier one does. */
		return;
	}
	finding->is_found = true;
	vec__push(&search->chosen, (struct keyed){ code->record, (uintptr_t)code });
}

static void search__give(struct search *search, bool is_head, struct span bytes)
{
	const struct jit_piece piece = { .process = search->process,
					 .source = search->source,
					 .is_head = is_head,
					 .is_inheritable = search->is_inheritable,
					 .bytes = bytes };

	if (bytes.size || is_head)
		search->excerpts->ops->take_piece(search->excerpts->ctx, &piece);
}

/* Adds a function to the piece in hand. Returns false if the file no longer has it. */
static bool search__copy(struct search *search, const struct code *code)
{
	struct buf *out = &search->excerpts->piece;

	if (out->len > MAX_PIECE_SIZE) {
		search__give(search, false, buf__span(out));
		out->len = 0;
	}
	return jit_source__copy(search->source, code, out);
}

static bool search__copy_if_new(struct search *search, struct excerpt *excerpt,
				const struct code *code)
{
	u64 key = hash_pair(code->record, code->time);

	return u64map__get(&excerpt->functions, key) == NO_ID && search__copy(search, code) &&
	       u64map__add(&excerpt->functions, key);
}

static const struct code *chosen_code(const struct keyed *item)
{
	return (const struct code *)(uintptr_t)item->value;
}

static struct range code__function_range(const struct code *code)
{
	return (struct range){ code__function_start(code),
			       code__function_start(code) + code->size };
}

/*
 * Where the lines of a map overlap, readers believe the last. So when a line is given after one
 * that overlaps it and should win, that one has to be given again. A line wins over those before it
 * in its file, and over those of an ancestor's map.
 */
static void search__copy_lines(struct search *search, struct excerpt *excerpt)
{
	const code_vec *given = &excerpt->lines;
	code_vec merged = { 0 };
	size_t old = 0, next = 0;

	while (old < given->nr || next < search->chosen.nr) {
		bool is_old = old < given->nr &&
			      (next == search->chosen.nr ||
			       given->items[old].record <= search->chosen.items[next].key);
		const struct code *line =
			is_old ? &given->items[old++] : chosen_code(&search->chosen.items[next++]);
		struct range range = code__function_range(line);
		bool is_copied = is_old ? range_set__overlaps(&search->copied, range) &&
						  search__copy(search, line) :
					  search__copy_if_new(search, excerpt, line);

		if (is_copied && (old < given->nr || search->maps.nr))
			range_set__add(&search->copied, range);
		if (is_copied || is_old)
			vec__push(&merged, *line);
	}
	vec__exit(&excerpt->lines);
	excerpt->lines = merged;
}

/* Gives out the chosen functions that the reader does not have yet. */
static void search__give_chosen(struct search *search, struct excerpt *excerpt)
{
	struct jit_source *source = search->source;
	struct jitdump_status status = jit_source__status(source, !search->process->has_ended);
	struct buf *out = &search->excerpts->piece;

	if (!excerpt->has_head)
		search__give(search, true, buf__span(&source->header));
	excerpt->has_head = source->header.len || !source->is_dump;
	keyed__sort(search->chosen.items, search->chosen.nr);
	out->len = 0;
	if (source->is_dump) {
		vec__for_each(item, &search->chosen)
			search__copy_if_new(search, excerpt, chosen_code(item));
	} else if (search->chosen.nr || search->copied.nr) {
		search__copy_lines(search, excerpt);
	}
	/* Up to the time in this record, readers take it that the excerpt lacks nothing. */
	if (search->is_complete && source->header.len && !source->is_damaged &&
	    (status.size != excerpt->status.size || status.lags != excerpt->status.lags)) {
		jitdump__encode_status(&source->dump, &status, out);
		excerpt->status = status;
	}
	search__give(search, false, buf__span(out));
	followed_file__rest(&source->file);
}

static void search__in_source(struct search *search, struct jit_source *source)
{
	struct jit_needs *needs = search->process->needs;
	struct excerpt *excerpt = jit_needs__excerpt(needs, source);
	size_t kept = 0;
	u64 progress;

	search->source = source;
	search->chosen.nr = 0;
	code_index__find(&source->index, search->open.items, search->open.nr, search__found,
			 search);
	if (source->is_dump) {
		search__give_chosen(search, excerpt);
	} else {
		vec__push(&search->maps,
			  (struct map_choice){ source, search->is_inheritable, search->chosen });
		search->chosen = (chosen_codes){ 0 };
	}
	if (search->is_complete)
		excerpt->nr_updates = source->nr_updates;
	progress = source->is_dump ? excerpt->status.time : source->progress;
	if (source->is_dump)
		search->dumps_progress = min(search->dumps_progress, progress);
	vec__for_each(item, &search->open) {
		struct finding *finding = &search->findings[item->value];
		bool is_passed = needs->all.items[item->value].last <= progress;

		if (finding->is_found) {
			finding->is_passed =
				is_passed && (!finding->is_named || finding->is_passed);
			finding->is_named = true;
			finding->is_final = !source->is_dump;
		}
		finding->is_found = false;
		if (!finding->is_final)
			search->open.items[kept++] = *item;
	}
	search->open.nr = kept;
}

/* Asks the dumps, or else the maps, of the process and of those whose memory it has a copy of. */
static void search__in_sources(struct search *search, bool dumps)
{
	search->forked = UINT64_MAX;
	search->is_inheritable = true;
	for (struct jit_process *owner = search->process; owner; owner = owner->parent) {
		jit_process__for_each_source(source, owner) {
			if (source->is_dump == dumps)
				search__in_source(search, source);
		}
		search->forked = owner->forked;
		search->is_inheritable &= owner->forked != UINT64_MAX;
	}
}

/* All the maps make one excerpt, so the lines of the remotest ancestor go first. */
static void search__give_maps(struct search *search)
{
	while (search->maps.nr) {
		const struct map_choice *choice = &search->maps.items[--search->maps.nr];

		vec__exit(&search->chosen);
		search->source = choice->source;
		search->is_inheritable = choice->is_inheritable;
		search->chosen = choice->chosen;
		search__give_chosen(search,
				    jit_needs__excerpt(search->process->needs, choice->source));
	}
	vec__exit(&search->maps);
	vec__exit(&search->copied);
}

/* A map is for what no dump lists, and for samples that are later than all that a dump lists. */
static void search__run(struct search *search)
{
	size_t kept = 0;

	keyed__sort(search->open.items, search->open.nr);
	search__in_sources(search, true);
	vec__for_each(item, &search->open) {
		if (!search->findings[item->value].is_passed)
			search->open.items[kept++] = *item;
	}
	search->open.nr = kept;
	search__in_sources(search, false);
	search__give_maps(search);
}

/* Reads what the sources of @process have added. Returns whether some need has not seen that. */
static bool jit_excerpts__update_sources(struct jit_excerpts *excerpts, struct jit_process *process)
{
	bool has_news = false;

	for (struct jit_process *owner = process; owner; owner = owner->parent) {
		jit_process__for_each_source(source, owner) {
			jit_process__update_source(owner, source, &excerpts->processes.clock);
			has_news |= jit_needs__excerpt(process->needs, source)->nr_updates !=
				    source->nr_updates;
		}
	}
	return has_news;
}

static bool jit_needs__have_new_excerpt(const struct jit_needs *needs)
{
	vec__for_each(excerpt, &needs->excerpts) {
		if (!excerpt->has_head)
			return true;
	}
	return false;
}

void jit_excerpts__serve(struct jit_excerpts *excerpts, struct jit_process *process, bool thorough)
{
	struct search search = { .excerpts = excerpts,
				 .process = process,
				 .dumps_progress = UINT64_MAX };
	struct jit_needs *needs = process->needs;
	bool has_news, all;

	if (!needs || !(thorough || needs->fresh.nr))
		return;
	has_news = jit_excerpts__update_sources(excerpts, process);
	all = has_news && (thorough || jit_needs__have_new_excerpt(needs));
	search.is_complete = all || !has_news;
	for (size_t i = 0; i < (all ? needs->all.nr : needs->fresh.nr); i++) {
		u32 index = all ? i : needs->fresh.items[i];

		needs->all.items[index].is_fresh = false;
		vec__push(&search.open, (struct keyed){ needs->all.items[index].address, index });
	}
	needs->fresh.nr = 0;
	search.findings = xcalloc(needs->all.nr, sizeof(*search.findings));
	search__run(&search);
	for (size_t i = 0; all && i < needs->all.nr; i++)
		needs->all.items[i].is_met = search.findings[i].is_passed &&
					     needs->all.items[i].last <= search.dumps_progress;
	if (all)
		jit_needs__drop_met(needs);
	free(search.findings);
	vec__exit(&search.open);
	vec__exit(&search.chosen);
}
