// SPDX-License-Identifier: GPL-2.0-only
/* The sort keys for a sample's memory access and its latencies. */
#include "format/data-source.h"
#include "object/demangle.h"
#include "view/sort-keys.h"

#define ADDRESS_WIDTH	  22 /* "[k] 0x" and 16 digits */
#define UNKNOWN_DSO_WIDTH 16
#define USUAL_CACHE_LINE  64

static const struct access *sort_input__access(const struct sort_input *input)
{
	return &input->profile->accesses.items[input->context->access - 1];
}

static void print_level(const struct sort_input *input, struct buf *out)
{
	data_source__add_level(sort_input__access(input)->data_src, out);
}

static void print_snoop(const struct sort_input *input, struct buf *out)
{
	data_source__add_snoop(sort_input__access(input)->data_src, out);
}

static void print_tlb(const struct sort_input *input, struct buf *out)
{
	data_source__add_tlb(sort_input__access(input)->data_src, out);
}

static void print_lock(const struct sort_input *input, struct buf *out)
{
	data_source__add_lock(sort_input__access(input)->data_src, out);
}

static void print_block(const struct sort_input *input, struct buf *out)
{
	data_source__add_block(sort_input__access(input)->data_src, out);
}

static void add_address(char mark, u64 addr, struct buf *out)
{
	buf__printf(out, "[%c] %#.16" PRIx64, mark, addr);
}

/* Adds the mark and name of the symbol at @place, or nothing if it has none. */
static bool add_symbol(const struct profile *profile, char mark, const struct access_place *place,
		       struct symbol *symbol, struct buf *out)
{
	struct dso *dso = profile__dso(profile, place->dso);
	struct arena arena = { 0 };
	const char *name;

	if (!dso || !dso__find_symbol(dso, place->offset, symbol))
		return false;
	name = profile->options.mangled ? symbol->name : demangle(symbol->name, false, &arena);
	buf__printf(out, "[%c] ", mark);
	buf__add_printable(out, name, strlen(name));
	arena__exit(&arena);
	return true;
}

/* As in perf, a variable has the offset after its name and a function does not. */
static void print_data_symbol(const struct sort_input *input, struct buf *out)
{
	const struct access *access = sort_input__access(input);
	char mark = cpumode__mark(access->cpumode);
	struct symbol symbol;

	if (!add_symbol(input->profile, mark, &access->data, &symbol, out))
		add_address(mark, access->data.addr, out);
	else if (!access->is_fetch)
		buf__printf(out, "+0x%" PRIx64, access->data.offset - symbol.start);
}

static u64 identify_data_address(const struct sort_input *input)
{
	const struct access_place *data = &sort_input__access(input)->data;

	return hash_pair(data->addr, data->dso);
}

static void print_code_symbol(const struct sort_input *input, struct buf *out)
{
	const struct access *access = sort_input__access(input);
	char mark = cpumode__mark(access->cpumode);

	if (!add_symbol(input->profile, mark, &access->code, &(struct symbol){ 0 }, out))
		add_address(mark, access->code.addr, out);
}

static void print_code_address(const struct sort_input *input, struct buf *out)
{
	buf__printf(out, "%#" PRIx64, sort_input__access(input)->code.addr);
}

static u64 identify_code_address(const struct sort_input *input)
{
	const struct access_place *code = &sort_input__access(input)->code;

	return hash_pair(code->addr, code->dso);
}

/* perf leaves room for a whole address beside a symbol's name. */
static size_t symbol_width(const char *text)
{
	const char *name = text + strlen("[.] "), *offset = strstr(name, "+0x");

	if (*name == '0')
		return max(strlen(text), ADDRESS_WIDTH);
	return max(strlen(text), ADDRESS_WIDTH + (offset ? (size_t)(offset - name) : strlen(name)));
}

static void print_data_dso(const struct sort_input *input, struct buf *out)
{
	const struct dso *dso = profile__dso(input->profile, sort_input__access(input)->data.dso);

	buf__puts(out, dso ? dso->short_name : "[unknown]");
}

static size_t dso_width(const char *text)
{
	return strcmp(text, "[unknown]") ? strlen(text) : UNKNOWN_DSO_WIDTH;
}

/* Where the data's cache line starts in its dso. */
static u64 sort_input__cache_line(const struct sort_input *input)
{
	struct cursor cur = env__feature(&input->profile->session->recording.env, FEATURE_CLN_SIZE);
	u64 offset = sort_input__access(input)->data.offset;

	return offset - offset % (cursor__u32(&cur) ?: USUAL_CACHE_LINE);
}

/* Its mark is X where nothing is mapped, and s where processes share the memory. */
static void print_cache_line(const struct sort_input *input, struct buf *out)
{
	const struct access *access = sort_input__access(input);
	u64 line = sort_input__cache_line(input);
	char mark = cpumode__mark(access->cpumode);
	struct symbol symbol;

	if (access->data.dso == NO_ID)
		mark = 'X';
	else if (access->data.shared)
		mark = 's';
	if (!add_symbol(input->profile, mark, &access->data, &symbol, out))
		add_address(mark, line, out);
	else if (!access->is_fetch)
		buf__printf(out, "+0x%" PRIx64, line - min(line, symbol.start));
}

/* A process's anonymous memory is its own, whatever another has at that address. */
static u64 identify_cache_line(const struct sort_input *input)
{
	const struct access *access = sort_input__access(input);
	bool own = access->data.anonymous && !access->data.shared;

	return hash_pair(hash_pair(sort_input__cache_line(input), access->cpumode),
			 id_pair(access->data.dso, own ? input->context->pid : 0));
}

static void print_physical_address(const struct sort_input *input, struct buf *out)
{
	const struct access *access = sort_input__access(input);

	add_address(cpumode__mark(access->cpumode), access->phys_addr, out);
}

static u64 identify_physical_address(const struct sort_input *input)
{
	return sort_input__access(input)->phys_addr;
}

static void print_data_page_size(const struct sort_input *input, struct buf *out)
{
	page_size__add(sort_input__access(input)->data_page_size, out);
}

static void print_code_page_size(const struct sort_input *input, struct buf *out)
{
	page_size__add(sort_input__access(input)->code_page_size, out);
}

static u64 identify_weight(const struct sort_input *input)
{
	return sort_input__access(input)->weight;
}

static u64 identify_ins_lat(const struct sort_input *input)
{
	return sort_input__access(input)->ins_lat;
}

static u64 identify_p_stage_cyc(const struct sort_input *input)
{
	return sort_input__access(input)->p_stage_cyc;
}

/* A latency has two keys: the "local" one shows that of one sample, the other the entry's sum. */
static void print_each(const struct sort_input *input, struct buf *out)
{
	buf__udec(out, input->key->identify(input), 0);
}

static void print_sum(const struct sort_input *input, struct buf *out)
{
	buf__udec(out, input->key->identify(input) * input->count, 0);
}

#define DATA_KEY(key_name, key_header, field) \
	.name = (key_name), .header = (key_header), .needs = NEEDS_DATA, .fields = (field)
#define LATENCY_KEY(key_name, key_header, printer, value)                                         \
	.name = (key_name), .header = (key_header), .fields = SAMPLE_WEIGHTS, .print = (printer), \
	.identify = (value)

/* The headers are those of perf on x86, where the third latency is that of retirement. */
static const struct sort_key access_keys[] = {
	{ LATENCY_KEY("local_weight", "Local Weight", print_each, identify_weight) },
	{ LATENCY_KEY("weight", "Weight", print_sum, identify_weight), .min_width = 12 },
	{ LATENCY_KEY("local_ins_lat", "Local INSTR Latency", print_each, identify_ins_lat) },
	{ LATENCY_KEY("ins_lat", "INSTR Latency", print_sum, identify_ins_lat) },
	{ LATENCY_KEY("local_p_stage_cyc", "Local Retire Latency", print_each,
		      identify_p_stage_cyc) },
	{ LATENCY_KEY("p_stage_cyc", "Retire Latency", print_sum, identify_p_stage_cyc) },
	{ LATENCY_KEY("local_retire_lat", "Local Pipeline Stage Cycle", print_each,
		      identify_p_stage_cyc) },
	{ LATENCY_KEY("retire_lat", "Pipeline Stage Cycle", print_sum, identify_p_stage_cyc) },
	{ .name = "code_page_size",
	  .header = "Code Page Size",
	  .fields = PERF_SAMPLE_CODE_PAGE_SIZE,
	  .print = print_code_page_size },
	{ .name = "addr",
	  .header = "Address",
	  .fields = PERF_SAMPLE_IP,
	  .print = print_code_address,
	  .identify = identify_code_address,
	  .min_width = 18 },
	{ DATA_KEY("symbol_daddr", "Data Symbol", PERF_SAMPLE_ADDR), .print = print_data_symbol,
	  .room = ROOM_MEDIUM, .identify = identify_data_address, .width = symbol_width,
	  .ragged = true },
	{ DATA_KEY("dso_daddr", "Data Object", PERF_SAMPLE_ADDR), .print = print_data_dso,
	  .room = ROOM_SMALL, .width = dso_width },
	{ DATA_KEY("locked", "Locked", PERF_SAMPLE_DATA_SRC), .print = print_lock, .ragged = true },
	{ DATA_KEY("tlb", "TLB access", PERF_SAMPLE_DATA_SRC), .print = print_tlb,
	  .min_width = 22 },
	{ DATA_KEY("mem", "Memory access", PERF_SAMPLE_DATA_SRC), .print = print_level,
	  .min_width = 39 },
	{ DATA_KEY("snoop", "Snoop", PERF_SAMPLE_DATA_SRC), .print = print_snoop, .min_width = 12 },
	{ DATA_KEY("dcacheline", "Data Cacheline", PERF_SAMPLE_ADDR), .print = print_cache_line,
	  .room = ROOM_MEDIUM, .identify = identify_cache_line, .width = symbol_width,
	  .ragged = true },
	{ DATA_KEY("symbol_iaddr", "Code Symbol", PERF_SAMPLE_IP), .print = print_code_symbol,
	  .room = ROOM_MEDIUM, .identify = identify_code_address, .width = symbol_width,
	  .ragged = true },
	{ DATA_KEY("phys_daddr", "Data Physical Address", PERF_SAMPLE_PHYS_ADDR),
	  .print = print_physical_address, .identify = identify_physical_address,
	  .min_width = ADDRESS_WIDTH },
	{ DATA_KEY("data_page_size", "Data Page Size", PERF_SAMPLE_DATA_PAGE_SIZE),
	  .print = print_data_page_size, .min_width = ADDRESS_WIDTH },
	{ DATA_KEY("blocked", "Blocked", PERF_SAMPLE_DATA_SRC), .print = print_block,
	  .min_width = 10, .ragged = true },
};

const struct sort_table access_sort_keys = { access_keys, ARRAY_SIZE(access_keys) };
