#!/bin/bash
# Stacks of handlers, fibers and assembly
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

# build NAME [FLAG...], with $COMPILER or gcc
build() {
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the host is not x86-64"
	"${COMPILER:-gcc}" -O2 -fno-stack-clash-protection "${@:2}" "$WORKLOADS/stacks/$1.c" -o program
}

# all_are AMONG REGEX: of the stacks in perf.data, with how they were cut.
all_are() {
	stacks "$PERF" --no-inline -F ip,sym,unwind >ours
	at_least "$(share ours "$1" "$2")" 100 "the share of $2 in $(sort ours | uniq -c | sort -rn | first 3)"
}

test_musls_signal_frames() {
	local link
	need musl-gcc
	for link in -pie -static; do
		COMPILER=musl-gcc build handler $link
		record_with "$PERF" --call-graph dwarf -- ./program
		all_are '^leaf;' '^leaf;handler;(.unknown.|__restore_rt);interrupted;main;[^;]*;_start;$'
	done
}

test_a_handler_on_a_stack_of_its_own() {
	build handler
	record_with "$PERF" --call-graph dwarf -- ./program own
	all_are '^leaf;' '^leaf;handler;[^;]*;interrupted;.truncated: other stack'
	build handler -O0
	record_with "$PERF" --call-graph dwarf --unwind-now -- ./program own
	all_are '^leaf;' '^leaf;handler;[^;]*;interrupted;main;[^;]*;$'
}

test_the_entry_of_a_fiber_ends_a_whole_stack() {
	local flag way
	for flag in -fomit-frame-pointer -fno-omit-frame-pointer; do
		build fibers $flag
		for way in makecontext function filler zero; do
			record_with "$PERF" --call-graph dwarf -- ./program $way
			all_are '^leaf;' '^leaf;fiber;$'
		done
		record_with "$PERF" --call-graph dwarf --unwind-now -- ./program call
		all_are '^leaf;' '^leaf;fiber;start_by_call;$'
	done
}

test_an_untouched_page() {
	build untouched -fomit-frame-pointer
	record_with "$PERF" --call-graph dwarf,65528 -- ./program
	all_are '^leaf;' '^leaf;has_buffer;.truncated: untouched page'
	"$PERF" report --stdio -g none >notes
	has notes 'untouched page.*record with --unwind-now'
	lacks notes 'record with a larger'

	record_with "$PERF" --call-graph dwarf --unwind-now -- ./program long
	all_are '^leaf;' '^leaf;has_buffer;(.truncated: untouched page|goes_deeper;main;.*_start;$)'
	has ours 'has_buffer;goes_deeper;main;'

	build untouched -fno-omit-frame-pointer -DKEEPS_FRAME_POINTER
	record_with "$PERF" --call-graph dwarf --unwind-now -- ./program
	all_are '^leaf;' '^leaf;has_buffer;goes_deeper;main;[^[]*$'
}

test_a_frame_pointer_that_leads_into_data() {
	build untouched -fomit-frame-pointer
	record_with "$PERF" -g -- ./program
	"$PERF" script >frames
	has frames ' leaf'
	lacks frames '\[stack\]'
}

test_assembly_without_cfi() {
	local unwinder
	build kernels -fno-omit-frame-pointer
	record_with "$PERF" --call-graph dwarf -- ./program
	for unwinder in rows libunwind libdw; do
		stacks "$PERF" --no-inline --unwinder $unwinder >ours
		at_least "$(share ours '^aligned_kernel;' '^aligned_kernel;driver;main;.*_start;$')" 100
		at_least "$(share ours '^saving_kernel;' '^saving_kernel;driver;main;.*_start;$')" 100
		at_least "$(share ours '^blank_kernel;' '^blank_kernel;driver;main;.*_start;$')" 100
	done
}

run_test "$@"
