// SPDX-License-Identifier: GPL-2.0-only
// All the checks of the pages of shapes.cpp. Starting a browser is slow, so they share one.
const FILES = ["figures", "search", "reshaping", "order", "diff", "access"];

exports.everything = async (tab) => {
  for (const file of FILES) {
    for (const [name, check] of Object.entries(require(`./${file}.js`))) {
      console.log(`${process.uptime().toFixed(1)} s: ${file}.${name}`);
      await check(tab);
    }
  }
};
