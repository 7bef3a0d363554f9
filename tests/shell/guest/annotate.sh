#!/bin/bash
# Kernel text as it changes
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 300
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

# Breakpoints sample the patch site of a function, which is at its start or after an endbr64.
test_static_key_and_kprobe() {
	local tracing=/sys/kernel/tracing address
	address=$(awk '$3 == "__x64_sys_getpriority" { print $1; exit }' /proc/kallsyms)
	echo 0 >/proc/sys/kernel/sched_schedstats
	echo 'p:armed __x64_sys_getpriority' >$tracing/kprobe_events
	"$PERF" record -q -N --text-poke -e "$(printf mem:%#x:x, "0x$address" $((0x$address + 4)))cpu-clock" -e sched:sched_stat_wait -F 2000 -- sh -c "
		nice; echo 1 >$tracing/events/kprobes/armed/enable
		nice; echo 0 >$tracing/events/kprobes/armed/enable
		nice; echo 1 >/proc/sys/kernel/sched_schedstats
		taskset 1 dd if=/dev/zero bs=1 count=20000 status=none | taskset 1 cat" >/dev/null
	echo 0 >/proc/sys/kernel/sched_schedstats
	echo >$tracing/kprobe_events
	"$PERF" script --show-text-poke-events >out
	has out PERF_RECORD_TEXT_POKE
	"$PERF" script -F event,ip,sym,insn,disasm >out
	equal "$(awk -F '\t\t' '/mem:/ && !/endbr/ { sub(/ .*/, "", $2); print $2 }' out | uniq | xargs)" 'nopl callq nopl'
	"$PERF" annotate __x64_sys_getpriority >out
	has out 'patched: nopl .* -> +callq'
	"$PERF" annotate --max-functions 60 >out
	has out 'patched: nop.* -> +jmp'
}

test_module_and_trampoline() {
	printf '%s\n' '#include <liveperf.h>' \
		'SEC("fentry/ksys_write") int on_write(void *c) { return 0; }' >on-write.c
	echo >/tmp/in-overlay
	"$PERF" record -q -N -o outer.data -e on-write.c -- \
		"$PERF" record -q -N --kcore -F 2000 -- dd if=/dev/zero of=/tmp/in-overlay bs=1 count=30000 status=none
	"$PERF" annotate -d '[overlay]' >out
	has out 'callq +0x[0-9a-f]+ <[a-z_]+>'
	"$PERF" annotate >out
	has out '<bpf_trampoline_[0-9_]+>:'
	has out 'callq .*<bpf_prog_[0-9a-f]{16}_on_write>'
}

run_test "$@"
