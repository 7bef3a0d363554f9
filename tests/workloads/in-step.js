// SPDX-License-Identifier: GPL-2.0-only
// For node -r: the program waits for the recorder as it begins and as it ends. If it watches its
// CPU time, it never gets far ahead either. shell/lib/in-step.sh says why and how.
'use strict';
const fs = require('fs');
const LEAD_MICROSECONDS = 40000;
const fifos = process.env.TEST_RECORDER;

function waitForRecorder() {
	for (let i = 0; i < 2; i++) {
		fs.writeFileSync(`${fifos}.control`, 'ping\n');
		fs.readSync(acks, Buffer.alloc(5));
	}
}

let acks;
if (fifos && fs.existsSync(`${fifos}.ack`) && require('worker_threads').isMainThread) {
	acks = fs.openSync(`${fifos}.ack`);
	waitForRecorder();
	process.on('exit', waitForRecorder);

	const cpuUsage = process.cpuUsage;
	let last = cpuUsage().user;
	process.cpuUsage = () => {
		const usage = cpuUsage();
		if (usage.user > last + LEAD_MICROSECONDS) {
			waitForRecorder();
			last = usage.user;
		}
		return usage;
	};
}
