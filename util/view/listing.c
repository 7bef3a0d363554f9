// SPDX-License-Identifier: GPL-2.0-only
/* The lines of one listing: instructions, what they point to, their source and their patches. */
#include "object/demangle.h"
#include "view/annotation.h"

#define MAX_FUNCTION_SIZE (16 << 20)
#define USUAL_BYTES	  8 /* the width of the column of --asm-raw */

struct lister {
	struct listing *listing;
	struct annotator *annotator;
	const struct machine *machine;
	struct arena *arena;
	u32 dso;
	u8 *code;
	size_t size;
	VEC(struct keyed) hits; /* an index in the caller's, by offset in the code */
	u32_vec starts;		/* the offsets at which samples were taken, in order */

	/* Where other code is sought: as it was when this was made, and then when it was last
	 * there. */
	u32 space;
	struct when made, last;

	const char *file, *printable_file; /* of the last instruction */
	u32 line;
	size_t source_line; /* the index of the last, if there is a file */
	const char *missing_file;
	bool has_source;
	struct u64map line_by_offset;
	struct buf text;
};

static const char *lister__keep(struct lister *lister)
{
	const char *text = arena__strdup(lister->arena, buf__str(&lister->text));

	lister->text.len = 0;
	return text;
}

static const char *lister__printable(struct lister *lister, const char *text)
{
	buf__add_printable(&lister->text, text, strlen(text));
	return lister__keep(lister);
}

static void lister__find_space(struct lister *lister)
{
	const struct machine *machine = lister->machine;
	const struct listing *listing = lister->listing;
	const struct dso_traits *traits = dso__traits(listing->dso);
	struct code_origins *origins = &lister->annotator->origins;
	struct place place;

	lister->made = lister->last = machine->now;
	lister->last.time = max(machine->now.time, machine->recording->last_time);
	lister->space = traits->mapped_from_file ? NO_ID : HOST_KERNEL_SPACE;
	if (traits->dates_code) {
		code_origins__find_jit(origins, lister->dso, listing->start, &lister->space,
				       &lister->made.time);
	} else if (traits->unloadable) {
		code_origins__find_loaded(origins, lister->dso, &lister->made.moment);
		machine__locate(machine, HOST_KERNEL_SPACE, listing->address, lister->made, &place);
		lister->last.moment = min(place.valid.last_moment, machine->now.moment);
	}
}

static bool lister__find_target(struct lister *lister, u64 address, struct place *place,
				struct symbol *symbol)
{
	const struct listing *listing = lister->listing;
	u64 bias = listing->start - listing->address;

	*place = (struct place){ .dso = lister->dso, .offset = address + bias };
	/* A file's data does not lie at the same distance from its code as in memory. */
	if (dso__traits(listing->dso)->mapped_from_file) {
		if (!dso__find_referent(listing->dso, listing->start, &address, symbol))
			return false;
		place->offset = address + bias;
		symbol->start += bias;
		return true;
	}
	if (lister->space != NO_ID && address - listing->address >= lister->size) {
		machine__locate(lister->machine, lister->space, address, lister->made, place);
		if (place->dso == NO_ID)
			machine__locate(lister->machine, lister->space, address, lister->last,
					place);
	}
	return place->dso != NO_ID &&
	       dso__find_symbol(profile__dso(lister->annotator->profile, place->dso), place->offset,
				symbol);
}

static void lister__name_target(struct lister *lister, u64 address, struct listing_line *line)
{
	const struct profile *profile = lister->annotator->profile;
	struct symbol symbol;
	struct place place;

	if (!lister__find_target(lister, address, &place, &symbol))
		return;
	if (!profile->options.mangled)
		symbol.name = demangle(symbol.name, false, lister->arena);
	buf__add_printable(&lister->text, symbol.name, strlen(symbol.name));
	if (place.offset != symbol.start)
		buf__printf(&lister->text, "+0x%" PRIx64, place.offset - symbol.start);
	line->target_name = lister__keep(lister);
}

/* Decodes the instruction at @offset from the bytes before @end. */
static struct listing_line lister__decode(struct lister *lister, u32 offset, size_t end, u32 *size)
{
	struct listing_line line = { .kind = LINE_INSTRUCTION,
				     .address = lister->listing->address + offset,
				     .offset = offset,
				     .target_line = NO_ID };
	struct instruction instruction;
	u64 target;

	disassembler__decode(lister->annotator->disassembler,
			     (struct span){ lister->code + offset, end - offset }, line.address,
			     &instruction);
	*size = instruction.size;
	line.instruction = instruction.kind;
	if (lister->annotator->options.raw_bytes) {
		for (u32 i = 0; i < instruction.size; i++)
			buf__printf(&lister->text, "%02x ", lister->code[offset + i]);
		buf__fill(&lister->text, ' ',
			  3 * (USUAL_BYTES - min(instruction.size, USUAL_BYTES)));
	}
	buf__field(&lister->text, instruction.mnemonic, *instruction.operands ? -7 : 0);
	if (*instruction.operands)
		buf__putc(&lister->text, ' ');
	buf__puts(&lister->text, instruction.operands);
	line.text = lister__keep(lister);

	target = instruction.target ?: instruction.reference;
	/* It holds an offset until all the lines are there. */
	if (instruction.kind == INSTRUCTION_JUMP && instruction.target &&
	    target - lister->listing->address < lister->size)
		line.target_line = target - lister->listing->address;
	/* What points just past itself awaits a relocation, as in a module's file. */
	else if (target && target != line.address + instruction.size)
		lister__name_target(lister, target, &line);
	return line;
}

/* Gives @line its file and number, and puts the source before it where that changes. */
static void lister__find_source(struct lister *lister, struct listing_line *line)
{
	struct listing *listing = lister->listing;
	struct source_line found = { 0 };
	struct span text = { (const u8 *)"", 0 };
	const char *kept;
	bool same_file;

	if (!dso__find_lines(listing->dso, listing->start + line->offset, &found, 1) ||
	    !found.file || !*found.file || !found.line)
		return;
	same_file = lister->file && !strcmp(found.file, lister->file);
	if (!same_file)
		lister->printable_file = lister__printable(lister, found.file);
	line->file = lister->printable_file;
	line->line = found.line;
	if (same_file && found.line == lister->line)
		return;
	lister->file = found.file;
	lister->line = found.line;
	if (!lister->annotator->options.source)
		return;

	kept = dso__find_source_text(listing->dso, listing->start + line->offset);
	if (kept && *kept)
		text = (struct span){ (const u8 *)kept, strlen(kept) };
	else if (!source_cache__line(&lister->annotator->sources, listing->dso, found.file,
				     found.line, &text))
		lister->missing_file = lister->missing_file ?: line->file;
	lister->has_source = true;
	lister->source_line = listing->lines.nr;
	vec__push(&listing->lines,
		  (struct listing_line){ .kind = LINE_SOURCE,
					 .text = source_text__printable(text, lister->arena),
					 .file = line->file,
					 .line = line->line,
					 .target_line = NO_ID });
}

static const char *lister__form(struct lister *lister, u32 offset)
{
	u32 size;
	struct listing_line line = lister__decode(lister, offset, lister->size, &size);

	return line.target_name ?
		       arena__printf(lister->arena, "%s <%s>", line.text, line.target_name) :
		       line.text;
}

/* Plays the pokes within one instruction, adds a line for each distinct change, and undoes them. */
static void lister__add_patches(struct lister *lister, const u32_vec *pokes, u32 offset, u32 size)
{
	struct listing *listing = lister->listing;
	size_t first = listing->lines.nr,
	       reach = min(lister->size - offset, 2 * MAX_INSTRUCTION_SIZE);
	u8 original[2 * MAX_INSTRUCTION_SIZE];

	memcpy(original, lister->code + offset, reach);
	vec__for_each(index, pokes) {
		const struct text_poke *poke = &lister->annotator->pokes.all.items[*index];
		u64 within = poke->offset - listing->start - offset;
		const char *before, *text;
		size_t known = first;

		if (within >= size)
			continue;
		before = lister__form(lister, offset);
		memcpy(lister->code + offset + within, poke->new_bytes.data,
		       min(poke->new_bytes.size, reach - within));
		text = arena__printf(lister->arena, "%s  ->  %s", before,
				     lister__form(lister, offset));
		while (known < listing->lines.nr && strcmp(listing->lines.items[known].text, text))
			known++;
		if (known == listing->lines.nr)
			vec__push(&listing->lines,
				  (struct listing_line){ .kind = LINE_PATCH,
							 .text = text,
							 .address = listing->address + offset,
							 .offset = offset,
							 .target_line = NO_ID });
	}
	memcpy(lister->code + offset, original, reach);
}

/* Whether a hit is near enough to @offset for the instruction there to be listed. */
static bool lister__reaches(const struct lister *lister, u32 offset, size_t next_hit)
{
	const struct keyed *hits = lister->hits.items;
	u32 reach = lister->annotator->options.reach;

	return !reach || (next_hit && offset - hits[next_hit - 1].key <= reach) ||
	       (next_hit < lister->hits.nr && hits[next_hit].key - offset <= reach);
}

static void lister__add_lines(struct lister *lister, const struct annotation_hit *hits)
{
	struct listing *listing = lister->listing;
	size_t next = 0, next_start = 0;
	bool follows_gap = false;
	u32_vec pokes = { 0 };

	vec__for_each(poke, &lister->annotator->pokes.all) {
		if (poke->dso == lister->dso && poke->offset - listing->start < lister->size &&
		    poke->old_bytes.size && poke->new_bytes.size)
			vec__push(&pokes, poke - lister->annotator->pokes.all.items);
	}
	for (u32 offset = 0, size; offset < lister->size; offset += size) {
		struct listing_line line;
		size_t end;

		/* A sample shows where an instruction starts, whatever data lies before it. */
		while (next_start < lister->starts.nr && lister->starts.items[next_start] <= offset)
			next_start++;
		end = next_start < lister->starts.nr ? lister->starts.items[next_start] :
						       lister->size;
		if (!lister__reaches(lister, offset, next)) {
			size = disassembler__measure(
				lister->annotator->disassembler,
				(struct span){ lister->code + offset, end - offset });
			follows_gap = true;
			lister->line = 0; /* so that the source is named again */
			continue;
		}
		line = lister__decode(lister, offset, end, &size);
		line.follows_gap = follows_gap;
		follows_gap = false;
		for (; next < lister->hits.nr && lister->hits.items[next].key < offset + size;
		     next++)
			weight__add(&line.weight, hits[lister->hits.items[next].value].weight);
		lister__find_source(lister, &line);
		if (lister->has_source)
			weight__add(&listing->lines.items[lister->source_line].weight, line.weight);
		*u64map__slot(&lister->line_by_offset, offset) = listing->lines.nr;
		vec__push(&listing->lines, line);
		if (pokes.nr)
			lister__add_patches(lister, &pokes, offset, size);
	}
	vec__exit(&pokes);
	vec__for_each(line, &listing->lines) {
		if (line->target_line != NO_ID)
			line->target_line = u64map__get(&lister->line_by_offset, line->target_line);
		if (line->target_line != NO_ID)
			listing->lines.items[line->target_line].is_jump_target = true;
	}
}

/* A return address is charged to its call, which has the byte before it. */
static void lister__place_hits(struct lister *lister, const struct annotation_hit *hits,
			       size_t nr_hits)
{
	for (size_t i = 0; i < nr_hits; i++) {
		const struct frame *frame =
			profile__frame(lister->annotator->profile, hits[i].frame);
		u64 offset = frame->offset - lister->listing->start;

		/* The start of a signal's trampoline is returned to, and follows no call. */
		offset -= offset && frame->is_return;
		if (offset < lister->size)
			vec__push(&lister->hits, (struct keyed){ offset, i });
	}
	keyed__sort(lister->hits.items, lister->hits.nr);
	vec__for_each(hit, &lister->hits) {
		if (!hits[hit->value].is_at_call)
			vec__push(&lister->starts, hit->key);
	}
}

void listing__fill(struct listing *listing, struct annotator *annotator,
		   const struct annotation_hit *hits, size_t nr_hits, struct arena *arena)
{
	const struct profile *profile = annotator->profile;
	size_t size = min(listing->end - listing->start, MAX_FUNCTION_SIZE);
	__autofree u8 *code = xmalloc(size + 1);
	struct lister lister = { .listing = listing,
				 .annotator = annotator,
				 .machine = &profile->session->machine,
				 .arena = arena,
				 .dso = profile__function(profile, hits->site)->dso,
				 .code = code };
	ssize_t got = listing->dso ? dso__read(listing->dso, listing->start, code, size) : 0;

	if (got <= 0) {
		listing->note = dso__explain_no_code(listing->dso, listing->start);
		return;
	}
	lister.size = got;
	listing->address = dso__address(listing->dso, listing->start);
	lister__place_hits(&lister, hits, nr_hits);
	lister__find_space(&lister);
	disassembler__choose(annotator->disassembler, dso__machine(listing->dso));
	lister__add_lines(&lister, hits);

	if (lister.size < listing->end - listing->start)
		listing->note =
			arena__printf(arena, "only its first %zu bytes are shown", lister.size);
	else if (lister.missing_file)
		listing->note = source_prefix__say_missing(&annotator->options.prefix,
							   lister.missing_file, arena);
	else if (!lister.has_source && annotator->options.source)
		listing->note = arena__printf(arena, "no source: %s has no line information for it",
					      listing->dso->short_name);
	vec__exit(&lister.hits);
	vec__exit(&lister.starts);
	u64map__exit(&lister.line_by_offset);
	buf__exit(&lister.text);
}
