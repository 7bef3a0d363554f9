/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes one stack of a sample's native frames and its reading. Each native frame of the
 * interpreter's loop gives way to the run of frames that it was executing. Where the two are not
 * known to fit, a mark stands in for the native frames, so that no call is made up.
 */
#ifndef LIVEPERF_RECORD_INTERPRETED_SPLICE_H
#define LIVEPERF_RECORD_INTERPRETED_SPLICE_H

#include "record/interpreted/readings.h"

/* A frame in user mode. */
struct native_frame {
	u64 address;
	u64 stack_pointer; /* 0 if unknown */
	bool is_loop;	   /* it runs frames of the language */
	bool is_generated; /* its code is in no file */
};

struct native_stack {
	const struct native_frame *frames; /* innermost first */
	size_t nr;
	bool is_unwound; /* from a dump; otherwise it is a chain of frame pointers, and may skip
			    some */
	bool is_cut;	 /* it is known to lack its outer frames */
};

struct splice_result {
	bool is_matched; /* the innermost native frames are in it, so the kernel's belong there too
			  */
	bool is_cut;	 /* it ends where the native stack was cut */
};

/* Appends the addresses of the one stack to @out, innermost first. */
struct splice_result native_stack__splice(const struct native_stack *native,
					  const struct reading *reading,
					  const struct frame_marks *marks, u64_vec *out);

/* Returns the address of its innermost frame. */
u64 reading__innermost(const struct reading *reading);

#endif
