// SPDX-License-Identifier: GPL-2.0-only
// node kinds.js SECONDS: runs each kind of code that V8 has, and a worker, for so much CPU time.
'use strict';
const { Worker, isMainThread } = require('worker_threads');

// A module that exports one function, which counts its argument down.
const spin = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.from([
	0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 127, 1, 127, 3, 2, 1, 0, 7, 8, 1, 4, 115, 112, 105, 110,
	0, 0, 10, 18, 1, 16, 0, 3, 64, 32, 0, 65, 1, 107, 34, 0, 13, 0, 11, 32, 0, 11]))).exports.spin;
const text = 'ab'.repeat(200);

function goesOn() {
	return process.cpuUsage().user < 1e6 * process.argv[2];
}

function inWorker() {
	let sum = 0;
	for (let i = 0; i < 1e5; i++) sum += Math.sqrt(i);
	return sum;
}

function matches() {
	return /(a+b+)+c/.test(text);
}

function callsWasm() {
	return spin(1e6);
}

async function resumes() {
	await null;
	let sum = 0;
	for (let i = 0; i < 1e5; i++) sum += i * i;
	return sum;
}

async function main() {
	new Worker(__filename, { argv: [process.argv[2]] });
	while (goesOn()) {
		matches();
		callsWasm();
		await resumes();
	}
}

if (isMainThread) main();
else while (goesOn()) inWorker();
