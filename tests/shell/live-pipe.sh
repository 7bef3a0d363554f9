#!/bin/bash
# Reading a pipe that is still being recorded
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stepjit.sh
. "$TESTS/shell/lib/stepjit.sh"

build_calls() {
	need gcc
	need_events
	gcc -O0 -g -fno-omit-frame-pointer "$WORKLOADS/calls.c" -o calls
}

# follow RECORDER SCRIPT_OPTION...: the workload goes on until it sees itself in the output.
follow() {
	rm -f live seen
	# shellcheck disable=SC2016 # for the workload's shell
	"$1" record -q -e cpu-clock -F 2000 -m 8 -g --sample-cpu -o - -- sh -c '
		for i in $(seq 300); do ./calls 1 & ./calls 1; wait; grep -qs leaf live && echo >seen && break; done
		./calls 2' | tee whole.data | "$PERF" script -i - "${@:2}" >live
	[ -e seen ] || fail "nothing was printed while recording"
	"$PERF" script -i whole.data "${@:2}" >afterwards
	same_files live afterwards
}

test_batches_give_what_the_whole_does() {
	build_calls
	follow "$PERF" --ns --show-mmap-events --show-task-events
	follow "$PERF" --deltatime -G
	follow "$PERF" --reltime -S leaf
}

test_from_upstream() {
	build_calls
	need_upstream
	follow "$UPSTREAM" --ns
}

test_a_last_sample_is_not_held_back() {
	need_events
	# shellcheck disable=SC2016 # for the workload's shell
	"$PERF" record -q -e page-faults:u -c 1 -o - -- bash -c '
		mkfifo idle; sleep 1.2; cp /bin/true marker; ./marker
		for ((i = 0; i < 100; i++)); do
			read -r -t 0.1 <>idle; [[ $(<live) == *marker* ]] && echo >seen && break
		done' | "$PERF" script -i - -F comm >live
	[ -e seen ] || fail "the samples were not printed while recording"
}

# follow_jit RECORDER: the workload goes on until its function has been printed, and then replaces it.
follow_jit() {
	"$1" record -q -e cpu-clock:u -F 2000 -m 8 -k mono -o - -- ./stepjit dump load:hot until:seen cycle:1000 |
		tee whole.data | "$PERF" script -i - -G --ns -F time,ip,sym,dso >live 2>said &
	eventually has live ' hot '
	touch seen
	wait $!
	empty "$(matching -v 'buffers were full' said)" "what script said"
	matching -v ' hot ' live >cycled
	names_are_those_that_ran cycled
}

test_jit_names_come_as_they_appear() {
	need_stepjit
	follow_jit "$PERF"
	rm jit-*.dump
	"$PERF" script -i whole.data -G --ns -F time,ip,sym,dso >afterwards
	same_files live afterwards
}

test_jit_names_as_they_appear_from_upstream() {
	need_stepjit
	need_upstream
	follow_jit "$UPSTREAM"
}

test_upstream_reads_past_the_names() {
	need_stepjit
	need_upstream
	"$PERF" record -q -e cpu-clock:u -o - -- ./stepjit dump load:hot run:200 >whole.data
	"$UPSTREAM" script -i - -F time <whole.data >theirs 2>said
	"$PERF" script -i - -F time <whole.data >ours
	empty "$(cat said)" "what perf said"
	equal "$(wc -l <theirs)" "$(wc -l <ours)" "the number of samples"
	"$UPSTREAM" inject -i - <whole.data >passed.data
	rm jit-*.dump
	mostly hot passed.data
}

test_node_streams_with_jit() {
	need node
	need_events
	# shellcheck disable=SC2016 # for the workload's shell
	"$PERF" record -q -e cpu-clock --jit -o - -- sh -c 'echo $$ >pid; exec node "$0" 600' "$WORKLOADS/forever.js" 2>said |
		"$PERF" script -i - >live 2>>said &
	eventually has live 'work[0-9]+'
	lacks said 'when the recording ends'
	kill "$(cat pid)"
	wait
	# A pipe's files stay, for a reader that needs them.
	rm -r "/tmp/perf-$(cat pid).map" "$(dirname /tmp/liveperf-jit-*/"jit-$(cat pid).dump")"
}

test_buffered_jit_names_wait_for_the_end() {
	need node
	need_events
	"$PERF" record -q -e cpu-clock -g -o - -- node --perf-prof --no-turbo-inlining "$WORKLOADS/hot.js" 1800 |
		tee whole.data | "$PERF" script -i - >live 2>said
	has said 'printed when the recording ends'
	has live 'inner .*hot.js'
	"$PERF" script -i whole.data >afterwards
	same_files live afterwards
}

test_damage_is_placed_in_the_whole_stream() {
	build_calls
	"$PERF" record -q -e cpu-clock -o - -- ./calls 20 >whole.data
	{ cat whole.data && sleep 1.3 && head -c 64 /dev/zero; } | exits 1 "$PERF" script -i - >live 2>said
	has said "at offset $(printf %#x "$(stat -c %s whole.data)") "
}

test_ctrl_c_lets_the_reader_finish() {
	local command group
	build_calls
	set -m
	for command in script report; do
		rm -f started
		"$PERF" record -q -e cpu-clock -o - -- sh -c './calls; echo >started; exec sleep 20' |
			"$PERF" $command -i - >out &
		group=$(jobs -p)
		eventually test -e started
		kill -INT -- "-$group"
		# The status is the reader's if that fails, and otherwise the recorder's.
		exits 130 wait $!
		has out leaf
	done
}

run_test "$@"
