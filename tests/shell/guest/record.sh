#!/bin/bash
# Recording the kernel
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

BUSY=(dd if=/dev/zero of=/dev/null bs=64k count=3000 status=none)
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

test_whole_machine_and_kcore() {
	local from kernel_code='dd +ffff[0-9a-f]+ [a-z_]+ insn: [0-9a-f]{2}'
	"$PERF" record -q -N -F 500 -a --kcore -- "${BUSY[@]}"
	"$PERF" script -F comm,ip,sym,insn >out
	has out "$kernel_code"
	# Upstream reads instructions only on x86, and drops the kcore if it meets a module first.
	if [ "$(uname -m)" = x86_64 ]; then
		from=$("$PERF" script --ns -F time,ip,dso | awk '/kernel.kallsyms/ && !n++ { print $1 }')
		"$UPSTREAM" script --time "${from%:}," -F comm,ip,sym,insn >out
		has out "$kernel_code"
	fi
	"$PERF" record -q -N -F 500 -C 1 -- taskset -c 1 "${BUSY[@]}"
	equal "$("$UPSTREAM" script -F cpu | sort -u | xargs)" '[001]'
}

# The guest's root is an overlay, as a container's is. A touch copies a file to its upper layer.
test_build_ids_in_an_overlay() {
	local shell right wrong option
	shell=$(realpath /bin/sh)
	right=$("$UPSTREAM" buildid-list -i "$shell")
	touch -a "$shell"
	sh -c 'while :; do :; done' &
	for option in --buildid-all --buildid-mmap; do
		"$PERF" record -q -N -e cpu-clock $option -p $! -- "$WORKS" $! 100
		"$PERF" buildid-list >ids
		has ids "^$right $shell"
	done
	kill $!
	"$PERF" record -q -N -e cpu-clock --buildid-all -- sh -c true
	"$PERF" buildid-list >ids
	has ids "^$right $shell"

	cp "$shell" program
	cp "$(type -P sleep)" other
	wrong=$("$UPSTREAM" buildid-list -i other)
	"$PERF" record -q -N -e cpu-clock --buildid-all -- \
		sh -c "kill -STOP \$PPID; ./program -c 'mv other program'; kill -CONT \$PPID"
	"$PERF" buildid-list >ids
	lacks ids "^$wrong .*/program"

	# Neither the rename of a directory nor a mount changes the times of the file that turns up.
	mkdir current next
	cp "$shell" current/program
	cp "$(type -P sleep)" next/program
	"$PERF" record -q -N -e cpu-clock --buildid-all -- sh -c \
		"kill -STOP \$PPID; current/program -c 'mv current last; mv next current'; kill -CONT \$PPID"
	"$PERF" buildid-list >ids
	lacks ids "^$wrong .*/program"
	last/program -c 'while :; do :; done' &
	eventually grep -q last/program /proc/$!/maps
	busybox mount --bind current last
	"$PERF" record -q -N -e cpu-clock --buildid-all -p $! -- "$WORKS" $! 100
	busybox umount last
	kill $!
	"$PERF" buildid-list >ids
	has ids "^$right .*/program"
	lacks ids "^$wrong .*/program"
}

test_tracepoints() {
	"$PERF" record -q -N -a -e 'sched:sched_sw*' -e syscalls:sys_enter_write --filter 'count == 65536' \
		-- "${BUSY[@]}"
	"$UPSTREAM" script >out
	has out 'sched:sched_switch: .*prev_comm='
	equal "$(grep -c sys_enter_write out)" 3000
	"$PERF" record -q -N -o - -e sched:sched_switch -- sleep 0.1 | "$UPSTREAM" script -i - >out
	has out prev_comm=sleep
}

# Only the places and their sizes can be compared.
test_stat_by_topology() {
	local by tool
	for by in -A --per-core --per-socket --per-node; do
		for tool in "$UPSTREAM" "$PERF"; do
			"$tool" stat -a $by -e cpu-clock,faults -I 50 --interval-count 1 2>&1 |
				sed -E '/^# +time/s/.*/\L&/; s/^ +[0-9.]+ //; s/ +[0-9.]+( msec | {6})([a-z-]+).*/ \2/; s/ +/ /g' >"$([ "$tool" = "$PERF" ] && echo ours || echo theirs)"
		done
		has ours ' faults$'
		same_files ours theirs
	done
}

test_module_loaded_meanwhile() {
	"$PERF" record -q -N -F 100 -- sh -c 'modprobe dummy; sleep 1; rmmod dummy'
	"$UPSTREAM" script --show-mmap-events >out
	has out ' 0\.000000: PERF_RECORD_MMAP .*/overlay\.ko'
	has out '[1-9][0-9]*\.[0-9]+: PERF_RECORD_MMAP .*/dummy\.ko'
}

test_bpf_programs() {
	cc -o load "$WORKLOADS/bpf-load.c"
	./load early 300000 &
	eventually has /proc/kallsyms _early
	"$PERF" record -q -N -F 100 -- ./load brief 50
	"$UPSTREAM" script --header --show-bpf-events >out
	has out 'KSYMBOL .* name bpf_prog_[0-9a-f]{16}_early'
	has out 'bpf_prog_info [0-9]+: .*_early'
	has out 'bpf_prog_info [0-9]+: .*_brief'
	"$PERF" record -q -N -F 100 -o - -- true | "$UPSTREAM" script -i - --show-bpf-events >out
	has out '_early'
}

test_cgroup_and_user() {
	mkdir /sys/fs/cgroup/measured
	"$PERF" record -q -N -F 500 -a -e cpu-clock -G measured -- \
		sh -c 'sh -c "echo 0 >/sys/fs/cgroup/measured/cgroup.procs; exec $*"; cat /proc/kallsyms >/dev/null' sh "${BUSY[@]}"
	"$UPSTREAM" script -F comm >out
	has out dd
	lacks out cat
	# shellcheck disable=SC2016 # for that shell
	"$PERF" record -q -N -F 500 --all-cgroups -- sh -c 'mkdir /sys/fs/cgroup/measured/later
		for name in measured measured/later; do sh -c "echo 0 >/sys/fs/cgroup/$name/cgroup.procs; exec $*"; done' sh "${BUSY[@]}"
	"$PERF" report -q -F sample,cgroup | sort >ours
	"$UPSTREAM" report -q -F sample,cgroup | sort >theirs
	equal "$(xargs <ours)" "$(xargs <theirs)"
	has ours ' /measured *$'
	has ours ' /measured/later *$'
	"$PERF" script -F comm,cgroup >out
	has out 'dd +/measured/later'
	"${NOBODY[@]}" yes >/dev/null &
	eventually has /proc/$!/comm yes
	"$PERF" record -q -N -F 500 -u 65534 -- sleep 0.3
	equal "$("$UPSTREAM" script -F pid | sort -u | xargs)" $!
	"$PERF" stat -a -A -x, -e cpu-clock -o out -- true
	has out '^CPU1,[0-9.]+,msec,cpu-clock,'
}

test_text_pokes() {
	[ "$(uname -m)" = x86_64 ] || skip "only x86 kernels report text pokes"
	"$PERF" record -q -N -F 100 -a --text-poke -- sh -c 'echo 1 >/proc/sys/kernel/sched_schedstats'
	"$UPSTREAM" script --show-text-poke-events >out
	has out PERF_RECORD_TEXT_POKE
	test -s perf.data/kcore_dir/kcore
}

test_unprivileged() {
	cp "$PERF" perf
	chmod 777 .
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	refuses 'paranoid is 3' "${NOBODY[@]}" ./perf record true
	refuses 'without CAP_SYS_ADMIN' "${NOBODY[@]}" --inh-caps +perfmon --ambient-caps +perfmon ./perf record true
	"${NOBODY[@]}" --inh-caps +sys_admin --ambient-caps +sys_admin ./perf record -q -N true
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	refuses 'paranoid=0' "${NOBODY[@]}" ./perf record -a true
	(ulimit -l 64 && "${NOBODY[@]}" ./perf record -N -m 64M true 2>err)
	has err 'user space only'
	has err 'shrunk to 512 KiB'
	echo 1 >/proc/sys/kernel/perf_event_paranoid
	echo 2 >/proc/sys/kernel/kptr_restrict
	"${NOBODY[@]}" ./perf record -N true 2>err
	echo 0 >/proc/sys/kernel/kptr_restrict
	equal "$(grep -c kptr_restrict err)" 1
	equal "$(grep -c BPF err)" 1
	"$UPSTREAM" script -f --show-mmap-events >out 2>err
	has out '\[0\(0\) @ 0\]: x \[kernel.kallsyms\]_text'
}

run_test "$@"
