#!/bin/bash
# arm64 and its PMU
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=../../lib/common.sh
. "$(dirname "$0")/../../lib/common.sh"
# shellcheck source=../../lib/stacks.sh
. "$(dirname "$0")/../../lib/stacks.sh"

CALLERS='^leaf;(left;|right;|left;right;)main;'

# build_calls PROTECTION: leaf() keeps no frame.
build_calls() {
	gcc -O1 -g -mbranch-protection="$1" "$WORKLOADS/calls.c" -o calls
}

test_counting_beside_upstream() {
	local ours theirs
	"$PERF" stat -x, -e cycles,instructions,armv8_pmuv3/cpu_cycles/,task-clock -o ours -- sleep 0.01
	"$UPSTREAM" stat -x, -e cycles,instructions,armv8_pmuv3/cpu_cycles/,task-clock -o theirs -- sleep 0.01
	has ours '^[1-9][0-9]*,,cycles,.*GHz$'
	ours=$(sed -En 's/^[0-9.]+,/N,/; /,/ p' ours | cut -d, -f 1-3)
	theirs=$(sed -En 's/^[0-9.]+,/N,/; /,/ p' theirs | cut -d, -f 1-3)
	equal "$ours" "$theirs"
	"$PERF" list hw pmu >listed
	has listed 'cpu-cycles OR cycles'
	has listed armv8_pmuv3/cpu_cycles/
	lacks listed '^  instructions'
}

test_the_caller_of_a_leaf() {
	local recorder
	build_calls none
	for recorder in "$PERF" "$UPSTREAM"; do
		"$recorder" record -q -N -F 500 -g -- ./calls 5
		"$PERF" evlist >events
		has events '^cycles'
		stacks "$PERF" --no-inline >ours
		at_least "$(share ours '^leaf;' "$CALLERS")" 100
		stacks "$UPSTREAM" --no-inline >theirs
		equal "$(leaf_and_callers ours)" "$(leaf_and_callers theirs)" "the innermost frames"
	done
}

test_signed_return_addresses() {
	build_calls pac-ret+leaf
	"$PERF" record -q -N -F 500 -g -- ./calls 5
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^leaf;' "$CALLERS")" 100
	lacks ours '^right;right;'
	"$PERF" record -q -N -F 500 --call-graph dwarf -- ./calls 5
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^leaf;' "$CALLERS.*_start;\$")" 100
}

test_a_clock_that_the_pmu_refuses() {
	refuses 'cannot read the realtime clock.*-k raw' "$PERF" record -k real -- true
	"$PERF" record -q -N -k raw -- true
	"$PERF" record -q -N -k real -e cpu-clock -- true
}

test_node() {
	"$PERF" record -q -N -F 200 --jit -g -- node --no-turbo-inlining "$WORKLOADS/hot.js" 1500
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^[A-Za-z]*:.inner ' '^[^;]*;[^;]*middle [^;]*;[^;]*outer ')" 99
}

run_test "$@"
