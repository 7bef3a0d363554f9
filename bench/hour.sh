#!/bin/bash
# As many samples as an hour at 4 kHz gives, through every view
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

g++ -O2 -g -fno-omit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
# By size, since a virtual machine may drop many of the samples at this rate.
"$PERF" record -q -e cpu-clock -F 50000 -g --max-size "$(scaled 1360)M" -o hour.data -- ./inlines 1000000 2 >/dev/null
echo "$(record_count hour.data SAMPLE) samples" >recorded.count

heading "$(cat recorded.count), $(($(stat -c %s hour.data) >> 20)) MB"
"$PERF" report -q --no-children -g none -F sample,comm -i hour.data | awk '{ n += $1 } END { print n, "samples" }' >reported.count
agree "recorded and reported samples" recorded.count reported.count 0
enter_floor hour.data
enter report "$PERF report --stdio -i hour.data"
enter script "$PERF script -i hour.data"
enter flamegraph "$PERF flamegraph -q -i hour.data"
enter json "$PERF data convert -f --to-json - -i hour.data"
enter pprof "$PERF data convert -f --to-pprof hour.pb.gz -i hour.data"
race
verdict "100 MB / peak memory of script" $((100 * 1024)) "${kilobytes[script]}" 1
verdict "100 MB / peak memory of flamegraph" $((100 * 1024)) "${kilobytes[flamegraph]}" 1
