#!/bin/bash
# Jitdumps and perf maps that come late, or are somebody else's
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

test_a_pipe_waits_for_a_map_that_is_written_at_exit() {
	need_runtime java
	JAVA_TOOL_OPTIONS='-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit' \
		"$PERF" record -q -e cpu-clock:u -F 500 -o - -- "${hot[@]}" 2 2>/dev/null |
		"$PERF" script -i - -F pid,ip,sym,dso >live 2>said
	rm -f "/tmp/perf-$(awk 'END { print $1 }' live).map"
	has said 'printed when the recording ends'
	at_least "$(count ' Hot\.' live)" $(($(wc -l <live) / 2)) "the number of named samples"
}

run_test "$@"
