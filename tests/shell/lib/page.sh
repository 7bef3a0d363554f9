# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What the suites share that open the page in a browser. It goes after common.sh.
TOOLS=${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}
export NODE_PATH=$TOOLS/npm/node_modules

need_browser() {
	need node chromium
	[ -d "$NODE_PATH/playwright-core" ] || skip "playwright-core is not installed; run scripts/setup.d/page"
}

page() {
	CHROMIUM=$(command -v chromium) node "$TESTS/shell/lib/page.js" "$@"
}
