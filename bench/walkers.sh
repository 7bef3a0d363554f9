#!/bin/bash
# The interpreters' walkers in BPF, tried out without attaching them
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

# walk DEPTH COMMAND...: prints the fastest line of "perf bench --walk".
walk() {
	local pid try
	rm -f said
	"${@:2}" "$1" >said &
	pid=$!
	until [ -s said ] && [ "$(cut -d ' ' -f 3 "/proc/$pid/stat")" = S ]; do kill -0 $pid; done
	for ((try = 0; try < BENCH_REPEAT; try++)); do
		"$PERF" bench --walk $pid 2>walk.err || true
	done | sort -n -k 2 | sed -n 1p
	kill $pid
}

# time_walker NAME PROGRAM SCRIPT
time_walker() {
	have "$1" "$2" || return 0
	heading "$1"
	for depth in 10 70; do walk $depth "$2" "$WORKLOADS/asleep/$3"; done >timings
	if [ "$(wc -l <timings)" != 2 ]; then
		sed 's/^/    left out: /' walk.err
		return
	fi
	awk '{ frames[NR] = $1; ns[NR] = $2; passed = $3; load = $4 } END {
		frame = (ns[2] - ns[1]) / (frames[2] - frames[1])
		sample = ns[1] + (50 - frames[1]) * frame
		printf "    %-38s %9.1f ms\n", "loading", load / 1e6
		printf "    %-38s %9.0f ns\n", "a frame", frame
		printf "    %-38s %9.0f ns\n", "a sample of 50 frames", sample
		printf "    %-38s %9.0f ns\n", "a sample of another program, at most", passed
		printf "    %-38s %9.3f %%\n", "derived slow-down at 99 Hz", 99 * sample / 1e7
		printf "    %-38s %9.3f %%\n", "derived slow-down at 999 Hz", 999 * sample / 1e7
	}' timings
}

time_walker "the system's CPython" /usr/bin/python3 asleep.py
time_walker "the newest CPython" "$TOOLS/python/bin/python3" asleep.py
time_walker Ruby ruby asleep.rb
time_walker PHP php asleep.php
