/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the files of the ELF backend share, and no others: dso-elf.c opens the files and reads
 * them, dso-elf-names.c decides what an address is called, and dso-elf-pack.c makes a dso for each
 * library inside an archive. All of it runs under the dso's lock.
 */
#ifndef LIVEPERF_OBJECT_DSO_DSO_ELF_STATE_H
#define LIVEPERF_OBJECT_DSO_DSO_ELF_STATE_H

#include "object/dso/dso-elf.h"
#include "object/dwarf/dwarf-scopes.h"
#include "object/dwarf/fde.h"
#include "object/elf/elf-pack.h"
#include "object/elf/elf-plt.h"
#include "object/go/go-lines.h"
#include "object/x86/x86-sweep.h"

/* A file and its headers; both are empty if it was not found. */
struct elf_part {
	struct located file;
	struct elf_file elf;
};

struct dso_elf {
	struct elf_part binary; /* or its debug file, if only that was found */
	struct elf_part debug, dwz, mini;
	struct split_files split;
	struct elf_symtab full, dynamic;
	bool full_is_partial; /* MiniDebugInfo leaves out what .dynsym has */
	bool linker_folds;    /* it may have made one function of several */
	struct elf_got got;
	struct go_table go;
	struct dwarf_scopes *scopes;
	bool dwz_tried, scopes_tried;
	struct dso_cfi cfi;
	bool cfi_tried;

	/* These belong to dso-elf-names.c. */
	struct fde_finder fdes;
	struct x86_sweep sweep;
	const char *stem;	 /* of the names that are made up */
	struct symbol last_made; /* which the next frame is likely to be in too */
	struct u64map twin_by_start;
	str_vec twins;

	/* And these to dso-elf-pack.c. */
	struct elf_pack pack;	  /* ->binary's bytes, which then need not be an ELF file */
	VEC(struct dso *) packed; /* by the pack's files; NULL until one is asked about */
	u64 start;		  /* of ->binary in the pack whose bytes it borrows; else 0 */
};

/* In dso-elf.c. Reads the headers of ->binary, which has been found, and finds its debug file. */
void dso_elf__open(struct dso *dso);
/* Returns its DWARF, which is opened on first use, or NULL. */
struct dwarf_scopes *dso_elf__scopes(struct dso *dso);
/* Returns its unwinding tables, with no ->pc. */
struct dso_cfi dso_elf__cfi(struct dso_elf *self);

/* In dso-elf-names.c. Both go by link-time addresses. */
bool dso_elf__name(struct dso *dso, u64 addr, struct symbol *symbol);
bool dso_elf__find_referent(struct dso *dso, u64 from, u64 *addr, struct symbol *symbol);

/* In dso-elf-pack.c. */
struct dso *dso_elf__find_packed(struct dso *dso, u64 offset);

#endif
