// SPDX-License-Identifier: GPL-2.0-only
// Prints the stacks in a file of --cpu-prof as folded lines, with each function as FILE:LINE:COLUMN.
'use strict';
const { basename } = require('path');
const profile = JSON.parse(require('fs').readFileSync(process.argv[2]));
const nodes = new Map(profile.nodes.map(node => [node.id, node]));
const counts = new Map();

function fold(node, callers) {
	const { url, lineNumber, columnNumber } = node.callFrame;
	const stack = url && lineNumber >= 0 ? [...callers, `${basename(url)}:${lineNumber + 1}:${columnNumber + 1}`] : callers;

	if (stack.length && counts.has(node.id)) console.log(stack.join(';'), counts.get(node.id));
	for (const child of node.children ?? []) fold(nodes.get(child), stack);
}

for (const id of profile.samples) counts.set(id, (counts.get(id) ?? 0) + 1);
fold(profile.nodes[0], []);
