# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# A process can be read only while it lives, and soon after its samples. A slow recorder takes longer
# to get ready than a short workload runs. So a workload waits for it now and then: it finds the
# recorder's FIFOs through TEST_RECORDER, and pings it twice.
# Between the two answers lies a whole round, which reads all samples from before the first.

# With these options, node does so.
# shellcheck disable=SC2034
IN_STEP=(-r "$WORKLOADS/in-step.js")

# in_step PERF record OPTION...
in_step() {
	local fifos=$HOME/.recorder-$BASHPID status=0
	mkfifo -m 666 "$fifos".{control,ack}
	TEST_RECORDER=$fifos "$1" "$2" --control "fifo:$fifos.control,$fifos.ack" "${@:3}" || status=$?
	rm "$fifos".{control,ack}
	return $status
}
