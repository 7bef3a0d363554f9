#!/bin/bash
# What is particular to the runtimes Deno, Bun and numba
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/runtimes.sh
. "$TESTS/shell/lib/runtimes.sh"

test_deno_keeps_the_users_flags_and_log() {
	need_runtime deno
	DENO_V8_FLAGS=--expose-gc record --jit -- "${hot[0]}" eval 'console.log(typeof gc, Deno.env.get("DENO_V8_FLAGS"))'
	equal "$(cat out)" "function --expose-gc"
	equal "$(echo isolate-*)" 'isolate-*'
	record --jit -- "${hot[0]}" eval --v8-flags=--expose-gc,--log-code 'setTimeout(() => {}, 100)'
	has isolate-*-v8.log '^code-creation'
}

test_deno_in_an_unwritable_directory() {
	need_runtime deno
	record --jit -- env -C /proc "${hot[@]}" 0.4
	equal "$(cat out)" "done"
	flat --lang-only
	named '\] (inner|middle) ' 25
	record --jit -- env -C /proc "${hot[0]}" eval --v8-flags=--logfile=-,--no-log 'console.log("done")'
	equal "$(cat out)" "done"
	has err 'for Deno in process [0-9]+, nothing is switched on.*not writable'
}

test_deno_may_still_start_programs() {
	need_runtime deno
	need node
	echo 'new Deno.Command(Deno.args[0], { args: Deno.args.slice(1), stdout: "inherit" }).outputSync()' >start.js
	record --jit -- "${hot[0]}" run --allow-run=node start.js node -p '"done"' -- -A
	equal "$(cat out)" "done"
	record --jit -- "${hot[0]}" run --allow-run start.js node --no-turbo-inlining "${IN_STEP[@]}" "$HOT/hot.js" 0.4
	equal "$(cat out)" "done"
	flat --lang-only
	named '\] (inner|middle) ' 25
}

test_deno_task() {
	need_runtime deno
	echo '{ "tasks": { "hot": "echo flags:$'"DENO_V8_FLAGS && ${hot[*]}"' 0.4" } }' >deno.json
	record --jit -- "${hot[0]}" task hot
	equal "$(cat out)" $'flags:\ndone'
	flat --lang-only
	named '\] (inner|middle) ' 25
}

test_denos_env_file_is_not_overridden() {
	need_runtime deno
	local guard
	echo DENO_V8_FLAGS=--expose-gc >.env
	echo 'console.log(typeof gc)' >gc.js
	mkdir below
	for guard in --jit --no-jit-guard; do
		record --jit $guard -- env -C below "${hot[0]}" run --env-file ../gc.js
		equal "$(cat out)" "$(env -C below "${hot[0]}" run --env-file ../gc.js)"
		has err 'for Deno.*nothing is switched on.*--env-file'
	done
}

test_denos_log_stays_without_the_guard() {
	need_runtime deno
	DENO_V8_FLAGS=--log-code record --jit --no-jit-guard -- "${hot[0]}" eval 'console.log(Deno.pid)'
	has isolate-*-v8.log '^code-creation'
	rm "/tmp/perf-$(cat out).map"
}

test_deno_and_bun_without_the_guard() {
	local runtime
	for runtime in deno bun; do
		need_runtime $runtime
		TMPDIR=$PWD record --jit --no-jit-guard -- "${hot[@]}" 0.4
		flat --lang-only
		named '\] (inner|middle) ' 25
		equal "$(echo jit-* isolate-*)" 'jit-* isolate-*'
	done
}

test_neither_is_taken_for_nodejs() {
	need_runtime deno
	record --jit -- "${hot[0]}" eval 'console.log(process.env.NODE_OPTIONS ?? "none")'
	equal "$(cat out)" none
	need_runtime bun
	record --jit -- "${hot[0]}" -e 'console.log(process.env.NODE_OPTIONS ?? process.env.DENO_V8_FLAGS ?? "none")'
	equal "$(cat out)" none
}

test_bun_under_another_name() {
	need_runtime bun
	"${hot[0]}" build --compile "$HOT/hot.js" --outfile app >/dev/null
	# A Bun that is not its makers' build needs libraries from beside it.
	LD_LIBRARY_PATH=${hot[0]%/bin/*}/lib record --jit -- ./app 0.4
	flat --lang-only -s sym,tier
	named '\] (inner|middle) #.* (ftl|dfg)' 25
}

test_bun_keeps_its_switch_from_its_children() {
	need_runtime bun
	record --jit -- "${hot[0]}" -e 'Bun.spawnSync(["env"], { stdout: "inherit", env: process.env })'
	has out '^LD_PRELOAD='
	lacks out 'BUN_JSC|LIVEPERF_JIT_BUN'
}

test_bun_that_would_abort_gets_advice_that_works() {
	need_runtime bun
	TMPDIR=/proc record --jit -- "${hot[@]}" 0.1
	equal "$(cat out)" "done"
	has err 'for Bun in process [0-9]+, nothing is switched on.*set BUN_JSC_jitDumpDirectory'
	TMPDIR=/proc BUN_JSC_jitDumpDirectory=$PWD record --jit -- "${hot[@]}" 0.4
	flat --lang-only
	named '\] (inner|middle) ' 25
}

test_bun_without_room_for_its_dump() {
	need_runtime bun
	record --jit -- sh -c "ulimit -f 1; exec ${hot[*]} 0.1"
	equal "$(cat out)" "done"
	has err 'for Bun in process [0-9]+, nothing is switched on.*ulimit -f'
	unshare -m true 2>/dev/null || skip "cannot make a mount namespace"
	mkdir small
	TMPDIR=$PWD/small record --jit -- unshare -m sh -c "mount -t tmpfs -o size=4k none small && exec ${hot[*]} 0.1"
	equal "$(cat out)" "done"
	has err 'for Bun in process [0-9]+, nothing is switched on.*nearly full'
}

test_bun_keeps_the_dump_that_the_user_asked_for() {
	need_runtime bun
	record --jit -- env BUN_JSC_useJITDump=1 BUN_JSC_jitDumpDirectory="$PWD" "${hot[@]}" 0.2
	has jit-* 'inner#'
}

# Like Bun 1.1, it exports these two, and fails if it is given an option that it lacks.
test_bun_that_lacks_the_option() {
	need gcc
	need_events
	gcc -rdynamic -x c - -o bun <<-'END'
		#include <string.h>
		extern char **environ;
		void napi_create_function(void) {}
		void _ZN2v87Isolate10GetCurrentEv(void) {}
		int main(void)
		{
			for (char **setting = environ; *setting; setting++)
				if (!strncmp(*setting, "BUN_JSC_", 8))
					return 1;
			return 0;
		}
	END
	record --jit -- ./bun
	has err 'for Bun in process [0-9]+, nothing is switched on: this version'
	record --jit --no-jit-guard -- ./bun
	has err 'for Bun, nothing is switched on: this version'
}

test_numba_gets_no_bounds_checks() {
	need_runtime numba
	record --jit -- "${hot[0]}" -c 'import numba, numpy
past_the_end = numba.njit(lambda array: array[3])
print(past_the_end(numpy.arange(9)[:2]))'
	equal "$(cat out)" 3
}

test_numba_without_pythons_names_leaves_nothing() {
	need_runtime numba
	PYTHONPERFSUPPORT=0 record --jit -- "${hot[@]}" 0.5
	flat
	has flat '\] __main__.inner'
	"$PERF" script -F pid | sort -u | while read -r pid; do
		[ ! -e "/tmp/perf-$pid.map" ] || fail "the map of $pid is left"
	done
}

run_test "$@"
