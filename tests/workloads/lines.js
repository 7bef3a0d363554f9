// SPDX-License-Identifier: GPL-2.0-only
// A function whose time is all in the runtime, and its caller.
const text = JSON.stringify(Array.from({ length: 20000 }, (_, i) => ({ i })));

function parse() {
  return JSON.parse(text).length; // PARSES
}

function repeat() {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < 300000) {
    parse(); // CALLS
  }
}

repeat();
