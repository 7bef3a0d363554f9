// SPDX-License-Identifier: GPL-2.0-only
// The source and the instructions in the panel about a function.
const assert = require("assert");

/** Shows the listings that the panel would, of the first function whose name starts with `name`. */
function show(tab, name) {
  return tab.evaluate((start) => {
    const fn = [...Array(profile.functionCount).keys()].find((one) => `${profile.name(one)} `.startsWith(`${start} `));
    const host = document.body.appendChild(document.createElement("div"));
    addListings(host, currentSums(), fn);
    const rows = (selector) => [...host.querySelectorAll(selector)].map((row) => ({
      figures: [...row.children].map((figure) => parseFloat(figure.textContent) || 0),
      text: row.lastChild.textContent,
    }));
    return { source: rows(".source-lines div"), code: rows(".instructions div"), text: host.textContent };
  }, name);
}

function line({ source }, marker) {
  const [self, calls] = source.find(({ text }) => text.includes(marker))?.figures ?? [0, 0];
  return { self, calls };
}

const hottest = ({ code }) => code.reduce((a, b) => (b.figures[0] > a.figures[0] ? b : a)).text;
const near = (a, b) => assert(Math.abs(a - b) < 0.02, `${a} is not ${b}`);

// `counts` and `faults` are report's shares of those lines.
exports.native = async (tab, file, counts, faults) => {
  await tab.open(file);
  const byTime = await show(tab, "work"), inlined = await show(tab, "count");
  near(line(inlined, "COUNTS </script><b>").self, Number(counts));
  assert(line(byTime, "CALLS").calls >= Number(counts) - 0.02);
  assert(inlined.code.length);
  assert.match(byTime.text, /Shares of this code alone/);
  assert(Math.abs(byTime.code.reduce((sum, { figures }) => sum + figures[0], 0) - 100) < 0.2);
  const recursion = line(await show(tab, "recurse"), "RECURSES");
  assert(recursion.calls > 50 && recursion.calls <= 100, `${recursion.calls}`);

  await tab.select("#event", "page-faults/period=1/u");
  const byFaults = await show(tab, "work");
  near(line(byFaults, "FAULTS").self, Number(faults));
  assert.notEqual(hottest(byFaults), hottest(byTime));
  assert.match((await show(tab, "count")).text, /less than 0.5%.*--source-limit 0/);
};

exports.language = async (tab, file) => {
  await tab.open(file);
  const parse = line(await show(tab, "parse"), "PARSES"), call = line(await show(tab, "repeat"), "CALLS");
  assert(parse.self > 20 && parse.calls === 0, JSON.stringify(parse));
  assert(call.calls >= parse.self - 0.02, JSON.stringify(call));

  await tab.open(file, "frames=all");
  const amongAll = line(await show(tab, "parse"), "PARSES");
  assert(amongAll.calls > amongAll.self, JSON.stringify(amongAll));
  near(amongAll.self + amongAll.calls, parse.self);
};

// A deep picture has its root, its legend and the start of its work in the first screen.
exports.svg = async (tab, file) => {
  await tab.open(file);
  const seen = await tab.evaluate(() => [...document.querySelectorAll("text")]
    .filter((text) => text.getBoundingClientRect().bottom < innerHeight).map((text) => text.textContent));
  assert(await tab.evaluate(() => document.documentElement.getBoundingClientRect().height > 2 * innerHeight));
  for (const label of ["program", "main", "native", "command"]) assert(seen.includes(label), `${label} in ${seen}`);
};
