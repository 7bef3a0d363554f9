// SPDX-License-Identifier: GPL-2.0-only
#include "event/vendor-events.h"

#ifdef NO_LIBPFM4

const char *vendor_events__missing(void)
{
	return "install libpfm4-dev and build again";
}

void vendor_events__find(const char *name __maybe_unused, vendor_encodings *found __maybe_unused)
{
}

void vendor_events__list(void (*visit)(void *, const char *, const char *) __maybe_unused,
			 void *ctx __maybe_unused)
{
}

#else

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/strpool.h"
#include "object/dynlib.h"

/* clang-format off */
#define LIBPFM(X)									\
	X(pfm_initialize) X(pfm_get_pmu_info) X(pfm_get_event_info)	\
	X(pfm_get_event_attr_info) X(pfm_get_event_next) X(pfm_get_os_event_encoding)
/* clang-format on */

/* The library that is installed may know more models than the header did. */
#define MAX_MODELS 4096

struct libpfm {
	LIBPFM(DYNLIB_POINTER)
};

/* The library looks at the machine only the first time. */
static bool libpfm__open(struct libpfm *lib)
{
	return dynlib__load("libpfm.so.4", LIBPFM, lib) && lib->pfm_initialize() == PFM_SUCCESS;
}

/* Steps *@number to the next model that this machine has, but for the kernel's generic one. */
static bool libpfm__next_model(const struct libpfm *lib, int *number, pfm_pmu_info_t *model)
{
	while (++*number < MAX_MODELS) {
		*model = (pfm_pmu_info_t){ .size = PFM_PMU_INFO_ABI0 };
		if (lib->pfm_get_pmu_info(*number, model) == PFM_SUCCESS && model->is_present &&
		    model->type != PFM_PMU_TYPE_OS_GENERIC)
			return true;
	}
	return false;
}

const char *vendor_events__missing(void)
{
	struct libpfm lib;

	return dynlib__load("libpfm.so.4", LIBPFM, &lib) ? NULL : "install libpfm4";
}

static void libpfm__encode(const struct libpfm *lib, const char *name, vendor_encodings *found)
{
	/* The library fills as much as its own idea of the structure. */
	union {
		struct perf_event_attr attr;
		u8 room[512];
	} out = { .room = { 0 } };
	pfm_perf_encode_arg_t request = { .attr = &out.attr, .size = PFM_PERF_ENCODE_ABI0 };

	if (lib->pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
					   &request) != PFM_SUCCESS)
		return;
	/* An architecture's common events are also among those of its model. */
	vec__for_each(known, found) {
		if (known->type == out.attr.type)
			return;
	}
	vec__push(found, (struct vendor_encoding){ .type = out.attr.type,
						   .config = out.attr.config,
						   .config1 = out.attr.config1,
						   .config2 = out.attr.config2,
						   .only_user = out.attr.exclude_kernel,
						   .only_kernel = out.attr.exclude_user });
}

void vendor_events__find(const char *name, vendor_encodings *found)
{
	pfm_pmu_info_t model;
	struct libpfm lib;

	if (!libpfm__open(&lib))
		return;
	if (strstr(name, "::")) {
		libpfm__encode(&lib, name, found);
	} else {
		for (int number = 0; libpfm__next_model(&lib, &number, &model);) {
			__autofree char *qualified = xasprintf("%s::%s", model.name, name);

			libpfm__encode(&lib, qualified, found);
		}
	}
}

struct vendor_lister {
	struct libpfm lib;
	struct strpool seen; /* each instance of an uncore PMU has the same names */
	void (*visit)(void *ctx, const char *name, const char *description);
	void *ctx;
};

static void vendor_lister__offer(struct vendor_lister *lister, const char *event, const char *mask,
				 const char *description)
{
	__autofree char *name = xasprintf("%s%s%s", event, mask ? "." : "", mask ?: "");
	size_t before = lister->seen.strings.nr;

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	if (strpool__intern(&lister->seen, name, strlen(name)) == before)
		lister->visit(lister->ctx, name, description ?: "");
}

static void vendor_lister__event(struct vendor_lister *lister, int index)
{
	pfm_event_info_t event = { .size = PFM_EVENT_INFO_ABI0 };
	bool has_masks = false;

	if (lister->lib.pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = PFM_ATTR_INFO_ABI0 };

		if (lister->lib.pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) !=
			    PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		vendor_lister__offer(lister, event.name, mask.name, mask.desc);
	}
	if (!has_masks)
		vendor_lister__offer(lister, event.name, NULL, event.desc);
}

void vendor_events__list(void (*visit)(void *ctx, const char *name, const char *description),
			 void *ctx)
{
	struct vendor_lister lister = { .visit = visit, .ctx = ctx };
	pfm_pmu_info_t model;

	if (!libpfm__open(&lister.lib))
		return;
	for (int number = 0; libpfm__next_model(&lister.lib, &number, &model);) {
		for (int index = model.first_event; index >= 0;
		     index = lister.lib.pfm_get_event_next(index))
			vendor_lister__event(&lister, index);
	}
	strpool__exit(&lister.seen);
}

#endif
