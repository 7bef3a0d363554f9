#!/bin/bash
# Each real runtime, from the end of its work to a printed report
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
# shellcheck source=../tests/shell/lib/runtimes.sh
. "$ROOT/tests/shell/lib/runtimes.sh"

flat="--stdio --no-children -g none"
duration=$(awk "BEGIN { printf \"%.2f\", $BENCH_SCALE / 100 + 0.2 }")

for runtime in $RUNTIMES; do
	mkdir "$scratch/$runtime"
	cd "$scratch/$runtime"
	if ! prepare_hot "$runtime"; then
		echo "  $runtime is not installed, and is left out"
		continue
	fi
	heading "$runtime"
	"$PERF" record -q -e cpu-clock:u -F 999 --jit --keep-jit-files -g -o raw.data -- "${hot[@]}" "$duration" >/dev/null 2>&1
	pids=$("$PERF" script -i raw.data -G -F pid | sort -u)
	remove_images=
	for pid in $pids; do
		remove_images+="find /tmp . $HOME/.debug/jit -maxdepth 2 -name 'jitted-$pid-*' -delete 2>/dev/null; "
	done
	samply_agrees raw.data
	enter liveperf "$PERF report $flat -i raw.data"
	enter_samply raw.data
	loads=0
	if have_perf; then
		"$UPSTREAM" inject -j -i raw.data -o jit.data 2>/dev/null
		loads=$("$UPSTREAM" script -i jit.data -G -F pid --show-mmap-events 2>/dev/null | grep -c jitted- || true)
		# The tools spell the names of some runtimes differently, so only the samples are compared.
		report_rows "$PERF" raw.data --no-children | awk '{ print $1 + 0 }' >ours.count
		report_rows "$UPSTREAM" jit.data --no-children | awk '{ print $1 + 0 }' >theirs.count
		agree "the reports' samples" ours.count theirs.count
		enter perf "$UPSTREAM inject -j -i raw.data -o jit.data && $UPSTREAM report $flat -i jit.data" "$remove_images :"
	fi
	race "$BENCH_REPEAT"
	sh -c "$remove_images :"
	for pid in $pids; do
		rm -f "/tmp/jit-$pid.dump" "/tmp/perf-$pid.map" "/tmp/perfinfo-$pid.map"
	done
	ratio samply liveperf 1
	ratio perf liveperf "$( ((loads <= 1000)) || echo 10)"
done
