#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# works.sh PID MILLISECONDS: returns once that process has used so much more CPU time.
set -eu

# The kernel counts in hundredths of a second, in the 12th and 13th field after the name.
read_used() {
	local line fields
	read -r line <"/proc/$1/stat"
	read -ra fields <<<"${line##*) }"
	[ "${fields[0]}" != Z ] || exit 1
	used=$((10 * (fields[11] + fields[12])))
}

read_used "$1"
end=$((used + $2))
while [ $used -lt $end ]; do
	sleep 0.02
	read_used "$1"
done
