# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# Each real runtime with its hot program, for the suites and the benchmarks.
# shellcheck source=in-step.sh
. "$(dirname "${BASH_SOURCE[0]}")/in-step.sh"

TOOLS=${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}
HOT=$WORKLOADS/hot
export RUNTIMES="node node-newest deno bun python python-3.13 java java-newest dotnet erlang julia php php-newest ruby"

runtime_program() {
	case $1 in
	node | php | luajit) command -v "$1" ;;
	java) echo /usr/lib/jvm/default-java/bin/java ;;
	*-newest) echo "$TOOLS/${1%-newest}/bin/${1%-newest}" ;;
	python* | numba) echo "$TOOLS/$1/bin/python3" ;;
	dotnet) echo "$TOOLS/dotnet/lib/dotnet/dotnet" ;;
	ruby-system) command -v ruby ;;
	ruby-*) echo "$TOOLS/$1/bin/ruby" ;;
	java-*) echo "$TOOLS/$1/bin/java" ;;
	node-*) echo "$TOOLS/$1/bin/node" ;;
	erlang*) echo "$TOOLS/$1/bin/erl" ;;
	*) echo "$TOOLS/$1/bin/$1" ;;
	esac
}

# The compiler alone, since a project would want packages from the network.
build_dotnet() {
	local root=${1%/*} framework references
	framework=$(printf '%s\n' "$root"/shared/Microsoft.NETCore.App/* | tail -n 1)
	references=("$framework"/System.{Private.CoreLib,Runtime,Console}.dll)
	"$1" "$root"/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize -out:hot.dll "${references[@]/#/-r:}" "$HOT/Hot.cs"
	echo '{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"'"${framework##*/}"'"}}}' >hot.runtimeconfig.json
}

# prepare_hot RUNTIME: sets the array "hot" to a command that takes a number of seconds, such as
# 0.5, and builds in the working directory what that needs. It fails if the runtime is absent.
# shellcheck disable=SC2034
prepare_hot() {
	local program
	program=$(runtime_program "$1") && [ -x "$program" ] || return 1
	export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_EnableDiagnostics_IPC=0
	export DENO_NO_UPDATE_CHECK=1 DO_NOT_TRACK=1
	case $1 in
	node*) hot=("$program" --no-turbo-inlining "${IN_STEP[@]}" "$HOT/hot.js") ;;
	deno) hot=("$program" run --v8-flags=--no-turbo-inlining "$HOT/hot.js") ;;
	bun) hot=("$program" "$HOT/hot.js") ;;
	numba) hot=("$program" "$HOT/hot_numba.py") ;;
	python*) hot=("$program" "$HOT/hot.py") ;;
	java*) "${program}c" -J-XX:TieredStopAtLevel=1 -d . "$HOT/Hot.java" && hot=("$program" -cp "$PWD" Hot) ;;
	dotnet) build_dotnet "$program" && hot=("$program" "$PWD/hot.dll") ;;
	erlang*) "${program}c" "$HOT/hot.erl" && hot=("$program" -noshell -pa "$PWD" -run hot main) ;;
	julia) hot=("$program" --startup-file=no "$HOT/hot.jl") ;;
	php*) hot=("$program" -d opcache.enable_cli=1 -d opcache.jit=tracing -d opcache.jit_buffer_size=32M "$HOT/hot.php") ;;
	ruby) hot=("$program" --zjit "$HOT/hot.rb") ;;
	ruby-*) hot=("$program" "$HOT/hot.rb") ;;
	luajit) hot=("$program" "$HOT/hot.lua") ;;
	esac
}

need_runtime() {
	need_events
	[ -x "$(runtime_program "$1")" ] || skip "$1 is not installed; scripts/runtimes installs them all"
	prepare_hot "$1"
}

# record [OPTION...] -- COMMAND...: its output goes to "out", and ours to "err".
record() {
	in_step "$PERF" record -e cpu-clock:u -F 2000 -N "$@" >out 2>err || fail "record failed: $(cat err)"
}

# flat [OPTION...]: writes the report by symbol to "flat".
flat() {
	"$PERF" report --stdio --no-children -g none -s sym "$@" >flat 2>&1
}

# percent REGEX: of the rows in "flat" that match.
percent() {
	matching '^ *[0-9.]*%' flat | matching -- "$1" | awk '{ sum += $1 } END { print sum + 0 }'
}

# named REGEX LEAST
named() {
	at_least "$(percent "$1")" "$2" "the share of '$1' in"$'\n'"$(grep -av '^#\?$' flat | first 20)"$'\n'
}

# three_to_one MORE LESS, to within 6 points
three_to_one() {
	local share
	share=$(awk -v more="$1" -v less="$2" 'BEGIN { print 100 * more / (more + less) }')
	at_least "$share" 69 "the larger share"
	at_least 81 "$share" "the limit of the larger share"
}
