#!/bin/bash
# record's own start-up, its cost to the program, and opening a small recording
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

have_perf || exit 0
heading "record -- true"
enter liveperf "$PERF record -q -e cpu-clock -o ours.data -- true"
enter perf "$UPSTREAM record -q -e cpu-clock -o theirs.data -- true"
race
ratio perf liveperf 10

heading "report on a small recording"
g++ -O2 -fno-omit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
"$UPSTREAM" record -q -e cpu-clock -o small.data -- ./inlines 2 1 >/dev/null
reports_agree 2 small.data
enter_tools "report --stdio -i small.data"
race
ratio perf liveperf 2

# The program is timed from inside the recording. The tools differ by less than runs do, so they take
# turns at going first, and there are many runs.
heading "the recorded program, two threads at 10 kHz with call chains"
workload=("$PERF" bench --time -- ./inlines "$(scaled 15)" 2)
declare -A programs=([liveperf]=$PERF [perf]=$UPSTREAM)
order=(liveperf perf)
for ((try = 0; try < 4 * BENCH_REPEAT + 1; try++)); do
	"${workload[@]}" >>alone
	for name in "${order[@]}"; do
		"${programs[$name]}" record -q -N -e cpu-clock -F 10000 -g -o "$name.data" -- "${workload[@]}" >>"$name"
	done
	order=("${order[1]}" "${order[0]}")
done
for name in alone liveperf perf; do
	read -r low middle high < <(sort -n "$name" | awk '{ time[NR] = $1 }
		END { print time[int((NR + 3) / 4)], time[int((NR + 1) / 2)], time[int((3 * NR + 3) / 4)] }')
	printf '    %-38s %9.4f s (median; quartiles %.3f and %.3f)\n' "$name" "$middle" "$low" "$high"
done
verdict "perf / liveperf" "$(paste perf liveperf | awk '{ print $1 / $3 }' | median)" 1 1
