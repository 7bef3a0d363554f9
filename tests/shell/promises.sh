#!/bin/bash
# Promises to the users of each release
# SPDX-License-Identifier: GPL-2.0-only
# guest/promises.sh has those that need an attached BPF program.
# timeout: 600
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/releases.sh
. "$TESTS/shell/lib/releases.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

# Every option that takes a value takes one of these.
VALUES=(1 cpu-clock fp any mono relative intel rows always 1s 4K fifo:ctl ip comm '1,2' delta local-period)

# flags PROGRAM COMMAND: a line "SHORT LONG VALUE" for each of its options. A missing name is "-",
# and VALUE is none, required or optional.
flags() {
	"$1" "$2" -h | awk '/^    (-[^-]|    --)/ {
		short = long = "-"
		if ($1 !~ /^--/) { short = substr($1, 1, 2); sub(/^ +-.(, )?/, "") } else sub(/^ +/, "")
		if (match($0, /^--[^ []+/)) { long = substr($0, 1, RLENGTH); $0 = substr($0, RLENGTH + 1) }
		print short, long, (/^ </ ? "required" : /^\[=/ ? "optional" : "none") }'
}

# takes PROGRAM COMMAND WORD...: the options are parsed in order, so -h is reached only past the rest.
takes() {
	"$@" -h >said 2>&1 && [[ $(<said) = *' Usage: '* ]]
}

# still_takes COMMAND WORD...: notes it if only the release takes them. It is false if that does not.
still_takes() {
	takes "$OLD" "$@" || return 1
	takes "$PERF" "$@" || echo "$*: $(cat said)" >>refused
	echo "$*" >>tried
}

# try_flag COMMAND FLAG VALUE
try_flag() {
	local command=("$1") flag=$2 value words
	# These apply to the event before them.
	case $1:$flag in
	record:-G | stat:-G | *:--cgroup | *:--filter | *:--exclude-perf) command+=(-e fake:event) ;;
	esac
	if [ "$3" != required ]; then
		still_takes "${command[@]}" "$flag" || fail "the release does not take its own $1 $flag: $(cat said)"
		[[ $flag != --* ]] || still_takes "${command[@]}" "--no-${flag#--}" || true
	fi
	[ "$3" != none ] || return 0
	for value in "${VALUES[@]}"; do
		case $3:$flag in
		required:*) words=("$flag" "$value") ;;
		optional:--*) words=("$flag=$value") ;;
		optional:*) words=("$flag$value") ;;
		esac
		! still_takes "${command[@]}" "${words[@]}" || return 0
	done
	fail "the release takes none of VALUES for $1 $flag; add one that it does: $(cat said)"
}

check_flags() {
	local command short long value flag
	export DEBUGINFOD_URLS=file://$PWD SYSFS_PATH=$PWD/sys
	mkdir -p sys/kernel/tracing/events/fake/event
	echo 1 >sys/kernel/tracing/events/fake/event/id
	: >refused
	for command in $("$OLD" --list-cmds); do
		flags "$OLD" "$command" >old.flags
		flags "$PERF" "$command" >new.flags
		while read -r short long value; do
			# To be taken is not enough: it could be short for a longer name, or mean another option.
			has new.flags "^${short/%-/[^ ]+} ${long/%-/[^ ]+} "
			for flag in "$short" "$long"; do
				[ "$flag" = - ] || try_flag "$command" "$flag" "$value"
			done
		done <old.flags
		equal "$(wc -l <old.flags)" "$("$OLD" "$command" -h | count '^ {4,8}-')" "the number of options of $command"
	done
	echo "$(wc -l <tried) spellings were tried"
	at_least "$(wc -l <tried)" 500 "the number of spellings"
	empty "$(cat refused)" "what is no longer taken"
}

check_global_flags() {
	local words program
	for words in -v -vv --version -h --help --list-cmds help 'help record' '-p version' '--paginate version' \
		'--no-pager version' '--buildid-dir cache version' '--buildid-dir=cache version'; do
		for program in "$OLD" "$PERF"; do
			# shellcheck disable=SC2086 # several words
			"$program" $words >out
			has out .
		done
	done
}

old_record() {
	"$OLD" record -q -e cpu-clock -F 2000 "$@" >out
}

build_calls() {
	need gcc
	need_events
	gcc -O0 -g "$@" "$WORKLOADS/calls.c" -o calls
}

check_compressed() {
	build_calls
	old_record -z -g -- ./calls
	"$OLD" report --header-only >header
	has header '^# compressed'
	reads_alike perf.data ' leaf\+'
	same_view buildid-list
	"$OLD" record -q -e cpu-clock -z -g -o - -- ./calls >pipe.data
	reads_alike pipe.data ' leaf\+'
}

check_stack_dumps() {
	build_calls -fomit-frame-pointer
	old_record -F 500 --call-graph dwarf -- ./calls
	reads_alike perf.data ' right\+'
	old_record --call-graph dwarf --unwind-now -- ./calls
	reads_alike perf.data ' _start\+'
	old_record --call-graph dwarf,48 --unwind-now -- ./calls
	reads_alike perf.data 'truncated: dump too small'
}

check_archive() {
	build_calls
	old_record -N -g -- ./calls
	"$OLD" archive -q perf.data
	rm calls perf.data
	mkdir empty
	reads_alike perf.data.archive 'calls\.c:[0-9]' --symfs empty
	has samples ' __libc_start'
}

# The runtime's files are gone once record ends, so the names can only come from the recording.
check_bundle() {
	need_runtime node
	old_record --jit -g -- "${hot[@]}" 0.3
	"$OLD" report --header-only -I >header
	has header 'jitdump/'
	reads_alike perf.data 'hot\.js:[0-9]+$'
	has samples ':.?inner '
	# shellcheck disable=SC2016 # for that shell
	old_record -g -- sh -c '"$@" & wait; echo $!' - node --perf-basic-prof "${hot[@]:1}" 0.3
	rm "/tmp/perf-$(tail -n 1 out).map"
	reads_alike perf.data ':.?inner '
}

check_slices() {
	local slices slice
	need_runtime node
	old_record --jit -g --switch-output=1s -o slice -- "${hot[@]}" 1.3
	old_record --jit -g --overwrite -m 4 --timestamp-filename -o flight -- "${hot[@]}" 0.3
	slices=(slice.2* flight.2*)
	at_least ${#slices[@]} 3 "the number of slices"
	# The first and the last slice of a run may have no sample of the hot function, or none at all.
	for slice in "${slices[@]}"; do
		same_view script --ns -F +srcline --show-mmap-events -i "$slice"
		cat new.view >>"${slice%%.*}-samples"
	done
	has slice-samples ':.?inner '
	reads_alike flight.2* ':.?inner '
}

check_jvm_agent() {
	need_runtime java
	old_record --jit -g -- "${hot[@]}" 0.6
	reads_alike perf.data ' Hot\.step\(long, int\)'
	has samples 'Hot\.java:[0-9]+ \(inlined\)'

	# The agent may be in an image that is older than the recorder.
	record -- "${hot[0]}" -agentpath:"$RELEASE/build/release/libliveperf-jvmti.so" "${hot[@]:1}" 0.6
	rm "/tmp/jit-$("$PERF" script -F pid | first | tr -d ' ').dump"
	flat -s sym,srcline
	named 'Hot\..* Hot\.java:[0-9]' 20
}

# probe-maps.c uses each function that hooks have, and has no program to attach.
compile_and_run_probes() {
	local examples=(examples/*.c)
	"$PERF" record --clang-opt -DFUNCTION=/bin/sh:main "${examples[@]/#/-e}" --dry-run
	rm -f tick-*
	"$PERF" record -N --no-bpf-event --clang-opt -DSEED=3 -e probe-maps.c --hook-interval 20 -- \
		timeout 60 sh -c 'until [ -e tick-102 ]; do sleep 0.02; done' >out
	has out '^sum 12, text one, total 7, ticks [0-9]{3,}$'
}

check_probes() {
	need_bpf
	copy_probes
	compile_and_run_probes
	use_old_headers
	compile_and_run_probes
}

test_every_flag_of_every_command() { each_release check_flags; }
test_the_flags_before_a_command() { each_release check_global_flags; }
test_compressed_recordings() { each_release check_compressed; }
test_stack_dumps_and_unwind_now() { each_release check_stack_dumps; }
test_an_archive() { each_release check_archive; }
test_the_files_kept_in_a_recording() { each_release check_bundle; }
test_slices() { each_release check_slices; }
test_the_jvm_agents_jitdump() { each_release check_jvm_agent; }
test_probes_and_their_headers() { each_release check_probes; }

run_test "$@"
