# shellcheck shell=bash disable=SC2034,SC2120 # "url" is for the suites, which give the options
# SPDX-License-Identifier: GPL-2.0-only
# What the agent's suites share. ingest.py says what the files "requests" and "stacks" hold.
# shellcheck source=common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

unset "${!OTEL_@}" STATE_DIRECTORY XDG_STATE_HOME
export no_proxy='*'
INGEST=(/usr/bin/python3 "$TESTS/shell/lib/ingest.py")
COLLECTOR=${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}/collector

need_sending() {
	built_with libcurl || skip "this build has no libcurl"
	need /usr/bin/python3
}

# start_server [OPTION...]: sets "server" and "url". Once more, it is at the same address.
start_server() {
	local port=0
	need_sending
	[ ! -e port ] || port=$(cat port)
	rm -f port
	"${INGEST[@]}" --port "$port" "$@" 2>>server.log &
	server=$!
	eventually test -e port
	url=http://127.0.0.1:$(cat port)
}

kill_server() {
	kill -KILL "$server"
	wait "$server" 2>/dev/null || true
}

# answer WORD...: what the server says from now on
answer() {
	echo "$*" >answer.new
	mv answer.new answer
}

# start_collector: sets "url"
start_collector() {
	local port
	need_sending
	[ -x "$COLLECTOR" ] || skip "the Collector is not built; scripts/collector builds it"
	port=$(/usr/bin/python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	"$COLLECTOR" "$port" collected 2>server.log &
	eventually test -e collected
	url=http://127.0.0.1:$port
}

build_spinner() {
	need gcc
	need_events
	gcc -O1 -g "$WORKLOADS/spinner.c" -o spinner
}

# start_spinner [ARGUMENT...]: sets "pid"
start_spinner() {
	[ -e spinner ] || build_spinner
	nice ./spinner "$@" &
	pid=$!
	eventually grep -qx spinner "/proc/$pid/comm"
}

# start_agent OPTION...: sets "agent". Its log is "log", and its periods are short.
start_agent() {
	: >log
	"$PERF" agent --state-dir state --period 100ms -F 499 "$@" 2>>log &
	agent=$!
	eventually grep -q 'sampling at' log
}

stop_agent() {
	kill "$agent"
	wait "$agent"
}

# metric NAME
metric() {
	sed -n "s/^liveperf_agent_$1 //p" state/liveperf.prom
}

metric_reaches() {
	[ "$(metric "$1")" -ge "$2" ]
}

# await_more NAME N: until the metric has grown by that much
await_more() {
	eventually metric_reaches "$1" $(($(metric "$1") + $2))
}

# await_stack REGEX
await_stack() {
	eventually grep -aEq -- "$1" stacks
}

# answers STATUS: the lines of the requests that got it
answers() {
	awk -F '\t' -v status="$1" '$1 == status' requests
}

has_answered() {
	[ "$(answers "$1" | wc -l)" -ge "$2" ]
}

# sum COLUMN [FILE]
sum() {
	awk -F '\t' -v column="$1" '{ sum += $column } END { printf "%.0f\n", sum }' "${@:2}"
}

spooled() {
	find state/spool -type f -printf '%f\n' | sort
}

# Every sample that the agent has counted has arrived, and none twice.
all_have_arrived() {
	at_least "$(metric samples_total)" 1 "the number of samples"
	equal "$(sum 4 stacks)" "$(metric samples_total)" "the number of samples that have arrived"
	empty "$(spooled)" "the spool"
}

# The counts in "stacks", by the names of their frames
fold_stacks() {
	awk -F '\t' '{ gsub(/@[^@;]*:[0-9]+(;|$)/, ";", $6); sub(/;$/, "", $6); count[$6] += $4 }
		END { for (stack in count) print stack, count[stack] }' stacks | sort
}
