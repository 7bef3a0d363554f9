#!/bin/bash
# Jitdumps and perf maps that come late, or are somebody else's
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"
# shellcheck source=lib/stepjit.sh
. "$TESTS/shell/lib/stepjit.sh"

test_a_pipe_waits_for_a_map_that_is_written_at_exit() {
	need_runtime java
	JAVA_TOOL_OPTIONS='-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit' \
		"$PERF" record -q -e cpu-clock:u -F 500 -o - -- "${hot[@]}" 2 2>/dev/null |
		"$PERF" script -i - -F pid,ip,sym,dso >live 2>said
	rm -f "/tmp/perf-$(awk 'END { print $1 }' live).map"
	has said 'printed when the recording ends'
	at_least "$(count ' Hot\.' live)" $(($(wc -l <live) / 2)) "the number of named samples"
}

# --jit puts that switch into the environment of every process.
test_a_pipe_does_not_wait_for_a_worker() {
	need_stepjit
	"$PERF" record -q -e cpu-clock:u -F 500 --jit -o - -- ./stepjit dump load:hot fork:1 run:1500 |
		"$PERF" script -i - >live 2>said
	lacks said 'printed when the recording ends'
	has live ' hot\+'
}

# The recorder is root, and the command only maps a dump that it could neither change nor remove.
test_the_dump_of_another_user_stays() {
	need gcc setpriv
	need_events
	[ "$(id -u)" = 0 ] || skip "only root can record another user"
	gcc -x c - -o mapper <<-'END'
		#include <sys/mman.h>
		#include <unistd.h>
		int main(void) { return mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, 0, 0) == MAP_FAILED || usleep(200000); }
	END
	echo precious >jit-4200042.dump
	"$PERF" record -q -e cpu-clock:u --jit -- setpriv --reuid 65534 --regid 65534 --clear-groups \
		/proc/self/fd/9 <jit-4200042.dump 9<mapper
	has jit-4200042.dump precious
}

test_a_chosen_pid_gets_no_secret_map() {
	need_stepjit
	need setpriv
	[ "$(id -u)" = 0 ] || skip "only root can record another user"
	unshare -pf --mount-proc sh -c 'echo 500 >/proc/sys/kernel/ns_last_pid' 2>/dev/null ||
		skip "cannot choose a pid in a namespace"
	[ ! -e /tmp/perf-30701.map ] || fail "/tmp/perf-30701.map is in the way"
	at_exit rm -f /tmp/perf-30701.map
	(umask 077 && echo '0 7fffffffffff the_secret' >/tmp/perf-30701.map)
	# The setting is the new namespace's own.
	"$PERF" record -q -e cpu-clock:u -- unshare -pf --mount-proc sh -c 'echo 30700 >/proc/sys/kernel/ns_last_pid
		setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/9 load:hot run:300; true' 9<stepjit
	"$PERF" script -F comm >names 2>said
	has names '^ *9'
	lacks perf.data the_secret
}

run_test "$@"
