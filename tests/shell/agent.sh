#!/bin/bash
# The agent's profiles and their labels
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/agent.sh
. "$(dirname "$0")/lib/agent.sh"

HOT_LINE=$(grep -n HOT "$WORKLOADS/spinner.c" | cut -d : -f 1)

# A program in C, and one of each runtime that is installed, all of which start after the agent.
# Sets "pid", and "expected" to a pattern for each.
start_mixed_host() {
	local hot=$WORKLOADS/hot
	build_spinner
	expected=("=native,service.name=c.*main@.*;outer@[^;]*;inner@[^;]*spinner.c:$HOT_LINE$")
	{
		echo 'until [ -e go ]; do sleep 0.02; done'
		echo 'OTEL_SERVICE_NAME=c ./spinner &'
		echo "OTEL_SERVICE_NAME=py /usr/bin/python3 $hot/hot.py 1000 &"
		expected+=('=python,service.name=py.*;middle [^;]*hot.py:14;inner [^;]*hot.py:9')
		if command -v node >/dev/null; then
			echo "OTEL_RESOURCE_ATTRIBUTES=a=b,service.name=j%73 node $hot/hot.js 1000 &"
			expected+=('=node,service.name=js.*;outer [^;]*hot.js:18;.*inner [^;]*hot.js:8')
		fi
		echo wait
	} >host
	nice sh host &
	pid=$!
}

# The slices of --keep are the same samples, which report reads by another way.
equals_the_slices() {
	local slice
	for slice in state/slices/perf.data.2*; do
		"$PERF" report -i "$slice" --stdio --no-children -g none -F sample,period,sym -t '|' --inline-self -q 2>/dev/null
	done | awk -F '|' 'NF > 2 { print $1 + 0 "\t" $2 + 0 "\t" $3 }' >reported
	equal "$(sum 4 stacks)" "$(sum 1 reported)" "the number of samples"
	equal "$(sum 5 stacks)" "$(sum 2 reported)" "the time"
	equal "$(matching ';inner@[^;]*$' stacks | sum 4)" "$(matching '\] inner( \(inlined\))? *$' reported | sum 1)" "the samples in inner"
	equal "$(matching ';inner [^;]*hot.py[^;]*$' stacks | sum 4)" "$(matching '\] inner .*hot.py' reported | sum 1 | tr -d '\n')" "those in Python"
}

# profile_mixed_host READER OPTION...: the reader brings "stacks" up to date.
profile_mixed_host() {
	local pattern
	start_mixed_host
	start_agent -p "$pid" --keep 10m --period 500ms "${@:2}"
	touch go
	for pattern in "${expected[@]}"; do
		eventually has_arrived "$1" "$pattern"
	done
	stop_agent
	"$1"
	all_have_arrived
	equals_the_slices
}

has_arrived() {
	"$1" && grep -aEq -- "$2" stacks
}

read_collected() {
	"${INGEST[@]}" --collector collected >stacks
}

test_a_real_collector_gets_what_report_shows() {
	start_collector
	profile_mixed_host read_collected --otlp "$url"
	lacks server.log rejected
	has collected '"profile.frame.type": ?"cpython"'
	has collected "\"build_id\": ?\"$(readelf -n spinner | sed -n 's/.*Build ID: //p')\""
}

test_a_real_collector_takes_a_converted_file() {
	start_collector
	build_spinner
	need curl
	exits 124 "$PERF" record -q -e cpu-clock -e page-faults --call-graph dwarf -- timeout 0.3 ./spinner name $'a\xffb'
	"$PERF" data convert --to-otlp request
	curl -fsS -H 'Content-Type: application/x-protobuf' --data-binary @request "$url/v1development/profiles" >/dev/null
	read_collected
	"$PERF" report --stdio 2>/dev/null | sed -n 's/^# Event count (approx.): //p' >counts
	equal "$(matching $'\tcpu\t' stacks | sum 5)" "$(sed -n 1p counts)" "the time"
	equal "$(matching $'\tpage-faults' stacks | sum 5)" "$(sed -n 2p counts)" "the faults"
	has stacks 'service.name=a\\xffb,'
}

test_pyroscope_gets_what_report_shows() {
	start_server
	profile_mixed_host true --pyroscope "$url"
	empty "$(matching -v '^200' requests)" "what was refused"
	# Each would be a series of its own.
	empty "$(cut -f 2 stacks | matching 'thread|pid')" "the labels of threads"
}

test_a_converted_file_has_the_folded_stacks() {
	start_server
	build_spinner
	need curl
	exits 124 "$PERF" record -q -e cpu-clock:u --call-graph dwarf -- timeout 0.3 ./spinner tree
	"$PERF" data convert -c spinner --to-otlp request
	curl -fsS -H 'Content-Type: application/x-protobuf' --data-binary @request "$url/v1development/profiles"
	fold_stacks | matching ';main;' | sed 's/.*;main;//' | sort >arrived
	"$PERF" data convert -c spinner --to-folded - | matching ';main;' | sed 's/.*;main;//; s/_\[i\]//g; s/ (inlined)//g' | sort >folded
	same_files arrived folded
	has stacks 'process.pid=[0-9]+,service.name=spinner,thread.id=[0-9]+,thread.name=spinner'
}

test_files_in_pprofs_own_tool() {
	need /usr/bin/go
	start_spinner
	start_agent -p "$pid" --dir profiles --label service=shop --label zone=a
	await_more samples_total 100
	stop_agent
	/usr/bin/go tool pprof -sample_index=samples -top profiles/*.pb.gz >top 2>&1
	has top "of $(metric samples_total) total"
	has top '[0-9]% +inner \(inline\)'
	/usr/bin/go tool pprof -tags profiles/*.pb.gz >tags 2>&1
	has tags '\( *100%\): shop'
	has tags "\\( *100%\\): $(uname -n)"
}

test_files_and_slices_are_rotated() {
	local first_file first_slice cached
	start_spinner
	mkdir profiles
	touch profiles/mine.pb.gz
	start_agent -p "$pid" --dir profiles --limit 12K --keep 300ms
	await_more samples_total 1
	first_file=$(find profiles -name '2*' | sort | first)
	first_slice=$(find state/slices -name 'perf.data.2*' | sort | first)
	eventually test ! -e "$first_file" -a ! -e "$first_slice"
	cached=$(compgen -G "state/slices/build-id-cache$PWD/spinner/*/elf")
	freeze "$pid"
	eventually test ! -e "$cached"
	stop_agent
	equal "$(find profiles -name '2*.pb.gz' | wc -l)" 3 "the number of files"
	equal "$(metric dropped_periods_total)" 0
	[ -e profiles/mine.pb.gz ]
}

test_a_slice_can_be_annotated() {
	built_with libcapstone || skip "this build has no Capstone"
	start_spinner
	start_agent -p "$pid" --dir profiles --keep 10m --period 1s
	"$WORKS" "$pid" 200
	stop_agent
	"$PERF" annotate --stdio -i state/slices outer >listing
	has listing 'inner\(\);'
}

test_names_stay_text() {
	start_server
	OTEL_SERVICE_NAME=$'a{b=c},\xff\n\e[2J'$(printf '\xc3\xa9%.0s' {1..300}) start_spinner
	start_agent -p "$pid" --pyroscope "$url" --label 'my.key=x,y} é&z=1'
	await_stack .
	stop_agent
	has stacks $'my_key=x_y_ é&z=1,process_runtime_name=native,service_name=a_b_c___xff_n_x1b_2J_{200,235}\t'
	rm stacks
	start_agent -p "$pid" --otlp "$url"
	await_stack .
	stop_agent
	has stacks 'service.name=a\{b=c\},\\xff\\n\\x1b\[2J(é){100,}(,|\t)'
	empty "$(matching -v '^200' requests)" "what was refused"
}

test_opentelemetrys_variables() {
	start_server --secret 'Bearer a,b'
	start_spinner
	OTEL_EXPORTER_OTLP_ENDPOINT=$url/ OTEL_EXPORTER_OTLP_HEADERS='Authorization=Bearer%20a%2Cb' \
		OTEL_EXPORTER_OTLP_COMPRESSION=none OTEL_SERVICE_NAME=shop \
		OTEL_RESOURCE_ATTRIBUTES='host.name=web%201, zone=a,service.name=other' start_agent -p "$pid" --label zone=b
	await_stack 'host.name=web 1,process.runtime.name=native,service.name=shop,thread.name=spinner,zone=b'
	stop_agent
	rm stacks
	OTEL_EXPORTER_OTLP_ENDPOINT=$url/wrong OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT=$url/v1development/profiles \
		OTEL_EXPORTER_OTLP_HEADERS=Authorization=wrong OTEL_EXPORTER_OTLP_PROFILES_HEADERS='Authorization=Bearer a%2Cb' \
		start_agent -p "$pid"
	await_stack .
	stop_agent
	empty "$(matching -v '^200' requests)" "what was refused"
}

test_a_command_that_has_ended_has_its_parents_service() {
	start_server
	build_spinner
	OTEL_SERVICE_NAME=orders nice sh -c 'while :; do [ ! -e go ] || timeout 0.01 ./spinner; done' &
	start_agent -p $! --otlp "$url" -F 1999
	touch go
	await_stack 'thread.name=spinner.*;outer@'
	stop_agent
	empty "$(matching -v 'service.name=orders,' stacks)" "what has another service"
}

# has_open FILE TIMES: the agent has, at least so often
has_open() {
	[ "$(find "/proc/$agent/fd" -lname "$1" | wc -l)" -ge "$2" ]
}

# The agent makes a frame dump for each program of which it has read a sample.
has_read_programs() {
	[ "$(find "/proc/$agent/fd" -lname '/memfd:*' -exec stat -L -c %i {} + | sort | uniq -d | wc -l)" -ge "$1" ]
}

test_each_program_of_a_pid_has_its_own_service() {
	local spin='import os, sys
name = os.environ["OTEL_SERVICE_NAME"]
def first(): sum(range(100000))
def second(): sum(range(100000))
while not os.path.exists(name): globals()[name]()
os.execve(sys.executable, sys.orig_argv, {"OTEL_SERVICE_NAME": "second"})'
	start_server
	need_events
	OTEL_SERVICE_NAME=first nice /usr/bin/python3 -S -c "$spin" &
	pid=$!
	"$WORKS" "$pid" 100
	start_agent -p "$pid" --otlp "$url" --period 10m
	eventually has_read_programs 1
	"$WORKS" "$pid" 100
	touch first
	eventually has_read_programs 2
	"$WORKS" "$pid" 200
	stop_agent
	has stacks 'service.name=first.*;first <string>'
	has stacks 'service.name=second.*;second <string>'
	lacks stacks 'service.name=second.*;first <string>|service.name=first.*;second <string>'
}

test_a_map_that_goes_with_its_process() {
	[ "$(uname -m)" = x86_64 ] || skip "the test's JIT is for x86-64"
	need gcc
	need_events
	gcc -O1 "$WORKLOADS/stepjit.c" -o stepjit
	start_server
	./stepjit map load:generated until:stop &
	pid=$!
	at_exit rm -f "/tmp/perf-$pid.map"
	start_agent -p "$pid" --otlp "$url" --period 10m
	eventually has_open "/tmp/perf-$pid.map" 2
	rm "/tmp/perf-$pid.map"
	touch stop
	wait "$agent"
	has stacks 'generated@'
}

test_a_container_that_has_ended_keeps_its_names() {
	start_server
	build_spinner
	unshare -rm true || skip "namespaces cannot be made"
	cat >container <<-'END'
		mount -t tmpfs none /usr/sbin
		cp spinner /usr/sbin/contained
		/usr/sbin/contained &
		"$WORKS" $! 600
		kill $!
	END
	sh -c 'until [ -e go ]; do sleep 0.02; done; unshare -rm sh container; touch ended; sleep 1000' &
	start_agent -p $! --otlp "$url" --period 10m --keep 10m
	touch go
	eventually test -e ended
	stop_agent
	has stacks 'thread.name=contained.*;main@[^;]*;outer@'
	"$PERF" report --stdio -i state/slices -c contained --no-children -g none -s sym 2>/dev/null >out
	has out '\] outer'
}

test_large_and_deep_profiles_fit_the_limits() {
	start_server --max-size 16384
	start_spinner tree
	start_agent -p "$pid" --otlp "$url" --max-request 16K -F 2999 --period 10m
	"$WORKS" "$pid" 400
	stop_agent
	all_have_arrived
	at_least "$(answers 200 | wc -l)" 3 "the number of requests"
	kill "$pid"
	kill_server
	rm stacks
	start_server
	start_spinner deep
	start_agent -p "$pid" --pyroscope "$url" --period 10m
	"$WORKS" "$pid" 50
	stop_agent
	all_have_arrived
	at_least "$(awk -F ';' '/;outer@/ { depth = NF } END { print depth }' stacks)" 1000 "the depth"
}

test_wall_time() {
	start_server
	need_events
	sleep 1000 &
	start_agent -p $! --pyroscope "$url" --wall
	await_stack $'service_name=[^\t]*,state=sleeping\twall\t.*nanosleep'
	stop_agent
	# Its thread is there all the time.
	awk -F '\t' '{ time += $5; first = first ? first : $1; last = $1 } END { exit time < 0.9 * (last - first) }' stacks
}

test_a_user_without_root() {
	local user=$((2000000000 + $$)) as_user
	[ "$(id -u)" = 0 ] || skip "only root can be another user"
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "perf_event_paranoid forbids profiling"
	need setpriv
	as_user=(setpriv --reuid "$user" --regid "$user" --clear-groups)
	start_server
	build_spinner
	cp "$PERF" liveperf
	chmod a+rwx .
	# Like "systemd --user", which not even its user may watch
	"${as_user[@]}" --inh-caps +kill --ambient-caps +kill sleep 1000 &
	eventually grep -qx sleep /proc/$!/comm
	"${as_user[@]}" ./liveperf agent -u "$user" --otlp "$url" --period 100ms -F 499 --state-dir state 2>log &
	agent=$!
	eventually grep -q 'runs no process' log
	# Neither is a child of the other, as with two logins.
	OTEL_SERVICE_NAME=first nice "${as_user[@]}" ./spinner &
	await_stack 'service.name=first.*;outer@'
	OTEL_SERVICE_NAME=second nice "${as_user[@]}" /usr/bin/python3 - 1000 <"$WORKLOADS/hot/hot.py" &
	await_stack 'service.name=second.*;inner <stdin>'
	stop_agent
	all_have_arrived
	equal "$(metric restarts_total)" 1 "the number of restarts"
}

# The events are opened anew for a new CPU. By then, the orphan is no descendant of what -p named.
test_a_new_cpu_after_a_process_has_ended() {
	local parent
	need_two_cpus
	start_server
	build_spinner
	mkdir -p sys/devices/system/cpu
	echo 0 >sys/devices/system/cpu/online
	OTEL_SERVICE_NAME=named taskset -c 0 nice ./spinner &
	pid=$!
	taskset -c 0 sh -c 'until [ -e go ]; do sleep 0.02; done; OTEL_SERVICE_NAME=orphan nice taskset -c 1 ./spinner &' &
	parent=$!
	SYSFS_PATH=$PWD/sys start_agent -p "$pid,$parent" --otlp "$url"
	touch go
	wait "$parent"
	await_stack service.name=named
	echo 0-1 >online
	mv online sys/devices/system/cpu
	await_stack 'service.name=orphan.*;outer@'
	stop_agent
	all_have_arrived
	equal "$(metric restarts_total)" 1 "the number of restarts"
}

test_it_says_when_no_process_is_left_to_reopen() {
	need_two_cpus
	need_events
	mkdir -p sys/devices/system/cpu
	echo 0 >sys/devices/system/cpu/online
	taskset -c 1 sh -c 'until [ -e go ]; do sleep 0.02; done; sleep 1000 &' &
	pid=$!
	SYSFS_PATH=$PWD/sys start_agent -p "$pid" --dir profiles
	touch go
	wait "$pid"
	echo 0-1 >online
	mv online sys/devices/system/cpu
	wait "$agent"
	has log "the processes of -p $pid have ended"
}

test_it_ends_with_its_process_and_reports_its_health() {
	start_server
	start_spinner
	start_agent -p "$pid" --otlp "$url"
	await_stack .
	kill "$pid"
	wait "$agent"
	all_have_arrived
	has log 'in [0-9]+ s: [0-9]+ samples, 0 lost, [0-9.]+% unnamed; spool 0 periods, 0.0 MB; [0-9.]+% of a core, [1-9][0-9]* MB'
	equal "$(metric accepted_requests_total)" "$(answers 200 | wc -l)" "the number of requests"
	empty "$(matching -v '^(# HELP [a-z_]+ .*|# TYPE [a-z_]+ (counter|gauge)|[a-z_]+ [0-9.e-]+)$' state/liveperf.prom)" "what is no metric"
}

test_it_leaves_a_process_alone() {
	need node
	need_events
	node "$WORKLOADS/hot/hot.js" 1000 &
	pid=$!
	"$WORKS" "$pid" 300
	awk '$6 ~ /^\// { print $6 }' "/proc/$pid/maps" | sort -u >before
	start_agent -p "$pid" --dir profiles --keep 1m
	await_more samples_total 50
	has "/proc/$pid/status" $'^TracerPid:\t0'
	stop_agent
	awk '$6 ~ /^\// { print $6 }' "/proc/$pid/maps" | sort -u >after
	same_files before after
	empty "$(find . /tmp -maxdepth 1 -name "jit-$pid.dump" -o -name "perf-$pid.map")" "its files"
}

test_wrong_commands() {
	local command=("$PERF" agent -p $$)
	need_sending
	refuses 'nowhere to put profiles; give --otlp' "${command[@]}"
	refuses 'exclude each other' "${command[@]}" --otlp http://127.0.0.1:1 --pyroscope http://127.0.0.1:1
	refuses 'exclude each other' "${command[@]}" --dir d -u 0
	refuses '--otlp is no URL' "${command[@]}" --otlp 127.0.0.1:1
	refuses '--pyroscope is no URL' "${command[@]}" --pyroscope file:///etc/passwd
	refuses "'10' is no time" "${command[@]}" --dir d --period 10
	refuses 'from 100ms to 10m' "${command[@]}" --dir d --period 1h
	refuses 'shorter than a period' "${command[@]}" --dir d --keep 1s
	refuses 'takes key=value' "${command[@]}" --dir d --label a
	refuses 'no name for a label' "${command[@]}" --dir d --label __name__=a
	refuses 'printable UTF-8' "${command[@]}" --dir d --label $'a=\xff'
	refuses 'at most 16' "${command[@]}" --dir d --label=a{1..17}=b
	refuses 'runs no command' "${command[@]}" --dir d true
	refuses 'set it to http/protobuf' env OTEL_EXPORTER_OTLP_PROTOCOL=grpc "${command[@]}" --otlp http://127.0.0.1:1
	refuses 'OTEL_RESOURCE_ATTRIBUTES is no list' env OTEL_RESOURCE_ATTRIBUTES=a "${command[@]}" --dir d
	refuses 'missing: cannot read it' "${command[@]}" --otlp http://127.0.0.1:1 --headers-file missing
	refuses 'Not a directory; choose another folder with --dir' "${command[@]}" --dir /dev/null/d
	[ ! -e d ]
	refuses 'no/file: cannot write' "${command[@]}" --dir d --metrics no/file
	start_spinner
	start_agent -p "$pid" --dir d
	refuses 'state: another agent is using it' "$PERF" agent -p "$pid" --dir e --state-dir state
	refuses 'd: another agent is using it' "$PERF" agent -p "$pid" --dir d --state-dir other
}

test_only_the_agent_loads_libcurl() {
	need_sending
	LD_DEBUG=files "$PERF" version >/dev/null 2>loaded
	has loaded libelf
	lacks loaded libcurl
}

run_test "$@"
