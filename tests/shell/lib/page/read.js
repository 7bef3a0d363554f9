// SPDX-License-Identifier: GPL-2.0-only
// Reading what the page shows, and what the commands in text say that it should.
const assert = require("assert");
const fs = require("fs");

const lines = (file) => fs.readFileSync(file, "utf8").split("\n").filter((line) => line.trim());
const toNumber = (text) => Number(text.match(/[\d,]+/)[0].replace(/,/g, ""));
const samples = async (tab) => toNumber(await tab.text("#summary"));

/** Sums the numbers of pairs that have the same key. */
function tally(pairs) {
  const sums = new Map();
  for (const [key, count] of pairs) sums.set(key, (sums.get(key) ?? 0) + count);
  return sums;
}

/** The function whose name is `name`, or is that with a C++ template's return type. */
async function find(tab, name) {
  const fn = await tab.evaluate((wanted) => [...profile.kinds.keys()].find((one) => profile.name(one).replace(/^void /, "") === wanted), name);
  assert(fn !== undefined, `no function ${name}`);
  return fn;
}

/** Each stack that is shown, as functions from the outermost, with its number of samples. */
function stacks(tab) {
  return tab.evaluate(() => {
    const { tree } = currentSums(), { self } = currentSums().counts();
    return [...self.keys()].filter((node) => self[node]).map((node) => [tree.stack(node).map((one) => tree.fn[one]), self[node]]);
  });
}

/** The boxes that a graph has on the screen. `graph` is an expression in the page. */
async function boxes(tab, graph = "views.flame.pane.graph") {
  await tab.until(`!${graph}.animation`);
  return tab.evaluate(`${graph}.placed.map(({ box, folded, row, x, width }) => ({
    name: profile.name(box.fn), folded: folded.length, x, y: ${graph}.top(row), width, total: box.total, isSelected: box === ${graph}.scene.selected,
    isWhole: ${graph}.top(row) >= 0 && ${graph}.top(row) + ROW_HEIGHT <= ${graph}.height }))`);
}

const middle = ({ x, y, width }) => ({ x: x + width / 2, y: y + 10 });

/** What script says of one event's samples. */
function scriptSamples(file, event) {
  return lines(file).filter((line) => line.includes(event)).map((line) => {
    const [tid, time, period] = line.trim().split(/[\s:]+/).map(Number);
    return { tid, time, period };
  });
}

/** The page has the stacks of data convert and the shares of report, as write_expected left them under `name`. */
async function agreeWithText(tab, name) {
  const functions = await tab.evaluate(() => [...profile.kinds.keys()].map((fn) => {
    const { now } = currentSums();
    return { name: profile.name(fn), kind: KIND_NAMES[profile.kind(fn)], self: now.percent(now.functionSelf[fn]), total: now.percent(now.functionTotal[fn]) };
  }));
  const fold = (stack) => stack.filter((fn) => functions[fn].kind !== "cut stack").map((fn) => functions[fn].name.replaceAll(";", ":")).join(";");
  assert.deepEqual(tally((await stacks(tab)).map(([stack, count]) => [fold(stack), count])),
    tally(lines(`${name}.folded`).map((line) => [line.replace(/ \d+$/, ""), Number(line.match(/\d+$/))])));

  const uses = tally(functions.map((one) => [one.name, 1]));
  for (const figure of ["self", "total"]) {
    const rows = lines(`${name}.${figure}`).map((line) => line.split("\t"))
      .map((fields) => [fields.at(-1).trim().replace(/^\[.\] /, "").replace(/ \(inlined\)$/, ""), parseFloat(fields[0])]);
    const counts = tally(rows.map(([symbol]) => [symbol, 1]));
    const compared = rows.filter(([symbol]) => counts.get(symbol) === 1 && uses.get(symbol) === 1);
    assert(compared.length, `nothing in ${name}.${figure} to compare`);
    for (const [symbol, share] of compared)
      assert(Math.abs(functions.find((one) => one.name === symbol)[figure] - share) < 0.0051, `the ${figure} of ${symbol} is not ${share}`);
  }
}

module.exports = { agreeWithText, boxes, find, lines, middle, samples, scriptSamples, stacks, tally, toNumber };
