// SPDX-License-Identifier: GPL-2.0-only
// What is said about the thing under the pointer.

/** In pixels: about four lines. */
const TOOLTIP_NAME_ROOM = 2200;

/**
 * @param {HTMLElement} target
 * @param {(event: MouseEvent) => (string | Node)[] | null | undefined} describe
 */
function addTooltip(target, describe) {
  const tooltip = byId("tooltip");
  target.addEventListener("pointerleave", hideTooltip);
  target.addEventListener("pointermove", (event) => {
    const content = event.pointerType === "touch" || event.buttons ? null : describe(event);
    tooltip.hidden = !content;
    if (!content) return;
    tooltip.replaceChildren(...content);
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8))}px`;
    const below = event.clientY + 18;
    tooltip.style.top = `${below + tooltip.offsetHeight < innerHeight ? below : Math.max(0, event.clientY - tooltip.offsetHeight - 8)}px`;
  });
}

function hideTooltip() { byId("tooltip").hidden = true; }

/**
 * @param {string} figure
 * @param {(string | false | null | undefined)[]} facts
 */
const headline = (figure, facts) => [element("b", "", `${figure}  `), element("span", "faint", joinFacts(facts))];

/**
 * @param {Profile} profile
 * @param {number} fn
 */
function describeFunction(profile, fn) {
  const facts = meaningOfMark(profile, fn) ??
    (profile.isCode(fn) ? joinFacts([KIND_NAMES[profile.kind(fn)], shortLibrary(profile.library(fn))]) : "");
  return [element("div", "", shortened(profile.name(fn), TOOLTIP_NAME_ROOM)), element("div", "faint", facts)];
}

/**
 * @param {Box} box
 * @returns {Node[]} its figures, in a line
 */
function boxFigures({ sums, total, measure }) {
  const figures = sums.compare(measure);
  return headline(formatPercent(sums.now.percent(total)), [
    !sums.isWall && counted(sums.samples(measure), "sample"),
    (sums.eventData.isTime || sums.byAmount) && formatAmount(sums, total),
    sums.baseline && `was ${formatFigure(sums, figures.before)} (${formatChange(sums, figures)})`,
  ]);
}

/** @param {Placed} placed */
function describeBox({ box, folded }) {
  const { sums } = box, listed = 12;
  if (!folded.length) return [...boxFigures(box), ...describeFunction(sums.profile, box.fn), sums.isWall ? timesLine(sums.times(box.measure)) : ""];
  return [
    ...headline(`${folded.length} frames`, ["each passes nearly all of its time to the next", "click to unfold"]),
    ...folded.slice(0, listed).map(({ fn }) => element("div", "line", nameOf(sums.profile, fn, innerWidth))),
    folded.length > listed ? element("div", "faint", `and ${folded.length - listed} more`) : "",
  ];
}

/**
 * @param {Calls} calls
 * @param {Call} call
 * @returns {Node[]} its figures, in a line
 */
function callFigures(calls, call) {
  const { from, to } = calls.span(call), { isWall, profile: { data: { tick, stride } } } = calls.sums;
  return headline(formatTime((to - from) * tick), [
    `from ${((from * tick) / 1e9).toFixed(4)} s`,
    !isWall && counted(calls.samples(call), stride > 1 ? "kept sample" : "sample"),
  ]);
}

/**
 * @param {Sums} sums
 * @param {Thread} thread
 */
function describeThread(sums, thread) {
  return [
    ...headline(thread.name, [`thread ${thread.tid}`, `${formatPercent(thread.share)}${sums.isWall ? " of the work" : ""}`,
      `${formatAmount(sums, thread.total())} in all`, thread.isIdle() && "idle"]),
    sums.isWall ? timesLine(thread.times.map((time, state) => ({ state, time })).filter(({ time }) => time)) : "",
  ];
}
