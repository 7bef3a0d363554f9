// SPDX-License-Identifier: GPL-2.0-only
// outer calls middle calls a hot inner. node hot.js [milliseconds of CPU time]
function inner(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0; // the hot line
  return sum;
}

function middle(n) {
  return inner(n) + 1;
}

function outer(deadline) {
  let sum = 0;
  while (process.cpuUsage().user < deadline) sum ^= middle(1000000);
  return sum;
}

outer(process.cpuUsage().user + 1000 * Number(process.argv[2] ?? 400));
