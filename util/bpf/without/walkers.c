// SPDX-License-Identifier: GPL-2.0-only
#include "bpf/walkers.h"

int bpf_walkers__new(const struct bpf_walkers_options *options __maybe_unused,
		     struct bpf_walkers **walkers, struct error *err)
{
	*walkers = NULL;
	return error__set(err, -ENOTSUP,
			  "this build is without libbpf 1.1; install libbpf-dev and build again");
}

void bpf_walkers__delete(struct bpf_walkers *walkers __maybe_unused)
{
}

int bpf_walkers__load(struct bpf_walkers *walkers __maybe_unused,
		      enum runtime runtime __maybe_unused, struct error *err __maybe_unused)
{
	return -ENOTSUP;
}

int bpf_walkers__attach(struct bpf_walkers *walkers __maybe_unused, int event_fd __maybe_unused,
			bool can_detach __maybe_unused, struct error *err __maybe_unused)
{
	return -ENOTSUP;
}

void bpf_walkers__detach(struct bpf_walkers *walkers __maybe_unused)
{
}

int bpf_walkers__try(const struct bpf_walkers *walkers __maybe_unused)
{
	return -ENOTSUP;
}

void bpf_walkers__set_process(struct bpf_walkers *walkers __maybe_unused,
			      struct walk_key key __maybe_unused,
			      const struct walk_process_entry *entry __maybe_unused)
{
}

void bpf_walkers__set_thread(struct bpf_walkers *walkers __maybe_unused,
			     struct walk_key key __maybe_unused,
			     const struct walk_thread *thread __maybe_unused)
{
}

int bpf_walkers__fd(const struct bpf_walkers *walkers __maybe_unused)
{
	return -1;
}

void bpf_walkers__drain(struct bpf_walkers *walkers __maybe_unused)
{
}

u64 bpf_walkers__losses(const struct bpf_walkers *walkers __maybe_unused)
{
	return 0;
}

bool bpf__find_tracer(u32 *newest __maybe_unused)
{
	return false;
}
