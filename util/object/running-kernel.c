// SPDX-License-Identifier: GPL-2.0-only
#include "object/running-kernel.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/paths.h"

#define MAX_KALLSYMS_SIZE ((size_t)1 << 30)
#define BOOT_ID_LEN	  36

bool running_kernel__build_id(const char *module, struct build_id *id)
{
	char *path = module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			      xstrdup("/sys/kernel/notes");
	struct buf notes = { 0 };
	bool found = !(module && strchr(module, '/')) && !file__read(path, 1 << 16, &notes) &&
		     build_id__from_notes(buf__span(&notes), false, id);

	buf__exit(&notes);
	free(path);
	return found;
}

char *running_kernel__boot_id(void)
{
	return file__read_line("/proc/sys/kernel/random/boot_id");
}

/* Each line is "name size users dependencies state address", of which the middle comes and goes. */
u64 running_kernel__hash_modules(void)
{
	struct buf text = { 0 };
	u64 hash = 0;

	file__read("/proc/modules", MAX_KALLSYMS_SIZE, &text);
	for (char *rest = buf__str(&text), *line; (line = strsep(&rest, "\n"));) {
		const char *address = strstr(line, " 0x");

		hash = hash_pair(hash, hash_bytes(line, strcspn(line, " ")));
		hash = hash_pair(hash, address ? strtoull(address, NULL, 16) : 0);
	}
	buf__exit(&text);
	return hash;
}

int running_kernel__kallsyms(struct buf *text)
{
	return file__read("/proc/kallsyms", MAX_KALLSYMS_SIZE, text);
}

static char *saved_path(void)
{
	char *dir = paths__cache_dir("kernel"), *path = dir ? xasprintf("%s/kallsyms", dir) : NULL;

	free(dir);
	return path;
}

/* The copy's first line, which is no symbol, says which boot it is from. */
static bool add_boot_line(struct buf *out)
{
	char *boot_id = running_kernel__boot_id();

	if (boot_id)
		buf__printf(out, "# boot %s\n", boot_id);
	free(boot_id);
	return out->len > BOOT_ID_LEN;
}

int running_kernel__saved_kallsyms(struct file_map *map)
{
	struct buf line = { 0 };
	char *path = saved_path();
	int ret = path && add_boot_line(&line) ? file_map__open(map, path, NULL) : -ENOENT;

	if (!ret && (map->size < line.len || memcmp(map->data, line.data, line.len))) {
		file_map__close(map);
		ret = -ESTALE;
	}
	buf__exit(&line);
	free(path);
	return ret;
}

void running_kernel__save_kallsyms(struct span text)
{
	struct buf line = { 0 };
	struct out_file out;
	char *path = saved_path();

	if (path && add_boot_line(&line) && !out_file__open(&out, path, 0600, NULL)) {
		if (!buf__flush(&line, out.fd) && !file__write_all(out.fd, text.data, text.size))
			out_file__commit(&out, NULL);
		out_file__abort(&out);
	}
	buf__exit(&line);
	free(path);
}
