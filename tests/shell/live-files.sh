#!/bin/bash
# Files that recorded processes change or swap
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

AS_NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

build_shrinker() {
	need gcc
	need_events
	echo 'void last_work(void) { for (volatile int i = 0; i < 100000; i++); }' >last.c
	plugin first 200 last.c "$@"
	gcc -O1 "$WORKLOADS/shrinker.c" -o shrinker
}

test_a_library_that_shrinks_under_the_recorder() {
	build_shrinker -Wl,--build-id=none
	record_with "$PERF" --call-graph dwarf --unwind-now -- ./shrinker ./first.so
	"$PERF" script -F ip,dso >frames 2>said
	has frames first.so
	lacks said 'not finished'
}

test_a_library_that_shrinks_under_a_reader() {
	build_shrinker
	"$PERF" record -q -e cpu-clock:u -F 500 --call-graph dwarf,1024 -o - -- ./shrinker ./first.so 1500 |
		"$PERF" script -i - -F ip,sym >frames
	has frames ' first$'
}

test_a_library_written_over_under_a_reader() {
	need gcc
	need_events
	plugin first 200
	plugin other 200
	cp first.so p.so
	# shellcheck disable=SC2016,SC2094 # for the workload's shell, which watches the output
	"$PERF" record -q -e cpu-clock:u -F 500 -o - -- sh -c '
		for i in $(seq 300); do ./plugins ./p.so; grep -qs " first$" frames && break; done
		cp other.so p.so; ./plugins ./p.so' | "$PERF" script -i - -F ip,sym >frames
	has frames ' first$'
	has frames ' other$'
}

# start_as_nobody PROGRAM [OPTION...]: starts it as nobody under the recorder, and returns once it has been sampled.
start_as_nobody() {
	"$PERF" record -q -e cpu-clock:u -o perf.data "${@:2}" -- "${AS_NOBODY[@]}" sh -c "echo \$\$ >public/pid; exec $1" &
	recorder=$!
	eventually test -s public/pid
	"$WORKS" "$(cat public/pid)" 300
}

need_two_users() {
	need gcc setpriv
	need_events
	[ "$(id -u)" = 0 ] || skip "only root can record another user"
	chmod 755 .
	mkdir -m 700 private
	mkdir -m 777 public
}

test_a_program_swapped_for_a_link() {
	local id=0x0123456789abcdef0123456789abcdef01234567
	need_two_users
	echo 'int main(void) { for (;;); }' | gcc -x c - -Wl,--build-id=$id -o public/spin
	echo 'char s[] = "TOPSECRET"; int main(void) { }' | gcc -x c - -Wl,--build-id=$id -o private/spin
	mv public/spin spin
	# The first recording keeps the program that ran, and the second has only its path.
	for option in --buildid-all --no-buildid; do
		rm -f public/*
		cp spin public/spin
		start_as_nobody public/spin $option
		"${AS_NOBODY[@]}" ln -sf "$PWD/private/spin" public/spin
		kill -INT $recorder
		exits 130 wait $recorder
		empty "$(matching -rl TOPSECRET .debug perf.data)" "what was kept of root's file"
		"$PERF" archive -i perf.data -o archive.data 2>said
		lacks archive.data TOPSECRET
	done
	has said "public/spin: a link that another user may have made"
}

test_a_perf_map_that_is_a_link() {
	local map how
	need_two_users
	echo '0 7fffffffffff TOPSECRET' >private/map
	gcc -x c - -o public/spin <<-'END'
		#include <string.h>
		#include <sys/mman.h>
		int main(void)
		{
			char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		#ifdef __aarch64__
			memcpy(code, "\0\0\0\x14", 4);
		#else
			memcpy(code, "\xeb\xfe", 2);
		#endif
			__builtin___clear_cache(code, code + 4);
			((void (*)(void))code)();
		}
	END
	start_as_nobody public/spin
	kill -INT $recorder
	exits 130 wait $recorder
	map=/tmp/perf-$(cat public/pid).map
	at_exit rm -f "$map" "$map.first"
	cp private/map "$map.first"
	for how in "${AS_NOBODY[*]} ln -s $PWD/private/map" "ln $map.first"; do
		$how "$map"
		"$PERF" report -f -i perf.data --stdio >out 2>&1
		"$PERF" archive -f -i perf.data -o archive.data 2>/dev/null
		lacks out TOPSECRET
		lacks archive.data TOPSECRET
		has out "$map: a link that another user may have made"
		rm "$map"
	done
	ln -s "$PWD/private/map" "$map"
	"$PERF" report -i perf.data --stdio >out
	has out TOPSECRET
}

# Two new file systems number their inodes alike. This runs in a mount namespace of its own.
mount_another_file_over_the_program() {
	mount -t tmpfs -o mode=755 tmpfs public
	mount -t tmpfs -o mode=700 tmpfs private
	cp spin public/spin
	install -m 600 secret private/spin
	exec 3<public/spin
	"${AS_NOBODY[@]}" /proc/self/fd/3 &
	eventually grep -q public/spin /proc/$!/maps
	mount --bind private/spin public/spin
	echo $! >pid
	wait $! || true
}

test_a_file_mounted_over_a_program() {
	need_two_users
	unshare -m true 2>/dev/null || skip "cannot make a mount namespace"
	echo 'int main(void) { for (;;); }' | gcc -x c - -Wl,--build-id=none -o spin
	echo 'char s[] = "TOPSECRET"; int main(void) { }' | gcc -x c - -Wl,--build-id=none -o secret
	unshare -m bash "$0" mount_another_file_over_the_program &
	eventually test -s pid
	"$PERF" record -q -e cpu-clock:u -p "$(cat pid)" -- "$WORKS" "$(cat pid)" 100
	kill "$(cat pid)"
	lacks perf.data TOPSECRET
}

test_slices_of_a_touched_program() {
	local last
	need gcc
	need_events
	echo 'int main(void) { for (;;); }' | gcc -x c - -Wl,--build-id=none -o spin
	truncate -s 64M spin
	"$PERF" record -q -e cpu-clock:u --switch-output -- sh -c 'echo $$ >pid; exec ./spin' &
	eventually test -s pid
	for slice in 1 2 3 4; do
		"$WORKS" "$(cat pid)" 50
		[ $slice != 3 ] || touch spin
		kill -USR2 $!
		eventually sh -c "[ \$(ls perf.data.* | wc -l) -ge $slice ]"
	done
	at_least $((3 << 26)) "$(awk '$1 == "rchar:" { print $2 }' /proc/$!/io)" "the bytes allowed to be read"
	kill -INT $!
	exits 130 wait $!
	last=$(printf '%s\n' perf.data.* | sed -n 4p)
	"$PERF" report -i "$last" --stdio -s sym >out
	has out '\[\.\] main'
}

run_test "$@"
