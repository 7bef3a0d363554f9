// SPDX-License-Identifier: GPL-2.0-only
// node --expose-gc generations.js SECONDS: compiles one script after another, runs each for a moment
// and drops it. A stack can only be run, first, second, third. It prints when each generation begins.
const fs = require('fs');
const vm = require('vm');

// Each call of first makes new closures, which die at once.
const template = `(function Gen00000_first(x, shape) {
	function Gen00000_third(y) {
		for (let i = 0; i < 3; i++)
			y = (y * 31 + (shape.a | 0)) | 0;
		return y;
	}
	function Gen00000_second(y) {
		for (let i = 0; i < 4; i++)
			y ^= Gen00000_third(y + i | 0);
		return y;
	}
	for (let i = 0; i < 4; i++)
		x = x + Gen00000_second(x + i | 0) | 0;
	return x;
})`;

function run(work, shape, milliseconds) {
	let sum = 0;
	for (const end = Date.now() + milliseconds; Date.now() < end;) {
		for (let i = 0; i < 200; i++)
			sum ^= work(i, shape);
	}
	return sum;
}

const end = Date.now() + process.argv[2] * 1000;
for (let number = 10000; Date.now() < end; number++) {
	fs.writeSync(1, `${process.hrtime.bigint()} ${number}\n`);
	const work = vm.runInThisContext(template.replaceAll('Gen00000', `Gen${number}`), 'generated.js');
	run(work, { a: 1 }, 2 + number * 7 % 60);
	run(work, { b: 1, a: 1.5 }, 1 + number % 10);
	if (number % 2 === 0)
		global.gc();
}
