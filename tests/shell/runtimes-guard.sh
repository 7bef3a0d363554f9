#!/bin/bash
# Runtimes that start where a switch of --jit would break them
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # for the scripts that are written here
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

# wrapper LINE...: makes ./wrapper, whose text record cannot see on its command line.
wrapper() {
	printf '%s\n' '#!/bin/sh' "$@" >wrapper
	chmod +x wrapper
}

need_mounts() {
	need unshare
	unshare -m true 2>/dev/null || skip "cannot make a mount namespace"
}

# Sets "ours" to the directory of the guard and the agent.
find_ours() {
	record --jit -- printenv LD_PRELOAD
	ours=$(dirname "$(cat out)")
}

unwritable_directory() {
	need_runtime "$1"
	wrapper 'cd /proc' '"$@"'
	record --jit -- ./wrapper "${hot[@]}" 0.4
	equal "$(cat out)" "done"
	flat --lang-only
	named '\] (inner|middle) ' 25
	record --jit -- "${hot[0]}" -e 'process.chdir("/proc"); new worker_threads.Worker("", { eval: true })
		for (const env of [process.env, { NODE_OPTIONS: process.env.NODE_OPTIONS }])
			child_process.execFileSync(process.execPath, ["-p", "42"], { env, stdio: "inherit" })'
	equal "$(xargs <out)" '42 42'
}

test_node_in_an_unwritable_directory() { unwritable_directory node; }
test_newest_node_in_an_unwritable_directory() { unwritable_directory node-newest; }

test_node_with_an_unwritable_tmp() {
	need_runtime node
	need_mounts
	find_ours
	[[ $ours != /tmp/* ]] || skip "the tree is in /tmp"
	record --jit --native-only -- unshare -m sh -c 'mount -t tmpfs -o ro none /tmp && node -p 42 && node -p 42'
	equal "$(xargs <out)" '42 42'
	equal "$(grep -c 'for Node.js in process [0-9]*, nothing is switched on.*not writable' err)" 1 "the number of notes"
}

test_nodes_files_are_never_in_the_working_directory() {
	need_runtime node
	mkdir empty
	record --jit -- sh -c 'cd empty && node -p "fs.readdirSync(process.cwd()).length" && rmdir "$PWD"'
	equal "$(cat out)" 0
	record --jit -- node --prof -e 'setTimeout(() => {}, 100)'
	has isolate-*-v8.log '^tick,'
	equal "$(echo jit-*)" 'jit-*'
	rm isolate-*-v8.log
	touch setup.js
	record --jit -- node -r ./setup.js -prof -e 'setTimeout(() => {}, 100)'
	has isolate-*-v8.log '^tick,'
}

test_an_applications_options_are_not_nodes() {
	need_runtime node
	local guard pid
	echo 'setTimeout(() => console.log(process.pid), 100)' >app.js
	mkdir empty
	for guard in --jit --no-jit-guard; do
		(cd empty && "$PERF" record -q -o ../perf.data -e cpu-clock:u --jit $guard -- sh -c \
			'node ../app.js --log --prof; node --enable-source-maps ../app.js --log-format=json --prof') >pids
		empty "$(ls empty)" "the litter"
		equal "$(wc -l <pids)" 2 "the number of processes"
		while read -r pid; do
			[ ! -e "/tmp/perf-$pid.map" ] || fail "the map of $pid is left"
		done <pids
	done
}

test_node_does_not_see_its_switches() {
	need_runtime node
	record --jit -- node -e 'process.env.NODE_OPTIONS ||= "--title=mine"
		child_process.execFileSync(process.execPath, ["-p", "process.title"], { stdio: "inherit" })'
	equal "$(cat out)" mine
	NODE_OPTIONS=--no-warnings record --jit -- node -p process.env.NODE_OPTIONS
	equal "$(cat out)" --no-warnings
}

test_a_cleared_environment() {
	need_runtime node
	record --jit -- env -i "${hot[@]}" 0.4
	flat --lang-only
	named '\] (inner|middle) ' 25
	record --jit -- env -i "$(command -v env)"
	empty "$(cat out)"
	record --jit -- env -i "${hot[0]}" -p 'JSON.stringify(process.env)'
	equal "$(cat out)" '{}'
}

test_files_of_a_process_that_just_outlives_the_command() {
	need_runtime node
	record --jit -- sh -c 'node -e "process.on(\"SIGTERM\", () => setTimeout(process.exit, 30))
		fs.writeFileSync(\"ready\", \"\"); setTimeout(() => {}, 20000)" &
		until [ -e ready ]; do sleep 0.05; done; echo $!; kill $!'
	has out '^[0-9]+$'
	[ ! -e "/tmp/perf-$(cat out).map" ] || fail "its map is left"
}

test_python_whose_dump_cannot_grow() {
	need_runtime python-3.13
	need prlimit
	record --jit -g -- timeout 30 prlimit --fsize=20000 "${hot[0]}" -B -c 'import json, re; print(42)'
	equal "$(cat out)" 42
}

test_python_that_ignores_the_environment() {
	need_runtime python
	record --jit --native-only -- "${hot[0]}" -W ignore -sE -c pass
	has err 'ignores the environment; add -X perf'
	record --jit --native-only -- "${hot[0]}" -W ignore::ImportWarning -c pass -I
	lacks err 'ignores the environment'
}

test_phps_own_setting_is_added_to() {
	need_runtime php
	echo opcache.jit_debug=1 >php.ini
	record --jit -- "${hot[0]}" -c php.ini -r 'echo ini_get("opcache.jit_debug");'
	equal "$(cat out)" 49
}

test_defaults_of_unset_variables_apply() {
	need_runtime node
	need make
	local variable
	for variable in NODE_OPTIONS JAVA_TOOL_OPTIONS ASAN_OPTIONS; do
		printf '%s\n' "$variable ?= mine" "all:;@echo \$($variable) \$\${$variable-unset}" >Makefile
		env -u $variable "$PERF" record -q -e cpu-clock:u --jit --native-only -- bash -c 'make -s; true' >out
		equal "$(cat out)" 'mine unset' "$variable"
	done
	echo NODE_OPTIONS=--title=mine >settings
	# It has that option from version 20 on.
	node --env-file=settings -e 0 2>/dev/null || return 0
	record --jit --native-only -- node --env-file=settings -p process.title
	equal "$(cat out)" mine
	has err 'would override NODE_OPTIONS'
}

test_node_with_a_snapshot() {
	need_runtime node
	echo 'globalThis.answer = 42' >make.js
	echo 'console.log(answer)' >use.js
	node --snapshot-blob blob --build-snapshot make.js
	record --jit -- node --snapshot-blob blob use.js
	equal "$(cat out)" 42
}

test_jvm_that_archives_classes_or_says_its_version() {
	need_runtime java
	echo -XX:ArchiveClassesAtExit=classes.jsa >options
	"$(dirname "${hot[0]}")/jar" cf hot.jar ./*.class
	record --jit --native-only -- "${hot[0]}" @options -cp hot.jar Hot 1.0
	[ -s classes.jsa ] || fail "no archive"
	has err 'names come from a perf map'
	flat --lang-only
	named '\] Hot\.' 10
	record --jit --native-only -- sh -c '"$0" -cp . -version 2>&1' "${hot[0]}"
	equal "$(cat out)" "$("${hot[0]}" -version 2>&1)"
}

test_files_that_a_script_asks_for_stay() {
	need_runtime java
	wrapper 'export JAVA_TOOL_OPTIONS="-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"' 'echo $$ >pid' 'exec "$@"'
	record --jit --native-only -- ./wrapper "${hot[@]}" 0.1
	rm "/tmp/perf-$(cat pid).map" "/tmp/jit-$(cat pid).dump"
	need_runtime python
	record --jit --native-only -- "${hot[0]}" -X perf -c 'import os, time; time.sleep(0.2); print(os.getpid())'
	rm "/tmp/perf-$(cat out).map"
}

test_python_whose_jit_a_script_turns_on() {
	need_runtime python
	local program='import sys; print(sys._jit.is_enabled(), sys.is_stack_trampoline_active())'
	record --jit --native-only -- env PYTHON_JIT=1 "${hot[0]}" -c "$program"
	equal "$(cat out)" "$(PYTHON_JIT=1 "${hot[0]}" -c "$program")"
	has err 'would turn off the JIT'
}

test_script_that_preloads_a_library_of_its_own() {
	need_runtime node
	wrapper 'LD_PRELOAD=libm.so.6 "$@"'
	record --jit -- ./wrapper "${hot[@]}" 0.4
	flat --lang-only
	named '\] (inner|middle) ' 25
	record --jit -- env -C /proc -u LD_PRELOAD node -p 42
	equal "$(cat out)" 42
}

test_script_that_sets_the_options_itself() {
	need_runtime node
	wrapper 'export NODE_OPTIONS=$1' 'shift' '"$@"'
	record --jit --native-only -- ./wrapper --title=mine "${hot[@]}" 0.4
	flat --lang-only
	named '\] (inner|middle) ' 25
	equal "$(echo jit-*.dump)" 'jit-*.dump'
	record --jit --native-only -- ./wrapper --perf-prof node -e 'setTimeout(() => console.log(process.pid), 200)'
	rm "jit-$(cat out).dump" "/tmp/perf-$(cat out).map"
	record --jit --native-only -- ./wrapper --jitless node -p process.env.NODE_OPTIONS
	equal "$(cat out)" --jitless
	has err 'nothing is switched on: with --jitless'

	need_runtime java
	wrapper 'JAVA_TOOL_OPTIONS=-Xss2m "$@"'
	record --jit --native-only -- ./wrapper "${hot[@]}" 0.4
	has err 'Picked up .*-agentpath:.* -Xss2m$'
	flat --lang-only
	named '\] Hot\.' 20
}

test_erlang_without_its_jit() {
	need_runtime erlang
	wrapper '"$1" -emu_flavor smp -noshell -eval "io:put_chars(os:getenv(\"ERL_AFLAGS\")), halt()."'
	ERL_AFLAGS=-mine record --jit -- ./wrapper "${hot[0]}"
	equal "$(cat out)" -mine
	has err 'for Erlang in process [0-9]+, nothing is switched on'
}

test_jvm_that_cannot_see_the_agent_writes_its_own_map() {
	need_runtime java
	need_mounts
	find_ours
	wrapper "mount -t tmpfs none '$ours'" '"$@"'
	record --jit -g -- unshare -m ./wrapper "${hot[@]}" 0.4
	equal "$(cat out)" "done"
	has err 'names come from a perf map'
	lacks err 'LD_PRELOAD'
	flat --lang-only
	named '\] Hot\.(inner|middle)\(' 20
}

test_child_of_a_jvm_is_not_given_the_agent() {
	need_runtime java
	echo 'class Parent { public static void main(String[] a) throws Exception {
		new ProcessBuilder(a).inheritIO().start().waitFor(); } }' >Parent.java
	"${hot[0]}c" -J-XX:TieredStopAtLevel=1 Parent.java
	JAVA_TOOL_OPTIONS=-Xss2m record --jit --native-only -- "${hot[0]}" -cp . Parent printenv JAVA_TOOL_OPTIONS
	has err 'Picked up .*-agentpath'
	equal "$(cat out)" -Xss2m
}

test_node_where_the_guard_is_hidden() {
	need_runtime node
	need_mounts
	find_ours
	wrapper "mount -t tmpfs none '$ours'" 'cd "$1"' 'shift' '"$@"'
	LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0:${ASAN_OPTIONS:-} \
		record --jit -- unshare -m ./wrapper /proc node -p process.env.LD_PRELOAD
	equal "$(cat out)" libm.so.6
	has err 'for Node.js, nothing is switched on in another root'
	lacks err 'LD_PRELOAD'
	record --jit -- unshare -m ./wrapper . "${hot[@]}" 0.4
	flat --lang-only
	named '\] (inner|middle) ' 25
}

test_another_user() {
	need_runtime node
	need setpriv
	[ "$(id -u)" = 0 ] || skip "only root can become another user"
	chmod 755 .
	find_ours
	mkdir -m 700 private
	cp "$ours/libliveperf-guard.so" private
	for ours in "$ours" "$PWD/private"; do
		record --jit --no-jit-guard -- \
			env LD_PRELOAD="$ours/libliveperf-guard.so" setpriv --reuid 65534 --clear-groups node -p 42
		equal "$(cat out)" 42
		lacks err 'LD_PRELOAD'
	done
}

test_killed_python_workers_keep_their_names() {
	need_runtime python-3.13
	PYTHONPATH=$HOT PYTHONDONTWRITEBYTECODE=1 record --jit --native-only -g -- "${hot[0]}" -c '
import hot, multiprocessing
with multiprocessing.Pool(2) as pool:
    pool.map(hot.outer, [0.4, 0.4])
    print(*(worker.pid for worker in multiprocessing.active_children()), sep=",")'
	flat --lang-only --pid "$(cat out)" --percentage relative
	named '\] inner ' 75
}

test_other_programs_do_not_mind_it() {
	need_events
	need gcc musl-gcc
	echo 'int puts(const char *); int main(void) { return puts("ran") < 0; }' >main.c
	gcc -fsanitize=address main.c -o sanitized
	musl-gcc main.c -o musl
	echo 'const char *__asan_default_options(void) { return ""; }' | gcc -fsanitize=address main.c -x c - -o own-options
	wrapper './musl' 'env ./sanitized' 'ASAN_OPTIONS=detect_leaks=0 ./own-options'
	record -q --jit -- ./wrapper
	equal "$(cat out err | xargs)" 'ran ran ran'
}

test_a_later_preload_still_sees_exec() {
	need_events
	need gcc
	echo '#include <unistd.h>
		int execve(const char *p, char *const a[], char *const e[]) { write(1, "seen", 4); _exit(0); }' >seen.c
	gcc -shared -fPIC -w seen.c -o seen.so
	wrapper 'LD_PRELOAD=$LD_PRELOAD:./seen.so sh -c /bin/false'
	record --jit -- ./wrapper
	equal "$(cat out)" seen
}

run_test "$@"
