#!/bin/bash
# The frames of a JVM, read from outside
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"
# shellcheck source=lib/vms.sh
. "$TESTS/shell/lib/vms.sh"

JAVAC=(-XX:TieredStopAtLevel=1 -m jdk.compiler/com.sun.tools.javac.Main -d .)
ALL_SCOPES='-XX:\+UnlockDiagnosticVMOptions -XX:\+DebugNonSafepoints'

# need_java RUNTIME CLASS: compiles that class.
need_java() {
	need_vm "$1"
	"$vm" "${JAVAC[@]}" "$VMS/$2.java" "$VMS/InStep.java"
}

line_of() {
	grep -n "// $1\$" "$VMS/Kinds.java" | cut -d : -f 1
}

every_kind_of_frame() {
	need_java "$1" Kinds
	start 0 "$vm" "${@:2}" Kinds 1000
	eventually grep -q ready program.out
	if [ -n "${LIVEPERF_GUEST:-}" ]; then
		# Under emulation the recorder takes seconds to get going, and reads those samples too late.
		FREQUENCY=50 attach 20000 -g
		stacks --time 40%-100%
	else
		attach 700 -g
		stacks
	fi
	lacks err warning
	lacks "/proc/$pid/maps" 'libliveperf'
	[ ! -e "/tmp/jit-$pid.dump" ] || fail "it writes a jitdump"
	mostly_whole java 'Kinds.main\('
	at_least "$(count ';JavaCalls::call_helper;' own)" "$(wc -l <whole)" "the number of stacks that go on in C"
	has stacks ';Java_java_util_zip_Deflater_deflateBytesBytes;java.util.zip.Deflater.deflateBytesBytes\(.*;Kinds.compresses\(\)[^;]*;Kinds.main'
	has stacks ';Kinds.leaf\(long\)[^;]*;.*java.lang.reflect.Method.invoke\([^;]*;Kinds.reflects\(\)[^;]*;Kinds.main'
	has stacks ';Kinds.throwsOften\(int\)[^;]*;Kinds.catches\(\)[^;]*;Kinds.main'
	matching ';Kinds.leaf\(' stacks >leaves
	equal "$(count ';Kinds.reflects\(' leaves)" "$(count ';Kinds.main\(' leaves)" "the number of leaves with their caller"
}

test_running_jdk_11() { every_kind_of_frame java-11; }
test_running_jvm() { every_kind_of_frame java; }
test_running_jdk_21() { every_kind_of_frame java-21 -XX:+UseParallelGC; }
test_newest_running_jvm() { every_kind_of_frame java-newest -XX:+UseZGC; }
test_running_jvm_with_frame_pointers() { every_kind_of_frame java -XX:+PreserveFramePointer; }

interpreted_methods() {
	every_kind_of_frame "$1" -Xint
	flat -s sym,tier,srcline
	named "\] Kinds.leaf\(long\) +interpreted +Kinds.java:($(line_of LEAF)|$(($(line_of LEAF) - 1))) *$" 20
	"$PERF" script -F ip,sym,srcline >frames
	has frames "^  Kinds.java:$(line_of REFLECTS)\$"
}

test_interpreted_methods() { interpreted_methods java; }
test_interpreted_methods_in_newest_jvm() { interpreted_methods java-newest; }

# Between two safepoints, the scopes would charge lookup's loop to what comes after it.
test_guessed_scopes_are_left_out_and_the_advice_works() {
	local flags
	need_java java Svc
	start 2000 "$vm" -Xbatch Svc 1000
	attach 500 -g
	kill "$pid"
	equal "$(count -- "$ALL_SCOPES" err)" 1 "the number of notes in $(cat err)"
	stacks
	mostly_whole java 'Svc.main\('
	at_least 8 "$(total ';java.lang.Integer.getChars')" "the limit on the share of getChars"
	read -ra flags <<<"$(matching -o -- "$ALL_SCOPES" err)"
	start 2000 "$vm" -Xbatch "${flags[@]}" Svc 1000
	attach 500 -g
	lacks err 'DebugNonSafepoints'
	stacks
	at_least "$(total ';Svc.lookup\(')" 20 "the share of lookup"
	at_least 8 "$(total ';java.lang.Integer.getChars')" "the limit on the share of getChars"
}

test_agent_leaves_guessed_scopes_out_too() {
	need_java java Svc
	start 2000 "$vm" -Xbatch -XX:+PreserveFramePointer Svc 1000
	at_exit rm "/tmp/jit-$pid.dump"
	attach 500 -g --native-only
	stacks
	at_least "$(total ';Svc.main\(')" 80 "the share of main"
	at_least 8 "$(total ';java.lang.Integer.getChars')" "the limit on the share of getChars"
}

started_jvm() {
	need_runtime "$1"
	# Each tier gets millions of rounds, and so has samples however quick the compilers are.
	record --jit -g -- "${hot[0]}" -XX:Tier{3BackEdge,3Invocation,3MinInvocation,3Compile}Threshold=400000 \
		-XX:Tier{4BackEdge,4Invocation,4MinInvocation,4Compile}Threshold=12000000 "${hot[@]:1}" 0.8
	equal "$(cat out)" "done" "the program's output"
	lacks err 'PreserveFramePointer|agentpath|note: a JVM'
	flat -s sym,tier
	has flat '\] Hot\..* C1 *$'
	has flat '\] Hot\..* C2 *$'
	has flat '\] .*\) +interpreted *$'
	flat -s srcline
	named " Hot.java:$(grep -n 'HOT$' "$HOT/Hot.java" | cut -d : -f 1) *$" 25
	stacks
	has stacks ';Hot.step\(long, int\) \(inlined\);Hot.inner\(int\)[^;]*;Hot.middle\(\)[^;]*;Hot.outer'
	# The JVM has ended, so these instructions are those that were copied.
	"$PERF" annotate --stdio --percent-limit 10 >listing
	has listing '^ +[0-9]+\.[0-9]+ : .*(mul|sub|sar|add)'
	has listing 'Hot\.'
}

test_started_jvm() { started_jvm java; }
test_newest_started_jvm() { started_jvm java-newest; }

test_javac() {
	need_java java InStep
	record --jit -g -- "$vm" InStep com.sun.tools.javac.Main -d built "$VMS"/*.java
	stacks
	matching ';com.sun.tools.javac' stacks >own
	mv own stacks
	mostly_whole java 'com.sun.tools.javac.Main.main\('
	at_least "$(total ';com.sun.tools.javac.main.JavaCompiler.compile\(')" 40 "the share of compile"
}

frozen_frames_are_marked() {
	need_java "$1" Kinds
	record --jit -g -- "$vm" InStep Kinds 1.5 virtual
	stacks
	matching ';Kinds.leaf\(' stacks >own
	mv own stacks
	mostly_whole '[^;]*' 'java.util.concurrent.ForkJoinWorkerThread.run\('
	at_least "$(total ';Kinds.yields\(int\)[^;]*;\[frozen\];')" 90 "the share of marked stacks"
}

test_virtual_thread_in_jdk_21() { frozen_frames_are_marked java-21; }
test_virtual_thread_in_newest_jvm() { frozen_frames_are_marked java-newest; }

flushed_code() {
	need_java "$1" Generations
	no_false_names "$vm" -XX:ReservedCodeCacheSize=4m -XX:CompileCommand=quiet \
		'-XX:CompileCommand=dontinline,*::applyAsLong' InStep Generations 2.5
}

test_flushed_code_lends_no_name() { flushed_code java; }
test_flushed_code_lends_no_name_in_newest_jvm() { flushed_code java-newest; }

test_other_ways_to_record() {
	need_runtime java
	start 600 "${hot[@]}" 1000
	attach 200
	flat
	named '\] Hot\.' 60
	"$PERF" evlist -v >events
	lacks events 'CALLCHAIN|STACK_USER'
	attach 200 --call-graph dwarf
	stacks
	mostly_whole java 'Hot.main\('
	attach 200 -g -o - >piped
	stacks -i - <piped
	mostly_whole java 'Hot.main\('
	attach 400 -g --switch-output=20K -o slice
	stacks -i "$(printf '%s\n' slice.2* | sed -n 2p)"
	has stacks ';Hot.outer\(double\)[^;]*;Hot.main\('
	"$PERF" top -e cpu-clock:u -p "$pid" --stdio --iterations 2 -d 0.3 >flat
	has flat '\[jit\] +\[\.\] Hot\.'
}

test_jvm_that_has_only_just_been_started() {
	need_runtime java
	"${hot[@]}" 1000 &
	pid=$!
	until [[ $(readlink "/proc/$pid/exe") = */java ]]; do :; done
	attach 500 -g
	lacks err warning
	stacks
	has stacks ';Hot.outer\(double\)[^;]*;Hot.main\('
}

test_as_an_ordinary_user() {
	local as=()
	need_runtime java
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "perf_event_paranoid forbids profiling"
	[ "$(id -u)" != 0 ] || as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	"${as[@]}" test -r Hot.class || chmod a+rx .
	start 600 "${as[@]}" "${hot[0]}" -XX:-UsePerfData -cp /proc/self/cwd Hot 1000
	"${as[@]}" /proc/self/fd/9 record -e cpu-clock:u -N --jit -g -p "$pid" -o - -- sleep 0.5 9<"$PERF" >piped 2>err
	stacks -i - <piped
	mostly_whole java 'Hot.main\('
}

test_in_a_container() {
	need_runtime java
	unshare -mpf --mount-proc true 2>/dev/null || skip "cannot make a mount namespace"
	unshare -mpf --mount-proc --kill-child "${hot[@]}" 1000 &
	eventually pgrep -x -P $! java
	pid=$(pgrep -x -P $! java)
	"$WORKS" "$pid" 600
	attach 300 -g
	stacks
	mostly_whole java 'Hot.main\('
}

test_upstream_reads_it_after_inject() {
	need_runtime java
	need_upstream
	record --jit -g -- "${hot[@]}" 0.4
	"$PERF" inject -j -i perf.data -o injected.data
	"$UPSTREAM" report --stdio --no-children -g none -s sym -i injected.data >flat 2>/dev/null
	named '\] Hot\.' 20
}

test_unknown_version_is_said_once() {
	unknown_version_is_said_once service gHotSpotVMStructs 'it does not export'
}

# The guard cannot know that it will be read.
test_newer_version_is_started_with_the_agent() {
	local home
	need_runtime java
	home=$(dirname "$(dirname "$(realpath "${hot[0]}")")")
	mkdir -p jdk/bin
	cp "$home/bin/java" jdk/bin
	ln -s "$home/lib" "$home/conf" jdk
	echo 'JAVA_VERSION="99"' >jdk/release
	record --jit -g -- jdk/bin/java "${hot[@]:1}" 0.3
	has err 'Picked up .*agentpath'
	flat
	named '\] Hot\.' 20
}

run_test "$@"
