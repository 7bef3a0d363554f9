#!/bin/bash
# Node.js compiling thousands of functions: report and inject -j
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

have node node || exit 0
"$PERF" record -q -e cpu-clock -F 4999 -g -o raw.data -- \
	node --perf-prof --interpreted-frames-native-stack "$WORKLOADS/churn.js" "$(scaled 5000)" >/dev/null
flat="--stdio --no-children -g none"

heading "raw recording to flat report"
measure_floor raw.data jit-*.dump
measure liveperf "$PERF report $flat -i raw.data"
if have_samply; then
	measure samply "$SAMPLY import --save-only -o samply.json raw.data"
	samply_agrees samply.json raw.data
fi

# The disk space of an inject is that of its ELF files and of what it adds to the cache.
used() {
	find . \( -name 'jitted-*' -o -path './.debug/*' \) -printf '%i %k\n' |
		awk '!seen[$1]++ { sum += $2 } END { print sum }'
}
clean="find . -name 'jitted-*' -prune -exec rm -rf {} +"
before=$(used)
measure "liveperf inject" "$PERF inject -j -i raw.data -o ours.data" "$clean"
ours_used=$(($(used) - ${before:-0}))
if have_perf; then
	symbol_counts "$UPSTREAM" ours.data --no-inline >injected.counts
	measure "perf inject" "$UPSTREAM inject -j -i raw.data -o theirs.data" "$clean"
	theirs_used=$(($(used) - ${before:-0}))
	measure "perf report" "$UPSTREAM report $flat -i theirs.data"
	seconds[perf]=$(awk "BEGIN { print ${seconds[perf inject]} + ${seconds[perf report]} }")
	symbol_counts "$UPSTREAM" theirs.data --no-inline >theirs.counts
	symbol_counts "$PERF" raw.data --no-inline >ours.counts
	agree "frames" ours.counts theirs.counts
	agree "frames after inject" injected.counts theirs.counts
	verdict "disk: perf inject / liveperf inject" "$theirs_used" "$ours_used" 20
fi
ratio perf liveperf 100
ratio samply liveperf 4
memory_ratio samply liveperf 1
ratio "perf inject" "liveperf inject" 50
ratio liveperf "read once"
