# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-only
# What the suites share that open the page in a browser. It goes after common.sh.
TOOLS=${LIVEPERF_TOOLS:-${REAL_HOME:-$HOME}/.cache/liveperf/tools}
export NODE_PATH=$TOOLS/npm/node_modules

# use_browser PROGRAM: "page" then opens pages in it.
use_browser() {
	need node "$1"
	[ -d "$NODE_PATH/puppeteer-core" ] || skip "puppeteer-core is not installed; run scripts/setup.d/page"
	BROWSER=$(command -v "$1")
}

need_browser() {
	use_browser chromium
}

need_firefox() {
	use_browser firefox-esr
}

# page FILE.CHECK ARGUMENT...: runs the function CHECK of page/FILE.js.
page() {
	BROWSER=$BROWSER node "$TESTS/shell/lib/page/driver.js" "$@"
}
