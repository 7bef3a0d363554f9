#!/bin/bash
# Recording and counting, read by upstream perf
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# shellcheck disable=SC2016
SPIN=(sh -c 'i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done')
FOREVER=(sh -c 'while :; do :; done')

# Upstream reads the file without a word, and finds samples in the shell or its library.
readable() {
	need_upstream
	"$UPSTREAM" script -i "$1" -G -F comm,ip,dso >script.out 2>script.err
	# A busy hypervisor can make the kernel drop samples, whoever records.
	matching -v '^(Warning:|Processed [0-9]+ samples and lost .*|)$' script.err >complaints
	lacks complaints .
	has script.out ' *sh .*(sh|libc.*)\)'
}

test_forms_of_output() {
	need_events
	need_upstream
	local options
	for options in -g -z '--call-graph dwarf,512 -F 500' '-e {cpu-clock,cs},faults -d' --buildid-mmap \
		'-D 5' '--per-thread -s' '-k raw --switch-events --user-regs' '-m 1 --no-buffering -F 500'; do
		# shellcheck disable=SC2086
		"$PERF" record -q $options -- "${SPIN[@]}"
		readable perf.data
	done
	equal "$(stat -c %a perf.data perf.data.old | xargs)" "600 600"
	"$PERF" record -q -z -o - -- "${SPIN[@]}" | readable -
	"$PERF" record -q -g -- "${SPIN[@]}"
	"$UPSTREAM" buildid-list >ids
	has ids libc
	exits 7 "$PERF" record -q -- sh -c 'exit 7'
	refuses 'cannot run nothing' "$PERF" record nothing
}

test_attach_and_signals() {
	need_events
	"${FOREVER[@]}" &
	local spinner=$! signal
	for signal in INT TERM; do
		"$PERF" record -q -p $spinner -o $signal.data &
		eventually test -s $signal.data
		"$WORKS" $spinner 300
		kill -$signal $!
		exits $((128 + $(kill -l $signal))) wait $!
		readable $signal.data
	done
	"$PERF" record -q -p $spinner --switch-output=4K --switch-max-files 2 -o slice -- "$WORKS" $spinner 1000
	kill $spinner
	local slices=(slice.*)
	equal ${#slices[@]} 2
	readable "${slices[0]}"
}

# The program is replaced as it starts, before the recorder has seen its mapping.
test_build_id_of_a_replaced_program() {
	need_events
	need_upstream
	cp "$(realpath /bin/sh)" program
	cp "$(type -P sleep)" other
	local wrong
	wrong=$("$UPSTREAM" buildid-list -i other)
	"$PERF" record -q --buildid-all -- ./program -c 'mv other program; sleep 0.3'
	"$UPSTREAM" buildid-list >ids
	lacks ids "$wrong .*/program"
	has ids "$wrong .*/sleep"
	test -e ".debug/.build-id/${wrong:0:2}/${wrong:2}/elf"
}

test_losses_are_reported() {
	need_events
	# shellcheck disable=SC2016
	"$PERF" record -m 1 -g -- sh -c 'kill -STOP $PPID; "$@"; kill -CONT $PPID' sh "${SPIN[@]}" 2>err
	has err 'lost [0-9]+ samples'
}

test_file_size_limit() {
	need_events
	(
		ulimit -f 64
		refuses 'cannot write' "$PERF" record -q -g -- "${FOREVER[@]}"
	)
	readable perf.data
	"$PERF" report -i perf.data --header-only >header
	has header '^# nrcpus online'
}

test_control() {
	need_events
	mkfifo ctl ack
	"$PERF" record -q -D -1 --control fifo:ctl,ack -- "${FOREVER[@]}" &
	echo enable >ctl
	equal "$(head -n 1 ack)" ack
	sleep 0.2
	echo stop >ctl
	wait $!
	readable perf.data
}

test_an_event_without_times_beside_one_with() {
	local events file
	need_events
	need taskset
	# The file's order is that of time only within one CPU.
	taskset -pc "$(taskset -pc $$ | grep -o '[0-9]*$')" $$ >/dev/null
	for events in task-clock:u,cpu-clock/time=0/u cpu-clock/time=0/u,task-clock:u; do
		"$PERF" record -q -e $events -- sh -c "true; sh -c '${SPIN[2]}'; true"
		"$PERF" inject -j -i perf.data -o injected.data
		for file in perf.data injected.data; do
			"$PERF" report -i $file -q -s comm,dso -c sh >named
			equal "$(awk '$1 + 0 > 10 && /sh|libc/ { n += $1 } END { print (n > 150) }' named)" 1 "$events in $file: $(cat named)"
		done
	done
}

test_flight_recorder() {
	local slices spinner seconds kept
	need_events
	need_upstream
	# A kernel lowers its limit when a PMU's interrupts take long.
	seconds=$((1 + 4000 / $(cat /proc/sys/kernel/perf_event_max_sample_rate)))
	cp /bin/sh early
	cp /bin/sh late
	"$PERF" record -N -e cpu-clock:u -F 20000 --overwrite -m 1 -- sh -c \
		"./early -c '${SPIN[2]}'; ./late -c 'ulimit -t $seconds; ${FOREVER[2]}'; true" 2>said
	"$PERF" script -F comm,time,ip,dso >ours
	"$UPSTREAM" script -F comm,time,ip,dso >theirs 2>complaints
	same_files ours theirs
	lacks complaints .
	lacks ours '^ *early '
	has ours '^ *late .*/late\)$'
	has said "\($(wc -l <ours) samples\)"
	# The least that is kept is 64 KiB. A sample takes 40 bytes, and the kernel's notes of throttling 48.
	kept=$("$PERF" report --stats | awk -v bytes=$((40 * $(wc -l <ours))) \
		'/THROTTLE events/ { bytes += 48 * $3 } END { print bytes }')
	[ "$(getconf _NPROCESSORS_ONLN)" -gt 16 ] || at_least "$kept" $((65536 - 47)) "the bytes kept"
	[ "$(getconf _NPROCESSORS_ONLN)" -gt 16 ] || at_least 65536 "$kept" "the ring's size"

	"$PERF" record -q -N -e cpu-clock:u -F 20000 --overwrite -m 1 --switch-events -o naps.data -- sh -c \
		"./early -c 'for i in 1 2 3 4 5; do sleep 0.01; done'; ./late -c 'ulimit -t $seconds; ${FOREVER[2]}'; true" 2>said
	"$PERF" script -i naps.data -F comm,ip --show-switch-events >ours
	has ours SWITCH
	[ "$(getconf _NPROCESSORS_ONLN)" -gt 16 ] || lacks ours '^ *early '

	exits 137 "$PERF" record -q -N -e cpu-clock/time=0/u,task-clock:u -c 100000 --overwrite -m 1 -o untimed.data -- \
		sh -c "ulimit -t 1; ${FOREVER[2]}"
	"$PERF" script -i untimed.data -F event >ours
	has ours cpu-clock
	has ours task-clock

	"$PERF" record -q -N -e cpu-clock:u --overwrite --switch-output -o flight -- sh -c "echo \$\$ >pid; ${FOREVER[2]}" &
	eventually test -s pid
	spinner=$(cat pid)
	"$WORKS" "$spinner" 200
	kill -USR2 $!
	eventually compgen -G 'flight.2*'
	"$WORKS" "$spinner" 200
	kill -INT $!
	exits 130 wait $!
	slices=(flight.2*)
	equal ${#slices[@]} 2 "the number of slices"
	readable "${slices[0]}"
	readable "${slices[1]}"
}

test_an_event_ends_a_slice() {
	local event slices
	need_events
	need gcc
	cat >rare.c <<-'END'
		#include <glob.h>
		volatile int alarming;
		int main(int argc, char **argv)
		{
			glob_t slices;
			for (unsigned int i = 1; i < 3 && argc > 1; i++)
				for (alarming = 1; glob(argv[1], 0, 0, &slices) || slices.gl_pathc < i;);
		}
	END
	gcc -no-pie rare.c -o rare
	event=mem:0x$(nm rare | awk '$3 == "alarming" { print $1 }'):w:u
	[ -d /sys/bus/event_source/devices/breakpoint ] || skip "there are no hardware breakpoints"
	"$PERF" record -q -N -e cpu-clock:u --overwrite --switch-output-event "$event" -o slice -- ./rare 'slice.2*'
	slices=(slice.2*)
	equal ${#slices[@]} 3 "the number of slices"
	"$PERF" script -i "${slices[1]}" -F event,ip,sym >second
	equal "$(grep -c 'mem:.* main' second)" 1
}

# The first sample of a file stands for its own period, and not for all that came before.
test_counters_in_samples_start_anew_in_each_file() {
	local file
	need_events
	"${FOREVER[@]}" &
	"$PERF" record -q -N -e '{cpu-clock,task-clock}:S' -c 100000 --overwrite -m 1 -o end.data -p $! -- "$WORKS" $! 1000
	"$PERF" record -q -N -e '{cpu-clock,task-clock}:S' -c 100000 --switch-output=1s -o slice -p $! -- sleep 1.3
	kill $!
	for file in end.data slice.2*; do
		"$PERF" script -i "$file" -F period >periods
		has periods '^ +[0-9]{5,6} '
		at_least 250000000 "$(head -n 2 periods | sort -n | tail -n 1)" "the limit on the first period in $file"
	done
}

test_realtime_priority() {
	need_events
	need chrt
	refuses 'from 1 to 99' "$PERF" record -e cpu-clock:u -r 100 -- true
	chrt -f 1 true 2>/dev/null || skip "real-time scheduling is not allowed"
	# shellcheck disable=SC2016 # for that shell
	"$PERF" record -q -e cpu-clock:u -r 1 -- sh -c 'chrt -p $PPID; chrt -p $$' >policies
	equal "$(grep -o 'SCHED_[FO][A-Z]*' policies | xargs)" 'SCHED_FIFO SCHED_OTHER'
}

test_what_is_told_of_running_tasks() {
	local parts expected
	need_events
	cp /bin/sh known
	./known -c "${FOREVER[2]}" &
	eventually has /proc/$!/comm known
	for parts in no:0:0 cgroup:0:0 task:1:0 mmap:1:1 task,cgroup:1:0 all:1:1; do
		IFS=: read -r parts expected <<<"$parts"
		"$PERF" record -q -N --synth "$parts" -p $! -- true
		"$PERF" script --show-task-events --show-mmap-events >told
		equal "$(count 'COMM: known' told):$(count -m 1 'MMAP2.*/known' told)" "$expected" "with $parts"
	done
	refuses "not 'some'" "$PERF" record --synth some -- true
}

test_one_group() {
	need_events
	"$PERF" record -q -N --group -e task-clock:u,faults:u -e cs:u -- true
	equal "$("$PERF" evlist -g)" '{task-clock:u,faults:u,cs:u}'
	"$PERF" stat -x, -g -e task-clock,faults -o out -- "${SPIN[@]}"
	equal "$(awk -F, '$1 + 0 { print $4 }' out | uniq | wc -l)" 1 "the number of running times"
}

test_debug_files_are_downloaded() {
	local id
	need gcc objcopy readelf
	need_events
	built_with debuginfod || skip "libdebuginfod was left out"
	gcc -O1 -g -Wl,--build-id "$WORKLOADS/calls.c" -o calls
	id=$(readelf -n calls | awk '/Build ID/ { print $3 }')
	mkdir -p "server/buildid/$id"
	objcopy --only-keep-debug calls "server/buildid/$id/debuginfo"
	strip calls
	export DEBUGINFOD_CACHE_PATH=$PWD/downloads DEBUGINFOD_URLS=file://$PWD/server
	"$PERF" record -q -e cpu-clock:u -- ./calls 2
	[ ! -e downloads ] || fail "it asked a server unbidden"
	"$PERF" record -q -e cpu-clock:u --debuginfod -- ./calls 2
	rm -r server downloads
	"$PERF" report -s sym,srcline >named
	has named 'leaf +calls.c:[0-9]'
	refuses 'leave out -B and -N' "$PERF" record -N --debuginfod -- true
	DEBUGINFOD_URLS='' refuses 'needs a server' "$PERF" record --debuginfod -- true
}

test_what_is_left_to_the_systems_perf() {
	local line
	mkdir bin
	printf '#!/bin/sh\necho "$*"\n' >bin/perf
	chmod +x bin/perf
	for line in 'stat record -o counts -- true' 'stat -a report' 'stat -M ipc true' 'stat -aMipc' \
		'stat -e unknown --metric-no-group -I 10 --metrics=ipc' 'stat --td-level 2 --topdown' 'bench sched pipe -l 5' \
		'bench -f simple -r 3 mem memcpy'; do
		# shellcheck disable=SC2086
		equal "$(PATH=$PWD/bin:$PATH "$PERF" $line)" "$line"
	done
	need_events
	equal "$(PATH=$PWD/bin:$PATH "$PERF" stat -x -M -o record echo -M record)" '-M record'
}

test_stat_and_list() {
	need_events
	"$PERF" stat -- "${SPIN[@]}" 2>out
	has out '[1-9][0-9.]* msec task-clock.* CPUs utilized'
	"$PERF" stat -x, -r 2 -e faults -o out -- true
	has out '^[1-9][0-9]*,,faults(:u)?,[0-9.]+%,[0-9]+,100.00,,$'
	"$PERF" stat -j -I 20 --interval-count 3 -e task-clock -- "${FOREVER[@]}" 2>out
	equal "$(grep -c '^{"interval"' out)" 3
	"$PERF" list sw >out
	has out 'context-switches OR cs +\[Software event\]'
}

test_stat_around_its_runs() {
	need_events
	"$PERF" stat -e faults -r 3 --table --pre 'echo pre' --post 'echo post' -o out -- echo run >order
	equal "$(xargs <order)" 'pre run post pre run post pre run post'
	equal "$(grep -Ec '^ +[0-9.]+ \([-+][0-9.]+\) #+$' out)" 3 "the rows of the table"
	refuses "--pre 'exit 3': it failed" "$PERF" stat --pre 'exit 3' -- touch ran
	[ ! -e ran ] || fail "the command ran"
	"$PERF" stat -x, -e faults -I 10 --summary -o out -- sh -c 'sleep 0.03; ls >/dev/null'
	equal "$(awk -F, '$1 ~ /summary/ { print $2 }' out)" "$(awk -F, '$1 + 0 { n += $2 } END { print n }' out)"
	"$PERF" stat --quiet -e faults -- true 2>out
	lacks out faults
	"$PERF" stat -v -x, --all-user -e context-switches -o out -- sleep 0.01 2>/dev/null
	has out '^0,,context-switches'
	"$PERF" stat -e task-clock --timeout 300 -o out -- "${FOREVER[@]}"
	has out '\.0*[1-9][0-9]* seconds user'
	refuses 'add -I' "$PERF" stat --interval-count 2 -- true
	refuses 'add -p or -t' "$PERF" stat --per-thread -- true
	refuses 'add -a or -C' "$PERF" stat --per-core -- true
}

test_stat_by_thread_and_by_control() {
	local busy idle
	need_events
	cp "$(command -v sleep)" 'a,b'
	"${FOREVER[@]}" &
	busy=$!
	'./a,b' 30 &
	idle=$!
	eventually has /proc/$idle/stat '\(a,b\) S'
	eventually has /proc/$busy/stat '\(sh\)'
	"$PERF" stat -x, -e task-clock --per-thread -p $idle,$busy -o out -- "$WORKS" $busy 50
	equal "$(grep -Eo '^(sh|a_b)' out | xargs)" 'sh a_b'
	has out "^sh-$busy,[0-9.]+,msec,task-clock"
	has out "^a_b-$idle,<not counted>,"
	kill $busy $idle

	mkfifo ctl ack
	"$PERF" stat -x, -e faults -D -1 --control fifo:ctl,ack -o out -- ls >/dev/null
	has out '^<not counted>,'
	"$PERF" stat -x, -e faults -D -1 --control fifo:ctl,ack -o out -- sh -c 'echo enable >ctl; head -n 1 ack; ls' >/dev/null
	has out '^[1-9][0-9]*,,faults'
}

run_test "$@"
