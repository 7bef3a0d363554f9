#!/bin/bash
# 100,000 stack dumps of deeply inlined C++: unwinding, inlines and --unwind-now
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

g++ -O2 -g -fomit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
record=(record -e cpu-clock -F 3999 --call-graph dwarf)
workload=(./inlines "$(rounds_for 13)" 2)
"$PERF" "${record[@]}" -q -o dumps.data -- "${workload[@]}" >/dev/null
"$PERF" "${record[@]}" -q --unwind-now -o now.data -- "${workload[@]}" >/dev/null

# The percentage of stacks that reach their thread's entry.
whole_share() {
	"$1" script -i "$2" -F ip,sym --no-inline 2>/dev/null | awk '
		NF { last = $2 }
		!NF && last != "" { all++; whole += last ~ /^(_start|_dl_start_user|_*(GI_+)?clone3?)$/; last = "" }
		END { print 100 * whole / all }'
}

heading "$(record_count dumps.data SAMPLE) samples"
measure_floor dumps.data
if have_samply; then
	measure samply "$SAMPLY import --save-only -o samply.json dumps.data"
	samply_agrees samply.json dumps.data
fi
for command in "report --stdio" script; do
	for inline in --inline --no-inline; do
		heading "${command%% *} $inline"
		measure liveperf "$PERF $command $inline -i dumps.data"
		measure "one core" "LIVEPERF_THREADS=1 $PERF $command $inline -i dumps.data"
		if have_perf; then
			measure perf "$UPSTREAM $command $inline -i dumps.data"
		fi
		ratio perf liveperf "$([ "$inline" = --inline ] && echo 30 || echo 10)"
		[ "$inline" = --inline ] || ratio samply liveperf 2
		ratio "one core" liveperf
	done
done

heading "whole stacks"
ours=$(whole_share "$PERF" dumps.data)
printf '    %-38s %9.2f %%\n' liveperf "$ours"
verdict "--unwind-now / 99%" "$(whole_share "$PERF" now.data)" 99 1
printf '    %-38s %9d\n' "buffer overflows with --unwind-now" "$(record_count now.data LOST)"
printf '    %-38s %9d\n' "samples lost with --unwind-now" "$("$PERF" report -i now.data -g none 2>/dev/null | awk '/Total Lost Samples/ { print $NF }')"
if have_perf; then
	verdict "liveperf / perf" "$ours" "$(whole_share "$UPSTREAM" dumps.data)" 1
	symbol_counts "$PERF" dumps.data --no-inline >ours.counts
	symbol_counts "$UPSTREAM" dumps.data --no-inline >theirs.counts
	agree frames ours.counts theirs.counts 2
	"$UPSTREAM" "${record[@]}" -q -o dumps.data -- "${workload[@]}" >/dev/null
	verdict "bytes a sample: perf / --unwind-now" \
		$(($(stat -c %s dumps.data) / $(record_count dumps.data SAMPLE))) \
		$(($(stat -c %s now.data) / $(record_count now.data SAMPLE))) 25
fi
