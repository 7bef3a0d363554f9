// SPDX-License-Identifier: GPL-2.0-only
#include "profile/sort-keys.h"

#include "base/str.h"

static void print_comm(const struct sort_input *input, struct buf *out)
{
	profile__add_comm(input->profile, input->context->comm, input->context->tid, 0, out);
}

/* perf's "pid" is the thread's id. */
static void print_tid(const struct sort_input *input, struct buf *out)
{
	buf__printf(out, "%7d:", input->context->tid);
	print_comm(input, out);
}

static void print_tgid(const struct sort_input *input, struct buf *out)
{
	struct validity valid = ALWAYS;
	s32 pid = input->context->pid;

	buf__printf(out, "%7d:", pid);
	profile__add_comm(
		input->profile,
		machine__find_comm(&input->profile->session->machine, pid, UINT32_MAX, &valid), pid,
		0, out);
}

static void print_cpu(const struct sort_input *input, struct buf *out)
{
	buf__printf(out, "%.3d", input->context->cpu);
}

static void print_mispredict(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, input->context->branch & BRANCH_PREDICTED    ? "N" :
		       input->context->branch & BRANCH_MISPREDICTED ? "Y" :
								      "N/A");
}

static void print_cycles(const struct sort_input *input, struct buf *out)
{
	if ((u16)input->context->branch)
		buf__udec(out, (u16)input->context->branch, 0);
	else
		buf__putc(out, '-');
}

static void print_dso(const struct sort_input *input, struct buf *out)
{
	const struct dso *dso = profile__dso(input->profile, input->spot.frame->dso);

	buf__puts(out, dso ? dso->short_name : "[unknown]");
}

static void print_symbol(const struct sort_input *input, struct buf *out)
{
	static const char levels[] = "Hk.HguHH"; /* by cpumode */
	const struct function *function = profile__function(input->profile, input->spot.site);

	buf__add(out, (char[]){ '[', levels[input->spot.frame->cpumode], ']', ' ' }, 4);
	if (function->name)
		buf__puts(out, function->name);
	else
		buf__printf(out, "%#.16" PRIx64, function->start);
	if (function->inlined)
		buf__puts(out, " (inlined)");
}

static u64 identify_symbol(const struct sort_input *input)
{
	return profile__function_identity(input->profile, input->spot.site);
}

static const struct site *spot__line_site(struct spot spot)
{
	return spot.innermost ? spot.site - (spot.frame->nr_sites - 1) : spot.site;
}

void spot__add_srcline(struct spot spot, struct buf *out)
{
	spot.site = spot__line_site(spot);
	if (spot.site->file) {
		buf__puts(out, str__basename(spot.site->file));
		buf__putc(out, ':');
		buf__udec(out, spot.site->line, 0);
	} else if (spot.site->symbol) {
		buf__puts(out, spot.site->symbol);
		buf__putc(out, '+');
		buf__udec(out, spot.frame->offset - spot.site->start, 0);
	} else {
		buf__puts(out, "??:0");
	}
}

static void print_srcline(const struct sort_input *input, struct buf *out)
{
	spot__add_srcline(input->spot, out);
}

static void print_srcfile(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, str__basename(spot__line_site(input->spot)->file ?: ""));
}

static void print_tier(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, input->spot.site->tier ?: "-");
}

static void print_lang(const struct sort_input *input, struct buf *out)
{
	buf__puts(out, lang__name(profile__function(input->profile, input->spot.site)->lang));
}

/* A key of SCOPE_TARGET is given the branch's target as its spot. */
static const struct sort_key sort_keys[] = {
	{ "pid", "    Pid:Command", SCOPE_CONTEXT, 0, print_tid, NULL },
	{ "comm", "Command", SCOPE_CONTEXT, 0, print_comm, NULL },
	{ "dso", "Shared Object", SCOPE_SITE, 0, print_dso, NULL },
	{ "symbol", "Symbol", SCOPE_SITE, 0, print_symbol, identify_symbol },
	{ "cpu", "CPU", SCOPE_CONTEXT, NEEDS_CPUS, print_cpu, NULL },
	{ "srcline", "Source:Line", SCOPE_SITE, NEEDS_LINES, print_srcline, NULL },
	{ "srcfile", "Source File", SCOPE_SITE, NEEDS_LINES, print_srcfile, NULL },
	{ "tid", "    Tid:Command", SCOPE_CONTEXT, 0, print_tid, NULL },
	{ "tgid", "   Tgid:Command", SCOPE_CONTEXT, 0, print_tgid, NULL },
	{ "tier", "Tier", SCOPE_SITE, NEEDS_TIERS, print_tier, NULL },
	{ "lang", "Lang", SCOPE_SITE, 0, print_lang, NULL },
	{ "dso_from", "Source Shared Object", SCOPE_SITE, NEEDS_BRANCHES, print_dso, NULL },
	{ "dso_to", "Target Shared Object", SCOPE_TARGET, NEEDS_BRANCHES, print_dso, NULL },
	{ "symbol_from", "Source Symbol", SCOPE_SITE, NEEDS_BRANCHES, print_symbol,
	  identify_symbol },
	{ "symbol_to", "Target Symbol", SCOPE_TARGET, NEEDS_BRANCHES, print_symbol,
	  identify_symbol },
	{ "srcline_from", "From Source:Line", SCOPE_SITE, NEEDS_BRANCHES | NEEDS_LINES,
	  print_srcline, NULL },
	{ "srcline_to", "To Source:Line", SCOPE_TARGET, NEEDS_BRANCHES | NEEDS_LINES, print_srcline,
	  NULL },
	{ "mispredict", "Branch Mispredicted", SCOPE_CONTEXT, NEEDS_BRANCHES, print_mispredict,
	  NULL },
	{ "cycles", "Basic Block Cycles", SCOPE_CONTEXT, NEEDS_BRANCHES, print_cycles, NULL },
};

const struct sort_key *sort_key__find(const char *name)
{
	for (size_t i = 0; *name && i < ARRAY_SIZE(sort_keys); i++) {
		if (!strncasecmp(sort_keys[i].name, name, strlen(name)))
			return &sort_keys[i];
	}
	return NULL;
}

void sort_keys__list(struct buf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++)
		buf__printf(out, "%s%s", i ? ", " : "", sort_keys[i].name);
}
