// SPDX-License-Identifier: GPL-2.0-only
/* The notes on stacks that ended early. The remedy depends on the code that most of them end in. */
#include "output/advice/advisor.h"
#include "output/percent.h"

/* Whose code a stack ended in. */
enum ground {
	GROUND_NATIVE,	/* a file that can be built in another way */
	GROUND_RUNTIME, /* generated code, a runtime's own, or any in a virtual machine */
	GROUND_NONE,	/* the kernel's, or nothing known */
	NR_GROUNDS,
};

/* The stacks that ended for one reason. */
struct ending {
	u64 count, nr_deep;
	u64 by_ground[NR_GROUNDS], by_runtime[NR_RUNTIMES + 1];
	struct culprits files; /* the native ones */
	/* Of most of them. */
	enum ground ground;
	enum runtime runtime;
};

static enum ground cut__ground(const struct cut *cut, const struct profile *profile,
			       enum runtime runtime)
{
	const struct dso *dso =
		cut->frame == NO_ID ?
			NULL :
			profile__dso(profile, profile__frame(profile, cut->frame)->dso);

	if (!dso || dso__traits(dso)->in_kernel)
		return GROUND_NONE;
	if (!dso__is_native_file(dso) || runtime__of_file(dso->id.path) != NO_RUNTIME)
		return GROUND_RUNTIME;
	/* No chain of frame pointers is followed through a virtual machine, however it is built. */
	return runtime != NO_RUNTIME && runtime__ops(runtime)->vm && cut->end != UNWIND_NO_CFI &&
			       cut->end != UNWIND_FILE_MISSING ?
		       GROUND_RUNTIME :
		       GROUND_NATIVE;
}

static size_t index_of_largest(const u64 *values, size_t nr)
{
	size_t best = 0;

	for (size_t i = 1; i < nr; i++)
		best = values[i] > values[best] ? i : best;
	return best;
}

static void advisor__find_ending(struct advisor *advisor, enum unwind_end end,
				 struct ending *ending)
{
	const struct profile *profile = advisor->profile;

	*ending = (struct ending){ .count = profile->unwind_ends[end] };
	vec__for_each(cut, &profile->cuts) {
		enum runtime runtime;
		enum ground ground;

		if (cut->end != end)
			continue;
		runtime = advisor__runtime(advisor, cut->space);
		ground = cut__ground(cut, profile, runtime);
		ending->by_ground[ground] += cut->count;
		ending->nr_deep += cut->is_deep ? cut->count : 0;
		if (ground == GROUND_RUNTIME)
			ending->by_runtime[runtime] += cut->count;
		else if (ground == GROUND_NATIVE)
			culprits__add(&ending->files, profile__frame(profile, cut->frame)->dso,
				      cut->count);
	}
	ending->ground = index_of_largest(ending->by_ground, NR_GROUNDS);
	ending->runtime = index_of_largest(ending->by_runtime, NR_RUNTIMES + 1);
}

/* For when only the kernel's chain of frame pointers could go further. */
static const char *remedy_by_frame_pointers(struct advisor *advisor, struct ending *ending)
{
	if (ending->ground != GROUND_NATIVE)
		return NO_MORE;
	return advisor__printf(advisor, "%sbuild %s with -fno-omit-frame-pointer%s",
			       ending->nr_deep * 2 > ending->count ?
				       "raise kernel.perf_event_max_stack above their depth, and " :
				       "",
			       advisor__name_culprits(advisor, &ending->files),
			       advisor->recipe.unwind_now ? "" : ", and record with --unwind-now");
}

static const char *remedy_small_dump(struct advisor *advisor, struct ending *ending)
{
	if (advisor->recipe.dump_size >= MAX_STACK_DUMP)
		return advisor__printf(advisor, "the kernel copies no more than this, so %s",
				       remedy_by_frame_pointers(advisor, ending));
	if (advisor->recipe.unwind_now)
		return "record with " LARGEST_DUMP;
	return "record with --unwind-now in place of --call-graph, or with " LARGEST_DUMP;
}

static const char *remedy_untouched_page(struct advisor *advisor, struct ending *ending)
{
	if (!advisor->recipe.unwind_now)
		return "record with --unwind-now, which has such pages mapped";
	if (ending->ground != GROUND_NATIVE)
		return "only the first samples that meet such a page are cut, so record for longer";
	return remedy_by_frame_pointers(advisor, ending);
}

static const char *remedy_other_stack(struct advisor *advisor, struct ending *ending)
{
	if (!advisor->recipe.unwind_now)
		return "record with --unwind-now, which follows frame pointers there";
	if (ending->ground != GROUND_NATIVE)
		return NO_MORE;
	return "a function on the way keeps no frame pointer; if that is C, build it with -fno-omit-frame-pointer";
}

static const char *remedy_no_cfi(struct advisor *advisor, struct ending *ending)
{
	const struct runtime_ops *ops;

	if (ending->ground == GROUND_NONE)
		return "that is usual while a process execs or exits";
	if (ending->ground == GROUND_NATIVE)
		return advisor__printf(advisor, "build %s with -fasynchronous-unwind-tables",
				       advisor__name_culprits(advisor, &ending->files));
	if (ending->runtime == NO_RUNTIME)
		return "have the runtime keep frame pointers, or put unwinding information in a jitdump";
	ops = runtime__ops(ending->runtime);
	if (!advisor->recipe.jit && ops->switch_on)
		return advisor__printf(advisor, "the runtime is %s, so record with --jit -g",
				       ops->name);
	return advisor__printf(advisor, "that code belongs to %s, so " NO_MORE, ops->name);
}

static const char *remedy_missing_file(struct advisor *advisor,
				       struct ending *ending __maybe_unused)
{
	const struct session *session = advisor->profile->session;

	vec__for_each(evsel, &session->recording.evsels) {
		if (evsel__has_user_stack(evsel))
			return session->locator.symfs && *session->locator.symfs ?
				       "copy it to its path under --symfs" :
				       "use --symfs or 'buildid-cache -a FILE'";
	}
	return "the stacks are unwound already, so record again while the file can be read";
}

static const char *remedy_too_deep(struct advisor *advisor, struct ending *ending __maybe_unused)
{
	return profile_options__depth(&advisor->profile->options) < MAX_STACK_DEPTH ?
		       "raise --max-stack" :
		       NO_MORE;
}

static const char *remedy_not_read(struct advisor *advisor, struct ending *ending __maybe_unused)
{
	return advisor->recipe.as_root ?
		       "waits that begin while recording are sampled, so start it before the program waits" :
		       "root samples the waits that begin while it records, which leaves fewer";
}

static const struct {
	const char *name, *why;
	const char *(*choose_remedy)(struct advisor *advisor, struct ending *ending);
} reasons[NR_UNWIND_ENDS] = {
	[UNWIND_DUMP_TOO_SMALL] = { .name = "dump-too-small",
				    .why = "dump too small",
				    .choose_remedy = remedy_small_dump },
	[UNWIND_UNTOUCHED_PAGE] = { .name = "untouched-page",
				    .why = "the kernel's copy stopped at an untouched page of the stack, so no larger dump helps",
				    .choose_remedy = remedy_untouched_page },
	[UNWIND_OTHER_STACK] = { .name = "other-stack",
				 .why = "the callers are on another stack, as after Go's switches or under a signal handler",
				 .choose_remedy = remedy_other_stack },
	[UNWIND_NO_CFI] = { .name = "no-cfi",
			    .why = "no CFI and no frame pointer",
			    .choose_remedy = remedy_no_cfi },
	[UNWIND_FILE_MISSING] = { .name = "no-file-to-unwind",
				  .why = "file missing",
				  .choose_remedy = remedy_missing_file },
	[UNWIND_TOO_DEEP] = { .name = "too-deep",
			      .why = "deeper than the limit",
			      .choose_remedy = remedy_too_deep },
	[UNWIND_NOT_READ] = { .name = "not-read",
			      .why = "the wait was too short to read, or /proc lacks a register",
			      .choose_remedy = remedy_not_read },
};

static const char *advisor__describe_cuts(struct advisor *advisor, u64 count, double share)
{
	if (!advisor->by_time)
		return advisor__printf(advisor, "%.2f%% of stacks (%" PRIu64 ")", share, count);
	return advisor__printf(advisor, "%" PRIu64 " stack%s (%.2f%% of the time)", count,
			       count == 1 ? "" : "s", share);
}

void advisor__note_cuts(struct advisor *advisor)
{
	const u64 *counts = advisor->profile->unwind_ends;
	const u64 *weights = advisor->profile->unwind_weights;
	u64 total = 0;

	for (int end = 0; end <= UNWIND_NOT_TRIED; end++)
		total += weights[end];
	for (enum unwind_end end = 0; end < NR_UNWIND_ENDS; end++) {
		struct note note = { .cause = reasons[end].name };
		struct ending ending;

		if (!note.cause || !counts[end])
			continue;
		advisor__find_ending(advisor, end, &ending);
		note.share = percent__of(weights[end], total);
		note.extent = advisor__describe_cuts(advisor, counts[end], note.share);
		note.problem = advisor__printf(advisor, "ended early: %s", reasons[end].why);
		note.remedy = reasons[end].choose_remedy(advisor, &ending);
		vec__push(&advisor->notes->list, note);
		culprits__exit(&ending.files);
	}
}
