#!/bin/bash
# rustc with LLVM: very large symbol tables, and a new stack in almost every sample
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
# shellcheck source=lib/shipped.sh
. "$ROOT/bench/lib/shipped.sh"

prepare_rustc || exit 0
# perf unwinds none of rustc's stack dumps, so only frame pointers give both tools the same work.
"$PERF" record -q -N -e cpu-clock -F 3999 -g -o rustc.data "${target[@]}"

heading "$(record_count rustc.data SAMPLE) samples"
"$PERF" buildid-list -H -i rustc.data | awk '/librustc_driver|libLLVM/ { print $NF }' | while read -r library; do
	readelf -SW "$library" | awk -v name="${library##*/}" '/ \.symtab / { symbols = 1 } / \.debug_info / { dwarf = 1 }
		END { print "    " name " has " (symbols ? "a" : "no") " symbol table and " (dwarf ? "" : "no ") "DWARF" }'
done
samply_agrees rustc.data
if have_perf; then
	# Where a function ends in a call, perf gives the return address to the function that follows.
	frames_agree 1 rustc.data --inline
	reports_agree 0.5 rustc.data --no-children --no-inline
fi
for command in "report --stdio --no-inline" "report --stdio --inline" "script --inline"; do
	compare_tools "$command" rustc.data
done
