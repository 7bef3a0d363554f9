#!/bin/bash
# Events of a simulated processor
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# shellcheck disable=SC2016
SPIN=(sh -c 'i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done')

# Sets SIMULATED to our program on a machine with the PMU of an Ice Lake.
simulate() {
	local pmu=sys/bus/event_source/devices/cpu
	need gcc
	need_events
	mkdir -p $pmu/{format,events}
	echo 4 >$pmu/type
	echo config:0-7 >$pmu/format/event
	echo config:8-15 >$pmu/format/umask
	echo event=0x00,umask=0x4 >$pmu/events/slots
	echo event=0x00,umask=0x80 >$pmu/events/topdown-retiring
	echo event=0x00,umask=0x81 >$pmu/events/topdown-bad-spec
	gcc -shared -fPIC "$WORKLOADS/one-pmu.c" -o one-pmu.so
	SIMULATED=(env SYSFS_PATH="$PWD/sys" LD_PRELOAD="$PWD/one-pmu.so" LIBPFM_FORCE_PMU=icl
		ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS:-}" "$PERF")
}

test_stack_dumps_get_no_precision() {
	simulate
	"${SIMULATED[@]}" record -q -N -g -- true
	"$PERF" evlist -v >attrs
	has attrs 'precise_ip: 3'
	"${SIMULATED[@]}" record -q -N --call-graph dwarf -- true
	"$PERF" evlist -v >attrs
	has attrs '^cycles.*STACK_USER'
	lacks attrs precise_ip
	"${SIMULATED[@]}" record -q -N --call-graph dwarf -e cycles:pp -- true
	"$PERF" evlist -v >attrs
	has attrs 'precise_ip: 2'
}

test_topdown_events() {
	simulate
	"${SIMULATED[@]}" stat -x, -e topdown-retiring:u,faults -e topdown-bad-spec:u -o counts -- "${SPIN[@]}"
	equal "$(awk -F, '$1 + 0 { print $3 }' counts | sed 's/faults:u/faults/' | xargs)" \
		'slots:u topdown-retiring:u topdown-bad-spec:u faults'
	refuses "use the stat command, or -e '\{cycles,topdown-retiring\}:S'" \
		"${SIMULATED[@]}" record -e topdown-retiring -- true
	"${SIMULATED[@]}" record -q -N -e '{cycles,topdown-retiring}:S' -- "${SPIN[@]}"
	"$PERF" evlist -v >attrs
	equal "$(grep sample_freq attrs | grep -Eo '^(cycles|slots|topdown)')" cycles "the event that samples"
	"$PERF" script -F event >events
	has events slots
	has events topdown-retiring
}

# The codes are from Intel's manual.
test_vendor_names() {
	local name
	built_with libpfm4 || skip "libpfm4 was left out"
	[ "$(uname -m)" = x86_64 ] || skip "libpfm4 knows only this architecture's processors"
	simulate
	for name in br_misp_retired.cond BR_MISP_RETIRED:COND br_misp_retired:cond icl::BR_MISP_RETIRED:COND cpu/br_misp_retired.cond/; do
		"${SIMULATED[@]}" record -q -N -e "$name" -- true
		"$PERF" evlist -v >attrs
		has attrs "^$name(:?u)?: type: 4, size: 128, config: 0x11c5,"
	done
	"${SIMULATED[@]}" record -q -N -e '{br_misp_retired.cond/period=5000/u,icl::UOPS_ISSUED:ANY:c=2:u}' -- true
	"$PERF" evlist -v >attrs
	has attrs 'config: 0x11c5, .*: 5000, .*exclude_kernel: 1'
	has attrs 'config: 0x200010e, .*exclude_kernel: 1'
	for name in UOPS_ISSUED:ANY:u:c=2 uops_issued.any:u=1:c=2; do
		"${SIMULATED[@]}" record -q -N --pfm-events $name -- true
		"$PERF" evlist -v >attrs
		has attrs 'config: 0x200010e, .*exclude_kernel: 1'
	done
	# A unit mask that spells one of perf's modifiers.
	"${SIMULATED[@]/%=icl/=hsw}" record -q -N -e L2_LINES_IN:S -- true
	"$PERF" evlist -v >attrs
	has attrs 'config: 0x2f1,'
	refuses 'no such event' "${SIMULATED[@]}" stat -e br_misp_retired.nothing -- true
	refuses 'no such event' "${SIMULATED[@]}" stat -e icl::NOTHING -- true

	"${SIMULATED[@]}" list --desc br_misp_retired >listed
	has listed '^  br_misp_retired.cond +\[Vendor event\]$'
	has listed '^       \[.*[Mm]ispredicted.*\]$'
	"${SIMULATED[@]}" list --raw-dump vendor | xargs -n 1 | awk 'NR % 10 == 0' >names
	at_least "$(wc -l <names)" 20 "a tenth of the names"
	"${SIMULATED[@]}" record --dry-run -e "$(paste -sd, names)"
}

test_a_sandbox_without_events() {
	simulate
	export NO_EVENTS=1
	refuses 'no perf events at all.*gVisor' "${SIMULATED[@]}" record -- true
	"${SIMULATED[@]}" stat -- true 2>counts
	equal "$(grep -c gVisor counts)" 1
	has counts '<not supported> +msec task-clock'
}

run_test "$@"
