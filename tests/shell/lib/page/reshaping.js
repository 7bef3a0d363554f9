// SPDX-License-Identifier: GPL-2.0-only
// Hiding, merging, focusing and collapsing in shapes.html, against the same done to each stack by itself.
const assert = require("assert");
const { STEPS } = require("./plain.js");
const { find, samples, stacks, tally } = require("./read.js");

const apply = (all, action, has) => all.map(([stack, count]) => [STEPS[action](stack, has), count]).filter(([stack]) => stack.length);
const asMap = (all) => tally(all.map(([stack, count]) => [String(stack), count]));
const shows = async (tab, all) => assert.deepEqual(asMap(await stacks(tab)), asMap(all));

exports.eachStep = async (tab) => {
  await tab.open("shapes.html");
  const whole = await stacks(tab), dsos = await tab.evaluate(() => [...profile.kinds.keys()].map((fn) => profile.dso(fn)));
  const pong = await find(tab, "pong"), inLibc = whole.flatMap(([stack]) => stack).find((fn) => /libc|ld-musl/.test(dsos[fn]));
  for (const action of ["hide", "merge", "focus"]) {
    for (const [step, fn, has] of [[action, pong, (one) => one === pong], [`${action}-library`, inLibc, (one) => dsos[one] === dsos[inLibc]]]) {
      await tab.evaluate((one) => selectFunction(one), fn);
      await tab.click(`[data-step=${step}]`);
      await shows(tab, apply(whole, action, has));
      await tab.back();
      await shows(tab, whole);
    }
  }
};

exports.stepsAddUpAndUndo = async (tab) => {
  const whole = await stacks(tab), total = await samples(tab);
  const [work, spin, grows] = [await find(tab, "work"), await find(tab, "spin"), await find(tab, "grows")];
  const steps = [["focus", work, "s"], ["merge", spin, "m"], ["recursion", -1, "r"], ["hide", grows, "h"], ["merge", work, "m"]];
  const after = (some) => some.reduce((all, [action, fn]) => apply(all, action, (one) => one === fn), whole);
  for (const [, fn, key] of steps) {
    await tab.evaluate((one) => selectFunction(one), fn);
    await tab.press(key);
  }
  await tab.reload();
  await shows(tab, after(steps));
  assert.deepEqual(await tab.texts("#steps li"), ["Focused on work", "Merged spin", "Collapsed recursion", "Hid grows", "Merged work"]);
  assert.match(await tab.text("#summary"), new RegExp(`^[\\d,]+ \\([\\d.]+%\\) of ${total.toLocaleString("en")} samples`));
  await tab.click("#steps li:nth-child(2) button");
  await tab.press("u");
  await shows(tab, after([steps[0], steps[2], steps[3]]));
};

exports.stepsTakeInlinedCopiesToo = async (tab) => {
  await tab.open("shapes.html", "view=table");
  const whole = await stacks(tab), copies = await tab.evaluate(() => [...profile.kinds.keys()].filter((fn) => profile.name(fn) === "count"));
  assert.equal(copies.length, 2);
  await tab.click("#functions tbody tr");
  const inlined = await tab.text(".figures b"), toCalled = await tab.text(".copies button");
  await tab.click(".copies button");
  assert.equal(toCalled, `${await tab.text(".figures b")} in total where it is not inlined`);
  assert.equal(await tab.text(".copies button"), `${inlined} in total where it is inlined`);
  await tab.press("h");
  await shows(tab, apply(whole, "hide", (fn) => copies.includes(fn)));
};
