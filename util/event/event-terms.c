// SPDX-License-Identifier: GPL-2.0-only
#include "event/event-terms.h"

#include <strings.h>

#include "event/event-names.h"

struct term_parser {
	struct event *event;
	struct evlist *list;
	struct error *err;
	bool in_alias;
	str_vec needed; /* terms that an event's definition leaves to the user */
};

int branch_filter__parse(const char *text, u64 *mask, struct error *err)
{
	/* By bit. */
	static const char *const names[] = {
		"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
		"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
		"no_flags", "no_cycles", "save_type", "hw_index", "priv",
	};
	struct arena arena = { 0 };
	str_vec words = { 0 };
	int ret = 0;

	*mask = 0;
	str__split(text, ",", &arena, &words);
	vec__for_each(word, &words) {
		size_t bit = 0;

		while (bit < ARRAY_SIZE(names) && strcasecmp(*word, names[bit]))
			bit++;
		if (bit == ARRAY_SIZE(names))
			ret = error__set(
				err, -EINVAL,
				"unknown branch filter '%s'; use any, any_call, any_ret, ind_call, cond, u or k",
				*word);
		*mask |= BIT(bit);
	}
	if (!(*mask & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL))
		*mask |= PERF_SAMPLE_BRANCH_ANY;
	vec__exit(&words);
	arena__exit(&arena);
	return ret;
}

bool pmu__is_event_file(const char *name)
{
	return *name && *name != '.' && !strchr(name, '/') && !str__ends(name, ".unit") &&
	       !str__ends(name, ".scale") && !str__ends(name, ".per-pkg") &&
	       !str__ends(name, ".snapshot");
}

const char *pmu__find_event(const struct pmu *pmu, struct host *host, const char *name)
{
	return pmu__is_event_file(name) ? host__line(host, "%s/events/%s", pmu->dir, name) : NULL;
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

/* @format is such as "config:0-7,32-35": the value's bits go there, lowest first. */
static int term_parser__place(struct term_parser *parser, const char *name, const char *format,
			      u64 value)
{
	__autofree char *field_name = xstrndup(format, strcspn(format, ":"));
	__u64 *field = config_field(&parser->event->evsel.attr, field_name);
	const char *colon = strchr(format, ':');
	u32_vec bits = { 0 };
	int ret = 0;

	if (!field || !colon || str__to_list(colon + 1, 63, &bits))
		ret = error__set(parser->err, -EINVAL,
				 "term '%s' has the format '%s', which is not supported", name,
				 format);
	else if (bits.nr < 64 && value >> bits.nr)
		ret = error__set(parser->err, -EINVAL,
				 "the value of '%s' is too big; the most is %#" PRIx64, name,
				 BIT(bits.nr) - 1);
	for (size_t i = 0; !ret && i < min(bits.nr, 64); i++)
		*field = (*field & ~BIT(bits.items[i])) | (value >> i & 1) << bits.items[i];
	vec__exit(&bits);
	return ret;
}

static int term_parser__unknown(struct term_parser *parser, const char *name)
{
	const struct pmu *pmu = parser->event->pmu;
	struct buf known = { 0 };
	str_vec formats = { 0 };

	if (pmu)
		host__list(parser->list->host, &formats, "%s/format", pmu->dir);
	vec__for_each(format, &formats)
		buf__printf(&known, "%s, ", *format);
	error__format(
		parser->err,
		"unknown term '%s'; use %sconfig, config1, config2, name, period, freq, time, "
		"call-graph, stack-size, max-stack, branch_type or no-inherit",
		name, buf__str(&known));
	vec__exit(&formats);
	buf__exit(&known);
	return -EINVAL;
}

static int term_parser__list(struct term_parser *parser, const char *terms);

void event__set_encoding(struct event *event, const struct vendor_encoding *encoding)
{
	event->evsel.attr.config = encoding->config;
	event->evsel.attr.config1 = encoding->config1;
	event->evsel.attr.config2 = encoding->config2;
	event__limit_levels(event, encoding->only_user, encoding->only_kernel);
}

/* Whether the maker of the event's PMU has a name for it, as in cpu/inst_retired.any_p/. */
static bool event__take_vendor_name(struct event *event, struct host *host, const char *name)
{
	vendor_encodings found = { 0 };
	bool taken = false;

	if (host__line(host, "%s/format/%s", event->pmu->dir, name))
		return false;
	vendor_events__find(name, &found);
	vec__for_each(encoding, &found) {
		if (host__pmu_of_type(host, encoding->type) != event->pmu)
			continue;
		event__set_encoding(event, encoding);
		taken = true;
	}
	vec__exit(&found);
	return taken;
}

/* "r1c2" or "r0x1c2" */
static bool event__take_raw_code(struct event *event, const char *name)
{
	__autofree char *number =
		name[0] == 'r' ? xasprintf("0x%s", name + (str__starts(name, "r0x") ? 3 : 1)) :
				 NULL;
	u64 config;

	if (!number || !name[1] || str__to_u64(number, &config))
		return false;
	event->evsel.attr.config = config;
	return true;
}

/* Returns 1 if @name is no event of the PMU. */
static int term_parser__event(struct term_parser *parser, const char *name)
{
	struct event *event = parser->event;
	struct host *host = parser->list->host;
	const struct pmu *pmu = event->pmu;
	const char *terms, *scale;
	u64 config;
	u32 type;
	int ret;

	if (!pmu || parser->in_alias)
		return 1;
	if (pmu->core && event_name__parse(name, &type, &config) &&
	    (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)) {
		event->evsel.attr.type = type;
		event->evsel.attr.config =
			config | (host->nr_core_pmus > 1 ? (u64)pmu->type << 32 : 0);
		return 0;
	}
	terms = pmu__find_event(pmu, host, name);
	if (!terms)
		return !event__take_raw_code(event, name) &&
		       !event__take_vendor_name(event, host, name);
	scale = host__line(host, "%s/events/%s.scale", pmu->dir, name);
	event->scale = scale ? strtod(scale, NULL) : 1;
	event->unit = host__line(host, "%s/events/%s.unit", pmu->dir, name);
	parser->in_alias = true;
	ret = term_parser__list(parser, terms);
	parser->in_alias = false;
	return ret;
}

static int term_parser__number(struct term_parser *parser, const char *name, u64 value)
{
	struct event *event = parser->event;
	const struct pmu *pmu = event->pmu;
	__u64 *field = config_field(&event->evsel.attr, name);
	const char *format;

	if (field) {
		*field = value;
	} else if (!strcmp(name, "period") || !strcmp(name, "freq")) {
		event->evsel.attr.sample_period = value;
		event->evsel.attr.freq = name[0] == 'f';
		event->period_given = true;
	} else if (!strcmp(name, "time")) {
		event->no_time = !value;
	} else if (!strcmp(name, "inherit") || !strcmp(name, "no-inherit")) {
		event->no_inherit = !value == (name[0] == 'i');
	} else if (!strcmp(name, "stack-size")) {
		event->callchain.stack_size = round_up(min(value, 65528), 8);
	} else if (!strcmp(name, "max-stack")) {
		event->callchain.max_stack = min(value, UINT16_MAX);
	} else {
		format =
			pmu ? host__line(parser->list->host, "%s/format/%s", pmu->dir, name) : NULL;
		return format ? term_parser__place(parser, name, format, value) :
				term_parser__unknown(parser, name);
	}
	return 0;
}

/* @value is NULL for a bare word. */
static int term_parser__term(struct term_parser *parser, const char *name, const char *value)
{
	struct event *event = parser->event;
	u64 number = 1;
	int ret;

	if (value && !strcmp(name, "name")) {
		event->evsel.name = event->common_name = value;
		return 0;
	}
	if (value && !strcmp(name, "call-graph")) {
		struct callchain_options given = event->callchain;

		ret = callchain_options__parse(&event->callchain, value, parser->err);
		event->callchain.stack_size = given.stack_size ?: event->callchain.stack_size;
		event->callchain.max_stack = given.max_stack;
		return ret;
	}
	if (value && !strcmp(name, "branch_type")) {
		ret = branch_filter__parse(value, &number, parser->err);
		event->evsel.attr.branch_sample_type = number;
		return ret;
	}
	if (value && parser->in_alias && !strcmp(value, "?")) {
		vec__push(&parser->needed, name);
		return 0;
	}
	if (!value) {
		ret = term_parser__event(parser, name);
		if (ret <= 0)
			return ret;
	} else if (str__to_u64(value, &number)) {
		ret = !strcmp(name, "event") ? term_parser__event(parser, value) : 1;
		return ret <= 0 ? ret :
				  error__set(parser->err, -EINVAL,
					     "term '%s' needs a number, not '%s'", name, value);
	}
	vec__for_each(needed, &parser->needed) {
		if (*needed && !strcmp(*needed, name))
			*needed = NULL;
	}
	return term_parser__number(parser, name, number);
}

static int term_parser__list(struct term_parser *parser, const char *terms)
{
	char *next = arena__strdup(&parser->list->arena, terms);
	int ret = 0;

	while (!ret && *(next += strspn(next, ", "))) {
		char *name = next, *value = NULL;

		next += strcspn(next, "=,");
		if (*next == '=') {
			bool quoted = next[1] == '\'';

			*next = '\0';
			value = next + 1 + quoted;
			next = value + strcspn(value, quoted ? "'" : ",");
		}
		if (*next)
			*next++ = '\0';
		ret = term_parser__term(parser, name, value);
	}
	return ret;
}

int event__apply_terms(struct event *event, struct evlist *list, const char *terms,
		       struct error *err)
{
	struct term_parser parser = { .event = event, .list = list, .err = err };
	int ret = term_parser__list(&parser, terms);

	vec__for_each(needed, &parser.needed) {
		if (!ret && *needed)
			ret = error__set(err, -EINVAL, "it needs a value for '%s'", *needed);
	}
	vec__exit(&parser.needed);
	return ret;
}
