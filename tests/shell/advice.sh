#!/bin/bash
# Notes, and following their advice
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/in-step.sh
. "$TESTS/shell/lib/in-step.sh"

# build OPTION...: ./program KIB spins at the end of that much stack
build() {
	need gcc
	need_events
	gcc -O1 "$@" "$WORKLOADS/descend.c" -o program
}

# record OPTION...: leaves the notes that matter in ./notes
record() {
	in_step "$PERF" record -q -e cpu-clock:u "$@"
	notes
}

notes() {
	"$PERF" report --stdio -g none "$@" | matching '^# .*(unnamed:|ended early:)' >notes
}

test_only_what_matters_is_noted() {
	build -fomit-frame-pointer
	strip -N _start program
	record --unwind-now -- ./program 4
	lacks notes 'no symbol there'
	notes -v
	has notes 'unnamed: the file has no symbol there .*program'
	strip -N descend program
	record -N --unwind-now -- ./program 4
	has notes 'in .*(9[0-9]|100)\.[0-9]+% of (samples|call chains).* no symbol there .*program'
}

# The program has twenty frames without a name on each stack, and the library has the samples.
test_the_file_that_has_the_samples_is_named_first() {
	need gcc
	need_events
	echo '{ global: enter; local: *; };' >exports
	gcc -O1 -shared -fPIC -Wl,--version-script=exports -Dmain=enter "$WORKLOADS/descend.c" -o libwork.so
	cat >program.c <<-'EOF'
		int enter(int argc, char **argv);
		static int nest(int depth, char **argv) { return depth ? nest(depth - 1, argv) : enter(2, argv); }
		int main(int argc, char **argv) { return nest(20, argv); }
	EOF
	gcc -O0 program.c "$PWD/libwork.so" -o program
	strip program libwork.so
	record --unwind-now -- ./program 0
	has notes 'no symbol there \([^,]*libwork.so, '
}

# A few samples of the wait outweigh the many of the spinning.
test_wall_notes_go_by_time() {
	local state='s/^# Thread time.* \([0-9]*\)\.[0-9]*% sleeping.*/\1/p' sleeping
	build -fomit-frame-pointer
	strip -N descend program
	"$PERF" record -q -N --wall -F 999 --call-graph dwarf,16384 -- sh -c './program 20; exec sleep 0.3'
	sleeping=$("$PERF" report -g none | sed -n "$state")
	at_least "$sleeping" 20
	"$PERF" report --summary >notes
	has notes 'frames? \(.*% of the time\) unnamed: .*program'
	at_least $((100 - sleeping)) "$(sed -n 's/.*stacks (\([0-9]*\).*of the time) ended early: dump too small.*/\1/p' notes)" \
		"the time awake, against that of the cut stacks,"
}

test_a_small_dump() {
	build -fomit-frame-pointer
	record --call-graph dwarf -- ./program 20
	has notes 'dump too small; record with --unwind-now'
	record --call-graph dwarf,4096 --unwind-now -- ./program 20
	has notes 'dump too small; record with --call-graph dwarf,65528\.$'
	"$PERF" archive -q
	notes -i perf.data.archive
	has notes 'dump too small; record with --call-graph dwarf,65528\.$'
	record --unwind-now -- ./program 20
	lacks notes 'dump too small'
}

test_the_largest_dump() {
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	build -fomit-frame-pointer
	record -F 499 --call-graph dwarf,65528 -- ./program 80
	has notes 'no more than this, so build .*/program with -fno-omit-frame-pointer, and record with --unwind-now'
	record -F 499 --unwind-now -- ./program 80
	has notes 'no more than this, so build .*/program with -fno-omit-frame-pointer\.$'
	build -fno-omit-frame-pointer
	record -F 499 --unwind-now -- ./program 80
	lacks notes 'dump too small'
	record -F 499 --unwind-now -- ./program 400
	has notes 'raise kernel.perf_event_max_stack'
}

test_an_interpreter_that_was_not_read() {
	local script='sum(n * n for n in range(2000000))'
	need /usr/bin/python3
	need_events
	"$PERF" record -q -e cpu-clock:u -- /usr/bin/python3 -c "$script"
	"$PERF" report --summary >text
	has text 'in CPython itself, whose Python functions were not read; record with --jit -g'
	"$PERF" record -q -e cpu-clock:u --jit -g -- /usr/bin/python3 -c "$script"
	"$PERF" report --summary -v >text
	has text '<genexpr>'
	lacks text 'were not read'
}

test_an_interpreter_that_turns_up_unannounced() {
	need /usr/bin/python3
	need_events
	cat >launch <<-'EOF'
		#!/bin/sh
		eval "exec $LATER"
	EOF
	chmod +x launch
	export LATER="/usr/bin/python3 -c 'import time
while time.process_time() < 0.3: sum(range(50000))'"
	"$PERF" record -q -e cpu-clock:u --jit -g -- ./launch
	"$PERF" report --stdio -g none >text
	has text '^# ([5-9][0-9]|100)\.[0-9]+% of samples with C frames missing at a \[gap\]; record with --call-graph dwarf\.$'
	"$PERF" record -q -e cpu-clock:u --jit --call-graph dwarf -- ./launch
	"$PERF" report --stdio -g none >text
	has text '<module>'
	lacks text '^# [1-9][0-9]\.[0-9]+% of samples with C frames missing'
}

test_java_gets_no_compiler_flag() {
	need java javac
	need_events
	javac -d . "$WORKLOADS/Descend.java" "$WORKLOADS/vms/InStep.java"
	record -F 499 -g -- java -Xint Descend 10
	has notes "JIT code that no jitdump .*the JVM: run 'perf record --jit -g"
	record --jit -g -- java -Xint -Xss16m InStep Descend 3000
	has notes 'dump too small; the kernel copies no more than this, so nothing can be done'
	notes -v
	lacks notes ' -f[a-z]|--jit|--unwind-now|dwarf,'
	lacks notes '\([0-9]{2}\.[0-9]+% of samples\) unnamed: JIT'
}

test_an_unknown_runtime_under_jit() {
	[ "$(uname -m)" = x86_64 ] || skip "needs x86-64"
	build
	record -- ./program generated
	has notes "unnamed: JIT code.*'perf record --jit' does that"
	record --jit -- ./program generated
	has notes 'unnamed: JIT code.*none that liveperf knows'
	"$PERF" archive 2>err
	lacks err 'warning'
	build -O0
	mv program gone
	"$PERF" record -q -N -e page-faults:u -c 1 -- ./gone 2
	rm gone
	"$PERF" archive 2>err
	has err 'warning: .*gone: not found'
}

test_no_code_of_the_kernel() {
	need_events
	"$PERF" record -q -N -e cpu-clock -o data -- dd if=/dev/zero of=/dev/null bs=1M count=500 status=none
	"$PERF" annotate --stdio -i data -d '[kernel.kallsyms]' >out 2>&1 || true
	grep -q 'no code: looked' out || skip "needs the kernel's names without its code"
	has out 'record with --kcore, or give --vmlinux'
	mkdir -p perf.data/kcore_dir
	mv data perf.data/
	echo damaged >perf.data/kcore_dir/kcore
	refuses 'cache; give --vmlinux' "$PERF" annotate --stdio -d '[kernel.kallsyms]'
}

# none_for REGEX OPTION...: record gets no samples, and every command says the same of that
none_for() {
	"$PERF" record "${@:2}" 2>err
	has err "warning: there are no samples; $1"
	"$PERF" report --stdio >out 2>err
	has err "it has no samples; $1"
	refuses "it has no samples; $1" "$PERF" annotate --stdio
	refuses "it has no samples; $1" "$PERF" flamegraph -i perf.data
	refuses "it has no samples; $1" "$PERF" diff perf.data perf.data
}

test_no_samples() {
	build
	none_for 'alignment-faults:u never happened, so record another event' -e alignment-faults:u true
	none_for 'page-faults:u happened fewer than 1000000 times.* smaller -c' -e page-faults:u -c 1000000 true
	none_for 'too little ran.* a smaller -c' -e cpu-clock:u -c 9000000000 true
	none_for 'too little ran.* a higher -F' -e cpu-clock:u -F 1 true
	none_for 'context-switches:u happens only in the kernel' -e context-switches:u true
	none_for 'none came after the delay' -e page-faults:u -D 60000 true
	"$PERF" record -e page-faults:u -c 1 true 2>err
	lacks err 'no samples'
	"$PERF" record -n -e cpu-clock:u true 2>err
	lacks err 'no samples'
	refuses 'record without -n' "$PERF" annotate --stdio
}

run_test "$@"
