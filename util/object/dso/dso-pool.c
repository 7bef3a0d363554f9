// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso-pool.h"

struct pooled_dso {
	struct dso *dso; /* NULL once it has been taken */
	size_t weight;
	u64 last_session;
	u32 next; /* with the same hash; or NO_ID */
	bool dropped;
};

void dso_pool__init(struct dso_pool *pool, size_t limit)
{
	*pool = (struct dso_pool){ .limit = limit, .max_idle = DSO_POOL_MAX_IDLE };
}

void dso_pool__exit(struct dso_pool *pool)
{
	vec__for_each(entry, &pool->entries)
		dso__delete(entry->dso);
	vec__exit(&pool->entries);
	u64map__exit(&pool->first_by_hash);
	pool->weight = 0;
}

static u64 dso_id__hash(const struct dso_id *id)
{
	u64 version =
		id->build_id.size ? hash_bytes(id->build_id.data, id->build_id.size) : id->inode;

	return hash_pair(hash_bytes(id->path, strlen(id->path)), version);
}

static bool dso_id__equal(const struct dso_id *a, const struct dso_id *b)
{
	if (strcmp(a->path, b->path))
		return false;
	if (a->build_id.size || b->build_id.size)
		return build_id__equal(&a->build_id, &b->build_id);
	/* Synthesized records have a generation of 0 or 1. */
	return a->major == b->major && a->minor == b->minor && a->inode == b->inode &&
	       (a->generation <= 1 || b->generation <= 1 || a->generation == b->generation);
}

static bool dso__is_same(const struct dso *kept, const struct dso *fresh)
{
	return kept->ops == fresh->ops && kept->locator == fresh->locator &&
	       kept->parent == fresh->parent && dso_id__equal(&kept->id, &fresh->id);
}

/* The process whose root led to the file may have ended, so the dso goes by the new one's. */
static void dso__adopt_root(struct dso *dso, const char *root)
{
	if (!root)
		dso->id.root = NULL;
	else if (!dso->id.root || strcmp(dso->id.root, root))
		dso->id.root = dso__intern(dso, root, strlen(root));
}

struct dso *dso_pool__take(struct dso_pool *pool, struct dso *fresh)
{
	struct pooled_dso *entry;

	if (!fresh->ops->can_stand_for)
		return fresh;
	for (u32 i = u64map__get(&pool->first_by_hash, dso_id__hash(&fresh->id)); i != NO_ID;
	     i = entry->next) {
		struct dso *kept;

		entry = &pool->entries.items[i];
		kept = entry->dso;
		if (!kept || entry->dropped || !dso__is_same(kept, fresh))
			continue;
		/* It is deleted later: until then no new dso can pass for the parent of its own. */
		entry->dropped = !kept->ops->can_stand_for(kept, fresh);
		if (entry->dropped)
			continue;
		dso__adopt_root(kept, fresh->id.root);
		dso__delete(fresh);
		pool->weight -= entry->weight;
		entry->dso = NULL;
		return kept;
	}
	return fresh;
}

static bool dso__is_worth_keeping(struct dso *dso)
{
	return dso->ops->can_stand_for && dso->loaded &&
	       (dso->status == DSO_OK || dso->status == DSO_STRIPPED) &&
	       dso->ops->outlasts_recording(dso);
}

/* The most recent come first, and among those the lightest, so that most of them fit. */
static int compare_entries(const void *left, const void *right)
{
	const struct pooled_dso *a = left, *b = right;

	return compare(b->last_session, a->last_session) ?: compare(a->weight, b->weight);
}

/* Marks what is idle or does not fit, and then what depends on those. */
static void dso_pool__choose(struct dso_pool *pool)
{
	struct u64map staying = { 0 };
	size_t room = pool->limit;

	vec__sort(&pool->entries, compare_entries);
	vec__for_each(entry, &pool->entries) {
		entry->dropped |= !entry->dso || entry->weight > room ||
				  pool->nr_sessions - entry->last_session >= pool->max_idle;
		if (entry->dropped)
			continue;
		room -= entry->weight;
		*u64map__slot(&staying, (uintptr_t)entry->dso) = 0;
	}
	vec__for_each(entry, &pool->entries) {
		if (!entry->dropped && entry->dso->parent)
			entry->dropped =
				u64map__get(&staying, (uintptr_t)entry->dso->parent) == NO_ID;
	}
	u64map__exit(&staying);
}

static void dso_pool__sweep(struct dso_pool *pool)
{
	size_t nr = 0;

	u64map__exit(&pool->first_by_hash);
	pool->weight = 0;
	vec__for_each(entry, &pool->entries) {
		u32 *first;

		if (entry->dropped) {
			dso__delete(entry->dso);
			continue;
		}
		first = u64map__slot(&pool->first_by_hash, dso_id__hash(&entry->dso->id));
		entry->next = *first;
		*first = nr;
		pool->weight += entry->weight;
		pool->entries.items[nr++] = *entry;
	}
	pool->entries.nr = nr;
}

void dso_pool__give(struct dso_pool *pool, struct dso *const *dsos, size_t nr)
{
	pool->nr_sessions++;
	for (size_t i = 0; i < nr; i++) {
		struct dso *dso = dsos[i];

		if (!dso__is_worth_keeping(dso)) {
			dso__delete(dso);
			continue;
		}
		/* What one session wrote over the code must not show in the next. */
		dso_cache__exit(&dso->cache);
		vec__push(&pool->entries, (struct pooled_dso){ .dso = dso,
							       .weight = dso__weight(dso),
							       .last_session = pool->nr_sessions });
	}
	dso_pool__choose(pool);
	dso_pool__sweep(pool);
}
