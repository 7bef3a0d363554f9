#!/bin/bash
# In the guest: starting among 1,000 BPF programs, and a probe's first event
# SPDX-License-Identifier: GPL-2.0-only
self=$(realpath "$0")
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

if [ -z "${LIVEPERF_GUEST:-}" ]; then
	have QEMU qemu-system-x86_64 || exit 0
	cc -o load "$WORKLOADS/bpf-load.c"
	LIVEPERF_GUEST_THREADS=multi "$ROOT/scripts/guest" env "BENCH_SCALE=$BENCH_SCALE" "BENCH_REPEAT=$((BENCH_REPEAT < 3 ? BENCH_REPEAT : 3))" \
		"PERF=$PERF" "LOAD=$PWD/load" "$self"
	exit
fi

# Each tool starts a command, sees its first call of sync(), says so and ends.
cat >first.c <<'END'
#include <liveperf.h>
SEC("tracepoint/syscalls/sys_enter_sync") int first(void *ctx)
{
	int pid = bpf_get_current_pid_tgid() >> 32;
	return liveperf_output(ctx, &pid);
}
END
cat first.c - >hooked.c <<'END'
SEC("perfhook:output") void show(struct liveperf_record *record) { printf("event %u\n", record->pid); }
END
printf '%s\n' 'tracepoint:syscalls:sys_enter_sync { printf("event %d\n", pid); exit(); }' >first.bt
probe() {
	echo "$PERF record -q -N -e $1 /bin/sync"
}

heading "from the command to the first event of a probe"
sh -c "$(probe hooked.c)" | grep -q event
sh -c "$(probe first.c)"
"$PERF" script | grep -q first.c
measure cold "$(probe first.c)" "rm -rf .cache/liveperf/probes"
measure warm "$(probe first.c)"
measure "cold, with a hook" "$(probe hooked.c)" "rm -rf .cache/liveperf/probes"
measure "warm, with a hook" "$(probe hooked.c)"
if have bpftrace bpftrace; then
	bpftrace first.bt -c /bin/sync | grep -q event
	measure bpftrace "bpftrace first.bt -c /bin/sync"
	ratio bpftrace cold 1
	ratio bpftrace warm 5
	ratio bpftrace "cold, with a hook" 1
	ratio bpftrace "warm, with a hook" 5
fi

programs=$(scaled 1000)
"$LOAD" many 900000 "$programs" &
until [ "$(grep -c '_many' /proc/kallsyms)" -ge "$programs" ]; do kill -0 $!; done
heading "record with $programs programs loaded"
measure liveperf "$PERF record -q -N -F 100 -o ours.data true"
if have_perf; then
	measure perf "$UPSTREAM record -q -N -F 100 -o theirs.data true"
	ratio perf liveperf 1
	for side in ours theirs; do
		echo "$("$PERF" report -i $side.data --header-only | grep -c _many) programs" >$side.count
	done
	agree programs ours.count theirs.count
fi
kill $!
