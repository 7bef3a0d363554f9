# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# For the suites that hold this program to what the releases in tests/releases.txt did.

# each_release FUNCTION: runs it once for each release, in a directory of its own, with $RELEASE
# naming the release's tree and $OLD its program.
each_release() {
	local cache=${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}/releases
	local releases line version commit top=$PWD
	[ -e "$TESTS/releases.txt" ] || skip "there is no git history with the releases: this is no checkout"
	"$ROOT/scripts/setup.d/releases"
	mapfile -t releases < <(grep '^[^#]' "$TESTS/releases.txt")
	for line in "${releases[@]}"; do
		read -r version commit <<<"$line"
		RELEASE=$cache/$commit OLD=$cache/$commit/perf
		[ -x "$OLD" ] || skip "there is no git history with the commit of release $version; use a whole clone"
		echo "release $version"
		mkdir "$top/$version"
		cd "$top/$version" || return
		"$1"
	done
	cd "$top" || return
}

# What every release prints alike. The wording of comments may change, and old ones went on with a
# chain after it had led into the stack.
comparable() {
	awk '/^\t.*[(].stack.[)]$/ { in_data = 1 } !NF { in_data = 0 }
		!in_data && (!/^#/ || /^# (Samples|Event count)/)'
}

# The same for a report, whose columns old releases padded to the longest name.
comparable_report() {
	comparable | sed -E 's/ {2,}/  /g'
}

# The same for folded stacks, in which old releases had one frame for all that a file does not name.
comparable_folded() {
	sed -E 's/;\[+stack\]+(;.*)?( [0-9]+)$/\2/; s/;(\[[^;]*\]|[^; ]*\+0x[0-9a-f]+)/;?/g' |
		awk '{ count = $NF; $NF = ""; sum[$0] += count } END { for (stack in sum) print stack sum[stack] }' | sort
}

# same_view COMMAND...: both programs print the same.
same_view() {
	local filter=comparable
	[[ $* != *--to-folded* ]] || filter=comparable_folded
	[ "$1" != report ] || filter=comparable_report
	echo "comparing: $*"
	"$OLD" "$@" | $filter >old.view
	"$PERF" "$@" | $filter >new.view
	same_files old.view new.view
}

# reads_alike FILE REGEX [OPTION...]: the main views of a recording are the release's, and its
# samples, whose text is left in "samples", have what REGEX matches.
reads_alike() {
	local input=(-i "$1" "${@:3}")
	same_view evlist -v -i "$1"
	# Old releases had a row for each address of a function that has no name.
	same_view report --stdio -U "${input[@]}"
	same_view report --stdio --no-children -g none -n -s dso "${input[@]}"
	# They also took files of one base name for one.
	same_view report --stdio -U --no-children -g none -n -s dso,sym,srcline --full-source-path "${input[@]}"
	same_view data convert --to-folded - "${input[@]}"
	same_view script --ns -F +pid,+srcline --show-mmap-events --show-task-events "${input[@]}"
	mv new.view samples
	has samples "$2"
}

# Copies the release's example probes into examples/, and its tests' probes into the directory.
copy_probes() {
	mkdir examples
	cp "$RELEASE"/scripts/probes/*.c examples
	cp "$RELEASE"/tests/workloads/probe-{kinds,maps}.c .
}

# Makes those copies include the release's headers. No -I could, since record puts its own first.
use_old_headers() {
	local file
	for file in examples/*.c probe-*.c; do
		has "$file" '^#include <liveperf.h>$'
		sed -i "s|<liveperf.h>|\"$RELEASE/scripts/probes/include/liveperf.h\"|" "$file"
	done
}
