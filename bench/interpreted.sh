#!/bin/bash
# Reading a running CPython: what it costs, and how right it is
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
# shellcheck source=lib/watching.sh
. "$ROOT/bench/lib/watching.sh"

export PYTHONDONTWRITEBYTECODE=1
PROGRAMS=$WORKLOADS/interpreted
PYTHON=/usr/bin/python3
NEWEST=$TOOLS/django/bin/python3
PY_SPY=$(command -v py-spy || echo "$TOOLS/py-spy/bin/py-spy")

slow_down() {
	local pid
	heading "Calls that are held up, with $1 threads"
	coproc calls { exec taskset -c $(($(nproc) - 1)) $PYTHON "$PROGRAMS/calls.py" "$1"; }
	# shellcheck disable=SC2154
	pid=$calls_PID
	rm -f ./*.lost
	for ((try = 0; try < BENCH_REPEAT; try++)); do
		held_up alone.lost
		for rate in 99 999; do
			held_up "plain-$rate.lost" "${record[@]}" -F $rate -g -p "$pid"
			held_up "jit-$rate.lost" "${record[@]}" -F $rate --jit -g -p "$pid"
			held_up "apart-$rate.lost" taskset -c 0 "${record[@]}" -F $rate --jit -g -p "$pid"
		done
		[ ! -x "$PY_SPY" ] || held_up py-spy.lost "$PY_SPY" record -r 99 -f raw -o spy.txt -p "$pid"
	done
	kill "$pid"
	wait "$pid" 2>/dev/null || true
	figure "record -g, 99 Hz" "$(points plain-99.lost alone.lost)" %
	figure "record --jit -g, 99 Hz" "$(points jit-99.lost alone.lost)" % below 1
	figure "the same, from another CPU" "$(points apart-99.lost alone.lost)" % below 1
	! have py-spy "$PY_SPY" || figure "py-spy, 99 Hz" "$(points py-spy.lost alone.lost)" %
	figure "record -g, 999 Hz" "$(points plain-999.lost alone.lost)" %
	figure "record --jit -g, 999 Hz, beyond that" "$(points jit-999.lost plain-999.lost)" points below 2
	figure "the same, from another CPU" "$(points apart-999.lost plain-999.lost)" points below 2
}

# pairing WHAT MICROSECONDS [CPU OF THE RECORDER AND OF THE PROGRAM]
pairing() {
	local total wrong joined
	${3:+taskset -c $3} "${record[@]}" --jit -g -- ${4:+taskset -c $4} $PYTHON "$WORKLOADS/pairing.py" "$2" "$(scaled 3)"
	total=$("$PERF" script -G -F ip,sym | grep -c adler32_z)
	read -r wrong joined < <("$PERF" script --no-inline -F ip,sym | awk -v RS= -v total="$total" '
		/^[^\n]*adler32_z/ && match($0, /py::[^:]*/) { if (substr($0, RSTART, RLENGTH) == "py::in_zlib") right++; else wrong++ }
		END { print 100 * wrong / total, 100 * right / total }')
	figure "$1, $2 us: under another function" "$wrong" % below 2
	figure "$1, $2 us: joined" "$joined" % "$([ "$2" != 3000 ] || echo above)" 85
}

# Both write "SHARE FILE:LINE" for the innermost frames.
our_shares() {
	"$PERF" report --stdio --no-children -g none --lang-only -s srcline | awk '/^ *[0-9.]+%/ { print $1 + 0, $NF }'
}

folded_shares() {
	awk '{ count = $NF; sub(/\)? [0-9]+$/, ""); sub(/.*[;(\/]/, ""); sub(/:.*:/, ":"); by[$0] += count; total += count }
		END { for (line in by) print 100 * by[line] / total, line }' "$1"
}

# start_django PYTHON: sets "pid"
start_django() {
	"$1" "$PROGRAMS/django_site.py" 600 >ready &
	pid=$!
	until grep -q ready ready; do
		kill -0 $pid
		sleep 0.1
	done
}

# beside PEER COMMAND...: records while the peer writes peer.txt, so that both see the same seconds.
beside() {
	"${record[@]}" --jit -g -p $pid -- "${@:2}" >/dev/null 2>&1
	our_shares >ours
	folded_shares peer.txt >theirs
	figure "the farthest line from $1's" "$(farthest ours theirs)" points below 3
}

django() {
	heading "Django"
	start_django $PYTHON
	! have py-spy "$PY_SPY" || beside py-spy "$PY_SPY" record -r 500 -d "$(scaled 15)" -f raw -o peer.txt -p $pid
	"${record[@]}" --jit -g -p $pid -- sleep "$(scaled 5)"
	figure "samples with a whole stack" "$("$PERF" script --no-inline -F ip,sym |
		awk -v RS= '{ whole += /py::<module>/ && !/\[unread\]/ } END { print 100 * whole / NR }')" % above 97
	figure "from the command to a named sample" "$(first_named $pid py::)" ms below 100
	kill $pid
	have "CPython 3.15" "$NEWEST" || return 0
	start_django "$NEWEST"
	beside "CPython" "$NEWEST" -m profiling.sampling attach --blocking -r 500 -d "$(scaled 15)" --collapsed -o peer.txt $pid
	kill $pid
}

slow_down 1
slow_down 200
heading "C frames under the Python function that called them"
for microseconds in 3 30 300 3000; do
	pairing "same CPU" $microseconds
	[ "$(nproc)" = 1 ] || pairing "other CPU" $microseconds 0 1
done
if $PYTHON -c 'import django' 2>/dev/null; then
	django
else
	echo "  python3-django is not installed, and is left out"
fi
