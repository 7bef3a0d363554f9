#!/bin/bash
# Annotating the 20 hottest functions of a C++ program
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

c++ -O2 -g -pthread -o inlines "$WORKLOADS/inlines.cpp"
"$PERF" record -q -N -e cpu-clock:u ./inlines "$(scaled 50)" >/dev/null
ours="$PERF annotate --stdio -d inlines --max-functions 20"
$ours -n >ours.out

heading "$(grep -c 'Source code & Disassembly' ours.out) functions, with their source"
enter liveperf "$ours"
if have_perf; then
	# perf has no such limit, so it gets a recording's worth of the same functions by share.
	limit=$("$PERF" report -q --stdio -d inlines --sort symbol | awk 'NF && ++n <= 20 { share = $1 } END { print share - 0.005 }')
	theirs="$UPSTREAM annotate --stdio -d inlines --percent-limit $limit"
	$theirs -n >theirs.out 2>/dev/null
	heading "perf shows $(grep -c 'Source code & Disassembly' theirs.out)"
	for side in ours theirs; do
		sed -nE 's/^ *([1-9][0-9]*) :[ >]+([0-9a-f]+): .*/\1 \2/p' $side.out >$side.count
	done
	agree "samples by instruction" ours.count theirs.count 2
	enter perf "$theirs"
fi
race
ratio perf liveperf 10
