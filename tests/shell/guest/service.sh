#!/bin/bash
# The agent as a service
# SPDX-License-Identifier: GPL-2.0-only
# timeout: 900
# shellcheck source=../lib/common.sh
. "$(dirname "$0")/../lib/common.sh"

UNIT=$ROOT/scripts/liveperf-agent.service.in
UNITS=/run/systemd/system
CAP_SYS_ADMIN=21
PARANOID=/proc/sys/kernel/perf_event_paranoid
EVERYTHING='kernel python private deleted generated'

clean_up() {
	echo 3 >$PARANOID
	rm -rf "$theirs" "/tmp/perf-$workload.map"
}

# library NAME: its loop has a local name, so the file has that and the process's memory does not.
library() {
	as --noexecstack -o "$1.o" <<-END
		.globl spin
		spin:	jmp in_$1_library
		.type in_$1_library, @function
		in_$1_library: dec %edi; jnz in_$1_library; ret
		.size in_$1_library, . - in_$1_library
	END
	ld -shared --build-id -o "$theirs/$1.so" "$1.o"
}

# Another user's process, in a directory that only that user may enter.
start_workload() {
	[ -e "$UNIT" ] || skip "this is no checkout"
	# That is Debian's default, which an earlier suite may have changed.
	echo 3 >$PARANOID
	theirs=$(mktemp -d) workload=''
	at_exit clean_up
	library private
	library deleted
	cp "$WORKLOADS/guarded.py" "$theirs"
	chown -R 1234 "$theirs"
	env -C "$theirs" setpriv --reuid 1234 --regid 1234 --clear-groups /usr/bin/python3 -I -S guarded.py &
	workload=$!
	eventually test -e "$theirs/ready"
}

# named FILE: the kinds of the workload's code that are named in it.
named() {
	local kind found=()
	local -A names=([kernel]=get_random_bytes_user [python]=in_python [private]=in_private_library
		[deleted]=in_deleted_library [generated]=in_generated_code)
	for kind in $EVERYTHING; do
		[ "$(count "${names[$kind]}" "$1")" = 0 ] || found+=("$kind")
	done
	echo "${found[*]}"
}

# profile_without [CAPABILITY...]: as a user who has the unit's other capabilities. top records as the
# agent does, and under emulation it is much sooner done.
profile_without() {
	local capability kept=-all
	while read -r capability; do
		[[ " $* " = *" $capability "* ]] || kept+=,+${capability,,}
	done < <(sed -n 's/^AmbientCapabilities=//p' "$UNIT" | xargs -n 1 | sed 's/^CAP_//')
	setpriv --reuid 999 --regid 999 --clear-groups --no-new-privs --inh-caps "$kept" --ambient-caps "$kept" \
		--bounding-set "$kept" "$PERF" top -v -a --call-graph fp --no-inline -F 199 --stdio -d 2 --iterations 1 \
		-E 1000 >out 2>err
}

test_capabilities_suffice() {
	start_workload
	profile_without
	equal "$(named out)" "$EVERYTHING"
	has err 'are read with BPF'
}

test_each_capability_is_needed() {
	start_workload
	exits 1 profile_without SYS_ADMIN
	has err 'perf_event_paranoid is 3, .* without CAP_SYS_ADMIN'

	echo 2 >$PARANOID
	profile_without SYS_ADMIN
	equal "$(named out)" "$EVERYTHING"
	has err 'are read with BPF'
	exits 1 profile_without SYS_ADMIN PERFMON
	has err 'without CAP_PERFMON'
	profile_without SYS_ADMIN BPF
	has err 'are read without BPF'
	profile_without SYS_ADMIN CHECKPOINT_RESTORE
	equal "$(named out)" 'kernel python private generated'
	profile_without SYS_ADMIN SYS_PTRACE
	equal "$(named out)" kernel
	profile_without SYS_ADMIN DAC_READ_SEARCH
	equal "$(named out)" 'kernel python'
	profile_without SYS_ADMIN SYSLOG
	equal "$(named out)" 'python private deleted generated'
}

unit_is() {
	[ "$(systemctl show -P "$1" liveperf-agent)" = "$2" ]
}

# The guest has no journal, so a file takes its place.
install_unit() {
	[ "$(cat /proc/1/comm)" = systemd ] || skip "it takes scripts/guest --systemd"
	rm -rf $UNITS/liveperf-agent.service.d
	mkdir -p /opt/service/bin $UNITS/liveperf-agent.service.d
	ln -sf "$PERF" /opt/service/bin/liveperf
	sed 's|@prefix@|/opt/service|' "$UNIT" >$UNITS/liveperf-agent.service
	printf '%s\n' '[Service]' "StandardError=truncate:$PWD/err" >$UNITS/liveperf-agent.service.d/log.conf
	systemctl daemon-reload
}

profiles_name_everything() {
	sleep 2
	gzip -dc /var/lib/liveperf/out/*.pb.gz >profiles && [ "$(named profiles)" = "$EVERYTHING" ]
}

check_service() {
	rm -rf /var/lib/liveperf/out
	systemctl start liveperf-agent
	PATIENCE=240 eventually profiles_name_everything
	cat "/proc/$(systemctl show -P MainPID liveperf-agent)/status" >status
	lacks status '^Uid:\s0\s'
	has status '^Seccomp:\s2'
	has err 'are read with BPF'
	lacks err 'warning: .*(permi|hidden|locked memory|Read-only)'
	systemctl stop liveperf-agent
	equal "$(systemctl show -P Result liveperf-agent)" success "how it ended, after $(tail -n 3 err)"
}

test_under_systemd() {
	install_unit
	start_workload
	rm -f /etc/default/liveperf-agent
	systemctl start liveperf-agent
	eventually unit_is ActiveState failed
	has err 'nowhere to put profiles'

	echo 'LIVEPERF_AGENT_OPTIONS=-v --period 5s --keep 1m --dir /var/lib/liveperf/out' >/etc/default/liveperf-agent
	check_service

	# As install.txt has it.
	echo 2 >$PARANOID
	printf '%s\n' '[Service]' {AmbientCapabilities,CapabilityBoundingSet}=~CAP_SYS_ADMIN >$UNITS/liveperf-agent.service.d/less.conf
	systemctl daemon-reload
	check_service
	equal $((0x$(awk '$1 == "CapPrm:" { print $2 }' status) >> CAP_SYS_ADMIN & 1)) 0 CAP_SYS_ADMIN

	systemctl start liveperf-agent
	systemctl kill -s KILL liveperf-agent
	eventually unit_is NRestarts 1
	systemctl stop liveperf-agent
}

# The sandbox has to let it load libcurl, look up a name and read a certificate.
test_sends_over_https_under_systemd() {
	install_unit
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
		-addext subjectAltName=DNS:localhost -keyout key.pem -out /etc/authority.pem
	node "$WORKLOADS/https-once.js" key.pem /etc/authority.pem port received &
	eventually test -s port
	cat >/etc/default/liveperf-agent <<-END
		LIVEPERF_AGENT_OPTIONS=--period 2s --otlp https://localhost:$(cat port)
		OTEL_EXPORTER_OTLP_CERTIFICATE=/etc/authority.pem
	END
	at_exit systemctl stop liveperf-agent
	systemctl start liveperf-agent
	PATIENCE=240 eventually test -s received
	has received '^POST /v1development/profiles$'
}

run_test "$@"
