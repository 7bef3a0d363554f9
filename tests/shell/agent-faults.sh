#!/bin/bash
# The agent, when servers and disks fail
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/agent.sh
. "$(dirname "$0")/lib/agent.sh"

start_all() {
	start_server
	answer "$1"
	start_spinner
	start_agent -p "$pid" --otlp "$url" "${@:2}"
}

has_caught_up() {
	[ -z "$(spooled)" ]
}

recover_and_stop() {
	answer 200
	eventually has_answered 200 1
	eventually has_caught_up
	stop_agent
	all_have_arrived
}

test_a_busy_server_loses_nothing() {
	local status
	start_all 503
	for status in 503 429 502 504; do
		answer $status
		eventually has_answered $status 1
	done
	recover_and_stop
	answers 200 | cut -f 3 | sort -C
	equal "$(count 'status 503' log)" 1 "the number of warnings in $(cat log)"
	has log 'takes profiles again'
}

test_retries_back_off() {
	start_all 503
	eventually has_answered 503 7
	# The first wait is a tenth of a period, and the sixth 32 times that, give or take a half.
	at_least "$(answers 503 | awk -F '\t' 'NR == 6 { time = $5 } NR == 7 { print $5 - time }')" 0.16 "the sixth wait"
	equal "$(answers 503 | cut -f 2 | sort -u | wc -l)" 1 "the number of requests that were tried"
}

test_retry_after_is_obeyed() {
	start_all '429 1'
	eventually has_answered 429 1
	recover_and_stop
	at_least "$(awk -F '\t' 'NR == 1 { time = $5 } NR == 2 { print $5 - time }' requests)" 1 "the wait"
}

test_one_service_that_is_turned_away_holds_up_no_other() {
	start_server --full unlucky
	build_spinner
	nice sh -c 'OTEL_SERVICE_NAME=unlucky ./spinner & OTEL_SERVICE_NAME=other ./spinner' &
	start_agent -p $! --pyroscope "$url"
	eventually has_answered 200 5
	answer 500
	eventually has_answered 500 3
	touch room
	recover_and_stop
	equal "$(count 'status (429|500)' log)" 2 "the number of warnings in $(cat log)"
}

test_a_silent_server_loses_nothing() {
	OTEL_EXPORTER_OTLP_TIMEOUT=300 start_all silence
	eventually has_answered silence 2
	has log 'timed out'
	at_least "$(metric periods_total)" 1 "the number of periods meanwhile"
	answer 200
	eventually has_caught_up
	stop_agent
	# On a busy machine, an answer may have come too late as well.
	equal "$(answers 200 | cut -f 2,4 | sort -u | sum 2)" "$(metric samples_total)" "the number of samples"
}

test_a_silent_server_does_not_keep_it_from_ending() {
	OTEL_EXPORTER_OTLP_TIMEOUT=0 start_all silence
	eventually has_answered silence 1
	kill "$agent"
	while kill -HUP "$agent" 2>/dev/null && kill -USR2 "$agent" 2>/dev/null; do sleep 0.2; done
	wait "$agent"
	at_least "$(spooled | wc -l)" 1 "the number of periods that wait"
}

test_a_refused_profile_is_kept_and_never_sent_again() {
	local status
	start_all 400
	eventually has_answered 400 2
	answer partial
	eventually has_answered partial 1
	answer 200
	eventually has_answered 200 1
	stop_agent
	has log 'status 400 \(no, \\x1b\[2J-\); that profile is not sent again'
	has log 'status 200 \(stale\); it has left out part'
	equal "$(metric refused_requests_total)" "$(count '^(400|partial)' requests)" "the number of refusals"
	start_agent -p "$pid" --otlp "$url"
	await_more accepted_requests_total 1
	stop_agent
	empty "$(cut -f 2 requests | sort | uniq -d)" "what was sent twice"
	equal "$(spooled | wc -l)" "$(answers 400 | wc -l)" "the number of periods that are kept"
}

test_a_server_with_a_lower_limit() {
	start_server --max-size 16384
	start_spinner tree
	start_agent -p "$pid" --otlp "$url" -F 2999 --period 500ms
	eventually has_answered 413 1
	eventually has_answered 200 3
	has log 'status 413.*--max-request'
}

test_a_wrong_secret_loses_nothing_and_is_never_shown() {
	start_server --secret 'Bearer right-s3cret'
	start_spinner
	echo 'Authorization: Bearer wrong-s3cret' >headers
	start_agent -v -p "$pid" --pyroscope "$url" --headers-file headers --keep 1m
	eventually has_answered 401 2
	answer 503
	echo 'Authorization: Bearer right-s3cret' >headers.new
	mv headers.new headers
	eventually has_answered 503 1
	recover_and_stop
	has log 'status 401; .*check the address and the headers'
	empty "$(grep -rl s3cret log state || true)" "what has the secret"

	kill_server
	start_server
	answer 400
	OTEL_EXPORTER_OTLP_ENDPOINT="http://me:s3cret@${url#*//}?key=s3cret" start_agent -v -p "$pid" --keep 1m
	eventually grep -q 'status 400' log
	stop_agent
	empty "$(grep -rl s3cret log state || true)" "what has the secret"
	no_proxy='' http_proxy=http://me:s3cret@127.0.0.1:99999 start_agent -p "$pid" --otlp "$url"
	eventually grep -q 'proxy' log
	lacks log s3cret
}

test_no_refusal_shows_a_secret() {
	local command=("$PERF" agent -p $$ --otlp)
	need_sending
	echo 'Bearer s3cret' >headers
	refuses 'no password or query; use --headers-file' "${command[@]}" http://me:s3cret@127.0.0.1:1
	lacks refused.err s3cret
	refuses 'line 1 is no header' "${command[@]}" http://127.0.0.1:1 --headers-file headers
	lacks refused.err s3cret
	refuses 'no list of headers' env OTEL_EXPORTER_OTLP_HEADERS='a=s3cret%0d%0aHost: b' "${command[@]}" http://127.0.0.1:1
	lacks refused.err s3cret
	refuses 'OTEL_EXPORTER_OTLP_ENDPOINT is no URL' env OTEL_EXPORTER_OTLP_ENDPOINT=me:s3cret@host "$PERF" agent -p $$
	lacks refused.err s3cret
}

# certify NAME SUBJECT: NAME.pem has a key and its certificate.
certify() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$1" \
		-addext "subjectAltName=$2" -keyout "$1.key" -out "$1.crt" 2>/dev/null
	cat "$1.key" "$1.crt" >"$1.pem"
}

test_tls_is_verified() {
	need openssl
	certify server IP:127.0.0.1
	certify other DNS:other.invalid
	start_server --tls other.pem
	start_spinner
	OTEL_EXPORTER_OTLP_CERTIFICATE=other.crt start_agent -p "$pid" --otlp "${url/http/https}"
	eventually grep -q 'subject name' log
	stop_agent
	kill_server
	start_server --tls server.pem --client-ca other.crt
	start_agent -p "$pid" --otlp "${url/http/https}"
	eventually grep -q 'certificate problem' log
	stop_agent
	empty "$(cat requests)" "what has arrived"
	OTEL_EXPORTER_OTLP_CERTIFICATE=server.crt OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE=other.crt \
		OTEL_EXPORTER_OTLP_CLIENT_KEY=other.key start_agent -p "$pid" --otlp "${url/http/https}"
	eventually has_caught_up
	await_stack ';outer@'
}

test_a_restart_sends_what_was_left() {
	local before
	start_server
	kill_server
	start_spinner
	start_agent -p "$pid" --otlp "$url" --period 10m
	"$WORKS" "$pid" 100
	stop_agent
	before=$(metric samples_total)
	at_least "$before" 10 "the samples of the period that SIGTERM has closed"
	# What a crash and a bad disk can leave
	head -c -1 state/spool/*.otlp >state/spool/20200101T000000.000Z.otlp
	: >state/spool/20200101T000001.000Z.otlp
	: >state/spool/20200101T000002.000Z.otlp.tmp1-0
	start_server
	start_agent -p "$pid" --otlp "$url"
	await_stack .
	stop_agent
	equal "$(sum 4 stacks)" $((before + $(metric samples_total))) "the number of samples"
	has log '000000.000Z.otlp: it is damaged'
	equal "$(metric damaged_periods_total) $(spooled | wc -l)" '2 2' "the damaged files"
}

test_past_the_limit_the_oldest_go_counted() {
	local oldest
	start_all 503 --limit 12K
	eventually metric_reaches dropped_periods_total 2
	stop_agent
	equal "$(spooled | wc -l) $(metric spool_bytes)" '3 12288' "the spool"
	equal "$(count 'the oldest periods are dropped' log)" 1 "the number of warnings in $(cat log)"
	oldest=$(answers 503 | cut -f 2 | first)
	answer 200
	start_agent -p "$pid" --otlp "$url"
	eventually has_answered 200 3
	lacks requests "^200.$oldest"
}

test_kills_at_random_moments() {
	local round kills=0
	RANDOM=21
	start_server
	start_spinner
	for round in $(seq "${AGENT_ROUNDS:-8}"); do
		start_agent -p "$pid" --otlp "$url" --dir "files-$round"
		sleep "0.$((10 + RANDOM % 30))"
		kill_server
		sleep "0.0$((RANDOM % 100))"
		start_server
		sleep "0.$((RANDOM % 3))$((RANDOM % 10))"
		kill -KILL "$agent"
		wait "$agent" 2>/dev/null || true
		kills=$((kills + 2))
	done
	start_agent -p "$pid" --otlp "$url"
	eventually has_caught_up
	stop_agent
	empty "$(spooled)" "the spool"
	# A period goes into the folder only after it is in the spool.
	find files-* -name '*.pb.gz' -printf '%f\n' | sed 's/\.pb\.gz//' | sort >written
	answers 200 | cut -f 3 | while read -r start; do
		date -u -d "@${start:0:10}.${start:10}" +%Y%m%dT%H%M%S.%3NZ
	done | sort -u >arrived
	at_least "$(wc -l <written)" 1 "the number of periods"
	empty "$(comm -23 written arrived)" "what is lost"
	# A kill can come between the server's taking a request and our noting that.
	at_least $kills "$(answers 200 | cut -f 2 | sort | uniq -d | wc -l)" "the number of kills"
}

test_what_was_accepted_of_a_period_is_not_sent_again() {
	start_server --accept 2
	start_spinner tree
	start_agent -p "$pid" --otlp "$url" --max-request 16K -F 2999 --period 10m
	"$WORKS" "$pid" 400
	stop_agent
	equal "$(cut -f 1 requests | first 3 | paste -sd ' ')" '200 200 503' "the answers"
	cp state/liveperf.prom first.prom
	kill_server
	start_server
	freeze "$pid"
	start_agent -p "$pid" --otlp "$url"
	stop_agent
	equal "$(sum 4 stacks)" "$(sed -n 's/^liveperf_agent_samples_total //p' first.prom)" "the number of samples"
}

on_a_full_disk() {
	mount -t tmpfs -o size=1m none state
	start_all 503 --keep 1m
	eventually has_answered 503 1
	cat /dev/zero >state/filler 2>/dev/null || true
	eventually metric_reaches spool_unwritten_periods 3
	has log 'spool: cannot write: No space left on device; .* stay in memory'
	eventually grep -q 'slices are left out' log
	answer 200
	await_more accepted_requests_total 5
	answer 503
	rm state/filler state/slices/perf.data.2*
	eventually compgen -G 'state/slices/perf.data.2*' >/dev/null
	eventually grep -q 'unwritten_periods 0' state/liveperf.prom
	recover_and_stop
	"$PERF" report --stdio -i state/slices >out
	has out outer
}

test_a_full_disk_loses_nothing() {
	need_sending
	need_events
	unshare -rm true || skip "namespaces cannot be made"
	mkdir state
	unshare -rm bash "$0" on_a_full_disk
}

run_test "$@"
