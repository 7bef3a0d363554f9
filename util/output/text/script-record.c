// SPDX-License-Identifier: GPL-2.0-only
/* The fields of script that are read from each sample's own record. */
#include <elf.h>

#include "format/data-source.h"
#include "object/demangle.h"
#include "output/text/script.h"
#include "profile/tracepoints.h"

#define MAX_SWEEP (1 << 20)

/* A sample in hand, decoded again. */
struct detail {
	const struct script *script;
	const struct evsel *evsel;
	struct sample sample;
	struct when when;
	u64 fields;
	struct buf *out;
};

static bool detail__init(struct detail *detail, const struct script *script,
			 const struct profile_sample *item, struct buf *out)
{
	const struct recording *recording = &script->session->recording;
	struct record record = recording__record(recording, item->position);

	detail->script = script;
	detail->out = out;
	detail->evsel = recording__decode(recording, &record, &detail->sample);
	detail->when = session__when(script->session, item->time, item->position, 0);
	detail->fields =
		script->formats[script->profile->contexts.items[item->context].evsel].fields;
	return detail->evsel;
}

void script__open_tracing(struct script *script)
{
	const struct recording *recording = &script->session->recording;

	script->tracing = tracepoints__open(recording, &script->session->machine);
	if (!script->tracing)
		diag__warn(
			recording->options.diag,
			"%s: the layouts of its tracepoints are missing or damaged, or this build lacks libtraceevent, so their fields are shown as bytes",
			recording->path);
}

void script__add_misc(const struct record *record, struct buf *out)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g", "", "" };
	bool flagged = record->misc & PERF_RECORD_MISC_MMAP_DATA; /* one bit, with three meanings */
	size_t start = out->len;

	buf__puts(out, modes[record__cpumode(record)]);
	if (flagged && (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2))
		buf__putc(out, 'M');
	else if (flagged && record->type == PERF_RECORD_COMM)
		buf__putc(out, 'E');
	else if (flagged && (record->type == PERF_RECORD_SWITCH ||
			     record->type == PERF_RECORD_SWITCH_CPU_WIDE))
		buf__puts(out, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	buf__fill(out, ' ', 6 - (ssize_t)(out->len - start));
}

/* A branch or data address does not say whose it is. */
static struct dso *detail__locate(const struct detail *detail, u64 addr, u64 *offset)
{
	const struct machine *machine = &detail->script->session->machine;
	struct validity valid = ALWAYS;
	struct place place;

	machine__locate(
		machine,
		machine__find_space(machine, detail->sample.pid, detail->when.moment, &valid), addr,
		detail->when, &place);
	if (place.dso == NO_ID)
		machine__locate(machine, HOST_KERNEL_SPACE, addr, detail->when, &place);
	*offset = place.offset;
	return profile__dso(detail->script->profile, place.dso);
}

static void detail__add_symbol(const struct detail *detail, struct dso *dso, u64 offset,
			       bool with_offset)
{
	struct arena arena = { 0 };
	struct symbol symbol;

	if (!dso || !dso__find_symbol(dso, offset, &symbol) || symbol.is_made_up) {
		buf__puts(detail->out, "[unknown]");
		return;
	}
	if (!detail->script->profile->options.mangled)
		symbol.name = demangle(symbol.name, false, &arena);
	buf__add_printable(detail->out, symbol.name, strlen(symbol.name));
	if (with_offset)
		buf__printf(detail->out, "+0x%" PRIx64, offset - symbol.start);
	arena__exit(&arena);
}

static void detail__add_dso(const struct detail *detail, const char *opening, struct dso *dso)
{
	if (!(detail->fields & FIELD(DSO)))
		return;
	buf__puts(detail->out, opening);
	script__add_dso(detail->script, dso, detail->out);
	buf__putc(detail->out, ')');
}

static void detail__add_addr(const struct detail *detail)
{
	const struct perf_event_attr *attr = &detail->evsel->attr;
	struct dso *dso;
	u64 offset;

	buf__hex(detail->out, detail->sample.addr, 16);
	/* Only a page fault's address is worth a name. */
	if (attr->type != PERF_TYPE_SOFTWARE || (attr->config != PERF_COUNT_SW_PAGE_FAULTS &&
						 attr->config != PERF_COUNT_SW_PAGE_FAULTS_MIN &&
						 attr->config != PERF_COUNT_SW_PAGE_FAULTS_MAJ))
		return;
	dso = detail__locate(detail, detail->sample.addr, &offset);
	if (detail->fields & FIELD(SYM)) {
		buf__putc(detail->out, ' ');
		detail__add_symbol(detail, dso, offset, detail->fields & FIELD(SYMOFF));
	}
	detail__add_dso(detail, " (", dso);
}

static void add_data_source(u64 source, struct buf *out)
{
	static const struct {
		const char *title;
		void (*add)(u64 source, struct buf *out);
	} parts[] = {
		{ .title = "|OP ", .add = data_source__add_operation },
		{ .title = "|LVL ", .add = data_source__add_level },
		{ .title = "|SNP ", .add = data_source__add_snoop },
		{ .title = "|TLB ", .add = data_source__add_tlb },
		{ .title = "|LCK ", .add = data_source__add_lock },
	};

	buf__printf(out, "%16" PRIx64 " ", source);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		buf__puts(out, parts[i].title);
		parts[i].add(source, out);
	}
}

static void add_raw_bytes(struct span raw, struct buf *out)
{
	for (size_t i = 0; i < raw.size; i++)
		buf__printf(out, "%s%02x", i ? " " : "", raw.data[i]);
}

void script__add_before_ip(const struct script *script, const struct profile_sample *item,
			   struct buf *out)
{
	struct detail detail;

	if (!detail__init(&detail, script, item, out))
		return;
	if (detail.fields & FIELD(TRACE) &&
	    !(script->tracing && tracing_data__print(script->tracing, detail.evsel->attr.config,
						     detail.sample.raw, out)))
		add_raw_bytes(detail.sample.raw, out);
	if (detail.fields & FIELD(BPF_OUTPUT) &&
	    !btf_table__print(&script->formats[detail.evsel->index].types, detail.sample.raw, out))
		add_raw_bytes(detail.sample.raw, out);
	if (detail.fields & FIELD(ADDR))
		detail__add_addr(&detail);
	if (detail.fields & FIELD(DATA_SRC))
		add_data_source(detail.sample.data_src, out);
	if (detail.fields & FIELD(WEIGHT))
		buf__udec(out, detail.sample.weight, 16);
	if (detail.fields & FIELD(INS_LAT))
		buf__udec(out, detail.sample.ins_lat, 16);
}

static void detail__add_regs(const struct detail *detail, struct sample_regs regs, u64 mask)
{
	static const char *const x86[] = {
		"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
		"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15"
	};
	static const char *const arm64[] = { "lr", "sp", "pc" };
	u16 machine = detail->script->session->recording.env.machine;

	if (!regs.values)
		return;
	buf__printf(detail->out, " ABI:%" PRIu64 " ", regs.abi);
	for (size_t i = 0; mask; i++, mask &= mask - 1) {
		unsigned int reg = __builtin_ctzll(mask);

		if ((machine == EM_X86_64 || machine == EM_386) && reg < ARRAY_SIZE(x86))
			buf__field(detail->out, x86[reg], 5);
		else if (machine == EM_AARCH64 && reg - 30 < ARRAY_SIZE(arm64))
			buf__field(detail->out, arm64[reg - 30], 5);
		else
			buf__printf(detail->out, "%*c%u", reg < 10 ? 4 : 3,
				    machine == EM_AARCH64 ? 'x' : 'r', reg);
		buf__printf(detail->out, ":0x%" PRIx64 " ",
			    load_u64(regs.values + i * sizeof(u64), detail->sample.swap));
	}
}

static void detail__add_branch_end(const struct detail *detail, u64 addr)
{
	u64 offset;
	struct dso *dso = detail__locate(detail, addr, &offset);

	if (detail->fields & FIELD(BRSTACK))
		buf__printf(detail->out, "0x%" PRIx64, addr);
	else if (detail->fields & FIELD(BRSTACKSYM))
		detail__add_symbol(detail, dso, offset, true);
	else
		buf__printf(detail->out, "0x%" PRIx64, offset);
	detail__add_dso(detail, "(", dso);
	buf__putc(detail->out, '/');
}

static void detail__add_branches(const struct detail *detail)
{
	static const char *const types[16] = { "",	 "COND",      "UNCOND",	  "IND",
					       "CALL",	 "IND_CALL",  "RET",	  "SYSCALL",
					       "SYSRET", "COND_CALL", "COND_RET", "ERET",
					       "IRQ",	 "SERROR",    "NO_TX",	  "" };

	for (size_t i = 0; i < detail->sample.branches.nr; i++) {
		struct branch branch = sample__branch(&detail->sample, i);

		if (detail->fields & (FIELD(BRSTACK) | FIELD(BRSTACKOFF)))
			buf__putc(detail->out, ' ');
		detail__add_branch_end(detail, branch.from);
		detail__add_branch_end(detail, branch.to);
		buf__printf(detail->out, "%c/%c/%c/%u/%s ",
			    branch.predicted	? 'P' :
			    branch.mispredicted ? 'M' :
						  '-',
			    branch.in_tx ? 'X' : '-', branch.abort ? 'A' : '-', branch.cycles,
			    types[branch.type]);
	}
}

static void add_page_size(u64 size, struct buf *out)
{
	buf__putc(out, ' ');
	page_size__add(size, out);
}

int script__open_code(struct script *script, struct error *err)
{
	const struct session *session = script->session;

	script->pokes = arena__alloc(&script->arena, sizeof(*script->pokes));
	text_pokes__init(script->pokes, &session->machine, session->first_moment);
	return disassembler__new(session->recording.env.machine, false, &script->disassembler, err);
}

/* Returns the offset of the call that a caller's @frame is at, by reading its function up to there.
 */
static u64 script__find_call(const struct script *script, struct dso *dso,
			     const struct frame *frame)
{
	u64 start = profile__outer_site(script->profile, frame)->start;
	u64 within = frame->offset - frame->is_return - start, at = 0;
	__autofree u8 *code = NULL;
	ssize_t got;

	if (within > MAX_SWEEP)
		return frame->offset;
	code = xmalloc(within + MAX_INSTRUCTION_SIZE);
	got = dso__read(dso, start, code, within + MAX_INSTRUCTION_SIZE);
	if (got <= (ssize_t)within)
		return frame->offset;
	for (u64 next = 0; next <= within;) {
		at = next;
		next += disassembler__measure(script->disassembler,
					      (struct span){ code + at, got - at });
	}
	return start + at;
}

/* The instruction that was at the sample's address when it was taken, or the call that it is
 * charged to. */
static void detail__add_code(const struct detail *detail, const struct profile_sample *item)
{
	const struct script *script = detail->script;
	const struct frame *frame = profile__frame(script->profile, item->frame);
	u64 offset = frame->offset, address = detail->sample.ip;
	struct dso *dso = profile__dso(script->profile, frame->dso);
	struct instruction instruction = { 0 };
	u8 code[MAX_INSTRUCTION_SIZE];
	struct buf *out = detail->out;
	ssize_t got;

	text_pokes__advance(script->pokes, detail->when.moment);
	if (dso)
		disassembler__choose(script->disassembler, dso__machine(dso));
	if (dso && (frame->is_return || script->profile->contexts.items[item->context].in_callee)) {
		offset = script__find_call(script, dso, frame);
		address = dso__address(dso, offset);
	}
	got = dso ? dso__read(dso, offset, code, sizeof(code)) : 0;
	if (got > 0)
		disassembler__decode(script->disassembler, (struct span){ code, got }, address,
				     &instruction);
	if (detail->fields & FIELD(INSNLEN))
		buf__printf(out, " ilen: %u", instruction.size);
	if (detail->fields & FIELD(INSN) && got > 0) {
		buf__puts(out, " insn: ");
		add_raw_bytes((struct span){ code, instruction.size }, out);
	}
	if (detail->fields & FIELD(DISASM) && got > 0)
		buf__printf(out, "\t\t%s%s%s", instruction.mnemonic,
			    *instruction.operands ? " " : "", instruction.operands);
}

void script__add_after_ip(const struct script *script, const struct profile_sample *item,
			  struct buf *out)
{
	struct detail detail;

	if (!detail__init(&detail, script, item, out))
		return;
	if (detail.fields & FIELD(IREGS))
		detail__add_regs(&detail, detail.sample.intr_regs,
				 detail.evsel->attr.sample_regs_intr);
	if (detail.fields & FIELD(UREGS))
		detail__add_regs(&detail, detail.sample.user_regs,
				 detail.evsel->attr.sample_regs_user);
	if (detail.fields & (FIELD(BRSTACK) | FIELD(BRSTACKSYM) | FIELD(BRSTACKOFF)))
		detail__add_branches(&detail);
	if (detail.fields & (FIELD(INSNLEN) | FIELD(INSN) | FIELD(DISASM)))
		detail__add_code(&detail, item);
	if (detail.fields & FIELD(PHYS_ADDR))
		buf__hex(out, detail.sample.phys_addr, 16);
	if (detail.fields & FIELD(DATA_PAGE_SIZE))
		add_page_size(detail.sample.data_page_size, out);
	if (detail.fields & FIELD(CODE_PAGE_SIZE))
		add_page_size(detail.sample.code_page_size, out);
	if (detail.fields & FIELD(CGROUP)) {
		buf__putc(out, ' ');
		session__add_cgroup(script->session, detail.sample.cgroup, out);
	}
}
