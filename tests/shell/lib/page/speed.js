// SPDX-License-Identifier: GPL-2.0-only
// How fast the page is, for perf bench.

// For perf bench: seconds from navigation to the first picture, and for the slowest zoom.
exports.measure = async (tab, file) => {
  await tab.open(file);
  console.log(...await tab.evaluate(() => {
    const opened = performance.now();
    let slowest = 0;
    for (let i = 0; i < 20; i++) {
      const began = performance.now();
      onKey(new KeyboardEvent("keydown", { key: i % 2 ? "Enter" : "ArrowDown" }));
      slowest = Math.max(slowest, performance.now() - began);
    }
    return [opened / 1000, slowest / 1000];
  }));
};
