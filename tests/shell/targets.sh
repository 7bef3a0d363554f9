#!/bin/bash
# Children of a target, and commands that will not end
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# Starts an idle $server, which has an idle child, which has the busy $worker.
start_server() {
	need_events
	bash -c '( (echo $BASHPID >worker; while :; do :; done); true); true' &
	server=$!
	eventually test -s worker
	worker=$(cat worker)
}

test_children_that_exist_already() {
	start_server
	"$PERF" record -e cpu-clock:u -p $server -- "$WORKS" "$worker" 50 2>said
	has said 'leaves out 2 child processes.*add --children'
	"$PERF" report --stdio >out 2>&1
	has out 'no samples.*--children'
	lacks out 'higher -F'

	"$PERF" record -e cpu-clock:u -p $server --children -- "$WORKS" "$worker" 100 2>said
	lacks said 'leaves out'
	equal "$("$PERF" script -F pid | sort -u | xargs)" "$worker"
	"$PERF" record -e cpu-clock:u -p "$worker" -- true 2>said
	lacks said 'leaves out'
	refuses 'name one with -p' "$PERF" record --children -- true
}

test_children_in_stat_and_top() {
	start_server
	"$PERF" stat -e task-clock -p $server -- true 2>said
	has said 'leaves out 2 child processes.*add --children'
	"$PERF" stat -x , -e task-clock -p $server -- true 2>said
	lacks said 'leaves out'
	"$PERF" stat -x , -e task-clock -p $server --children -- "$WORKS" "$worker" 100 2>said
	at_least "$(matching task-clock said | cut -d , -f 1)" 50
	"$PERF" top -e cpu-clock:u -p $server --stdio --iterations 1 -d 0.1 >out 2>&1
	has out 'add --descendants'
	eventually sh -c "'$PERF' top -e cpu-clock:u -p $server --descendants --stdio --iterations 1 -d 0.2 >out && grep -q bash out"
}

is_gone() {
	! grep -q '^State:.[^Z]' "/proc/$1/status"
}

test_a_stopped_command() {
	local tool signal
	need_events
	mkfifo control
	for tool in record stat; do
		for signal in TERM INT HUP ''; do
			rm -f pid
			"$PERF" $tool -e cpu-clock:u --control fifo:control -- sh -c 'echo $$ >pid; kill -STOP $$; sleep 600' 2>said &
			eventually test -s pid
			eventually grep -q '^State:.T' "/proc/$(cat pid)/status"
			if [ -n "$signal" ]; then kill -"$signal" $!; else echo stop >control; fi
			PATIENCE=20 eventually is_gone $!
			is_gone "$(cat pid)" 2>/dev/null || fail "$tool left its command behind after '$signal'"
			lacks said 'left running'
		done
	done
}

test_a_command_that_ignores_the_signal() {
	local tool tools=()
	need_events
	for tool in record stat; do
		"$PERF" $tool -e cpu-clock:u -- sh -c "trap '' TERM; echo \$\$ >$tool.pid; exec sleep 600" 2>$tool.said &
		eventually test -s $tool.pid
		kill $!
		tools+=($!)
	done
	for tool in "${tools[@]}"; do
		PATIENCE=30 eventually is_gone "$tool"
	done
	has record.said "left running.*kill -KILL $(cat record.pid)"
	has stat.said "left running.*kill -KILL $(cat stat.pid)"
	"$PERF" script >/dev/null 2>said
	lacks said 'not finished'
}

run_test "$@"
