// SPDX-License-Identifier: GPL-2.0-only
#include "agent/sender.h"

#include <sys/random.h>

#include "base/clock.h"

#define MAX_FIRST_WAIT_NS NSEC_PER_SEC
#define MAX_DOUBLINGS	  6
#define MAX_RETRY_AFTER	  3600
#define TOO_LARGE_NS	  (3600 * NSEC_PER_SEC)
/* However a server fails, each status is logged once in this many seconds. */
#define LOG_INTERVAL 600

u64 backoff__wait(u64 period, unsigned int failures, u32 chance)
{
	u64 wait = min(period / 10, MAX_FIRST_WAIT_NS) << min(failures - 1, MAX_DOUBLINGS);

	/* The hosts that one outage has stopped must not all come back at once. */
	return wait / 2 + wait / 1024 * (chance % 1024);
}

static bool sender__gives_up(void *ctx)
{
	struct sender *sender = ctx;
	bool is_late;

	pthread_mutex_lock(&sender->lock);
	is_late = sender->stop_at && clock__now_ns() >= sender->stop_at;
	pthread_mutex_unlock(&sender->lock);
	return is_late;
}

/* The file is read again after a failure, since its secret may have been replaced. */
static int sender__read_headers(struct sender *sender, struct error *err)
{
	label_vec headers = { 0 };
	struct arena arena = { 0 };
	int ret = server__read_headers(sender->server, &arena, &headers, err);

	if (ret) {
		vec__exit(&headers);
		arena__exit(&arena);
		return ret;
	}
	vec__exit(&sender->headers);
	arena__exit(&sender->arena);
	sender->headers = headers;
	sender->arena = arena;
	sender->has_fresh_headers = true;
	return 0;
}

int sender__init(struct sender *sender, const struct server *server, u64 period, struct diag *diag,
		 struct error *err)
{
	*sender = (struct sender){ .server = server,
				   .diag = diag,
				   .period = period,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .news = PTHREAD_COND_INITIALIZER };
	return sender__read_headers(sender, err) ?:
		       http__new(server, sender__gives_up, sender, &sender->http, err);
}

void sender__exit(struct sender *sender)
{
	sender__stop(sender, 0);
	http__delete(sender->http);
	u64map__exit(&sender->logged_at);
	vec__exit(&sender->headers);
	arena__exit(&sender->arena);
}

static u64 sender__too_large_locked(const struct sender *sender)
{
	return clock__now_ns() < sender->too_large_until ? sender->too_large : UINT64_MAX;
}

u64 sender__too_large(struct sender *sender)
{
	u64 size;

	pthread_mutex_lock(&sender->lock);
	size = sender__too_large_locked(sender);
	pthread_mutex_unlock(&sender->lock);
	return size;
}

static void sender__count(struct sender *sender, const struct request *request,
			  const struct reply *reply)
{
	struct sender_totals *totals = &sender->totals;
	enum verdict verdict = reply__verdict(reply);

	pthread_mutex_lock(&sender->lock);
	if (verdict == VERDICT_REFUSED || reply__is_partial(reply)) {
		totals->refused++;
	} else if (verdict == VERDICT_ACCEPTED) {
		totals->accepted++;
		totals->bytes += request->body.size;
		totals->last_accepted = clock__wall_ns();
	} else {
		totals->failed++;
	}
	if (reply->status == STATUS_TOO_LARGE) {
		sender->too_large = min(sender__too_large_locked(sender), request->plain_size);
		sender->too_large_until = clock__now_ns() + TOO_LARGE_NS;
	}
	pthread_mutex_unlock(&sender->lock);
}

static const char *reply__consequence(const struct reply *reply)
{
	switch (reply__verdict(reply)) {
	case VERDICT_ACCEPTED:
		return "it has left out part of a profile";
	case VERDICT_LATER:
		return "periods wait in the spool until it is back";
	case VERDICT_REFUSED:
		return reply->status == STATUS_TOO_LARGE ?
			       "later profiles are split further; set --max-request below its limit" :
			       "that profile is not sent again";
	case VERDICT_PASSED_OVER:
		return "that profile waits in the spool; see the server's log and its limits";
	default:
		return "periods wait in the spool; check the address and the headers, and that it takes profiles";
	}
}

static void sender__tell(struct sender *sender, const struct reply *reply)
{
	const char *address = http__address(sender->http);
	enum verdict verdict = reply__verdict(reply);
	u32 now = clock__now_ns() / NSEC_PER_SEC, *logged_at;
	struct buf text = { 0 };

	if (verdict == VERDICT_ACCEPTED && sender->has_told_of_outage) {
		diag__log(sender->diag, DIAG_NOTE, "%s takes profiles again", address);
		sender->has_told_of_outage = false;
	}
	if (verdict == VERDICT_ACCEPTED && !reply__is_partial(reply))
		return;
	logged_at = u64map__slot(&sender->logged_at, reply->status);
	if (*logged_at != NO_ID && now < *logged_at + LOG_INTERVAL)
		return;
	*logged_at = now;
	sender->has_told_of_outage |= verdict == VERDICT_LATER || verdict == VERDICT_HELD;
	reply__describe(reply, &sender->headers, &text);
	diag__log(sender->diag, DIAG_WARNING, "%s: %s; %s", address, buf__str(&text),
		  reply__consequence(reply));
	buf__exit(&text);
}

static enum verdict sender__post(struct sender *sender, const struct request *request)
{
	enum verdict verdict;
	struct reply reply;
	struct error err;

	if (!sender->has_fresh_headers && sender__read_headers(sender, &err))
		diag__warn(sender->diag, "%s", err.text);
	http__post(sender->http, request, &sender->headers, &reply);
	verdict = reply__verdict(&reply);
	sender__count(sender, request, &reply);
	sender__tell(sender, &reply);
	sender->has_fresh_headers = verdict == VERDICT_ACCEPTED;
	sender->not_before =
		clock__now_ns() + min(reply.retry_after, MAX_RETRY_AFTER) * NSEC_PER_SEC;
	buf__exit(&reply.body);
	return verdict;
}

/*
 * Each answer is noted in the file before the next request is made. Returns a bit for each verdict,
 * with those of earlier refusals.
 */
static unsigned int sender__send_requests(struct sender *sender, u64 id,
					  const request_vec *requests)
{
	unsigned int verdicts = 0;

	vec__for_each(request, requests) {
		enum verdict verdict;

		if (request->state == REQUEST_REFUSED)
			verdicts |= BIT(VERDICT_REFUSED);
		if (request->state != REQUEST_WAITING)
			continue;
		verdict = sender__gives_up(sender) ? VERDICT_LATER : sender__post(sender, request);
		verdicts |= BIT(verdict);
		if (verdict == VERDICT_LATER || verdict == VERDICT_HELD)
			break;
		if (verdict != VERDICT_PASSED_OVER)
			spool__patch(sender->spool, id, request->state_offset,
				     verdict == VERDICT_ACCEPTED ? REQUEST_ACCEPTED :
								   REQUEST_REFUSED);
	}
	return verdicts;
}

static void sender__settle(struct sender *sender, u64 id, unsigned int verdicts)
{
	bool is_put_off = verdicts & (BIT(VERDICT_HELD) | BIT(VERDICT_PASSED_OVER));
	bool is_accepted = verdicts & BIT(VERDICT_ACCEPTED);

	if (is_accepted)
		spool__release(sender->spool);
	if (verdicts & BIT(VERDICT_LATER)) {
		sender->failures = is_accepted ? 1 : sender->failures + 1;
		return;
	}
	sender->failures = is_put_off && !is_accepted ? sender->failures + 1 : 0;
	if (is_put_off)
		spool__hold(sender->spool, id, sender->period);
	else if (verdicts & BIT(VERDICT_REFUSED))
		spool__refuse(sender->spool, id);
	else
		spool__remove(sender->spool, id);
}

static void sender__set_aside(struct sender *sender, u64 id, int code)
{
	__autofree char *path = spool__path(sender->spool, id);

	diag__warn(sender->diag, "%s: %s, so it is not sent; it goes when the spool is full", path,
		   code == -EINVAL  ? "it is damaged" :
		   code == -ENOEXEC ? "it is no period in a format of this release" :
				      strerror(-code));
	spool__refuse(sender->spool, id);
	pthread_mutex_lock(&sender->lock);
	sender->totals.damaged++;
	pthread_mutex_unlock(&sender->lock);
}

static void sender__send_period(struct sender *sender, u64 id)
{
	request_vec requests = { 0 };
	struct buf parcel = { 0 };
	int ret = spool__read(sender->spool, id, &parcel) ?:
			  parcel__decode(buf__span(&parcel), &requests);

	if (!ret)
		sender__settle(sender, id, sender__send_requests(sender, id, &requests));
	else if (ret == -ENOENT)
		spool__remove(sender->spool, id);
	else if (ret == -EINVAL || ret == -ENOEXEC || ret == -EFBIG)
		sender__set_aside(sender, id, ret);
	else
		spool__hold(sender->spool, id, sender->period);
	vec__exit(&requests);
	buf__exit(&parcel);
}

/* Returns whether it is to stop. */
static bool sender__sleep_until(struct sender *sender, u64 time)
{
	const struct timespec until = { (time_t)(time / NSEC_PER_SEC),
					(long)(time % NSEC_PER_SEC) };
	bool stops;

	pthread_mutex_lock(&sender->lock);
	while (!sender->stop_at && clock__now_ns() < time)
		pthread_cond_clockwait(&sender->news, &sender->lock, CLOCK_MONOTONIC, &until);
	stops = sender->stop_at;
	pthread_mutex_unlock(&sender->lock);
	return stops;
}

/* Returns false if there will be none. */
static bool sender__await_news(struct sender *sender)
{
	bool has_news;

	pthread_mutex_lock(&sender->lock);
	while (!sender->has_news && !sender->stop_at)
		pthread_cond_wait(&sender->news, &sender->lock);
	has_news = sender->has_news;
	sender->has_news = false;
	pthread_mutex_unlock(&sender->lock);
	return has_news;
}

static u64 sender__next_attempt(const struct sender *sender)
{
	u32 chance = 0;

	if (!sender->failures)
		return 0;
	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) < 0)
		chance = hash_u64(clock__now_ns());
	return max(sender->not_before, clock__now_ns()) +
	       backoff__wait(sender->period, sender->failures, chance);
}

static void sender__run(void *ctx)
{
	struct sender *sender = ctx;
	u64 next_attempt = 0, id;

	while (!sender__gives_up(sender)) {
		bool stops;

		if (!spool__next(sender->spool, &id)) {
			if (!sender__await_news(sender))
				return;
			continue;
		}
		stops = sender__sleep_until(sender, next_attempt);
		if (stops && clock__now_ns() < sender->not_before)
			return;
		sender__send_period(sender, id);
		if (stops && sender->failures)
			return;
		next_attempt = sender__next_attempt(sender);
	}
}

int sender__start(struct sender *sender, struct spool *spool, struct error *err)
{
	int ret;

	sender->spool = spool;
	ret = task__start_thread(&sender->task, sender__run, sender);
	if (ret)
		return error__set(err, ret,
				  "cannot start the thread that sends: %s; raise ulimit -u",
				  strerror(-ret));
	return 0;
}

void sender__wake(struct sender *sender)
{
	pthread_mutex_lock(&sender->lock);
	sender->has_news = true;
	pthread_cond_signal(&sender->news);
	pthread_mutex_unlock(&sender->lock);
}

void sender__stop(struct sender *sender, u64 grace_ns)
{
	pthread_mutex_lock(&sender->lock);
	sender->stop_at = clock__now_ns() + grace_ns;
	pthread_cond_signal(&sender->news);
	pthread_mutex_unlock(&sender->lock);
	task__wait(&sender->task);
}

struct sender_totals sender__totals(struct sender *sender)
{
	struct sender_totals totals;

	pthread_mutex_lock(&sender->lock);
	totals = sender->totals;
	pthread_mutex_unlock(&sender->lock);
	return totals;
}
