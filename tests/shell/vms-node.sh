#!/bin/bash
# The frames of Node.js, read from outside
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2119 # for the shells that are started here, and for stacks
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"
# shellcheck source=lib/vms.sh
. "$TESTS/shell/lib/vms.sh"

TSC=$TOOLS/npm/node_modules/typescript/lib/tsc.js
HOT_LINE=$(grep -n 'HOT$' "$VMS/inlined.ts" | cut -d : -f 1)
MAIN_THREAD='(node|node-MainThread|MainThread)'

need_node() {
	[ "$(uname -m)" = x86_64 ] || skip "Node.js is read only on x86-64"
	need_vm "$1"
	[ "$("$vm" -p 'parseInt(process.versions.node)')" -ge 20 ] || skip "$1 is older than version 20"
}

need_tsc() {
	[ -e "$TSC" ] || skip "tsc is not installed; scripts/setup.d/page installs it"
}

# translate [OPTION...]: makes built/inlined.js
translate() {
	need_tsc
	cp "$VMS/inlined.ts" .
	"$vm" "$TSC" --noCheck --lib es5 --target es2020 --outDir built "$@" inlined.ts
}

inlined_functions() {
	need_node "$1"
	translate
	start 300 "$vm" built/inlined.js 1000
	attach 500 -g
	lacks err 'warning|note'
	stacks
	mostly_whole "$MAIN_THREAD" 'node::Start'
	at_least "$(total ';JS:.?hashChar [^;]*;JS:.?hash [^;]*;JS:.?handler ')" 65 "the share of hashChar"
	has stacks ';JS:hashChar [^;]*inlined.js:[0-9:]+ \(inlined\);'
}

test_inlined_functions() { inlined_functions node; }
test_inlined_functions_in_node_22() { inlined_functions node-22; }
test_inlined_functions_in_node_24() { inlined_functions node-24; }
test_inlined_functions_in_newest_node() { inlined_functions node-newest; }

# one_tier RUNTIME TIER OPTION...
one_tier() {
	need_node "$1"
	start 200 "$vm" "${@:3}" "$HOT/hot.js" 1000
	attach 300 -g
	kill "$pid"
	stacks
	mostly_whole "$MAIN_THREAD" 'node::Start'
	at_least "$(total ';JS:.?inner [^;]*;JS:.?middle [^;]*;JS:.?outer ')" 90 "the share of inner"
	flat --lang-only -s sym,tier,srcline
	named "\] (inner|middle|outer) /.*hot.js:[0-9:]+ +$2 +hot.js:$(grep -n 'HOT$' "$HOT/hot.js" | cut -d : -f 1) *$" 80
}

test_interpreter() { one_tier node interpreted --no-opt --no-sparkplug; }
test_newest_interpreter() { one_tier node-newest interpreted --no-opt --no-maglev --no-sparkplug; }
test_baseline() { one_tier node baseline --no-opt --always-sparkplug; }
test_newest_baseline() { one_tier node-newest baseline --no-opt --no-maglev --always-sparkplug; }
test_newest_maglev() { one_tier node-newest maglev --no-turbofan; }

# Its Maglev has no table of positions.
test_calls_from_inlined_functions_in_node_24() {
	need_node node-24
	start 300 "$vm" --no-turbofan --max-maglev-inlined-bytecode-size=30 "$HOT/hot.js" 1000
	attach 300 -g
	stacks
	at_least "$(total ';JS:\+inner [^;]*;JS:.?middle [^;]*;JS:.?outer ')" 90 "the share of inner"
}

every_kind_of_code() {
	need_node "$1"
	start 500 "$vm" "$VMS/kinds.js" 1000
	attach 600 -g
	stacks
	at_least "$(total ';JS:.?inWorker .*;node::worker::Worker::Run')" 15 "the share of the worker"
	has stacks ';RegExp;.*JS:.?matches [^;]*;JS:.?main '
	has stacks ';JS:.?resumes [^;]*;.*Builtins_RunMicrotasks;'
	has stacks ';JS:.?callsWasm [^;]*;JS:.?main '
}

test_workers_and_other_code() { every_kind_of_code node; }
test_workers_and_other_code_in_newest_node() { every_kind_of_code node-newest; }

test_advice_for_webassembly_works() {
	need_node node
	record --jit -g -- "$vm" "${IN_STEP[@]}" "$VMS/kinds.js" 0.6
	flat
	has flat 'WebAssembly .* with NODE_OPTIONS=--perf-basic-prof'
	# Starting Node.js and its worker with that switch takes half of a shorter run.
	NODE_OPTIONS=--perf-basic-prof record --jit -g -- "$vm" "${IN_STEP[@]}" "$VMS/kinds.js" 1.5
	rm -f "/tmp/perf-$("$PERF" script -F pid -G | first | tr -d ' ').map"
	flat
	named 'wasm-function' 2
	named 'RegExp.*a\+b\+' 2
	named 'kinds.js' 10
}

test_started_node_gets_no_switch() {
	need_node node
	record --jit -g -- "$vm" -e 'require("child_process").execSync("cat /proc/$PPID/maps >maps")'
	lacks maps 'jit-[0-9]+\.dump'
	record --jit --native-only -g -- "$vm" -e 'require("child_process").execSync("cat /proc/$PPID/maps >maps")'
	has maps 'jit-[0-9]+\.dump'
}

compiler() {
	need_node "$1"
	need_tsc
	record --jit -g -- "$vm" "${IN_STEP[@]}" "$TSC" --noEmit --target es2020 --lib es2020 "$VMS/inlined.ts"
	stacks
	matching '_tsc\.js' stacks >own
	mv own stacks
	# All its code is new, so on a busy machine more of that has moved by the time it is read.
	mostly_whole "$MAIN_THREAD" 'node::Start' 85
	at_least "$(total ';JS:.?createProgram ')" 5 "the share of createProgram"
}

test_tsc() { compiler node; }
test_tsc_in_newest_node() { compiler node-newest; }

moved_code() {
	need_node "$1"
	no_false_names "$vm" "${IN_STEP[@]}" --expose-gc --stress-compaction "$VMS/generations.js" 2.5
}

test_moved_code_lends_no_name() { moved_code node; }
test_moved_code_lends_no_name_in_node_24() { moved_code node-24; }
test_moved_code_lends_no_name_in_newest_node() { moved_code node-newest; }

source_map() {
	need_node node
	translate "$1"
	record --jit -g -- "$vm" "${IN_STEP[@]}" built/inlined.js 0.5
	rm -r built
	flat -s sym,srcline
	named "\] (handler|hash|hashChar) $PWD/inlined.ts:[0-9:]+ +inlined.ts:$HOT_LINE *$" 40
	"$PERF" annotate --stdio --percent-limit 20 >listing
	has listing 'function handler\(rows: Row\[\]\): number'
	"$PERF" flamegraph -q -i perf.data
	has flamegraph.html 'hashChar [^"]*inlined.ts:'
	has flamegraph.html 'total \+= hash\(row.name\)'
	flat -s sym,srcline --no-source-maps
	lacks flat 'inlined.ts'
	named "\] (handler|hash|hashChar) $PWD/built/inlined.js:[0-9:]+ +inlined.js:[1-9]" 40
}

test_adjacent_source_map() { source_map --sourceMap; }
test_inline_source_map() { source_map --inlineSourceMap; }

test_source_map_that_is_not_wanted_or_is_damaged() {
	need_node node
	translate --sourceMap
	record --jit -g --no-source-maps -- "$vm" "${IN_STEP[@]}" built/inlined.js 0.3
	flat
	named 'inlined.js' 30
	echo '{' >built/inlined.js.map
	record --jit -g -- "$vm" "${IN_STEP[@]}" built/inlined.js 0.3
	equal "$(count 'warning: .*inlined.js.map: it is not valid JSON' err)" 1 "the number of warnings in $(cat err)"
	flat
	named 'inlined.js' 30
}

test_source_map_of_a_later_build_is_not_used() {
	need_node node
	translate --sourceMap
	start 200 "$vm" built/inlined.js 1000
	sed -i '1i function neverCalled() {}' inlined.ts
	"$vm" "$TSC" --noCheck --lib es5 --target es2020 --outDir built --sourceMap inlined.ts
	attach 200 -g
	has err "warning: $PWD/built/inlined.js is not what process $pid runs"
	flat
	named '\] handler .*inlined.js' 50
}

test_names_of_modules_and_of_evaluated_code() {
	need_node node
	mkdir 'my é'
	cp "$HOT/hot.js" 'my é/hot.mjs'
	record --jit -g -- "$vm" "${IN_STEP[@]}" 'my é/hot.mjs' 0.3
	"$PERF" annotate --stdio --percent-limit 20 >listing
	has listing 'hot.mjs:[0-9]+ +function '
	record --jit -g -- "$vm" "${IN_STEP[@]}" -e 'process.argv[2] = 0.3; eval(fs.readFileSync(process.argv[1]) + "//# sourceURL=own.js")' "$HOT/hot.js"
	flat
	named '\] (inner|middle|outer) own.js:' 40
}

test_without_timestamps() {
	need_node node
	record --jit -g --no-timestamp -- "$vm" "${IN_STEP[@]}" "$HOT/hot.js" 0.3
	flat
	named 'hot.js' 40
}

test_option_that_keeps_it_from_being_read_is_blamed() {
	need_node node
	start 200 "$vm" "$HOT/hot.js" 1000
	attach 50 --call-graph fp
	has err 'the options of this recording keep it from being read'
}

test_without_call_graphs() {
	need_node node
	start 200 "$vm" --no-opt --no-sparkplug "$HOT/hot.js" 1000
	attach 300
	lacks err warning
	flat --lang-only
	named '\] inner /.*hot.js' 80
}

test_unknown_version_is_said_once() {
	[ "$(uname -m)" = x86_64 ] || skip "Node.js is read only on x86-64"
	unknown_version_is_said_once node v8dbg_SmiTag 'it does not export'
	has err 'it has to be restarted: .*NODE_OPTIONS='
}

run_test "$@"
