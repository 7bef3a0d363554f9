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

# report_of EVENT OPTION...: the rows for the event whose name starts so, with tabs between fields.
report_of() {
	"$PERF" report --stdio -g none --inline-self -t $'\t' "${@:2}" |
		awk -v event="of event '$1" '/^# Samples/ { wanted = index($0, event) } wanted && !/^#/'
}

# write_expected RECORDING NAME EVENT [OPTION...]: what agreeWithText() holds the page to.
write_expected() {
	"$PERF" data convert -i "$1" --to-folded "$2.folded" ${3:+-e "$3"} "${@:4}"
	report_of "$3" -i "$1" --no-children -F overhead,sym "${@:4}" >"$2.self"
	report_of "$3" -i "$1" --children -F overhead_children,sym "${@:4}" >"$2.total"
}
