// SPDX-License-Identifier: GPL-2.0-only
#include "rewrite/keep.h"

#include "object/buildid-cache.h"
#include "object/dso/dso-kernel.h"
#include "profile/profile.h"

static void collect_frames(struct profile *profile, const struct session *session)
{
	profile__init(profile, session,
		      &(struct profile_options){
			      .stacks = true, .frames_only = true, .more_frames = true });
	profile__collect(profile);
}

static bool *profile__find_hits(const struct profile *profile)
{
	bool *hits = xcalloc(profile->session->machine.dsos.nr, sizeof(*hits));

	vec__for_each(frame, &profile->table.frames) {
		if (frame->dso != NO_ID)
			hits[frame->dso] = true;
	}
	return hits;
}

bool *session__find_hits(const struct session *session)
{
	struct profile profile;
	bool *hits;

	collect_frames(&profile, session);
	hits = profile__find_hits(&profile);
	profile__exit(&profile);
	return hits;
}

void rewriter__add_build_ids(struct rewriter *rewriter, bool all)
{
	const struct session *session = rewriter->session;
	__autofree bool *hits = all ? NULL : session__find_hits(session);
	struct strpool listed = { 0 };
	struct buildid_cache cache;

	vec__for_each(entry, &session->recording.env.build_ids)
		strpool__add(&listed, entry->path);
	for (size_t i = 0; i < session->machine.dsos.nr; i++) {
		struct dso *dso = session->machine.dsos.items[i];
		struct build_id_entry entry = {
			.id = dso->id.build_id,
			.cpumode = dso__traits(dso)->in_kernel ? PERF_RECORD_MISC_KERNEL :
								 PERF_RECORD_MISC_USER,
			.pid = HOST_PID,
			.path = dso->id.path,
		};

		if ((hits && !hits[i]) || !dso__can_have_build_id(dso) ||
		    strpool__find(&listed, entry.path, strlen(entry.path)) != NO_ID)
			continue;
		if (entry.id.size || dso__find_build_id(dso, &entry.id)) {
			strpool__add(&listed, entry.path);
			vec__push(&rewriter->build_ids, entry);
		}
	}
	strpool__exit(&listed);

	buildid_cache__init(&cache, session->locator.buildid_dir);
	vec__for_each(entry, &rewriter->build_ids) {
		struct error err;

		if (buildid_cache__add(&cache, NULL, entry->path, &entry->id, &err) == -EFBIG)
			diag__note(session->locator.diag, "%s", err.text);
	}
	buildid_cache__exit(&cache);
}

/* Returns whether the host kernel's symbols were found. */
static bool rewriter__add_kallsyms(struct rewriter *rewriter)
{
	const struct machine *machine = &rewriter->session->machine;
	u32 kernel = machine->kernels.items->dso;
	struct span text;

	if (kernel == NO_ID)
		return false;
	text = dso_kernel__kallsyms(machine->dsos.items[kernel]);
	if (text.size)
		bundle__set(&rewriter->bundle, "kallsyms", text);
	return text.size;
}

/* Returns false if the dso needs a file that is not there. */
static bool rewriter__add_dso(struct rewriter *rewriter, struct dso *dso)
{
	const struct dso_traits *traits = dso__traits(dso);
	bool named = traits->named_by_kallsyms && rewriter__add_kallsyms(rewriter);
	struct dso_file files[DSO_MAX_FILES];
	size_t nr;

	/* A vmlinux is hundreds of megabytes, so it goes along only where names need it. */
	if (!dso__needs_files(dso) || (named && !traits->unloadable))
		return true;
	nr = dso__files(dso, files);
	for (size_t i = 0; i < nr; i++)
		bundle__set(&rewriter->bundle, files[i].member, files[i].bytes);
	return nr || named;
}

/* In the order of the offsets, since that of the frames depends on the threads. */
static void rewriter__add_files_of_frames(struct rewriter *rewriter, const struct profile *profile)
{
	VEC(struct keyed) places = { 0 };

	vec__for_each(frame, &profile->table.frames) {
		if (frame->dso != NO_ID)
			vec__push(&places,
				  (struct keyed){ frame->offset - frame->is_return, frame->dso });
	}
	vec__sort(&places, keyed__compare);
	vec__for_each(place, &places) {
		struct dso_file files[DSO_MAX_FILES];
		size_t nr = dso__files_at(profile__dso(profile, place->value), place->key, files);

		for (size_t i = 0; i < nr; i++)
			bundle__set(&rewriter->bundle, files[i].member, files[i].bytes);
	}
	vec__exit(&places);
}

void rewriter__add_files(struct rewriter *rewriter, struct archive_totals *totals)
{
	const struct session *session = rewriter->session;
	__autofree bool *hits = NULL;
	struct profile profile;

	collect_frames(&profile, session);
	hits = profile__find_hits(&profile);
	rewriter__add_files_of_frames(rewriter, &profile);
	profile__exit(&profile);
	*totals = (struct archive_totals){ 0 };
	for (size_t i = 0; i < session->machine.dsos.nr; i++) {
		struct dso *dso = session->machine.dsos.items[i];

		/* A dump with no hits is still what shows that its code was not there. */
		if ((!hits[i] && !dso__traits(dso)->dates_code) || rewriter__add_dso(rewriter, dso))
			continue;
		diag__say(session->locator.diag,
			  dso__traits(dso)->is_presumed ? DIAG_DEBUG : DIAG_WARNING,
			  "%s: not found as it was recorded, so left out", dso->name);
	}
	totals->files = rewriter->bundle.members.nr;
}
