#!/bin/bash
# What real runtimes get wrong or leave out
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"
# shellcheck source=lib/stacks.sh
. "$TESTS/shell/lib/stacks.sh"

# Removes what the recorded processes left in /tmp, which no report may then need.
clean_tmp() {
	local pid
	for pid in $("$PERF" script -F pid -G 2>/dev/null | sort -u); do
		rm -f "/tmp/jit-$pid.dump" "/tmp/perf-$pid.map" "/tmp/perfinfo-$pid.map"
	done
}

record_and_clean() {
	record "$@"
	clean_tmp
}

# The kernel sends SIGKILL at the limit on CPU time.
KILLED=(sh -c 'ulimit -t 2; "$@" || true' -)

test_killed_python_keeps_its_names() {
	need_runtime python
	record --jit --native-only -g -- "${KILLED[@]}" "${hot[@]}" 9.0
	flat --lang-only
	named '\] inner ' 50
}

test_killed_python_with_a_dump_is_told_of() {
	need_runtime python-3.13
	PYTHON_PERF_JIT_SUPPORT=1 record_and_clean -g -- "${KILLED[@]}" "${hot[@]}" 9.0
	flat
	has flat 'jit-[0-9]+.dump: (cut off|it is empty)'
}

test_killed_jvm_keeps_its_names() {
	need_runtime java
	record --jit -- "${KILLED[@]}" "${hot[@]}" 9.0
	flat
	named '\] Hot\.' 20
	lacks flat 'cut off'
}

test_forked_python_has_its_parents_names() {
	need_runtime python-3.13
	PYTHONPATH=$HOT PYTHONDONTWRITEBYTECODE=1 record --jit --native-only -g -- "${hot[0]}" -c '
import hot, os
hot.outer(0.05)
if os.fork():
    os.wait()
hot.outer(0.6)'
	flat --lang-only -s pid,sym
	equal "$(grep -Ec '^ +[2-6][0-9]\.[0-9]+% .* inner ' flat)" 2 "the number of processes with a hot inner in: $(head -n 20 flat)"
}

test_dotnet_dump_broken_by_a_block_of_stubs() {
	need_runtime dotnet
	DOTNET_PerfMapEnabled=1 record_and_clean -- "${hot[@]}" 0.5
	flat
	named 'Hot.Inner' 40
	has flat 'cut off in the record at offset 0x.*DOTNET_PerfMapStubGranularity=2'
}

test_map_names_code_in_a_memfd() {
	need_runtime dotnet
	DOTNET_PerfMapEnabled=3 record_and_clean -- "${hot[@]}" 0.5
	flat
	named 'Hot.Inner' 40
}

test_forked_php_workers_share_their_code() {
	need_runtime php
	record --jit -- "${hot[@]}" 0.25 2
	flat -s pid,sym
	equal "$(grep -Ec '^ +[1-4][0-9]\.[0-9]+% .* inner *$' flat)" 3 "the number of processes with a hot inner in: $(head -n 20 flat)"
}

test_reused_addresses() {
	need_runtime node
	cat >reuse.js <<-'END'
		// The recorder reads promptly only once it has seen a process replace its code.
		for (let i = -5; i < 20; i++) {
			(function () {
				const f = new Function(`return function ${i < 0 ? "early" : "work" + i}() { let s = 0; for (let j = 0; j < 2e5; j++) s = (s * 31 + j) % 1000003; return s; }`)();
				for (let j = 0; j < 25; j++) f();
			})();
			for (let j = 0; j < 3; j++) gc();
		}
	END
	record --jit -- node "${IN_STEP[@]}" --expose-gc --no-turbo-inlining --no-compilation-cache reuse.js
	flat
	equal "$(awk '/\] work[0-9]+ / && $1 + 0 > 0.5 && $1 + 0 < 12' flat | wc -l)" 20 "the number of functions with their share"
	lacks flat doubtful
	record_and_clean -- node --perf-basic-prof --expose-gc --no-turbo-inlining --no-compilation-cache reuse.js
	flat
	has flat 'of samples\) doubtful: a perf map'
}

test_map_of_an_earlier_process_is_distrusted() {
	need_runtime luajit
	# shellcheck disable=SC2016
	record -- sh -c 'echo "0 7fffffffffff stale" >/tmp/perf-$$.map; touch -d "1 year ago" /tmp/perf-$$.map; exec "$@"' - "${hot[@]}" 0.2
	flat
	clean_tmp
	lacks flat '\] stale'
	has flat 'older than process'
}

test_overlapping_lines_of_yjit() {
	need_runtime ruby
	record_and_clean -g -- "${hot[0]}" --yjit-perf "$HOT/hot.rb" 1.5
	flat
	named '\] inner /.*hot.rb' 15
	lacks flat 'doubtful|start it with'
}

test_newline_in_a_name() {
	need_runtime node-newest
	local switch program='const r = RegExp("a+\nb"), s = "a".repeat(3000); for (const end = process.cpuUsage().user + 1e6; process.cpuUsage().user < end;) r.test(s)'
	for switch in --perf-prof --perf-basic-prof; do
		record_and_clean -- "${hot[0]}" $switch -e "$program"
		flat
		named 'RegExp.*a\+\\nb' 40
	done
}

test_dwarf_mode_follows_frame_pointers_through_code_without_cfi() {
	need_runtime java
	record --jit --call-graph dwarf -- "${hot[@]}" 1.0
	flat --children
	named ' JavaMain' 50
}

# The number of samples whose chain has a word among the kernel's markers that is none of them.
samples_with_junk() {
	"$PERF" report -D | awk '
		/PERF_RECORD_SAMPLE/ { seen = 0 }
		/^\.\.\.\.\. +[0-9]+: fffffffffffff/ && $3 !~ /^fffffffffffff(f80|e00|d80)$/ && !seen++ { n++ }
		END { print n + 0 }'
}

test_frames_before_junk_in_a_chain_are_kept() {
	local hot_samples
	need gcc
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the program is for x86"
	gcc -O0 -fno-omit-frame-pointer "$WORKLOADS/junk-chain.c" -o junk-chain
	record -g -- ./junk-chain
	stacks "$PERF" --no-inline >ours
	hot_samples=$(count '^inner;' ours)
	at_least "$(samples_with_junk)" $((hot_samples * 9 / 10)) "the number of chains with junk"
	at_least "$(share ours . '^inner;')" 80 "the share of the hot function"
	at_least "$(share ours '^inner;' '^inner;middle;$')" 99 "the share of stacks that end at the junk"
}

# Its compiled code uses the frame pointer for something else.
test_frames_before_phps_junk_are_kept() {
	need_runtime php-newest
	record --jit --native-only -g -- "${hot[@]}" 1.0
	stacks "$PERF" >ours
	at_least "$(samples_with_junk)" $(($(wc -l <ours) / 3)) "the number of chains with junk"
	at_least "$(share ours . '^TRACE-[^;]*inner')" 33 "the share of the hot trace"
}

test_report_names_the_runtime_and_its_switch() {
	need_runtime node
	record -- "${hot[@]}" 0.2
	flat
	has flat "the runtime is Node.js: run 'perf record --jit -g -- COMMAND'"
}

test_report_says_when_no_switch_exists() {
	need_runtime luajit
	record -- "${hot[@]}" 0.2
	flat
	has flat 'the runtime is LuaJIT: no switch exists'
}

test_many_functions_leave_no_files() {
	need_runtime node
	in_step "$PERF" record -q -e cpu-clock:u --jit -g -- node "${IN_STEP[@]}" "$WORKLOADS/churn.js" 300 >/dev/null
	flat
	at_least "$(grep -Ec '\] work[0-9]+ ' flat)" 30 "the number of functions with samples"
	equal "$(find . -name 'jit*' | wc -l)" 0 "the number of the runtime's files"
}

test_map_as_people_write_it() {
	need_runtime luajit
	local style
	record -- "${hot[@]}" 0.1
	local pid map
	pid=$("$PERF" script -F pid | first | tr -d ' ')
	map=root/tmp/perf-$pid.map
	mkdir -p root/tmp
	for style in '0 7fffffffffff h\303\266t one\n' '0x0 0X7FFFFFFFFFFF h\303\266t one\r\n' \
		'\357\273\277\n\n  0\t7fffffffffff   h\303\266t one \n\n' '0 7fffffffffff old\n0 7fffffffffff h\303\266t one\n7f3' \
		'# start size name\r0 7fffffffffff h\303\266t one\r'; do
		# shellcheck disable=SC2059
		printf "$style" >"$map"
		flat --symfs root
		named $'\\] h\303\266t one *$' 70
		lacks flat 'skipped'
	done
}

run_test "$@"
