// SPDX-License-Identifier: GPL-2.0-only
// What is not the page, but is read in a browser.
const assert = require("assert");
const path = require("path");

async function checkPicture(tab, file) {
  await tab.open(file);
  const titles = await tab.evaluate(() => [...document.querySelectorAll("title, parsererror, script")]
    .map((one) => `${one.localName} ${one.textContent}`));
  assert.match(await tab.page.title(), /^perf\.data · /);
  assert(titles.every((title) => title.startsWith("title ")));
  assert(titles.some((title) => title.startsWith("title </script><script>")));
}

exports.svg = async (tab, ...files) => {
  for (const file of files) await checkPicture(tab, file);
};

// speedscope's own importer reads the file, and exports what it understood.
exports.speedscope = async (tab, file, total) => {
  await tab.open(path.join(path.dirname(require.resolve("speedscope/package.json")), "dist/release/index.html"));
  await (await tab.page.waitForSelector("#file")).uploadFile(file);
  const button = await tab.page.waitForSelector("::-p-text(Export)");
  await tab.evaluate(() => {
    URL.createObjectURL = (blob) => {
      window.exported = blob;
      return "#";
    };
    HTMLAnchorElement.prototype.click = () => {};
  });
  await button.click();
  await tab.until(() => window.exported);
  const { profiles } = JSON.parse(await tab.evaluate(() => window.exported.text()));
  assert.equal(profiles[0].endValue - profiles[0].startValue, Number(total));
};
