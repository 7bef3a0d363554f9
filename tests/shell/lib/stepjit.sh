# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# For suites that run tests/workloads/stepjit.c.

need_stepjit() {
	need gcc
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the test's JIT is for x86-64"
	gcc -O1 "$WORKLOADS/stepjit.c" -o stepjit
}

# mostly NAME RECORDING: most samples are in that function, and reading them gives no warning.
mostly() {
	"$PERF" script -i "$2" -G -F ip,sym >leaves 2>warnings
	empty "$(matching -v 'buffers were full' warnings)" "what was said about $2"
	at_least "$(count " $1\$" leaves)" $(($(wc -l <leaves) / 2 + 1)) "the number of samples of $1 in $2"
}

# names_are_those_that_ran FILE: in lines of "time: ip name (dso)", each sample in JIT code has the
# name that the step "cycle" has noted for its time.
names_are_those_that_ran() {
	awk 'BEGIN { at = 1 }
		FNR == NR { name[NR] = $1; end[NR] = $3; next }
		$4 !~ /\/(jit|perf)-[0-9]+\.(dump|map)/ { next }
		{ while (at in end && end[at] < $1 + 0) at++ }
		$3 == name[at] { right++; next }
		{ print "not " name[at] ": " $0 }
		END { if (right < 500) print "only " right + 0 " samples are right" }' ran "$1" >wrong
	empty "$(first 5 <wrong)" "the samples with a wrong name"
}
