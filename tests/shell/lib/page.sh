# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What the suites share that open the page in a browser. It goes after common.sh.
TOOLS=${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}
export NODE_PATH=$TOOLS/npm/node_modules

# need_browser [PROGRAM]: "page" then uses it. The default is chromium, and the other is firefox-esr.
need_browser() {
	need node "${1:-chromium}"
	[ -d "$NODE_PATH/puppeteer-core" ] || skip "puppeteer-core is not installed; run scripts/setup.d/page"
	BROWSER=$(command -v "${1:-chromium}")
}

# page FILE.CHECK ARGUMENT...: runs the function CHECK of page/FILE.js.
page() {
	BROWSER=$BROWSER node "$TESTS/shell/lib/page/driver.js" "$@"
}
