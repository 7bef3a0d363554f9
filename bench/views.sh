#!/bin/bash
# From a recording to a flame graph and to the Firefox Profiler's format
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

# measure_page FILE: how long it takes to open, and to do each thing that it can.
measure_page() {
	local browser
	have puppeteer-core "$TOOLS/npm/node_modules/.bin/browsers" || return 0
	for browser in chromium firefox-esr; do
		have $browser $browser || continue
		echo "    in $browser, a page of $(($(stat -c %s "$1") >> 10)) KB"
		NODE_PATH=$TOOLS/npm/node_modules BROWSER=$(command -v $browser) \
			node "$ROOT/tests/shell/lib/page/driver.js" speed.measure "$1" "$BENCH_REPEAT" |
			awk '{ time = $1; limit = $2 == "open" ? 1 : 0.1; sub(/^[^ ]+ /, "")
				printf "      %-36s %9.3f s   target %s s: %s\n", $0, time, limit, time < limit ? "met" : "MISSED" }'
	done
}

g++ -O2 -g -fno-omit-frame-pointer -pthread "$WORKLOADS/inlines.cpp" -o inlines
record_stacks large.data "$(scaled 1000000)"

heading "flame graph of $("$PERF" script -G -F tid -i large.data | wc -l) samples"
enter_floor large.data
enter "liveperf page" "$PERF flamegraph -q --no-inline -i large.data"
enter "liveperf svg" "$PERF flamegraph -q --no-inline -i large.data -o still.svg"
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
	"$UPSTREAM" script --no-inline --no-demangle -i large.data | perl "$fold" >theirs.folded
	"$PERF" data convert --no-inline --no-demangle -i large.data --to-folded ours.folded
	# perf has no name for a stripped function, which we call "libc.so.6+0x4970".
	for side in ours theirs; do
		awk '{ n = $NF; sub(/ [0-9]+$/, ""); sub(/.*;/, ""); sub(/^\[.*|.*\+0x[0-9a-f]+$/, "[unnamed]"); print n, $0 }' $side.folded >$side.counts
	done
	[ "$fold" != fold.pl ] || agree "innermost functions" ours.counts theirs.counts
	enter "perf and the scripts" "$UPSTREAM script --no-inline -i large.data | perl $fold | perl $draw"
fi
race
ratio "perf and the scripts" "liveperf page" 20
ratio "perf and the scripts" "liveperf svg" 20
measure_page flamegraph.html

# Where the first has few stacks, a compiler has a new one in almost every sample.
tsc=$TOOLS/npm/node_modules/.bin/tsc
if have TypeScript "$tsc"; then
	"$PERF" record -q -e cpu-clock -F 20000 --jit -g -o wide.data -- \
		sh -c "for i in \$(seq $(scaled 7)); do $tsc -p $ROOT/util/output/page; done"
	heading "flame graph of $("$PERF" script -G -F tid -i wide.data | wc -l) samples of tsc"
	measure "liveperf page of tsc" "$PERF flamegraph -q -i wide.data -o wide.html"
	measure_page wide.html
fi

heading "Firefox format"
samply_agrees large.data
enter liveperf "$PERF data convert -f -i large.data --to-firefox ours.json"
enter_samply large.data
race
ratio samply liveperf 1
