// SPDX-License-Identifier: GPL-2.0-only
#include "profile/replay.h"

#define PREFETCH_DISTANCE 8

void replay__init(struct replay *replay, const struct profile *profile)
{
	*replay = (struct replay){ .profile = profile, .table = profile->table };
	replay->table.sealed = true;
	gate__init(&replay->gate, &profile->options, profile->session);
	if (profile->options.ignore_callees)
		replay->ends_stack =
			profile__match_frames(profile, profile->options.ignore_callees);
}

void replay__exit(struct replay *replay)
{
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		if (replay->walkers[i])
			walker__exit(replay->walkers[i]);
		free(replay->walkers[i]);
	}
	gate__exit(&replay->gate);
	free(replay->ends_stack);
}

void sample_block__exit(struct sample_block *block)
{
	vec__exit(&block->samples);
	vec__exit(&block->stacks);
}

static struct walker *replay__walker(struct replay *replay, unsigned int worker)
{
	const struct profile *profile = replay->profile;

	if (!replay->walkers[worker]) {
		replay->walkers[worker] = xmalloc(sizeof(struct walker));
		walker__init(replay->walkers[worker], profile->session, &replay->table,
			     profile->options.unwinder, profile_options__depth(&profile->options));
	}
	return replay->walkers[worker];
}

/* NO_ID if the profile has none like it, which means that the file has changed since. */
static inline u32 replay__context(const struct replay *replay, struct task_state *task,
				  const struct sample *sample, u32 evsel)
{
	const struct profile *profile = replay->profile;
	const struct context *last =
		task->context == NO_ID ? NULL : &profile->contexts.items[task->context];
	s32 cpu = profile->options.cpus ? sample->cpu : -1;

	if (!last || last->evsel != evsel || last->cpu != cpu || last->state != sample->state) {
		const struct context key = { .pid = sample->pid,
					     .tid = sample->tid,
					     .cpu = cpu,
					     .comm = task->comm,
					     .evsel = evsel,
					     .state = sample->state };

		task->context = intern__find(&profile->contexts, &key, sizeof(key));
	}
	return task->context;
}

static void replay__charge(const struct replay *replay, u32 frame, struct profile_sample *item)
{
	if (frame != item->frame)
		item->ip = profile__frame(replay->profile, frame)->address;
	item->frame = frame;
}

/* These two do for the stack in hand what profile__reshape() does for a table of stacks. */
static void replay__cut_callees(const struct replay *replay, struct walker *walker,
				struct profile_sample *item)
{
	for (size_t i = walker->depth; i--;) {
		if (!replay->ends_stack[walker->steps[i].frame])
			continue;
		walker->depth -= i;
		memmove(walker->steps, walker->steps + i, walker->depth * sizeof(*walker->steps));
		replay__charge(replay, walker->steps->frame, item);
		return;
	}
}

static void replay__keep_language(const struct replay *replay, struct walker *walker,
				  struct profile_sample *item)
{
	size_t nr = 0;

	for (size_t i = 0; i < walker->depth; i++) {
		if (profile__outer_function(replay->profile, walker->steps[i].frame)->of_language)
			walker->steps[nr++] = walker->steps[i];
	}
	if (!nr)
		return;
	walker->depth = nr;
	replay__charge(replay, walker->steps->frame, item);
}

/* Returns the innermost of the entries that it adds for the stack in hand, or NO_ID. */
static inline u32 sample_block__add_stack(struct sample_block *block, const struct walker *walker)
{
	u32 id = NO_ID, next = block->stacks.nr;

	vec__reserve(&block->stacks, walker->depth);
	for (size_t i = walker->depth; i--; id = next++)
		block->stacks.items[next] = (struct stack){ id, walker->steps[i].frame };
	block->stacks.nr = next;
	return id;
}

static inline void sample_block__add(struct sample_block *block, const struct profile_sample *item)
{
	if (likely(item->context != NO_ID))
		vec__push(&block->samples, *item);
}

static void replay__take(const struct replay *replay, struct walker *walker, u64 position,
			 struct sample_block *block)
{
	const struct profile *profile = replay->profile;
	const struct recording *recording = &profile->session->recording;
	struct record record = recording__record(recording, position);
	const struct evsel *evsel = recording__evsel(recording, &record);
	struct moved_counters counters;
	struct profile_sample item;
	struct sample sample;

	if (unlikely(!evsel || sample__decode(evsel, &record, &sample)) ||
	    !gate__admits(&replay->gate, evsel, &sample, position))
		return;
	walker__begin(walker, &sample, position);
	item = (struct profile_sample){
		.time = sample.time,
		.position = position,
		.ip = sample.ip,
		.period = sample.period,
		.frame = walker__frame(walker, record__cpumode(&record), sample.ip),
		.stack = NO_ID,
		.end = UNWIND_NOT_TRIED,
	};
	if (profile->options.stacks) {
		walker__walk(walker, evsel, &sample);
		if (replay->ends_stack)
			replay__cut_callees(replay, walker, &item);
		if (profile->options.lang_only)
			replay__keep_language(replay, walker, &item);
		item.stack = sample_block__add_stack(block, walker);
		item.end = walker->end;
	}
	if (likely(!sample.read.size)) {
		item.context = replay__context(replay, walker->task, &sample, evsel->index);
		sample_block__add(block, &item);
		return;
	}
	counters = moved_counters__of(profile->session, evsel, &sample, position);
	for (u32 member; moved_counters__next(&counters, &member, &item.period);) {
		item.context = replay__context(replay, walker->task, &sample, member);
		sample_block__add(block, &item);
	}
}

void replay__decode(struct replay *replay, unsigned int worker, const u64 *positions, size_t nr,
		    struct sample_block *block)
{
	const struct recording *recording = &replay->profile->session->recording;
	struct walker *walker = replay__walker(replay, worker);
	struct sample_block own = *block; /* away from its neighbours' cache lines */

	own.samples.nr = own.stacks.nr = 0;
	for (size_t i = 0; i < nr; i++) {
		if (i + PREFETCH_DISTANCE < nr) {
			const u8 *ahead =
				recording__bytes(recording, positions[i + PREFETCH_DISTANCE]);

			prefetch(ahead);
			prefetch(ahead + 64);
		}
		replay__take(replay, walker, positions[i], &own);
	}
	*block = own;
}
