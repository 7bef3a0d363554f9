// SPDX-License-Identifier: GPL-2.0-only
#include "agent/outlets.h"

#include <fcntl.h>
#include <unistd.h>

#include "agent/pack.h"
#include "agent/sources.h"
#include "base/clock.h"
#include "base/file.h"
#include "output/export/export.h"

#define STOP_GRACE_NS (5 * NSEC_PER_SEC)
/* The first line of health comes after a period, and the next ones ever later, up to this. */
#define MAX_LOG_INTERVAL_NS (3600 * NSEC_PER_SEC)
#define LOG_INTERVAL_GROWTH 6

static bool outlets__send(const struct outlets *outlets)
{
	return outlets->options->server.protocol != PROTOCOL_NONE;
}

int outlets__init(struct outlets *outlets, const struct agent_options *options, struct diag *diag,
		  struct error *err)
{
	outlets->options = options;
	outlets->diag = diag;
	health__measure(&outlets->logged);
	if (!outlets__send(outlets))
		return 0;
	return sender__init(&outlets->sender, &options->server, options->period, diag, err);
}

void outlets__exit(struct outlets *outlets)
{
	sender__exit(&outlets->sender);
	spool__close(&outlets->spool);
	spool__close(&outlets->files);
}

/* A new file takes room on the disk, and the old one has its own. */
static int overwrite(const char *path, struct span text)
{
	int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	int ret = fd < 0 ? error__errno() : file__write_all(fd, text.data, text.size);

	if (!ret && ftruncate(fd, (off_t)text.size))
		ret = error__errno();
	if (fd >= 0)
		close(fd);
	return ret;
}

static bool is_out_of_room(int code)
{
	return code == -ENOSPC || code == -EDQUOT;
}

static int outlets__write_metrics(struct outlets *outlets, struct error *err)
{
	struct health *health = &outlets->health;
	struct buf text = { 0 };
	int ret;

	health->spool = spool__totals(outlets__send(outlets) ? &outlets->spool : &outlets->files);
	health->spool.waiting *= outlets__send(outlets);
	health->sender = sender__totals(&outlets->sender);
	health__measure(health);
	health__add_metrics(health, &text);
	ret = file__replace(outlets->options->metrics, 0644, buf__span(&text), err);
	if (is_out_of_room(ret) && !overwrite(outlets->options->metrics, buf__span(&text)))
		ret = 0;
	buf__exit(&text);
	return ret;
}

int outlets__open(struct outlets *outlets, struct error *err)
{
	const struct agent_options *options = outlets->options;
	__autofree char *spool = xasprintf("%s/spool", options->state_dir);
	const char *suffix = options->server.protocol == PROTOCOL_OTLP ? ".otlp" : ".pyroscope";
	int ret = 0;

	if (options->dir) {
		ret = spool__open(&outlets->files, options->dir, ".pb.gz", options->limit,
				  outlets->diag, err);
		outlets->files.drops_quietly = true;
	}
	if (!ret && outlets__send(outlets))
		ret = spool__open(&outlets->spool, spool, suffix, options->limit, outlets->diag,
				  err);
	if (ret)
		return ret;
	/* A full disk must not keep it from sending what is on that disk. */
	ret = outlets__write_metrics(outlets, err);
	if (ret && !is_out_of_room(ret))
		return ret;
	return outlets__send(outlets) ? sender__start(&outlets->sender, &outlets->spool, err) : 0;
}

static void outlets__gather(const struct outlets *outlets, const struct period *period,
			    struct sample_set *set)
{
	sample_set__init(set, period->profile, &(struct filter){ 0 });
	sample_set__add_attendees(set, &period->attendees, &outlets->options->labels);
	set->start = period->start;
	set->duration = period->duration;
}

static void outlets__spool(struct outlets *outlets, const struct period *period)
{
	const struct server *server = &outlets->options->server;
	u64 too_large = sender__too_large(&outlets->sender);
	struct buf parcel = { 0 };
	struct sample_set set;

	outlets__gather(outlets, period, &set);
	server__shape(server, &set);
	sample_set__finish(&set);
	server__pack(server, &set,
		     min(outlets->options->max_request, max(too_large / 2, MIN_REQUEST_SIZE)),
		     &parcel);
	sample_set__exit(&set);
	spool__add(&outlets->spool, period->start, buf__span(&parcel));
	sender__wake(&outlets->sender);
	buf__exit(&parcel);
}

static void outlets__file(struct outlets *outlets, const struct period *period)
{
	struct buf plain = { 0 }, packed = { 0 };
	struct sample_set set;

	outlets__gather(outlets, period, &set);
	set.by_name = true;
	sample_set__finish(&set);
	pprof__encode(&set, sample_set__all(&set), true, &plain);
	sample_set__exit(&set);
	export__gzip(buf__span(&plain), &packed);
	spool__add(&outlets->files, period->start, buf__span(&packed));
	buf__exit(&plain);
	buf__exit(&packed);
}

static void outlets__report(struct outlets *outlets, bool is_last)
{
	u64 elapsed = clock__now_ns() - outlets->logged.time;
	struct buf line = { 0 };
	struct error err;

	spool__flush(&outlets->spool);
	spool__flush(&outlets->files);
	if (outlets__write_metrics(outlets, &err))
		diag__warn(outlets->diag, "%s", err.text);
	if (!is_last && elapsed < outlets->log_interval && outlets->diag->verbose <= 0)
		return;
	health__add_line(&outlets->health, &outlets->logged, &line);
	diag__log(outlets->diag, DIAG_NOTE, "%s", buf__str(&line));
	buf__exit(&line);
	outlets->logged = outlets->health;
	outlets->log_interval = min(elapsed * LOG_INTERVAL_GROWTH, MAX_LOG_INTERVAL_NS);
}

void outlets__take(struct outlets *outlets, const struct period *period)
{
	if (period->profile->rows.nr && outlets__send(outlets))
		outlets__spool(outlets, period);
	if (period->profile->rows.nr && outlets->options->dir)
		outlets__file(outlets, period);
	health__count(&outlets->health, period->profile);
	outlets->health.lost += period->lost;
	outlets->health.names_size = period->names_size;
	if (!period->is_last)
		outlets__report(outlets, false);
}

void outlets__idle(struct outlets *outlets)
{
	outlets__report(outlets, false);
}

void outlets__close(struct outlets *outlets)
{
	u64 unwritten;

	sender__stop(&outlets->sender, STOP_GRACE_NS);
	outlets__report(outlets, true);
	unwritten =
		spool__totals(&outlets->spool).in_memory + spool__totals(&outlets->files).in_memory;
	if (unwritten)
		diag__warn(outlets->diag,
			   "%" PRIu64 " periods are lost, since they could not be written",
			   unwritten);
}
