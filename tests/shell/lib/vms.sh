# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What the suites of virtual machines share. It goes after runtimes.sh.
VMS=$WORKLOADS/vms

# need_vm RUNTIME: sets "vm" to its program.
need_vm() {
	need_events
	vm=$(runtime_program "$1" || true)
	[ -x "$vm" ] || skip "$1 is not installed; scripts/runtimes installs them all"
}

# start MILLISECONDS COMMAND...: lets it run for so much CPU time, and sets "pid".
start() {
	"${@:2}" >program.out &
	pid=$!
	"$WORKS" $pid "$1"
}

# attach MILLISECONDS [OPTION...]: records that process.
attach() {
	"$PERF" record -e cpu-clock:u -F "${FREQUENCY:-1000}" -N --jit -p "$pid" "${@:2}" -- "$WORKS" "$pid" "$1" 2>err ||
		fail "record failed: $(cat err)"
}

# Writes "stacks": a line for each sample, with its thread's name and then its frames, innermost first.
# shellcheck disable=SC2120 # its options are for script
stacks() {
	"$PERF" script -F comm,ip,sym,dso "$@" |
		sed -E 's/\[unknown\] \((\/tmp\/perf-|\[unknown).*/[unread]/; s/ \([/[].*\)$//' |
		awk -v RS= '{ gsub(/ *\n[ \t]*[0-9a-f]+ /, ";"); print $0 ";" }' >stacks
}

# mostly_whole THREAD ENTRY [PERCENT]: that thread's stacks reach ENTRY, with no unnamed frame on the way.
mostly_whole() {
	local all
	matching "^$1;" stacks >own
	all=$(wc -l <own)
	at_least "$all" 50 "the number of stacks of $1"
	sed -En "s/;$2[^;]*;.*/;/p" own | matching -v ';\[unread\];' >whole
	at_least "$(wc -l <whole)" $((all * ${3:-97} / 100)) \
		"the number of whole stacks, among"$'\n'"$(matching -v ";$2" own | first 3 | cut -c -500)"$'\n'"$(matching -o '[^;]*;\[unread\]' own | sort | uniq -c | sort -rn | first 5)"$'\n'
}

# total REGEX: the share of "stacks" that have such a frame, in percent
total() {
	awk -v all="$(wc -l <stacks)" -v some="$(count -- "$1" stacks)" 'BEGIN { print 100 * some / all }'
}

# no_false_names COMMAND...: it is one of the two programs that generations.awk judges.
no_false_names() {
	local frames false dropped unread
	record --jit -g -- "$@"
	"$PERF" script -F time,ip,sym --ns >frames
	# A slow recorder can be wrong until it has seen the first replacement. The benchmark counts that too.
	read -r frames false dropped unread <<<"$(awk -v from=12 -f "$TESTS/shell/lib/generations.awk" out frames 2>wrong)"
	at_least $((frames - unread)) 1000 "the number of named frames"
	at_least $((frames / 10000)) "$false" "the limit on false names in"$'\n'"$(first 30 <wrong)"$'\n'
	equal "$dropped" 0 "the number of dropped callers in"$'\n'"$(first 30 <wrong)"$'\n'
}

# unknown_version_is_said_once NAME SYMBOL REGEX
unknown_version_is_said_once() {
	need cc
	need_events
	cc -rdynamic -DSYMBOL="$2" -o "$1" "$VMS/unknown.c"
	start 20 "./$1"
	attach 100 -g
	equal "$(count "process $pid is .*, and is not read from outside: $3" err)" 1 "the number of notes in $(cat err)"
	flat
	named '\] main *$' 90
}
