// SPDX-License-Identifier: GPL-2.0-only
#include "base/options.h"

#include <limits.h>
#include <math.h>

#include "base/str.h"

#define HELP_COLUMN 30

struct parser {
	const struct option *options;
	const char **next, **end;
	struct error *err;
	struct options_survey *survey; /* with one, no option is applied */
};

static int option__store_number(const struct option *option, const char *arg)
{
	char *end;

	if (option->type == OPTION_U64)
		return str__to_u64(arg, option->value);
	if (option->type == OPTION_INT) {
		long long number = strtoll(arg, &end, 10);

		if (number < INT_MIN || number > INT_MAX)
			return -EINVAL;
		*(int *)option->value = (int)number;
	} else {
		*(double *)option->value = strtod(arg, &end);
		if (!isfinite(*(double *)option->value))
			return -EINVAL;
	}
	return end == arg || *end ? -EINVAL : 0;
}

/* @arg is the text attached to the option, if any. */
static int parser__apply(struct parser *parser, const struct option *option, const char *arg,
			 bool negated)
{
	char name[80] = { '-', option->short_name };

	if (option->long_name)
		strncpy(stpcpy(name, "--"), option->long_name, sizeof(name) - 3);
	if (arg && (negated || option->arg == ARG_NONE))
		return error__set(parser->err, -EINVAL, "option %s takes no value", name);
	if (!arg && !negated && parser->next < parser->end &&
	    (option->arg == ARG_REQUIRED || (option->arg == ARG_OPTIONAL && **parser->next != '-')))
		arg = *parser->next++;
	if (!arg && !negated && option->arg == ARG_REQUIRED)
		return error__set(parser->err, -EINVAL, "option %s needs a value", name);

	if (parser->survey) {
		if (option->type == OPTION_FOREIGN && !negated)
			parser->survey->foreign = option;
		return 0;
	}

	switch (option->type) {
	case OPTION_FOREIGN:
		if (negated)
			return 0;
		return error__set(parser->err, -EINVAL, "option %s is not supported here", name);
	case OPTION_BOOL:
		*(bool *)option->value = !negated;
		return 0;
	case OPTION_TRISTATE:
		*(int *)option->value = !negated;
		return 0;
	case OPTION_COUNT:
		*(int *)option->value = negated ? 0 : *(int *)option->value + 1;
		return 0;
	case OPTION_STRING:
		*(const char **)option->value = arg;
		return 0;
	case OPTION_CALLBACK:
		if (negated && option->arg == ARG_REQUIRED)
			return error__set(parser->err, -EINVAL, "option %s cannot be negated",
					  name);
		return option->parse(option->value, arg, negated, parser->err);
	default:
		if (option__store_number(option, arg ?: "0"))
			return error__set(parser->err, -EINVAL,
					  "option %s needs a number, not '%s'", name, arg);
		return 0;
	}
}

/* 2 if the @len bytes of @word spell @name, 1 if they begin it. */
static int spelling_rank(const char *word, size_t len, const char *name)
{
	return !len || strncmp(word, name, len) ? 0 : name[len] ? 1 : 2;
}

/* An option such as --inline-self does not take the abbreviations of an earlier --inline away. */
static bool is_variant(const char *name, const char *of)
{
	return str__starts(name, of) && name[strlen(of)] == '-';
}

static int parser__long(struct parser *parser, const char *word)
{
	size_t len = strcspn(word, "=");
	const struct option *best = NULL, *rival = NULL;
	bool best_negated = false;
	int best_rank = 0;

	for (const struct option *entry = parser->options; entry->type != OPTION_END; entry++) {
		const char *name = entry->long_name;
		int plain, opposite = 0, rank;

		if (!name)
			continue;
		plain = spelling_rank(word, len, name);
		if (str__starts(name, "no-"))
			opposite = spelling_rank(word, len, name + 3) & 2;
		else if (str__starts(word, "no-"))
			opposite = spelling_rank(word + 3, len - 3, name);
		/* A name as it is written beats the negation of another. */
		rank = plain ? plain * 2 : opposite ? opposite * 2 - 1 : 0;
		if (rank > best_rank) {
			best = entry;
			best_rank = rank;
			best_negated = !plain;
			rival = NULL;
		} else if (best && rank == best_rank && rank <= 2 && entry->value != best->value &&
			   !is_variant(name, best->long_name)) {
			rival = entry;
		}
	}
	if (!best)
		return error__set(parser->err, -EINVAL,
				  "option --%.*s is not supported; -h lists those that are",
				  (int)len, word);
	if (rival)
		return error__set(parser->err, -EINVAL, "option --%.*s is ambiguous: --%s or --%s",
				  (int)len, word, best->long_name, rival->long_name);
	return parser__apply(parser, best, word[len] ? word + len + 1 : NULL, best_negated);
}

static int parser__short(struct parser *parser, const char *word)
{
	for (; *word; word++) {
		const struct option *option = NULL;
		int ret;

		for (const struct option *entry = parser->options; entry->type != OPTION_END;
		     entry++) {
			if (!option && entry->short_name == *word)
				option = entry;
		}
		if (!option && *word == 'h')
			return OPTIONS_HELP;
		if (!option)
			return error__set(parser->err, -EINVAL,
					  "option -%c is not supported; -h lists those that are",
					  *word);
		if (option->arg != ARG_NONE)
			return parser__apply(parser, option, word[1] ? word + 1 : NULL, false);
		ret = parser__apply(parser, option, NULL, false);
		if (ret)
			return ret;
	}
	return 0;
}

int options__parse(const struct option *options, unsigned int flags, int argc, const char **argv,
		   struct error *err)
{
	struct parser parser = {
		.options = options, .next = argv + 1, .end = argv + argc, .err = err
	};
	bool only_words = false;
	int nr = 0, ret = 0;

	while (!ret && parser.next < parser.end) {
		const char *word = *parser.next++;

		if (only_words || word[0] != '-' || !word[1]) {
			argv[nr++] = word;
			only_words |= flags & OPTIONS_STOP_AT_WORD;
		} else if (!strcmp(word, "--")) {
			only_words = true;
		} else if (!strcmp(word, "--help")) {
			ret = OPTIONS_HELP;
		} else if (word[1] == '-') {
			ret = parser__long(&parser, word + 2);
		} else {
			ret = parser__short(&parser, word + 1);
		}
	}
	argv[nr] = NULL;
	return ret ?: nr;
}

struct options_survey options__survey(const struct option *options, int argc, const char **argv)
{
	struct options_survey survey = { 0 };
	struct parser parser = {
		.options = options, .next = argv + 1, .end = argv + argc, .survey = &survey
	};

	while (!survey.first_word && parser.next < parser.end && strcmp(*parser.next, "--")) {
		const char *word = *parser.next++;

		if (word[0] != '-' || !word[1])
			survey.first_word = word;
		else if (word[1] == '-')
			parser__long(&parser, word + 2);
		else
			parser__short(&parser, word + 1);
	}
	return survey;
}

void options__describe(const struct option *options, struct buf *out)
{
	for (const struct option *option = options; option->type != OPTION_END; option++) {
		size_t start = out->len;

		buf__puts(out, "    ");
		if (option->short_name)
			buf__printf(out, "-%c%s", option->short_name,
				    option->long_name ? ", " : "");
		else
			buf__puts(out, "    ");
		if (option->long_name)
			buf__printf(out, "--%s", option->long_name);
		if (option->arg != ARG_NONE)
			buf__printf(out, option->arg == ARG_REQUIRED ? " <%s>" : "[=<%s>]",
				    option->arg_name);
		if (out->len - start >= HELP_COLUMN) {
			buf__putc(out, '\n');
			start = out->len;
		}
		buf__fill(out, ' ', HELP_COLUMN - (out->len - start));
		buf__printf(out, "%s\n", option->help);
	}
}
