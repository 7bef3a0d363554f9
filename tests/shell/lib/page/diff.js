// SPDX-License-Identifier: GPL-2.0-only
// diff.html, whose second run spends longer in grows(), and has an event that the first lacks.
const assert = require("assert");
const { find, scriptSamples } = require("./read.js");

const milliseconds = (text) => parseFloat(text.replace("\u2212", "-")) * { ms: 1, s: 1000, "\u00b5s": 0.001 }[text.match(/[m\u00b5]?s\b/)];
const near = (a, b) => assert(Math.abs(a - b) <= 0.011 * Math.abs(b) + 0.02, `${a} is not ${b}`);
const total = (file) => scriptSamples(file, "-clock").reduce((sum, { period }) => sum + period, 0) / 1e6;

/** "red" or "blue" for each swatch. */
const hues = (tab, selector) => tab.evaluate((wanted) => [...document.querySelectorAll(wanted)].map((one) => {
  const [red, , blue] = getComputedStyle(one).backgroundColor.match(/\d+/g).map(Number);
  return red > blue ? "red" : red < blue ? "blue" : "grey";
}), selector);

exports.namesBothRuns = async (tab) => {
  await tab.open("diff.html");
  assert.match(await tab.text("#totals"), /^Before: before\.data .*After: after\.data .*cpu-clock:u is compared with task-clock:u/);
  const [before, after, change] = (await tab.texts("#totals b")).map(milliseconds);
  near(before, total("before.samples"));
  near(after, total("after.samples"));
  near(change, total("after.samples") - total("before.samples"));
};

exports.byShareOrByTime = async (tab) => {
  await tab.evaluate((fn) => selectFunction(fn), await find(tab, "grows"));
  const cells = () => tab.texts(".comparison tr:nth-child(2) td");
  const shares = (await cells()).map(parseFloat);
  assert(shares[2] > 0);
  near(shares[2], shares[1] - shares[0]);
  await tab.press("b");
  await tab.reload();
  const times = (await cells()).map(milliseconds);
  near(times[0], (shares[0] * total("before.samples")) / 100);
  near(times[1], (shares[1] * total("after.samples")) / 100);
  near(times[2], times[1] - times[0]);
  assert.match(await tab.text("#legend"), /^time grew/);
};

exports.tableAgreesWithLegend = async (tab) => {
  await tab.open("diff.html", "view=table&sort=Change");
  assert.deepEqual((await tab.texts("#legend > span")).slice(0, 2), ["share grew", "share shrank"]);
  const [grew, shrank] = await hues(tab, "#legend .swatch");
  assert.deepEqual([grew, shrank], ["red", "blue"]);
  assert.equal((await hues(tab, "#functions .swatch"))[0], grew);
  await tab.click("th[data-sort=-Change]");
  assert.equal((await hues(tab, "#functions .swatch"))[0], shrank);
};

exports.leavesAnUnsharedEventAlone = async (tab) => {
  await tab.select("#event", "page-faults:u");
  assert.match(await tab.text("#totals"), /^before\.data has no samples to compare with page-faults:u/);
  assert.deepEqual(await tab.texts("#functions th"), ["Self", "Total", "Function", "Library"]);
  assert.doesNotMatch(await tab.text("#legend"), /grew/);
};
