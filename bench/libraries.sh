#!/bin/bash
# Our own code beside the libraries that it stands in for, and what loading a library costs
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

# Our code may do a library's job only where a whole command is this much faster for it.
target=1.2
set -o pipefail

# same_output OURS THEIRS: the two commands print the same lines, but for a thousandth of them.
same_output() {
	sh -c "$1" 2>/dev/null | count_lines >ours.counts
	sh -c "$2" 2>/dev/null | count_lines >theirs.counts
	agree lines ours.counts theirs.counts 0.1
}

count_lines() {
	awk '{ count[$0]++ } END { for (line in count) print count[line], line }'
}

# alternate NAME OURS THEIRS [TARGET [PREPARE]]: these commands differ little, so they get more rounds.
alternate() {
	enter "as built" "$2" "${5:-}"
	enter "$1" "$3" "${5:-}"
	race $((4 * BENCH_REPEAT + 1))
	ratio "$1" "as built" "${4:-}"
}

# compare NAME OURS THEIRS: THEIRS is the command OURS with the library NAME doing the job.
compare() {
	same_output "$2" "$3"
	alternate "$1" "$2" "$3" $target
}

heading "unwinding: report --no-inline on stack dumps"
g++ -O2 -g -fomit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
"$PERF" record -q -e cpu-clock -F 3999 --call-graph dwarf -o dumps.data -- ./inlines "$(rounds_for 3)" 2 >/dev/null
report="$PERF report --stdio --no-inline -i dumps.data"
compare libdw "$report" "$report --unwinder libdw"
compare libunwind "$report" "$report --unwinder libunwind"

if have python3-dbg python3-dbg; then
	heading "line tables and inflating: script on CPython"
	record_cpython cpython.data
	script="$PERF script -F +srcline -i cpython.data"
	compare "libdw's lines" "$script" "LIVEPERF_BY_LIBRARY=lines $script"
	compare "libelf's inflating" "$script" "LIVEPERF_BY_LIBRARY=inflate $script"
fi

if have node node; then
	heading "writing a file for each function: inject --jit-all"
	"$PERF" record -q -e cpu-clock -o jit.data -- node --perf-prof "$WORKLOADS/churn.js" "$(scaled 1000)" >/dev/null
	inject="$PERF inject -j --jit-all -i jit.data -o injected.data"
	clean="find . -name 'jitted-*' -delete"
	contents="find . -name 'jitted-*' -exec cksum {} +"
	same_output "$clean; $inject; $contents" "$clean; LIVEPERF_BY_LIBRARY=write $inject; $contents"
	alternate libelf "$inject" "LIVEPERF_BY_LIBRARY=write $inject" $target "$clean"
fi

# A start is too short to time alone. Preloading a library costs what linking it would.
heading "100 starts, and the same with each library that is loaded on first use"
starts="for i in $(seq -s ' ' 100); do $PERF version; done"
for name in "unwind-$(uname -m)" ncursesw pfm capstone debuginfod; do
	library=$(PATH=$PATH:/sbin ldconfig -p | awk -v name="lib$name.so." 'index($1, name) == 1 && !found++ { print $1 }')
	[ -z "$library" ] || alternate "$library" "$starts" "export LD_PRELOAD=$library; $starts"
done
