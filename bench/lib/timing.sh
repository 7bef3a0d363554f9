# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# Times commands and compares them. A case enters the commands that belong together, races them,
# and then asks for ratios. The machine's speed drifts, so the commands of a race take turns.

# By name: the median time, the peak memory, the time in each round, and the number of the race.
declare -A seconds kilobytes round_times race_of
declare -A command_of preparation_of launcher_of
entrants=() races=0

FAST_MICROSECONDS=1000000
SLOW_MICROSECONDS=5000000

# enter NAME COMMAND [PREPARE]: adds a shell command to the next race. Its output is discarded.
# PREPARE runs before each try, and is not timed.
enter() {
	entrants+=("$1")
	command_of[$1]=$2 preparation_of[$1]=${3:-} launcher_of[$1]=
}

# enter_one_core COMMAND: as "one core". No thread of it can use another CPU.
enter_one_core() {
	enter "one core" "$1"
	launcher_of["one core"]="taskset -c $(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)"
}

# stopwatch COMMAND [LAUNCHER...]: prints its seconds and peak KiB, and leaves its messages in
# measure.err. Starting a shell takes a millisecond, so only a command that needs one gets one.
stopwatch() {
	local words=(sh -c "$1") settings=()
	[[ $1 = *[^-[:alnum:]\ _./,:=+@%]* ]] || read -ra words <<<"$1"
	while [[ ${words[0]} =~ ^[A-Z_]+= ]]; do
		settings+=("${words[0]}")
		words=("${words[@]:1}")
	done
	env "${settings[@]}" "${@:2}" "$PERF" bench --time -- "${words[@]}" 2>measure.err && return
	cat measure.err >&2
	return 1
}

# run_entrant NAME: sets "elapsed" to its seconds.
run_entrant() {
	local result size
	[ -z "${preparation_of[$1]}" ] || sh -c "${preparation_of[$1]}"
	# shellcheck disable=SC2086 # the launcher is a list of words
	result=$(stopwatch "${command_of[$1]}" ${launcher_of[$1]}) || exit 1
	read -r elapsed size <<<"$result"
	((size <= kilobytes[$1])) || kilobytes[$1]=$size
}

# median [FILE]: of the numbers that start the lines
# shellcheck disable=SC2120
median() {
	sort -g "$@" | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# race [ROUNDS]: runs the entrants in turn, and prints the median time and the peak memory of each.
# One that takes under a second runs in all the rounds, and a slower one in the first few.
# shellcheck disable=SC2120
race() {
	local most=${1:-$((2 * BENCH_REPEAT + 1))} count=${#entrants[@]} round turn name elapsed microseconds
	local disturbed_until=0
	local -A rounds fast
	races=$((races + 1))

	# The first run warms up. It counts only for a slow command, whose median leaves it out if it is cold.
	for name in "${entrants[@]}"; do
		kilobytes[$name]=0 race_of[$name]=$races
		run_entrant "$name"
		microseconds=$((10#${elapsed/./}))
		if ((microseconds < FAST_MICROSECONDS)); then
			rounds[$name]=$most fast[$name]=true
		elif ((microseconds < SLOW_MICROSECONDS)); then
			rounds[$name]=$BENCH_REPEAT
		else
			rounds[$name]=$((BENCH_REPEAT < 3 ? BENCH_REPEAT : 3))
		fi
		((microseconds >= SLOW_MICROSECONDS)) || run_entrant "$name"
		((microseconds < FAST_MICROSECONDS)) || disturbed_until=$BENCH_REPEAT
		round_times[$name]=$elapsed
	done

	for ((round = 1; round < most; round++)); do
		for ((turn = 0; turn < count; turn++)); do
			name=${entrants[round % 2 ? count - 1 - turn : turn]}
			((round < ${rounds[$name]})) || continue
			# A long run leaves the caches cold for a short one.
			if [ -n "${fast[$name]:-}" ] && ((round < disturbed_until)); then run_entrant "$name"; fi
			run_entrant "$name"
			round_times[$name]+=" $elapsed"
		done
	done

	for name in "${entrants[@]}"; do
		seconds[$name]=$(tr ' ' '\n' <<<"${round_times[$name]}" | median)
		printf '    %-38s %9.4f s %6d MB\n' "$name" "${seconds[$name]}" $((${kilobytes[$name]} / 1024))
	done
	entrants=()
}

# measure NAME COMMAND [PREPARE]: a race of one, for a command that is compared with no other.
measure() {
	enter "$@"
	race
}

# quotient A B: how many times longer A took. Within a race, it is the median over their common rounds.
quotient() {
	local a=${seconds[$1]} b=${seconds[$2]}
	if [ "${race_of[$1]:-a}" = "${race_of[$2]:-b}" ]; then a=${round_times[$1]} b=${round_times[$2]}; fi
	awk -v a="$a" -v b="$b" 'BEGIN {
		rounds = split(a, first); others = split(b, second)
		for (i = 1; i <= rounds && i <= others; i++)
			print first[i] / second[i]
	}' | median
}

# verdict WHAT A B [TARGET]: A / B, which should be at least TARGET. That may also be "at most N".
verdict() {
	awk -v what="$1" -v a="$2" -v b="$3" -v target="${4:-}" 'BEGIN {
		printf "    %-38s %9.2f x", what, a / b
		met = target ~ /^at most / ? a / b <= substr(target, 9) + 0 : a / b >= target + 0
		if (target != "")
			printf "   target %s: %s", target, (met ? "met" : "MISSED")
		print ""
	}'
}

# ratio PEER OURS [TARGET]: how many times longer PEER took. Nothing if PEER was left out.
ratio() {
	[ -z "${seconds[$1]:-}" ] || verdict "$1 / $2" "$(quotient "$1" "$2")" 1 "${3:-}"
}

memory_ratio() {
	[ -z "${kilobytes[$1]:-}" ] || verdict "memory: $1 / $2" "${kilobytes[$1]}" "${kilobytes[$2]}" "${3:-}"
}

# serial_share COMMAND [SECONDS]: the time that more cores cannot shorten, as a share of the SECONDS
# that the command takes on one, and the speed-up that Amdahl's law then allows. The command does the
# work of 16 threads on one, and says how much of that they could share. All the rest is serial, which
# includes its start and its exit.
serial_share() {
	local round result
	for ((round = 0; round < BENCH_REPEAT; round++)); do
		result=$(stopwatch "LIVEPERF_TIMING=1 $1") || exit 1
		# The stopwatch gives its own timing after the command's.
		awk -v wall="${result% *}" -v one="${2:-${result% *}}" \
			'$1 == "timing:" { print (wall - ($3 - $5)) / one, ($3 - $5) / one; exit }' measure.err
	done >serial.shares
	awk -v serial="$(cut -d' ' -f1 serial.shares | median)" -v shared="$(cut -d' ' -f2 serial.shares | median)" 'BEGIN {
		printf "    %-38s %9.1f %%   allows %.1f x on 16 cores, and at most %.1f x\n",
			"serial share", 100 * serial, 1 / (serial + shared / 16), 1 / serial
	}'
}
