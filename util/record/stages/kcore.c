// SPDX-License-Identifier: GPL-2.0-only
/* kcore_dir, as perf makes it: kallsyms, modules, and a core file of the kernel's text alone. */
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sort.h"
#include "host/kernel-layout.h"
#include "record/hooks.h"

#define COPY_CHUNK (1 << 20)
/* Text symbols closer together than this share a segment. */
#define SEGMENT_GAP  (1 << 20)
#define MAX_SEGMENTS 4096

typedef VEC(ElfW(Phdr)) segment_vec;

static int open_kcore(const struct recorder *rec, struct error *err)
{
	__autofree char *path = xasprintf("%s/kcore", rec->host->procfs);
	int fd = file__open_regular(path, NULL);

	if (fd >= 0)
		return fd;
	return error__set(err, fd,
			  "%s: %s; keeping the kernel's text takes root, and a kernel with "
			  "CONFIG_PROC_KCORE that is not locked down",
			  path, strerror(-fd));
}

static int kcore_hook__prepare(struct record_hook *hook __maybe_unused, struct recorder *rec,
			       struct error *err)
{
	int fd;

	if (!rec->options.kcore)
		return 0;
	fd = open_kcore(rec, err);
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
	vec__for_each(segment, &segments)
		ret = ret ?: copy_segment(kcore, segment, out);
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

/* At the start of a slice, so that its text pokes apply to the copy. */
static int kcore_hook__begin(struct record_hook *hook __maybe_unused, struct recorder *rec,
			     struct error *err)
{
	struct buf text = { 0 };
	int ret, dir, kcore, out;

	if (!rec->writing || rec->file.dir_fd < 0)
		return 0;
	kcore = open_kcore(rec, err);
	if (kcore < 0)
		return kcore;
	mkdirat(rec->file.dir_fd, "kcore_dir", 0700);
	dir = openat(rec->file.dir_fd, "kcore_dir",
		     O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	out = dir < 0 ? error__errno() : create_in(dir, "kcore");
	ret = out < 0 ? out : copy_proc_file(rec->host, "modules", dir, &text);
	ret = ret ?: copy_proc_file(rec->host, "kallsyms", dir, &text);
	ret = ret ?: copy_kcore(kcore, buf__str(&text), out);
	if (out >= 0)
		close(out);
	if (dir >= 0)
		close(dir);
	close(kcore);
	buf__exit(&text);
	if (ret)
		error__format(err, "%s/kcore_dir: cannot copy the kernel's text: %s; %s",
			      rec->file.path, strerror(-ret),
			      ret == -EACCES ? "set kernel.kptr_restrict below 2" :
					       "leave out --kcore");
	return ret;
}

static void kcore_hook__destroy(struct record_hook *hook)
{
	free(hook);
}

struct record_hook *kcore_hook__new(void)
{
	struct record_hook hook = {
		.prepare = kcore_hook__prepare,
		.begin = kcore_hook__begin,
		.destroy = kcore_hook__destroy,
	};

	return xmemdup(&hook, sizeof(hook));
}
