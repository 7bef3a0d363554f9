// SPDX-License-Identifier: GPL-2.0-only
#include "record/sampled-file.h"

#include <unistd.h>

#include "base/rooted.h"
#include "object/elf/elf-file.h"
#include "object/locator.h"
#include "record/slice.h"

/* A larger file is neither summed nor copied into a slice. */
#define MAX_SIZE (256 << 20)

static void sampled_file__let_go(struct sampled_file *file)
{
	if (file->is_held)
		close(file->fd);
	file->is_held = false;
}

void sampled_file__exit(struct sampled_file *file)
{
	sampled_file__let_go(file);
	file_map__close(&file->image);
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

bool sampled_file__hold(struct sampled_file *file, int fd)
{
	if (file->is_elf && !file->is_held && !file->image.size) {
		file->fd = file__hold(fd);
		file->is_held = file->fd >= 0;
	}
	return file->is_held || file->image.size;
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

	if (!file->is_elf || !sampled_file__sum(file, path))
		return;
	checksum__encode(&file->checksum, &encoded);
	slice__add_member(slice, member, buf__span(&encoded));
	buf__exit(&encoded);
}

/* A build-id vouches for a file whose time has changed. Without one, the time has to. */
static int sampled_file__make_image(struct sampled_file *file, const struct build_id *id)
{
	struct file_stamp version = file->stamp;
	struct build_id found;
	struct stat st;
	int ret;

	if (id->size && !fstat(file->fd, &st) && (u64)st.st_size == version.size)
		version = file_stamp__of(&st);
	ret = file__snapshot(file->fd, &version, &file->image);
	if (ret || !id->size)
		return ret;
	if (elf__read_build_id((struct span){ file->image.data, file->image.size }, &found) &&
	    build_id__equal(id, &found))
		return 0;
	file_map__close(&file->image);
	return -ESTALE;
}

static void sampled_file__lend(struct sampled_file *file, const struct dso_id *id,
			       struct slice *slice, struct diag *diag)
{
	__autofree char *member = locator__elf_member(id);
	int ret = file->is_held ? sampled_file__make_image(file, &id->build_id) : 0;

	sampled_file__let_go(file);
	if (ret == -ESTALE)
		diag__warn(diag, "%s: it was written over while it ran, so its code has no names",
			   id->path);
	else if (ret)
		diag__warn(diag, "%s: cannot keep a copy for its names: %s; make room in $TMPDIR",
			   id->path, strerror(-ret));
	else
		slice__borrow_member(slice, member,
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

void sampled_file__keep(struct sampled_file *file, const struct dso_id *id, struct slice *slice,
			struct buildid_cache *cache, struct diag *diag)
{
	struct error err;
	int ret;

	if (file->image.size || (file->is_held && file->stamp.size <= MAX_SIZE)) {
		sampled_file__lend(file, id, slice, diag);
		return;
	}
	if (!id->build_id.size || file->found_no_room)
		return;
	ret = sampled_file__add_to_cache(file, id, cache, &err);
	file->found_no_room = ret == -ENOSPC;
	if (ret)
		diag__say(diag, ret == -EFBIG || ret == -ENOSPC ? DIAG_NOTE : DIAG_DEBUG, "%s",
			  err.text);
}
