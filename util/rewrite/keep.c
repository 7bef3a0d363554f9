// SPDX-License-Identifier: GPL-2.0-only
#include "rewrite/keep.h"

#include "object/buildid-cache.h"
#include "object/dso/dso-elf.h"
#include "object/dso/dso-jitdump.h"
#include "object/dso/dso-kernel.h"
#include "object/dso/dso-perf-map.h"
#include "object/elf/elf-file.h"
#include "object/running-kernel.h"
#include "profile/profile.h"

bool *session__find_hits(const struct session *session)
{
	bool *hits = xcalloc(session->machine.dsos.nr, sizeof(*hits));
	struct profile profile;

	profile__init(&profile, session,
		      &(struct profile_options){ .stacks = true, .more_frames = true });
	profile__collect(&profile);
	vec__for_each(frame, &profile.table.frames) {
		if (frame->dso != NO_ID)
			hits[frame->dso] = true;
	}
	profile__exit(&profile);
	return hits;
}

/* The id of the file that is there now, if that is the one that was recorded. */
static bool find_build_id(const struct session *session, struct dso *dso, struct build_id *id)
{
	struct dso_file files[DSO_MAX_FILES];
	struct dso *file = dso->kind == DSO_MODULE ? dso_kernel__file(dso) : dso;

	if (dso->kind == DSO_KERNEL)
		return session->machine.same_boot && running_kernel__build_id(NULL, id);
	return file && dso_elf__files(file, files) && elf__read_build_id(files[0].bytes, id) &&
	       id->size;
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
		struct build_id_entry entry = { dso->id.build_id,
						dso->kind == DSO_FILE ? PERF_RECORD_MISC_USER :
									PERF_RECORD_MISC_KERNEL,
						HOST_PID, dso->id.path };

		if ((hits && !hits[i]) ||
		    (dso->kind != DSO_FILE && dso->kind != DSO_KERNEL && dso->kind != DSO_MODULE) ||
		    strpool__find(&listed, entry.path, strlen(entry.path)) != NO_ID)
			continue;
		if (entry.id.size || find_build_id(session, dso, &entry.id)) {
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

static bool rewriter__add_member(struct rewriter *rewriter, const char *name, struct span bytes)
{
	if (bytes.size)
		bundle__set(&rewriter->bundle, name, bytes);
	return bytes.size;
}

static bool rewriter__add_elf(struct rewriter *rewriter, struct dso *dso)
{
	struct dso_file files[DSO_MAX_FILES];
	size_t nr = dso ? dso_elf__files(dso, files) : 0;

	for (size_t i = 0; i < nr; i++)
		rewriter__add_member(rewriter, files[i].member, files[i].bytes);
	return nr;
}

/* Returns false if the dso needs a file that is not there. */
static bool rewriter__add_dso(struct rewriter *rewriter, struct dso *dso)
{
	const struct machine *machine = &rewriter->session->machine;
	const char *member;
	struct span bytes;
	bool listed;

	switch (dso->kind) {
	case DSO_FILE:
		return rewriter__add_elf(rewriter, dso);
	case DSO_KERNEL:
	case DSO_MODULE:
		listed = machine->kernels.items->dso != NO_ID &&
			 rewriter__add_member(
				 rewriter, "kallsyms",
				 dso_kernel__kallsyms(
					 machine->dsos.items[machine->kernels.items->dso]));
		/* A vmlinux is hundreds of megabytes, so it goes along only where names need it. */
		return (listed && dso->kind == DSO_KERNEL) ||
		       rewriter__add_elf(rewriter, dso_kernel__file(dso)) || listed;
	case DSO_JITDUMP:
		return rewriter__add_member(rewriter, dso_jitdump__member(dso),
					    dso_jitdump__dump(dso)->bytes);
	case DSO_PERF_MAP:
		bytes = dso_perf_map__text(dso, &member);
		return rewriter__add_member(rewriter, member, bytes);
	default:
		return true;
	}
}

void rewriter__add_files(struct rewriter *rewriter, struct archive_totals *totals)
{
	const struct session *session = rewriter->session;
	__autofree bool *hits = session__find_hits(session);

	*totals = (struct archive_totals){ 0 };
	for (size_t i = 0; i < session->machine.dsos.nr; i++) {
		struct dso *dso = session->machine.dsos.items[i];

		/* A dump with no hits is still what shows that its code was not there. */
		if ((!hits[i] && dso->kind != DSO_JITDUMP) || rewriter__add_dso(rewriter, dso))
			continue;
		totals->missing++;
		diag__warn(session->locator.diag, "%s: not found as it was recorded, so left out",
			   dso->name);
	}
	totals->files = rewriter->bundle.members.nr;
}
