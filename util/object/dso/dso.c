// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso.h"

#include "base/str.h"

struct dso *dso__new(enum dso_kind kind, const struct dso_id *id, const struct dso_ops *ops,
		     struct locator *locator)
{
	static const struct dso_ops no_ops;
	struct dso *dso = xmalloc(sizeof(*dso));

	*dso = (struct dso){ .kind = kind, .id = *id, .ops = ops ?: &no_ops, .locator = locator };
	dso->name = dso->id.path = arena__strdup(&dso->arena, id->path);
	dso->short_name = str__basename(dso->name);
	if (id->root)
		dso->id.root = arena__strdup(&dso->arena, id->root);
	pthread_mutex_init(&dso->lock, NULL);
	return dso;
}

void dso__delete(struct dso *dso)
{
	if (!dso)
		return;
	if (dso->ops->release)
		dso->ops->release(dso);
	dso_cache__exit(&dso->cache);
	pthread_mutex_destroy(&dso->lock);
	arena__exit(&dso->arena);
	free(dso);
}

static void dso__enter(struct dso *dso)
{
	pthread_mutex_lock(&dso->lock);
	if (!dso->loaded && dso->ops->load)
		dso->ops->load(dso);
	dso->loaded = true;
}

/* Calls a backend function under the lock, or yields @otherwise if there is none. */
#define dso__ask(dso, op, otherwise, ...)                                        \
	({                                                                       \
		typeof((dso)->ops->op(dso, ##__VA_ARGS__)) answer = (otherwise); \
		dso__enter(dso);                                                 \
		if ((dso)->ops->op)                                              \
			answer = (dso)->ops->op(dso, ##__VA_ARGS__);             \
		pthread_mutex_unlock(&(dso)->lock);                              \
		answer;                                                          \
	})

enum dso_status dso__load(struct dso *dso)
{
	enum dso_status status;

	dso__enter(dso);
	status = dso->status;
	pthread_mutex_unlock(&dso->lock);
	return status;
}

bool dso__find_symbol(struct dso *dso, u64 offset, struct symbol *symbol)
{
	return dso__ask(dso, find_symbol, false, offset, symbol);
}

size_t dso__find_lines(struct dso *dso, u64 offset, struct source_line *lines, size_t max)
{
	return dso__ask(dso, find_lines, 0, offset, lines, max);
}

bool dso__find_cfi(struct dso *dso, u64 offset, struct dso_cfi *cfi)
{
	return dso__ask(dso, find_cfi, false, offset, cfi);
}

static ssize_t dso__transfer(struct dso *dso, u64 offset, void *out, const void *in, size_t size)
{
	ssize_t done;

	dso__enter(dso);
	done = dso_cache__transfer(dso, offset, out, in, size);
	pthread_mutex_unlock(&dso->lock);
	return done;
}

ssize_t dso__read(struct dso *dso, u64 offset, void *data, size_t size)
{
	return dso__transfer(dso, offset, data, NULL, size);
}

ssize_t dso__write(struct dso *dso, u64 offset, const void *data, size_t size)
{
	return dso__transfer(dso, offset, NULL, data, size);
}

u64 dso__address(struct dso *dso, u64 offset)
{
	return dso__ask(dso, address, offset, offset);
}

u16 dso__machine(struct dso *dso)
{
	return dso__ask(dso, machine, 0);
}

bool dso__find_referent(struct dso *dso, u64 *address, struct symbol *symbol)
{
	return dso__ask(dso, find_referent, false, address, symbol);
}
