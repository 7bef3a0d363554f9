// SPDX-License-Identifier: GPL-2.0-only
/* kcore_dir, as perf makes it: kallsyms, modules, and a core file of the kernel's text alone. */
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sort.h"
#include "host/kernel-layout.h"
#include "record/slice.h"
#include "record/stages/table.h"

#define COPY_CHUNK (1 << 20)
/* Text symbols closer together than this share a segment. */
#define SEGMENT_GAP  (1 << 20)
#define MAX_SEGMENTS 4096

typedef VEC(ElfW(Phdr)) segment_vec;

static int open_kcore(const struct host *host, struct error *err)
{
	__autofree char *path = xasprintf("%s/kcore", host->procfs);
	int fd = file__open_regular(path, NULL);

	if (fd >= 0)
		return fd;
	return error__set(err, fd,
			  "%s: %s; keeping the kernel's text takes root, and a kernel with "
			  "CONFIG_PROC_KCORE that is not locked down",
			  path, strerror(-fd));
}

/* A kernel that hides its text is refused before the command starts. */
static int kcore_stage__configure(struct stage *stage, struct evlist *events __maybe_unused,
				  struct error *err)
{
	int fd = open_kcore(stage->ctx->host, err);

	return fd < 0 ? fd : close(fd);
}

/* The pages that hold functions. The last of a run may reach into the page after its start. */
static void find_text(char *kallsyms, kernel_ranges *ranges)
{
	VEC(struct keyed) addresses = { 0 };
	struct kernel_symbol symbol;
	u64 page = getpagesize();

	for (char *line; (line = strsep(&kallsyms, "\n"));) {
		if (kernel_symbol__parse(line, &symbol) && strchr("tTwW", symbol.type) &&
		    symbol.address)
			vec__push(&addresses, (struct keyed){ symbol.address, 0 });
	}
	keyed__sort(addresses.items, addresses.nr);
	vec__for_each(address, &addresses) {
		u64 start = address->key / page * page;

		if (!ranges->nr || start > vec__last(ranges)->end + SEGMENT_GAP)
			vec__push(ranges, (struct kernel_range){ start, 0 });
		vec__last(ranges)->end = start + 2 * page;
	}
	vec__exit(&addresses);
}

/* The parts of kcore's segments that @ranges cover, still with their offsets in kcore. */
static int choose_segments(int kcore, const kernel_ranges *ranges, ElfW(Ehdr) * header,
			   segment_vec *chosen)
{
	if (pread(kcore, header, sizeof(*header), 0) != sizeof(*header) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) || header->e_phentsize != sizeof(ElfW(Phdr)))
		return -ENOEXEC;
	for (size_t i = 0; i < header->e_phnum; i++) {
		ElfW(Phdr) from;

		if (pread(kcore, &from, sizeof(from), header->e_phoff + i * sizeof(from)) !=
		    sizeof(from))
			return -ENOEXEC;
		vec__for_each(range, ranges) {
			u64 start = max(range->start, from.p_vaddr),
			    end = min(range->end, from.p_vaddr + from.p_memsz);

			if (from.p_type == PT_LOAD && start < end && chosen->nr < MAX_SEGMENTS)
				vec__push(chosen, (ElfW(Phdr)){ .p_type = PT_LOAD,
								.p_flags = PF_R | PF_W | PF_X,
								.p_offset = from.p_offset + start -
									    from.p_vaddr,
								.p_vaddr = start,
								.p_filesz = end - start,
								.p_memsz = end - start,
								.p_align = getpagesize() });
		}
	}
	return chosen->nr ? 0 : -EACCES;
}

static int copy_segment(int kcore, const ElfW(Phdr) * segment, int out)
{
	__autofree char *chunk = xmalloc(COPY_CHUNK);
	int ret = 0;

	for (u64 done = 0, size; !ret && done < segment->p_filesz; done += size) {
		size = min(segment->p_filesz - done, COPY_CHUNK);
		memset(chunk, 0, size); /* which is what stands for memory that has been freed */
		if (pread(kcore, chunk, size, segment->p_offset + done) < 0 && errno != EFAULT)
			return error__errno();
		ret = file__write_all(out, chunk, size);
	}
	return ret;
}

static int copy_kcore(int kcore, char *kallsyms, int out)
{
	kernel_ranges ranges = { 0 };
	segment_vec segments = { 0 };
	struct buf head = { 0 };
	ElfW(Ehdr) header;
	u64 offset;
	int ret;

	find_text(kallsyms, &ranges);
	ret = choose_segments(kcore, &ranges, &header, &segments);
	if (!ret) {
		header.e_phoff = sizeof(header);
		header.e_phnum = segments.nr;
		buf__add(&head, &header, sizeof(header));
		offset = round_up(sizeof(header) + segments.nr * sizeof(ElfW(Phdr)), getpagesize());
		vec__for_each(segment, &segments) {
			ElfW(Phdr) moved = *segment;

			moved.p_offset = offset;
			offset += moved.p_filesz;
			buf__add(&head, &moved, sizeof(moved));
		}
		buf__align(&head, getpagesize());
		ret = buf__flush(&head, out);
	}
	for (size_t i = 0; !ret && i < segments.nr; i++)
		ret = copy_segment(kcore, &segments.items[i], out);
	vec__exit(&ranges);
	vec__exit(&segments);
	buf__exit(&head);
	return ret;
}

static int create_in(int dir, const char *name)
{
	int fd = openat(dir, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? error__errno() : fd;
}

/* Leaves the contents in @text. A kernel without modules gets an empty list. */
static int copy_proc_file(const struct host *host, const char *name, int dir, struct buf *text)
{
	__autofree char *path = xasprintf("%s/%s", host->procfs, name);
	int ret, out = create_in(dir, name);

	if (out < 0)
		return out;
	text->len = 0;
	ret = file__read(path, (size_t)1 << 30, text);
	if (!ret || ret == -ENOENT)
		ret = file__write_all(out, text->data, text->len);
	close(out);
	return ret;
}

static int fill_kcore_dir(const struct host *host, int kcore, int dir)
{
	int ret, out = create_in(dir, "kcore");
	struct buf text = { 0 };

	if (out < 0)
		return out;
	ret = copy_proc_file(host, "modules", dir, &text);
	if (!ret)
		ret = copy_proc_file(host, "kallsyms", dir, &text);
	if (!ret)
		ret = copy_kcore(kcore, buf__str(&text), out);
	buf__exit(&text);
	close(out);
	return ret;
}

/* The copy is made at the start of a slice, so that the slice's text pokes apply to it. */
static int kcore_stage__begin_slice(struct stage *stage, struct slice *slice, struct error *err)
{
	int ret, dir, kcore;

	if (slice->file.dir_fd < 0)
		return 0;
	kcore = open_kcore(stage->ctx->host, err);
	if (kcore < 0)
		return kcore;
	mkdirat(slice->file.dir_fd, "kcore_dir", 0700);
	dir = openat(slice->file.dir_fd, "kcore_dir",
		     O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	ret = dir < 0 ? error__errno() : fill_kcore_dir(stage->ctx->host, kcore, dir);
	if (dir >= 0)
		close(dir);
	close(kcore);
	if (ret)
		error__format(err, "%s/kcore_dir: cannot copy the kernel's text: %s; %s",
			      slice->file.path, strerror(-ret),
			      ret == -EACCES ? "set kernel.kptr_restrict below 2" :
					       "leave out --kcore");
	return ret;
}

/* --text-poke implies --kcore, except in a pipe, which has no place for the copy. */
static bool kcore_stage__is_wanted(const struct record_options *options)
{
	return options->kcore || (options->text_poke && !record_options__write_to_stdout(options));
}

const struct stage_ops kcore_stage = {
	.name = "kcore",
	.is_wanted = kcore_stage__is_wanted,
	.configure = kcore_stage__configure,
	.begin_slice = kcore_stage__begin_slice,
};
