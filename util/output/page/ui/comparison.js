// SPDX-License-Identifier: GPL-2.0-only
// The bar that says what a diff compares with what.

/** @param {Sums} sums */
const amountName = (sums) => (sums.eventData.isTime ? "time" : "count");

/** @param {boolean} byAmount */
function compareBy(byAmount) { if (profile.data.baseline) address.update({ diff: byAmount ? "amount" : "" }); }

/**
 * @param {Sums} sums
 * @param {string} baseline its name
 * @returns {string[]} the ways in which the two sides are not quite alike
 */
function comparisonCaveats({ eventData: { name, partner, onlyMode }, choice }, baseline) {
  const isNarrowed = choice.thread || choice.to - choice.from < profile.data.slices;
  return [
    partner !== name && `${name} is compared with ${partner}.`,
    onlyMode && `One recording has only ${onlyMode}-mode samples, so the other's are limited to those too.`,
    isNarrowed && `The chosen thread and range do not apply to ${baseline}, which counts in full.`,
  ].flatMap((caveat) => caveat || []);
}

/** @param {Sums} sums */
function showComparison(sums) {
  const { baseline, seconds } = profile.data;
  byId("comparison").hidden = !baseline;
  if (!baseline) return;
  byId("compare-by").hidden = !sums.baseline;
  if (!sums.baseline) {
    byId("totals").replaceChildren(`${baseline.name} has no samples to compare with ${sums.event}, so nothing is compared here.`);
    return;
  }
  const totals = sums.compare((weights) => weights.shown, true), { before, after } = totals;
  /** @type {(name: string, total: number, length: number) => Node} */
  const side = (name, total, length) => element("span", "", `${name} `, element("b", "", formatAmount(sums, total)),
    element("span", "faint", length ? ` in a run of ${formatTime(length * 1e9)}` : ""));
  const ratio = before ? `, ${(after / before).toFixed(2)}\u00d7` : "";
  const change = element("b", "change", `${formatChange(sums, totals, true)}${ratio}`);
  change.style.background = changeColour(totals);
  byId("totals").replaceChildren(side(`Before: ${baseline.name}`, before, baseline.seconds), side(`After: ${baseline.inputName}`, after, seconds),
    change, ...comparisonCaveats(sums, baseline.name).map((caveat) => element("span", "caveat", caveat)));
  byId("by-share").ariaPressed = String(!sums.byAmount);
  byId("by-amount").ariaPressed = String(sums.byAmount);
  byId("by-amount").textContent = `By ${amountName(sums)}`;
}

function startComparison() {
  byId("by-share").onclick = () => compareBy(false);
  byId("by-amount").onclick = () => compareBy(true);
}
