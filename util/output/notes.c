// SPDX-License-Identifier: GPL-2.0-only
#include "output/notes.h"

#include "format/jit-marker.h"
#include "object/dso/dso-jitdump.h"
#include "output/percent.h"
#include "runtime/detect.h"

#define MAX_NAMED_DSOS 3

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

static const struct {
	const char *why, *remedy;
} causes[NR_CAUSES] = {
	[CAUSE_MISSING] = { .why = "unnamed: the file is missing",
			    .remedy =
				    "use --symfs, 'buildid-cache -a FILE' or --debuginfod, or an archive made where it was recorded" },
	[CAUSE_MISMATCH] = { .why = "unnamed: build-id mismatch, the file has changed since it was recorded",
			     .remedy =
				     "add the old build with 'buildid-cache -a FILE', or record again" },
	[CAUSE_UNREADABLE] = { .why = "unnamed: the file is no ELF file, is damaged or cannot be read",
			       .remedy = "check it and its permissions" },
	[CAUSE_STRIPPED] = { .why = "unnamed: the file has no symbol there",
			     .remedy = "install its debug symbols, or use --debuginfod" },
	[CAUSE_KERNEL] = { .why = "unnamed: no symbols of the recorded kernel",
			   .remedy = "name them with --kallsyms or --vmlinux" },
	[CAUSE_KERNEL_HIDDEN] = { .why = "unnamed: the kernel hides its addresses",
				  .remedy =
					  "record and report as root, or set kernel.kptr_restrict to 0" },
	[CAUSE_JIT] = { .why = "unnamed: JIT code that no jitdump or perf map lists",
			.remedy =
				"have the runtime write one; 'perf record --jit' does that for those it knows" },
	[CAUSE_UNMAPPED] = { .why = "unnamed: nothing is known to be mapped there",
			     .remedy =
				     "in call chains that is code without frame pointers, which --call-graph dwarf gets through" },
	[CAUSE_DOUBTFUL] = { .why = "doubtful: a perf map gives the address to several functions and has no times",
			     .remedy = "have the runtime write a jitdump" },
};

struct tally {
	u64 samples, frames;
	struct u64map seen;
	VEC(struct keyed) dsos; /* by weight, once sorted */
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

static void tally__add(struct tally *tally, u32 dso, u64 samples)
{
	u32 *slot;

	tally->frames++;
	tally->samples += samples;
	if (dso == NO_ID)
		return;
	slot = u64map__slot(&tally->seen, dso);
	if (*slot == NO_ID) {
		*slot = tally->dsos.nr;
		vec__push(&tally->dsos, (struct keyed){ 0, dso });
	}
	tally->dsos.items[*slot].key += samples + 1;
}

static int compare_weights(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return compare(b->key, a->key) ?: compare(a->value, b->value);
}

/* What the processes with unnamed JIT code are. */
struct suspects {
	runtime_set silent; /* the runtimes of those that write no names */
	runtime_set read;   /* and of those that write none, but were read from outside */
	bool torn, switched_on;
};

static bool space__maps_any(const struct space *space, const struct u64map *dsos)
{
	vec__for_each(mapping, &space->mappings) {
		if (u64map__get(dsos, mapping->dso) != NO_ID)
			return true;
	}
	return false;
}

static void suspects__add(struct suspects *suspects, const struct machine *machine,
			  const struct space *space, runtime_set runtimes)
{
	struct dso *perf_map = machine->dsos.items[space->perf_map];
	struct dso_file files[DSO_MAX_FILES];
	bool switched_on = dso__load(perf_map) == DSO_OK && dso__files(perf_map, files);
	bool was_read = false;

	vec__for_each(index, &space->jits) {
		struct dso *dso = machine->jits.items[*index].dso;
		const struct jitdump *dump = dso_jitdump__dump(dso);

		if (jitdump_path__is_of_vm(dso->id.path)) {
			was_read = true;
			continue;
		}
		suspects->torn |= jitdump__is_torn(dump) || !dump->loads.nr;
		switched_on = true;
	}
	suspects->switched_on |= switched_on;
	if (!switched_on)
		*(was_read ? &suspects->read : &suspects->silent) |=
			runtime_set__of(runtime_set__first(runtimes));
}

/* Returns false if there is nothing better to say than the general remedy. */
static bool print_jit_remedy(const struct machine *machine, const struct u64map *dsos,
			     struct buf *out)
{
	__autofree runtime_set *runtimes = runtimes__by_space(machine);
	struct suspects suspects = { 0 };
	size_t before = out->len;

	vec__for_each(space, &machine->spaces) {
		if (space->perf_map != NO_ID && space__maps_any(space, dsos))
			suspects__add(&suspects, machine, space,
				      runtimes[space - machine->spaces.items]);
	}
	for_each_runtime(runtime) {
		if (suspects.silent & runtime_set__of(runtime))
			buf__printf(out, "; the runtime is %s: %s", runtime__ops(runtime)->name,
				    runtime__ops(runtime)->advice);
		if (suspects.read & runtime_set__of(runtime) && runtime__ops(runtime)->blind_spot)
			buf__printf(out, "; %s", runtime__ops(runtime)->blind_spot);
	}
	if (suspects.torn)
		buf__puts(
			out,
			"; a jitdump is cut short or missing: let the runtime exit by itself, or have it write a perf map too");
	else if (suspects.switched_on && out->len == before)
		buf__puts(
			out,
			"; the runtime writes one, and left this code out or has replaced the file since");
	return out->len > before;
}

static const char *cause__remedy(enum cause cause, const struct profile *profile)
{
	for (int end = 0; cause == CAUSE_UNMAPPED && end < NR_UNWIND_ENDS; end++) {
		if (profile->unwind_ends[end])
			return "that is usual while a process execs or exits";
	}
	return causes[cause].remedy;
}

static void tally__print(struct tally *tally, const struct profile *profile, enum cause cause,
			 u64 total, struct buf *out)
{
	buf__printf(out, "%" PRIu64 " frame%s (", tally->frames, tally->frames == 1 ? "" : "s");
	if (tally->samples)
		buf__printf(out, "%.2f%% of samples", percent__of(tally->samples, total));
	else
		buf__puts(out, profile_options__change_stacks(&profile->options) ?
				       "no samples are charged to them" :
				       "only in call chains");
	buf__printf(out, ") %s", causes[cause].why);
	vec__sort(&tally->dsos, compare_weights);
	for (size_t i = 0; cause != CAUSE_UNMAPPED && i < min(tally->dsos.nr, MAX_NAMED_DSOS); i++)
		buf__printf(out, "%s%s", i ? ", " : " (",
			    profile__dso(profile, tally->dsos.items[i].value)->name);
	if (cause != CAUSE_UNMAPPED && tally->dsos.nr > MAX_NAMED_DSOS)
		buf__printf(out, " and %zu more", tally->dsos.nr - MAX_NAMED_DSOS);
	buf__puts(out, cause != CAUSE_UNMAPPED && tally->dsos.nr ? ")" : "");
	if (cause != CAUSE_JIT || !print_jit_remedy(&profile->session->machine, &tally->seen, out))
		buf__printf(out, "; %s", cause__remedy(cause, profile));
	buf__puts(out, ".\n");
}

/* Whether the stacks were unwound before they were written, and so by --unwind-now or inject. */
static bool profile__lacks_dumps(const struct profile *profile)
{
	vec__for_each(evsel, &profile->session->recording.evsels) {
		if (evsel__has_user_stack(evsel))
			return false;
	}
	return true;
}

static void print_unwind_ends(const struct profile *profile, const char *prefix, struct buf *out)
{
	bool unwound = profile__lacks_dumps(profile);
	const char *const reasons[NR_UNWIND_ENDS] = {
		[UNWIND_DUMP_TOO_SMALL] =
			unwound ?
				"dump too small; past the largest, --call-graph dwarf,65528, only code built with -fno-omit-frame-pointer can be followed" :
				"dump too small; record with a larger --call-graph dwarf,SIZE or with --unwind-now",
		[UNWIND_UNTOUCHED_PAGE] =
			unwound ?
				"the kernel's copy stopped at an untouched page of the stack, so no larger dump helps; build with -fno-omit-frame-pointer" :
				"the kernel's copy stopped at an untouched page of the stack, so no larger dump helps; record with --unwind-now, which has such pages mapped",
		[UNWIND_OTHER_STACK] =
			unwound ?
				"the callers are on another stack, as after Go's switches or under a signal handler, and a function on the way keeps no frame pointer; if that is C, build it with -fno-omit-frame-pointer" :
				"the callers are on another stack, as after Go's switches or under a signal handler; record with --unwind-now, which follows frame pointers there",
		[UNWIND_NO_CFI] =
			"no CFI and no frame pointer; build with -fasynchronous-unwind-tables",
		[UNWIND_FILE_MISSING] = "file missing; use --symfs or 'buildid-cache -a FILE'",
		[UNWIND_TOO_DEEP] = "deeper than --max-stack",
		[UNWIND_NOT_READ] =
			"the wait was too short to read, or /proc lacks a register; root samples the waits that begin while it records, which leaves fewer",
	};
	u64 total = 0;

	for (int end = 0; end <= UNWIND_NOT_TRIED; end++)
		total += profile->unwind_ends[end];
	for (int end = 0; end < NR_UNWIND_ENDS; end++) {
		if (reasons[end] && profile->unwind_ends[end])
			buf__printf(out, "%s%.2f%% of stacks (%" PRIu64 ") ended early: %s.\n",
				    prefix, percent__of(profile->unwind_ends[end], total),
				    profile->unwind_ends[end], reasons[end]);
	}
}

/* The table also has the words that looked like return addresses, and were found to be none. */
static bool *profile__find_shown_frames(const struct profile *profile)
{
	bool *is_shown = xcalloc(profile->table.frames.nr, sizeof(*is_shown));

	if (!profile->stacks.nr)
		return memset(is_shown, true, profile->table.frames.nr);
	vec__for_each(stack, &profile->stacks)
		is_shown[stack->frame] = true;
	vec__for_each(row, &profile->rows) {
		is_shown[row->frame] = true;
		if (row->target != NO_ID)
			is_shown[row->target] = true;
	}
	vec__for_each(sample, &profile->samples)
		is_shown[sample->frame] = true;
	return is_shown;
}

void notes__print(const struct profile *profile, const char *prefix, struct buf *out)
{
	size_t nr = profile->table.frames.nr;
	u64 *samples = xcalloc(nr, sizeof(*samples)), total = 0;
	__autofree bool *is_shown = profile__find_shown_frames(profile);
	struct tally tallies[NR_CAUSES] = { 0 };

	vec__for_each(row, &profile->rows) {
		samples[row->frame] += row->count;
		total += row->count;
	}
	for (size_t i = 0; i < nr; i++) {
		enum cause cause = frame__cause(profile, profile__frame(profile, i));

		if (cause != NR_CAUSES && is_shown[i])
			tally__add(&tallies[cause], profile__frame(profile, i)->dso, samples[i]);
	}
	for (int cause = 0; cause < NR_CAUSES; cause++) {
		if (tallies[cause].frames) {
			buf__puts(out, prefix);
			tally__print(&tallies[cause], profile, cause, total, out);
		}
		u64map__exit(&tallies[cause].seen);
		vec__exit(&tallies[cause].dsos);
	}
	print_unwind_ends(profile, prefix, out);
	free(samples);
}
