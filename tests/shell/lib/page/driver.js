// SPDX-License-Identifier: GPL-2.0-only
// Drives a page in a browser: node driver.js FILE.CHECK ARGUMENTS...
//
// FILE.js, in this folder, exports the function CHECK, which is called with a Tab and the arguments.
// $BROWSER is the path of Chromium or of Firefox, and puppeteer-core is on NODE_PATH.
const assert = require("assert");
const path = require("path");
const puppeteer = require("puppeteer-core");

const PATIENCE_MS = 120000;
/** All but the first only save time. */
const FIREFOX_SETTINGS = {
  "network.dns.disabled": true,
  "dom.ipc.processPrelaunch.enabled": false,
  "browser.newtab.preload": false,
  "browser.sessionhistory.max_total_viewers": 0,
  "gfx.webrender.software": true,
  "gfx.canvas.accelerated": false,
  "ui.prefersReducedMotion": 1,
};

/** What a user can do with a page. ->page is puppeteer's, for anything else. */
class Tab {
  constructor(page) {
    this.page = page;
    this.mouse = page.mouse;
    this.loads = 0;
  }

  /** Loads a file afresh, as from a link. The query is there so that it never is the same document. */
  async open(file, fragment = "") {
    await this.page.goto(`file://${path.resolve(file)}?${this.loads++}${fragment && `#${fragment}`}`);
    await this.settle();
  }

  async reload() {
    await this.page.reload();
    await this.settle();
  }

  /** The browser's Back, within the page. */
  back() {
    return this.evaluate(() => new Promise((resolve) => {
      addEventListener("hashchange", () => resolve(), { once: true });
      history.back();
    }));
  }

  async resize(width, height) {
    await this.page.setViewport({ width, height });
    await this.until((wanted) => innerWidth === wanted, width);
    await this.settle();
  }

  /** Waits until events of scrolling and resizing have been handled. */
  settle() { return this.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve())))); }

  evaluate(code, ...args) { return this.page.evaluate(code, ...args); }
  until(condition, ...args) { return this.page.waitForFunction(condition, {}, ...args); }
  fragment() { return this.evaluate(() => decodeURIComponent(location.hash.slice(1))); }
  text(selector) { return this.page.$eval(selector, (found) => found.textContent); }
  texts(selector) { return this.page.$$eval(selector, (all) => all.map((found) => found.textContent)); }
  value(selector) { return this.page.$eval(selector, (found) => found.value); }
  isVisible(selector) { return this.evaluate((wanted) => Boolean(document.querySelector(wanted)?.checkVisibility()), selector); }
  bounds(selector) { return this.page.$eval(selector, (found) => found.getBoundingClientRect().toJSON()); }
  select(selector, value) { return this.page.select(selector, value); }
  type(text) { return this.page.keyboard.type(text); }

  /** Presses each key in turn. One may have modifiers, as in "Shift+Enter". */
  async press(...keys) {
    for (const key of keys) {
      const modifiers = key.split(/\+(?=.)/), last = modifiers.pop();
      for (const modifier of modifiers) await this.page.keyboard.down(modifier);
      await this.page.keyboard.press(last);
      for (const modifier of modifiers) await this.page.keyboard.up(modifier);
    }
  }

  /** Replaces a field's text, as pasting would. */
  fill(selector, text) {
    return this.page.$eval(selector, (field, value) => {
      field.focus();
      field.value = value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }, text);
  }

  /** `at` is from the element's top left corner. Without it, the middle is meant. */
  async hover(selector, at) {
    if (!at) return this.page.hover(selector);
    const { x, y } = await this.bounds(selector);
    return this.mouse.move(Math.round(x + at.x), Math.round(y + at.y));
  }

  async click(selector, at) {
    await this.hover(selector, at);
    await this.mouse.down();
    await this.mouse.up();
  }

  async drag(selector, from, to) {
    await this.hover(selector, from);
    await this.mouse.down();
    await this.hover(selector, to);
    await this.mouse.up();
  }
}

/** Neither browser can look up a name, so neither reaches the network. */
function launch(executablePath) {
  const common = { executablePath, defaultViewport: { width: 1200, height: 700 }, timeout: PATIENCE_MS };
  if (path.basename(executablePath).includes("firefox")) {
    return puppeteer.launch({ ...common, browser: "firefox", extraPrefsFirefox: FIREFOX_SETTINGS });
  }
  return puppeteer.launch({
    ...common,
    pipe: true,
    args: ["--no-sandbox", "--disable-gpu", "--disable-quic", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"],
  });
}

async function main([name, ...args]) {
  const [file, check] = name.split(".");
  const browser = await launch(process.env.BROWSER);
  try {
    const page = await browser.newPage(), errors = [];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => errors.push(error));
    try {
      await require(`./${file}.js`)[check](new Tab(page), ...args);
    } finally {
      assert.deepEqual(errors, []);
    }
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2));
