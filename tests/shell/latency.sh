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
		"$recorder" record -q -N --no-bpf-event --latency -g -e cpu-clock ./phases 2>/dev/null
		for options in '' --latency '--latency --no-children -s parallelism,sym' \
			'--latency --parallelism 1 -n' '-F latency_children,sym' '-s latency,sym' \
			'--latency --no-children --hierarchy -s parallelism,sym'; do
			# Its header does not have its options, so its recordings have to be asked.
			[ "$recorder" = "$PERF" ] || [ -n "$options" ] || continue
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

need_kernel_samples() {
	[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 1 ] ||
		skip "context switches happen in the kernel, which may not be sampled"
}

# record_switches PERF [OPTION...]: of threads that are preempted, and of some that sleep
record_switches() {
	need_kernel_samples
	"$1" record -q -N --no-bpf-event -g --switch-events "${@:2}" -- sh -c 'sleep 0.1; ./phases; sleep 0.05' 2>/dev/null
}

# recorded_waits [FROM TO]: "TID STATE NANOSECONDS", from the switch records alone
recorded_waits() {
	"$PERF" script -i perf.data -F tid,time --ns --show-switch-events | awk -v from="${1:-0}" -v to="${2:-}" '
		function ns(text, parts) {
			split(text, parts, /[.:]/)
			return (parts[1] - base) * 1e9 + parts[2]
		}
		!base { base = int($2) }
		/SWITCH OUT/ { since[$1] = ns($2); state[$1] = /preempt/ ? "runnable" : "sleeping" }
		/SWITCH IN/ && $1 in since {
			start = since[$1] > ns(from) ? since[$1] : ns(from)
			end = to && ns(to) < ns($2) ? ns(to) : ns($2)
			if (end > start)
				total[$1 " " state[$1]] += end - start
		}
		END { for (key in total) printf "%s %.0f\n", key, total[key] }' | sort
}

# reported_waits [OPTION...]: the same, from the report
reported_waits() {
	"$PERF" report -i perf.data --wall -q -g none -F tid,state,period "$@" |
		awk 'NF { total[$1 + 0 " " $2] += $3 } END { for (key in total) printf "%s %.0f\n", key, total[key] }' | sort
}

by_thread() {
	awk '{ total[$1] += $3 } END { for (tid in total) printf "%s %.0f\n", tid, total[tid] }' | sort
}

test_waiting_time_is_what_the_switch_records_say() {
	local from to
	build_phases
	record_switches "$PERF" -e context-switches -c 1
	recorded_waits >expected
	reported_waits >actual
	same_files actual expected
	equal "$(reported_waits --state sleeping)" "$(matching sleeping expected)"
	# Both ends lie inside waits of the shell's.
	"$PERF" script -i perf.data -G -F comm,time --ns -c sleep,phases | tr -d : >moments
	from=$(awk 'NR == 1 { print $2 }' moments) to=$(awk 'END { print $2 }' moments)
	equal "$(reported_waits --time "$from,$to")" "$(recorded_waits "$from" "$to")"

	"$PERF" report --wall -g none -c sleep --no-children --state sleeping >out
	has out '^# Waiting time: [0-9.]+ s, 100.00% sleeping'
	equal "$(columns --wall --no-children)" '# Overhead Duration Command State Shared Object Symbol'
	at_least "$(awk '/^# Waiting time/ { print $4 }' out)" 0.1 "the time that sleep slept"
	LIVEPERF_THREADS=1 "$PERF" report --wall >one
	LIVEPERF_THREADS=4 "$PERF" report --wall >four
	same_files one four
}

test_waiting_time_in_other_views() {
	local total
	build_phases
	record_switches "$PERF" -e context-switches -c 1
	total=$(recorded_waits | awk '{ sum += $3 } END { printf "%.0f", sum }')
	equal "$("$PERF" script --wall -F period | awk '{ sum += $1 } END { printf "%.0f", sum }')" "$total"
	equal "$("$PERF" script --wall -F period -i - <perf.data | awk '{ sum += $1 } END { printf "%.0f", sum }')" "$total"
	"$PERF" data convert --wall --period --to-folded out.folded 2>/dev/null
	equal "$(awk '{ sum += $NF } END { printf "%.0f", sum }' out.folded)" "$total"
}

test_waiting_time_with_a_sample_for_several_switches() {
	local options
	build_phases
	for options in '-c 3' '-F 100'; do
		# shellcheck disable=SC2086 # several words
		record_switches "$PERF" -e context-switches $options
		reported_waits | by_thread >actual
		"$PERF" script -i perf.data -G -F tid | awk '{ print $1 }' | sort -u >sampled
		recorded_waits | by_thread | join sampled - >expected
		same_files actual expected
	done
	record_switches "$PERF" -e context-switches -c 1000000
	"$PERF" report --wall >out 2>err
	has err ' s of waiting is left out, in threads that have no sample'
}

test_waiting_time_of_upstream_recordings() {
	local event
	build_phases
	need_upstream
	for event in context-switches sched:sched_switch; do
		[ $event = context-switches ] || [ -r /sys/kernel/tracing/events/sched/sched_switch/id ] || continue
		record_switches "$UPSTREAM" -e $event -c 1
		equal "$(reported_waits)" "$(recorded_waits)"
	done
}

test_waiting_time_that_is_open_at_the_end() {
	local last
	build_phases
	need_kernel_samples
	# The shell ends once its child is asleep, and the recording with it.
	# shellcheck disable=SC2016 # for that shell
	"$PERF" record -q -e context-switches -c 1 --switch-events -- sh -c \
		'sleep 300 & echo $! >pid; until grep -qs "(sleep) S" /proc/$!/stat; do :; done; ./phases'
	kill "$(cat pid)"
	"$PERF" script -F tid,time --ns --show-switch-events --show-task-events | tr -d : >records
	last=$(awk -v tid="$(cat pid)" '$1 == tid && /SWITCH OUT/ { since = $2 } END { print $2 - since }' records)
	at_least "$last" 0.06
	"$PERF" script --wall -F period --tid "$(cat pid)" >periods
	awk -v last="$last" 'END { exit ($1 / 1e9 - last) ^ 2 > 1e-6 }' periods

	"$PERF" script -F time --ns -c phases | tr -d ' :' >moments
	"$PERF" report --wall -s comm --time "$(first <moments)," >out
	has out ' sleep *$'
	"$PERF" report --wall -s comm --time "$(first <moments)," --hide-idle >out
	has out ' phases *$'
	lacks out ' sleep *$'
}

test_waiting_time_refusals() {
	local command
	need_events
	"$PERF" record -q -e cpu-clock --switch-events true
	for command in report script flamegraph annotate; do
		refuses 'perf.data: --wall needs .* -e context-switches -c 1 -g --switch-events' "$PERF" $command --wall
	done
	"$PERF" record -q -e context-switches -c 1 true
	refuses 'perf.data: --wall needs' "$PERF" report --wall
	"$PERF" record -q -e context-switches -c 1 --switch-events true
	refuses 'add --wall' "$PERF" report -s state
	refuses 'add --wall' "$PERF" script --state sleeping
	"$PERF" record -q --wall -e cpu-clock sleep 0.05
	"$PERF" report >without
	"$PERF" report --wall >with
	same_files with without
	refuses 'does not apply' "$PERF" report --latency
}

run_test "$@"
