// SPDX-License-Identifier: GPL-2.0-only
#include "profile/filter.h"

#include <ctype.h>

#include "base/saturate.h"
#include "base/str.h"
#include "profile/parallelism.h"

#define MAX_CPU	      65535
#define MAX_LIST_FILE (64 << 20)

static int parse_names(const char *list, struct strpool *names, struct error *err)
{
	struct arena arena = { 0 };
	str_vec pieces = { 0 };
	struct buf text = { 0 };
	size_t nr_given;
	int ret = 0;

	if (!list)
		return 0;
	str__split(list, ",", &arena, &pieces);
	nr_given = pieces.nr;
	/* A C++ name can have commas in it, so the whole is a name too. */
	if (nr_given > 1)
		strpool__add(names, list);
	for (size_t i = 0; i < pieces.nr && !ret; i++) {
		const char *piece = pieces.items[i];

		if (i >= nr_given || !str__starts(piece, "file://")) {
			strpool__add(names, piece);
			continue;
		}
		text.len = 0;
		ret = file__read(piece + strlen("file://"), MAX_LIST_FILE, &text);
		if (ret)
			error__format(err, "%s: %s; name a file with one name on each line", piece,
				      strerror(-ret));
		else
			str__split(buf__str(&text) +
					   (str__starts(buf__str(&text), "\xef\xbb\xbf") ? 3 : 0),
				   "\n", &arena, &pieces);
	}
	buf__exit(&text);
	vec__exit(&pieces);
	arena__exit(&arena);
	return ret;
}

static int parse_ids(const char *list, const char *option, struct u64map *ids, struct error *err)
{
	struct arena arena = { 0 };
	str_vec pieces = { 0 };
	int ret = 0;
	u64 id;

	str__split(list ?: "", ",", &arena, &pieces);
	vec__for_each(piece, &pieces) {
		if (str__to_u64(*piece, &id) || id > INT32_MAX)
			ret = error__set(err, -EINVAL, "%s %s: give numbers separated by commas",
					 option, list);
		else
			*u64map__slot(ids, id) = 1;
	}
	vec__exit(&pieces);
	arena__exit(&arena);
	return ret;
}

static int parse_parallelism(const char *list, struct u64map *levels, struct error *err)
{
	u32_vec numbers = { 0 };
	bool is_bad = list && str__to_list(list, MAX_PARALLELISM, &numbers);

	vec__for_each(number, &numbers) {
		is_bad |= !*number;
		u64map__add(levels, *number);
	}
	vec__exit(&numbers);
	if (!is_bad)
		return 0;
	return error__set(err, -EINVAL,
			  "--parallelism %s: give numbers of threads from 1, such as 1,4-8", list);
}

/* Seconds with up to nine decimals; nothing at all leaves *@time alone. */
static bool take_time(const char **text, u64 *time)
{
	const char *at = *text;
	u64 seconds = 0, fraction = 0, unit = NSEC_PER_SEC;

	for (; isdigit((u8)*at) && seconds < UINT64_MAX / NSEC_PER_SEC / 10; at++)
		seconds = seconds * 10 + (*at - '0');
	if (*at == '.') {
		for (at++; isdigit((u8)*at) && unit > 1; at++)
			fraction += (*at - '0') * (unit /= 10);
	}
	if (at != *text)
		*time = seconds * NSEC_PER_SEC + fraction;
	*text = at;
	return !*at || *at == ',';
}

static bool parse_absolute(const char *text, struct time_range *range)
{
	*range = (struct time_range){ 0, UINT64_MAX };
	if (!take_time(&text, &range->first))
		return false;
	if (*text == ',' && (text++, !take_time(&text, &range->last)))
		return false;
	return !*text && range->first <= range->last;
}

/* "10%/2" is the second tenth, "0%-10%" and "10%" the first. */
static bool parse_share(const char *text, const struct recording *recording,
			struct time_range *range)
{
	u64 start = recording__start_time(recording), length = recording->last_time - start,
	    slice = 1;
	char *end;
	double from, to = strtod(text, &end);

	if (end == text || *end++ != '%')
		return false;
	if (*end == '-') {
		from = to;
		text = end + 1;
		to = strtod(text, &end);
		if (end == text || strcmp(end, "%"))
			return false;
	} else {
		if (*end && (*end != '/' || str__to_u64(end + 1, &slice) || !slice))
			return false;
		from = to * (double)(slice - 1);
		to *= (double)slice;
	}
	if (!(from >= 0 && from < to && to <= 100.000001))
		return false;
	range->first = start + saturate_u64((double)length * from / 100);
	range->last = to >= 100 ? recording->last_time :
				  start + saturate_u64((double)length * to / 100) - 1;
	return true;
}

static int filter__parse_times(struct filter *filter, const char *text,
			       const struct recording *recording, struct error *err)
{
	bool shares = strchr(text, '%'), ok = true;
	struct arena arena = { 0 };
	str_vec pieces = { 0 };

	str__split(text, shares ? "," : " ", &arena, &pieces);
	vec__for_each(piece, &pieces) {
		struct time_range *range = vec__add(&filter->times);

		ok &= shares ? parse_share(*piece, recording, range) :
			       parse_absolute(*piece, range);
	}
	vec__exit(&pieces);
	arena__exit(&arena);
	return ok ? 0 :
		    error__set(
			    err, -EINVAL,
			    "--time %s: give START,STOP in seconds, or shares such as 10%%/2 or 0%%-10%%",
			    text);
}

bool recording__samples_have(const struct recording *recording, u64 field)
{
	vec__for_each(evsel, &recording->evsels) {
		if (!evsel__is_dummy(evsel) && !evsel__has(evsel, field))
			return false;
	}
	return true;
}

bool recording__has_callchains(const struct recording *recording)
{
	vec__for_each(evsel, &recording->evsels) {
		if (evsel__has_callchain(evsel))
			return true;
	}
	return false;
}

bool recording__has_switches(const struct recording *recording)
{
	vec__for_each(evsel, &recording->evsels) {
		if (evsel->attr.context_switch)
			return recording->timed;
	}
	return false;
}

bool recording__has_wall(const struct recording *recording)
{
	vec__for_each(evsel, &recording->evsels) {
		if (evsel__is_wall(evsel))
			return true;
	}
	return false;
}

int recording__check_states(const struct recording *recording, struct error *err)
{
	if (recording__has_wall(recording))
		return 0;
	return error__set(err, -EINVAL, "%s: its samples do not say their thread's state; %s",
			  recording->path,
			  recording__can_count_waits(recording) ?
				  "add --wall to take it from the context switches" :
				  "record with --wall");
}

int filter__init(struct filter *filter, const struct filter_options *options,
		 const struct recording *recording, struct error *err)
{
	int ret;

	*filter = (struct filter){ .symbol_part = options->symbol_part,
				   .with_parent = options->with_parent };
	ret = parse_names(options->comms, &filter->comms, err);
	if (ret)
		return ret;
	ret = parse_names(options->dsos, &filter->dsos, err);
	if (ret)
		return ret;
	ret = parse_names(options->symbols, &filter->symbols, err);
	if (ret)
		return ret;
	ret = parse_ids(options->pids, "--pid", &filter->pids, err);
	if (ret)
		return ret;
	ret = parse_ids(options->tids, "--tid", &filter->tids, err);
	if (ret)
		return ret;
	ret = parse_parallelism(options->parallelism, &filter->parallelism, err);
	if (ret)
		return ret;
	if (options->cpus && str__to_list(options->cpus, MAX_CPU, &filter->cpus))
		return error__set(err, -EINVAL, "--cpu %s: give a list such as 0,2-3",
				  options->cpus);
	if (options->cpus && !recording__samples_have(recording, PERF_SAMPLE_CPU))
		return error__set(err, -EINVAL,
				  "%s: its samples do not say their CPU; record with --sample-cpu",
				  recording->path);
	if (options->times && !recording__samples_have(recording, PERF_SAMPLE_TIME))
		return error__set(err, -EINVAL,
				  "%s: its samples do not say their time; record with -T",
				  recording->path);
	return options->times ? filter__parse_times(filter, options->times, recording, err) : 0;
}

void filter__exit(struct filter *filter)
{
	strpool__exit(&filter->comms);
	strpool__exit(&filter->dsos);
	strpool__exit(&filter->symbols);
	u64map__exit(&filter->pids);
	u64map__exit(&filter->tids);
	u64map__exit(&filter->evsels);
	u64map__exit(&filter->parallelism);
	vec__exit(&filter->cpus);
	vec__exit(&filter->times);
}

void filter__restrict(const struct filter *filter, struct profile_options *options)
{
	options->only_cpus = &filter->cpus;
	options->times = filter->times.items;
	options->nr_times = filter->times.nr;
}

static bool listed(const struct strpool *names, const char *name)
{
	return name && strpool__find(names, name, strlen(name)) != NO_ID;
}

bool filter__passes_context(const struct filter *filter, const struct profile *profile,
			    const struct context *context)
{
	if (filter->with_parent && !context->parent)
		return false;
	if (!filter__passes_evsel(filter, context->evsel))
		return false;
	if (filter->parallelism.nr &&
	    u64map__get(&filter->parallelism, context->parallelism) == NO_ID)
		return false;
	if (filter->comms.strings.nr &&
	    (context->comm == NO_ID ||
	     !listed(&filter->comms,
		     strpool__str(&profile->session->machine.comms, context->comm))))
		return false;
	return (!filter->pids.nr || u64map__get(&filter->pids, (u32)context->pid) != NO_ID) &&
	       (!filter->tids.nr || u64map__get(&filter->tids, (u32)context->tid) != NO_ID);
}

bool filter__passes_site(const struct filter *filter, const struct profile *profile,
			 const struct site *site)
{
	const struct function *function = profile__function(profile, site);
	const struct dso *dso = profile__dso(profile, function->dso);

	if (filter->dsos.strings.nr && (!dso || (!listed(&filter->dsos, dso->short_name) &&
						 !listed(&filter->dsos, dso->name))))
		return false;
	if (filter->symbol_part && !strstr(function->name ?: "", filter->symbol_part))
		return false;
	if (!filter->symbols.strings.nr || listed(&filter->symbols, function->name) ||
	    listed(&filter->symbols, site->symbol))
		return true;
	/* A script's function can be named without the place that follows its name. */
	return function->name && function->lang == LANG_JIT &&
	       strpool__find(&filter->symbols, function->name, strcspn(function->name, " ")) !=
		       NO_ID;
}
