#!/bin/bash
# Node.js from record to report and inject
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

NODE=(node --perf-prof --interpreted-frames-native-stack --no-turbo-inlining)

# share FILE REGEX: the sum of the first column of the report's matching entries
share() {
	awk -v pattern="$2" '$0 ~ pattern { sum += $1 } END { print sum + 0 }' "$1"
}

# scaled MILLISECONDS: more where Node.js takes over 100 to start, so that the hot part outweighs that.
scaled() {
	node -p "const { user, system } = process.cpuUsage();
		$1 * Math.min(Math.ceil((user + system) / 1e5), 20)"
}

# timeout: 1500
test_names_and_lines_with_no_inject() {
	need node
	need_events
	"$PERF" record -q -e cpu-clock -g -- "${NODE[@]}" "$WORKLOADS/hot.js" "$(scaled 600)"
	"$PERF" report -i perf.data --no-children -g none -s sym,srcline -S inner --percentage relative >lines 2>said
	at_least "$(share lines 'hot.js:5 *$')" 90 "the hot line's share"
	"$PERF" report -i perf.data --no-children -g folded,caller -s sym >stacks
	has stacks ';outer [^;]*;middle [^;]*;inner '
	empty "$(cat said)"
	empty "$(find . -name 'jitted-*')"
}

test_one_row_across_processes() {
	need node
	need_events
	"$PERF" record -q -e cpu-clock -g -- sh -c '"$@" & "$@"; wait' sh "${NODE[@]}" "$WORKLOADS/hot.js" "$(scaled 300)"
	"$PERF" report -q -i perf.data --no-children -g folded,10,caller -s sym >merged
	equal "$(grep -c '] inner ' merged)" 1
	equal "$(grep -c ';outer [^;]*;middle [^;]*;inner ' merged)" 1
	equal "$("$PERF" report -q -i perf.data -g none | grep -c '] inner ')" 2
}

test_a_dump_that_grew_after_the_recording() {
	local node window
	need node
	need_events
	window=$(scaled 700)
	"${NODE[@]}" -e 'fs.writeFileSync("started", ""); require(process.argv[1])' "$WORKLOADS/hot.js" "$(scaled 1500)" &
	node=$!
	eventually test -e started
	"$PERF" record -q -e cpu-clock:u -F 1000 -p $node -- "$WORKS" $node "$window"
	wait $node
	"$PERF" report -i perf.data -s sym >named 2>said
	at_least "$(share named '] inner ')" 50 "the hot function's share"
	empty "$(cat said)"
}

symbols() {
	"$1" script -i "$2" --no-inline -F tid,time,ip,sym --ns 2>said | sed -E 's/^\t *[0-9a-f]+//'
	empty "$(cat said)" "what $1 said"
}

# Upstream's mappings reach past their code, which changes the name of a stray pointer now and then.
same_symbols() {
	equal "$(wc -l <"$1")" "$(wc -l <"$2")" "the number of frames"
	at_least "$(wc -l <"$1")" 100 "the number of frames"
	diff "$1" "$2" >differences || [ $? = 1 ]
	at_least 2 "$(count '^<' differences)" "the differences allowed"
}

test_inject_gives_upstream_the_same_names() {
	need node eu-elflint addr2line
	need_upstream
	need_events
	# The work is fixed, and a slow machine that samples as often spends its time on that.
	"$PERF" record -q -e cpu-clock -F $((4000 / $(scaled 1))) -g -- "${NODE[@]}" "$WORKLOADS/churn.js" 150 >/dev/null
	cp perf.data before.data
	"$PERF" inject -j -i perf.data -o ours.data
	same_files perf.data before.data
	equal "$(find . -name 'jitted-*' | wc -l)" 1 "the number of files"
	eu-elflint -q jitted-*.so
	symbols "$UPSTREAM" ours.data >ours
	has ours '(JS|LazyCompile|Function):.work[0-9]'
	"$UPSTREAM" inject -j -i perf.data -o theirs.data
	symbols "$UPSTREAM" theirs.data >theirs
	same_symbols ours theirs

	find . -maxdepth 1 -name 'jitted-*' | grep -Ev -- '-[0-9a-f]{12}.so' | sort >their.files
	rm jitted-*
	"$PERF" inject --jit-all -i perf.data -o all.data
	find . -maxdepth 1 -name 'jitted-*' | sort >our.files
	same_files our.files their.files
	symbols "$UPSTREAM" all.data >all
	same_symbols all theirs
}

test_killed_runtime() {
	need node
	need_events
	exits 137 "$PERF" record -q -e cpu-clock -- "${NODE[@]}" --perf-basic-prof \
		-e 'require(process.argv[1]); process.kill(process.pid, "SIGKILL")' "$WORKLOADS/hot.js" "$(scaled 2000)"
	local dump=(jit-*.dump)
	"$PERF" report -i perf.data -s sym >direct 2>said
	# Once in a few hundred runs the tear falls between two records, and cannot be seen.
	[ ! -s said ] || has said "${dump[0]}: cut off"
	at_least 1 "$(wc -l <said)" "the warnings allowed"
	"$PERF" inject -j -i perf.data -o jit.data 2>said
	"$PERF" report -i jit.data -s sym >injected
	dump=("${dump[0]#jit-}")
	rm -f "/tmp/perf-${dump[0]%.dump}.map"
	at_least "$(share direct '] inner ')" 50 "inner's share"
	equal "$(share injected '] inner ')" "$(share direct '] inner ')" "its share after inject"
}

test_recording_on_another_clock() {
	need node
	need_upstream
	need_events
	"$UPSTREAM" record -q -e cpu-clock -- "${NODE[@]}" "$WORKLOADS/hot.js" "$(scaled 2000)"
	"$PERF" report -i perf.data -s sym >entries 2>said
	at_least "$(share entries '] inner ')" 50 "inner's share"
	has said '-k mono'
	equal "$(wc -l <said)" 1
}

run_test "$@"
