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

test_attaching_can_be_forbidden() {
	build
	export LIVEPERF_NO_BPF=1
	refuses 'LIVEPERF_NO_BPF forbids' record -q --off-cpu -- true
	refuses 'LIVEPERF_NO_BPF forbids' record -q -e "$EXAMPLES/syscalls.c" -- true
	refuses 'LIVEPERF_NO_BPF forbids' record -q -e "$EXAMPLES/inside.c" --clang-opt -DFUNCTION=./probed:handle -- true
	LIVEPERF_NO_BPF=0 record -q --off-cpu -- true
}

test_idioms_of_libbpf() {
	printf '%s\n' '#include <sys/sdt.h>' 'int main(void) { for (int i = 0; i < 10; i++) DTRACE_PROBE2(app, pair, i, 100); }' >pair.c
	cc -o /tmp/pair pair.c
	cp /tmp/pair .
	equal "$(record -e "$WORKLOADS/probe-idioms.c" -- ./pair)" 'exits 1, tails 1, sum 1700'
	record -e "$EXAMPLES/latency.c" -- ls >out
	has out '^libc.so.6:malloc: [1-9][0-9]* calls'
}

test_the_example_probes() {
	local waits
	build
	record -e "$EXAMPLES/latency.c,$EXAMPLES/syscalls.c,$EXAMPLES/off-cpu.c,$EXAMPLES/inside.c" -g -F 1000 \
		--clang-opt -DFUNCTION=./probed:handle -- ./probed 20 >out
	has out '^./probed:handle: 20 calls'
	has out ' ns and up +[0-9]+ #'
	has out '^ +140 +20 '
	waits=$(sed -n 's/ waits, .*//p' out)
	"$PERF" script >out
	# Reading the program and being preempted are waits too, as many as the host makes them.
	at_least "$waits" 20 "the number of waits"
	equal "$(grep -c blocked_us: out)" "$waits" "the number of waits recorded"
	has out 'blocked_us: 2[0-9]{4} '
	has out do_nanosleep
	has out ' handle\+'
	# Unfiltered, the two have as many. The other probes' stacks can be anywhere.
	"$PERF" script -G -F event,ip,sym | grep cpu-clock >out
	at_least "$(grep -c ' handle$' out)" $((1 + 5 * $(count ' elsewhere$' out))) "the number of samples inside"
	"$PERF" record -N -g -e "$EXAMPLES/off-cpu.c" -- sleep 0.1 >out
	"$PERF" script -F ip,sym >out
	has out ' bpf_prog_[0-9a-f]+_resume$'
	has out ' bpf_trampoline_'
}

test_off_cpu() {
	build
	./probed 100000 &
	record --off-cpu -e dummy -- ./probed 10
	"$PERF" script -F period,event,ip,sym >out
	equal "$(grep -c ' do_nanosleep' out)" 10
	has out '^ +2[0-9]{7} +offcpu-time'
	has out ' main$'
	lacks out 'bpf_prog_|bpf_trace_run'
	"$PERF" data convert --to-firefox firefox.json
	has firefox.json '"tracing-ms","weight":\[([0-9.]+,)*[2-9][0-9]\.'
	"$UPSTREAM" report --stdio >out
	has out offcpu-time
	record --off-cpu -e dummy --call-graph dwarf -- ./probed 3
	equal "$("$PERF" script -F ip,sym | grep -c ' nap$')" 3
}

test_off_cpu_waits_that_outlast_sweeps() {
	record --off-cpu -e dummy -- sh -c 'sleep 100 & sleep 7'
	"$PERF" script -F comm,period >out
	equal "$(awk '$1 == "sleep" && $2 > 5e9' out | wc -l)" 2 "the number of long waits"
}

test_off_cpu_of_a_process_that_hung_before() {
	local slice total=0 pid
	cc -pthread -o deadlock "$WORKLOADS/wall/deadlock.c"
	./deadlock >ready &
	pid=$!
	eventually grep -q ready ready
	record --off-cpu -e dummy -p $pid --switch-output=1s -- sleep 3.5
	at_least "$(printf '%s\n' perf.data.2* | wc -l)" 2 "the number of slices"
	for slice in $(printf '%s\n' perf.data.2* | first 2); do
		"$PERF" script -i "$slice" -c teller -F period,ip,sym >out
		has out ' transfer$'
		has out ' start_thread$'
	done
	for slice in perf.data.2*; do
		total=$((total + $("$PERF" script -i "$slice" -c teller -G -F period | awk '{ sum += $1 } END { printf "%.0f", sum }')))
	done
	at_least "$total" 3400000000 "the time blocked"
}

test_wall_of_the_whole_machine() {
	cc -pthread -o deadlock "$WORKLOADS/wall/deadlock.c"
	./deadlock >ready &
	eventually grep -q ready ready
	record --wall -F 20 -a -- sleep 2
	"$PERF" script -c teller -F ip,sym >out
	has out ' \[sleeping: futex\]$'
	has out ' transfer$'
	"$PERF" script -c kthreadd -F ip,sym >out
	has out ' kthreadd$'
	"$PERF" script -F comm -G >out
	lacks out swapper
	"$PERF" stacks -a >out
	has out '/2 kthreadd'
	has out $'^\ttransfer'
}

test_output_through_a_pipe_as_it_happens() {
	cat >tick.c <<-'END'
		#include <liveperf.h>
		SEC("tracepoint/syscalls/sys_enter_getpriority") int tick(struct trace_event_raw_sys_enter *ctx)
		{
			struct { int which, answer; } value = { ctx->args[0], 42 };
			return liveperf_output(ctx, &value);
		}
	END
	# shellcheck disable=SC2016 # for the workload's shell
	record -e tick.c,sched:sched_process_exec -o - -- sh -c '
		for i in $(seq 40); do nice; grep -qs "answer: 42" live && echo >seen && break; sleep 0.3; done' 2>/dev/null |
		tee whole.data | "$PERF" script -i - >live
	has live 'tick.c: \{ which: 0, answer: 42 \}'
	has live 'sched_process_exec: filename=.*nice'
	[ -e seen ] || fail "nothing was printed while recording"
	equal "$("$UPSTREAM" script -i whole.data -F event | grep -c tick.c)" "$(grep -c tick.c: live)"
}

test_output_of_a_ready_object() {
	cat >ready.c <<-'END'
		#include <linux/bpf.h>
		#include <bpf/bpf_helpers.h>
		char licence[] SEC("license") = "GPL";
		struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __uint(key_size, 4); __uint(value_size, 4); } liveperf_events SEC(".maps");
		SEC("tracepoint/syscalls/sys_enter_getpriority") int tick(void *ctx)
		{
			char text[12] = "ready made!";
			return bpf_perf_event_output(ctx, &liveperf_events, BPF_F_CURRENT_CPU, text, sizeof(text));
		}
	END
	clang -target bpf -O2 -g -idirafter /usr/include/x86_64-linux-gnu -c ready.c
	record -e ready.o -- nice
	"$PERF" script >out
	has out 'nice .*ready.o: '
	has out '72 65 61 64 79 20'
}

test_ready_object_and_sigkill() {
	local recorder
	printf '%s\n' '__attribute__((section("raw_tp/sys_enter"))) int ready_made(void *c) { return 0; }' >ready.c
	clang -target bpf -O2 -c ready.c
	"$PERF" record -N -e ready.o -- sh -c 'echo >started; exec sleep 20' 2>err &
	recorder=$!
	until [ -e started ]; do kill -0 $recorder; sleep 0.1; done
	has err 'runs unguarded'
	has /proc/kallsyms ready_made
	kill -KILL $recorder
	eventually lacks /proc/kallsyms ready_made
}

run_test "$@"
