# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# Checks that the tools give the same answer, which a case does before it times them.

# agree WHAT OURS THEIRS [PERCENT]: two files of "count name" lines give the same counts, but for
# PERCENT of the total. A benchmark whose answers disagree shows the largest differences, and fails.
agree() {
	awk -v what="$1" -v allowed="${4:-0.5}" '
		{ count = $1; $1 = ""; difference[$0] += FILENAME == ARGV[1] ? count : -count; total += count }
		END {
			for (name in difference)
				apart += difference[name] < 0 ? -difference[name] : difference[name]
			share = total ? 100 * apart / total : 100
			printf "    %s agree on %.3f%% of %d\n", what, 100 - share, total / 2
			if (share <= allowed + 0)
				exit
			fflush()
			for (name in difference)
				if (difference[name])
					printf "      %d more in %s:%.150s\n", difference[name] < 0 ? -difference[name] : difference[name],
						ARGV[difference[name] < 0 ? 2 : 1], name | "sort -rn | sed 10q"
			exit 1
		}' "$2" "$3"
}

# unify_unnamed: of "count name" lines. Where a function has no name, liveperf makes one up, such as
# "libz.so.1+0x4970", and perf shows an address or "[unknown]".
unify_unnamed() {
	sed -E 's/^([^ ]+) ([^ ]+\+0x[0-9a-f]+|0x[0-9a-f]+|0{16})$/\1 [unknown]/'
}

# symbol_counts PROGRAM FILE [OPTION...]: how often each symbol is in a stack. Names stay mangled in
# these checks, because perf 7.3 demangles them with their parameters and liveperf without.
symbol_counts() {
	"$1" script -i "$2" -F ip,sym --no-demangle "${@:3}" 2>/dev/null |
		awk '{ count[$0]++ } END { for (line in count) { $0 = line; if (NF) { $1 = count[line]; print } } }' | unify_unnamed
}

# frames_agree PERCENT FILE [OPTION...]: both tools' script has each function as often.
frames_agree() {
	symbol_counts "$PERF" "${@:2}" >ours.counts
	symbol_counts "$UPSTREAM" "${@:2}" >theirs.counts
	agree frames ours.counts theirs.counts "$1"
}

# inlined_counts PROGRAM FILE: how often each function has the same address as the next frame, as an
# inlined one does. perf's mark "(inlined)" says only that the name is not the symbol's, so it is ignored,
# and so are the suffixes of a function's clones.
inlined_counts() {
	"$1" script -i "$2" -F ip,sym --no-demangle --inline --max-stack 1024 2>/dev/null |
		awk 'NF && $1 "" == address { count[name]++ } { address = $1; name = $2 }
			END { for (name in count) print count[name], name }' | sed -E 's/(\.(part|isra|constprop|cold)(\.[0-9]+)?)+$//'
}

# inlines_agree PERCENT FILE
inlines_agree() {
	inlined_counts "$PERF" "$2" >ours.counts
	inlined_counts "$UPSTREAM" "$2" >theirs.counts
	agree "inlined frames" ours.counts theirs.counts "$1"
}

# report_rows PROGRAM FILE [OPTION...]: the samples of each row of a report, and its first share.
report_rows() {
	"$1" report --stdio -g none -n --no-demangle -i "$2" "${@:3}" 2>/dev/null |
		sed -nE 's/^ *([0-9.]+)% +([0-9.]+% +)?([0-9]+) .* \[[.k]\] +(.*[^ ]) *$/\3,\1 \4/p' | unify_unnamed
}

# rows_agree PERCENT OURS THEIRS: of two files from report_rows. Shares are printed to a hundredth of
# a percent, so the many rows below a tenth are compared only by their samples.
rows_agree() {
	local side
	for side in "$2" "$3"; do
		sed 's/,[^ ]*//' "$side" >"$side.samples"
		awk '$2 != "[unknown]" { split($1, figures, ","); $1 = ""; share[$0] += figures[2] }
			END { for (name in share) if (share[name] >= 0.1) print 100 * share[name] name }' "$side" >"$side.shares"
	done
	agree "samples by row" "$2.samples" "$3.samples" "$1"
	agree "shares by row, in 0.01%," "$2.shares" "$3.shares" "$1"
}

# reports_agree PERCENT FILE [OPTION...]
reports_agree() {
	report_rows "$PERF" "${@:2}" >ours.rows
	report_rows "$UPSTREAM" "${@:2}" >theirs.rows
	rows_agree "$1" ours.rows theirs.rows
}

# samply_agrees RECORDING: samply, if it is installed, keeps the samples that we do, but for those of
# idle CPUs.
samply_agrees() {
	have_samply && command -v node >/dev/null || return 0
	"$SAMPLY" import --save-only -o samply.json "$1" >/dev/null 2>&1
	node -e 'const p = JSON.parse(require("fs").readFileSync("samply.json"));
		console.log(p.threads.reduce((n, t) => n + t.samples.length, 0), "samples")' >samply.count
	"$PERF" script -i "$1" -G -F tid | awk '$1 != 0 { n++ } END { print n, "samples" }' >ours.count
	agree "samply's samples" ours.count samply.count
}
