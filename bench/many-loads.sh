#!/bin/bash
# A jitdump of a gigabyte, with a million loads
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

gcc -O2 -fno-stack-protector "$WORKLOADS/manyloads.c" -o manyloads
"$PERF" record -q -e cpu-clock:u -F 4999 -o raw.data -- ./manyloads "$(scaled 1000000)"
rm jit-*.dump

heading "flat report from the $(($(stat -c %s raw.data) >> 20)) MB recording alone"
measure_floor raw.data
measure liveperf "$PERF report --stdio -s sym,srcline -i raw.data"
# The peak of resident memory counts mapped input too, so the heap is smaller still.
verdict "300 MB / peak memory" $((300 * 1024)) "${kilobytes[liveperf]}" 1
"$PERF" report --stdio -s dso -i raw.data | awk '/jit-[0-9]+.dump/ { share = $1 + 0 }
	END { printf "    the dump names %.1f%% of the samples\n", share; exit share < 30 }'
