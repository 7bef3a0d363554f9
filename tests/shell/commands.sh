#!/bin/bash
# The command line as a whole
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

test_every_option_is_in_the_manual() {
	local command option missing='' checked=0
	[ -d "$ROOT/Documentation" ] || skip "the manual's source is not installed"
	for command in $("$PERF" --list-cmds); do
		(
			cd "$ROOT/Documentation"
			sed -n 's|^include::\(.*\)\[\]|\1|p' "perf-$command.txt" | xargs cat "perf-$command.txt"
		) >page
		"$PERF" "$command" -h >help
		while read -r option; do
			grep -Eq -- "--(\[no-\]|no-)?$option\b" page || missing+=" $command:$option"
			checked=$((checked + 1))
		done < <(sed -nE 's/^ +(-., +)?--([a-z0-9_-]+).*/\2/p' help)
	done
	at_least $checked 400 "the number of options"
	empty "$missing" "what the manual lacks"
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
	exits 137 "$PERF" record -q -e cpu-clock -F 20000 -- sh -c 'ulimit -t 2; while :; do :; done'
	# Its output is many times a pipe's capacity, so it is still reading when the file goes.
	exits 1 "$PERF" script -F +misc -i perf.data 2>said | {
		read -r _
		: >perf.data
		cat >/dev/null
	}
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

test_only_listed_skips_pass_the_check() {
	local check=$ROOT/scripts/check-skips entry
	[ -x "$check" ] || skip "this is no checkout"
	"$PERF" test -v 'string pool' -s pool >log
	echo 'always | Base library: string * | user override' >list
	"$check" list log
	sed -i 's/$/\r/' log
	"$check" list log
	for entry in '' '# always | * | *' 'always | Base library: other | *' 'always | * | another reason'; do
		echo "$entry" >list
		exits 1 "$check" list log >said
		has said '^unexpected skip: Base library: string pool \| user override$'
		has said 'add the skip to list'
	done
	echo 'no-micromamba | * | *' >list
	mkdir bin
	ln -s /bin/true bin/micromamba
	PATH=$PWD/bin:$PATH exits 1 "$check" list log >said
	echo 'sometimes | * | *' >list
	refuses "'sometimes' is no condition" "$check" list log
	echo '1 passed, 0 failed, 2 skipped' >log
	exits 1 "$check" "$TESTS/expected-skips.txt" log >said
	has said '2 more are counted'
}

test_a_whole_clone_may_not_skip_the_promises() {
	local tree
	[ -x "$ROOT/scripts/check-skips" ] || skip "this is no checkout"
	need git
	mkdir -p whole/scripts
	cp "$ROOT/scripts/check-skips" whole/scripts
	cp -r whole tarball
	git init -q whole
	git -C whole add .
	for tree in first second; do
		git -C whole -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m $tree
	done
	git clone -q --depth 1 "file://$PWD/whole" shallow
	printf '%s\n' ' 1: Promises to users' ' 1.1: slices : Skip (there is no git history with the commit)' >log
	for tree in tarball shallow; do
		$tree/scripts/check-skips "$TESTS/expected-skips.txt" log
	done
	exits 1 whole/scripts/check-skips "$TESTS/expected-skips.txt" log >said
	has said '^unexpected skip: Promises to users: slices'
}

run_test "$@"
