#!/bin/bash
# The frames of PHP, read from outside
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

CALLS=$WORKLOADS/calls.php
JIT=(-d opcache.enable_cli=1 -d opcache.file_update_protection=0 -d opcache.jit_buffer_size=32M)

line_of() {
	grep -n "// $1\$" "$CALLS" | cut -d : -f 1
}

# Writes "stacks": a line for each sample with PHP's frames, innermost first, without directories.
php_stacks() {
	"$PERF" script -F ip,sym | awk '
		$2 ~ /^php::/ { $1 = ""; sub(/^ php::/, ""); gsub(/\/[^ ]*\//, ""); sub(/:calls.php$/, ""); line = line $0 ";" }
		$2 == "[unread]" { line = line $2 ";" }
		!NF && line { print line; line = "" }' | tr '\134' . >stacks
}

# mostly AMONG STACK: of the stacks that have the first text, 90% are just the second.
mostly() {
	local all
	all=$(grep -cF -- "$1" stacks || true)
	at_least "$all" 20 "the number of stacks with $1"
	at_least "$(grep -cxF -- "$2" stacks || true)" $((all * 9 / 10)) \
		"the number of '$2' in"$'\n'"$(grep -F -- "$1" stacks | sort | uniq -c | sort -rn | first 5 | cut -c -300)"$'\n'
}

every_kind_of_call() {
	need_runtime "$1"
	record --jit -g -- "${hot[0]}" "${@:2}" "$CALLS" 0.08 shares generators shared fibers closures internal magic evaluated
	equal "$(cat out)" "done" "the program's output"
	lacks err 'warning'
	php_stacks
	mostly 'App.Cart::heavy;' 'App.spin;App.Cart::heavy;App.shares;{main};'
	has stacks '^App.spin;App.Cart::légère;App.shares;'
	mostly 'App.outlet;App.generators;' 'App.spin;App.source;App.relay;App.outlet;App.generators;{main};'
	mostly 'App.outlet;App.shared;' 'App.spin;App.source;App.relay;App.outlet;App.shared;{main};'
	mostly 'App.in_fiber;' 'App.spin;App.in_fiber;Fiber::resume;App.fibers;{main};'
	mostly '{closure}' "App.spin;{closure}:calls.php:$(line_of CLOSURE);array_map;App.closures;{main};"
	mostly 'App.internal;' 'hash;App.internal;{main};'
	mostly '__call;' 'App.spin;App.Cart::__call;App.magic;{main};'
	has stacks "^App.spin;\{main\}:calls.php\([0-9]+\) : eval\(\)'d code;App.evaluated;"
}

test_calls() { every_kind_of_call php; }
test_calls_in_newest_php() { every_kind_of_call php-newest; }
test_calls_with_tracing_jit() { every_kind_of_call php "${JIT[@]}" -d opcache.jit=tracing; }
test_calls_with_function_jit() { every_kind_of_call php "${JIT[@]}" -d opcache.jit=function; }
test_calls_with_newest_jit() { every_kind_of_call php-newest "${JIT[@]}" -d opcache.jit=tracing; }

test_shares_of_functions_and_lines() {
	need_runtime php
	record --jit -g -- php "$CALLS" 0.8 shares lines
	php_stacks
	three_to_one "$(count '::heavy;' stacks)" "$(count '::légère;' stacks)"
	flat -s sym,srcline
	has flat '\] App\\lines +calls.php:'
	# A line has too few samples of its own to judge by.
	flat --children -s srcline
	three_to_one "$(percent "calls.php:$(line_of MOST) *$")" "$(percent "calls.php:$(line_of REST) *$")"
}

test_c_frames_lie_between() {
	need_runtime php
	record --jit -g -- php "$CALLS" 0.3 closures deep
	"$PERF" report --stdio --no-children -s sym -g folded,caller >folded
	has folded 'zend_execute;\{main\} [^;]*;App\\closures;array_map;[^;]*;zend_call_function;\{closure\} [^;]*:[0-9]+;App\\spin'
	php_stacks
	mostly 'App.spin;App.deep;' "App.spin;$(printf 'App.deep;%.0s' {0..1000}){main};"
}

# Without opcache, each request compiles its script into the memory that the last one has freed.
test_workers_of_fpm_reuse_their_functions() {
	local fpm name master
	local -A rounds=([aaa]=300000 [bbb]=100000)
	need_events
	need cgi-fcgi
	fpm=$(printf '%s\n' /usr/sbin/php-fpm[0-9]* | tail -n 1)
	[ -x "$fpm" ] || skip "php-fpm is not installed"
	printf '%s\n' '[global]' "error_log = $PWD/fpm.log" '[pool]' "listen = $PWD/socket" 'pm = static' \
		'pm.max_children = 2' >fpm.conf
	for name in aaa bbb; do
		cat >$name.php <<-END
			<?php
			class Class_$name { function method_$name() { for (\$i = \$n = 0; \$i < ${rounds[$name]}; \$i++) \$n ^= \$i; } }
			function function_$name() { (new Class_$name)->method_$name(); }
			for (\$i = 0; \$i < 5; \$i++) function_$name();
			echo "served";
		END
	done
	cat >requests <<-'END'
		for name in $(printf 'aaa aaa bbb bbb %.0s' {1..25}); do
			SCRIPT_FILENAME=$PWD/$name.php REQUEST_METHOD=GET cgi-fcgi -bind -connect socket </dev/null
		done
	END
	"$fpm" -n -F -R -y fpm.conf &
	master=$!
	at_exit kill $master
	eventually grep -q 'ready to handle' fpm.log
	record --jit -g -p $master --children -- bash requests
	has out served
	lacks err 'warning'
	php_stacks
	for name in aaa bbb; do
		mostly $name "Class_$name::method_$name:$name.php;function_$name:$name.php;{main}:$name.php;"
	done
	lacks stacks 'aaa.*bbb|bbb.*aaa'
	at_least "$(count aaa stacks)" $((2 * $(count bbb stacks))) "the samples of the longer script"
	at_least $((4 * $(count bbb stacks))) "$(count aaa stacks)" "four times those of the shorter"
}

# stand_in VERSION [SYMBOL]: builds a program that looks like such a PHP.
stand_in() {
	cat >php.c <<-END
		#include <time.h>
		const char header[] = "X-Powered-By: PHP/$1";
		int zend_execute, ${2:-executor_globals};
		int main(void) { while (clock() < CLOCKS_PER_SEC / 10); }
	END
	cc -rdynamic -o php php.c
}

test_other_builds_are_refused() {
	need_events
	need cc
	stand_in 8.1.30
	record --jit -- ./php
	has err 'is PHP 8.1.30, whose frames are left out: only versions 8.2 to 8.[0-9]+ are known'
	stand_in 8.4.1 executor_globals_id
	record --jit -- ./php
	has err 'is PHP 8.4.1, .*only builds without thread safety'
}

run_test "$@"
