#!/bin/bash
# From a recording to a flame graph and to the Firefox Profiler's format
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

g++ -O2 -g -fno-omit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
"$PERF" record -q -e cpu-clock -F 20000 -g -o large.data -- ./inlines "$(rounds_for 26)" 2 >/dev/null

heading "flame graph of $("$PERF" script -G -F tid -i large.data | wc -l) samples"
measure_floor large.data
measure "liveperf page" "$PERF flamegraph -q --no-inline -i large.data"
measure "liveperf svg" "$PERF flamegraph -q --no-inline -i large.data -o still.svg"
draw=$(command -v flamegraph.pl || echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)
if have_perf && have flamegraph.pl "$draw"; then
	# Debian has no stackcollapse-perf.pl. This does less in its place, which favours the peer.
	cat >fold.pl <<-'END'
		while (<>) {
		  if (/^\s+\w+ /) {
		    ($start, $end) = ($+[0], rindex $_, "+0x");
		    unshift @stack, $end < 0 ? "[unknown]" : substr $_, $start, $end - $start
		  }
		  elsif (/^(\S+)/) { $comm = $1 }
		  else { $counts{join ";", $comm, @stack}++; @stack = () }
		}
		print "$_ $counts{$_}\n" for sort keys %counts;
	END
	fold=$(command -v stackcollapse-perf.pl || echo fold.pl)
	measure "perf and the scripts" "$UPSTREAM script --no-inline -i large.data | perl $fold | tee theirs.folded | perl $draw"
	"$PERF" data convert --no-inline -i large.data --to-folded ours.folded
	for side in ours theirs; do
		awk '{ n = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); sub(/^\[.*/, "[unnamed]"); print n, $0 }' $side.folded >$side.counts
	done
	[ "$fold" != fold.pl ] || agree "innermost functions" ours.counts theirs.counts
	ratio "perf and the scripts" "liveperf page" 20
	ratio "perf and the scripts" "liveperf svg" 20
fi
if have Chromium chromium && have puppeteer-core "$TOOLS/npm/node_modules/.bin/browsers"; then
	NODE_PATH=$TOOLS/npm/node_modules BROWSER=$(command -v chromium) node "$ROOT/tests/shell/lib/page/driver.js" speed.measure flamegraph.html |
		awk '{ printf "    the page opens in %.2f s; its slowest zoom takes %.3f s\n", $1, $2 }'
fi

heading "Firefox format"
measure liveperf "$PERF data convert -i large.data --to-firefox ours.json"
if have_samply; then
	measure samply "$SAMPLY import --save-only -o samply.json large.data"
	samply_agrees samply.json large.data
	ratio samply liveperf 1
fi
