#!/bin/bash
# Reading a running JVM and Node.js: what it costs, and how right it is
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
# shellcheck source=lib/watching.sh
. "$ROOT/bench/lib/watching.sh"

PROGRAMS=$WORKLOADS/vms
JAVA=/usr/lib/jvm/default-java/bin/java
NEWEST_JAVA=$TOOLS/java/bin/java
NEWEST_NODE=$TOOLS/node/bin/node
TYPESCRIPT=$TOOLS/npm/node_modules/typescript/lib
MAVEN=$TOOLS/maven
ASYNC_PROFILER=$MAVEN/async-profiler/linux-x64/libasyncProfiler.so
LANGUAGE='JS:|\[(C1|C2|interpreted)\]'

# launch COMMAND...: sets "pid". A server gets load until it ends.
launch() {
	rm -f port
	"$@" >/dev/null 2>&1 &
	pid=$!
	[[ $* = *[Ss]erver* ]] || return 0
	until [ -s port ]; do
		kill -0 $pid
		sleep 0.05
	done
	taskset -c 0 wrk -t 1 -c 4 -d 600 "http://127.0.0.1:$(cat port)/" >/dev/null 2>&1 &
}

finish() {
	jobs -p | xargs -r kill 2>/dev/null || true
	wait
	rm -rf target
}

# Of the samples with a frame of the language, named or not
whole_share() {
	"$PERF" script -F ip,sym,dso 2>/dev/null | awk -v RS= -v language="$LANGUAGE" '
		{ unnamed = /\[unread\]|\[unknown\] \((\/tmp\/perf-|\[unknown)/ }
		unnamed || $0 ~ language { all++; whole += !unnamed && /(_start|clone3?|libc\.so\.6\)) ?[^\n]*$/ }
		END { print 100 * whole / all }'
}

# while_it_ran WHAT VALUE...: a figure, unless a fast machine has finished the program before that.
while_it_ran() {
	if kill -0 $pid 2>/dev/null; then
		figure "$@"
	else
		printf '    %-46s not measured: the program ended first\n' "$1"
	fi
}

# as_it_is COMMAND...: attaches to three runs of it, without a change to it.
as_it_is() {
	local recorder before after
	launch "$@"
	sleep 1
	"${record[@]}" --jit -g -p $pid -- sleep "$(scaled 5)"
	figure "stacks that are whole and named" "$(whole_share)" % above 97
	finish
	launch "$@"
	sleep 1
	while_it_ran "from the command to a named sample" "$(first_named $pid "$LANGUAGE")" ms below 200
	finish
	launch "$@"
	sleep 1
	"${record[@]}" -F 99 --jit -g -p $pid &
	recorder=$!
	sleep 2
	before=$(cpu_nanoseconds $recorder 2>/dev/null)
	sleep "$(scaled 4)"
	after=$(cpu_nanoseconds $recorder 2>/dev/null)
	while_it_ran "the recorder at 99 Hz, of a core" \
		"$(awk "BEGIN { print ($after - $before) / $(scaled 4) / 1e7 }")" % below 1
	finish
}

# fold SED-SCRIPT [FILTER]: our stacks as folded lines, with the frames that the script prints
fold() {
	"$PERF" script -F ip,sym 2>/dev/null | ${2:-cat} | sed -En -e '/^$/p' -e "$1" |
		awk -v RS= -F '\n' '!/LEFT_OUT/ { for (i = NF; i > 1; i--) printf "%s;", $i; print $1, 1 }'
}

# totals FOLDED NAMES: "SHARE NAME" for each of those, with what it calls
totals() {
	awk 'FNR == NR { wanted[$1] = 0; next }
		{ all += $NF; split($1, frames, ";"); delete seen
		  for (i in frames) if (frames[i] in wanted && !seen[frames[i]]++) wanted[frames[i]] += $NF }
		END { for (name in wanted) print 100 * wanted[name] / all, name }' "$2" "$1"
}

# compare WHAT: by the ten functions in which the peer has the most time of their own
compare() {
	awk '{ count = $NF; sub(/.*;/, "", $1); own[$1] += count } END { for (name in own) print own[name], name }' theirs.folded |
		sort -rn | awk 'NR <= 10 { print $2 }' >hottest
	totals ours.folded hottest >ours
	totals theirs.folded hottest >theirs
	figure "$1" "$(farthest ours theirs)" points below 3
}

# watch_to_the_end CPUS COMMAND...: both profilers see the same run.
watch_to_the_end() {
	launch taskset -c 0 "${record[@]}" --jit -g -- taskset -c "$1" "${@:2}"
	wait $pid || true
	finish
}

java_program() {
	heading "$1"
	as_it_is "${@:2}"
	JAVA_TOOL_OPTIONS="-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -agentpath:$ASYNC_PROFILER=start,event=cpu,interval=2100us,collapsed,ann,file=peer.txt" \
		watch_to_the_end "0-$(($(nproc) - 1))" "${@:2}"
	fold 's/^\s*\S+ ([^ (]+)\(.*\) (\[(C1|C2|interpreted|native)\]|\(inlined\))$/\1/p' | sed -E 's/[$][$]Lambda[^.;]*//g' >ours.folded
	awk '{ count = $NF; sub(/ [0-9]+$/, ""); stack = ""; n = split($0, frames, ";")
		for (i = 1; i <= n; i++) if (sub(/_\[[ji01]\]$/, "", frames[i])) stack = stack (stack ? ";" : "") frames[i]
		if (stack) print stack, count }' peer.txt | sed -E 's/[$][$]Lambda[^;]*([.][^.; ]*)/\1/g; s,/,.,g' >theirs.folded
	compare "the farthest of ten from async-profiler's"
}

# A builtin that looks up a property has no frame, and there --cpu-prof misses the one that called it.
drop_callers_of_lookups() {
	awk '!NF { dropping = 0; depth = -1 } ++depth == 1 && /IC[A-Za-z]*_Megamorphic/ { dropping = 1 }
		!dropping { print } /JS:/ && !/\(inlined\)$/ { dropping = 0 }'
}

# The peer counts time off the CPU too, so the program gets one to itself. It does not say what a
# collection has interrupted, so those samples are left out, as is its own writing at exit.
node_program() {
	local frames='s/.*(Heap::CollectGarbage|RunAtExit).*/LEFT_OUT/p; s/^\s*\S+ JS:.* (\S*\/)?(\S+:[0-9]+:[0-9]+)( \(inlined\))?$/\2/p'
	heading "$1"
	as_it_is "${@:2}"
	watch_to_the_end $(($(nproc) - 1)) "$2" --cpu-prof --cpu-prof-name=peer.json "${@:3}"
	fold "$frames" >ours.folded
	node "$PROGRAMS/bench/fold-cpuprofile.js" peer.json >theirs.folded
	compare "the farthest of ten from --cpu-prof's"
	fold "$frames" drop_callers_of_lookups >ours.folded
	compare "the same, if we drop the callers that it does"
}

slow_down() {
	heading "Calls that are held up in $1"
	coproc calls { exec taskset -c $(($(nproc) - 1)) "${@:2}"; }
	# shellcheck disable=SC2154
	pid=$calls_PID
	rm -f ./*.lost
	held_up warming.lost
	for ((try = 0; try < BENCH_REPEAT; try++)); do
		held_up alone.lost
		held_up plain.lost "${record[@]}" -F 99 -g -p "$pid"
		held_up jit.lost "${record[@]}" -F 99 --jit -g -p "$pid"
	done
	finish
	figure "record -g, 99 Hz" "$(points plain.lost alone.lost)" %
	figure "record --jit -g, 99 Hz" "$(points jit.lost alone.lost)" % below 1
}

# generations WHAT COMMAND...
generations() {
	local frames false dropped unread
	"${record[@]}" -F 4000 --jit -g -- "${@:2}" "$(scaled 10)" >began 2>/dev/null
	"$PERF" script -F time,ip,sym --ns >frames 2>/dev/null
	read -r frames false dropped unread < <(awk -f "$ROOT/tests/shell/lib/generations.awk" began frames 2>/dev/null)
	figure "$1: false names in 10,000" "$(awk "BEGIN { print 1e4 * $false / $frames }")" "" below 1
	figure "$1: dropped callers in $frames frames" "$dropped" "" below 1
	figure "$1: unnamed frames" "$(awk "BEGIN { print 100 * $unread / $frames }")" %
}

if [ ! -e "$MAVEN/installed" ] || ! command -v wrk mvn >/dev/null || [ ! -x "$NEWEST_JAVA" ] || [ ! -x "$NEWEST_NODE" ]; then
	echo "  its programs are not installed; run scripts/bench-setup"
	exit 0
fi
"${JAVA}c" -d . "$PROGRAMS/Generations.java" "$PROGRAMS"/bench/*.java
cp -r "$MAVEN"/project/* .
find src -name '*.java' >sources
cp "$TYPESCRIPT/typescript.js" large.ts

java_program "javac, on the newest JVM" "${NEWEST_JAVA}c" -nowarn -d target @sources
java_program "A Maven build" mvn -o -q "-Dmaven.repo.local=$MAVEN/repository" package
java_program "The JDK's HTTP server" "$JAVA" Server "$(($(scaled 12) + 5))"
for node in node "$NEWEST_NODE"; do
	node_program "tsc, on Node.js $("$node" -v)" "$node" "$TYPESCRIPT/tsc.js" --noEmit --noResolve large.ts
	node_program "The HTTP server of Node.js $("$node" -v)" "$node" "$PROGRAMS/bench/server.js" "$(($(scaled 12) + 5))"
done
slow_down "a JVM" "$JAVA" Calls
slow_down Node.js node "$PROGRAMS/bench/calls.js"
heading "Code that is collected, given up and replaced all the time"
for java in "$JAVA" "$NEWEST_JAVA"; do
	generations "JVM $("$java" --version | awk 'NR == 1 { print $2 + 0 }')" "$java" -XX:ReservedCodeCacheSize=4m \
		-XX:CompileCommand=quiet '-XX:CompileCommand=dontinline,*::applyAsLong' Generations
done
for node in node "$NEWEST_NODE"; do
	generations "Node.js $("$node" -p 'parseInt(process.versions.node)')" "$node" --expose-gc --stress-compaction "$PROGRAMS/generations.js"
done
