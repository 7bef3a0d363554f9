// SPDX-License-Identifier: GPL-2.0-only
/* The parallel pass over the samples: decode, unwind, map and intern, a chunk at a time. */
#include "profile/admit.h"
#include "profile/parallelism.h"
#include "profile/time-merge.h"

#define NR_KNOWN_CALLERS 4096
#define OPEN_SUM_BITS	 14
#define ROW_KEY_SIZE	 offsetof(struct row, period)
#define CUT_KEY_SIZE	 offsetof(struct cut, count)

/* Where one chunk's samples went. */
struct chunk_result {
	size_t first, nr;
	unsigned int worker;
};

/* The callers in a chain that was seen before, known by a hash of its 128 bits. */
struct known_callers {
	u64 hash[2];
	struct validity valid;
	u32 stack;
	u8 end;
};

/* Samples of one row and slice, which are counted here until another needs the place. */
struct open_sum {
	u32 context, frame, stack, row;
	u16 slice, count;
	u64 period;
};

/* A worker has tables of its own, which are merged at the end. */
struct worker {
	struct walker walker;
	struct profile own;
	struct profile_sample *next_sample;
	struct known_callers *known; /* NULL where a chain's words do not settle its stack */
	struct slice_log slices;
	struct open_sum *open_sums; /* NULL unless there are slices */
	const u16 *parallelism;	    /* the collector's */
	struct buf payload;
	u32 cut;	/* of the sample in hand, as a context has it */
	u32 access;	/* likewise */
	bool detailed;	/* some option needs more of a sample than its place and stack */
	bool by_sample; /* one thread's samples may each have another context */
	u32 *frame_ids, *context_ids, *stack_ids; /* the merged id of each of its own */
};

struct collector {
	struct profile *profile;
	struct worker *workers[MAX_WORKERS];
	struct chunk_result *results;
	struct gate gate;
	u16 *parallelism; /* NULL unless it is asked for */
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

static u32 worker__walk(struct worker *worker, const struct evsel *evsel,
			const struct sample *sample)
{
	struct walker *walker = &worker->walker;
	u32 id = NO_ID;

	walker__walk(walker, evsel, sample);
	if (worker->own.options.frames_only)
		return NO_ID;
	for (size_t i = walker->depth; i--;) {
		const struct stack stack = { id, walker->steps[i].frame };

		id = intern__id(&worker->own.stacks, &stack, sizeof(stack));
	}
	return id;
}

/* Most chains differ from an earlier one only in where the sample was taken, which is @frame. */
static inline u32 worker__stack(struct worker *worker, const struct evsel *evsel,
				const struct sample *sample, u32 frame)
{
	struct walker *walker = &worker->walker;
	struct words chain = sample->callchain;
	u64 hash[2] = { walker->task->space, chain.nr };
	struct known_callers *known;
	struct stack stack;
	u32 id;

	if (!worker->known || chain.nr < 3 || sample->user_regs.values || sample->branches.nr ||
	    words__get(chain, 1, sample->swap) != sample->ip ||
	    words__get(chain, 0, sample->swap) !=
		    (worker->own.table.frames.items[frame].cpumode == PERF_RECORD_MISC_USER ?
			     PERF_CONTEXT_USER :
			     PERF_CONTEXT_KERNEL))
		return worker__walk(worker, evsel, sample);
	for (size_t i = 0; i < chain.nr; i += i ? 1 : 2) {
		u64 word = words__get(chain, i, false);

		hash[0] = (hash[0] ^ hash[0] >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash[1] = ((hash[1] << 23 | hash[1] >> 41) + word) * UINT64_C(0xd6e8feb86659fd93);
	}
	known = &worker->known[(hash[0] >> 40) % NR_KNOWN_CALLERS];
	if (known->hash[0] == hash[0] && known->hash[1] == hash[1] &&
	    validity__holds(&known->valid, walker->when)) {
		stack = (struct stack){ known->stack, frame };
		walker->end = known->end;
		if (worker->own.options.frames_only)
			return NO_ID;
		return intern__id(&worker->own.stacks, &stack, sizeof(stack));
	}
	id = worker__walk(worker, evsel, sample);
	if (walker->depth && walker->steps->frame == frame)
		*known = (struct known_callers){ { hash[0], hash[1] },
						 walker->valid,
						 id == NO_ID ? NO_ID :
							       worker->own.stacks.items[id].caller,
						 walker->end };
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

static void worker__close_sum(struct worker *worker, const struct open_sum *sum)
{
	struct row *row;

	if (!sum->count && !sum->period)
		return;
	row = &worker->own.rows.items[sum->row];
	row->period += sum->period;
	row->count += sum->count;
	slice_log__add(&worker->slices, sum->slice,
		       (struct slice_sum){ sum->row, sum->period, sum->count });
}

/* Returns the row. */
static inline u32 worker__add_to_sum(struct worker *worker, const struct row *key, u32 slice,
				     u64 period)
{
	u64 hash = (id_pair(key->context, key->stack) + key->frame * UINT64_C(0x9e3779b1)) *
		   UINT64_C(0x9e3779b97f4a7c15);
	struct open_sum *sum = &worker->open_sums[hash >> (64 - OPEN_SUM_BITS)];

	if (sum->stack != key->stack || sum->context != key->context || sum->frame != key->frame ||
	    sum->slice != slice || !sum->count || sum->count == UINT16_MAX) {
		worker__close_sum(worker, sum);
		*sum = (struct open_sum){ .context = key->context,
					  .frame = key->frame,
					  .stack = key->stack,
					  .row = intern__id(&worker->own.rows, key, ROW_KEY_SIZE),
					  .slice = slice };
	}
	sum->period += period;
	sum->count++;
	return sum->row;
}

static void worker__add_span(struct worker *worker, u32 context, u32 row, u64 time, u64 period)
{
	const struct evsel *evsels = worker->walker.session->recording.evsels.items;

	span_log__add(&worker->slices.spans, &evsels[worker->own.contexts.items[context].evsel],
		      row, time, period);
}

/* The last stretch of time up to @end that --time lets through. */
static struct time_range worker__admitted_before(const struct worker *worker, u64 end)
{
	const struct profile_options *options = &worker->own.options;
	struct time_range latest = { 0, 0 };

	for (size_t i = 0; i < options->nr_times; i++) {
		const struct time_range *range = &options->times[i];

		if (range->first < end && min(range->last, end) > latest.last)
			latest = (struct time_range){ range->first, min(range->last, end) };
	}
	return latest.first < latest.last ? latest : (struct time_range){ 0, end };
}

/* Deals a sample of --wall out to the slices that it lasted for, from the last backwards. */
static void worker__spread(struct worker *worker, const struct row *key, u64 end, u64 period)
{
	u32 row = NO_ID;

	for (u64 left = period, part; left; left -= part) {
		struct time_range range = worker__admitted_before(worker, end);
		u64 length = range.first ? min(left, range.last - range.first) : left;
		u32 slice;

		part = slice_log__last_part(&worker->slices, range.last, length, &slice);
		if (left == period)
			row = worker__add_to_sum(worker, key, slice, part);
		else
			worker__close_sum(
				worker,
				&(struct open_sum){ .row = row, .slice = slice, .period = part });
		if (left == period || range.last != end)
			worker__add_span(worker, key->context, row, range.last, length);
		end = range.last - min(part, range.last);
	}
}

static inline void worker__add_to_slice(struct worker *worker, const struct row *key,
					const struct sample *sample, u64 period)
{
	u32 row;

	if (unlikely(sample->state)) {
		worker__spread(worker, key, sample->time, period);
		return;
	}
	row = worker__add_to_sum(worker, key, slice_log__slice_of(&worker->slices, sample->time),
				 period);
	worker__add_span(worker, key->context, row, sample->time, period);
}

static inline void worker__add(struct worker *worker, const struct row *key,
			       const struct sample *sample, u64 position, u64 period)
{
	struct row *row;

	if (worker->own.options.frames_only)
		return;
	if (worker->next_sample) {
		*worker->next_sample++ =
			(struct profile_sample){ sample->time, position,	  sample->ip,
						 period,       key->context,	  key->frame,
						 key->stack,   worker->walker.end };
		return;
	}
	if (worker->open_sums) {
		worker__add_to_slice(worker, key, sample, period);
		return;
	}
	row = intern__item(&worker->own.rows, key, ROW_KEY_SIZE);
	row->period += period;
	row->count++;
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

static inline void worker__take(struct worker *worker, const struct evsel *evsel,
				struct sample *sample, u8 cpumode, u64 position)
{
	const struct profile_options *options = &worker->own.options;
	struct row key = { .stack = NO_ID, .target = NO_ID };

	walker__begin(&worker->walker, sample, position);
	worker->own.nr_samples++;
	if (unlikely(worker->detailed)) {
		/* A stretch ends at its sample's time. A listing keeps the recorded one. */
		if (evsel->counts_waits && !options->iterated)
			sample->time = sample_waits__end(
				waits__of_sample(&worker->walker.session->waits, position));
		if (options->access_fields)
			worker__take_access(worker, sample, cpumode);
		if (options->branches || options->more_frames)
			worker__add_branches(worker, evsel, sample, options->branches);
		if (options->branches)
			return;
		if (options->more_frames && evsel__has(evsel, PERF_SAMPLE_ADDR))
			walker__any_frame(&worker->walker, sample->addr);
	}
	key.frame = walker__frame(&worker->walker, cpumode, sample->ip);
	worker->walker.end = UNWIND_NOT_TRIED;
	if (options->stacks) {
		key.stack = worker__stack(worker, evsel, sample, key.frame);
		worker->own.unwind_ends[worker->walker.end]++;
		worker->own.unwind_weights[worker->walker.end] +=
			evsel__weigh(evsel, sample->period, 1);
		if (unlikely(unwind_end__name(worker->walker.end)))
			worker__count_cut(worker, key.stack);
		if (options->by_cut)
			worker->cut = walker__cut(&worker->walker, evsel, sample);
	}
	if (unlikely(sample->read.size)) {
		worker__add_reads(worker, &key, evsel, sample, position);
	} else {
		key.context = worker__context(worker, sample, evsel->index, 0);
		worker__add(worker, &key, sample, position, sample->period);
	}
}

/* How many samples would count if they were spread evenly over time. */
static u64 profile__expected_samples(const struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	u64 nr = recording->counts[PERF_RECORD_SAMPLE];
	u64 duration = recording->last_time - recording->first_time;
	double share = 0;

	if (!profile->options.nr_times || !duration)
		return nr;
	for (size_t i = 0; i < profile->options.nr_times; i++) {
		u64 first = max(profile->options.times[i].first, recording->first_time);
		u64 last = min(profile->options.times[i].last, recording->last_time);

		share += (double)(max(first, last) - first) / (double)duration;
	}
	return share < 1 ? (u64)(share * (double)nr) : nr;
}

static struct worker *collector__worker(struct collector *collector, unsigned int index)
{
	struct profile *profile = collector->profile;
	struct worker *worker = collector->workers[index];

	if (!worker) {
		worker = collector->workers[index] = xcalloc(1, sizeof(*worker));
		profile__init(&worker->own, profile->session, &profile->options);
		worker->parallelism = collector->parallelism;
		worker->by_sample = profile->options.branches || profile->options.payloads ||
				    profile->options.cgroups || profile->options.time_quantum ||
				    profile->options.access_fields ||
				    profile->options.parallelism ||
				    recording__has_wall(&profile->session->recording);
		worker->detailed = profile->options.branches || profile->options.more_frames ||
				   profile->options.access_fields ||
				   profile->session->waits.shares.nr;
		if (profile->options.stacks && !profile->session->deferred.nr &&
		    profile->session->machine.kernels.nr == 1)
			worker->known = xcalloc(NR_KNOWN_CALLERS, sizeof(*worker->known));
		if (profile->options.nr_slices) {
			slice_log__init(&worker->slices, &profile->session->recording,
					profile->options.nr_slices,
					profile__expected_samples(profile));
			worker->open_sums = xcalloc(BIT(OPEN_SUM_BITS), sizeof(*worker->open_sums));
		}
		walker__init(&worker->walker, profile->session, &worker->own.table,
			     profile->options.unwinder, profile_options__depth(&profile->options));
	}
	return worker;
}

static void collector__run_chunk(void *ctx, unsigned int worker_index, size_t index)
{
	struct collector *collector = ctx;
	struct profile *profile = collector->profile;
	const struct recording *recording = &profile->session->recording;
	const struct chunk *chunk = &recording->chunks.items[index];
	struct worker *worker = collector__worker(collector, worker_index);
	struct chunk_result *result = &collector->results[index];
	struct profile_sample *first =
		profile->options.samples ? profile->samples.items + result->first : NULL;
	u64 first_key = NO_ORDER_KEY;
	struct record record;

	worker->next_sample = first;
	for (u64 position = chunk->start; chunk->nr_samples && position < chunk->end;
	     position += record__extent(&record)) {
		const struct evsel *evsel;
		struct sample sample;

		record = recording__record(recording, position);
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		record__prefetch_following(&record);
		evsel = recording__evsel(recording, &record);
		if (unlikely(!evsel || sample__decode(evsel, &record, &sample))) {
			worker->own.nr_malformed++;
		} else if (gate__admits(&collector->gate, evsel, &sample, position)) {
			first_key = min(first_key, recording__order_key(recording, sample.time));
			worker__take(worker, evsel, &sample, record__cpumode(&record), position);
		}
	}
	profile->first_keys[index] = first_key;
	result->nr = first ? worker->next_sample - first : 0;
	result->worker = worker_index;
	recording__release(recording, chunk);
	progress__advance(recording->options.progress, 1);
}

#define SWAP(a, b)                       \
	do {                             \
		typeof(a) swapped = (a); \
		(a) = (b);               \
		(b) = swapped;           \
	} while (0)

static inline u32 renumbered(const u32 *ids, u32 id)
{
	return id == NO_ID ? NO_ID : ids[id];
}

static void profile__merge(struct profile *profile, struct worker *worker)
{
	struct profile *own = &worker->own;

	profile->nr_samples += own->nr_samples;
	profile->nr_malformed += own->nr_malformed;
	for (size_t i = 0; i < ARRAY_SIZE(own->unwind_ends); i++) {
		profile->unwind_ends[i] += own->unwind_ends[i];
		profile->unwind_weights[i] += own->unwind_weights[i];
	}
	if (profile->options.nr_slices) {
		for (size_t i = 0; i < BIT(OPEN_SUM_BITS); i++)
			worker__close_sum(worker, &worker->open_sums[i]);
		vec__push(&profile->slice_logs, worker->slices);
	}
	if (!profile->contexts.nr && !profile->table.frames.nr) {
		SWAP(profile->table, own->table);
		SWAP(profile->contexts, own->contexts);
		SWAP(profile->stacks, own->stacks);
		SWAP(profile->rows, own->rows);
		SWAP(profile->cuts, own->cuts);
		SWAP(profile->accesses, own->accesses);
		SWAP(profile->payloads, own->payloads);
		return;
	}

	worker->frame_ids = xcalloc(own->table.frames.nr, sizeof(u32));
	for (size_t i = 0; i < own->table.frames.nr; i++)
		worker->frame_ids[i] = intern__id(&profile->table.frames,
						  &own->table.frames.items[i], FRAME_KEY_SIZE);
	vec__for_each(from, &own->cuts) {
		const struct cut key = { renumbered(worker->frame_ids, from->frame), from->space,
					 from->end, from->is_deep, 0 };

		intern__item(&profile->cuts, &key, CUT_KEY_SIZE)->count += from->count;
	}
	worker->context_ids = xcalloc(own->contexts.nr, sizeof(u32));
	worker->stack_ids = xcalloc(own->stacks.nr, sizeof(u32));
	for (size_t i = 0; i < own->contexts.nr; i++) {
		struct context context = own->contexts.items[i];

		if (context.payload) {
			struct span raw = own->payloads.strings.items[context.payload - 1];

			context.payload =
				1 + strpool__intern(&profile->payloads, raw.data, raw.size);
		}
		if (context.access)
			context.access = 1 + intern__id(&profile->accesses,
							&own->accesses.items[context.access - 1],
							sizeof(struct access));
		worker->context_ids[i] = intern__id(&profile->contexts, &context, sizeof(context));
	}
	for (size_t i = 0; i < own->stacks.nr; i++) {
		struct stack stack = own->stacks.items[i];

		stack = (struct stack){ renumbered(worker->stack_ids, stack.caller),
					worker->frame_ids[stack.frame] };
		worker->stack_ids[i] = intern__id(&profile->stacks, &stack, sizeof(stack));
	}
	vec__for_each(from, &own->rows) {
		const struct row key = { worker->context_ids[from->context],
					 worker->frame_ids[from->frame],
					 renumbered(worker->stack_ids, from->stack),
					 renumbered(worker->frame_ids, from->target),
					 0,
					 0 };
		struct row *row = intern__item(&profile->rows, &key, ROW_KEY_SIZE);

		row->period += from->period;
		row->count += from->count;
		if (profile->options.nr_slices)
			vec__last(&profile->slice_logs)->rows.items[from - own->rows.items] =
				row - profile->rows.items;
	}
}

static void collector__renumber_chunk(void *ctx, unsigned int worker_index __maybe_unused,
				      size_t index)
{
	const struct collector *collector = ctx;
	const struct chunk_result *result = &collector->results[index];
	const struct worker *worker = collector->workers[result->worker];

	for (size_t i = 0; worker->context_ids && i < result->nr; i++) {
		struct profile_sample *sample =
			&collector->profile->samples.items[result->first + i];

		sample->context = worker->context_ids[sample->context];
		sample->frame = worker->frame_ids[sample->frame];
		sample->stack = renumbered(worker->stack_ids, sample->stack);
	}
}

/* Gives each chunk room for as many samples as it can yield. */
static void collector__reserve_samples(struct collector *collector)
{
	struct profile *profile = collector->profile;
	const struct session *session = profile->session;
	const struct recording *recording = &session->recording;
	size_t each = session->deltas.nr ? recording->evsels.nr : 1, total = profile->samples.nr;

	for (size_t i = 0; i < recording->chunks.nr; i++) {
		const struct chunk *chunk = &recording->chunks.items[i];

		collector->results[i].first = total;
		total += min(chunk->nr_samples * each, (chunk->end - chunk->start) / sizeof(u64));
	}
	if (!profile->samples.items) {
		profile->samples.items = xmalloc_large(total, sizeof(*profile->samples.items));
		profile->samples.cap = total;
	}
	vec__reserve(&profile->samples, total - profile->samples.nr);
}

static void collector__finish_samples(struct collector *collector, unsigned int nr_workers)
{
	struct profile *profile = collector->profile;
	size_t nr_chunks = profile->session->recording.chunks.nr;

	parallel__for(nr_workers, nr_chunks, collector__renumber_chunk, collector);
	for (size_t i = 0; i < nr_chunks; i++) {
		const struct chunk_result *result = &collector->results[i];

		if (result->nr && result->first != profile->samples.nr)
			memmove(profile->samples.items + profile->samples.nr,
				profile->samples.items + result->first,
				result->nr * sizeof(*profile->samples.items));
		profile->samples.nr += result->nr;
	}
}

void profile__collect(struct profile *profile)
{
	const struct recording *recording = &profile->session->recording;
	struct collector collector = { .profile = profile,
				       .results = xcalloc(recording->chunks.nr,
							  sizeof(struct chunk_result)) };
	unsigned int nr_workers = parallel__workers();

	gate__init(&collector.gate, &profile->options, profile->session);
	if (profile->options.parallelism)
		collector.parallelism = recording__count_parallelism(recording);
	profile->first_keys = xreallocarray(profile->first_keys, recording->chunks.nr,
					    sizeof(*profile->first_keys));
	if (profile->options.samples)
		collector__reserve_samples(&collector);
	progress__begin(recording->options.progress, "Processing samples", recording->chunks.nr);
	parallel__for(nr_workers, recording->chunks.nr, collector__run_chunk, &collector);
	progress__end(recording->options.progress);

	for (size_t i = 0; i < MAX_WORKERS; i++) {
		if (collector.workers[i])
			profile__merge(profile, collector.workers[i]);
	}
	if (profile->options.samples)
		collector__finish_samples(&collector, nr_workers);
	for (size_t i = 0; i < MAX_WORKERS; i++) {
		struct worker *worker = collector.workers[i];

		if (!worker)
			continue;
		walker__exit(&worker->walker);
		profile__exit(&worker->own);
		buf__exit(&worker->payload);
		free(worker->known);
		free(worker->open_sums);
		free(worker->frame_ids);
		free(worker->context_ids);
		free(worker->stack_ids);
		free(worker);
	}
	gate__exit(&collector.gate);
	free(collector.parallelism);
	free(collector.results);
}
