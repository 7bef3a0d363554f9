// SPDX-License-Identifier: GPL-2.0-only
#include "model/recipe.h"

#include "base/str.h"

#define DUMP_WORD	"dump="
#define MAX_RECIPE_SIZE 1024

static const struct {
	const char *word;
	size_t offset; /* of a bool */
} flags[] = {
	{ "jit", offsetof(struct recipe, jit) },
	{ "unwind-now", offsetof(struct recipe, unwind_now) },
	{ "delayed", offsetof(struct recipe, delayed) },
	{ "root", offsetof(struct recipe, as_root) },
};

void recipe__encode(const struct recipe *recipe, struct buf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (*((const bool *)recipe + flags[i].offset))
			buf__printf(out, "%s ", flags[i].word);
	}
	buf__printf(out, DUMP_WORD "%u\n", recipe->dump_size);
}

static void recipe__decode(struct recipe *recipe, struct span text)
{
	struct arena arena = { 0 };
	str_vec words = { 0 };

	str__split(arena__strndup(&arena, (const char *)text.data, min(text.size, MAX_RECIPE_SIZE)),
		   " \n", &arena, &words);
	vec__for_each(word, &words) {
		u64 size;

		for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
			*((bool *)recipe + flags[i].offset) |= !strcmp(*word, flags[i].word);
		if (!str__to_u64(str__after(*word, DUMP_WORD) ?: "", &size))
			recipe->dump_size = min(size, UINT32_MAX) ?: recipe->dump_size;
	}
	vec__exit(&words);
	arena__exit(&arena);
}

bool recording__had_option(const struct recording *recording, const char *option,
			   const char *shortest)
{
	struct cursor cur = env__feature(&recording->env, FEATURE_CMDLINE);

	for (u32 left = cursor__u32(&cur); left && !cur.overrun; left--) {
		const char *word = cursor__header_str(&cur);

		if (!strcmp(word, "--"))
			break;
		if (str__starts(word, shortest) && str__starts(option, word))
			return true;
	}
	return false;
}

static void recipe__guess(struct recipe *recipe, const struct recording *recording)
{
	recipe->jit = recording__had_option(recording, "--jit", "--j");
	recipe->unwind_now =
		recording__had_option(recording, "--unwind-now", "--un") ||
		recording__had_option(recording, "--wall", "--wa") ||
		(recipe->jit && !recording__had_option(recording, "--call-graph", "--ca"));
	if (recipe->unwind_now)
		recipe->dump_size = MAX_STACK_DUMP;
}

struct recipe recording__recipe(const struct recording *recording)
{
	struct recipe recipe = { 0 };
	struct span member;

	vec__for_each(evsel, &recording->evsels) {
		if (evsel__has_user_stack(evsel))
			recipe.dump_size = max(recipe.dump_size, evsel->attr.sample_stack_user);
	}
	recipe.children_left_out =
		bundle__find(&recording->bundle, CHILDREN_LEFT_OUT_MEMBER, &member);
	if (bundle__find(&recording->bundle, RECIPE_MEMBER, &member))
		recipe__decode(&recipe, member);
	else
		recipe__guess(&recipe, recording);
	return recipe;
}
