// SPDX-License-Identifier: GPL-2.0-only
/* The notes on frames that have no name, or a doubtful one. */
#include "base/str.h"
#include "output/advice/advisor.h"
#include "output/percent.h"

/* A stray word, _start and two functions of the C library. */
#define MAX_START_UP_FRAMES 4

enum cause {
	CAUSE_MISSING,
	CAUSE_MISMATCH,
	CAUSE_UNREADABLE,
	CAUSE_STRIPPED,
	CAUSE_KERNEL,
	CAUSE_KERNEL_HIDDEN,
	CAUSE_JIT,
	CAUSE_UNMAPPED,
	CAUSE_DOUBTFUL,
	NR_CAUSES,
};

struct tally {
	u64 frames;
	u64 self, total; /* weights of the samples in such a frame, and with one anywhere */
	struct culprits culprits;
};

static bool culprits__have_build_id(const struct culprits *culprits, const struct profile *profile)
{
	vec__for_each(dso, &culprits->dsos) {
		struct dso *file = profile__dso(profile, dso->value);
		struct build_id id;

		if (file->id.build_id.size || dso__find_build_id(file, &id))
			return true;
	}
	return false;
}

static const char *or_debuginfod(const struct advisor *advisor, const struct tally *tally)
{
	return !advisor->profile->session->locator.debuginfod &&
			       culprits__have_build_id(&tally->culprits, advisor->profile) ?
		       ", or use --debuginfod" :
		       "";
}

static const char *remedy_missing(struct advisor *advisor, const struct tally *tally)
{
	const char *symfs = advisor->profile->session->locator.symfs;

	return advisor__printf(advisor, "%s%s, or read an archive made where it was recorded%s",
			       symfs && *symfs ? "copy it to that path under --symfs" :
						 "give --symfs a root that has it",
			       culprits__have_build_id(&tally->culprits, advisor->profile) ?
				       ", add it with 'buildid-cache -a FILE'" :
				       "",
			       or_debuginfod(advisor, tally));
}

static const char *remedy_stripped(struct advisor *advisor, const struct tally *tally)
{
	return advisor__printf(advisor, "install its debug symbols%s",
			       or_debuginfod(advisor, tally));
}

static const char *remedy_kernel(struct advisor *advisor, const struct tally *tally __maybe_unused)
{
	const struct machine_options *given = &advisor->machine->options;

	if (given->kallsyms || given->vmlinux)
		return "the file that was given lacks them; copy /proc/kallsyms, as root, from the boot that was recorded";
	return "name them with --kallsyms or --vmlinux";
}

static const char *remedy_jit(struct advisor *advisor, const struct tally *tally)
{
	return advisor__jit_remedy(advisor, &tally->culprits.seen);
}

static const char *remedy_doubtful(struct advisor *advisor,
				   const struct tally *tally __maybe_unused)
{
	return advisor->recipe.jit ? "have the runtime write a jitdump, if it can" :
				     "record with --jit, or have the runtime write a jitdump";
}

/* Returns whether a runtime that --jit would give frame pointers or a guide has run. */
static bool advisor__saw_vm(struct advisor *advisor)
{
	for (size_t space = 0; space < advisor->machine->spaces.nr; space++) {
		enum runtime runtime = advisor__runtime(advisor, space);

		if (runtime != NO_RUNTIME && runtime__ops(runtime)->vm)
			return true;
	}
	return false;
}

static const char *remedy_unmapped(struct advisor *advisor, const struct tally *tally)
{
	const struct profile *profile = advisor->profile;
	bool is_in_callers = tally->total > 2 * tally->self;

	if (is_in_callers && !advisor->recipe.dump_size) {
		if (!advisor->recipe.jit && advisor__saw_vm(advisor))
			return "that comes of code without frame pointers, so record with --jit -g";
		return "that comes of code without frame pointers, so record with --unwind-now as the only option for call graphs";
	}
	if (profile->session->lost_records)
		return "the records of its mapping may be among those lost, so record with a larger -m";
	if (is_in_callers)
		return "a process that execs or exits has such callers, and so does a stack that was unwound wrongly";
	return "that is usual while a process execs or exits";
}

static const struct {
	const char *name, *why;
	const char *remedy; /* unless the next one chooses it */
	const char *(*choose_remedy)(struct advisor *advisor, const struct tally *tally);
} causes[NR_CAUSES] = {
	[CAUSE_MISSING] = { .name = "file-missing",
			    .why = "the file is missing",
			    .choose_remedy = remedy_missing },
	[CAUSE_MISMATCH] = { .name = "file-changed",
			     .why = "build-id mismatch, the file has changed since it was recorded",
			     .remedy =
				     "add the old build with 'buildid-cache -a FILE', or record again" },
	[CAUSE_UNREADABLE] = { .name = "file-unreadable",
			       .why = "the file is no ELF file, is damaged or cannot be read",
			       .remedy = "check it and its permissions" },
	[CAUSE_STRIPPED] = { .name = "stripped",
			     .why = "the file has no symbol there",
			     .choose_remedy = remedy_stripped },
	[CAUSE_KERNEL] = { .name = "kernel",
			   .why = "no symbols of the recorded kernel",
			   .choose_remedy = remedy_kernel },
	[CAUSE_KERNEL_HIDDEN] = { .name = "kernel-hidden",
				  .why = "the kernel hides its addresses",
				  .remedy =
					  "record and report as root, or set kernel.kptr_restrict to 0" },
	[CAUSE_JIT] = { .name = "jit",
			.why = "JIT code that no jitdump or perf map lists",
			.choose_remedy = remedy_jit },
	[CAUSE_UNMAPPED] = { .name = "unmapped",
			     .why = "nothing is known to be mapped there",
			     .choose_remedy = remedy_unmapped },
	[CAUSE_DOUBTFUL] = { .name = "reused-address",
			     .why = "a perf map gives the address to several functions and has no times",
			     .choose_remedy = remedy_doubtful },
};

/* NR_CAUSES if all is well. */
static enum cause frame__cause(const struct profile *profile, const struct frame *frame)
{
	struct dso *dso = profile__dso(profile, frame->dso);
	const struct site *site = profile__outer_site(profile, frame);

	if (site->symbol)
		return dso__is_doubtful(dso, frame->offset - frame->is_return) ? CAUSE_DOUBTFUL :
										 NR_CAUSES;
	if (profile__function(profile, site)->is_hidden)
		return CAUSE_KERNEL_HIDDEN;
	if (!dso)
		return CAUSE_UNMAPPED;
	if (profile__function(profile, site)->lang == LANG_JIT &&
	    !dso__traits(dso)->mapped_from_file)
		return CAUSE_JIT;
	if (dso__traits(dso)->named_by_kallsyms)
		return CAUSE_KERNEL;
	switch (dso->status) {
	case DSO_MISSING:
		return CAUSE_MISSING;
	case DSO_MISMATCH:
		return CAUSE_MISMATCH;
	case DSO_UNREADABLE:
		return CAUSE_UNREADABLE;
	default:
		return dso__can_name(dso) ? CAUSE_STRIPPED : CAUSE_UNMAPPED;
	}
}

static bool frame__is_in_libc(const struct profile *profile, u32 frame)
{
	const struct dso *dso = profile__dso(profile, profile__frame(profile, frame)->dso);

	return dso && str__after(dso->short_name, "libc.so", "libc-2.", "ld-musl-");
}

/* What is wrong with the frames of a stack. */
struct stack_faults {
	u16 causes; /* a bit for each */
	u16 depth;  /* up to one more than MAX_START_UP_FRAMES */
	u32 frame;  /* the innermost that has a cause; only if there is any */
};

/*
 * Nearly every stack begins in a stripped C library, or with a stray word before that. This hides
 * nothing of the program, so it is forgotten where the library calls main() or a thread's function.
 */
static struct stack_faults *profile__find_faults(const struct profile *profile,
						 const u8 *frame_causes)
{
	struct stack_faults *faults = xcalloc(profile->stacks.nr, sizeof(*faults));

	for (size_t i = 0; i < profile->stacks.nr; i++) {
		const struct stack *stack = &profile->stacks.items[i];

		if (stack->caller != NO_ID)
			faults[i] = faults[stack->caller];
		if (faults[i].depth <= MAX_START_UP_FRAMES) {
			if (faults[i].depth++ &&
			    frame__is_in_libc(profile,
					      profile->stacks.items[stack->caller].frame) &&
			    !frame__is_in_libc(profile, stack->frame))
				faults[i].causes = 0;
		}
		if (frame_causes[stack->frame] == NR_CAUSES)
			continue;
		faults[i].causes |= BIT(frame_causes[stack->frame]);
		faults[i].frame = stack->frame;
	}
	return faults;
}

/* Returns whether each frame is in a row or in a row's stack. To be freed. */
static bool *profile__find_used_frames(const struct profile *profile)
{
	__autofree bool *is_stack_used = xcalloc(profile->stacks.nr, sizeof(*is_stack_used));
	bool *is_used = xcalloc(profile->table.frames.nr, sizeof(*is_used));

	vec__for_each(row, &profile->rows) {
		if (!profile__weigh_row(profile, row))
			continue;
		is_used[row->frame] = true;
		if (row->stack != NO_ID)
			is_stack_used[row->stack] = true;
		if (row->target != NO_ID)
			is_used[row->target] = true;
	}
	for (size_t i = profile->stacks.nr; i--;) {
		const struct stack *stack = &profile->stacks.items[i];

		is_used[stack->frame] |= is_stack_used[i];
		if (stack->caller != NO_ID)
			is_stack_used[stack->caller] |= is_stack_used[i];
	}
	return is_used;
}

static void tallies__blame(struct tally tallies[NR_CAUSES], enum cause cause,
			   const struct frame *frame, u64 weight)
{
	if (cause != CAUSE_UNMAPPED)
		culprits__add(&tallies[cause].culprits, frame->dso, weight);
}

/*
 * Returns the weight of all samples. Frames that no row has, such as hidden ones, are left out.
 * A sample is blamed on the file of its innermost faulty frame, whose names are missed the most.
 */
static u64 profile__tally(const struct profile *profile, struct tally tallies[NR_CAUSES])
{
	__autofree bool *is_used = profile__find_used_frames(profile);
	__autofree u8 *frame_causes = xcalloc(profile->table.frames.nr, sizeof(*frame_causes));
	__autofree struct stack_faults *faults = NULL;
	u64 whole = 0;

	for (size_t i = 0; i < profile->table.frames.nr; i++) {
		const struct frame *frame = profile__frame(profile, i);
		enum cause cause = is_used[i] ? frame__cause(profile, frame) : NR_CAUSES;

		frame_causes[i] = cause;
		if (cause == NR_CAUSES)
			continue;
		tallies[cause].frames++;
		tallies__blame(tallies, cause, frame, 0);
	}
	faults = profile__find_faults(profile, frame_causes);
	vec__for_each(row, &profile->rows) {
		unsigned int found = BIT(frame_causes[row->frame]);
		u64 weight = profile__weigh_row(profile, row);
		u32 blamed = row->frame;

		whole += weight;
		if (frame_causes[row->frame] != NR_CAUSES)
			tallies[frame_causes[row->frame]].self += weight;
		else if (row->stack != NO_ID && faults[row->stack].causes)
			blamed = faults[row->stack].frame;
		if (frame_causes[blamed] != NR_CAUSES)
			tallies__blame(tallies, frame_causes[blamed],
				       profile__frame(profile, blamed), weight);
		if (row->stack != NO_ID)
			found |= faults[row->stack].causes;
		if (row->target != NO_ID)
			found |= BIT(frame_causes[row->target]);
		for (found %= BIT(NR_CAUSES); found; found &= found - 1)
			tallies[__builtin_ctz(found)].total += weight;
	}
	return whole;
}

static const char *advisor__describe_extent(struct advisor *advisor, const struct tally *tally,
					    const struct note *note)
{
	const char *share = advisor__describe_share(advisor, note->share), *where;

	if (!tally->total)
		where = "only in the code that starts a thread";
	else if (!tally->self)
		where = advisor__printf(advisor, "in the call chains of %s", share);
	else if (tally->self == tally->total)
		where = share;
	else
		where = advisor__printf(advisor, "in %.2f%% of call chains, with %s", note->share,
					advisor__describe_share(advisor, note->self_share));
	return advisor__printf(advisor, "%" PRIu64 " frame%s (%s)", tally->frames,
			       tally->frames == 1 ? "" : "s", where);
}

static void advisor__note_cause(struct advisor *advisor, enum cause cause, struct tally *tally,
				u64 whole)
{
	struct note note = { .cause = causes[cause].name,
			     .share = percent__of(tally->total, whole),
			     .self_share = percent__of(tally->self, whole) };

	note.extent = advisor__describe_extent(advisor, tally, &note);
	note.problem =
		advisor__printf(advisor, "%s: %s", cause == CAUSE_DOUBTFUL ? "doubtful" : "unnamed",
				causes[cause].why);
	if (tally->culprits.dsos.nr)
		note.problem = advisor__printf(advisor, "%s (%s)", note.problem,
					       advisor__name_culprits(advisor, &tally->culprits));
	note.remedy = causes[cause].remedy ?: causes[cause].choose_remedy(advisor, tally);
	vec__push(&advisor->notes->list, note);
}

void advisor__note_names(struct advisor *advisor)
{
	struct tally tallies[NR_CAUSES] = { 0 };
	u64 whole = profile__tally(advisor->profile, tallies);

	for (enum cause cause = 0; cause < NR_CAUSES; cause++) {
		if (tallies[cause].frames)
			advisor__note_cause(advisor, cause, &tallies[cause], whole);
		culprits__exit(&tallies[cause].culprits);
	}
}
