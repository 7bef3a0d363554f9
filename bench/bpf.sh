#!/bin/bash
# In the guest: starting among 1,000 BPF programs, and a probe's first event
# SPDX-License-Identifier: GPL-2.0-only
self=$(realpath "$0")
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

if [ -z "${LIVEPERF_GUEST:-}" ]; then
	have QEMU qemu-system-x86_64 || exit 0
	cc -o load "$WORKLOADS/bpf-load.c"
	cc -static -o sync-at "$WORKLOADS/sync-at.c"
	# With a thread for each CPU, QEMU now and again crashes a kernel that patches itself.
	for _ in 1 2 3 4 5; do
		status=0
		LIVEPERF_GUEST_THREADS=multi "$ROOT/scripts/guest" env "BENCH_SCALE=$BENCH_SCALE" "BENCH_REPEAT=$BENCH_REPEAT" \
			"PERF=$PERF" "LOAD=$PWD/load" "SYNC_AT=$PWD/sync-at" "$self" >figures 2>complaints || status=$?
		grep -q 'Kernel panic' complaints || break
	done
	cat figures
	cat complaints >&2
	exit "$status"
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
cp "$SYNC_AT" sync-at
tools=(cold warm "cold, with a hook" "warm, with a hook")
! have bpftrace bpftrace || tools+=(bpftrace)

run_tool() {
	./sync-at -
	case $1 in
	bpftrace) bpftrace first.bt -c ./sync-at ;;
	*hook) "$PERF" record -q -N -e hooked.c ./sync-at ;;
	*) "$PERF" record -q -N -e first.c ./sync-at ;;
	esac
	./sync-at -
}

# keep_time NAME FROM TO: adds the distance between two of the times that the last run printed to a file.
keep_time() {
	awk -v from="$2" -v to="$3" '$1 == "at" { at[++n] = $2 } END { print at[to] - at[from] }' said >>"$1.times"
}

# An emulator's speed drifts, so the tools take turns. Each goes twice, and only its second run counts,
# since the first also pays for the emulator to translate its code again.
for ((round = 0; round < BENCH_REPEAT; round++)); do
	for ((turn = 0; turn < 2 * ${#tools[@]}; turn++)); do
		tool=${tools[turn / 2]}
		[[ $tool != cold* ]] || rm -rf .cache/liveperf/probes
		run_tool "$tool" >said
		case $tool in
		cold | warm) "$PERF" script | grep -q first.c ;;
		*) grep -q event said ;;
		esac
		((turn % 2)) || continue
		keep_time "$tool" 1 2
		keep_time "$tool, to its exit" 1 3
	done
done
for end in "" ", to its exit"; do
	heading "from the command${end:- to the first event of a probe}"
	for tool in "${tools[@]}"; do
		printf '    %-38s %9.3f s\n' "$tool" "$(median "$tool$end.times")"
	done
	for tool in "${tools[@]:0:4}"; do
		target=$([[ $tool = cold* ]] && echo 1 || echo 5)
		[ ! -e bpftrace.times ] ||
			verdict "bpftrace / $tool" "$(median "bpftrace$end.times")" "$(median "$tool$end.times")" \
				"$([ -n "$end" ] || echo "$target")"
	done
done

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
