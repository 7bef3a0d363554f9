// SPDX-License-Identifier: GPL-2.0-only
#include "agent/sources.h"

#include "runtime/detect.h"
#include "runtime/runtime.h"

/* What the profile says about an attendee. */
struct seat {
	u32 earlier;	     /* the seat of its pid's program before; or NO_ID */
	const char *runtime; /* NULL for none */
	u32 source;	     /* NO_ID until it has one */
};

struct seating {
	struct sample_set *set;
	const attendee_vec *attendees;
	const label_vec *common;
	struct seat *seats; /* one for each attendee, and a last one for anybody else */
	struct u64map latest_by_pid;
	struct strpool sources; /* the text of each of the set's */
};

static void seating__place(struct seating *seating)
{
	const struct session *session = seating->set->profile->session;
	const struct machine *machine = &session->machine;
	__autofree runtime_set *runtimes = runtimes__by_space(machine);
	size_t nr = seating->attendees->nr;

	seating->seats = xcalloc(nr + 1, sizeof(*seating->seats));
	seating->seats[nr].source = NO_ID;
	for (size_t i = 0; i < nr; i++) {
		const struct attendee *attendee = &seating->attendees->items[i];
		u32 moment = session__when(session, attendee->time, UINT64_MAX, 0).moment;
		u32 *latest = u64map__slot(&seating->latest_by_pid, (u32)attendee->pid);
		struct validity valid = { 0 };
		u32 space = machine__find_space(machine, attendee->pid, moment, &valid);
		enum runtime runtime = runtime_set__first(space == NO_ID ? 0 : runtimes[space]);

		seating->seats[i] = (struct seat){
			.earlier = *latest,
			.runtime = runtime == NO_RUNTIME ? NULL : runtime__id(runtime),
			.source = NO_ID,
		};
		*latest = i;
	}
}

/* A program is born before its own first sample, and after those of the pid's earlier ones. */
static u32 seating__find(const struct seating *seating, const struct row *row)
{
	const struct context *context = &seating->set->profile->contexts.items[row->context];
	u32 index = u64map__get(&seating->latest_by_pid, (u32)context->pid);

	if (index == NO_ID)
		return seating->attendees->nr;
	for (u32 earlier; (earlier = seating->seats[index].earlier) != NO_ID; index = earlier) {
		if (seating->attendees->items[earlier].time < context->time)
			break;
	}
	return index;
}

static const char *frame__runtime(const struct frame *frame, const struct profile *profile)
{
	const struct function *function =
		profile__function(profile, profile__outer_site(profile, frame));

	if (function->of_language && function->runtime != NO_RUNTIME)
		return runtime__id(function->runtime);
	return frame__is_go(frame, profile) ? "go" : NULL;
}

/* The files of a process do not show a runtime that is linked into its program. */
static void seating__find_linked_runtimes(struct seating *seating)
{
	const struct profile *profile = seating->set->profile;
	__autofree const char **of_frame = xcalloc(profile->table.frames.nr, sizeof(*of_frame));

	for (u32 id = 0; id < profile->table.frames.nr; id++)
		of_frame[id] = frame__runtime(profile__frame(profile, id), profile);
	vec__for_each(row, &profile->rows) {
		struct seat *seat = &seating->seats[seating__find(seating, row)];

		for (u32 id = row->stack; id != NO_ID && !seat->runtime;
		     id = profile->stacks.items[id].caller)
			seat->runtime = of_frame[profile->stacks.items[id].frame];
	}
}

static label_vec seating__labels(const struct seating *seating, u32 index)
{
	static const struct service nobody;
	const struct service *service = index < seating->attendees->nr ?
						&seating->attendees->items[index].service :
						&nobody;
	label_vec labels = { 0 };

	labels__set(&labels, LABEL_SERVICE, *service->name ? service->name : "unknown_service");
	labels__set(&labels, LABEL_RUNTIME, seating->seats[index].runtime ?: "native");
	vec__for_each(label, seating->common)
		labels__set(&labels, label->key, label->value);
	if (service->origin == SERVICE_OF_ITS_OWN)
		labels__set(&labels, LABEL_SERVICE, service->name);
	if (*service->container)
		labels__set(&labels, LABEL_CONTAINER, service->container);
	if (*service->pod)
		labels__set(&labels, LABEL_POD, service->pod);
	return labels;
}

static u32 seating__source_of(void *ctx, const struct row *row)
{
	struct seating *seating = ctx;
	u32 index = seating__find(seating, row);
	struct seat *seat = &seating->seats[index];
	struct buf text = { 0 };
	label_vec labels;

	if (seat->source != NO_ID)
		return seat->source;
	labels = seating__labels(seating, index);
	vec__for_each(label, &labels)
		buf__printf(&text, "%s=%s\n", label->key, label->value);
	seat->source = strpool__intern(&seating->sources, text.data, text.len);
	if (seat->source == seating->set->sources.nr)
		sample_set__add_source(seating->set, labels);
	else
		vec__exit(&labels);
	buf__exit(&text);
	return seat->source;
}

void sample_set__add_attendees(struct sample_set *set, const attendee_vec *attendees,
			       const label_vec *common)
{
	struct seating seating = { .set = set, .attendees = attendees, .common = common };

	seating__place(&seating);
	seating__find_linked_runtimes(&seating);
	sample_set__add_rows(set, &(struct filter){ 0 }, seating__source_of, &seating);
	free(seating.seats);
	u64map__exit(&seating.latest_by_pid);
	strpool__exit(&seating.sources);
}
