// SPDX-License-Identifier: GPL-2.0-only
#include "record/wall/ledger.h"

#include "base/clock.h"

#define SHORTEST_WAITS_NS (64 * NSEC_PER_USEC)
#define LENGTH_STEP	  8
/* Less than this is not worth a sample of its own, and waits for more. */
#define MIN_CHARGE_NS (200 * NSEC_PER_USEC)
/* A thread that hardly gets a CPU has few samples, so its wait for one is kept for this long. */
#define RUNNABLE_PATIENCE_NS NSEC_PER_SEC
/* Running time that is this many periods ahead of its samples has had some left out. */
#define SLACK_PERIODS 2

static struct glimpse *glimpse__new(u64 time, enum account account)
{
	struct glimpse *glimpse = xmalloc(sizeof(*glimpse));

	*glimpse = (struct glimpse){ .time = time, .reason = NO_ID, .account = account };
	return glimpse;
}

static void glimpse__delete(struct glimpse *glimpse)
{
	if (glimpse)
		vec__exit(&glimpse->chain);
	free(glimpse);
}

static void ledger__drop_glimpses(struct ledger *ledger)
{
	vec__for_each(glimpse, &ledger->glimpses)
		glimpse__delete(*glimpse);
	ledger->glimpses.nr = 0;
}

void ledger__init(struct ledger *ledger, u64 time, bool is_new)
{
	*ledger = (struct ledger){ .activity = is_new ? ACTIVITY_RUNNABLE : ACTIVITY_BLOCKED,
				   .is_in_doubt = !is_new,
				   .since = time,
				   .wait_start = time,
				   .knows_delay = is_new };
}

void ledger__exit(struct ledger *ledger)
{
	ledger__drop_glimpses(ledger);
	vec__exit(&ledger->glimpses);
	glimpse__delete(ledger->look);
}

static enum account account_for_wait(u64 length)
{
	enum account account = ACCOUNT_WAITS;

	for (u64 limit = SHORTEST_WAITS_NS; length >= limit && account + 1 < NR_ACCOUNTS;
	     limit *= LENGTH_STEP)
		account++;
	return account;
}

/* Returns the time that has passed, which the caller has to put somewhere. */
static u64 ledger__advance(struct ledger *ledger, u64 time)
{
	u64 length = time - min(time, ledger->since);

	ledger->since += length;
	return length;
}

static void ledger__owe_preemption(struct ledger *ledger, u64 length)
{
	ledger->owed[ACCOUNT_PREEMPTED] += length;
	ledger->delay_explained += length;
}

/* Each switch says what the time before it was, whatever was believed: records can be lost. */
void ledger__switch_out(struct ledger *ledger, u64 time, bool is_preempted)
{
	ledger->owed[ACCOUNT_RUNNING] += ledger__advance(ledger, time);
	ledger->activity = is_preempted ? ACTIVITY_RUNNABLE : ACTIVITY_BLOCKED;
	ledger->is_in_doubt = false;
	ledger->wait_start = ledger->since;
	/* A look has the time just before it, which for a short wait may be before that began. */
	if (ledger->look && ledger->look->time + SHORTEST_WAITS_NS < ledger->wait_start) {
		glimpse__delete(ledger->look);
		ledger->look = NULL;
	}
}

/*
 * Looks come every so often, so a wait that is shorter than that is seen with a chance of its
 * length over that time. The one that is seen then stands for the rest of it.
 */
static struct glimpse *ledger__end_wait(struct ledger *ledger, u64 length, u64 stands_for)
{
	u64 whole = ledger->since - ledger->wait_start;
	struct glimpse *glimpse = ledger->look;
	bool is_seen = glimpse && glimpse->time <= ledger->since;

	ledger->has_woken = true;
	if (is_seen) {
		ledger->look = NULL;
		glimpse->weight = glimpse->reach - min(glimpse->reach, whole);
		/* It may have been charged in pieces, and no sample is to be older than those. */
		glimpse->time = glimpse->has_stack ? ledger->since : glimpse->time;
	} else if (stands_for) {
		glimpse = glimpse__new(ledger->wait_start, ACCOUNT_WAITS);
		glimpse->weight = (stands_for - 1) * whole;
	} else {
		ledger->owed[account_for_wait(whole)] += length;
		return NULL;
	}
	glimpse->account = account_for_wait(whole);
	glimpse->own = length;
	vec__push(&ledger->glimpses, glimpse);
	return is_seen ? NULL : glimpse;
}

struct glimpse *ledger__switch_in(struct ledger *ledger, u64 time, u64 stands_for)
{
	u64 length = ledger__advance(ledger, time);
	bool was_blocked = ledger->activity == ACTIVITY_BLOCKED;

	ledger->activity = ACTIVITY_RUNNING;
	ledger->is_in_doubt = false;
	if (was_blocked)
		return ledger__end_wait(ledger, length, stands_for);
	ledger__owe_preemption(ledger, length);
	return NULL;
}

void ledger__end_doubt(struct ledger *ledger, u64 time, bool is_blocked)
{
	ledger->is_in_doubt = false;
	if (!is_blocked && ledger->activity == ACTIVITY_BLOCKED) {
		ledger->activity = ACTIVITY_RUNNING;
	} else if (is_blocked && ledger->activity != ACTIVITY_BLOCKED) {
		ledger->activity = ACTIVITY_BLOCKED;
		ledger->wait_start = min(ledger->since, time);
	}
}

void ledger__note_delay(struct ledger *ledger, u64 delay)
{
	if (!ledger->knows_delay)
		ledger->delay_explained = delay;
	ledger->knows_delay = true;
	ledger->delay = delay;
}

struct glimpse *ledger__add_sample(struct ledger *ledger, u64 time)
{
	vec__push(&ledger->glimpses, glimpse__new(time, ACCOUNT_RUNNING));
	return *vec__last(&ledger->glimpses);
}

struct glimpse *ledger__add_look(struct ledger *ledger, u64 time, u64 reach)
{
	glimpse__delete(ledger->look);
	ledger->look = glimpse__new(time, ACCOUNT_WAITS);
	ledger->look->reach = reach;
	return ledger->look;
}

struct glimpse *ledger__find(const struct ledger *ledger, u64 time)
{
	if (ledger->look && ledger->look->time == time && !ledger->look->has_stack)
		return ledger->look;
	for (size_t i = ledger->glimpses.nr; i--;) {
		struct glimpse *glimpse = ledger->glimpses.items[i];

		if (glimpse->time == time && !glimpse->has_stack)
			return glimpse;
	}
	return NULL;
}

/* Deals out an amount by weight, to the last nanosecond. */
struct dealer {
	u64 amount, weight;
};

static u64 dealer__deal(struct dealer *dealer, u64 weight)
{
	u64 share;

	if (!weight)
		return 0;
	share = (u64)((double)dealer->amount * ((double)weight / (double)dealer->weight));
	share = weight == dealer->weight ? dealer->amount : min(share, dealer->amount);
	dealer->amount -= share;
	dealer->weight -= weight;
	return share;
}

/* Returns the time of the waits that have ended, each seen one counted up to @limit. */
static u64 ledger__waits(const struct ledger *ledger, u64 limit)
{
	u64 sum = 0;

	for (int account = ACCOUNT_WAITS; account < NR_ACCOUNTS; account++)
		sum += ledger->owed[account];
	vec__for_each(glimpse, &ledger->glimpses)
		sum += min((*glimpse)->own, limit);
	return sum;
}

/*
 * No record tells when a thread was woken. But what the kernel's count has beyond the preemptions
 * was spent between a waking and a CPU. A long wait has no more of that than a shorter one.
 */
static void ledger__split_off_waking(struct ledger *ledger)
{
	u64 unexplained = ledger->delay - min(ledger->delay, ledger->delay_explained);
	u64 limit = NSEC_PER_MSEC, all = ledger__waits(ledger, UINT64_MAX);
	struct dealer dealer = { .amount = min(unexplained, all) };

	if (!ledger->knows_delay || !dealer.amount)
		return;
	while ((dealer.weight = ledger__waits(ledger, limit)) < dealer.amount)
		limit *= LENGTH_STEP;
	for (size_t i = 0; i < NR_WAIT_LENGTHS + ledger->glimpses.nr; i++) {
		bool is_account = i < NR_WAIT_LENGTHS;
		u64 *time = is_account ? &ledger->owed[ACCOUNT_WAITS + i] :
					 &ledger->glimpses.items[i - NR_WAIT_LENGTHS]->own;
		u64 share = dealer__deal(&dealer, is_account ? *time : min(*time, limit));

		share = min(share, *time);
		*time -= share;
		ledger->owed[ACCOUNT_WOKEN] += share;
		ledger->delay_explained += share;
	}
}

/* Adds what an account of waits owes to the own time of its glimpses, if any stands for others. */
static void ledger__share_waits(struct ledger *ledger, enum account account, bool is_final)
{
	struct dealer dealer = { .amount = ledger->owed[account] };
	u64 nr = 0;

	vec__for_each(glimpse, &ledger->glimpses) {
		dealer.weight += (*glimpse)->account == account ? (*glimpse)->weight : 0;
		nr += (*glimpse)->account == account;
	}
	/* Waits that no look should have missed are like the others only if they are short. */
	if (!dealer.weight && is_final && account + 1 < NR_ACCOUNTS) {
		dealer.weight = nr;
		vec__for_each(glimpse, &ledger->glimpses)
			(*glimpse)->weight += (*glimpse)->account == account;
	}
	if (!dealer.weight)
		return;
	ledger->owed[account] = 0;
	vec__for_each(glimpse, &ledger->glimpses) {
		if ((*glimpse)->account == account)
			(*glimpse)->own += dealer__deal(&dealer, (*glimpse)->weight);
	}
}

static void settlement__charge(const struct settlement *settlement, const struct glimpse *glimpse,
			       enum activity activity, u64 length)
{
	if (length)
		settlement->charge(settlement->ctx, glimpse, activity,
				   glimpse ? glimpse->time : settlement->time, length);
}

/* A sample is worth a period. If the kernel's time has none, that is what is left over. */
static void ledger__settle_running(struct ledger *ledger, const struct settlement *settlement)
{
	u64 *owed = &ledger->owed[ACCOUNT_RUNNING], nr = 0, slack, left;
	struct dealer dealer;

	vec__for_each(glimpse, &ledger->glimpses)
		nr += (*glimpse)->account == ACCOUNT_RUNNING;
	slack = SLACK_PERIODS * settlement->period;
	left = *owed - min(*owed, nr * settlement->period);
	if (!settlement->sees_kernel && left > slack) {
		u64 unseen = settlement->is_final ? left : left - settlement->period;

		settlement__charge(settlement, NULL, ACTIVITY_IN_KERNEL, unseen);
		*owed -= unseen;
		left -= unseen;
	}
	if (!nr)
		return;
	left = settlement->sees_kernel || settlement->is_final ? 0 : left;
	dealer = (struct dealer){ .amount = *owed - left, .weight = nr };
	*owed = left;
	vec__for_each(glimpse, &ledger->glimpses) {
		if ((*glimpse)->account == ACCOUNT_RUNNING)
			(*glimpse)->own = dealer__deal(&dealer, 1);
	}
}

static u64 glimpse__runnable_weight(const struct glimpse *glimpse, enum account account)
{
	if ((glimpse->account == ACCOUNT_RUNNING) != (account == ACCOUNT_PREEMPTED))
		return 0;
	return account == ACCOUNT_PREEMPTED ? 1 : 1 + min(glimpse->own, 10 * NSEC_PER_MSEC);
}

/* A thread is preempted where it runs, and waits after a waking where it was blocked. */
static void ledger__settle_runnable(struct ledger *ledger, enum account account,
				    const struct settlement *settlement)
{
	struct dealer dealer = { .amount = ledger->owed[account] };
	u64 share = 0;

	vec__for_each(glimpse, &ledger->glimpses)
		dealer.weight += glimpse__runnable_weight(*glimpse, account);
	if (!dealer.weight || (dealer.amount < MIN_CHARGE_NS && !settlement->is_final))
		return;
	ledger->owed[account] = 0;
	vec__for_each(glimpse, &ledger->glimpses) {
		share += dealer__deal(&dealer, glimpse__runnable_weight(*glimpse, account));
		if (share >= MIN_CHARGE_NS || !dealer.weight) {
			settlement__charge(settlement, *glimpse, ACTIVITY_RUNNABLE, share);
			share = 0;
		}
	}
}

/* A wait that goes on is charged in pieces, which grow with it. */
static void ledger__settle_present(struct ledger *ledger, const struct settlement *settlement)
{
	u64 waited = ledger->since - min(ledger->since, ledger->wait_start), length;
	u64 time = settlement->time;

	if (ledger->activity == ACTIVITY_RUNNING) {
		ledger->owed[ACCOUNT_RUNNING] += ledger__advance(ledger, time);
	} else if (ledger->activity == ACTIVITY_RUNNABLE) {
		ledger__owe_preemption(ledger, ledger__advance(ledger, time));
	} else if (settlement->is_final ||
		   (ledger->look && ledger->look->time <= time &&
		    time >= ledger->since + min(waited, settlement->longest_piece))) {
		length = ledger__advance(ledger, time);
		if (ledger->look && length)
			settlement->charge(settlement->ctx, ledger->look, ACTIVITY_BLOCKED, time,
					   length);
		else
			ledger->owed[account_for_wait(waited + length)] += length;
	}
}

static void ledger__give_up_waiting(struct ledger *ledger, const struct settlement *settlement)
{
	u64 blocked = 0, runnable = 0;

	for (int account = 0; account < NR_ACCOUNTS; account++) {
		bool is_runnable = account == ACCOUNT_PREEMPTED || account == ACCOUNT_WOKEN;

		if (!settlement->is_final &&
		    ledger->owed[account] <=
			    (is_runnable ? RUNNABLE_PATIENCE_NS : settlement->patience))
			continue;
		if (account == ACCOUNT_RUNNING)
			settlement__charge(settlement, NULL, ACTIVITY_RUNNING,
					   ledger->owed[account]);
		else
			*(is_runnable ? &runnable : &blocked) += ledger->owed[account];
		ledger->owed[account] = 0;
	}
	settlement__charge(settlement, NULL, ACTIVITY_RUNNABLE, runnable);
	settlement__charge(settlement, NULL, ACTIVITY_BLOCKED, blocked);
}

void ledger__settle(struct ledger *ledger, const struct settlement *settlement)
{
	ledger__settle_present(ledger, settlement);
	if (ledger->has_woken)
		ledger__split_off_waking(ledger);
	ledger->has_woken = false;
	for (int account = ACCOUNT_WAITS; account < NR_ACCOUNTS; account++)
		ledger__share_waits(ledger, account, settlement->is_final);
	ledger__settle_running(ledger, settlement);
	vec__for_each(glimpse, &ledger->glimpses)
		settlement__charge(settlement, *glimpse,
				   (*glimpse)->account == ACCOUNT_RUNNING ? ACTIVITY_RUNNING :
									    ACTIVITY_BLOCKED,
				   (*glimpse)->own);
	ledger__settle_runnable(ledger, ACCOUNT_PREEMPTED, settlement);
	ledger__settle_runnable(ledger, ACCOUNT_WOKEN, settlement);
	ledger__give_up_waiting(ledger, settlement);
	ledger__drop_glimpses(ledger);
}
