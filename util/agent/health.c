// SPDX-License-Identifier: GPL-2.0-only
#include "agent/health.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"
#include "output/percent.h"
#include "runtime/jit-name.h"

#define MEGABYTE (1024.0 * 1024.0)

void health__count(struct health *health, const struct profile *profile)
{
	health->periods++;
	vec__for_each(row, &profile->rows) {
		const struct function *function = profile__outer_function(profile, row->frame);

		health->samples += row->count;
		if (!function->name || function->is_made_up || !strcmp(function->name, UNREAD_NAME))
			health->unnamed += row->count;
	}
}

void health__measure(struct health *health)
{
	__autofree char *pages = file__read_line("/proc/self/statm");
	const char *resident = pages ? strchr(pages, ' ') : NULL;
	struct timespec cpu;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
	health->time = clock__now_ns();
	health->cpu_ns = timespec__ns(&cpu);
	health->memory_size = resident ? strtoull(resident, NULL, 10) * getpagesize() : 0;
}

void health__add_line(const struct health *health, const struct health *before, struct buf *out)
{
	u64 samples = health->samples - before->samples, time = health->time - before->time;
	u64 refused = health->sender.refused - before->sender.refused;
	u64 dropped = health->spool.dropped - before->spool.dropped;

	buf__printf(out, "in %.0f s: %" PRIu64 " samples, %" PRIu64 " lost, %.1f%% unnamed; ",
		    (double)time / NSEC_PER_SEC, samples, health->lost - before->lost,
		    percent__of(health->unnamed - before->unnamed, samples));
	buf__printf(out, "spool %" PRIu64 " periods, %.1f MB", health->spool.periods,
		    (double)health->spool.bytes / MEGABYTE);
	if (dropped)
		buf__printf(out, ", %" PRIu64 " periods dropped", dropped);
	if (refused)
		buf__printf(out, ", %" PRIu64 " requests refused", refused);
	buf__printf(out, "; %.2f%% of a core, %.0f MB of memory",
		    percent__of(health->cpu_ns - before->cpu_ns, time),
		    (double)(health->memory_size + health->names_size) / MEGABYTE);
}

void health__add_metrics(const struct health *health, struct buf *out)
{
	const struct sender_totals *sender = &health->sender;
	const struct spool_totals *spool = &health->spool;
	const struct {
		const char *name, *help;
		u64 value, divisor;
	} metrics[] = {
		{ "periods_total", "Periods closed", health->periods, 1 },
		{ "samples_total", "Samples in those", health->samples, 1 },
		{ "lost_samples_total", "Records that the kernel dropped", health->lost, 1 },
		{ "unnamed_samples_total", "Samples in a function without a name", health->unnamed,
		  1 },
		{ "restarts_total", "Times that the events were opened anew", health->restarts, 1 },
		{ "spool_periods", "Periods in the spool", spool->periods, 1 },
		{ "spool_bytes", "Their size", spool->bytes, 1 },
		{ "spool_waiting_periods", "Those that are still to be sent", spool->waiting, 1 },
		{ "spool_unwritten_periods", "Those that are only in memory", spool->in_memory, 1 },
		{ "dropped_periods_total", "Periods that went unsent for a limit", spool->dropped,
		  1 },
		{ "damaged_periods_total", "Files in the spool that were damaged", sender->damaged,
		  1 },
		{ "accepted_requests_total", "Requests that the server took", sender->accepted, 1 },
		{ "accepted_bytes_total", "The size of their bodies", sender->bytes, 1 },
		{ "refused_requests_total", "Requests refused for good", sender->refused, 1 },
		{ "failed_requests_total", "Requests that have to be made again", sender->failed,
		  1 },
		{ "last_accepted_timestamp_seconds", "When the server last took a request",
		  sender->last_accepted, NSEC_PER_SEC },
		{ "cpu_seconds_total", "CPU time of the agent", health->cpu_ns, NSEC_PER_SEC },
		{ "resident_memory_bytes", "Memory of the agent", health->memory_size, 1 },
		{ "names_memory_bytes", "Its memory for runtimes' functions, besides that",
		  health->names_size, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		const char *name = metrics[i].name;

		buf__printf(out, "# HELP liveperf_agent_%s %s.\n", name, metrics[i].help);
		buf__printf(out, "# TYPE liveperf_agent_%s %s\n", name,
			    str__ends(name, "_total") ? "counter" : "gauge");
		buf__printf(out, "liveperf_agent_%s %.15g\n", name,
			    (double)metrics[i].value / (double)metrics[i].divisor);
	}
}
