// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/walk.h"

#include <elf.h>

#include "unwind/no-cfi.h"
#include "unwind/return-address.h"
#include "unwind/sigreturn.h"
#include "unwind/step-go.h"
#include "unwind/x86-infer.h"

bool walk__find_fde(struct walk *walk, struct dso_cfi *cfi, struct fde *fde)
{
	*cfi = (struct dso_cfi){ 0 };
	return dso__find_cfi(walk->place.dso, walk->place.offset, cfi) &&
	       fde_finder__find(&walk->unwinder->finder, cfi, fde);
}

/* For a row that was made from an FDE: whether a signal's trampoline is worth looking for there. */
static bool cfi_row__may_hide_trampoline(const struct cfi_row *row, const struct unwind_arch *arch)
{
	/* What CFI there is for AArch64's trampoline skips the function that was interrupted. */
	if (arch->has_lr)
		return true;
	/* One without CFI is looked up by the byte before it, which may end another function. */
	return row->may_be_planted && !row->is_signal;
}

static void walk__fill_row(struct walk *walk, struct cfi_row *row)
{
	const struct unwind_arch *arch = walk->frame.arch;
	const struct unwind_place *place = &walk->place;
	bool is_go = go_row__build(row, place), has_fde;
	struct dso_cfi cfi;
	struct fde fde;

	has_fde = !is_go && walk__find_fde(walk, &cfi, &fde);
	if (has_fde) {
		cfi_row__from_fde(row, arch, &cfi, &fde);
		/* The address after it is the start of another function. */
		row->may_be_planted = cfi.pc + 1 - fde.start == fde.size &&
				      dso__traits(place->dso)->mapped_from_file;
		no_cfi__correct_blank_row(row, arch, place, &fde, cfi.pc, walk->is_return);
	}
	if ((!has_fde || cfi_row__may_hide_trampoline(row, arch)) &&
	    sigreturn__build_row(row, arch, place))
		return;
	if (!is_go && !has_fde)
		no_cfi__build_row(row, arch, place, walk->is_return && walk__follows_call(walk));
}

const struct cfi_row *walk__build_row(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;

	while (unwinder->rows.nr <= walk->place.id)
		vec__push(&unwinder->rows, (struct cfi_row){ .kind = ROW_UNKNOWN });
	walk__fill_row(walk, &unwinder->rows.items[walk->place.id]);
	return &unwinder->rows.items[walk->place.id];
}

/* A signature fills the bits above the address, and no recording says how many those are. */
bool walk__locate_signed(struct walk *walk, u64 addr)
{
	static const u8 address_bits[] = { 48, 47, 42, 39 };

	for (size_t i = 0; i < ARRAY_SIZE(address_bits); i++) {
		if ((!i || addr != walk->frame.pc) &&
		    walk__locate_exactly(walk, addr % BIT(address_bits[i])))
			return true;
	}
	return false;
}

/* A runtime patches its code, and makes return addresses of its own. */
bool walk__follows_call(struct walk *walk)
{
	u32 *known;

	if (!dso__is_native_file(walk->place.dso))
		return true;
	known = u64map__slot(&walk->unwinder->ends_call, walk->place.id);
	if (*known == NO_ID)
		*known = unwind_place__may_end_call(&walk->place, walk->frame.arch);
	return *known;
}

bool walk__can_be_returned_to(struct walk *walk)
{
	const struct cfi_row *row;

	if (walk__follows_call(walk))
		return true;
	row = walk__row(walk);
	return row->is_signal || row->go_role == GO_ROLE_ENTRY;
}

bool walk__is_return_address(const struct walk *walk, u64 word)
{
	struct walk trial = { .unwinder = walk->unwinder,
			      .input = walk->input,
			      .frame.arch = walk->frame.arch,
			      .is_return = true };

	return walk__locate(&trial, word) && walk__can_be_returned_to(&trial);
}

bool walk__may_be_entry(struct walk *walk)
{
	struct dso *dso = walk->place.dso;
	u32 *known;

	if (!walk->is_return || walk->frame.arch->machine != EM_X86_64 || !dso ||
	    !dso__is_native_file(dso))
		return false;
	known = u64map__slot(&walk->unwinder->may_be_entry, walk->place.id);
	if (*known == NO_ID)
		*known = x86_stop__may_be_entry(
			&(struct x86_stop){ .dso = dso, .offset = walk->place.offset + 1 });
	return *known;
}
