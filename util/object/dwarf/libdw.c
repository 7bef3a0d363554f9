// SPDX-License-Identifier: GPL-2.0-only
#include "object/dwarf/libdw.h"

#include <pthread.h>

bool libdw__load(struct libdw *lib)
{
	static pthread_mutex_t version_lock = PTHREAD_MUTEX_INITIALIZER;
	bool usable;

	if (!dynlib__load("libdw.so.1", LIBDW_FUNCTIONS, lib))
		return false;
	pthread_mutex_lock(&version_lock);
	usable = lib->elf_version(EV_CURRENT) != EV_NONE;
	pthread_mutex_unlock(&version_lock);
	return usable;
}

static void point_at(Elf_Data *data, struct span bytes)
{
	if (data) {
		data->d_buf = (void *)bytes.data;
		data->d_size = bytes.size;
	}
}

bool libdw_image__open(struct libdw_image *image, const struct libdw *lib, struct genelf target,
		       const struct genelf_section *sections, size_t nr)
{
	struct genelf_section present[GENELF_MAX_OUTLINE] = { 0 };
	size_t nr_present = 0;

	for (size_t i = 0; i < nr && nr_present < ARRAY_SIZE(present); i++) {
		if (sections[i].data.size)
			present[nr_present++] = sections[i];
	}
	*image = (struct libdw_image){ 0 };
	genelf__write_outline(&target, present, nr_present, &image->outline);
	image->elf = lib->elf_memory(image->outline.data, image->outline.len);
	if (!image->elf)
		return false;
	for (size_t i = 0; i < nr_present; i++) {
		Elf_Scn *section = lib->elf_getscn(image->elf, i + 1);
		Elf_Data *raw = lib->elf_rawdata(section, NULL);

		point_at(lib->elf_getdata(section, NULL), present[i].data);
		point_at(raw, present[i].data);
	}
	image->dwarf = lib->dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	return true;
}

void libdw_image__close(struct libdw_image *image, const struct libdw *lib)
{
	if (image->dwarf)
		lib->dwarf_end(image->dwarf);
	if (image->elf)
		lib->elf_end(image->elf);
	buf__exit(&image->outline);
	*image = (struct libdw_image){ 0 };
}
