// SPDX-License-Identifier: GPL-2.0-only
/* One thread's part of the pass over the samples: decode, unwind, map and intern. */
#include "profile/collect/worker.h"

#include "profile/time-merge.h"

/* Samples are glanced at this many at a time, so that their places are fetched side by side. */
#define BATCH_SIZE 32

/* As much of a sample as tells whether one like it is known. */
struct glance {
	const struct evsel *evsel;
	u64 position;
	struct known_pair *pair; /* where it would be remembered; if NULL, the rest is not set */
	struct print callers, whole;
	u64 time, period;
};

struct glance_batch {
	struct glance glances[BATCH_SIZE];
	size_t nr;
};

/* All but the tracepoint's id is taken out of the fields that every tracepoint has. */
static u32 worker__payload(struct worker *worker, struct span raw)
{
	if (raw.size < sizeof(u64))
		return 0;
	worker->payload.len = 0;
	buf__add(&worker->payload, raw.data, raw.size);
	memset(worker->payload.data + sizeof(u16), 0, sizeof(u64) - sizeof(u16));
	return 1 + strpool__intern(&worker->own.payloads, worker->payload.data, raw.size);
}

static u16 worker__parallelism(const struct worker *worker)
{
	const struct walker *walker = &worker->walker;

	return worker->parallelism[walker->when.moment - walker->session->first_moment];
}

static u64 worker__time(const struct worker *worker, const struct sample *sample)
{
	const struct profile_options *options = &worker->own.options;
	u32 space = worker->walker.task->space;

	if (options->by_program && space != NO_ID)
		return worker->walker.session->machine.spaces.items[space].born.time;
	return options->time_quantum ? sample->time - sample->time % options->time_quantum : 0;
}

static u32 worker__new_context(struct worker *worker, const struct sample *sample, u32 evsel,
			       u32 branch)
{
	const struct profile_options *options = &worker->own.options;
	const struct context context = {
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = options->cpus ? sample->cpu : -1,
		.comm = worker->walker.task->comm,
		.evsel = evsel,
		.branch = branch,
		.cut = worker->cut,
		.cgroup = options->cgroups ? sample->cgroup : 0,
		.payload = options->payloads ? worker__payload(worker, sample->raw) : 0,
		.access = worker->access,
		.state = sample->state,
		.parallelism = options->parallelism ? worker__parallelism(worker) : 0,
		.time = worker__time(worker, sample),
	};

	return intern__id(&worker->own.contexts, &context, sizeof(context));
}

static inline u32 worker__context(struct worker *worker, const struct sample *sample, u32 evsel,
				  u32 branch)
{
	struct task_state *task = worker->walker.task;
	s32 cpu = worker->own.options.cpus ? sample->cpu : -1;
	u32 key = worker->cut << 28 ^ evsel << 16 ^ (u16)cpu;

	if (task->context == NO_ID || task->context_key != key ||
	    unlikely(worker->by_sample || cpu > UINT16_MAX - 1 || evsel >> 12)) {
		task->context = worker__new_context(worker, sample, evsel, branch);
		task->context_key = key;
	}
	return task->context;
}

/* Successive samples mostly have their outer frames in common, and so the ids of those stacks. */
static u32 worker__walk(struct worker *worker, const struct evsel *evsel,
			const struct sample *sample)
{
	struct walker *walker = &worker->walker;
	const struct step *outermost;
	struct walked *last = worker->last_walk;
	size_t same = 0, most;
	u32 id;

	walker__walk(walker, evsel, sample);
	if (worker->own.options.frames_only || !walker->depth)
		return NO_ID;
	outermost = &walker->steps[walker->depth - 1];
	most = min(walker->depth, worker->last_depth);
	while (same < most && last[same].frame == (outermost - same)->frame)
		same++;
	id = same ? last[same - 1].stack : NO_ID;
	for (size_t i = same; i < walker->depth; i++) {
		const struct stack stack = { id, (outermost - i)->frame };

		id = intern__child(&worker->own.stacks, id, &stack, sizeof(stack));
		last[i] = (struct walked){ stack.frame, id };
	}
	if (same < walker->depth)
		worker->last_depth = walker->depth;
	return id;
}

/* Most chains differ from an earlier one only in where the sample was taken, which is @frame. */
static inline u32 worker__stack(struct worker *worker, const struct glance *glance,
				const struct sample *sample, u8 cpumode, u32 frame)
{
	struct walker *walker = &worker->walker;
	struct known_callers *known;
	struct print print;
	struct stack stack;
	u32 id;

	if (!worker->knows_chains || sample->user_regs.values || sample->branches.nr ||
	    !chain__starts_at(sample->callchain, sample->swap, cpumode, sample->ip))
		return worker__walk(worker, glance->evsel, sample);
	print = print__add(glance->pair ? glance->callers : print__of_callers(sample->callchain),
			   walker->task->space);
	known = known__callers(&worker->known, print);
	if (known->is_used && print__equals(known->print, print) &&
	    validity__holds(&known->valid, walker->when)) {
		stack = (struct stack){ known->stack, frame };
		walker->end = known->end;
		walker->valid = known->valid;
		if (worker->own.options.frames_only)
			return NO_ID;
		return intern__id(&worker->own.stacks, &stack, sizeof(stack));
	}
	id = worker__walk(worker, glance->evsel, sample);
	if (walker->depth && walker->steps->frame == frame)
		*known = (struct known_callers){ print, walker->valid,
						 id == NO_ID ? NO_ID :
							       worker->own.stacks.items[id].caller,
						 walker->end, true };
	return id;
}

static void worker__count_cut(struct worker *worker, u32 stack)
{
	struct cut cut = { .frame = NO_ID,
			   .space = worker->walker.task->space,
			   .end = worker->walker.end };
	size_t depth = 0;

	for (; stack != NO_ID; stack = worker->own.stacks.items[stack].caller, depth++)
		cut.frame = worker->own.stacks.items[stack].frame;
	cut.is_deep = depth >= PERF_MAX_STACK_DEPTH;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a key that is found has an item */
	intern__item(&worker->own.cuts, &cut, CUT_KEY_SIZE)->count++;
}

/* Returns the row, or NO_ID if the profile has none or the sample is spread over time. */
static inline u32 worker__add(struct worker *worker, const struct row *key,
			      const struct sample *sample, u64 position, u64 period)
{
	struct row *row;

	if (worker->own.options.frames_only)
		return NO_ID;
	if (worker->next_sample) {
		*worker->next_sample++ =
			(struct profile_sample){ sample->time, position,	  sample->ip,
						 period,       key->context,	  key->frame,
						 key->stack,   worker->walker.end };
		return NO_ID;
	}
	if (worker->slicer && unlikely(sample->state)) {
		slicer__spread(worker->slicer, key, sample->time, period);
		return NO_ID;
	}
	if (worker->slicer)
		return slicer__add(worker->slicer, key, sample->time, period);
	row = intern__item(&worker->own.rows, key, ROW_KEY_SIZE);
	row->period += period;
	row->count++;
	return row - worker->own.rows.items;
}

static void worker__add_branches(struct worker *worker, const struct evsel *evsel,
				 const struct sample *sample, bool as_rows)
{
	for (size_t i = 0; i < sample->branches.nr; i++) {
		struct branch branch = sample__branch(sample, i);
		struct row key = { .frame = walker__any_frame(&worker->walker, branch.from),
				   .stack = NO_ID };

		key.target = walker__any_frame(&worker->walker, branch.to);
		if (!as_rows)
			continue;
		key.context = worker__context(
			worker, sample, evsel->index,
			branch.cycles | (branch.mispredicted ? BRANCH_MISPREDICTED : 0) |
				(branch.predicted ? BRANCH_PREDICTED : 0));
		worker__add(worker, &key, sample, 0, 1);
	}
}

static void worker__add_reads(struct worker *worker, struct row *key, const struct evsel *evsel,
			      const struct sample *sample, u64 position)
{
	struct moved_counters counters =
		moved_counters__of(worker->walker.session, evsel, sample, position);
	u32 member;
	u64 delta;

	while (moved_counters__next(&counters, &member, &delta)) {
		key->context = worker__context(worker, sample, member, 0);
		worker__add(worker, key, sample, position, delta);
	}
}

static void worker__take_access(struct worker *worker, struct sample *sample, u8 cpumode)
{
	struct access access;

	access__init(&access, &worker->walker, sample, cpumode, worker->own.options.access_fields);
	worker->access = 1 + intern__id(&worker->own.accesses, &access, sizeof(access));
	if (worker->own.options.weighted)
		sample->period = sample->weight ?: 1;
}

/* Returns false if the sample has given all that it has to give. */
static bool worker__take_details(struct worker *worker, const struct glance *glance,
				 struct sample *sample, u8 cpumode)
{
	const struct profile_options *options = &worker->own.options;
	const struct evsel *evsel = glance->evsel;

	/* A stretch ends at its sample's time. A listing keeps the recorded one. */
	if (evsel->counts_waits && !options->iterated)
		sample->time = sample_waits__end(
			waits__of_sample(&worker->walker.session->waits, glance->position));
	if (options->access_fields)
		worker__take_access(worker, sample, cpumode);
	if (options->branches || options->more_frames)
		worker__add_branches(worker, evsel, sample, options->branches);
	if (options->branches)
		return false;
	if (options->more_frames && evsel__has(evsel, PERF_SAMPLE_ADDR))
		walker__any_frame(&worker->walker, sample->addr);
	return true;
}

/* Where rows are all that is kept, known samples are counted in their place until they leave it. */
static void worker__settle(struct worker *worker, struct known_sample known)
{
	if (!known.count || worker->slicer || known.row == NO_ID)
		return;
	worker->own.rows.items[known.row].period += known.period;
	worker->own.rows.items[known.row].count += known.count;
}

static void worker__take(struct worker *worker, const struct glance *glance, struct sample *sample,
			 u8 cpumode)
{
	const struct profile_options *options = &worker->own.options;
	struct row key = { .stack = NO_ID, .target = NO_ID };
	const struct evsel *evsel = glance->evsel;
	struct walker *walker = &worker->walker;
	const struct resolved *place;
	struct validity valid;
	u32 row;

	walker__begin(walker, sample, glance->position);
	if (unlikely(worker->detailed) && !worker__take_details(worker, glance, sample, cpumode))
		return;
	place = walker__place(walker, cpumode, sample->ip);
	key.frame = place->frame;
	valid = place->valid;
	walker->end = UNWIND_NOT_TRIED;
	if (options->stacks) {
		key.stack = worker__stack(worker, glance, sample, cpumode, key.frame);
		validity__narrow(&valid, &walker->valid);
		worker->own.unwind_ends[walker->end]++;
		worker->own.unwind_weights[walker->end] += evsel__weigh(evsel, sample->period, 1);
		if (unlikely(unwind_end__name(walker->end)))
			worker__count_cut(worker, key.stack);
		if (options->by_cut)
			worker->cut = walker__cut(walker, evsel, sample);
	}
	if (unlikely(sample->read.size)) {
		worker__add_reads(worker, &key, evsel, sample, glance->position);
		return;
	}
	key.context = worker__context(worker, sample, evsel->index, 0);
	row = worker__add(worker, &key, sample, glance->position, sample->period);
	/* A cut is counted by its process, which a known sample does not look up. */
	if (!glance->pair || unwind_end__name(walker->end))
		return;
	validity__narrow(&valid, &walker->task->valid);
	worker__settle(worker, known__add(&worker->known, glance->whole,
					  &(struct known_terms){ valid, walker->end }, row));
}

static inline void worker__count(struct worker *worker, u64 time)
{
	worker->own.nr_samples++;
	worker->first_key =
		min(worker->first_key, recording__order_key(&worker->own.session->recording, time));
}

static void worker__take_new(struct worker *worker, const struct glance *glance)
{
	struct record record = recording__record(&worker->own.session->recording, glance->position);
	struct sample sample;

	if (unlikely(!glance->evsel || sample__decode(glance->evsel, &record, &sample))) {
		worker->own.nr_malformed++;
	} else if (gate__admits(worker->gate, glance->evsel, &sample, glance->position)) {
		worker__count(worker, sample.time);
		worker__take(worker, glance, &sample, record__cpumode(&record));
	}
}

/* Returns false if no sample like it is known. */
static inline bool worker__take_known(struct worker *worker, const struct glance *glance)
{
	struct known_sample *known = known_pair__find(glance->pair, glance->whole);
	struct walker *walker = &worker->walker;
	const struct known_terms *terms;
	const struct row *row;

	if (!known || known->count == UINT32_MAX)
		return false;
	terms = &worker->known.terms.items[known->terms - 1];
	walker->when =
		session__when(walker->session, glance->time, glance->position, walker->when.moment);
	if (!validity__holds(&terms->valid, walker->when))
		return false;
	worker__count(worker, glance->time);
	known->period += glance->period;
	known->count++;
	if (worker->own.options.stacks) {
		worker->own.unwind_ends[terms->end]++;
		worker->own.unwind_weights[terms->end] += CPU_SAMPLE_WEIGHT;
	}
	if (worker->slicer) {
		row = &worker->own.rows.items[known->row];
		slicer__add(worker->slicer,
			    &(struct row){ row->context, row->frame, row->stack, NO_ID, 0, 0 },
			    glance->time, glance->period);
	}
	return true;
}

/* The offsets have a size of 0 if the event's samples are never known. */
static void worker__learn_layout(struct worker *worker, const struct evsel *evsel)
{
	u64 needed = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		     (worker->own.options.stacks ? PERF_SAMPLE_CALLCHAIN : 0);

	worker->last_evsel = evsel;
	worker->offsets = worker->knows_samples && evsel && evsel__has(evsel, needed) &&
					  !evsel__is_wall(evsel) ?
				  evsel__sample_offsets(evsel) :
				  (struct sample_offsets){ 0 };
}

/* Returns where a sample like this one would be remembered, or NULL if none is. */
static inline struct known_pair *worker__glance(struct worker *worker, const struct record *record,
						struct glance *glance)
{
	const struct sample_offsets *at = &worker->offsets;
	const u8 *data = record->data;
	struct print print = { 0 };
	struct words chain;
	u64 ip, cpu;

	if (unlikely(glance->evsel != worker->last_evsel))
		worker__learn_layout(worker, glance->evsel);
	if (!at->size || record->size < at->size)
		return NULL;
	ip = load_u64(data + at->ip, false);
	chain = (struct words){ data + at->size,
				at->callchain ? load_u64(data + at->callchain, false) : 0 };
	if (chain.nr > (record->size - at->size) / sizeof(u64))
		return NULL;
	if (worker->own.options.stacks) {
		if (!chain__starts_at(chain, false, record__cpumode(record), ip))
			return NULL;
		print = glance->callers = print__of_callers(chain);
	}
	glance->time = at->time ? load_u64(data + at->time, false) : 0;
	glance->period =
		at->period ? load_u64(data + at->period, false) : glance->evsel->attr.sample_period;
	cpu = at->cpu && worker->own.options.cpus ? load_u32(data + at->cpu, false) : 0;
	print = print__add(print__add(print, ip), load_u64(data + at->tid, false));
	glance->whole = print__add(
		print, id_pair(cpu, glance->evsel->index << 8 | record__cpumode(record)));
	return known__pair(&worker->known, glance->whole);
}

/* Glances at the samples from @position on, as many as fit, and returns where it stopped. */
static u64 worker__fill_batch(struct worker *worker, u64 position, u64 end,
			      struct glance_batch *batch)
{
	const struct recording *recording = &worker->own.session->recording;
	struct glance *next = batch->glances;
	struct record record;

	for (; next < batch->glances + BATCH_SIZE && position < end;
	     position += record__extent(&record)) {
		record = recording__record(recording, position);
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		record__prefetch_following(&record);
		/* A stack dump says at its end how much of it is used. */
		prefetch(record.data + record.size - sizeof(u64));
		next->evsel = recording__evsel(recording, &record);
		next->position = position;
		next->pair = worker__glance(worker, &record, next);
		next++;
	}
	batch->nr = next - batch->glances;
	/* In a loop this tight, the processor looks up several pages at once. */
	for (size_t i = 0; i < batch->nr; i++) {
		if (batch->glances[i].pair)
			prefetch(batch->glances[i].pair);
	}
	return position;
}

static void worker__take_batch(struct worker *worker, const struct glance_batch *batch)
{
	for (const struct glance *glance = batch->glances; glance < batch->glances + batch->nr;
	     glance++) {
		if (!glance->pair || !worker__take_known(worker, glance))
			worker__take_new(worker, glance);
	}
}

/* One batch is taken while the places of the next are on their way from memory. */
u64 worker__take_chunk(struct worker *worker, const struct chunk *chunk)
{
	u64 position = chunk->nr_samples ? chunk->start : chunk->end;
	struct glance_batch batches[2];

	worker->first_key = NO_ORDER_KEY;
	batches[1].nr = 0;
	for (int next = 0; position < chunk->end || batches[!next].nr; next = !next) {
		position = worker__fill_batch(worker, position, chunk->end, &batches[next]);
		worker__take_batch(worker, &batches[!next]);
	}
	return worker->first_key;
}

struct worker *worker__new(const struct profile *profile, const struct gate *gate,
			   const u16 *parallelism)
{
	const struct profile_options *options = &profile->options;
	const struct session *session = profile->session;
	struct worker *worker = xcalloc(1, sizeof(*worker));

	profile__init(&worker->own, session, options);
	worker->gate = gate;
	worker->parallelism = parallelism;
	worker->by_sample = options->branches || options->payloads || options->cgroups ||
			    options->time_quantum || options->access_fields ||
			    options->parallelism || recording__has_wall(&session->recording);
	worker->detailed = options->branches || options->more_frames || options->access_fields ||
			   session->waits.shares.nr;
	worker->knows_chains = !session->deferred.nr && session->machine.kernels.nr == 1;
	worker->knows_samples = (worker->knows_chains || !options->stacks) && !worker->by_sample &&
				!worker->detailed && !options->samples && gate->admits_all &&
				!session->recording.swap;
	known__init(&worker->known, &session->recording);
	if (options->nr_slices)
		worker->slicer = slicer__new(&worker->own);
	walker__init(&worker->walker, session, &worker->own.table, options->unwinder,
		     profile_options__depth(options));
	worker->last_walk =
		xreallocarray(NULL, worker->walker.max_depth, sizeof(*worker->last_walk));
	return worker;
}

void worker__finish(struct worker *worker)
{
	for (size_t i = 0; i < known__nr_pairs(&worker->known); i++) {
		worker__settle(worker, worker->known.pairs[i].places[0]);
		worker__settle(worker, worker->known.pairs[i].places[1]);
	}
	if (worker->slicer)
		slicer__finish(worker->slicer, &worker->slices);
	walker__exit(&worker->walker);
	known__exit(&worker->known);
	buf__exit(&worker->payload);
	free(worker->last_walk);
}

void worker__delete(struct worker *worker)
{
	profile__exit(&worker->own);
	free(worker);
}
