#!/bin/bash
# The library of the shell suites
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # for the suites that are written here
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# These tests judge the library's checks, so they use none of them.

# ends_with STATUS BODY [LAST LINE]: a test with that body, beside the files that this makes.
ends_with() {
	local status=0
	rm -rf inner
	mkdir inner
	echo word | tee inner/text >inner/copy
	echo other >inner/other
	: >inner/nothing
	printf '. %q\n' "$TESTS"/shell/lib/{common,runtimes,stacks}.sh >suite.sh
	printf '%s\n' 'test_it() {' "$2" ': the last command' '}' "${3-run_test test_it}" >>suite.sh
	env -C inner bash ../suite.sh >said 2>&1 || status=$?
	if [ $status != "$1" ]; then
		printf 'status %s, not %s, from: %s\n' $status "$1" "$2"
		cat said
		exit 1
	fi
}

passes() { ends_with 0 "$@"; }
fails() { ends_with 1 "$@"; }
skips() { ends_with 2 "$@"; }

test_no_status_is_lost() {
	passes 'true | cat; echo "$(true)"; cat <(true)'
	passes 'false || true; if false; then :; fi; echo "$(false || true)"; text=$(false) || true'
	fails 'false'
	fails 'false | cat'
	fails 'echo "$(false)"'
	fails 'echo "$(false; true)"'
	fails 'echo "$(false | cat)"'
	fails 'echo "$(echo "$(cat absent)")"'
	fails 'local text=$(cat absent)'
	fails 'for word in $(cat absent); do :; done'
	fails 'while read -r word; do :; done < <(cat absent)'
	fails 'empty "$(has text absent)"'
	fails 'cd /; empty "$(sh -c "kill -KILL \$\$")"'
	grep -q '^suite.sh:5: .*failed with status 137' said
}

test_only_skip_skips() {
	skips 'skip "for a reason"'
	[ "$(tail -n 1 said)" = 'for a reason' ]
	skips 'need no-such-program'
	fails 'grep word absent'
	fails 'exit 2'
	fails 'if then'
	fails 'echo "$(false)"; skip "too late"'
}

test_a_test_has_to_run_to_its_end() {
	fails 'exit 0'
	fails true ''
	fails true 'run_test test_absent'
}

test_at_exit() {
	passes 'at_exit touch cleaned'
	[ -e inner/cleaned ]
	fails 'at_exit touch cleaned; grep word absent'
	[ -e inner/cleaned ]
}

test_has_and_lacks() {
	passes 'has text "^w.rd$"; lacks text other; lacks nothing .'
	fails 'has text other'
	fails 'has nothing ""'
	fails 'has absent word'
	fails 'has text word other'
	fails 'lacks text word'
	fails 'lacks absent word'
	fails 'lacks . word'
	fails 'lacks text "("'
	fails 'lacks text copy word'
}

test_comparisons() {
	passes 'equal a a; empty ""; at_least 10 9.5; at_least " 2" 2; at_least 1e+06 -1; same_files text copy'
	fails 'equal a b'
	fails 'equal "" ""'
	fails 'empty a'
	fails 'at_least 9.5 10'
	fails 'at_least "" 0'
	fails 'at_least 2 ""'
	fails 'at_least word 0'
	fails 'same_files text other'
	fails 'same_files nothing nothing'
	fails 'same_files absent absent'
}

test_statuses() {
	passes 'exits 3 sh -c "exit 3"; refuses "No such file" cat absent'
	fails 'exits 3 true'
	fails 'exits 1 sh -c "kill -KILL \$\$"'
	fails 'refuses no sh -c "echo no >&2"'
	fails 'refuses "another reason" cat absent'
	fails 'refuses "No such file" cat absent absent'
	fails 'refuses no sh -c "echo no >&2; kill -KILL \$\$"'
}

test_eventually() {
	passes '{ sleep 0.1; echo late >late; } & eventually has late late'
	fails 'PATIENCE=0 eventually false'
	fails 'PATIENCE=0 eventually lacks absent word'
}

test_filters() {
	passes 'equal "$(seq 200000 | first)" 1; equal "$(seq 200000 | first 2 | xargs)" "1 2"'
	passes 'equal "$(count word text):$(count other text)" 1:0; empty "$(matching other text)"'
	fails 'empty "$(matching word absent)"'
	fails 'echo "$(count word absent)"'
}

test_build_options() {
	passes 'built_with zstd'
	fails 'built_with nonsense || skip "it is off"'
	fails 'PERF=false built_with zstd || skip "it is off"'
}

test_shares() {
	local report='printf "%s\n" " 60.00% [.] hot" " 40.00% [.] cold" >flat'
	passes "$report; named hot 60"
	fails "$report; named hot 61"
	fails "$report; named absent 1"
	fails 'named hot 0'
	passes 'seq 20 >stacks; at_least "$(share stacks . "^1")" 55'
	fails 'seq 19 >stacks; at_least "$(share stacks . .)" 1'
	fails 'at_least "$(share absent . .)" 0'
}

# A reader that leaves early fails a pipeline only now and then, so no run would be sure to show it.
test_no_suite_leaves_a_pipe_unread() {
	local status=0
	grep -rnE --include='*.sh' '^[^#]*[^|]\| *(head\>|grep( -[a-zA-Z]+)* -[a-zA-Z]*[qml])' "$TESTS/shell" || status=$?
	[ $status = 1 ]
}

# The second would run twice, and the first never.
test_no_suite_has_two_tests_of_one_name() {
	local twice
	twice=$(grep -roE --include='*.sh' '^test_\w+' "$TESTS/shell" | sort | uniq -d)
	echo "$twice"
	[ -z "$twice" ]
}

run_test "$@"
