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

  // The page of wall/shares.c. Each line of the file `expected` has a thread, a state and their nanoseconds.
  async wall(page, file, expected) {
    const rows = fs.readFileSync(expected, "utf8").trim().split("\n").map((line) => line.split(" "))
      .map(([tid, state, time]) => ({ tid, state, time: Number(time) }));
    const sum = (passes) => rows.filter(passes).reduce((all, { time }) => all + time, 0);
    const busy = (tid) => sum((row) => row.tid === tid && /running|io/.test(row.state));
    const isIdle = (tid) => busy(tid) < Math.floor(sum((row) => row.tid === tid) / 1000);
    const tids = [...new Set(rows.map(({ tid }) => tid))].sort((a, b) => busy(b) - busy(a) || a - b);
    const shown = () => page.evaluate(() => cached.sums.now.sum);
    const lanesShown = () => page.evaluate(() => lanes.shown.map(({ tid }) => String(tid)));

    await page.goto(url(file));
    assert.equal(await shown(), sum(() => true));
    assert.match(await page.textContent("#summary"), /^[\d.]+ m?s of thread time/);
    assert.deepEqual(await lanesShown(), tids);
    await page.hover("#flame", { position: { x: 10, y: 10 } });
    assert.match(await page.textContent("#tooltip"), /^100\.00% +[\d.]+ m?s.*running [\d.]+ m?s.*sleeping [\d.]+ m?s/);
    await page.click("[data-state=sleeping]");
    assert.equal(await shown(), sum(({ state }) => state !== "sleeping"));
    await page.keyboard.press("3");
    await page.check("#hide-idle");
    assert.equal(await shown(), sum(({ tid }) => !isIdle(tid)));
    assert.deepEqual(await lanesShown(), tids.filter((tid) => !isIdle(tid)));
    await page.uncheck("#hide-idle");

    await page.click("#lanes", { position: { x: 600, y: 25 } });
    await page.reload();
    assert.equal(await page.inputValue("#thread"), tids[1]);
    const whole = sum(({ tid }) => tid === tids[1]), { y } = await page.locator("#lanes").boundingBox();
    assert.equal(await shown(), whole);
    await page.mouse.move(500, y + 8);
    await page.mouse.down();
    await page.mouse.move(800, y + 8);
    await page.mouse.up();
    assert.match(page.url(), /time=\d+-\d+/);
    assert(await shown() < whole);
    assert.equal(await page.inputValue("#thread"), tids[1]);
    await page.keyboard.press("l");
    assert(await page.isHidden("#lanes"));

    await page.goto(`${url(file)}#view=table&search=^compute$`);
    assert.match(await page.textContent("#functions tbody td"), /^[\d.]+ [mµ]?s$/);
    await page.click("#functions tbody tr");
    assert.match(await page.textContent("#details"), /s in total.*running.*by its running time/);
    const listed = await page.evaluate(() => Object.keys(profile.data.listings).map((fn) => profile.name(Number(fn))));
    assert.deepEqual(listed.filter((name) => /^\[(sleeping|runnable)/.test(name)), []);
  },

  // With --time for two ranges, the waits that cross them lie in two runs of slices and nowhere else.
  async clipped(page, file, total) {
    await page.goto(url(file));
    const activity = await page.evaluate(() => [...cached.sums.now.activity]);
    assert.equal(activity.reduce((sum, time) => sum + time), Number(total));
    assert.match(activity.map((time) => (time ? "x" : ".")).join(""), /^\.+x{1,26}\.+x{1,26}\.+$/);
  },

  // `count` threads called `name` wait all through the middle of the recording. Each slice there is full.
  async waiters(page, file, name, count) {
    await page.goto(url(file));
    const { width, middles } = await page.evaluate((wanted) => ({
      width: (profile.data.seconds * 1e9) / profile.data.slices,
      middles: lanes.all.filter((thread) => thread.name === wanted).map((thread) => {
        const filled = lanes.timesOf(thread).map(sumOf).filter(Boolean).sort((a, b) => a - b);
        return filled[filled.length >> 1];
      }),
    }), name);
    assert.equal(middles.length, Number(count));
    assert(middles.filter((time) => Math.abs(time / width - 1) < 0.001).length > count / 2);
    await page.evaluate(() => (lanes.scroller.scrollTop = 1e9));
    await page.click("#lanes", { position: { x: 20, y: (await page.locator("#lanes").boundingBox()).height - 4 } });
    assert.equal(await page.inputValue("#thread"), await page.evaluate(() => String(lanes.all.at(-1).tid)));
    assert.equal(await page.evaluate(() => window.broken ?? document.querySelector("#tooltip img")), null);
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
