// SPDX-License-Identifier: GPL-2.0-only
#include "record/hooks.h"

void recorder__add_standard_hooks(struct recorder *rec)
{
	const struct record_options *options = &rec->options;
	bool partial = options->overwrite || switch_options__any(&options->switch_output);

	if (partial)
		recorder__add_hook(rec, rebase_hook__new(false));
	if (options->overwrite)
		recorder__add_hook(rec, overwrite_hook__new());
	if (partial)
		recorder__add_hook(rec, rebase_hook__new(true));
	recorder__add_hook(rec, kernel_hook__new());
	if (options->all_cgroups && options->synthesis & SYNTHESIZE_CGROUPS)
		recorder__add_hook(rec, cgroups_hook__new());
	if (options->kcore || options->text_poke)
		recorder__add_hook(rec, kcore_hook__new());
	if (!options->no_bpf_event)
		recorder__add_hook(rec, bpf_event_hook__new());
	if (options->output && !options->no_buildid)
		recorder__add_hook(rec, build_id_hook__new());
}
