// SPDX-License-Identifier: GPL-2.0-only
// shapes.html without a pointer, and without much room.
const assert = require("assert");
const { find, samples } = require("./read.js");

const focused = (tab) => tab.evaluate(() => document.activeElement.id || document.activeElement.textContent);

async function tabTo(tab, wanted, key = "Tab") {
  for (let i = 0; await focused(tab) !== wanted; i++) {
    assert(i < 40, `Tab does not reach ${wanted}`);
    await tab.press(key);
  }
}

exports.keyboard = async (tab) => {
  await tab.open("shapes.html");
  const whole = await samples(tab);
  await tab.press("ArrowDown", "ArrowDown");
  await tabTo(tab, "recursion", "Shift+Tab");
  await tab.press("Enter");
  assert.deepEqual(await tab.texts("#steps li"), ["Collapsed recursion"]);
  assert.doesNotMatch(await tab.fragment(), /zoom=/);
  await tab.press("ArrowDown", "Enter");
  assert.match(await tab.fragment(), /zoom=.*/);
  assert.equal((await tab.texts("#steps li")).length, 1);

  await tabTo(tab, "timeline", "Shift+Tab");
  await tab.press("ArrowUp", "ArrowRight");
  assert(await samples(tab) < whole);
  await tab.press("ArrowDown", "t");
  assert.equal(await samples(tab), whole);
  await tabTo(tab, "Total");
  await tab.press("Enter");
  assert.equal(await tab.text("th[aria-sort]"), "Total");
  assert.equal(await focused(tab), "Total");
  await tabTo(tab, "Hide");
  await tab.press("Enter");
  assert.equal((await tab.texts("#steps li")).length, 2);
  assert.equal(await focused(tab), "functions");

  await tab.press("?");
  assert.match(await tab.text("#keys"), /Collapse recursion/);
  await tab.press("Escape");
  assert(!await tab.isVisible("#help"));
};

exports.phone = async (tab) => {
  await tab.resize(375, 700);
  for (const file of ["shapes.html", "diff.html"]) {
    await tab.open(file, "view=table");
    await tab.click("#functions tbody tr");
    assert((await tab.bounds("#functions th.function")).width > 375 / 2);
    assert.equal((await tab.bounds("#details")).width, 375);
    assert((await tab.bounds("#functions")).height > 150);
    assert.deepEqual(await tab.evaluate(() => [...document.querySelectorAll("button, select, input")]
      .filter((one) => one.getBoundingClientRect().right > innerWidth).map((one) => one.outerHTML)), []);
  }
  await tab.evaluate((fn) => selectFunction(fn), await find(tab, "work"));
  assert(await tab.evaluate(() => parseFloat(getComputedStyle(document.querySelector(".source-lines")).maxHeight)) < (await tab.bounds("#details")).height);
  await tab.resize(1200, 700);
};

exports.longNamesKeepTheirEnd = async (tab) => {
  await tab.open("shapes.html");
  const [fn, name] = await tab.evaluate(() => [...profile.kinds.keys()].map((one) => [one, profile.name(one)])
    .find(([, text]) => /^std::_Rb_tree<.*>::_M_lower_bound$/.test(text)));
  await tab.evaluate((one) => selectFunction(one), fn);
  assert.equal(await tab.text("#details h2"), "std::_Rb_tree::_M_lower_bound");
  assert.equal(await tab.text("#details details"), `Full name${name}`);
  await tab.press("m");
  assert.match(await tab.text("#steps li"), /^Merged (_Rb_tree::)?_M_lower_bound$/);
};
