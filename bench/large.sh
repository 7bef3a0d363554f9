#!/bin/bash
# Start-up on a large real program with debug information
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

# Debian's python3-dbg has the debug information of the optimized interpreter too.
if ! have python3-dbg python3-dbg; then
	exit 0
fi
record_cpython large.data

for inline in --inline --no-inline; do
	heading "script $inline on CPython"
	measure liveperf "$PERF script $inline -i large.data"
	if have_perf; then
		measure perf "$UPSTREAM script $inline -i large.data"
	fi
	ratio perf liveperf
done
if have_perf; then
	symbol_counts "$PERF" large.data --no-inline >ours.counts
	symbol_counts "$UPSTREAM" large.data --no-inline >theirs.counts
	agree frames ours.counts theirs.counts 5
fi
