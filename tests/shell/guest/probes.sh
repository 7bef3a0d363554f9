#!/bin/bash
# Attaching probes
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 300
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

EXAMPLES=$ROOT/scripts/probes

record() {
	"$PERF" record -N --no-bpf-event "$@"
}

build() {
	[ -e /tmp/probed ] || cc -fno-omit-frame-pointer -o /tmp/probed "$WORKLOADS/probed.c"
	cp /tmp/probed .
}

test_every_kind_of_program() {
	build
	./probed 100000 &
	record -g -e "$WORKLOADS/probe-kinds.c" -- ./probed 5 >out
	equal "$(cat out)" '5 5 5 5 5 5 5 5 outputs 5'
	"$PERF" script >out
	has out 'probe-kinds.c: \{ argument: -4, comm: "probed", mood: BUSY, pair: \[1, -2\], low: 5, high: 17 \}'
	has out ' handle\+0x0 '
	equal "$("$UPSTREAM" script -G -F event | grep -c probe-kinds)" 5
	record -a --clang-path clang -e "$WORKLOADS/probe-kinds.c" -- sleep 1 >out
	has out 'outputs [1-9]'
}

test_examples() {
	build
	record -e "$EXAMPLES/latency.c,$EXAMPLES/syscalls.c,$EXAMPLES/off-cpu.c,$EXAMPLES/inside.c" -g -F 1000 \
		--clang-opt -DFUNCTION=./probed:handle -- ./probed 20 >out
	has out '^./probed:handle: 20 calls'
	has out ' ns and up +[0-9]+ #'
	has out '^ +140 +20 '
	has out '^2[0-9] waits'
	"$PERF" script >out
	has out 'blocked_us: 2[0-9]{4} '
	has out do_nanosleep
	has out ' handle\+'
	lacks out ' elsewhere\+'
}

test_off_cpu() {
	build
	./probed 100000 &
	record --off-cpu -e dummy -- ./probed 10
	"$PERF" script -F period,event,ip,sym >out
	equal "$(grep -c ' do_nanosleep' out)" 10
	has out '^ +2[0-9]{7} +offcpu-time'
	has out ' main$'
	"$UPSTREAM" report --stdio >out
	has out offcpu-time
	record --off-cpu -e dummy --call-graph dwarf -- ./probed 3
	equal "$("$PERF" script -F ip,sym | grep -c ' nap$')" 3
}

test_ready_object_and_sigkill() {
	local recorder
	printf '%s\n' '__attribute__((section("raw_tp/sys_enter"))) int ready_made(void *c) { return 0; }' >ready.c
	clang -target bpf -O2 -c ready.c
	"$PERF" record -N -e ready.o -- sh -c 'echo >started; exec sleep 20' 2>err &
	recorder=$!
	until [ -e started ] || ! kill -0 $recorder; do sleep 0.1; done
	has err 'runs unguarded'
	has /proc/kallsyms ready_made
	kill -KILL $recorder
	sleep 1
	lacks /proc/kallsyms ready_made
}

run_test "$@"
