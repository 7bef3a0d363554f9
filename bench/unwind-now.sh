#!/bin/bash
# The recorder's CPU for a sample with --unwind-now, with 40 KB of stack in use
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

cc -O2 -fomit-frame-pointer "$WORKLOADS/stacks/tall.c" -o tall
ln -s tall steady
record=(record -q -N -e cpu-clock -F 3999 --call-graph "dwarf,65528" -o tall.data)

# The recorder's command. It runs the workload to warm the recorder up, and again under another name.
# Then it prints the nanoseconds that all of the recorder's threads have taken during the second run.
cat >window <<'END'
spent() {
	local ns total=0
	sleep 0.1
	for thread in /proc/$PPID/task/*; do
		read -r ns _ <"$thread/schedstat"
		total=$((total + ns))
	done
	echo $total
}
./tall 600 "$2"
before=$(spent)
./steady "$1" "$2"
echo $(($(spent) - before))
END

# cost PROGRAM MILLISECONDS OPTION...: the microseconds for a sample, in one recording
cost() {
	local ns
	ns=$("$1" "${record[@]}" "${@:3}" -- "$BASH" window "$(scaled "$2")" "$changing")
	"$PERF" script -i tall.data -G -F comm | awk -v ns="$ns" '$1 == "steady" { n++ } END { print ns / n / 1000 }'
}

# The tolerance is for the few samples before and after main().
check_stacks() {
	local lost
	lost=$(record_count tall.data LOST)
	[ "$lost" = 0 ] || { echo "samples were lost, $lost times" >&2 && return 1; }
	"$PERF" script -i tall.data --comms steady -F ip,sym --no-inline | awk '
		NF { last = $2; levels += last ~ /^(first|second|third|fourth)$/; works += last == "leaf" }
		!NF && last != "" {
			all++
			whole += last == "_start" && (!works || levels == 40)
			last = ""
			levels = works = 0
		}
		END { print all, "stacks" >"all.count"; print whole, "stacks" >"whole.count" }'
	agree "whole stacks and samples" whole.count all.count 0.25
}

have_perf && peer=$UPSTREAM || peer=
for changing in 10 40; do
	heading "the recorder's CPU for a sample at 4 kHz, if $changing of 40 frames change between samples"
	rm -f ours theirs
	for ((run = 0; run < BENCH_REPEAT; run++)); do
		cost "$PERF" 1500 --unwind-now >>ours
		check_stacks >checked || { cat checked && exit 1; }
		[ -z "$peer" ] || cost "$peer" 750 -m 64M >>theirs
	done
	cat checked
	printf '    %-38s %9.2f us\n' "liveperf --unwind-now" "$(median ours)"
	verdict "8 us / liveperf" 8 "$(median ours)" 1
	if [ -n "$peer" ]; then
		printf '    %-38s %9.2f us\n' "perf, which only writes the dumps" "$(median theirs)"
		verdict "perf / liveperf" "$(median theirs)" "$(median ours)"
	fi
done
