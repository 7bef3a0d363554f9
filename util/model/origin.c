// SPDX-License-Identifier: GPL-2.0-only
/* Whether a recording was made in the boot that is running, and when by the wall clock. */
#include <sys/utsname.h>
#include <time.h>

#include "base/clock.h"
#include "model/machine-internal.h"
#include "object/running-kernel.h"

/* How long after its last record a recording may have been closed. */
#define CLOSING_SLACK 30

void machine__find_origin(struct machine *machine)
{
	const struct recording *recording = machine->recording;
	const struct env *env = &recording->env;
	s64 booted = time(NULL) - (s64)(clock__now_ns() / NSEC_PER_SEC);
	u64 end = max(recording->last_time,
		      recording->sideband.nr ? vec__last(&recording->sideband)->key : 0);
	char *boot_id = running_kernel__boot_id();
	struct utsname host;

	if (env__clock_offset(env, &machine->exact_epoch))
		machine->epoch = (s64)machine->exact_epoch / (s64)NSEC_PER_SEC;

	if (machine->options.live) {
		machine->same_boot = true;
	} else if (*env->boot_id) {
		machine->same_boot = boot_id && !strcmp(boot_id, env->boot_id);
	} else if (!uname(&host) && (!*env->os_release || !strcmp(host.release, env->os_release)) &&
		   (!*env->hostname || !strcmp(host.nodename, env->hostname))) {
		/* Its clock counts from boot, so its last record and its file's time say when that
		 * was. */
		s64 epoch = machine->epoch ?: recording->mtime - (s64)(end / NSEC_PER_SEC);

		machine->same_boot = end && llabs(epoch - booted) <= CLOSING_SLACK;
	}
	if (machine->same_boot && !machine->epoch)
		machine->epoch = booted;
	free(boot_id);
}
