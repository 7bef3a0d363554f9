// SPDX-License-Identifier: GPL-2.0-only
#include "profile/profile.h"

#include "profile/tracepoints.h"
#include "profile/walker.h"

void profile__init(struct profile *profile, const struct session *session,
		   const struct profile_options *options)
{
	*profile = (struct profile){ .session = session, .options = *options };
}

void profile__drop_slices(struct profile *profile)
{
	vec__for_each(log, &profile->slice_logs)
		slice_log__exit(log);
	vec__exit(&profile->slice_logs);
}

void profile__exit(struct profile *profile)
{
	view_events__exit(&profile->events);
	frame_table__exit(&profile->table);
	intern__exit(&profile->stacks);
	intern__exit(&profile->contexts);
	intern__exit(&profile->rows);
	intern__exit(&profile->cuts);
	profile__drop_slices(profile);
	vec__exit(&profile->rows_by_event);
	vec__exit(&profile->samples);
	free(profile->first_keys);
	vec__exit(&profile->functions);
	vec__exit(&profile->sites);
	file_names__exit(&profile->file_names);
	intern__exit(&profile->accesses);
	strpool__exit(&profile->payloads);
	tracing_data__delete(profile->tracing);
	arena__exit(&profile->arena);
}

static void profile__weigh_parts(struct profile *profile)
{
	struct view_part *parts = profile->events.parts;

	vec__for_each(row, &profile->rows)
		parts[profile->contexts.items[row->context].evsel].period += row->period;
	vec__for_each(sample, &profile->samples)
		parts[profile->contexts.items[sample->context].evsel].period += sample->period;
}

static void profile__sort_rows(struct profile *profile)
{
	vec__for_each(row, &profile->rows)
		vec__push(&profile->rows_by_event,
			  (struct keyed){
				  profile__event(profile, &profile->contexts.items[row->context])
					  ->index,
				  row - profile->rows.items });
	keyed__sort(profile->rows_by_event.items, profile->rows_by_event.nr);
}

static void profile__name_files(struct profile *profile)
{
	vec__for_each(site, &profile->sites) {
		if (site->file)
			file_names__add(&profile->file_names, site->file);
	}
	file_names__finish(&profile->file_names);
}

void profile__build(struct profile *profile, const struct session *session,
		    const struct profile_options *options)
{
	profile__init(profile, session, options);
	profile->options.stacks |= options->lang_only || options->ignore_callees || options->parent;
	/* A stack dump is slow to unwind twice, and a kept sample is small beside it. */
	if (options->iterated) {
		profile->options.samples = recording__any_event_has(
			&session->recording, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		profile->options.frames_only = !profile->options.samples;
	}
	profile->options.names_follow = true;
	profile__collect(profile);
	profile__symbolize(profile);
	profile__reshape(profile);
	if (options->distinct_files)
		profile__name_files(profile);
	view_events__init(&profile->events, &session->recording, options->split_pmus);
	if (view_events__merge_any(&profile->events))
		profile__weigh_parts(profile);
	if (profile->events.list.nr > 1)
		profile__sort_rows(profile);
	if (options->payloads)
		profile->tracing = tracepoints__open(&session->recording, &session->machine);
}

bool profile__has_language(const struct profile *profile)
{
	vec__for_each(function, &profile->functions) {
		if (function->of_language)
			return true;
	}
	return false;
}

bool profile__has_kernel_chains(const struct profile *profile)
{
	vec__for_each(context, &profile->contexts) {
		if (context->cut == CUT_NONE_PAST_LIMIT)
			return false;
	}
	return true;
}

const char *context__cut_name(const struct context *context, bool has_kernel_chains)
{
	if (context->cut == UNWIND_TOO_DEEP ||
	    (context->cut == CUT_AT_KERNEL_LIMIT && has_kernel_chains))
		return "too deep";
	return unwind_end__name(context->cut);
}

struct keyed *profile__order_samples(const struct profile *profile)
{
	struct keyed *order = xmalloc_large(profile->samples.nr, sizeof(*order));

	for (size_t i = 0; i < profile->samples.nr; i++)
		order[i] = (struct keyed){ recording__order_key(&profile->session->recording,
								profile->samples.items[i].time),
					   i };
	keyed__sort(order, profile->samples.nr);
	return order;
}

/* Each slice has its own excerpt of a perf map, whose offsets are addresses. */
u64 profile__identify_in_series(const struct profile *profile, const struct site *site)
{
	const struct function *function = profile__function(profile, site);
	const struct dso *dso = profile__dso(profile, function->dso);
	const char *name = function->name ?: "";

	if (!dso__traits(dso)->is_presumed)
		return site->function;
	return hash_pair(hash_pair(function->start, hash_bytes(name, strlen(name))),
			 hash_bytes(dso->id.path, strlen(dso->id.path))) |
	       BIT(63);
}

void profile__add_comm(const struct profile *profile, u32 comm, s32 tid, int width, struct buf *out)
{
	struct buf name = { 0 };

	if (comm != NO_ID) {
		buf__field(out, strpool__str(&profile->session->machine.comms, comm), width);
		return;
	}
	buf__printf(&name, ":%d", tid);
	buf__field(out, buf__str(&name), width);
	buf__exit(&name);
}

void function__add_name(const struct function *function, struct buf *out)
{
	if (function->name)
		buf__puts(out, function->name);
	else if (function->is_hidden)
		buf__puts(out, HIDDEN_NAME);
	else
		buf__printf(out, "%#" PRIx64, function->start);
}

const char *lang__name(enum lang lang)
{
	static const char *const names[] = { "unknown", "kernel", "bpf", "native", "jit" };

	return names[lang];
}
