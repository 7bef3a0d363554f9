#!/bin/bash
# Code that is not where its file says
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

WHOLE='^moved_leaf;moved_caller;main;'

build() {
	need gcc
	need_events
	gcc -O1 -g -w "$WORKLOADS/mover.c" -o mover
	gcc -O1 -g -w -shared -fPIC -DLIBRARY -Wl,-Bsymbolic "$WORKLOADS/mover.c" -o libmoved.so
}

# mostly REGEX WHAT: nearly all the stacks of perf.data match.
mostly() {
	stacks "$PERF" >seen
	at_least "$(share seen . "$1")" 85 "the share of $1 with $2, where the first is $(first <seen)"
}

remove_map() {
	rm -f "/tmp/perf-$(cat ready).map"
}

# attach HOW [LIBRARY]: records a mover that has moved its text already.
attach() {
	rm -f ready
	./mover "$1" 60000 "${@:2}" &
	eventually test -s ready
	record_with "$PERF" --call-graph dwarf,1024 -p $! -- "$WORKS" $! 40
	kill $!
}

test_text_of_a_command() {
	build
	for how in fixed rwx mremap memfd file; do
		record_with "$PERF" --call-graph dwarf,1024 -- ./mover $how 80
		mostly "$WHOLE" $how
	done
	"$PERF" report --stdio --no-children -g none -s dso,srcline >out 2>&1
	has out 'mover +mover.c:[0-9]+'
	lacks out JIT
	"$PERF" annotate --stdio moved_leaf >out
	has out 'for \(volatile long'
}

test_text_of_a_library() {
	build
	for how in fixed slow memfd; do
		record_with "$PERF" --call-graph dwarf,1024 -- ./mover $how 300 ./libmoved.so
		mostly "$WHOLE" $how
	done
}

test_text_that_was_moved_before() {
	build
	for how in mremap memfd file whole; do
		attach $how
		mostly "$WHOLE" $how
	done
	attach fixed ./libmoved.so
	mostly "$WHOLE" "a library"
}

test_moved_text_is_unwound_at_once_and_in_slices() {
	build
	record_with "$PERF" --call-graph dwarf,1024 --unwind-now --switch-output=8K -- ./mover fixed 400
	mv "$(printf '%s\n' perf.data.* | sed -n 2p)" perf.data
	mostly "$WHOLE" "a later slice"
}

test_moved_text_beside_upstream() {
	need_upstream
	build
	record_with "$PERF" -- ./mover fixed 80
	"$UPSTREAM" report --stdio -s sym >out
	has out '[89][0-9]\.[0-9]+% +\[\.\] moved_leaf|100.00% +\[\.\] moved_leaf'
	record_with "$UPSTREAM" -N --call-graph dwarf,1024 -- ./mover fixed 80
	mostly "$WHOLE" "a recording of upstream's"
}

test_other_code_gets_no_names_from_the_file() {
	build
	at_exit remove_map
	record_with "$PERF" -g -- ./mover other 300
	mostly '^\[unknown\]' "other code"
	attach other
	mostly '^\[unknown\]' "other code, with -p"
	record_with "$PERF" -g -- ./mover unloaded 200 ./libmoved.so
	mostly '^listed_leaf;' "an unloaded library"
	lacks seen moved_
	remove_map
	attach unloaded ./libmoved.so
	mostly '^listed_leaf;' "an unloaded library, with -p"
}

test_a_perf_map_lists_code_in_a_file() {
	build
	at_exit remove_map
	record_with "$PERF" -g -- ./mover cache 80
	remove_map
	mostly '^listed_leaf;' "a cache of code"
	"$PERF" record -q -e cpu-clock:u -g -o - -- ./mover cache 80 >perf.data
	remove_map
	mostly '^listed_leaf;' "a pipe"
	record_with "$PERF" -N --call-graph dwarf,1024 -- ./mover listed 80 ./libmoved.so
	mostly "$WHOLE" "a library that has names"
	strip libmoved.so
	mostly '^listed_leaf;moved_caller;main;' "a stripped library"
}

run_test "$@"
