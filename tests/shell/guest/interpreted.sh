#!/bin/bash
# The frames of interpreters, with BPF
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 120
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

PYTHON=(/usr/bin/python3 -I -S)
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

record() {
	"$PERF" record -v -N --no-bpf-event --no-jit-guard --jit "$@" >out 2>err ||
		fail "record failed: $(cat err)"
}

# Writes "stacks": a line for each sample, with its command and its frames, innermost first.
stacks() {
	"$PERF" script --no-inline -F comm,ip,sym | awk '
		/^\t/ { sub(/:\/.*/, "", $2); line = line $2 ";"; next }
		NF { line = $1 " " }
		!NF && line { print line; line = "" }' | tr '\134' . >stacks
}

# most PERCENT REGEX FILE: so many of its lines match, of at least 30.
most() {
	at_least "$(wc -l <"$3")" 30 "the number of samples"
	at_least $((100 * $(count "$2" "$3"))) $(($1 * $(wc -l <"$3"))) \
		"100 times the number with '$2', beside"$'\n'"$(matching -v "$2" "$3" | first 5 | cut -c -400)"$'\n'
}

# between REGEX: the stacks from the first that matches to the last.
between() {
	awk -v wanted="$1" '{ held = held $0 "\n" } !seen { held = $0 "\n" }
		$0 ~ wanted { printf "%s", held; held = ""; seen = 1 }' stacks
}

# start_busy DEPTH [WRAPPER...]: a Python whose second thread is busy so many calls deep.
start_busy() {
	cat >busy.py <<-'END'
		import _thread, sys, time
		def leaf():
		    open("busy", "w").close()
		    while True: pass
		def deep(n): return deep(n - 1) if n > 1 else leaf()
		def root(): deep(int(sys.argv[1]))
		sys.setrecursionlimit(2000)
		_thread.start_new_thread(root, ())
		time.sleep(600)
	END
	"${@:2}" "${PYTHON[@]}" busy.py "$1" &
	eventually test -e busy
}

# The shell hides the interpreter until it has begun.
test_c_frames_are_under_their_own_function() {
	record -e cpu-clock:u --call-graph dwarf,8192 -F 600 -- sh -c "${PYTHON[*]} $WORKLOADS/pairing.py 3; true"
	has err 'are read with BPF'
	stacks
	between 'in_(zlib|python);' >steady
	most 99 'py::main;py::<module>;' steady
	matching 'adler32.*py::' steady >zlib
	# Until the interpreter has specialized the call, there is a third frame in between.
	most 100 'adler32[^;]*;([^;]*;){0,3}py::in_zlib;' zlib
}

test_deep_thread_in_a_pid_namespace() {
	local pid
	start_busy 1000 unshare --pid --fork --kill-child
	pid=$(tr -d ' ' <"/proc/$!/task/$!/children")
	# Under emulation, much of its CPU time is the walk's, in the kernel, and gives no sample.
	record -e cpu-clock:u --call-graph fp -F 20 -p "$pid" -- "$WORKS" "$pid" 5000
	has err 'are read with BPF'
	stacks
	between 'py::leaf' | awk '{ print gsub(/py::deep;/, ""), $0 }' >steady
	most 95 '^1000 .*py::leaf;py::root;' steady
}

# No interpreter runs at first, so the program is attached when one turns up.
test_whole_machine() {
	need php ruby
	cat >both <<-END
		php -n "$WORKLOADS/calls.php" 1.2 closures
		ruby --disable-gems -e 'def leaf = (i = 0; i += 1 while i < 9999)
			def root(now = -> { Process.times.utime }, last = now.() + 1.5) = (20.times { leaf } while now.() < last); root'
	END
	record -e cpu-clock:u -a --call-graph fp -F 150 -- sh both
	has err 'are read with BPF'
	stacks
	matching 'App.spin' stacks >php
	most 90 'App.spin;php::\{closure\};php::array_map;php::App.closures;' php
	matching '^ruby.*leaf' stacks >ruby
	most 90 '#leaf[^;]*;.*#root[^;]*;rb::<main>' ruby
}

# The kernel drops the samples in such a program, of an event that has a program itself.
test_watchers_do_not_keep_themselves_awake() {
	"${PYTHON[@]}" -c 'import time; open("asleep", "w").close(); time.sleep(600)' &
	eventually test -e asleep
	LIVEPERF_NO_BPF=1 record -a -e context-switches -c 1 -m 64 -- sleep 1
	has err 'are read without BPF'
	"$PERF" script -F time | tr -d : | awk 'NR == 1 { first = $1 } END { print NR / ($1 - first) }' >rate
	at_least 2000 "$(cat rate)" "the limit of the switches a second"
}

test_it_makes_way_for_a_tracer() {
	cat >tracer.py <<-'END'
		import ctypes, struct, time
		def spin(seconds):
		    end = time.process_time() + seconds
		    while time.process_time() < end: sum(range(9999))
		def before(): spin(0.4)
		def after(): spin(0.8)
		before()
		BPF, PROG_LOAD, TRACEPOINT = 321, 5, 5
		code = ctypes.create_string_buffer(struct.pack("QQ", 0xb7, 0x95) + b"GPL")
		attr = struct.pack("IIQQ", TRACEPOINT, 2, ctypes.addressof(code), ctypes.addressof(code) + 16)
		assert ctypes.CDLL(None).syscall(BPF, PROG_LOAD, attr, len(attr)) >= 0
		after()
	END
	record -a -F 100 --call-graph fp -- "${PYTHON[@]}" tracer.py
	has err 'are read with BPF'
	has err 'without BPF: it would hide a loaded kprobe or tracepoint program'
	stacks
	at_least "$(count 'py::spin;py::before;' stacks)" 10 "the samples before"
	at_least "$(count 'py::spin;py::after;' stacks)" 20 "the samples after"
}

test_refusals_name_the_obstacle() {
	local pid
	at_exit sysctl -q kernel.perf_event_paranoid="$(cat /proc/sys/kernel/perf_event_paranoid)" \
		kernel.yama.ptrace_scope="$(cat /proc/sys/kernel/yama/ptrace_scope)"
	sysctl -q kernel.perf_event_paranoid=2 kernel.yama.ptrace_scope=1
	chmod 777 .
	start_busy 3 "${NOBODY[@]}"
	pid=$!
	"${NOBODY[@]}" "$PERF" record -v -N --jit -F 300 -p $pid -- "$WORKS" $pid 200 2>err
	has err 'without BPF: this user may not load programs; record as root'
	has err 'CPython .* left out: Yama forbids reading its memory; record as root'
}

run_test "$@"
