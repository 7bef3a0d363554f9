#!/bin/bash
# Defaults from perf's configuration
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

record_calls() {
	need gcc
	need_events
	gcc -O0 -g -fno-omit-frame-pointer "$WORKLOADS/calls.c" -o calls
	"$PERF" record -q -e cpu-clock:u -g -- ./calls
}

entries() {
	"$1" report -i perf.data --stdio --no-inline "${@:2}" | grep -v '^#' | sort
}

test_report_follows_it_as_upstream_does() {
	need_upstream
	record_calls
	printf '%s\n' '[report]' 'children = off' 'sort_order = sym' 'percent-limit = 2' \
		'[call-graph]' 'print-type = folded' 'order = caller' >.perfconfig
	entries "$PERF" >ours
	entries "$UPSTREAM" >theirs
	has ours '% .*main;right;left;leaf$'
	same_files ours theirs
	entries "$PERF" --children -g none -s dso >ours
	has ours '% +[0-9.]+% +calls'
	PERF_CONFIG=/dev/null entries "$PERF" >ours
	has ours ' leaf'
	lacks ours 'main;right'
}

test_record_follows_it() {
	printf '%s\n' '[call-graph]' 'record-mode = dwarf' 'dump-size = 1024' '[buildid]' "dir = $PWD/elsewhere" >.perfconfig
	record_calls
	"$PERF" evlist -v -i perf.data >events
	has events 'sample_stack_user: 1024'
	[ -d elsewhere/.build-id ] || fail "the cache is not where buildid.dir says"
	"$PERF" record -q -e cpu-clock:u -- true
	"$PERF" evlist -v -i perf.data >events
	has events '^cpu-clock'
	lacks events 'CALLCHAIN'
}

test_every_setting_has_its_option() {
	record_calls
	cat >.perfconfig <<-'END'
		[annotate] demangle = no
		disassembler_style = intel
		hide_src_code
		show_nr_samples
		show_total_period
		[llvm] clang-opt = -DX
		clang-path = clang
		[record] build-id = skip
		[call-graph] sort-key = function
		threshold = 1
		print-limit = 1
		[hist] percentage = relative
		[report] group = 0
		[stat] big-num = 0
		[tui] report = off
		top = off
		[top] children = 0
		[colors] top = red, default
	END
	"$PERF" annotate -i perf.data leaf >listing
	has listing 'qword ptr'
	lacks listing 'sink \+='
	entries "$PERF" -g folded --no-children -S leaf >ours
	equal "$(grep -c ';' ours)" 1 "the number of chains"
	"$PERF" record -q -e cpu-clock:u -- ./calls
	empty "$("$PERF" buildid-list -i perf.data)"
	"$PERF" stat -h >/dev/null
	"$PERF" top -h >/dev/null
}

test_mistakes_name_their_line() {
	printf '[report]\nchildren = perhaps\n' >.perfconfig
	refuses '\.perfconfig:2: report.children: give true or false' "$PERF" report
	printf '[report]\n\npercent-limit = 0,5\n' >.perfconfig
	refuses '\.perfconfig:3: report.percent-limit: .* 0 to 100' "$PERF" report
	printf '[report\n' >.perfconfig
	refuses '\.perfconfig:1: .*PERF_CONFIG=/dev/null' "$PERF" report
}

test_another_users_file_is_ignored() {
	[ "$(id -u)" = 0 ] || skip "only root can give a file away"
	printf '[report\n' >.perfconfig
	chown 12345 .perfconfig
	"$PERF" list sw >listed 2>said
	has said 'not owned by the current user'
}

run_test "$@"
