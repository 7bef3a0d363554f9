#!/bin/bash
# How the benchmarks time commands and compare answers
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# run_case: runs its input as a benchmark, with two rounds for a slow command. The stopwatch is a
# stand-in: it logs the command "NAME TIME...", whose nth run takes the nth of those times.
run_case() {
	cat >stopwatch <<-'END'
		#!/bin/bash
		echo "$4" >>"$LOG"
		runs=$(grep -cx "$4" "$LOG")
		echo "timing: total 0.9 serial 0.1" >&2
		printf '%.6f 1024\n' "${@:4+runs:1}"
	END
	chmod +x stopwatch
	cat <(echo ". '$ROOT/bench/lib/bench.sh'") - >case.sh
	LOG=$PWD/log PERF=$PWD/stopwatch BENCH_REPEAT=2 bash case.sh >out
}

test_commands_take_turns() {
	run_case <<-'END'
		enter a "a 0.9 0.1 0.2 0.3 0.4 0.5"
		enter b "b 0.9 0.5 0.4 0.9 0.4 0.5"
		race
		ratio b a 2
		ratio b a "at most 1.5"
	END
	equal "$(xargs <log)" "a a b b b a a b b a a b"
	has out '^ +a +0.3000 s'
	has out '^ +b +0.5000 s'
	has out 'b / a +2.00 x +target 2: met'
	has out 'target at most 1.5: MISSED'
}

test_a_slow_peer_runs_less() {
	run_case <<-'END'
		enter a "a 0.9 0.1 0.9 0.2 0.3 0.3 0.3"
		enter b "b 10 30"
		race
		ratio b a
	END
	equal "$(xargs <log)" "a a b b a a a a a"
	has out 'b / a +125.00 x'
}

test_the_serial_share_includes_the_start() {
	run_case <<<'serial_share "a 1 1"'
	has out '20.0 % +allows 4.0 x on 16 cores, and at most 5.0 x'
}

test_timing_changes_no_answer() {
	"$PERF" record -q -e cpu-clock -F 20000 -g -- awk 'BEGIN { for (i = 0; i < 5e6; i++) n += i }'
	"$PERF" report --stdio >plain
	LIVEPERF_TIMING=1 "$PERF" report --stdio >timed 2>err
	cmp plain timed
	awk '$1 == "timing:" { right = $5 > 0 && $5 <= $3 } END { exit !right }' err
}

test_a_missing_peer_is_left_out() {
	LIVEPERF_UPSTREAM=$PWD/missing run_case <<<'have_perf || have_perf || ratio perf liveperf'
	equal "$(cat out)" "  perf is not installed, and is left out"
}

test_answers_that_differ_fail() {
	exits 1 run_case <<-'END'
		printf '5 main\n3 libz.so.1+0x4970\n' | unify_unnamed >ours
		printf '5 main\n2 [unknown]\n1 0x0000000000004977\n' | unify_unnamed >theirs
		agree names ours theirs 0
		echo '2 extra' >>theirs
		agree rows ours theirs
	END
	has out 'names agree on 100.000% of 8'
	has out '2 more in theirs: extra'
}

test_the_stopwatch() {
	"$PERF" bench --time -- echo discarded >out
	has out '^[0-9]+\.[0-9]{6} [0-9]+$'
	lacks out discarded
	refuses 'it failed, so it has no time' "$PERF" bench --time -- false
}

run_test "$@"
