/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The inlined functions of a jitdump's load. They follow the entries of its JIT_CODE_DEBUG_INFO
 * record, where other readers skip them in silence. In the dump's byte order:
 *
 *	u32 functions; for each, its name and its file, both ended by a NUL
 *	ranges, ascending: u32 end (an offset in the code), u32 depth,
 *		and for each frame from the innermost on, u32 function, u32 line
 *	u32 the size of the above, u64 JITDUMP_INLINES_MAGIC
 *
 * If a source map has given the names and lines, another such table comes just before. It has those
 * of the script that ran, and JITDUMP_GENERATED_MAGIC. Its first function is the load's own.
 */
#ifndef LIVEPERF_FORMAT_JITDUMP_INLINES_H
#define LIVEPERF_FORMAT_JITDUMP_INLINES_H

#define JITDUMP_INLINES_MAGIC	0x31534e494c4e494cULL
#define JITDUMP_GENERATED_MAGIC 0x314e45474c4e494cULL

#endif
