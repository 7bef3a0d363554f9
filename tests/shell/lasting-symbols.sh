#!/bin/bash
# Symbols that outlive their files
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

# Records first.so; the arguments are for record.
record_plugin() {
	need_events
	[ -e first.so ] || plugin first 200
	record_with "$PERF" "$@" -- ./plugins ./first.so
}

run_report() {
	"$PERF" report --stdio --sort sym "$@" >output 2>&1
}

test_rebuilt_and_cached() {
	record_plugin
	plugin other 200
	cat other.so >first.so
	run_report
	has output '\[\.\] first'
	rm first.so
	run_report
	has output '\[\.\] first'
}

test_rebuilt_and_not_cached() {
	record_plugin -N
	plugin other 200
	mv other.so first.so
	run_report
	has output '\[\.\] 0x'
	lacks output '\[\.\] (first|other)'
}

test_cut_file_is_called_damaged() {
	record_plugin -N
	touch -r first.so time
	truncate -s -1 first.so
	touch -r time first.so
	run_report
	has output 'is damaged.*first.so'
}

# record_two_builds TOOL HOW: p.so is first.so for one run, and then other.so by that command.
record_two_builds() {
	rm -f p.so
	cp first.so p.so
	cp other.so next.so
	record_with "$1" -- sh -c "./plugins ./p.so; $2 next.so p.so; ./plugins ./p.so"
	"$PERF" script -F pid,ip,sym | awk '$3 ~ /^(first|other)$/ && !seen[$1, $3]++ { print $3 }' | xargs
}

test_rebuilt_while_recording() {
	need_events
	need_upstream
	plugin first 200
	plugin other 200
	equal "$(record_two_builds "$PERF" 'cp --remove-destination')" 'first other'
	rm -r .debug
	equal "$(record_two_builds "$UPSTREAM" mv)" other
	run_report
	has output 'the file has changed'
}

test_written_over_with_no_build_id() {
	record_plugin -B
	plugin other 200
	cat other.so >first.so
	run_report
	lacks output '\[\.\] (first|other)'
	has output 'the file has changed'
}

test_only_touched() {
	need_events
	plugin first 200
	record_with "$PERF" -N -- sh -c './plugins ./first.so; for i in 1 2 3 4 5; do LD_PRELOAD=./first.so touch first.so; done'
	run_report
	has output '\[\.\] first'
	plugin first 200 -Wl,--build-id=none
	record_plugin
	touch first.so
	run_report
	has output '\[\.\] first'
	plugin other 200 -Wl,--build-id=none
	cat other.so >first.so
	run_report
	has output '\[\.\] 0x'
	lacks output '\[\.\] (first|other)'
}

test_programs_are_not_kept_busy() {
	need_events
	need unshare
	unshare -m true 2>/dev/null || skip "cannot make a mount namespace"
	mkdir disk
	unshare -m "$PERF" record -q -e cpu-clock:u -- sh -ec '
		mount -t tmpfs none disk; cp /bin/sleep disk; disk/sleep 0.2; : >disk/sleep; rm disk/sleep; umount disk'
}

test_stripped_since() {
	record_plugin
	strip -o stripped first.so
	mv stripped first.so
	run_report --sort sym,srcline
	has output '\[\.\] first .*plugins.c:[0-9]+'
}

test_cut_in_the_kept_files() {
	record_plugin
	"$PERF" archive -q perf.data
	head -c -1 perf.data.archive >cut.data
	run_report -i cut.data
	has output 'cut short: every record is there, but not the files'
	has output '\[\.\] first'
}

test_bytes_after_the_last_section() {
	need_upstream
	record_plugin -N
	"$PERF" archive -q perf.data
	record_with "$UPSTREAM" -N -- ./plugins ./first.so
	seq 5000 | tee -a perf.data >>perf.data.archive
	run_report
	lacks output 'cut short'
	rm first.so
	run_report -i perf.data.archive
	lacks output 'cut short'
	has output '\[\.\] first'
}

test_separate_debug_file() {
	plugin first 200
	objcopy --only-keep-debug --compress-debug-sections=zstd first.so first.debug
	objcopy --strip-all --add-gnu-debuglink=first.debug first.so
	record_plugin -N
	run_report --sort sym,srcline
	has output '\[\.\] first .*plugins.c:[0-9]+'
	rm first.debug
	run_report
	has output '\[\.\] first.so\+0x'
	lacks output '\[\.\] first( |$)'
}

test_no_address_space_for_a_file() {
	# A sanitizer reserves terabytes.
	! grep -aq '__[at]san_init' "$PERF" || PERF=$ROOT/perf
	[ -x "$PERF" ] || skip "there is no build without sanitizers"
	record_plugin -N
	truncate -s 1G first.so
	run_report
	has output '\[\.\] first'
	ulimit -v 500000
	refuses "first.so: out of address space; raise 'ulimit -v' from 500000$" "$PERF" report --stdio
}

test_same_names_as_upstream() {
	need_events
	need_upstream
	need node
	record_with "$PERF" -N -- node -e 'JSON.stringify(Array.from({ length: 1e5 }, (_, i) => ({ i })))'
	# Debian's later builds of perf have a demangler that keeps a function's parameters.
	local script=(script -F 'ip,sym,dso')
	! upstream_at_least 6.2 || script+=(--no-demangle)
	"$PERF" "${script[@]}" | awk '{ $1 = $1; print }' >ours
	"$UPSTREAM" "${script[@]}" | awk '{ $1 = $1; print }' >theirs
	# Upstream leaves some PLT stubs unnamed, and misnames others.
	paste ours theirs | awk -F '\t' '$1 !~ /@plt|\[unknown/ { print ($1 == $2 ? "same" : "differs"), $0 }' >both
	at_least "$(share both . '^same')" 99 "the share of equal names ($(matching -m 3 ^differs both))"
}

run_test "$@"
