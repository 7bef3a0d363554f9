# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What the benchmarks share that watch a running program. It goes after bench.sh.
export LIVEPERF_NO_BPF=1
record=("$PERF" record -q -N -e cpu-clock)
duration=$(awk "BEGIN { printf \"%.2f\", $BENCH_SCALE / 100 + 0.1 }")
# shellcheck disable=SC2154
# A case that fails leaves none of its programs running.
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$scratch"' EXIT

# figure WHAT VALUE UNIT [below|above TARGET]
figure() {
	awk -v what="$1" -v value="$2" -v unit="$3" -v side="${4:-}" -v target="${5:-}" 'BEGIN {
		printf "    %-46s %9.2f %-6s", what, value, unit
		if (side != "")
			printf " target %s %s: %s", side, target, ((side == "below") == (value < target + 0) ? "met" : "MISSED")
		print ""
	}'
}

# held_up NAME [COMMAND...]: adds to the file NAME how much calls are held up while that runs.
# They are those of the coprocess "calls".
# shellcheck disable=SC2154
held_up() {
	local name=$1 watcher='' lost
	shift
	if [ $# != 0 ]; then
		"$@" >/dev/null 2>&1 &
		watcher=$!
		sleep 0.5
	fi
	echo "$duration" >&"${calls[1]}"
	read -r lost <&"${calls[0]}"
	tr ' ' '\n' <<<"$lost" >>"$name"
	[ -n "$watcher" ] || return 0
	kill $watcher
	wait $watcher 2>/dev/null || true
}

cpu_nanoseconds() {
	cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# points FILE BASE: how much more is lost in the first
points() {
	awk "BEGIN { print $(median "$1") - $(median "$2") }"
}

# farthest FILE FILE: the largest difference in any share
farthest() {
	awk '{ apart[$2] += FNR == NR ? $1 : -$1 }
		END { for (line in apart) if (apart[line] ^ 2 > most) most = apart[line] ^ 2; print sqrt(most) }' "$1" "$2"
}

# first_named PID REGEX: the milliseconds from a command to the first sample with such a frame
first_named() {
	local began try
	for ((try = 0; try < BENCH_REPEAT; try++)); do
		began=$(/usr/bin/python3 -Sc 'import os, sys, time; print(time.monotonic(), flush=True); os.execv(sys.argv[1], sys.argv[1:])' \
			"${record[@]}" --jit -g -p "$1" -- sleep 0.3)
		"$PERF" script --no-inline -F time,ip,sym |
			awk -v RS= -v began="$began" -v name="$2" '$0 ~ name && !seen++ { print 1000 * ($1 - began) }'
	done >delays
	median delays
}
