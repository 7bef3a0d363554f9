// SPDX-License-Identifier: GPL-2.0-only
// The figures and the graphs of shapes.html.
const assert = require("assert");
const { agreeWithText, boxes, find, lines, middle, samples, scriptSamples, stacks, tally, toNumber } = require("./read.js");

const sum = (numbers) => numbers.reduce((all, number) => all + number, 0);
const foldedUnder = (file, name) => sum(lines(file).filter((line) => new RegExp(`;${name}[; ]`).test(line)).map((line) => Number(line.match(/\d+$/))));

exports.agreeWithReport = async (tab) => {
  await tab.open("shapes.html");
  await agreeWithText(tab, "time");
  assert.deepEqual(await tab.evaluate(() => [...NumberReader.decodeSlowly("AID/")]), [0, 128, 255]);
  assert.match(await tab.text("#note"), /innermost inlined function/);
  await tab.press("t");
  assert.equal((await tab.texts("#functions tbody tr:first-child td"))[2], "count (inlined)");

  const byThread = tally(scriptSamples("after.samples", "cpu-clock").map(({ tid, period }) => [tid, period]));
  const expected = [...byThread].sort((a, b) => b[1] - a[1])
    .map(([tid, period], i) => `${((100 * period) / sum([...byThread.values()])).toFixed(2)}% \u00b7 ${["shapes", "helper"][i]} ${tid}`);
  assert.deepEqual((await tab.texts("#thread option")).slice(1), expected);
};

// The kernel varies the period of page faults, so a count cannot be worked out from a share.
exports.samplesAreCounted = async (tab) => {
  await tab.select("#event", "page-faults:u");
  await tab.press("f", "e");
  await agreeWithText(tab, "faults");
  assert(new Set(scriptSamples("after.samples", "page-faults").map(({ period }) => period)).size > 1);
  await tab.hover("#flame", middle((await boxes(tab)).find(({ name }) => name === "main")));
  assert.equal(toNumber((await tab.text("#tooltip")).match(/[\d,]+ sample/)[0]), foldedUnder("faults.folded", "main"));
};

exports.trunkIsFolded = async (tab) => {
  await tab.open("shapes.html");
  const first = await boxes(tab), fold = first.filter(({ folded }) => folded).sort((a, b) => b.folded - a.folded)[0];
  assert(fold.folded >= 36 && first.some(({ name, isWhole }) => name === "grows" && isWhole));
  await tab.click("#flame", middle(fold));
  assert(!(await boxes(tab)).some(({ name, folded }) => folded || name === "grows"));
  await tab.back();
  assert.deepEqual(await boxes(tab), first);
};

exports.cutStacksAreMarked = async (tab) => {
  const [cut, deep, main] = [await find(tab, "[cut stack: too deep]"), await find(tab, "deep"), await find(tab, "main")];
  const all = await stacks(tab), marked = all.filter(([stack]) => stack[1] === cut);
  assert(marked.length);
  // In code without frame pointers, a chain can run in a circle until it too is at the limit.
  assert.deepEqual(marked, all.filter(([stack]) => (stack.includes(deep) || stack.length > 127) && !stack.includes(main)));
  assert.match(await tab.text("#legend"), /cut stacks \([\d.]+%\)/);
  await tab.hover("#flame", middle((await boxes(tab)).find(({ name }) => name.startsWith("[cut stack"))));
  assert.match(await tab.text("#tooltip"), /lack their outer frames/);
};

exports.callersAndCallees = async (tab) => {
  const spin = await find(tab, "spin"), under = (await stacks(tab)).filter(([stack]) => stack.includes(spin));
  const callers = tally(under.map(([stack, count]) => [stack[stack.indexOf(spin) - 1], count]));
  const counts = (pane) => tab.evaluate((side) => views.callers[side].scene.root.children().map((box) => [box.fn, box.measure(box.sums.counts())]), pane);
  await tab.open("shapes.html", `function=${spin}`);
  assert.equal((await tab.texts("#details .callers button")).at(-1), `Show ${callers.size - 6} more`);
  await tab.click("#details .callers .more");
  assert.equal((await tab.texts("#details .callers button")).length, callers.size);

  await tab.press("c");
  assert.deepEqual(new Map(await counts("callers")), callers);
  assert.deepEqual(new Map(await counts("callees")),
    tally(under.filter(([stack]) => stack.at(-1) !== spin).map(([stack, count]) => [stack[stack.indexOf(spin) + 1], count])));
  await tab.click("#callers canvas", middle((await boxes(tab, "views.callers.callers.graph")).find(({ name }) => name === "grows")));
  await tab.reload();
  assert.equal(await tab.text("#details h2"), "grows");
  assert.equal(await tab.evaluate(() => views.callers.around), spin);
  await tab.press("c");
  assert.equal(await tab.evaluate(() => profile.name(views.callers.around)), "grows");
};

exports.tableHasEveryFunction = async (tab) => {
  await tab.press("t");
  await tab.click("th[data-sort=Function]");
  const names = await tab.evaluate(() => [...profile.kinds.keys()]
    .filter((fn) => profile.isCode(fn) && currentSums().now.functionTotal[fn]).map((fn) => profile.name(fn)));
  assert.equal(toNumber(await tab.text("#note")), names.length);
  await tab.evaluate(() => (byId("functions").scrollTop = 1e9));
  await tab.settle();
  assert.equal(await tab.evaluate(() => document.querySelector("#functions tbody tr:last-child .name").title), names.at(-1));
  assert((await tab.bounds("#functions tbody tr:last-child")).bottom <= (await tab.bounds("#functions")).bottom);
  assert.equal(await samples(tab), scriptSamples("after.samples", "cpu-clock").length);
};
