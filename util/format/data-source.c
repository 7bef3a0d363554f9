// SPDX-License-Identifier: GPL-2.0-only
#include "format/data-source.h"

/* The kernel's union perf_mem_data_src, which older headers have only a part of. */
#define FIELD(source, shift, bits) ((source) >> (shift) & (BIT(bits) - 1))
#define OPERATION(source)	   FIELD(source, 0, 5)
#define LEVEL_BITS(source)	   FIELD(source, 5, 14)
#define SNOOP(source)		   FIELD(source, 19, 5)
#define LOCK(source)		   FIELD(source, 24, 2)
#define TLB(source)		   FIELD(source, 26, 7)
#define LEVEL_NUMBER(source)	   FIELD(source, 33, 4)
#define REMOTE(source)		   FIELD(source, 37, 1)
#define MORE_SNOOP(source)	   FIELD(source, 38, 2)
#define BLOCK(source)		   FIELD(source, 40, 3)
#define HOPS(source)		   FIELD(source, 43, 3)

/* Most fields begin with this bit, and those of the level and the TLB go on with the others. */
enum {
	NOT_AVAILABLE = 1,
	HIT = 2,
	MISS = 4,
	FIRST_PLACE_BIT = 3
};

/* Joins the names of the bits that are set with "or". Returns false if it added "N/A" for none. */
static bool add_choices(u64 bits, const char *const *names, struct buf *out)
{
	size_t start = out->len;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1)
			buf__printf(out, "%s%s", out->len == start ? "" : " or ", *names);
	}
	if (out->len > start)
		return true;
	buf__puts(out, "N/A");
	return false;
}

void data_source__add_operation(u64 source, struct buf *out)
{
	static const char *const names[] = { "LOAD", "STORE", "PFETCH", "EXEC", NULL };

	add_choices(OPERATION(source) >> 1, names, out);
}

/* Newer kernels give a level as a number, and with it how far away that is. */
static bool add_numbered_level(u64 source, struct buf *out)
{
	static const char *const distances[8] = { NULL, "core, same node", "node, same socket",
						  "socket, same board", "board" };
	static const char *const names[16] = {
		NULL,  "L1",	   "L2",  "L3",	 "L4",	      "L2 MHB",	 "Memory-side Cache",
		"L0",  "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM"
	};
	const char *name = names[LEVEL_NUMBER(source)], *distance = distances[HOPS(source)];

	if (!name)
		return false;
	if (REMOTE(source))
		buf__puts(out, "Remote ");
	if (distance)
		buf__printf(out, "%s ", distance);
	buf__puts(out, name);
	return true;
}

void data_source__add_level(u64 source, struct buf *out)
{
	static const char *const names[] = { "L1",
					     "LFB/MAB",
					     "L2",
					     "L3",
					     "Local RAM",
					     "Remote RAM (1 hop)",
					     "Remote RAM (2 hops)",
					     "Remote Cache (1 hop)",
					     "Remote Cache (2 hops)",
					     "I/O",
					     "Uncached",
					     NULL };
	u64 bits = LEVEL_BITS(source);

	if (!add_numbered_level(source, out) && !add_choices(bits >> FIRST_PLACE_BIT, names, out))
		return;
	if (bits & (HIT | MISS))
		buf__puts(out, bits & HIT ? " hit" : " miss");
}

void data_source__add_snoop(u64 source, struct buf *out)
{
	static const char *const names[] = { "None", "Hit", "Miss", "HitM", "Fwd", "Peer", NULL };

	add_choices(SNOOP(source) >> 1 | MORE_SNOOP(source) << 4, names, out);
}

void data_source__add_tlb(u64 source, struct buf *out)
{
	static const char *const names[] = { "L1", "L2", "Walker", "Fault", NULL };
	u64 bits = TLB(source);

	add_choices(bits >> FIRST_PLACE_BIT, names, out);
	if (bits & HIT)
		buf__puts(out, " hit");
	if (bits & MISS)
		buf__puts(out, " miss");
}

void data_source__add_lock(u64 source, struct buf *out)
{
	buf__puts(out, LOCK(source) & NOT_AVAILABLE ? "N/A" : LOCK(source) ? "Yes" : "No");
}

void data_source__add_block(u64 source, struct buf *out)
{
	enum {
		BY_DATA = 2,
		BY_ADDRESS = 4
	};
	u64 bits = BLOCK(source);

	if (!bits || bits & NOT_AVAILABLE)
		buf__puts(out, " N/A");
	else
		buf__printf(out, "%s%s", bits & BY_DATA ? " Data" : "",
			    bits & BY_ADDRESS ? " Addr" : "");
}
