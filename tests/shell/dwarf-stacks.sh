#!/bin/bash
# DWARF stacks from end to end
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

JIT_STACK='^native_leaf;jit_inner;jit_middle;jit_outer;run_jit;main;'

record_test_jit() {
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the test JIT writes x86-64 code"
	gcc -O2 "$WORKLOADS/testjit.c" -o testjit
	record_with "$PERF" --call-graph dwarf -- ./testjit 250 "$@"
}

test_reused_addresses() {
	need_events
	plugin first 200
	plugin second 1000
	record_with "$PERF" --call-graph dwarf -- ./plugins ./first.so ./second.so
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^first;' '^first;work;main;.*_start;$')" 100
	at_least "$(share ours '^second;' '^second;work;main;.*_start;$')" 100
	for unwinder in libunwind libdw; do
		stacks "$PERF" --no-inline --unwinder $unwinder >library
		same_files ours library
	done
}

test_a_call_through_null() {
	need_events
	gcc -O2 "$WORKLOADS/null-call.c" -o null-call
	record_with "$PERF" --call-graph dwarf,16384 -- ./null-call
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^handler;' '^handler;[^;]*;call_null;main;.*_start;$')" 100
}

test_what_cannot_give_samples_is_refused() {
	need_events
	refuses 'cannot hold one stack dump' "$PERF" record -e cpu-clock --call-graph dwarf,65528 -m 4 -- true
	refuses 'a number of events from 1' "$PERF" record -e cpu-clock -c 0 -- true
}

test_32_bit_program() {
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the program is for x86"
	gcc -m32 -O2 -fomit-frame-pointer -nostdlib -static -fno-pie -Wl,--eh-frame-hdr "$WORKLOADS/i386.c" -o i386
	./i386 || skip "this kernel runs no 32-bit programs"
	record_with "$PERF" --call-graph dwarf -- ./i386
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^leaf;' '^leaf;middle;outer;_start;$')" 100
	"$PERF" annotate leaf >listing
	"$PERF" script -G -F ip,disasm >>listing
	has listing 'retl$'
	lacks listing '%r'
}

test_upstream_recording() {
	need_events
	need_upstream
	plugin first 200
	record_with "$UPSTREAM" --call-graph dwarf -- ./plugins ./first.so
	stacks "$PERF" --no-inline | grep '^first;' >ours
	stacks "$UPSTREAM" --no-inline | grep '^first;' >theirs
	same_files ours theirs
}

test_inlines_and_lines() {
	local line
	need_events
	plugin first 200
	record_with "$PERF" --call-graph dwarf -- ./plugins ./first.so
	stacks "$PERF" --inline >inlined
	has inlined '^inlined_step( \(inlined\))?;first;work;main;'
	stacks "$PERF" --no-inline >physical
	lacks physical inlined_step
	line=$(grep -n 'sink += i' "$WORKLOADS/plugins.c" | cut -d : -f 1)
	"$PERF" script -F +srcline >lines
	has lines "plugins.c:$line\\b"
	"$PERF" report --stdio --no-children -g none --sort srcline >output
	has output "plugins.c:$line\\b"
}

test_damaged_debug_info() {
	need_events
	plugin first 200
	record_with "$PERF" -N --call-graph dwarf -- ./plugins ./first.so
	head -c 300 /dev/zero | tr '\0' '\21' >junk
	objcopy --update-section .debug_info=junk first.so
	stacks "$PERF" --inline >ours
	at_least "$(share ours 'work;' '^(first;)?work;main;')" 99
}

test_packed_jit_functions() {
	record_test_jit
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^native_leaf;' "$JIT_STACK")" 100
	at_least "$(share ours '^jit_' 'jit_outer;run_jit;main;')" 100
	for unwinder in libunwind libdw; do
		stacks "$PERF" --no-inline --unwinder $unwinder >library
		same_files ours library
	done
	"$PERF" inject -j -i perf.data -o injected.data
	stacks "$PERF" --no-inline -i injected.data >injected
	same_files ours injected
}

test_upstream_unwinds_injected_files() {
	need_upstream
	record_test_jit spaced
	"$PERF" inject -j -i perf.data -o injected.data
	stacks "$UPSTREAM" --no-inline -i injected.data >theirs
	at_least "$(share theirs '^native_leaf;' "$JIT_STACK")" 100
}

test_node() {
	need_events
	need node
	record_with "$PERF" --call-graph dwarf,32768 -- node --perf-prof --perf-prof-unwinding-info -e '
		function hot(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i % 7; return sum; }
		for (const end = process.cpuUsage().user + 3e5; process.cpuUsage().user < end;) hot(1e5);'
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^(JS|LazyCompile|Function):' 'node::Start')" 95
}

run_test "$@"
