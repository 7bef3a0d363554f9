/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel and its modules as dsos. The kernel's offsets are the addresses that it ran at; a
 * module's count from its start. Names come from kallsyms, vmlinux or the module's file, but only
 * from one that is known to belong to the recorded kernel.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_KERNEL_H
#define LIVEPERF_OBJECT_DSO_DSO_KERNEL_H

#include "object/dso/dso.h"

/* What the user and the recording say about a kernel. Its paths must outlive the dso. */
struct kernel_source {
	const char *kallsyms, *vmlinux; /* files that the user named, or NULL */
	bool ignore_vmlinux;
	const char *os_release;
	const char *ref_name; /* a symbol, and where it was; 0 if that was hidden */
	u64 ref_addr;
	bool is_guest;
	bool same_boot; /* the running kernel, not restarted since */
};

struct dso *dso_kernel__new(const struct dso_id *id, const struct kernel_source *source,
			    struct locator *locator);
/* Makes a module's dso, whose @name is in brackets. @kernel must outlive its last use. */
struct dso *dso_module__new(const struct dso_id *id, const char *name, u64 start, u64 end,
			    struct dso *kernel);

/* Returns the kallsyms text that the kernel's names came from, if any, for an archive. */
struct span dso_kernel__kallsyms(struct dso *kernel);
/* Reads the kernel's memory as it was kept or, in the same boot, as it is. */
bool dso_kernel__read_memory(struct dso *kernel, u64 addr, void *data, size_t size);

#endif
