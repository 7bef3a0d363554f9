// SPDX-License-Identifier: GPL-2.0-only
#include "record/sampled-file.h"

#include <unistd.h>

#include "base/rooted.h"
#include "base/str.h"
#include "host/mapped-file.h"
#include "object/elf/elf-file.h"
#include "object/locator.h"
#include "record/slice.h"

/* A larger file is neither summed nor copied into a slice. */
#define MAX_SIZE (256 << 20)
/* An image is made of a file with samples up to the first size, and of another up to the second. */
#define MAX_SECURED_SIZE (32 << 20)
#define SMALL_SIZE	 (4 << 20)

#define MAX_HELD_FILES	4096
#define MAX_IMAGES_SIZE (256 << 20)
#define MAX_HELD_SIZE	(UINT64_C(1) << 30)

void file_holdings__init(struct file_holdings *holdings)
{
	const char *dirs[] = { "/", ".", file__scratch_dir(), getenv("HOME") ?: "/" };
	struct stat st;

	*holdings = (struct file_holdings){ .max_descriptors = min(file__max_descriptors() / 4,
								   MAX_HELD_FILES / 2) };
	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++)
		holdings->own_devices[i] = stat(dirs[i], &st) ? 0 : st.st_dev;
}

u64 file_holdings__room(const struct file_holdings *holdings)
{
	u64 used = holdings->pinned_size + holdings->images_size;

	return min(MAX_HELD_SIZE - min(used, MAX_HELD_SIZE), MAX_SECURED_SIZE);
}

static void sampled_file__close(struct sampled_file *file)
{
	if (!file->is_held)
		return;
	close(file->fd);
	file->is_held = false;
	file->holdings->nr_descriptors--;
	file->holdings->pinned_size -= file->pinned_size;
}

void sampled_file__let_go(struct sampled_file *file)
{
	sampled_file__close(file);
	if (!file->image.size)
		return;
	file->holdings->nr_images--;
	file->holdings->images_size -= file->image.size;
	file_map__close(&file->image);
}

void sampled_file__exit(struct sampled_file *file)
{
	sampled_file__let_go(file);
	free(file->root);
	*file = (struct sampled_file){ 0 };
}

void sampled_file__set_root(struct sampled_file *file, const char *root)
{
	free(file->root);
	file->root = root ? xstrdup(root) : NULL;
}

void sampled_file__move(struct sampled_file *to, struct sampled_file *from)
{
	sampled_file__exit(to);
	sampled_file__set_root(from, NULL);
	*to = *from;
	*from = (struct sampled_file){ 0 };
}

static void sampled_file__pin(struct sampled_file *file, int fd, u64 size,
			      struct file_holdings *holdings)
{
	if (!file->has_code || sampled_file__is_held(file) ||
	    holdings->nr_descriptors + holdings->nr_images >= MAX_HELD_FILES)
		return;
	file->fd = file__hold(fd);
	if (file->fd < 0)
		return;
	file->is_held = true;
	file->holdings = holdings;
	file->pinned_size = size;
	holdings->nr_descriptors++;
	holdings->pinned_size += size;
}

void sampled_file__hold(struct sampled_file *file, int fd, struct file_holdings *holdings)
{
	sampled_file__pin(file, fd, file->stamp.size, holdings);
}

/* Returns a descriptor of its inode, which may have been written since, or a negative errno. */
static int sampled_file__open(const struct sampled_file *file, const char *path,
			      struct file_stamp *now)
{
	struct stat st;
	int fd = rooted__open_guarded(file->root, path, &st);

	if (fd < 0)
		return fd;
	*now = file_stamp__of(&st);
	if (now->device == file->stamp.device && now->inode == file->stamp.inode)
		return fd;
	close(fd);
	return -ESTALE;
}

static bool sampled_file__sum(struct sampled_file *file, const char *path)
{
	struct checksum *sum = &file->checksum;
	struct file_stamp now;
	int fd;

	/* It stays true of the contents that were mapped, whatever has happened to the file. */
	if (sum->size)
		return true;
	fd = sampled_file__open(file, path, &now);
	if (fd < 0)
		return false;
	if (now.size > MAX_SIZE || checksum__compute(fd, &now, sum))
		sum->size = 0;
	close(fd);
	return sum->size;
}

void sampled_file__add_checksum(struct sampled_file *file, const char *path, struct slice *slice)
{
	__autofree char *member = xasprintf(CHECKSUM_MEMBER_FORMAT, path);
	struct buf encoded = { 0 };

	if (!file->has_code || !sampled_file__sum(file, path))
		return;
	checksum__encode(&file->checksum, &encoded);
	slice__add_member(slice, member, buf__span(&encoded));
	buf__exit(&encoded);
}

/* A build-id vouches for a file whose time has changed. Without one, the time has to. */
static int sampled_file__make_image(struct sampled_file *file, int fd, const struct build_id *id,
				    struct file_holdings *holdings)
{
	struct file_stamp version = file->stamp;
	struct build_id found;
	struct stat st;
	int ret;

	if (id->size && !fstat(fd, &st) && (u64)st.st_size == version.size)
		version = file_stamp__of(&st);
	ret = file__snapshot(fd, &version, &file->image);
	if (ret)
		return ret;
	if (id->size &&
	    (!elf__read_build_id((struct span){ file->image.data, file->image.size }, &found) ||
	     !build_id__equal(id, &found))) {
		file_map__close(&file->image);
		return -ESTALE;
	}
	file_map__release(file->image.data, file->image.size);
	sampled_file__close(file);
	file->holdings = holdings;
	holdings->nr_images++;
	holdings->images_size += file->image.size;
	return 0;
}

/* A descriptor keeps a file system from being unmounted. A container's are held with its root. */
static bool sampled_file__may_pin(const struct sampled_file *file,
				  const struct file_holdings *holdings)
{
	bool is_busy = file->root;

	for (size_t i = 0; i < ARRAY_SIZE(holdings->own_devices); i++)
		is_busy |= file->stamp.device == holdings->own_devices[i];
	return is_busy;
}

static bool file_holdings__have_room(const struct file_holdings *holdings, u64 size)
{
	return holdings->nr_descriptors < holdings->max_descriptors &&
	       holdings->pinned_size + holdings->images_size + size <= MAX_HELD_SIZE;
}

static bool sampled_file__may_copy(const struct sampled_file *file, u64 max_size,
				   const struct file_holdings *holdings)
{
	return file->stamp.size <= max_size &&
	       holdings->images_size + file->stamp.size <= MAX_IMAGES_SIZE &&
	       holdings->nr_descriptors + holdings->nr_images < MAX_HELD_FILES;
}

bool sampled_file__reserve(struct sampled_file *file, int fd, const struct dso_id *id,
			   struct file_holdings *holdings)
{
	if (!file->has_code || sampled_file__is_held(file) || path__is_of_package(id->path))
		return false;
	if (!sampled_file__may_pin(file, holdings)) {
		if (sampled_file__may_copy(file, SMALL_SIZE, holdings))
			sampled_file__make_image(file, fd, &id->build_id, holdings);
	} else if (file_holdings__have_room(holdings, file->stamp.size)) {
		sampled_file__pin(file, fd, file->stamp.size, holdings);
	}
	return sampled_file__is_held(file);
}

/* A package's file is never written over, and takes no room of its own until it is replaced. */
u64 sampled_file__secure(struct sampled_file *file, const struct dso_id *id,
			 struct file_holdings *holdings)
{
	bool is_of_package = path__is_of_package(id->path);
	bool may_pin = sampled_file__may_pin(file, holdings);
	struct file_stamp now;
	int fd;

	if (!file->has_code || file->image.size)
		return 0;
	fd = file->is_held ? file__hold(file->fd) : sampled_file__open(file, id->path, &now);
	if (fd < 0)
		return 0;
	if (!is_of_package &&
	    sampled_file__may_copy(file, may_pin ? MAX_SECURED_SIZE : MAX_SIZE, holdings))
		sampled_file__make_image(file, fd, &id->build_id, holdings);
	if (may_pin && !is_of_package && file_holdings__have_room(holdings, file->stamp.size))
		sampled_file__pin(file, fd, file->stamp.size, holdings);
	else if (may_pin && is_of_package &&
		 holdings->nr_descriptors < holdings->max_descriptors / 2)
		sampled_file__pin(file, fd, 0, holdings);
	close(fd);
	return file->image.size;
}

static bool path__is_temporary(const char *path)
{
	return str__after(path, "/tmp/", "/var/tmp/", "/dev/shm/", file__scratch_dir());
}

bool sampled_file__needs_lending(const struct sampled_file *file, const struct dso_id *id,
				 bool is_last_slice)
{
	struct file_stamp now;
	int fd;

	if (!sampled_file__is_held(file) || file->stamp.size > MAX_SIZE)
		return false;
	/* Without a build-id, a reader looks only at the path, and only here. */
	if (!id->build_id.size && (file->root || (!is_last_slice && path__is_temporary(id->path) &&
						  file->stamp.size <= SMALL_SIZE)))
		return true;
	fd = sampled_file__open(file, id->path, &now);
	if (fd < 0)
		return true;
	close(fd);
	return file->image.size &&
	       (now.size != file->stamp.size || now.written != file->stamp.written);
}

void sampled_file__lend(struct sampled_file *file, const struct dso_id *id, struct slice *slice,
			struct diag *diag)
{
	__autofree char *member = locator__elf_member(id);
	int ret = file->is_held ?
			  sampled_file__make_image(file, file->fd, &id->build_id, file->holdings) :
			  0;

	sampled_file__close(file);
	if (ret == -ESTALE)
		diag__warn(diag, "%s: it was written over while it ran, so its code has no names",
			   id->path);
	else if (ret)
		diag__warn(diag, "%s: cannot keep a copy for its names: %s; make room in $TMPDIR",
			   id->path, strerror(-ret));
	else
		slice__lend_file(slice, member,
				 (struct span){ file->image.data, file->image.size });
}

static int sampled_file__add_to_cache(struct sampled_file *file, const struct dso_id *id,
				      struct buildid_cache *cache, struct error *err)
{
	struct file_stamp now;
	int ret, fd;

	/* The kernel, its modules and the vdso are not looked for by way of a process. */
	if (!file->stamp.inode)
		return buildid_cache__add(cache, NULL, id->path, &id->build_id, err);
	if (file->is_held)
		return buildid_cache__add_fd(cache, file->fd, id->path, &id->build_id, err);
	if (buildid_cache__has_file(cache, &id->build_id))
		return 0;
	fd = sampled_file__open(file, id->path, &now);
	if (fd < 0)
		return error__set(
			err, fd,
			"%s: not added to the build-id cache: it has been replaced or removed",
			id->path);
	ret = buildid_cache__add_fd(cache, fd, id->path, &id->build_id, err);
	close(fd);
	return ret;
}

void sampled_file__cache(struct sampled_file *file, const struct dso_id *id,
			 struct buildid_cache *cache, struct diag *diag)
{
	struct error err;
	int ret;

	if (!id->build_id.size || file->found_no_room)
		return;
	ret = sampled_file__add_to_cache(file, id, cache, &err);
	file->found_no_room = ret == -ENOSPC;
	if (ret)
		diag__say(diag, ret == -EFBIG || ret == -ENOSPC ? DIAG_NOTE : DIAG_DEBUG, "%s",
			  err.text);
}
