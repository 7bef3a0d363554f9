#!/bin/bash
# Real recordings from other machines
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# check FILE SAMPLES MD5 NAME
check() {
	"$PERF" script -f --symfs empty -i "$1" -G -F comm,pid,tid,ip,dso >lines
	equal "$(wc -l <lines)" "$2" "the samples of $4"
	[ -z "$3" ] || equal "$(awk '{ $1 = $1 }; 1' lines | sort | md5sum)" "$3  -" "the digest of $4"
}

each_recording() {
	local table file samples md5 checked=0
	need_corpus
	mkdir empty
	for table in "$CORPUS"/*/expected.tsv; do
		while read -r file samples md5; do
			"$1" "${table%/*}/$file" "$samples" "$md5" "$file"
			checked=$((checked + 1))
		done < <(tail -n +2 "$table")
	done
	at_least $checked 1 "the number of recordings"
}

test_script() {
	each_recording check
}

check_report() {
	"$PERF" report -f --symfs empty -i "$1" --header -I >/dev/null
	"$PERF" report -f --symfs empty -i "$1" -q --no-children --no-group --no-branch-stack -g none -F sample,comm >entries
	equal "$(awk '{ sum += $1 } END { print sum }' entries)" "$2" "the samples in the report of $4"
}

test_report() {
	each_recording check_report
}

check_round_trip() {
	"$PERF" inject -f -i "$1" -o file.data
	check file.data "${@:2}"
	"$PERF" inject -f -j -i "$1" | check - "${@:2}"
	if [ -n "$3" ] && [ -x "$UPSTREAM" ]; then
		equal "$("$UPSTREAM" script --no-itrace --symfs empty -i file.data -G -F comm,pid,tid,ip,dso |
			awk '{ $1 = $1 }; 1' | sort | md5sum)" "$3  -" "upstream's digest of $4"
	fi
}

test_round_trip_through_inject() {
	each_recording check_round_trip
}

# A script for sed that takes out what perf 7 prints otherwise than 6.1 and we do: whether a branch
# was speculative, and addresses for offsets in call chains.
newer_layout() {
	! upstream_at_least 7.0 || printf '%s\n' 's,//- ,/ ,g; s/^\t *[0-9a-f]+ //'
}

# same_as_upstream FILE ARGUMENTS...: the same entries, in whatever order ties fall.
same_as_upstream() {
	local tool
	for tool in "$PERF" "$UPSTREAM"; do
		"$tool" "${@:2}" -f --symfs empty -i "$CORPUS/classic/$1" 2>/dev/null |
			grep -v '^#' | sed -E "$(newer_layout)" | awk 'NF { $1 = $1; print }' | sort >"$([ "$tool" = "$PERF" ] && echo ours || echo theirs)"
	done
	echo "comparing: $*"
	same_files ours theirs
}

test_groups_branches_and_hierarchy() {
	need_corpus
	need_upstream
	mkdir empty
	same_as_upstream perf.data.group_desc-4.14 report --stdio -n
	same_as_upstream perf.data.branch-4.14 report --stdio -s comm,dso_from,dso_to,mispredict
	same_as_upstream perf.data.branch-4.14 script -F ip,brstack
	same_as_upstream perf.data.singleprocess-3.4 report --stdio --hierarchy
	same_as_upstream perf.data.systemwide.1-3.4 report --stdio -s cpu,comm,dso --show-total-period
	same_as_upstream perf.data.weight_struct script -F comm,addr,weight,ins_lat,ip
	same_as_upstream perf.data.ctx_switch_namespaces-4.14 script --show-switch-events --show-namespace-events
	same_as_upstream perf.data.callgraph-3.8 script -F tid,cpu,time,event,dso,ip
	# perf 7 forgets a thread's name at its exit, though samples of it may follow.
	if ! upstream_at_least 7.0; then
		same_as_upstream perf.data.callgraph-3.8 script -F comm,tid,time
	fi
}

run_test "$@"
