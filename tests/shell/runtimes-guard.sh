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
	record --jit -- ./wrapper "${hot[0]}" -p 42
	equal "$(cat out)" 42
	has err 'for Node.js in process [0-9]+, nothing is switched on.*not writable'
	record --jit -- "${hot[0]}" -e 'for (const cwd of ["/proc", "/proc"])
		child_process.execFileSync(process.execPath, ["-p", "42"], { cwd, stdio: "inherit" })'
	equal "$(xargs <out)" '42 42'
	equal "$(grep -c 'not writable' err)" 1 "the number of notes"
}

test_node_in_an_unwritable_directory() { unwritable_directory node; }
test_newest_node_in_an_unwritable_directory() { unwritable_directory node-newest; }

test_node_that_moves_to_a_writable_one() {
	need_runtime node
	env -C /proc "$PERF" record -N -e cpu-clock:u -o "$PWD/perf.data" --jit -- env -C "$PWD" "${hot[@]}" 0.4 >out 2>err
	lacks err 'nothing is switched on'
	flat --lang-only
	named '\] (inner|middle) ' 25
}

test_script_that_sets_the_options_itself() {
	need_runtime node
	wrapper 'export NODE_OPTIONS=$1' 'shift' '"$@"'
	record --jit -- ./wrapper --title=mine "${hot[@]}" 0.4
	flat --lang-only
	named '\] (inner|middle) ' 25
	equal "$(echo jit-*.dump)" 'jit-*.dump'
	record --jit -- ./wrapper --perf-prof node -e 'setTimeout(() => console.log(process.pid), 200)'
	rm "jit-$(cat out).dump" "/tmp/perf-$(cat out).map"
	record --jit -- ./wrapper --jitless node -p process.env.NODE_OPTIONS
	equal "$(cat out)" --jitless
	has err 'nothing is switched on: with --jitless'

	need_runtime java
	wrapper 'JAVA_TOOL_OPTIONS=-Xss2m "$@"'
	record --jit -- ./wrapper "${hot[@]}" 0.4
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
	record --jit -- "${hot[0]}" -cp . Parent printenv JAVA_TOOL_OPTIONS
	has err 'Picked up .*-agentpath'
	has out 'DumpPerfMapAtExit$'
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
	wrapper 'setpriv --reuid 65534 --clear-groups "$@"'
	record --jit -- ./wrapper node -p 42
	equal "$(cat out)" 42
	lacks err 'LD_PRELOAD'
}

test_other_programs_do_not_mind_it() {
	need_events
	need gcc musl-gcc
	echo 'int puts(const char *); int main(void) { return puts("ran") < 0; }' >main.c
	gcc -fsanitize=address main.c -o sanitized
	musl-gcc main.c -o musl
	wrapper './musl' './sanitized' 'ASAN_OPTIONS=detect_leaks=0 ./sanitized'
	record -q --jit -- ./wrapper
	equal "$(cat out err | xargs)" 'ran ran ran'
	find_ours
	readelf -V "$ours/libliveperf-guard.so" >versions
	has versions 'No version information'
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
