# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What every shell suite uses. A suite sources this, defines functions named test_*, and ends
# with: run_test "$@". `perf test` runs each in an empty directory that is also HOME, with $PERF
# naming the program under test. Any failing command fails the test.
#
# A test must pass on a machine that is many times slower or busier. So workloads run for CPU time,
# and a test waits for what it needs (eventually, WORKS), not for a time that is usually enough.
set -eEu
export LC_ALL=C
[ -n "${LIVEPERF_GUEST:-}" ] || export LIVEPERF_NO_BPF=1

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
ROOT=$(dirname "$TESTS")
export WORKLOADS=$TESTS/workloads
export CORPUS=${LIVEPERF_CORPUS:-$ROOT/../shared/corpus}
export UPSTREAM=${LIVEPERF_UPSTREAM:-/usr/bin/perf}
# A test that calls need_upstream runs a second time, with this in the place of that.
NEWER_UPSTREAM=${LIVEPERF_NEWER_UPSTREAM-${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}/newer-perf/bin/perf}
export PERF=${PERF:-$ROOT/perf}
export WORKS=$TESTS/shell/lib/works.sh

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

# Call it, and the need_* functions, outside any subshell.
skip() {
	echo "$*"
	skipped=1
	exit 2
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

need_upstream() {
	"$UPSTREAM" version 2>/dev/null | grep -q '^perf version' || skip "upstream perf is not installed"
	uses_upstream=1
}

# upstream_at_least MAJOR.MINOR
upstream_at_least() {
	printf '%s\n' "$1" "$("$UPSTREAM" version | cut -d ' ' -f 3)" | sort -CV
}

need_corpus() {
	[ -d "$CORPUS" ] || skip "no corpus of recordings; set LIVEPERF_CORPUS"
}

# Skips where the kernel lets nobody profile even their own processes.
need_events() {
	[ -e /proc/sys/kernel/perf_event_paranoid ] || skip "the kernel has no perf events"
	[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] ||
		skip "perf_event_paranoid forbids profiling"
}

# has FILE REGEX, lacks FILE REGEX
has() {
	grep -aEq -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -n 40 "$1")"
}

lacks() {
	! grep -aE -m 5 -- "$2" "$1" >&2 || fail "'$2' in $1"
}

# equal ACTUAL EXPECTED [WHAT]
equal() {
	[ "$1" = "$2" ] || fail "${3:-value} is '$1', not '$2'"
}

# at_least ACTUAL LEAST [WHAT], for decimal numbers
at_least() {
	awk -v a="$1" -v b="$2" 'BEGIN { exit !(a != "" && a + 0 >= b + 0) }' ||
		fail "${3:-value} is '$1', less than $2"
}

# eventually COMMAND...: tries it until it succeeds, for a minute.
eventually() {
	local end=$((SECONDS + 60))
	until ("$@") 2>/dev/null; do
		[ $SECONDS -lt $end ] || fail "never true: $*"
		sleep 0.02
	done
}

same_files() {
	cmp -s "$1" "$2" || fail "$1 and $2 differ:"$'\n'"$(diff "$1" "$2" | head -n 30)"
}

# refuses REGEX COMMAND...: it exits non-zero, not by a signal, with one line that matches.
refuses() {
	local pattern=$1 status=0
	shift
	"$@" >refused.out 2>refused.err || status=$?
	if [ "$status" = 0 ] || [ "$status" -gt 129 ]; then
		fail "status $status from: $*"
	fi
	has refused.err "$pattern"
	# A busy hypervisor can make the kernel drop samples of any recording.
	sed -i '/if record said that buffers were full/d' refused.err
	equal "$(wc -l <refused.err)" 1 "the number of lines in: $(cat refused.err)"
}

# Only skip() may end a test with the status that means "skipped".
finish_test() {
	local status=$?
	if [ "$status" != 0 ] && [ -z "${skipped:-}" ]; then
		exit 1
	fi
}

# In a directory of its own. The test has passed once, so it is no skip if it cannot run there.
run_beside_newer_upstream() {
	local status=0 suite
	[ -n "${uses_upstream:-}" ] && [ -x "$NEWER_UPSTREAM" ] || return 0
	suite=$(realpath "$0")
	mkdir "$HOME/newer"
	cd "$HOME/newer"
	echo "again, beside $("$NEWER_UPSTREAM" version)"
	HOME=$PWD LIVEPERF_UPSTREAM=$NEWER_UPSTREAM LIVEPERF_NEWER_UPSTREAM='' bash "$suite" "$1" || status=$?
	[ $status = 0 ] || [ $status = 2 ] || exit 1
}

run_test() {
	[ $# = 1 ] || fail "run this suite through: perf test"
	trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
	trap finish_test EXIT
	"$1"
	run_beside_newer_upstream "$1"
}
