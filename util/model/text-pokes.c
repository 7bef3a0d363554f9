// SPDX-License-Identifier: GPL-2.0-only
#include "model/text-pokes.h"

static void text_pokes__write(const struct text_pokes *pokes, const struct text_poke *poke,
			      struct span bytes)
{
	if (bytes.size)
		dso__write(pokes->machine->dsos.items[poke->dso], poke->offset, bytes.data,
			   bytes.size);
}

void text_pokes__init(struct text_pokes *pokes, const struct machine *machine, u32 first_moment)
{
	const struct recording *recording = machine->recording;

	*pokes = (struct text_pokes){ .machine = machine };
	for (size_t i = 0; recording->counts[PERF_RECORD_TEXT_POKE] && i < recording->sideband.nr;
	     i++) {
		struct record record =
			recording__record(recording, recording->sideband.items[i].value);
		struct when when = { first_moment + i + 1, recording->sideband.items[i].key };
		struct text_poke_record poke;
		struct place place;

		if (record.type != PERF_RECORD_TEXT_POKE ||
		    text_poke_record__decode(&record, &poke))
			continue;
		machine__locate(machine, HOST_KERNEL_SPACE, poke.addr, when, &place);
		if (place.dso != NO_ID)
			vec__push(&pokes->all,
				  (struct text_poke){ when.moment, place.dso, place.offset,
						      poke.old_bytes, poke.new_bytes });
	}
	for (size_t i = pokes->all.nr; i--;) {
		const struct text_poke *poke = &pokes->all.items[i];

		/* Code that came from nothing has no earlier form to show. */
		text_pokes__write(pokes, poke,
				  poke->old_bytes.size ? poke->old_bytes : poke->new_bytes);
	}
}

void text_pokes__exit(struct text_pokes *pokes)
{
	vec__exit(&pokes->all);
}

void text_pokes__advance(struct text_pokes *pokes, u32 moment)
{
	for (; pokes->applied < pokes->all.nr; pokes->applied++) {
		const struct text_poke *poke = &pokes->all.items[pokes->applied];

		if (poke->moment > moment)
			break;
		text_pokes__write(pokes, poke, poke->new_bytes);
	}
}
