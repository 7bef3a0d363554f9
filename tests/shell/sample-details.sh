#!/bin/bash
# Memory accesses, thread counts, source text and switches beside upstream perf
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/in-step.sh
. "$TESTS/shell/lib/in-step.sh"

BOTH_EVENTS=(-e 'cpu-clock:u,page-faults/period=1/u')

build_touch() {
	need gcc
	need_events
	gcc -O0 -g -pthread "$WORKLOADS/touch.c" -o touch
}

# record_touch TOOL [OPTION...]
record_touch() {
	build_touch
	"$1" record -q "${@:2}" -o perf.data -- "$PWD/touch"
}

# Entries of equal weight may come in any order, so a report's lines are compared as a set.
# perf adds an empty column of IPC to any key that has "symbol" in it.
same_report() {
	"$PERF" report --stdio -i perf.data "$@" | grep -v '^# \(\.\|For the\|[0-9].*frame\)\|^#\?$' | sort >ours
	"$UPSTREAM" report --stdio -i perf.data "$@" 2>/dev/null | grep -v '^# \(\.\|To display\|(Tip\|(Cannot\)\|^#\?$' |
		sed -E 's/  (IPC +\[IPC Coverage\]|- {6}- {12})$//; s/,ipc_null$//' | sort >theirs
	has ours '%'
	echo "comparing: report $*"
	same_files ours theirs
}

# Later versions of perf make the column of thread ids wider.
same_script() {
	"$PERF" script -i perf.data "$@" | tr -s ' ' >ours
	"$UPSTREAM" script -i perf.data "$@" 2>/dev/null | tr -s ' ' >theirs
	echo "comparing: script $*"
	same_files ours theirs
}

test_memory_keys() {
	local key
	need_upstream
	record_touch "$PERF" -d -W --data-page-size --code-page-size -c 1 -e page-faults:u
	for key in weight local_weight ins_lat local_ins_lat snoop,tlb,locked,blocked dso_daddr \
		data_page_size code_page_size addr phys_daddr; do
		same_report --mem-mode -s $key
	done
	same_report --mem-mode -n -d touch -s symbol_daddr,dso_daddr
	has ours '\[\.\] table\+0x[0-9a-f]+ +touch'
	same_report --mem-mode -d touch -s symbol_iaddr,snoop
	# Older versions give "mem" a narrower column, and have no third latency on x86.
	if upstream_at_least 7.0; then
		same_report --mem-mode -d touch
		same_report --mem-mode -d touch -s +phys_daddr,p_stage_cyc
		same_report --mem-mode -s retire_lat,local_retire_lat
	fi
	"$PERF" report -i perf.data -q -F sample,dcacheline -d touch >lines
	at_least "$(grep -c ' 1 .*\] table+0x' lines)" 63 "the cache lines of the table"
}

test_weights_of_a_real_recording() {
	need_corpus
	need_upstream
	mkdir empty
	cp "$CORPUS/classic/perf.data.weight_struct" perf.data
	same_report --symfs empty --mem-mode -s local_weight,comm,snoop,tlb,locked,blocked
	has ours '^# Total weight : 1725$'
	same_report --symfs empty --mem-mode -s weight,ins_lat,addr -n
	same_report --symfs empty -s comm,local_weight
	if upstream_at_least 7.0; then
		same_report --symfs empty --mem-mode -s mem,tlb
	fi
}

test_memory_refusals() {
	record_touch "$PERF" -e page-faults:u
	refuses 'perf.data: .*record with -d' "$PERF" report -i perf.data --mem-mode
	refuses 'perf.data: .*record with -d' "$PERF" report -i perf.data -s dcacheline
	refuses 'do not go together' "$PERF" report -i perf.data --mem-mode -b
	refuses "sort key 'nothing' .* blocked$" "$PERF" report -i perf.data -s nothing
}

test_thread_counts() {
	local tool
	need_upstream
	for tool in "$PERF" "$UPSTREAM"; do
		record_touch "$tool" -s "${BOTH_EVENTS[@]}"
		"$PERF" report -i perf.data -T | sed -n '/^# *PID/,$p' >ours
		"$UPSTREAM" report -i perf.data -T --stdio 2>/dev/null | sed -n '/^# *PID/,$p' >theirs
		has ours '^# *PID +TID +cpu-clock:u +page-faults'
		at_least "$(wc -l <ours)" 3 "the lines of counts"
		same_files ours theirs
	done
	record_touch "$PERF" -e cpu-clock:u
	"$PERF" report -i perf.data -T >/dev/null 2>said
	has said "no counts by thread; use 'record -s'"
	refuses 'only as text' "$PERF" report -i perf.data -T --tui
}

test_source_text() {
	need_upstream
	record_touch "$PERF" -g "${BOTH_EVENTS[@]}"
	"$PERF" script -i perf.data -G -F tid,ip,srccode >lines
	has lines "^\|$(grep -n 'table\[i\] = 2' "$WORKLOADS/touch.c" | cut -d: -f1) +"$'\t\t''table\[i\] = 2;$'
	"$UPSTREAM" script -i perf.data -G -F tid,ip,srccode >lines 2>/dev/null
	grep -q '^|' lines || skip "this perf prints no source text"
	same_script -G -F +srccode --dsos touch
	# In a call chain perf 6.12 prints addresses, where we and the other versions print offsets.
	if upstream_at_least 7.0 || ! upstream_at_least 6.12; then
		same_script -F tid,ip,srccode --dsos touch
	fi
}

test_source_text_of_jit_code() {
	need node
	need_events
	in_step "$PERF" record -q --jit -e cpu-clock:u -- node "${IN_STEP[@]}" "$WORKLOADS/hot.js"
	"$PERF" script -i perf.data -F ip,sym,srccode | grep -EA1 '(JS|LazyCompile):.*inner' >lines
	has lines '^\|5 .*// the hot line$'
}

test_source_text_stays_text() {
	need gcc
	need_events
	printf 'int main(void) { for (volatile long i = 0; i < 50000000; i++); } // \033[2J\n' >odd.c
	gcc -g odd.c -o odd
	"$PERF" record -q -e cpu-clock:u -- ./odd
	"$PERF" script -i perf.data -F ip,srccode >lines
	has lines '^\|1 .*// \\x1b\[2J$'
}

test_a_file_for_each_event() {
	local event
	need_upstream
	record_touch "$PERF" -g -e cpu-clock:u,page-faults:u
	mkdir theirs
	cp perf.data theirs
	"$PERF" script -i perf.data --per-event-dump -G -F comm,time,event,ip --deltatime >ours.said
	(cd theirs && "$UPSTREAM" script -i perf.data --per-event-dump -G -F comm,time,event,ip --deltatime) >theirs.said
	for event in cpu-clock:u page-faults:u; do
		has "perf.data.$event.dump" " $event: "
		same_files "perf.data.$event.dump" "theirs/perf.data.$event.dump"
	done
	# perf takes a file's size before it has written the end.
	equal "$(sed 's/[0-9.]* MB//' ours.said)" "$(sed 's/[0-9.]* MB//' theirs.said)"

	"$PERF" script -i - --per-event-dump --show-task-events <perf.data >rest
	has rest PERF_RECORD_FORK
	lacks rest 'cpu-clock:u: '
	equal "$(cat perf.data.*.dump | sort)" "$("$PERF" script -i perf.data | sort)" "the dumps together"
}

test_switches() {
	local switches=(--switch-on cpu-clock:u --switch-off page-faults/period=1/u) middle
	need_upstream
	record_touch "$PERF" "${BOTH_EVENTS[@]}"
	same_script -F time,event "${switches[@]}"
	# On a busy machine, half of the time may pass without a sample.
	middle=$(awk '{ times[NR] = $1 } END { print times[int(NR / 2)] }' ours | tr -d :)
	lacks ours page-faults
	same_script -F time,event "${switches[@]}" --show-on-off-events
	has ours page-faults
	same_script -F time,event --switch-on cpu-clock:u
	same_script -F time,event --switch-on page-faults/period=1/u --switch-off page-faults/period=1/u
	same_script -F time,event "${switches[@]}" --time "$middle,"
	same_report -n -s comm "${switches[@]}" --show-on-off-events
	same_report -n -s comm "${switches[@]}" --show-on-off-events --time "$middle,"
	refuses "no event 'nothing' for --switch-off" "$PERF" script -i perf.data --switch-off nothing
	refuses "no event 'nothing' for --switch-on" "$PERF" report -i perf.data --switch-on nothing
}

test_a_switch_that_samples_read() {
	need gcc
	need_events
	gcc -O0 "$WORKLOADS/calls.c" -o calls
	"$PERF" record -q -e '{cpu-clock,page-faults}:Su' -- ./calls
	"$PERF" report -i perf.data --switch-on page-faults -s sym >named
	has named ' leaf *$'
}

# The shell spins without faulting, until a signal has it start a program.
test_switches_in_top() {
	need_events
	bash -c 'trap "/bin/true" USR1; : >ready; while :; do :; done' &
	shell=$!
	eventually test -e ready
	"$PERF" top -p $shell -e 'cpu-clock:u,page-faults/period=1/u' --switch-on page-faults/period=1/u \
		--stdio -z -d 0.1 -E 1 >out &
	top=$!
	sampled() { grep "of event 'cpu-clock" out | count -v 'Samples: 0 '; }
	has_refreshed() { [ "$(grep -c PerfTop out)" -ge 3 ]; }
	has_stayed_on() { [ "$(sampled)" -ge 5 ]; }
	eventually has_refreshed
	equal "$(sampled)" 0 "the refreshes with samples before the switch"
	kill -USR1 $shell
	eventually has_stayed_on
	refuses "no event 'nothing'" "$PERF" top -p $shell --stdio --switch-on nothing -e cpu-clock:u
	kill $shell
	wait $top
}

run_test "$@"
