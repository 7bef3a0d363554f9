/* SPDX-License-Identifier: GPL-2.0-only */
/* The hooks that recordings have by default. Each belongs to the recorder that it is added to. */
#ifndef LIVEPERF_RECORD_HOOKS_H
#define LIVEPERF_RECORD_HOOKS_H

#include "record/recorder.h"

/* The mappings of the kernel and its modules, those that are loaded later included. */
struct record_hook *kernel_hook__new(void);
/* A copy of the kernel's text and symbols in the recording's directory. */
struct record_hook *kcore_hook__new(void);
/* The names, code and source lines of BPF programs. */
struct record_hook *bpf_event_hook__new(void);
/* The programs that such a hook has captured in this slice. */
struct bpf_store *bpf_event_hook__store(struct record_hook *hook);
/* The build-ids of the files that samples hit, and their copies in the build-id cache. */
struct record_hook *build_id_hook__new(void);

/* Holds samples back until a slice ends, and keeps only the newest. */
struct record_hook *overwrite_hook__new(void);
/* Counters' values in samples, from totals to growth; with @sums, back to totals of the slice. */
struct record_hook *rebase_hook__new(bool sums);

/* The names of cgroups, for --all-cgroups. */
struct record_hook *cgroups_hook__new(void);
/* The markers of jitdumps on noexec mounts. It goes before every other hook. */
struct record_hook *stand_ins_hook__new(void);
/* The jitdumps and perf maps of the recorded processes, kept in the recording. */
struct record_hook *jit_files_hook__new(bool tidies);
/*
 * Once a recording is complete, removes the files in it that the command's ended processes wrote,
 * except for the runtimes that have a bit in @users_own.
 */
void jit_files_hook__tidy(struct record_hook *hook, const struct recorder *rec, u32 users_own);

/* Adds those that ->options call for. Hooks added earlier see the records before these do. */
void recorder__add_standard_hooks(struct recorder *rec);

#endif
