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

if have_perf; then
	frames_agree 0.5 large.data --no-inline
	inlines_agree 0.5 large.data
fi
for inline in --inline --no-inline; do
	heading "script $inline on CPython"
	enter_tools "script $inline -i large.data"
	race
	ratio perf liveperf
done
