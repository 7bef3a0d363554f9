#!/bin/bash
# Node.js compiling thousands of functions: report and inject -j
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

have node node || exit 0
"$PERF" record -q -e cpu-clock -F 4999 -g -o raw.data -- \
	node --perf-prof --interpreted-frames-native-stack "$WORKLOADS/churn.js" "$(scaled 5000)" >/dev/null
flat="--stdio --no-children -g none"
clean="find . -name 'jitted-*' -prune -exec rm -rf {} +"

# The disk space of an inject is that of its ELF files and of what it adds to the cache.
used() {
	find . \( -name 'jitted-*' -o -path './.debug/*' \) -printf '%i %k\n' |
		awk '!seen[$1]++ { sum += $2 } END { print sum + 0 }'
}

heading "$(record_count raw.data SAMPLE) samples"
samply_agrees raw.data
if have_perf; then
	before=$(used)
	"$PERF" inject -j -i raw.data -o ours.data
	ours_used=$(($(used) - before))
	symbol_counts "$UPSTREAM" ours.data --no-inline >injected.counts
	sh -c "$clean"
	"$UPSTREAM" inject -j -i raw.data -o theirs.data
	theirs_used=$(($(used) - before))
	symbol_counts "$UPSTREAM" theirs.data --no-inline >theirs.counts
	symbol_counts "$PERF" raw.data --no-inline >ours.counts
	agree frames ours.counts theirs.counts
	agree "frames after inject" injected.counts theirs.counts
	report_rows "$PERF" raw.data --no-children --raw-names >ours.rows
	report_rows "$UPSTREAM" theirs.data --no-children >theirs.rows
	rows_agree 0.5 ours.rows theirs.rows
fi

heading "raw recording to flat report"
report="$PERF report $flat -i raw.data"
enter_floor raw.data jit-*.dump
enter liveperf "$report"
enter_one_core "$report"
enter_samply raw.data
! have_perf || enter perf "$UPSTREAM inject -j -i raw.data -o theirs.data && $UPSTREAM report $flat -i theirs.data" "$clean"
race
ratio perf liveperf 100
ratio samply liveperf 11
memory_ratio samply liveperf 1
ratio liveperf "read once" "at most 5"
ratio "one core" liveperf 1.8
serial_share "$report" "${seconds[one core]}"

heading "inject -j"
enter liveperf "$PERF inject -j -i raw.data -o ours.data" "$clean"
! have_perf || enter perf "$UPSTREAM inject -j -i raw.data -o theirs.data" "$clean"
race "$BENCH_REPEAT"
ratio perf liveperf 50
! have_perf || verdict "disk: perf / liveperf" "$theirs_used" "$ours_used" 20
