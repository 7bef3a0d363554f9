// SPDX-License-Identifier: GPL-2.0-only
#include "profile/walker.h"

#include <elf.h>

void walker__init(struct walker *walker, const struct session *session, struct frame_table *table,
		  enum unwind_method method, size_t max_depth)
{
	*walker = (struct walker){ .session = session,
				   .method = method,
				   .max_depth = min(max_depth, MAX_STACK_DEPTH) };
	resolver__init(&walker->resolver, &session->machine, table);
	walker->steps = xreallocarray(NULL, walker->max_depth, sizeof(*walker->steps));
}

void walker__exit(struct walker *walker)
{
	resolver__exit(&walker->resolver);
	if (walker->unwinder)
		unwinder__delete(walker->unwinder);
	free(walker->unwound);
	free(walker->steps);
}

u32 walker__any_frame(struct walker *walker, u64 addr)
{
	static const u8 modes[] = { PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL };

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		u32 space = resolver__space(&walker->resolver, walker->task, modes[i]);
		const struct resolved *found = resolver__address(&walker->resolver, space, modes[i],
								 ADDRESS_EXACT, addr, walker->when);

		if (found->dso != NO_ID)
			return found->frame;
	}
	return walker__frame(walker,
			     (s64)addr < 0 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, addr);
}

static inline bool walker__is_data(struct walker *walker, u32 dso)
{
	if (likely(dso == walker->last_code) || dso == NO_ID)
		return false;
	if (dso__traits(walker->session->machine.dsos.items[dso])->is_data)
		return true;
	walker->last_code = dso;
	return false;
}

/* Returns false for a caller that is in data, where a frame pointer that was none has led. */
static inline bool walker__push(struct walker *walker, u32 space, u8 cpumode,
				enum address_kind kind, u64 addr)
{
	const struct resolved *found =
		resolver__address(&walker->resolver, space, cpumode, kind, addr, walker->when);

	if (walker->depth)
		validity__narrow(&walker->valid, &found->valid);
	if (kind == ADDRESS_RETURN && unlikely(walker__is_data(walker, found->dso)))
		return false;
	walker->steps[walker->depth++] = (struct step){ addr, found->frame, cpumode };
	return true;
}

/* Go's function for callbacks from C leaves an address on the stack in an otherwise good chain. */
static bool walker__is_in_go(const struct walker *walker)
{
	const struct frame *last =
		&walker->resolver.table->frames.items[walker->steps[walker->depth - 1].frame];
	struct go_frame found;

	return last->dso != NO_ID &&
	       dso__find_go_frame(walker->session->machine.dsos.items[last->dso], last->offset,
				  &found);
}

/* The mode that a marker in a chain announces; 0 for junk, which ends the chain. */
static u8 marker_cpumode(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
	case CONTEXT_USER_DEFERRED:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST:
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return 0;
	}
}

/* Follows a chain; with @user, only up to its user part, which is left there. */
static void walker__follow(struct walker *walker, const struct sample *sample, struct words *user)
{
	struct words chain = sample->callchain;
	enum address_kind kind = ADDRESS_EXACT;
	u8 cpumode = PERF_RECORD_MISC_USER;
	u32 space = walker->task->space;
	bool deferred = false;

	while (chain.nr && walker->depth < walker->max_depth) {
		u64 addr = words__get(chain, 0, sample->swap);

		chain = (struct words){ chain.data + sizeof(u64), chain.nr - 1 };
		if (unlikely(addr - CUT_STACK_MARK < NR_UNWIND_ENDS && !chain.nr)) {
			walker->end = addr - CUT_STACK_MARK;
			return;
		}
		if (likely(addr < (u64)PERF_CONTEXT_MAX)) {
			if (!walker__push(walker, space, cpumode, kind, addr) &&
			    !walker__is_in_go(walker))
				return;
			kind = ADDRESS_RETURN;
			continue;
		}
		cpumode = marker_cpumode(addr);
		if (!cpumode)
			return;
		/* A cookie follows the marker, unless a tool has already put the frames there. */
		if (addr == CONTEXT_USER_DEFERRED && chain.nr == 1 && !deferred) {
			chain = session__deferred_chain(walker->session, sample->tid,
							words__get(chain, 0, sample->swap));
			deferred = true;
		}
		if (user && cpumode == PERF_RECORD_MISC_USER) {
			*user = chain;
			return;
		}
		space = resolver__space(&walker->resolver, walker->task, cpumode);
		kind = ADDRESS_EXACT;
	}
}

/* The branch records are the calls that have not returned, the latest first. */
static void walker__follow_branches(struct walker *walker, const struct sample *sample,
				    struct words user)
{
	u64 innermost = user.nr ? words__get(user, 0, sample->swap) : sample__branch(sample, 0).to;

	if (walker->depth < walker->max_depth)
		walker__push(walker, walker->task->space, PERF_RECORD_MISC_USER, ADDRESS_EXACT,
			     innermost);
	for (size_t i = 0; i < sample->branches.nr && walker->depth < walker->max_depth; i++)
		walker__push(walker, walker->task->space, PERF_RECORD_MISC_USER, ADDRESS_EXACT,
			     sample__branch(sample, i).from);
}

/* As in perf, an unwound caller's frame is at the last byte of its call. */
static void walker__resolve(void *ctx, u64 addr, bool is_return, struct unwind_place *place)
{
	struct walker *walker = ctx;
	const struct resolved *found =
		resolver__address(&walker->resolver, walker->task->space, PERF_RECORD_MISC_USER,
				  ADDRESS_EXACT, addr - is_return, walker->when);

	place->dso = found->dso == NO_ID ? NULL : walker->session->machine.dsos.items[found->dso];
	place->offset = found->offset;
	place->id = found->frame;
	if (found->file) {
		place->dso = walker->session->machine.dsos.items[found->file->dso];
		place->offset += found->file->bias;
	}
}

/* Makes the unwinder too, when it is first needed. */
static struct unwind_input walker__prepare_unwind(struct walker *walker, const struct evsel *evsel,
						  const struct sample *sample, struct words user)
{
	if (!walker->unwinder) {
		walker->unwinder = unwinder__new(walker->method);
		walker->unwound = xreallocarray(NULL, walker->max_depth, sizeof(*walker->unwound));
	}
	return (struct unwind_input){
		.machine = walker->session->recording.env.machine,
		.swap = sample->swap,
		.is_32bit = sample->user_regs.abi == PERF_SAMPLE_REGS_ABI_32,
		.regs_mask = evsel->attr.sample_regs_user,
		.regs = sample->user_regs.values,
		.stack = sample->stack,
		.stack_wanted = evsel->attr.sample_stack_user,
		.fp_chain = user.data,
		.fp_chain_nr = user.nr,
		.resolve = walker__resolve,
		.ctx = walker,
		.guide = walker->guide,
	};
}

static void walker__unwind(struct walker *walker, const struct evsel *evsel,
			   const struct sample *sample, struct words user)
{
	const struct unwind_input input = walker__prepare_unwind(walker, evsel, sample, user);
	size_t nr = unwinder__unwind(walker->unwinder, &input, walker->unwound,
				     walker->max_depth - walker->depth, &walker->end);

	walker->nr_unwound = nr;
	for (size_t i = 0; i < nr; i++)
		walker->steps[walker->depth++] =
			(struct step){ walker->unwound[i].addr, walker->unwound[i].id,
				       PERF_RECORD_MISC_USER };
}

/* Puts the link register after the first user frame, where the kernel's chain has skipped it. */
static void walker__add_leaf_caller(struct walker *walker, const struct evsel *evsel,
				    const struct sample *sample)
{
	struct step *steps = walker->steps;
	size_t next = 1, kept;
	struct unwind_input input;
	u64 caller;

	while (next <= walker->depth && steps[next - 1].cpumode != PERF_RECORD_MISC_USER)
		next++;
	if (next > walker->depth || next == walker->max_depth)
		return;
	input = walker__prepare_unwind(walker, evsel, sample, (struct words){ 0 });
	/* CFI can lag behind a prologue, and then the chain has the address already. */
	if (!unwinder__find_leaf_caller(walker->unwinder, &input, steps[next - 1].addr, &caller) ||
	    (next < walker->depth && steps[next].addr == caller))
		return;
	kept = min(walker->depth, walker->max_depth - 1) - next;
	memmove(steps + next + 1, steps + next, kept * sizeof(*steps));
	walker->depth = next;
	walker__push(walker, walker->task->space, PERF_RECORD_MISC_USER, ADDRESS_RETURN, caller);
	walker->depth += kept;
}

void walker__walk(struct walker *walker, const struct evsel *evsel, const struct sample *sample)
{
	bool has_dump = sample->user_regs.values && evsel__has_user_stack(evsel);
	bool has_calls = sample->branches.nr && evsel__has_lbr_stack(evsel);
	struct words user = { 0 };

	walker->depth = walker->nr_unwound = 0;
	walker->last_code = NO_ID;
	walker->valid = ALWAYS;
	walker->end = UNWIND_NOT_TRIED;
	walker__follow(walker, sample, has_dump || has_calls ? &user : NULL);
	if (unlikely(sample->user_regs.values) && !has_dump && !has_calls &&
	    walker->session->recording.env.machine == EM_AARCH64)
		walker__add_leaf_caller(walker, evsel, sample);
	if (walker->depth == walker->max_depth)
		return;
	if (has_dump)
		walker__unwind(walker, evsel, sample, user);
	else if (has_calls)
		walker__follow_branches(walker, sample, user);
}

u32 walker__cut(const struct walker *walker, const struct evsel *evsel, const struct sample *sample)
{
	size_t limit = evsel->attr.sample_max_stack ?: PERF_MAX_STACK_DEPTH, depth = 0;

	if (walker->end != UNWIND_NOT_TRIED)
		return walker->end;
	if (sample->callchain.nr < min(limit, walker->max_depth))
		return 0;
	for (size_t i = 0; i < sample->callchain.nr; i++)
		depth += words__get(sample->callchain, i, sample->swap) < (u64)PERF_CONTEXT_MAX;
	if (depth > walker->max_depth)
		return UNWIND_TOO_DEEP;
	if (depth < limit)
		return 0;
	return depth == limit ? CUT_AT_KERNEL_LIMIT : CUT_NONE_PAST_LIMIT;
}
