#!/bin/bash
# Real programs as they are shipped: the share of samples in a function, and of whole stacks
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
# shellcheck source=lib/shipped.sh
. "$ROOT/bench/lib/shipped.sh"

RECORD=(record -q -N -e cpu-clock -F 499)

# bare COMMAND...: runs it as on a machine that has no debug packages.
bare() {
	local flags=-m
	[ "$(id -u)" = 0 ] || flags=-rm
	unshare $flags sh -c '[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug; exec "$@"' sh "$@"
}

# function_share PROGRAM: the percentage of samples in a row that is more than one address.
function_share() {
	bare "$1" report -f -i dumps.data --stdio --no-children --no-inline -g none -F sample,sym 2>/dev/null |
		awk '$1 ~ /^[0-9]+$/ { all += $1; if ($3 !~ /^(0x)?[0-9a-f]+$/ || length($3) < 16) named += $1 }
			END { printf "%.2f", 100 * named / all }'
}

# stack_ends PROGRAM FILE [FIELD]: for each sample, how many frames it has and what its last line is.
stack_ends() {
	bare "$1" script -f -i "$2" --no-inline --max-stack 1024 -F "tid,time,ip,sym${3:+,$3}" 2>/dev/null | awk '
		/^\t/ { depth += !/\[truncated/; $1 = ""; last = substr($0, 2); next }
		NF { if (sample) print sample, depth, last; sample = $1 "@" $2; depth = 0; last = "" }
		END { print sample, depth, last }'
}

whole_share() {
	awk '{ whole += !/\[truncated/ } END { printf "%.2f", 100 * whole / NR }' "$1"
}

# perf does not say how a stack ended. One of its stacks counts if it ends in a known entry, or is
# about as deep as ours and that is whole.
peers_whole_share() {
	awk 'FNR == NR { if (!/\[truncated/) depth[$1] = $2; next }
		{ whole += $3 ~ /^(_start|_*clone3?|runtime.goexit(.abi0)?)$/ || ($1 in depth && $2 >= depth[$1] - 1) }
		END { printf "%.2f", 100 * whole / FNR }' "$1" "$2"
}

# share WHAT OURS THEIRS TARGET
share() {
	awk -v what="$1" -v ours="$2" -v theirs="$3" -v target="$4" 'BEGIN {
		printf "    %-38s %9.2f %%", what, ours
		if (theirs != "")
			printf "   perf %6.2f %%", theirs
		printf "   target %s: %s\n", target, (ours >= target + 0 && ours >= theirs + 0 ? "met" : "MISSED")
	}'
}

# What the report itself gives as the causes, where they come to a tenth of a percent.
causes() {
	bare "$PERF" report -v -f -i "$1" --stdio -g none | awk '/^# .*(ended early|unnamed: (the file is|nothing|build-id|no sym|JIT))/ {
		match($0, /[0-9.]+% of/); if (substr($0, RSTART) + 0 >= 0.1) { sub(/;.*/, ""); print "    " $0 } }'
}

# stack_addresses [OPTION...]: a line for each sample, which ends in "cut" unless its stack is whole.
stack_addresses() {
	bare "$PERF" script -f -i dumps.data --no-inline --max-stack 1024 -F ip,sym,unwind "$@" 2>/dev/null |
		awk '/^\t/ { line = line " " (/\[truncated/ ? "cut" : $1); next } line { print line; line = "" }'
}

# The stacks by CFI are the truth for those that are worked out from copies of the files that lack it.
hide_cfi() {
	local file offset size
	rm -rf hidden
	while read -r file; do
		[[ $file = /* && -f $file ]] || continue
		mkdir -p "hidden/${file%/*}"
		cp "$file" "hidden/$file"
		readelf -SW "$file" 2>/dev/null | awk '{ sub(/.*\] /, "") } $1 ~ /^[.]eh_frame/ { print $4, $5 }' |
			while read -r offset size; do
				fallocate -p -o $((16#$offset)) -l $((16#$size)) "hidden/$file"
			done
	done < <("$PERF" script -f -i dumps.data --show-mmap-events -G -F tid | awk '/MMAP/ { print $NF }' | sort -u)
	stack_addresses >true.stacks
	stack_addresses --symfs hidden | paste -d '|' true.stacks - | awk -F '|' '!/cut[|]/ {
		all++; cut = sub(/ cut$/, "", $2)
		if ($1 == $2 && !cut) same++; else if (index($1 " ", $2 " ") != 1) wrong++ }
		END { printf "    %-38s %9.2f %%   with a false frame %.2f %%\n", "the same stacks with all CFI hidden", 100 * same / all, 100 * wrong / all }'
}

# compare: both tools read the same stack dumps.
compare() {
	local functions='' stacks=''
	stack_ends "$PERF" dumps.data unwind >ours.ends
	stack_ends "$PERF" now.data unwind >now.ends
	if have_perf; then
		stack_ends "$UPSTREAM" dumps.data >theirs.ends
		functions=$(function_share "$UPSTREAM")
		stacks=$(peers_whole_share ours.ends theirs.ends)
	fi
	share "samples in a function, of $(wc -l <ours.ends)" "$(function_share "$PERF")" "$functions" 99
	share "whole stacks" "$(whole_share ours.ends)" "$stacks" 97
	causes dumps.data
	share "whole stacks with --unwind-now" "$(whole_share now.ends)" "" 97
	causes now.data | awk '/ended early/'
}

for program in nginx redis postgres caddy rustc numpy musl; do
	heading "$program"
	target=() servers=()
	"prepare_$program" || continue
	"$PERF" "${RECORD[@]}" --call-graph dwarf,65528 -o dumps.data "${target[@]}" >/dev/null
	"$PERF" "${RECORD[@]}" --call-graph dwarf --unwind-now -o now.data "${target[@]}" >/dev/null
	stop_servers
	compare
	hide_cfi
done
