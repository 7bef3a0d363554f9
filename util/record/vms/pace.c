// SPDX-License-Identifier: GPL-2.0-only
#include "record/vms/pace.h"

#include "base/clock.h"

#define MIN_WAIT_MS 1
#define MAX_WAIT_NS (60 * NSEC_PER_MSEC)
/* The wait grows by this share of the time that passes. */
#define RECOVERY 16

static u64 pace__wait(const struct pace *pace, u64 now)
{
	return min(pace->wait + (now - pace->since) / RECOVERY, MAX_WAIT_NS);
}

void pace__quicken(struct pace *pace, u64 now)
{
	*pace = (struct pace){ pace__wait(pace, now) / 2, now };
}

void pace__hurry(struct pace *pace, u64 now)
{
	*pace = (struct pace){ 0, now };
}

int pace__wait_ms(const struct pace *pace, u64 now)
{
	return MIN_WAIT_MS + (int)(pace__wait(pace, now) / NSEC_PER_MSEC);
}
