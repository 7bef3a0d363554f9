#!/bin/bash
# Ten times the samples, threads, forks, JIT functions and so on, through every reading command
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

TARGET=12
# With BENCH_AXES="forks dsos", only those axes are grown.
BENCH_AXES=${BENCH_AXES:-}

names=(report summary script annotate flame diff pprof folded firefox json inject archive buildid)
declare -A commands=(
	[report]="report --stdio --symfs ."
	[script]="script --symfs ."
	[annotate]="annotate --stdio --symfs ."
	[flame]="flamegraph --symfs . -o -"
	[diff]="diff --symfs . perf.data perf.data"
	[summary]="report --symfs . --summary"
	[pprof]="data convert --symfs . --to-pprof -"
	[folded]="data convert --symfs . --to-folded -"
	[firefox]="data convert --symfs . --to-firefox -"
	[json]="data convert --symfs . --to-json -"
	[inject]="inject -j -b --symfs . -o /dev/null"
	[archive]="archive --symfs . -o perf.archive"
	[buildid]="buildid-list -H"
)

# time_in DIRECTORY NAME: the milliseconds of CPU time that the command takes there. A small
# recording keeps fewer cores busy than a large one, so the time that passes would flatter.
time_in() {
	local TIMEFORMAT='%3U %3S' user system
	cd "$1"
	# shellcheck disable=SC2086
	{ time "$PERF" ${commands[$2]} >/dev/null 2>../measure.err; } 2>../measure.time || {
		cat ../measure.err >&2
		exit 1
	}
	read -r user system <../measure.time
	echo $((10#${user/./} + 10#${system/./}))
}

# factor NAME: the time on the large recording over that on the small, in tenths, as the median of
# rounds in which they take turns. The rounds stop early after three seconds.
factor() {
	local small large factors=() spent=0 round
	for ((round = 0; round < BENCH_REPEAT && spent < 3000; round++)); do
		small=$(time_in small "$1") || exit 1
		large=$(time_in large "$1") || exit 1
		factors+=($((10 * large / (small ? small : 1))))
		spent=$((spent + large))
	done
	printf '%s\n' "${factors[@]}" | median | cut -d . -f 1
}

gcc -O2 "$WORKLOADS/axes.c" -o axes
heading "how many times longer each command takes on ten times as much; a star marks over $TARGET"
printf '    %-20s %7s' axis from
printf ' %8s' "${names[@]}"
echo
worst=0
while read -r axis usual <&3; do
	[[ -z $BENCH_AXES || " $BENCH_AXES " == *" $axis "* ]] || continue
	size=$(scaled "$usual")
	mkdir small large
	(cd small && ../axes "$axis" "$size")
	(cd large && ../axes "$axis" $((10 * size)))
	printf '    %-20s %7d' "$axis" "$size"
	for name in "${names[@]}"; do
		# Each of pprof's samples has a value for every event, so its size is the square.
		if [ "$axis $name" = "events pprof" ]; then
			printf ' %8s' -
			continue
		fi
		tenths=$(factor "$name")
		mark=''
		if ((tenths > 10 * TARGET)); then mark='*'; fi
		if ((tenths > worst)); then worst=$tenths; fi
		printf ' %8s' "$mark$((tenths / 10)).$((tenths % 10))"
	done
	echo
	rm -r small large
done 3< <(./axes)
verdict "$TARGET / the largest factor" $((10 * TARGET)) "$worst" 1
