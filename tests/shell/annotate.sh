#!/bin/bash
# Annotating native, JIT and BPF code
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

need_x86() {
	need cc
	need_events
	[ "$(uname -m)" = x86_64 ] || skip "the expected instructions are x86-64's"
}

# The address and the samples of each instruction in a listing.
instructions() {
	sed -nE 's/^ *([0-9]+) :[ >]+([0-9a-f]+):  .*/\2 \1/p'
}

test_native() {
	need_x86
	cp "$WORKLOADS/probed.c" .
	cc -g -o probed probed.c
	"$PERF" record -q -N -e cpu-clock:u ./probed 15
	"$PERF" annotate -l handle >out
	has out 'sink \+= round;'
	has out 'callq +0x[0-9a-f]+ <getpriority@plt>'
	has out ' : > [0-9a-f]+:'
	has out '^ +[0-9.]+ probed.c:[0-9]+$'
	equal "$(awk '$2 == ":" { sum += $1 } END { printf "%.0f", sum }' out)" 100
	"$PERF" annotate --stdio2 -M intel --no-source -d probed -s handle >out
	has out '↑ jle +[0-9a-f]+$'
	has out 'dword ptr'
	lacks out 'sink \+='
	"$PERF" annotate --percent-type global-hits >out
	equal "$(awk '$2 == ":" { sum += $1 } END { print (sum > 95 && sum < 101) }' out)" 1
	equal "$("$PERF" annotate -n handle | instructions | awk '{ sum += $2 } END { print sum }')" \
		"$("$PERF" script -F ip,sym | grep -c ' handle$')"
	"$PERF" script -S handle -F ip,sym,insnlen,insn,disasm >out
	has out 'handle ilen: [1-7] insn:( [0-9a-f]{2})+\s+[a-z]+ '
	refuses 'no samples in absent' "$PERF" annotate absent
	refuses 'pass the filters' "$PERF" annotate -d absent
	"$PERF" annotate --asm-raw handle >out
	has out ':   55 +pushq +%rbp$'
	has out ':   48 89 e5 +movq +%rsp, %rbp$'

	mkdir -p "moved/${PWD##*/}"
	mv probed.c "moved/${PWD##*/}"
	"$PERF" annotate handle >out
	has out 'no source: .*probed.c is missing'
	has out retq
	"$PERF" annotate --prefix moved handle >out
	has out "no source: moved$PWD/probed.c is missing"
	"$PERF" annotate --prefix moved --prefix-strip $(($(tr -cd / <<<"$PWD" | wc -c) - 1)) handle >out
	has out 'sink \+= round;'
	"$PERF" annotate --prefix "moved/${PWD##*/}" --prefix-strip 99 handle >out
	has out 'sink \+= round;'
	mkdir -p "root$PWD"
	cp probed "root$PWD"
	"$PERF" annotate --symfs root --prefix "moved/${PWD##*/}" --prefix-strip 99 handle >out
	has out 'sink \+= round;'
	refuses 'absent: no such directory' "$PERF" annotate --prefix absent
	refuses 'and --prefix with it' "$PERF" annotate --prefix-strip 1
}

# Stack dumps give the last byte of a call, and chains give the byte after it.
test_a_caller_is_charged_at_its_call() {
	need cc
	need_events
	cc -g -O1 -fno-omit-frame-pointer "$WORKLOADS/descend.c" -o program
	strip -N spin program
	for how in "-e cpu-clock:u "{--call-graph=dwarf,-g,--unwind-now} --wall; do
		# shellcheck disable=SC2086
		"$PERF" record -q -F 999 $how ./program 2
		"$PERF" annotate --ignore-callees '^main$' main >out
		lacks out '\.byte'
		has out '^ *(100|9[0-9])\.[0-9]+ :[ >]+[0-9a-f]+: +(callq|bl) .*<descend>'
		"$PERF" script --ignore-callees '^main$' -S main -G -F ip,sym,disasm >out
		at_least "$(count 'main\s+(callq|bl) ' out)" "$(($(wc -l <out) * 9 / 10 + 1))"
		# They were taken in code without a name, but are now main's.
		"$PERF" report -q -U --ignore-callees '^main$' -S main --no-children -g none -F sample,srcline >named
		equal "$(awk '{ n += $1 } END { print n }' named)" "$(wc -l <out)" "with -U, the number of samples"
		first <named >hottest
		has hottest "descend.c:$(grep -n 'descend(atoi' "$WORKLOADS/descend.c" | cut -d : -f 1)\$"
	done
}

test_operands_name_what_objdump_does() {
	local linker
	need_x86
	printf '%s\n' '#include <unistd.h>' 'volatile long hot = 1, warm; char pad[9000];' \
		'int main(void) { for (long i = 0; i < 50000000; i++) warm += hot; return !getpid(); }' >data.c
	for linker in bfd gold; do
		cc -O1 -fno-plt -fuse-ld=$linker -o data data.c
		"$PERF" record -q -N -e cpu-clock:u ./data
		"$PERF" annotate main >out
		equal "$(sed -nE 's/.*%rip.* <(.*)>$/\1/p' out | sort -u | xargs)" 'getpid hot warm'
	done
}

# Every listing of the C library, whose string functions use EVEX, stays in step with objdump.
test_in_step_with_objdump() {
	local library lowest highest
	need_x86
	need objdump
	"$PERF" record -q -N -e cpu-clock:u -F 10000 -- sh -c 'seq 150000 | sort -r >/dev/null'
	"$PERF" annotate -n -d libc.so.6 | instructions | cut -d' ' -f1 | sort -u >ours
	library=$(cc -print-file-name=libc.so.6)
	lowest=$(awk '{ print length, $0 }' ours | sort -n | first | cut -d' ' -f2)
	highest=$(awk '{ print length, $0 }' ours | sort -n | tail -n 1 | cut -d' ' -f2)
	objdump -d -z --no-show-raw-insn --start-address "0x$lowest" --stop-address $((0x$highest + 16)) "$library" |
		sed -nE 's/^ +([0-9a-f]+):.*/\1/p' | sort -u >theirs
	at_least "$(wc -l <ours)" 100
	empty "$(comm -23 ours theirs | first 5)"
}

test_jit() {
	need_x86
	need node
	"$PERF" record -q -N -e cpu-clock:u -- node --perf-prof --interpreted-frames-native-stack -e '
		function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i * i) % 9973; return s; }
		for (let i = 0; i < 3000; i++) hot(10000);'
	"$PERF" annotate hot >out
	has out '^ +: [0-9a-f]{16} <.*\*hot'
	has out imul
	"$PERF" record -q -N -e cpu-clock:u -- node --perf-basic-prof -e '
		function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s + i * i) % 9973; return s; }
		for (let i = 0; i < 3000; i++) hot(10000);'
	refuses 'is a perf map, which holds only names' "$PERF" annotate hot
}

test_bpf() {
	local name
	need_x86
	need clang
	need_upstream
	cc -o run "$WORKLOADS/bpf-run.c" -lbpf
	cp "$WORKLOADS/spin.bpf.c" .
	for name in first second; do
		clang -target bpf -O2 -g -DNAME=$name -idirafter /usr/include/x86_64-linux-gnu -c -o $name.o spin.bpf.c
	done
	rm spin.bpf.c
	./run 1 first.o || skip "BPF programs cannot be loaded"
	"$PERF" record -q -N -e cpu-clock -o ours.data ./run 60000 first.o second.o
	"$PERF" report -i ours.data --header-only >out
	grep -q bpf_prog_info out || skip "the kernel hides BPF programs' code"
	has out 'sub_prog 0: bpf_prog_[0-9a-f]{16}_second addr'
	"$UPSTREAM" report -i ours.data --header-only >out
	has out 'sub_prog 1: bpf_prog_[0-9a-f]{16}_scramble_with_a_long_name addr'

	"$PERF" record -q -N -e cpu-clock -o - ./run 60000 first.o second.o >pipe.data
	"$PERF" inject -i - -o injected.data <pipe.data
	"$UPSTREAM" record -q -N -e cpu-clock -o theirs.data ./run 60000 first.o second.o
	# Which of a loop's two lines the samples fall on depends on the processor.
	for name in ours pipe injected theirs; do
		"$PERF" report -i $name.data --stdio --sort srcline >out
		has out 'spin.bpf.c:1[12]'
		"$PERF" annotate -i $name.data >out
		has out 'value = value \* value \+ i;'
		equal "$(grep -c '^ *: .*_scramble_with_a_long_name>:$' out)" 2 "listings in $name.data"
	done
	# The second program gets the memory that the first has left.
	equal "$("$PERF" script -i ours.data -F ip,sym | grep -Eo '_(first|second)$' | uniq | xargs)" '_first _second'
	"$PERF" script -i ours.data -F +srcline >out
	has out '^  spin.bpf.c:1[12]'
	"$PERF" annotate -i ours.data >out
	has out 'callq .*<bpf_user_rnd_u32>'
	has out 'callq .*_scramble_with_a_long_name>'
}

run_test "$@"
