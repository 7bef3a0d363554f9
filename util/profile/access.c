// SPDX-License-Identifier: GPL-2.0-only
#include "profile/access.h"

#define LONGEST_INSTRUCTION 15

/* As in perf, an address is sought only in the space that the sample was taken in. */
static struct access_place locate(const struct walker *walker, u8 cpumode, u64 addr)
{
	struct place place;

	machine__locate(&walker->session->machine,
			resolver__space(&walker->resolver, walker->task, cpumode), addr,
			walker->when, &place);
	return (struct access_place){ .addr = addr,
				      .offset = place.offset,
				      .dso = place.dso,
				      .shared = place.mapping && place.mapping->shared,
				      .anonymous = place.mapping && place.mapping->anonymous };
}

void access__init(struct access *access, const struct walker *walker, const struct sample *sample,
		  u8 cpumode, u64 fields)
{
	*access = (struct access){ .cpumode = cpumode };
	if (fields & PERF_SAMPLE_ADDR) {
		access->data = locate(walker, cpumode, sample->addr);
		access->is_fetch = sample->addr - sample->ip < LONGEST_INSTRUCTION;
	}
	if (fields & PERF_SAMPLE_IP)
		access->code = locate(walker, cpumode, sample->ip);
	if (fields & PERF_SAMPLE_PHYS_ADDR)
		access->phys_addr = sample->phys_addr;
	if (fields & PERF_SAMPLE_DATA_SRC)
		access->data_src = sample->data_src;
	if (fields & PERF_SAMPLE_DATA_PAGE_SIZE)
		access->data_page_size = sample->data_page_size;
	if (fields & PERF_SAMPLE_CODE_PAGE_SIZE)
		access->code_page_size = sample->code_page_size;
	if (fields & SAMPLE_WEIGHTS) {
		access->weight = sample->weight;
		access->ins_lat = sample->ins_lat;
		access->p_stage_cyc = sample->p_stage_cyc;
	}
}

void page_size__add(u64 size, struct buf *out)
{
	const char *unit = "BKMG";

	if (!size) {
		buf__puts(out, "N/A");
		return;
	}
	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	buf__printf(out, "%" PRIu64 "%c", size, *unit);
}
