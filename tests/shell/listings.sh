#!/bin/bash
# Source in the page, and the still picture
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/in-step.sh
. "$TESTS/shell/lib/in-step.sh"
# shellcheck source=lib/page.sh
. "$(dirname "$0")/lib/page.sh"

record_two_costs() {
	need gcc
	need_events
	cp "$WORKLOADS/two-costs.c" .
	gcc -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls "$@" two-costs.c -o program
	"$PERF" record -q -F 999 -e cpu-clock:u -e page-faults/period=1/u --call-graph dwarf,1024 --unwind-now ./program
}

# share_of MARKER N: report's share of that line, in the table of the Nth event
share_of() {
	"$PERF" report --stdio --no-children --no-inline -g none -s srcline |
		awk -v table="$2" -v line="two-costs.c:$(grep -n "$1" two-costs.c | cut -d: -f1)" \
			'/^# Samples/ { n++ } n == table && $2 == line { print $1 + 0 }'
}

draw() {
	"$PERF" flamegraph -q -i perf.data "$@"
}

test_each_event_has_its_own_line_shares() {
	need_browser
	record_two_costs -g
	draw
	page listings.native flamegraph.html "$(share_of COUNTS 1)" "$(share_of FAULTS 2)"
}

test_a_line_of_the_language_has_the_runtimes_time() {
	need_browser
	need_events
	in_step "$PERF" record -q -e cpu-clock:u --jit -g -- node "${IN_STEP[@]}" "$WORKLOADS/lines.js"
	draw
	page listings.language flamegraph.html
	# Which of a line's compilations is met first depends on the threads.
	LIVEPERF_THREADS=1 "$PERF" flamegraph -q -o one.html
	same_files one.html flamegraph.html
}

test_why_there_is_no_source() {
	record_two_costs -g
	draw
	equal "$(grep -o 'FAULTS' flamegraph.html | wc -l)" 1 "the number of copies of a line"
	lacks flamegraph.html 'include <sys/mman|two-costs.c is missing|has changed since'
	draw --no-source
	lacks flamegraph.html FAULTS
	has flamegraph.html 'written with --no-source'
	draw --source-limit 101
	lacks flamegraph.html 'FAULTS|two-costs\.c'

	sed -i "s/FAULTS/& $(printf '%05000d' 0) END/" two-costs.c
	touch -r perf.data two-costs.c
	draw
	has flamegraph.html 'long lines are cut'
	lacks flamegraph.html '0 END'
	touch -d tomorrow two-costs.c
	draw
	has flamegraph.html 'has changed since the recording'

	mkdir -p "moved$PWD"
	mv two-costs.c "moved$PWD"
	draw
	has flamegraph.html 'two-costs.c is missing or has changed; give --prefix'
	draw --prefix moved
	has flamegraph.html FAULTS
	lacks flamegraph.html 'two-costs.c is missing|has changed since'

	record_two_costs
	draw
	has flamegraph.html 'program has no line information for it; build it with -g'
}

test_the_picture_opens_on_its_root() {
	need gcc
	need_browser
	need_events
	gcc -O1 -fno-omit-frame-pointer "$WORKLOADS/descend.c" -o program
	"$PERF" record -q -e cpu-clock:u -c 1000000 -g -o 'a<b.data' ./program 2
	"$PERF" record -q -e cpu-clock:u -c 1000000 -g ./program 200
	draw -o deep.svg
	page listings.svg deep.svg
	draw -o diff.svg --diff 'a<b.data'
	has diff.svg ">before, a&[#a-z0-9]+;b.data: $("$PERF" script -G -i 'a<b.data' | wc -l).000 ms<"
	has diff.svg ">after, perf.data: $("$PERF" script -G | wc -l).000 ms \([-+][0-9.]+%\)<"
	has diff.svg 'fill="#f05f5f"/><text [^>]*>new<'
}

run_test "$@"
