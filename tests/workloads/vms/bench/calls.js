// SPDX-License-Identifier: GPL-2.0-only
// The same as Calls.java.
'use strict';
const times = new Float64Array(1 << 20);

function fib(n) {
	return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function heldUp() {
	const start = performance.now();
	let last = start, count = 0, lost = 0;

	while (last < start + 100 && count < times.length) {
		fib(13);
		const now = performance.now();
		times[count++] = now - last;
		last = now;
	}
	for (let first = 0; first < count; first += 200) {
		const stretch = times.subarray(first, Math.min(first + 200, count)).sort();
		const usual = stretch[stretch.length >> 1];
		for (const each of stretch) lost += each > 2 * usual ? each - usual : 0;
	}
	return 100 * lost / (last - start - lost);
}

require('readline').createInterface({ input: process.stdin }).on('line', seconds => {
	console.log(Array.from({ length: Math.round(10 * seconds) }, heldUp).join(' '));
});
