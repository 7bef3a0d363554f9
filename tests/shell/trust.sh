#!/bin/bash
# Kills, full disks, storms and strangers
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

SPIN=(sh -c 'ulimit -t 1; while :; do :; done')

samples() {
	"$PERF" script -G -F tid -i "$1" 2>said | wc -l
}

test_killed_at_any_moment() {
	need_events
	RANDOM=1
	exits 137 "$PERF" record -q -e cpu-clock -F 9999 --call-graph dwarf -o first.data -- "${SPIN[@]}"
	whole=$(samples first.data)
	at_least "$whole" 100 "the number of samples"
	for _ in 1 2 3 4; do
		for command in inject archive; do
			echo earlier >out.data
			"$PERF" $command -i first.data -o out.data 2>/dev/null &
			sleep "0.0$((RANDOM % 90 + 10))"
			kill -KILL $! 2>/dev/null || true
			wait $! || equal $? 137 "the status of $command"
			[ "$(head -c 7 out.data)" = earlier ] || equal "$(samples out.data)" "$whole"
			empty "$(find . -name '*.tmp*' -size -100k)" "what was left half written"
		done
	done
	sh -c 'while :; do :; done' &
	spinner=$!
	for _ in 1 2 3; do
		cp first.data perf.data
		"$PERF" record -q -e cpu-clock -m 1 -p $spinner &
		until [ -e perf.data.old ] && [ "$(stat -c %s perf.data 2>/dev/null || echo 0)" -gt 8000 ]; do sleep 0.02; done
		sleep "0.0$((RANDOM % 100))"
		kill -KILL $!
		exits 137 wait $!
		same_files perf.data.old first.data
		at_least "$(samples perf.data)" 50
		has said 'not finished by its writer'
		rm perf.data.old
	done
	kill $spinner
}

# Runs in a mount namespace of its own, where "disk" holds 400 KiB.
fill_the_disk() {
	mount -t tmpfs -o size=400k tmpfs disk
	echo earlier >disk/out.data
	refuses 'No space left' "$PERF" inject -i large.data -o disk/out.data
	refuses 'No space left' "$PERF" archive -i large.data -o disk/out.data
	equal "$(ls disk) $(cat disk/out.data)" "out.data earlier"
	refuses 'No space left' "$PERF" record -q -e cpu-clock --call-graph dwarf -o disk/out.data -- "${SPIN[@]}"
	equal "$(cat disk/out.data.old)" earlier
	at_least "$(samples disk/out.data)" 20
}

test_a_full_disk() {
	need_events
	unshare -m true 2>/dev/null || skip "cannot make a mount namespace"
	exits 137 "$PERF" record -q -e cpu-clock --call-graph dwarf -o large.data -- "${SPIN[@]}"
	mkdir disk
	unshare -m bash "$0" fill_the_disk
}

test_a_fork_storm_and_ten_thousand_threads() {
	need gcc
	need_events
	gcc -O1 -pthread "$WORKLOADS/storm.c" -o storm
	"$PERF" record -q -e cpu-clock -g -m 1024 -- ./storm 1500 10000
	"$PERF" script --show-task-events -G -F comm,ip,sym,dso -i perf.data >lines
	equal "$(grep -c PERF_RECORD_FORK lines)" 11500 "the number of forks"
	has lines "^ *child .* spin \($PWD/storm\)"
	lacks lines '^ *:[0-9]+ |^ *child .*\(\[unknown\]\)'
	"$PERF" report -s pid,sym -i perf.data >/dev/null
}

test_planted_files() {
	need node
	need_events
	"$PERF" record -q -e cpu-clock -- node --perf-prof "$WORKLOADS/hot.js" 100
	"$PERF" inject -j -i perf.data -o jit.data
	generated=(jitted-*.so)
	echo precious >victim
	for plant in "ln -s victim" mkfifo; do
		rm -f "${generated[0]}" jit.data perf.data.old
		$plant "${generated[0]}"
		ln -s victim jit.data
		"$PERF" inject -j -i perf.data -o jit.data
		[ -f "${generated[0]}" ] || fail "no file in place of $plant"
	done
	ln -sf victim perf.data
	ln -s victim perf.data.old
	"$PERF" record -q -e cpu-clock -- true
	equal "$(cat victim)" precious
	equal "$(stat -c %a perf.data jit.data | xargs)" "600 600" "the modes"
}

test_as_an_unprivileged_user() {
	local as=()
	need gcc
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "perf_event_paranoid is not 2, its usual value"
	if [ "$(id -u)" = 0 ]; then
		need setpriv
		as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
		chmod 777 .
	fi
	cp "$PERF" perf
	gcc -O0 -g "$WORKLOADS/calls.c" -o calls
	"${as[@]}" ./perf record -e cpu-clock --call-graph dwarf --unwind-now -- ./calls 2>said
	has said 'user space'
	"${as[@]}" ./perf report -i perf.data -g folded --no-children >stacks
	has stacks 'leaf;left;right;main'
	"${as[@]}" ./perf flamegraph -q -i perf.data
	"${as[@]}" ./perf stat -e task-clock ./calls 1 2>counts
	has counts task-clock
}

run_test "$@"
