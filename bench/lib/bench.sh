# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What every benchmark uses. A case runs in a scratch directory that is also HOME, so no tool
# finds a cache that it did not make in this run.
set -eu
export LC_ALL=C

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export WORKLOADS=$ROOT/tests/workloads
export PERF=${PERF:-$ROOT/perf}
export REAL_HOME=${REAL_HOME:-$HOME}
export TOOLS=${LIVEPERF_TOOLS:-$REAL_HOME/.cache/liveperf/tools}
export UPSTREAM=${LIVEPERF_UPSTREAM:-$TOOLS/newer-perf/bin/perf}
SAMPLY=$(command -v samply || echo "$TOOLS/samply/bin/samply")
BENCH_SCALE=${BENCH_SCALE:-100}
BENCH_REPEAT=${BENCH_REPEAT:-5}

scratch=$(mktemp -d "${TMPDIR:-/tmp}/liveperf-bench-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch
unset XDG_CACHE_HOME PERF_BUILDID_DIR DEBUGINFOD_URLS
exec </dev/null

# shellcheck source=bench/lib/timing.sh
. "$ROOT/bench/lib/timing.sh"
# shellcheck source=bench/lib/agreement.sh
. "$ROOT/bench/lib/agreement.sh"

# scaled N: N at full scale, and at least 1
scaled() {
	echo $(($1 * BENCH_SCALE / 100 > 0 ? $1 * BENCH_SCALE / 100 : 1))
}

# rounds_for SECONDS: the rounds that keep two threads of ./inlines busy that long on this machine
rounds_for() {
	"$PERF" bench --time -- ./inlines 40 2 | awk -v want="$1" -v scale="$BENCH_SCALE" '{ print int(40 * want / $1 * scale / 100) + 1 }'
}

# record_stacks FILE SAMPLES: records about that many frame-pointer stacks of ./inlines. It goes by the
# file's size, since a busy or virtual machine delivers fewer samples than it is asked for.
record_stacks() {
	local record=("$PERF" record -q -e cpu-clock -F 20000 -g -o "$1") bytes
	"${record[@]}" -- ./inlines 20 2 >/dev/null
	bytes=$("$PERF" report --header-only -i "$1" | awk '/^# data size/ { print $NF }')
	"${record[@]}" --max-size $(($2 * bytes / $(record_count "$1" SAMPLE) / 1024))K -- ./inlines 1000000 2 >/dev/null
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

# have_peer NAME PROGRAM: the first call says which version it is, or that it is missing.
declare -A peer_found
have_peer() {
	if [ -z "${peer_found[$1]:-}" ]; then
		peer_found[$1]=false
		have "$1" "$2" || return
		peer_found[$1]=true
		heading "beside $("$2" --version)"
	fi
	${peer_found[$1]}
}

have_perf() {
	have_peer perf "$UPSTREAM"
}

have_samply() {
	have_peer samply "$SAMPLY"
}

heading() {
	printf '  %s\n' "$*"
}

# enter_tools ARGUMENTS: liveperf and perf are to run the same command.
enter_tools() {
	enter liveperf "$PERF $1"
	! have_perf || enter perf "$UPSTREAM $1"
}

# enter_samply RECORDING
enter_samply() {
	! have_samply || enter samply "$SAMPLY import --save-only -o samply.json $1"
}

# enter_floor FILE...: the time to read the input once, which no reader can beat by much.
enter_floor() {
	enter "read once" "cat $*"
}

# compare_tools ARGUMENTS RECORDING: one command in a race of all the tools, with no targets.
compare_tools() {
	heading "$1"
	enter_floor "$2"
	enter_one_core "$PERF $1 -i $2"
	enter_tools "$1 -i $2"
	enter_samply "$2"
	race
	ratio perf liveperf
	ratio samply liveperf
	ratio liveperf "read once"
	ratio "one core" liveperf
}
