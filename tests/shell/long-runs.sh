#!/bin/bash
# Slices, flight recordings and top, while processes come and go
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/stepjit.sh
. "$TESTS/shell/lib/stepjit.sh"

# start OPTION... -- COMMAND...: records in the background, into slices that "cut" ends.
start() {
	"$PERF" record -q -e cpu-clock:u -F 2000 -g --switch-output -o s.data "$@" 2>said &
	recorder=$!
}

slices() {
	find . -maxdepth 1 -name 's.data.2*' | sort
}

has_slices() {
	[ "$(slices | wc -l)" -ge "$1" ]
}

# cut: ends a slice that has samples.
cut() {
	local before
	before=$(slices | wc -l)
	eventually has_grown s.data 40000
	kill -USR2 "$recorder"
	eventually has_slices $((before + 1))
}

has_grown() {
	[ "$(stat -c %s "$1")" -gt "$2" ]
}

# finish: lets a command that waits for ./stop end, and then the recorder.
finish() {
	touch stop
	wait "$recorder"
}

test_a_slice_has_only_the_code_that_ran() {
	need_stepjit
	start -- ./stepjit dump junk:20000 load:hot touch:ready until:stop
	eventually test -e ready
	cut
	cut
	finish
	rm jit-*.dump
	local slice
	slice=$(slices | sed -n 2p)
	at_least 4096 "$("$PERF" report -i "$slice" --header-only -I | sed -n 's/.*: jitdump.*(\([0-9]*\) bytes)/\1/p')" "the bytes of code that it may have"
	mostly hot "$slice"
	"$PERF" annotate --stdio -i "$slice" hot >listing 2>said
	has listing 'decq? '
	empty "$(cat said)" "what annotate said"
	"$PERF" inject -j -i "$slice" -o injected.data
	mostly hot injected.data
}

test_replaced_code_keeps_its_name_and_frees_its_space() {
	need_stepjit
	start --jit --switch-output=1s -- ./stepjit dump cycle:3000 touch:ready wait:stop
	eventually test -e ready
	local dump=(jit-*.dump)
	eventually is_mostly_holes "${dump[0]}"
	cp --sparse=always "${dump[0]}" trimmed.dump
	finish
	empty "$(find . -name 'jit-*.dump')" "the dumps that are left"
	for slice in $(slices); do
		"$PERF" script -i "$slice" -G --ns -F time,ip,sym,dso
	done >samples
	names_are_those_that_ran samples
}

is_mostly_holes() {
	[ $(($(stat -c '%b * %B * 2' "$1"))) -lt "$(stat -c %s "$1")" ]
}

# Another recording can begin at any time, and finds the code that is there.
test_a_trimmed_dump_is_still_valid() {
	need_stepjit
	# shellcheck disable=SC2016 # for the workload's shell
	start --jit --switch-output=1s -- sh -c 'echo $$ >pid; exec ./stepjit dump load:old cycle:2500 load:hot touch:ready until:stop'
	eventually test -e ready
	eventually is_mostly_holes "jit-$(cat pid).dump"
	"$PERF" record -q -e cpu-clock:u -F 2000 -p "$(cat pid)" -o whole.data -- sleep 0.3
	"$PERF" record -q -e cpu-clock:u -F 2000 -p "$(cat pid)" -o - -- sleep 0.3 >pipe.data
	finish
	mostly hot whole.data
	mostly hot pipe.data
}

test_what_a_map_lists_outside_code_is_forgotten() {
	need_stepjit
	"$PERF" record -v -e cpu-clock:u -F 200 --jit --switch-output=1s -o s.data -- \
		./stepjit map load:hot data:20000 serve:stop 2>said &
	recorder=$!
	eventually has said '\.map: [0-9]{1,4} functions are indexed, of [0-9]{6} bytes'
	eventually has_slices $(($(slices | wc -l) + 1))
	finish
	for slice in $(slices); do
		"$PERF" script -i "$slice" -G -F ip,sym,dso 2>/dev/null
	done >samples
	has samples ' hot '
	lacks samples '\[unknown\] \(/tmp/perf-'
}

test_workers_keep_their_parents_names_in_later_slices() {
	need_stepjit
	local file
	for file in map dump; do
		rm -f s.data* ready stop
		start --jit -- ./stepjit $file load:inherited fork:2 touch:ready until:stop
		eventually test -e ready
		cut
		cut
		finish
		for slice in $(slices | first 2); do
			mostly inherited "$slice"
		done
	done
}

test_workers_that_were_forked_before_the_recording() {
	need_stepjit
	./stepjit map load:inherited fork:1 touch:ready until:stop &
	local parent=$! worker
	at_exit rm -f "/tmp/perf-$parent.map"
	eventually test -e ready
	worker=$(pgrep -P $parent)
	"$PERF" record -q -e cpu-clock:u -F 2000 -p "$parent,$worker" -o both.data -- sleep 0.3
	"$PERF" record -q -e cpu-clock:u -F 2000 -p "$worker" -o one.data -- sleep 0.3
	"$PERF" top -e cpu-clock:u -p "$worker" -d 0.3 --iterations 1 >top.txt
	touch stop
	wait
	rm "/tmp/perf-$parent.map"
	mostly inherited both.data
	mostly inherited one.data
	has top.txt inherited
}

test_processes_that_end_while_a_slice_closes() {
	need_stepjit
	"$PERF" record -q -e cpu-clock:u -F 5000 --jit --switch-output=40K -o s.data -- \
		sh -c 'seq 200 | xargs -P4 -I{} ./stepjit map load:brief run:5'
	at_least "$(slices | wc -l)" 5 "the number of slices"
	for slice in $(slices); do
		"$PERF" script -i "$slice" -F comm,ip,sym,dso
	done >samples 2>said
	has samples ' brief '
	lacks samples '^ *:[0-9]+ |\(\[unknown\]\)|\[unknown\] \(/tmp/perf-'
	empty "$(matching -v 'no samples' said)" "what script said"
}

test_files_of_ended_processes_go_while_recording() {
	need_stepjit
	start --jit --switch-output=1s -- sh -c './stepjit dump load:early run:50; ls jit-*.dump >name; ./stepjit load:idle serve:stop'
	eventually test -s name
	eventually test ! -e "$(cat name)"
	finish
	for slice in $(slices); do
		"$PERF" script -i "$slice" -G -F ip,sym 2>/dev/null
	done >samples
	at_least "$(count ' early$' samples)" 30 "the number of samples of the ended process"
}

test_two_processes_with_one_pid() {
	need_stepjit
	unshare -pf --mount-proc true 2>/dev/null || skip "cannot make namespaces"
	unshare -pf --mount-proc sh -c 'echo 500 >/proc/sys/kernel/ns_last_pid' 2>/dev/null ||
		skip "cannot choose a pid in a namespace"
	local file output
	for file in dump map; do
		for output in file pipe; do
			# The setting is the new namespace's own. Each process lasts for a few rounds.
			# shellcheck disable=SC2016 # for the workload's shell
			unshare -pf --mount-proc "$PERF" record -q -e cpu-clock:u -F 2000 -o "$([ $output = file ] && echo file || echo -)" -- sh -c '
				for name in first second; do
					echo 30500 >/proc/sys/kernel/ns_last_pid
					setarch -R ./stepjit $0 load:$name run:400
				done' $file >pipe
			rm -f jit-30501.dump /tmp/perf-30501.map
			"$PERF" script -i $output -G -F pid,ip,sym | awk '$3 ~ /^(first|second)$/ { print $1, $3 }' | uniq >names
			equal "$(paste -s -d ' ' names)" "30501 first 30501 second" "the names in a $output, from a $file"
		done
	done
}

test_a_process_that_empties_its_dump() {
	need_stepjit
	local how
	for how in '' --unwind-now; do
		"$PERF" record -q -e cpu-clock:u -F 1000 --call-graph dwarf,1024 $how -- \
			./stepjit dump junk:500 load:before run:400 truncate run:200 load:after run:400
		rm jit-*.dump
		"$PERF" script -G -F ip,sym >samples 2>said
		at_least "$(count ' before$' samples)" 200 "the number of samples from before"
		at_least "$(count ' after$' samples)" 200 "the number of samples from after"
		empty "$(cat said)" "what script said"
	done
}

test_links_in_the_place_of_a_map_are_not_followed() {
	need_stepjit
	local link
	for link in 'ln -s' ln; do
		echo '0 7fffffffffff the_secret' >secret
		# shellcheck disable=SC2016 # for the workload's shell
		"$PERF" record -q -e cpu-clock:u -- sh -c 'echo $$ >pid; $0 "$PWD/secret" /tmp/perf-$$.map; exec ./stepjit load:hot run:200' "$link"
		rm -f "/tmp/perf-$(cat pid).map"
		lacks perf.data the_secret
	done
}

test_more_processes_at_once_than_descriptors() {
	need_stepjit
	ulimit -n 128
	# shellcheck disable=SC2016 # for the workload's shell
	"$PERF" record -q -e cpu-clock:u -F 4000 --jit -- sh -c '
		./stepjit fork:300 dump wait:go load:late run:4 &
		until [ "$(ls jit-*.dump 2>/dev/null | wc -l)" = 300 ]; do sleep 0.05; done
		sleep 0.2; touch go; wait'
	empty "$(find . -name 'jit-*.dump')" "the dumps that are left"
	"$PERF" script -G -F pid,ip,sym,dso >samples
	lacks samples '\[unknown\] \(/tmp/perf-'
	at_least "$(awk '$3 == "late" { print $1 }' samples | sort -u | wc -l)" 290 "the number of processes with the late function"
}

# The workload writes four times what the ring and the pipe hold, while nothing reads the pipe.
test_one_of_two_threads_drains_while_the_other_is_stuck() {
	need_stepjit
	"$PERF" record -e cpu-clock:u -F 1000 --call-graph dwarf,4096 -m 256 -o - -- \
		./stepjit dump load:hot run:1200 touch:ran 2>said | { eventually test -e ran && cat; } >pipe.data
	lacks said 'full buffers'
	"$PERF" script -i pipe.data -G -F ip,sym >samples
	at_least "$(count ' hot$' samples)" 600 "the number of samples"
}

test_a_loss_is_told_by_its_own_slice_alone() {
	need_stepjit
	start -m 1 -- ./stepjit map load:hot touch:ready wait:go run:300 touch:ran until:stop
	eventually test -e ready
	freeze "$recorder"
	touch go
	eventually test -e ran
	kill -CONT "$recorder"
	cut
	rm "/tmp/perf-$(pgrep -P "$recorder").map"
	cut
	finish
	"$PERF" script -i "$(slices | first)" --show-lost-events >records 2>said
	has records PERF_RECORD_LOST
	"$PERF" script -D -i "$(slices | sed -n '$p')" >records
	lacks records PERF_RECORD_LOST_SAMPLES
	"$PERF" script -i "$(slices | sed -n 2p)" -G -F comm,ip,sym >samples 2>said
	has samples 'stepjit .* hot'
}

test_a_flight_recording_forgets_ended_processes() {
	need_stepjit
	"$PERF" record -q -e cpu-clock:u -F 4000 --jit --overwrite -m 2 -- \
		sh -c 'seq 300 | xargs -I{} /bin/true; sleep 1.2; ./stepjit dump load:hot fork:1 run:1500'
	"$PERF" script --show-task-events --show-mmap-events -G >records
	lacks records 'true'
	mostly hot perf.data
}

test_top_names_code_at_every_refresh() {
	need_stepjit
	./stepjit dump load:early touch:ready until:go replace:late until:stop &
	eventually test -e ready
	"$PERF" top -e cpu-clock:u -p $! --call-graph dwarf,2048 --no-children -z -d 0.2 -E 1 >shown &
	eventually has shown early
	touch go
	eventually has shown late
	kill $!
	touch stop
	wait
	lacks shown '^ *[0-9.]*%.* 0x[0-9a-f]*$'
}

# As another recorder does that frees the space of replaced code.
test_top_keeps_the_names_that_their_file_has_lost() {
	need_stepjit
	./stepjit dump load:early touch:ready until:go truncate touch:emptied wait:stop &
	eventually test -e ready
	"$PERF" top -e cpu-clock:u -p $! --window 600 -d 0.1 -E 1 >shown &
	eventually has shown early
	touch go
	eventually test -e emptied
	local refreshes
	refreshes=$(count PerfTop shown)
	eventually has_refreshes $((refreshes + 4))
	kill $!
	touch stop
	wait
	matching '^ *[0-9.]*%' shown | sed -n '$p' >last
	has last early
}

has_refreshes() {
	[ "$(count PerfTop shown)" -ge "$1" ]
}

run_test "$@"
