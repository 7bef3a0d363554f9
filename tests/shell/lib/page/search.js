// SPDX-License-Identifier: GPL-2.0-only
// Searching shapes.html, and coming to a frame by a match or by a link.
const assert = require("assert");
const { boxes, find, stacks } = require("./read.js");

const isPressed = (tab, selector) => tab.evaluate((wanted) => document.querySelector(wanted).ariaPressed === "true", selector);

async function selectedOnScreen(tab, graph) {
  const selected = (await boxes(tab, graph)).find(({ isSelected }) => isSelected);
  assert(selected?.isWhole && selected.width >= 20, JSON.stringify(selected));
  return selected;
}

exports.textIsLiteral = async (tab) => {
  await tab.open("shapes.html");
  const names = await tab.evaluate(() => [...profile.kinds.keys()].map((fn) => profile.name(fn)));
  assert(names.length > 60 && names.some((name) => name.includes("operator[]")));
  assert.deepEqual(await tab.evaluate((all) => all.filter((name, fn) => [false, null]
    .some((isRegex) => !new Search(profile, name, isRegex).matches[fn])), names), []);

  const all = await stacks(tab), count = (some) => some.reduce((sum, [, samples]) => sum + samples, 0);
  const share = (100 * count(all.filter(([stack]) => stack.some((fn) => names[fn].includes("operator[]"))))) / count(all);
  await tab.press("/");
  await tab.type("operator[]");
  assert(share > 1 && Math.abs(parseFloat(await tab.text("#matched")) - share) < 0.011);

  await tab.fill("#search", "^p[io]ng$");
  assert.equal(await tab.text("#matched"), "0.00% matched");
  await tab.click("#regex");
  const matched = await tab.text("#matched");
  assert(parseFloat(matched) > 0);
  await tab.fill("#search", "(");
  assert.equal(await tab.text("#matched"), "Not a regular expression");

  // A link from before there was a switch.
  await tab.open("shapes.html", "search=^p[io]ng$");
  assert.equal(await tab.text("#matched"), matched);
  assert(await isPressed(tab, "#regex"));
};

exports.stepsThroughMatches = async (tab) => {
  await tab.open("shapes.html", "search=^ping$&trunks=show");
  assert.equal(await tab.text("#position"), "4 frames");
  await tab.press("/");
  let last = Infinity;
  for (const place of [1, 2, 3, 4]) {
    await tab.press("Enter");
    assert.equal(await tab.text("#position"), `${place} of 4 frames`);
    const { name, total } = await selectedOnScreen(tab);
    assert(name === "ping" && total < last);
    last = total;
  }
  await tab.until(() => !address.unwritten);
  await tab.reload();
  assert.equal((await selectedOnScreen(tab)).total, last);
  await tab.press("n");
  assert.equal(await tab.text("#position"), "1 of 4 frames");
  await tab.click("#previous");
  assert.equal(await tab.text("#position"), "4 of 4 frames");

  await tab.press("i", "n");
  assert.equal(await tab.text("#position"), "1 of 1 function");
  assert.equal((await selectedOnScreen(tab, "views.inverted.pane.graph")).name, "ping");
};

exports.linksShowTheirFrame = async (tab) => {
  const [inTrunk, grows] = [await find(tab, "trunk<7>"), await find(tab, "grows")];
  const [stack] = (await stacks(tab)).find(([one]) => one.includes(grows));
  await tab.open("shapes.html", `function=${inTrunk}`);
  assert.match((await selectedOnScreen(tab)).name, /trunk<7>/);
  await tab.open("shapes.html", `trunks=show&zoom=${stack.slice(0, stack.indexOf(grows) + 1).join(".")}`);
  const shown = await boxes(tab), { width } = await tab.bounds("#flame");
  for (const name of ["grows", "spin"]) assert(shown.some((box) => box.name === name && box.isWhole && box.width > width / 2));
};
