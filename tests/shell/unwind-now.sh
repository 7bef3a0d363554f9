#!/bin/bash
# Stack dumps turned into call chains
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# build FILE OPTION...
build() {
	need gcc
	need_events
	gcc -g "${@:2}" "$WORKLOADS/$1" -o program
}

# stacks TOOL FILE: one line for each sample in leaf(), from there outwards
stacks() {
	"$1" script -i "$2" --no-inline -F ip,sym | awk 'NF { line = line " " $2; next } line ~ /^ [a-z_]*leaf/ { print line } { line = "" }'
}

test_unwinding_while_recording() {
	need_upstream
	build calls.c -O0 -fomit-frame-pointer
	"$PERF" record -q -e cpu-clock --call-graph dwarf --unwind-now -- ./program
	"$PERF" evlist -v -i perf.data >attrs
	has attrs CALLCHAIN
	lacks attrs 'STACK_USER|REGS_USER'
	stacks "$UPSTREAM" perf.data >theirs
	has theirs '^ leaf left right main .* _start$'
	equal "$(count -v ' main .* _start$' theirs)" 0 "the number of cut stacks"
	refuses 'needs stack dumps' "$PERF" record -e cpu-clock --call-graph fp --unwind-now -- true
}

test_jit_code_while_recording() {
	[ "$(uname -m)" = x86_64 ] || skip "the test JIT is for x86-64"
	build testjit.c -O1 -fomit-frame-pointer
	# The environment is at the top of the stack, and makes the dumps large enough to stay in their ring.
	PADDING=$(printf '%8000s' '') "$PERF" record -q -e cpu-clock --call-graph dwarf --unwind-now -- ./program 300
	stacks "$PERF" perf.data >ours
	at_least "$(grep -c 'jit_inner jit_middle jit_outer run_jit main' ours)" "$(($(wc -l <ours) * 99 / 100 + 1))"
}

test_frame_pointers_past_the_dump() {
	build calls.c -O0 -fno-omit-frame-pointer
	"$PERF" record -q -e cpu-clock --call-graph dwarf,32 --unwind-now -- ./program
	stacks "$PERF" perf.data >ours
	has ours '^ leaf left right main'
}

# A small ring wraps around often, and its dumps are taken away from under the unwinder.
test_large_dumps_in_rings_of_any_size() {
	build stacks/tall.c -O2 -fomit-frame-pointer
	for pages in 512K 4M; do
		"$PERF" record -q -e cpu-clock --call-graph dwarf,65528 --unwind-now -m $pages -- ./program 200 40
		stacks "$PERF" perf.data >ours
		has ours leaf
		equal "$(count -Ev '^ leaf( first| second| third| fourth){40} main .* _start$' ours)" 0 "the number of wrong stacks"
	done
}

has_mapping_of_sleep() {
	grep -qsa /sleep perf.data
}

# Both programs start within one wait for a flush, and no record comes after them.
test_an_idle_recording_reaches_its_file() {
	need_events
	"$PERF" record -q -e cpu-clock --call-graph dwarf --unwind-now -- sh -c 'exec sleep 60' &
	eventually has_mapping_of_sleep
	kill $!
	wait $! || true
}

test_converting_a_recording() {
	build calls.c -O0 -fomit-frame-pointer
	for size in 8192 48; do
		"$PERF" record -q -e cpu-clock --call-graph dwarf,$size -- ./program
		"$PERF" inject --convert-callchain -i perf.data -o chains.data
		stacks "$PERF" perf.data >before
		stacks "$PERF" chains.data >after
		has before leaf
		same_files before after
	done
	for file in perf.data chains.data; do
		"$PERF" report -i $file >notes
		has notes '% of stacks .* ended early: dump too small'
		"$PERF" script -i $file >lines
		has lines '\[truncated: dump too small\]'
	done
}

run_test "$@"
