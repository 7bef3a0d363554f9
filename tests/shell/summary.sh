#!/bin/bash
# The summary, and reports that fit
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

record_long_names() {
	need g++
	need_events
	g++ -O1 -g "$WORKLOADS/long-names.cpp" -o long-names
	"$PERF" record -q -e cpu-clock:u "$@" -- ./long-names
}

# on_terminal COLUMNS ARGUMENT...: what perf prints there
on_terminal() {
	need script
	NO_COLOR=1 script -qec "stty cols $1; $PERF --no-pager ${*:2}" /dev/null </dev/null | tr -d '\r'
}

# fits FILE COLUMNS
fits() {
	empty "$(awk -v most="$2" 'length > most' "$1")" "what is wider than $2 in $1"
}

# member EXPRESSION: of the summary in the file "json", which is s
member() {
	python3 -c "import json; s = json.load(open('json')); print($1)"
}

test_a_pipe_gets_whole_names_and_little_padding() {
	record_long_names --unwind-now
	"$PERF" report -g none -s sym,dso >text
	at_least "$(awk '/Worker</ { print length }' text)" 2000 "the length of the long name's line"
	lacks text 'Worker.*\.\.\.'
	matching -v 'Worker<' text >rest
	fits rest 130
	"$PERF" diff -s sym,dso perf.data perf.data | matching -v 'Worker<' >rest
	fits rest 130
	"$PERF" report -q -g none -s sym -w 0,0,10 >text
	has text '% +\[\.\] Worker$'
}

test_a_terminal_gets_names_that_fit() {
	local command
	record_long_names --unwind-now
	for command in 'report -q --stdio' 'report -q -H -g none' 'report -q -g flat' 'diff -q --children perf.data perf.data' \
		'report -q --stdio -g none -s sym,srcline,dso' 'report --summary'; do
		on_terminal 90 "$command" >text
		fits text 90
		has text 'Worker<.*\.\.\..*>::run'
	done
	on_terminal 90 report -q -g folded --no-children >text
	at_least "$(awk '/;Worker</ { print length }' text | first)" 2000 "the length of a folded chain"
	for command in --stdio --stdio2; do
		on_terminal 120 annotate $command --no-source >text
		matching 'Worker<' text >names
		fits names 120
		has names 'Worker<.*\.\.\..*>::run'
	done

	./long-names forever &
	"$WORKS" $! 50
	on_terminal 70 stacks $! | expand >text
	"$PERF" stacks $! >piped
	kill $!
	fits text 70
	has text 'Worker<.*\.\.\..*>::run at long-names.cpp:[0-9]+ in long-names$'
	at_least "$(awk '/Worker</ { print length }' piped)" 2000 "the length of a frame in a pipe"
}

test_self_time_of_inlined_functions() {
	local inner outer whole
	record_long_names
	samples() { "$PERF" report -q -F sample,sym "${@:2}" | awk -v name="$1" '$0 ~ name { print $1 }'; }
	whole=$(samples Worker)
	outer=$(samples Worker --inline-self)
	inner=$(samples 'count \\(inlined' --inline-self)
	equal $((inner + outer)) "$whole"
	at_least "$inner" "$outer"
	empty "$(samples count)"
	"$PERF" report --summary --no-inline-self >text
	lacks text 'inlined'
	equal "$(samples Worker --inl)" "$whole" "with an abbreviation of --inline, the count"
}

test_a_caller_in_an_inlined_header_is_the_programs() {
	need gcc
	need_events
	cat >program.c <<-'EOF'
		void spin(void);
		#line 1 "/usr/include/made-up.h"
		static inline __attribute__((always_inline)) void wrap(void) { spin(); }
		#line 4 "program.c"
		int main(void) { wrap(); return 0; }
	EOF
	gcc -O1 -g -Dmain=unused -c "$WORKLOADS/descend.c"
	gcc -O1 -g program.c descend.o -o program
	"$PERF" record -q -e cpu-clock:u --unwind-now ./program
	"$PERF" report --summary >text
	has text '100% under main at program.c:4'
	"$PERF" report --summary --no-inline >text
	has text '100% from main at made-up.h:1'
}

test_the_summary_agrees_with_the_report() {
	need python3
	record_long_names -e page-faults:u --unwind-now
	"$PERF" report --summary >text
	has text 'innermost inlined function'
	has text '%  count \(inlined\)'
	has text '% at long-names.cpp:2[01]$'
	has text '100% from Worker<.*>::run at long-names.cpp:27'
	has text 'cut stacks [0-9]\.[0-9]%'
	"$PERF" report --summary --json >json
	"$PERF" report -q -g none --inline-self -s sym >table
	equal "$(member '"%.2f%% %.2f%%" % (s["functions"][1]["total_percent"], s["functions"][1]["self_percent"])')" \
		"$(awk '/Worker</ { print $1, $2; exit }' table)"
	at_least "$(member 'len(s["functions"][1]["name"])')" 2000

	"$PERF" report "$(matching -o -- '--summary=[a-z:-]+' text)" >other
	has other '^perf.data: [0-9]+ events of page-faults'
	refuses "no samples of 'cycles'" "$PERF" report --summary=cycles
	refuses 'write --summary=page-faults' "$PERF" report --summary page-faults
	refuses '--summary and --sort do not go together' "$PERF" report --summary -s dso
	refuses 'no samples' "$PERF" report --summary -c nobody
	printf '[report]\nsort_order = dso\n' >.perfconfig
	"$PERF" report --summary >configured
	same_files text configured
}

test_waits() {
	local python
	need python3
	need_events
	# On a busy machine a wrapper such as pyenv's would take more time than the program.
	python=$(python3 -c 'import sys; print(sys.executable)')
	"$PERF" record -q --wall -- "$python" -c '
import threading, time
threading.Thread(target=threading.Event().wait, daemon=True).start()
while time.process_time() < 0.2: sum(range(50000))
time.sleep(0.1)'
	"$PERF" report --summary >text
	has text '^  state .*sleeping [0-9.]+%'
	has text '^  language  Python'
	has text 'down in \[sleeping'
	"$PERF" record -q -e cpu-clock -o cpu.data "$python" -c pass
	"$PERF" diff cpu.data perf.data >text
	has text '^# Total: .* s of cpu-clock.* in cpu.data, then .* s of wall-clock.* in perf.data$'
	"$PERF" report --json >json
	equal "$(member '"%.2f" % [p["percent"] for p in s["states"] if p["name"] == "sleeping"][0]')" \
		"$("$PERF" report -g none | sed -n 's/^# Thread time.* \([0-9.]*\)% sleeping.*/\1/p')"
}

test_other_recordings_fit_on_a_screen() {
	local file nr=0
	need_corpus
	need python3
	while read -r file; do
		if ! "$PERF" report -f -v --json -i "$file" >"$nr.json" 2>said; then
			has said 'it has no samples'
			continue
		fi
		on_terminal 50 report -f -v --summary -i "$file" '2>said' >text
		at_least 60 "$(wc -l <text)" "the limit, for the lines of $file,"
		nr=$((nr + 1))
	done < <(find "$CORPUS"/{classic,newer} -name '*.data*' -size -2000k | sort)
	at_least $nr 25 "the number of summaries"
	python3 -c "import json; [json.load(open(f'{n}.json')) for n in range($nr)]"
}

run_test "$@"
