#!/bin/bash
# report and script beside upstream perf
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"

# record_calls TOOL [OPTION...]
record_calls() {
	need gcc
	need_events
	gcc -O0 -g -fno-omit-frame-pointer "$WORKLOADS/calls.c" -o calls
	"$1" record -q -e cpu-clock -g --sample-cpu "${@:2}" -- ./calls
	# With --all-user, one sample in many thousands has a kernel address, which only perf 7 gives a dso.
	while [[ $* = *--all-user* ]] && [ "$("$PERF" script -F ip | count '^[[:space:]]*ffff[0-9a-f]{12}')" != 0 ]; do
		"$1" record -q -e cpu-clock -g --sample-cpu "${@:2}" -- ./calls
	done
}

# We print as perf 6.1 does. perf 6.12 has wider columns, names for an event's type and config, and
# addresses for offsets in call chains.
drop_newer_layout() {
	local file
	for file; do
		sed -E 's/^\t *[0-9a-f]+ /\t/; s/ \((PERF_[A-Z_]+|software)\)//g; s/ config: 0,//; s/ +/ /g; s/^ //' "$file" | sort -o "$file"
	done
}

# perf 7.3 finds no lines in some programs.
upstream_finds_lines() {
	"$UPSTREAM" report --stdio -g none -s srcline -i perf.data >their.lines 2>/dev/null &&
		grep -q 'calls\.c:' their.lines
}

# Once a sample falls in the vdso, perf 7.3 lists its own temporary copy of that among the build-ids.
drop_vdso_copy() {
	sed '\,^ */tmp/perf-vdso\.so-[[:alnum:]]*$,d'
}

# Entries of equal weight may come in any order, so lines are compared as a set.
same() {
	"$PERF" "$@" -i perf.data | grep -v '^# \(For the\|[0-9].*frame\)\|^#\?$' | sort >ours
	"$UPSTREAM" "$@" -i perf.data 2>/dev/null | grep -v '^# \(To display\|(Tip\|(Cannot\)\|^#\?$' | drop_vdso_copy | sort >theirs
	if [ "${2:-}" != --stdio ] && upstream_at_least 6.12; then
		drop_newer_layout ours theirs
	fi
	echo "comparing: $*"
	same_files ours theirs
}

test_report_layouts() {
	need_upstream
	record_calls "$PERF" -e task-clock -D 20 --all-user
	local common=(report --stdio --no-inline --percent-limit 2)
	same "${common[@]}"
	same "${common[@]}" --no-children --comms calls -d calls
	same "${common[@]}" --no-children -s sym
	same "${common[@]}" --no-children -g fractal,2,caller
	same "${common[@]}" --no-children -g flat,2 -n
	same "${common[@]}" --no-children -g folded,2,caller,count
	same "${common[@]}" -g graph,2,callee,period --show-total-period
	same "${common[@]}" -g none -q -s pid,cpu,comm,sym
	same "${common[@]}" -g none --no-children -F overhead,sample,sym -S leaf,right
	same "${common[@]}" -g none --no-children -s sym --time 10%/5
	if upstream_finds_lines; then
		same "${common[@]}" -g none --no-children -s sym,srcline --time 10%/5
	fi
	same "${common[@]}" -g none --group --no-children --no-skip-empty
	same "${common[@]}" -g none --no-children -w 12,20
	same "${common[@]}" -g none --no-children -F overhead,sym
	"$PERF" "${common[@]}" -g none -F overhead,sym -i perf.data | grep -v '^# \(For the\|[0-9].*frame\)\|^#\?$' | sort >ours
	same_files ours theirs
	same "${common[@]}" -g none -F overhead,overhead_children,sym
}

test_parents_callees_and_times() {
	need_upstream
	record_calls "$PERF" -D 20 --all-user
	local common=(report --stdio --no-inline --no-children --percent-limit 2 -w '8,32,32,32,32')
	same "${common[@]}" -g none -p '^(left|right)$'
	same "${common[@]}" -g none -p '^right$' -s sym -x
	same "${common[@]}" -g none -p left -s parent
	same "${common[@]}" -g graph,2 --ignore-callees 'left|right' -s comm,sym
	same "${common[@]}" -g none --symbol-filter ea
	same "${common[@]}" -g none ea
	same script -S leaf --deltatime -F time,ip,sym -G
	same script -S leaf --reltime -F time,ip,sym -G
	same "${common[@]}" -g none -s time,sym --time-quantum 20ms
	same "${common[@]}" -g none -s time --ns
	if upstream_finds_lines; then
		same "${common[@]}" -g none -s srcline,srcfile --full-source-path -w 8,200,200
	fi
	"$PERF" report -i perf.data -q -g none -F sym,symbol_size -S leaf,left >sizes
	has sizes "leaf +$((16#$(nm -S calls | awk '$4 == "leaf" { print $2 }')))$"
	"$PERF" script -i perf.data --ignore-callees '^main$' -F ip,sym >frames
	lacks frames ' (leaf|left|right)$'
	has frames ' main$'
	refuses "'\(': .*regular expression" "$PERF" report -i perf.data -p '('
	refuses 'give a time in s' "$PERF" report -i perf.data --time-quantum 5h
	"$PERF" record -q -e cpu-clock:u -- true
	refuses 'no call chains to find a parent in' "$PERF" report -i perf.data -s parent
	refuses 'no call chains for --ignore-callees' "$PERF" script -i perf.data --ignore-callees main
	mv perf.data other
	refuses 'name a recording with -i' "$PERF" report other
}

test_charging_a_caller_changes_nothing_else() {
	need gcc
	need_events
	echo '#include <unistd.h>
		__attribute__((noinline)) void work(void) { getppid(); for (volatile int i = 0; i < 50; i++); }
		static inline __attribute__((always_inline)) void wrap(void) { work(); }
		int main(void) { for (int i = 0; i < 500000; i++) wrap(); }' >wrapped.c
	gcc -O0 -g wrapped.c -o wrapped
	"$PERF" record -q -N -e cpu-clock -g -- ./wrapped
	local flat=("$PERF" report -i perf.data -q -g none --no-children)
	equal "$("${flat[@]}" -s comm --show-cpu-utilization --ignore-callees main)" \
		"$("${flat[@]}" -s comm --show-cpu-utilization)"
	"${flat[@]}" -s parent -p wrap >parents
	has parents '[0-9]{2}\.[0-9]+%  wrap'
	"${flat[@]}" -s sym --ignore-callees wrap >charged
	has charged '[0-9]{2}\.[0-9]+%  \[\.\] main'
	"$PERF" script -i perf.data -G -F ip,sym --ignore-callees '^main$' >places
	has places ' main$'
	lacks places 'ffff[0-9a-f]{12} main'
}

test_unnamed_frames_can_be_hidden() {
	need gcc
	need_events
	gcc -O0 -fno-omit-frame-pointer "$WORKLOADS/calls.c" -o calls
	strip -N right calls
	"$PERF" record -q -N -e cpu-clock:u -g -- ./calls
	"$PERF" report -i perf.data -q -s sym -g folded,caller >all
	has all 'main;calls\+0x[0-9a-f]+;left;leaf'
	"$PERF" report -i perf.data -q -s sym -g folded,caller -U >named
	lacks named '0x'
	has named 'main;leaf'
	equal "$("$PERF" report -i perf.data -q -g none -F sample,comm -U | awk '{ n += $1 } END { print n }')" \
		"$("$PERF" script -i perf.data -G -F ip,sym | grep -vc unknown)" "the number of samples"
}

test_tasks_and_their_mappings() {
	need_events
	need_upstream
	"$PERF" record -q -e cpu-clock:u,major-faults:u -- sh -c 'sh -c "ls; true"; sleep 0' >/dev/null
	"$PERF" report -i perf.data --tasks >ours
	"$UPSTREAM" report -i perf.data --tasks >theirs
	# perf 6.12 indents the tree by one more blank, and may take a private mapping for a shared one.
	if upstream_at_least 6.12; then
		sed -i '2,$s/| /|/' theirs
	fi
	same_files ours theirs
	"$PERF" report -i perf.data --mmaps >ours
	"$UPSTREAM" report -i perf.data --mmaps >theirs
	if upstream_at_least 6.12; then
		sed -i -E 's/^ ( +[0-9a-f]+-[0-9a-f]+ r-x)[sp]/\1p/' theirs
	fi
	has ours '^ {34}[0-9a-f]+-[0-9a-f]+ r-xp [0-9a-f]{8} [0-9]+ /.*/ls$'
	empty "$(grep -E '/(ls|sleep)$' ours | awk 'NR == FNR { theirs[$0]; next } !($0 in theirs)' theirs -)" "the mappings that upstream lacks"
	"$PERF" record -q -e cpu-clock:u -e alignment-faults:u -- true
	"$PERF" report -i perf.data --no-skip-empty >tables
	has tables "Samples: 0 +of event 'alignment-faults:u'"
}

test_fields_choose_the_columns_and_the_order() {
	record_calls "$PERF"
	"$PERF" report -q -g none -t , -F sample,sym -i perf.data | grep . >own
	empty "$(awk -F , 'NF != 2 || $1 + 0 == 0' own)"
	"$PERF" report -q -g none -F sample,overhead_children,sym -i perf.data | awk 'NF { print $1 }' >counts
	has counts '^0$'
	sort -c -n -r counts
}

test_a_long_name_below_the_limit_does_not_widen_the_table() {
	need gcc
	need_events
	gcc -O0 -g -fno-omit-frame-pointer "-Dright=$(printf 'r%.0s' {1..500})" "$WORKLOADS/calls.c" -o calls
	"$PERF" record -q -e cpu-clock:u -g -- ./calls
	"$PERF" report -q -g none -s sym,dso -i perf.data >all
	has all '\[\.\] main {74}calls'
	"$PERF" report -q -g none -s sym,dso --percent-limit 90 -i perf.data >most
	has most '\[\.\] main {1,64}calls'
}

test_script_layouts() {
	need_upstream
	record_calls "$UPSTREAM"
	same script --no-inline --max-stack 2 -S leaf,right
	same script -G --ns -F +pid,-period,+misc -S leaf
	same script -G -F comm,tid,cpu,time --show-mmap-events --show-task-events
	same script -F ip,sym --no-demangle --no-inline -S right --comms calls
	same evlist -v
	same buildid-list
	same report --stats
}

test_a_line_is_the_same_with_inlined_frames() {
	need gcc
	need_events
	gcc -O1 -g "$WORKLOADS/inlined.c" -o inlined
	"$PERF" record -q -e cpu-clock -g -- ./inlined
	for inline in inline no-inline; do
		"$PERF" report -q -i perf.data --$inline -F sample,srcline -g none | awk '$1 > 0' | sort >$inline
	done
	has inline 'inlined.c:[78]'
	same_files inline no-inline
}

test_filters() {
	record_calls "$PERF" --all-user
	"$PERF" script -G -F tid,cpu,time --ns -i perf.data >all
	read -r tid cpu start <all
	cpu=$((10#${cpu//[][]/}))
	equal "$("$PERF" script -G -F tid --tid "$tid" --pid "$tid" -i perf.data | wc -l)" "$(wc -l <all)"
	equal "$("$PERF" script -G -F tid --tid 1 -i perf.data | wc -l)" 0
	equal "$("$PERF" script -G -F cpu -C "$cpu" -i perf.data | wc -l)" "$(grep -c "\[0*$cpu\]" all)"
	equal "$("$PERF" script -G -F tid --time ",${start%:}" -i perf.data | wc -l)" 1
	equal "$("$PERF" script -G -F tid --time 0%-50%,50%/2 -i perf.data | wc -l)" "$(wc -l <all)"
	printf 'leaf\r\nright\r\n' >names
	"$PERF" report -q --no-children -g none -s sym -S file://names --percentage relative -t , -i perf.data >entries
	equal "$(awk 'NF { sum += $1; n++ } END { print int(sum + 0.5), n }' entries)" "100 2"
	"$PERF" report -q -g none -s sym -S main -i perf.data >entries
	equal "$(awk 'NF { print ($1 + 0 > 90), $NF }' entries)" "1 main" "the entries for a caller"
	"$PERF" report -D -i perf.data >dump
	equal "$(grep -c 'PERF_RECORD_SAMPLE(IP' dump)" "$(wc -l <all)"
}

test_pipes_compression_and_directories() {
	need gcc
	need_events
	need_upstream
	record_calls "$PERF" -o - | "$PERF" inject -j -i - | "$PERF" report -i - >piped
	has piped '\[\.\] leaf'
	for form in -z --threads "--threads -z"; do
		rm -rf perf.data
		# shellcheck disable=SC2086 # a form may be two options
		record_calls "$UPSTREAM" $form
		same script -G -F tid,time,ip,dso
		"$PERF" inject -i perf.data -o flat.data
		"$UPSTREAM" script -G -F tid,time,ip,dso -i flat.data | sort >flattened
		drop_newer_layout flattened ours
		same_files flattened ours
	done
}

test_which_input_is_the_default() {
	record_calls "$PERF" -F 100
	mv perf.data other.data
	"$PERF" record -q -e task-clock -- true
	equal "$({ sleep 0.3 && cat other.data; } | "$PERF" evlist)" cpu-clock
	equal "$(true | "$PERF" evlist)" task-clock
	mkfifo idle
	equal "$("$PERF" evlist <>idle)" task-clock
}

test_archive() {
	record_calls "$PERF" -N
	"$PERF" script -F +srcline -i perf.data >here
	"$PERF" archive -q perf.data
	rm calls perf.data
	mkdir empty
	"$PERF" script -F +srcline --symfs empty -i perf.data.archive >elsewhere
	has elsewhere 'calls.c:[0-9]'
	same_files here elsewhere
}

test_build_ids_added_later() {
	record_calls "$PERF" -B
	empty "$("$PERF" buildid-list -i perf.data)"
	"$PERF" inject -b -i perf.data -o ids.data
	"$PERF" buildid-list -H -i ids.data >listed
	has listed "^$("$PERF" buildid-list -i calls) $PWD/calls"
	rm calls
	"$PERF" report -i ids.data >cached
	has cached '\[\.\] leaf'
	"$PERF" report -i perf.data >lost
	has lost "frames .* unnamed: the file is missing \($PWD/calls"
}

test_a_dwarf_recording_is_not_told_to_use_dwarf() {
	need_events
	"$PERF" record -q -e cpu-clock --call-graph dwarf -- env env env env env env env env env env true
	"$PERF" report -v -g none -i perf.data >notes
	grep -q 'nothing is known to be mapped' notes || skip 'no sample fell inside an exec'
	has notes 'nothing is known to be mapped there; (that is usual while a process|a process that) execs or exits'
}

test_refusals() {
	record_calls "$PERF"
	refuses 'absent: No such file' "$PERF" report -i absent
	refuses 'calls: not a perf.data' "$PERF" script -i calls
	refuses 'not a regular file' "$PERF" script -i /dev/zero
	refuses "sort key 'nonsense'" "$PERF" report -s nonsense
	refuses 'option --gtk is not supported' "$PERF" report --gtk
	refuses "no 'addr' field; record with -d" "$PERF" script -F addr
	refuses 'absent: No such file.*--kallsyms' "$PERF" report --kallsyms absent
	refuses '--time' "$PERF" report --time 5,4
	refuses 'would replace the input' "$PERF" inject -i perf.data -o ./perf.data
	refuses 'No space left' "$PERF" inject -i perf.data -o /dev/full
	# shellcheck disable=SC2016 # for the inner shell
	refuses 'standard output: No space' sh -c '"$PERF" script -i perf.data >/dev/full'
	if [ "$(id -u)" = 0 ]; then
		chown 12345 perf.data
		refuses 'not owned.*-f' "$PERF" report -i perf.data
		"$PERF" report -f -i perf.data >/dev/null
	fi
}

test_pager_and_colour() {
	need script
	record_calls "$PERF"
	TERM=xterm PERF_PAGER='cat >paged' script -qec "'$PERF' report --stdio -i perf.data" /dev/null
	has paged $'\033\\[31m.*leaf'
	"$PERF" report -i perf.data >plain
	has plain leaf
	lacks plain $'\033'
}

run_test "$@"
