#!/bin/bash
# Wall-clock time in flame graphs and exports
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/common.sh
. "$(dirname "$0")/lib/common.sh"
# shellcheck source=lib/page.sh
. "$TESTS/shell/lib/page.sh"

record_shares() {
	need gcc
	need_events
	gcc -O2 -g -pthread "$WORKLOADS/wall/shares.c" -o shares
	"$PERF" record -q --wall -- ./shares 0.4 >/dev/null
}

# reported [OPTION...]: a line with the thread, the state and the nanoseconds for each such pair.
reported() {
	"$PERF" report -q -i perf.data -g none --no-children -F period,pid,state "$@" |
		awk 'NF { sub(/:.*/, "", $2); sums[$2 " " $NF] += $1 }
			END { for (key in sums) printf "%s %.0f\n", key, sums[key] }' | sort
}

sum_of_last_fields() {
	awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

test_the_page_has_the_times_of_report() {
	need_browser
	record_shares
	reported >expected
	"$PERF" flamegraph -q -i perf.data
	page wall.shares flamegraph.html expected
	"$PERF" flamegraph -q -i perf.data --time 20%-30%,60%-70%
	page wall.clipped flamegraph.html "$(reported --time 20%-30%,60%-70% | sum_of_last_fields)"
}

test_a_thousand_waiting_threads_have_lanes_and_few_cells() {
	need gcc
	need_events
	need_browser
	cat >waiters.c <<-'END'
		#define _GNU_SOURCE
		#include <pthread.h>
		#include <unistd.h>
		static pthread_barrier_t started;
		static void *wait_for_ever(void *unused)
		{
			pthread_setname_np(pthread_self(), "<img src=x>");
			pthread_barrier_wait(&started);
			pause();
			return unused;
		}
		int main(void)
		{
			pthread_t thread;
			pthread_barrier_init(&started, NULL, 1001);
			for (int i = 0; i < 1000; i++)
				if (pthread_create(&thread, NULL, wait_for_ever, NULL))
					return 1;
			pthread_barrier_wait(&started);
			return usleep(700000);
		}
	END
	gcc -O2 -pthread waiters.c -o waiters
	"$PERF" flamegraph -q --wall -- ./waiters
	# However long a sample is, it takes a cell for each of its ends and one for the rest.
	at_least $((3 * $("$PERF" script -G -F tid -i perf.data | wc -l))) \
		"$(matching -o '"cellCount":[0-9]+' flamegraph.html | cut -d : -f 2)" "three times the samples"
	page wall.waiters flamegraph.html '<img src=x>' 1000
}

test_folded_stacks_and_the_picture_are_in_time() {
	record_shares
	for options in '' '--state sleeping' '--time 20%-30%,60%-70%'; do
		# shellcheck disable=SC2086
		equal "$("$PERF" data convert -i perf.data $options --to-folded - | sum_of_last_fields)" \
			"$(reported $options | sum_of_last_fields)" "the folded time with '$options'"
	done
	"$PERF" flamegraph -q -i perf.data -o still.svg
	has still.svg '>running</text>'
	has still.svg '<title>compute \([^)]*; running [0-9.]+ m?s[^)]*\)</title><rect [^>]*"#f59e57"'
	has still.svg '<title>sleep_long \([^)]*; sleeping [0-9.]+ m?s\).*"#d5dfeb"'
}

# The file is decoded here, so that the test needs no Go.
test_pprof_has_the_times_of_report() {
	need node
	record_shares
	"$PERF" data convert -i perf.data --to-pprof profile.pb.gz
	node - <<-'END' | sort >exported
		function number(bytes) {
		  const byte = bytes.shift();
		  return byte < 128 ? byte : byte - 128 + 128 * number(bytes);
		}
		function fields(bytes) {
		  const found = {};
		  while (bytes.length) {
		    const tag = number(bytes);
		    (found[tag >> 3] ??= []).push(tag & 7 ? bytes.splice(0, number(bytes)) : number(bytes));
		  }
		  return found;
		}
		const profile = fields([...require("zlib").gunzipSync(require("fs").readFileSync("profile.pb.gz"))]);
		const text = (id) => Buffer.from(profile[6][id]).toString(), type = fields(profile[1][1]), sums = {};
		require("assert").deepEqual([type[1], type[2], profile[14]].map(text), ["wall", "nanoseconds", "wall"]);
		for (const { 2: [values], 3: labels } of profile[2].map(fields)) {
		  const { tid, state } = Object.fromEntries(labels.map(fields).map((one) => [text(one[1]), one[3] ?? text(one[2])]));
		  const [, time] = [number(values), number(values)];
		  sums[`${tid} ${state}`] = (sums[`${tid} ${state}`] ?? 0) + time;
		}
		for (const pair of Object.entries(sums)) console.log(pair.join(" "));
	END
	reported >expected
	same_files exported expected
}

test_firefox_and_json_have_the_times_of_report() {
	need node
	record_shares
	reported >expected
	"$PERF" data convert -i perf.data --to-firefox firefox.json
	"$PERF" data convert -i perf.data --to-json samples.json
	node - <<-'END'
		const assert = require("assert"), fs = require("fs");
		const [firefox, json] = ["firefox", "samples"].map((name) => JSON.parse(fs.readFileSync(`${name}.json`)));
		function check(samples) {
		  const sums = new Map();
		  for (const [key, time] of samples) sums.set(key, (sums.get(key) ?? 0) + time);
		  assert.deepEqual([...sums].map((pair) => pair.join(" ")).sort(), fs.readFileSync("expected", "utf8").trim().split("\n"));
		}
		check(json.samples.map(({ tid, state, period }) => [`${tid} ${state}`, period]));
		check(firefox.threads.flatMap(({ tid, samples, stackTable }) => samples.stack.map((stack, i) =>
		  [`${tid} ${firefox.meta.categories[stackTable.category[stack]].name}`, Math.round(samples.weight[i] * 1e6)])));
		for (const { samples } of firefox.threads) {
		  assert.equal(samples.weightType, "tracing-ms");
		  assert.deepEqual(samples.time, [...samples.time].sort((a, b) => a - b));
		}
	END
}

run_test "$@"
