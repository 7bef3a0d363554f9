#!/bin/bash
# Latency, parallelism and waiting time, from context switches
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

build_phases() {
	need gcc
	need_events
	gcc -O0 -pthread "$WORKLOADS/phases.c" -o phases
}

need_perf_7() {
	[ -x "$NEWER_UPSTREAM" ] || skip "perf 7 is not installed"
}

# columns [OPTION...]: the report's header, with single blanks
columns() {
	"$PERF" report "$@" | grep -B 1 '^# \.\.\.' | first | sed -E 's/ +/ /g; s/ $//'
}

# entries PERF [OPTION...]: those that every perf names alike, in their order, with single blanks
entries() {
	"$1" report --stdio -q -g none "${@:2}" | matching '\] (alone|together|main) *$|% +[0-9]+ *$' |
		sed -E 's/ +/ /g; s/ $//'
}

test_latency_follows_the_switch_records() {
	build_phases
	"$PERF" record -q --latency -e cpu-clock ./phases
	"$PERF" script -F period --show-switch-events --show-task-events |
		awk -v cpus="$("$PERF" report -i perf.data --header-only | sed -n 's/.*nrcpus avail : //p')" '
			/SWITCH IN/ { more++ }
			/SWITCH OUT|RECORD_EXIT/ { more-- }
			!/PERF_RECORD/ {
				level = more < 0 ? 1 : more >= cpus ? cpus : more + 1
				period[level] += $1
				all += $1 / level
			}
			END {
				for (level in period)
					printf "%d %d %.2f%%\n", level, period[level], 100 * period[level] / level / all
			}' | sort -n >expected
	"$PERF" report -q -F parallelism,period,latency | awk 'NF { print $1, $2, $3 }' >actual
	same_files actual expected
	"$PERF" report -q --parallelism 1 -F parallelism,period,latency | awk 'NF { print $1, $2, $3 }' >actual
	equal "$(cat actual)" "$(first <expected)"
	"$PERF" report -q --parallelism 1 --percentage relative -F latency,parallelism >out
	has out '^ +100.00% +1$'
	"$PERF" report -q -F parallelism,sym -S alone >out
	equal "$(awk 'NF { print $1 }' out)" 1 "the parallelism of the first phase"
}

test_latency_is_that_of_perf_7() {
	local recorder options
	need_perf_7
	build_phases
	for recorder in "$PERF" "$NEWER_UPSTREAM"; do
		"$recorder" record -q -N --latency -g -e cpu-clock ./phases 2>/dev/null
		for options in '' --latency '--latency --no-children -s parallelism,sym' \
			'--latency --parallelism 1 -n' '-F latency_children,sym' '-s latency,sym' \
			'--latency --no-children --hierarchy -s parallelism,sym'; do
			# shellcheck disable=SC2086 # several words
			entries "$PERF" $options | sort >ours
			# shellcheck disable=SC2086
			entries "$NEWER_UPSTREAM" $options | matching -v '^ 0.00% \[' | sort >theirs
			same_files ours theirs
		done
	done
}

test_latency_orders_the_entries() {
	build_phases
	"$PERF" record -q --latency -e cpu-clock ./phases
	"$PERF" report -q --latency -s parallelism,tid,sym | awk 'NF { print $1 }' >shares
	at_least "$(wc -l <shares)" 5
	sort -C -rn shares
	LIVEPERF_THREADS=1 "$PERF" report --latency -s parallelism,sym >one
	LIVEPERF_THREADS=4 "$PERF" report --latency -s parallelism,sym >four
	same_files one four
}

test_the_latency_column_appears_when_it_is_asked_for() {
	build_phases
	"$PERF" record -q --switch-events -e cpu-clock -- ./phases --latency
	equal "$(columns -s comm)" '# Overhead Command'
	equal "$(columns -s comm --latency)" '# Latency Overhead Command'
	equal "$(columns -s comm --parallelism 1)" '# Overhead Latency Command'
	equal "$(columns -s parallelism)" '# Overhead Latency Parallelism'
	equal "$(columns -s latency,comm)" '# Latency Command'
	"$PERF" record -q --latency -g -e cpu-clock -o - ./phases >piped.data
	# A busy machine may never run two of the threads at once.
	if "$PERF" report -i piped.data -q -g none -F parallelism,sample |
		awk '{ all += $2 } $1 == 1 { alone = $2 } END { exit alone * 100 >= all * 99 }'; then
		equal "$(columns -i piped.data -s comm)" '# Children Latency Self Latency Command'
	fi
	equal "$(columns -i piped.data -s comm --latency)" '# Latency Children Latency Self Command'
	equal "$(columns -i piped.data -F overhead,p)" '# Overhead Pid:Command'
	equal "$(columns -i piped.data -F overhead,pa)" '# Overhead Parent symbol'
	equal "$(columns -i piped.data -F overhead,l)" '# Overhead Lang'
	# shellcheck disable=SC2016 # for that shell
	"$PERF" record -q --latency -e cpu-clock -- sh -c 'i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done'
	equal "$(columns -s comm)" '# Overhead Command'
}

test_latency_refusals() {
	local options
	need_events
	refuses '--latency and --wall do not go together' "$PERF" record --latency --wall true
	refuses 'not whole CPUs' "$PERF" record --latency -e cpu-clock -C 0 --dry-run
	"$PERF" record -q -e cpu-clock true
	for options in --latency '--parallelism 1' '-s parallelism' '-F latency,sym'; do
		# shellcheck disable=SC2086 # several words
		refuses 'perf.data: it has no timed context switches.*--latency' "$PERF" report $options
	done
	refuses '--parallelism 0: give numbers' "$PERF" report --parallelism 0
	refuses '--parallelism x: give numbers' "$PERF" report --parallelism x
}

run_test "$@"
