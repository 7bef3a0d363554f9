// SPDX-License-Identifier: GPL-2.0-only
#include "output/notes.h"

#include "output/advice/advisor.h"

static int note__compare(const void *left, const void *right)
{
	const struct note *a = left, *b = right;

	return (a->share < b->share) - (a->share > b->share) ?: strcmp(a->cause, b->cause);
}

void notes__collect(const struct profile *profile, struct notes *notes)
{
	struct advisor advisor;

	*notes = (struct notes){ 0 };
	advisor__init(&advisor, profile, notes);
	advisor__note_names(&advisor);
	advisor__note_unread(&advisor);
	advisor__note_gaps(&advisor);
	advisor__note_cuts(&advisor);
	advisor__exit(&advisor);
	vec__sort(&notes->list, note__compare);
}

void notes__exit(struct notes *notes)
{
	vec__exit(&notes->list);
	arena__exit(&notes->arena);
}

bool note__is_shown(const struct note *note, const struct profile *profile)
{
	const struct diag *diag = profile->session->recording.options.diag;

	return note__matters(note) || (diag && diag->verbose > 0);
}

void note__print(const struct note *note, struct buf *out)
{
	buf__printf(out, "%s %s; %s.", note->extent, note->problem, note->remedy);
}

size_t notes__print(const struct profile *profile, const char *prefix, struct buf *out)
{
	struct notes notes;
	size_t nr_hidden = 0;

	notes__collect(profile, &notes);
	vec__for_each(note, &notes.list) {
		if (!note__is_shown(note, profile)) {
			nr_hidden++;
			continue;
		}
		buf__puts(out, prefix);
		note__print(note, out);
		buf__putc(out, '\n');
	}
	notes__exit(&notes);
	return nr_hidden;
}
