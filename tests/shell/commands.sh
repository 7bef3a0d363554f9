#!/bin/bash
# The command line as a whole
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

test_every_option_is_in_the_manual() {
	local command option missing=
	[ -d "$ROOT/Documentation" ] || skip "the manual's source is not installed"
	for command in $("$PERF" --list-cmds); do
		(
			cd "$ROOT/Documentation"
			sed -n 's|^include::\(.*\)\[\]|\1|p' "perf-$command.txt" | xargs cat "perf-$command.txt"
		) >page
		"$PERF" "$command" -h >help
		while read -r option; do
			grep -Eq -- "--(\[no-\]|no-)?$option\b" page || missing+=" $command:$option"
		done < <(sed -nE 's/^ +(-., +)?--([a-z0-9_-]+).*/\2/p' help)
	done
	equal "$missing" "" "what the manual lacks"
}

test_other_commands_are_handed_on() {
	mkdir bin loop
	printf '#!/bin/sh\necho plugin "$@"\n' >bin/perf-extra
	printf '#!/bin/sh\necho system "$@"\n' >bin/perf
	# shellcheck disable=SC2016 # for the wrapper
	printf '#!/bin/sh\nexec "$PERF" "$@"\n' >loop/perf
	chmod +x bin/* loop/*
	equal "$(PATH=$PWD/bin "$PERF" extra 'a b')" "plugin a b"
	equal "$(PATH=$PWD/loop:$(dirname "$PERF"):$PWD/bin "$PERF" lock report)" "system lock report"
}

test_a_file_that_shrinks() {
	need_events
	"$PERF" record -q -e cpu-clock -F 20000 -- sh -c 'ulimit -t 2; while :; do :; done' || true
	# Its output is many times a pipe's capacity, so it is still reading when the file goes.
	{ "$PERF" script -F +misc -i perf.data 2>said || echo $? >status; } | {
		read -r _
		: >perf.data
		cat >/dev/null
	}
	equal "$(cat status)" 1 "the exit status"
	has said 'perf.data: it shrank'
}

test_the_runner_itself() {
	"$PERF" test list 'string pool' >listed
	has listed '^ *[0-9]+\.[0-9]+: string pool$'
	"$PERF" test "$(awk '/pool/ { print $1 + 0 }' listed)" 'untrusted text' -s pool >results
	has results 'string pool +: Skip \(user override\)'
	has results '^1 passed, 0 failed, 1 skipped$'
	refuses 'no test matches' "$PERF" test 'no such test'
}

run_test "$@"
