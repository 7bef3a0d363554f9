#!/bin/bash
# Twenty minutes of slices, top and --unwind-now, in flat memory
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

have node node || exit 0
gcc -O1 "$WORKLOADS/stepjit.c" -o stepjit
length=$(scaled 1200)
# Growth is from the tenth of the run that begins here to the last tenth.
settled=$((length / 10))

# Node.js that never stops compiling, a pre-fork server, and 85 short processes a second, of which
# 4 have JIT code.
cat >workload <<-END
	echo \$\$ >workload.pid
	until [ -e go ]; do sleep 0.1; done
	./stepjit map load:handler fork:4 serve:stop &
	node "$WORKLOADS/forever.js" $length 2>node.log &
	echo \$! >node.pid
	for second in \$(seq $length); do
		sleep 1 &
		for i in \$(seq 81); do /bin/true; done
		for i in 1 2 3 4; do ./stepjit dump map load:brief run:2; done
		wait \$!
		echo \$second >second
		[ -e /proc/\$(cat node.pid) ] || break
	done
	touch stop
	wait
END

# All three watch the one workload. A slice is two seconds long.
mkdir slices unwound
"$PERF" record -e cpu-clock -F 999 -g --jit --switch-output=2s -o slices/s -- sh workload 2>slices.log &
watched=($!)
until [ -s workload.pid ]; do sleep 0.1; done
"$PERF" top -e cpu-clock -F 199 --call-graph dwarf --no-children -E 10000 -p "$(cat workload.pid)" >top.log 2>&1 &
watched+=($!)
"$PERF" record -e cpu-clock -F 199 --call-graph dwarf --unwind-now --switch-output=2s -o unwound/s \
	-p "$(cat workload.pid)" 2>unwound.log &
watched+=($!)
modes=(slices top unwound)
sleep 1
touch go

# A whole copy of the dump, which is made before the recorder frees any of it, has the names that
# a recording of one file would have.
until [ -s node.pid ] && dump=$(grep -om 1 '/.*/jit-.*\.dump' "/proc/$(cat node.pid)/maps"); do sleep 0.1; done
tail -s 0.05 -c +1 -f "$dump" --pid "$(cat node.pid)" >whole.dump &

started=$SECONDS
while [ ! -e stop ]; do
	now=$((SECONDS - started))
	for i in 0 1 2; do
		awk -v now=$now -v mode="${modes[i]}" '/^VmRSS/ { print now, mode, "memory,kB", $2 }' "/proc/${watched[i]}/status"
		echo "$now ${modes[i]} descriptors $(find "/proc/${watched[i]}/fd" -mindepth 1 | wc -l)"
	done
	for mode in slices unwound; do
		find $mode -name 's.2*' -newermt '-3 seconds' -printf "$now $mode slice,kB %k\n"
	done
	echo "$now slices files,kB $(du -ck "$dump" jit-*.dump /tmp/perf-*.map | awk 'END { print $1 }')"
	sleep 1.3
done >figures 2>/dev/null || true
wait

heading "$length s, $(awk '{ print $2 }' node.log) functions, $(($(cat second) * 85)) short processes, a dump of $(($(stat -c %s whole.dump) >> 20)) MB"
sort -s -k 2,3 figures | awk -v from=$settled -v span=$settled -v end="$length" '
	function report() {
		if (!early_n || !late_n)
			return
		growth = 100 * (late / late_n) / (early / early_n) - 100
		printf "    %-24s %9.0f, then %9.0f %+6.1f%%   target 10%%: %s\n", key, early / early_n,
			late / late_n, growth, growth < 10 ? "met" : "MISSED"
	}
	$2 " " $3 != key { report(); key = $2 " " $3; early = early_n = late = late_n = 0 }
	$1 >= from && $1 < from + span { early += $4; early_n++ }
	$1 >= end - span && $1 < end - 1 { late += $4; late_n++ }
	END { report() }'

for mode in "${modes[@]}"; do
	lost=$(sed -n 's/.*lost \([0-9]*\) samples.*/\1/p; s/.*, \([0-9]*\) samples lost/\1/p' "$mode.log" | sort -n | tail -n 1)
	printf '    %-24s %9d   target 0: %s\n' "$mode samples lost" "${lost:-0}" "$([ "${lost:-0}" = 0 ] && echo met || echo MISSED)"
done

# frames RECORDING: the name of each frame of Node.js.
frames() {
	"$PERF" script -i "$1" -F pid,time,ip,sym,dso --no-inline 2>/dev/null |
		awk -v node="$(cat node.pid)" '/^\t/ { if (pid == node) { $1 = $NF = ""; print } next } NF { pid = $1 }'
}

# Without its trailer a slice is named from the files, of which the dump is whole again.
mkdir -p "$(dirname "$dump")"
trap 'rm -rf "$scratch" "$dump"; rmdir "$(dirname "$dump")" 2>/dev/null || true' EXIT
mv whole.dump "$dump"
for mode in slices unwound; do
	slices=("$mode"/s.2*)
	for ((i = 1; i < ${#slices[@]} - 1; i += ${#slices[@]} / 25 + 1)); do
		head -c -8 "${slices[i]}" >bare.data
		paste <(frames "${slices[i]}") <(frames bare.data)
	done | awk -F '\t' -v mode=$mode '
		$2 ~ /^ (JS|LazyCompile|Function|Eval|Script):/ { all++; same += $1 == $2 }
		END { printf "    %-24s %9.3f%% of %d   target 99.9%%: %s\n", mode " names", 100 * same / all, all,
			(same >= 0.999 * all ? "met" : "MISSED") }'
done
awk '/PerfTop/ { refreshes++ } /^ *[0-9.]*%/ && /\[JIT\]|jit-/ { all += $1; if ($NF ~ /^0x/) unnamed += $1 }
	END { printf "    %-24s %9.3f%% in %d refreshes   target 99.9%%: %s\n", "top names", 100 - 100 * unnamed / all,
		refreshes, (unnamed <= 0.001 * all ? "met" : "MISSED") }' top.log
