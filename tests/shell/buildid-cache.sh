#!/bin/bash
# perf buildid-cache
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# build NUMBER: makes ./program and prints its build-id.
build() {
	echo "int main(void) { return $1; }" | gcc -g -x c - -o program
	readelf -n program | awk '/Build ID/ { print $3 }' | grep .
}

test_add_list_remove() {
	local id
	id=$(build 1)
	"$PERF" buildid-cache -v -a program 2>err
	has err "Adding $id .*program: Ok"
	same_files program ".debug/.build-id/${id:0:2}/${id:2}/elf"
	equal "$("$PERF" buildid-cache -l)" "$id $(realpath program)"
	"$PERF" buildid-cache -r program
	empty "$("$PERF" buildid-cache -l)"
	empty "$(find .debug -mindepth 1 ! -path '*/.build-id*')" "what is left"
	refuses 'not in the build-id cache' "$PERF" buildid-cache -r program
}

test_update_and_purge() {
	local id
	build 1 >/dev/null
	"$PERF" buildid-cache -a 'program,[vdso]'
	id=$(build 2)
	"$PERF" buildid-cache -a program
	objcopy --only-keep-debug program program.dbg
	objcopy --strip-all --add-gnu-debuglink=program.dbg program
	"$PERF" buildid-cache -u program
	same_files program ".debug/.build-id/${id:0:2}/${id:2}/elf"
	same_files program.dbg ".debug/.build-id/${id:0:2}/${id:2}/debug"
	equal "$("$PERF" buildid-cache -l | wc -l)" 3
	rm program
	equal "$("$PERF" buildid-cache -p program -l | cut -d ' ' -f 2)" '[vdso]'
	empty "$("$PERF" buildid-cache -P -l)"
}

test_shared_with_upstream() {
	local ours theirs
	need_upstream
	export PERF_BUILDID_DIR=$PWD/.debug
	ours=$(build 1)
	mv program first
	"$PERF" buildid-cache -a first
	theirs=$(build 2)
	"$UPSTREAM" buildid-cache -a program
	"$UPSTREAM" buildid-cache -l | sort >their.list
	"$PERF" buildid-cache -l | sort >our.list
	same_files our.list their.list
	has our.list "$ours"
	has our.list "$theirs"
	"$PERF" buildid-cache -r program
	"$UPSTREAM" buildid-cache -r first
	empty "$("$PERF" buildid-cache -l)"
}

test_refusals() {
	echo text >text
	mkfifo fifo
	echo 'int main(void) { return 0; }' | gcc -Wl,--build-id=none -x c - -o anonymous
	refuses 'not an ELF file' "$PERF" buildid-cache -a text
	refuses 'not a regular file' "$PERF" buildid-cache -a fifo
	refuses 'No such file' "$PERF" buildid-cache -a absent
	refuses 'no build-id' "$PERF" buildid-cache -a anonymous
	refuses 'say what to do' "$PERF" buildid-cache
}

run_test "$@"
