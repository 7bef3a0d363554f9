#!/bin/bash
# Promises about probes to the users of each release
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 600
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"
# shellcheck source=../lib/releases.sh
. "$TESTS/shell/lib/releases.sh"

build() {
	[ -e /tmp/probed ] || cc -fno-omit-frame-pointer -o /tmp/probed "$WORKLOADS/probed.c"
	cp /tmp/probed .
}

check_output() {
	build
	cat >call.c <<-'END'
		#include <liveperf.h>
		SEC("uprobe/./probed:handle") int BPF_KPROBE(enter, int round)
		{
			struct { int round; char name[4]; enum { CALM, BUSY } mood; short pair[2]; } call = { round, "abc", BUSY, { 1, -2 } };
			return liveperf_output(ctx, &call);
		}
	END
	"$OLD" record -q -N --no-bpf-event -g --off-cpu -e call.c -- ./probed 3
	same_view script --ns
	has new.view 'call.c: \{ round: 2, name: "abc", mood: BUSY, pair: \[1, -2\] \}'
	has new.view ' offcpu-time'
	same_view report --stdio -U --no-inline
}

# The examples, and a probe with an output hook and a program of each kind.
check_examples() {
	local probes
	build
	copy_probes
	use_old_headers
	probes=(examples/*.c probe-kinds.c)
	"$PERF" record -N --no-bpf-event --clang-opt -DFUNCTION=./probed:handle "${probes[@]/#/-e}" -F 1000 -- ./probed 5 >out
	has out '^./probed:handle: 5 calls'
	has out '^ +140 +5 '
	has out '^[1-9][0-9]* waits, '
	has out '^5 5 5 5 5 5 5 5 outputs 5$'
	"$PERF" script >out
	has out 'blocked_us: [0-9]'
	has out 'cpu-clock.* handle\+'
}

test_a_probes_output() { each_release check_output; }
test_the_examples_run() { each_release check_examples; }

run_test "$@"
