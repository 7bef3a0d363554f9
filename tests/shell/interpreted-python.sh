#!/bin/bash
# The frames of CPython, read from outside
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"
# shellcheck source=lib/stacks.sh
. "$TESTS/shell/lib/stacks.sh"

PROGRAMS=$WORKLOADS/interpreted
CASES=$PROGRAMS/cases.py
export PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1

# need_python [NAME [MODULE]]: sets "python" to Debian's, or to one of scripts/runtimes.
need_python() {
	need_events
	python=/usr/bin/python3
	[ "${1:-debian}" = debian ] || python=$(runtime_program "$1")
	[ -x "$python" ] || skip "${1:-python3} is not installed; scripts/runtimes installs them all"
	"$python" -c "import ${2:-sys}" 2>/dev/null || skip "python3-$2 is not installed"
}

# line_of MARK [FILE]
line_of() {
	grep -n "# $1\$" "${2:-$CASES}" | cut -d : -f 1
}

# Writes "all", with every frame of each sample, and "own", with those of Python, by function alone.
python_stacks() {
	stacks "${1:-$PERF}" "${@:2}" --no-inline --max-stack 2000 | sed -E 's/(py::[^:;]*):[^;]*/\1/g' >all
	awk -F ';' '{
		line = ""
		for (i = 1; i < NF; i++)
			if (sub(/^py::(Cart\.)?/, "", $i) || $i == "[unread]")
				line = line $i ";"
		print line
	}' all >own
}

# mostly AMONG REGEX [FILE]: nearly all stacks that match the first match the second.
mostly() {
	at_least "$(share "${3:-own}" "$1" "$2")" 95 \
		"the share of '$2' in"$'\n'"$(matching -- "$1" "${3:-own}" | sort | uniq -c | sort -rn | first 5 | cut -c -400)"$'\n'
}

# lines_three_to_one FILE:LINE FILE:LINE, by the time in them and beneath them
lines_three_to_one() {
	local share
	"$PERF" report --stdio --children -g none -s srcline >flat 2>&1
	share=$(awk -v more="$1" -v less="$2" '$NF == more { a = $1 } $NF == less { b = $1 }
		END { print 100 * a / (a + b + 1e-9) }' flat)
	at_least "$share" 70 "the share of $1"
	at_least 80 "$share" "the limit of the share of $1"
}

every_kind_of_call() {
	need_python "$1"
	record --jit -g -- "$python" "$CASES" 0.15 shares prix_à_計算 generators coroutines threads through_c deep forks reuse execs
	equal "$(cat out)" "done" "the program's output"
	lacks err 'warning'
	python_stacks
	mostly '^spin;total;' '^spin;total;shares;<module>;$'
	mostly '^spin;__init__;' '^spin;__init__;shares;<module>;$'
	lines_three_to_one "cases.py:$(line_of HEAVY)" "cases.py:$(line_of LIGHT)"
	mostly '^spin;prix' '^spin;prix_à_計算;<module>;$'
	mostly '^spin;source;' '^spin;source;relay;generators;<module>;$'
	mostly '^spin;handler;' '^spin;handler;serve;.*_run_once;.*;coroutines;<module>;$'
	mostly '^spin;first_worker;' '^spin;first_worker;[^;]*run;.*_bootstrap;$'
	mostly '^adler32' 'py::second_worker;.*_bootstrap;' all
	mostly 'py::sort_key;' 'py::sort_key;([^p;][^;]*;)+py::through_c;.*py::<module>;.*Py_RunMain;' all
	mostly '^spin;in_child;' '^spin;in_child;forks;<module>;$'
	mostly '^spin;execs;' '^spin;execs;<module>;$'
	at_least "$(count '^spin;source;' own)" 450 "the number of samples in generators, before the exec and after"
	equal "$(matching '^spin;descend;' own | awk -F ';' '{ print NF - 1 }' | sort -n | tail -n 1)" 1004 "the depth"
	mostly '^spin;(even|odd);' '^spin;(even;calls_even|odd;calls_odd_)[0-6];'
	lacks own 'even;calls_odd|odd;calls_even'
	lacks all '_PyEval_EvalFrameDefault;py::[^;]*;_PyEval_EvalFrameDefault;'
}

test_debians() { every_kind_of_call debian; }
test_version_3_9() { every_kind_of_call python-3.9; }
test_version_3_10() { every_kind_of_call python-3.10; }
test_version_3_12() { every_kind_of_call python-3.12; }
test_version_3_13() { every_kind_of_call python-3.13; }
test_version_3_14_without_the_gil() { every_kind_of_call python-3.14t; }
test_newest() { every_kind_of_call python; }

test_freed_function_lends_no_name_that_is_not_ascii() {
	need_python python-3.9
	record --jit -g -- "$python" "$CASES" 0.1 reuse_wide
	python_stacks
	mostly '^spin;(even|odd);' '^spin;(even;偶数|odd;奇数);'
}

test_freed_function_lends_no_lines() {
	need_python python-3.9
	record --jit -g -- "$python" "$CASES" 0.1 reuse_lines
	"$PERF" script -F ip,sym,srcline | matching -oE 'py::(even|odd)|<string>:[45]$' | tr '\n' ' ' >calls
	has calls 'even <string>:4 .*odd <string>:5'
	lacks calls 'even <string>:5|odd <string>:4'
}

test_trampolines_stay_off_unless_they_are_asked_for() {
	need_python python
	local program='import sys; print(sys.is_stack_trampoline_active())'
	record --jit -g -- "$python" -c "$program"
	equal "$(cat out)" False
	PYTHONPERFSUPPORT=1 record --jit -g -- "$python" "$CASES" 0.2 generators
	rm /tmp/perf-"$("$PERF" script -F pid -G | first | tr -d ' ')".map
	python_stacks
	mostly '^spin;source;' '^spin;source;relay;generators;<module>;$'
}

test_unknown_version_is_told_of() {
	need_python python-3.8
	record --jit -g -- "$python" "$CASES" 0.1 shares
	equal "$(count 'is CPython, whose frames are left out: only versions 3.9 to 3.[0-9]+ are known$' err)" 1
	equal "$(count '^perf: ' err)" 1 "the number of messages in: $(cat err)"
	python_stacks
	has all '^_PyEval_EvalFrameDefault;'
	lacks all 'py::'
}

start_forever() {
	"$@" "$python" "$CASES" 0.1 forever >ready &
	eventually grep -q ready ready
}

test_running_process() {
	need_python
	start_forever
	record --jit -g -p $! -- "$WORKS" $! 400
	lacks err 'restart|warning'
	python_stacks
	mostly . 'shares;forever;<module>;$'
	"$PERF" annotate --stdio spin >listing
	has listing '^ +[0-9.]+ : [0-9]+ +def spin\(seconds\):$'
	has listing '^ +([5-9][0-9]|100)\.[0-9]+ : [0-9]+ +for _ in range\(2000\): pass  # LOOP$'
	lacks listing 'addb|\.byte'
}

test_top_and_flamegraph_of_a_running_process() {
	need_python
	start_forever
	"$PERF" top -e cpu-clock:u -p $! --stdio --iterations 2 -d 0.3 >flat
	has flat '^ +[89][0-9]\.[0-9]+% +\[interpreted\] +\[\.\] spin /.*cases.py|^ +100\.00% +\[interp'
	"$PERF" top -e cpu-clock:u -p $! --stdio --iterations 2 -d 0.3 -g --lang-only --no-children >flat
	has flat 'Cart.total /.*cases.py'
	"$PERF" top -e cpu-clock:u -p $! --stdio --iterations 2 -d 0.3 --native-only >flat
	lacks flat 'cases.py'
	"$PERF" flamegraph -q -p $! -- "$WORKS" $! 200
	has flamegraph.html 'Cart.total /[^"]*cases.py'
	has flamegraph.html 'for _ in range\(2000\): pass'
}

test_program_that_an_upgrade_has_replaced() {
	need_python
	cp "$python" python3
	python=$PWD/python3
	start_forever env PYTHONHOME=/usr
	rm python3
	cp "$(type -P true)" python3
	record --jit -g -p $! -- "$WORKS" $! 150
	python_stacks
	at_least "$(share all 'py::spin;' 'py::forever;.*__libc_start_main')" 50 "the share with C's callers"
	[ "$(id -u)" = 0 ] || return 0
	setpriv --bounding-set -sys_admin,-checkpoint_restore --inh-caps -sys_admin,-checkpoint_restore \
		"$PERF" record -N -q -e cpu-clock:u --jit -g -p $! -- "$WORKS" $! 150
	python_stacks
	at_least "$(share all . 'py::forever;.*__libc_start_main')" 50 "that share without privilege"
}

test_recording_ends_with_the_process() {
	need_python
	"$python" "$CASES" 0.5 shares >/dev/null &
	"$WORKS" $! 50
	record --jit -g -p $!
	python_stacks
	mostly '^spin;' 'shares;<module>;$'
}

# Prints the percentages of the samples in zlib whose stack has it under the right and a wrong caller.
pairing() {
	"$PERF" script --no-inline -G -F ip,sym | count adler32 >total
	python_stacks
	awk -v total="$(cat total)" '/^adler32/ && match($0, /py::[^;]*/) {
		if (substr($0, RSTART, RLENGTH) == "py::in_zlib") right++; else wrong++ }
		END { print 100 * right / total, 100 * wrong / total }' all
}

test_c_frames_are_under_their_caller() {
	need_python
	record --jit -g -- "$python" "$WORKLOADS/pairing.py" 3 0.5
	read -r right wrong < <(pairing)
	at_least "$right" 50 "the share of calls of 3 microseconds that are joined"
	at_least 0.5 "$wrong" "the limit of the share under another function"
}

test_other_records_make_no_reading_late() {
	need_python
	for options in '--call-graph fp --switch-events' '--call-graph fp,defer'; do
		# shellcheck disable=SC2086
		record --jit $options -- "$python" "$CASES" 0.1 threads
		python_stacks
		at_least "$(share all 'py::second_worker' '^adler32')" 30 "the share that is joined with $options"
	done
}

test_late_readings_make_up_no_call() {
	need_python
	need_two_cpus
	for microseconds in 3 3000; do
		taskset -c 0 "$PERF" record -N -q -e cpu-clock:u --jit -g -- \
			taskset -c 1 "$python" "$WORKLOADS/pairing.py" $microseconds 0.7
		read -r right wrong < <(pairing)
		at_least 2 "$wrong" "the limit of the share under another function"
		has all '^\[unmatched\];py::'
	done
	at_least "$right" 20 "the share of calls of 3 milliseconds that are joined"
}

test_started_by_a_script() {
	need_python
	printf '#!/bin/sh\n%s "$@"\n' "$python" >start
	chmod +x start
	record --jit -g -- ./start "$CASES" 0.2 through_c
	python_stacks
	mostly 'py::sort_key;' 'py::sort_key;([^p;][^;]*;)+py::through_c;.*Py_RunMain;' all
	cat >start <<-'END'
		#!/bin/sh
		"$HIDDEN" "$@"
	END
	export HIDDEN=$python
	record --jit -g -- ./start "$CASES" 0.3 through_c
	has err 'add --call-graph dwarf'
	python_stacks
	mostly '^spin;' '^spin;sort_key;through_c;<module>;$'
	record --jit --call-graph dwarf -- ./start "$CASES" 0.3 through_c
	python_stacks
	mostly 'py::sort_key;' 'py::sort_key;([^p;][^;]*;)+py::through_c;.*Py_RunMain;' all
	"$PERF" evlist -v >attrs
	has attrs STACK_USER
}

test_thread_of_c_that_calls_back() {
	need_python
	need gcc
	gcc -shared -fPIC -pthread "$PROGRAMS/calls-back.c" -o calls-back.so
	record --jit -g -- "$python" "$CASES" 0.4 callbacks
	python_stacks
	at_least "$(share all '(py::called_back|_PyEval_EvalFrameDefault);.*;work;' 'py::called_back')" 80 \
		"the share of the callback's samples that have its frames"
}

test_subinterpreter() {
	need_python python
	record --jit -g -- "$python" "$CASES" 0.2 subinterpreter
	python_stacks
	at_least "$(share own '^(elsewhere|Interpreter.exec);' '^elsewhere;')" 80 "the share of its function"
	mostly '^spin;' '^spin;subinterpreter;<module>;$'
}

# The outer call of the loop has no frame in the subinterpreter, as it has none in a greenlet.
test_loop_of_another_stack_takes_no_frames() {
	need_python python-3.10 _xxsubinterpreters
	record --jit -g -- "$python" -c 'import _xxsubinterpreters as sub
sub.run_string(sub.create(), "def inside():\n  for _ in range(10000000): pass\ninside()")'
	python_stacks
	at_least "$(count '^inside;<module>;$' own)" 50 "the number of samples in the subinterpreter"
	lacks all 'py::inside;.*run_string.*py::'
}

test_without_call_graphs() {
	need_python
	record --jit -k realtime -- "$python" "$CASES" 0.3 threads
	flat -s sym,srcline
	lacks flat 'its clock'
	named "\] second_worker /.*cases.py +cases.py:$(line_of RELEASED) *\$" 30
}

test_stack_that_is_too_deep() {
	need_python
	record --jit -g -- "$python" "$CASES" 0.2 too_deep
	python_stacks
	mostly '^spin;descend;' 'descend;\[unread\];$'
}

test_process_that_scribbles_on_its_frames() {
	for name in debian python; do
		need_python $name
		record --jit -g -- "$python" "$CASES" 0.4 scribbles
		equal "$(cat out)" "done" "the program's output"
		python_stacks
		at_least "$(count 'scribbles;' own)" 400 "the number of samples in the function that is whole"
		empty "$(matching -o 'scribbles;.*' own | tr ';' '\n' | matching -vx 'scribbles|<module>|\[unread\]|')" "other callers"
	done
}

test_numpys_time_belongs_to_its_line() {
	need_python debian numpy
	record --jit -g -- "$python" "$PROGRAMS/matrices.py" 0.6
	lines_three_to_one "matrices.py:$(line_of MULTIPLY "$PROGRAMS/matrices.py")" "matrices.py:$(line_of SORT "$PROGRAMS/matrices.py")"
}

test_django_in_uwsgi() {
	need_python debian django
	need uwsgi_python3 curl
	uwsgi_python3 --master --processes 2 --http-socket "$PWD/socket" --wsgi-file "$PROGRAMS/django_site.py" >log 2>&1 &
	eventually curl -fs -o /dev/null --unix-socket socket http://localhost/
	record --jit -g -p $! --children -- curl -fs --unix-socket socket 'http://localhost/?[1-40]'
	kill -INT $!
	flat --lang-only -s dso,sym
	named '\[interpreted\] +\[\.\] dedupe /.*django_site.py' 25
	equal "$(count '\] dedupe ' flat)" 1 "the number of rows for the workers' function"
	"$PERF" annotate --stdio dedupe >listing
	equal "$(count 'def dedupe' listing)" 1 "the number of listings"
}

test_in_a_container() {
	need_python python-3.9
	unshare -pfm --mount-proc true 2>/dev/null || skip "cannot make namespaces"
	for python in "$python" /usr/bin/python3; do
		record --jit -g -- unshare -pfm --mount-proc "$python" "$CASES" 0.15 threads forks
		python_stacks
		mostly '^spin;first_worker;' '_bootstrap;$'
		mostly '^spin;in_child;' 'forks;<module>;$'
	done
}

test_in_a_pipe_and_in_slices() {
	need_python
	"$PERF" record -q -e cpu-clock:u --jit -g -o - -- "$python" "$CASES" 1.2 generators 2>/dev/null | python_stacks "$PERF" -i -
	mostly '^spin;' '^spin;source;relay;generators;<module>;$'
	at_least "$(count '^spin;source;' own)" 900 "the number of samples in the generator"
	record --jit -g --switch-output=40K -- "$python" "$CASES" 0.3 forks generators
	at_least "$(find . -name 'perf.data.*' | wc -l)" 3 "the number of slices"
	for slice in perf.data.*; do
		"$PERF" script -i "$slice" -F ip,sym --no-inline
	done >frames 2>err
	lacks frames '^\s*1000000000[0-9a-f]{5} \[unknown\]'
	lacks err 'warning'
	has frames 'py::in_child'
}

test_flight_recording() {
	need_python
	record --jit -g --overwrite -m 16 -- "$python" "$CASES" 0.5 shares generators
	python_stacks
	mostly '^spin;' '^spin;source;relay;generators;<module>;$'
}

test_upstream_shows_the_same_frames_after_inject() {
	need_python
	need_upstream
	record --jit -g -- "$python" "$CASES" 0.2 shares forks
	python_stacks
	mv own ours
	"$PERF" inject -j -i perf.data -o jit.data
	python_stacks "$UPSTREAM" -i jit.data
	same_files ours own
	"$UPSTREAM" script -i jit.data -G -F ip,sym,srcline -S "py::spin:$CASES" >frames
	has frames "cases.py:$(line_of LOOP)"
}

test_refusal_names_the_obstacle() {
	need_python
	[ "$(id -u)" = 0 ] || skip "only root can start a process as another user"
	start_forever setpriv --reuid 65534 --clear-groups
	setpriv --bounding-set -sys_ptrace --inh-caps -sys_ptrace \
		"$PERF" record -N -e cpu-clock:u --jit -g -p $! -- "$WORKS" $! 100 2>err
	equal "$(count 'is CPython.*frames are left out.*CAP_SYS_PTRACE' err)" 1 "the number of refusals in: $(cat err)"
}

run_test "$@"
