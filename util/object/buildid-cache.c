// SPDX-License-Identifier: GPL-2.0-only
#include "object/buildid-cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/rooted.h"
#include "base/str.h"
#include "object/decompress.h"
#include "object/elf/elf-file.h"
#include "object/elf/vdso.h"

#define LINK_DIR    ".build-id"
#define LINK_PREFIX "../../"
/* A hard link is free, but changes if the original is overwritten in place; so copy small files. */
#define ALWAYS_COPY_SIZE (4 << 20)
#define MAX_KALLSYMS	 (256 << 20)
/* Enough for any headers, and for a compressed module, which is read whole. */
#define MAX_READ_FOR_ID (128 << 20)

/* What goes into an entry. */
struct content {
	const char *kind;
	struct span data;
	mode_t mode;
	int fd;			 /* the file to link or copy in place of the data, or -1 */
	struct file_stamp stamp; /* of that file */
};

char *buildid_cache__default_dir(void)
{
	const char *dir = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (dir && *dir)
		return strcmp(dir, "/dev/null") ? xstrdup(dir) : NULL;
	return home && *home ? xasprintf("%s/.debug", home) : NULL;
}

char *buildid_cache__dir_beside(const char *path)
{
	char *dir = xasprintf("%.*s" FOLDER_CACHE_NAME, (int)(str__basename(path) - path), path);
	struct stat st;

	if (!lstat(dir, &st) && S_ISDIR(st.st_mode) && !(st.st_mode & S_IWOTH)) {
		uid_t owner = st.st_uid;

		/* In /tmp, anybody could have put one there. */
		if (!stat(path, &st) && st.st_uid == owner)
			return dir;
	}
	free(dir);
	return NULL;
}

char *buildid_cache__path(const char *dir, const struct build_id *id, const char *kind)
{
	char text[BUILD_ID_TEXT] = "";

	build_id__format(id, text);
	return xasprintf("%s/" LINK_DIR "/%.2s/%s/%s", dir, text, text + 2, kind);
}

void buildid_cache__init(struct buildid_cache *cache, const char *dir)
{
	const char *limit = getenv("LIVEPERF_CACHE_LIMIT");

	cache->dir = dir ? xstrdup(dir) : buildid_cache__default_dir();
	if (!limit || str__to_size(limit, &cache->budget))
		cache->budget = BUILDID_CACHE_LIMIT;
}

void buildid_cache__exit(struct buildid_cache *cache)
{
	free(cache->dir);
	cache->dir = NULL;
}

static int id_of_bytes(struct span bytes, struct build_id *id)
{
	struct buf inflated = { 0 };
	bool is_elf;

	if (compression__detect(bytes) && decompress__all(bytes, &inflated))
		bytes = buf__span(&inflated);
	is_elf = elf__read_build_id(bytes, id);
	buf__exit(&inflated);
	if (!is_elf)
		return -ENOEXEC;
	return id->size ? 0 : -ENODATA;
}

static int id_of_kernel(struct build_id *id)
{
	struct buf notes = { 0 };
	int ret = file__read("/sys/kernel/notes", 1 << 20, &notes);

	if (!ret && !build_id__from_notes(buf__span(&notes), false, id))
		ret = -ENODATA;
	buf__exit(&notes);
	return ret;
}

int build_id__read_fd(int fd, struct build_id *id)
{
	struct file_copy *copy;
	struct elf_file elf;
	struct span magic;
	int ret = file_copy__new(fd, MAX_READ_FOR_ID, &copy);

	*id = (struct build_id){ 0 };
	if (ret)
		return ret;
	magic = (struct span){ copy->bytes.data, min(copy->bytes.size, COMPRESSION_MAGIC_SIZE) };
	if (compression__detect(file_copy__fetch(copy, magic))) {
		ret = id_of_bytes(file_copy__fetch(copy, copy->bytes), id);
	} else {
		ret = elf_file__init_from(&elf, copy);
		*id = elf.build_id;
		elf_file__exit(&elf);
	}
	file_copy__delete(copy);
	return ret || id->size ? ret : -ENODATA;
}

int build_id__read(const char *root, const char *path, struct build_id *id)
{
	int ret, fd;

	*id = (struct build_id){ 0 };
	if (!strcmp(path, VDSO_NAME))
		return id_of_bytes(vdso__own_image(), id);
	if (!strcmp(path, KALLSYMS_NAME))
		return id_of_kernel(id);
	fd = rooted__open(root, path, NULL);
	if (fd < 0)
		return fd;
	ret = build_id__read_fd(fd, id);
	close(fd);
	return ret;
}

/* Under sudo HOME can be another user's, where root must leave nothing behind. */
static int open_top(const char *dir, bool create)
{
	__autofree char *parent = xstrndup(dir, str__basename(dir) - dir);
	struct stat st;
	int fd;

	if (create && access(dir, F_OK)) {
		if (!stat(*parent ? parent : ".", &st) && st.st_uid && st.st_uid != geteuid())
			return -EPERM;
		file__make_dirs(dir, 0755);
	}
	if (!geteuid() && !lstat(dir, &st) && st.st_uid)
		return -EPERM;
	fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 ? error__errno() : fd;
}

/* Opens the directory @path of the cache, by way of real directories only. */
static int open_dir(const struct buildid_cache *cache, const char *path, bool create)
{
	__autofree char *copy = xstrdup(path);
	int dir = cache->dir ? open_top(cache->dir, create) : -ENOENT;
	char *rest = copy;

	for (const char *name; dir >= 0 && (name = strsep(&rest, "/"));) {
		int next = -EINVAL;

		if (!*name)
			continue;
		if (strcmp(name, "..")) {
			if (create)
				mkdirat(dir, name, 0755);
			next = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
			next = next < 0 ? error__errno() : next;
		}
		close(dir);
		dir = next;
	}
	return dir;
}

static int open_link_dir(const struct buildid_cache *cache, const char *id_text, bool create)
{
	char path[sizeof(LINK_DIR "/00")];

	snprintf(path, sizeof(path), LINK_DIR "/%.2s", id_text);
	return open_dir(cache, path, create);
}

/* Gives a finished temporary file or link its name; removes it if @ret says that it failed. */
static int publish(int dir, const char *temp, const char *name, int ret)
{
	if (!ret && renameat(dir, temp, dir, name))
		ret = error__errno();
	unlinkat(dir, temp, 0);
	return ret;
}

static int write_content(struct buildid_cache *cache, int dir, const char *temp,
			 const struct content *content)
{
	u64 size = content->fd >= 0 ? content->stamp.size : content->data.size;
	int ret, fd;

	if (content->fd >= 0 && (size > ALWAYS_COPY_SIZE || size > cache->budget)) {
		__autofree char *source = xasprintf("/proc/self/fd/%d", content->fd);

		if (!linkat(AT_FDCWD, source, dir, temp, AT_SYMLINK_FOLLOW))
			return 0;
	}
	if (size > cache->budget)
		return -EFBIG;
	fd = openat(dir, temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, content->mode);
	if (fd < 0)
		return error__errno();
	cache->budget -= size;
	if (content->fd >= 0)
		ret = file__copy(content->fd, &content->stamp, fd);
	else
		ret = file__write_all(fd, content->data.data, size);
	close(fd);
	return ret;
}

static int store(struct buildid_cache *cache, const char *path, const struct build_id *id,
		 const struct content *content)
{
	char text[BUILD_ID_TEXT], temp[32];
	__autofree char *target = xasprintf(LINK_PREFIX "%s/%s", path + strspn(path, "/"),
					    build_id__format(id, text));
	const char *entry = target + strlen(LINK_PREFIX);
	int ret, dir;

	if (!id->size || str__starts(entry, LINK_DIR "/"))
		return -EINVAL;
	dir = open_dir(cache, entry, true);
	if (dir < 0)
		return dir;
	snprintf(temp, sizeof(temp), ".tmp%d", gettid());
	ret = publish(dir, temp, content->kind, write_content(cache, dir, temp, content));
	close(dir);
	if (ret)
		return ret;
	dir = open_link_dir(cache, text, true);
	if (dir < 0)
		return dir;
	ret = publish(dir, temp, text + 2, symlinkat(target, dir, temp) ? error__errno() : 0);
	close(dir);
	return ret;
}

/* Without privilege every address is zero. So are those of per-CPU data, which come first. */
static int check_kallsyms_access(void)
{
	int fd = file__open_regular("/proc/kallsyms", NULL);
	char start[1024] = "";
	ssize_t size;

	if (fd < 0)
		return fd;
	size = read(fd, start, sizeof(start) - 1);
	close(fd);
	if (size <= 0)
		return 0;
	for (char *rest = start, *line; (line = strsep(&rest, "\n"));) {
		if (strtoull(line, NULL, 16))
			return 0;
	}
	return -EACCES;
}

static int add_kallsyms(struct buildid_cache *cache, const struct build_id *id)
{
	struct content content = { .kind = "kallsyms", .mode = 0600, .fd = -1 };
	struct buf text = { 0 };
	int ret = check_kallsyms_access();

	if (ret)
		return ret;
	ret = file__read("/proc/kallsyms", MAX_KALLSYMS, &text);
	content.data = buf__span(&text);
	if (!ret)
		ret = store(cache, KALLSYMS_NAME, id, &content);
	buf__exit(&text);
	return ret;
}

static int add_fd(struct buildid_cache *cache, int fd, const char *path, const struct build_id *id)
{
	struct content content = { .kind = "elf", .fd = fd };
	struct build_id found;
	struct stat st;
	int ret;

	if (fstat(fd, &st))
		return error__errno();
	content.stamp = file_stamp__of(&st);
	content.mode = (st.st_mode & 0755) | 0600;
	ret = build_id__read_fd(fd, &found);
	if (ret)
		return ret;
	return build_id__equal(id, &found) ? store(cache, path, &found, &content) : -ESTALE;
}

static int add_file(struct buildid_cache *cache, const char *root, const char *path,
		    const struct build_id *id)
{
	int ret, fd = rooted__open_guarded(root, path, NULL);

	if (fd < 0)
		return fd;
	ret = add_fd(cache, fd, path, id);
	close(fd);
	return ret;
}

static int explain(const struct buildid_cache *cache, const char *path, int ret, struct error *err)
{
	const char *reason;

	if (!ret)
		return 0;
	if (ret == -EFBIG)
		reason = "it is over the size limit; raise LIVEPERF_CACHE_LIMIT";
	else if (ret == -ESTALE)
		reason = "it has been replaced by another build";
	else if (ret == -EMLINK)
		reason = "another user's link leads to it; name the file itself";
	else if (ret == -EPERM || !cache->dir)
		reason = "there is no cache of this user's own; set PERF_BUILDID_DIR";
	else
		reason = strerror(-ret);
	return error__set(err, ret, "%s: not added to the build-id cache: %s", path, reason);
}

static bool has(const struct buildid_cache *cache, const struct build_id *id, const char *kind)
{
	__autofree char *path = buildid_cache__path(cache->dir, id, kind);

	return !access(path, F_OK);
}

int buildid_cache__add(struct buildid_cache *cache, const char *root, const char *path,
		       const struct build_id *id, struct error *err)
{
	bool is_vdso = !strcmp(path, VDSO_NAME), is_kernel = !strcmp(path, KALLSYMS_NAME);
	struct build_id running;
	int ret;

	if (!cache->dir)
		return explain(cache, path, -ENOENT, err);
	if (has(cache, id, is_vdso ? "vdso" : is_kernel ? "kallsyms" : "elf"))
		return 0;
	if (!is_vdso && !is_kernel)
		ret = add_file(cache, root, path, id);
	else if (build_id__read(NULL, path, &running) || !build_id__equal(id, &running))
		ret = -ESTALE;
	else if (is_kernel)
		ret = add_kallsyms(cache, id);
	else
		ret = store(cache, path, id,
			    &(struct content){ .kind = "vdso",
					       .data = vdso__own_image(),
					       .mode = 0644,
					       .fd = -1 });
	return explain(cache, path, ret, err);
}

bool buildid_cache__has_file(const struct buildid_cache *cache, const struct build_id *id)
{
	return cache->dir && has(cache, id, "elf");
}

int buildid_cache__add_fd(struct buildid_cache *cache, int fd, const char *path,
			  const struct build_id *id, struct error *err)
{
	if (buildid_cache__has_file(cache, id))
		return 0;
	return explain(cache, path, add_fd(cache, fd, path, id), err);
}

int buildid_cache__add_debug(struct buildid_cache *cache, const char *path,
			     const struct build_id *id, struct span data, struct error *err)
{
	if (cache->dir && has(cache, id, "debug"))
		return 0;
	return explain(
		cache, path,
		store(cache, path, id,
		      &(struct content){ .kind = "debug", .data = data, .mode = 0600, .fd = -1 }),
		err);
}

/* The entry that a link names, as a path within the cache; NULL if it is no such link. */
static char *read_link(int dir, const char *name, char target[PATH_MAX])
{
	ssize_t len = readlinkat(dir, name, target, PATH_MAX - 1);

	target[max(len, 0)] = '\0';
	return str__starts(target, LINK_PREFIX) ? target + strlen(LINK_PREFIX) : NULL;
}

/* Removes the directory @entry, its files, and the directories above that this leaves empty. */
static void remove_entry(const struct buildid_cache *cache, char *entry)
{
	static const char *const kinds[] = { "elf", "debug", "vdso", "kallsyms", "probes" };
	int dir = open_dir(cache, entry, false);
	bool removed = dir >= 0;

	for (size_t i = 0; removed && i < ARRAY_SIZE(kinds); i++)
		unlinkat(dir, kinds[i], 0);
	if (dir >= 0)
		close(dir);
	while (removed && *entry) {
		char *slash = strrchr(entry, '/');
		__autofree char *name = xstrdup(str__basename(entry));

		*(slash ?: entry) = '\0';
		dir = open_dir(cache, entry, false);
		if (dir < 0)
			break;
		removed = !unlinkat(dir, name, AT_REMOVEDIR);
		close(dir);
	}
}

int buildid_cache__remove(struct buildid_cache *cache, const struct build_id *id)
{
	char text[BUILD_ID_TEXT] = "", target[PATH_MAX], *entry;
	int ret, dir = open_link_dir(cache, build_id__format(id, text), false);

	if (dir < 0)
		return dir;
	entry = read_link(dir, text + 2, target);
	ret = unlinkat(dir, text + 2, 0) ? error__errno() : 0;
	close(dir);
	if (!ret && entry && !strcmp(str__basename(entry), text))
		remove_entry(cache, entry);
	return ret;
}

static void list_links(const char *cache_dir, int first_byte, struct arena *arena,
		       buildid_cache_entries *entries)
{
	__autofree char *path = xasprintf("%s/" LINK_DIR "/%02x", cache_dir, first_byte);
	DIR *dir = opendir(path);

	if (!dir)
		return;
	for (const struct dirent *link; (link = readdir(dir));) {
		__autofree char *text = xasprintf("%02x%s", first_byte, link->d_name);
		char target[PATH_MAX], *entry = read_link(dirfd(dir), link->d_name, target);
		char *slash = entry ? strrchr(entry, '/') : NULL;
		struct build_id id;

		if (!slash || build_id__parse(text, &id))
			continue;
		*slash = '\0';
		entry += strspn(entry, "/");
		vec__push(entries, (struct buildid_cache_entry){
					   id, arena__printf(arena, "%s%s",
							     *entry == '[' ? "" : "/", entry) });
	}
	closedir(dir);
}

static int compare_entries(const void *left, const void *right)
{
	const struct buildid_cache_entry *a = left, *b = right;

	return strcmp(a->path, b->path) ?: memcmp(a->id.data, b->id.data, BUILD_ID_MAX);
}

void buildid_cache__list(const struct buildid_cache *cache, struct arena *arena,
			 buildid_cache_entries *entries)
{
	for (int byte = 0; cache->dir && byte <= UINT8_MAX; byte++)
		list_links(cache->dir, byte, arena, entries);
	vec__sort(entries, compare_entries);
}

void buildid_cache__touch(struct buildid_cache *cache, const struct build_id *id)
{
	char text[BUILD_ID_TEXT] = "";
	int dir = id->size ? open_link_dir(cache, build_id__format(id, text), false) : -ENOENT;

	if (dir < 0)
		return;
	utimensat(dir, text + 2, NULL, AT_SYMLINK_NOFOLLOW);
	close(dir);
}

void buildid_cache__expire(struct buildid_cache *cache, u64 time)
{
	buildid_cache_entries entries = { 0 };
	struct arena arena = { 0 };

	buildid_cache__list(cache, &arena, &entries);
	vec__for_each(entry, &entries) {
		__autofree char *link = buildid_cache__path(cache->dir, &entry->id, "");
		struct stat st;

		link[strlen(link) - 1] = '\0';
		if (!lstat(link, &st) && timespec__ns(&st.st_mtim) < time)
			buildid_cache__remove(cache, &entry->id);
	}
	vec__exit(&entries);
	arena__exit(&arena);
}
