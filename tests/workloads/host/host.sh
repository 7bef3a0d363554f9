#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# host.sh SECONDS [PERCENT]: a host with 100 busy processes of six kinds, or that share of them. Each
# second also has ten short commands and a short script, and the others are replaced every ten minutes.
here=$(dirname "$0") end=$((SECONDS + $1)) scale=${2:-100}
lifetime=600

run_once() {
	case $1 in
	python) /usr/bin/python3 "$here/service.py" "$2" ;;
	ruby) ruby "$here/service.rb" "$2" ;;
	php) php "$here/service.php" "$2" ;;
	node) node "$here/service.js" "$2" ;;
	java) java -Xmx64m -XX:+UseSerialGC -cp . Service "$2" ;;
	sqlite)
		timeout "$2" sqlite3 :memory: \
			"with recursive n(i) as (select 1 union all select i + 1 from n) select max(printf('%x', i * i % 977)) from n"
		;;
	esac
}

# keep_running KIND NUMBER
keep_running() {
	local life=$((1 + $2 * 37 % lifetime))
	export OTEL_SERVICE_NAME=$1-$(($2 % 3))
	while ((SECONDS < end)); do
		run_once "$1" $((life < end - SECONDS ? life : end - SECONDS))
		life=$lifetime
	done
}

javac -d . "$here/Service.java"
number=0
for kind in python:30 ruby:15 php:15 node:15 java:5 sqlite:20; do
	for ((i = 0; i * 100 < ${kind#*:} * scale; i++)); do
		keep_running "${kind%:*}" $number &
		((number++))
	done
done
while ((SECONDS < end)); do
	sleep 1 &
	for _ in 1 2 3 4 5; do
		sed -n 1p "$0" | sort >/dev/null
	done
	/usr/bin/python3 -S -c 'sum(range(100000))'
	wait $!
done
wait
