#!/bin/bash
# Flame graphs, diff and exports
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/in-step.sh
. "$TESTS/shell/lib/in-step.sh"
# shellcheck source=lib/page.sh
. "$TESTS/shell/lib/page.sh"

record_names() {
	need node
	need_events
	# By its jitdump, since a recorder that is held up leaves a running Node.js unread.
	"$PERF" flamegraph -q --call-graph fp --title '<i>title' -- node --no-turbo-inlining "$WORKLOADS/names.js" 700
	total=$("$PERF" script -G -F tid -i perf.data | wc -l)
	at_least "$total" 100 "the number of samples"
}

test_flamegraph_passes_the_commands_status_on() {
	need_events
	exits 7 "$PERF" flamegraph -q -o still.svg -- sh -c 'seq 3000000 >/dev/null; exit 7'
	has still.svg '>seq'
}

test_the_page_in_a_browser() {
	need_browser
	record_names
	share=$("$PERF" report -q -g none -s sym -i perf.data | awk '/] a<b>&" / { print $1 }')
	write_expected perf.data language '' --lang-only
	write_expected perf.data all ''
	page views.flamegraph flamegraph.html "$total" "$share"
	"$PERF" flamegraph -q -i perf.data -o still.svg
	"$PERF" flamegraph -q --inverted -i perf.data -o inverted.svg
	page exports.svg still.svg inverted.svg
}

test_folded_stacks_in_speedscope() {
	need_browser
	record_names
	"$PERF" data convert -i perf.data --to-folded stacks.txt
	page exports.speedscope stacks.txt "$total"
}

# Debian's Go comes with this tool. Newer ones would first build it in the test's home, for a minute.
pprof() {
	/usr/bin/go tool pprof "$@"
}

test_pprof_in_its_own_tool() {
	need /usr/bin/go
	record_names
	"$PERF" data convert -i perf.data --to-pprof profile.pb.gz
	pprof -sample_index=samples -top -nodefraction=0 profile.pb.gz >top 2>&1
	has top "100% of $total total"
	equal "$(awk '/ a<b>&" / { print $1 }' top)" \
		"$("$PERF" report -q -g none --no-children -F sample,sym -i perf.data | awk '/] a<b>&" / { print $1 }')"
	pprof -tags profile.pb.gz >labels 2>&1
	has labels 'thread: '
	has labels ': cpu-clock|: cycles'

	need gcc
	gcc -O1 -g "$WORKLOADS/inlined.c" -o inlined
	"$PERF" record -q -e cpu-clock -g -- ./inlined
	"$PERF" data convert -i perf.data --to-pprof profile.pb.gz
	pprof -lines -top profile.pb.gz >top 2>&1
	has top 'count .*/inlined.c:[78] \(inline\)'
	has top '^File: inlined'

	"$PERF" record -q -e cpu-clock,page-faults/period=1/ -- ./inlined
	"$PERF" data convert -i perf.data --to-pprof profile.pb.gz
	pprof -top profile.pb.gz >top 2>&1
	has top '^Type: cpu'
	"$PERF" data convert -i perf.data --time 1,2 --to-pprof empty.pb.gz
	pprof -top profile.pb.gz empty.pb.gz >top 2>&1
	has top '^Type: cpu'
	pprof -sample_index=2 -top profile.pb.gz >top 2>&1
	has top "of $("$PERF" script -F event -i perf.data | grep -c page-faults) total"
}

test_firefox_and_json() {
	need_upstream
	record_names
	"$PERF" data convert -i perf.data --to-firefox firefox.json
	"$PERF" inject -j -i perf.data -o jit.data
	"$PERF" data convert -i jit.data --to-json ours.json
	"$UPSTREAM" data convert -i jit.data --to-json theirs.json 2>/dev/null
	"$PERF" data convert -i perf.data --to-folded stacks.txt
	node - "$total" <<-'END'
		const assert = require("assert"), fs = require("fs");
		const [firefox, ours, theirs] = ["firefox", "ours", "theirs"].map((name) => JSON.parse(fs.readFileSync(`${name}.json`)));
		const leaves = [];
		for (const thread of firefox.threads) {
		  for (const table of Object.values(thread).filter((value) => value?.length >= 0 && value.constructor === Object))
		    for (const column of Object.values(table).filter(Array.isArray)) assert.equal(column.length, table.length);
		  thread.stackTable.prefix.forEach((prefix, i) => assert(prefix === null || prefix < i));
		  for (const stack of thread.samples.stack)
		    leaves.push(thread.stringArray[thread.funcTable.name[thread.frameTable.func[thread.stackTable.frame[stack]]]]);
		}
		assert.equal(leaves.length, Number(process.argv[2]));
		const folded = [...fs.readFileSync("stacks.txt", "utf8").matchAll(/;a<b>&" [^;\n]* (\d+)$/gm)];
		assert.equal(leaves.filter((name) => name.startsWith("a<b>")).length, folded.reduce((n, line) => n + Number(line[1]), 0));
		assert.deepEqual(ours.headers, theirs.headers);
		const essence = ({ timestamp, tid, comm, callchain }) => [timestamp, tid, comm, callchain[0].ip, /JS:/.test(callchain[0].symbol) && callchain[0].symbol];
		assert.deepEqual(ours.samples.map(essence), theirs.samples.map(essence));
	END
}

test_samply_loads_the_firefox_profile() {
	local samply port=$((20000 + $$ % 10000))
	samply=$(command -v samply || echo "$TOOLS/samply/bin/samply")
	[ -x "$samply" ] || skip "samply is not installed"
	record_names
	"$PERF" data convert -i perf.data --to-firefox firefox.json
	"$samply" load --no-open --port "$port+" firefox.json >said 2>&1 &
	eventually has said 'Local server listening|127\.0\.0\.1'
}

test_the_same_for_any_number_of_threads() {
	need gcc
	need_events
	gcc -O0 -g "$WORKLOADS/calls.c" -o calls
	"$PERF" record -q -e cpu-clock -F 20000 -g -- sh -c './calls 10 & ./calls 10; wait'
	for n in 1 4; do
		for format in pprof folded firefox json; do
			LIVEPERF_THREADS=$n "$PERF" data convert -i perf.data --to-$format -
		done >out.$n
		LIVEPERF_THREADS=$n "$PERF" flamegraph -i perf.data -o - >>out.$n
	done
	same_files out.1 out.4
	refuses 'would replace the input' "$PERF" flamegraph -q -i perf.data -o perf.data
	refuses "no samples of 'other'" "$PERF" flamegraph -q -i perf.data -e other
}

test_a_scripts_function_is_one_with_its_inlined_copies() {
	need node
	need_events
	cat >work.js <<-'END'
		function step(sum) { for (let i = 0; i < 50; i++) sum = (sum * 31 + i) | 0; return sum; }
		function inlines(sum) { for (let i = 0; i < 9000; i++) sum = step(sum); return sum; }
		function calls(sum) { for (let i = 0; i < 9000; i++) sum = step(sum); return sum; }
		%NeverOptimizeFunction(calls);
		while (process.cpuUsage().user < 400000) inlines(calls(1));
	END
	in_step "$PERF" record -q -e cpu-clock:u --jit -g -- node "${IN_STEP[@]}" --allow-natives-syntax work.js
	"$PERF" report -q -g none --inline-self -s sym >table
	has table '\] step .*work.js:1:[0-9]+ \(inlined\)'
	has table '\] step .*work.js:1:[0-9]+ *$'
	"$PERF" flamegraph -q
	equal "$(matching -o '"step [^"]*work.js:1:[0-9]+","\[JIT\]"' flamegraph.html | wc -l)" 1 "the number of functions"
	has flamegraph.html '"hasInlined":true'
}

test_diff_across_runs() {
	need node
	need_events
	cat >work.js <<-'END'
		function steady(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
		function grows(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 33 + i) | 0; return s; }
		for (let i = 0; i < 500; i++) steady(300000), grows(Number(process.argv[2]));
	END
	for steps in 100000 600000; do
		# The second version is in another directory, and a line further down.
		mkdir $steps
		sed -i '1i // a comment' work.js
		cp work.js $steps
		in_step "$PERF" record -q -e cpu-clock --jit -g -- node "${IN_STEP[@]}" --no-turbo-inlining $steps/work.js $steps
	done
	"$PERF" diff >changes
	has changes '^ +[1-9][0-9.]*% +\+[1-9][0-9]\.[0-9]*%  \*  \[JIT\] +\[\.\] grows '
	has changes '^ +[1-9][0-9.]*% +-[0-9.]*%  \*  \[JIT\] +\[\.\] steady '
	"$PERF" diff --fail-above 90 >/dev/null
	"$PERF" diff --fail-above 0 perf.data perf.data >none
	has none ' grows '
	lacks none '%  \*'
	exits 2 "$PERF" diff --fail-above 10 >/dev/null 2>said
	has said 'grows .* grew by'
	need_browser
	"$PERF" flamegraph -q -i perf.data --diff perf.data.old
	page views.diff flamegraph.html grows
}

run_test "$@"
