#!/bin/bash
# Programs and libraries that go while they are recorded
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

# build [FLAG...]: two libraries with the same code under different names.
build() {
	need gcc
	need_events
	plugin first 200 "$@"
	plugin other 200 "$@"
}

# The functions of the libraries that have samples, once for each process, in the order of time.
functions() {
	"$PERF" script -F pid,ip,sym "$@" | awk '$3 ~ /^(first|other)$/ && !seen[$1, $3]++ { print $3 }' | xargs
}

# deploy HOW [OPTION...]: p.so is first.so, then by that command other.so, and then it is removed.
deploy() {
	cp first.so p.so
	cp other.so next.so
	"$PERF" record -q -N -e cpu-clock:u "${@:2}" -- sh -c "./plugins ./p.so ./p.so; $1 next.so p.so; ./plugins ./p.so; rm p.so"
}

test_replaced_and_removed() {
	for id in sha1 none; do
		build -Wl,--build-id=$id
		for how in mv cp; do
			deploy $how
			equal "$(functions)" 'first other' "with $how and the id $id"
		done
	done
	"$PERF" archive -q perf.data
	equal "$(functions -i perf.data.archive)" 'first other' "in an archive"
}

test_a_pipe_carries_what_has_gone() {
	need_upstream
	build -Wl,--build-id=none
	deploy mv -o - >piped.data
	equal "$(functions -i - <piped.data)" 'first other'
	"$UPSTREAM" report -i piped.data --stdio -s dso >out
	has out p.so
}

test_a_build_that_comes_back_to_its_path() {
	local each="cp \$name.so next.so; mv next.so p.so; ./plugins ./p.so"
	build -Wl,--build-id=sha1
	"$PERF" record -q -N -e cpu-clock:u -o - -- \
		sh -c "for name in first other first other; do $each; done; rm p.so" >piped.data
	equal "$(functions -i piped.data)" 'first other first other'
	"$PERF" archive -q piped.data
	equal "$(functions -i piped.data.archive)" 'first other first other' "in an archive"
}

test_a_file_that_stays_is_not_copied() {
	build
	record_with "$PERF" -N -- ./plugins ./first.so
	lacks perf.data inlined_step
}

remove_once_held() {
	eventually sh -c "ls -l /proc/$1/fd >descriptors; grep -q /p.so descriptors"
	rm p.so
	wait "$1"
}

# Only root could open the mapping of a file that is gone, so "as" runs a command as another user.
# "late" loads p.so, removes it if it has an argument, and calls it once it is gone.
build_late() {
	gcc -O1 -x c - -o late <<-'END'
		#include <dlfcn.h>
		#include <time.h>
		#include <unistd.h>
		int main(int argc, char **argv)
		{
			void (*work)(void) = dlsym(dlopen("./p.so", RTLD_NOW), "work");

			if (argc > 1)
				unlink("p.so");
			while (!access("p.so", F_OK))
				usleep(1000);
			while (clock() < CLOCKS_PER_SEC / 3)
				work();
		}
	END
	cp "$PERF" perf
	chmod 777 .
	as=()
	[ "$(id -u)" != 0 ] || as=(setpriv --reuid 65534 --regid 65534 --clear-groups)
}

test_removed_as_soon_as_it_is_loaded() {
	build
	build_late
	for unwind in --no-inherit --unwind-now; do
		cp first.so p.so
		"${as[@]}" ./perf record -q -e cpu-clock:u --call-graph dwarf,1024 $unwind -- ./late at-once
		stacks "$PERF" -f >seen
		at_least "$(share seen . ';work;main;')" 90 "the share of whole stacks with $unwind"
	done
}

test_removed_before_its_first_sample() {
	local slice
	build -Wl,--build-id=none
	build_late
	cp first.so p.so
	"${as[@]}" ./perf record -q -e cpu-clock:u --call-graph dwarf,1024 --unwind-now --switch-output=8K -- ./late &
	remove_once_held $!
	slice=$(printf '%s\n' perf.data.* | tail -n 2 | first)
	stacks "$PERF" -f -i "$slice" >seen
	at_least "$(share seen . 'first;work;main;')" 90 "the share of whole stacks in a slice"
	cp first.so p.so
	"${as[@]}" ./late &
	eventually grep -q p.so /proc/$!/maps
	"${as[@]}" ./perf top --stdio -e cpu-clock:u -d 1 -p $! >out </dev/null &
	remove_once_held $!
	has out ' first$'
}

run_test "$@"
