// SPDX-License-Identifier: GPL-2.0-only
/*
 * libunwind reads tables through the address space, where a JIT function's may overlap its
 * neighbour, and where .debug_frame is not at all. So each step shows it an address space that
 * holds the stack, and far from it one function and a copy of that function's entry.
 */
#include "unwind/step-libunwind.h"

#include <elf.h>

#include "base/buf.h"
#include "object/dynlib.h"

#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(NO_LIBUNWIND)
#include <libunwind.h>

#ifdef __x86_64__
#define HOST_MACHINE EM_X86_64
#define LIBRARY	     "libunwind-x86_64.so.8"
#define HOST_PC	     UNW_X86_64_RIP
#else
#define HOST_MACHINE EM_AARCH64
#define LIBRARY	     "libunwind-aarch64.so.8"
#define HOST_PC	     UNW_AARCH64_PC
#endif

#define CODE_DISTANCE BIT(30) /* from the tables */

/* Exported for remote unwinders, but in no header. */
#define unw_search_table UNW_OBJ(dwarf_search_unwind_table)
int unw_search_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
		     unw_proc_info_t *info, int need_unwind_info, void *ctx);

/* clang-format off */
#define LIBUNWIND_FUNCTIONS(X) \
	X(unw_create_addr_space) X(unw_destroy_addr_space) X(unw_set_caching_policy) \
	X(unw_init_remote) X(unw_step) X(unw_get_reg) X(unw_search_table)
/* clang-format on */

struct libunwind_stepper {
	struct {
		LIBUNWIND_FUNCTIONS(DYNLIB_POINTER)
	} lib;
	unw_addr_space_t space;
	/* The step under way. */
	const struct unwind_state *frame;
	struct buf tables;
	u64 tables_addr, code_addr, code_size, pc;
	bool past_dump, popped;
};

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *ctx)
{
	struct libunwind_stepper *stepper = ctx;
	unw_dyn_info_t table = {
		.start_ip = stepper->code_addr,
		.end_ip = stepper->code_addr + stepper->code_size,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = stepper->tables_addr,
			   .table_data = stepper->tables_addr,
			   .table_len = 1 },
	};

	if (ip < table.start_ip || ip >= table.end_ip)
		return -UNW_EINVAL;
	/* After UNW_ENOINFO the library would start guessing. */
	return stepper->lib.unw_search_table(space, ip, &table, info, need_unwind_info, ctx) ?
		       -UNW_EINVAL :
		       0;
}

static void put_unwind_info(unw_addr_space_t space __maybe_unused,
			    unw_proc_info_t *info __maybe_unused, void *ctx __maybe_unused)
{
}

static int get_dyn_info_list_addr(unw_addr_space_t space __maybe_unused,
				  unw_word_t *addr __maybe_unused, void *ctx __maybe_unused)
{
	return -UNW_ENOINFO;
}

static int access_mem(unw_addr_space_t space __maybe_unused, unw_word_t addr, unw_word_t *value,
		      int write, void *ctx)
{
	struct libunwind_stepper *stepper = ctx;
	u64 offset = addr - stepper->tables_addr;

	if (write)
		return -UNW_EINVAL;
	if (offset <= stepper->tables.len - sizeof(*value)) {
		*value = load_u64(stepper->tables.data + offset, false);
	} else if (addr - stepper->code_addr < stepper->code_size + sizeof(*value)) {
		*value = 0;
	} else if (!unwind_state__load(stepper->frame, addr, value)) {
		*(unwind_state__was_popped(stepper->frame, addr) ? &stepper->popped :
								   &stepper->past_dump) = true;
		return -UNW_EINVAL;
	}
	return 0;
}

static int access_reg(unw_addr_space_t space __maybe_unused, unw_regnum_t reg, unw_word_t *value,
		      int write, void *ctx)
{
	struct libunwind_stepper *stepper = ctx;

	if (write || (reg != HOST_PC && !unwind_state__knows(stepper->frame, reg)))
		return -UNW_EBADREG;
	*value = reg == HOST_PC ? stepper->pc : stepper->frame->regs[reg];
	return 0;
}

static int access_fpreg(unw_addr_space_t space __maybe_unused, unw_regnum_t reg __maybe_unused,
			unw_fpreg_t *value __maybe_unused, int write __maybe_unused,
			void *ctx __maybe_unused)
{
	return -UNW_EBADREG;
}

struct libunwind_stepper *libunwind_stepper__new(void)
{
	struct libunwind_stepper *stepper = xcalloc(1, sizeof(*stepper));
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
		.access_fpreg = access_fpreg,
	};

	if (dynlib__load(LIBRARY, LIBUNWIND_FUNCTIONS, &stepper->lib))
		stepper->space = stepper->lib.unw_create_addr_space(&accessors, 0);
	if (!stepper->space) {
		free(stepper);
		return NULL;
	}
	stepper->lib.unw_set_caching_policy(stepper->space, UNW_CACHE_NONE);
	return stepper;
}

void libunwind_stepper__delete(struct libunwind_stepper *stepper)
{
	if (!stepper)
		return;
	stepper->lib.unw_destroy_addr_space(stepper->space);
	buf__exit(&stepper->tables);
	free(stepper);
}

bool libunwind_stepper__suits(const struct unwind_state *frame)
{
	return frame->arch->machine == HOST_MACHINE && !frame->swap;
}

static void patch_u32(struct buf *out, size_t at, u32 value)
{
	memcpy(out->data + at, &value, sizeof(value));
}

static void end_entry(struct buf *out, size_t start, struct span instructions)
{
	buf__add(out, instructions.data, instructions.size);
	buf__align(out, 8);
	patch_u32(out, start, out->len - start - 4);
}

/* A search table of one entry, a CIE and an FDE. */
static void write_tables(struct libunwind_stepper *stepper, const struct fde *fde)
{
	struct buf *out = &stepper->tables;
	const size_t cie = 8;
	size_t entry;

	out->len = 0;
	buf__u32(out, stepper->code_addr - stepper->tables_addr);
	buf__fill(out, 0, 12); /* the FDE's offset, and the CIE's length and id */
	buf__add(out, "\1zR", 4);
	buf__uleb(out, fde->code_align);
	buf__sleb(out, fde->data_align);
	buf__putc(out, fde->ra_column);
	buf__add(out, "\1", 2); /* absolute addresses */
	end_entry(out, cie, fde->initial);

	entry = out->len;
	patch_u32(out, 4, entry);
	buf__u32(out, 0);
	buf__u32(out, out->len - cie);
	buf__u64(out, stepper->code_addr);
	buf__u64(out, stepper->code_size);
	buf__putc(out, 0);
	end_entry(out, entry, fde->instructions);
	buf__u64(out, 0);
}

enum step libunwind_stepper__step(struct libunwind_stepper *stepper, const struct fde *fde, u64 pc,
				  struct unwind_state *frame)
{
	struct unwind_state caller = *frame;
	unw_cursor_t cursor;
	unw_word_t value;
	int ret;

	if (fde->size >= CODE_DISTANCE / 2 || fde->ra_column != frame->arch->ra)
		return STEP_FAILED;
	stepper->frame = frame;
	stepper->tables_addr = (frame->stack_start ^ BIT(45)) / 4096 * 4096;
	stepper->code_addr = stepper->tables_addr + CODE_DISTANCE + fde->start % 4096;
	stepper->code_size = fde->size;
	stepper->pc = stepper->code_addr + (pc - fde->start);
	stepper->past_dump = false;
	write_tables(stepper, fde);

	ret = stepper->lib.unw_init_remote(&cursor, stepper->space, stepper);
	ret = ret < 0 ? ret : stepper->lib.unw_step(&cursor);
	if (ret <= 0 && stepper->past_dump)
		return STEP_PAST_DUMP;
	if (ret <= 0)
		return ret ? STEP_FAILED : STEP_OUTERMOST;
	if (stepper->lib.unw_get_reg(&cursor, UNW_REG_IP, &caller.pc))
		return STEP_FAILED;
	for (unsigned int reg = 0; reg < frame->arch->nr_regs; reg++) {
		stepper->popped = false;
		if (!stepper->lib.unw_get_reg(&cursor, reg, &value))
			unwind_state__set(&caller, reg, value);
		else if (!stepper->popped)
			caller.known &= ~BIT(reg);
	}
	*frame = caller;
	return STEP_DONE;
}

#else /* it is left out, or we do not unwind the recordings of this host */

struct libunwind_stepper *libunwind_stepper__new(void)
{
	return NULL;
}

void libunwind_stepper__delete(struct libunwind_stepper *stepper __maybe_unused)
{
}

bool libunwind_stepper__suits(const struct unwind_state *frame __maybe_unused)
{
	return false;
}

enum step libunwind_stepper__step(struct libunwind_stepper *stepper __maybe_unused,
				  const struct fde *fde __maybe_unused, u64 pc __maybe_unused,
				  struct unwind_state *frame __maybe_unused)
{
	return STEP_FAILED;
}

#endif
