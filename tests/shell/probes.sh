#!/bin/bash
# Compiling probes and running their hooks
# SPDX-License-Identifier: GPL-2.0-only
# Nothing here attaches a program; guest/probes.sh does that.
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

MAPS=$WORKLOADS/probe-maps.c

record() {
	"$PERF" record -N --no-bpf-event "${COMPILER[@]}" "$@"
}

# A command that ends once a hook has made a file.
# shellcheck disable=SC2016 # for that shell
UNTIL=(timeout 60 sh -c 'until [ -e "$0" ]; do sleep 0.02; done; sleep 0.1')

hooks() {
	local start
	need_bpf
	cp "$MAPS" copy.c
	sed -i 's/^int seed = SEED/int seed = 10/' copy.c
	record -e "$MAPS,copy.c" --dry-run
	start=${EPOCHREALTIME/./}
	record -e "$MAPS,copy.c" --hook-interval 20 -- "${UNTIL[@]}" tick-110 >out 2>err
	at_least $((100 + (${EPOCHREALTIME/./} - start) / 20000)) "$(awk '/^sum 4,/ { print $NF }' out)" "the limit on ticks"
	has out '^sum 4, text one, total 7, ticks (1[1-9][0-9]|[2-9][0-9]{2})$'
	has out '^sum 40, text one'
	has err 'end\(\) gave a map function a pointer that is none of its maps'

	rm tick-*
	record -e "$MAPS" -e cpu-clock --clang-opt -DCRASH --hook-interval 20 -- "${UNTIL[@]}" tick-101 >out 2>err
	has err 'the interval hook tick\(\) is disabled: Segmentation fault'
	has out '^sum 4, .* ticks 101$'
	"$PERF" evlist >out
	has out cpu-clock
	rm tick-*
	record -e "$MAPS" --clang-opt -DHANG --hook-interval 20 --hook-timeout 1000 -- "${UNTIL[@]}" tick-101 >out 2>err
	has err 'tick\(\) is disabled: it did not return'
	has out '^sum 4, '
}

idioms() {
	need_bpf
	cat >idioms.c <<-'END'
		#include "vmlinux.h"
		#include <bpf/bpf_helpers.h>
		#include <arpa/inet.h>
		#include <stdio.h>
		#include <time.h>
		const volatile int threshold = 1, untouched = 2;
		__u32 address = 0x0100007f, ticks;
		__u64 last;
		void *none;
		int unused(void *ctx)
		{
			struct sock *sk = NULL;
			struct sockaddr *to = NULL;
			return threshold + untouched + BPF_CORE_READ(sk, __sk_common.skc_v6_daddr.in6_u.u6_addr8[0]) + !to;
		}
		SEC("perfhook:record_start") void start(void *ctx) { *(int *)&threshold = none ? 0 : 50; }
		SEC("perfhook:interval") void tick(void *ctx)
		{
			/* Those that come sooner than the recorder would wake by itself. */
			if (bpf_ktime_get_ns() - last < 30000000 && ++ticks > 50)
				fclose(fopen("enough", "w"));
			last = bpf_ktime_get_ns();
		}
		SEC("perfhook:record_end") void end(void *ctx)
		{
			struct timespec now;
			char text[32];
			clock_gettime(CLOCK_MONOTONIC, &now);
			printf("%d %d %s %d %d\n", threshold, untouched, inet_ntop(AF_INET, &address, text, 32),
			       bpf_ktime_get_ns() / 1000000000 - now.tv_sec < 5, ticks > 50);
		}
	END
	record -q -e idioms.c --hook-interval 10 -- "${UNTIL[@]}" enough >out
	equal "$(cat out)" '50 2 127.0.0.1 1 1'
	printf '#include <liveperf.h>\nSEC("perfhook:record_end") void f(void *c) { printf("%%u", bpf_get_prandom_u32()); }\n' >helper.c
	exits 1 record -e helper.c true 2>err
	has err 'bpf_get_prandom_u32.*only BPF programs can call helpers'
}

mistakes() {
	need_bpf
	printf '#include <liveperf.h>\nint f(void) { return missing; }\n' >bad.c
	exits 1 record -e bad.c true 2>err
	equal "$(grep -c 'bad.c:2:.*error: .*missing' err)" 1
	printf '#include <liveperf.h>\nSEC("perfhook:nope") void f(void *c) {}\n' >bad.c
	refuses "unknown hook 'nope'; there are record_start" record -e bad.c true
	printf '#include <liveperf.h>\nSEC("perfhook:record_end") void %s(void *c) { printf("%s\\n"); }\n' one 1st two 2nd >two.c
	record -e two.c true >out 2>err
	has err 'both one and two'
	equal "$(cat out)" 1st
	printf '#include <liveperf.h>\nSEC("perf_event") int f(void *c) {\n\treturn *(int *)bpf_ktime_get_ns();\n}\n' >bad.c
	exits 1 record -e bad.c true 2>err
	has err 'bad.c:3: return \*'
	has err 'invalid mem access'
	refuses 'absent.c: No such file' record -e absent.c true
	cp bad.c bad.o
	refuses 'bad.o: libbpf does not take it' record -e bad.o true
}

test_hooks_by_module() {
	COMPILER=()
	hooks
}

test_hooks_by_command() {
	COMPILER=(--clang-path clang)
	hooks
}

test_idioms_by_module() {
	COMPILER=()
	idioms
}

test_idioms_by_command() {
	COMPILER=(--clang-path clang)
	idioms
}

test_mistakes_by_module() {
	COMPILER=()
	mistakes
}

test_mistakes_by_command() {
	COMPILER=(--clang-path clang)
	mistakes
	refuses 'cannot run /nowhere' record --clang-path /nowhere -e two.c true
}

test_cache() {
	COMPILER=(-v)
	need_bpf
	echo '#define WORD "old"' >'a word.h'
	printf '#include <liveperf.h>\n#include "a word.h"\nSEC("perfhook:record_end") void f(void *c) { printf(WORD); }\n' >p.c
	record -e p.c true >out 2>err
	has err 'p.c: compiled by'
	record -e p.c true >out 2>err
	has err 'p.c: found in the cache'
	equal "$(cat out)" old
	equal "$(stat -c %a .cache/liveperf/probes)" 700
	echo '#define WORD "new"' >'a word.h'
	equal "$(record -e p.c true 2>err)" new
	record -e p.c --clang-opt -DOTHER --dry-run 2>err
	has err 'compiled by'
	chmod 777 .cache/liveperf/probes
	record -e p.c --dry-run 2>err
	has err 'compiled by'
}

# With one worker the code generator does not rehearse.
test_a_rehearsal_leaves_no_trace() {
	COMPILER=()
	need_bpf
	cat >p.c <<-'END'
		#include <liveperf.h>
		SEC("raw_tp/sys_enter") int f(void *ctx)
		{
			struct task_struct *task = (void *)bpf_get_current_task();
			int parent = BPF_CORE_READ(task, real_parent, tgid);

			return liveperf_output(ctx, &parent);
		}
	END
	for workers in 1 2; do
		LIVEPERF_THREADS=$workers record -e p.c --dry-run
		mv .cache/liveperf/probes/* compiled-$workers
	done
	cmp compiled-1 compiled-2
}

run_test "$@"
