// SPDX-License-Identifier: GPL-2.0-only
#include "object/dso/dso.h"

#include "base/str.h"
#include "object/locator.h"

struct dso *dso__new(const struct dso_id *id, const struct dso_ops *ops, struct locator *locator)
{
	struct dso *dso = xmalloc(sizeof(*dso));

	*dso = (struct dso){ .id = *id, .ops = ops, .locator = locator };
	dso->name = dso->id.path = arena__strdup(&dso->arena, id->path);
	dso->short_name = str__basename(dso->name);
	if (id->root)
		dso->id.root = arena__strdup(&dso->arena, id->root);
	if (id->member)
		dso->id.member = arena__strdup(&dso->arena, id->member);
	pthread_mutex_init(&dso->lock, NULL);
	return dso;
}

/* Runtimes that keep code from being writable and executable at once map it from a memfd. */
static enum lang anonymous__lang(const struct dso *dso)
{
	return str__starts(dso->name, "/memfd:") ? LANG_JIT : LANG_UNKNOWN;
}

struct dso *dso__new_anonymous(const struct dso_id *id, struct locator *locator)
{
	static const struct dso_ops ops = { .lang = anonymous__lang };

	return dso__new(id, &ops, locator);
}

struct dso *dso__new_data(const struct dso_id *id, struct locator *locator)
{
	static const struct dso_ops ops = { .traits.is_data = true };

	return dso__new(id, &ops, locator);
}

void dso__delete(struct dso *dso)
{
	if (!dso)
		return;
	if (dso->ops->release)
		dso->ops->release(dso);
	dso_cache__exit(&dso->cache);
	pthread_mutex_destroy(&dso->lock);
	strpool__exit(&dso->names);
	arena__exit(&dso->arena);
	free(dso);
}

enum lang dso__lang(const struct dso *dso)
{
	return dso->ops->lang ? dso->ops->lang(dso) : LANG_UNKNOWN;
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

/* The same for a question about an offset, which may be for a file inside the dso to answer. */
#define dso__ask_at(dso, op, otherwise, offset, ...)                                          \
	({                                                                                    \
		typeof((dso)->ops->op(dso, offset, ##__VA_ARGS__)) answer = (otherwise);      \
		dso__enter(dso);                                                              \
		if ((dso)->ops->op)                                                           \
			answer = (dso)->ops->op(dso__at(dso, offset), offset, ##__VA_ARGS__); \
		pthread_mutex_unlock(&(dso)->lock);                                           \
		answer;                                                                       \
	})

static struct dso *dso__at(struct dso *dso, u64 offset)
{
	return (dso->ops->find_packed ? dso->ops->find_packed(dso, offset) : NULL) ?: dso;
}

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
	return dso__ask_at(dso, find_symbol, false, offset, symbol);
}

size_t dso__find_lines(struct dso *dso, u64 offset, struct source_line *lines, size_t max)
{
	return dso__ask_at(dso, find_lines, 0, offset, lines, max);
}

void dso__prepare(struct dso *dso, u64 offset, bool lines)
{
	dso__find_symbol(dso, offset, &(struct symbol){ 0 });
	if (!lines || !dso->ops->prepare_lines)
		return;
	dso__enter(dso);
	dso->ops->prepare_lines(dso);
	pthread_mutex_unlock(&dso->lock);
}

bool dso__find_cfi(struct dso *dso, u64 offset, struct dso_cfi *cfi)
{
	return dso__ask_at(dso, find_cfi, false, offset, cfi);
}

bool dso__find_go_frame(struct dso *dso, u64 offset, struct go_frame *frame)
{
	return dso->ops->find_go_frame && dso__ask_at(dso, find_go_frame, false, offset, frame);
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
	return dso__ask_at(dso, address, offset, offset);
}

u16 dso__machine(struct dso *dso)
{
	return dso__ask(dso, machine, 0);
}

bool dso__find_referent(struct dso *dso, u64 from, u64 *address, struct symbol *symbol)
{
	return dso__ask_at(dso, find_referent, false, from, address, symbol);
}

bool dso__is_doubtful(struct dso *dso, u64 offset)
{
	/* It is asked about every named frame, so most backends are spared the lock. */
	return dso->ops->is_doubtful && dso__ask(dso, is_doubtful, false, offset);
}

bool dso__omits_inlines(struct dso *dso)
{
	return dso->ops->omits_inlines && dso__ask(dso, omits_inlines, false);
}

const char *dso__find_source_text(struct dso *dso, u64 offset)
{
	return dso__ask(dso, find_source_text, NULL, offset);
}

const char *dso__explain_no_code(struct dso *dso, u64 offset)
{
	if (!dso || !dso->ops->explain_no_code)
		return "no code: it was in memory that no file or jitdump describes";
	return dso__ask(dso, explain_no_code, NULL, offset);
}

const char *dso__image_path(struct dso *dso)
{
	return dso->ops->image_path ? dso__ask(dso, image_path, NULL) : NULL;
}

bool dso__find_build_id(struct dso *dso, struct build_id *id)
{
	return dso->ops->find_build_id && dso->ops->find_build_id(dso, id);
}

size_t dso__files(struct dso *dso, struct dso_file files[DSO_MAX_FILES])
{
	return dso__ask(dso, files, 0, files);
}

size_t dso__files_at(struct dso *dso, u64 offset, struct dso_file files[DSO_MAX_FILES])
{
	return dso->ops->files_at ? dso__ask_at(dso, files_at, 0, offset, files) : 0;
}

bool dso__is_outdated(struct dso *dso)
{
	bool outdated;

	pthread_mutex_lock(&dso->lock);
	outdated = dso->loaded && dso->ops->can_stand_for && !dso->ops->can_stand_for(dso, dso);
	pthread_mutex_unlock(&dso->lock);
	return outdated;
}

size_t dso__weight(struct dso *dso)
{
	size_t weight;

	if (!dso)
		return 0;
	pthread_mutex_lock(&dso->lock);
	weight = sizeof(*dso) + dso->arena.size + dso->cache.pages.nr * DSO_PAGE_SIZE +
		 dso->names.arena.size + vec__weight(&dso->names.strings) +
		 dso->names.index.cap * sizeof(struct u64map_slot);
	if (dso->loaded && dso->ops->weight)
		weight += dso->ops->weight(dso);
	pthread_mutex_unlock(&dso->lock);
	return weight;
}

const char *dso__intern(struct dso *dso, const char *name, size_t len)
{
	return strpool__str(&dso->names, strpool__intern(&dso->names, name, len));
}

const char *dso__explain_missing_file(struct dso *dso, u64 offset)
{
	const char *symfs = dso->locator->symfs;

	if (dso->status == DSO_OK || dso->status == DSO_STRIPPED)
		return arena__printf(&dso->arena,
				     "no code: %s has no function at offset %#" PRIx64
				     "; install its debug symbols",
				     dso->name, offset);
	return arena__printf(
		&dso->arena,
		"no code: looked for %s in the recording, at that path%s%s and in the build-id cache%s; %s, or use an archive",
		dso->name, symfs ? " under " : "", symfs ?: "",
		dso->status == DSO_MISMATCH ? ", and found only another build" : "",
		symfs ? "copy it there" : "give --symfs");
}
