#!/bin/bash
# Real runtimes with record --jit
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

dumps() {
	"$PERF" script --show-mmap-events -F pid -G | matching -o '/[^ ]*/jit-[0-9][^ /]*$' | sort -u
}

# profile RUNTIME HOT [CALLERS [LINE]]: the hot function has its name, its callers and its line, the
# program prints what it would anyway, and the recording is all that is left.
profile() {
	need_runtime "$1"
	touch out err flat perf.data
	local before=(*) dump
	record --jit ${NATIVE_ONLY:+--native-only} -g -- "${hot[@]}" "${RUN_FOR:-0.6}"
	equal "$(cat out)" "done" "the program's output"
	equal "$(echo *)" "${before[*]}" "the working directory"
	"$PERF" script -F pid -G | sort -u | grep . | while read -r pid; do
		empty "$(ls "/tmp/jit-$pid.dump" "/tmp/perf-$pid.map" 2>/dev/null || true)" "what is left in /tmp"
	done
	for dump in $(dumps); do
		[ ! -e "$dump" ] || fail "$dump is left"
		[[ $dump != /tmp/liveperf-jit-* ]] || [ ! -e "${dump%/*}" ] || fail "${dump%/*} is left"
	done
	flat --lang-only
	named "\] $2" 25
	lacks flat ': warning: '
	if [ -n "${3:-}" ]; then
		flat --lang-only -g folded,caller
		has flat "$3"
	fi
	if [ -n "${4:-}" ]; then
		flat -s sym,srcline
		named " $4 *$" 25
	fi
}

hot_line() {
	echo "$1:$(grep -n 'HOT$' "$HOT/$1" | cut -d: -f1)"
}

profile_node() {
	profile "$1" '(inner|middle) /.*hot.js' 'outer [^;]*;middle [^;]*;inner ' "$(hot_line hot.js)"
	equal "$("$PERF" report --stdio -g none -s sym | count '\] inner [^(]*$')" 1 "the number of rows for inner"
	flat -s sym,tier
	has flat '\] inner .* turbofan'
	flat -s lang
	named ' (jit|JIT)' 25
}

profile_java() {
	profile "$1" 'Hot\.(inner|middle|outer|step)\(' 'Hot.middle\(\)[^;]*;Hot.inner\(int\)[^;]*;Hot.step\(long, int\)' "$(hot_line Hot.java)"
	"$PERF" script -F ip,sym >frames
	has frames ' Hot.step\(long, int\) \(inlined\)'
	[ -z "${NATIVE_ONLY:-}" ] || has frames ' Interpreter$'
}

test_node() { profile_node node; }
test_newest_node() { profile_node node-newest; }
test_node_through_its_switches() { NATIVE_ONLY=1 profile_node node; }
test_newest_node_through_its_switches() { NATIVE_ONLY=1 profile_node node-newest; }
test_deno() { profile deno '(inner|middle) file:///.*hot.js' 'outer [^;]*;middle [^;]*;inner ' "$(hot_line hot.js)"; }
test_bun() { BUN_JSC_maximumInliningDepth=1 profile bun 'inner #[A-Za-z0-9]{6}' 'middle #[^;]*;inner '; }
test_numba() { RUN_FOR=2.0 profile numba '__main__.inner *$'; }
test_python() { profile python 'inner /.*hot.py' 'outer [^;]*;middle [^;]*;inner '; }
test_python_through_trampolines() { NATIVE_ONLY=1 profile python 'inner /.*hot.py' 'outer [^;]*;middle [^;]*;inner '; }
test_python_through_trampolines_without_frame_pointers() { NATIVE_ONLY=1 profile python-3.13 'inner /.*hot.py' 'outer [^;]*;middle [^;]*;inner '; }
test_java() { profile_java java; }
test_newest_java() { profile_java java-newest; }
test_java_through_the_agent() { NATIVE_ONLY=1 profile_java java; }
test_newest_java_through_the_agent() { NATIVE_ONLY=1 profile_java java-newest; }
test_dotnet() { profile dotnet 'Hot.Inner\(int32\) *$' 'Hot.Middle\(\);Hot.Inner\(int32\)'; }
# These two take long to start.
test_erlang() { RUN_FOR=2.0 profile erlang 'hot:inner/2' 'hot:outer/1;hot:middle/0;hot:inner/2' "$(hot_line hot.erl)"; }
test_julia() { RUN_FOR=2.0 profile julia 'inner *$' 'outer;middle;inner' 'int.jl:[0-9]+'; }
test_php() { profile php 'inner *$'; }
test_newest_php() { profile php-newest 'inner *$'; }
test_ruby() { profile ruby 'Object#inner /.*hot.rb' 'Object#middle [^;]*;Object#inner '; }

test_users_settings_are_added_to_and_their_files_stay() {
	need_runtime node
	NODE_OPTIONS=--title=mine record --jit -v -- node -p process.title
	equal "$(cat out)" mine
	has err 'NODE_OPTIONS=--perf-prof .* --title=mine$'
	equal "$(echo jit-*.dump isolate-*)" 'jit-*.dump isolate-*'
	PYTHONPERFSUPPORT=1 record --jit -- node -e 'setTimeout(() => {}, 100)' -- --perf-test
	equal "$(echo jit-*.dump isolate-*)" 'jit-*.dump isolate-*'
	record --jit -- node --perf-prof -e 'setTimeout(() => console.log(process.pid), 200)'
	rm "jit-$(cat out).dump" "/tmp/perf-$(cat out).map"
	record --jit --keep-jit-files -- node -e 'setTimeout(() => console.log(process.pid), 200)'
	rm "/tmp/perf-$(cat out).map" "$(dumps)"
	rmdir "$(dirname "$(dumps)")"
}

test_runtime_in_a_shell_command_gets_its_unwinding() {
	need_runtime python-3.13
	record --jit -g -- sh -c "true; ${hot[*]} 0.4; true"
	flat --lang-only
	named 'inner /.*hot.py' 50
}

test_switch_that_would_change_the_program_is_left_out() {
	need_runtime node
	env -C /proc "$PERF" record -N -e cpu-clock:u -o "$PWD/perf.data" --jit --no-jit-guard -- node -p 42 >out 2>err
	equal "$(cat out)" 42
	has err 'for Node.js, nothing is switched on.*not writable'
	PYTHON_JIT=1 record --jit --native-only -v -- env
	has out '^PYTHON_JIT=1$'
	lacks out '^(PYTHONPERFSUPPORT|PYTHON_PERF_JIT_SUPPORT|RUBYOPT)='
	has err 'PYTHON_JIT=1'
	has err 'yjit-perf is left out'
}

test_jit_that_is_off_stays_off() {
	need_runtime php
	local program='echo json_encode([extension_loaded("Zend OPcache"), opcache_get_status()]);'
	record --jit -- php -r "$program"
	equal "$(cat out)" "$(php -r "$program")"
}

attach_to() {
	need_runtime "$1"
	"${hot[0]}" -XX:+PreserveFramePointer "${hot[@]:1}" 30 >jvm.out 2>jvm.err &
	local pid=$!
	"$WORKS" $pid 800
	"$PERF" record -N -e cpu-clock:u --jit --native-only -g -p $pid -- "$WORKS" $pid 400 2>err
	"$PERF" record -N -e cpu-clock:u --jit --native-only -g -p $pid -o again.data -- "$WORKS" $pid 200 2>>err
	kill $pid
	wait $pid || true
	rm "/tmp/jit-$pid.dump" || fail "no dump: $(cat err)"
	lacks err 'warning'
	empty "$(cat jvm.out)" "the JVM's output"
	flat
	named 'Hot\.' 20
	flat -i again.data
	named 'Hot\.' 20
}

test_agent_is_attached_to_java() { attach_to java; }
test_agent_is_attached_to_newest_java() { attach_to java-newest; }

test_other_running_process_is_told_how_to_restart() {
	need_runtime deno
	"${hot[@]}" 30 >/dev/null &
	"$WORKS" $! 200
	record --jit -p $! -- sleep 0.1
	has err "process $! is Deno.*restarted.*DENO_V8_FLAGS="
}

test_upstream_reads_the_agents_dump() {
	need_runtime java
	need_upstream
	record -- "${hot[0]}" -XX:TieredStopAtLevel=1 -agentpath:"$(agent)" "${hot[@]:1}" 0.4
	"$UPSTREAM" inject -j -i perf.data -o injected.data 2>said
	"$UPSTREAM" report --stdio -s sym -i injected.data >flat 2>/dev/null
	local pid
	pid=$("$PERF" script -F pid | first | tr -d ' ')
	rm -f "/tmp/jit-$pid.dump" "/tmp/jitted-$pid-"*.so
	empty "$(cat said)"
	# The first tier leaves division, which is most of the work, to the runtime.
	named 'Hot\.' 2
}

agent() {
	"$PERF" record -e cpu-clock:u -o /dev/null --jit --no-jit-guard -q -- printenv JAVA_TOOL_OPTIONS | sed 's/.*-agentpath://'
}

run_test "$@"
