#!/bin/bash
# Go programs, by their own tables
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

TOOLS=${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}
unset GOROOT GOFLAGS
export GOENV=off GOTOOLCHAIN=local GOCACHE=$TOOLS/go-cache CC=gcc

# use_go NAME: that of scripts/runtimes, or with "debian" the distribution's.
use_go() {
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the host is not x86-64"
	GO=$TOOLS/$1/bin/go
	[ "$1" != debian ] || GO=/usr/bin/go
	[ -x "$GO" ] || skip "$1 is not installed; scripts/runtimes installs them all"
}

# line_of FUNCTION: the line of calls.go that is marked as being in it.
line_of() {
	grep -n "// in $1\$" "$WORKLOADS/go/calls.go" | cut -d : -f 1
}

# check_leaf: perf.data has the leaf's inlined functions, their lines, and its caller.
check_leaf() {
	local name wanted=''
	for name in square add leaf caller; do
		wanted+=" +[0-9a-f]+ main[.]$name calls.go:$(line_of $name)( [(]inlined[)])?"
	done
	"$PERF" script -F ip,sym,srcline --inline | awk -v RS= '{ $1 = $1; print " " $0 }' >lines
	at_least "$(share lines '^ [0-9a-f]+ main[.]square' "^$wanted .*runtime.goexit asm_[a-z0-9]+[.]s:[0-9]+$")" 100
}

check_stripped() {
	"$GO" build -ldflags='-s -w' -o calls "$WORKLOADS/go/calls.go"
	record_with "$PERF" --call-graph dwarf --unwind-now -- ./calls
	check_leaf
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours . '^[^[]')" 100
	at_least "$(share ours . 'runtime.(goexit|mstart|mcall|morestack|rt0_go);$')" 95
}

check_cgo() {
	local into='runtime.asmcgocall;(runtime.cgocall;)?main._Cfunc_c_'
	local back='runtime.cgocallback;crosscall2;goCallback;c_calls_back;'
	CGO_ENABLED=1 CGO_CFLAGS='-O2 -fno-omit-frame-pointer' "$GO" build -o cgo "$WORKLOADS/go/cgo.go"
	record_with "$PERF" --call-graph dwarf --unwind-now -- ./cgo
	stacks "$PERF" --no-inline | sed 's/[.]abi0;/;/g' >ours
	at_least "$(share ours '^c_leaf;' "^c_leaf;c_work;${into}work;main.intoC;main.main;")" 100
	at_least "$(share ours '^main.goLeaf;.*main.throughC' "$back${into}calls_back;main.throughC;")" 100
	at_least "$(share ours '^main.goLeaf;.*c_thread' "${back}c_thread;[^;]*;\$")" 100
	at_least "$(share ours '^main.goLeaf;' 'c_thread|main.throughC')" 100
}

test_the_layout_of_1_16() {
	use_go go-1.16
	check_stripped
	check_cgo
}

test_the_distributions_go() {
	use_go debian
	check_stripped
	check_cgo
}

test_the_newest_go() {
	use_go go
	check_stripped
	check_cgo
	record_with "$PERF" -g -- ./cgo
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours '^main.goLeaf;' 'c_thread|main.throughC')" 100
}

test_dumps_alone_say_that_callers_are_on_another_stack() {
	use_go debian
	CGO_ENABLED=1 "$GO" build -o cgo "$WORKLOADS/go/cgo.go"
	record_with "$PERF" --call-graph dwarf -- ./cgo
	stacks "$PERF" --no-inline -F ip,sym,unwind >ours
	at_least "$(share ours '^c_leaf;' '^c_leaf;c_work;runtime.asmcgocall[^;]*;.truncated: other stack')" 100
	at_least "$(share ours '^main.goLeaf;.*main.main' 'runtime.cgocall;main._Cfunc_c_calls_back')" 100
	"$PERF" report --stdio -g none >notes
	has notes 'on another stack.*record with --unwind-now'
}

test_c_callers_end_at_the_first_without_a_frame_pointer() {
	use_go debian
	CGO_ENABLED=1 CGO_CFLAGS='-O2 -fno-omit-frame-pointer -ffixed-rbp -DFRAMELESS' \
		"$GO" build -o cgo "$WORKLOADS/go/cgo.go"
	record_with "$PERF" --call-graph dwarf --unwind-now -- ./cgo
	stacks "$PERF" --no-inline -F ip,sym,unwind >ours
	has ours '^main.goLeaf;.*;goCallback;c_calls_back;.truncated: other stack'
	at_least "$(share ours '^main.goLeaf;' ';c_calls_back;(.truncated|runtime.cgocall;)')" 100
}

test_pointers_that_the_loader_fills_in() {
	use_go debian
	need ld.lld
	CGO_ENABLED=1 "$GO" build -buildmode=pie -o calls \
		-ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld' "$WORKLOADS/go/calls.go"
	record_with "$PERF" --call-graph dwarf -- ./calls
	check_leaf
}

test_a_32_bit_program() {
	use_go debian
	GOARCH=386 "$GO" build -ldflags='-s -w' -o calls "$WORKLOADS/go/calls.go"
	./calls || skip "this kernel runs no 32-bit programs"
	# Go's preemption signal is handled on another stack, and a dump of that lacks the goroutine's.
	GODEBUG=asyncpreemptoff=1 record_with "$PERF" --call-graph dwarf -- ./calls
	stacks "$PERF" --no-inline >ours
	at_least "$(share ours 'main.leaf;' 'main.leaf;main.caller;.*runtime.goexit;$')" 100
}

run_test "$@"
