// SPDX-License-Identifier: GPL-2.0-only
// The page of a recording of CPU time.
const assert = require("assert");

const samples = async (tab) => Number((await tab.text("#summary")).match(/^[\d,]+/)[0].replace(/,/g, ""));

// The page of names.js, which has `total` samples, `share` percent of them under a<b>&".
exports.flamegraph = async (tab, file, total, share) => {
  await tab.open(file);
  assert.equal(await samples(tab), Number(total));
  assert.equal(await tab.text("#title"), "<i>title");

  await tab.press("/");
  await tab.type('^a<b>&"');
  await tab.press("Enter");
  assert.equal(await tab.text("#matched"), `${share} matched`);

  await tab.press("t");
  await tab.click("#functions tbody tr");
  assert.match(await tab.text("#details h2"), /^a<b>&" /);
  assert.match(await tab.text("#details .callers"), /names\.js/);
  assert.match(await tab.text("#details .instructions .hot"), /%\s+>? +[0-9a-f]+ +[a-z]/);
  await tab.fill("#search", "window.broken");
  assert.equal((await tab.texts("#functions tbody tr")).length, 2);
  await tab.click("th[data-sort=Function]");
  assert.match(await tab.text("#functions tbody tr"), /<\/script><script>/);
  await tab.click("#functions tbody tr");

  // The widest box of the inverted view is the hottest function.
  await tab.click("#view-inverted");
  await tab.click("#flame", { x: 10, y: 30 });
  const hottest = await tab.text("#details h2");
  assert.match(hottest, /broken|a<b>/);
  await tab.press("ArrowDown");
  assert.notEqual(await tab.text("#details h2"), hottest);
  await tab.press("d");
  await tab.mouse.move(300, 70);
  await tab.mouse.down();
  await tab.mouse.move(700, 70);
  await tab.mouse.up();
  const brushed = await samples(tab);
  assert(brushed > 0 && brushed < total);

  await tab.reload();
  assert.match(await tab.fragment(), /zoom=\d+/);
  assert.equal(await samples(tab), brushed);
  assert(await tab.evaluate(() => document.documentElement.classList.contains("dark")));
  await tab.open(file, "zoom=x.9999999&time=9-1&function=1e9&sort=constructor&search=(&view=table");
  await tab.select("#thread", await tab.value("#thread option:nth-child(2)"));
  assert(await samples(tab) > total / 2);
  assert.equal(await tab.evaluate(() => window.broken), undefined);
};

exports.diff = async (tab, file, grown) => {
  await tab.open(file, "view=table&sort=Change");
  assert.match(await tab.text("#functions tbody tr"), new RegExp(grown));
  assert.match(await tab.text("#legend"), /grew/);
};
