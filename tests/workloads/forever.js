// SPDX-License-Identifier: GPL-2.0-only
// Never stops compiling: node forever.js SECONDS [FUNCTIONS_PER_TICK]
const end = Date.now() + 1000 * Number(process.argv[2]);
const perTick = Number(process.argv[3] ?? 20);
let made = 0;
let sum = 0;

function tick() {
	for (let i = 0; i < perTick; i++, made++) {
		const work = new Function(`return function work${made}(n) {
			let s = ${made};
			for (let k = 0; k < n; k++) s = (s * ${2 * made + 3} + (k ^ ${made})) | 0;
			return s;
		}`)();
		for (let round = 0; round < 5; round++) sum ^= work(4000);
	}
	if (Date.now() < end) setTimeout(tick, 10);
	else console.error('functions', made, sum);
}
tick();
