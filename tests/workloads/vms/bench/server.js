// SPDX-License-Identifier: GPL-2.0-only
// node server.js SECONDS: Node.js's HTTP server on loopback, which writes its port to the file "port".
'use strict';

const server = require('http').createServer((request, response) => {
	const rows = Array.from({ length: 50 }, (_, id) => ({ id, path: request.url }));
	response.setHeader('Content-Type', 'application/json');
	response.end(JSON.stringify(rows));
});

server.listen(0, '127.0.0.1', () => require('fs').writeFileSync('port', `${server.address().port}`));
setTimeout(() => process.exit(0), 1000 * process.argv[2]);
