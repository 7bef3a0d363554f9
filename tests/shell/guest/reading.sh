#!/bin/bash
# Reading the kernel's samples beside upstream perf
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

# Later versions of perf make the column of thread ids wider.
same_script() {
	"$PERF" script "$@" >ours
	"$UPSTREAM" script "$@" >theirs
	has ours .
	diff -b ours theirs >differences || fail "ours and theirs differ: $(head -n 30 differences)"
}

test_tracepoint_fields() {
	"$PERF" record -q -e sched:sched_switch,timer:hrtimer_start -- sleep 0.1
	same_script -i perf.data
	has ours 'sched:sched_switch: prev_comm=sleep .* ==> next_comm='
	has ours 'function=hrtimer_wakeup'
	"$PERF" inject -i perf.data | "$PERF" script -i - >piped
	same_files piped ours
}

same_report() {
	"$PERF" report -i perf.data --stdio -q "$@" | awk 'NF { $1 = $1; print }' | sort >ours
	"$UPSTREAM" report -i perf.data --stdio -q "$@" | awk 'NF { $1 = $1; print }' | sort >theirs
	same_files ours theirs
}

test_report_by_tracepoint_fields() {
	"$PERF" record -q -e sched:sched_switch -- sh -c 'sleep 0.01; sleep 0.01; sleep 0.01'
	same_report -n
	has ours '% [0-9]+ prev_comm=sleep .* ==> next_comm='
	same_report -n -s prev_comm,sched:sched_switch.prev_state
	has ours '% [0-9]+ sleep S$'
	same_report -n -s comm,switch.prev_prio
	"$PERF" report -i perf.data -q -n --hierarchy -s prev_comm,trace >ours
	has ours '[0-9] +sleep$'
	refuses "or a tracepoint's field" "$PERF" report -i perf.data -s wakeup.prev_comm
}

# The guest's own files are read through the 9p modules.
test_kernel_and_module_names() {
	"$PERF" record -q -e cpu-clock -F 200 --all-kernel --no-bpf-event -N -- ls -l /usr/include/linux >/dev/null
	same_script -i perf.data -F time,ip,sym
	"$PERF" report -i perf.data -s dso,sym >named
	has named '\[9p[a-z_]*\] +\[k\] [a-z]'

	"$PERF" archive -q perf.data
	mkdir empty
	"$PERF" script -i perf.data.archive --symfs empty -F time,ip,sym >archived
	same_files archived ours

	# With no kallsyms to go by, a module's names come from its compressed file.
	grep -v '\[' /proc/kallsyms >core
	"$PERF" report -i perf.data -s dso,sym --kallsyms core >from-files
	has from-files '\[9p[a-z_]*\] +\[k\] [a-z]'
}

run_test "$@"
