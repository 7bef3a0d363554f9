// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/probe-image.h"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/str.h"
#include "format/bundle.h"

static const char *const part_names[NR_PROBE_PARTS] = { "bpf",	   "hooks",    "object",
							"library", "messages", "dependencies",
							"key" };

static u64 hash_file(const char *path)
{
	struct buf text = { 0 };
	u64 hash =
		file__read(path, MAX_PROBE_SIZE, &text) ? 0 : hash_bytes(buf__str(&text), text.len);

	buf__exit(&text);
	return hash;
}

void probe_image__add_dependencies(struct probe_image *image, const char *rule)
{
	struct buf *out = &image->parts[PART_DEPENDENCIES], path = { 0 };

	for (const char *c = strchrnul(rule, ':'); *c++;) {
		if (*c == '\\' && c[1] == '\n')
			continue;
		if (*c && *c != ' ' && *c != '\n') {
			c += (*c == '\\' && (c[1] == ' ' || c[1] == '#')) ||
			     (*c == '$' && c[1] == '$');
			buf__putc(&path, *c);
			continue;
		}
		if (path.len && !str__starts(buf__str(&path), "/proc/self/"))
			buf__printf(out, "%016" PRIx64 " %s\n", hash_file(path.data), path.data);
		path.len = 0;
	}
	buf__exit(&path);
}

static void add_identity(const char *path, struct buf *key)
{
	struct stat st;

	if (path && !stat(path, &st))
		buf__printf(key, "%s %jd %jd.%ld\n", path, (intmax_t)st.st_size,
			    (intmax_t)st.st_mtime, st.st_mtim.tv_nsec);
}

int probe_key__make(struct buf *key, const char *path, const struct compile_options *options)
{
	__autofree char *self = paths__self(), *module = paths__resource(CLANG_MODULE),
			*cwd = getcwd(NULL, 0);
	const char *clang = options->clang_path;
	struct arena arena = { 0 };
	str_vec dirs = { 0 };
	struct utsname host;

	uname(&host);
	buf__printf(key, "%s\n%s\n%s %s\n%s\n%s\n", path, cwd ?: "", host.release, host.version,
		    getenv("CPATH") ?: "", getenv("C_INCLUDE_PATH") ?: "");
	add_identity(self, key);
	add_identity(clang ?: module, key);
	str__split(getenv("PATH") ?: "", ":", &arena, &dirs);
	vec__for_each(dir, &dirs)
		add_identity(arena__printf(&arena, "%s/%s", *dir, clang ?: "clang"), key);
	vec__exit(&dirs);
	arena__exit(&arena);
	vec__for_each(flag, &options->flags)
		buf__printf(key, "%s\n", *flag);
	return file__read(path, MAX_PROBE_SIZE, key);
}

/* NULL if there is no directory that only the user can write. */
static char *entry_path(const struct buf *key)
{
	__autofree char *cache = paths__cache_dir("probes");

	return cache ? xasprintf("%s/%016" PRIx64, cache, hash_bytes(key->data, key->len)) : NULL;
}

static void add_part(enum probe_part part, const struct buf *bytes, struct buf *out)
{
	bundle__encode_member_header(out, part_names[part], bytes->len);
	buf__add(out, bytes->data, bytes->len);
	buf__align(out, 8);
}

/* Encodes all but the library, before anybody has used the parts up. */
static void probe_image__begin_entry(struct probe_image *image)
{
	bundle__encode_header(&image->entry);
	for (int i = 0; i < NR_PROBE_PARTS; i++) {
		if (i != PART_HOST_LIBRARY)
			add_part(i, &image->parts[i], &image->entry);
	}
}

static void probe_image__store(struct probe_image *image, const struct buf *library)
{
	__autofree char *path = entry_path(&image->parts[PART_KEY]);
	size_t begun = image->entry.len;

	add_part(PART_HOST_LIBRARY, library, &image->entry);
	if (path)
		file__replace_entry(path, 0600, buf__span(&image->entry), NULL);
	image->entry.len = begun;
}

/* Where there is a linker, hooks from the cache can start without loading LLVM. */
static void probe_image__start_linker(struct probe_image *image)
{
	struct arena arena = { 0 };
	str_vec args = { 0 };

	str__split("ld -shared -Bsymbolic -o /proc/self/fd/1 /proc/self/fd/0 -l:libc.so.6", " ",
		   &arena, &args);
	job__start(&image->linker, NULL, &args, buf__span(&image->parts[PART_HOST_OBJECT]));
	arena__exit(&arena);
}

void probe_image__exit(struct probe_image *image)
{
	struct buf library = { 0 };

	if (image->linker.pid && !job__finish(&image->linker, &library, NULL))
		probe_image__store(image, &library);
	buf__exit(&library);
	buf__exit(&image->entry);
	for (int i = 0; i < NR_PROBE_PARTS; i++)
		buf__exit(&image->parts[i]);
	*image = (struct probe_image){ 0 };
}

static bool probe_image__is_current(struct probe_image *image, const struct buf *key)
{
	__autofree char *list = xstrdup(buf__str(&image->parts[PART_DEPENDENCIES]));
	bool current = image->parts[PART_KEY].len == key->len &&
		       !memcmp(image->parts[PART_KEY].data, key->data, key->len);

	for (char *rest = list, *line; current && (line = strsep(&rest, "\n")) && *line;) {
		u64 hash = strtoull(line, &line, 16);

		current = *line && hash == hash_file(line + 1);
	}
	return current;
}

bool probe_image__recall(struct probe_image *image, const struct buf *key)
{
	__autofree char *path = entry_path(key);
	struct bundle bundle = { 0 };
	struct buf bytes = { 0 };
	bool valid = path && !file__read(path, MAX_PROBE_SIZE, &bytes) &&
		     !bundle__parse(&bundle, buf__span(&bytes), NULL);
	struct span part;

	for (int i = 0; valid && i < NR_PROBE_PARTS; i++) {
		valid = bundle__find(&bundle, part_names[i], &part);
		if (valid)
			buf__add(&image->parts[i], part.data, part.size);
	}
	valid = valid && probe_image__is_current(image, key);
	bundle__exit(&bundle);
	buf__exit(&bytes);
	if (!valid) {
		probe_image__exit(image);
	} else if (image->parts[PART_HOST_LIBRARY].len) {
		image->parts[PART_HOST_OBJECT].len = 0;
	} else if (image->parts[PART_HOST_OBJECT].len) {
		probe_image__begin_entry(image);
		probe_image__start_linker(image);
	}
	return valid;
}

void probe_image__remember(struct probe_image *image, const struct buf *key)
{
	buf__add(&image->parts[PART_KEY], key->data, key->len);
	probe_image__begin_entry(image);
	if (image->parts[PART_HOST_OBJECT].len)
		probe_image__start_linker(image);
	probe_image__store(image, &image->parts[PART_HOST_LIBRARY]);
}
