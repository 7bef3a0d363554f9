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
	lacks script.err .
	has script.out ' *sh .*(sh|libc.*)\)'
}

test_forms_of_output() {
	need_events
	local options status=0
	for options in -g -z '--call-graph dwarf,512 -F 500' '-e {cpu-clock,cs},faults -d' --buildid-mmap \
		'-D 5' '--per-thread -s' '-k raw --switch-events --user-regs' '-m 1 --no-buffering -F 500'; do
		# shellcheck disable=SC2086
		"$PERF" record -q $options -- "${SPIN[@]}"
		readable perf.data
	done
	equal "$(stat -c %a perf.data perf.data.old | xargs)" "600 600"
	"$UPSTREAM" buildid-list >ids
	has ids libc
	"$PERF" record -q -z -o - -- "${SPIN[@]}" | readable -
	"$PERF" record -q -- sh -c 'exit 7' || status=$?
	equal $status 7
	refuses 'cannot run nothing' "$PERF" record nothing
}

test_attach_and_signals() {
	need_events
	"${FOREVER[@]}" &
	local spinner=$! signal
	for signal in INT TERM; do
		timeout -s $signal 0.6 "$PERF" record -q -p $spinner -o $signal.data || equal $? 124
		readable $signal.data
	done
	"$PERF" record -q -p $spinner --switch-output=4K --switch-max-files 2 -o slice -- sleep 1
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

run_test "$@"
