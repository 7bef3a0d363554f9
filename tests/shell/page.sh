#!/bin/bash
# Working in the flame graph's page
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/page.sh
. "$TESTS/shell/lib/page.sh"

# The checks in page/ know these files by their names.
write_pages() {
	g++ -std=c++17 -O0 -g -pthread "$WORKLOADS/shapes.cpp" -o shapes
	"$PERF" record -q -e task-clock:u -F 2000 -g -o before.data -- ./shapes
	"$PERF" record -q -e cpu-clock:u,page-faults:u -F 2000 -g -o after.data -- ./shapes 300
	"$PERF" flamegraph -q after.data -o shapes.html
	"$PERF" flamegraph -q after.data --diff before.data -o diff.html
	sed 's/"stride":1,/"stride":7,/' shapes.html >thinned.html
	write_expected after.data time cpu-clock
	write_expected after.data faults page-faults
	"$PERF" script -i after.data -G -F tid,time,period,event >after.samples
	"$PERF" script -i before.data -G -F tid,time,period,event >before.samples
}

test_every_view_and_tool_in_chromium_and_firefox() {
	need g++
	need_events
	need_browser
	write_pages
	page tour.everything
	need_firefox
	page tour.everything
}

test_a_picture_keeps_the_end_of_a_long_name() {
	need g++
	need_events
	cat >long.cpp <<-'END'
		template <class T> struct outer { static void own() { for (volatile int i = 0; i < 30000000;) i = i + 1; } };
		namespace a_long_name_for_a_scope { struct and_a_long_name_for_a_type; }
		int main() { outer<a_long_name_for_a_scope::and_a_long_name_for_a_type>::own(); }
	END
	g++ -O0 long.cpp -o long
	"$PERF" record -q -e cpu-clock:u -g -- ./long
	"$PERF" flamegraph -q perf.data --width 300 -o wide.svg
	has wide.svg '>outer&[#a-z0-9]+;\.\.\.&[#a-z0-9]+;::own</text>'
	"$PERF" flamegraph -q perf.data --width 120 -o narrow.svg
	has narrow.svg '>own</text>'
}

test_steps_on_random_trees() {
	need node
	[ -d "$ROOT/util/output/page" ] || skip "the page's source is not installed"
	node "$TESTS/shell/lib/page/model.js"
}

record_calls() {
	"$PERF" record -q -g -o "$1" "${@:2}" -- ./calls 3
}

test_a_diff_compares_only_like_events() {
	need gcc
	need_events
	gcc -O0 -g "$WORKLOADS/calls.c" -o calls
	record_calls user.data -e cpu-clock:u
	record_calls faults.data -e page-faults/period=1/u
	record_calls both.data -e page-faults/period=1/u,cpu-clock:u
	record_calls wall.data --wall
	for output in page.html still.svg; do
		refuses '^.*faults.data and user.data have no event with samples in common' \
			"$PERF" flamegraph -q user.data --diff faults.data -o $output
	done
	refuses 'no event with samples in common' "$PERF" flamegraph -q user.data --diff wall.data
	refuses "user.data: it has no samples to compare with 'page-faults" \
		"$PERF" flamegraph -q both.data --diff user.data -e page-faults/period=1/u
	"$PERF" flamegraph -q both.data --diff user.data
	has flamegraph.html '\{"event":"cpu-clock:u"'
}

test_a_diff_keeps_to_the_modes_that_both_have() {
	need_events
	local copy=(dd if=/dev/zero of=/dev/null bs=64 count=400000 status=none)
	"$PERF" record -q -e cpu-clock:u -g -o user.data -- "${copy[@]}"
	"$PERF" record -q -e cpu-clock -g -o whole.data -- "${copy[@]}"
	"$PERF" evlist -v -i whole.data >attributes
	"$PERF" flamegraph -q whole.data --diff user.data
	# Without the right to sample the kernel, both are of user mode, and there is nothing to leave out.
	equal "$(count '"onlyMode":"user"' flamegraph.html)" "$((1 - $(count 'exclude_kernel: 1' attributes)))"
	lacks flamegraph.html '"\[kernel.kallsyms\]"'
}

test_a_word_that_names_a_recording_is_read() {
	need gcc
	need_events
	gcc -O0 -g "$WORKLOADS/calls.c" -o calls
	"$PERF" record -q -e cpu-clock:u --call-graph dwarf,16 -o some.name -- ./calls 3
	"$PERF" flamegraph -q -i some.name -o flagged.html
	"$PERF" flamegraph -q some.name -o named.html
	same_files flagged.html named.html
	refuses 'perf.data' "$PERF" flamegraph perf.data
	refuses 'is a recording to draw' "$PERF" flamegraph some.name true
	refuses 'are the same slice' "$PERF" flamegraph some.name some.name
	refuses 'are the same slice' "$PERF" flamegraph -i some.name some.name

	# Its dumps are too small, which the page marks and folded stacks do not.
	has named.html '"\[cut stack: dump too small\]"'
	"$PERF" data convert -i some.name --to-folded stacks 2>/dev/null
	has stacks ';leaf '
	lacks stacks 'cut stack'
}

run_test "$@"
