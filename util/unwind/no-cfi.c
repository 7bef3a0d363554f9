// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/no-cfi.h"

#include <dwarf.h>
#include <elf.h>

#include "base/str.h"
#include "unwind/return-address.h"
#include "unwind/x86-infer.h"

static void inspect_x86_64(struct cfi_row *row, const struct unwind_place *place)
{
	bool after_push = unwind_place__has_code(place, -1, "\x55\x48\x89\xe5", 4);

	/* Around push %rbp; mov %rsp,%rbp, at a return, and in a stub that only jumps. */
	row->frameless |= after_push || unwind_place__has_code(place, 0, "\x55\x48\x89\xe5", 4) ||
			  unwind_place__has_code(place, 0, "\xc3", 1) ||
			  unwind_place__has_code(place, 0, "\xc2", 1) ||
			  unwind_place__has_code(place, 0, "\xff\x25", 2);
	row->pushed = after_push ? 8 : 0;
}

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names))
		names++;
	return *names;
}

/* A runtime's compiler has conventions of its own, and keeps a frame pointer. */
static bool is_worth_inferring(const struct unwind_arch *arch, const struct dso *dso)
{
	return arch->machine == EM_X86_64 && dso__is_native_file(dso);
}

void no_cfi__build_row(struct cfi_row *row, const struct unwind_arch *arch,
		       const struct unwind_place *place, bool after_call)
{
	static const char *const entries[] = { "_start", "_dl_start_user", NULL };
	bool from_file = dso__traits(place->dso)->mapped_from_file;
	enum dso_status status = dso__load(place->dso);
	struct x86_stop stop = { .dso = place->dso,
				 .offset = place->offset + after_call,
				 .is_return = after_call };
	struct symbol symbol;

	*row = (struct cfi_row){ .kind = ROW_NO_CFI, .may_be_planted = from_file };
	/* Without the file there is no telling whether the frame pointer is one. */
	if (from_file && status != DSO_OK && status != DSO_STRIPPED) {
		row->kind = ROW_NO_FILE;
		return;
	}
	if (dso__find_symbol(place->dso, place->offset, &symbol)) {
		if (from_file && is_one_of(symbol.name, entries))
			row->kind = ROW_ENTRY;
		row->frameless = (symbol.start == place->offset && !symbol.is_made_up) ||
				 str__ends(symbol.name, "@plt");
		stop.start = symbol.start;
		stop.end = symbol.end;
		stop.bounds_are_guessed = symbol.is_made_up || symbol.is_label;
	}
	if (row->kind == ROW_NO_CFI && is_worth_inferring(arch, place->dso))
		row->is_inferred = x86_stop__infer_row(&stop, row);
	if (arch->machine == EM_X86_64)
		inspect_x86_64(row, place);
	else if (arch->machine == EM_AARCH64)
		row->frameless |= unwind_place__has_code(place, 0, "\xc0\x03\x5f\xd6", 4); /* ret */
}

static bool fde__is_blank(const struct fde *fde)
{
	for (size_t i = 0; i < fde->instructions.size; i++) {
		if (fde->instructions.data[i] != DW_CFA_nop)
			return false;
	}
	return true;
}

static bool cfi_row__has_no_frame(const struct cfi_row *row, const struct unwind_arch *arch)
{
	return row->cfa.kind == RULE_VALUE && row->cfa.base == arch->sp &&
	       row->cfa.offset == arch->word_size && row->ra.kind == RULE_MEMORY;
}

void no_cfi__correct_blank_row(struct cfi_row *row, const struct unwind_arch *arch,
			       const struct unwind_place *place, const struct fde *fde, u64 pc,
			       bool is_return)
{
	u64 start = place->offset - (pc - fde->start);
	struct x86_stop stop = { .dso = place->dso, .start = start, .end = start + fde->size };
	struct cfi_row inferred = { .kind = ROW_NO_CFI,
				    .is_inferred = true,
				    .may_be_planted = row->may_be_planted };

	if (row->kind != ROW_RULES || row->is_signal || !cfi_row__has_no_frame(row, arch) ||
	    !fde__is_blank(fde) || !is_worth_inferring(arch, place->dso) ||
	    !x86_stop__has_prologue(&stop))
		return;
	stop.is_return = is_return && unwind_place__may_end_call(place, arch);
	stop.offset = place->offset + stop.is_return;
	if (stop.is_return == is_return && x86_stop__infer_row(&stop, &inferred) &&
	    !cfi_row__has_no_frame(&inferred, arch))
		*row = inferred;
}

enum step no_cfi__step_frameless(const struct cfi_row *row, struct unwind_state *frame)
{
	const struct unwind_arch *arch = frame->arch;
	u64 slot = frame->regs[arch->sp] + row->pushed;

	if (arch->has_lr) {
		frame->pc = frame->regs[arch->ra];
		return unwind_state__knows(frame, arch->ra) ? STEP_DONE : STEP_FAILED;
	}
	if (!unwind_state__load(frame, slot, &frame->pc))
		return STEP_PAST_DUMP;
	frame->regs[arch->sp] = slot + arch->word_size;
	return STEP_DONE;
}

enum step no_cfi__step_frame_pointer(struct unwind_state *frame)
{
	const struct unwind_arch *arch = frame->arch;
	u64 record, next;

	if (!unwind_state__knows(frame, arch->fp))
		return STEP_FAILED;
	record = frame->regs[arch->fp];
	if (record % arch->word_size || record - frame->regs[arch->sp] > MAX_STACK_SIZE)
		return STEP_FAILED;
	if (!unwind_state__load(frame, record, &next) ||
	    !unwind_state__load(frame, record + arch->word_size, &frame->pc))
		return STEP_PAST_DUMP;
	frame->known = 0;
	unwind_state__set(frame, arch->fp, next);
	unwind_state__set(frame, arch->sp, record + 2 * arch->word_size);
	return STEP_DONE;
}

bool no_cfi__starts_thread(const struct unwind_place *place)
{
	static const char *const starters[] = {
		"main", "__libc_start_call_main", "__libc_start_main", "start_thread", "_start",
		NULL
	};
	struct symbol symbol;

	return dso__find_symbol(place->dso, place->offset, &symbol) &&
	       is_one_of(symbol.name, starters);
}
