#!/bin/bash
# The command lines of other tools and guides
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

perf() {
	"$PERF" "$@"
}

native() {
	need_events
	echo '#include <time.h>
		__attribute__((noinline)) void inner(void) { for (volatile int i = 0; i < 100000; i++); }
		int main(int argc, char **argv) { while (clock() < CLOCKS_PER_SEC * argc * argc / 5) inner(); }' |
		gcc -O0 -g -x c - -o program
}

# A sample as the stack collapsers match it: a header, frames and an empty line.
has_collapsible() {
	has "$1" '^\S.* +[0-9]+(/[0-9]+)? +(\[[0-9]+\] +)?[0-9]+\.[0-9]+: +([0-9]+ +)?\S+: *$'
	has "$1" "^\s+[0-9a-f]+ $2\+0x[0-9a-f]+ \(.*\)$"
	has "$1" '^$'
}

test_cargo_flamegraph() {
	native
	perf record -F 997 --call-graph dwarf,16384 -g -o perf.data ./program 2>err
	perf script --force --input perf.data >stacks
	has_collapsible stacks main
	perf record -F 997 --call-graph dwarf,64000 -g -z -o perf.data ./program 2>err
	perf script --force --no-inline >stacks
	has_collapsible stacks main
}

hotspot_record() {
	native
	perf record -o perf.data --call-graph dwarf,8192 --aio -z --sample-cpu --switch-events -m 16M ./program 2>err
}

test_hotspot() {
	perf record --help >help
	has help '--sample-cpu'
	has help '--switch-events'
	perf version --build-options >options
	has options 'zstd: \[ on  \]'
	hotspot_record
	flat
	named '\] inner' 50
}

test_hotspots_own_parser() {
	local parser=(/usr/lib/*/libexec/hotspot-perfparser)
	[ -x "${parser[0]}" ] || skip "hotspot is not installed"
	native
	perf record -q -o perf.data --call-graph dwarf --sample-cpu --switch-events ./program
	"${parser[0]}" --input perf.data --print-stats >stats
	at_least "$(awk '$1 == "samples:" { print $2 }' stats)" 50 "the number of samples in $(cat stats)"
	"${parser[0]}" --input perf.data --output parsed
	has parsed inner
}

test_flamegraph_scripts() {
	native
	./program for some seconds &
	perf record -F 99 -p $! -g -- "$WORKS" $! 400 2>err
	kill $!
	perf script --header >stacks
	has stacks '^# cmdline'
	has_collapsible stacks inner
	perf script -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace >fields 2>&1 || has fields 'cpu'
	perf script -F +pid >stacks
	has stacks '^program +[0-9]+/[0-9]+ '
	perf report --stdio --no-children -n -g folded,0,caller,count -s comm |
		awk '/^ / { comm = $3 } /^[0-9]/ { print comm ";" $2, $1 }' >folded
	has folded '^program;.*main;inner [0-9]+$'
	local drawer=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
	drawer=$(command -v flamegraph.pl || echo $drawer)
	if [ -e "$drawer" ]; then
		perl "$drawer" folded >graph.svg
		has graph.svg '<title>inner '
	fi
}

remove_files_of() {
	local pid
	pid=$(perf script -G -F pid -i "$1" | first | tr -d ' ')
	rm -f "/tmp/perf-$pid.map" "/tmp/perfinfo-$pid.map" "/tmp/jit-$pid.dump" "/tmp/jitted-$pid-"*.so
}

test_nodejs_guide() {
	need_runtime node
	perf record -e cycles:u -g -- node --perf-basic-prof-only-functions --interpreted-frames-native-stack "${hot[@]:1}" 0.3 2>err
	perf script >perfs.out
	remove_files_of perf.data
	has_collapsible perfs.out '(JS|LazyCompile):.inner .*'
	perf record -k mono -g node --perf-prof "${hot[@]:1}" 0.7 2>err
	perf inject -j -i perf.data -o perf.data.jitted
	flat -i perf.data.jitted
	named '\] inner ' 30
}

test_python_guide() {
	need_runtime python
	perf record -F 9999 -g -o perf.data "${hot[0]}" -X perf "${hot[@]:1}" 0.2 2>err
	perf report --stdio -n -g --raw-names >reported
	remove_files_of perf.data
	has reported 'py::inner:'
	need_runtime python-3.13
	perf record -F 9999 -g -k 1 --call-graph dwarf -o perf.data "${hot[0]}" -Xperf_jit "${hot[@]:1}" 0.1 2>err
	perf inject -i perf.data --jit --output perf.jit.data
	perf report -g -i perf.jit.data >reported
	remove_files_of perf.data
	has reported ' middle /.*hot.py'
}

test_dotnet_guide() {
	need_runtime dotnet
	DOTNET_PerfMapEnabled=1 "${hot[@]}" 1.5 >/dev/null &
	"$WORKS" $! 300
	perf record -k 1 -g -F 1000 -p $! -e cpu-clock -- "$WORKS" $! 400 2>err
	wait
	perf inject --input perf.data --jit --output perf-jit.data 2>err
	perf script -i perf-jit.data -f -F comm,pid,tid,time,period,event,ip,sym,dso,trace >stacks
	perf report -f -i perf-jit.data -n -g graph,0.5,caller --stdio >reported
	remove_files_of perf.data
	has stacks 'Hot::Inner'
	has reported 'Hot.Inner'
}

run_test "$@"
