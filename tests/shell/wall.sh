#!/bin/bash
# Wall-clock profiles, and the stacks of threads as they are
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"
# shellcheck source=lib/vms.sh
. "$TESTS/shell/lib/vms.sh"

PROGRAMS=$WORKLOADS/wall
as=()

# build NAME [OPTION...]
build() {
	need cc
	need_events
	cc -O2 -g -pthread "${@:2}" -o "$1" "$PROGRAMS/$1.c"
}

# From here on, programs and the recorder run without privilege.
be_nobody() {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "perf_event_paranoid forbids profiling"
	[ "$(id -u)" = 0 ] || return 0
	as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	chmod a+rwx .
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "it takes root"
}

# as_user COMMAND OPTION...: our own program may be where that user cannot go.
as_user() {
	"${as[@]}" /proc/self/fd/9 "$@" 9<"$PERF"
}

wall() {
	as_user record -N --wall "$@" >out 2>err || fail "record failed: $(cat err)"
	chown "$(id -u)" perf.data*
}

is_all_asleep() {
	[ "$(cat "/proc/$pid"/task/*/stat | count -v ') S ')" = 0 ]
}

# hang COMMAND...: starts one of the deadlocks, and sets "pid".
hang() {
	rm -f ready
	[ -p silence ] || mkfifo silence
	"${as[@]}" "$@" >ready <>silence &
	pid=$!
	eventually grep -qs ready ready
	eventually is_all_asleep
}

# seconds [OPTION...]: the time of all samples that pass
seconds() {
	"$PERF" script -G -F period "$@" | awk '{ sum += $1 } END { print sum / 1e9 }'
}

# seconds_in REGEX [OPTION...]: the same for those that have such a frame
seconds_in() {
	"$PERF" script -F period,ip,sym "${@:2}" | awk -v RS= -v name="$1" '$0 ~ name { sum += $1 } END { print sum / 1e9 }'
}

# near ACTUAL EXPECTED PERCENT WHAT
near() {
	at_least "$3" "$(awk "BEGIN { print 100 * sqrt(($1 - $2) ^ 2) / $2 }")" "the limit on how far $4, $1, is from $2,"
}

known_shares() {
	local share life
	build shares
	wall -- ./shares 1.5
	"$PERF" script -F comm,tid,period,ip,sym >samples
	read -r share life <<<"$(awk -f "$TESTS/shell/lib/shares.awk" out samples)"
	at_least 3 "$share" "the limit on the error of a share"
	at_least 2 "$life" "the limit on the error of a life"
	at_least 2000 "$(count '^[a-z]' samples)" "the limit on the number of samples"
	"$PERF" report --stdio --no-children -g none -c worker >table
	has table '^# Thread time: [0-9.]+ s, [0-9.]+% running, .*% sleeping'
	has table ' s +running +shares +\[\.\] compute'
	has table ' s +sleeping .*\[sleeping: futex\]'
	has table ' s +sleeping .*\[sleeping: read\]'
	has table ' s +sleeping .*\[sleeping: (clock_)?nanosleep\]'
}

test_known_shares_as_root() {
	need_root
	known_shares
	has err 'from samples at the switch'
	has samples ' (ksys|vfs)_read$'
	"$PERF" annotate --stdio --percent-limit 10 >listing
	has listing compute
	lacks listing '\[(sleeping|runnable)'
}

test_known_shares_as_nobody() {
	be_nobody
	known_shares
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -lt 2 ] || has err 'the stacks of waits from /proc'
}

# both_sides SOURCE: recorded and looked at, the two threads wait at the lines that the source marks.
both_sides() {
	local side place
	wall -p "$pid" -- sleep 0.3
	"$PERF" script -F ip,sym,srcline >frames
	as_user stacks -p "$pid" >shown 2>err
	empty "$(cat err)" "what stacks complains of"
	lacks shown 'truncated|not sampled'
	for side in transfer audit; do
		place=$1:$(grep -n "${side^^}" "$PROGRAMS/$1" | cut -d : -f 1)
		has frames "^  $place( |\$)"
		has shown "$side(\(\))? at $place( |\$)"
		at_least "$(seconds_in "$side")" 0.29 "the time in $side"
	done
}

# /proc does not give the frame pointer that these functions need.
test_deadlock_in_c() {
	build deadlock -O0 -fstack-clash-protection
	be_nobody
	hang ./deadlock
	both_sides deadlock.c
	equal "$(count $'^\tstart_thread ' shown)" 2 "the number of whole threads"
}

test_deadlock_in_python() {
	need_events
	need /usr/bin/python3
	cp "$PROGRAMS/deadlock.py" .
	be_nobody
	hang /usr/bin/python3 deadlock.py
	both_sides deadlock.py
	"$PERF" stacks --lang-only "$pid" >shown
	equal "$(grep -A 1 $'^\ttransfer' shown | tail -n 1 | cut -d ' ' -f 1)" $'\tThread.run' "transfer's caller"
}

deadlock_in_java() {
	need_vm "$1"
	"$vm" -XX:TieredStopAtLevel=1 -m jdk.compiler/com.sun.tools.javac.Main -d . "$PROGRAMS/Deadlock.java"
	hang "$vm" -XX:-UsePerfData Deadlock
	both_sides Deadlock.java
	has shown ' teller$'
}

test_deadlock_in_java() { deadlock_in_java java; }
test_deadlock_in_newest_java() { deadlock_in_java java-newest; }

test_stacks_of_other_runtimes() {
	need_events
	need node ruby php
	hang node -e 'function block() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) } require("fs").writeSync(1, "ready"); block()'
	"$PERF" stacks "$pid" >shown
	has shown $'^\tblock at '
	hang ruby -e 'def rest = sleep; puts "ready"; STDOUT.flush; rest'
	"$PERF" stacks "$pid" >shown
	has shown $'^\tObject#rest at -e:1'
	hang php -r 'function rest() { sleep(1000); } echo "ready"; rest();'
	"$PERF" stacks "$pid" >shown
	has shown $'^\trest at '
}

test_equal_stacks_are_grouped() {
	build deadlock
	hang ./deadlock 100
	"$PERF" stacks -p "$pid" >shown
	equal "$(matching '^[0-9]* thread' shown | sed 's/: p.*//' | tr '\n' ';')" \
		"$(printf '1 thread, sleeping: futex;%.0s' 1 2 3)100 threads, sleeping;" "the groups"
	"$PERF" stacks --json -p "$pid" >stacks.json
	equal "$(/usr/bin/python3 -c 'import json
for each in json.load(open("stacks.json"))["stacks"][1:]:
    print(len(each["threads"]), each["threads"][0]["name"], each["state"],
          [frame["function"] for frame in each["frames"] if frame["dso"] == "deadlock"][0].split(".")[0], end=";")')" \
		'1 teller sleeping transfer;1 auditor sleeping audit;100 idle sleeping idle;' "the groups in JSON"
	freeze "$pid"
	eventually grep -q ') T ' "/proc/$pid/stat"
	"$PERF" stacks -t "$pid" >shown
	equal "$(matching thread, shown)" '1 thread, sleeping: stopped' "the one thread"
}

test_stack_of_a_running_thread() {
	need_events
	need /usr/bin/python3
	start 100 /usr/bin/python3 -c $'def spin():\n while True: pass\nspin()'
	# The first sample races with the start of whatever reads it.
	for _ in 1 2 3 4 5 6; do
		"$PERF" stacks "$pid" >shown
		has shown '^1 thread, running$'
		has shown $'^\tspin at <string>:2$'
	done
}

test_idle_threads_can_be_hidden() {
	local napper counted
	build deadlock
	build waits
	hang ./deadlock 200
	start 10 ./waits crowd 100000
	napper=$(dirname "$(grep -lx napper "/proc/$pid"/task/*/comm)")
	# The kernel's count is compared from when the recorder has had time to look at every thread.
	wall -p "$(pgrep -d , -P $$ -x 'deadlock|waits')" -- \
		sh -c "$WORKS $pid 300; cat $napper/schedstat; $WORKS $pid 200; cat $napper/schedstat"
	"$PERF" report --stdio --no-children -g none -s comm >table
	has table '^ +9[0-9.]+% .* idle'
	"$PERF" report --stdio --no-children -g none -s comm --hide-idle >table
	lacks table 'idle|teller'
	has table '^ +(49|50)\.[0-9]+% .* waits'
	"$PERF" report --summary >summary
	has summary '% is in [0-9]+ idle threads; --hide-idle leaves that out'
	"$PERF" report --summary --hide-idle >summary
	lacks summary 'idle|teller'
	# The kernel does not say when a thread is woken, only how long it has waited for a CPU.
	counted=$(awk 'NR == 1 { before = $2 } NR == 2 { print 0.8 * ($2 - before) / 1e9 }' out)
	at_least "$counted" 0.001 "most of the wait that the kernel counted"
	at_least "$(seconds -c napper --state runnable)" "$counted" "the napper's wait for a CPU"
	"$PERF" top --wall --hide-idle -p "$pid" --stdio --iterations 1 -d 0.4 >table
	has table ' s +runnable .*\[\.\] nap'
	has table ' s +running +waits +\[\.\] (main|crowd)'
}

test_wait_that_no_signal_ends() {
	build waits
	be_nobody
	wall -- ./waits vfork 200
	at_least "$(seconds_in '\[io: clone\]' --state io)" 0.19 "the time in clone"
	near "$(seconds --state io,sleeping,runnable)" "$(seconds --state off-cpu)" 0 "the time off the CPU"
}

test_unseen_kernel_time_is_charged_to_no_function() {
	build waits
	wall -e cpu-clock:u -- ./waits kernel 200
	has err 'of the time ran in the kernel'
	near "$(seconds_in '\[running: kernel\]')" 0.2 15 "the kernel's time"
}

test_many_switches_do_not_flood_the_file() {
	build waits
	wall -- ./waits rally 50000
	at_least "$(awk '{ print 100 + $1 / 1e9 * 3000 }' out)" "$("$PERF" script -G -F tid | wc -l)" "the limit on the number of samples"
	near "$(seconds)" "$(awk '{ print 2 * $1 / 1e9 }' out)" 10 "the time of both threads"
	[ "$(id -u)" != 0 ] || at_least "$(seconds_in await_ball --state off-cpu)" "$(awk '{ print $1 / 2e9 }' out)" "the time in await_ball"
}

test_wait_is_split_between_slices() {
	local slice all=0 began
	build deadlock
	hang ./deadlock
	began=$EPOCHREALTIME
	wall -p "$pid" --switch-output=1s -- sleep 1.3
	for slice in perf.data.2*; do
		at_least "$(seconds_in transfer -i "$slice")" 0.001 "the time in $slice"
		all=$(awk "BEGIN { print $all + $(seconds_in 'sleeping: futex.*transfer' -i "$slice") }")
	done
	at_least "$all" 1.29 "the time in all slices"
	at_least "$(awk "BEGIN { print $EPOCHREALTIME - $began }")" "$all" "the limit on the time in all slices"
	slice=$(printf '%s\n' perf.data.2* | first)
	near "$(seconds -c teller -i "$slice" --time 20%-70%)" "$(seconds -c teller -i "$slice") / 2" 10 "half of the time"
}

# The recorder is held up while its small buffers overflow and processes come and go.
test_lost_records_give_no_time_to_the_dead() {
	local recorder
	need_events
	# shellcheck disable=SC2016 # for the workload's shell
	"$PERF" record -q -N --wall -e cpu-clock:u -m 32 -- sh -c 'echo >started; until [ -e stop ]; do /bin/true; done; echo >stopped' &
	recorder=$!
	eventually test -e started
	freeze $recorder
	"$WORKS" "$(pgrep -P $recorder)" 200
	touch stop
	eventually test -e stopped
	sleep 0.3
	kill -CONT $recorder
	wait $recorder
	"$PERF" script -G -F comm,period -c true 2>err >periods
	at_least 250000000 "$(sort -n -k 2 periods | awk '{ most = $2 } END { print most + 0 }')" "the limit on the life of a short process"
}

test_only_time_after_a_delay_counts() {
	need_events
	wall -D 400 -- sleep 0.6
	at_least 0.4 "$(seconds)" "the limit on the time"
}

test_pipes_and_upstream() {
	build shares
	need_upstream
	"$PERF" record -q --wall -o - -- ./shares 0.4 2>/dev/null | tee piped | "$PERF" script -i - -F ip,sym >frames
	has frames ' \[sleeping: read\]$'
	lacks frames '^\s*fe0000.*unknown'
	wall -- ./shares 0.4
	"$UPSTREAM" report --stdio --no-children -g none -s sym >table 2>err
	lacks err 'out of order'
	has table "event 'wall-clock'"
	has table '% +\[k\] \[sleeping: futex\]'
	"$PERF" report --stdio -g none >ours
	equal "$(matching 'Event count' table)" "$(matching 'Event count' ours)" "the time"
}

test_refusals() {
	need_events
	refuses 'leave out -e' "$PERF" record --wall -e page-faults true
	refuses 'leave out --off-cpu' "$PERF" record --wall --off-cpu true
	refuses 'leave out -C' "$PERF" record --wall -C 0 true
	refuses 'leave out the options' "$PERF" record --wall -d true
	refuses 'give -p PID' "$PERF" stacks
	refuses 99999999 "$PERF" stacks 99999999
	"$PERF" record -q -e cpu-clock:u true
	refuses 'perf.data: .*--wall' "$PERF" report --stdio -s state
	refuses 'perf.data: .*--wall' "$PERF" script --hide-idle
	refuses 'give a list of running' "$PERF" report --state busy
}

run_test "$@"
