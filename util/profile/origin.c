// SPDX-License-Identifier: GPL-2.0-only
#include "profile/origin.h"

#include <sys/utsname.h>
#include <time.h>

#include "base/clock.h"
#include "object/running-kernel.h"

/* How long after its last record a recording may have been closed. */
#define CLOSING_SLACK 30

struct origin recording__find_origin(const struct recording *recording, bool live)
{
	const struct env *env = &recording->env;
	s64 booted = time(NULL) - (s64)(clock__now_ns() / NSEC_PER_SEC);
	u64 end = max(recording->last_time,
		      recording->sideband.nr ? vec__last(&recording->sideband)->key : 0);
	char *boot_id = running_kernel__boot_id();
	struct origin origin = { 0 };
	struct utsname host;

	if (env__clock_offset(env, &origin.exact_epoch))
		origin.epoch = (s64)origin.exact_epoch / (s64)NSEC_PER_SEC;

	if (live) {
		origin.same_boot = true;
	} else if (*env->boot_id) {
		origin.same_boot = boot_id && !strcmp(boot_id, env->boot_id);
	} else if (!uname(&host) && (!*env->os_release || !strcmp(host.release, env->os_release)) &&
		   (!*env->hostname || !strcmp(host.nodename, env->hostname))) {
		/* Its clock counts from the boot, so its last record and the file's time date that.
		 */
		s64 epoch = origin.epoch ?: recording->mtime - (s64)(end / NSEC_PER_SEC);

		origin.same_boot = end && llabs(epoch - booted) <= CLOSING_SLACK;
	}
	if (origin.same_boot && !origin.epoch)
		origin.epoch = booted;
	free(boot_id);
	return origin;
}
