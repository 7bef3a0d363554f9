# SPDX-License-Identifier: GPL-2.0-only
# Judges the stacks of workloads/vms/generations.js and Generations.java. The first file is what the
# program printed, and the second is the output of script -F time,ip,sym --ns. It prints the numbers
# of frames, of false names, of dropped callers and of unnamed frames, and each wrong stack to
# standard error. It leaves out the generations before the one in the variable "from".
function judge(    i, rank, previous, wrong) {
	while (current < count && began[current + 1] <= time)
		current++
	for (i = current >= from ? depth : 0; i > 0; i--) {
		rank = ranks[i]
		if (rank == UNREAD) {
			unread++
		} else if (rank && numbers[i] && numbers[i] != generation[current]) {
			false_names++
			wrong = 1
		} else if (rank > 1 && previous != UNREAD && rank != previous + 1 && i < depth) {
			dropped++
			wrong = 1
		}
		if (rank)
			frames++
		if (rank || previous != UNREAD)
			previous = rank ? rank : previous
	}
	if (wrong)
		printf "in generation %s:\n%s\n", generation[current], text >"/dev/stderr"
	depth = 0
	text = ""
}

BEGIN { UNREAD = -1 }
NR == FNR { began[++count] = $1 / 1e9; generation[count] = $2; next }
/^ *[0-9]+\.[0-9]+:/ { time = $1 + 0; next }
/^$/ { judge(); next }
{
	text = text $0 "\n"
	numbers[++depth] = match($0, /Gen[0-9]+[._]/) ? substr($0, RSTART + 3, 5) : 0
	ranks[depth] = /\[unread\]/ ? UNREAD : /[.:~^+*]run[ (]/ && /[Gg]enerations/ ? 1 : 0
	# This stays in the place of an interpreted frame until one has been proven to be such.
	if (depth > 1 && /Builtins_InterpreterEntryTrampoline/)
		ranks[depth] = UNREAD
	if (numbers[depth])
		ranks[depth] = /[._]first/ ? 2 : /[._]second/ ? 3 : /[._]third/ ? 4 : 0
}
END { print frames + 0, false_names + 0, dropped + 0, unread + 0 }
