// SPDX-License-Identifier: GPL-2.0-only
// https-once.js KEY CERTIFICATE PORT_FILE REQUEST_FILE: listens on loopback, writes down the first
// request with its body unpacked, and ends.
const fs = require('fs'), https = require('https'), zlib = require('zlib');
const [key, certificate, portFile, requestFile] = process.argv.slice(2);

const server = https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(certificate) }, (request, reply) => {
	const parts = [];
	request.on('data', part => parts.push(part));
	request.on('end', () => {
		const body = Buffer.concat(parts);
		fs.writeFileSync(requestFile, `${request.method} ${request.url}\n`);
		fs.appendFileSync(requestFile, request.headers['content-encoding'] === 'gzip' ? zlib.gunzipSync(body) : body);
		reply.end(() => process.exit(0));
	});
});
server.listen(0, '127.0.0.1', () => fs.writeFileSync(portFile, String(server.address().port)));
