#!/bin/bash
# Recorded slices, as one profile
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stepjit.sh
. "$TESTS/shell/lib/stepjit.sh"

FIELDS=(--ns -F 'comm,tid,time,period,event,ip,sym,dso')

# record_slices OPTION... -- COMMAND...: into the folder "kept", and sets "slices".
record_slices() {
	mkdir kept
	"$PERF" record -q -N -F 2000 --switch-output=8K -o kept/perf.data "$@" >/dev/null
	slices=(kept/perf.data.*)
	# Only the last can be empty, which report would refuse by itself.
	"$PERF" report --stats -i "${slices[-1]}" >counts
	grep -q 'SAMPLE events: *[1-9]' counts || rm "${slices[-1]}"
	slices=(kept/perf.data.*)
}

# The recorder ends a slice when it gets round to it, so the workload goes on until there are three.
record_jit() {
	need_stepjit
	(
		eventually has_three_slices
		touch stop
	) &
	record_slices "$@" -- ./stepjit dump cycle:60 load:hot run:100 until:stop
	rm jit-*.dump
}

has_three_slices() {
	[ "$(find kept -name 'perf.data.2*' | wc -l)" -ge 3 ]
}

# each OPTION...: runs perf on each slice by itself.
each() {
	local slice
	for slice in "${slices[@]}"; do
		"$PERF" "$@" -i "$slice"
	done
}

# Adds up lines that end with a number, by the rest.
add_up() {
	awk 'NF { n = $NF; $NF = ""; sums[$0] += n } END { for (key in sums) print key sums[key] }' | sort
}

test_every_command_gives_the_sum() {
	local reversed=() slice
	record_jit -e cpu-clock:u -g
	each script "${FIELDS[@]}" >alone
	has alone ' f[0-9]+ \(.*/jit-'
	for slice in "${slices[@]}"; do
		reversed=(-i "$slice" "${reversed[@]}")
	done
	echo 'still being written' >kept/perf.data
	for input in '-i kept' "-i ${slices[*]}" "${reversed[*]}"; do
		# shellcheck disable=SC2086 # it is several words
		"$PERF" script "${FIELDS[@]}" $input >together
		same_files alone together
	done

	each data convert --to-folded - | add_up >alone
	"$PERF" data convert --to-folded - -i "${slices[@]}" | add_up >together
	same_files alone together
	each report --stdio -q -g none --no-children -F sym,sample | matching -v '^#' | add_up >alone
	"$PERF" report --stdio -q -g none --no-children -F sym,sample -i "${slices[@]}" |
		matching -v '^#' >rows
	add_up <rows >together
	same_files alone together
	equal "$(count '\] hot ' rows)" 1 "the number of rows of hot"

	"$PERF" annotate --stdio -i "${slices[@]}" hot >listing
	equal "$(matching -o '[0-9]+ samples' listing)" "$(matching '\] hot ' alone | cut -d ' ' -f 3) samples"
	"$PERF" report --summary -i kept >summary
	has summary "^kept: .* $("$PERF" script -G -F time -i kept | wc -l) samples"
	"$PERF" report --tasks -i kept >tasks
	equal "$(count stepjit tasks)" 1 "the number of tasks"
	"$PERF" flamegraph -q "${slices[@]}" -o all.svg
	has all.svg 'hot'
	"$PERF" flamegraph -q kept/ --diff kept
	has flamegraph.html '"kept/"'
	"$PERF" diff kept 'kept/perf.data.2*' >compared
	has compared '^# Total: (.*) in kept, then \1 in kept/perf.data.2\*'

	refuses 'the output would replace the input' "$PERF" data convert -i kept --to-json "${slices[1]}"
	refuses 'archives can be read together' "$PERF" archive kept
	refuses 'inject takes one at a time' "$PERF" inject -j -i kept -o injected
	"$PERF" archive -q "${slices[1]}"
	refuses 'are the same slice' "$PERF" script -i kept/perf.data.2*
	"$PERF" script "${FIELDS[@]}" -i kept >alone
	mv "${slices[1]}.archive" "${slices[1]}"
	"$PERF" script "${FIELDS[@]}" -i kept >together
	same_files alone together
}

test_counters_of_a_group_and_a_gap() {
	record_jit -e '{cpu-clock,task-clock}:Su' -z --no-inherit
	rm "${slices[1]}"
	slices=(kept/perf.data.*)
	each script "${FIELDS[@]}" >alone
	has alone task-clock
	"$PERF" script "${FIELDS[@]}" -i kept >together
	same_files alone together
}

test_folder_without_the_slices_of_one_recording() {
	mkdir kept
	refuses 'kept: it is no recording, and holds no finished slice' "$PERF" report -i kept
	touch kept/{a,b}.2027010112000000
	refuses "several recordings; name those of one, as in 'kept/a.2\*'" "$PERF" report -i kept
}

run_test "$@"
