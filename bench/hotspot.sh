#!/bin/bash
# The JVM's own compiler at work: C++ with a quarter of a gigabyte of DWARF
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

java=$(echo "$TOOLS"/hotspot/usr/lib/jvm/java-17-*/bin/java)
have "the JVM with debug information" "$java" || exit 0
# -Xcomp compiles each method before it first runs, so nearly all the time is spent in libjvm.so.
# In a chain of frame pointers perf looks up the instruction after each call, which is often in another
# inlined function. In a stack dump it looks up the call, as liveperf always does.
"$PERF" record -q -N -e cpu-clock:u -F "$(scaled 499)" --call-graph dwarf,32768 -o hotspot.data -- \
	"$java" -Xcomp -XX:-TieredCompilation -XX:-UsePerfData --list-modules >/dev/null

heading "$(record_count hotspot.data SAMPLE) samples"
samply_agrees hotspot.data
if have_perf; then
	# liveperf follows a few stacks further than perf.
	frames_agree 2 hotspot.data --no-inline
	reports_agree 0.5 hotspot.data --no-children --no-inline
	inlines_agree 2 hotspot.data
fi
for command in "report --stdio --no-inline" "report --stdio --inline" "script --inline"; do
	compare_tools "$command" hotspot.data
done
