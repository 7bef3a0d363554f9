// SPDX-License-Identifier: GPL-2.0-only
// The page of a recording of --wall.
const assert = require("assert");
const fs = require("fs");

// The page of wall/shares.c. Each line of the file `expected` has a thread, a state and their nanoseconds.
exports.shares = async (tab, file, expected) => {
  const rows = fs.readFileSync(expected, "utf8").trim().split("\n").map((line) => line.split(" "))
    .map(([tid, state, time]) => ({ tid, state, time: Number(time) }));
  const sum = (passes) => rows.filter(passes).reduce((all, { time }) => all + time, 0);
  const busy = (tid) => sum((row) => row.tid === tid && /running|io/.test(row.state));
  const isIdle = (tid) => busy(tid) < Math.floor(sum((row) => row.tid === tid) / 1000);
  const tids = [...new Set(rows.map(({ tid }) => tid))].sort((a, b) => busy(b) - busy(a) || a - b);
  const shown = () => tab.evaluate(() => currentSums().now.sum);
  const lanesShown = () => tab.evaluate(() => overview.lanes.shown.map(({ tid }) => String(tid)));

  await tab.open(file);
  assert.equal(await shown(), sum(() => true));
  assert.match(await tab.text("#summary"), /^[\d.]+ m?s of thread time/);
  assert.deepEqual(await lanesShown(), tids);
  await tab.hover("#flame", { x: 10, y: 10 });
  assert.match(await tab.text("#tooltip"), /^100\.00% +[\d.]+ m?s.*running [\d.]+ m?s.*sleeping [\d.]+ m?s/);
  await tab.click("[data-state=sleeping]");
  assert.equal(await shown(), sum(({ state }) => state !== "sleeping"));
  await tab.press("3");
  await tab.click("#hide-idle");
  assert.equal(await shown(), sum(({ tid }) => !isIdle(tid)));
  assert.deepEqual(await lanesShown(), tids.filter((tid) => !isIdle(tid)));
  await tab.click("#hide-idle");

  await tab.click("#lanes", { x: 600, y: 25 });
  await tab.reload();
  assert.equal(await tab.value("#thread"), tids[1]);
  const whole = sum(({ tid }) => tid === tids[1]), { y } = await tab.bounds("#lanes");
  assert.equal(await shown(), whole);
  await tab.mouse.move(500, y + 8);
  await tab.mouse.down();
  await tab.mouse.move(800, y + 8);
  await tab.mouse.up();
  await tab.until(() => !address.unwritten);
  assert.match(await tab.fragment(), /time=\d+-\d+/);
  assert(await shown() < whole);
  assert.equal(await tab.value("#thread"), tids[1]);
  await tab.press("l");
  assert(!await tab.isVisible("#lanes"));

  // In time order, a thread that only sleeps has nearly all of its time, and none once that state is off.
  const asleep = (tid) => sum((row) => row.tid === tid && row.state === "sleeping");
  const sleeper = tids.reduce((a, b) => (asleep(b) > asleep(a) ? b : a)), ordered = () => tab.evaluate(() => {
    const { track, node } = views.order.scene.calls;
    return track.end.reduce((all, end, run) => all + (node[run] < 0 ? 0 : end - track.start[run]), 0) * profile.data.tick;
  });
  await tab.open(file, `view=order&thread=${sleeper}`);
  assert(Math.abs(await ordered() / sum(({ tid }) => tid === sleeper) - 1) < 0.25);
  await tab.press("3");
  assert(await ordered() < 0.25 * sum(({ tid }) => tid === sleeper));

  await tab.open(file, "view=table&search=^compute$");
  assert.match(await tab.text("#functions tbody td"), /^[\d.]+ [mµ]?s$/);
  await tab.click("#functions tbody tr");
  assert.match(await tab.text("#details"), /s in total.*running.*by its running time/);
  const listed = await tab.evaluate(() => Object.entries(profile.data.listings.events[0].functions)
    .filter(([, listing]) => listing.code).map(([fn]) => profile.name(Number(fn))));
  assert.deepEqual(listed.filter((name) => /^\[(sleeping|runnable)/.test(name)), []);

  await tab.fill("#search", "sleeping");
  await tab.click("#functions tbody tr");
  assert.match(await tab.text("#details"), /^.\[sleeping.*This is no code/);
  assert.doesNotMatch(await tab.text("#details"), /No source/);
};

// With --time for two ranges, the waits that cross them lie in two runs of slices and nowhere else.
exports.clipped = async (tab, file, total) => {
  await tab.open(file);
  const activity = await tab.evaluate(() => [...currentSums().now.activity()]);
  assert.equal(activity.reduce((sum, time) => sum + time), Number(total));
  assert.match(activity.map((time) => (time ? "x" : ".")).join(""), /^\.+x{1,26}\.+x{1,26}\.+$/);
};

// `count` threads called `name` wait all through the middle of the recording. Each slice there is full.
exports.waiters = async (tab, file, name, count) => {
  await tab.open(file);
  const { width, middles } = await tab.evaluate((wanted) => ({
    width: (profile.data.seconds * 1e9) / profile.data.slices,
    middles: overview.lanes.shown.filter((thread) => thread.name === wanted).map((thread) => {
      const filled = overview.lanes.timesOf(profile, thread).map(sumOf).filter(Boolean).sort((a, b) => a - b);
      return filled[filled.length >> 1];
    }),
  }), name);
  assert.equal(middles.length, Number(count));
  assert(middles.filter((time) => Math.abs(time / width - 1) < 0.001).length > count / 2);
  await tab.evaluate(() => (overview.lanes.scroller.scrollTop = 1e9));
  await tab.settle();
  await tab.click("#lanes", { x: 20, y: (await tab.bounds("#lanes")).height - 4 });
  assert.equal(await tab.value("#thread"), await tab.evaluate(() => String(overview.lanes.shown.at(-1).tid)));
  assert.equal(await tab.evaluate(() => window.broken ?? document.querySelector("#tooltip img")), null);
};
