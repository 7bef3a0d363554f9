// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/elf-contents.h"

#include <limits.h>
#include <sys/mman.h>

#include "base/parallel.h"
#include "base/str.h"
#include "object/decompress.h"

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
/* This is beyond what deflate can do, and beyond what zstd does to real debug information. */
#define MAX_RATIO 2048
/* Less compressed data than this is not worth a thread. */
#define PARALLEL_SIZE (256 << 10)
#define MAX_INFLATERS 4

/* All that is needed to inflate a section without calling libelf, and so on any thread. */
struct inflation {
	struct elf_section *section;
	enum compression kind;
	struct span input;
	u64 size;
	struct span output; /* empty if it failed */
};

static bool needs_inflating(const struct elf_section *section)
{
	return section && section->raw.size && !section->inflate_tried &&
	       (section->flags & SHF_COMPRESSED || str__starts(section->name, ".zdebug_"));
}

/* The copy is not from the heap: the file chooses the size, and an absurd one must not be fatal. */
static void *map_copy(const struct elf_section *section, size_t size)
{
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED) {
		out_of_address_space(section->name);
		return NULL;
	}
	madvise(copy, size, MADV_HUGEPAGE);
	return copy;
}

void elf_section__drop_copy(struct elf_section *section)
{
	if (section->copy_owner)
		elf_end(section->copy_owner);
	else if (section->copy.size)
		munmap((void *)section->copy.data, section->copy.size);
}

size_t elf_file__weight(const struct elf_file *elf)
{
	/* libelf has its own account of each section. */
	size_t weight = 3 * vec__weight(&elf->sections);

	vec__for_each(section, &elf->sections)
		weight += section->copy.size;
	return weight;
}

/* Reads the section's header. Returns false if that is damaged. */
static bool inflation__init(struct inflation *job, const struct elf_file *elf,
			    struct elf_section *section)
{
	struct cursor cur = cursor__make(section->raw.data, section->raw.size, !HOST_BIG_ENDIAN);
	GElf_Chdr header = { .ch_type = ELFCOMPRESS_ZLIB };

	if (!elf_file__fetch(elf, section->raw).size)
		return false;
	if (section->flags & SHF_COMPRESSED) {
		if (!gelf_getchdr(section->handle, &header))
			return false;
		cursor__take(&cur, gelf_fsize(elf->handle, ELF_T_CHDR, 1, EV_CURRENT));
	} else {
		/* libelf has no call for .zdebug_'s header: "ZLIB" and a big-endian size. */
		cursor__u32(&cur);
		header.ch_size = cursor__u64(&cur);
	}
	*job = (struct inflation){
		.section = section,
		.kind = header.ch_type == COMPRESS_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB,
		.input = { cur.pos, cursor__left(&cur) },
		.size = header.ch_size,
	};
	return !cur.overrun && job->size && job->size / MAX_RATIO <= section->raw.size &&
	       job->size <= SIZE_MAX / 2;
}

static void inflation__run(void *jobs, unsigned int worker __maybe_unused, size_t index)
{
	struct inflation *job = (struct inflation *)jobs + index;
	void *out = map_copy(job->section, job->size);

	if (!out)
		return;
	if (decompress__exact(job->kind, job->input, out, job->size))
		job->output = (struct span){ out, job->size };
	else
		munmap(out, job->size);
}

/* Gives the section what came of the job, unless another has been quicker. */
static void inflation__finish(const struct inflation *job, const struct elf_file *elf)
{
	if (!job->section->inflate_tried) {
		job->section->inflate_tried = true;
		job->section->copy = job->output;
		file_copy__release(elf->source, job->input);
	} else if (job->output.size) {
		munmap((void *)job->output.data, job->output.size);
	}
}

/* Gives the empty handle @scratch one section, which has the header and the data of @from. */
static Elf_Scn *borrow_section(Elf *scratch, const struct elf_file *elf, Elf_Scn *from)
{
	const Elf_Data *source = elf_getdata(from, NULL);
	GElf_Shdr section_header;
	GElf_Ehdr file_header;
	Elf_Data *data;
	Elf_Scn *to;

	if (!source || !gelf_getehdr(elf->handle, &file_header) ||
	    !gelf_newehdr(scratch, gelf_getclass(elf->handle)) ||
	    !gelf_update_ehdr(scratch, &file_header))
		return NULL;
	to = elf_newscn(scratch);
	data = elf_newdata(to);
	if (!data || !gelf_getshdr(from, &section_header) || !gelf_update_shdr(to, &section_header))
		return NULL;
	*data = *source;
	return to;
}

/* elf_compress() rewrites the section's header, which may be read-only, so it gets a copy. */
static void inflate_by_libelf(const struct elf_file *elf, struct elf_section *section)
{
	Elf *scratch = elf_clone(elf->handle, ELF_C_EMPTY);
	Elf_Scn *copy = scratch ? borrow_section(scratch, elf, section->handle) : NULL;
	int done = section->flags & SHF_COMPRESSED ? elf_compress(copy, 0, 0) :
						     elf_compress_gnu(copy, 0, 0);
	Elf_Data *data = done > 0 ? elf_getdata(copy, NULL) : NULL;

	if (!data) {
		elf_end(scratch);
		return;
	}
	section->copy = (struct span){ data->d_buf, data->d_size };
	section->copy_owner = scratch;
	section->copy_table = data;
}

struct span elf_file__data(const struct elf_file *elf, struct elf_section *section)
{
	struct inflation job;

	if (!section)
		return (struct span){ 0 };
	if (needs_inflating(section) && inflation__init(&job, elf, section)) {
		/* The gelf functions take only a table that libelf made. */
		if (elf->inflate_by_libelf || elf_section__is_table(section)) {
			inflate_by_libelf(elf, section);
			job.output = section->copy;
		} else {
			inflation__run(&job, 0, 0);
		}
		inflation__finish(&job, elf);
	}
	section->inflate_tried |= needs_inflating(section);
	if (section->inflate_tried || section->copy.size)
		return section->copy;
	return elf_file__fetch(elf, section->raw);
}

u8 *elf_file__writable_data(const struct elf_file *elf, struct elf_section *section)
{
	struct span data = elf_file__data(elf, section);
	void *copy = data.size && !section->copy.size ? map_copy(section, data.size) : NULL;

	if (copy)
		section->copy = (struct span){ memcpy(copy, data.data, data.size), data.size };
	return (u8 *)section->copy.data;
}

bool elf_section__is_table(const struct elf_section *section)
{
	return section->type == SHT_SYMTAB || section->type == SHT_DYNSYM ||
	       section->type == SHT_REL || section->type == SHT_RELA || section->type == SHT_NOTE;
}

/* For a table that was restored. */
static Elf_Type entry_type(const struct elf_section *section)
{
	if (section->type == SHT_DYNSYM)
		return ELF_T_SYM;
	return section->type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;
}

Elf_Data *elf_file__table(const struct elf_file *elf, struct elf_section *section)
{
	if (!section || !elf_section__is_table(section) || !elf_file__data(elf, section).size)
		return NULL;
	if (!section->handle && !section->copy_table)
		section->copy_table = elf_getdata_rawchunk(elf->handle, section->offset,
							   section->raw.size, entry_type(section));
	if (section->inflate_tried || !section->handle)
		return section->copy_table;
	return elf_getdata(section->handle, NULL);
}

bool elf_table__relocation(Elf_Data *table, u64 index, GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (!table || index > INT_MAX)
		return false;
	if (table->d_type == ELF_T_RELA)
		return gelf_getrela(table, index, relocation);
	if (!gelf_getrel(table, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

bool dynamic_relocations__next(struct dynamic_relocations *walk, GElf_Rela *relocation)
{
	while (!elf_table__relocation(walk->table, walk->index++, relocation)) {
		struct elf_section *section;

		if (walk->next_section == walk->elf->sections.nr)
			return false;
		section = &walk->elf->sections.items[walk->next_section++];
		walk->table = section->type == SHT_RELA && section->flags & SHF_ALLOC ?
				      elf_file__table(walk->elf, section) :
				      NULL;
		walk->index = 0;
	}
	return true;
}

void elf_file__inflate(const struct elf_file *elf, const char *const *names, size_t nr,
		       pthread_mutex_t *lock)
{
	__autofree struct inflation *jobs = xcalloc(nr, sizeof(*jobs));
	size_t nr_jobs = 0, size = 0;

	for (size_t i = 0; i < nr; i++) {
		struct elf_section *section = elf_file__section(elf, names[i]);

		if (elf->inflate_by_libelf)
			elf_file__data(elf, section);
		else if (needs_inflating(section) && inflation__init(&jobs[nr_jobs], elf, section))
			size += jobs[nr_jobs++].input.size;
	}
	if (lock)
		pthread_mutex_unlock(lock);
	parallel__for(size > PARALLEL_SIZE ? min(parallel__workers(), MAX_INFLATERS) : 1, nr_jobs,
		      inflation__run, jobs);
	if (lock)
		pthread_mutex_lock(lock);
	for (size_t i = 0; i < nr_jobs; i++)
		inflation__finish(&jobs[i], elf);
}
