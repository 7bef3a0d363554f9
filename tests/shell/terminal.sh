#!/bin/bash
# The browser and top, through tmux
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

terminal() {
	tmux -S "$PWD/socket" "$@"
}

# Runs a command on a terminal, then notes its status and whether it left the terminal as it was.
open_terminal() {
	need tmux
	at_exit terminal kill-server
	terminal -f /dev/null new-session -d -x 110 -y 30 \
		"stty -g >before; sh -c 'echo \$\$ >pid; exec $*'; echo status \$?; stty -g | cmp - before && echo restored; sleep 300"
}

# shows REGEX, hides REGEX: the screen comes to be so.
await() {
	for _ in $(seq 1200); do
		terminal capture-pane -p >screen
		[ "$(grep -Eq -- "$2" screen && echo shows || echo hides)" != "$1" ] || return 0
		sleep 0.05
	done
	fail "the screen never $1 '$2':"$'\n'"$(cat screen)"
}

press() {
	terminal send-keys "$@"
}

record_calls() {
	need gcc
	need_events
	gcc -O0 -g "$WORKLOADS/calls.c" -o calls
	"$PERF" record -q -e cpu-clock,task-clock -g -- sh -c './calls; dd if=/dev/zero of=/dev/null count=100000 status=none'
}

test_browsing_a_report() {
	record_calls
	open_terminal "$PERF" report --no-children
	await shows "Samples: .* of event 'cpu-clock'"
	await shows '^\+ .*calls +\[\.\] leaf'
	press Enter
	await shows '\+ [0-9.]+% left'
	press E
	await shows '^ +main$'
	press C
	await hides ' main$'
	press d
	await shows 'DSO: calls'
	await hides ' dd '
	press d t
	await shows 'Thread: calls'
	press Left
	await shows ' dd '
	press / righ Enter
	await hides leaf
	await shows '\[\.\] right'
	press a
	await shows 'calls.c:[0-9]+ +sink -= i'
	press s
	await hides 'sink -= i'
	press q Tab
	await shows "event 'task-clock'"
	terminal resize-window -x 12 -y 2
	terminal resize-window -x 70 -y 12
	press '?'
	await shows 'annotate this function'
	press q q
	await shows 'status 0'
	await shows restored
}

test_names_fit_as_the_terminal_changes() {
	need g++
	need_events
	g++ -O1 -g "$WORKLOADS/long-names.cpp" -o long-names
	"$PERF" record -q -e cpu-clock:u -- ./long-names
	open_terminal "$PERF" report -s sym,dso
	await shows 'Worker<.*\.\.\..*>::run +long-names'
	terminal resize-window -x 60 -y 12
	await shows 'Worker<\.\.\.>::run +long-names'
	press w
	await hides ::run
	press w
	await shows ::run
}

test_it_opens_on_the_frames_of_a_language() {
	need python3
	need_events
	"$PERF" record -q -e cpu-clock --jit -g -- python3 -c '
import time
def work(): sorted(range(100000), reverse=True)
while time.process_time() < 0.3: work()'
	open_terminal "$PERF" report --no-children
	await shows 'Language frames \(l: all\)'
	await shows '^. +[5-9][0-9]\.[0-9]+% .*\] work'
	press l
	await shows 'All frames \(l: language\)'
	await hides '^. +[5-9][0-9]\.[0-9]+% .*\] work'
	# The selected function stays so, and may have a small row far down among the language's.
	press l Home
	await shows '^. +[5-9][0-9]\.[0-9]+% .*\] work'
	press k
	await shows 'All frames'
}

test_browsing_listings() {
	record_calls
	[ "$(uname -m)" = x86_64 ] || skip "the expected instructions are x86-64's"
	open_terminal "$PERF" annotate -M intel -d calls
	await shows '[0-9]% +cpu-clock[:u]* +calls +leaf'
	await shows '[0-9]% +task-clock[:u]* +calls +leaf'
	press Enter
	await shows 'leaf +calls +[0-9]+ samples'
	await shows 'word ptr'
	press q
	await shows 'Functions with samples'
	press q
	await shows 'status 0'
	await shows restored
}

test_a_signal_restores_the_terminal() {
	record_calls
	open_terminal "$PERF" report
	await shows leaf
	kill -TERM "$(cat pid)"
	await shows 'status 143'
	await shows restored
	await hides leaf
}

# A function that exists only from the moment that a file does.
start_node() {
	need node
	need_events
	# shellcheck disable=SC2016 # for JavaScript
	node --perf-prof --perf-basic-prof --no-turbo-inlining -e '
		const spin = (name) => new Function(`return function ${name}() { let s = 0; for (let i = 0; i < 1e6; i++) s = (s * 31 + i) | 0; return s; }`)();
		for (const early = spin("early"); !require("fs").existsSync("go");) early();
		for (const late = spin("late"), end = Date.now() + 300000; Date.now() < end;) late();' &
	node=$!
	eventually has "/tmp/perf-$node.map" '[*]early'
}

stop_node() {
	kill "$node"
	rm -f "/tmp/perf-$node.map"
}

test_top_names_code_as_it_appears() {
	start_node
	open_terminal "$PERF" top -p "$node" -d 0.2 --window 1
	await shows '[0-9]{2}\.[0-9]+% .*\[\.\] early'
	touch go
	await shows '[0-9]{2}\.[0-9]+% .*\[\.\] late'
	await hides early
	stop_node
	await shows 'status 0'
	await shows restored
}

test_top_as_text() {
	start_node
	"$PERF" top --stdio -p "$node" -d 0.5 --iterations 2 -E 3 --no-children --call-graph dwarf >text
	stop_node
	equal "$(grep -c '^# PerfTop' text)" 2
	has text '^ +[0-9]{2}\.[0-9]+% .*\[\.\] early'
	has text 'node::Start'
}

run_test "$@"
