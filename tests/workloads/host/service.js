// SPDX-License-Identifier: GPL-2.0-only
'use strict';
const assert = require('assert');
const querystring = require('querystring');
const util = require('util');
const zlib = require('zlib');

const rows = Array.from({ length: 200 }, (_, id) => ({ id: `${id}`, name: `item <${id}>` }));
const end = Date.now() + 1000 * Number(process.argv[2]);
while (Date.now() < end) {
	const parsed = rows.map((row) => ({ ...querystring.parse(querystring.stringify(row)) }));
	assert.deepStrictEqual(parsed, rows);
	zlib.deflateSync(util.inspect(parsed, { maxArrayLength: null }));
}
