#!/bin/bash
# Kernel text as it changes
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 300
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

address_of() {
	awk -v name="$1" '$3 == name { print "0x" $1; exit }' /proc/kallsyms
}

# Breakpoints sample the kprobe's site, which is at the function's start or after an endbr64, and
# the function that holds a tracepoint's static key.
test_static_key_and_kprobe() {
	local tracing=/sys/kernel/tracing site events
	site=$(address_of __x64_sys_getpriority)
	events=$(printf mem:%#x:x, "$site" $((site + 4)) "$(address_of __set_task_comm)")
	echo 'p:armed __x64_sys_getpriority' >$tracing/kprobe_events
	"$PERF" record -q -N --text-poke -e "${events%,}" -- sh -c "
		nice; echo 1 >$tracing/events/kprobes/armed/enable
		nice; echo 0 >$tracing/events/kprobes/armed/enable
		echo 1 >$tracing/events/task/task_rename/enable; nice" >/dev/null
	echo 0 >$tracing/events/task/task_rename/enable
	echo >$tracing/kprobe_events
	"$PERF" script --show-text-poke-events -F ip,sym,insn,disasm >out
	has out PERF_RECORD_TEXT_POKE
	equal "$(awk -F '\t\t' '/getpriority insn/ && !/endbr/ { sub(/ .*/, "", $2); print $2 }' out | uniq | xargs)" \
		'nopl callq nopl'
	"$PERF" annotate >out
	has out 'patched: nopl .* -> +callq'
	has out 'patched: nop.* -> +jmp'
}

# A breakpoint samples the trampoline, which is too short for a timer to be sure to.
test_module_and_trampoline() {
	printf '%s\n' '#include <liveperf.h>' \
		'SEC("fentry/ksys_write") int on_write(void *c) { return 0; }' >on-write.c
	echo >/tmp/in-overlay
	"$PERF" record -q -N --kcore -F 2000 -- dd if=/dev/zero of=/tmp/in-overlay bs=1 count=30000 status=none
	"$PERF" annotate -d '[overlay]' >out
	has out 'callq +0x[0-9a-f]+ <[a-z_]+>'
	cat >inner.sh <<-'EOF'
		site=$(awk '$3 ~ /^bpf_trampoline_[0-9]/ { print $1; exit }' /proc/kallsyms)
		exec "$1" record -q -N --kcore -o inner.data -e "mem:0x$site:x" -- echo
	EOF
	"$PERF" record -q -N -o outer.data -e on-write.c -- sh inner.sh "$PERF" >/dev/null
	"$PERF" annotate -i inner.data >out
	has out '<bpf_trampoline_[0-9_]+>:'
	has out 'callq .*<bpf_prog_[0-9a-f]{16}_on_write>'
}

run_test "$@"
