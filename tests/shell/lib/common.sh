# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What every shell suite uses. A suite sources this, defines functions named test_*, and ends
# with: run_test "$@". `perf test` runs each in an empty directory that is also HOME, with $PERF
# naming the program under test.
#
# Any failing command fails the test, also in a pipeline, in $(...) and in <(...). Only a command
# that is a condition, as of "if" or "||", may fail. So a pipeline's reader has to read to the end,
# or its writer could die of SIGPIPE: use "first" for head, and a file and "has" for grep -q.
#
# A test must pass on a machine that is many times slower or busier. So workloads run for CPU time,
# and a test waits for what it needs (eventually, WORKS), not for a time that is usually enough.
set -eEu -o pipefail
shopt -s inherit_errexit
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

# The status of a subshell is often lost, so one that fails makes this file.
FAILURE_MARK=$PWD/.failed-$$

# How a test ends

# The ERR trap. It prints the lines that led to the failure, innermost first.
note_failure() {
	local i places=
	for ((i = 1; i < ${#BASH_SOURCE[@]}; i++)); do
		[ "${BASH_SOURCE[i]}" = "${BASH_SOURCE[0]}" ] || places+="${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}: "
	done
	if [ "${FUNCNAME[1]}" = fail ]; then
		echo "${places}failed" >&2
	else
		echo "${places}failed with status $1: $2" >&2
	fi
	: >"$FAILURE_MARK"
}

# The EXIT trap. A test passes only by reaching the end of run_test, and skips only through skip.
finish_test() {
	local status=$?
	trap - ERR
	[ ${#cleanup[@]} = 0 ] || "${cleanup[@]}" 2>/dev/null || true
	[ ! -e "$FAILURE_MARK" ] || exit 1
	case $outcome:$status in
	passed:0 | skipped:2) exit "$status" ;;
	:0) echo "FAIL: the script ended before run_test did" >&2 ;;
	esac
	exit 1
}

outcome='' cleanup=()
trap 'note_failure "${PIPESTATUS[*]}" "$BASH_COMMAND"' ERR
trap finish_test EXIT

fail() {
	echo "FAIL: $*" >&2
	false # for the ERR trap, which exit does not run
	exit 1
}

# Call it, and the need_* functions, outside any subshell.
skip() {
	echo "$*"
	outcome=skipped
	exit 2
}

# at_exit COMMAND...: runs it however the test ends. The runner itself kills the test's process
# group, so this is for what leaves the group or lies outside the directory.
at_exit() {
	cleanup=("$@")
}

# What a test needs

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

need_upstream() {
	[[ $("$UPSTREAM" version 2>/dev/null || true) = 'perf version'* ]] || skip "upstream perf is not installed"
	uses_upstream=1
}

# upstream_at_least MAJOR.MINOR
upstream_at_least() {
	printf '%s\n' "$1" "$("$UPSTREAM" version | cut -d ' ' -f 3)" | sort -CV
}

need_corpus() {
	[ -d "$CORPUS" ] || skip "no corpus of recordings; set LIVEPERF_CORPUS"
}

need_two_cpus() {
	{ taskset -c 0 true && taskset -c 1 true; } 2>/dev/null || skip "it needs CPUs 0 and 1"
}

# Skips where the kernel lets nobody profile even their own processes.
need_events() {
	[ -e /proc/sys/kernel/perf_event_paranoid ] || skip "the kernel has no perf events"
	[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] ||
		skip "perf_event_paranoid forbids profiling"
}

# built_with NAME: whether "perf version --build-options" says that it is on. It has to say.
built_with() {
	local options
	options=$("$PERF" version --build-options) || fail "the build's options are not to be had"
	[[ $options = *" $1: ["* ]] || fail "the build has no option named $1"
	[[ $options = *" $1: [ on"* ]]
}

# For a test that loads programs. Only the guest suites may attach one.
need_bpf() {
	built_with libbpf || skip "this build has no libbpf"
	need clang cc
	need_events
	[ -r /sys/kernel/btf/vmlinux ] || skip "the kernel has no BTF"
	cc -o load "$WORKLOADS/bpf-load.c"
	./load check 0 || skip "BPF programs cannot be loaded"
}

# Filters

# first [N]: the first N lines of standard input, or one. Unlike head, it reads the rest too.
first() {
	sed -n "1,${1:-1}p"
}

# matching [GREP OPTION...] REGEX [FILE]: grep, for which to find nothing is no failure.
matching() {
	grep -aE "$@" || [ $? = 1 ]
}

# count [GREP OPTION...] REGEX [FILE]: the number of lines that match, which may be 0.
count() {
	matching -c "$@"
}

# Checks

# has FILE REGEX, lacks FILE REGEX
has() {
	[ $# = 2 ] || fail "has takes one file and one pattern, not: $*"
	grep -aEq -- "$2" "$1" || fail "no '$2' in $1:"$'\n'"$(head -n 40 "$1" 2>&1 || true)"
}

lacks() {
	local status=0
	[ $# = 2 ] || fail "lacks takes one file and one pattern, not: $*"
	grep -aE -m 5 -- "$2" "$1" >&2 || status=$?
	[ $status != 0 ] || fail "'$2' in $1"
	[ $status = 1 ] || fail "cannot look for '$2' in $1"
}

# equal ACTUAL EXPECTED [WHAT]. Two commands that both print nothing prove nothing, so that fails.
equal() {
	[ -n "$2" ] || fail "${3:-value} is compared with nothing; if that is meant, use: empty ACTUAL [WHAT]"
	[ "$1" = "$2" ] || fail "${3:-value} is '$1', not '$2'"
}

# empty ACTUAL [WHAT]
empty() {
	[ -z "$1" ] || fail "${2:-value} is '$1', not empty"
}

# at_least ACTUAL LEAST [WHAT], for decimal numbers
at_least() {
	local number='^ *-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)? *$'
	[[ $1 =~ $number && $2 =~ $number ]] || fail "${3:-value}: '$1' and '$2' are not both numbers"
	awk -v a="$1" -v b="$2" 'BEGIN { exit !(a + 0 >= b + 0) }' || fail "${3:-value} is '$1', less than $2"
}

# same_files FILE FILE: they are the same, and not empty.
same_files() {
	cmp -s "$1" "$2" || fail "$1 and $2 differ:"$'\n'"$(diff "$1" "$2" 2>&1 | first 30 || true)"
	[ -s "$1" ] || fail "$1 and $2 are both empty"
}

# eventually COMMAND...: tries it until it succeeds, for a minute. The command is a condition, so
# a function goes on after a failure; join its steps with &&.
eventually() {
	local end=$((SECONDS + ${PATIENCE:-60}))
	until ("$@") 2>/dev/null; do
		[ $SECONDS -lt $end ] || fail "never true: $*"
		sleep 0.02
	done
}

# freeze PID: stops it, and returns once it has. A thread in the kernel lets the others run on.
freeze() {
	kill -STOP "$1"
	eventually grep -q '^State:.T' "/proc/$1/status"
}

# exits STATUS COMMAND...: it ends with just that status. "|| true" would let a crash pass.
exits() {
	local status=0
	"${@:2}" || status=$?
	[ $status = "$1" ] || fail "status $status, not $1, from: ${*:2}"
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

# Running a test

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
	"$1"
	run_beside_newer_upstream "$1"
	outcome=passed
}
