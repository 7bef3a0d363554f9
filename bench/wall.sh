#!/bin/bash
# Wall-clock profiles and perf stacks: how right they are, and what they cost
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
# shellcheck source=lib/watching.sh
. "$ROOT/bench/lib/watching.sh"

PROGRAMS=$WORKLOADS/wall
PY_SPY=$(command -v py-spy || echo "$TOOLS/py-spy/bin/py-spy")
SWITCHES=100000

# hang COMMAND...: sets "pid".
hang() {
	rm -f ready
	"${as[@]}" "$@" >ready <>silence &
	pid=$!
	until grep -qs ready ready; do sleep 0.05; done
	sleep 0.2
}

finish() {
	kill $pid
	wait $pid 2>/dev/null || true
}

accuracy() {
	local try
	for ((try = 0; try < BENCH_REPEAT; try++)); do
		"${as[@]}" "${wall[@]}" -- ./shares "$(scaled 3)" >truth
		"$PERF" script -f -F comm,tid,period,ip,sym | awk -f "$ROOT/tests/shell/lib/shares.awk" truth -
	done >errors
	figure "the largest error of a share" "$(cut -d ' ' -f 1 errors | sort -g | tail -n 1)" points below 3
	figure "the largest error of a thread's life" "$(cut -d ' ' -f 2 errors | sort -g | tail -n 1)" % below 2
}

# rally CPUS: two threads that hand over to each other so many times a second
rally() {
	local turns idle busy work try alone
	turns=$(scaled $((SWITCHES / 2)))
	idle=$(taskset -c "$1" ./waits rally "$turns" 0)
	busy=$(taskset -c "$1" ./waits rally "$turns" 5000)
	work=$(awk "BEGIN { w = 5000 * (2e9 * $turns / $SWITCHES - $idle) / ($busy - $idle); printf \"%d\", (w > 0 ? w : 0) }")
	rm -f rates slowed floor
	for ((try = 0; try < 2 * BENCH_REPEAT + 1; try++)); do
		alone=$(taskset -c "$1" ./waits rally "$turns" "$work")
		awk "BEGIN { print 2e9 * $turns / $alone }" >>rates
		"${as[@]}" "${wall[@]}" -- taskset -c "$1" ./waits rally "$turns" "$work" |
			awk "{ print 100 * (\$1 / $alone - 1) }" >>slowed
		"${as[@]}" ./liveperf record -q -N -e dummy --switch-events -- taskset -c "$1" ./waits rally "$turns" "$work" |
			awk "{ print 100 * (\$1 / $alone - 1) }" >>floor
	done
	figure "$(printf '%.0f turns a second on CPUs %s, slowed by' "$(median rates)" "$1")" "$(median slowed)" % below 10
	figure "  by switch records alone" "$(median floor)" %
}

idle_threads() {
	local recorder before
	hang ./deadlock 1000
	"${as[@]}" "${wall[@]}" -p $pid &
	recorder=$!
	sleep 1
	before=$(cpu_nanoseconds $recorder)
	figure "1,000 idle threads, the first second" "$((before / 1000000))" ms
	sleep "$(scaled 10)"
	figure "after that, the recorder's share of a core" \
		"$(awk "BEGIN { print ($(cpu_nanoseconds $recorder) - $before) / $(scaled 10) / 1e7 }")" % below 1
	kill $recorder
	wait $recorder || true
	finish
}

recording() {
	heading "record --wall as $1"
	as=("${@:2}")
	rm -f perf.data*
	accuracy
	rally 0
	[ "$(nproc)" = 1 ] || rally 0,1
	idle_threads
}

# milliseconds WHAT TARGET COMMAND...: the median time that it takes. The target may be empty.
milliseconds() {
	local try
	for ((try = 0; try < 2 * BENCH_REPEAT + 1; try++)); do
		"$PERF" bench --time -- "${@:3}" | awk '{ print 1000 * $1 }'
	done >lengths
	figure "$1" "$(median lengths)" ms ${2:+below "$2"}
}

stacks() {
	as=()
	heading "The stacks of 100 threads in C"
	hang ./deadlock 97
	milliseconds "liveperf, with lines" 100 "$PERF" stacks -p $pid
	if have eu-stack eu-stack; then
		milliseconds "eu-stack, with lines" '' eu-stack -s -i -p $pid
		milliseconds "eu-stack, names only" '' eu-stack -p $pid
	fi
	finish
	heading "The stacks of 100 threads in Python"
	hang /usr/bin/python3 "$PROGRAMS/deadlock.py" 97
	milliseconds "liveperf, mixed" 100 "$PERF" stacks -p $pid
	if have py-spy "$PY_SPY"; then
		milliseconds "py-spy dump, mixed" '' "$PY_SPY" dump --native -p $pid
		milliseconds "py-spy dump, Python only" '' "$PY_SPY" dump -p $pid
	fi
	finish
	have java java || return 0
	heading "The stacks of 100 threads in Java"
	javac -d . "$PROGRAMS/Deadlock.java"
	hang java Deadlock 80
	milliseconds "liveperf, mixed" 100 "$PERF" stacks -p $pid
	milliseconds "jstack, Java only" '' jstack $pid
	finish
}

for program in shares waits deadlock; do
	cc -O2 -g -pthread -o $program "$PROGRAMS/$program.c"
done
mkfifo -m 666 silence
# Another user has to reach the program, and to write here.
cp "$PERF" liveperf
chmod a+rwx .
wall=(./liveperf record -q -N --wall)
recording "$(id -un)"
[ "$(id -u)" != 0 ] || recording nobody setpriv --reuid 65534 --regid 65534 --clear-groups
stacks
