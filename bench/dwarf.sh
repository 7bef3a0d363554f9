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
samply_agrees dumps.data
if have_perf; then
	frames_agree 0.5 dumps.data --no-inline
	reports_agree 0.5 dumps.data --no-inline
	# With libdw, its default, perf 7.3 misses most of this program's inlined functions.
	printf '[addr2line]\nstyle = addr2line\n' >addr2line.config
	PERF_CONFIG=addr2line.config inlines_agree 0.5 dumps.data
	inlined_counts "$UPSTREAM" dumps.data | awk '{ found[FILENAME == "ours.counts"] += $1 }
		END { printf "    that is with addr2line; by default perf finds %.1f%% as many\n", 100 * found[0] / found[1] }' ours.counts -
fi

# compare COMMAND PERF_TARGET SAMPLY_TARGET [SECOND_CORE_TARGET]: samply knows nothing of inlined
# functions, so it takes part only where it has a target.
compare() {
	heading "$1"
	enter_floor dumps.data
	enter_one_core "$PERF $1 -i dumps.data"
	enter_tools "$1 -i dumps.data"
	[ -z "$3" ] || enter_samply dumps.data
	if [[ $1 = *--inline ]] && have_perf; then
		enter "perf with addr2line" "PERF_CONFIG=addr2line.config $UPSTREAM $1 -i dumps.data"
	fi
	race
	ratio perf liveperf "$2"
	[[ $1 != *--inline ]] || ratio "perf with addr2line" liveperf "$2"
	[ -z "$3" ] || ratio samply liveperf "$3"
	ratio liveperf "read once"
	ratio "one core" liveperf "${4:-}"
	[ -z "${4:-}" ] || serial_share "$PERF $1 -i dumps.data" "${seconds[one core]}"
}

compare "report --stdio --no-inline" 18 4.5 1.8
compare "script --inline" 25 "" 1.8
compare "report --stdio --inline" 30 ""
compare "script --no-inline" 10 2

heading "whole stacks"
ours=$(whole_share "$PERF" dumps.data)
printf '    %-38s %9.2f %%\n' liveperf "$ours"
verdict "--unwind-now / 99%" "$(whole_share "$PERF" now.data)" 99 1
printf '    %-38s %9d\n' "buffer overflows with --unwind-now" "$(record_count now.data LOST)"
printf '    %-38s %9d\n' "samples lost with --unwind-now" "$("$PERF" report -i now.data -g none 2>/dev/null | awk '/Total Lost Samples/ { print $NF }')"
if have_perf; then
	verdict "liveperf / perf" "$ours" "$(whole_share "$UPSTREAM" dumps.data)" 1
	"$UPSTREAM" "${record[@]}" -q -o dumps.data -- "${workload[@]}" >/dev/null
	verdict "bytes a sample: perf / --unwind-now" \
		$(($(stat -c %s dumps.data) / $(record_count dumps.data SAMPLE))) \
		$(($(stat -c %s now.data) / $(record_count now.data SAMPLE))) 25
fi
