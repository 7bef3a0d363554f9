#!/bin/bash
# A million frame-pointer stacks: report with call graph, script, and how they scale
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

g++ -O2 -g -fno-omit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
rounds=$(rounds_for 26)
"$PERF" record -q -e cpu-clock -F 20000 -g -o large.data -- ./inlines "$rounds" 2 >/dev/null
"$PERF" record -q -e cpu-clock -F 20000 -g -o small.data -- ./inlines $((rounds / 10 + 1)) 2 >/dev/null
large=$(record_count large.data SAMPLE) small=$(record_count small.data SAMPLE)

measure_floor large.data
for command in "report --stdio" script; do
	name=${command%% *}
	heading "$name, $large samples"
	measure "liveperf $name" "$PERF $command --no-inline -i large.data"
	measure "one core" "LIVEPERF_THREADS=1 $PERF $command --no-inline -i large.data"
	measure "$small samples" "$PERF $command --no-inline -i small.data"
	if have_perf; then
		measure "perf $name" "$UPSTREAM $command --no-inline -i large.data"
	fi
	ratio "perf $name" "liveperf $name" 10
	ratio "one core" "liveperf $name"
	ratio "liveperf $name" "read once"
	# Ten times the samples may take eleven times as long.
	verdict "time per sample: few / many" "$(awk "BEGIN { print ${seconds[$small samples]} / $small }")" \
		"$(awk "BEGIN { print ${seconds[liveperf $name]} / $large }")" 0.91
done

heading "report --summary, with inlined functions and lines"
measure summary "$PERF report --summary -i large.data"
measure "the whole report" "$PERF report --stdio --inline -i large.data"
if have_perf; then
	measure "perf's flat report" "$UPSTREAM report --stdio --no-children -g none -i large.data"
fi
ratio "the whole report" summary
ratio "perf's flat report" summary 10
if have_perf; then
	symbol_counts "$PERF" large.data --no-inline >ours.counts
	symbol_counts "$UPSTREAM" large.data --no-inline >theirs.counts
	agree frames ours.counts theirs.counts
fi
