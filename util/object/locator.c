// SPDX-License-Identifier: GPL-2.0-only
#include "object/locator.h"

#include <libdeflate.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/rooted.h"
#include "base/str.h"
#include "object/buildid-cache.h"
#include "object/checksum.h"
#include "object/decompress.h"
#include "object/elf/elf-contents.h"
#include "object/elf/vdso.h"

#define CLOCK_SLACK_NS (20 * NSEC_PER_MSEC)
/* How much of each end of a copy is compared with the file. */
#define COPY_CHECK_SIZE 4096
/* How much of one file of a live process may be read into memory. */
#define MAX_LIVE_BYTES ((size_t)2 << 30)

/* Where a file is, and how it is to be opened. */
struct opening {
	const char *root, *path;
	int (*open)(const char *root, const char *path, struct stat *st); /* or rooted__open() */
	const struct dso_id *same_as;					  /* may be NULL */
	bool by_parts; /* into a file_copy, and not mapped */
};

/* A look through several places for one ELF file. Once it is found, further tries do nothing. */
struct search {
	struct locator *locator;
	const struct dso_id *id;
	struct build_id build_id; /* if known, it alone decides */
	bool by_inode, by_crc;
	bool is_for_pack; /* which is no ELF file */
	u32 crc;
	enum dso_status status;
	struct located *file;
};

void locator__init(struct locator *locator, struct diag *diag)
{
	const char *by_library = getenv("LIVEPERF_BY_LIBRARY") ?: "";

	*locator = (struct locator){ .inflate_by_libelf = strstr(by_library, "inflate"),
				     .lines_by_libdw = strstr(by_library, "lines"),
				     .write_by_libelf = strstr(by_library, "write"),
				     .diag = diag };
	debuginfod__init(&locator->downloads);
}

void locator__exit(struct locator *locator)
{
	debuginfod__exit(&locator->downloads);
}

void located__close(struct located *file)
{
	file_copy__delete(file->copy);
	file_map__close(&file->map);
	buf__exit(&file->inflated);
	free(file->path);
	*file = (struct located){ 0 };
}

int located__parse_elf(const struct located *file, struct elf_file *elf)
{
	return elf_file__init_part(elf, file->bytes, file->copy);
}

bool located__is_at(const struct located *file, const char *root, const char *path)
{
	struct stat st;
	int fd;

	if (!file->stamp.inode)
		return true;
	fd = rooted__open(root, path, &st);
	if (fd < 0)
		return false;
	close(fd);
	return file_stamp__matches(&file->stamp, &st);
}

bool located__is_unchanged(const struct located *file)
{
	struct stat st;

	if (!file->copy)
		return located__is_at(file, NULL, file->path);
	return !fstat(file->copy->fd, &st) && file_stamp__matches(&file->stamp, &st);
}

size_t located__weight(const struct located *file)
{
	return (file->copy ? file->copy->fetched : file->map.size) + file->inflated.cap;
}

/* Returns whether the file has this CRC-32. */
static bool located__has_crc(const struct located *file, u32 crc)
{
	struct checksum sum;

	if (!file->copy)
		return libdeflate_crc32(0, file->bytes.data, file->bytes.size) == crc;
	return !checksum__compute(file->copy->fd, &file->stamp, &sum) && sum.crc == crc;
}

/* Puts the contents of a compressed file in its place. */
static void located__inflate(struct located *file)
{
	struct span magic = { file->bytes.data, min(file->bytes.size, COMPRESSION_MAGIC_SIZE) };

	if (!compression__detect(file_copy__fetch(file->copy, magic)) ||
	    !decompress__all(file_copy__fetch(file->copy, file->bytes), &file->inflated))
		return;
	file->bytes = buf__span(&file->inflated);
	file_copy__delete(file->copy);
	file->copy = NULL;
}

/* Whether the file at @fd is certainly not the one that was mapped. */
static bool is_another_inode(const struct dso_id *id, int fd, const struct stat *st)
{
	long generation = 0;

	/* Overlay and btrfs file systems show one device to stat() and another to perf. */
	if (!id->inode || major(st->st_dev) != id->major || minor(st->st_dev) != id->minor)
		return false;
	if (st->st_ino != id->inode)
		return true;
	/* Inode numbers are reused at once. Synthesized events have a generation of 0 or 1. */
	return id->generation > 1 && !ioctl(fd, FS_IOC_GETVERSION, &generation) && generation &&
	       (u32)generation != (u32)id->generation;
}

static int located__load(struct located *file, int fd, bool by_parts)
{
	int ret = by_parts ? file_copy__new(fd, MAX_LIVE_BYTES, &file->copy) :
			     file_map__from_fd(&file->map, fd);

	file->bytes =
		file->copy ? file->copy->bytes : (struct span){ file->map.data, file->map.size };
	return ret;
}

/* Returns -ESTALE if it is not the inode that ->same_as names. */
static int located__open(struct located *file, const struct opening *how)
{
	const char *root = how->root, *path = how->path;
	const struct dso_id *same_as = how->same_as;
	struct stat st;
	int ret, fd = (how->open ?: rooted__open)(root, path, &st);

	*file = (struct located){ 0 };
	if (fd < 0)
		return fd;
	if (same_as && is_another_inode(same_as, fd, &st))
		ret = -ESTALE;
	else
		ret = located__load(file, fd, how->by_parts);
	close(fd);
	if (ret == -ENOMEM)
		out_of_address_space(path);
	if (ret)
		return ret;
	file->path = xasprintf("%s%s%s", root ?: "", root && path[0] != '/' ? "/" : "", path);
	file->mtime = st.st_mtime;
	file->owner = st.st_uid;
	file->is_sparse = st.st_blocks * S_BLKSIZE < st.st_size;
	file->stamp = file_stamp__of(&st);
	/* A time in the future comes from another clock, and says nothing. */
	file->written_since = same_as && same_as->mapped_at && st.st_ino == same_as->inode &&
			      timespec__ns(&st.st_mtim) > same_as->mapped_at + CLOCK_SLACK_NS &&
			      st.st_mtime <= time(NULL);
	return 0;
}

bool locator__open_member(struct locator *locator, const char *member, struct located *file)
{
	*file = (struct located){ .owner = geteuid() };
	return member && bundle__find(locator->bundle, member, &file->bytes);
}

static const char *symfs_of(const struct locator *locator)
{
	return locator->symfs && *locator->symfs ? locator->symfs : NULL;
}

/* A symfs is the user's own tree, often made of links to elsewhere, so it is only a prefix. */
static int open_recorded(struct locator *locator, struct opening how, struct located *file)
{
	__autofree char *prefixed = NULL;
	int ret;

	if (symfs_of(locator)) {
		prefixed = xasprintf("%s%s%s", locator->symfs, how.path[0] == '/' ? "" : "/",
				     how.path);
		how = (struct opening){ .path = prefixed, .by_parts = how.by_parts };
	}
	ret = located__open(file, &how);
	if (ret == -EMLINK)
		diag__warn(
			locator->diag,
			"%s: a link that another user may have made leads to it, so it is ignored; if it is the right file, put a copy there",
			how.path);
	else if (ret == -EMFILE)
		diag__warn(locator->diag,
			   "too many files are open, so some code has no names; raise 'ulimit -n'");
	return ret;
}

int locator__open_plain(struct locator *locator, const char *member, const struct dso_id *id,
			struct located *file)
{
	/* What a bundle never holds is a source file, and may well have several names. */
	const struct opening how = { .root = id->root,
				     .path = id->path,
				     .open = member ? rooted__open_by_name : rooted__open_guarded,
				     .by_parts = locator->live };
	int ret;

	if (locator__open_member(locator, member, file))
		return 0;
	ret = open_recorded(locator, how, file);
	if (ret || !file->copy)
		return ret;
	/* The file may be growing, so what counts is what can be read now. */
	ret = file__read_fd(file->copy->fd, MAX_LIVE_BYTES, &file->inflated);
	file->bytes = buf__span(&file->inflated);
	file_copy__delete(file->copy);
	file->copy = NULL;
	if (ret)
		located__close(file);
	return ret;
}

int located__open_own(const char *path, struct located *file)
{
	return located__open(file, &(struct opening){ .path = path });
}

static bool continues(struct span file, struct span copy)
{
	size_t size = min(copy.size, COPY_CHECK_SIZE), tail = copy.size - size;

	return size && file.size > copy.size && !memcmp(file.data, copy.data, size) &&
	       !memcmp(file.data + tail, copy.data + tail, size);
}

int locator__open_growing(struct locator *locator, const char *member, const struct dso_id *id,
			  struct located *file)
{
	const struct opening how = { .root = id->root,
				     .path = id->path,
				     .open = rooted__open_by_name };
	int ret = open_recorded(locator, how, file);
	struct located copy;

	if (!locator__open_member(locator, member, &copy) ||
	    (!ret && continues(file->bytes, copy.bytes)))
		return ret;
	located__close(file);
	*file = copy;
	return 0;
}

int locator__open_kallsyms(struct locator *locator, const struct build_id *id, struct located *file)
{
	__autofree char *path = NULL;
	char text[BUILD_ID_TEXT];

	*file = (struct located){ 0 };
	if (!locator->buildid_dir || !id->size)
		return -ENOENT;
	path = xasprintf("%s/" KALLSYMS_NAME "/%s/kallsyms", locator->buildid_dir,
			 build_id__format(id, text));
	return located__open_own(path, file);
}

char *locator__elf_member(const struct dso_id *id)
{
	char text[BUILD_ID_TEXT];

	if (id->member)
		return xstrdup(id->member);
	if (id->build_id.size)
		return xasprintf("elf/%s", build_id__format(&id->build_id, text));
	return xasprintf("file/%s", id->path);
}

char *locator__debug_member(const struct dso_id *id, const struct build_id *build_id)
{
	char text[BUILD_ID_TEXT];

	if (build_id->size)
		return xasprintf("debug/%s", build_id__format(build_id, text));
	return xasprintf("file/%s.debug", id->path);
}

static bool search__was_only_touched(const struct search *search)
{
	__autofree char *member = xasprintf(CHECKSUM_MEMBER_FORMAT, search->id->path);
	struct checksum sum;
	struct span bytes;

	return bundle__find(search->locator->bundle, member, &bytes) &&
	       checksum__decode(bytes, &sum) &&
	       sum.written <= search->id->mapped_at + CLOCK_SLACK_NS &&
	       sum.size == search->file->bytes.size && located__has_crc(search->file, sum.crc);
}

static enum dso_status search__check(const struct search *search)
{
	struct located *file = search->file;
	struct build_id found;
	struct elf_file elf;

	if (file->written_since && !search__was_only_touched(search))
		return DSO_MISMATCH;
	if (search->is_for_pack)
		return DSO_OK;
	located__inflate(file);
	if (located__parse_elf(file, &elf))
		return DSO_UNREADABLE;
	found = elf.build_id;
	elf_file__exit(&elf);
	if (search->build_id.size)
		return build_id__equal(&found, &search->build_id) ? DSO_OK : DSO_MISMATCH;
	if (search->by_crc && !located__has_crc(file, search->crc))
		return DSO_MISMATCH;
	return DSO_OK;
}

/* Judges what an open function, which returned @ret, left in ->file. The first reason is kept. */
static void search__judge(struct search *search, int ret)
{
	enum dso_status status = DSO_UNREADABLE;

	if (!ret)
		status = search__check(search);
	else if (ret == -ESTALE)
		status = DSO_MISMATCH;
	else if (ret == -ENOENT || ret == -ENOTDIR || ret == -ENAMETOOLONG)
		status = DSO_MISSING;
	if (status != DSO_OK)
		located__close(search->file);
	if (status == DSO_OK || search->status == DSO_MISSING)
		search->status = status;
}

/* The next three take over the string that they are given. */
static void search__try_member(struct search *search, char *member)
{
	if (search->status != DSO_OK && locator__open_member(search->locator, member, search->file))
		search__judge(search, 0);
	free(member);
}

static void search__try_local(struct search *search, char *path)
{
	const struct opening how = { .path = path, .by_parts = search->locator->live };

	if (search->status != DSO_OK && path)
		search__judge(search, located__open(search->file, &how));
	free(path);
}

static void search__try_recorded(struct search *search, char *path)
{
	const struct dso_id *id = search->id;
	struct opening how = { .root = id->root,
			       .path = path,
			       .open = id->named_by_user ? rooted__open : rooted__open_guarded,
			       .same_as = search->by_inode ? id : NULL,
			       .by_parts = search->locator->live };

	if (search->status != DSO_OK)
		search__judge(search, open_recorded(search->locator, how, search->file));
	/* The container may be gone, and we may have the same build. */
	how.root = NULL;
	if (search->status != DSO_OK && search->build_id.size && id->root &&
	    !symfs_of(search->locator))
		search__judge(search, open_recorded(search->locator, how, search->file));
	free(path);
}

static int open_link(const char *root __maybe_unused, const char *path, struct stat *st)
{
	return file__open_regular(path, st);
}

/* By now, the process's @link in /proc may lead to another file. */
static void search__try_link(struct search *search, pid_t pid, const char *link, u64 inode)
{
	const struct dso_id *id = search->id;
	__autofree char *path = xasprintf("/proc/%d/%s", pid, link);
	const struct opening how = { .path = path,
				     .open = open_link,
				     .same_as = inode == id->inode ? id : NULL,
				     .by_parts = true };

	if (search->status == DSO_OK || located__open(search->file, &how))
		return;
	if (search->build_id.size || search->file->stamp.inode == inode)
		search__judge(search, 0);
	else
		located__close(search->file);
}

/* A file that an upgrade has replaced lives on in its process. Only root may open every mapping. */
static void search__try_mapper(struct search *search)
{
	const struct dso_id *id = search->id;
	__autofree char *mapping = NULL;
	__autofree char *held = NULL;

	if (!search->locator->live || !id->mapper || id->path[0] != '/')
		return;
	mapping = xasprintf("map_files/%" PRIx64 "-%" PRIx64, id->mapping_start, id->mapping_end);
	held = xasprintf("fd/%d", id->held_fd);
	search__try_link(search, id->mapper, mapping, id->inode);
	search__try_link(search, id->mapper, "exe", id->inode);
	if (id->held_inode)
		search__try_link(search, getpid(), held, id->held_inode);
}

static void search__try_cache(struct search *search, const char *kind)
{
	if (search->locator->buildid_dir && search->build_id.size)
		search__try_local(search, buildid_cache__path(search->locator->buildid_dir,
							      &search->build_id, kind));
}

static void search__try_id_dir(struct search *search, const char *suffix)
{
	char text[BUILD_ID_TEXT];

	if (!search->build_id.size)
		return;
	build_id__format(&search->build_id, text);
	search__try_recorded(search,
			     xasprintf(DEBUG_DIR "/.build-id/%.2s/%s%s", text, text + 2, suffix));
}

static void search__try_download(struct search *search, enum debuginfod_item item)
{
	struct locator *locator = search->locator;

	if (search->status != DSO_OK)
		search__try_local(search,
				  debuginfod__fetch(&locator->downloads, locator->debuginfod, item,
						    &search->build_id, locator->diag,
						    locator->progress));
}

static struct search search__begin(struct locator *locator, const struct dso_id *id,
				   const struct build_id *build_id, struct located *file)
{
	*file = (struct located){ 0 };
	return (struct search){ .locator = locator,
				.id = id,
				.build_id = *build_id,
				.status = DSO_MISSING,
				.file = file };
}

static void search__try_own_vdso(struct search *search)
{
	struct span image = vdso__own_image();

	if (search->status == DSO_OK || !image.size ||
	    (search->locator->foreign && !search->build_id.size))
		return;
	*search->file = (struct located){ .bytes = image, .path = xstrdup(VDSO_NAME) };
	search__judge(search, 0);
	/* Another kernel's vdso was not replaced by ours; it is just not here. */
	if (search->status != DSO_OK)
		search->status = DSO_MISSING;
}

enum dso_status locator__open_elf(struct locator *locator, const struct dso_id *id,
				  struct located *file)
{
	struct search search = search__begin(locator, id, &id->build_id, file);
	size_t len = str__undeleted_length(id->path);

	/* inject writes its files afresh each time, and they are as good as before. */
	search.by_inode = !id->build_id.size && !locator->foreign &&
			  !str__starts(str__basename(id->path), "jitted-");
	search__try_member(&search, locator__elf_member(id));
	if (!strcmp(id->path, VDSO_NAME))
		search__try_own_vdso(&search);
	else if (id->path[0] != '[')
		search__try_recorded(&search, xstrdup(id->path));
	if (id->build_id.size && id->path[len])
		search__try_recorded(&search, xstrndup(id->path, len));
	search__try_mapper(&search);
	search__try_cache(&search, str__starts(id->path, "[vdso") ? "vdso" : "elf");
	search__try_id_dir(&search, "");
	search__try_download(&search, DEBUGINFOD_EXECUTABLE);
	return search.status;
}

bool locator__open_pack(struct locator *locator, const struct dso_id *id, struct located *file)
{
	struct search search = search__begin(locator, id, &id->build_id, file);

	if (id->build_id.size || id->path[0] == '[')
		return false;
	search.by_inode = !locator->foreign;
	search.is_for_pack = true;
	search__try_member(&search, locator__elf_member(id));
	search__try_recorded(&search, xstrdup(id->path));
	search__try_mapper(&search);
	return search.status == DSO_OK;
}

static void search__try_debuglink(struct search *search, const struct elf_file *elf)
{
	struct cursor cur = elf_file__cursor(
		elf, elf_file__data(elf, elf_file__section(elf, ".gnu_debuglink")));
	const char *path = search->id->path, *name = cursor__str(&cur);
	int dir_len = str__basename(path) - path;

	cursor__take(&cur, 3 - strlen(name) % 4);
	search->crc = cursor__u32(&cur);
	search->by_crc = true;
	if (cur.overrun || !*name)
		return;
	/* A debug file may have the name of its program, which is then no candidate. */
	if (strcmp(name, path + dir_len))
		search__try_recorded(search, xasprintf("%.*s%s", dir_len, path, name));
	search__try_recorded(search, xasprintf("%.*s.debug/%s", dir_len, path, name));
	search__try_recorded(search, xasprintf(DEBUG_DIR "%.*s%s", dir_len, path, name));
}

/* The cache may have the program from before it was stripped. */
static void search__try_unstripped(struct search *search, const struct elf_file *stripped)
{
	struct elf_file copy = { 0 };
	__autofree char *path = NULL;
	struct stat st;

	if (search->status == DSO_OK || !search->locator->buildid_dir || !search->build_id.size)
		return;
	path = buildid_cache__path(search->locator->buildid_dir, &search->build_id, "elf");
	/* Nearly always it is the stripped file again, and the size tells so without mapping it. */
	if (stat(path, &st) || (u64)st.st_size == stripped->bytes.size)
		return;
	search__try_local(search, xstrdup(path));
	if (search->status == DSO_OK && (located__parse_elf(search->file, &copy) ||
					 !(elf_file__section(&copy, ".debug_info") ||
					   (elf_file__section_of_type(&copy, SHT_SYMTAB) &&
					    !elf_file__section_of_type(stripped, SHT_SYMTAB))))) {
		located__close(search->file);
		search->status = DSO_MISSING;
	}
	elf_file__exit(&copy);
}

bool locator__open_debug(struct locator *locator, const struct dso_id *id,
			 const struct elf_file *elf, struct located *file)
{
	struct search search = search__begin(locator, id, &elf->build_id, file);

	search__try_member(&search, locator__debug_member(id, &elf->build_id));
	search__try_id_dir(&search, ".debug");
	search__try_cache(&search, "debug");
	search__try_debuglink(&search, elf);
	if (elf->build_id.size && id->path[0] == '/') {
		search__try_recorded(&search, xasprintf(DEBUG_DIR "%s.debug", id->path));
		search__try_recorded(&search, xasprintf(DEBUG_DIR "%s", id->path));
	}
	search__try_unstripped(&search, elf);
	search__try_download(&search, DEBUGINFOD_DEBUGINFO);
	return search.status == DSO_OK;
}

bool locator__open_dwz(struct locator *locator, const struct dso_id *id, const struct elf_file *elf,
		       const char *elf_path, struct located *file)
{
	struct cursor cur = elf_file__cursor(
		elf, elf_file__data(elf, elf_file__section(elf, ".gnu_debugaltlink")));
	const char *name = cursor__str(&cur);
	const char *neighbours[] = { elf_path, id->path };
	struct build_id build_id;
	struct search search;

	build_id__set(&build_id, cur.pos, cursor__left(&cur));
	search = search__begin(locator, id, &build_id, file);
	if (!build_id.size)
		return false;
	search__try_member(&search, locator__debug_member(id, &build_id));
	search__try_id_dir(&search, ".debug");
	search__try_cache(&search, "debug");
	if (name[0] == '/')
		search__try_recorded(&search, xstrdup(name));
	for (size_t i = 0; name[0] != '/' && i < ARRAY_SIZE(neighbours); i++) {
		__autofree char *real = neighbours[i] ? realpath(neighbours[i], NULL) : NULL;

		if (real)
			search__try_local(
				&search,
				xasprintf("%.*s%s", (int)(str__basename(real) - real), real, name));
	}
	search__try_download(&search, DEBUGINFOD_DEBUGINFO);
	return search.status == DSO_OK;
}
