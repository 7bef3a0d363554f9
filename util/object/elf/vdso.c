// SPDX-License-Identifier: GPL-2.0-only
#include "object/elf/vdso.h"

#include <link.h>
#include <sys/auxv.h>

struct span vdso__own_image(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct span){ 0 };
	/* The section headers come last. */
	return (struct span){ (const u8 *)header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}
