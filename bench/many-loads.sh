#!/bin/bash
# A jitdump of a gigabyte, with a million loads
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

gcc -O2 -fno-stack-protector "$WORKLOADS/manyloads.c" -o manyloads
"$PERF" record -q -e cpu-clock:u -F 4999 -o raw.data -- ./manyloads "$(scaled 1000000)"
rm jit-*.dump

heading "flat report from the $(($(stat -c %s raw.data) >> 20)) MB recording alone"
"$PERF" report --stdio -s dso -i raw.data | awk '/jit-[0-9]+.dump/ { named = $1 + 0 } /^ .*(\[JIT\]|anon|unknown)/ { unnamed += $1 }
	END { printf "    the dump names %.1f%% of the samples, and misses %.1f%%\n", named, unnamed; exit named <= 100 * unnamed }'
enter_floor raw.data
enter liveperf "$PERF report --stdio -s sym,srcline -i raw.data"
race
# The peak of resident memory counts mapped input too, so the heap is smaller still.
verdict "300 MB / peak memory" $((300 * 1024)) "${kilobytes[liveperf]}" 1
