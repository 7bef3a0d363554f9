// SPDX-License-Identifier: GPL-2.0-only
#include "view/stack-groups.h"

#include "base/str.h"

static void stack_group__exit(struct stack_group *group)
{
	vec__exit(&group->spots);
	vec__exit(&group->threads);
}

void stack_groups__exit(struct stack_groups *groups)
{
	vec__for_each(group, &groups->all)
		stack_group__exit(group);
	vec__exit(&groups->all);
	arena__exit(&groups->arena);
}

static bool stack__has_language(const struct profile *profile, u32 id)
{
	for (; id != NO_ID; id = profile->stacks.items[id].caller) {
		if (profile__outer_function(profile, profile->stacks.items[id].frame)->of_language)
			return true;
	}
	return false;
}

/* The mark on top of a stack is "[STATE]" or "[STATE: WAIT]". Returns the stack without it. */
static u32 stack_groups__take_mark(struct stack_groups *groups, u32 id, struct stack_group *group)
{
	const struct profile *profile = groups->profile;
	const struct stack *top = id == NO_ID ? NULL : &profile->stacks.items[id];
	const char *name = top ? profile__outer_function(profile, top->frame)->name : NULL, *wait;

	if (!name || *name != '[' ||
	    profile__frame(profile, top->frame)->cpumode != PERF_RECORD_MISC_KERNEL)
		return id;
	wait = strstr(name, ": ");
	if (wait)
		group->wait = arena__strndup(&groups->arena, wait + 2, strcspn(wait + 2, "]"));
	return top->caller;
}

static struct stack_group stack_groups__describe(struct stack_groups *groups,
						 const struct profile_sample *sample,
						 const struct stack_group_options *options)
{
	const struct profile *profile = groups->profile;
	struct stack_group group = { .state = profile->contexts.items[sample->context].state,
				     .end = sample->end };
	bool lang_only = options->lang_only && stack__has_language(profile, sample->stack);

	for (u32 id = stack_groups__take_mark(groups, sample->stack, &group); id != NO_ID;
	     id = profile->stacks.items[id].caller) {
		const struct frame *frame =
			profile__frame(profile, profile->stacks.items[id].frame);
		const struct function *outer =
			profile__function(profile, profile__outer_site(profile, frame));
		bool is_kernel = frame->cpumode == PERF_RECORD_MISC_KERNEL &&
				 strcmp(outer->name ?: "", NOT_SAMPLED_NAME);

		if (lang_only ? !outer->of_language : is_kernel && !options->kernel)
			continue;
		for (u32 n = 0; n < frame->nr_sites; n++)
			vec__push(&group.spots,
				  (struct spot){ frame,
						 &profile->sites.items[frame->first_site + n],
						 false });
	}
	return group;
}

/* Stacks are equal if they read the same, whatever their addresses and processes. */
static void stack_group__add_key(const struct stack_group *group, const struct profile *profile,
				 struct buf *key)
{
	buf__printf(key, "%d %d %s", group->state, group->end, group->wait ?: "");
	vec__for_each(spot, &group->spots) {
		buf__u64(key, profile__function_identity(profile, spot->site));
		buf__printf(key, "%s:%u", spot->site->file ?: "", spot->site->line);
	}
}

static int compare_threads(const void *left, const void *right)
{
	return compare((*(const struct context *const *)left)->tid,
		       (*(const struct context *const *)right)->tid);
}

static int compare_groups(const void *left, const void *right)
{
	const struct stack_group *a = left, *b = right;

	if ((a->state == STATE_SLEEPING) != (b->state == STATE_SLEEPING))
		return a->state == STATE_SLEEPING ? 1 : -1;
	return compare(a->threads.nr, b->threads.nr) ?:
		       compare_threads(a->threads.items, b->threads.items);
}

void stack_groups__build(struct stack_groups *groups, const struct profile *profile,
			 const struct stack_group_options *options)
{
	struct strpool keys = { 0 };
	struct buf key = { 0 };

	*groups = (struct stack_groups){ .profile = profile };
	vec__for_each(sample, &profile->samples) {
		struct stack_group group = stack_groups__describe(groups, sample, options);
		u32 index;

		key.len = 0;
		stack_group__add_key(&group, profile, &key);
		index = strpool__intern(&keys, key.data, key.len);
		if (index == groups->all.nr)
			vec__push(&groups->all, group);
		else
			stack_group__exit(&group);
		vec__push(&groups->all.items[index].threads,
			  &profile->contexts.items[sample->context]);
	}
	vec__for_each(group, &groups->all)
		vec__sort(&group->threads, compare_threads);
	vec__sort(&groups->all, compare_groups);
	strpool__exit(&keys);
	buf__exit(&key);
}
