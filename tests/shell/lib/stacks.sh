# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# For the suites about stacks and symbols.

# record_with PERF [OPTION...] -- COMMAND...
record_with() {
	local perf=$1
	shift
	"$perf" record -q -e cpu-clock:u -F 2000 -k mono -o perf.data "$@" >/dev/null
}

# stacks PERF [OPTION...]: a line for each sample, with the names innermost first.
stacks() {
	local perf=$1
	shift
	"$perf" script -F ip,sym "$@" | awk '
		NF { $1 = ""; line = line substr($0, 2) ";"; next }
		line { print line; line = "" }
		END { if (line) print line }'
}

# leaf_and_callers FILE: the three innermost frames of each stack in it that ends in leaf().
leaf_and_callers() {
	grep '^leaf;' "$1" | cut -d ';' -f 1-3
}

# share FILE AMONG REGEX: the percentage of the lines that match AMONG that also match REGEX.
share() {
	awk -v among="$2" -v wanted="$3" '$0 ~ among { all++; good += $0 ~ wanted }
		END { print (all >= 20 ? 100 * good / all : 0) }' "$1"
}

# plugin NAME FRAME_BYTES [FLAG...]: builds NAME.so, and the program that loads it.
plugin() {
	gcc -O2 -g -shared -fPIC -DPLUGIN="$1" -DFRAME="$2" "${@:3}" "$WORKLOADS/plugins.c" -o "$1.so"
	[ -e plugins ] || gcc -O2 "$WORKLOADS/plugins.c" -o plugins
}
