// SPDX-License-Identifier: GPL-2.0-only
#include "view/summary/callers.h"

static bool is_system_code(const struct profile *profile, const struct site *site)
{
	const struct function *function = profile__function(profile, site);
	const struct dso *dso = profile__dso(profile, function->dso);

	if (function->lang != LANG_NATIVE)
		return function->lang == LANG_KERNEL;
	/* Without inlined frames, a function of the program has the lines of headers too. */
	if (profile->options.inlines && site->file &&
	    (str__after(site->file, "/usr/include/", "/rustc/") ||
	     strstr(site->file, "/include/c++/")))
		return true;
	return str__after(dso->short_name, "libc.so", "libc-2", "libm.so", "libpthread", "ld-linux",
			  "ld-musl", "libgcc_s.so", "libstdc++.so", "libc++.so", "[vdso]");
}

/* Moves @at to the function that called its own. Returns false at the outermost. */
static bool charge__ascend(struct charge *at, const struct profile *profile)
{
	if (at->spot.site != profile__outer_site(profile, at->spot.frame)) {
		at->spot.site++;
		return true;
	}
	while (at->callers != NO_ID) {
		const struct stack *stack = &profile->stacks.items[at->callers];

		at->callers = stack->caller;
		if (at->in_language && !profile__outer_function(profile, stack->frame)->of_language)
			continue;
		at->spot.frame = profile__frame(profile, stack->frame);
		at->spot.site = &profile->sites.items[at->spot.frame->first_site];
		return true;
	}
	return false;
}

struct caller attribution__find_caller(const struct attribution *attribution,
				       const struct charge *charge)
{
	u32 callee = attribution__function(attribution, charge->spot.site);
	struct caller nearest = { .is_direct = true };
	struct charge at = *charge;

	/* Code without frame pointers leaves words in a chain that are no calls. */
	while (charge__ascend(&at, attribution->profile) && at.spot.frame->dso != NO_ID) {
		if (attribution__function(attribution, at.spot.site) == callee)
			continue;
		if (!is_system_code(attribution->profile, at.spot.site))
			return (struct caller){ .spot = at.spot, .is_direct = !nearest.spot.site };
		if (!nearest.spot.site)
			nearest.spot = at.spot;
	}
	return nearest;
}
