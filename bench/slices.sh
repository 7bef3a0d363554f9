#!/bin/bash
# Closing slices beside a jitdump of a gigabyte
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

gcc -O1 "$WORKLOADS/stepjit.c" -o stepjit
functions=$(scaled 950000)
./stepjit dump junk:"$functions" load:hot touch:ready until:stop &
workload=$!
until [ -e ready ]; do sleep 0.1; done
heading "$functions functions in $(($(stat -c %s jit-$workload.dump) >> 20)) MB, ten slices"

# The kernel asks for a ring to be drained when it is half full. The other half of these holds 10 ms
# of samples, so one is lost only if a ring waits for longer than that.
slices() {
	"$PERF" bench --time -- "$1" record -e cpu-clock:u -c 250000 --call-graph dwarf,1400 -m 32 -k mono \
		--switch-output=1s -o "$2.data" -p $workload -- sleep 10 2>"$2.log" >"$2.time"
	for slice in "$2".data.2*; do
		"$PERF" script -G -F time --show-lost-events -i "$slice" 2>/dev/null
	done | awk '/PERF_RECORD_LOST lost/ { lost += $NF } END { print lost + 0 }' >"$2.lost"
	printf '    %-24s %6d samples lost %6d MB of memory %6d kB a slice\n' "$2" "$(cat "$2.lost")" \
		$(($(cut -d ' ' -f 2 "$2.time") >> 10)) "$(find . -name "$2.data.2*" -printf '%k\n' | sort -n | tail -n 1)"
}

slices "$PERF" liveperf
! have_perf || slices "$UPSTREAM" perf
touch stop
wait
rm jit-*.dump
echo "    the rings wait under 10 ms: $([ "$(cat liveperf.lost)" = 0 ] && echo met || echo MISSED)"
echo "    the recorder's peak memory for each function: $(($(cut -d ' ' -f 2 liveperf.time) * 1024 / functions)) bytes"
for slice in liveperf.data.2*; do
	"$PERF" script -i "$slice" -G -F ip,sym 2>/dev/null
done | awk '{ all++; hot += $2 == "hot" } END { printf "    %.1f%% of %d samples are named hot\n", 100 * hot / all, all; exit hot < 0.9 * all }'
