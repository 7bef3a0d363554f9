// SPDX-License-Identifier: GPL-2.0-only
#include "agent/spool.h"

#include <dirent.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"

#define NAME_FORMAT   "%Y%m%dT%H%M%S"
#define MAX_MEMORY    (16 << 20)
#define MAX_FILE_SIZE (1 << 30)
#define DISK_BLOCK    4096

#define MAX_HOLD_NS (3600 * NSEC_PER_SEC)

enum spool_state {
	SPOOL_DUE,
	SPOOL_HELD,
	SPOOL_REFUSED,
};

struct spool_entry {
	u64 id; /* its time, in milliseconds */
	u64 size;
	u8 *data; /* while it is not on the disk */
	enum spool_state state;
	u64 hold, held_until; /* the second by the monotonic clock */
};

char *spool__path(const struct spool *spool, u64 id)
{
	time_t seconds = (time_t)(id / 1000);
	struct tm utc;
	char date[32];

	strftime(date, sizeof(date), NAME_FORMAT, gmtime_r(&seconds, &utc));
	return xasprintf("%s/%s.%03dZ%s", spool->dir, date, (int)(id % 1000), spool->suffix);
}

/* Returns what follows one of our names in @name, or NULL if it starts with none. */
static const char *spool__parse_name(const struct spool *spool, const char *name, u64 *id)
{
	__autofree char *path = NULL;
	struct tm utc = { 0 };
	const char *rest = strptime(name, NAME_FORMAT ".", &utc);

	if (!rest)
		return NULL;
	*id = (u64)timegm(&utc) * 1000 + strtoul(rest, NULL, 10);
	path = spool__path(spool, *id);
	return str__after(name, str__basename(path));
}

static void spool__enter(struct spool *spool, struct spool_entry entry)
{
	vec__push(&spool->entries, entry);
	spool->totals.bytes += round_up(entry.size, DISK_BLOCK);
	spool->totals.waiting++;
}

static void spool__take_up(struct spool *spool, const char *name)
{
	struct stat st;
	u64 id;
	const char *rest = spool__parse_name(spool, name, &id);

	if (!rest || fstatat(spool->dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) || !S_ISREG(st.st_mode))
		return;
	if (str__starts(rest, ".tmp"))
		unlinkat(spool->dir_fd, name, 0);
	else if (!*rest)
		spool__enter(spool, (struct spool_entry){ .id = id, .size = st.st_size });
}

static int compare_entries(const void *left, const void *right)
{
	const struct spool_entry *a = left, *b = right;

	return compare(a->id, b->id);
}

int spool__open(struct spool *spool, const char *dir, const char *suffix, u64 limit,
		struct diag *diag, struct error *err)
{
	int ret = file__make_dirs(dir, 0700);
	const struct dirent *entry;
	DIR *stream;

	*spool = (struct spool){ .dir = xstrdup(dir),
				 .suffix = suffix,
				 .limit = limit,
				 .diag = diag,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	if (!ret && (spool->dir_fd < 0 || eaccess(dir, W_OK | X_OK)))
		ret = error__errno();
	stream = ret ? NULL : opendir(dir);
	if (!stream)
		return error__set(err, ret ?: error__errno(),
				  "%s: cannot keep profiles there: %s; choose another folder", dir,
				  strerror(ret ? -ret : errno));
	while ((entry = readdir(stream)))
		spool__take_up(spool, entry->d_name);
	closedir(stream);
	vec__sort(&spool->entries, compare_entries);
	return 0;
}

void spool__close(struct spool *spool)
{
	if (spool->dir && spool->dir_fd >= 0)
		close(spool->dir_fd);
	vec__for_each(entry, &spool->entries)
		free(entry->data);
	vec__exit(&spool->entries);
	free(spool->dir);
}

static void spool__free_data(struct spool *spool, struct spool_entry *entry)
{
	if (!entry->data)
		return;
	free(entry->data);
	entry->data = NULL;
	spool->memory -= entry->size;
	spool->totals.in_memory--;
}

static void spool__erase(struct spool *spool, struct spool_entry *entry)
{
	__autofree char *path = spool__path(spool, entry->id);

	if (!entry->data)
		unlink(path);
	spool__free_data(spool, entry);
	spool->totals.bytes -= round_up(entry->size, DISK_BLOCK);
	spool->totals.waiting -= entry->state != SPOOL_REFUSED;
	memmove(entry, entry + 1, (vec__last(&spool->entries) - entry) * sizeof(*entry));
	spool->entries.nr--;
}

static void spool__drop(struct spool *spool, struct spool_entry *entry, const char *why)
{
	if (entry->state != SPOOL_REFUSED && (entry->data || !spool->drops_quietly)) {
		if (!spool->is_dropping)
			diag__log(spool->diag, DIAG_WARNING,
				  "%s: the oldest periods are dropped; %s", spool->dir, why);
		spool->is_dropping = true;
		spool->totals.dropped++;
	}
	spool__erase(spool, entry);
}

/* The newest always stays. */
static void spool__keep_limits(struct spool *spool)
{
	while (spool->entries.nr > 1 && spool->totals.bytes > spool->limit)
		spool__drop(spool, spool->entries.items, "get the server back, or raise --limit");
	for (size_t i = 0; i + 1 < spool->entries.nr && spool->memory > MAX_MEMORY;) {
		if (spool->entries.items[i].data)
			spool__drop(spool, &spool->entries.items[i], "make room on its disk");
		else
			i++;
	}
}

static int spool__write(struct spool *spool, const struct spool_entry *entry)
{
	__autofree char *path = spool__path(spool, entry->id);
	struct out_file out;
	int ret = out_file__open_entry(&out, path, 0600, NULL);

	/* Somebody may have emptied the spool by removing it. */
	if (ret == -ENOENT && !file__make_dirs(spool->dir, 0700))
		ret = out_file__open_entry(&out, path, 0600, NULL);
	if (ret)
		return ret;
	ret = file__write_all(out.fd, entry->data, entry->size);
	if (!ret && fsync(out.fd))
		ret = error__errno();
	if (!ret)
		ret = out_file__commit(&out, NULL);
	out_file__abort(&out);
	if (!ret)
		fsync(spool->dir_fd);
	return ret;
}

static int spool__write_all(struct spool *spool)
{
	vec__for_each(entry, &spool->entries) {
		int ret = entry->data ? spool__write(spool, entry) : 0;

		if (ret)
			return ret;
		spool__free_data(spool, entry);
	}
	return 0;
}

void spool__add(struct spool *spool, u64 time, struct span data)
{
	u64 id = time / NSEC_PER_MSEC;
	bool was_full;
	int ret;

	pthread_mutex_lock(&spool->lock);
	was_full = spool->totals.in_memory;
	/* The clock may have been set back. */
	if (spool->entries.nr)
		id = max(id, vec__last(&spool->entries)->id + 1);
	spool__enter(spool, (struct spool_entry){ .id = id,
						  .size = data.size,
						  .data = xmemdup(data.data, data.size) });
	spool->memory += data.size;
	spool->totals.in_memory++;
	spool__keep_limits(spool);
	ret = spool__write_all(spool);
	if (ret && !was_full)
		diag__warn(
			spool->diag,
			"%s: cannot write: %s; up to %d MiB of periods stay in memory until there is room",
			spool->dir, strerror(-ret), MAX_MEMORY >> 20);
	pthread_mutex_unlock(&spool->lock);
}

void spool__flush(struct spool *spool)
{
	pthread_mutex_lock(&spool->lock);
	spool__write_all(spool);
	pthread_mutex_unlock(&spool->lock);
}

struct spool_totals spool__totals(struct spool *spool)
{
	struct spool_totals totals;

	pthread_mutex_lock(&spool->lock);
	totals = spool->totals;
	totals.periods = spool->entries.nr;
	pthread_mutex_unlock(&spool->lock);
	return totals;
}

bool spool__next(struct spool *spool, u64 *id)
{
	bool found = false;

	pthread_mutex_lock(&spool->lock);
	for (size_t i = 0; !found && i < spool->entries.nr; i++) {
		found = spool->entries.items[i].state == SPOOL_DUE;
		*id = spool->entries.items[i].id;
	}
	spool->is_dropping &= spool->totals.waiting > 0;
	pthread_mutex_unlock(&spool->lock);
	return found;
}

/* Takes the lock, and returns the entry or NULL. */
static struct spool_entry *spool__lock_entry(struct spool *spool, u64 id)
{
	pthread_mutex_lock(&spool->lock);
	if (!spool->entries.nr)
		return NULL;
	return bsearch(&(struct spool_entry){ .id = id }, spool->entries.items, spool->entries.nr,
		       sizeof(*spool->entries.items), compare_entries);
}

int spool__read(struct spool *spool, u64 id, struct buf *data)
{
	const struct spool_entry *entry = spool__lock_entry(spool, id);
	__autofree char *path = spool__path(spool, id);
	int ret = entry ? 0 : -ENOENT;

	if (entry && entry->data)
		buf__add(data, entry->data, entry->size);
	else if (entry)
		ret = file__read(path, MAX_FILE_SIZE, data);
	pthread_mutex_unlock(&spool->lock);
	return ret;
}

void spool__patch(struct spool *spool, u64 id, size_t offset, u8 byte)
{
	struct spool_entry *entry = spool__lock_entry(spool, id);
	__autofree char *path = spool__path(spool, id);

	if (entry && entry->data) {
		entry->data[offset] = byte;
	} else if (entry) {
		int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

		if (fd < 0 || pwrite(fd, &byte, 1, (off_t)offset) != 1)
			diag__warn(spool->diag,
				   "%s: cannot note what was sent: %m; some may be sent twice",
				   spool->dir);
		if (fd >= 0)
			close(fd);
	}
	pthread_mutex_unlock(&spool->lock);
}

void spool__refuse(struct spool *spool, u64 id)
{
	struct spool_entry *entry = spool__lock_entry(spool, id);

	if (entry) {
		spool->totals.waiting--;
		entry->state = SPOOL_REFUSED;
	}
	pthread_mutex_unlock(&spool->lock);
}

void spool__hold(struct spool *spool, u64 id, u64 wait_ns)
{
	struct spool_entry *entry = spool__lock_entry(spool, id);

	if (entry) {
		entry->state = SPOOL_HELD;
		entry->hold = min(max(2 * entry->hold, wait_ns), MAX_HOLD_NS);
		entry->held_until = clock__now_ns() + entry->hold;
	}
	pthread_mutex_unlock(&spool->lock);
}

void spool__remove(struct spool *spool, u64 id)
{
	struct spool_entry *entry = spool__lock_entry(spool, id);

	if (entry)
		spool__erase(spool, entry);
	pthread_mutex_unlock(&spool->lock);
}

void spool__release(struct spool *spool)
{
	u64 now = clock__now_ns();

	pthread_mutex_lock(&spool->lock);
	vec__for_each(entry, &spool->entries) {
		if (entry->state == SPOOL_HELD && now >= entry->held_until)
			entry->state = SPOOL_DUE;
	}
	pthread_mutex_unlock(&spool->lock);
}
