#!/bin/bash
# Recordings that are long along some axis
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# make_up AXIS N: the recording has one more sample before those of the axis.
make_up() {
	need gcc
	[ -x axes ] || gcc -O2 "$WORKLOADS/axes.c" -o axes
	./axes "$@"
}

# same_on_any_threads ARGUMENT...: leaves the output in "out".
same_on_any_threads() {
	LIVEPERF_THREADS=1 "$PERF" "$@" -i perf.data --symfs . >out
	LIVEPERF_THREADS=5 "$PERF" "$@" -i perf.data --symfs . >out5
	same_files out out5
}

# in_order AXIS N
in_order() {
	make_up "$@"
	same_on_any_threads script -G -F time,ip --ns
	equal "$(wc -l <out)" $(($2 + 1)) "the number of samples"
	sort -c -s -n -k1,1 out
}

test_interleaved_cpus_come_in_order() {
	in_order samples $((8192 * 25))
	same_on_any_threads script -G -F time --ns --deltatime
	equal "$(sort out | uniq -c | xargs)" \
		"1 0.000000000: 102400 0.000000001: 102399 0.000000999: 1 0.000001000:"
	same_on_any_threads script -G -F time --ns --reltime --tid 1001
	equal "$(sed -n '1p;$p' out | xargs)" "0.000000000: 0.102399000:"
}

test_late_samples_come_in_order() {
	in_order late-samples 900000
}

test_shuffled_samples_come_in_order() {
	in_order shuffled-samples 700000
}

test_side_band_records_stay_between_their_samples() {
	make_up names 100000
	same_on_any_threads script -G -F comm --show-task-events
	equal "$(awk '$1 == "name" int((NR - 3) / 2) && /COMM/ == NR % 2' out | wc -l)" 200000
}

test_json_and_event_dumps_span_windows() {
	make_up samples $((8192 * 16))
	same_on_any_threads data convert --to-json -
	equal "$(count '"timestamp".*},$' out) $(count '"timestamp".*}$' out)" "131072 1"
	same_on_any_threads script --deltatime
	"$PERF" script -i perf.data --symfs . --deltatime --per-event-dump >summary
	has summary '131073 samples'
	same_files out perf.data.*.dump
}

test_more_events_than_open_files() {
	make_up events 100
	(ulimit -n 64 && "$PERF" script -i perf.data --symfs . --per-event-dump >summary)
	equal "$(count '\(8 samples' summary)" 99
	same_on_any_threads report --stdio
	equal "$(count '^# Samples: 8 ' out)" 99
	same_on_any_threads annotate --stdio leaf5
	equal "$(count '\(1 samples' out)" 100
}

# The samples are evenly spaced, so each of the page's slices has as many.
test_slices_of_the_page() {
	need python3
	make_up stacks $((240 * 500 - 1))
	same_on_any_threads flamegraph -o -
	equal "$(python3 -c '
import base64, collections, json, re
data = json.loads(re.search("application/json\">(.*?)</script>", open("out").read(), re.S)[1])
numbers, value, shift = [], 0, 0
for byte in base64.b64decode(data["numbers"]):
    value, shift = value | (byte & 127) << shift, shift + 7
    if byte < 128:
        numbers.append(value)
        value = shift = 0
cells, counts, place = iter(numbers[2 * data["nodeCount"]:]), collections.Counter(), 0
for step in cells:
    place, node, count = place + step, next(cells), next(cells)
    counts[place] += count // 2
    if count % 2:
        next(cells)
print(len(counts), *set(counts.values()))')" "240 500"
}

# Generation N runs the code of generation N / 2.
test_code_inherited_down_a_chain_of_forks() {
	make_up forks-with-jitdumps 300
	same_on_any_threads script -G -F pid,ip,sym
	equal "$(awk '$3 == sprintf("jitted_%08d", ($1 - 1000) / 2)' out | wc -l)" 300
	same_on_any_threads annotate --stdio
	equal "$(count '<jitted_[0-9]+>:' out)" 150
	rm jit-*.dump
	make_up forks-with-maps 300
	same_on_any_threads script -G -F pid,ip,sym
	equal "$(awk '$3 == "listed_" int(($1 - 1000) / 2)' out | wc -l)" 300
}

run_test "$@"
