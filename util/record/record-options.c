// SPDX-License-Identifier: GPL-2.0-only
#include "record/record-options.h"

#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "format/attr-defer.h"
#include "format/wall.h"
#include "record/expect.h"
#include "runtime/launch.h"

/* A call in an interpreter takes some hundreds of bytes of the C stack. */
#define JIT_STACK_DUMP_SIZE	 32768
#define JIT_STACK_DUMP_FREQUENCY 999

#define DEFAULT_FREQUENCY 4000
/* Totals come from the switches, so samples only have to say where the time went. */

/* By bit; NULL for those that the kernel does not sample. */
static const char *const register_names[] = {
#if defined(__x86_64__)
	"ax", "bx", "cx", "dx", "si", "di", "bp",  "sp",  "ip",	 "flags", "cs",	 "ss",
	NULL, NULL, NULL, NULL, "r8", "r9", "r10", "r11", "r12", "r13",	  "r14", "r15",
#elif defined(__i386__)
	"ax", "bx",    "cx", "dx", "si", "di", "bp", "sp",
	"ip", "flags", "cs", "ss", "ds", "es", "fs", "gs",
#elif defined(__aarch64__)
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc",
#else
	NULL,
#endif
};

/* The registers called @name; NULL stands for any name. */
static u64 register_mask(const char *name)
{
	u64 mask = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(register_names); bit++) {
		if (register_names[bit] && (!name || !strcasecmp(name, register_names[bit])))
			mask |= BIT(bit);
	}
	return mask;
}

int registers__parse(const char *names, u64 *mask, struct error *err)
{
	struct arena arena = { 0 };
	struct buf known = { 0 };
	str_vec words = { 0 };
	int ret = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(register_names); bit++) {
		if (register_names[bit])
			buf__printf(&known, " %s", register_names[bit]);
	}
	*mask = names ? 0 : register_mask(NULL);
	str__split(names ?: "", ",", &arena, &words);
	vec__for_each(word, &words) {
		*mask |= register_mask(*word);
		if (!register_mask(*word))
			ret = error__set(err, -EINVAL, "unknown register '%s'; there are:%s", *word,
					 buf__str(&known));
	}
	vec__exit(&words);
	buf__exit(&known);
	arena__exit(&arena);
	return ret;
}

int synthesis__parse(const char *text, unsigned int *synthesis, struct error *err)
{
	static const struct {
		const char *name;
		unsigned int parts;
	} choices[] = {
		{ "no", 0 },
		{ "none", 0 },
		{ "all", SYNTHESIZE_ALL },
		{ "task", SYNTHESIZE_TASKS },
		{ "mmap", SYNTHESIZE_TASKS | SYNTHESIZE_MAPPINGS },
		{ "cgroup", SYNTHESIZE_CGROUPS },
	};
	struct arena arena = { 0 };
	str_vec words = { 0 };
	int ret = 0;

	*synthesis = 0;
	str__split(text, ",", &arena, &words);
	vec__for_each(word, &words) {
		size_t i = 0;

		while (i < ARRAY_SIZE(choices) && strcasecmp(*word, choices[i].name))
			i++;
		if (i < ARRAY_SIZE(choices))
			*synthesis |= choices[i].parts;
		else
			ret = error__set(err, -EINVAL,
					 "--synth takes no, all, task, mmap or cgroup, not '%s'",
					 *word);
	}
	vec__exit(&words);
	arena__exit(&arena);
	return ret;
}

int switch_options__parse(struct switch_options *options, const char *text, struct error *err)
{
	struct arena arena = { 0 };
	str_vec words = { 0 };
	int ret = 0;

	str__split(text, ",", &arena, &words);
	vec__for_each(word, &words) {
		char *unit;
		u64 count = strtoull(*word, &unit, 10);
		bool has_unit = count && count <= UINT32_MAX && unit[0] && !unit[1];

		if (!strcmp(*word, "signal"))
			options->on_signal = true;
		else if (str__to_duration(*word, &options->ns) &&
			 (!has_unit || str__to_size(*word, &options->bytes)))
			ret = error__set(
				err, -EINVAL,
				"--switch-output takes 'signal', a size such as 10M or a time such as 30s, not '%s'",
				*word);
	}
	vec__exit(&words);
	arena__exit(&arena);
	return ret;
}

void record_options__init(struct record_options *options)
{
	*options = (struct record_options){
		.clockid = CLOCK_MONOTONIC,
		.sample_time = -1,
		.sample_period = -1,
		.inherit = -1,
		.synthesis = SYNTHESIZE_ALL,
		.probe_options = PROBE_DEFAULTS,
	};
}

void record_options__exit(struct record_options *options)
{
	vec__exit(&options->switch_output.triggers);
	interpreter_search__delete(options->interpreters);
	vm_search__delete(options->vms);
	vec__exit(&options->probes);
	vec__exit(&options->probe_options.compile.flags);
}

static void record_options__dump_stacks(struct record_options *options, const char *for_what,
					u32 size, struct diag *diag)
{
	options->callchain =
		(struct callchain_options){ .mode = CALLCHAIN_DWARF, .stack_size = size };
	if (!options->frequency && !options->period)
		options->frequency = JIT_STACK_DUMP_FREQUENCY;
	diag__debug(diag, "--jit: for %s, --call-graph dwarf,%u", for_what, size);
}

void record_options__launch(struct record_options *options, struct launch *launch,
			    bool may_dump_stacks, struct diag *diag)
{
	if (options->callchain.mode == CALLCHAIN_DWARF)
		launch->stacks = STACKS_DUMPED;
	else if (may_dump_stacks)
		launch->stacks = STACKS_UNDECIDED;
	launch__prepare(launch, options->command, diag);
	options->jit = launch;
	if (!options->command)
		return;
	options->command = launch->command.items;
	options->environment = &launch->environment;
	if (launch->stacks == STACKS_DUMPED && options->callchain.mode != CALLCHAIN_DWARF)
		record_options__dump_stacks(options, runtime__ops(launch->named)->name,
					    JIT_STACK_DUMP_SIZE, diag);
}

void record_options__read_interpreters(struct record_options *options, struct host *host,
				       bool may_dump_stacks, struct diag *diag)
{
	const struct target_options *target = &options->target;
	bool is_running = target->pids || target->tids || target->user;

	options->interpreters = interpreter_search__new();
	options->expects_interpreter =
		(options->jit && !is_running && options->jit->starts_interpreter) ||
		target_options__have_interpreter(target, options->command, host,
						 options->interpreters);
	if (!options->expects_interpreter)
		return;
	if (options->callchain.defer)
		diag__note(
			diag,
			"an interpreter's frames cannot join a deferred call chain, so none is deferred");
	options->callchain.defer = false;
	if (may_dump_stacks) {
		record_options__dump_stacks(options, "an interpreter", JIT_STACK_DUMP_SIZE, diag);
		options->unwind_now = true;
	}
	/* Each sample costs the interpreter's CPU a walk as well. */
	if (!options->frequency && !options->period)
		options->frequency = JIT_STACK_DUMP_FREQUENCY;
}

bool record_options__can_read_vms(const struct record_options *options, const struct evlist *events,
				  bool may_dump_stacks)
{
	evlist__for_each(event, events) {
		if (event->callchain.mode || event->callchain.max_stack)
			return false;
	}
	if (options->user_regs || options->kernel_callchains || options->branch_filter ||
	    !register_mask(NULL))
		return false;
	return may_dump_stacks || options->callchain.mode == CALLCHAIN_DWARF ||
	       !callchain_options__are_on(&options->callchain);
}

void record_options__expect_vms(struct record_options *options, struct host *host,
				bool may_dump_stacks, struct diag *diag)
{
	const struct target_options *target = &options->target;
	bool is_running = target->pids || target->tids || target->user;
	bool is_expected;

	options->vms = vm_search__new();
	is_expected = (options->jit && options->command && options->jit->reads_vms) ||
		      target_options__have_vm(target, options->command, host, options->vms, diag);
	if (is_expected && may_dump_stacks) {
		record_options__dump_stacks(options, "a virtual machine", MAX_STACK_DUMP, diag);
		options->unwind_now = true;
	} else if (!is_expected && !options->wall &&
		   (options->callchain.mode != CALLCHAIN_DWARF ||
		    (options->command && !is_running && !target->all_cpus))) {
		vm_search__delete(options->vms);
		options->vms = NULL;
	}
}

void record_options__imply_wall(struct record_options *options, bool dump_size_given,
				struct diag *diag)
{
	struct callchain_options *callchain = &options->callchain;

	if (callchain->mode == CALLCHAIN_LBR ||
	    (callchain->mode == CALLCHAIN_FP && dump_size_given))
		diag__note(
			diag,
			"--wall unwinds stacks with --call-graph dwarf, since a blocked thread shows no other");
	if (callchain->mode != CALLCHAIN_DWARF || !dump_size_given)
		*callchain = (struct callchain_options){ .mode = CALLCHAIN_DWARF,
							 .stack_size = MAX_STACK_DUMP };
	options->unwind_now = true;
	if (!options->frequency && !options->period)
		options->frequency = WALL_FREQUENCY;
}

struct recipe record_options__recipe(const struct record_options *options,
				     const struct target *target)
{
	const struct callchain_options *callchain = &options->callchain;

	return (struct recipe){
		.jit = options->jit,
		.unwind_now = options->unwind_now,
		.delayed = options->delay_ms,
		.as_root = !geteuid(),
		.children_left_out = target->left_out.nr,
		.dump_size = callchain->mode == CALLCHAIN_DWARF ? callchain->stack_size : 0,
	};
}

bool record_options__want_wall(const struct record_options *options)
{
	return options->wall;
}

bool record_options__read_vms(const struct record_options *options)
{
	return options->vms;
}

bool record_options__want_lang_frames(const struct record_options *options)
{
	return options->interpreters;
}

bool record_options__have_output(const struct record_options *options)
{
	return options->output;
}

bool record_options__write_to_stdout(const struct record_options *options)
{
	return options->output && !strcmp(options->output, "-");
}

int record_options__settle(struct record_options *options, const struct host *host,
			   struct diag *diag, struct error *err)
{
	u64 limit = host__sysctl(host, "perf_event_max_sample_rate", 100000);
	const struct switch_options *slices = &options->switch_output;

	if (options->frequency && options->period)
		return error__set(err, -EINVAL, "-F and -c exclude each other; give one");
	if (options->all_user && options->all_kernel)
		return error__set(err, -EINVAL,
				  "--all-user and --all-kernel exclude each other; give one");
	if (options->delay_ms < 0 && !options->control)
		return error__set(err, -EINVAL,
				  "with -D -1 only --control can start the events; add it");
	if (options->debuginfod && (options->no_buildid || options->no_buildid_cache))
		return error__set(err, -EINVAL,
				  "--debuginfod fills the build-id cache; leave out -B and -N");
	options->timestamp_filename |= switch_options__any(slices);
	if (slices->max_files && !options->timestamp_filename)
		return error__set(err, -EINVAL, "--switch-max-files needs --switch-output");
	if (record_options__write_to_stdout(options)) {
		if (options->kcore || options->timestamp_filename)
			return error__set(err, -EINVAL,
					  "%s cannot go to a pipe; name a file with -o",
					  options->kcore ? "--kcore" : "a series of files");
	} else {
		options->kcore |= options->text_poke;
	}
	if (options->inherit < 0)
		options->inherit = !options->target.tids && !options->target.per_thread;

	if (options->period)
		return 0;
	if (options->frequency != FREQUENCY_MAX && options->frequency > limit) {
		if (options->strict_frequency)
			return error__set(err, -EINVAL,
					  "%" PRIu64 " Hz is above the limit of %" PRIu64
					  "; raise kernel.perf_event_max_sample_rate",
					  options->frequency, limit);
		diag__warn(diag,
			   "sampling at %" PRIu64
			   " Hz, the limit in kernel.perf_event_max_sample_rate",
			   limit);
	}
	options->frequency = min(options->frequency ?: DEFAULT_FREQUENCY, limit);
	return 0;
}

static int event__configure_callchain(struct event *event, const struct record_options *options,
				      struct error *err)
{
	struct callchain_options *chain = &event->callchain;
	struct perf_event_attr *attr = &event->evsel.attr;

	chain->defer |= !chain->mode && options->callchain.defer;
	if (!chain->mode)
		chain->mode = options->callchain.mode;
	if (!chain->mode)
		chain->mode = chain->max_stack ? CALLCHAIN_FP : CALLCHAIN_NONE;
	chain->stack_size = chain->stack_size ?: options->callchain.stack_size;
	if (chain->mode == CALLCHAIN_NONE)
		return 0;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = chain->max_stack ?: options->callchain.max_stack;
	attr->exclude_callchain_user = options->kernel_callchains;
	attr->exclude_callchain_kernel = options->user_callchains;
	if (chain->mode == CALLCHAIN_DWARF) {
		if (!register_mask(NULL))
			return error__set(
				err, -EOPNOTSUPP,
				"--call-graph dwarf is not supported on this architecture; use fp");
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user |= register_mask(NULL);
		attr->sample_stack_user = chain->stack_size;
		attr->exclude_callchain_user = 1;
	} else if (chain->mode == CALLCHAIN_LBR) {
		if (attr->branch_sample_type)
			return error__set(
				err, -EINVAL,
				"--call-graph lbr takes the branch stack for itself; leave out -b and -j");
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
	} else {
		/* On AArch64 the caller of a leaf function is only in the link register. */
		attr->sample_regs_user |= register_mask("lr");
		attr__set_defer(attr, DEFER_CALLCHAIN,
				chain->defer && !attr->exclude_callchain_user);
	}
	return 0;
}

/* The member of a group with :S whose samples carry the counts of all; NULL if none can. */
static const struct event *evlist__find_sampler(const struct evlist *list,
						const struct event *leader)
{
	evlist__for_each(event, list) {
		if (event->leader == leader && !event->counts_only)
			return event;
	}
	return NULL;
}

static void event__configure_period(struct event *event, const struct event *sampler,
				    const struct record_options *options)
{
	struct perf_event_attr *attr = &event->evsel.attr;
	u64 period = event->switches_output ? 1 : options->period;
	bool every_one = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
			 event__is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);

	if (!event->period_given) {
		attr->freq = !period && !every_one && !evsel__is_dummy(&event->evsel);
		attr->sample_period = attr->freq ? options->frequency : period ?: 1;
	}
	if ((options->no_samples && !event->switches_output) || (sampler && event != sampler))
		attr->freq = attr->sample_period = 0;
}

static u64 event__sample_fields(const struct event *event, const struct record_options *options,
				const struct target *target)
{
	const struct perf_event_attr *attr = &event->evsel.attr;
	bool tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	bool raw = tracepoint || options->sample_raw ||
		   event__is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT);
	const struct {
		bool wanted;
		u64 fields;
	} choices[] = {
		{ true, PERF_SAMPLE_IP | PERF_SAMPLE_TID },
		{ options->sample_time && !event->no_time, PERF_SAMPLE_TIME },
		{ options->sample_period < 0 ? attr->freq || tracepoint : options->sample_period,
		  PERF_SAMPLE_PERIOD },
		{ options->sample_cpu || options->target.cpus || target->system_wide,
		  PERF_SAMPLE_CPU },
		{ raw, PERF_SAMPLE_RAW | PERF_SAMPLE_CPU },
		{ options->sample_address, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC },
		{ options->sample_phys_address, PERF_SAMPLE_PHYS_ADDR },
		{ options->sample_identifier, PERF_SAMPLE_IDENTIFIER },
		{ options->sample_weight, PERF_SAMPLE_WEIGHT },
		{ options->sample_transaction, PERF_SAMPLE_TRANSACTION },
		{ options->data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE },
		{ options->code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE },
		{ options->all_cgroups, PERF_SAMPLE_CGROUP },
		{ event->sample_read, PERF_SAMPLE_READ },
		{ attr->branch_sample_type, PERF_SAMPLE_BRANCH_STACK },
		{ attr->sample_regs_user, PERF_SAMPLE_REGS_USER },
		{ attr->sample_regs_intr, PERF_SAMPLE_REGS_INTR },
	};
	u64 fields = 0;

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		fields |= choices[i].wanted ? choices[i].fields : 0;
	return fields;
}

int event__configure(struct event *event, const struct evlist *list,
		     const struct record_options *options, const struct target *target,
		     struct error *err)
{
	const struct event *sampler =
		event->leader->sample_read ? evlist__find_sampler(list, event->leader) : NULL;
	struct perf_event_attr *attr = &event->evsel.attr;
	int ret = 0;

	if (event->counts_only && event->leader != event && !sampler)
		return error__set(
			err, -EINVAL,
			"%s can be counted but not sampled; use the stat command, or -e '{cycles,%s}:S'",
			event->evsel.name, event->common_name);
	event__configure_period(event, sampler, options);
	if (!evsel__is_dummy(&event->evsel)) {
		attr->branch_sample_type = attr->branch_sample_type ?: options->branch_filter;
		attr->sample_regs_user = options->user_regs;
		attr->sample_regs_intr = options->intr_regs;
		ret = event__configure_callchain(event, options, err);
	}
	attr->sample_type |= event__sample_fields(event, options, target);
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	if (options->thread_counts || options->running_time)
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (event->sample_read && event->leader->evsel.nr_members > 1)
		attr->read_format |= PERF_FORMAT_GROUP;
	attr->inherit = options->inherit && !event->no_inherit && !event->leader->sample_read &&
			!event->sample_read;
	attr->inherit_stat = options->thread_counts;
	attr->sample_id_all = 1;
	attr->use_clockid = options->clockid >= 0;
	attr->clockid = max(options->clockid, 0);
	attr->wakeup_events = options->no_buffering || event->switches_output;
	attr->disabled = event->leader == event;
	attr->enable_on_exec = attr->disabled && target__is_command(target) && !options->delay_ms;
	attr->exclude_guest |= !event->guest_given;
	event__limit_levels(event, options->all_user, options->all_kernel);
	return ret;
}

void event__make_tracking(struct event *event, const struct record_options *options, bool data_maps)
{
	struct perf_event_attr *attr = &event->evsel.attr;

	event->tracking = true;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->mmap_data = data_maps;
	attr->build_id = options->buildid_mmap;
	attr->context_switch = options->switch_events;
	attr->namespaces = options->namespaces;
	attr->cgroup = options->all_cgroups;
	attr->text_poke = options->text_poke;
	attr->bpf_event = !options->no_bpf_event;
	attr->ksymbol = attr->bpf_event || attr->text_poke;
}
