#!/bin/bash
# A whole machine during a parallel build, recorded in the guest
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck source=lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"

have QEMU qemu-system-x86_64 && have "the source tree" "$ROOT/scripts/guest" || exit 0

# The guest compiles this project's sources in its own memory, for as long as it is given. Small
# files come first, so that there are many short processes.
tar -C "$ROOT" -cf sources.tar util
cat >record.sh <<'END'
set -e
mkdir /tmp/build
tar -C /tmp/build -xf sources.tar
objects=$(cd /tmp/build && ls -Sr util/base/*.c util/format/*.c util/model/*.c util/profile/*.c util/view/*.c | sed 's/c$/o/')
"$1" record -q -N -a -g -e cpu-clock -F 2999 -o /tmp/build.data -- \
	timeout "$2" make -s -B -k -j4 -C /tmp/build CC=/usr/bin/gcc CFLAGS='-D_GNU_SOURCE -iquote util' $objects || true
cp /tmp/build.data .
cat /proc/kallsyms >kallsyms
END
"$ROOT/scripts/guest" sh record.sh "$PERF" "$(scaled 90)" 2>guest.log || {
	cat guest.log >&2
	exit 1
}

# The guest ran this machine's programs, so only its kernel's symbols have to be brought along.
symbols=(--no-inline --kallsyms kallsyms)
heading "$(record_count build.data SAMPLE) samples, and $(record_count build.data EXIT) processes that ended"
samply_agrees build.data
if have_perf; then
	frames_agree 0.5 build.data "${symbols[@]}"
	reports_agree 0.5 build.data --no-children "${symbols[@]}"
fi
for command in "report --stdio --no-children -g none" "report --stdio" script; do
	compare_tools "$command ${symbols[*]}" build.data
done
