#!/bin/bash
# Twenty minutes of the agent on 100 busy processes
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
# shellcheck source=lib/watching.sh
. "$ROOT/bench/lib/watching.sh"

for program in /usr/bin/python3 ruby php node javac sqlite3; do
	have "$program" "$program" || exit 0
done
length=$(scaled 1200) aside=$(($(scaled 60) + 10))
unset "${!OTEL_@}"
export no_proxy='*'

/usr/bin/python3 "$ROOT/tests/shell/lib/ingest.py" &
until [ -e port ]; do sleep 0.1; done
url=http://127.0.0.1:$(cat port)

cpu_seconds() {
	sed 's/.*) //' "/proc/$1/stat" | awk -v tick="$(getconf CLK_TCK)" '{ print ($12 + $13 + $14 + $15) / tick }'
}

# metric STATE NAME
metric() {
	sed -n "s/^liveperf_agent_$2 //p" "$1/liveperf.prom"
}

calculate() {
	awk "BEGIN { print $1 }"
}

# watch_for SECONDS COMMAND...: sets "cpu" to its percentage of a core, "peak" to its megabytes, and
# "names" to the bytes of its frame dumps.
# "memory" gets lines of seconds, resident kilobytes, private ones and descriptors.
watch_for() {
	local started=$SECONDS watcher
	"${@:2}" 2>>watcher.log &
	watcher=$!
	while sleep 2 && ((SECONDS - started < $1)); do
		awk -v now=$((SECONDS - started)) -v fds="$(find /proc/$watcher/fd -mindepth 1 2>/dev/null | wc -l)" \
			'/^VmRSS/ { all = $2 } /^RssAnon/ { print now, all, $2, fds }' /proc/$watcher/status
	done >memory
	cpu=$(calculate "100 * $(cpu_seconds $watcher) / $((SECONDS - started))")
	peak=$(awk '/^VmHWM/ { print $2 / 1024 }' /proc/$watcher/status)
	names=$(find /proc/$watcher/fd -lname '/memfd:*' -exec stat -L -c '%i %s' {} + 2>/dev/null | sort -u | awk '{ sum += $2 } END { print sum + 0 }')
	kill $watcher
	wait $watcher || true
}

# mean COLUMN FROM TO: of "memory", between those percentages of the run
mean() {
	awk -v column="$1" -v from=$((length * $2 / 100)) -v to=$((length * $3 / 100)) \
		'$1 >= from && $1 <= to { sum += $column; n++ } END { print n ? sum / n : 1 }' memory
}

growth() {
	calculate "100 * $(mean "$1" 80 100) / $(mean "$1" 30 50) - 100"
}

# per_day BYTES SECONDS: in megabytes
per_day() {
	calculate "$1 / $2 * 86400 / 1e6"
}

new_processes() {
	local hot=$WORKLOADS/hot agent shell
	javac -d . "$hot/Hot.java"
	cat >starter <<-END
		until [ -e go ]; do sleep 0.1; done
		for i in \$(seq $(($(scaled 10) + 1))); do
			/usr/bin/python3 $hot/hot.py 0.5 & ruby --disable-gems $hot/hot.rb 0.5; wait
			php -n $hot/hot.php 0.5 & node $hot/hot.js 0.5; wait
			java -cp . Hot 0.5
		done >/dev/null
	END
	sh starter &
	shell=$!
	"$PERF" agent -p $shell --dir new --keep 1h 2>new.log &
	agent=$!
	until grep -q sampling new.log; do sleep 0.1; done
	touch go
	wait $shell $agent
	# An interpreter is running its script by its first sample, and a virtual machine may not be.
	"$PERF" script -i new/slices -F comm,pid,ip,sym,dso --no-inline 2>/dev/null | awk -v RS= '
		$1 ~ /^(python3|ruby|php|node|java)$/ && !seen[$2]++ {
			all++
			named += !/\(\[unknown\]\)|\[unread\]|\[unknown\] \([^)]*(perf-|jit-)/ && ($1 ~ /node|java/ || /hot\.(py|rb|php)/)
		}
		END { print all, 100 * named / all }' >first
	heading "$(cut -d ' ' -f 1 first) new processes of five runtimes"
	figure "named whole in their first sample" "$(cut -d ' ' -f 2 first)" % above 99.9
}

new_processes

setsid "$WORKLOADS/host/host.sh" $((length + aside + 300)) >/dev/null 2>&1 &
host=$!
trap 'pkill -s $host; jobs -p | xargs -r kill 2>/dev/null; rm -rf "$scratch"' EXIT
sleep "$(scaled 30)"

watch_for "$length" "$PERF" agent -p $host --otlp "$url" --state-dir otlp
heading "$length s, $(metric otlp samples_total) samples, to an OTLP server"
figure "CPU" "$cpu" "%" below 0.5
figure "memory at its peak" "$peak" MB below 80
figure "memory in the last fifth" "$(calculate "$(mean 2 80 100) / 1024")" MB
figure "  of which is no mapped file" "$(calculate "$(mean 3 80 100) / 1024")" MB
figure "besides, files in memory with names" "$(calculate "$names / 1048576")" MB
figure "growth of memory, from the middle to the end" "$(growth 2)" % below 10
figure "growth of descriptors" "$(growth 4)" % below 10
figure "lost" "$(metric otlp lost_samples_total)" "" below 1
figure "samples with [unread] frames" "$(awk -F '\t' '{ all += $4 } /\[unread\]/ { n += $4 } END { print 100 * n / all }' stacks)" %
figure "sent in a day" "$(per_day "$(metric otlp accepted_bytes_total)" "$length")" MB
echo "$(metric otlp samples_total) samples" >ours.count
awk -F '\t' '{ sum += $4 } END { print sum, "samples" }' stacks >theirs.count
agree "the agent and the server" ours.count theirs.count 0

watch_for $aside "$PERF" agent -p $host --pyroscope "$url" --keep 15m --state-dir pyroscope
heading "$aside s from its start, to Pyroscope, with --keep"
figure "CPU" "$cpu" "%"
figure "memory at its peak" "$peak" MB
figure "sent in a day" "$(per_day "$(metric pyroscope accepted_bytes_total)" $aside)" MB
figure "slices of 15 minutes" "$(calculate "$(cat pyroscope/slices/perf.data.* | wc -c) / $aside * 900 / 1e6")" MB
figure "their programs" "$(du -sm pyroscope/slices/build-id-cache | cut -f 1)" MB

have_perf || exit 0
watch_for 20 "$UPSTREAM" record -q -B -N -e cpu-clock -F 19 --call-graph dwarf,65528 -p "$(pgrep -d , -s $host -if 'host/service|java|sqlite3')" -o theirs.data
heading "20 s of perf record with the same stack dumps, which neither unwinds nor names"
figure "written in a day" "$(per_day "$(stat -c %s theirs.data)" 20)" MB
