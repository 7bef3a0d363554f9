#!/bin/bash
# Recordings outlive the files and containers of runtimes
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

# "./contain NAME COMMAND..." runs it as pid 1 with a /tmp of its own, which holds the directory NAME.
need_containers() {
	need_events
	unshare -pfm --mount-proc true 2>/dev/null || skip "cannot make namespaces"
	cat >contain <<-'END'
		#!/bin/sh
		exec unshare -pfm --mount-proc sh -ec 'cd "$0"; mount -t tmpfs none /tmp; cp -R ./. /tmp; cd /tmp; exec "$@"' "$@"
	END
	chmod +x contain
}

# image NAME: a directory with a JavaScript program whose hot function is NAME, and a native one.
image() {
	mkdir "$1"
	sed "s/inner/$1/" "$HOT/hot.js" >"$1/hot.js"
	echo "#include <time.h>
		__attribute__((noinline)) void native_$1(void) { for (volatile int i = 0; i < 100000; i++); }
		int main(void) { while (clock() < CLOCKS_PER_SEC * ${MS:-300} / 1000) native_$1(); }" |
		gcc -O1 -x c - -o "$1/program" "${@:2}"
}

test_report_is_the_same_once_the_files_are_gone() {
	need_runtime node
	record -g -- node --perf-prof --perf-basic-prof "${hot[@]:1}" 0.3
	local dump=(jit-*.dump) pid
	pid=${dump[0]//[^0-9]/}
	"$PERF" script >before
	has before '(JS|LazyCompile):.inner'
	rm "${dump[0]}"
	echo "0 7fffffffffff another process" >"/tmp/perf-$pid.map"
	"$PERF" script >after 2>&1
	rm "/tmp/perf-$pid.map"
	same_files before after
}

test_files_that_the_command_removes_are_kept() {
	need_runtime node
	# shellcheck disable=SC2016
	record -- sh -c '"$@" & wait; rm /tmp/perf-$!.map' - node --perf-basic-prof "${hot[@]:1}" 0.7
	flat
	named '\] inner ' 30
}

test_more_processes_than_descriptors() {
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the test's JIT is for x86-64"
	gcc -O2 -fno-stack-protector "$WORKLOADS/manyloads.c" -o manyloads
	ulimit -n 100
	record --jit -- sh -c 'seq 450 | xargs -I{} ./manyloads 200'
	equal "$("$PERF" report --header-only -I | grep -c 'jitdump/')" 450 "the number of dumps that were kept"
	equal "$(echo jit-*)" 'jit-*'
	flat
	named '\] function0000' 5
}

test_each_slice_stands_alone() {
	need_runtime node
	record --jit --switch-output=1s -- "${hot[@]}" 1.6
	local slice named=0
	for slice in perf.data.*; do
		"$PERF" script -F ip,sym -i "$slice" >frames 2>&1
		lacks frames 'cut off'
		[ $((3 * $(count inner frames))) -le "$(wc -l <frames)" ] || named=$((named + 1))
	done
	at_least $named 2 "the number of slices in which inner is hot"
}

test_two_containers_whose_process_is_pid_1() {
	need_runtime node
	need_containers
	image first
	image second
	local switch name
	for switch in --perf-prof --perf-basic-prof; do
		record -- sh -c "for name in first second; do ./contain \$name node $switch --no-turbo-inlining hot.js 0.4 & done; wait"
		flat -s pid,sym
		for name in first second; do
			named "\] $name /tmp/hot.js" 10
			equal "$(grep -c "\] $name " flat)" 1 "the number of processes that ran $name"
		done
	done
}

test_unprivileged_user_with_a_container_of_their_own() {
	need_runtime node
	local user=()
	[ "$(id -u)" != 0 ] || user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "perf_event_paranoid forbids profiling"
	"${user[@]}" unshare -Urpfm --mount-proc true 2>/dev/null || skip "users cannot make namespaces"
	cp "$PERF" "$HOT/hot.js" "$WORKLOADS/in-step.js" .
	chmod 777 .
	# shellcheck disable=SC2317 # in_step calls it
	as_user() { "${user[@]}" "./${PERF##*/}" "$@"; }
	HOME=. in_step as_user record -q -N --jit -g -- \
		unshare -Urpfm --mount-proc node --no-turbo-inlining -r ./in-step.js hot.js 0.4
	flat -f --children
	named '\] outer ' 15
}

test_native_files_at_one_path_in_two_containers() {
	need_containers
	image first
	image second
	"$PERF" record -q -e cpu-clock:u -- sh -c './contain first ./program; ./contain second ./program'
	rm -r first second
	flat
	named '\] native_first' 25
	named '\] native_second' 25
}

test_short_lived_container_without_a_build_id() {
	need_containers
	MS=80 image brief -Wl,--build-id=none
	"$PERF" record -q -e cpu-clock:u -- ./contain brief ./program
	rm -r brief
	flat
	named '\] native_brief' 50
}

test_links_in_a_container_resolve_inside_its_root() {
	need_containers
	image jail -static
	mkdir jail/real
	ln -s /real jail/tmp
	cat >jail/main.c <<-'END'
		#include <stdio.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <time.h>
		static void __attribute__((section("loop"), noinline)) spin(void) { for (volatile int i = 0; i < 100000; i++); }
		extern char __start_loop[], __stop_loop[];
		int main(void)
		{
			void *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			FILE *map = fopen("/tmp/perf-1.map", "w");
			memcpy(code, __start_loop, __stop_loop - __start_loop);
			__builtin___clear_cache(code, (char *)code + 4096);
			fprintf(map, "%p 1000 jailed\n", code);
			fclose(map);
			for (spin(); clock() < CLOCKS_PER_SEC / 4;)
				((void (*)(void))code)();
		}
	END
	gcc -O1 -static -fno-stack-protector jail/main.c -o jail/program
	record -- unshare -pfm chroot jail /program
	rm -r jail
	flat
	named '\] jailed' 50
}

test_unwinding_while_recording_in_a_container() {
	need_containers
	MS=600 image deep -fomit-frame-pointer
	"$PERF" record -q -e cpu-clock:u -F 500 --call-graph dwarf --unwind-now -- ./contain deep ./program
	flat --children
	named '\] main' 50
}

run_test "$@"
