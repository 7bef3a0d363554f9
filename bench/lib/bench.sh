# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What every benchmark uses. A case runs in a scratch directory that is also HOME, so no tool
# finds a cache that it did not make in this run.
set -eu
export LC_ALL=C

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export WORKLOADS=$ROOT/tests/workloads
export PERF=${PERF:-$ROOT/perf}
export UPSTREAM=${LIVEPERF_UPSTREAM:-/usr/bin/perf}
export REAL_HOME=${REAL_HOME:-$HOME}
export TOOLS=${LIVEPERF_TOOLS:-$REAL_HOME/.cache/liveperf/tools}
SAMPLY=$(command -v samply || echo "$TOOLS/samply/bin/samply")
BENCH_SCALE=${BENCH_SCALE:-100}
BENCH_REPEAT=${BENCH_REPEAT:-5}

scratch=$(mktemp -d "${TMPDIR:-/tmp}/liveperf-bench-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch
unset XDG_CACHE_HOME PERF_BUILDID_DIR DEBUGINFOD_URLS
exec </dev/null

declare -A seconds kilobytes

# scaled N: N at full scale, and at least 1
scaled() {
	echo $(($1 * BENCH_SCALE / 100 > 0 ? $1 * BENCH_SCALE / 100 : 1))
}

# rounds_for SECONDS: the rounds that keep two threads of ./inlines busy that long on this machine
rounds_for() {
	"$PERF" bench --time -- ./inlines 40 2 | awk -v want="$1" -v scale="$BENCH_SCALE" '{ print int(40 * want / $1 * scale / 100) + 1 }'
}

# record_cpython FILE: records stack dumps of CPython as it parses and compiles a module.
record_cpython() {
	"$PERF" record -q -e cpu-clock -F 999 --call-graph dwarf -o "$1" -- /usr/bin/python3 -c "
import ast, inspect, json, argparse
source = inspect.getsource(argparse)
for _ in range($(scaled 20)):
    json.dumps(ast.dump(ast.parse(source)))
    compile(source, 'argparse', 'exec')"
}

# record_count FILE TYPE: how many records of that type a recording has
record_count() {
	"$PERF" report --stats -i "$1" | awk -v type="$2" '$1 == type { n = $3; exit } END { print n + 0 }'
}

# have NAME PROGRAM: a missing peer is named and left out.
have() {
	command -v "$2" >/dev/null && return
	echo "  $1 is not installed, and is left out"
	return 1
}

have_perf() {
	have perf "$UPSTREAM"
}

have_samply() {
	have samply "$SAMPLY"
}

heading() {
	printf '  %s\n' "$*"
}

# measure NAME COMMAND [PREPARE]: the best time and the peak memory of a shell command, whose
# output is discarded. PREPARE runs before each try. Tries stop early after ten seconds.
measure() {
	local name=$1 best='' most=0 spent=0 result time size try
	for ((try = 0; try < BENCH_REPEAT && spent < 10000000; try++)); do
		sh -c "${3:-:}"
		result=$("$PERF" bench --time -- sh -c "$2" 2>measure.err) || {
			cat measure.err >&2
			exit 1
		}
		read -r time size <<<"$result"
		spent=$((spent + 10#${time/./}))
		if [ -z "$best" ] || ((10#${time/./} < 10#${best/./})); then best=$time; fi
		if ((size > most)); then most=$size; fi
	done
	seconds[$name]=$best kilobytes[$name]=$most
	printf '    %-38s %9.3f s %6d MB\n' "$name" "$best" $((most / 1024))
}

# measure_floor FILE...: the time to read the input once, which no reader can beat by much.
measure_floor() {
	measure "read once" "cat $*"
}

# verdict WHAT A B [TARGET]: A / B, which should be at least TARGET.
verdict() {
	awk -v what="$1" -v a="$2" -v b="$3" -v target="${4:-}" 'BEGIN {
		printf "    %-38s %9.2f x", what, a / b
		if (target != "")
			printf "   target %s: %s", target, (a / b >= target + 0 ? "met" : "MISSED")
		print ""
	}'
}

# ratio PEER OURS [TARGET]: how many times longer PEER took. Nothing if PEER was left out.
ratio() {
	[ -z "${seconds[$1]:-}" ] || verdict "$1 / $2" "${seconds[$1]}" "${seconds[$2]}" "${3:-}"
}

memory_ratio() {
	[ -z "${kilobytes[$1]:-}" ] || verdict "memory: $1 / $2" "${kilobytes[$1]}" "${kilobytes[$2]}" "${3:-}"
}

# agree WHAT OURS THEIRS [PERCENT]: two files of "count name" lines give the same counts, but for
# PERCENT of the total. A benchmark whose answers disagree fails.
agree() {
	awk -v what="$1" -v allowed="${4:-0.5}" '
		{ count = $1; $1 = ""; difference[$0] += FNR == NR ? count : -count; total += count }
		END {
			for (name in difference)
				apart += difference[name] < 0 ? -difference[name] : difference[name]
			share = total ? 100 * apart / total : 100
			printf "    %s agree on %.3f%% of %d\n", what, 100 - share, total / 2
			exit share > allowed + 0
		}' "$2" "$3"
}

# symbol_counts PROGRAM FILE [OPTION...]: how often each symbol is in a stack.
symbol_counts() {
	"$1" script -i "$2" -F ip,sym "${@:3}" 2>/dev/null |
		awk 'NF { $1 = ""; count[$0]++ } END { for (name in count) print count[name], name }'
}

# samply_agrees PROFILE RECORDING: samply kept the samples that we did.
samply_agrees() {
	command -v node >/dev/null || return 0
	node -e 'const p = JSON.parse(require("fs").readFileSync(process.argv[1]));
		console.log(p.threads.reduce((n, t) => n + t.samples.length, 0), "samples")' "$1" >samply.count
	echo "$("$PERF" script -i "$2" -G -F tid | wc -l) samples" >ours.count
	agree "samply's samples" ours.count samply.count
}
