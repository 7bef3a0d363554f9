#!/bin/bash
# Each kind of file and pipe, to and from upstream perf
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

KINDS=('' -g -z '-z -g --buildid-mmap' '--call-graph dwarf,1024' '-e {task-clock:u,faults:u} -d'
	'-e task-clock:u --group -s --switch-events' '-k raw --sample-cpu --user-regs --namespaces')

build_calls() {
	need gcc
	need_events
	gcc -O0 -g -fno-omit-frame-pointer "$WORKLOADS/calls.c" -o calls
}

# record_kind PERF OPTIONS OUTPUT
record_kind() {
	local options
	read -ra options <<<"$2"
	# Only root may ask for these.
	[ "$(id -u)" = 0 ] || read -ra options <<<"${2/--namespaces/}"
	"$1" record -q -e cpu-clock:u -F 1000 "${options[@]}" -o "$3" -- "$PWD/calls" 1
}

# samples PERF FILE: a line for each, and nothing on standard error. A pipe's name ends in .pipe.
# Only the program's functions are named, since upstream misnames stubs.
samples() {
	local input=$2
	[[ $input != *.pipe ]] || input=-
	"$1" script -i "$input" -G --ns -F tid,time,event,ip,sym <"$2" 2>said |
		awk '{ print $1, $2, $3, $4, ($5 ~ /^(leaf|left|right|main)$/ ? $5 : "other") }' | sort
	# A busy hypervisor can make the kernel drop samples, whoever records.
	matching -v '^(Warning:|Processed [0-9]+ samples and lost .*|)$|buffers were full' said >complaints
	lacks complaints .
}

both_read() {
	samples "$PERF" "$1" >ours
	samples "$UPSTREAM" "$1" >theirs
	has ours ' leaf$'
	same_files ours theirs
}

# Walks a pipe's records by their sizes.
is_aligned() {
	od -An -v -tu2 -w8 -j16 "$1" | awk '
		!left-- { if ($4 % 8 || !$4) { print "type " $1 " has size " $4; exit 1 } left = $4 / 8 - 1 }
		END { if (!NR) exit 1 }' ||
		fail "$1 is not aligned"
}

test_ours_in_theirs() {
	local kind
	build_calls
	need_upstream
	for kind in "${KINDS[@]}" '--call-graph dwarf --unwind-now'; do
		echo "record $kind"
		record_kind "$PERF" "$kind" our.data
		both_read our.data
		record_kind "$PERF" "$kind" - >our.pipe
		both_read our.pipe
		is_aligned our.pipe
		"$UPSTREAM" report -i - --stdio --header <our.pipe >/dev/null 2>said
		lacks said 'Invalid|ERROR|failed|unknown'
	done
}

# timeout: 900
test_theirs_in_ours() {
	local kind
	build_calls
	need_upstream
	for kind in "${KINDS[@]}"; do
		# Since 6.3, braces are the only way to a group.
		! upstream_at_least 6.3 || kind=${kind/--group/}
		echo "record $kind"
		record_kind "$UPSTREAM" "$kind" their.data
		both_read their.data
		record_kind "$UPSTREAM" "$kind" - >their.pipe
		samples "$PERF" their.pipe >ours
		has ours ' leaf$'
	done
}

test_what_inject_writes() {
	local recorder
	build_calls
	need_upstream
	for recorder in "$PERF" "$UPSTREAM"; do
		record_kind "$recorder" -g first.data
		record_kind "$recorder" -g - >first.pipe
		"$PERF" inject -b -i first.data >from-file.pipe
		"$PERF" inject -b -i - <first.pipe >from-pipe.pipe
		"$PERF" inject -b -i - -o from-pipe.data <first.pipe
		is_aligned from-file.pipe
		is_aligned from-pipe.pipe
		both_read from-file.pipe
		both_read from-pipe.pipe
		both_read from-pipe.data
	done
}

# As on arm64. perf tells from the section's size whether they follow.
test_a_topology_without_dies() {
	local cpu=sys/devices/system/cpu
	build_calls
	need_upstream
	mkdir -p $cpu/cpu{0,1}/topology
	echo 0-1 | tee $cpu/{online,present} $cpu/cpu{0,1}/topology/core_siblings_list >/dev/null
	echo 0 | tee $cpu/cpu{0,1}/topology/physical_package_id $cpu/cpu0/topology/{core_id,thread_siblings_list} >/dev/null
	echo 1 | tee $cpu/cpu1/topology/{core_id,thread_siblings_list} >/dev/null
	need_two_cpus
	taskset -pc 0,1 $$ >/dev/null
	SYSFS_PATH=$PWD/sys record_kind "$PERF" '' our.data
	"$PERF" inject -i our.data >our.pipe
	both_read our.pipe
	"$PERF" report -i - --header-only -I <our.pipe >header
	has header 'CPU 1: Core ID 1, Socket ID 0$'
}

test_slices_and_archives() {
	local file
	build_calls
	need_upstream
	record_kind "$PERF" '-g --overwrite --timestamp-filename' slice
	"$PERF" archive -o whole.data slice.2* >/dev/null 2>&1
	for file in slice.2* whole.data; do
		both_read "$file"
	done
}

# perf 6.1 stops at the mark that ends the features, and only there forms a group on request.
test_the_end_of_a_pipes_header() {
	build_calls
	need_upstream
	record_kind "$PERF" '-e task-clock:u' - >our.pipe
	"$PERF" report -i - --header-only -I <our.pipe >header
	has header '^# hostname'
	lacks header 'DOMAIN|schedstat'
	"$UPSTREAM" report -i - --header-only <our.pipe >header 2>said
	lacks said .
	has header '^# hostname'
	upstream_at_least 7.0 && return
	"$UPSTREAM" report -i - --stdio --group <our.pipe >grouped
	has grouped "events '.*cpu-clock:u, task-clock:u"
}

test_deferred_call_chains() {
	local mode
	build_calls
	need_upstream
	refuses 'only fp takes defer' "$PERF" record --call-graph dwarf,defer -- true
	for mode in fp,defer fp,20,defer fp,defer,20; do
		"$PERF" record -e cpu-clock:u -F 2000 --call-graph $mode -- ./calls 2 2>said
		stacks "$PERF" --no-inline >ours
		at_least "$(share ours '^leaf;' '^leaf;(left;|right;|left;right;)main;')" 99
	done
	! grep -q 'can defer' said || return 0
	"$PERF" report --stats >counts
	has counts CALLCHAIN_DEFERRED
	"$PERF" buildid-list >ids
	has ids libc
	if upstream_at_least 6.19; then
		stacks "$UPSTREAM" --no-inline >theirs
		equal "$(leaf_and_callers ours | sort)" "$(leaf_and_callers theirs | sort)" "the innermost frames"
		"$UPSTREAM" record -q -e cpu-clock:u --call-graph fp,defer -o their.data -- "$PWD/calls" 2
		stacks "$PERF" --no-inline -i their.data >theirs
		at_least "$(share theirs '^leaf;' '^leaf;(left;|right;|left;right;)main;')" 99
	fi
	"$PERF" inject --convert-callchain -i perf.data -o plain.data
	stacks "$PERF" --no-inline -i plain.data >plain
	same_files ours plain
	both_read plain.data
}

run_test "$@"
