// SPDX-License-Identifier: GPL-2.0-only
// Drives pages in Chromium: node page.js CHECK ARGUMENTS..., with playwright-core on NODE_PATH.
const assert = require("assert");
const fs = require("fs");
const path = require("path");
const { chromium } = require("playwright-core");

const url = (file) => `file://${path.resolve(file)}`;
const samples = async (page) => Number((await page.textContent("#summary")).match(/^[\d,]+/)[0].replace(/,/g, ""));

const checks = {
  // The page of names.js, which has `total` samples, `share` percent of them under a<b>&".
  async flamegraph(page, file, total, share) {
    await page.goto(url(file));
    assert.equal(await samples(page), Number(total));
    assert.equal(await page.textContent("#title"), "<i>title");

    await page.keyboard.press("/");
    await page.keyboard.type('^a<b>&"');
    await page.keyboard.press("Enter");
    assert.equal(await page.textContent("#matched"), `${share} matched`);

    await page.keyboard.press("t");
    await page.click("#functions tbody tr");
    assert.match(await page.textContent("#details h2"), /^a<b>&" /);
    assert.match(await page.textContent("#details .callers"), /names\.js/);
    assert.match(await page.textContent("#details .listing .hot"), /%\s+>? +[0-9a-f]+ +[a-z]/);
    await page.fill("#search", "window.broken");
    assert.equal(await page.locator("#functions tbody tr").count(), 2);
    await page.click("th[data-sort=Function]");
    assert.match(await page.textContent("#functions tbody tr"), /<\/script><script>/);
    await page.click("#functions tbody tr");

    // The widest box of the inverted view is the hottest function.
    await page.click("#view-inverted");
    await page.click("#flame", { position: { x: 10, y: 30 } });
    const hottest = await page.textContent("#details h2");
    assert.match(hottest, /broken|a<b>/);
    await page.keyboard.press("ArrowDown");
    assert.notEqual(await page.textContent("#details h2"), hottest);
    await page.keyboard.press("d");
    await page.mouse.move(300, 70);
    await page.mouse.down();
    await page.mouse.move(700, 70);
    await page.mouse.up();
    const brushed = await samples(page);
    assert(brushed > 0 && brushed < total);

    await page.reload();
    assert.match(page.url(), /zoom=\d+/);
    assert.equal(await samples(page), brushed);
    assert(await page.evaluate(() => document.documentElement.classList.contains("dark")));
    await page.goto(`${url(file)}#zoom=x.9999999&time=9-1&function=1e9&sort=constructor&search=(&view=table`);
    await page.selectOption("#thread", { index: 1 });
    assert(await samples(page) > total / 2);
    assert.equal(await page.evaluate(() => window.broken), undefined);
  },

  async svg(page, file) {
    await page.goto(url(file));
    const titles = await page.evaluate(() => [...document.querySelectorAll("title, parsererror, script")]
      .map((one) => `${one.localName} ${one.textContent}`));
    assert.match(await page.title(), /^perf\.data · /);
    assert(titles.every((title) => title.startsWith("title ")));
    assert(titles.some((title) => title.startsWith("title </script><script>")));
  },

  async diff(page, file, grown) {
    await page.goto(`${url(file)}#view=table&sort=Change`);
    assert.match(await page.textContent("#functions tbody tr"), new RegExp(grown));
    assert.match(await page.textContent("#legend"), /grew/);
  },

  // speedscope's own importer reads the file, and exports what it understood.
  async speedscope(page, file, total) {
    const release = path.join(path.dirname(require.resolve("speedscope/package.json")), "dist/release");
    await page.goto(url(path.join(release, "index.html")));
    await page.setInputFiles("#file", file);
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Export")]);
    const { profiles } = JSON.parse(fs.readFileSync(await download.path(), "utf8"));
    assert.equal(profiles[0].endValue - profiles[0].startValue, Number(total));
  },

  // For perf bench: seconds from navigation to the first picture, and for the slowest zoom.
  async speed(page, file) {
    await page.goto(url(file));
    console.log(...await page.evaluate(() => {
      const opened = performance.now();
      let slowest = 0;
      for (let i = 0; i < 20; i++) {
        const began = performance.now();
        onKey(new KeyboardEvent("keydown", { key: i % 2 ? "Enter" : "ArrowDown" }));
        slowest = Math.max(slowest, performance.now() - began);
      }
      return [opened / 1000, slowest / 1000];
    }));
  },
};

(async () => {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--headless=new", "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
  try {
    const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, offline: true, colorScheme: "light" });
    page.setDefaultTimeout(120000);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    await checks[process.argv[2]](page, ...process.argv.slice(3));
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
})();
