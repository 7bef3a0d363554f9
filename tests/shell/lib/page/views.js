// SPDX-License-Identifier: GPL-2.0-only
// The page of a recording of Node.js.
const assert = require("assert");

const { agreeWithText, samples } = require("./read.js");

// It opens on the language's frames, as --lang-only has them, and a key or a button shows the rest.
async function checkLanguage(tab) {
  const depth = () => tab.evaluate(() => Math.max(...[...currentSums().tree.fn.keys()]
    .filter((node) => profile.name(currentSums().tree.fn[node]).startsWith("a<b>")).map((node) => currentSums().tree.stack(node).length)));
  const shallow = await depth();
  await agreeWithText(tab, "language");
  await tab.press("a");
  await agreeWithText(tab, "all");
  assert(await depth() > shallow);
  await tab.back();
  assert.equal(await depth(), shallow);

  // A search for what is only in the other frames offers to show them.
  await tab.fill("#search", await tab.evaluate(() => {
    const shown = [...profile.kinds.keys()].filter((fn) => currentSums().now.functionTotal[fn]).map((fn) => profile.name(fn).toLowerCase());
    return [...profile.kinds.keys()].map((fn) => profile.name(fn)).find((name) => !shown.some((other) => other.includes(name.toLowerCase())));
  }));
  assert.equal(await tab.text("#matched"), "0.00% matched");
  await tab.click("#search-all");
  assert(parseFloat(await tab.text("#matched")) > 0);
  await tab.click("#frames-language");
  assert.equal(await depth(), shallow);

  const libraries = await tab.evaluate(() => [
    "render /v/lib/python3.13/site-packages/django/base.py", "f /a/node_modules/x/node_modules/@b/c/d.js:1:2", "A#b /g/gems/rack-3/lib/a.rb",
    "get run node:fs:1:2", "load <frozen importlib._bootstrap>", "java.util.Map$Entry.get(java.lang.Object, int)", "main /my app/a.php:3",
  ].map((name) => splitName(name, "[JIT]", true).library));
  assert.deepEqual(libraries, ["django", "@b/c", "rack-3", "node:", "<frozen importlib._bootstrap>", "java.util", "/my app/a.php"]);
}

// The page of names.js, which has `total` samples, `share` percent of them under a<b>&".
exports.flamegraph = async (tab, file, total, share) => {
  await tab.open(file);
  assert.equal(await samples(tab), Number(total));
  assert.equal(await tab.text("#title"), "<i>title");

  await checkLanguage(tab);

  await tab.open(file, "frames=all");
  await tab.press("/");
  await tab.type('a<b>&"');
  await tab.press("Escape");
  assert.equal(await tab.text("#matched"), `${share} matched`);

  await tab.press("t");
  await tab.click("#functions tbody tr");
  assert.match(await tab.text("#details h2"), /^a<b>&" /);
  assert.match((await tab.texts("#details h3")).join(), /Callers/);
  assert.match(await tab.text("#details .instructions .hot"), /%\s+>? +[0-9a-f]+ +[a-z]/);
  await tab.fill("#search", "window.broken");
  assert.equal((await tab.texts("#functions tbody tr")).length, 2);
  await tab.click("th[data-sort=Function]");
  assert.match(await tab.text("#functions tbody tr"), /<\/script><script>/);
  await tab.click("#functions tbody tr");

  // The widest box of the inverted view is the hottest function.
  await tab.click("#view-inverted");
  await tab.click("#inverted canvas", { x: 10, y: 30 });
  const hottest = await tab.text("#details h2");
  assert.match(hottest, /broken|a<b>/);
  await tab.press("ArrowDown");
  assert.notEqual(await tab.text("#details h2"), hottest);
  await tab.press("d");
  await tab.drag("#timeline", { x: 300, y: 30 }, { x: 700, y: 30 });
  await tab.until(() => !address.unwritten);
  const brushed = await samples(tab);
  assert(brushed > 0 && brushed < total);

  await tab.reload();
  assert.match(await tab.fragment(), /zoom=\d+/);
  assert.equal(await samples(tab), brushed);
  assert(await tab.evaluate(() => document.documentElement.classList.contains("dark")));
  await tab.open(file, "zoom=x.9999999&time=9-1&function=1e9&sort=constructor&search=(&view=table&steps=constructor.1_hide.x_merge&call=1e9.-1&span=x&thread=0");
  await tab.select("#thread", await tab.value("#thread option:nth-child(2)"));
  assert(await samples(tab) > total / 2);
  assert.equal(await tab.evaluate(() => window.broken), undefined);
};

exports.diff = async (tab, file, grown) => {
  await tab.open(file, "view=table&sort=Change");
  assert.match(await tab.text("#functions tbody tr"), new RegExp(grown));
  assert.match(await tab.text("#legend"), /grew/);
};
