#!/bin/bash
# Runtimes on hardened hosts, and old ones
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # for the shells that are started here
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

# with_noexec DIRECTORY...: starts the test again, in a namespace where these are new, empty and
# noexec, as is the working directory. What the test needs from under them is brought along.
with_noexec() {
	[ -z "${HARDENED:-}" ] || return 0
	need unshare
	unshare -m true 2>/dev/null || skip "cannot make a mount namespace"
	local test=${FUNCNAME[-3]} # under run_test and the script itself
	trap - EXIT
	HARDENED=1 exec unshare -m bash -ec '
		kept=("$1" "$2" "$3" "$PWD") suite=$4 test=$5 fds=()
		shift 5
		for dir in "${kept[@]}"; do
			mkdir -p "$dir" && exec {fd}<"$dir" && fds+=("$fd")
		done
		for dir; do
			mount -t tmpfs -o noexec none "$dir"
		done
		for i in "${!kept[@]}"; do
			mkdir -p "${kept[i]}"
			mount --no-canonicalize --bind "/proc/$$/fd/${fds[i]}" "${kept[i]}"
		done
		mount -o remount,bind,noexec "$PWD"
		cd "$PWD" && exec bash "$suite" "$test"' \
		- "$ROOT" "$(dirname "$PERF")" "$TOOLS" "$0" "$test" "$@"
}

# The runtime's own files in /tmp.
litter() {
	find /tmp -maxdepth 1 \( -name 'jit-*' -o -name 'perf-*.map' -o -name 'liveperf-jit-*' \)
}

# named_from_dump RUNTIME HOT [OPTION...]: all is as it is where /tmp may hold code.
named_from_dump() {
	with_noexec /tmp
	need_runtime "$1"
	record --jit "${@:3}" -g -- "${hot[@]}" "${RUN_FOR:-0.6}"
	equal "$(cat out)" "done" "the program's output"
	empty "$(litter)" "what is left in /tmp"
	flat --lang-only
	named "\] $2" 25
	flat --lang-only -s dso
	named ' jit-[0-9]' 25
	"$PERF" script --show-mmap-events -F pid -G | grep MMAP >mappings
	has mappings ' r-xp /[^ :]*/jit-[0-9][^ /]*$'
	lacks mappings liveperf-marker
}

test_node_with_noexec_tmp() { named_from_dump node '(inner|middle) ' --native-only; }
test_newest_node_with_noexec_tmp() { named_from_dump node-newest '(inner|middle) ' --native-only; }
test_deno_with_noexec_tmp() { named_from_dump deno '(inner|middle) '; }
test_bun_with_noexec_tmp() { named_from_dump bun '(inner|middle) '; }
test_python_with_noexec_tmp() { named_from_dump python-3.13 'inner ' --native-only; }
test_java_with_noexec_tmp() { named_from_dump java 'Hot\.' --native-only; }
test_dotnet_with_noexec_tmp() { named_from_dump dotnet 'Hot\.Inner'; }
test_erlang_with_noexec_tmp() { RUN_FOR=2.0 named_from_dump erlang 'hot:inner/2'; }
test_julia_with_noexec_home() { RUN_FOR=2.0 named_from_dump julia 'inner *$'; }

# Its extensions call the C library past the guard, so its names come from its perf map.
test_php_with_noexec_tmp() {
	with_noexec /tmp
	need_runtime php
	record --jit -- "${hot[@]}" 0.6
	empty "$(litter)" "what is left in /tmp"
	flat
	named '\] inner *$' 25
}

test_upstream_finds_a_dump_in_noexec_tmp() {
	with_noexec /tmp
	need_runtime java
	need_upstream
	record --jit --keep-jit-files -- "${hot[@]}" 0.4
	"$UPSTREAM" inject -j -i perf.data -o injected.data
	"$UPSTREAM" report --stdio -s sym -i injected.data >flat 2>&1
	named 'Hot' 20
}

test_top_with_noexec_tmp() {
	with_noexec /tmp
	need_runtime java
	"${hot[@]}" 60 >/dev/null &
	eventually "$WORKS" $! 500
	"$PERF" record -q -N --jit -e cpu-clock:u -p $! -- true
	shows_names() {
		"$PERF" top -e cpu-clock:u -p "$1" --stdio --iterations 1 -d 0.5 >out &&
			has out '\] Hot\.'
	}
	eventually shows_names $!
	kill $!
}

# The recorder is root, and the process is nobody, who can read nothing in private/.
build_forger() {
	need gcc setpriv
	need_events
	[ "$(id -u)" = 0 ] || skip "only root can record another user"
	gcc -x c - -o forger <<-'END'
		#define _GNU_SOURCE
		#include <stdio.h>
		#include <stdlib.h>
		#include <sys/mman.h>
		#include <unistd.h>
		/* INODE PATH MILLISECONDS [LINK TARGET]: a %d in the path is its pid. */
		int main(int argc, char **argv)
		{
			char path[200], name[250];
			sprintf(path, argv[2], getpid());
			if (argc > 4 && symlink(argv[4], path))
				return 1;
			sprintf(name, "liveperf-marker-%s%s", argv[1], path);
			mmap(0, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, memfd_create(name, 0), 0);
			return usleep(1000 * atoi(argv[3]));
		}
	END
	chmod 755 .
	mkdir -m 700 private
}

test_a_stand_in_for_a_file_of_another() {
	local how
	build_forger
	mkdir -m 777 public
	echo TOPSECRET >private/jit-1.dump
	for how in {0,"$(stat -c %i private/jit-1.dump)"}" $PWD/"{"private/jit-1.dump "{0,300},"public/jit-%d.dump "{0,300}" $PWD/private/jit-1.dump"}; do
		# shellcheck disable=SC2086
		"$PERF" record -q -N --jit -e cpu-clock:u -- setpriv --reuid 65534 --regid 65534 --clear-groups ./forger $how
		lacks perf.data TOPSECRET
		has private/jit-1.dump TOPSECRET
		"$PERF" script --show-mmap-events 2>/dev/null >mappings
		has mappings liveperf-marker
	done
}

test_a_stand_in_for_a_file_with_its_pid() {
	local owner written taken dump
	build_forger
	while read -r owner written taken; do
		(
			dump=$PWD/private/jit-$BASHPID.dump
			touch -d "$written" "$dump"
			chown "$owner" "$dump"
			exec setpriv --reuid 65534 --regid 65534 --clear-groups ./forger "$(stat -c %i "$dump")" "$dump" 600000
		) &
		eventually grep -q liveperf-marker /proc/$!/maps
		"$PERF" record -q -N -e cpu-clock:u -p $! -- true
		kill $!
		"$PERF" script -i perf.data --show-mmap-events >mappings
		equal "$(count " $PWD/private/jit-$!.dump" mappings)" "$taken" "the markers for a file of $owner from $written"
	done <<-'END'
		65534 yesterday 1
		0 now 1
		0 yesterday 0
		1234 now 0
	END
}

test_a_stand_in_of_a_process_that_has_ended() {
	local owner taken
	build_forger
	while read -r owner taken; do
		# The recorder is held up until the process has gone.
		# shellcheck disable=SC2016 # for the workload's shell
		"$PERF" record -q -N -e cpu-clock:u -- bash -c 'kill -STOP $PPID; (
			dump=$PWD/private/jit-$BASHPID.dump
			touch "$dump"; chown $0 "$dump"
			exec ./forger "$(stat -c %i "$dump")" "$dump" 0); kill -CONT $PPID' "$owner"
		"$PERF" script -i perf.data --show-mmap-events >mappings
		equal "$(count " $PWD/private/jit-" mappings)" "$taken" "the markers for a file of $owner"
	done <<-'END'
		0 1
		1234 0
	END
}

# The JVM here is a program of that name, whose /tmp is a directory that only root may write to.
test_attaching_to_a_jvm_creates_nothing_with_our_rights() {
	local before
	build_forger
	unshare -m true 2>/dev/null || skip "cannot make a mount namespace"
	mkdir -m 755 roots
	echo 'void quit(int s) { } int main(void) { signal(SIGQUIT, quit); for (;;) pause(); }' |
		gcc -include signal.h -include unistd.h -x c - -o java
	touch -d yesterday roots
	before=$(stat -c %Y roots)
	unshare -m sh -c 'mount --bind roots /tmp && exec setpriv --reuid 65534 --regid 65534 --clear-groups ./java' &
	eventually grep -q '^SigCgt:.*4$' /proc/$!/status
	"$PERF" record -N --jit -e cpu-clock:u -p $! -- true 2>said
	kill $!
	has said 'cannot create /tmp/.attach_pid.*Permission denied|built without a JDK'
	equal "$(stat -c %Y roots)" "$before" "the time of the directory"
}

test_only_a_runtime_is_asked_for_its_version() {
	local name
	need_events
	need gcc
	for name in node_server erlang_model; do
		echo 'int main(void) { return system("echo run >>runs"); }' | gcc -include stdlib.h -x c - -o $name
		"$PERF" record -q -N --jit --no-jit-guard -e cpu-clock:u -- ./$name
	done
	equal "$(xargs <runs)" 'run run'
}

test_noexec_tmp_without_the_guard() {
	with_noexec /tmp
	need_runtime java
	record --jit --no-jit-guard -- "${hot[@]}" 0.4
	flat
	named '\] Hot\.' 20
	need_runtime node-newest
	record --jit --no-jit-guard -g -- "${hot[@]}" 0.4
	has err 'names come from a perf map.*noexec'
	flat --lang-only
	named '\] (inner|middle) ' 25
	need_runtime python-3.13
	record --jit --native-only --no-jit-guard -g -- "${hot[@]}" 0.4
	has err '/tmp is mounted noexec'
	flat --lang-only
	named '\] inner ' 25
}

test_node_with_noexec_tmp_and_no_proc() {
	with_noexec /tmp
	need_runtime node-newest
	local libraries=${hot[0]%/bin/node}/lib
	record --jit --native-only -- unshare -m sh -c 'mount -t tmpfs none /proc && LD_LIBRARY_PATH=$1 "$0" -p 42' "${hot[0]}" "$libraries"
	equal "$(cat out)" 42
	has err 'nothing is switched on: it would abort'
}

# The second recording has no --jit, and finds the dump by what the first left mapped.
attach() {
	need_runtime java
	"${hot[@]}" 30 >/dev/null 2>&1 &
	local pid=$!
	"$WORKS" $pid 800
	"$PERF" record -N -e cpu-clock:u --jit --native-only -p $pid -- "$WORKS" $pid 400 2>err
	"$PERF" record -N -e cpu-clock:u -p $pid -o again.data -- "$WORKS" $pid 200 2>>err
	cp "/proc/$pid/maps" maps
	kill $pid
	wait $pid || true
	rm "/tmp/jit-$pid.dump" || fail "no dump: $(cat err)"
	lacks err 'warning'
	flat
	named 'Hot\.' 20
	flat -i again.data
	named 'Hot\.' 20
}

test_agent_is_attached_from_another_directory() {
	with_noexec /tmp /var/tmp
	mount -t tmpfs none /dev/shm
	attach
	has maps ' /dev/shm/liveperf-jvmti-.*deleted'
}

test_agent_is_attached_where_all_are_noexec() {
	with_noexec /tmp /var/tmp /dev/shm
	attach
	has maps '/libliveperf-jvmti.so$'
}

# without_new_code REGEX COMMAND...: it prints 42, whether record is restricted too or not.
without_new_code() {
	local note=$1
	shift
	need cc
	cc -o restricted "$WORKLOADS/no-new-code.c"
	./restricted true || skip "the kernel cannot forbid new code"
	record --jit --native-only -- ./restricted "$@"
	equal "$(cat out)" 42
	has err "$note"
	./restricted "$PERF" record -N -e cpu-clock:u --jit --native-only --no-jit-guard -- "$@" >out 2>err
	equal "$(cat out)" 42
	has err "$note"
}

ERLANG_PRINTS_42=(-noshell -eval 'io:put_chars("42"), halt().')

test_python_that_may_not_make_code() {
	need_runtime python
	without_new_code 'for CPython.*nothing is switched on.*forbidden' "${hot[0]}" -c 'print(42)'
}

test_erlang_that_may_not_write_to_code() {
	need_runtime erlang
	without_new_code 'for Erlang.*nothing is switched on.*forbidden' "${hot[0]}" "${ERLANG_PRINTS_42[@]}"
}

test_erlang_from_before_the_jit() {
	need_runtime erlang-23
	local guard
	for guard in --jit --no-jit-guard; do
		record --jit $guard -- "${hot[0]}" "${ERLANG_PRINTS_42[@]}"
		equal "$(cat out)" 42
		has err 'for Erlang.*nothing is switched on: an emulator without the JIT'
	done
}

OLD_SCRIPT='function inner() { for (var i = 0, s = 0; i < 1e6; i++) s = s * 31 + i | 0; return s }
	for (var sum = 0, end = 2 * process.cpuUsage().user + 5e5; process.cpuUsage().user < end;) sum += inner(); console.log(42)'

test_node_that_takes_no_switch_from_the_environment() {
	need_runtime node-8
	local guard
	for guard in --jit --no-jit-guard; do
		record --jit $guard -- "${hot[0]}" -p 42
		equal "$(cat out)" 42
		has err "nothing is switched on: this version refuses.*'node --perf-basic-prof'"
	done
	record --jit -- "${hot[0]}" --perf-basic-prof --no-turbo-inlining -e "$OLD_SCRIPT"
	rm "/tmp/perf-$("$PERF" script -F pid | awk 'NR == 1 { print $1 }').map"
	flat
	named '\] .*inner' 25
}

test_node_that_takes_only_some_switches() {
	need_runtime node-10
	record --jit -- "${hot[0]}" --no-turbo-inlining -e "$OLD_SCRIPT; console.log(process.env.NODE_OPTIONS)"
	equal "$(xargs <out)" '42 undefined'
	has err 'only compiled functions have names'
	flat
	named '\] .*inner' 25
	record --jit -- "${hot[0]}" --interpreted-frames-native-stack -p 42
	equal "$(cat out)" 42
	lacks err 'only compiled'
}

# They go into programs and containers whose C library is not the one that they were built with.
test_our_libraries_need_only_what_any_libc_has() {
	need_events
	need nm readelf
	local library
	record --jit -- printenv LD_PRELOAD
	for library in "$(dirname "$(cat out)")"/libliveperf-*.so; do
		readelf -V "$library" >versions
		has versions 'No version information'
		nm -D --undefined-only "$library" | awk '$1 == "U" { print $2 }' >needed
		has needed '^free$'
		empty "$(matching -vxf "$TESTS/shell/lib/libc-symbols.txt" needed)" "what else $library needs"
	done
}

run_test "$@"
