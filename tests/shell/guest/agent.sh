#!/bin/bash
# The agent on a whole machine
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 600
# shellcheck disable=SC2119 # the server needs no options
# shellcheck source=../lib/agent.sh
. "$(dirname "$0")/../lib/agent.sh"

export PATIENCE=240
workloads=()
CGROUPS=/sys/fs/cgroup
ID=$(printf 'c0ffee%.0s' {1..10})abcd
POD=0a1b2c3d-0000-4000-8000-0123456789ab

# start_in CGROUP COMMAND...
start_in() {
	mkdir -p "$CGROUPS/$1"
	{ echo 0 >"$CGROUPS/$1/cgroup.procs" && exec nice "${@:2}"; } &
	workloads+=($!)
}

test_every_process_under_its_service() {
	start_server
	start_agent -v --otlp "$url" -F 19 --period 3s
	start_in system.slice/shop.service /usr/bin/python3 -I -S "$WORKLOADS/hot/hot.py" 1000
	start_in "kubepods/pod$POD/$ID" dd if=/dev/urandom of=/dev/null bs=1M
	await_stack 'runtime.name=python,service.name=shop,.*;middle [^;]*hot.py:14;inner '
	await_stack "container.id=$ID,.*k8s.pod.uid=$POD,.*service.name=${ID:0:12},.*;get_random_bytes_user@"
	kill "${workloads[@]}"
	stop_agent
	has log 'are read with BPF'
	lacks stacks 'thread.name=swapper'
	equal "$(metric lost_samples_total)" 0 "the number of losses"
}

test_one_cgroup() {
	start_server
	start_in other.service dd if=/dev/zero of=/dev/null
	start_in chosen.service/below dd if=/dev/zero of=/dev/null
	start_agent -G chosen.service --otlp "$url" -F 49 --period 1s --native-only
	await_stack 'service.name=chosen,'
	stop_agent
	empty "$(matching -v 'service.name=chosen,' stacks)" "what is of others"
}

run_test "$@"
