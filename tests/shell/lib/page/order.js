// SPDX-License-Identifier: GPL-2.0-only
// Calls in time order, in shapes.html.
const assert = require("assert");
const { find, middle, scriptSamples, toNumber } = require("./read.js");

/** In microseconds. */
const runs = (tab) => tab.evaluate(() => {
  const { track, tree, node } = views.order.scene.calls;
  return [...node].map((one, run) => ({
    start: track.start[run], end: track.end[run], samples: track.samples[run], stack: tree.stack(one).map((frame) => profile.name(tree.fn[frame])),
  }));
});
const span = (tab) => tab.evaluate(() => views.order.scene.span);

exports.hasEachSampleInItsPlace = async (tab) => {
  await tab.open("shapes.html", "view=order");
  const all = await runs(tab), tid = toNumber(await tab.text("#note"));
  const own = scriptSamples("after.samples", "cpu-clock").filter((sample) => sample.tid === tid);
  let taken = 0;
  const lags = all.map(({ end, samples }) => own[(taken += samples) - 1].time * 1e6 - end);
  assert.equal(taken, own.length);
  assert(Math.max(...lags) - Math.min(...lags) < 3);
  assert(all.every(({ start, end }, i) => start <= end && (!i || start >= all[i - 1].end)));
  const phases = ["look_up", "ping", "grows", "deep"];
  assert.deepEqual(all.map(({ stack }) => phases.find((name) => stack.includes(name))).filter(Boolean).filter((name, i, list) => name !== list[i - 1]), phases);
};

// The helper sleeps for 100 ms between two calls with the same stack.
exports.drawsNothingInAGap = async (tab) => {
  await tab.click("#lanes", { x: 20, y: 25 });
  assert.match(await tab.text("#note"), /^Thread helper /);
  const all = await runs(tab), after = all.findIndex(({ start }, i) => i && start - all[i - 1].end > 90000);
  assert(after > 0);
  const painted = (time) => tab.evaluate((at) => {
    const { canvas, scene: { span: { from, to } } } = views.order.chart;
    const { data } = canvas.getContext("2d").getImageData(((at - from) / (to - from)) * canvas.width, AXIS_HEIGHT + 4, 1, 8);
    return data.some((value, i) => i % 4 === 3 && value);
  }, time);
  const longest = all.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a));
  assert(await painted((longest.start + longest.end) / 2));
  assert(!await painted((all[after - 1].end + all[after].start) / 2));

  const isBurst = ({ stack }) => stack.includes("burst");
  const calls = all.filter((run, i) => isBurst(run) && !(i && isBurst(all[i - 1]) && all[i - 1].end === run.start)).length;
  await tab.fill("#search", "burst");
  await tab.press("Enter", "Enter");
  assert.equal(await tab.text("#position"), `2 of ${calls} calls`);
  assert.match(await tab.text("#selection"), /^This call: [\d.]+ [m\u00b5]s/);
};

exports.zoomsAndMoves = async (tab) => {
  await tab.open("shapes.html", `view=order&function=${await find(tab, "burst")}`);
  assert.match(await tab.text("#note"), /^Thread helper /);
  await tab.press("Enter");
  const call = await tab.evaluate(() => views.order.scene.calls.span(views.order.scene.selected)), zoomed = await span(tab);
  assert(zoomed.from <= call.from && zoomed.to >= call.to && zoomed.to - zoomed.from < 1.2 * (call.to - call.from) + 100);
  await tab.reload();
  assert.deepEqual(await span(tab), zoomed);
  await tab.press("ArrowDown");
  assert.equal(await tab.text("#details h2"), "spin");
  const bar = await tab.evaluate(() => views.order.chart.bars.filter(({ row }) => !row).map(({ x, right }) => ({ x, width: right - x, y: views.order.chart.top(0) }))
    .sort((a, b) => b.width - a.width)[0]);
  await tab.click("#order canvas", middle(bar));
  assert.match(await tab.text("#details h2"), /^(helper|shapes)$/);

  await tab.press("Escape", "+");
  const half = await span(tab);
  assert(Math.abs((half.to - half.from) / await tab.evaluate(() => views.order.length) - 0.5) < 0.01);
  await tab.drag("#order canvas", { x: 500, y: 100 }, { x: 400, y: 100 });
  assert((await span(tab)).from > half.from);
  await tab.press("Shift+ArrowLeft");
  assert((await span(tab)).from < half.from);
};

exports.saysThatItIsThinned = async (tab) => {
  assert.doesNotMatch(await tab.text("#note"), /Thinned/);
  await tab.open("thinned.html", "view=order");
  assert.match(await tab.text("#note"), /Thinned to 1 sample in 7/);
};
