#!/bin/bash
# 1.6 million frame-pointer stacks: report with call graph, script, and how they scale
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

g++ -O2 -g -fno-omit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
record_stacks large.data "$(scaled 1600000)"
record_stacks small.data "$(scaled 160000)"
large=$(record_count large.data SAMPLE) small=$(record_count small.data SAMPLE)

heading "$large samples"
if have_perf; then
	frames_agree 0.5 large.data --no-inline
	reports_agree 0.5 large.data --no-inline
fi

for command in "report --stdio" script; do
	heading "${command%% *} --no-inline"
	ours="$PERF $command --no-inline -i large.data"
	enter_floor large.data
	enter_one_core "$ours"
	enter "$small samples" "$PERF $command --no-inline -i small.data"
	enter_tools "$command --no-inline -i large.data"
	race
	ratio perf liveperf 10
	# Ten times the samples may take eleven times as long.
	verdict "time per sample: few / many" "$(quotient "$small samples" liveperf)" "$(awk "BEGIN { print $small / $large }")" 0.91
	if [ "$command" = script ]; then
		ratio liveperf "read once"
		ratio "one core" liveperf
	else
		ratio liveperf "read once" "at most 5"
		ratio "one core" liveperf 1.8
		serial_share "$ours" "${seconds[one core]}"
	fi
done

heading "report --summary, with inlined functions and lines"
enter summary "$PERF report --summary -i large.data"
enter "the whole report" "$PERF report --stdio --inline -i large.data"
! have_perf || enter "perf's flat report" "$UPSTREAM report --stdio --no-children -g none -i large.data"
race
ratio "the whole report" summary
ratio "perf's flat report" summary 10
