#!/bin/bash
# Every view on a simulated hybrid CPU
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# simulate BIG SMALL: two core PMUs of these names, on CPUs 0 and 1.
simulate() {
	local pmu name type cpu dir
	need gcc taskset
	need_events
	need_two_cpus
	for pmu in "$1:4:0" "$2:10:1"; do
		IFS=: read -r name type cpu <<<"$pmu"
		dir=sys/bus/event_source/devices/$name
		mkdir -p "$dir/format"
		echo "$type" >"$dir/type"
		echo "$cpu" >"$dir/cpus"
		echo config:0-7 >"$dir/format/event"
	done
	gcc -shared -fPIC "$WORKLOADS/two-pmus.c" -o two-pmus.so -ldl
	gcc -O1 -g -fno-omit-frame-pointer "$WORKLOADS/two-cores.c" -o two-cores
}

on_hybrid() {
	SYSFS_PATH=$PWD/sys LD_PRELOAD=$PWD/two-pmus.so \
		ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 "$PERF" "$@"
}

# shellcheck disable=SC2120 # most tests give no options
record_hybrid() {
	simulate cpu_core cpu_atom
	on_hybrid record -q -g "$@" -- ./two-cores
	total=$("$PERF" script -i perf.data -G -F event | wc -l)
}

sum_of_folded() {
	awk '{ sum += $NF } END { print sum }' "$1"
}

test_text_views() {
	record_hybrid
	"$PERF" report -i perf.data --no-children -g none >out
	equal "$(grep -c '^# Samples' out)" 1 "the number of tables"
	has out '^# PMUs: cpu_atom [0-9.]+%, cpu_core [0-9.]+%$'
	has out on_small_core
	has out on_big_core
	"$PERF" annotate -i perf.data --stdio2 -d two-cores >out
	has out "of event 'cycles"
	lacks out "of event 'cpu_"
	"$PERF" annotate -i perf.data --stdio2 --no-hybrid-merge on_small_core >out
	has out "of event 'cpu_atom/cycles/"
	"$PERF" evlist -i perf.data >out
	has out '^cpu_atom/cycles/'
	has out '^cpu_core/cycles/'
}

test_flame_graphs() {
	record_hybrid
	"$PERF" data convert -i perf.data --to-folded all
	equal "$(sum_of_folded all)" "$total" "the folded samples"
	"$PERF" data convert -i perf.data --to-folded named -e cycles
	same_files all named
	"$PERF" data convert -i perf.data --to-folded small -e cpu_atom/cycles/
	has small on_small_core
	equal "$(sum_of_folded small)" "$("$PERF" script -i perf.data -G -F event | grep -c cpu_atom)"
	"$PERF" flamegraph -q -i perf.data -o all.svg
	has all.svg on_small_core
	has all.svg on_big_core
	has all.svg 'cpu_atom [0-9.]+%, cpu_core [0-9.]+%'
	"$PERF" flamegraph -q -i perf.data -o big.svg -e cpu_core/cycles/ --diff perf.data
	has big.svg on_big_core
	has big.svg '<title>perf.data .* cpu_core/cycles/[A-Za-z]*</title>'
	"$PERF" flamegraph -q -i perf.data
	has flamegraph.html '"pmus":\[\["cycles[:A-Za-z]*","cpu_atom '
	lacks flamegraph.html '"event":"cpu_'
}

test_firefox_has_one_track() {
	need python3
	record_hybrid
	tracks() {
		"$PERF" data convert -i perf.data --to-firefox - "$@" |
			python3 -c 'import json, sys; print(*(t["samples"]["length"] for t in json.load(sys.stdin)["threads"]))'
	}
	equal "$(tracks)" "$total" "the samples by track"
	equal "$(tracks --no-hybrid-merge | wc -w)" 2 "the number of split tracks"
	equal "$(tracks -e cpu_atom/cycles/)" "$("$PERF" script -i perf.data -G -F event | grep -c cpu_atom)"
	refuses "no samples of 'branches'" "$PERF" data convert -i perf.data --to-firefox - -e branches
}

# Its table of strings has the names of its values, its comments and its labels.
test_pprof() {
	record_hybrid
	"$PERF" data convert -i perf.data --to-pprof - | gzip -d >all
	has all 'PMUs of cycles[:A-Za-z]*: cpu_atom '
	lacks all 'cpu_(atom|core)/'
	"$PERF" data convert -i perf.data --to-pprof - -e cpu_atom/cycles/ | gzip -d >small
	has small 'cpu_atom/cycles/'
	lacks small 'cpu_core'
}

test_groups_on_big_little_through_a_pipe() {
	simulate armv8_cortex_a72 armv8_cortex_a53
	on_hybrid record -q -e '{cycles,instructions}' -o - -- ./two-cores | "$PERF" report -i - >out
	equal "$(grep -c '^# Samples' out)" 1 "the number of tables"
	has out "of events 'anon group \{ cycles(:u)?, instructions(:u)? \}'"
	has out '^# PMUs of instructions.*: armv8_cortex_a53 [0-9.]+%, armv8_cortex_a72 '
	has out '^ +[0-9.]+% +[0-9.]+% .* on_small_core'
}

test_other_spellings_and_one_group() {
	local events
	for events in '-e cpu_atom/cycles/,cpu_core/cpu-cycles,name=mine/' '--group -e cpu-clock,cycles'; do
		# shellcheck disable=SC2086
		record_hybrid $events
		"$PERF" data convert -i perf.data --to-folded - >folded 2>said
		at_least "$(awk '{ all += $NF } /on_big_core/ { n += $NF } END { print 100 * n / all }' folded)" 60
		has folded on_small_core
	done
	has said 'only the event cpu-clock is shown; use -e to choose another, such as cycles'
}

test_top() {
	simulate cpu_core cpu_atom
	./two-cores 1000 &
	workload=$!
	shows_both() {
		on_hybrid top -p "$workload" --stdio --iterations 1 -d 1 >out &&
			grep -q on_small_core out && grep -q on_big_core out
	}
	eventually shows_both
	equal "$(grep -c '^# Samples' out)" 1 "the number of tables"
	has out '^# PMUs: cpu_atom '
	shows_the_group() {
		on_hybrid top -p "$workload" -e '{cycles,task-clock}' --stdio --iterations 1 -d 1 >out &&
			[ "$(grep -c '^# PMUs: cpu_atom .*cpu_core' out)" = 2 ]
	}
	eventually shows_the_group
	equal "$(grep -c '^# Samples' out)" 2 "the number of tables of a group"
	kill "$workload"
}

test_a_real_recording() {
	need_corpus
	need_upstream
	local read=(report -f --symfs . -i "$CORPUS/classic/perf.data.hybrid_topology" --stdio -s dso)
	"$PERF" "${read[@]}" >out
	has out "^# Samples: 7 +of event 'cycles:ppp'"
	"$PERF" "${read[@]}" --no-hybrid-merge | grep '^# \(Samples\|Event\)\|^ ' >ours
	"$UPSTREAM" "${read[@]}" 2>/dev/null | grep '^# \(Samples\|Event\)\|^ ' >theirs
	same_files ours theirs
}

run_test "$@"
