# SPDX-License-Identifier: GPL-2.0-only
# awk -f shares.awk TRUTH SCRIPT: the output of workloads/wall/shares.c, and its samples with the fields
# comm, tid, period, ip and sym. Prints the largest error of a share in points, and of a life in percent.
function distance(a, b) { return a > b ? a - b : b - a }

FNR == NR { if ($1 == "share") share[$2] = $3; else life[$2] = $3; next }
/^[^\t]/ { tid = $2; period = $3; lived[tid] += period; if ($1 in life) thread[$1] = tid; next }
$2 in share { found[$2] += period }
END {
	for (name in share) {
		error = 100 * distance(found[name], share[name]) / life["worker"]
		if (error >= worst_share) worst_share = error
	}
	for (name in life) {
		error = 100 * distance(lived[thread[name]], life[name]) / life[name]
		if (error >= worst_life) worst_life = error
	}
	print worst_share, worst_life
}
