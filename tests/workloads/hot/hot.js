// SPDX-License-Identifier: GPL-2.0-only
// Each program here has outer call middle call a hot inner, for as many seconds as its
// argument says. They are seconds of CPU time, so that a busy machine does not change the shares.
'use strict';

function inner(n) {
	let sum = 0;
	for (let i = 0; i < n; i++) sum = (sum * 31 + i) % 1000003; // HOT
	return sum;
}

function middle() {
	return inner(200000) + 1;
}

function outer(seconds) {
	const end = process.cpuUsage().user + 1e6 * seconds;
	while (process.cpuUsage().user < end) middle();
}

// Bun compiles on other threads, leaves its jitdump to yet another, and exits without waiting for them.
function waitForOtherThreads() {
	const fs = require('fs');
	const isBusy = (tid) => {
		try {
			return tid != process.pid && /\) [^S] /.test(fs.readFileSync(`/proc/self/task/${tid}/stat`, 'latin1'));
		} catch {
			return false;
		}
	};
	do Bun.sleepSync(5);
	while (fs.existsSync('/proc/self/task') && fs.readdirSync('/proc/self/task').some(isBusy));
}

outer(Number(process.argv[2]));
if (globalThis.Bun) waitForOtherThreads();
console.log('done');
